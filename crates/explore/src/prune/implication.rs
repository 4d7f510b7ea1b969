//! Following a run, and asking at its merge points whether its state implies a condition.

use std::cell::OnceCell;
use std::time::Instant;

use pathcomb_model::pruning::{Flow, MergePoint, Note, Reading, StateView};
use pathcomb_model::{Observer, Step};
use pathcomb_solver::{Answer, Effort, Memory, Query, Solver};
use pathcomb_term::{Arena, Assignment, Term};
use rustc_hash::FxHashMap;

use super::condition::{Atom, Condition};
use super::substitute::{Substitution, locations};
use super::{ErrorSite, Pruner};

/// How many implications one run may put to the solver.
const MAX_QUERIES: u32 = 12;

/// What following a run has shown.
#[derive(Default)]
pub(crate) struct Sighting {
    /// The cut from which it has notes.
    pub(super) first_cut: usize,
    pub(super) notes: Vec<Note>,
    /// The cut at which it was pruned, and the condition that it met there.
    pub merged: Option<(usize, Condition)>,
}

pub(crate) struct Follower<'a> {
    pub pruner: &'a mut Pruner,
    pub solver: &'a mut Solver,
    pub memory: &'a mut Memory,
    /// The values of the run's inputs.
    pub inputs: &'a dyn Fn() -> Assignment,
    pub is_found: &'a dyn Fn(ErrorSite) -> bool,
    pub deadline: Option<Instant>,
    pub first_cut: Option<usize>,
    pub sighting: Sighting,
    pub assignment: OnceCell<Assignment>,
    pub queries: u32,
}

impl Observer for Follower<'_> {
    fn first_cut(&self) -> Option<usize> {
        self.first_cut
    }

    fn at_merge_point(&mut self, point: &MergePoint<'_>, state: &mut dyn StateView) -> Flow {
        let Some(kept) = self.pruner.conditions.get(&point.key).cloned() else { return Flow::Continue };
        let met = kept.iter().rev().find_map(|condition| self.meet(condition, point.steps, state));
        self.sighting.merged = met.map(|condition| (point.cut, condition));
        if self.sighting.merged.is_some() { Flow::Stop } else { Flow::Continue }
    }

    fn take_notes(&mut self, notes: Vec<Note>) {
        (self.sighting.first_cut, self.sighting.notes) = (self.first_cut.unwrap_or(1), notes);
    }
}

impl Follower<'_> {
    /// The condition as this state meets it, with the readings and the cores of this path.
    fn meet(
        &mut self,
        condition: &Condition,
        steps: &[Step],
        state: &mut dyn StateView,
    ) -> Option<Condition> {
        let mut differs = |&(var, reading): &(_, Reading)| state.read(var) != Some(reading);
        if condition.pins.get(condition.telling_pin.get()).is_some_and(&mut differs) {
            return None;
        }
        let is_needed = |atom: &&Atom| !self.pruner.level.ignores(atom.error, self.is_found);
        let mut atoms: Vec<Atom> = condition.atoms.iter().filter(is_needed).cloned().collect();
        self.pruner.work += 1 + atoms.len() as u64 / 2;
        let needed = locations(state.arena(), atoms.iter().map(|atom| atom.term));
        let readings: FxHashMap<_, _> =
            needed.into_iter().map(|var| Some((var, state.read(var)?))).collect::<Option<_>>()?;
        let (mut substitution, mut open) = (Substitution::default(), Vec::new());
        for (index, atom) in atoms.iter_mut().enumerate() {
            let term = substitution
                .apply(state.arena(), atom.term, &mut |arena, var| Some(readings.get(&var)?.term(arena)))?;
            match state.reasons(term) {
                Some(reasons) => atom.core = reasons,
                None if state.holds(term) => open.push((index, term)),
                None => return None,
            }
        }
        let mut differs = |&(var, reading): &(_, Reading)| state.read(var) != Some(reading);
        let telling = condition.pins.iter().position(&mut differs);
        self.pruner.work += substitution.work() + telling.unwrap_or(condition.pins.len()) as u64 / 16;
        if let Some(index) = telling {
            condition.telling_pin.set(index);
            return None;
        }
        if !open.is_empty() {
            let terms: Vec<Term> = open.iter().map(|&(_, term)| term).collect();
            let core = self.prove(state.arena(), steps, &terms)?;
            open.iter().for_each(|&(index, _)| atoms[index].core.clone_from(&core));
        }
        Some(Condition {
            pins: condition.pins.clone(),
            atoms,
            readings,
            paths: condition.paths,
            ..Condition::default()
        })
    }

    /// The conditions of the path that imply all the terms.
    fn prove(&mut self, arena: &mut Arena, steps: &[Step], terms: &[Term]) -> Option<Vec<Term>> {
        let all = arena.all(terms);
        // What other paths did not imply, this one seldom does.
        let failures = self.pruner.unproven.entry(all).or_default();
        *failures += 1;
        if !failures.is_power_of_two() || self.queries >= MAX_QUERIES {
            return None;
        }
        self.queries += 1;
        let literal = |step: &Step| match *step {
            Step::Branch(branch) => Some(arena.literal(branch.condition, branch.taken)),
            Step::Assume(condition) => Some(condition),
            Step::Touch(_) => None,
        };
        let path: Vec<Term> = steps.iter().filter_map(literal).collect();
        let (goal, parent) = (arena.not(all), self.assignment.get_or_init(self.inputs));
        let query = Query { path: &path, goal, parent, effort: Effort::Quick, deadline: self.deadline };
        let work = self.memory.counters().work;
        let answer = self.solver.solve(arena, self.memory, &query);
        let spent = self.memory.counters().work - work;
        self.pruner.work += spent;
        self.pruner.solver_work += spent;
        // A solver that cannot be used is reported by the next query of the search itself.
        let Ok(Answer::Unsat(mut core)) = answer else { return None };
        self.pruner.unproven.remove(&all);
        core.retain(|&reason| reason != goal);
        Some(core)
    }
}
