//! Brings a case within its language's limits and the user's bounds before it runs, so that no edit needs to mind them.

use num_traits::ToPrimitive;
use pathcomb_model::{CallableId, Case, Program, Shape, ShapeId, Value};
use pathcomb_term::{BigInt, Domain};

use super::{Builder, Layout, Space};
use crate::Bounds;
use crate::types::Typing;

/// Whether some value that an edit can make is not one of the program's.
pub(super) fn has_limits(program: &Program) -> bool {
    let mut parameters = program.callables.iter().flat_map(|callable| &callable.parameters);
    program.traits.alphabet != Domain::CodePoint
        || program.shapes.iter().any(|shape| matches!(shape, Shape::Word(_)))
        || parameters.any(|parameter| parameter.passing.is_ambient())
}

impl Space {
    /// Wraps words into their domains and characters into the alphabet, and clears the surroundings that no run reads.
    pub fn conform(&self, case: &mut Case) {
        if self.bounds != Bounds::default() {
            self.bound(case);
        }
        if self.has_limits {
            let count = case.calls.len();
            for (index, call) in case.calls.iter_mut().enumerate() {
                self.conform_arguments(call.callee, &mut call.arguments, index + 1 == count);
            }
        }
    }

    /// The user's bounds on an integer of this shape, as far as it has values within them.
    pub fn integer_bounds(&self, shape: ShapeId) -> Option<(i128, i128)> {
        let (low, high) = self.bounds.integers?;
        let (least, greatest) = match self.shape(shape) {
            Shape::Int => (None, None),
            Shape::Word(domain) => domain.range(),
            _ => return None,
        };
        let bounds =
            (least.unwrap_or(i128::MIN).max(low.into()), greatest.unwrap_or(i128::MAX).min(high.into()));
        (bounds.0 <= bounds.1).then_some(bounds)
    }

    /// The user's bound on the length of a value of this shape.
    pub fn length_bound(&self, shape: ShapeId) -> Option<usize> {
        match self.shape(shape) {
            Shape::Text(_) | Shape::Bytes(_) => self.bounds.text_length,
            Shape::Collection { .. } | Shape::Map { .. } => self.bounds.items,
            _ => None,
        }
    }

    fn bound(&self, case: &mut Case) {
        let (mut layout, mut index) = (Layout::of(self, case), 0);
        while let Some(&position) = layout.positions.get(index) {
            let most = self.length_bound(position.shape).unwrap_or(usize::MAX);
            let mut is_cut = false;
            match layout.value_mut(case, index) {
                _ if position.ambient.is_some() => {}
                Value::Int(number) => {
                    if let Some((low, high)) = self.integer_bounds(position.shape) {
                        *number = number.clone().clamp(low.into(), high.into());
                    }
                }
                Value::Text(_, units) => units.truncate(most),
                Value::Bytes(_, bytes) => bytes.truncate(most),
                Value::Collection(_, items) => is_cut = items.drain(most.min(items.len())..).count() > 0,
                Value::Map(_, entries) => is_cut = entries.drain(most.min(entries.len())..).count() > 0,
                _ => {}
            }
            if is_cut {
                self.mend_aliases(case);
                layout = Layout::of(self, case);
            }
            index += 1;
        }
    }

    fn conform_arguments(&self, callee: CallableId, arguments: &mut [Value], is_last_call: bool) {
        for (argument, parameter) in arguments.iter_mut().zip(&self.callable(callee).parameters) {
            if parameter.passing.is_ambient() && !is_last_call {
                *argument = Builder::new(self, Typing::default()).argument(parameter);
            } else {
                self.conform_value(argument, parameter.shape);
            }
        }
    }

    fn conform_value(&self, value: &mut Value, shape: ShapeId) {
        match (value, self.shape(shape)) {
            (Value::Int(number), Shape::Word(domain)) => {
                if let (Some(low), Some(high)) = domain.range() {
                    wrap(number, low, high);
                }
            }
            (Value::Int(number), &Shape::Range(low, high)) => wrap(number, low.into(), high.max(low).into()),
            (Value::Text(_, units), _) => {
                if let (Some(low), Some(high)) = self.program.traits.alphabet.range() {
                    let (low, high) = (low as i64, high as i64);
                    for unit in units.iter_mut().filter(|unit| !(low..=high).contains(&i64::from(**unit))) {
                        *unit = (low + (i64::from(*unit) - low).rem_euclid(high - low + 1)) as u32;
                    }
                }
            }
            (Value::Object(maker, arguments), _) => self.conform_arguments(*maker, arguments, false),
            (Value::Choice(index, inner), _) => self.conform_value(inner, self.alternative(shape, *index)),
            (Value::Collection(_, items), Shape::Collection { element, .. }) => {
                items.iter_mut().for_each(|item| self.conform_value(item, *element));
            }
            (Value::Map(_, entries), Shape::Map { key, value, .. }) => {
                for (left, right) in entries {
                    self.conform_value(left, *key);
                    self.conform_value(right, *value);
                }
            }
            (Value::Record { fields, .. }, Shape::Record { fields: shapes, .. }) => {
                fields.iter_mut().zip(shapes).for_each(|(field, shape)| self.conform_value(field, *shape));
            }
            _ => {}
        }
    }
}

fn wrap(number: &mut BigInt, low: i128, high: i128) {
    if !number.to_i128().is_some_and(|number| (low..=high).contains(&number)) {
        let count = high - low + 1;
        *number = ((&*number - low) % count + count) % count + low;
    }
}
