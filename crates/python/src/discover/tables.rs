//! The program under construction, with one entry for each shape and constant.

use std::collections::HashMap;

use pathcomb_model::{
    Callable, CallableId, Constant, ConstantId, Family, Origin, Program, Shape, ShapeId, SlotId, Symbol,
    Type, TypeId,
};

use super::facts::{ClassId, Facts, symbol};

/// How many suggestions a slot keeps.
const MOST_SUGGESTIONS: usize = 6;

/// The types that every program has. They come first in its table, in this order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basic {
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    ByteArray,
    List,
    Tuple,
    Dict,
    Set,
    FrozenSet,
    Deque,
    Iterator,
    Counter,
    OrderedDict,
    DefaultDict,
    StringIo,
    BytesIo,
    Path,
    Namespace,
    Function,
}

/// The package, name and family of each.
const BASICS: [(Basic, &str, &str, Family); 22] = [
    (Basic::None, "", "NoneType", Family::Null),
    (Basic::Bool, "", "bool", Family::Bool),
    (Basic::Int, "", "int", Family::Int),
    (Basic::Float, "", "float", Family::Float),
    (Basic::Str, "", "str", Family::Text),
    (Basic::Bytes, "", "bytes", Family::Bytes),
    (Basic::ByteArray, "", "bytearray", Family::Bytes),
    (Basic::List, "", "list", Family::Sequence),
    (Basic::Tuple, "", "tuple", Family::Tuple),
    (Basic::Dict, "", "dict", Family::Map),
    (Basic::Set, "", "set", Family::Set),
    (Basic::FrozenSet, "", "frozenset", Family::Set),
    (Basic::Deque, "collections", "deque", Family::Sequence),
    (Basic::Iterator, "", "list_iterator", Family::Sequence),
    (Basic::Counter, "collections", "Counter", Family::Map),
    (Basic::OrderedDict, "collections", "OrderedDict", Family::Map),
    (Basic::DefaultDict, "collections", "defaultdict", Family::Map),
    (Basic::StringIo, "io", "StringIO", Family::Text),
    (Basic::BytesIo, "io", "BytesIO", Family::Bytes),
    (Basic::Path, "pathlib", "Path", Family::Text),
    (Basic::Namespace, "types", "SimpleNamespace", Family::Namespace),
    (Basic::Function, "", "function", Family::Function),
];

impl Basic {
    pub fn ty(self) -> TypeId {
        TypeId(self as u32)
    }

    pub fn family(self) -> Family {
        BASICS[self as usize].3
    }

    /// By the name of its class.
    pub fn named(name: &str) -> Option<Basic> {
        BASICS.iter().find(|entry| entry.2 == name).map(|entry| entry.0)
    }

    pub fn of(facts: &Facts, class: ClassId) -> Option<Basic> {
        let class = &facts.classes[class];
        BASICS.iter().find(|entry| !class.own && (entry.1, entry.2) == class.key()).map(|entry| entry.0)
    }
}

#[derive(Default)]
pub struct Tables {
    pub program: Program,
    /// The class behind each type, where there is one.
    classes: Vec<Option<ClassId>>,
    shape_ids: HashMap<Shape, ShapeId>,
    slots: u32,
}

impl Tables {
    pub fn new(facts: &Facts) -> Tables {
        let mut tables = Tables::default();
        for (basic, package, name, family) in BASICS {
            let expression = match basic {
                Basic::None => "type(None)",
                Basic::Iterator => "iter",
                Basic::Function => "type(lambda: 0)",
                _ => name,
            };
            let origin = if package.is_empty() { Origin::Builtin } else { Origin::Library };
            tables.add_type(facts.library_class(package, name), symbol(package, expression), family, origin);
        }
        tables.none();
        tables
    }

    pub fn add_type(
        &mut self,
        class: Option<ClassId>,
        symbol: Symbol,
        family: Family,
        origin: Origin,
    ) -> TypeId {
        self.classes.push(class);
        self.program.types.push(Type {
            symbol,
            family,
            origin,
            members: Default::default(),
            supertypes: Vec::new(),
            makers: Vec::new(),
            methods: Vec::new(),
            invariant: None,
        });
        TypeId::at(self.classes.len() - 1)
    }

    pub fn type_of(&self, class: ClassId) -> Option<TypeId> {
        self.classes.iter().position(|known| *known == Some(class)).map(TypeId::at)
    }

    pub fn class_of(&self, ty: TypeId) -> Option<ClassId> {
        self.classes[ty.index()]
    }

    pub fn type_mut(&mut self, ty: TypeId) -> &mut Type {
        &mut self.program.types[ty.index()]
    }

    pub fn callable(&self, callable: CallableId) -> &Callable {
        &self.program.callables[callable.index()]
    }

    pub fn add_callable(&mut self, callable: Callable) -> CallableId {
        self.program.callables.push(callable);
        CallableId::at(self.program.callables.len() - 1)
    }

    pub fn constant(&mut self, symbol: Symbol, ty: TypeId, arity: Option<u32>) -> ConstantId {
        let constant = Constant { symbol, ty, arity };
        let constants = &mut self.program.constants;
        ConstantId::at(constants.iter().position(|known| *known == constant).unwrap_or_else(|| {
            constants.push(constant);
            constants.len() - 1
        }))
    }

    pub fn none(&mut self) -> ConstantId {
        self.constant(symbol("", "None"), Basic::None.ty(), None)
    }

    pub fn none_shape(&mut self) -> ShapeId {
        let none = self.none();
        self.shape(Shape::Constant(none))
    }

    pub fn get(&self, shape: ShapeId) -> &Shape {
        &self.program.shapes[shape.index()]
    }

    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        let shapes = &mut self.program.shapes;
        *self.shape_ids.entry(shape).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            ShapeId::at(shapes.len() - 1)
        })
    }

    /// An unknown type of its own.
    pub fn unknown(&mut self) -> ShapeId {
        self.slots += 1;
        self.shape(Shape::Unknown(SlotId(self.slots - 1)))
    }

    /// Makes a shape from [`Tables::unknown`] the same as another, to close a cycle.
    pub fn redefine(&mut self, placeholder: ShapeId, shape: ShapeId) {
        self.program.shapes[placeholder.index()] = self.get(shape).clone();
    }

    pub fn collection(&mut self, basic: Basic, element: ShapeId) -> ShapeId {
        self.shape(Shape::Collection { ty: basic.ty(), element })
    }

    pub fn map(&mut self, basic: Basic, key: ShapeId, value: ShapeId) -> ShapeId {
        self.shape(Shape::Map { ty: basic.ty(), key, value })
    }

    pub fn record(&mut self, basic: Basic, names: Vec<String>, fields: Vec<ShapeId>) -> ShapeId {
        self.shape(Shape::Record { ty: basic.ty(), names: names.into(), fields })
    }

    pub fn constants(&mut self, constants: impl IntoIterator<Item = ConstantId>) -> Vec<ShapeId> {
        constants.into_iter().map(|constant| self.shape(Shape::Constant(constant))).collect()
    }

    /// One flat choice, with `None` first and what is unknown last. With no alternative, the type is unknown.
    pub fn choice(&mut self, alternatives: impl IntoIterator<Item = ShapeId>) -> ShapeId {
        let mut flat = Vec::new();
        for inner in alternatives.into_iter().flat_map(|shape| self.alternatives(shape)) {
            if !flat.contains(&inner) {
                flat.push(inner);
            }
        }
        let none = self.none_shape();
        flat.sort_by_key(|&shape| (shape != none, matches!(self.get(shape), Shape::Unknown(_))));
        match flat[..] {
            [] => self.unknown(),
            [only] => only,
            _ => self.shape(Shape::Choice(flat)),
        }
    }

    pub fn alternatives(&self, shape: ShapeId) -> Vec<ShapeId> {
        match self.get(shape) {
            Shape::Choice(alternatives) => alternatives.clone(),
            _ => vec![shape],
        }
    }

    /// Notes that whatever is unknown about `shape` may well be as in `likely`.
    pub fn suggest(&mut self, shape: ShapeId, likely: ShapeId) {
        self.suggest_within(shape, likely, 4);
    }

    fn suggest_within(&mut self, shape: ShapeId, likely: ShapeId, depth: u32) {
        let parts = match (self.get(shape), self.get(likely)) {
            _ if depth == 0 || shape == likely => return,
            (Shape::Unknown(_), Shape::Unknown(slot)) => {
                self.program.suggestions.get(slot).into_iter().flatten().map(|&each| (shape, each)).collect()
            }
            (&Shape::Unknown(slot), _) => {
                let is_none = likely == self.none_shape();
                let known = self.program.suggestions.get(&slot).map_or(&[][..], Vec::as_slice);
                if !is_none && !known.contains(&likely) && known.len() < MOST_SUGGESTIONS {
                    self.program.suggestions.entry(slot).or_default().push(likely);
                }
                return;
            }
            // Where a choice has known alternatives, the unknown one is there to be something else.
            (Shape::Choice(alternatives), _) => {
                let others =
                    self.alternatives(likely).into_iter().filter(|each| !alternatives.contains(each));
                others.flat_map(|other| alternatives.iter().map(move |&each| (each, other))).collect()
            }
            (Shape::Collection { element, .. }, Shape::Collection { element: other, .. }) => {
                vec![(*element, *other)]
            }
            (Shape::Map { key, value, .. }, Shape::Map { key: other_key, value: other_value, .. }) => {
                vec![(*key, *other_key), (*value, *other_value)]
            }
            _ => Vec::new(),
        };
        for (shape, likely) in parts {
            self.suggest_within(shape, likely, depth - 1);
        }
    }
}
