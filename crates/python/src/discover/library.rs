//! How to make values of well-known library types, and the ready-made functions.

use pathcomb_model::{
    CallKind, Callable, ConstantId, Family, Origin, Parameter, Passing, Shape, ShapeId, TypeId,
};

use super::Builder;
use super::callables::required;
use super::facts::{Facts, symbol};
use super::tables::{Basic, Tables};

#[derive(Clone, Copy)]
enum Argument {
    Range(i64, i64),
    Int,
    Float,
    IntOrNone,
    /// An integer, one of these texts, or any text.
    Numeral(&'static [&'static str]),
    Text,
    Numbers,
    /// A vector or a matrix.
    Array,
    Columns,
    Offset,
    Zone,
}

struct Maker {
    package: &'static str,
    class: &'static str,
    /// The class itself, or a function of the same package.
    callee: &'static str,
    required: &'static [(&'static str, Argument)],
    optional: &'static [(&'static str, Argument)],
    /// How the optional ones are passed.
    passing: Passing,
}

use Argument::{Array, Columns, Float, Int, IntOrNone, Numbers, Numeral, Offset, Range, Text, Zone};

/// The years at the ends of the calendar would only show that `datetime` overflows.
const DAY: &[(&str, Argument)] =
    &[("year", Range(1900, 2200)), ("month", Range(1, 12)), ("day", Range(1, 31))];
const CLOCK: [(&str, Argument); 5] = [
    ("hour", Range(0, 23)),
    ("minute", Range(0, 59)),
    ("second", Range(0, 59)),
    ("microsecond", Range(0, 999_999)),
    ("tzinfo", Zone),
];
const SPAN: &[(&str, Argument)] =
    &[("days", Range(-500_000, 500_000)), ("seconds", Range(0, 86_399)), ("microseconds", Range(0, 999_999))];
const BOUND: Argument = Range(-1000, 1000);

const fn class(package: &'static str, class: &'static str, required: &'static [(&str, Argument)]) -> Maker {
    Maker { package, class, callee: class, required, optional: &[], passing: Passing::Either }
}

const MAKERS: [Maker; 15] = [
    class("datetime", "date", DAY),
    Maker { optional: &CLOCK, ..class("datetime", "datetime", DAY) },
    Maker { optional: &CLOCK, ..class("datetime", "time", &[]) },
    Maker { optional: SPAN, passing: Passing::ByName, ..class("datetime", "timedelta", &[]) },
    class("datetime", "timezone", &[("offset", Offset)]),
    class("decimal", "Decimal", &[("value", Numeral(&["0.5", "-1.25", "1234.567", "Infinity", "NaN"]))]),
    class("fractions", "Fraction", &[("numerator", Int), ("denominator", Range(1, 1_000_000))]),
    class("", "complex", &[("real", Float), ("imag", Float)]),
    Maker {
        optional: &[("step", Range(-10, 10))],
        passing: Passing::ByPosition,
        ..class("", "range", &[("start", BOUND), ("stop", BOUND)])
    },
    Maker {
        optional: &[("step", Int)],
        passing: Passing::ByPosition,
        ..class("", "slice", &[("start", IntOrNone), ("stop", IntOrNone)])
    },
    Maker { passing: Passing::ByName, ..class("uuid", "UUID", &[("int", Range(0, i64::MAX))]) },
    Maker { callee: "compile", ..class("re", "Pattern", &[("pattern", Text)]) },
    Maker { callee: "array", ..class("numpy", "ndarray", &[("object", Array)]) },
    class("pandas", "Series", &[("data", Numbers)]),
    class("pandas", "DataFrame", &[("data", Columns)]),
];

/// Adds those of the well-known types that the facts mention.
pub fn add_types(facts: &Facts, tables: &mut Tables) {
    let mut added = Vec::new();
    for maker in &MAKERS {
        if let Some(class) = facts.library_class(maker.package, maker.class) {
            let origin = if maker.package.is_empty() { Origin::Builtin } else { Origin::Library };
            added.push((
                maker,
                tables.add_type(Some(class), symbol(maker.package, maker.class), Family::Object, origin),
            ));
        }
    }
    for (maker, ty) in added {
        let required = maker.required.iter().map(|argument| (argument, false));
        let arguments = required.chain(maker.optional.iter().map(|argument| (argument, true)));
        let parameters = arguments
            .filter_map(|(&(name, argument), optional)| {
                let shape = shape(facts, tables, argument)?;
                Some(Parameter {
                    name: name.into(),
                    shape,
                    passing: maker.passing,
                    optional,
                    stored_as: None,
                })
            })
            .collect();
        let callable = tables.add_callable(Callable {
            symbol: symbol(maker.package, maker.callee),
            kind: if maker.callee == maker.class { CallKind::Constructor } else { CallKind::Function },
            parameters,
            returns: Some(ty),
            ..Callable::default()
        });
        tables.type_mut(ty).makers.push(callable);
    }
}

/// None if it needs a type that is not in the table.
fn shape(facts: &Facts, tables: &mut Tables, argument: Argument) -> Option<ShapeId> {
    let [int, float, text] =
        [Shape::Int, Shape::Float, Shape::Text(Basic::Str.ty())].map(|shape| tables.shape(shape));
    let lists = |tables: &mut Tables, elements: &[ShapeId]| -> Vec<ShapeId> {
        elements.iter().map(|&element| tables.collection(Basic::List, element)).collect()
    };
    let alternatives = match argument {
        Range(low, high) => vec![tables.shape(Shape::Range(low, high))],
        Int => vec![int],
        Float => vec![float],
        Text => vec![text],
        IntOrNone => vec![tables.none_shape(), int],
        Numeral(examples) => {
            let spelt = examples.iter().map(|example| symbol("", &format!("\"{example}\"")));
            let examples: Vec<_> =
                spelt.map(|example| tables.constant(example, Basic::Str.ty(), None)).collect();
            [vec![int], tables.constants(examples), vec![text]].concat()
        }
        Numbers => lists(tables, &[int, float, text]),
        Array => {
            let vectors = lists(tables, &[int, float]);
            [vectors.clone(), lists(tables, &vectors)].concat()
        }
        Columns => {
            let column = shape(facts, tables, Numbers)?;
            vec![tables.map(Basic::Dict, text, column)]
        }
        Offset => {
            let span = tables.type_of(facts.library_class("datetime", "timedelta")?)?;
            vec![tables.shape(Shape::Object(span))]
        }
        Zone => {
            let zone = tables.type_of(facts.library_class("datetime", "timezone")?)?;
            let utc = tables.constant(symbol("datetime", "timezone.utc"), zone, None);
            vec![tables.shape(Shape::Constant(utc)), tables.shape(Shape::Object(zone))]
        }
    };
    Some(tables.choice(alternatives))
}

impl Builder<'_> {
    /// A `defaultdict` whose factory gives values of the right type. Each such shape has a type of its own.
    pub fn default_dict_shape(&mut self, key: ShapeId, value: ShapeId) -> ShapeId {
        let entries = self.tables.map(Basic::Dict, key, value);
        if let Some(&(shape, _)) = self.default_dicts.iter().find(|(_, known)| *known == entries) {
            return shape;
        }
        let name = symbol("collections", "defaultdict");
        let factory = self.factory_shape(value);
        let ty = self.tables.add_type(None, name.clone(), Family::Object, Origin::Library);
        let parameters = [("factory", factory), ("entries", entries)]
            .map(|(name, shape)| Parameter { passing: Passing::ByPosition, ..required(name, shape) });
        let maker = self.tables.add_callable(Callable {
            symbol: name,
            kind: CallKind::Constructor,
            parameters: parameters.into(),
            returns: Some(ty),
            ..Callable::default()
        });
        self.tables.type_mut(ty).makers.push(maker);
        let shape = self.tables.shape(Shape::Object(ty));
        self.default_dicts.push((shape, entries));
        shape
    }

    fn factory_shape(&mut self, value: ShapeId) -> ShapeId {
        let of_type = |ty: TypeId| Some(self.tables.program.types[ty.index()].symbol.clone());
        let name = match *self.tables.get(value) {
            Shape::Bool => of_type(Basic::Bool.ty()),
            Shape::Int => of_type(Basic::Int.ty()),
            Shape::Float => of_type(Basic::Float.ty()),
            Shape::Collection { ty, .. } if ty == Basic::Iterator.ty() => None,
            Shape::Text(ty) | Shape::Bytes(ty) | Shape::Collection { ty, .. } | Shape::Map { ty, .. } => {
                of_type(ty)
            }
            _ => None,
        };
        match name {
            Some(name) => {
                let factory = self.tables.constant(name, Basic::Function.ty(), Some(0));
                self.tables.shape(Shape::Constant(factory))
            }
            None => self.tables.record(Basic::Function, Vec::new(), vec![value]),
        }
    }
}

/// What a function takes or gives, as far as it matters for choosing a ready-made one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    /// Not declared. As the result of a ready-made function, the sort of its arguments.
    Any,
    Bool,
    Number,
    Text,
    Other,
}

/// The source and arity of each, what it takes (anything, if empty) and what it gives.
const READY_MADE: [(&str, u32, &[Sort], Sort); 15] = [
    ("lambda: 0", 0, &[], Sort::Number),
    ("list", 0, &[], Sort::Other),
    ("lambda x: x", 1, &[], Sort::Any),
    ("lambda x: -x", 1, &[Sort::Number], Sort::Number),
    ("lambda x: x + 1", 1, &[Sort::Number], Sort::Number),
    ("lambda x: x > 0", 1, &[Sort::Number], Sort::Bool),
    ("bool", 1, &[], Sort::Bool),
    ("str", 1, &[], Sort::Text),
    ("len", 1, &[Sort::Text], Sort::Number),
    ("lambda a, b: a + b", 2, &[Sort::Number, Sort::Text], Sort::Any),
    ("lambda a, b: a - b", 2, &[Sort::Number], Sort::Number),
    ("lambda a, b: a < b", 2, &[Sort::Number, Sort::Text], Sort::Bool),
    ("min", 2, &[Sort::Number, Sort::Text], Sort::Any),
    ("max", 2, &[Sort::Number, Sort::Text], Sort::Any),
    ("lambda a, b, c: a + b + c", 3, &[Sort::Number, Sort::Text], Sort::Any),
];

/// The ready-made functions that take such arguments (any, if None) and give such a result.
pub fn ready_made(
    facts: &Facts,
    tables: &mut Tables,
    takes: Option<&[Sort]>,
    gives: Sort,
) -> Vec<ConstantId> {
    let mut fitting = Vec::new();
    for (source, arity, accepted, result) in READY_MADE {
        let arguments = takes.unwrap_or_default();
        let accepts = |sort: &Sort| *sort == Sort::Any || accepted.is_empty() || accepted.contains(sort);
        let uniform = arguments.windows(2).all(|pair| pair[0] == pair[1]);
        let result = if result == Sort::Any { arguments.first().copied().unwrap_or(result) } else { result };
        let fits = takes.is_none_or(|takes| takes.len() == arity as usize)
            && uniform
            && arguments.iter().all(accepts)
            && (gives == Sort::Any || (gives == result && gives != Sort::Other));
        // A test that imports the module's own `max` could not name the built-in one.
        if fits && facts.global_function(source).is_none() {
            fitting.push(tables.constant(symbol("", source), Basic::Function.ty(), Some(arity)));
        }
    }
    fitting
}
