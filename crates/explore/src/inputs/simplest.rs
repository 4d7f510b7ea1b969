//! The plainest value of each shape, and the plainest call of each callable.

use pathcomb_model::{Call, CallId, CallableId, Case, Parameter, Passing, Path, Shape, ShapeId, Value};
use pathcomb_term::Domain;

use super::{LOOSE, Space};
use crate::types::Typing;

/// From this depth on, a choice takes a constant where it has one, so that recursive shapes end.
const SHALLOW: u32 = 3;
/// A shape that needs more nesting has no finite value.
const DEEPEST: u32 = 8;

/// Builds values without randomness.
pub(crate) struct Builder<'s> {
    space: &'s Space,
    pub typing: Typing,
    /// How many items each collection and text gets.
    fill: usize,
    depth: u32,
}

impl<'s> Builder<'s> {
    pub fn new(space: &'s Space, typing: Typing) -> Builder<'s> {
        Builder { space, typing, fill: 0, depth: 0 }
    }

    pub fn filled(self, fill: usize) -> Builder<'s> {
        Builder { fill, ..self }
    }

    pub fn value(&mut self, shape: ShapeId) -> Value {
        let space = self.space;
        if let Some(&unknown) = space.loosened.get(&shape)
            && self.typing.covers(space, unknown)
        {
            return Value::Choice(LOOSE, Box::new(self.value(unknown)));
        }
        let fill = if self.depth < SHALLOW { self.fill } else { 0 };
        match space.shape(shape) {
            Shape::Constant(constant) => Value::Constant(*constant),
            Shape::Bool => Value::Bool(false),
            Shape::Int | Shape::Word(_) => Value::int(0),
            Shape::Range(low, high) => Value::int(0.max(*low).min(*high)),
            Shape::Float => Value::float(0.0),
            Shape::Text(ty) => Value::Text(*ty, vec![Domain::CodePoint.simplest(); fill]),
            Shape::Bytes(ty) => Value::Bytes(*ty, vec![0; fill]),
            Shape::Collection { ty, .. } => self.resized(Value::Collection(*ty, Vec::new()), shape, fill),
            Shape::Map { ty, .. } => self.resized(Value::Map(*ty, Vec::new()), shape, fill),
            _ if self.depth > DEEPEST => self.stand_in(),
            Shape::Record { ty, names, fields } => {
                let fields =
                    self.nested(|builder| fields.iter().map(|&field| builder.value(field)).collect());
                Value::Record { ty: *ty, names: names.clone(), fields }
            }
            Shape::Object(ty) if space.makers(*ty).is_empty() => self.stand_in(),
            Shape::Object(_) => self.alternative(shape, 0),
            Shape::Choice(alternatives) => {
                let is_constant = |shape: &ShapeId| matches!(space.shape(*shape), Shape::Constant(_));
                let index =
                    if self.depth < SHALLOW { None } else { alternatives.iter().position(is_constant) };
                self.alternative(shape, index.unwrap_or(0) as u32)
            }
            Shape::Unknown(slot) => {
                let index = self.typing.choose(*slot, || space.slots[slot.index()].best());
                self.alternative(shape, index)
            }
        }
    }

    /// The plainest value of one alternative of a choice, an unknown or an object.
    pub fn alternative(&mut self, shape: ShapeId, index: u32) -> Value {
        let inner = match self.space.shape(shape) {
            Shape::Object(ty) => {
                let maker = self.space.makers(*ty)[index as usize];
                Value::Object(maker, self.nested(|builder| builder.arguments(maker)))
            }
            _ => {
                // Counting a choice of choices keeps a shape that is its own alternative from looping.
                let inner = self.space.alternative(shape, index);
                let step = u32::from(self.space.type_of_shape(inner).is_none());
                self.depth += step;
                let value = self.value(inner);
                self.depth -= step;
                value
            }
        };
        Value::Choice(index, Box::new(inner))
    }

    pub fn arguments(&mut self, callable: CallableId) -> Vec<Value> {
        let parameters = &self.space.callable(callable).parameters;
        parameters.iter().map(|parameter| self.argument(parameter)).collect()
    }

    pub fn argument(&mut self, parameter: &Parameter) -> Value {
        if parameter.optional && parameter.passing != Passing::Spread {
            Value::Omitted
        } else {
            self.value(parameter.shape)
        }
    }

    /// One call of the callable, after a call that makes its receiver if it has one.
    pub fn case(&mut self, callable: CallableId) -> Case {
        let mut case = Case {
            calls: vec![Call { id: CallId(0), callee: callable, arguments: self.arguments(callable) }],
        };
        if self.space.callable(callable).kind.has_receiver()
            && let Some(receiver) = case.calls[0].arguments.first_mut()
            && let Value::Object(maker, arguments) = receiver.chosen().clone()
        {
            *receiver = Value::Alias(Path::result(CallId(1)));
            case.calls.insert(0, Call { id: CallId(1), callee: maker, arguments });
        }
        case
    }

    /// The same call on a receiver from each of the other makers. The solver cannot choose among those, as each
    /// starts another sequence.
    pub fn other_beginnings(&mut self, plainest: &Case) -> Vec<Case> {
        let [made, call] = &plainest.calls[..] else { return Vec::new() };
        let space = self.space;
        let receiver = space.callable(call.callee).parameters.first().map(|it| space.shape(it.shape));
        let Some(&Shape::Object(ty)) = receiver else { return Vec::new() };
        let others = space.makers(ty).iter().filter(|&&maker| maker != made.callee);
        let beginning = |&callee: &CallableId| Case {
            calls: vec![Call { id: made.id, callee, arguments: self.arguments(callee) }, call.clone()],
        };
        others.map(beginning).collect()
    }

    /// A collection or map cut or extended to a length. New items copy the form of the last, and new keys are unique.
    pub fn resized(&mut self, mut value: Value, shape: ShapeId, length: usize) -> Value {
        let space = self.space;
        let (first, second) = (space.child_shape(shape, &value, 0), space.child_shape(shape, &value, 1));
        self.nested(|builder| match &mut value {
            Value::Collection(ty, items) => {
                let is_set = space.ty(*ty).family == pathcomb_model::Family::Set;
                items.truncate(length);
                while items.len() < length {
                    let item = items.last().cloned().unwrap_or_else(|| builder.value(first));
                    items.push(if is_set { distinct(item, |item| items.contains(item)) } else { item });
                }
            }
            Value::Map(_, entries) => {
                entries.truncate(length);
                while entries.len() < length {
                    let (key, item) = entries
                        .last()
                        .cloned()
                        .unwrap_or_else(|| (builder.value(first), builder.value(second)));
                    entries.push((distinct(key, |key| entries.iter().any(|(other, _)| other == key)), item));
                }
            }
            _ => {}
        });
        value
    }

    /// What takes the place of a value that cannot be made. No finding may rest on it.
    fn stand_in(&self) -> Value {
        self.space.null.map_or(Value::Omitted, Value::Constant)
    }

    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let built = build(self);
        self.depth -= 1;
        built
    }
}

/// Counts a key up until it is free, as far as its kind allows.
fn distinct(mut key: Value, is_taken: impl Fn(&Value) -> bool) -> Value {
    while is_taken(&key) && advance(&mut key) {}
    key
}

/// Makes a value the next of its kind, if there is one.
pub(crate) fn advance(value: &mut Value) -> bool {
    match value {
        Value::Bool(flag) if !*flag => *flag = true,
        Value::Int(number) => *number += 1,
        Value::Float(bits) if f64::from_bits(*bits).abs() < 1e15 => {
            *bits = (f64::from_bits(*bits) + 1.0).to_bits()
        }
        Value::Text(_, units) => match units.last_mut() {
            Some(last) if *last < 'z'.into() => *last += 1,
            _ => units.push(Domain::CodePoint.simplest()),
        },
        Value::Bytes(_, bytes) => match bytes.last_mut() {
            Some(last) if *last < u8::MAX => *last += 1,
            _ => bytes.push(0),
        },
        Value::Choice(_, inner) => return advance(inner),
        Value::Record { fields: parts, .. } | Value::Object(_, parts) | Value::Collection(_, parts) => {
            return parts.iter_mut().any(advance);
        }
        _ => return false,
    }
    true
}

/// The least id that no call of the case has.
pub(crate) fn fresh_call_id(case: &Case) -> CallId {
    (0..).map(CallId).find(|&id| case.calls.iter().all(|call| call.id != id)).unwrap_or_default()
}
