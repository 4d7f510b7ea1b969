//! Whose fault a wrong call is.

use pathcomb_model::{Caller, Event, Outcome, Step, Trace};
use pathcomb_rules::{Division, Monitors};
use pathcomb_term::{Arena, Term};

use crate::{event, rules};

/// Each call is a method, who makes it, and the generated call that it is made in.
fn judge(on: &str, is_given: bool, calls: &[(&str, Caller, u32)]) -> Trace {
    let rules = rules(on, "regex = \"(lock ; unlock)*\"");
    let events = calls.iter().zip(0..).map(|(&(method, caller, call), step)| Event {
        caller,
        call,
        is_given,
        step,
        ..event(&rules, method, &[])
    });
    let mut trace =
        Trace { events: events.collect(), steps: vec![Step::Assume(Term::TRUE); 9], ..Trace::default() };
    Monitors::new(Division::Exact).judge(&rules, &mut trace, &mut Arena::new());
    trace
}

fn is_found(trace: &Trace) -> bool {
    matches!(trace.outcome, Outcome::Raised(_)) && !trace.monitoring.is_doubtful
}

#[test]
fn a_run_ends_at_its_violation() {
    let trace = judge(
        "call",
        false,
        &[("lock", Caller::User, 0), ("lock", Caller::User, 0), ("unlock", Caller::User, 0)],
    );
    assert!(is_found(&trace));
    assert_eq!((trace.steps.len(), trace.monitoring.moves.len()), (1, 2));
}

#[test]
fn a_rule_for_callers_is_assumed_of_generated_calls_and_one_for_the_subject_is_not() {
    let calls = [("unlock", Caller::Generated, 0)];
    assert_eq!(judge("call", true, &calls).outcome, Outcome::Rejected);
    assert!(is_found(&judge("return", true, &calls)));
}

#[test]
fn code_is_not_blamed_for_the_state_in_which_it_was_handed_an_object() {
    assert_eq!(
        judge("call", true, &[("lock", Caller::Generated, 0), ("lock", Caller::User, 1)]).outcome,
        Outcome::Rejected
    );
    assert_eq!(
        judge("call", true, &[("lock", Caller::User, 0), ("lock", Caller::User, 1)]).outcome,
        Outcome::Rejected
    );
    assert!(judge("call", true, &[("unlock", Caller::User, 0)]).monitoring.is_doubtful);
    assert!(is_found(&judge("call", true, &[("lock", Caller::User, 0), ("lock", Caller::User, 0)])));
}

#[test]
fn each_object_has_its_own_monitor() {
    let rules = rules("call", "regex = \"(lock ; unlock)*\"");
    let mut monitors = Monitors::new(Division::Exact);
    let mut digests = vec![monitors.digest()];
    for object in [1, 2] {
        let taken = monitors.take(&rules, &Event { object, ..event(&rules, "lock", &[]) }, &mut Arena::new());
        assert_eq!(taken, Default::default());
        assert!(!digests.contains(&monitors.digest()));
        digests.push(monitors.digest());
    }
}
