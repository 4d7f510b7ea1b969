//! The guesses that one case makes.

use pathcomb_model::{Case, Family, Shape, ShapeId, SlotId, Value};

use crate::inputs::{LOOSE, Layout, Space};

/// The candidate chosen for each slot, so that all values of one unknown type agree within a case.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Typing(Vec<(SlotId, u32)>);

impl Typing {
    pub fn of(space: &Space, case: &Case, layout: &Layout) -> Typing {
        let mut typing = Typing::default();
        for (slot, index) in choices(space, case, layout) {
            // A null says nothing about the type of its neighbours.
            let shape = space.slots[slot.index()]
                .candidates
                .get(index as usize)
                .map(|found| space.shape(found.shape));
            if !matches!(shape, Some(Shape::Constant(_))) {
                typing.choose(slot, || index);
            }
        }
        typing
    }

    /// The slot's candidate, which `pick` gives the first time.
    pub fn choose(&mut self, slot: SlotId, pick: impl FnOnce() -> u32) -> u32 {
        self.0.iter().find(|(known, _)| *known == slot).map(|&(_, index)| index).unwrap_or_else(|| {
            let index = pick();
            self.0.push((slot, index));
            index
        })
    }

    pub fn set(&mut self, slot: SlotId, index: u32) {
        self.0.retain(|(known, _)| *known != slot);
        self.0.push((slot, index));
    }

    /// Whether a candidate has been chosen for this unknown.
    pub fn covers(&self, space: &Space, unknown: ShapeId) -> bool {
        self.0.iter().any(|&(slot, _)| space.slot_of(unknown) == Some(slot))
    }
}

/// How far a case rests on types that the user never gave.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guesses {
    choices: Vec<(SlotId, u32)>,
    /// Those that the run put to the test. An empty container passes for almost any other.
    tested: Vec<(SlotId, u32)>,
    /// It goes against a declared type, or holds a value for a shape that has none.
    pub is_ill_typed: bool,
    /// It has a value that only looks like what was asked for: a ready-made function, a namespace, or another
    /// call's container, whose items may be of any type.
    pub has_stand_in: bool,
    pub has_null: bool,
    /// An object refers to one that encloses it, which few structures allow.
    pub has_cycle: bool,
    /// It passes a function that always returns the same, as most do not.
    pub has_fixed_function: bool,
}

impl Guesses {
    pub fn of(space: &Space, case: &Case, layout: &Layout) -> Guesses {
        let mut guesses = Guesses { choices: choices(space, case, layout).collect(), ..Guesses::default() };
        guesses.choices.sort_unstable();
        guesses.choices.dedup();
        for (index, position) in layout.positions.iter().enumerate() {
            match (layout.value(case, index), space.shape(position.shape)) {
                (Value::Choice(LOOSE, _), _) => guesses.is_ill_typed = true,
                (Value::Choice(candidate, inner), &Shape::Unknown(slot)) => {
                    if inner.chosen().length() != Some(0) && !guesses.tested.contains(&(slot, *candidate)) {
                        guesses.tested.push((slot, *candidate));
                    }
                    guesses.has_null |=
                        space.null.is_some_and(|null| *inner.chosen() == Value::Constant(null));
                }
                (Value::Constant(constant), shape) => {
                    guesses.is_ill_typed |= !matches!(shape, Shape::Constant(_));
                    let is_chosen = position
                        .parent
                        .is_some_and(|parent| space.alternatives(layout.positions[parent].shape) > 0);
                    guesses.has_stand_in |= is_chosen
                        && space.ty(space.program.constants[constant.index()].ty).family == Family::Function;
                }
                (Value::Alias(path), Shape::Object(_)) => {
                    guesses.has_cycle |=
                        layout.find(*path).is_some_and(|referent| layout.positions[referent].end > index);
                }
                (Value::Alias(path), Shape::Collection { .. } | Shape::Map { .. } | Shape::Record { .. }) => {
                    guesses.has_stand_in |= layout.find(*path).is_none();
                }
                (Value::Record { ty, .. }, _) => {
                    guesses.has_stand_in |= space.ty(*ty).family == Family::Namespace;
                    guesses.has_fixed_function |= space.ty(*ty).family == Family::Function;
                }
                _ => {}
            }
        }
        guesses
    }

    pub fn is_any(&self) -> bool {
        !self.choices.is_empty() || self.is_ill_typed || self.has_stand_in
    }

    /// How many guesses are neither the best for their slot nor named by the user's code.
    pub fn doubts(&self, space: &Space) -> u64 {
        let is_doubtful = |&&(slot, index): &&(SlotId, u32)| {
            let slot = &space.slots[slot.index()];
            slot.standing(index) < 1.0
                && !slot.candidates.get(index as usize).is_some_and(|found| found.is_named)
        };
        self.choices.iter().filter(is_doubtful).count() as u64
    }

    pub fn record(&self, space: &mut Space, has_returned: bool) {
        for &(slot, index) in &self.tested {
            if let Some(candidate) = space.slots[slot.index()].candidates.get_mut(index as usize) {
                candidate.record(has_returned);
            }
        }
    }
}

fn choices(space: &Space, case: &Case, layout: &Layout) -> impl Iterator<Item = (SlotId, u32)> {
    layout.positions.iter().enumerate().filter_map(|(index, position)| {
        let slot = space.slot_of(position.shape)?;
        if let Value::Choice(candidate, _) = layout.value(case, index) {
            Some((slot, *candidate))
        } else {
            None
        }
    })
}
