//! A run's path: the choices that shaped its input, then its own branches.

use pathcomb_model::{BranchKind, Case, Passing, Shape, ShapeId, SiteId, Step, Value};
use pathcomb_term::{Arena, Domain, Sort, Term, Var, mix};

use super::tree::Decision;
use crate::Error;
use crate::inputs::{Layout, Position, Space, picks};

struct PathBuilder<'a> {
    space: &'a Space,
    case: &'a Case,
    layout: Layout,
    arena: &'a mut Arena,
    /// The positions whose choices are on the path already.
    decided: Vec<bool>,
    path: Vec<(Decision, bool)>,
}

/// The decisions of a run with their values, and for each the index of the step that it is, if it is one.
pub(super) type RunPath = (Vec<(Decision, bool)>, Vec<Option<usize>>);

/// The choices in an argument that a maker only stores join the path where the run first read it, so that object
/// graphs grow only where the code looks.
pub(super) fn of_run(
    space: &Space,
    case: &Case,
    steps: &[Step],
    arena: &mut Arena,
) -> Result<RunPath, Error> {
    let layout = Layout::of(space, case);
    let sequence = case
        .calls
        .iter()
        .fold(0, |hash, call| mix(hash, u64::from(call.id.0) << 32 | u64::from(call.callee.0)));
    // Each sequence of calls gets a subtree of its own, through a condition that always holds.
    let name = arena.var(Var::new(sequence, Domain::Count), Sort::Int);
    let mark = Decision::assume(arena.at_least(name, 0));
    let decided = vec![false; layout.len()];
    let mut builder = PathBuilder { space, case, layout, arena, decided, path: vec![(mark, true)] };
    builder.decide_children(0, builder.layout.len());
    let mut origins = Vec::with_capacity(steps.len() + builder.path.len());
    for (index, step) in steps.iter().enumerate() {
        let (decision, taken) = match *step {
            Step::Branch(branch) => (
                Decision { site: branch.site, kind: Some(branch.kind), condition: branch.condition },
                branch.taken,
            ),
            Step::Assume(condition) => (Decision::assume(condition), true),
            Step::Touch(path) => {
                if let Some(index) = builder.layout.find(path) {
                    builder.decide(index);
                }
                continue;
            }
        };
        if builder.arena.sort(decision.condition) != Sort::Bool {
            return Err(Error::DamagedTrace("a condition is not a truth value".to_owned()));
        }
        origins.resize(builder.path.len(), None);
        builder.push(decision, taken);
        origins.resize(builder.path.len(), Some(index));
    }
    origins.resize(builder.path.len(), None);
    Ok((builder.path, origins))
}

impl PathBuilder<'_> {
    /// Decides the outermost positions in a range, but for those that wait to be touched.
    fn decide_children(&mut self, mut index: usize, end: usize) {
        while index < end {
            let position = self.layout.positions[index];
            let is_last_call = position.parent.is_none() && position.call + 1 == self.case.calls.len();
            let waits = position.parameter(self.space).is_some_and(|parameter| parameter.stored_as.is_some());
            if !waits || is_last_call || matches!(self.space.shape(position.shape), Shape::Range(..)) {
                self.decide(index);
            }
            index = position.end;
        }
    }

    fn decide(&mut self, index: usize) {
        if std::mem::replace(&mut self.decided[index], true) {
            return;
        }
        let position = self.layout.positions[index];
        if let Some((options, taken)) = picks(self.space, self.case, &self.layout, index) {
            let choice = self.arena.var(position.path.choice(), Sort::Int);
            for option in 0..=taken.min(options.len() - 2) {
                self.split(position.shape, BranchKind::Model, choice, option, option == taken);
            }
        }
        // The length of a stream is only how far some run has read it, so its items wait to be touched.
        if position.is_stream() {
            return;
        }
        let value = self.layout.value(self.case, index);
        if position.ambient.is_none() {
            self.keep_in_bounds(&position, value);
        }
        let length = match (value, self.space.shape(position.shape)) {
            (Value::Int(_), &Shape::Range(low, high)) => {
                let number = self.arena.var(position.path.int(), Sort::Int);
                let in_range = self.arena.between(number, low, high);
                return self.push(Decision::assume(in_range), true);
            }
            (Value::Collection(_, items), &Shape::Collection { element, .. }) => {
                // Spread items arrive in a new collection, which has no length of its own to branch on.
                let is_spread = position
                    .parameter(self.space)
                    .is_some_and(|parameter| parameter.passing == Passing::Spread);
                (is_spread || self.has_decisions(element, 0)).then_some(items.len())
            }
            (Value::Map(_, entries), &Shape::Map { key, value, .. }) => {
                (self.has_decisions(key, 0) || self.has_decisions(value, 0)).then_some(entries.len())
            }
            _ => None,
        };
        // Which decisions follow depends on the length, so that must be on the path before them.
        if let Some(length) = length {
            let variable = self.arena.var(position.path.length(), Sort::Int);
            for bound in 0..=length {
                self.split(position.shape, BranchKind::Size, variable, bound, bound == length);
            }
        }
        self.decide_children(index + 1, position.end);
    }

    fn keep_in_bounds(&mut self, position: &Position, value: &Value) {
        let condition =
            match (value, self.space.integer_bounds(position.shape), self.space.length_bound(position.shape))
            {
                (Value::Int(_), Some((low, high)), _) => {
                    let number =
                        self.arena.var(self.space.number_at(position.path, position.shape), Sort::Int);
                    self.arena.between(number, low, high)
                }
                (_, _, Some(most)) if value.length().is_some() => {
                    let length = self.arena.var(position.path.length(), Sort::Int);
                    self.arena.at_most(length, most)
                }
                _ => return,
            };
        self.push(Decision::assume(condition), true);
    }

    /// Whether building a value of this shape can add to the path.
    fn has_decisions(&self, shape: ShapeId, depth: u32) -> bool {
        let inner = |shape| depth > 8 || self.has_decisions(shape, depth + 1);
        match self.space.shape(shape) {
            _ if self.space.integer_bounds(shape).is_some() || self.space.length_bound(shape).is_some() => {
                true
            }
            Shape::Bool | Shape::Range(..) | Shape::Choice(_) | Shape::Object(_) => true,
            Shape::Constant(_)
            | Shape::Int
            | Shape::Word(_)
            | Shape::Float
            | Shape::Text(_)
            | Shape::Bytes(_) => false,
            Shape::Collection { element, .. } => inner(*element),
            Shape::Map { key, value, .. } => inner(*key) || inner(*value),
            Shape::Record { fields, .. } => fields.iter().any(|&field| inner(field)),
            Shape::Unknown(slot) => {
                inner(self.space.alternative(shape, self.space.slots[slot.index()].best()))
            }
        }
    }

    fn split(&mut self, shape: ShapeId, kind: BranchKind, variable: Term, bound: usize, holds: bool) {
        // Each shape gets a site of its own, counted down from the top, so that strategies can tell them apart.
        let site = SiteId(SiteId::NONE.0 - 1 - shape.0);
        let condition = self.arena.at_most(variable, bound);
        self.push(Decision { site, kind: Some(kind), condition }, holds);
    }

    fn push(&mut self, decision: Decision, taken: bool) {
        if self.arena.as_const(decision.condition).is_none() {
            self.path.push((decision, taken));
        }
    }
}
