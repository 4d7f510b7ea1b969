//! The parts of a case in a flat list, each with its path and shape.

use pathcomb_model::{CallableId, Case, Parameter, Passing, Path, ShapeId, TypeId, Value};

use super::Space;

const BRIEF_STREAM: usize = 64;

/// One value within a case.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub path: Path,
    pub shape: ShapeId,
    /// The index of its call.
    pub call: usize,
    pub parent: Option<usize>,
    /// Its index among its parent's children, or among the call's arguments.
    pub child: usize,
    /// The first position that is not inside it.
    pub end: usize,
    /// The callable to which it is an argument.
    pub argument_of: Option<CallableId>,
    /// Its type, if it is built here and an alias of it could be told from a copy.
    pub shareable: Option<TypeId>,
    pub in_collection: bool,
    /// The kind of the surroundings that it is, or is a part of.
    pub ambient: Option<Passing>,
}

impl Position {
    pub fn parameter<'s>(&self, space: &'s Space) -> Option<&'s Parameter> {
        space.callable(self.argument_of?).parameters.get(self.child)
    }

    pub fn is_optional(&self, space: &Space) -> bool {
        self.parameter(space).is_some_and(|parameter| parameter.optional)
    }

    pub fn is_stream(&self) -> bool {
        self.parent.is_none() && self.ambient.is_some_and(Passing::is_stream)
    }

    pub fn is_receiver(&self, space: &Space) -> bool {
        self.child == 0 && self.argument_of.is_some_and(|callee| space.callable(callee).kind.has_receiver())
    }
}

/// Every position of a case, outer ones first, but for surroundings that no run reads. It is stale once the case's
/// structure changes.
pub(crate) struct Layout {
    pub positions: Vec<Position>,
    is_brief: bool,
}

impl Layout {
    pub fn of(space: &Space, case: &Case) -> Layout {
        Layout::new(space, case, false)
    }

    /// Without the items of mishaps and the later items of other streams, of which a run can read thousands.
    pub fn brief(space: &Space, case: &Case) -> Layout {
        Layout::new(space, case, true)
    }

    fn new(space: &Space, case: &Case, is_brief: bool) -> Layout {
        let mut layout = Layout { positions: Vec::with_capacity(16), is_brief };
        for (index, call) in case.calls.iter().enumerate() {
            let parameters = &space.callable(call.callee).parameters;
            for (child, (argument, parameter)) in call.arguments.iter().zip(parameters).enumerate() {
                let ambient = Some(parameter.passing).filter(|passing| passing.is_ambient());
                if ambient.is_some() && index + 1 < case.calls.len() {
                    continue;
                }
                let position = Position {
                    ambient,
                    path: Path::argument(call.id, child),
                    shape: parameter.shape,
                    call: index,
                    parent: None,
                    child,
                    end: 0,
                    argument_of: Some(call.callee),
                    shareable: None,
                    in_collection: false,
                };
                layout.add(space, position, argument);
            }
        }
        layout
    }

    fn add(&mut self, space: &Space, position: Position, value: &Value) {
        let index = self.positions.len();
        self.positions.push(position);
        let (shareable, maker) = match value {
            Value::Object(maker, _) => (space.result_type(*maker), Some(*maker)),
            Value::Collection(ty, _) | Value::Map(ty, _) if position.ambient.is_none() => (Some(*ty), None),
            _ => (None, None),
        };
        let most = match position.ambient.filter(|_| self.is_brief && position.parent.is_none()) {
            Some(Passing::Mishaps) => 0,
            Some(Passing::Stream) => BRIEF_STREAM,
            _ => usize::MAX,
        };
        for (child, (path, inner)) in
            (0..most).map_while(|child| value.child(position.path, child)).enumerate()
        {
            let parameter = maker.and_then(|maker| space.callable(maker).parameters.get(child));
            if parameter.is_some_and(|parameter| parameter.passing.is_ambient()) {
                continue;
            }
            let inner_position = Position {
                path,
                shape: space.child_shape(position.shape, value, child),
                parent: Some(index),
                child,
                argument_of: maker,
                in_collection: position.in_collection
                    || matches!(value, Value::Collection(..) | Value::Map(..)),
                ..position
            };
            self.add(space, inner_position, inner);
        }
        self.positions[index].shareable = shareable;
        self.positions[index].end = self.positions.len();
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn find(&self, path: Path) -> Option<usize> {
        self.positions.iter().position(|position| position.path == path)
    }

    pub fn value<'c>(&self, case: &'c Case, index: usize) -> &'c Value {
        let Position { call, parent, child, .. } = self.positions[index];
        let Some(parent) = parent else { return &case.calls[call].arguments[child] };
        match self.value(case, parent) {
            Value::Collection(_, items) | Value::Record { fields: items, .. } | Value::Object(_, items) => {
                &items[child]
            }
            Value::Map(_, entries) if child.is_multiple_of(2) => &entries[child / 2].0,
            Value::Map(_, entries) => &entries[child / 2].1,
            Value::Choice(_, inner) => inner,
            leaf => leaf,
        }
    }

    pub fn value_mut<'c>(&self, case: &'c mut Case, index: usize) -> &'c mut Value {
        let Position { call, parent, child, .. } = self.positions[index];
        let Some(parent) = parent else { return &mut case.calls[call].arguments[child] };
        match self.value_mut(case, parent) {
            Value::Collection(_, items) | Value::Record { fields: items, .. } | Value::Object(_, items) => {
                &mut items[child]
            }
            Value::Map(_, entries) => {
                let (key, value) = &mut entries[child / 2];
                if child.is_multiple_of(2) { key } else { value }
            }
            Value::Choice(_, inner) => inner,
            leaf => leaf,
        }
    }

    /// A copy of the case with another value at one position.
    pub fn with(&self, case: &Case, index: usize, value: Value) -> Case {
        let mut changed = case.clone();
        *self.value_mut(&mut changed, index) = value;
        changed
    }

    /// The outermost of the choices around a position, or the position itself.
    pub fn outermost_choice(&self, case: &Case, mut index: usize) -> usize {
        while let Some(parent) = self.positions[index].parent
            && matches!(self.value(case, parent), Value::Choice(..))
        {
            index = parent;
        }
        index
    }
}
