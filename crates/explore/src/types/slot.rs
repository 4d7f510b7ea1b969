//! An unknown type: the evidence about it, the guesses, and how each has fared.

use std::collections::BTreeMap;

use pathcomb_model::{Hop, Shape, ShapeId, SlotId};

use super::Protocol;
use crate::inputs::Space;

/// The prior of a shape that the user's own code or examples suggest. A full match of the protocol has at most 1.
const SUGGESTED: f32 = 3.0;
/// The prior of a guess that later evidence speaks against.
const REFUTED: f32 = 0.002;
/// Guesses below this share of the best one are not worth linking other values to.
const PLAUSIBLE: f32 = 0.02;

#[derive(Clone, Debug, Default)]
pub(crate) struct Slot {
    pub protocol: Protocol,
    /// Cases refer to these by index, so none is ever removed.
    pub candidates: Vec<Candidate>,
    /// How deep inside a parameter it is.
    pub depth: u32,
    /// Whether it stands in for a type that the user declared.
    pub is_loose: bool,
    pub(super) parts: BTreeMap<Part, ShapeId>,
}

/// A part of a guessed container that has an unknown type of its own.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Items,
    Keys,
    Values,
    Field(Hop),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub shape: ShapeId,
    pub prior: f32,
    /// Whether the user's code names this type for the value, in a test or an example.
    pub is_named: bool,
    runs: u32,
    returns: u32,
}

impl Candidate {
    pub fn weight(&self) -> f32 {
        self.prior * (0.05 + (self.returns as f32 + 0.5) / (self.runs as f32 + 1.0))
    }

    pub fn record(&mut self, has_returned: bool) {
        self.runs = self.runs.saturating_add(1);
        self.returns = self.returns.saturating_add(has_returned.into());
    }
}

impl Slot {
    /// The index of the likeliest candidate.
    pub fn best(&self) -> u32 {
        let weights = self.candidates.iter().map(Candidate::weight).zip(0..);
        weights
            .reduce(|best, other| if other.0 > best.0 { other } else { best })
            .map_or(0, |(_, index)| index)
    }

    /// A candidate's weight as a share of the best one's.
    pub fn standing(&self, index: u32) -> f32 {
        let weight = |index: u32| self.candidates.get(index as usize).map_or(0.0, Candidate::weight);
        weight(index) / weight(self.best())
    }

    fn candidate(&mut self, shape: ShapeId) -> &mut Candidate {
        let index =
            self.candidates.iter().position(|candidate| candidate.shape == shape).unwrap_or_else(|| {
                self.candidates.push(Candidate {
                    shape,
                    prior: REFUTED,
                    is_named: false,
                    runs: 0,
                    returns: 0,
                });
                self.candidates.len() - 1
            });
        &mut self.candidates[index]
    }
}

impl Space {
    /// Gives each unknown of the program its first guesses.
    pub(crate) fn open_declared_slots(&mut self) {
        let declared = self.program.shapes.iter().filter_map(|shape| match shape {
            Shape::Unknown(slot) => Some(slot.index() + 1),
            _ => None,
        });
        let count = declared.max().unwrap_or(0);
        self.slots.resize(count, Slot::default());
        for slot in (0..count).map(SlotId::at) {
            for shape in self.program.suggestions.get(&slot).cloned().unwrap_or_default() {
                let shape = self.intern(self.shape(shape).clone());
                if *self.shape(shape) != Shape::Unknown(slot) {
                    self.suggest(slot, shape);
                }
            }
            self.rerank(slot);
        }
    }

    pub fn new_unknown(&mut self, depth: u32) -> ShapeId {
        let slot = SlotId::at(self.slots.len());
        self.slots.push(Slot { depth, ..Slot::default() });
        self.rerank(slot);
        self.intern(Shape::Unknown(slot))
    }

    pub fn slot_of(&self, shape: ShapeId) -> Option<SlotId> {
        match self.shape(shape) {
            Shape::Unknown(slot) => Some(*slot),
            _ => None,
        }
    }

    /// Lets the search set a parameter's declared shape aside, and gives the unknown that takes its place.
    pub fn loosen(&mut self, shape: ShapeId) -> Option<ShapeId> {
        if self.slot_of(shape).is_some() || !self.program.traits.doubts_declarations {
            return None;
        }
        if !self.loosened.contains_key(&shape) {
            let unknown = self.new_unknown(0);
            let slot = self.slot_of(unknown)?;
            self.slots[slot.index()].is_loose = true;
            self.loosened.insert(shape, unknown);
        }
        self.loosened.get(&shape).copied()
    }

    /// Notes that the user's code or examples give the slot this shape.
    pub fn suggest(&mut self, slot: SlotId, shape: ShapeId) {
        let slot = &mut self.slots[slot.index()];
        let earlier = slot.candidates.iter().filter(|candidate| candidate.prior > 1.0).count();
        let candidate = slot.candidate(shape);
        candidate.prior = candidate.prior.max(1.1 + (SUGGESTED - 1.1) / (1 + earlier) as f32);
        candidate.is_named = true;
    }

    /// Adds evidence, and says whether it was news.
    pub fn inform(&mut self, slot: SlotId, evidence: &Protocol) -> bool {
        let is_news = self.slots[slot.index()].protocol.merge(evidence);
        if is_news {
            self.rerank(slot);
        }
        is_news
    }

    pub fn is_plausible(&self, shape: ShapeId, alternative: u32) -> bool {
        self.slot_of(shape).is_none_or(|slot| self.slots[slot.index()].standing(alternative) >= PLAUSIBLE)
    }

    fn rerank(&mut self, id: SlotId) {
        let proposals = self.propose(id);
        let slot = &mut self.slots[id.index()];
        for candidate in slot.candidates.iter_mut().filter(|candidate| candidate.prior <= 1.0) {
            candidate.prior = REFUTED;
        }
        for proposal in proposals {
            let candidate = slot.candidate(proposal.shape);
            candidate.prior = candidate.prior.max(proposal.prior.min(1.0));
            candidate.is_named |= proposal.is_named;
        }
    }
}
