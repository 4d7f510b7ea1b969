//! The program's tables and the bindings beside them, with each entry once.

use pathcomb_jvm_class::{JavaType, Member, Primitive};
use pathcomb_jvm_script::{Bindings, CallableBinding, ConstantBinding, TypeBinding};
use pathcomb_model::{
    Callable, CallableId, Constant, ConstantId, Family, Origin, Program, Shape, ShapeId, Symbol, Type, TypeId,
};
use rustc_hash::FxHashMap;

use super::Doubts;
use super::generics::simple_name;

#[derive(Default)]
pub struct Tables {
    pub program: Program,
    pub bindings: Bindings,
    pub doubts: Doubts,
    pub string: TypeId,
    pub null: ShapeId,
    pub doubtful_null: ShapeId,
    pub objects: FxHashMap<JavaType, TypeId>,
    shapes: FxHashMap<Shape, ShapeId>,
}

impl Tables {
    pub fn new() -> Tables {
        let mut tables = Tables::default();
        let null = tables.ty(TypeBinding::Null, Family::Null, "null");
        for (primitive, family) in [
            (Primitive::Boolean, Family::Bool),
            (Primitive::Int, Family::Int),
            (Primitive::Double, Family::Float),
        ] {
            tables.ty(TypeBinding::Plain(JavaType::Primitive(primitive)), family, primitive.keyword());
        }
        tables.string = tables.ty(TypeBinding::Text(Vec::new()), Family::Text, "String");
        // The engine falls back on the first null where it has no value.
        tables.doubts.null = tables.add_constant(ConstantBinding::Null, null, "null");
        tables.doubtful_null = tables.shape(Shape::Constant(tables.doubts.null));
        let allowed = tables.add_constant(ConstantBinding::Null, null, "null");
        tables.null = tables.shape(Shape::Constant(allowed));
        tables
    }

    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        let shapes = &mut self.program.shapes;
        *self.shapes.entry(shape).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            ShapeId::at(shapes.len() - 1)
        })
    }

    /// Choices within it are spread out.
    pub fn choice(&mut self, shapes: impl IntoIterator<Item = ShapeId>) -> Option<ShapeId> {
        let mut alternatives = Vec::new();
        for shape in shapes {
            let inner = match &self.program.shapes[shape.index()] {
                Shape::Choice(inner) => inner.clone(),
                _ => vec![shape],
            };
            for shape in inner {
                if !alternatives.contains(&shape) {
                    alternatives.push(shape);
                }
            }
        }
        match alternatives[..] {
            [] | [_] => alternatives.pop(),
            _ => Some(self.shape(Shape::Choice(alternatives))),
        }
    }

    pub fn ty(&mut self, binding: TypeBinding, family: Family, name: &str) -> TypeId {
        match self.bindings.types.iter().position(|known| *known == binding) {
            Some(index) => TypeId::at(index),
            None => self.add_type(binding, family, name),
        }
    }

    pub fn object(&mut self, ty: &JavaType) -> TypeId {
        self.objects.get(ty).copied().unwrap_or_else(|| {
            let id = self.add_type(TypeBinding::Plain(ty.clone()), Family::Object, &simple_name(ty));
            self.objects.insert(ty.clone(), id);
            id
        })
    }

    fn add_type(&mut self, binding: TypeBinding, family: Family, name: &str) -> TypeId {
        self.bindings.types.push(binding);
        self.program.types.push(Type {
            symbol: symbol(name),
            family,
            // The engine would count a library's maker as a loss, but the JDK's go through the models.
            origin: if family == Family::Object { Origin::Project } else { Origin::Builtin },
            members: Default::default(),
            supertypes: Vec::new(),
            makers: Vec::new(),
            methods: Vec::new(),
            invariant: None,
        });
        TypeId::at(self.program.types.len() - 1)
    }

    pub fn field_constant(&mut self, field: &Member, ty: TypeId) -> ShapeId {
        self.constant(ConstantBinding::Field(field.clone()), ty, &field.label())
    }

    pub fn class_literal(&mut self, class: &JavaType) -> ShapeId {
        let ty =
            self.ty(TypeBinding::Plain(JavaType::class("java/lang/Class")), Family::Enumeration, "Class");
        self.constant(ConstantBinding::Class(class.clone()), ty, &format!("{}.class", simple_name(class)))
    }

    fn constant(&mut self, binding: ConstantBinding, ty: TypeId, name: &str) -> ShapeId {
        let known = self.bindings.constants.iter().position(|known| *known == binding).map(ConstantId::at);
        let id = known.unwrap_or_else(|| self.add_constant(binding, ty, name));
        self.shape(Shape::Constant(id))
    }

    fn add_constant(&mut self, binding: ConstantBinding, ty: TypeId, name: &str) -> ConstantId {
        self.bindings.constants.push(binding);
        self.program.constants.push(Constant { symbol: symbol(name), ty, arity: None });
        ConstantId::at(self.program.constants.len() - 1)
    }

    pub fn add_callable(&mut self, callable: Callable, binding: CallableBinding) -> CallableId {
        self.program.callables.push(callable);
        self.bindings.callables.push(binding);
        CallableId::at(self.program.callables.len() - 1)
    }
}

pub fn symbol(name: &str) -> Symbol {
    Symbol { module: String::new(), expression: name.to_owned() }
}
