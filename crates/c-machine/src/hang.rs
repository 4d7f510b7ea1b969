//! Ends runs that go on too long, and proves a hang where a loop comes back to a state that it has had.

use std::time::Instant;

use pathcomb_c_code::ObjectId;
use pathcomb_model::{FindingKind, Limit, Outcome, SiteId};

use crate::calls::Frame;
use crate::memory::Object;
use crate::{Flow, Machine, Val};

/// The cost at which a run is first suspected.
const FIRST_LOOK: u64 = 4_000;
/// The most cost between two looks at the clock.
const CLOCK_PERIOD: u64 = 1 << 20;
/// How often all of memory is compared with one snapshot.
const MAX_COMPARISONS: u32 = 64;

#[derive(Clone, Default)]
pub(crate) struct Vigil {
    /// The cost at which [`Machine::keep_watch`] wants to be called.
    pub next: u64,
    next_look: u64,
    look: Option<Look>,
    /// The site of the outermost loop that turned during the last look.
    outermost: Option<((usize, u32), SiteId)>,
}

/// A state at the end of a loop's turn.
#[derive(Clone)]
struct Look {
    frames: Vec<Frame>,
    registers: Vec<Val>,
    objects: Vec<(ObjectId, Object)>,
    until: u64,
    comparisons: u32,
}

impl Vigil {
    pub fn new(budget: u64) -> Vigil {
        let first = FIRST_LOOK.min(budget / 2);
        Vigil { next: first, next_look: first, ..Vigil::default() }
    }

    /// For a call by a case or by a model, whose own progress is in no frame. An equal state in it is no repetition.
    pub fn look_away(&mut self) {
        self.look = None;
    }
}

impl Machine {
    /// Called before a call, or before a jump back to `target`.
    pub(crate) fn keep_watch(&mut self, target: Option<u32>) -> Flow<()> {
        if let Some(target) = target {
            self.look_for_repetition(target)?;
        }
        if self.cost > self.watch.budget {
            let site = self.vigil.outermost.map_or(self.site(), |(_, site)| site);
            return Err(self.end(Outcome::Overran { site, limit: Limit::Steps }));
        }
        if self.vigil.look.is_none() && self.vigil.next_look > self.cost {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(self.overrun(Limit::Time));
            }
            self.vigil.next = self.vigil.next_look.min(self.cost + CLOCK_PERIOD).min(self.watch.budget + 1);
        } else if self.vigil.look.is_none() && self.cost > 2 * self.vigil.next_look {
            // Recursion has no turns to look at.
            self.vigil.next_look = 2 * self.cost;
        }
        Ok(())
    }

    fn look_for_repetition(&mut self, target: u32) -> Flow<()> {
        if self.vigil.look.is_none() && self.cost < self.vigil.next_look {
            return Ok(());
        }
        let (first, turn) = (self.code.constants.len(), ((self.frames.len(), target), self.site()));
        let Some(mut look) = self.vigil.look.take() else {
            let changed = self.memory.ledger.changed.iter();
            let size: usize = changed.clone().map(|&id| 100 + self.memory.get(id).bytes.len()).sum();
            self.vigil.next_look =
                (4 * self.cost).min(self.watch.budget / 4 * 3).max(self.cost + self.cost / 2);
            self.vigil.outermost = Some(turn);
            // A look must cost little beside the run so far.
            self.vigil.look = (size as u64 <= 4 * self.cost).then(|| Look {
                frames: self.frames.clone(),
                registers: self.registers[first..self.top()].to_vec(),
                objects: changed.map(|&id| (id, self.memory.get(id).clone())).collect(),
                until: self.cost + self.cost / 4,
                comparisons: 0,
            });
            return Ok(());
        };
        self.vigil.outermost = self.vigil.outermost.min(Some(turn));
        let registers = &self.registers[first..self.top()];
        let is_alike = |(old, new): (&Val, &Val)| {
            old.bits == new.bits && self.extras.of(*old).high == self.extras.of(*new).high
        };
        if self.frames.last() == look.frames.last()
            && look.registers.iter().zip(registers).rev().all(is_alike)
            && self.frames == look.frames
        {
            look.comparisons += 1;
            let now = |id: &ObjectId| self.memory.get(*id);
            let has_same_bytes =
                |(id, old): &(ObjectId, Object)| old.bytes == now(id).bytes && old.life == now(id).life;
            if look.objects.len() == self.memory.ledger.changed.len()
                && look.objects.iter().all(has_same_bytes)
            {
                let has_same_terms = look.objects.iter().all(|(id, old)| old.marks == now(id).marks);
                if !has_same_terms || look.registers != registers {
                    self.lose("a loop that repeats its values but not its terms");
                }
                self.recorder.unknown();
                let site = self.vigil.outermost.map_or(turn.1, |(_, site)| site);
                let message = "the loop never ends: it comes back to a state that it has had".to_owned();
                return Err(self.fail_at(site, FindingKind::Hang, message));
            }
        }
        self.vigil.look = (self.cost < look.until && look.comparisons < MAX_COMPARISONS).then_some(look);
        Ok(())
    }
}
