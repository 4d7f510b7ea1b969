//! What `diff` needs: digests, endings and observations.

use std::collections::BTreeMap;

use pathcomb_model::*;
use pathcomb_python::Options;

use crate::support::*;

const SOURCE: &str = include_str!("fixtures/versions.py");
const HELPER: &str = "def scale(x):\n    return x * 2\n\n\ndef unused():\n    return 1\n";

fn version(name: &str, source: &str, helper: &str) -> Subject {
    let options = Options { compares: true, ..Options::default() };
    try_load_with(&[(name, source), ("helper.py", helper)], options, None).unwrap()
}

#[test]
fn a_digest_changes_with_what_its_routine_relies_on() {
    let digests = |subject: Subject| -> BTreeMap<String, u64> {
        subject.program().routines.iter().map(|it| (it.name.clone(), it.digest.unwrap())).collect()
    };
    let old = digests(version("old.py", SOURCE, HELPER));
    let changed = |source: &str, helper: &str| {
        let new = digests(version("new.py", source, helper));
        Vec::from_iter(old.keys().filter(|name| new[*name] != old[*name]).cloned()).join(" ")
    };
    let reworded = format!("# A comment.\n\n{}", SOURCE.replace("The price.", "What it costs."));
    assert_eq!(changed(&reworded, &HELPER.replace("return 1", "return 2")), "");
    assert_eq!(changed(&SOURCE.replace("RATE = 3", "RATE = 4"), HELPER), "price");
    let edited = SOURCE.replace("return x + 1", "return x - 1").replace("+= count", "-= count");
    assert_eq!(changed(&edited, &HELPER.replace("* 2", "* 3")), "Jar.add hook hooked price register");
}

#[test]
fn a_method_changes_no_other_unless_a_library_may_call_it() {
    const CLASSES: &str = "
import ast, collections.abc, helper
class Plain(helper.Base):
    after: 'Plain | None' = None
    def push(self): return 'edit'
    def pop(self): return 0
class Fault(ValueError):
    def push(self): return 'edit'
    def pop(self): return 0
class Table(collections.abc.Mapping):
    def __getitem__(self, key): return 0
    def __len__(self): return 0
    def __iter__(self): return iter(())
    def push(self): return 'edit'
class Walker(ast.NodeVisitor):
    def visit_Name(self, node): return 'edit'
    def count(self, node): return self.visit(node)
";
    let digests = |source: &str| {
        let subject = version("subject.py", source, "class Base: pass");
        Vec::from_iter(subject.program().routines.iter().map(|it| (it.name.clone(), it.digest)))
    };
    let (old, new) = (digests(CLASSES), digests(&CLASSES.replace("edit", "edited")));
    let changed = new.iter().filter(|it| !old.contains(it) && !it.0.ends_with("__init__"));
    assert_eq!(
        Vec::from_iter(changed.map(|it| &it.0)),
        ["Plain.push", "Fault.push", "Table.push", "Walker.visit_Name", "Walker.count"]
    );
}

#[test]
fn endings_have_terms_and_observations_have_texts() {
    let mut subject = version("subject.py", SOURCE, HELPER);
    let list = subject.program().types.iter().position(|ty| ty.symbol.expression == "list").unwrap();
    let tally = subject.case("tally", [Value::Collection(TypeId::at(list), Vec::new()), int(4)]);
    let add = subject.case("add", [subject.object("Jar", []), int(9)]);
    let watch = Watch { ending: true, ..traced() };

    let Ending { result: Seen::Items(result), state } = subject.execute(&tally, &watch).ending.unwrap()
    else {
        panic!("a generator is seen as its items")
    };
    assert!(matches!(&result.items[0], Seen::Text(text) if text.units == [110, 52] && text.terms.is_some()));
    assert!(matches!(&result.items[1], Seen::Items(set) if !set.is_ordered && set.length == 2));
    assert!(matches!(&state[0], (name, Seen::Items(items))
        if name == "items" && items.length_term.is_some() && matches!(items.items[..], [Seen::Int(_, Some(_))])));
    assert_eq!(
        state[1..],
        [("printed".into(), Seen::text("added\n")), ("global CALLS".into(), Seen::int(1))]
    );

    let trace = subject.execute(&add, &watch);
    assert!(!subject.covers(&trace, "return self._coins"));
    let Ending { result: Seen::Null, state } = trace.ending.unwrap() else { panic!("it raises") };
    let Seen::Object(_, fields) = &state[0].1 else { panic!("the receiver comes first") };
    assert!(
        matches!(&fields[..], [(coins, Seen::Int(_, Some(_))), _, (_, Seen::Opaque(_))] if coins == "coins")
    );

    let cases = [tally, add, subject.case("lucky", [int(0)])];
    let observed = subject.front_end.observe(&cases, None).unwrap();
    let shown = observed.iter().map(|it| {
        let it = it.as_ref()?;
        Some(it.state.iter().fold(it.outcome.clone(), |all, (name, text)| format!("{all}; {name} = {text}")))
    });
    assert_eq!(
        Vec::from_iter(shown),
        [
            Some(
                r"returns ['n4', {'a', 'b'}]; items = [5]; printed = 'added\n'; global CALLS = 1".to_owned()
            ),
            Some(
                "raises ValueError; self = <Jar>; self.coins = 9; self.label = 'jar'; printed = ''"
                    .to_owned()
            ),
            None
        ]
    );
}
