//! Sharing, folding, evaluation and travel of terms.

use pathcomb_term::{Arena, Assignment, Const, Op, Sort, Term, Var};

fn int_var(arena: &mut Arena, name: u64) -> Term {
    arena.var(Var(name), Sort::Int)
}

#[test]
fn equal_terms_share_an_id() {
    let mut arena = Arena::new();
    let (x, y) = (int_var(&mut arena, 1), int_var(&mut arena, 2));
    assert_eq!(arena.add(x, y), arena.add(y, x));
    assert_ne!(arena.sub(x, y), arena.sub(y, x));
}

#[test]
fn opposite_orders_are_negations() {
    let mut arena = Arena::new();
    let (x, five) = (int_var(&mut arena, 1), arena.int(5));
    let (below, not_below) = (arena.lt(x, five), arena.ge(x, five));
    assert_eq!(arena.not(below), not_below);
    assert_eq!(arena.and(below, not_below), Term::FALSE);
}

#[test]
fn division_rounds_down() {
    let mut arena = Arena::new();
    let (a, b) = (arena.int(-7), arena.int(2));
    assert_eq!(arena.floor_div(a, b), arena.int(-4));
    assert_eq!(arena.floor_mod(a, b), arena.int(1));
}

#[test]
fn bit_vectors_wrap_and_floats_follow_ieee() {
    let mut arena = Arena::new();
    let (most, one) = (arena.constant(Const::bits(8, 127)), arena.constant(Const::bits(8, 1)));
    let wrapped = arena.add(most, one);
    assert_eq!(arena.convert(wrapped, Sort::Int), arena.int(-128));
    let (nan, zero, negative_zero) = (arena.float64(f64::NAN), arena.float64(0.0), arena.float64(-0.0));
    assert_eq!(arena.apply(Op::FloatEq, &[nan, nan]), Term::FALSE);
    assert_eq!(arena.apply(Op::FloatEq, &[zero, negative_zero]), Term::TRUE);
    assert_eq!(arena.eq(zero, negative_zero), Term::FALSE);
}

#[test]
fn a_huge_result_is_not_computed() {
    let mut arena = Arena::new();
    let (one, count) = (arena.int(1), int_var(&mut arena, 1));
    let shifted = arena.apply(Op::Shl, &[one, count]);
    assert_eq!(arena.evaluate(shifted, &Assignment::from_iter([(Var(1), Const::int(1u64 << 60))])), None);
}

#[test]
fn ill_sorted_operands_are_refused() {
    let mut arena = Arena::new();
    let x = int_var(&mut arena, 1);
    assert!(arena.try_apply(Op::Add, &[x, Term::TRUE]).is_err());
}

#[test]
fn deep_terms_evaluate_and_travel() {
    let mut arena = Arena::new();
    let x = int_var(&mut arena, 1);
    let sum = (0..200_000).fold(x, |sum, _| arena.add(sum, x));
    let mut moved = sum;
    let table = arena.export([&mut moved]);
    let mut other = Arena::new();
    int_var(&mut other, 9);
    other.import(table, [&mut moved]).unwrap();
    assert_eq!(other.hash(moved), arena.hash(sum));
    assert_eq!(
        other.evaluate(moved, &Assignment::from_iter([(Var(1), Const::int(2))])),
        Some(Const::int(400_002))
    );
}

/// Builds each random expression over variables and over their values: the second folds with no rule but arithmetic.
#[test]
fn folding_keeps_the_value() {
    use Op::*;
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let mut arena = Arena::new();
        let assignment: Assignment = (0..3).map(|name| (Var(name), Const::int(rng.i64(-9..10)))).collect();
        let mut ints: Vec<(Term, Term)> = (0..3)
            .map(|name| (int_var(&mut arena, name), arena.constant(assignment[&Var(name)].clone())))
            .collect();
        ints.extend((0..4).map(|_| arena.int(rng.i64(-2..8))).map(|constant| (constant, constant)));
        let mut bools = vec![(Term::TRUE, Term::TRUE), (Term::FALSE, Term::FALSE)];
        for _ in 0..14 {
            let arithmetic = [Add, Add, Sub, Mul, FloorDiv, FloorMod, BitAnd, BitOr, BitXor, Shr];
            let [a, b] = [(); 2].map(|()| ints[rng.usize(..ints.len())]);
            let [p, q, r] = [(); 3].map(|()| bools[rng.usize(..bools.len())]);
            let (op, operands) = match rng.u8(..8) {
                0..3 => (rng.choice(arithmetic).unwrap(), vec![a, b]),
                3..5 => (rng.choice([Eq, Lt, Le]).unwrap(), vec![a, b]),
                5 => (Ite, vec![p, a, b]),
                6 => (rng.choice([And, Or, Eq]).unwrap(), vec![p, q]),
                _ => (Ite, vec![p, q, r]),
            };
            let (symbolic, concrete): (Vec<_>, Vec<_>) = operands.into_iter().unzip();
            let pair = (arena.apply(op, &symbolic), arena.apply(op, &concrete));
            assert_eq!(arena.evaluate(pair.0, &assignment).as_ref(), arena.as_const(pair.1), "{op:?}");
            if arena.sort(pair.0) == Sort::Int { &mut ints } else { &mut bools }.push(pair);
        }
    }
}
