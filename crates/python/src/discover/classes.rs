//! The types table: members, makers, methods and invariants.

use std::collections::BTreeSet;

use pathcomb_model::{ConstantId, Family, Origin, TypeId};

use super::Builder;
use super::facts::{
    ClassId, Facts, Form, FunctionId, Member, MemberKind, ParameterKind, among, dotted, is_dunder,
    is_private, symbol,
};
use super::syntax::{Expr, StatementKind};
use super::tables::Basic;
use crate::locate::is_identifier;

/// A method of one of these names is its class's invariant, if it takes no argument and returns a value.
const INVARIANTS: &str = "invariant _invariant __invariant__ rep_ok _rep_ok";
/// What `object` gives that works.
const UNIVERSAL: [&str; 7] =
    ["__class__", "__eq__", "__ne__", "__hash__", "__str__", "__repr__", "__format__"];
/// Built-in types that have the methods for `<` and its like only because they have `==`.
const UNORDERED: &str =
    "NoneType dict OrderedDict defaultdict SimpleNamespace complex range Pattern timezone";
const MOST_FACTORY_FUNCTIONS: usize = 3;
/// Python calls these at moments that a test cannot choose.
pub const HOOKS: &str = "__init__ __new__ __post_init__ __attrs_post_init__ __del__ __init_subclass__ \
    __set_name__ __subclasshook__ __prepare__ __enter__ __exit__";

impl Builder<'_> {
    /// The type of a class. One from a library is added when it is first needed.
    pub fn type_for(&mut self, id: ClassId) -> Option<TypeId> {
        let class = &self.facts.classes[id];
        if let Some(ty) = self.tables.type_of(id) {
            return Some(ty);
        }
        if matches!(class.form, Form::Protocol | Form::TypedDict) {
            return None;
        }
        let family = if class.is_enumeration() { Family::Enumeration } else { Family::Object };
        let origin = match (class.own, class.package.is_empty()) {
            (true, _) => Origin::Project,
            (false, true) => Origin::Builtin,
            (false, false) => Origin::Library,
        };
        Some(self.tables.add_type(Some(id), class.symbol.clone()?, family, origin))
    }

    /// Fills in every type, also those that are added meanwhile.
    pub fn complete_types(&mut self) {
        let facts = self.facts;
        while self.completed_types < self.tables.program.types.len() {
            let ty = TypeId::at(self.completed_types);
            self.completed_types += 1;
            let Some(class) = self.tables.class_of(ty) else { continue };
            self.tables.type_mut(ty).members = self.instance_members(class);
            for name in &facts.classes[class].variants {
                self.variant(class, name);
            }
            if self.tables.type_mut(ty).family == Family::Object && self.tables.type_mut(ty).makers.is_empty()
            {
                self.add_makers(class, ty);
            }
            if facts.classes[class].own && self.has_instances(class) {
                self.add_methods(class, ty);
                self.add_inherited_methods(class, ty);
            }
        }
        for ty in (0..self.completed_types).map(TypeId::at) {
            let bases = self.tables.class_of(ty).into_iter().flat_map(|class| &facts.classes[class].bases);
            self.tables.type_mut(ty).supertypes =
                bases.filter_map(|&base| self.tables.type_of(base)).collect();
        }
    }

    fn add_makers(&mut self, class: ClassId, ty: TypeId) {
        let facts = self.facts;
        if !can_construct(facts, class) {
            return;
        }
        let mut makers = Vec::from_iter(self.constructor(class));
        for (owner, member) in facts.members(class) {
            if is_factory(facts, class, owner, member) {
                makers.extend(self.member_callable(class, member));
            }
        }
        let factories: Vec<_> = (facts.global_functions())
            .filter(|(name, function)| {
                !is_private(&name.expression) && is_factory_function(facts, class, *function)
            })
            .take(MOST_FACTORY_FUNCTIONS)
            .filter_map(|(_, function)| self.function_callable(function))
            .collect();
        // Users of a private class get only the instances that such functions make.
        if is_private(&facts.classes[class].name) && !factories.is_empty() {
            makers.clear();
        }
        makers.extend(factories);
        for maker in &makers {
            self.tables.program.callables[maker.index()].returns = Some(ty);
        }
        self.tables.type_mut(ty).makers = makers;
    }

    fn add_methods(&mut self, class: ClassId, ty: TypeId) {
        let facts = self.facts;
        for (owner, member) in facts.members(class) {
            let function = &facts.functions[member.function];
            let on_instance =
                matches!(member.kind, MemberKind::Method | MemberKind::Getter | MemberKind::Setter);
            if !on_instance
                || function.definition.is_none()
                || function.is_abstract
                || function.excuse.is_some()
            {
                continue;
            }
            let receiver =
                if self.type_for(owner).is_some() && self.has_instances(owner) { owner } else { class };
            if is_invariant(facts, member) {
                self.tables.type_mut(ty).invariant = self.member_callable(receiver, member);
            } else if !is_private(&member.name)
                && !among(HOOKS, &member.name)
                && !self.is_precondition(member.function)
            {
                let method = self.member_callable(receiver, member);
                self.tables.type_mut(ty).methods.extend(method);
            }
        }
    }

    /// Whether there is a way to get an instance of the class, or of one derived from it.
    pub fn has_instances(&self, id: ClassId) -> bool {
        let facts = self.facts;
        let class = &facts.classes[id];
        let made = |ty: TypeId| !self.tables.program.types[ty.index()].makers.is_empty();
        class.symbol.is_some()
            && match class.form {
                Form::Enum | Form::Flag => !class.variants.is_empty(),
                Form::Protocol | Form::TypedDict => false,
                Form::Plain | Form::Abstract => {
                    self.tables.type_of(id).is_some_and(made)
                        || facts.family(id).any(|class| can_construct(facts, class))
                }
            }
    }

    pub fn instance_members(&self, id: ClassId) -> BTreeSet<String> {
        let facts = self.facts;
        let class = &facts.classes[id];
        let mut members = class.attributes.clone();
        let unhashable = members.contains("__eq__") && !members.contains("__hash__");
        members.extend(
            UNIVERSAL
                .iter()
                .filter(|name| !(unhashable && **name == "__hash__"))
                .map(|&name| name.to_owned()),
        );
        if !class.own && among(UNORDERED, &class.name) {
            members.retain(|name| !among("__lt__ __le__ __gt__ __ge__", name));
        }
        // Python falls back on the first of each pair for the second.
        for (present, implied) in [("__getitem__", "__iter__"), ("__iter__", "__contains__")] {
            if members.contains(present) {
                members.insert(implied.to_owned());
            }
        }
        for base in facts.lineage(id).map(|base| &facts.classes[base]) {
            members.extend(base.fields.iter().map(|field| field.name.clone()));
            for member in &base.members {
                if let (Some(body), Some(receiver)) =
                    (facts.body(member.function), facts.receiver_name(member.function))
                {
                    members.extend(
                        body.places().filter_map(|place| place.attribute_of(receiver)).map(str::to_owned),
                    );
                }
            }
        }
        members
    }

    /// A member of an enumeration.
    pub fn variant(&mut self, class: ClassId, name: &str) -> Option<ConstantId> {
        let outer = self.facts.classes[class].symbol.as_ref()?;
        let ty = self.type_for(class)?;
        let symbol = match is_identifier(name) {
            true => dotted(outer, name),
            false => {
                symbol(&outer.module, &format!("{}[{}]", outer.expression, serde_json::Value::from(name)))
            }
        };
        Some(self.tables.constant(symbol, ty, None))
    }

    /// The class itself, as a value.
    pub fn class_constant(&mut self, class: ClassId) -> Option<ConstantId> {
        let facts = self.facts;
        let arity = facts.constructor(class).map_or(u32::from(!facts.classes[class].own), |constructor| {
            facts.functions[constructor].required_arguments().saturating_sub(1)
        });
        Some(self.tables.constant(facts.classes[class].symbol.clone()?, Basic::Function.ty(), Some(arity)))
    }
}

pub fn can_construct(facts: &Facts, id: ClassId) -> bool {
    let class = &facts.classes[id];
    let derives_from = |name| facts.lineage(id).any(|base| facts.classes[base].key() == ("", name));
    // Nothing is known about the arguments of a library's class that is not written in Python.
    let takes_known_arguments = class.own
        || derives_from("BaseException")
        || facts.constructor(id).is_some_and(|constructor| {
            facts.functions[constructor]
                .parameters
                .iter()
                .all(|each| each.kind != ParameterKind::VarPositional)
        });
    class.form == Form::Plain && class.symbol.is_some() && takes_known_arguments && !derives_from("type")
}

pub fn is_invariant(facts: &Facts, member: &Member) -> bool {
    member.kind == MemberKind::Method
        && among(INVARIANTS, &member.name)
        && facts.functions[member.function].parameters.len() == 1
        && facts.body(member.function).is_some_and(|body| body.returned().next().is_some())
}

/// Whether the member, called on `class`, always gives an instance of it.
fn is_factory(facts: &Facts, class: ClassId, owner: ClassId, member: &Member) -> bool {
    let on_class = member.kind == MemberKind::Class;
    let function = &facts.functions[member.function];
    if !(on_class || member.kind == MemberKind::Static) || is_private(&member.name) || is_dunder(&member.name)
    {
        return false;
    }
    let declared = function.returns.as_ref().and_then(|returns| facts.annotated_class(returns, Some(class)));
    let Some(body) = facts.body(member.function) else { return false };
    let class_name = facts.classes[class].name.rsplit('.').next();
    let constructs = |value: &Expr| {
        matches!(value, Expr::Call(callee, ..) if (owner == class && callee.last_name() == class_name)
            || facts.receiver_name(member.function).is_some_and(|receiver| callee.is_name(receiver)))
    };
    let is_instance = |value: &Expr| {
        constructs(value)
            || body.assignments().any(|(place, assigned)| place == value && constructs(assigned))
    };
    declared == Some(class) || (body.returned().next().is_some() && body.returned().all(is_instance))
}

/// Whether a function of the module always gives a new instance of the class, and is not known to need one.
fn is_factory_function(facts: &Facts, class: ClassId, id: FunctionId) -> bool {
    let (function, name) = (&facts.functions[id], &facts.classes[class].name);
    let Some(body) = facts.body(id).filter(|_| facts.classes[class].local) else { return false };
    let annotations = function.parameters.iter().filter_map(|each| each.annotation.as_ref());
    let mut taken = annotations.flat_map(|each| facts.alternatives(each));
    let mut returns = body.statements.iter().filter(|statement| statement.kind == StatementKind::Return);
    body.statements.last().is_some_and(|last| last.kind == StatementKind::Return && !last.nested)
        && returns.all(|statement| statement.value.call_of(name).is_some())
        && !taken.any(|each| facts.annotated_class(each, None) == Some(class))
}
