//! The chain of stages, from the cheapest to the SMT solver.

use std::time::Instant;

use pathcomb_term::{Arena, Evaluator, Sort, Term};
use rustc_hash::FxHashSet;

use crate::circuit::Circuit;
use crate::conditions::Id;
use crate::fast::intervals::Intervals;
use crate::features::is_machine;
use crate::slice::Slice;
use crate::smt::Backend;
use crate::task::{GATES_PER_MICROSECOND, Task};
use crate::{Answer, Memory, Program, Query, Reason, SolverError};

const LONG_SLICE: usize = 32;
const MAX_WIDENINGS: usize = 3;

/// Answers queries. It owns one solver process, which starts when a query first needs it and again
/// after a kill. Use one for each thread; targets can share it.
pub struct Solver {
    backend: Backend,
}

impl Solver {
    /// Starts nothing yet.
    pub fn new(program: Program) -> Solver {
        Solver { backend: Backend::new(program) }
    }

    /// Starts the program and returns its name and version, such as `Z3 5.5.0`.
    pub fn version(&mut self) -> Result<String, SolverError> {
        self.backend.version()
    }

    /// Makes later answers independent of what this solver was asked before, for a few milliseconds.
    ///
    /// That happens unasked when the [`Memory`] changes. Call it wherever a target could have moved to
    /// another thread, so that its answers are the same whether it did or not.
    pub fn reset(&mut self) {
        self.backend.reset();
    }

    /// Spares most of the resets for a change of [`Memory`], where answers need not be repeatable.
    pub fn set_hurried(&mut self, is_hurried: bool) {
        self.backend.is_hurried = is_hurried;
    }

    /// Answers a query whose conditions are Boolean terms of `arena`.
    pub fn solve(
        &mut self,
        arena: &mut Arena,
        memory: &mut Memory,
        query: &Query<'_>,
    ) -> Result<Answer, SolverError> {
        let started = Instant::now();
        let checks = self.backend.checks();
        let answer = self.answer(arena, memory, query)?;
        let counters = &mut memory.counters;
        counters.solver_calls += u64::from(self.backend.checks() != checks);
        counters.queries += 1;
        counters.work += std::mem::take(&mut memory.conditions.tables.work) / GATES_PER_MICROSECOND / 4;
        counters.work += 2 + query.path.len() as u64 / 16;
        counters.time += started.elapsed();
        match answer {
            Answer::Sat(_) => counters.sat += 1,
            Answer::Unsat(_) => counters.unsat += 1,
            Answer::Unknown(_) => counters.unknown += 1,
        }
        Ok(answer)
    }

    fn answer(
        &mut self,
        arena: &mut Arena,
        memory: &mut Memory,
        query: &Query<'_>,
    ) -> Result<Answer, SolverError> {
        if query.path.iter().chain([&query.goal]).any(|&term| arena.sort(term) != Sort::Bool) {
            return Ok(Answer::Unknown(Reason::Unsupported));
        }
        let all = match memory.slicer.normalise(arena, &mut memory.conditions, query) {
            Ok(all) => all,
            Err(core) => return Ok(memory.unsat(&core)),
        };
        let slice = memory.slicer.slice(arena, &memory.conditions, &all, query.parent);
        if slice.members.len() >= LONG_SLICE
            && let Some(answer) = self.answer_nearby(arena, memory, query, &slice)?
        {
            return Ok(answer);
        }
        self.answer_slice(arena, memory, query, slice)
    }

    /// A length or a checksum ties all of a long path together, though a change to one byte leaves most of it be.
    /// So a few conditions are solved, and those that their model breaks are added.
    fn answer_nearby(
        &mut self,
        arena: &Arena,
        memory: &mut Memory,
        query: &Query<'_>,
        slice: &Slice,
    ) -> Result<Option<Answer>, SolverError> {
        let variables = &memory.conditions.variables;
        if !is_machine(slice.broken.iter().flat_map(|&id| variables.members(memory.conditions[id].variables)))
        {
            return Ok(None);
        }
        let mut near = Slice { members: slice.nearest(&memory.conditions), broken: slice.broken.clone() };
        for _ in 0..MAX_WIDENINGS {
            if 2 * near.members.len() > slice.members.len() {
                break;
            }
            let answer = self.answer_slice(arena, memory, query, near.clone())?;
            let Answer::Sat(changes) = &answer else { return Ok(Some(answer)) };
            let broken = slice.broken_by(arena, &memory.conditions, query.parent, changes);
            if broken.is_empty() {
                return Ok(Some(answer));
            }
            let wanted: FxHashSet<Id> = near.members.iter().copied().chain(broken).collect();
            near.members = slice.members.iter().copied().filter(|id| wanted.contains(id)).collect();
        }
        Ok(None)
    }

    fn answer_slice(
        &mut self,
        arena: &Arena,
        memory: &mut Memory,
        query: &Query<'_>,
        mut slice: Slice,
    ) -> Result<Answer, SolverError> {
        let intervals = match Intervals::new(arena, &memory.conditions, &slice.members) {
            Ok(intervals) => intervals,
            Err(core) => return Ok(memory.unsat(&core)),
        };
        if memory.conditions.variables.has_homonyms() && has_homonyms(arena, query) {
            return Ok(Answer::Unknown(Reason::Unsupported));
        }
        if let Some(changes) = intervals.solve(arena, &memory.conditions, &slice, query.parent) {
            // Each broken condition has one variable. The others hold by the intervals' construction.
            let mut evaluator = Evaluator::new(&changes);
            if slice.broken.iter().all(|&id| evaluator.holds(arena, memory.conditions[id].term)) {
                return Ok(Answer::Sat(changes));
            }
        }
        slice.drop_implied(&memory.conditions, &intervals);
        let key = memory.key(&slice.members);
        if let Some(core) = memory.cache.core(&key) {
            let is_listed = |id: &Id| core.binary_search(&memory.conditions[*id].hash).is_ok();
            let core: Vec<Id> = slice.members.iter().copied().filter(is_listed).collect();
            memory.counters.cache_hits += 1;
            return Ok(memory.unsat(&core));
        }
        let terms: Vec<Term> = slice.members.iter().map(|&id| memory.conditions[id].term).collect();
        let circuit = Circuit::new(arena, &terms, query.parent);
        self.backend.serve(memory.id);
        Task { backend: &mut self.backend, memory, query, slice, terms, key, intervals, circuit }.solve()
    }
}

/// Whether one name has two sorts, which no assignment can express.
fn has_homonyms(arena: &Arena, query: &Query<'_>) -> bool {
    let mut variables = arena.variables(&[query.path, &[query.goal]].concat());
    variables.sort_unstable();
    variables.windows(2).any(|pair| pair[0].0 == pair[1].0)
}
