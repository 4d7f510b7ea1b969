//! Aliases: what a position may refer to, and how to keep them valid through edits.

use pathcomb_model::{CallKind, Case, Family, Outcome, Passing, Path, Trace, Value};

use super::{Builder, Layout, Space};
use crate::types::Typing;

impl Layout {
    pub fn allows_alias(&self, space: &Space, case: &Case, index: usize) -> bool {
        self.positions[index].ambient.is_none()
            && (space.program.traits.allows_aliases
                || self.positions[self.outermost_choice(case, index)].is_receiver(space))
    }

    /// The paths that an alias at this position could name, in the order of building.
    pub fn referents(&self, space: &Space, case: &Case, index: usize) -> Vec<Path> {
        let position = &self.positions[index];
        if !self.allows_alias(space, case, index) {
            return Vec::new();
        }
        let results = case.calls[..position.call]
            .iter()
            .filter(|call| space.result_type(call.callee).is_some_and(|ty| space.admits(position.shape, ty)));
        let closes_cycles = || {
            let argument = &self.positions[self.outermost_choice(case, index)];
            argument.parent.is_some()
                && argument.parameter(space).is_some_and(|parameter| {
                    parameter.stored_as.is_some() || parameter.passing == Passing::Assigned
                })
        };
        let built = self.positions[..index].iter().filter(|other| {
            let Some(ty) = other.shareable else { return false };
            let is_object = space.ty(ty).family == Family::Object;
            let fits = if is_object {
                space.admits(position.shape, ty)
            } else {
                space.shape(other.shape) == space.shape(position.shape)
            };
            fits && (other.end <= index || is_object && closes_cycles())
        });
        results.map(|call| Path::result(call.id)).chain(built.map(|other| other.path)).collect()
    }
}

impl Space {
    /// Points each alias that an edit has left dangling at something else, or replaces it with a value.
    pub fn mend_aliases(&self, case: &mut Case) {
        let mut has_aliases = false;
        case.visit(|_, value| has_aliases |= matches!(value, Value::Alias(_)));
        if !has_aliases {
            return;
        }
        let mut layout = Layout::of(self, case);
        let mut index = 0;
        while index < layout.len() {
            if let Value::Alias(path) = *layout.value(case, index) {
                let referents = layout.referents(self, case, index);
                if !referents.contains(&path) {
                    let mended = match referents.last() {
                        Some(&other) => Value::Alias(other),
                        None => Builder::new(self, Typing::of(self, case, &layout))
                            .value(layout.positions[index].shape),
                    };
                    *layout.value_mut(case, index) = mended;
                    layout = Layout::of(self, case);
                }
            }
            index += 1;
        }
    }

    /// Whether a call was handed an earlier result of a type that its parameter does not take, such as a null.
    pub fn passes_unfit_result(&self, case: &Case, layout: &Layout, trace: &Trace) -> bool {
        let last = if trace.outcome == Outcome::Returned { case.calls.len() } else { trace.results.len() };
        case.calls.iter().zip(&trace.results).any(|(call, &actual)| {
            if self.callable(call.callee).kind == CallKind::Constructor {
                return false;
            }
            let alias = Value::Alias(Path::result(call.id));
            layout.positions.iter().enumerate().any(|(index, position)| {
                position.call <= last
                    && *layout.value(case, index) == alias
                    && !actual.is_some_and(|ty| self.admits(position.shape, ty))
            })
        })
    }
}
