//! Targets, and the inputs that they get.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use pathcomb_jvm::project::{Classes, Planned, Request, plan};
use pathcomb_jvm::{JavaFrontEnd, Setup, TypeHint, discover};
use pathcomb_model::{
    Call, CallId, CallableId, Case, ConstantId, Executor, FrontEnd, FrontEndError, Outcome, SiteId, TypeId,
    Value, Watch,
};
use tempfile::TempDir;

use crate::shape_text::Described;
use crate::support::environments;

/// The fixtures have records.
pub static SETUP: LazyLock<Setup> = LazyLock::new(|| {
    let environment =
        environments().iter().find(|it| it.jdk.release >= 17).expect("these tests need Java 17");
    Setup::new(environment.clone()).unwrap()
});

/// The fixtures' classes. Their folder is a static's, so it is put where cargo cleans up.
static COMPILED: LazyLock<PathBuf> = LazyLock::new(|| {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jvm/fixtures/discovery");
    let classes = planned(&SETUP, fixtures, None).unwrap()[0].load(&SETUP).unwrap().1;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("discovery");
    _ = fs::remove_dir_all(&folder);
    copy(classes.path.paths().next().unwrap(), &folder);
    folder
});

static INPUTS: LazyLock<Described> = LazyLock::new(|| described(&COMPILED, "shop.Inputs").unwrap());
static MEMBERS: LazyLock<Described> = LazyLock::new(|| described(&COMPILED, "shop.Members").unwrap());

pub fn planned(
    setup: &Setup,
    place: impl Into<PathBuf>,
    selection: Option<&str>,
) -> Result<Vec<Planned>, FrontEndError> {
    plan(setup, &[Request { place: place.into(), selection: selection.map(String::from) }], &|_| {})
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => _ = fs::copy(entry.path(), to.join(entry.file_name())).unwrap(),
        }
    }
}

fn on(folder: &Path) -> Setup {
    Setup { class_path: Some(vec![folder.to_owned()]), ..SETUP.clone() }
}

fn described(folder: &Path, target: &str) -> Result<Described, FrontEndError> {
    let (name, selection) = target.split_once("::").map_or((target, None), |(name, it)| (name, Some(it)));
    let (subject, _): (_, Arc<Classes>) = planned(&on(folder), name, selection)?[0].load(&SETUP)?;
    discover(&SETUP, &subject).map(Described)
}

fn front_end(folder: &Path, class: &str) -> JavaFrontEnd {
    JavaFrontEnd::new(&SETUP, &planned(&on(folder), class, None).unwrap()[0]).unwrap()
}

fn call(front_end: &JavaFrontEnd, id: u32, target: &str, arguments: Vec<Value>) -> Call {
    let callee: CallableId =
        front_end.program().targets.iter().find(|it| it.name == target).unwrap().callable;
    Call { id: CallId(id), callee, arguments }
}

fn outcome(front_end: &mut JavaFrontEnd, calls: Vec<Call>) -> Outcome {
    front_end.execute_all(&[Case { calls }], &Watch::default()).unwrap().remove(0).outcome
}

#[test]
fn plain_types_and_containers_are_written_out() {
    assert_eq!(
        INPUTS.inputs("Inputs.scalars"),
        "Bit, CodeUnit, Signed64, Float, String, char[], array<array<Signed64>>, Inputs.Size.SMALL | Inputs.Size.LARGE"
    );
    assert_eq!(
        INPUTS.inputs("Inputs.containers"),
        "ArrayList<Inputs.Point>, TreeSet<String>, LinkedHashMap<String, ArrayList<Signed64>>, \
         ArrayDeque<Inputs.Size.SMALL | Inputs.Size.LARGE>"
    );
    assert!(INPUTS.inputs("Inputs.rounding").starts_with("RoundingMode.UP | RoundingMode.DOWN | "));
}

#[test]
fn a_variable_gets_a_plain_type_within_its_bounds() {
    assert_eq!(INPUTS.inputs("Inputs.variables"), "Signed32, array<String>, Inputs.Box");
    let types = INPUTS.0.program.types.iter().filter(|ty| ty.symbol.expression == "Inputs.Box");
    let items =
        types.map(|ty| INPUTS.0.bindings.callables[ty.methods[0].index()].parameters[1].ty.descriptor());
    assert_eq!(items.collect::<Vec<_>>(), ["Ljava/lang/String;", "Ljava/lang/Integer;"]);
}

#[test]
fn the_jdks_types_have_makers_that_give_the_same_each_time() {
    assert_eq!(INPUTS.makers("Optional"), ["Optional.of(String)", "Optional.empty()"]);
    assert_eq!(INPUTS.makers("Reader"), ["new StringReader(String)"]);
    assert_eq!(INPUTS.makers("Iterator"), ["List.iterator(ArrayList<Signed32>)"]);
    assert_eq!(INPUTS.makers("Random"), ["new Random(Signed64)"]);
    assert_eq!(INPUTS.makers("Comparator"), ["Comparator.naturalOrder()", "Comparator.reverseOrder()"]);
    assert_eq!(INPUTS.reason("Inputs.file"), "there is no way to make the File for `file`");
}

#[test]
fn an_interface_without_an_implementation_gets_a_stand_in() {
    assert_eq!(INPUTS.inputs("Inputs.standIns"), "Function{Signed32}, Inputs.Store{Signed32}");
}

#[test]
fn a_type_hint_chooses_the_class_or_is_refused() {
    let hinted = |function: &str, parameter: &str, ty: &str| {
        let mut setup = on(&COMPILED);
        setup.conventions.type_hints =
            vec![TypeHint { function: function.into(), parameter: parameter.into(), ty: ty.into() }];
        let (subject, _classes) = planned(&setup, "shop.Inputs", None)?[0].load(&setup)?;
        discover(&setup, &subject).map(Described)
    };
    let inputs = |function, ty| hinted(function, "value", ty).unwrap().inputs("Inputs.tested");
    assert_eq!(inputs("tested", "Counter"), "Inputs.Counter");
    assert_eq!(
        inputs("shop.Inputs.tested", "int | java.util.List<Inputs.Size>"),
        "Signed32 | ArrayList<Inputs.Size.SMALL | Inputs.Size.LARGE>"
    );
    assert_eq!(inputs("*", "long[]"), "array<Signed64>");
    assert_eq!(inputs("Other.tested", "Missing"), INPUTS.inputs("Inputs.tested"));
    let refusal = |function, parameter, ty| hinted(function, parameter, ty).err().unwrap().to_string();
    assert_eq!(
        refusal("tested", "value", "List<Mony>"),
        "the type hint for `value` of shop.Inputs.tested is wrong: there is no class `Mony`; did you mean `Money`?"
    );
    assert!(refusal("library", "b", "String").ends_with("String is no subtype of Reader"));
}

#[test]
fn an_object_is_what_the_code_expects() {
    assert_eq!(INPUTS.inputs("Inputs.tested"), "Inputs.Point | Long | String | Signed32");
    assert_eq!(INPUTS.inputs("Inputs.cast"), "Inputs.Point");
    assert_eq!(INPUTS.inputs("Inputs.raw"), "ArrayList<Inputs.Point>");
    assert_eq!(INPUTS.inputs("Inputs.equals"), "Inputs, Inputs | String | Signed32 | null");
}

#[test]
fn null_is_offered_only_where_the_code_allows_for_it() {
    assert_eq!(
        INPUTS.inputs("Inputs.nulls"),
        "String | null, String, String | null?, String | null, String | null, array<String | null>"
    );
}

#[test]
fn a_null_that_only_a_callee_tests_proves_no_bug() {
    let mut front_end = front_end(&COMPILED, "shop.Inputs");
    let string = front_end.discovery().bindings.type_of_class("java/lang/String").unwrap_or(TypeId(0));
    let array = INPUTS.0.program.types.iter().position(|ty| ty.symbol.expression == "String[]").unwrap();
    let mut site_with = |null| {
        let mut arguments = vec![Value::Text(string, Vec::new()); 5];
        arguments[2] = Value::Constant(ConstantId(null));
        arguments.push(Value::Collection(TypeId::at(array), vec![arguments[0].clone()]));
        let calls = vec![call(&front_end, 0, "Inputs.nulls", arguments)];
        let Outcome::Raised(failure) = outcome(&mut front_end, calls) else { panic!("it did not throw") };
        failure.site
    };
    assert_eq!(site_with(0), SiteId::NONE);
    assert_ne!(site_with(1), SiteId::NONE);
}

#[test]
fn fields_are_assigned_only_in_plain_data_and_to_link_nodes() {
    assert_eq!(INPUTS.makers("Inputs.Node"), ["new Inputs.Node([value=Signed32], [next=Inputs.Node])"]);
    assert_eq!(INPUTS.makers("Inputs.Cell"), ["new Inputs.Cell(Signed32, next=null | Inputs.Cell)"]);
    assert_eq!(INPUTS.makers("Inputs.Counter"), ["new Inputs.Counter()"]);
    assert_eq!(INPUTS.changers("Inputs.Counter"), ["step(Inputs.Counter)"]);
}

#[test]
fn objects_come_from_subtypes_factories_constants_builders_and_other_classes() {
    assert_eq!(INPUTS.makers("Shape"), ["new Square(Signed32)", "new Framed(Shape)"]);
    assert_eq!(INPUTS.makers("Money"), ["Money.ZERO()", "Money.of(Signed64)"]);
    assert_eq!(
        INPUTS.makers("Order"),
        ["Order.builder([String]).build()", "Order.Builder.build(Order.Builder)"]
    );
    assert_eq!(INPUTS.makers("Receipt"), ["Till.pay(Till, Signed32)"]);
    assert_eq!(INPUTS.makers("Stamp"), ["new Stamp(Signed64)"]);
}

#[test]
fn drivers_get_what_they_read() {
    assert_eq!(INPUTS.inputs("Inputs.driver"), "array<Signed32>, array<String>");
    assert_eq!(INPUTS.inputs("Inputs.main"), "array<String>, String");
    assert_eq!(MEMBERS.makers("Members.Prepared")[0], "new Members.Prepared(array<Signed32>).initSymbolic()");
    assert_eq!(MEMBERS.inputs("Members.Prepared.level"), "Members.Prepared, array<Signed32>");
}

#[test]
fn targets_are_what_a_test_in_the_package_can_call() {
    for name in ["Members.add(int)", "Members.add(String)", "Members.Animal.legs", "Members.Inner.size"] {
        assert!(MEMBERS.names().contains(&name), "{name}");
    }
    assert_eq!(MEMBERS.makers("Members.Animal"), ["new Members.Dog()"]);
    assert_eq!(MEMBERS.makers("Members.Inner"), ["new Members.Inner(Members)"]);
    assert_eq!(MEMBERS.reason("Members.grow"), "it is private, so it runs through its callers");
    assert_eq!(MEMBERS.reason("Members.outside"), "it is native");
    assert_eq!(MEMBERS.reason("Members.Lonely.one"), "no subclass of Members.Lonely can be made");
    assert_eq!(MEMBERS.reason("Members.Range.repOk"), "it is the invariant of its class");
    assert_eq!(MEMBERS.reason("Members.sharePrecondition"), "it is a precondition");
    assert_eq!(
        MEMBERS.changers("Members"),
        ["add(Members, Signed32)", "add(Members, String)", "raise(Members)"]
    );
}

#[test]
fn an_anonymous_class_is_reached_through_the_method_that_gives_it() {
    assert_eq!(MEMBERS.inputs("Members.1.hasNext"), "Members.1");
    assert_eq!(MEMBERS.makers("Members.1"), ["Members.iterator(Members)"]);
    assert_eq!(MEMBERS.changers("Members.1"), ["next(Members.1)"]);
}

#[test]
fn invariants_and_preconditions_reject_runs() {
    let mut front_end = front_end(&COMPILED, "shop.Members");
    for (number, expected) in [(0, Outcome::Rejected), (2, Outcome::Returned)] {
        let range = call(&front_end, 1, "Members.Range.new", vec![Value::Omitted, Value::int(number)]);
        let made = Value::Alias(pathcomb_model::Path::result(CallId(1)));
        let ratio = call(&front_end, 0, "Members.Range.ratio", vec![made]);
        assert_eq!(outcome(&mut front_end, vec![range, ratio]), expected);
        let share = call(&front_end, 0, "Members.share", vec![Value::int(number)]);
        assert_eq!(outcome(&mut front_end, vec![share]), expected);
    }
}

#[test]
fn literals_leave_out_the_marks_of_a_concatenation() {
    let item: Vec<u32> = "item".chars().map(u32::from).collect();
    assert!(
        MEMBERS.0.program.literals.iter().any(|it| matches!(it, Value::Text(_, units) if *units == item))
    );
    assert!(MEMBERS.0.program.literals.contains(&Value::int(10)));
}

#[test]
fn a_selection_names_a_class_a_method_or_an_overload() {
    let names =
        |target| described(&COMPILED, target).map(|it| it.names().join(" ")).map_err(|it| it.to_string());
    assert_eq!(names("shop.Members::add").unwrap(), "Members.add(int) Members.add(String)");
    assert_eq!(names("Members::Members.add(int)").unwrap(), "Members.add(int)");
    assert_eq!(names("shop.Members$Inner").unwrap(), "Members.Inner.new Members.Inner.size");
    assert_eq!(names("shop.Members::ad").unwrap_err(), "shop/Members.java has no class or method `ad`");
    assert_eq!(
        names("shop.Nobody").unwrap_err(),
        "there is no class or package shop.Nobody on the class path"
    );
}

#[test]
fn packages_class_files_and_their_folders_are_targets() {
    let files = |setup: &Setup, place: PathBuf| {
        planned(setup, place, None).unwrap().into_iter().map(|it| it.file).collect::<Vec<_>>()
    };
    let shop = ["shop/Inputs.java", "shop/Members.java", "shop/Needy.java"];
    assert_eq!(files(&on(&COMPILED), "shop".into()), shop);
    assert_eq!(files(&SETUP, COMPILED.join("shop")), shop);
    assert_eq!(files(&SETUP, COMPILED.join("shop/Needy.class")), ["shop/Needy.java"]);
}

#[test]
fn a_class_that_cannot_be_loaded_costs_only_the_targets_that_need_it() {
    let folder = TempDir::new().unwrap();
    copy(&COMPILED, folder.path());
    let file = |class: &str| folder.path().join(format!("parts/{class}.class"));
    fs::remove_file(file("Money")).unwrap();
    fs::write(file("Stamp"), &fs::read(file("Stamp")).unwrap()[..40]).unwrap();
    let mut newer = fs::read(file("Base")).unwrap();
    newer[7] = 44 + 99;
    fs::write(file("Base"), newer).unwrap();

    let needy = described(folder.path(), "shop.Needy").unwrap();
    assert_eq!(needy.names(), ["Needy.new", "Needy.alone"]);
    assert_eq!(needy.reason("Needy.takes"), "the class parts.Money is not on the class path");
    assert!(needy.reason("Needy.calls").ends_with("parts/Stamp.class: it ends too early"));
    let refusal = described(folder.path(), "shop.Members").err().unwrap().to_string();
    assert!(refusal.contains("parts/Base.class needs Java 99, but the JDK in use is"), "{refusal}");

    let mut front_end = front_end(folder.path(), "shop.Needy");
    let alone = call(&front_end, 0, "Needy.alone", vec![Value::int(1)]);
    assert_eq!(outcome(&mut front_end, vec![alone]), Outcome::Returned);
}
