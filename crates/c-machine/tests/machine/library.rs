//! The models of libc, memory and the instructions, against the real thing.

use fastrand::Rng;

use crate::kit::{Input, compare, expect_findings};

fn text(random: &mut Rng, alphabet: &[u8], most: usize) -> Vec<u8> {
    (0..random.usize(..=most)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
}

/// Few letters, so that texts match often. Some are long enough for a scan to split the path.
fn texts() -> Vec<Input> {
    const LETTERS: &[u8] = b"aaaabbbA, \xe9";
    let mut random = Rng::with_seed(1);
    let input = |index: usize| {
        let a = text(&mut random, LETTERS, if index.is_multiple_of(12) { 21 } else { 6 });
        let b = match index % 4 {
            0 => a[..a.len().min(6)].to_vec(),
            _ => text(&mut random, LETTERS, 3),
        };
        let bytes = text(&mut random, b"aaabb,\0\xe9", 8);
        let integers = [random.i64(0..10), b"aab,\0\xe9"[random.usize(..6)].into()];
        Input { texts: [a, b], bytes, integers, ..Input::default() }
    };
    (0..48).map(input).collect()
}

#[test]
fn strings() {
    compare("strings.c", &texts());
}

#[test]
fn memory() {
    compare("memory.c", &texts());
}

#[test]
fn characters() {
    let codes = (-1..130).chain([-128, -127, -2, 200, 254, 255]);
    compare(
        "characters.c",
        &Vec::from_iter(codes.map(|code| Input { integers: [code, 0], ..Input::default() })),
    );
}

#[test]
fn numerals() {
    const EDGES: &str = "|0|-0|7| \t+12x|- 1|+|--1|0x|0x1F|-0Xg|017|08|00x1|zZ|2147483647|2147483648|-2147483649|\
        9223372036854775807|9223372036854775808|-9223372036854775808|-9223372036854775809|18446744073709551615|\
        18446744073709551616|-18446744073709551615|-18446744073709551616|0x8000000000000000|000000000000000000000012|\
        1.5|-.25,|.|-.|3.|0.1.2|16777217.0000000001|1e3|1e|1e+|1.e-2|.e1|1e999|1e-999|1e39|0x.8p1|0x.|0x1p|inf|\
        -Infinit|INFINITY|nan|nan(|NaN(a_1)|in";
    let mut random = Rng::with_seed(2);
    let mut texts: Vec<Vec<u8>> = EDGES.split('|').map(Vec::from).collect();
    texts.extend((0..12).map(|_| text(&mut random, b" -+00119xf.e\xb1", 6)));
    let input = |(text, base): (Vec<u8>, i64)| Input {
        texts: [text.clone(), Vec::new()],
        bytes: text,
        integers: [base, 0],
        ..Input::default()
    };
    let bases = [0, 2, 8, 10, 16, 36, 1, 37, -1].into_iter().cycle();
    compare("numerals.c", &Vec::from_iter(texts.into_iter().zip(bases).map(input)));
}

#[test]
fn numbers() {
    let (least, most) = (i32::MIN.into(), i32::MAX.into());
    let edges =
        [0, 1, -1, 2, 7, 31, 32, 63, 127, -128, 255, 65_535, least, most, 1 << 32, i64::MIN, i64::MAX];
    let mut random = Rng::with_seed(3);
    let mut number = || {
        if random.u8(..4) > 0 {
            edges[random.usize(..edges.len())]
        } else {
            random.i64(..) >> random.u8(..60)
        }
    };
    let pairs = [[least, -1], [i64::MIN, -1], [5, 0], [5, 3]]
        .into_iter()
        .chain((0..50).map(|_| [number(), number()]));
    compare("numbers.c", &Vec::from_iter(pairs.map(|integers| Input { integers, ..Input::default() })));
}

#[test]
fn floats() {
    let sizes = [0.0, 0.3, 0.499_999_999_999_999_94, 0.5, 1.0, 2.5, 3.5, 1e3, 3e9, 4_503_599_627_370_497.0];
    let extremes = [1e-40, 1e-200, 5e-324, 1e200, f64::INFINITY];
    let all: Vec<f64> =
        sizes.into_iter().chain(extremes).flat_map(|size| [size, -size]).chain([f64::NAN]).collect();
    let mut random = Rng::with_seed(4);
    let mut input = |u: f64, v: Option<f64>| Input {
        floats: [u, v.unwrap_or_else(|| all[random.usize(..all.len())])],
        integers: [random.i64(..) >> random.u8(..60), random.i64(..)],
        ..Input::default()
    };
    let mut inputs: Vec<Input> = all.iter().map(|&u| input(u, None)).collect();
    inputs.extend([input(1.0, Some(f64::NAN)), input(2.5, Some(2.5)), input(7.0, Some(0.0))]);
    compare("floats.c", &inputs);
}

#[test]
fn misuse() {
    let input = Input {
        texts: ["abc".into(), Vec::new()],
        bytes: "abcd".into(),
        integers: [4, 0],
        ..Input::default()
    };
    expect_findings("misuse.c", &input);
}
