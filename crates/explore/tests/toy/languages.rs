//! What differs between languages: machine words, alphabets, surroundings, pace and linked files.

use pathcomb_explore::{Job, Options};
use pathcomb_model::{Case, FindingKind, Passing, Stop, TypeId, Value};
use pathcomb_term::{Domain, Op};

use crate::front_end::{BITS, I32, INT, NODE, TEXT, Toy, U8, WORDS, symbolic};
use crate::machine::{Datum, Ends, Machine};

fn fuzzing(runs: u64) -> Options {
    Options { runs: Some(runs), uses_solver: false, ..Options::new(Job::Check) }
}

fn list(numbers: &[i64]) -> Value {
    Value::Collection(TypeId(2), numbers.iter().map(|&number| Value::int(number)).collect())
}

fn holds(case: &Case, is_wanted: fn(&Value) -> bool) -> bool {
    let mut is_found = false;
    case.visit(|_, value| is_found |= is_wanted(value));
    is_found
}

#[test]
fn words_stay_in_their_domains_and_reach_their_limits() {
    for options in [symbolic(Job::Check), fuzzing(1_000)] {
        let mut toy = Toy::new().function(&[I32, U8], 4, |machine, arguments| {
            let (wide, byte) = (machine.int(0, &arguments[0])?, machine.int(0, &arguments[1])?);
            if !machine.is(0, byte, Op::Le, 255)? {
                machine.at(1)?;
            }
            if machine.is(2, wide, Op::Le, i32::MIN.into())? {
                return machine.fault(3, FindingKind::Overflow, byte);
            }
            Ok(Datum::Null)
        });
        let found = toy.explore(&options);
        assert_eq!(toy.missed_lines(&found), [1]);
        assert_eq!(found.suspects[0].case.calls[0].arguments, [Value::int(i32::MIN), Value::int(0)]);
        assert_eq!(found.targets[0].stop == Stop::Exhausted, options.uses_solver);
    }
}

#[test]
fn texts_keep_to_the_alphabet() {
    for options in [symbolic(Job::Check), fuzzing(1_000)] {
        let mut toy = Toy::new().function(&[TEXT], 5, |machine, arguments| {
            let Some(unit) = machine.item(0, &arguments[0], 1)? else { return Ok(Datum::Null) };
            let unit = machine.int(1, &unit)?;
            if machine.is(1, unit, Op::Eq, 0)? {
                machine.at(2)?;
            }
            if !machine.is(3, unit, Op::Lt, 200)? {
                machine.at(4)?;
            }
            Ok(Datum::Null)
        });
        toy.program.traits.alphabet = Domain::Letter;
        let found = toy.explore(&options);
        assert_eq!((toy.missed_lines(&found), found.targets[0].divergences), (vec![2], 0));
    }
}

#[test]
fn without_aliases_only_a_receiver_is_one() {
    let mut toy = Toy::new().method(&[NODE, NODE], 2, |machine, arguments| {
        machine.field(0, &arguments[1], 1)?;
        machine.at(0).map(|()| Datum::Null)
    });
    toy.program.traits.allows_aliases = false;
    toy.program.traits.doubts_declarations = false;
    toy.explore(&Options { runs: Some(500), ..Options::new(Job::Cover) });
    assert!(toy.log.iter().any(|case| case.calls.len() > 2));
    for mut case in toy.log {
        case.calls
            .iter_mut()
            .filter(|call| call.callee.0 > 0)
            .for_each(|call| drop(call.arguments.remove(0)));
        assert!(!holds(&case, |value| matches!(value, Value::Alias(_))), "{case:?}");
    }
}

#[test]
fn declarations_that_are_not_doubted_stand() {
    let mut toy = Toy::new().function(&[INT], 2, |machine, _| machine.at(0).map(|()| Datum::Null));
    toy.program.traits.doubts_declarations = false;
    toy.program.traits.assumptions = vec!["the sun rises".to_owned()];
    let found = toy.explore(&Options { runs: Some(500), ..Options::new(Job::Cover) });
    assert!(!toy.log.iter().any(|case| holds(case, |value| !matches!(value, Value::Int(_)))));
    assert_eq!(found.targets[0].assumptions, ["the sun rises"]);
}

#[test]
fn pace_and_steps_allow_longer_runs() {
    let mut toy = Toy::new().function(&[I32], 3, |machine, arguments| {
        let number = machine.int(0, &arguments[0])?;
        machine.trace.cost += 50_000_000;
        for _ in 0..500 {
            machine.is(0, number, Op::Lt, 5)?;
        }
        if machine.is(1, number, Op::Eq, 77_777)? {
            machine.at(2)?;
        }
        Ok(Datum::Null)
    });
    (toy.program.traits.pace, toy.program.traits.max_steps) = (10_000, 600);
    let found = toy.explore(&symbolic(Job::Check));
    assert_eq!((toy.missed_lines(&found), found.targets[0].stop), (vec![], Stop::Exhausted));
}

#[test]
fn a_stream_grows_as_far_as_it_is_read_and_shrinks_to_what_matters() {
    for options in [symbolic(Job::Check), fuzzing(2_000)] {
        let toy = Toy::new().function(&[WORDS], 3, |machine, arguments| {
            let first = machine.read(&arguments[0], 0, Domain::Signed32)?;
            if machine.is(0, first, Op::Eq, 7)? {
                let third = machine.read(&arguments[0], 2, Domain::Signed32)?;
                machine.read(&arguments[0], 5, Domain::Signed32)?;
                if machine.is(1, third, Op::Eq, 1_234)? {
                    return machine.fault(2, FindingKind::Assertion, third);
                }
            }
            Ok(Datum::Null)
        });
        let found = toy.passing(0, Passing::Stream).explore(&options);
        assert_eq!(found.suspects[0].case.calls[0].arguments, [list(&[7, 0, 1_234])]);
        assert_eq!(
            (found.targets[0].stop == Stop::Exhausted, found.targets[0].divergences),
            (options.uses_solver, 0)
        );
    }
}

/// Survives the failure of any of its twelve allocations but the tenth.
fn allocates(machine: &mut Machine<'_>, arguments: &[Datum]) -> Ends<Datum> {
    for index in 0..12 {
        let fails = machine.read(&arguments[1], index, Domain::Bit)?;
        if machine.is(0, fails, Op::Eq, 1)? {
            return if index == 9 {
                machine.fault(1, FindingKind::NullDereference, fails)
            } else {
                Ok(Datum::Null)
            };
        }
    }
    Ok(Datum::Null)
}

#[test]
fn mishaps_come_rarely_and_one_at_a_time() {
    let mut toy = Toy::new().function(&[I32, BITS], 3, allocates).passing(1, Passing::Mishaps);
    let found = toy.explore(&fuzzing(3_000));
    assert_eq!(found.suspects[0].case.calls[0].arguments[1], list(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1]));
    let mishaps = toy.log.iter().map(|case| match &case.calls[0].arguments[1] {
        Value::Collection(_, items) => items.iter().filter(|item| **item != Value::int(0)).count(),
        _ => 0,
    });
    assert_eq!(mishaps.clone().max(), Some(1));
    assert!(mishaps.sum::<usize>() < toy.log.len() / 2);
}

#[test]
fn only_the_last_call_has_surroundings() {
    let toy = Toy::new().method(&[WORDS], 2, |machine, _| machine.at(0).map(|()| Datum::Null));
    let mut toy = toy.passing(1, Passing::Surroundings);
    toy.explore(&fuzzing(300));
    let earlier = toy.log.iter().flat_map(|case| case.calls.iter().rev().skip(1));
    let given: Vec<&Value> =
        earlier.filter(|call| call.callee.0 > 0).map(|call| &call.arguments[1]).collect();
    assert!(!given.is_empty() && given.iter().all(|value| **value == list(&[])));
}

#[test]
fn findings_and_coverage_go_by_file_and_a_proven_hang_is_not_probed() {
    let mut toy = Toy::new().function(&[I32], 4, |machine, arguments| {
        let number = machine.int(0, &arguments[0])?;
        let line = if machine.is(0, number, Op::Lt, 1_000)? { 1 } else { 2 };
        machine.fault(line, FindingKind::Hang, number)
    });
    toy.program.other_files = vec!["linked".to_owned()];
    for site in toy.program.sites.iter_mut().filter(|site| site.line >= 2) {
        (site.file, site.line) = (1, site.line - 1);
    }
    let found = toy.explore(&symbolic(Job::Check));
    let suspects =
        found.suspects.iter().map(|it| (&*it.file, it.line, it.case.calls[0].arguments[0].clone()));
    assert_eq!(suspects.collect::<Vec<_>>(), [("toy", 1, Value::int(0)), ("linked", 1, Value::int(1_000))]);
    let linked = &found.other_coverage(&toy.program, None)[0];
    assert_eq!((&*linked.covered_lines, linked.missed_lines[0].line), (&[1][..], 2));
    assert!(toy.missed_lines(&found).is_empty());
}
