//! What runs report, and what they survive.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pathcomb_jvm_class::{JavaType, Member, Primitive};
use pathcomb_jvm_script::{Action, Answer, Operation, ParameterBinding, Role, TypeBinding};
use pathcomb_model::{
    CallId, Callable, CallableId, Cause, Comparison, Family, FindingKind, Limit, Origin, Outcome, Parameter,
    Path, SiteId, SiteKind, Step, Symbol, Type, TypeId, Value, Watch,
};

use crate::inputs::{binding, intern};
use crate::support::Subject;

const SOURCE: &str = include_str!("fixtures/Unruly.java");
const INT: JavaType = JavaType::Primitive(Primitive::Int);

fn subject() -> MutexGuard<'static, Subject> {
    static SHARED: LazyLock<Mutex<Subject>> =
        LazyLock::new(|| Mutex::new(Subject::compile("Unruly", SOURCE)));
    SHARED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn line(marker: &str) -> Option<u32> {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {marker}"))).map(|index| index as u32 + 1)
}

fn sites(subject: &Subject, marker: &str, kind: SiteKind) -> Vec<SiteId> {
    let found = subject
        .outline
        .sites
        .iter()
        .enumerate()
        .filter(|(_, it)| it.kind == kind && Some(it.line) == line(marker));
    found.map(|(index, _)| SiteId::at(index)).collect()
}

fn with_terms() -> Watch {
    Watch { terms: true, ..Watch::default() }
}

#[test]
fn unruly_code_costs_one_run_and_leaves_no_state() {
    let mut subject = subject();
    let expectations = [
        ("remembers", "Returned"),
        ("registers", "Returned"),
        ("registers", "Returned"),
        ("exits", "ends the JVM"),
        ("exitsUnseen", "ends the JVM"),
        ("spawns", "starts a process"),
        ("litters", "leaves a file behind"),
        ("allocates", "Memory"),
        ("swells", "Memory"),
        ("strays", "leaves a thread running"),
        ("prints", "Returned"),
    ];
    for (method, expected) in expectations {
        let cases = ["remembers", method, "remembers"].map(|name| subject.case(name, Vec::new()));
        let traces = subject.run_all(&cases, &Watch { budget: 1 << 40, ..Watch::default() });
        let outcomes: Vec<_> = traces.iter().map(|trace| format!("{:?}", trace.outcome)).collect();
        assert!(
            outcomes[0] == "Returned" && outcomes[1].contains(expected) && outcomes[2] == "Returned",
            "{method}: {outcomes:?}"
        );
    }
}

#[test]
fn a_run_that_waits_ends_at_the_deadline() {
    let subject = &mut *subject();
    for method in ["sleeps", "waits"] {
        assert_eq!(subject.run("remembers", Vec::new(), &Watch::default()).outcome, Outcome::Returned);
        let (case, deadline) = (subject.case(method, Vec::new()), Instant::now() + Duration::from_millis(50));
        let traces = subject.tracer.run(
            &subject.program,
            &subject.bindings,
            &[case],
            &Watch::default(),
            Some(deadline),
        );
        assert!(
            matches!(traces.unwrap()[0].outcome, Outcome::Overran { limit: Limit::Time, .. }),
            "{method}"
        );
    }
}

#[test]
fn the_budget_ends_loops_and_recursion() {
    let mut subject = subject();
    let trace = subject.run("spins", vec![Value::int(1)], &with_terms());
    let Outcome::Overran { site, limit: Limit::Steps } = trace.outcome else { panic!("{:?}", trace.outcome) };
    assert_eq!((subject.program.line(site), trace.steps.len(), trace.losses), (line("spins"), 1, Vec::new()));
    for budget in [100, 1 << 40] {
        let trace = subject.run("recurses", vec![Value::int(1)], &Watch { budget, ..with_terms() });
        assert!(matches!(trace.outcome, Outcome::Overran { limit: Limit::Steps, .. }), "{:?}", trace.outcome);
    }
}

#[test]
fn an_exception_has_a_cause_and_a_line() {
    let mut subject = subject();
    let expectations = [
        (1, "divides", Cause::Fault(FindingKind::DivisionByZero)),
        (2, "indexes", Cause::Fault(FindingKind::OutOfBounds)),
        (3, "dereferences", Cause::Mismatch(FindingKind::NullDereference, Vec::new())),
        (4, "asserts", Cause::Fault(FindingKind::Assertion)),
        (5, "parses", Cause::Fault(FindingKind::Exception)),
        (6, "guards", Cause::Deliberate),
        (7, "declares", Cause::Deliberate),
    ];
    let mut failure = |how: i32| match subject.run("fails", vec![Value::int(how)], &Watch::default()).outcome
    {
        Outcome::Raised(failure) => (subject.program.line(failure.site), failure.cause),
        other => panic!("{other:?}"),
    };
    assert_eq!(failure(0).1, Cause::Deliberate);
    for (how, marker, cause) in expectations {
        assert_eq!(failure(how), (line(marker), cause), "{marker}");
    }
}

#[test]
fn a_run_reports_coverage_and_comparisons() {
    let mut subject = subject();
    let trace = subject.run("computes", vec![Value::int(9), Value::int(8)], &Watch::default());
    let outcomes =
        |site: SiteId| [true, false].map(|it| trace.coverage.iter().any(|hit| hit.point == site.point(it)));
    let branches =
        [sites(&subject, "compares", SiteKind::Branch), sites(&subject, "switches", SiteKind::Branch)];
    assert_eq!(
        Vec::from_iter(branches.concat().into_iter().map(outcomes)),
        [[false, true], [false, true], [true, false]]
    );
    let (site, nearest) =
        (sites(&subject, "compares", SiteKind::Comparison)[0], Some((Value::int(9), Value::int(8))));
    assert_eq!(trace.comparisons, [Comparison { site, boundaries: Comparison::JUST_ABOVE, nearest }]);
}

#[test]
fn sabotage_changes_the_digest_where_it_matters() {
    let mut subject = subject();
    for (kind, blind, seeing) in
        [(SiteKind::Arithmetic, [-1, 0], [1, 2]), (SiteKind::Comparison, [1, 2], [3, 3])]
    {
        let site = sites(&subject, "compares", kind)[0];
        let mut notices = |arguments: [i32; 2]| {
            let [right, wrong] = [None, Some(site)].map(|sabotage| {
                subject
                    .run(
                        "computes",
                        arguments.map(Value::int).into(),
                        &Watch { digest: true, sabotage, ..Watch::default() },
                    )
                    .digest
            });
            right != wrong
        };
        assert_eq!((notices(blind), notices(seeing)), (false, true), "{kind:?}");
    }
}

#[test]
fn marked_inputs_come_from_a_stream() {
    let mut subject = subject();
    let ints = TypeId::at(intern(&mut subject.bindings.types, TypeBinding::Array(INT)));
    let callee = subject.callable("marks");
    subject.bindings.callables[callee.index()].parameters =
        vec![ParameterBinding { ty: JavaType::array(INT), role: Role::Stream }];
    let mut run = |first: i32| {
        let arguments = vec![Value::Collection(ints, vec![Value::int(first)])];
        let case =
            pathcomb_model::Case { calls: vec![pathcomb_model::Call { id: CallId(0), callee, arguments }] };
        subject.run_all(&[case], &with_terms()).remove(0)
    };
    let (trace, path) = (run(4), Path::argument(CallId(0), 0));
    assert_eq!(
        (&trace.outcome, &trace.extents, &trace.losses),
        (&Outcome::Returned, &vec![(path, 2)], &Vec::new())
    );
    assert!(
        matches!(trace.steps[..], [Step::Touch(_), Step::Touch(second), Step::Branch(_), Step::Branch(_)] if second == path.item(1))
    );
    assert_eq!(run(0).outcome, Outcome::Rejected);
}

#[test]
fn cycles_and_stand_ins_are_built_and_fields_are_touched_when_read() {
    let mut subject = subject();
    let mut maker = binding(Operation::new(Action::Construct, "Unruly$Node", "<init>", "()V"), Vec::new());
    let mut callable = Callable::default();
    for (name, ty) in [("value", INT), ("next", JavaType::class("Unruly$Node"))] {
        let role = Role::Applied(Operation::new(Action::Put, "Unruly$Node", name, &ty.descriptor()));
        maker.parameters.push(ParameterBinding { ty, role });
        callable.parameters.push(Parameter { stored_as: Some(name.to_owned()), ..Parameter::default() });
    }
    let maker = CallableId::at(intern(&mut subject.bindings.callables, maker));
    subject.program.callables.resize(maker.index(), Callable::default());
    subject.program.callables.push(callable);
    let answers =
        vec![Answer { method: Member::new("java/util/function/IntSupplier", "getAsInt", "()I"), ty: INT }];
    let stand_in =
        TypeBinding::StandIn { interface: JavaType::class("java/util/function/IntSupplier"), answers };
    let ty = TypeId::at(intern(&mut subject.bindings.types, stand_in));
    let head = Path::argument(CallId(0), 0);
    let second = Value::Object(maker, vec![Value::int(1), Value::Alias(head)]);
    let limit = Value::Record { ty, names: [].into(), fields: vec![Value::int(6)] };
    let mut trace =
        subject.run("links", vec![Value::Object(maker, vec![Value::int(7), second]), limit], &with_terms());
    let mut arena = pathcomb_term::Arena::new();
    trace.import(&mut arena).unwrap();
    let [touches @ .., Step::Branch(branch)] = &trace.steps[..] else { panic!("{trace:?}") };
    assert_eq!(touches, [head.item(1), head.item(1).item(1), head.item(0)].map(Step::Touch));
    assert_eq!((branch.taken, arena.variables(&[branch.condition]).len()), (true, 2));
}

#[test]
fn an_object_is_built_by_setters_and_must_satisfy_its_invariant() {
    let mut subject = subject();
    let call = |name, descriptor| Operation::new(Action::Call, "Unruly$Range", name, descriptor);
    let mut maker = binding(Operation::new(Action::Construct, "Unruly$Range", "<init>", "(I)V"), vec![INT]);
    maker.parameters.push(ParameterBinding { ty: INT, role: Role::Applied(call("to", "(I)LUnruly$Range;")) });
    maker.finish = Some(call("widen", "()V"));
    let [invariant, maker] = [binding(call("isValid", "()Z"), Vec::new()), maker]
        .map(|callable| CallableId::at(intern(&mut subject.bindings.callables, callable)));
    subject.program.types.push(Type {
        symbol: Symbol::default(),
        family: Family::Object,
        origin: Origin::Project,
        members: [].into(),
        supertypes: Vec::new(),
        makers: vec![maker],
        methods: Vec::new(),
        invariant: Some(invariant),
    });
    subject.program.callables.resize(maker.index(), Callable::default());
    subject.program.callables.push(Callable { returns: Some(TypeId(0)), ..Callable::default() });
    let mut run =
        |high| subject.run("spans", vec![Value::Object(maker, vec![Value::int(2), high])], &with_terms());
    assert_eq!(run(Value::Omitted).outcome, Outcome::Rejected);
    assert!(matches!(run(Value::int(4)).outcome, Outcome::Raised(_)));
    let trace = run(Value::int(2));
    assert_eq!((&trace.outcome, trace.steps.len()), (&Outcome::Returned, 2));
    assert!(trace.coverage.iter().all(|hit| subject.program.line(hit.point.site()) != line("validates")));
}
