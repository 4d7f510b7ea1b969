//! Each stage answers what it should, so that the next is not asked.

use pathcomb_solver::{Answer, Reason};
use pathcomb_term::{Const, Domain, Op, Sort, Term, Var};

use crate::Fixture;

#[test]
fn a_goal_that_already_holds_changes_nothing() {
    let mut f = Fixture::new();
    let [x] = f.ints();
    let small = f.at_most(x, 5);
    assert!(f.satisfy(&[small, Term::TRUE]).is_empty());
    f.assert_core(&[small], Term::FALSE, &[Term::FALSE]);
}

#[test]
fn a_condition_beside_its_negation_is_unsat_at_sight() {
    let mut f = Fixture::new();
    let [x, y, z] = f.ints();
    let (hard, other, unrelated) = (f.equation(x, y), f.equation(y, z), f.at_most(z, 3));
    let (both, denied) = (f.and(hard, other), f.not(hard));
    f.assert_core(&[unrelated, both, both], denied, &[both, denied]);
    let not_both = f.not(both);
    f.assert_core(&[hard, unrelated, other], not_both, &[hard, other, not_both]);
    f.assert_core(&[not_both], both, &[both, not_both]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn slicing_keeps_the_parents_other_values() {
    let mut f = Fixture::new();
    let [x, y, a, b] = f.ints();
    let path = [f.equation(x, y), f.lt(a, b), f.at_least(a, 10)];
    f.follow(&path[..2]);
    let before = (f.numbers([x, y]), f.counters().solver_calls);
    assert_eq!(f.satisfy(&path).len(), 2);
    assert_eq!((f.numbers([x, y]), f.counters().solver_calls), before);
    assert_eq!(f.numbers([a, b]), [10, 11]);
}

#[test]
fn a_parent_that_breaks_the_path_or_a_domain_is_mended() {
    let mut f = Fixture::new();
    let [x, y] = f.ints();
    let count = Var::new(1 << 8, Domain::Count);
    let length = f.var(count, Sort::Int);
    let path = [f.is(x, 4), f.le(length, x), f.is(y, 9)];
    f.satisfy(&path);
    f.parent.clear();
    f.parent.insert(count, Const::int(-3));
    f.satisfy(&path);
    assert_eq!(f.numbers([x, y, length]), [4, 9, 0]);
}

#[test]
fn characters_in_another_case_need_no_solver() {
    let mut f = Fixture::new();
    let ([length], units) = (f.fresh(Domain::Count, Sort::Int), f.fresh::<2>(Domain::CodeUnit, Sort::Int));
    let [first, second] = units.map(|unit| {
        let (is_small, capital) = (f.between(unit, b'a', b'z'), f.offset(unit, -32));
        f.ite(is_small, capital, unit)
    });
    let (is_long, is_w, is_r, is_x) =
        (f.at_least(length, 2), f.is(first, b'W'), f.is(second, b'R'), f.is(first, b'X'));
    let (is_wr, not_capital) = (f.all(&[is_long, is_w, is_r]), f.at_least(units[0], b'Z'));
    f.satisfy(&[not_capital, is_w]);
    assert_eq!(f.numbers([units[0]]), [i64::from(b'w')]);
    f.assert_core(&[not_capital, is_w], is_x, &[is_w, is_x]);
    let (not_wr, either) = (f.not(is_wr), f.or(is_r, is_x));
    f.assert_core(&[not_capital, not_wr, is_long, is_w], either, &[not_wr, is_long, is_w, either]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn intervals_answer_both_ways() {
    let mut f = Fixture::new();
    let [x] = f.ints();
    let mut path: Vec<Term> = (0..400).map(|low| f.at_least(x, low)).collect();
    let (hole, top, beyond) = (f.between(x, 399, 402), f.at_most(x, 403), f.is(x, 403));
    path.extend([f.not(hole), top]);
    f.satisfy(&path);
    assert_eq!(f.numbers([x]), [403]);
    let goal = f.not(beyond);
    f.assert_core(&path, goal, &[path[399], path[400], top, goal]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn domains_hold_unasked_in_every_stage() {
    let mut f = Fixture::new();
    let [length, other] = f.fresh(Domain::Count, Sort::Int);
    let [byte] = f.fresh(Domain::Byte, Sort::Int);
    let [code] = f.fresh(Domain::CodePoint, Sort::Int);
    let sum = f.add(length, byte);
    for goal in [f.at_most(length, -1), f.is(byte, 256), f.at_least(code, 0x11_0000), f.is(sum, -1)] {
        f.assert_core(&[], goal, &[goal]);
    }
    assert_eq!(f.counters().solver_calls, 0);
    let goal = f.equation(length, other);
    f.assert_core(&[], goal, &[goal]);
}

#[test]
fn a_cycle_of_orders_is_its_own_core() {
    let mut f = Fixture::new();
    let items: [Term; 30] = f.ints();
    let path: Vec<Term> = items.windows(2).map(|pair| f.le(pair[0], pair[1])).collect();
    let (reversed, differs, returns) =
        (f.lt(items[5], items[3]), f.ne(items[3], items[4]), f.le(items[5], items[3]));
    f.assert_core(&path, reversed, &[path[3], path[4], reversed]);
    let path = [&path[..], &[differs]].concat();
    f.satisfy(&path);
    f.assert_core(&path, returns, &[path[3], path[4], differs, returns]);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn local_search_meets_a_conjunction_inside_a_disjunction() {
    let mut f = Fixture::new();
    let text: [Term; 8] = f.fresh(Domain::CodePoint, Sort::Int);
    let mut found_at = Vec::new();
    for window in text.windows(4) {
        let matches: Vec<Term> =
            window.iter().zip("key=".bytes()).map(|(&code, byte)| f.is(code, byte)).collect();
        found_at.push(f.all(&matches));
    }
    let goal = f.any(&found_at);
    assert_eq!(f.satisfy(&[goal]).len(), 4);
    assert_eq!(f.counters().solver_calls, 0);
}

#[test]
fn an_unsat_subset_answers_with_its_core() {
    let mut f = Fixture::new();
    let [x, y, z] = f.ints();
    let (sum, difference) = (f.add(x, y), f.sub(x, y));
    let (first, linked, other_link) = (f.is(sum, 0), f.le(x, z), f.le(z, y));
    let goal = f.is(difference, 1);
    f.assert_core(&[linked, first], goal, &[first, goal]);
    let disguised = f.and(first, other_link);
    f.assert_core(&[disguised], goal, &[disguised, goal]);
    assert_eq!((f.counters().solver_calls, f.counters().cache_hits), (1, 1));
}

#[test]
fn a_sat_superset_and_a_subsets_model_answer() {
    let mut f = Fixture::new();
    let [x, y] = f.ints();
    let (goal, low, high) = (f.equation(x, y), f.at_least(x, 0), f.at_most(x, 1000));
    let (fitting, unfitting) = (f.at_most(y, 0), f.at_least(y, 0));
    let first = f.ask(&[low, high], goal);
    assert!(matches!(first, Answer::Sat(_)));
    assert_eq!(f.ask(&[high, high], goal), first);
    assert_eq!(f.ask(&[low, high, fitting], goal), first);
    assert_eq!((f.counters().solver_calls, f.counters().cache_hits), (1, 2));
    assert!(matches!(f.ask(&[low, high, unfitting], goal), Answer::Unsat(_)));
}

#[test]
fn the_solvers_stack_follows_the_path() {
    let mut f = Fixture::new();
    let items: [Term; 9] = f.ints();
    let links: Vec<Term> = items.windows(2).map(|pair| f.linear(&[(1, pair[0]), (1, pair[1])])).collect();
    let path: Vec<Term> = links.iter().map(|&sum| f.is(sum, 0)).collect();
    for length in [8, 2, 6, 4] {
        let ends = f.linear(&[(3, items[0]), (-3, items[length])]);
        let goal = f.is(ends, 3);
        f.assert_core(&path[..length], goal, &[&path[..length], &[goal]].concat());
        let goal = f.equation(items[0], items[length]);
        assert!(matches!(f.ask(&path[1..length], goal), Answer::Sat(_)));
    }
}

#[test]
fn a_deep_term_overflows_no_stack() {
    let mut f = Fixture::new();
    let [x, y] = f.ints();
    let sum = (0..30_000).fold(x, |sum, _| f.add(sum, y));
    let goal = f.is(sum, 7);
    f.satisfy(&[goal]);
}

#[test]
fn ill_formed_queries_are_unknown() {
    let mut f = Fixture::new();
    let var = Var::new(1 << 8, Domain::Any);
    let (int, float) = (f.var(var, Sort::Int), f.var(var, Sort::Float64));
    let (as_int, as_float) = (f.is(int, 3), f.apply(Op::IsNan, &[float]));
    assert_eq!(f.ask(&[], int), Answer::Unknown(Reason::Unsupported));
    assert_eq!(f.ask(&[as_int], as_float), Answer::Unknown(Reason::Unsupported));
    f.satisfy(&[as_float]);
}

#[test]
fn answers_and_work_repeat() {
    let run = |f: &mut Fixture| {
        let [x, y, z] = f.ints();
        let product = f.mul(x, z);
        let path = [f.equation(x, y), f.equation(y, z), f.at_least(product, 1 << 30)];
        f.follow(&path);
        (f.numbers([x, y, z]), f.counters().work)
    };
    let mut first = Fixture::new();
    let expected = run(&mut first);
    assert_eq!(run(&mut Fixture { solver: first.solver, ..Fixture::new() }), expected);
}
