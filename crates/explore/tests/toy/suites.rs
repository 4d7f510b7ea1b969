//! Which cases are kept, and how small they get.

use pathcomb_explore::{Job, Options};
use pathcomb_model::{TypeId, Value};
use pathcomb_term::Op;

use crate::front_end::{INT, LIST, Toy, symbolic};
use crate::machine::{Datum, Ends, Machine};

fn arguments(toy: &mut Toy, options: &Options) -> Vec<Vec<Value>> {
    toy.explore(options)
        .suite(&[])
        .cases
        .into_iter()
        .map(|mut kept| kept.case.calls.remove(0).arguments)
        .collect()
}

/// Divides by zero at the third item that is at least 20.
fn third_large_item(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    let mut left = 3;
    for index in 0.. {
        let Some(item) = machine.item(0, &arguments[0], index)? else { break };
        let number = machine.int(1, &item)?;
        left -= i64::from(!machine.is(1, number, Op::Lt, 20)?);
        let divisor = machine.number(left);
        machine.divide(2, number, divisor)?;
    }
    Ok(Datum::Null)
}

#[test]
fn both_sides_of_a_comparison_are_tested_at_the_boundary() {
    let mut toy = Toy::new().function(&[INT], 1, |machine, arguments| {
        let number = machine.int(0, &arguments[0])?;
        let is_minor = machine.is(0, number, Op::Lt, 18)?;
        Ok(Datum::Int(machine.number(is_minor.into())))
    });
    let mut kept = arguments(&mut toy, &symbolic(Job::Cover));
    kept.sort_by_key(|arguments| format!("{arguments:?}"));
    assert_eq!(kept, [[Value::int(17)], [Value::int(18)]]);
}

#[test]
fn a_sum_is_tested_with_operands_that_tell_it_from_a_difference() {
    let mut toy = Toy::new().function(&[INT, INT], 2, |machine, arguments| {
        let (left, right) = (machine.int(0, &arguments[0])?, machine.int(0, &arguments[1])?);
        machine.at(1)?;
        machine.add(0, left, right).map(Datum::Int)
    });
    let kept = arguments(&mut toy, &Options { uses_mutator: true, ..symbolic(Job::Cover) });
    let (one, two) = (Value::int(1), Value::int(2));
    assert!(kept == [[one.clone(), two.clone()]] || kept == [[two, one]], "{kept:?}");
}

#[test]
fn a_failure_shrinks_to_the_smallest_input() {
    for seed in 0..5 {
        let options = Options { seed, uses_solver: false, runs: Some(2_000), ..Options::new(Job::Check) };
        let found = Toy::new().function(&[LIST], 3, third_large_item).explore(&options);
        assert_eq!(
            found.suspects[0].case.calls[0].arguments,
            [Value::Collection(TypeId(2), vec![Value::int(20); 3])]
        );
    }
}

#[test]
fn a_budget_of_runs_gives_the_same_suite_every_time() {
    let options = Options { runs: Some(500), ..Options::new(Job::Cover) };
    let explore = || Toy::new().function(&[LIST], 3, third_large_item).explore(&options);
    let (first, second) = (explore(), explore());
    assert!(first.is_reproducible);
    assert_eq!((first.suite(&[]), first.suspects), (second.suite(&[]), second.suspects));
}
