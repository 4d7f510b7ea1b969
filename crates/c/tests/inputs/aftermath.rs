//! What a test has to release after its calls.

use pathcomb_c::CFrontEnd;
use pathcomb_model::{Call, CallId, Case, Outcome, Path, TypeId, Value};

/// Calls of which each but the first gets the object that the first makes.
fn sequence(front_end: &CFrontEnd, calls: &[(&str, &[Value])]) -> Case {
    let call = |(&(name, given), id): (&(&str, &[Value]), u32)| {
        let callee = front_end.program.targets.iter().find(|target| target.name == name).unwrap().callable;
        let receiver = (id > 0).then_some(Value::Alias(Path::result(CallId(0))));
        let mut arguments: Vec<Value> = receiver.into_iter().chain(given.iter().cloned()).collect();
        let count = front_end.program.callables[callee.index()].parameters.len();
        arguments.resize(count, Value::Collection(TypeId(0), Vec::new()));
        Call { id: CallId(id), callee, arguments }
    };
    Case { calls: calls.iter().zip(0..).map(call).collect() }
}

/// The names of the functions that clean up after the calls, and how many blocks end up freed.
fn aftermath(front_end: &mut CFrontEnd, calls: &[(&str, &[Value])]) -> (Vec<String>, usize) {
    let case = sequence(front_end, calls);
    let rehearsal = front_end.runner.rehearse(&case);
    assert_eq!(rehearsal.trace.outcome, Outcome::Returned);
    let code = &front_end.project.code;
    let cleanups = rehearsal.aftermath.cleanups.iter();
    let names = cleanups.map(|it| it.function.map_or("free", |id| &code.function(id).name).to_owned());
    (names.collect(), rehearsal.aftermath.freed.iter().filter(|is_freed| **is_freed).count())
}

#[test]
fn no_call_follows_one_that_destroys_its_object() {
    let front_end = &mut super::load(&super::program("structs.c"), None).unwrap();
    let one = [Value::int(1)];
    let case = sequence(front_end, &[("ring_init", &one), ("ring_destroy", &[]), ("ring_put", &one)]);
    assert_eq!(front_end.runner.rehearse(&case).trace.outcome, Outcome::Rejected);
}

#[test]
fn each_object_is_released_once_by_its_own_function() {
    let front_end = &mut super::load(&super::program("structs.c"), None).unwrap();
    let (one, text) = ([Value::int(1)], [Value::Text(TypeId(0), vec![97])]);
    let pushed = aftermath(front_end, &[("stack_new", &[]), ("stack_push", &one)]);
    assert_eq!(pushed, (vec!["stack_free".to_owned()], 0));
    assert_eq!(
        aftermath(front_end, &[("stack_new", &[]), ("stack_free", &[Value::Bool(false)])]),
        (vec![], 0)
    );
    let put = aftermath(front_end, &[("ring_init", &one), ("ring_put", &one)]);
    assert_eq!(put, (vec!["ring_destroy".to_owned()], 0));
    assert_eq!(aftermath(front_end, &[("ring_init", &one), ("ring_destroy", &[])]), (vec![], 0));
    assert_eq!(aftermath(front_end, &[("label_create", &text)]), (vec!["label_free".to_owned()], 1));
}
