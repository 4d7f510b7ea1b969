//! Brings a case within its language's limits before it runs, so that no edit needs to mind them.

use num_traits::ToPrimitive;
use pathcomb_model::{CallableId, Case, Program, Shape, ShapeId, Value};
use pathcomb_term::{BigInt, Domain};

use super::{Builder, Space};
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
        if self.has_limits {
            let count = case.calls.len();
            for (index, call) in case.calls.iter_mut().enumerate() {
                self.conform_arguments(call.callee, &mut call.arguments, index + 1 == count);
            }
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
