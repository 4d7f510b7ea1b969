//! What a run's surroundings give it. The last call of a case holds them for all the calls.

use pathcomb_model::{Case, Passing, Path, Shape, ShapeId, Value};

use super::{Builder, Space};
use crate::types::Typing;

/// Items past these stay the plainest.
const MAX_STREAM: usize = 4_096;

impl Space {
    /// What a stream of this shape gives past its end.
    pub fn plain_item(&self, stream: ShapeId) -> Option<Value> {
        let Shape::Collection { element, .. } = *self.shape(stream) else { return None };
        Some(Builder::new(self, Typing::default()).value(element))
    }

    /// Writes out the items that a run read past the ends of the streams, so that they can be changed.
    pub fn grow_streams(&self, case: &mut Case, extents: &[(Path, usize)]) {
        let Some(call) = case.calls.last_mut().filter(|_| !extents.is_empty()) else { return };
        let parameters = &self.callable(call.callee).parameters;
        for (index, (argument, parameter)) in call.arguments.iter_mut().zip(parameters).enumerate() {
            let path = Path::argument(call.id, index);
            if let Some(&(_, extent)) = extents.iter().find(|(stream, _)| *stream == path)
                && let Some(plain) = self.plain_item(parameter.shape)
            {
                if *argument == Value::Omitted {
                    *argument = Builder::new(self, Typing::default()).value(parameter.shape);
                }
                if let Value::Collection(_, items) = argument {
                    items.resize(extent.min(MAX_STREAM).max(items.len()), plain);
                }
            }
        }
    }

    /// Drops the later calls. The one that is then last takes over the surroundings.
    pub fn keep_calls(&self, case: &mut Case, count: usize) {
        let Some(last) = case.calls.drain(count..).next_back() else { return };
        let Some(heir) = case.calls.last_mut() else { return };
        let parameters = &self.callable(heir.callee).parameters;
        for (value, given) in last.arguments.into_iter().zip(&self.callable(last.callee).parameters) {
            let same =
                parameters.iter().position(|own| own.passing == given.passing && own.name == given.name);
            if let Some(index) = same.filter(|_| given.passing.is_ambient()) {
                heir.arguments[index] = value;
            }
        }
    }

    /// How many things go wrong in the surroundings of a case.
    pub fn mishaps(&self, case: &Case) -> usize {
        let Some(call) = case.calls.last() else { return 0 };
        let arguments = call.arguments.iter().zip(&self.callable(call.callee).parameters);
        arguments
            .filter(|(_, parameter)| parameter.passing == Passing::Mishaps)
            .filter_map(|(argument, parameter)| {
                let (Value::Collection(_, items), plain) = (argument, self.plain_item(parameter.shape)?)
                else {
                    return None;
                };
                Some(items.iter().filter(|item| **item != plain).count())
            })
            .sum()
    }
}
