//! Lists, object graphs, sequences of calls and unknown types.

use pathcomb_explore::{Job, Options};
use pathcomb_model::{CallableId, Stop};
use pathcomb_term::Op;

use crate::front_end::{INT, NODE, Toy, UNKNOWN, symbolic};
use crate::machine::Datum;

#[test]
fn object_graphs_grow_where_the_code_reads_them() {
    let mut toy = Toy::new().function(&[NODE, NODE], 5, |machine, arguments| {
        let same = |a: &Datum, b: &Datum| matches!((a, b), (Datum::Object(a), Datum::Object(b)) if a == b);
        if same(&arguments[0], &arguments[1]) {
            return machine.at(0).map(|()| Datum::Null);
        }
        let second = machine.field(0, &arguments[0], 1)?;
        if matches!(second, Datum::Null) {
            return machine.at(1).map(|()| Datum::Null);
        }
        if !same(&second, &arguments[0]) && same(&machine.field(2, &second, 1)?, &arguments[0]) {
            machine.at(2)?;
        }
        let number = machine.field(3, &second, 0)?;
        let number = machine.int(3, &number)?;
        if machine.is(3, number, Op::Eq, 6_006)? {
            machine.at(4)?;
        }
        Ok(Datum::Null)
    });
    let found = toy.explore(&symbolic(Job::Check));
    assert_eq!((toy.missed_lines(&found), found.targets[0].stop), (vec![], Stop::Exhausted));
    assert!(found.suspects.is_empty());
}

#[test]
fn a_sequence_of_calls_reaches_a_state_that_no_single_call_does() {
    let mut toy = Toy::new()
        .method(&[INT], 2, |machine, arguments| {
            let Datum::Object(vault) = arguments[0] else { return Ok(Datum::Null) };
            let (notch, stage) = (machine.int(0, &arguments[1])?, machine.heap[vault].len() as i64 - 2);
            if machine.is(0, notch, Op::Eq, 1_000 + 37 * stage)? {
                machine.at(1)?;
                machine.heap[vault].push((Datum::Null, None));
            } else {
                machine.heap[vault].truncate(2);
            }
            Ok(Datum::Null)
        })
        .method(&[], 2, |machine, arguments| {
            let Datum::Object(vault) = arguments[0] else { return Ok(Datum::Null) };
            let stage = machine.number(machine.heap[vault].len() as i64 - 2);
            if machine.is(0, stage, Op::Eq, 5)? {
                machine.at(1)?;
            }
            Ok(Datum::Null)
        });
    let found = toy.explore(&symbolic(Job::Cover));
    assert_eq!(toy.missed_lines(&found), []);
    let opened = found.suite(&[]).cases.into_iter().filter(|kept| kept.target == 1);
    let turns = opened.map(|kept| kept.case.calls.iter().filter(|call| call.callee == CallableId(1)).count());
    assert_eq!(turns.max(), Some(5));
}

#[test]
fn scouts_find_a_nested_type_and_wrong_guesses_are_no_findings() {
    let mut toy = Toy::new().function(&[UNKNOWN], 4, |machine, arguments| {
        let Some(row) = machine.item(0, &arguments[0], 1)? else { return Ok(Datum::Null) };
        let Some(cell) = machine.item(1, &row, 0)? else { return Ok(Datum::Null) };
        let number = machine.int(2, &cell)?;
        if machine.is(2, number, Op::Eq, 98_765)? {
            machine.at(3)?;
        }
        Ok(Datum::Null)
    });
    let found = toy.explore(&symbolic(Job::Cover));
    assert_eq!(
        (toy.missed_lines(&found), found.suspects.len(), found.targets[0].stop),
        (vec![], 0, Stop::Bounded)
    );
    for kept in found.suite(&[]).cases {
        kept.case.visit(|_, value| assert!(!matches!(value, pathcomb_model::Value::Scout(_))));
    }
}

#[test]
fn a_wrong_declared_type_does_not_stop_the_search() {
    let mut toy = Toy::new().function(&[INT], 2, |machine, arguments| {
        if machine.item(0, &arguments[0], 2)?.is_some() {
            machine.at(1)?;
        }
        Ok(Datum::Null)
    });
    let found = toy.explore(&symbolic(Job::Cover));
    assert_eq!(toy.missed_lines(&found), []);
}

#[test]
fn the_mutator_takes_over_where_terms_are_lost() {
    let program = || {
        Toy::new().function(&[INT], 2, |machine, arguments| {
            let number = machine.int(0, &arguments[0])?;
            let hidden = machine.opaque(0, number);
            if machine.is(0, hidden, Op::Eq, 8_675_309)? {
                machine.at(1)?;
            }
            Ok(Datum::Null)
        })
    };
    for (uses_mutator, missed) in [(false, vec![1]), (true, vec![])] {
        let mut toy = program();
        let found = toy.explore(&Options { uses_mutator, ..symbolic(Job::Cover) });
        assert_eq!(toy.missed_lines(&found), missed);
    }
}
