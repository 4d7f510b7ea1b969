use std::collections::BTreeSet;

use pathcomb_model::*;

use crate::support::*;

/// Each hint as `argument.Hop.Hop usage`.
fn hints(subject: &mut Subject, name: &str, seed: u32) -> (String, BTreeSet<String>) {
    let count = subject.program().callables[subject.callable(name).index()].parameters.len();
    let case = subject.case(name, vec![Value::Scout(seed); count]);
    let trace = subject.execute(&case, &Watch::default());
    assert_eq!(trace.hints, subject.execute(&case, &traced()).hints);
    let name = |ty: &TypeId| &subject.program().types[ty.index()].symbol.expression;
    let hints = trace.hints.iter().map(|Hint { scout, route, usage }| {
        let argument = (0..count).find(|&index| Path::argument(CallId(0), index) == *scout).unwrap();
        let route: String = route.iter().map(|hop| format!(".{hop:?}").replace('"', "")).collect();
        match usage {
            Usage::Member(member) => format!("{argument}{route} has {member}"),
            Usage::Meets(ty) => format!("{argument}{route} meets {}", name(ty)),
            Usage::Tested(ty) => format!("{argument}{route} tested {}", name(ty)),
            other => format!("{argument}{route} {other:?}"),
        }
    });
    (subject.describe(&trace.outcome), hints.collect())
}

#[track_caller]
fn check(name: &str, expected: &[&str]) -> BTreeSet<String> {
    let mut subject = load(include_str!("fixtures/scouts.py"));
    let mut all = BTreeSet::new();
    for seed in 0..8 {
        let (ending, hints) = hints(&mut subject, name, seed);
        assert!(ending == "Returned" || seed > 0 && ending.contains("deliberate"), "seed {seed}: {ending}");
        all.extend(hints);
    }
    let missing: Vec<_> = expected.iter().filter(|&&hint| !all.contains(hint)).collect();
    assert!(missing.is_empty(), "{missing:?} are not in {all:#?}");
    all
}

#[test]
fn nested_structure_is_reported_by_route() {
    check("relax", &["0 Unpacked(2)", "0.Position(1) meets int", "0.Position(0).Item.Item meets int"]);
    check(
        "ship",
        &["0.Named(customer).Named(country) has upper", "0.Named(items).Element.Named(grams) meets int"],
    );
}

#[test]
fn tests_of_type_are_reported() {
    check(
        "kind",
        &["0 tested type(None)", "0 tested Meter", "0 tested list", "0 Called(1)", "0.Result meets int"],
    );
}

#[test]
fn a_walk_ends_and_assigned_attributes_are_not_needed() {
    let all = check("walk", &["0.Attribute(weight) meets float", "0.Attribute(next) has next"]);
    assert!(!all.iter().any(|hint| hint.contains("seen")), "{all:#?}");
}

#[test]
fn native_code_says_what_it_wants() {
    on_every_python(|| {
        let expected =
            ["0 meets list", "0.Element meets int", "1 meets str", "2 meets float", "3.Element meets str"];
        check("natives", &[&expected[..], &["4 meets str", "5 meets str"]].concat());
    });
}

#[test]
fn scouts_that_meet_share_their_evidence() {
    check("tally", &["0 has items", "0.Element meets int", "0.Item.Element meets str", "1 has __hash__"]);
}

#[test]
fn patterns_say_what_they_match() {
    let tested = ["0 tested list", "0 tested dict", "0 tested Meter", "0 tested type(None)"];
    check("dispatch", &[&tested[..], &["0.Position(0) meets str", "0.Position(1) meets int"]].concat());
}

#[test]
fn a_run_goes_on_past_a_parser() {
    check("parses", &["0 meets str", "1 meets int"]);
}
