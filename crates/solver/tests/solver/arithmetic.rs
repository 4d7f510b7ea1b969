//! Non-linear, bitwise and floating-point conditions.

use pathcomb_solver::{Answer, Effort, Reason};
use pathcomb_term::{BigInt, Const, Domain, Op, Sort, Term};

use crate::Fixture;

fn with_constant(f: &mut Fixture, op: Op, value: Term, constant: i64) -> Term {
    let constant = f.int(constant);
    f.apply(op, &[value, constant])
}

#[test]
fn division_rounds_down() {
    let mut f = Fixture::new();
    let [a, b] = f.ints();
    let (zero, quotient, remainder) = (f.is(b, 0), f.floor_div(a, b), f.floor_mod(a, b));
    let path = [f.not(zero), f.is(quotient, -4), f.is(remainder, -3)];
    f.follow(&path);
    assert!(f.numbers([a, b]).iter().all(|value| value.abs() < 50), "{:?}", f.parent);
}

#[test]
fn integers_outgrow_machine_words() {
    let mut f = Fixture::new();
    let [n] = f.ints();
    let (limit, remainder) = (BigInt::from(1) << 80u8, with_constant(&mut f, Op::FloorMod, n, 1_000_003));
    let path = [f.at_least(n, &limit + 1), f.is(remainder, 17)];
    f.follow(&path);
    assert!(f.value(n) <= Const::Int(limit + 1_000_003));
}

#[test]
fn masks_are_twos_complement() {
    let mut f = Fixture::new();
    let [flags] = f.ints();
    let (field, high) =
        (with_constant(&mut f, Op::BitAnd, flags, 0xff0), with_constant(&mut f, Op::Shr, flags, 12));
    let flipped = with_constant(&mut f, Op::BitXor, high, 3);
    let path = [f.at_most(flags, -1), f.is(field, 0x5a0), f.is(flipped, -78)];
    f.follow(&path);
}

#[test]
fn a_product_is_factored() {
    let mut f = Fixture::new();
    let [x, y] = f.ints();
    let product = f.mul(x, y);
    let path = [f.at_least(x, 2), f.lt(x, y), f.is(product, 1_022_117)];
    f.follow(&path);
    assert_eq!(f.numbers([x, y]), [1009, 1013]);
}

#[test]
fn bit_vectors_widen_until_a_solution_fits() {
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::new() };
    let [a, b] = f.ints();
    let (mixed, sum) = (f.apply(Op::BitXor, &[a, b]), f.linear(&[(7, a), (11, b)]));
    let (first, second) = (0x12_3457, 0x0f_edcb);
    let path = [f.is(mixed, first ^ second), f.is(sum, 7 * first + 11 * second)];
    f.follow(&path);
    assert_eq!(f.counters().solver_calls, 1);
}

#[test]
fn impossible_products_and_masks_are_unsat() {
    let mut f = Fixture::new();
    let [a, b] = f.ints();
    let (square, common) = (f.mul(a, a), f.apply(Op::BitAnd, &[a, b]));
    let negative = f.at_most(square, -1);
    f.assert_core(&[], negative, &[negative]);
    let (one, seven) = (f.is(common, 1), f.is(common, 7));
    f.assert_core(&[one], seven, &[one, seven]);
    let [first, second] = [a, b].map(|root| {
        let square = f.mul(root, root);
        let polynomial = f.linear(&[(2, square), (-5, root)]);
        f.is(polynomial, -3)
    });
    f.follow(&[first, second]);
    let differ = f.ne(a, b);
    assert!(matches!(f.ask(&[first, second], differ), Answer::Unsat(_)));
}

#[test]
fn uninterpreted_functions_prove_that_equal_operands_give_equal_results() {
    let mut f = Fixture::new();
    let [a, b, c] = f.ints();
    let (same, first, second) = (f.eq(a, b), f.apply(Op::Pow, &[a, c]), f.apply(Op::Pow, &[b, c]));
    let differ = f.ne(first, second);
    f.assert_core(&[same], differ, &[same, differ]);
}

#[test]
fn unsat_at_every_width_is_unknown() {
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::new() };
    let [a, b] = f.ints();
    let (common, four) = (f.apply(Op::BitAnd, &[a, b]), f.int(4));
    let (theirs, mine) = (f.floor_mod(common, four), f.floor_mod(a, four));
    let (path, goal) = ([f.is(mine, 0)], f.is(theirs, 2));
    for _ in 0..2 {
        assert_eq!(f.ask(&path, goal), Answer::Unknown(Reason::Width));
    }
    assert_eq!(f.counters().solver_calls, 1);
}

#[test]
fn floats_absorb_although_reals_do_not() {
    let mut f = Fixture::new();
    let [x] = f.fresh(Domain::Any, Sort::Float64);
    let (one, nan, infinite) = (f.float64(1.0), f.apply(Op::IsNan, &[x]), f.apply(Op::IsInfinite, &[x]));
    let next = f.add(x, one);
    let path = [f.not(nan), f.not(infinite), f.apply(Op::FloatEq, &[next, x])];
    f.follow(&path);
    assert_eq!(f.value(x), Const::float64(1e16));
}

#[test]
fn special_floats_are_found() {
    let mut f = Fixture::new();
    let [x] = f.fresh(Domain::Any, Sort::Float64);
    let (zero, one) = (f.float64(0.0), f.float64(1.0));
    let (reflexive, inverse) = (f.apply(Op::FloatEq, &[x, x]), f.apply(Op::Div, &[one, x]));
    let goal = f.not(reflexive);
    f.satisfy(&[goal]);
    let path = [f.apply(Op::FloatEq, &[x, zero]), f.lt(inverse, zero)];
    f.follow(&path);
    assert_eq!((f.value(x), f.counters().solver_calls), (Const::float64(-0.0), 0));
}

#[test]
fn a_system_of_float_equations_is_solved_over_the_reals() {
    let mut f = Fixture::new();
    let [x, y] = f.fresh(Domain::Any, Sort::Float64);
    let (sum, difference, total, gap) = (f.add(x, y), f.sub(x, y), f.float64(1000.5), f.float64(333.0));
    let path = [f.apply(Op::FloatEq, &[sum, total]), f.apply(Op::FloatEq, &[difference, gap])];
    f.follow(&path);
    assert_eq!([f.value(x), f.value(y)], [666.75, 333.75].map(Const::float64));
}

#[test]
fn float_orders_can_be_unsat() {
    let mut f = Fixture::new();
    let [x, y] = f.fresh(Domain::Any, Sort::Float64);
    let (product, low, high) = (f.mul(x, y), f.float64(1.0), f.float64(2.0));
    for value in [x, product] {
        let (small, large) = (f.lt(value, low), f.gt(value, high));
        f.assert_core(&[small], large, &[small, large]);
    }
    assert_eq!(f.counters().solver_calls, 0);
    let (below, above) = (f.lt(product, x), f.le(x, product));
    f.assert_core(&[below], above, &[below, above]);
}

#[test]
fn checks_that_cannot_fail_on_floats_need_no_solver() {
    let mut f = Fixture::new();
    let [x, y] = f.fresh(Domain::Any, Sort::Float64);
    let (zero, one, across, up) = (f.float64(0.0), f.float64(1.0), f.mul(x, x), f.mul(y, y));
    let sum = f.add(across, up);
    let root = f.apply(Op::Sqrt, &[sum]);
    let divisor = f.add(root, one);
    for goal in [f.lt(sum, zero), f.apply(Op::FloatEq, &[divisor, zero])] {
        f.assert_core(&[], goal, &[goal]);
    }
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn ieee_finds_what_the_reals_rule_out() {
    let mut f = Fixture { effort: Effort::Thorough, ..Fixture::new() };
    let [x, y] = f.fresh(Domain::Any, Sort::Float32);
    let (sum, low, high) =
        (f.add(x, y), f.constant(Const::float32(1000.0)), f.constant(Const::float32(1001.0)));
    let back = f.sub(sum, y);
    let mut path: Vec<Term> =
        [x, y].iter().flat_map(|&value| [f.le(low, value), f.le(value, high)]).collect();
    path.push(f.gt(back, x));
    f.follow(&path);
}
