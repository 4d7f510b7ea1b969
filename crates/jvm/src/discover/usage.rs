//! What a method, with those that it calls, does with each of its operands.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use pathcomb_jvm_class::{Dispatch, Member, Signature};

use super::flow::{self, Fact, Relation, Root, Use};
use super::library::{Library, Memo, Method};

/// How many calls deep a reference is followed.
const MAX_DEPTH: u32 = 8;

/// Where there is no code to read, a method whose name starts with one of these words changes its receiver.
const CHANGING_VERBS: [&str; 34] = [
    "add",
    "append",
    "clear",
    "close",
    "compareAnd",
    "compute",
    "decrement",
    "delete",
    "fill",
    "flip",
    "getAnd",
    "increment",
    "insert",
    "load",
    "merge",
    "next",
    "offer",
    "poll",
    "pop",
    "push",
    "put",
    "read",
    "register",
    "remove",
    "replace",
    "reset",
    "retain",
    "reverse",
    "set",
    "skip",
    "sort",
    "take",
    "update",
    "write",
];
const IMMUTABLE: [&str; 3] = ["java/lang/String", "java/math/BigInteger", "java/math/BigDecimal"];
const NULL_TESTS: [&str; 6] =
    ["requireNonNull", "requireNonNullElse", "requireNonNullElseGet", "isNull", "nonNull", "ofNullable"];

/// How clearly the code allows for null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Null {
    #[default]
    Unforeseen,
    /// Other code that gets the reference tests it, so null reaches new branches, but proves no bug.
    TestedElsewhere,
    Allowed,
}

/// The classes that a reference is expected to have.
#[derive(Clone, Debug, Default)]
pub struct Expected {
    pub tested: Vec<Arc<str>>,
    pub cast: Vec<Arc<str>>,
    /// Whether the code asks for its class.
    pub is_inspected: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub null: Null,
    /// Whether null would probably fail.
    pub is_needed: bool,
    pub is_changed: bool,
    pub expected: Expected,
    /// The same for the items of an array or a collection.
    pub item_null: Null,
    pub item_expected: Expected,
}

impl Expected {
    fn absorb(&mut self, other: &Expected) {
        other.tested.iter().for_each(|class| remember(&mut self.tested, class));
        other.cast.iter().for_each(|class| remember(&mut self.cast, class));
        self.is_inspected |= other.is_inspected;
    }
}

fn remember(known: &mut Vec<Arc<str>>, class: &Arc<str>) {
    if !known.contains(class) {
        known.push(class.clone());
    }
}

impl Usage {
    /// Adds what is done with something that has this relation to the reference.
    fn absorb(&mut self, other: &Usage, relation: Relation) {
        self.is_changed |= other.is_changed;
        match relation {
            Relation::Itself => {
                self.null = self.null.max(other.null);
                self.is_needed |= other.is_needed;
                self.expected.absorb(&other.expected);
                self.item_null = self.item_null.max(other.item_null);
                self.item_expected.absorb(&other.item_expected);
            }
            Relation::Element => {
                self.item_null = self.item_null.max(other.null);
                self.item_expected.absorb(&other.expected);
            }
            Relation::Item => self.item_expected.absorb(&other.expected),
            Relation::Within => {}
        }
    }

    fn second_hand(&self) -> Usage {
        let weaken = |null: Null| null.min(Null::TestedElsewhere);
        Usage { null: weaken(self.null), item_null: weaken(self.item_null), ..self.clone() }
    }
}

pub struct Usages<'l> {
    library: &'l Library,
    /// The methods that rules name. A call of one moves a monitor, whatever its code does.
    pub watched: &'l BTreeSet<String>,
    facts: Memo<Member, Rc<[Fact]>>,
    operands: Memo<(Member, usize), Rc<Usage>>,
    fields: Memo<Member, Rc<Usage>>,
    statics: Memo<Member, bool>,
    depth: Cell<u32>,
}

impl<'l> Usages<'l> {
    pub fn new(library: &'l Library, watched: &'l BTreeSet<String>) -> Usages<'l> {
        let (facts, operands, fields, statics, depth) = Default::default();
        Usages { library, watched, facts, operands, fields, statics, depth }
    }

    pub fn facts(&self, method: &Method) -> Rc<[Fact]> {
        self.facts.get(&method.member, Rc::default, || flow::facts(method).into())
    }

    /// A receiver is operand 0.
    pub fn operand(&self, method: &Method, index: usize) -> Rc<Usage> {
        if method.class.is_platform || method.code.is_none() || self.depth.get() > MAX_DEPTH {
            return Rc::new(self.unread(&method.member, index, method.is_static()));
        }
        self.operands.get(&(method.member.clone(), index), Rc::default, || {
            let is_changed = self.is_watched(&method.member, index, method.is_static());
            let mut usage = Usage { is_changed, ..Usage::default() };
            self.depth.set(self.depth.get() + 1);
            for fact in self.facts(method).iter().filter(|fact| fact.root == Root::Operand(index)) {
                usage.absorb(&self.consequence(fact), fact.relation);
            }
            self.depth.set(self.depth.get() - 1);
            let count = Signature::parse(&method.member.descriptor).map_or(0, |it| it.parameters.len());
            let from_end = (count + usize::from(!method.is_static())).checked_sub(index + 1);
            if from_end.is_some_and(|from_end| method.class.is_nullable(method, from_end)) {
                usage.null = Null::Allowed;
            }
            Rc::new(usage)
        })
    }

    fn is_watched(&self, method: &Member, index: usize, is_static: bool) -> bool {
        index == 0 && !is_static && self.watched.contains(&*method.name)
    }

    fn unread(&self, method: &Member, index: usize, is_static: bool) -> Usage {
        let usage = by_name(method, index, is_static);
        Usage { is_changed: usage.is_changed || self.is_watched(method, index, is_static), ..usage }
    }

    /// What the field's class and the classes under test do with it.
    pub fn field(&self, field: &Member) -> Rc<Usage> {
        let field = self.library.field(field);
        self.fields.get(&field, Rc::default, || {
            let owner = self.library.class(&field.class).filter(|it| !it.is_platform);
            let mut usage = Usage::default();
            for method in owner.iter().chain(&self.library.own).flat_map(Method::all_of) {
                let is_it = |read: &Member| read.name == field.name && self.library.field(read) == field;
                for fact in self.facts(&method).iter().filter(|it| it.field.as_ref().is_some_and(is_it)) {
                    usage.absorb(&self.consequence(fact), Relation::Itself);
                }
            }
            Rc::new(Usage { is_changed: false, is_needed: false, ..usage.second_hand() })
        })
    }

    pub fn changes_statics(&self, method: &Method) -> bool {
        let work = || {
            let facts = self.facts(method);
            let own = method.callees().filter(|callee| self.library.is_own(&callee.class));
            facts.iter().any(|fact| fact.root == Root::Static && self.consequence(fact).is_changed)
                || own.filter_map(|it| self.library.method(it)).any(|it| self.changes_statics(&it))
        };
        !method.class.is_platform && self.statics.get(&method.member, || false, work)
    }

    /// Whether its own code changes an object that a static field leads to.
    pub fn changes_static_objects(&self, method: &Method) -> bool {
        let is_part = |fact: &&Fact| fact.root == Root::Static && fact.relation != Relation::Itself;
        self.facts(method).iter().filter(is_part).any(|fact| self.consequence(fact).is_changed)
    }

    fn consequence(&self, fact: &Fact) -> Usage {
        let mut usage = Usage::default();
        match &fact.what {
            Use::NullTest => usage.null = Null::Allowed,
            Use::TypeTest(class) => usage.expected.tested.push(class.clone()),
            Use::Cast(class) => usage.expected.cast.push(class.clone()),
            Use::Stored(field) if fact.relation == Relation::Itself => usage = (*self.field(field)).clone(),
            Use::Stored(_) => {}
            Use::Written => (usage.is_needed, usage.is_changed) = (true, true),
            Use::Read => usage.is_needed = true,
            Use::Passed(dispatch, callee, index) => {
                let is_static = *dispatch == Dispatch::Static;
                let is_known = !self.library.is_platform(&callee.class);
                usage = match is_known.then(|| self.library.method(callee)).flatten() {
                    Some(method) => self.operand(&method, *index).second_hand(),
                    None => self.unread(callee, *index, is_static),
                };
                usage.is_needed |= *index == 0 && !is_static;
                // An iterator that the method has asked for is its own to advance.
                let is_own = fact.relation != Relation::Itself && fact.field.is_none();
                usage.is_changed &= !(is_own && callee.name.starts_with("next"));
            }
        }
        usage
    }
}

/// For a method of the JDK, or one without code.
fn by_name(method: &Member, index: usize, is_static: bool) -> Usage {
    let (class, name, descriptor) = method.key();
    let is_arithmetic = !class.starts_with("java/")
        && ["add", "set", "next"].iter().any(|verb| name.starts_with(verb))
        && !descriptor.starts_with("()")
        && descriptor.ends_with(['I', 'J', 'D']);
    let starts_with =
        |verb: &&str| name.strip_prefix(verb).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    let is_changed = match (class, name) {
        ("java/lang/System", "arraycopy") => index == 2,
        ("java/util/Collections", "swap" | "shuffle" | "rotate") => index == 0,
        _ if is_static && !matches!(class, "java/util/Arrays" | "java/util/Collections") => false,
        _ if IMMUTABLE.contains(&class) || is_arithmetic => false,
        _ => index == 0 && CHANGING_VERBS.iter().any(starts_with),
    };
    let is_test = is_static && index == 0 && class.starts_with("java/util/") && NULL_TESTS.contains(&name);
    Usage {
        null: if is_test { Null::Allowed } else { Null::Unforeseen },
        is_needed: true,
        is_changed,
        expected: Expected { is_inspected: name == "getClass", ..Expected::default() },
        ..Usage::default()
    }
}
