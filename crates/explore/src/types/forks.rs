//! Where scouts go, and which fork on a type is taken next.

use std::collections::BTreeMap;
use std::rc::Rc;

use fastrand::Rng;
use pathcomb_model::{Case, Hint, SlotId, Value};
use rustc_hash::FxHashSet;

use super::{Protocol, Typing};
use crate::inputs::{Builder, LOOSE, Layout, Space};

/// A copy of the case with scouts in place of guessed values: all the outermost ones, or those of one slot.
/// None if the case guesses nothing.
pub(crate) fn send_scouts(space: &Space, case: &Case, seed: u32, rng: &mut Rng) -> Option<Case> {
    let layout = Layout::of(space, case);
    let unknown_at = |index: usize| {
        let shape = layout.positions[index].shape;
        space.slot_of(space.loosened.get(&shape).copied().unwrap_or(shape))
    };
    let open: Vec<usize> = (0..layout.len()).filter(|&index| unknown_at(index).is_some()).collect();
    let is_unscouted = |&&index: &&usize| {
        unknown_at(index).is_some_and(|slot| space.slots[slot.index()].protocol.evidence() == 0)
    };
    let unscouted: Vec<usize> = open.iter().filter(is_unscouted).copied().collect();
    let choices = if unscouted.is_empty() || rng.bool() { &open } else { &unscouted };
    let only = unknown_at(*rng.choice(choices)?).filter(|_| seed != 0 && rng.u8(..3) != 0);
    let mut scouted = case.clone();
    let mut next = 0;
    for index in open {
        let position = &layout.positions[index];
        let is_declared = space.slot_of(position.shape).is_none();
        let is_omitted = *layout.value(case, index) == Value::Omitted;
        let is_wanted = match only {
            Some(slot) => unknown_at(index) == Some(slot),
            None => !(is_declared || is_omitted) || seed != 0 && rng.bool(),
        };
        if index >= next && is_wanted {
            let scout = Value::Scout(if seed == 0 { 0 } else { rng.u32(..) });
            *layout.value_mut(&mut scouted, index) =
                if is_declared { Value::Choice(LOOSE, Box::new(scout)) } else { scout };
            next = position.end;
        }
    }
    space.mend_aliases(&mut scouted);
    (next > 0).then_some(scouted)
}

/// A run with scouts, waiting to be repeated with one of the types that were ranked after it.
#[derive(Clone, Debug)]
pub(crate) struct DelayedFork {
    scouted: Rc<Case>,
    slot: SlotId,
    candidate: u32,
    merit: f32,
}

impl DelayedFork {
    /// The run's case with the fork's type, and the best guess for every other scout.
    pub fn case(&self, space: &Space, fill: usize) -> Case {
        let layout = Layout::of(space, &self.scouted);
        let mut builder = Builder::new(space, self.typing(space)).filled(fill);
        let mut case = Case::clone(&self.scouted);
        let mut next = 0;
        for (index, position) in layout.positions.iter().enumerate() {
            let is_replaced = match layout.value(&self.scouted, index) {
                Value::Scout(_) => true,
                Value::Choice(..) => space.slot_of(position.shape) == Some(self.slot),
                _ => false,
            };
            if index >= next && is_replaced {
                *layout.value_mut(&mut case, index) = builder.value(position.shape);
                next = position.end;
            }
        }
        space.mend_aliases(&mut case);
        case
    }

    /// Whether its type is good enough to be worth a traced run, whatever the untraced ones reach.
    pub fn is_likely(&self, space: &Space) -> bool {
        let slot = &space.slots[self.slot.index()];
        !slot.is_loose && slot.standing(self.candidate) >= 0.1
    }

    pub fn typing(&self, space: &Space) -> Typing {
        let mut typing = Typing::of(space, &self.scouted, &Layout::of(space, &self.scouted));
        typing.set(self.slot, self.candidate);
        typing
    }
}

/// The delayed forks of one target.
#[derive(Default)]
pub(crate) struct Forks {
    waiting: BTreeMap<SlotId, Vec<DelayedFork>>,
    offered: FxHashSet<(SlotId, u32, usize)>,
    /// The slot that had its turn last.
    last: Option<SlotId>,
}

impl Forks {
    /// Learns from a run with scouts, which reached `covered` points, `uncovered` of them beyond all real runs.
    /// Says whether any hint was news.
    pub fn learn(
        &mut self,
        space: &mut Space,
        scouted: Case,
        hints: &[Hint],
        covered: usize,
        uncovered: usize,
    ) -> bool {
        let layout = Layout::of(space, &scouted);
        let mut reports: BTreeMap<SlotId, Protocol> = BTreeMap::new();
        for hint in hints {
            if let Some(slot) =
                layout.find(hint.scout).and_then(|index| space.slot_of(layout.positions[index].shape))
            {
                reports.entry(slot).or_default().record(&hint.route, &hint.usage);
            }
        }
        let scouted = Rc::new(scouted);
        let mut is_news = false;
        for (slot, report) in reports {
            is_news |= space.inform(slot, &report);
            let merit = (1 + report.evidence()) as f32 * (1 + covered) as f32 * (1 + 4 * uncovered) as f32;
            self.offer(space, &scouted, slot, merit);
        }
        is_news
    }

    fn offer(&mut self, space: &Space, scouted: &Rc<Case>, slot: SlotId, merit: f32) {
        // A type is worth another fork whenever more has become known about its parts.
        let evidence = space.slots[slot.index()].protocol.evidence();
        for candidate in 0..space.slots[slot.index()].candidates.len() as u32 {
            let waiting = self.waiting.entry(slot).or_default();
            let fork = DelayedFork { scouted: scouted.clone(), slot, candidate, merit };
            match waiting.iter_mut().find(|other| other.candidate == candidate) {
                Some(other) if other.merit < merit => *other = fork,
                None if self.offered.insert((slot, candidate, evidence)) => waiting.push(fork),
                _ => {}
            }
        }
    }

    /// Slots take turns. Within one, the best-ranked type after the best-informed, farthest-reaching run goes first.
    pub fn next(&mut self, space: &Space) -> Option<DelayedFork> {
        for (slot, forks) in &mut self.waiting {
            forks.retain(|fork| space.slots[slot.index()].candidates[fork.candidate as usize].prior >= 0.01);
        }
        self.waiting.retain(|_, forks| !forks.is_empty());
        let slot =
            *self.waiting.keys().find(|&&slot| Some(slot) > self.last).or(self.waiting.keys().next())?;
        self.last = Some(slot);
        let forks = self.waiting.get_mut(&slot)?;
        let rating =
            |fork: &DelayedFork| fork.merit * space.slots[slot.index()].standing(fork.candidate).powi(2);
        let best = (0..forks.len()).max_by(|&a, &b| rating(&forks[a]).total_cmp(&rating(&forks[b])))?;
        Some(forks.swap_remove(best))
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.values().all(Vec::is_empty)
    }
}
