//! Each operator means the same when evaluated, when printed for Z3, and in each encoding.

use std::time::Duration;

use fastrand::Rng;
use pathcomb_term::{Arena, Assignment, Const, Op, Sort, Term};

use super::{random_value, signatures, variable};
use crate::Program;
use crate::atoms::Membership;
use crate::encode::{linear, widen};
use crate::features::Features;
use crate::smt::{Backend, Problem, Verdict};

/// One operation on known values.
struct Sample {
    arena: Arena,
    /// The conditions that give the variables their values.
    pins: Vec<Term>,
    values: Assignment,
    /// Says that the result is what evaluation gives.
    agrees: Term,
    description: String,
}

fn samples(each: usize, wanted: impl Fn(&[Sort], Sort) -> bool) -> Vec<Sample> {
    let mut rng = Rng::with_seed(1);
    let mut samples = Vec::new();
    for (op, sorts, _) in signatures().into_iter().filter(|(_, sorts, result)| wanted(sorts, *result)) {
        samples.extend((0..each).filter_map(|round| sample(op, &sorts, round % 3, &mut rng)));
    }
    samples
}

/// The operand at `constant_at`, if there is one and it is not alone, is a constant.
fn sample(op: Op, sorts: &[Sort], constant_at: usize, rng: &mut Rng) -> Option<Sample> {
    let (mut arena, mut pins, mut values) = (Arena::new(), Vec::new(), Assignment::default());
    let constants: Vec<Const> = sorts.iter().map(|&sort| random_value(sort, rng)).collect();
    let expected = op.compute(&constants.iter().collect::<Vec<_>>())?;
    let mut operands = Vec::new();
    for (number, value) in constants.iter().enumerate() {
        let mut operand = arena.constant(value.clone());
        if number != constant_at || sorts.len() == 1 {
            let (var, term) = variable(&mut arena, number, value.sort());
            pins.push(arena.eq(term, operand));
            values.insert(var, value.clone());
            operand = term;
        }
        operands.push(operand);
    }
    let description = format!("{op:?} of {constants:?} is {expected:?}");
    let (result, expected) = (arena.apply(op, &operands), arena.constant(expected));
    Some(Sample { agrees: arena.eq(result, expected), arena, pins, values, description })
}

fn check(backend: &mut Backend, arena: &Arena, conditions: &[Term]) -> Verdict {
    let problem = Problem {
        arena,
        conditions,
        abstracted: false,
        wants_core: false,
        bit_blast: Features::of(arena, conditions).suits_bit_blasting(),
        steps: 50_000_000,
        patience: Duration::from_secs(120),
        deadline: None,
    };
    backend.check(&problem).unwrap().verdict
}

#[test]
fn z3_agrees_with_evaluation() {
    let mut backend = Backend::new(Program::BundledZ3);
    for Sample { mut arena, pins, values, agrees, description } in samples(9, |_, _| true) {
        let encoding = linear::exact(&arena, &[&pins[..], &[agrees]].concat()).unwrap();
        let Verdict::Sat(model) = check(&mut backend, &encoding.arena, &encoding.conditions) else {
            panic!("Z3 denies that {description}");
        };
        for (var, value) in &values {
            assert_eq!(Op::Eq.compute(&[&model[var], value]), Some(Const::Bool(true)), "{description}");
        }
        let differs = arena.not(agrees);
        let encoding = linear::exact(&arena, &[&pins[..], &[differs]].concat()).unwrap();
        if !Features::of(&encoding.arena, &encoding.conditions).opaque {
            let verdict = check(&mut backend, &encoding.arena, &encoding.conditions);
            assert!(matches!(verdict, Verdict::Unsat(_)), "Z3 is not sure that {description}");
        }
    }
}

#[test]
fn the_linear_encoding_and_its_facts_are_true() {
    for Sample { arena, values, agrees, description, .. } in samples(300, |_, result| result == Sort::Int) {
        let encoding = linear::exact(&arena, &[agrees]).unwrap();
        for &condition in &encoding.conditions {
            // A huge shift has a value, and its power of two has none.
            assert_ne!(
                encoding.arena.evaluate(condition, &values),
                Some(Const::Bool(false)),
                "{description}"
            );
        }
    }
}

#[test]
fn memberships_agree_with_evaluation() {
    let mut compared = 0;
    for Sample { arena, pins, agrees, description, .. } in samples(90, |_, result| result == Sort::Bool) {
        let (atom, holds) = match arena.as_apply(agrees) {
            Some((Op::Not, &[atom])) => (atom, false),
            _ => (agrees, true),
        };
        let pinned = pins.first().and_then(|&pin| Membership::of(&arena, pin));
        if let (Some(membership), Some(pinned)) = (Membership::of(&arena, atom), pinned) {
            let (value, _) = pinned.ranges.hull().unwrap();
            assert_eq!(membership.ranges.contains(value), holds, "{description}");
            compared += 1;
        }
    }
    assert!(compared > 1000, "only {compared} samples were memberships");
}

#[test]
fn bit_vectors_compute_what_integers_do() {
    let mut compared = 0;
    for Sample { arena, values, agrees, description, .. } in
        samples(300, |sorts, result| result == Sort::Int || sorts.contains(&Sort::Int))
    {
        let narrow = |value: &Const| match value {
            Const::Int(_) => i8::try_from(value.as_i64()?).ok().map(|small| Const::bits(8, small as u128)),
            _ => Some(value.clone()),
        };
        let narrowed: Option<Assignment> =
            values.iter().map(|(&var, value)| Some((var, narrow(value)?))).collect();
        let (Some(narrowed), Some(encoding)) = (narrowed, widen::encode(&arena, &[agrees], 8)) else {
            continue;
        };
        let holds = |&term: &Term| encoding.arena.evaluate(term, &narrowed) == Some(Const::Bool(true));
        if encoding.conditions[1..].iter().all(holds) {
            assert!(holds(&encoding.conditions[0]), "{description}");
            compared += 1;
        }
    }
    assert!(compared > 5000, "only {compared} samples fitted");
}
