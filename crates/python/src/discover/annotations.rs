//! From annotations to shapes.

use std::collections::HashMap;

use pathcomb_model::{ConstantId, Family, Shape, ShapeId};

use super::Builder;
use super::examples::Script;
use super::facts::{
    Annotation, ClassId, Field, Form, FunctionId, MemberKind, Spelt, dotted, is_dunder, symbol,
};
use super::library::{Sort, ready_made};
use super::syntax::Expr;
use super::tables::Basic;

/// How many optional keys of a `TypedDict` are also tried on their own.
const MOST_OPTIONAL_KEYS: usize = 8;

/// Something whose shape may contain itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Recursive {
    Alias(usize),
    Class(ClassId),
}

/// Where an annotation stands, and how far it has been read.
pub struct Reading {
    /// What `Self` means.
    owner: Option<ClassId>,
    /// The function whose type variables are its own. None for those shared with classes.
    scope: Option<FunctionId>,
    /// What the variables of generic aliases stand for, the innermost last.
    bound: Vec<(String, ShapeId)>,
    /// Each gets a placeholder once it has been met inside itself.
    open: HashMap<Recursive, Option<ShapeId>>,
}

impl Reading {
    pub fn new(owner: Option<ClassId>, scope: Option<FunctionId>) -> Reading {
        Reading { owner, scope, bound: Vec::new(), open: HashMap::new() }
    }
}

impl Builder<'_> {
    pub fn annotated(&mut self, annotation: &Annotation, reading: &mut Reading) -> ShapeId {
        let facts = self.facts;
        match annotation {
            Annotation::Class(class, arguments) => self.class_shape(*class, arguments, reading),
            Annotation::Union(parts) => {
                let shapes = self.each(parts, reading);
                self.tables.choice(shapes)
            }
            Annotation::Literal(literal) => self.literal_shape(literal),
            Annotation::Variable(name, limits) => self.variable_shape(name, limits, reading),
            Annotation::Alias(alias) => self.recursive(Recursive::Alias(*alias), reading, |this, reading| {
                this.annotated(&facts.aliases[*alias], reading)
            }),
            Annotation::Applied(alias, arguments) => {
                let outer = reading.bound.len();
                let bound: Vec<_> = arguments
                    .iter()
                    .map(|(name, given)| (name.clone(), self.annotated(given, reading)))
                    .collect();
                reading.bound.extend(bound);
                let shape = self.annotated(alias, reading);
                reading.bound.truncate(outer);
                shape
            }
            Annotation::OwnClass => match reading.owner {
                Some(owner) => self.class_shape(owner, &[], reading),
                None => self.tables.unknown(),
            },
            Annotation::Unknown | Annotation::List(_) | Annotation::Ellipsis => self.tables.unknown(),
        }
    }

    fn each(&mut self, annotations: &[Annotation], reading: &mut Reading) -> Vec<ShapeId> {
        annotations.iter().map(|annotation| self.annotated(annotation, reading)).collect()
    }

    fn or_unknown(&mut self, annotation: Option<&Annotation>, reading: &mut Reading) -> ShapeId {
        self.annotated(annotation.unwrap_or(&Annotation::Unknown), reading)
    }

    fn recursive(
        &mut self,
        key: Recursive,
        reading: &mut Reading,
        read: impl FnOnce(&mut Self, &mut Reading) -> ShapeId,
    ) -> ShapeId {
        if let Some(placeholder) = reading.open.get_mut(&key) {
            return *placeholder.get_or_insert_with(|| self.tables.unknown());
        }
        reading.open.insert(key, None);
        let shape = read(self, reading);
        let Some(Some(placeholder)) = reading.open.remove(&key) else { return shape };
        // An alias that is one of its own alternatives gains nothing by it.
        let others = self.tables.alternatives(shape).into_iter().filter(|&other| other != placeholder);
        let shape = self.tables.choice(others);
        self.tables.redefine(placeholder, shape);
        placeholder
    }

    /// The shape of just this value.
    pub fn literal_shape(&mut self, literal: &Spelt) -> ShapeId {
        let (value, basic) = (&literal.value, basic_of(&literal.value));
        let constant = match (value, basic) {
            (Expr::Member(class, name), _) => self.variant(*class, name),
            (_, Some(basic)) if value.walk().all(|part| basic_of(part).is_some()) => {
                Some(self.tables.constant(symbol("", &literal.source), basic.ty(), None))
            }
            _ => None,
        };
        let Some(constant) = constant else { return self.tables.unknown() };
        if let Some(value) = Script::new(self, None).value(value) {
            self.literal_constants.insert(value, constant);
        }
        self.tables.shape(Shape::Constant(constant))
    }

    fn variable_shape(&mut self, name: &str, limits: &[Annotation], reading: &mut Reading) -> ShapeId {
        if let Some((_, shape)) = reading.bound.iter().rev().find(|(bound, _)| bound == name) {
            return *shape;
        }
        let key = (reading.scope, name.to_owned());
        if let Some(&shape) = self.variables.get(&key) {
            return shape;
        }
        let slot = self.tables.unknown();
        self.variables.insert(key.clone(), slot);
        let shapes = self.each(limits, reading);
        // Only a slot keeps all the uses of the variable to one of several types.
        if let [bound] = shapes[..]
            && !matches!(self.tables.get(bound), Shape::Choice(_) | Shape::Unknown(_))
        {
            self.variables.insert(key, bound);
            return bound;
        }
        for shape in shapes {
            for alternative in self.tables.alternatives(shape) {
                self.tables.suggest(slot, alternative);
            }
        }
        slot
    }

    pub fn class_shape(&mut self, id: ClassId, arguments: &[Annotation], reading: &mut Reading) -> ShapeId {
        let facts = self.facts;
        let class = &facts.classes[id];
        if let Some(basic) = Basic::of(facts, id) {
            return self.basic_shape(basic, arguments, reading);
        }
        if let Some(shape) =
            (!class.own).then(|| self.interface_shape(class.key(), arguments, reading)).flatten()
        {
            return shape;
        }
        let given = self.each(arguments, reading);
        let bound: Vec<_> = class.variables.iter().cloned().zip(given).collect();
        if class.form == Form::TypedDict || !self.has_instances(id) {
            let outer = reading.bound.len();
            reading.bound.extend(bound);
            let shape = self.recursive(Recursive::Class(id), reading, |this, reading| match class.form {
                Form::TypedDict => this.typed_dict_shape(&class.fields, reading),
                Form::Protocol | Form::Abstract if class.own => this.protocol_shape(id, reading),
                _ => this.tables.unknown(),
            });
            reading.bound.truncate(outer);
            return shape;
        }
        for (variable, shape) in bound {
            self.arguments_of_variables.push((variable, shape));
        }
        if class.is_enumeration() {
            let mut variants: Vec<_> =
                class.variants.iter().filter_map(|name| self.variant(id, name)).collect();
            variants.extend(self.flag_combinations(id));
            let shapes = self.tables.constants(variants);
            return self.tables.choice(shapes);
        }
        match self.type_for(id) {
            Some(ty) => self.tables.shape(Shape::Object(ty)),
            None => self.tables.unknown(),
        }
    }

    pub fn basic_shape(&mut self, basic: Basic, arguments: &[Annotation], reading: &mut Reading) -> ShapeId {
        let shape = match basic.family() {
            Family::Null => return self.tables.none_shape(),
            Family::Bool => Shape::Bool,
            Family::Int => Shape::Int,
            Family::Float => Shape::Float,
            Family::Text => Shape::Text(basic.ty()),
            Family::Bytes => Shape::Bytes(basic.ty()),
            Family::Tuple if !matches!(arguments, [] | [_, Annotation::Ellipsis]) => {
                let fields = self.each(arguments, reading);
                return self.tables.record(basic, Vec::new(), fields);
            }
            Family::Sequence | Family::Set | Family::Tuple => {
                Shape::Collection { ty: basic.ty(), element: self.or_unknown(arguments.first(), reading) }
            }
            Family::Map => {
                let key = self.or_unknown(arguments.first(), reading);
                let value = match basic {
                    Basic::Counter => self.tables.shape(Shape::Int),
                    _ => self.or_unknown(arguments.get(1), reading),
                };
                if basic == Basic::DefaultDict {
                    return self.default_dict_shape(key, value);
                }
                Shape::Map { ty: basic.ty(), key, value }
            }
            Family::Function => return self.callable_shape(None, None, reading),
            Family::Namespace | Family::Enumeration | Family::Object => return self.tables.unknown(),
        };
        self.tables.shape(shape)
    }

    /// The usual implementations of one of the standard library's abstract types.
    fn interface_shape(
        &mut self,
        key: (&str, &str),
        arguments: &[Annotation],
        reading: &mut Reading,
    ) -> Option<ShapeId> {
        let facts = self.facts;
        let first = arguments.first();
        let usual: &[Basic] = match key {
            ("collections", "Callable") => {
                let takes = match first {
                    Some(Annotation::List(takes)) => Some(takes.iter().map(Some).collect()),
                    _ => None,
                };
                return Some(self.callable_shape(takes, arguments.get(1), reading));
            }
            ("", "type") => return Some(self.class_object_shape(first, reading)),
            ("datetime", "tzinfo") => {
                return Some(self.class_shape(facts.library_class("datetime", "timezone")?, &[], reading));
            }
            ("", "object") => &[],
            ("collections", "Iterator" | "Generator") => &[Basic::Iterator],
            ("collections", "Mapping" | "MutableMapping") => &[Basic::Dict],
            ("collections", "Set" | "MutableSet" | "KeysView") => &[Basic::Set],
            ("collections", "ByteString" | "Buffer") => &[Basic::Bytes],
            ("collections", "Hashable") => &[Basic::Int, Basic::Str],
            (
                "collections",
                "Iterable" | "Collection" | "Container" | "Reversible" | "Sized" | "Sequence"
                | "MutableSequence" | "ValuesView",
            ) => &[Basic::List],
            ("typing", "SupportsInt" | "SupportsIndex") | ("numbers", "Integral" | "Rational") => {
                &[Basic::Int]
            }
            ("typing", "SupportsFloat" | "SupportsAbs" | "SupportsRound" | "SupportsComplex")
            | ("numbers", "Number" | "Complex" | "Real") => &[Basic::Int, Basic::Float],
            ("typing", "IO") => {
                match first.and_then(|first| Basic::of(facts, facts.annotated_class(first, None)?)) {
                    Some(Basic::Bytes) => &[Basic::BytesIo],
                    _ => &[Basic::StringIo],
                }
            }
            ("typing", "TextIO") | ("io", "TextIOBase" | "TextIOWrapper" | "IOBase") => &[Basic::StringIo],
            ("typing", "BinaryIO") | ("io", _) => &[Basic::BytesIo],
            ("os", "PathLike") | ("pathlib", "PurePath" | "PosixPath") => &[Basic::Path],
            ("argparse", "Namespace") => &[],
            _ => return None,
        };
        let shapes: Vec<_> = usual.iter().map(|&basic| self.basic_shape(basic, arguments, reading)).collect();
        Some(self.tables.choice(shapes))
    }

    /// The ready-made functions that fit, and one that returns any value of the right type.
    fn callable_shape(
        &mut self,
        takes: Option<Vec<Option<&Annotation>>>,
        gives: Option<&Annotation>,
        reading: &mut Reading,
    ) -> ShapeId {
        let takes: Option<Vec<_>> =
            takes.map(|takes| takes.into_iter().map(|taken| self.sort(taken)).collect());
        let result = self.sort(gives);
        let mut constants = ready_made(self.facts, &mut self.tables, takes.as_deref(), result);
        // Of a function that may be called in any way, only the stand-in is sure to take the arguments.
        constants.retain(|_| takes.is_some());
        let mut shapes = self.tables.constants(constants);
        let result = self.or_unknown(gives, reading);
        shapes.push(self.tables.record(Basic::Function, Vec::new(), vec![result]));
        if takes.is_none() {
            let guess = self.tables.unknown();
            let constants = ready_made(self.facts, &mut self.tables, Some(&[Sort::Any]), Sort::Any);
            for shape in self.tables.constants(constants) {
                self.tables.suggest(guess, shape);
            }
            shapes.push(guess);
        }
        self.tables.choice(shapes)
    }

    fn sort(&self, annotation: Option<&Annotation>) -> Sort {
        let Some(annotation) = annotation else { return Sort::Any };
        match self.facts.alternatives(annotation)[..] {
            [Annotation::Class(class, _)] => match Basic::of(self.facts, *class) {
                Some(Basic::Bool) => Sort::Bool,
                Some(Basic::Int | Basic::Float) => Sort::Number,
                Some(Basic::Str) => Sort::Text,
                _ if self.facts.classes[*class].key() == ("", "object") => Sort::Any,
                _ => Sort::Other,
            },
            [Annotation::Unknown | Annotation::Variable(..)] => Sort::Any,
            _ => Sort::Other,
        }
    }

    /// For `type[X]`.
    fn class_object_shape(&mut self, argument: Option<&Annotation>, reading: &Reading) -> ShapeId {
        let facts = self.facts;
        let mut named = argument.map(|argument| facts.alternatives(argument)).unwrap_or_default();
        if let [Annotation::Variable(_, limits)] = named[..] {
            named = limits.iter().flat_map(|limit| facts.alternatives(limit)).collect();
        }
        let named = named.into_iter().filter_map(|each| facts.annotated_class(each, reading.owner));
        let mut classes: Vec<_> = named.flat_map(|class| facts.family(class)).collect();
        if classes.is_empty() {
            let common = ["int", "str"].into_iter().filter_map(|name| facts.library_class("", name));
            classes = common.chain(facts.own_classes()).collect();
        }
        classes.sort_by_key(|&class| facts.classes[class].form != Form::Plain);
        let constants: Vec<_> = classes.into_iter().filter_map(|class| self.class_constant(class)).collect();
        let shapes = self.tables.constants(constants);
        self.tables.choice(shapes)
    }

    fn typed_dict_shape(&mut self, fields: &[Field], reading: &mut Reading) -> ShapeId {
        let shapes: Vec<_> = fields.iter().map(|field| self.annotated(&field.annotation, reading)).collect();
        let optional: Vec<_> = (0..fields.len()).filter(|&index| fields[index].optional).collect();
        let singly = optional.chunks(1).take(MOST_OPTIONAL_KEYS);
        let mut records = Vec::new();
        for present in [&[][..]].into_iter().chain(singly).chain([&optional[..]]) {
            let kept = (0..fields.len()).filter(|index| !fields[*index].optional || present.contains(index));
            let (names, kept) = kept.map(|index| (fields[index].name.clone(), shapes[index])).unzip();
            records.push(self.tables.record(Basic::Dict, names, kept));
        }
        self.tables.choice(records)
    }

    /// The project's classes that fit a protocol, or else a stand-in.
    fn protocol_shape(&mut self, id: ClassId, reading: &mut Reading) -> ShapeId {
        let facts = self.facts;
        let mut members = facts.members(id);
        members.retain(|(owner, member)| {
            facts.classes[*owner].own
                && facts.functions[member.function].definition.is_some()
                && member.name != "__init__"
        });
        members.dedup_by_key(|(_, member)| &member.name);
        let fields: Vec<_> = facts.lineage(id).flat_map(|class| &facts.classes[class].fields).collect();
        if let [(_, only)] = members[..]
            && only.name == "__call__"
        {
            let function = &facts.functions[only.function];
            let taken = function.parameters.get(1..).unwrap_or_default();
            let positional = taken.iter().all(|each| each.kind.is_positional());
            let takes = positional.then(|| taken.iter().map(|each| each.annotation.as_ref()).collect());
            return self.callable_shape(takes, function.returns.as_ref(), reading);
        }

        let names: Vec<_> = members
            .iter()
            .map(|(_, member)| &member.name)
            .chain(fields.iter().map(|field| &field.name))
            .collect();
        let fitting: Vec<_> = (facts.own_classes())
            .filter(|&class| facts.classes[class].form == Form::Plain && self.has_instances(class))
            .filter(|&class| {
                let has = self.instance_members(class);
                facts.classes[id].form == Form::Protocol && names.iter().all(|name| has.contains(*name))
            })
            .collect();
        let mut shapes: Vec<_> =
            fitting.into_iter().map(|class| self.class_shape(class, &[], reading)).collect();
        // A namespace cannot have operators, and built-in types may well have these.
        if names.iter().any(|name| is_dunder(name)) {
            let guess = self.tables.unknown();
            shapes.into_iter().for_each(|shape| self.tables.suggest(guess, shape));
            return guess;
        }
        if shapes.is_empty() {
            let mut values = Vec::new();
            for (_, member) in members {
                let result = self.or_unknown(facts.functions[member.function].returns.as_ref(), reading);
                values.push(match member.kind {
                    MemberKind::Getter => result,
                    _ => self.tables.record(Basic::Function, Vec::new(), vec![result]),
                });
            }
            values.extend(fields.iter().map(|field| self.annotated(&field.annotation, reading)));
            shapes.push(self.tables.record(Basic::Namespace, names.into_iter().cloned().collect(), values));
        }
        self.tables.choice(shapes)
    }

    /// No flag, and all of them.
    fn flag_combinations(&mut self, id: ClassId) -> Vec<ConstantId> {
        let class = &self.facts.classes[id];
        let (Form::Flag, Some(name), Some(ty)) = (class.form, &class.symbol, self.type_for(id)) else {
            return Vec::new();
        };
        let all: Vec<_> = class.variants.iter().map(|variant| dotted(name, variant).expression).collect();
        let spelt = [format!("{}(0)", name.expression), all[..all.len().min(2)].join(" | "), all.join(" | ")];
        spelt.iter().map(|source| self.tables.constant(symbol(&name.module, source), ty, None)).collect()
    }
}

/// The type of a literal.
pub fn basic_of(value: &Expr) -> Option<Basic> {
    Some(match value {
        Expr::None => Basic::None,
        Expr::Bool(_) => Basic::Bool,
        Expr::Int(_) => Basic::Int,
        // The others have no literal.
        Expr::Float(bits) if f64::from_bits(*bits).is_finite() => Basic::Float,
        Expr::Text(_) | Expr::Points(_) => Basic::Str,
        Expr::Bytes(_) => Basic::Bytes,
        Expr::Display(name, _) => return Basic::named(name),
        Expr::Dict(_) => Basic::Dict,
        _ => return None,
    })
}
