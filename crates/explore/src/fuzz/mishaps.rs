//! Things that go wrong in a run's surroundings. Code gives up at the first, so they come rarely and singly.

use pathcomb_model::{Case, Passing, Shape, ShapeId, Value};

use super::Generator;
use crate::inputs::{Builder, advance};

/// The share of new cases, and of edits, that bring a mishap.
const RARELY: f32 = 0.03;

impl Generator<'_> {
    pub(super) fn mishaps(&mut self, shape: ShapeId) -> Value {
        let mut stream = Builder::new(self.space, self.typing.clone()).value(shape);
        if self.chance(RARELY) {
            self.move_mishap(&mut stream, shape);
        }
        stream
    }

    /// Now and then moves a mishap of the case, and more often than that removes one.
    pub(super) fn change_mishaps(&mut self, case: &mut Case) -> bool {
        let Some(call) = case.calls.last_mut() else { return false };
        let mut is_moved = false;
        for (stream, parameter) in call.arguments.iter_mut().zip(&self.space.callable(call.callee).parameters)
        {
            if parameter.passing != Passing::Mishaps {
                continue;
            }
            if !is_moved && self.chance(RARELY) {
                is_moved = true;
                self.move_mishap(stream, parameter.shape);
            } else if self.chance(0.3)
                && let Value::Collection(_, items) = stream
            {
                items.clear();
            }
        }
        is_moved
    }

    fn move_mishap(&mut self, stream: &mut Value, shape: ShapeId) {
        let (Value::Collection(_, items), &Shape::Collection { element, .. }, Some(plain)) =
            (stream, self.space.shape(shape), self.space.plain_item(shape))
        else {
            return;
        };
        let mut mishap = self.item(element, None);
        if mishap == plain || *self.space.shape(element) == Shape::Word(pathcomb_term::Domain::Bit) {
            mishap = plain.clone();
            advance(&mut mishap);
        }
        let at = self.rng.usize(..if items.is_empty() { 3 } else { items.len() });
        items.clear();
        items.resize(at, plain);
        items.push(mishap);
    }
}
