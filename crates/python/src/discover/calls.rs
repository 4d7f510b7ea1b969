//! Which definitions each one may call, judged by names and operators alone.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::{Binding, ClassId, DefinitionId, Facts, FunctionId, MemberKind};
use super::syntax::{Expr, Statement, StatementKind};

const ITERATION: &str = "iter next getitem aiter anext";
const TRUTH: &str = "bool len";
const TEXT: &str = "str repr format";
const ORDER: &str = "lt gt le ge eq";
const KEY: &str = "hash eq";
const CONSTRUCTION: [&str; 4] = ["__new__", "__init__", "__post_init__", "__attrs_post_init__"];

/// The special methods, without their underscores, that an operator may call.
fn operator_methods(operation: &str) -> &'static [&'static str] {
    match operation {
        "Add" => &["add radd iadd"],
        "Sub" => &["sub rsub isub"],
        "Mult" => &["mul rmul imul"],
        "MatMult" => &["matmul rmatmul imatmul"],
        "Div" => &["truediv rtruediv itruediv"],
        "FloorDiv" => &["floordiv rfloordiv ifloordiv"],
        "Mod" => &["mod rmod imod", TEXT],
        "Pow" => &["pow rpow ipow"],
        "LShift" => &["lshift rlshift ilshift"],
        "RShift" => &["rshift rrshift irshift"],
        "BitAnd" => &["and rand iand"],
        "BitOr" => &["or ror ior"],
        "BitXor" => &["xor rxor ixor"],
        "USub" => &["neg"],
        "UAdd" => &["pos"],
        "Invert" => &["invert"],
        "Eq" | "NotEq" | "MatchValue" => &["eq ne"],
        "Lt" | "Gt" | "LtE" | "GtE" => &[ORDER],
        "In" | "NotIn" => &["contains", KEY, ITERATION],
        "Test" | "Not" | "And" | "Or" | "IfExp" | "Case" => &[TRUTH],
        "comprehension" | "MatchSequence" => &[ITERATION, TRUTH],
        "Starred" | "YieldFrom" => &[ITERATION],
        "SetComp" | "DictComp" => &[KEY],
        "FormattedValue" => &[TEXT],
        "With" => &["enter exit aenter aexit"],
        "Await" => &["await"],
        _ => &[],
    }
}

/// The same for a function or method that is not the project's.
fn library_methods(function: &str) -> &'static [&'static str] {
    match function {
        "isinstance" | "issubclass" | "type" | "super" | "id" | "callable" | "append" => &[],
        "len" | "bool" => &[TRUTH],
        "str" | "repr" | "format" | "print" | "pformat" | "pprint" | "ascii" => &[TEXT],
        "int" | "float" | "complex" | "range" | "bytes" => &["int float complex index bytes"],
        "abs" => &["abs"],
        "round" | "floor" | "ceil" | "trunc" => &["round floor ceil trunc"],
        "divmod" | "pow" => &["divmod rdivmod pow rpow"],
        "sum" => &["add radd", ITERATION],
        "copy" | "deepcopy" | "dumps" => &["copy deepcopy reduce reduce_ex getstate setstate"],
        "reversed" => &["reversed len getitem"],
        "any" | "all" | "filter" => &[ITERATION, TRUTH],
        "sorted" | "sort" | "min" | "max" | "heappush" | "heappop" | "heapify" | "heapreplace"
        | "heappushpop" | "nsmallest" | "nlargest" | "merge" | "put" | "bisect" | "bisect_left"
        | "bisect_right" | "insort" => &[ORDER, ITERATION],
        // The methods that an abstract collection mixes in call its operators.
        "get" | "pop" | "popitem" | "setdefault" | "update" | "clear" | "items" | "values" | "keys" => {
            &["setitem delitem len", ITERATION, KEY]
        }
        _ => &[ITERATION, KEY],
    }
}

pub struct Calls {
    /// For each definition.
    direct: Vec<Vec<DefinitionId>>,
}

impl Calls {
    pub fn new(facts: &Facts) -> Calls {
        let index = Index::new(facts);
        let direct = (facts.definitions.iter().enumerate())
            .map(|(id, definition)| {
                let mut search = Search {
                    index: &index,
                    function: facts
                        .functions
                        .iter()
                        .position(|function| function.exact && function.definition == Some(id)),
                    found: BTreeSet::new(),
                    opened: BTreeSet::new(),
                    specials: BTreeSet::new(),
                };
                definition.header.iter().flat_map(Expr::walk).for_each(|expr| search.expression(expr));
                definition.statements.iter().for_each(|statement| search.statement(statement));
                Vec::from_iter(search.found)
            })
            .collect();
        Calls { direct }
    }

    pub fn direct(&self, definition: DefinitionId) -> &[DefinitionId] {
        &self.direct[definition]
    }

    /// What the definition may call, directly or by way of those that `through` lets pass.
    pub fn reached(&self, from: DefinitionId, through: impl Fn(DefinitionId) -> bool) -> Vec<DefinitionId> {
        let (mut reached, mut pending) = (vec![false; self.direct.len()], vec![from]);
        while let Some(caller) = pending.pop() {
            for &callee in &self.direct[caller] {
                if !std::mem::replace(&mut reached[callee], true) && through(callee) {
                    pending.push(callee);
                }
            }
        }
        (0..reached.len()).filter(|&callee| reached[callee]).collect()
    }
}

struct Index<'f> {
    facts: &'f Facts,
    /// The members of each name, with their classes. Setters and deleters are not among them.
    members: BTreeMap<&'f str, Vec<(ClassId, DefinitionId)>>,
    /// The setters and deleters of each name.
    writers: BTreeMap<&'f str, Vec<DefinitionId>>,
    /// This file's functions of each name, and those that a decorator such as `@name.register` hands to it.
    functions: BTreeMap<&'f str, Vec<DefinitionId>>,
    /// For each class, those whose methods may run on its instances.
    relatives: Vec<BTreeSet<ClassId>>,
    /// What code outside functions puts in each variable.
    tables: BTreeMap<&'f str, Vec<&'f Expr>>,
}

impl<'f> Index<'f> {
    fn new(facts: &'f Facts) -> Index<'f> {
        let mut index = Index {
            facts,
            members: BTreeMap::new(),
            writers: BTreeMap::new(),
            functions: BTreeMap::new(),
            relatives: (0..facts.classes.len())
                .map(|class| facts.family(class).flat_map(|each| facts.lineage(each)).collect())
                .collect(),
            tables: BTreeMap::new(),
        };
        for class in facts.own_classes() {
            for member in &facts.classes[class].members {
                let function = &facts.functions[member.function];
                if matches!(member.kind, MemberKind::Setter | MemberKind::Deleter) {
                    index.writers.entry(&member.name).or_default().extend(function.definition);
                    continue;
                }
                for name in BTreeSet::from([&member.name, &function.name]) {
                    index
                        .members
                        .entry(name)
                        .or_default()
                        .extend(function.definition.map(|found| (class, found)));
                }
            }
        }
        for (id, definition) in facts.definitions.iter().enumerate().filter(|(_, each)| each.local) {
            let attributes = definition
                .header
                .iter()
                .flat_map(Expr::walk)
                .filter(|part| matches!(part, Expr::Attribute(..)));
            let registries = attributes
                .flat_map(Expr::children)
                .filter_map(Expr::name)
                .filter(|name| !matches!(facts.global(name), Some(Binding::Module)));
            for name in registries.chain([definition.name.as_str()]) {
                index.functions.entry(name).or_default().push(id);
            }
        }
        for statement in &facts.statements {
            let filled = match &statement.value {
                // As in `handlers.append(f)`.
                Expr::Call(method, ..) if statement.kind == StatementKind::Evaluate => method.children(),
                _ => statement.places(),
            };
            for name in filled.into_iter().flat_map(Expr::walk).filter_map(Expr::last_name) {
                index.tables.entry(name).or_default().push(&statement.value);
            }
        }
        index
    }
}

struct Search<'i, 'f> {
    index: &'i Index<'f>,
    function: Option<FunctionId>,
    found: BTreeSet<DefinitionId>,
    /// The tables that have been looked into.
    opened: BTreeSet<&'f str>,
    /// The groups of special methods that have been added.
    specials: BTreeSet<&'static str>,
}

impl<'f> Search<'_, 'f> {
    fn owner(&self) -> Option<ClassId> {
        self.index.facts.functions[self.function?].owner
    }

    fn is_receiver(&self, expr: &Expr) -> bool {
        let receiver = self.function.and_then(|function| self.index.facts.receiver_name(function));
        receiver.is_some_and(|receiver| expr.is_name(receiver))
    }

    fn statement(&mut self, statement: &'f Statement) {
        if statement.kind == StatementKind::Loop
            || statement.targets.iter().any(|target| matches!(target, Expr::Display(..)))
        {
            self.special(&[ITERATION]);
        }
        for place in statement.places() {
            match place {
                Expr::Subscript(..) => self.special(&["setitem delitem"]),
                Expr::Attribute(_, name) => {
                    self.special(&["setattr delattr set delete"]);
                    self.found.extend(self.index.writers.get(name.as_str()).into_iter().flatten());
                }
                _ => {}
            }
        }
        statement.expressions().for_each(|expr| self.expression(expr));
    }

    fn expression(&mut self, expr: &'f Expr) {
        match expr {
            Expr::Name(name) => self.name(name),
            Expr::Attribute(_, name) if name == "__class__" => self.own_construction(),
            Expr::Attribute(base, name) if base.call_of("super").is_some() && self.owner().is_some() => {
                self.inherited(name)
            }
            Expr::Attribute(base, name) => {
                self.special(&["getattr getattribute get"]);
                self.members(name, self.owner().filter(|_| self.is_receiver(base)));
                self.classes(name);
                self.table(name);
            }
            Expr::Subscript(..) => self.special(&["getitem missing index", KEY]),
            Expr::Dict(_) => self.special(&[KEY]),
            Expr::Display(kind, _) if kind == "set" => self.special(&[KEY]),
            Expr::Operation(operation, _) => self.special(operator_methods(operation)),
            Expr::Call(callee, arguments, _) => self.call(callee, arguments),
            _ => {}
        }
    }

    fn call(&mut self, callee: &'f Expr, arguments: &'f [Expr]) {
        let facts = self.index.facts;
        self.special(&["call"]);
        let gets_class =
            callee.is_name("type") && arguments.first().is_some_and(|object| self.is_receiver(object));
        if gets_class || self.is_receiver(callee) {
            self.own_construction();
        }
        match (callee.last_name(), arguments) {
            (Some("setattr" | "delattr"), _) => self.found.extend(self.index.writers.values().flatten()),
            (Some("getattr" | "hasattr"), [_, Expr::Text(name), ..]) => self.members(name, None),
            (Some("getattr"), [object, ..]) => {
                let related = self.owner().filter(|_| self.is_receiver(object));
                self.index.members.keys().for_each(|name| self.members(name, related));
            }
            (Some("globals" | "eval" | "exec"), _) => {
                facts.globals.iter().for_each(|(name, _)| self.name(name))
            }
            (Some(name), _) if callee.name().and_then(|name| facts.global_function(name)).is_none() => {
                self.special(library_methods(name));
            }
            _ => {}
        }
    }

    fn name(&mut self, name: &'f str) {
        let facts = self.index.facts;
        match facts.global(name) {
            Some(Binding::Function(function, _)) => self.found.extend(facts.functions[*function].definition),
            Some(Binding::Class(class)) => self.construction(*class),
            _ => {}
        }
        self.found.extend(self.index.functions.get(name).into_iter().flatten());
        // In the body of a class, and so in its tables, methods go by their bare names.
        if !self.opened.is_empty() {
            self.members(name, None);
        }
        self.table(name);
    }

    fn table(&mut self, name: &'f str) {
        if let Some(values) = self.index.tables.get(name)
            && self.opened.insert(name)
        {
            let parts = values.iter().flat_map(|value| value.walk());
            parts.filter(|part| part.last_name().is_some()).for_each(|part| self.expression(part));
        }
    }

    /// Nested classes, and those of imported modules.
    fn classes(&mut self, name: &str) {
        let facts = self.index.facts;
        let named =
            facts.own_classes().filter(|&class| facts.classes[class].name.rsplit('.').next() == Some(name));
        named.for_each(|class| self.construction(class));
    }

    fn own_construction(&mut self) {
        let facts = self.index.facts;
        self.owner()
            .into_iter()
            .flat_map(|owner| facts.family(owner))
            .for_each(|class| self.construction(class));
    }

    fn construction(&mut self, class: ClassId) {
        let facts = self.index.facts;
        let members = CONSTRUCTION.iter().filter_map(|name| facts.member(class, name));
        self.found.extend(members.filter_map(|member| facts.functions[member.function].definition));
    }

    /// What `super()` may find, in the order of resolution of this class or of one derived from it.
    fn inherited(&mut self, name: &str) {
        let (facts, Some(owner)) = (self.index.facts, self.owner()) else { return };
        for class in facts.family(owner) {
            let next = facts.member_in(facts.lineage(class).skip_while(|&base| base != owner).skip(1), name);
            self.found.extend(next.and_then(|member| facts.functions[member.function].definition));
        }
    }

    /// The members of this name, in any class or in those that share an instance with the given one.
    fn members(&mut self, name: &str, related: Option<ClassId>) {
        for &(class, definition) in self.index.members.get(name).into_iter().flatten() {
            if related.is_none_or(|own| self.index.relatives[own].contains(&class)) {
                self.found.insert(definition);
            }
        }
    }

    fn special(&mut self, groups: &[&'static str]) {
        for group in groups {
            if self.specials.insert(group) {
                group.split(' ').for_each(|name| self.members(&format!("__{name}__"), None));
            }
        }
    }
}
