//! The shapes, types and constants of a program under construction.

use std::collections::BTreeSet;

use pathcomb_c_machine::Form;
use pathcomb_model::{
    Callable, CallableId, Constant, ConstantId, Family, Origin, Program, Shape, ShapeId, Symbol, Type, TypeId,
};
use rustc_hash::FxHashMap;

use crate::plan::{Callee, Fixed, Plan, Recipe};

pub const NULL: TypeId = TypeId(0);
pub const INT: TypeId = TypeId(2);
pub const TEXT: TypeId = TypeId(4);
pub const BYTES: TypeId = TypeId(5);
pub const ARRAY: TypeId = TypeId(6);
pub const TUPLE: TypeId = TypeId(7);
pub const FUNCTION: TypeId = TypeId(8);

const BUILT_IN: [(&str, Family); 9] = [
    ("NULL", Family::Null),
    ("bool", Family::Bool),
    ("int", Family::Int),
    ("double", Family::Float),
    ("string", Family::Text),
    ("buffer", Family::Bytes),
    ("array", Family::Sequence),
    ("items", Family::Tuple),
    ("function", Family::Function),
];

/// Which values fit a place, and what they mean there.
#[derive(Clone, Debug)]
pub struct Input {
    pub shape: ShapeId,
    pub recipe: Recipe,
}

#[derive(Default)]
pub struct Tables {
    pub program: Program,
    pub plan: Plan,
    shapes: FxHashMap<Shape, ShapeId>,
}

pub fn symbol(name: &str) -> Symbol {
    Symbol { module: String::new(), expression: name.to_owned() }
}

impl Tables {
    pub fn new() -> Tables {
        let mut tables = Tables::default();
        for (name, family) in BUILT_IN {
            tables.add_type(name, family, Origin::Builtin);
        }
        tables.null();
        tables
    }

    pub fn add_type(&mut self, name: &str, family: Family, origin: Origin) -> TypeId {
        let (supertypes, makers, methods) = Default::default();
        let ty = Type {
            symbol: symbol(name),
            family,
            origin,
            members: BTreeSet::new(),
            supertypes,
            makers,
            methods,
            invariant: None,
        };
        self.program.types.push(ty);
        TypeId::at(self.program.types.len() - 1)
    }

    /// An id for a callable that is filled in later, as it may refer to itself.
    pub fn reserve_callable(&mut self) -> CallableId {
        self.program.callables.push(Callable::default());
        self.plan.callees.push(Callee::default());
        CallableId::at(self.plan.callees.len() - 1)
    }

    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        *self.shapes.entry(shape).or_insert_with_key(|shape| {
            self.program.shapes.push(shape.clone());
            ShapeId::at(self.program.shapes.len() - 1)
        })
    }

    pub fn input(&mut self, shape: Shape, recipe: Recipe) -> Input {
        Input { shape: self.shape(shape), recipe }
    }

    pub fn form(&mut self, form: Form) -> ShapeId {
        let shape = match form {
            Form::Word(domain) => Shape::Word(domain),
            Form::Float => Shape::Float,
            Form::Text => Shape::Text(TEXT),
            Form::Bytes => Shape::Bytes(BYTES),
            Form::Collection(item) => Shape::Collection { ty: ARRAY, element: self.form(*item) },
        };
        self.shape(shape)
    }

    pub fn constant(&mut self, name: &str, ty: TypeId, fixed: Fixed) -> Input {
        let mut known = self.plan.constants.iter().zip(&self.program.constants);
        let index = known.position(|(own, constant)| *own == fixed && constant.symbol.expression == name);
        let index = index.unwrap_or_else(|| {
            self.program.constants.push(Constant { symbol: symbol(name), ty, arity: None });
            self.plan.constants.push(fixed);
            self.plan.constants.len() - 1
        });
        self.input(Shape::Constant(ConstantId::at(index)), Recipe::Constant)
    }

    pub fn null(&mut self) -> Input {
        self.constant("NULL", NULL, Fixed::Zero)
    }

    pub fn choice(&mut self, mut inputs: Vec<Input>) -> Input {
        if inputs.len() == 1 {
            return inputs.remove(0);
        }
        let (shapes, recipes) = inputs.into_iter().map(|input| (input.shape, input.recipe)).unzip();
        self.input(Shape::Choice(shapes), Recipe::Choice(recipes))
    }

    pub fn tuple(&mut self, fields: Vec<ShapeId>, recipe: Recipe) -> Input {
        self.input(Shape::Record { ty: TUPLE, names: [].into(), fields }, recipe)
    }
}
