use pathcomb_model::*;

use crate::support::*;

fn subject() -> Subject {
    load(include_str!("fixtures/calls.py"))
}

fn argument(index: usize) -> Path {
    Path::argument(CallId(0), index)
}

#[test]
fn aliases_and_cycles_are_the_very_objects() {
    let mut subject = subject();
    let list = Value::Choice(1, Box::new(subject.list([int(1)])));
    assert_eq!(subject.ending_of("same", [list.clone(), Value::Alias(argument(0))]), "Returned");
    assert_eq!(
        subject.ending_of("same", [list.clone(), Value::Alias(argument(0).alternative(1))]),
        "Returned"
    );
    assert_eq!(subject.ending_of("same", [Value::Alias(argument(1)), list]), "Rejected");

    let inner = subject.object("Node", [int(2), Value::Alias(argument(0))]);
    let ring = subject.case("is_ring", [subject.object("Node", [int(1), inner])]);
    assert_eq!(subject.ending(&ring), "Returned");
    let outer = argument(0).item(1);
    assert_eq!(subject.execute(&ring, &traced()).steps, [Step::Touch(outer), Step::Touch(outer.item(1))]);
}

#[test]
fn an_omitted_link_is_touched_too() {
    let mut subject = subject();
    let case = subject.case("is_ring", [subject.object("Node", [int(1)])]);
    assert_eq!(subject.execute(&case, &traced()).steps, [Step::Touch(argument(0).item(1))]);
}

#[test]
fn arguments_are_passed_as_their_parameters_say() {
    let mut subject = subject();
    let named = Value::Map(subject.ty("dict"), vec![(subject.text("e"), int(50))]);
    assert_eq!(subject.ending_of("passes", [int(1), Value::Omitted, int(30), int(40), named]), "Returned");
    assert_eq!(subject.ending_of("spreads", [int(1), subject.list([int(2), int(3)])]), "Returned");
}

#[test]
fn every_family_is_built() {
    let mut subject = subject();
    let text = |ty: &str, text: &str| Value::Text(subject.ty(ty), text.chars().map(u32::from).collect());
    let record = |ty: &str, names: &[&str], fields: &[i64]| Value::Record {
        ty: subject.ty(ty),
        names: names.iter().map(|&name| name.to_owned()).collect(),
        fields: fields.iter().copied().map(int).collect(),
    };
    let arguments = [
        Value::Collection(subject.ty("deque"), vec![int(1)]),
        Value::Collection(subject.ty("iter"), vec![int(2)]),
        Value::Map(subject.ty("Counter"), vec![(subject.text("a"), int(3))]),
        text("StringIO", "text"),
        text("Path", "a"),
        record("type(lambda: 0)", &[], &[4]),
        record("SimpleNamespace", &["size"], &[5]),
        record("tuple", &[], &[6, 7]),
    ];
    assert_eq!(subject.ending_of("takes", arguments), "Returned");
    let unhashable = Value::Collection(subject.ty("set"), vec![subject.list([])]);
    assert_eq!(subject.ending_of("ignores", [unhashable]), "Rejected");
    assert_eq!(subject.ending_of("ignores", [subject.none()]), "Returned");
}

#[test]
fn makers_preconditions_and_invariants_reject() {
    let mut subject = subject();
    let mut withdraw = |balance, amount| {
        let case = subject.case("Account.withdraw", [subject.object("Account", [int(balance)]), int(amount)]);
        let trace = subject.execute(&case, &traced());
        (trace.outcome.clone(), subject.covers(&trace, "return amount > 0"))
    };
    assert_eq!(withdraw(5, 1), (Outcome::Returned, false));
    assert_eq!(withdraw(5, 0), (Outcome::Rejected, true));
    assert_eq!(withdraw(-5, 1), (Outcome::Rejected, false));
    assert_eq!(withdraw(5000, 1), (Outcome::Rejected, false));
}

#[test]
fn results_feed_later_calls() {
    let mut subject = subject();
    let account = || Value::Alias(Path::result(CallId(7)));
    let sequence = |subject: &Subject, amount| Case {
        calls: vec![
            subject.call(7, "Account", [int(5)]),
            subject.call(3, "Account.withdraw", [account(), int(amount)]),
            subject.call(1, "Account.balance", [account()]),
        ],
    };
    let trace = subject.execute(&sequence(&subject, 2), &traced());
    assert_eq!(trace.results, ["Account", "type(None)", "int"].map(|name| Some(subject.ty(name))));
    assert_eq!(subject.ending(&sequence(&subject, 9)), "Rejected");
}

#[test]
fn operators_and_scopes_go_through_their_syntax() {
    let mut subject = subject();
    let account = subject.object("Account", [int(1)]);
    assert!(subject.ending_of("Account.__len__", [account.clone()]).starts_with("ValueError"));
    assert!(subject.ending_of("Account.__add__", [account.clone(), int(1)]).starts_with("TypeError"));
    let callee = subject.program().callables.iter().position(|it| it.kind == CallKind::Scope).unwrap();
    let calls = vec![Call { id: CallId(0), callee: CallableId::at(callee), arguments: vec![account] }];
    assert_eq!(subject.ending(&Case { calls }), "KeyError (deliberate) at `raise KeyError(\"left\")`");
}

#[test]
fn lazy_results_do_their_work() {
    on_every_python(|| {
        let mut subject = subject();
        assert!(subject.ending_of("counts_up", [int(99)]).starts_with("AssertionError"));
        assert_eq!(subject.ending_of("counts_up", [int(100)]), "Returned");
        for name in ["gathers", "streams", "scoped"] {
            let callee =
                subject.program().callables.iter().position(|it| it.symbol.expression == name).unwrap();
            let case = |divisor| Case {
                calls: vec![Call {
                    id: CallId(0),
                    callee: CallableId::at(callee),
                    arguments: vec![int(divisor)],
                }],
            };
            assert!(subject.ending(&case(0)).starts_with("ZeroDivisionError"), "{name}");
            assert_eq!(subject.ending(&case(1)), "Returned", "{name}");
        }
    });
}

#[test]
fn the_digest_sees_what_a_test_asserts() {
    on_every_python(|| {
        let mut subject = subject();
        let mut digest = |changed: usize| {
            let numbers = (0..4).map(|index| int(i64::from(index == changed)));
            let case = subject
                .case("observed", [subject.object("Box", []), subject.list(numbers.collect::<Vec<_>>())]);
            subject.execute(&case, &Watch { digest: true, ..Watch::default() }).digest.unwrap()
        };
        let base = digest(9);
        assert_eq!([9, 0, 1, 2, 3].map(|changed| digest(changed) != base), [false, true, true, false, true]);
    });
}
