//! Integers of a fixed width.

use pathcomb_solver::{Answer, Effort};
use pathcomb_term::{Domain, Op, Sort, Term};

use crate::{Fixture, workloads};

#[test]
fn the_queries_of_compiled_programs_are_decided() {
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::new() };
    for (name, workload, is_sat) in workloads::ALL {
        let Some(is_sat) = is_sat else { continue };
        let conditions = workload(&mut f);
        let (&goal, path) = conditions.split_last().unwrap();
        f.follow(path);
        if is_sat {
            f.satisfy(&conditions);
        } else {
            assert!(matches!(f.ask(path, goal), Answer::Unsat(_)), "{name}");
        }
    }
}

#[test]
fn conditions_on_one_byte_need_no_solver() {
    let mut f = Fixture::new();
    let [byte] = f.fresh(Domain::Byte, Sort::Int);
    let (square, prime) = (f.mul(byte, byte), f.int(251));
    let (rest, mixed) = (f.floor_mod(square, prime), f.apply(Op::BitXor, &[square, byte]));
    let path = [f.at_least(mixed, 1_000), f.at_most(byte, 250), f.is(rest, 200 * 200 % 251)];
    f.follow(&path);
    assert_eq!(f.numbers([byte]), [51]);
    let goal = f.is(mixed, (52 * 52) ^ 52);
    f.assert_core(&path, goal, &[path[2], goal]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn bounds_refute_at_64_bits_with_just_the_conditions_needed() {
    let mut f = Fixture::new();
    let [a, b] = f.fresh(Domain::Signed64, Sort::Int);
    let path = [f.at_least(a, 5), f.at_most(a, 1i64 << 62), f.at_least(b, 9), f.at_most(b, 1i64 << 61)];
    f.follow(&path);
    let sum = f.add(a, b);
    let goal = f.at_least(sum, 1i128 << 63);
    f.assert_core(&path, goal, &[path[1], path[3], goal]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn a_core_from_bit_vectors_has_the_bounds_that_narrowed_them() {
    let mut f = Fixture::new();
    let [a, b, c] = f.fresh(Domain::Unsigned32, Sort::Int);
    let (common, either) = (f.apply(Op::BitAnd, &[a, b]), f.apply(Op::BitOr, &[b, c]));
    let path = [f.at_most(a, 15), f.is(either, 0x7777), f.at_least(b, 1)];
    f.follow(&path);
    let mixed = f.apply(Op::BitXor, &[common, a]);
    let goal = f.lt(a, mixed);
    let Answer::Unsat(core) = f.ask(&path, goal) else { panic!("clearing bits cannot raise a number") };
    assert!(
        core.contains(&goal) && core.contains(&path[0]) && core.len() <= path.len(),
        "{core:?} of {path:?}"
    );
}

#[test]
fn a_path_that_one_length_ties_together_is_solved_near_its_goal() {
    let mut f = Fixture::new();
    let conditions: Vec<Term> = workloads::parser(&mut f, 40, true);
    let (&goal, path) = conditions.split_last().unwrap();
    f.follow(path);
    let Answer::Unsat(core) = f.ask(path, goal) else { panic!("a digit is no backslash") };
    assert!(core.len() <= 3, "{} conditions", core.len());
}
