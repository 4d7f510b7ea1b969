//! All the inputs that a program can be given. It grows as types are guessed and results are seen.

use pathcomb_model::{
    CallKind, Callable, CallableId, Case, ConstantId, Family, Origin, Passing, Path, Program, Shape, ShapeId,
    SiteId, Symbol, Type, TypeId, Value, Watch,
};
use pathcomb_term::{Domain, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::types::Slot;
use crate::{Bounds, reach};

/// The index of the choice that sets a declared shape aside, for a guess of our own.
pub(crate) const LOOSE: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct Space {
    pub program: Program,
    pub slots: Vec<Slot>,
    /// For a parameter's declared shape, the unknown that may replace it.
    pub loosened: FxHashMap<ShapeId, ShapeId>,
    pub null: Option<ConstantId>,
    /// For each target, which routines a call of it may run.
    pub reach: Vec<Vec<bool>>,
    pub bounds: Bounds,
    pub expected_exceptions: Vec<String>,
    /// Each target that has been seen to use a fresh object rightly, with the rule that watched it.
    pub fresh_uses: FxHashSet<(usize, u32)>,
    /// Whether cases need to be made to conform.
    pub(super) has_limits: bool,
    /// For each type, its makers and those of its subtypes.
    makers: Vec<Vec<CallableId>>,
    result_types: Vec<Option<TypeId>>,
    interned: FxHashMap<Shape, ShapeId>,
    /// The shape of a value that fits none.
    anything: ShapeId,
}

impl Space {
    pub fn new(mut program: Program) -> Space {
        // Each parameter gets a shape id of its own, so that it can be loosened alone.
        for parameter in program.callables.iter_mut().flat_map(|callable| &mut callable.parameters) {
            program.shapes.push(program.shapes[parameter.shape.index()].clone());
            parameter.shape = ShapeId::at(program.shapes.len() - 1);
        }
        let mut result_types: Vec<_> = program.callables.iter().map(|callable| callable.returns).collect();
        let mut makers: Vec<_> = program.types.iter().map(|ty| ty.makers.clone()).collect();
        for (index, ty) in program.types.iter().enumerate() {
            for maker in &ty.makers {
                result_types[maker.index()] = Some(TypeId::at(index));
            }
            for supertype in ty.supertypes.iter().filter(|supertype| supertype.index() != index) {
                makers[supertype.index()].extend(&ty.makers);
            }
        }
        let is_null = |ty: TypeId| program.types[ty.index()].family == Family::Null;
        let null = program.constants.iter().position(|constant| is_null(constant.ty)).map(ConstantId::at);
        let mut space = Space {
            reach: program.targets.iter().map(|target| reach::routines(&program, target.routine)).collect(),
            has_limits: super::conform::has_limits(&program),
            program,
            bounds: Bounds::default(),
            expected_exceptions: Vec::new(),
            fresh_uses: FxHashSet::default(),
            slots: Vec::new(),
            loosened: FxHashMap::default(),
            null,
            makers,
            result_types,
            interned: FxHashMap::default(),
            anything: ShapeId::default(),
        };
        space.open_declared_slots();
        space.anything = space.new_unknown(0);
        space
    }

    /// Grows with all that a case can refer to.
    pub fn extent(&self) -> usize {
        let candidates: usize = self.slots.iter().map(|slot| 1 + slot.candidates.len()).sum();
        candidates + self.program.shapes.len() + self.loosened.len()
    }

    /// A budget that is given in statements of Python, in the front end's own units.
    pub fn paced(&self, statements: u64) -> u64 {
        statements.saturating_mul(self.pace())
    }

    /// Whether characters are numbers of a machine's type, which code compares and combines as it does others.
    pub fn has_numeric_units(&self) -> bool {
        self.program.traits.alphabet != Domain::CodePoint
    }

    /// Whether texts are made of bytes, so that a byte string is likely to be one too.
    pub fn has_textual_bytes(&self) -> bool {
        self.program.traits.alphabet == Domain::Letter
    }

    pub fn pace(&self) -> u64 {
        self.program.traits.pace.max(1)
    }

    pub fn watch(&self, budget: u64) -> Watch {
        Watch { budget, max_steps: self.program.traits.max_steps, ..Watch::default() }
    }

    /// The variable of an integer of this shape.
    pub fn number_at(&self, path: Path, shape: ShapeId) -> Var {
        if let Shape::Word(domain) = self.shape(shape) { path.word(*domain) } else { path.int() }
    }

    pub fn shape(&self, shape: ShapeId) -> &Shape {
        &self.program.shapes[shape.index()]
    }

    pub fn callable(&self, callable: CallableId) -> &Callable {
        &self.program.callables[callable.index()]
    }

    pub fn ty(&self, ty: TypeId) -> &Type {
        &self.program.types[ty.index()]
    }

    pub fn types(&self) -> impl Iterator<Item = (TypeId, &Type)> {
        self.program.types.iter().enumerate().map(|(index, ty)| (TypeId::at(index), ty))
    }

    /// The most common type of a family.
    pub fn primary(&self, family: Family) -> Option<TypeId> {
        self.types().find(|(_, ty)| ty.family == family).map(|(id, _)| id)
    }

    /// The index of the target that aims at a callable.
    pub fn target_of(&self, callable: CallableId) -> Option<usize> {
        self.program.targets.iter().position(|target| target.callable == callable)
    }

    /// Whether a call of the target may come to the site.
    pub fn may_reach(&self, target: usize, site: SiteId) -> bool {
        let routine = self.program.sites.get(site.index()).and_then(|site| site.routine);
        routine.is_some_and(|routine| self.reach[target][routine.index()])
    }

    pub fn makers(&self, ty: TypeId) -> &[CallableId] {
        &self.makers[ty.index()]
    }

    pub fn intern(&mut self, shape: Shape) -> ShapeId {
        let shapes = &mut self.program.shapes;
        *self.interned.entry(shape).or_insert_with_key(|shape| {
            shapes.push(shape.clone());
            ShapeId::at(shapes.len() - 1)
        })
    }

    /// The declared type of a callable's result, or else the one that it has been seen to give.
    pub fn result_type(&self, callable: CallableId) -> Option<TypeId> {
        self.result_types[callable.index()]
    }

    pub fn learn_result(&mut self, callable: CallableId, ty: TypeId) {
        let is_telling =
            |ty: TypeId| self.program.types.get(ty.index()).is_some_and(|ty| ty.family != Family::Null);
        let is_object = |ty: TypeId| self.ty(ty).family == Family::Object;
        let known = self.result_types[callable.index()].filter(|&known| is_telling(known));
        if is_telling(ty) && known.is_none_or(|known| !is_object(known) && is_object(ty)) {
            self.result_types[callable.index()] = Some(ty);
        }
    }

    /// How many alternatives a [`Value::Choice`] of this shape has.
    pub fn alternatives(&self, shape: ShapeId) -> usize {
        match self.shape(shape) {
            Shape::Choice(alternatives) => alternatives.len(),
            Shape::Object(ty) => self.makers(*ty).len(),
            Shape::Unknown(slot) => self.slots[slot.index()].candidates.len(),
            _ => 0,
        }
    }

    /// The shape inside a choice. An object's maker, not its shape, gives the shapes of its parts.
    pub fn alternative(&self, shape: ShapeId, index: u32) -> ShapeId {
        let found = match self.shape(shape) {
            _ if index == LOOSE => self.loosened.get(&shape).copied(),
            Shape::Choice(alternatives) => alternatives.get(index as usize).copied(),
            Shape::Unknown(slot) => {
                self.slots[slot.index()].candidates.get(index as usize).map(|found| found.shape)
            }
            Shape::Object(_) => Some(shape),
            _ => None,
        };
        found.unwrap_or(self.anything)
    }

    /// The shape of a value's child, counted as in [`Value::children`].
    pub fn child_shape(&self, shape: ShapeId, value: &Value, child: usize) -> ShapeId {
        let found = match (value, self.shape(shape)) {
            (Value::Object(maker, _), _) => {
                self.callable(*maker).parameters.get(child).map(|found| found.shape)
            }
            (Value::Choice(index, _), _) => Some(self.alternative(shape, *index)),
            (Value::Collection(..), Shape::Collection { element, .. }) => Some(*element),
            (Value::Map(..), Shape::Map { key, value, .. }) => {
                Some(if child.is_multiple_of(2) { *key } else { *value })
            }
            (Value::Record { .. }, Shape::Record { fields, .. }) => fields.get(child).copied(),
            _ => None,
        };
        found.unwrap_or(self.anything)
    }

    /// The one type of a shape's values, unless it is a choice.
    pub fn type_of_shape(&self, shape: ShapeId) -> Option<TypeId> {
        match self.shape(shape) {
            Shape::Constant(constant) => Some(self.program.constants[constant.index()].ty),
            Shape::Bool => self.primary(Family::Bool),
            Shape::Int | Shape::Word(_) | Shape::Range(..) => self.primary(Family::Int),
            Shape::Float => self.primary(Family::Float),
            Shape::Text(ty)
            | Shape::Bytes(ty)
            | Shape::Object(ty)
            | Shape::Collection { ty, .. }
            | Shape::Map { ty, .. }
            | Shape::Record { ty, .. } => Some(*ty),
            Shape::Choice(_) | Shape::Unknown(_) => None,
        }
    }

    pub fn is_subtype(&self, ty: TypeId, of: TypeId) -> bool {
        ty == of || self.program.types.get(ty.index()).is_some_and(|ty| ty.supertypes.contains(&of))
    }

    /// Whether an alias of a value of this type may stand directly at a position of this shape.
    pub fn admits(&self, shape: ShapeId, ty: TypeId) -> bool {
        !matches!(self.shape(shape), Shape::Constant(_) | Shape::Range(..) | Shape::Word(_) | Shape::Bool)
            && self.type_of_shape(shape).is_some_and(|wanted| self.is_subtype(ty, wanted))
    }

    /// Wraps a value of this type in the choices that lead from `shape` to a position that admits it.
    pub fn wrap(&self, shape: ShapeId, ty: TypeId, value: Value) -> Option<Value> {
        let route = self.route(shape, ty, 3)?;
        Some(route.into_iter().fold(value, |inner, index| Value::Choice(index, Box::new(inner))))
    }

    /// Whether a shape is, or may be, that of an object.
    pub fn is_object(&self, shape: ShapeId) -> bool {
        let is_plain_object = |shape| matches!(self.shape(shape), Shape::Object(_));
        is_plain_object(shape)
            || (0..self.alternatives(shape) as u32)
                .any(|index| is_plain_object(self.alternative(shape, index)))
    }

    pub fn can_hold(&self, shape: ShapeId, ty: TypeId) -> bool {
        self.route(shape, ty, 3).is_some()
    }

    /// The choices to make, innermost first.
    fn route(&self, shape: ShapeId, ty: TypeId, depth: u32) -> Option<Vec<u32>> {
        if self.admits(shape, ty) {
            return Some(Vec::new());
        }
        if depth == 0 || self.type_of_shape(shape).is_some() {
            return None;
        }
        (0..self.alternatives(shape) as u32).filter(|&index| self.is_plausible(shape, index)).find_map(
            |index| {
                let mut route = self.route(self.alternative(shape, index), ty, depth - 1)?;
                route.push(index);
                Some(route)
            },
        )
    }

    /// What takes the terms of a case's values before any traced code sees them: a maker that is not the project's,
    /// or the spreading of a map into named arguments.
    pub fn untraced_makers(&self, case: &Case) -> Vec<String> {
        let mut callees: Vec<CallableId> = case.calls.iter().map(|call| call.callee).collect();
        case.visit(|_, value| {
            callees.extend(if let Value::Object(maker, _) = value { Some(*maker) } else { None })
        });
        let name = |symbol: &Symbol| {
            format!("{}.{}", symbol.module, symbol.expression).trim_start_matches('.').to_owned()
        };
        let untraced = |id: CallableId| {
            let callable = self.callable(id);
            let is_foreign =
                self.types().any(|(_, ty)| ty.origin != Origin::Project && ty.makers.contains(&id))
                    && self.target_of(id).is_none();
            let spread =
                callable.parameters.iter().find(|parameter| parameter.passing == Passing::SpreadByName);
            let spread = spread.map(|parameter| format!("the names in `{}`", parameter.name));
            is_foreign.then(|| name(&callable.symbol)).or(spread)
        };
        let mut names: Vec<String> = callees.into_iter().filter_map(untraced).collect();
        case.visit(|_, value| {
            if let Value::Text(ty, _) | Value::Bytes(ty, _) = value
                && self.ty(*ty).origin == Origin::Library
            {
                names.push(name(&self.ty(*ty).symbol));
            }
        });
        names
    }

    /// The methods of a type that may change an instance.
    pub fn changers(&self, ty: TypeId) -> impl Iterator<Item = CallableId> {
        self.ty(ty).methods.iter().copied().filter(|&method| {
            let method = self.callable(method);
            method.kind.has_receiver() && (method.changes_state || method.kind == CallKind::Setter)
        })
    }
}
