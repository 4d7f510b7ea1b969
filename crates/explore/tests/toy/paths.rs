//! The tree, the strategies and the stops.

use std::collections::BTreeSet;

use pathcomb_explore::{Job, Options, Strategy};
use pathcomb_model::{FindingKind, MissReason, Stop, Value};
use pathcomb_term::Op;

use crate::front_end::{INT, LIST, Toy, symbolic};
use crate::machine::{Datum, Ends, Machine};

/// Tests the sign of each argument.
fn diamonds(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    for (argument, line) in arguments.iter().zip(0..) {
        let number = machine.int(line, argument)?;
        machine.is(line, number, Op::Lt, 0)?;
    }
    Ok(Datum::Null)
}

fn two_divisions(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    let number = machine.int(0, &arguments[0])?;
    let (first, second) = (machine.arena.offset(number, -4_321), machine.arena.offset(number, 77));
    machine.divide(0, number, first)?;
    machine.divide(1, number, second).map(Datum::Int)
}

/// Has a path for every length and every sign of each item.
fn endless_tree(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    for index in 0.. {
        let Some(item) = machine.item(0, &arguments[0], index)? else { break };
        let number = machine.int(1, &item)?;
        machine.is(1, number, Op::Lt, 0)?;
    }
    Ok(Datum::Null)
}

#[test]
fn every_strategy_runs_each_path_once() {
    use Strategy::*;
    for strategy in [Auto, DepthFirst, BreadthFirst, Random, Priority, Generational, RandomPath] {
        let found = Toy::new()
            .function(&[INT; 6], 6, diamonds)
            .explore(&Options { strategy, ..symbolic(Job::Check) });
        let target = &found.targets[0];
        assert_eq!(
            (target.stop, target.runs, target.statistics.paths, target.divergences),
            (Stop::Exhausted, 64, 64, 0),
            "{strategy:?}"
        );
        assert_eq!(target.statistics.path_lengths.max, 6);
    }
}

#[test]
fn a_tree_that_outgrows_its_room_starts_anew_and_proves_nothing() {
    let options = Options { room: 20_000, runs: Some(200), ..symbolic(Job::Check) };
    let found = Toy::new().function(&[INT; 6], 6, diamonds).explore(&options);
    let target = &found.targets[0];
    assert_ne!(target.stop, Stop::Exhausted);
    assert!(target.runs > 64 && target.statistics.paths <= 64 && target.divergences == 0, "{target:?}");
}

#[test]
fn a_corpus_that_outgrows_its_room_loses_no_coverage() {
    let covered = |room| {
        let options = Options { room, uses_solver: false, runs: Some(600), ..Options::new(Job::Cover) };
        let suite = Toy::new().function(&[INT; 6], 6, diamonds).explore(&options).suite(&[]);
        suite.cases.into_iter().flat_map(|case| case.coverage).collect::<BTreeSet<_>>()
    };
    let all = covered(usize::MAX);
    assert!(all.len() >= 12);
    assert_eq!(covered(2_000), all);
}

#[test]
fn depth_first_goes_deeper_than_breadth_first() {
    let longest = |strategy| {
        let options = Options { strategy, runs: Some(30), ..symbolic(Job::Check) };
        Toy::new().function(&[LIST], 2, endless_tree).explore(&options).targets[0].statistics.path_lengths.max
    };
    assert!(longest(Strategy::DepthFirst) > 2 * longest(Strategy::BreadthFirst));
}

#[test]
fn the_solver_aims_at_checks() {
    let found = Toy::new().function(&[INT], 2, two_divisions).explore(&symbolic(Job::Check));
    let suspects: Vec<_> = found
        .suspects
        .iter()
        .map(|bug| (bug.kind, bug.line, bug.case.calls[0].arguments[0].clone()))
        .collect();
    assert_eq!(
        suspects,
        [
            (FindingKind::DivisionByZero, 0, Value::int(4_321)),
            (FindingKind::DivisionByZero, 1, Value::int(-77))
        ]
    );
}

#[test]
fn each_budget_ends_the_search() {
    let stop = |toy: Toy, options| {
        let target = { toy }.explore(&options).targets.remove(0);
        (target.stop, target.reasons, target.runs)
    };
    let endless = || Toy::new().function(&[LIST], 2, endless_tree);
    assert_eq!(
        stop(endless(), Options { runs: Some(25), ..Options::new(Job::Check) }),
        (Stop::Budget, vec!["runs".to_owned()], 25)
    );
    assert_eq!(
        stop(endless(), Options { coverage: Some(1.0), ..symbolic(Job::Check) }),
        (Stop::Covered, vec!["coverage".to_owned()], 2)
    );
    let late = Options { deadline: Some(std::time::Instant::now()), ..symbolic(Job::Check) };
    assert_eq!(stop(endless(), late), (Stop::Budget, vec!["time".to_owned()], 0));
    let divisions = Toy::new().function(&[INT], 2, two_divisions);
    assert_eq!(
        stop(divisions, Options { max_findings: Some(1), ..symbolic(Job::Check) }),
        (Stop::Budget, vec!["findings".to_owned()], 2)
    );
}

#[test]
fn a_line_that_no_input_reaches_is_infeasible() {
    let mut toy = Toy::new().function(&[INT], 3, |machine, arguments| {
        let number = machine.int(0, &arguments[0])?;
        if machine.is(0, number, Op::Lt, 3)? && machine.is(1, number, Op::Eq, 9)? {
            machine.at(2)?;
        }
        Ok(Datum::Null)
    });
    let missed = toy.explore(&symbolic(Job::Check)).coverage(&toy.program, None).missed_lines;
    assert_eq!(
        missed.iter().map(|missed| (missed.line, missed.reason)).collect::<Vec<_>>(),
        [(2, MissReason::Infeasible)]
    );
}

#[test]
fn a_divergence_is_counted_and_its_run_still_explored() {
    let mut toy = Toy::new().function(&[INT, INT], 4, |machine, arguments| {
        let (first, second) = (machine.int(0, &arguments[0])?, machine.int(0, &arguments[1])?);
        let hidden = machine.opaque(0, first);
        if machine.is(0, hidden, Op::Lt, 10)? {
            machine.is(1, first, Op::Eq, 50)?;
        } else if machine.is(2, second, Op::Eq, 1_234)? {
            machine.at(3)?;
        }
        Ok(Datum::Null)
    });
    let found = toy.explore(&symbolic(Job::Check));
    assert_eq!((found.targets[0].stop, found.targets[0].divergences), (Stop::Bounded, 1));
    assert_eq!(toy.missed_lines(&found), []);
}

#[test]
fn only_a_loop_that_never_ends_is_a_hang() {
    let mut toy = Toy::new()
        .function(&[INT], 1, |machine, arguments| {
            let number = machine.int(0, &arguments[0])?;
            while machine.is(0, number, Op::Eq, 41)? {}
            Ok(Datum::Null)
        })
        .function(&[INT], 2, |machine, arguments| {
            let number = machine.int(0, &arguments[0])?;
            if !machine.is(0, number, Op::Lt, 20_000)? {
                (0..machine.concrete(number)).try_for_each(|_| machine.at(1))?;
            }
            Ok(Datum::Null)
        });
    let found = toy.explore(&symbolic(Job::Check));
    assert_eq!(
        found.suspects.iter().map(|bug| (bug.kind, bug.target)).collect::<Vec<_>>(),
        [(FindingKind::Hang, 0)]
    );
}

#[test]
fn the_drawing_names_inputs_by_their_access_path() {
    let options = Options { draws_trees: true, ..symbolic(Job::Check) };
    let found = Toy::new().function(&[INT; 2], 2, diamonds).explore(&options);
    let labels: Vec<&str> = found.trees[0].nodes.iter().skip(2).map(|node| node.label.as_str()).collect();
    assert_eq!(labels, ["p0 <= -1", "p1 <= -1", "run", "run", "p1 <= -1", "run", "run"]);
}
