//! Runs discovery on the modules in `fixtures/discover`, with the interpreter in `PATHCOMB_TEST_PYTHON`.

mod view;

use std::path::{Path, PathBuf};
use std::process::Command;

use pathcomb_model::{CallKind, CallableId, Case, Family, FrontEndError, Shape};

use view::{View, interpreter};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/discover").join(name)
}

fn fixture(name: &str) -> View {
    View::of(&path(name), None).unwrap()
}

#[track_caller]
fn assert_signatures(view: &View, expected: &[(&str, &str)]) {
    let wrong: Vec<_> = (expected.iter())
        .map(|&(target, signature)| (view.signature(target), signature))
        .filter(|(found, signature)| found != signature)
        .collect();
    assert!(wrong.is_empty(), "found, expected: {wrong:#?}");
}

fn targets(view: &View) -> Vec<&str> {
    view.0.targets.iter().map(|target| target.name.as_str()).collect()
}

fn skipped(view: &View) -> Vec<String> {
    view.0.skipped.iter().map(|skipped| format!("{}: {}", skipped.name, skipped.reason)).collect()
}

fn names<'v>(view: &'v View, callables: &[CallableId]) -> Vec<&'v str> {
    callables.iter().map(|&callable| view.name(callable)).collect()
}

#[test]
fn every_program_has_the_built_in_types() {
    let view = fixture("stubbed.py");
    let family = |family| -> Vec<_> {
        view.0.types.iter().filter(|ty| ty.family == family).map(|ty| ty.symbol.expression.as_str()).collect()
    };
    assert_eq!(family(Family::Sequence), ["list", "deque", "iter"]);
    assert_eq!(family(Family::Map), ["dict", "Counter", "OrderedDict", "defaultdict"]);
    assert_eq!(family(Family::Text), ["str", "StringIO", "Path"]);
    assert!(family(Family::Object).is_empty());
    let has = |ty, member| view.ty(ty).members.contains(member);
    assert!(has("list", "append") && has("iter", "__next__") && has("type(lambda: 0)", "__call__"));
    assert!(has("int", "__lt__") && has("type(None)", "__hash__"));
    assert!(!has("list", "__hash__") && !has("dict", "__lt__") && !has("type(None)", "__lt__"));
    let arity = |source| view.0.constants.iter().find(|each| each.symbol.expression == source).unwrap().arity;
    assert_eq!(
        ["None", "lambda: 0", "len", "max", "scale"].map(arity),
        [None, Some(0), Some(1), Some(2), Some(2)]
    );
}

#[test]
fn annotations_become_shapes() {
    let view = fixture("annotated.py");
    assert_signatures(
        &view,
        &[
            ("scalars", "scalars(a: int, b: float, c: str, d: int, e: None | bytes, f?: None | int)"),
            (
                "containers",
                "containers(a: list[int], b: tuple[int], c: tuple(int, str), d: dict[str, set[int]], e: list[T0])",
            ),
            (
                "streams",
                "streams(a: list[str], b: iter[int], c: deque[int], d: Counter[str, int], e: StringIO, f: BytesIO, g: Path)",
            ),
            (
                "literals",
                "literals(mode: \"r\" | 3 | Tier.GOLD, tier: Tier.FREE | Tier.GOLD, \
            access: Access.READ | Access.WRITE | Access(0) | Access.READ | Access.WRITE)",
            ),
            ("variables", "variables(a: T0, b: list[T0], c: int, d: T1<str; bytes>, e: T1, f: T2)"),
            (
                "protocols",
                "protocols(a: Dot, b: SimpleNamespace(price: returns(int), currency: str), c: T0<Point>)",
            ),
            (
                "callbacks",
                "callbacks(test: lambda x: x > 0 | bool | returns(bool), \
            join: lambda a, b: a + b | min | max | returns(str), kind: Dot)",
            ),
            ("partly", "partly(a: dict[str, T0], b: None | T1, c: T2)"),
            ("library", "library(day: date, part: Fraction, pattern: Pattern)"),
            (
                "passing",
                "passing(/a: int, b?: int, *rest: list[str], =flag?: bool, **options: dict[str, float])",
            ),
            ("guarded", "guarded(count: int | T0, name: None | str)"),
        ],
    );
    assert!(
        view.signature("recursive").starts_with("recursive(value: None | int | list[None | int | ... | ")
    );
    assert_eq!(view.callable(view.ty("Point").makers[0]), "Point(x: int, y?: int)");
    assert_eq!(view.callable(view.ty("date").makers[0]), "date(year: 1900..2200, month: 1..12, day: 1..31)");
    assert!(!view.0.types.iter().any(|ty| ty.symbol.expression == "Decimal"));
}

#[test]
fn a_stub_gives_the_annotations() {
    assert_signatures(&fixture("stubbed.py"), &[("scale", "scale(values: list[int], factor: int | float)")]);
}

#[test]
fn type_statements_are_read_where_the_interpreter_has_them() {
    let parses = Command::new(interpreter()).args(["-c", "type T = int"]).output().unwrap().status.success();
    if !parses {
        eprintln!("not tested: this interpreter has no `type` statement");
        return;
    }
    assert_signatures(
        &fixture("modern.py"),
        &[
            (
                "aliases",
                "aliases(tree: int | list[int | ...], pairs: list[tuple(int, int)], text: str, \
            options: dict(size: int) | dict(size: int, colour: str), box: Box)",
            ),
            ("Box.swap", "swap(self: Box, other: Box, item: T0<float>)"),
        ],
    );
}

#[test]
fn code_without_annotations_suggests_types() {
    let view = fixture("untyped.py");
    assert_signatures(
        &view,
        &[
            ("route", "route(graph: T0<dict[str, list[tuple(str, float)]]>, start: T1<str>, seen?: T2)"),
            ("forwards", "forwards(amount: T0<int>)"),
            ("documented", "documented(a: T0<list[int]>, b: T1<str; bytes>, c: T2<float>)"),
            ("drain", "drain(stack: T0<Stack>)"),
            ("Stack.push", "push(self: Stack, item: T0<str>)"),
        ],
    );
    let shape =
        |target, index: usize| view.0.callables[view.target(target).callable.index()].parameters[index].shape;
    assert_eq!(shape("route", 0), shape("walk", 0));
    assert_eq!(shape("Stack.__init__", 0), shape("Stack.resize", 1));
    assert_ne!(shape("first", 0), shape("second", 0));
}

#[test]
fn examples_become_seeds_and_literals() {
    let view = fixture("untyped.py");
    assert_eq!(view.seeds("Stack.__len__"), ["Stack(2); push($0, 'a'); __len__($0)"]);
    assert_eq!(view.seeds("Stack.__init__"), ["Stack(2)", "Stack(_)", "Stack(-1)"]);
    assert_eq!(view.seeds("drain"), ["drain(Stack(-1))"]);
    assert_eq!(view.seeds("route"), ["route({'a': list[tuple['b', 1.5]], 'b': list[]}, 'a', _)"]);
    assert_eq!(view.values(&view.0.literals, &Case::default()), "-1, 'depot<d800>', 4242, 1, 'a', 'b', 1.5");
    assert_eq!(fixture("classes.py").seeds("last"), ["Node(1, Node(2, Node(3, _, _), _), _); last($0)"]);
}

#[test]
fn only_plain_data_and_links_are_assigned() {
    let view = fixture("classes.py");
    let made = ["Node", "Chain", "Open", "Frozen", "Checked", "Account"]
        .map(|name| view.callable(view.ty(name).makers[0]));
    assert_eq!(
        made,
        [
            "Node(value: T0<int> -> value, .next?: Node -> next, .visits?: int -> visits)",
            "Chain()",
            "Open(size: int -> size)",
            "Frozen(size: int)",
            "Checked(size: int)",
            "Account(owner: str -> owner, rate: int)",
        ]
    );
}

#[test]
fn classes_have_makers_methods_and_guards() {
    let view = fixture("classes.py");
    let account = view.ty("Account");
    assert_eq!(names(&view, &account.makers), ["Account", "Account.empty", "Account.parse"]);
    assert_eq!(names(&view, &account.methods), ["balance", "balance", "withdraw", "__eq__"]);
    assert_eq!(view.name(account.invariant.unwrap()), "_invariant");
    assert!(account.members.contains("rate") && !account.members.contains("__hash__"));
    assert!(view.ty("Chain").members.contains("head") && !view.ty("Chain").members.contains("__lt__"));
    assert!(view.ty("Figure").makers.is_empty());
    assert_eq!(view.0.types[view.ty("Square").supertypes[0].index()].symbol.expression, "Figure");

    let callable = |target| &view.0.callables[view.target(target).callable.index()];
    assert_eq!(view.name(callable("Account.withdraw").precondition.unwrap()), "withdraw_precondition");
    let changes = ["Account.withdraw", "Chain.push", "Chain.total", "Account.balance", "Account.__init__"];
    assert_eq!(changes.map(|target| callable(target).changes_state), [true, true, false, false, false]);
    let kinds = ["Account.__enter__", "Account.balance", "Account.fee", "Checked.__post_init__"];
    assert_eq!(
        kinds.map(|target| callable(target).kind),
        [CallKind::Scope, CallKind::Getter, CallKind::Function, CallKind::Constructor]
    );
    assert_signatures(
        &view,
        &[
            ("Figure.__init__", "Square(scale: int)"),
            ("Figure.is_large", "is_large(self: Figure)"),
            ("Account.Entry.sign", "sign(self: Account.Entry)"),
            ("Account.__eq__", "__eq__(self: Account, other: T0<Account>)"),
        ],
    );
    assert_eq!(view.calls("Account.__enter__"), ["Account.__exit__"]);
    assert_eq!(view.calls("Figure.is_large"), ["Account.__eq__", "Figure.area", "Square.area"]);
    assert_eq!(
        skipped(&view),
        [
            "Account.withdraw_precondition: is a precondition",
            "Account.__book: reached through its callers",
            "Account._invariant: is the invariant of its class",
            "Account.__exit__: reached through `with`",
            "Figure.area: is abstract",
            "Lonely.run: is abstract",
            "Lonely.twice: its class is abstract, and no subclass was found",
        ]
    );
}

#[test]
fn functions_are_seen_through_decorators_and_tables() {
    let view = fixture("functions.py");
    assert_eq!(
        targets(&view),
        ["decorated", "cached", "curried", "fetch", "opened", "power", "square", "dispatch", "_orphan"]
    );
    assert_eq!(
        skipped(&view),
        [
            "_bare: reached through its callers",
            "_Curried.__init__: reached through its callers",
            "_Curried.__call__: reached through its callers",
            "raise_to: another name for `power`",
            "power_precondition: is a precondition",
            "_helper: reached through its callers",
            "_tabled: reached through its callers",
            "_leaf: reached through its callers",
            "demo: cannot be called by its name after the import",
        ]
    );
    assert_signatures(
        &view,
        &[
            ("decorated", "decorated(size: int)"),
            ("cached", "cached(size: int)"),
            ("curried", "curried(word: str)"),
            ("square", "square(exponent: int)"),
            ("opened", "__enter__(self: AbstractContextManager)"),
        ],
    );
    assert_eq!(view.callable(view.ty("AbstractContextManager").makers[0]), "opened(name: str)");
    assert_eq!(view.calls("dispatch"), ["_Curried.__call__", "_tabled"]);
    let power = &view.0.callables[view.target("power").callable.index()];
    assert_eq!(view.name(power.precondition.unwrap()), "power_precondition");
}

#[test]
fn a_subclass_is_explored_through_its_base_in_another_file() {
    let view = fixture("shop/probing.py");
    assert_eq!(targets(&view), ["Probing.insert", "Probing.__init__"]);
    assert_signatures(
        &view,
        &[
            ("Probing.insert", "insert(self: Probing, key: int)"),
            ("Probing.__init__", "Probing(step: int, size: int, label?: str -> label)"),
        ],
    );
    assert_eq!(view.calls("Probing.insert"), ["Probing._place"]);
    assert!(view.ty("Table").symbol.module.ends_with("shop"));
    assert_eq!(names(&view, &view.ty("Probing").methods), ["insert", "size"]);
}

#[test]
fn the_conventions_of_pyexz3_hold() {
    let view = fixture("listed.py");
    assert_eq!(
        view.signature("listed"),
        "listed(fixed: (1, 'a'), name: str, table: dict[int, int], count: int)"
    );
    assert_eq!(view.seeds("listed"), ["listed((1, 'a'), 'foo', {42: 6}, 0)"]);
    assert!(view.target("listed").has_oracle && !view.target("helper").has_oracle);
    assert_eq!(skipped(&view), ["expected_result: lists the expected results"]);
}

#[test]
fn a_selection_narrows_the_targets() {
    let select = |selection| View::of(&path("classes.py"), Some(selection));
    assert_eq!(targets(&select("Chain").unwrap()), ["Chain.__init__", "Chain.push", "Chain.total"]);
    assert_eq!(
        select("Account.__book").unwrap().signature("Account.__book"),
        "_Account__book(self: Account, amount: T0)"
    );
    let error = |selection| match select(selection) {
        Err(FrontEndError::Setup(message)) => message,
        _ => panic!("{selection} was accepted"),
    };
    assert_eq!(
        error("Chain.psuh"),
        "classes.py defines no function or method `Chain.psuh`; did you mean `Chain.push`?"
    );
    assert!(error("withdraw").ends_with("did you mean `Account.withdraw`?"));
    assert!(error("zzz").ends_with("`pathcomb list classes.py` shows what it has"));
    assert_eq!(error("Figure.area"), "classes.py: `Figure.area` cannot be a target: is abstract");
    assert_eq!(error("Open"), "classes.py: `Open` has no code of its own to explore");
}

#[test]
fn inputs_that_no_class_of_the_project_describes_are_made() {
    let view = fixture("borrowed.py");
    let makers =
        view.0.types.iter().filter(|ty| ty.symbol.expression == "defaultdict").flat_map(|ty| &ty.makers);
    assert_eq!(
        Vec::from_iter(makers.map(|&maker| view.callable(maker))),
        [
            "defaultdict(/factory: int, /entries: dict[str, int])",
            "defaultdict(/factory: list, /entries: dict[int, list[str]])",
            "defaultdict(/factory: returns(Leaf), /entries: dict[int, Leaf])",
        ]
    );
    assert_signatures(
        &view,
        &[
            ("total", "total(head: T0<SimpleNamespace(amount: T1, rest: None | ...)>)"),
            (
                "styled",
                "styled(**options: dict() | dict(width: T0<int>) | dict(bold: T1) | dict(width: T0, bold: T1))",
            ),
            ("is_bare", "is_bare(leaf: None | Leaf)"),
        ],
    );
}

#[test]
fn collections_are_filled_by_the_methods_of_their_bases() {
    let view = fixture("borrowed.py");
    assert_eq!(names(&view, &view.ty("Row").methods), ["pop", "append", "extend"]);
    assert_eq!(view.callable(view.ty("Table").methods[1]), "update(self: Table, /entries: dict[str, float])");
}

#[test]
fn hooks_are_called_as_python_would() {
    let view = fixture("borrowed.py");
    assert_eq!(
        view.signature("Quiet.__exit__"),
        "__exit__(self: Quiet, /kind: KeyError, /error: KeyError(), /traceback: None)"
    );
    let exit = &view.0.callables[view.target("Journal.__exit__").callable.index()];
    let Shape::Object(entered) = view.0.shapes[exit.parameters[0].shape.index()] else { panic!("no object") };
    assert_eq!(names(&view, &view.0.types[entered.index()].makers), ["Journal.__enter__"]);
    assert_eq!(
        skipped(&view),
        ["__dir__: only Python itself calls it", "__getattr__: reached through its callers"]
    );
}

#[test]
fn what_functions_return_is_called_too() {
    let view = fixture("returned.py");
    assert_eq!(
        targets(&view),
        ["retry", "retry.decorate", "retry.decorate.wrapper", "maybe", "_AtLeast.__call__", "at_least"]
    );
    assert_eq!(
        view.signature("retry.decorate.wrapper"),
        "__call__(self: FunctionType, first: T0, *rest: list[T1], =quiet?: T2)"
    );
    assert_eq!(view.signature("retry.decorate"), "__call__(self: FunctionType, function: returns(T0))");
    assert_eq!(names(&view, &view.ty("_AtLeast").makers), ["at_least"]);
}

#[test]
fn what_patterns_match_is_among_the_literals() {
    let view = fixture("returned.py");
    assert_eq!(view.values(&view.0.literals[..2], &Case::default()), "'AA-1', 'AA-11/x'");
}
