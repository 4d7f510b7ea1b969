//! The later stages of the chain, which work on a circuit.

use std::time::Instant;

use pathcomb_sandbox::interrupt;
use pathcomb_term::{Assignment, Term};

use crate::circuit::Circuit;
use crate::conditions::Id;
use crate::fast::intervals::Intervals;
use crate::fast::sampling::sample;
use crate::fast::search::Search;
use crate::fast::{bounds, numerals, orders, propagation};
use crate::features::{Features, is_machine};
use crate::plan::{Outcome, Plan};
use crate::shrink::shrink;
use crate::slice::Slice;
use crate::smt::Backend;
use crate::{Answer, Effort, Memory, Query, Reason, SolverError};

/// About how many units of a circuit's work take a microsecond.
pub const GATES_PER_MICROSECOND: u64 = 25;
/// How many of the broken conditions are looked at for bounds that refute them.
const MAX_REFUTATIONS: usize = 4;
/// Lengths above these are worth asking the solver to halve. Its own models are the likelier to be wasteful.
const LONG_AFTER_SEARCH: i128 = 64;
const LONG_AFTER_SOLVER: i128 = 11;
const MAX_SHORTENINGS: usize = 6;

/// A slice that takes evaluation to solve.
pub struct Task<'a> {
    pub backend: &'a mut Backend,
    pub memory: &'a mut Memory,
    pub query: &'a Query<'a>,
    pub slice: Slice,
    pub terms: Vec<Term>,
    pub key: Vec<u64>,
    pub intervals: Intervals,
    pub circuit: Circuit<'a>,
}

/// How a slice was settled.
enum Found {
    /// The circuit holds the model.
    Model,
    Core(Vec<Id>),
    Nothing(Reason),
}

impl<'a> Task<'a> {
    pub fn solve(mut self) -> Result<Answer, SolverError> {
        let answer = self.answer();
        self.memory.counters.work += self.circuit.work / GATES_PER_MICROSECOND;
        answer
    }

    fn answer(&mut self) -> Result<Answer, SolverError> {
        if let Some(answer) = self.recall() {
            self.memory.counters.cache_hits += 1;
            return Ok(answer);
        }
        let (found, acceptable_length) = match self.without_solver() {
            Some(found) => (found, LONG_AFTER_SEARCH),
            None => (self.with_solver()?, LONG_AFTER_SOLVER),
        };
        Ok(match found {
            Found::Model => {
                self.shrink();
                for _ in 0..MAX_SHORTENINGS {
                    if !self.plan().shorten(acceptable_length)? {
                        break;
                    }
                    self.shrink();
                }
                self.memory.cache.add_model(&self.key, self.circuit.model());
                self.changes()
            }
            Found::Core(core) => {
                self.memory.cache.add_core(self.memory.key(&core));
                self.memory.unsat(&core)
            }
            Found::Nothing(reason) => Answer::Unknown(reason),
        })
    }

    fn recall(&mut self) -> Option<Answer> {
        let broken = self.memory.conditions[*self.slice.broken.last()?].hash;
        if self.memory.cache.models(&self.key, broken).any(|model| fits(&mut self.circuit, model)) {
            self.shrink();
            return Some(self.changes());
        }
        self.memory.cache.failure(&self.key, self.query.effort).map(Answer::Unknown)
    }

    fn without_solver(&mut self) -> Option<Found> {
        let conditions = &self.memory.conditions;
        match orders::solve(&mut self.circuit, conditions, &self.slice, &self.intervals) {
            orders::Outcome::Unsat(core) => return Some(Found::Core(core)),
            orders::Outcome::Candidate(model) if fits(&mut self.circuit, &model) => {
                return Some(Found::Model);
            }
            _ => {}
        }
        for &id in self.slice.broken.iter().rev().take(MAX_REFUTATIONS) {
            self.circuit.work += self.circuit.size() as u64;
            if let Some(core) = bounds::refute(&self.circuit, conditions, &self.intervals, id) {
                return Some(Found::Core(core));
            }
        }
        let (core, work) =
            propagation::refute(self.circuit.arena, &mut self.memory.conditions, &self.slice.members);
        self.circuit.work += 2 * work;
        if let Some(core) = core {
            return Some(Found::Core(core));
        }
        (self.search(1) || numerals::spell(&mut self.circuit, &self.intervals)).then_some(Found::Model)
    }

    fn with_solver(&mut self) -> Result<Found, SolverError> {
        let features = Features::of(self.circuit.arena, &self.terms);
        // The solver is slow on these, so a longer search pays.
        let is_hard = features.non_linear || features.opaque || features.floats || features.bits;
        if is_hard && self.search(if self.query.effort == Effort::Quick { 8 } else { 200 }) {
            return Ok(Found::Model);
        }
        let is_machine = is_machine(self.circuit.inputs.iter().map(|input| (input.var, input.sort)));
        if is_machine && (features.scrambles || features.opaque) {
            let budget = if self.query.effort == Effort::Quick { 100_000 } else { 4_000_000 };
            if sample(&mut self.circuit, &self.intervals, budget) {
                return Ok(Found::Model);
            }
        }
        Ok(match self.plan().solve(features)? {
            Outcome::Sat => Found::Model,
            Outcome::Unsat { conditions, bounded } => {
                let reasons: Vec<Id> = bounded
                    .iter()
                    .filter_map(|&term| self.intervals.get(term))
                    .flat_map(|it| it.reasons())
                    .collect();
                let is_listed =
                    |id: &Id| reasons.contains(id) || conditions.contains(&self.memory.conditions[*id].term);
                let core: Vec<Id> = self.slice.members.iter().copied().filter(is_listed).collect();
                // The solver can only be wrong to find a contradiction in no conditions.
                if core.is_empty() { Found::Nothing(Reason::Invalid) } else { Found::Core(core) }
            }
            Outcome::Unknown(reason) => Found::Nothing(self.give_up(reason)),
        })
    }

    /// Remembers a failure that would happen again.
    fn give_up(&mut self, reason: Reason) -> Reason {
        let is_late = self.query.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || interrupt::requested() || reason == Reason::Crash {
            return reason;
        }
        let is_timed = reason == Reason::Watchdog && !self.backend.counts_steps();
        let reason = if is_timed { Reason::Effort } else { reason };
        self.memory.cache.add_failure(&self.key, self.query.effort, reason);
        reason
    }

    fn search(&mut self, scale: u64) -> bool {
        let budget = scale * (2500 + 40 * self.circuit.size() as u64);
        Search::new(&self.circuit, &self.intervals).run(&mut self.circuit, budget.min(4_000_000))
    }

    fn shrink(&mut self) {
        let budget = 10_000 + 200 * self.circuit.size() as u64;
        shrink(&mut self.circuit, &self.intervals, budget);
    }

    fn changes(&self) -> Answer {
        let changed = self.circuit.inputs.iter().enumerate().filter_map(|(index, input)| {
            Some((input.var, self.circuit.current(index))).filter(|(_, value)| *value != input.original)
        });
        Answer::Sat(changed.collect())
    }

    fn plan(&mut self) -> Plan<'_, 'a> {
        let counters = &mut self.memory.counters;
        Plan::new(self.backend, counters, &mut self.circuit, &self.intervals, &self.terms, self.query)
    }
}

/// Loads a model, and keeps it if it satisfies the circuit.
fn fits(circuit: &mut Circuit<'_>, model: &Assignment) -> bool {
    let before = circuit.checkpoint();
    circuit.load(model);
    let is_satisfied = circuit.broken() == 0;
    if !is_satisfied {
        circuit.undo(before);
    }
    is_satisfied
}
