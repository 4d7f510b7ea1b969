//! Values of every form and size come back unchanged, and are laid out as ruff would.

use fastrand::Rng;
use num_bigint::BigInt;
use pathcomb_model::Value;

use crate::kit::{BYTES, DICT, LIST, NONE, Project, SET, STR, TUPLE, assert_has, int, list, text};

fn scalar(rng: &mut Rng) -> Value {
    let size = [2, 6, 30, 110][rng.usize(..4)];
    let size = rng.usize(..size);
    let point = |rng: &mut Rng| match rng.u8(..12) {
        0 => rng.u32(..0x11_0000),
        1 => [0, 10, 27, 34, 39, 92, 0xA0, 0x301, 0x202E, 0xD800, 0xE9, 0x4E2D, 0x1F600][rng.usize(..13)],
        2 => 32,
        _ => rng.u32(97..123),
    };
    match rng.u8(..8) {
        0 => NONE,
        1 => Value::Int(BigInt::from(rng.i64(-99..99)).pow(size as u32 / 2 + 1)),
        2 => Value::float([f64::INFINITY, -0.0, 1e300, 5e-324, 0.1, rng.f64(), 2.0][rng.usize(..7)]),
        3 => Value::Bytes(BYTES, (0..size / 3).map(|_| rng.u8(..)).collect()),
        4 | 5 => Value::Text(STR, (0..size).map(|_| point(rng)).collect()),
        _ => Value::int(rng.i64(2..1000)),
    }
}

fn value(rng: &mut Rng, depth: u32) -> Value {
    let count = rng.usize(..5);
    match rng.u8(..if depth == 0 { 1 } else { 6 }) {
        0 | 1 => scalar(rng),
        2 => Value::Collection(LIST, (0..count).map(|_| value(rng, depth - 1)).collect()),
        3 => Value::Collection(TUPLE, (0..count).map(|_| value(rng, depth - 1)).collect()),
        4 => Value::Collection(SET, (0..count).map(|_| scalar(rng)).collect()),
        _ => Value::Map(DICT, (0..count).map(|_| (scalar(rng), value(rng, depth - 1))).collect()),
    }
}

#[test]
fn random_values_pass_pytest_and_ruff() {
    let mut rng = Rng::with_seed(1);
    let mut project = Project::new("values.py");
    project.add("echo(value)", [Value::Int(BigInt::from(-7).pow(9001))]);
    project.add("echo(value)", [Value::float(f64::NAN)]);
    for round in 0..200 {
        project.add("echo(value)", [value(&mut rng, round % 4)]);
        let arguments = [value(&mut rng, round % 3), value(&mut rng, 1)];
        project.add("a_function_with_a_name_that_is_rather_long(first_of_the_arguments, second)", arguments);
    }
    project.write_all();
}

#[test]
fn round_numbers_and_runs_are_written_briefly() {
    let mut project = Project::new("values.py");
    project.add("echo(value)", [Value::Int(BigInt::from(10).pow(255) - 1)]);
    project.add("echo(value)", [Value::Int(-BigInt::from(2).pow(64))]);
    project.add("echo(value)", [text(&format!("v{}", "0".repeat(300)))]);
    project.add("echo(value)", [Value::Bytes(BYTES, vec![0; 40])]);
    project.add("echo(value)", [list(vec![int(7); 30])]);
    let passages = ["10**255 - 1", "-(2**64)", "\"v\" + \"0\" * 300", "b\"\\x00\" * 40", "[7] * 30"];
    assert_has(&project.write_all(), &passages);
}
