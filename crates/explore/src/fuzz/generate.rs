//! Random values of a shape.

use fastrand::Rng;
use pathcomb_model::{CallKind, CallableId, Case, Family, Passing, Program, Shape, ShapeId, Value};
use pathcomb_term::BigInt;

use super::chance;
use super::theme::{Numbers, Rows, Theme};
use crate::inputs::{Builder, LOOSE, Space};
use crate::types::{Slot, Typing};

/// After this many values, a case gets only the plainest.
const ROOM: usize = 160;
const MAX_DEPTH: u32 = 6;
const MAX_LITERALS: usize = 600;

/// Values from the code, and from its comparisons at run time.
#[derive(Default)]
pub(crate) struct Literals {
    pub(super) ints: Vec<BigInt>,
    pub(super) floats: Vec<f64>,
    pub(super) texts: Vec<Vec<u32>>,
    /// The integers that could be characters.
    pub(super) units: Vec<u32>,
}

impl Literals {
    pub fn of(program: &Program) -> Literals {
        let mut literals = Literals::default();
        program.literals.iter().for_each(|literal| literals.add(literal));
        literals
    }

    pub fn add(&mut self, literal: &Value) {
        fn remember<T: PartialEq>(known: &mut Vec<T>, value: T) {
            if known.len() < MAX_LITERALS && !known.contains(&value) {
                known.push(value);
            }
        }
        match literal {
            Value::Int(number) => {
                remember(&mut self.ints, number.clone());
                if let Ok(unit @ 1..) = u8::try_from(number) {
                    remember(&mut self.units, unit.into());
                }
            }
            Value::Float(bits) if f64::from_bits(*bits).is_finite() => {
                remember(&mut self.floats, f64::from_bits(*bits))
            }
            Value::Text(_, units) => remember(&mut self.texts, units.clone()),
            Value::Bytes(_, bytes) => {
                remember(&mut self.texts, bytes.iter().map(|&byte| byte.into()).collect())
            }
            _ => {}
        }
    }
}

/// Makes the values of one case.
pub(crate) struct Generator<'a> {
    pub(super) space: &'a Space,
    pub(super) literals: &'a Literals,
    pub(super) rng: &'a mut Rng,
    pub(super) theme: Theme,
    pub(super) typing: Typing,
    /// Another kept case, to take parts of strings from.
    pub(super) donor: Option<&'a Case>,
    /// How many collections the value under way is inside.
    pub(super) nesting: u32,
    depth: u32,
    room: usize,
}

impl<'a> Generator<'a> {
    pub fn new(space: &'a Space, literals: &'a Literals, rng: &'a mut Rng, typing: Typing) -> Generator<'a> {
        let theme = Theme::random(rng);
        Generator { space, literals, rng, theme, typing, donor: None, nesting: 0, depth: 0, room: ROOM }
    }

    /// Makes room for the values of another call.
    pub(super) fn refill(&mut self) {
        self.room = self.room.max(ROOM / 8);
    }

    pub(super) fn chance(&mut self, probability: f32) -> bool {
        chance(self.rng, probability)
    }

    pub(super) fn arguments(&mut self, callable: CallableId) -> Vec<Value> {
        let callable = self.space.callable(callable);
        let omitting = if self.depth >= 3 { 0.8 } else { [0.15, 0.5, 0.85][self.rng.usize(..3)] };
        let mut arguments = Vec::new();
        for (index, parameter) in callable.parameters.iter().enumerate() {
            let is_receiver = index == 0 && callable.kind.has_receiver();
            let mut argument = if parameter.optional && self.chance(omitting) {
                Value::Omitted
            } else if parameter.passing == Passing::Mishaps {
                self.mishaps(parameter.shape)
            } else if is_receiver {
                self.declared(parameter.shape)
            } else {
                self.value(parameter.shape)
            };
            // A lone number often gives the size of what is beside it, above all to a constructor.
            let sizing = if callable.kind == CallKind::Constructor {
                0.6
            } else if is_receiver {
                0.0
            } else {
                0.2
            };
            if self.depth == 0
                && matches!(self.theme.numbers, Numbers::Indices(_))
                && !callable.kind.has_receiver()
                && !matches!(self.space.shape(parameter.shape), Shape::Range(..))
                && self.chance(sizing)
                && let Value::Int(number) = leaf_mut(&mut argument)
            {
                *number = self.theme.scale.into();
            }
            arguments.push(argument);
        }
        arguments
    }

    pub(super) fn value(&mut self, shape: ShapeId) -> Value {
        if let Some(&unknown) = self.space.loosened.get(&shape)
            && (self.typing.covers(self.space, unknown) || self.chance(0.08))
        {
            return Value::Choice(LOOSE, Box::new(self.declared(unknown)));
        }
        self.declared(shape)
    }

    fn declared(&mut self, shape: ShapeId) -> Value {
        let space = self.space;
        self.room = self.room.saturating_sub(1);
        let has_no_value = matches!(space.shape(shape), Shape::Object(ty) if space.makers(*ty).is_empty());
        if self.room == 0 || self.depth > MAX_DEPTH || has_no_value {
            return Builder::new(space, self.typing.clone()).value(shape);
        }
        match space.shape(shape) {
            Shape::Constant(constant) => Value::Constant(*constant),
            Shape::Bool => Value::Bool(self.rng.bool()),
            Shape::Int => Value::Int(self.int()),
            Shape::Word(domain) => Value::Int(self.word(*domain)),
            Shape::Range(low, high) => Value::int(self.int_between(*low, *high)),
            Shape::Float => Value::float(self.float()),
            Shape::Text(ty) => Value::Text(*ty, self.text()),
            Shape::Bytes(ty) => Value::Bytes(*ty, self.bytes()),
            Shape::Collection { ty, element } => {
                let length = self.length();
                let is_counted = space.ty(*ty).family == Family::Set && self.rng.bool() || self.chance(0.12);
                let mut items: Vec<Value> =
                    (0..length).map(|index| self.item(*element, is_counted.then_some(index))).collect();
                if is_counted && self.rng.bool() {
                    self.rng.shuffle(&mut items);
                }
                Value::Collection(*ty, items)
            }
            Shape::Map { ty, key, value } => {
                let length = self.length();
                let is_counted = self.chance(if self.nesting == 0 { 0.85 } else { 0.5 });
                let entry = |index| (self.item(*key, is_counted.then_some(index)), self.item(*value, None));
                Value::Map(*ty, (0..length).map(entry).collect())
            }
            Shape::Record { ty, names, fields } => {
                let fields =
                    self.nested(|generator| fields.iter().map(|&field| generator.value(field)).collect());
                Value::Record { ty: *ty, names: names.clone(), fields }
            }
            Shape::Object(ty) => {
                let makers = space.makers(*ty);
                let index = if self.chance(0.6) { 0 } else { self.rng.usize(..makers.len()) };
                let arguments = self.nested(|generator| generator.arguments(makers[index]));
                Value::Choice(index as u32, Box::new(Value::Object(makers[index], arguments)))
            }
            Shape::Choice(alternatives) => {
                let mut index = self.rng.usize(..alternatives.len());
                // Near the surface a structure is worth more than its absence.
                if self.depth < 2 && matches!(space.shape(alternatives[index]), Shape::Constant(_)) {
                    index = self.rng.usize(..alternatives.len());
                }
                self.alternative(shape, index as u32)
            }
            Shape::Unknown(id) => {
                let slot = &space.slots[id.index()];
                let is_text = |&index: &u32| {
                    matches!(space.shape(space.alternative(shape, index)), Shape::Text(_))
                        && space.is_plausible(shape, index)
                };
                let mut index = weighted_candidate(slot, self.rng);
                if self.theme.prefers_text && *space.shape(space.alternative(shape, index)) == Shape::Int {
                    index = (0..slot.candidates.len() as u32).find(is_text).unwrap_or(index);
                }
                let is_null = matches!(space.shape(space.alternative(shape, index)), Shape::Constant(_));
                let index = if is_null { index } else { self.typing.choose(*id, || index) };
                self.alternative(shape, index)
            }
        }
    }

    fn alternative(&mut self, shape: ShapeId, index: u32) -> Value {
        Value::Choice(index, Box::new(self.value(self.space.alternative(shape, index))))
    }

    /// An item of a collection. If it is a number or a label, `count` says which.
    pub(super) fn item(&mut self, shape: ShapeId, count: Option<usize>) -> Value {
        self.nesting += 1;
        let mut item = self.nested(|generator| generator.value(shape));
        self.nesting -= 1;
        match (leaf_mut(&mut item), count, self.theme.numbers) {
            _ if matches!(self.space.shape(shape), Shape::Range(..)) => {}
            (Value::Int(number), Some(count), Numbers::Indices(first)) => {
                *number = BigInt::from(count) + first
            }
            (Value::Int(number), Some(count), _) => *number = count.into(),
            (Value::Text(_, units), Some(count), _) if self.theme.has_labels => {
                *units = super::leaves::label(count)
            }
            _ => {}
        }
        item
    }

    fn length(&mut self) -> usize {
        let scale = self.theme.scale;
        match (self.nesting, self.theme.rows) {
            (0, _) if self.chance(0.7) => scale,
            (0, _) => self.rng.usize(..=2 * scale),
            (1, Rows::Square) => scale.min(9),
            (_, Rows::Fixed(length)) => length,
            (1, Rows::Ragged) => self.rng.usize(..=scale.min(3)),
            _ => self.rng.usize(1..=3),
        }
    }

    fn nested<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let generated = generate(self);
        self.depth -= 1;
        generated
    }
}

pub(super) fn weighted_candidate(slot: &Slot, rng: &mut Rng) -> u32 {
    let mut left = rng.f32() * slot.candidates.iter().map(|candidate| candidate.weight()).sum::<f32>();
    let found = slot.candidates.iter().position(|candidate| {
        left -= candidate.weight();
        left <= 0.0
    });
    found.unwrap_or(0) as u32
}

/// The value inside any choices around it.
pub(super) fn leaf_mut(value: &mut Value) -> &mut Value {
    match value {
        Value::Choice(_, inner) => leaf_mut(inner),
        leaf => leaf,
    }
}
