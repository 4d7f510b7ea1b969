//! Running cases, and learning from each run.

use std::rc::Rc;
use std::time::Instant;

use pathcomb_model::{
    Branch, BranchKind, Case, Hit, Limit, Loss, NoObserver, Outcome, SiteId, Step, Trace, Watch,
};

use super::Search;
use super::milestones::readiness;
use crate::corpus::Novelty;
use crate::ledger::Goal;
use crate::prune::Sighting;
use crate::run::{Quality, Run};
use crate::symbolic::Attempt;
use crate::{Error, Job};

/// The most statements that any run may execute.
pub(crate) const MAX_BUDGET: u64 = 2_000_000;
const MIN_TRACED_BUDGET: u64 = 10_000;
const MAX_BLOCKED_EFFECTS: usize = 20;

impl Search<'_> {
    /// Runs as many of the cases as the budgets allow, without terms, and pairs each with its trace.
    pub(super) fn execute_all(
        &mut self,
        index: usize,
        mut cases: Vec<Case>,
    ) -> Result<Vec<(Case, Trace)>, Error> {
        let target = &self.targets[index];
        if let Some(most) = self.options.runs {
            cases.truncate(most.saturating_sub(target.tally.runs).try_into().unwrap_or(usize::MAX));
        }
        let watch = self.space.watch(target.budget);
        let started = Instant::now();
        let traces = self.execute_batch(&mut cases, &watch)?;
        self.targets[index].tally.run_time += started.elapsed();
        traces.iter().for_each(|trace| self.count(index, trace));
        Ok(cases.into_iter().zip(traces).collect())
    }

    /// The decisions that a run took on its inputs. It is run again for that, and not counted.
    pub fn decisions(&mut self, run: &Run) -> Result<Vec<Branch>, Error> {
        let watch = Watch { terms: true, ..self.space.watch(2 * run.cost + self.space.paced(500)) };
        let traces = self.execute_batch(&mut [run.case.clone()], &watch)?;
        let decision = |step| match step {
            Step::Branch(branch @ Branch { kind: BranchKind::Code, .. }) => Some(branch),
            _ => None,
        };
        Ok(traces.into_iter().flat_map(|trace| trace.steps).filter_map(decision).collect())
    }

    /// Runs all the cases, or those for which there is time. A run that the deadline cut short is left out.
    pub fn execute_batch(&mut self, cases: &mut [Case], watch: &Watch) -> Result<Vec<Trace>, Error> {
        cases.iter_mut().for_each(|case| self.space.conform(case));
        let mut traces: Vec<Trace> = Vec::with_capacity(cases.len());
        while traces.len() < cases.len() && !self.is_out_of_time() {
            traces.extend(self.executor.execute_all(&cases[traces.len()..], watch)?);
            if traces.last().is_some_and(|trace| self.is_cut_short(trace)) {
                traces.pop();
                break;
            }
            // An executor stops early after a slow run. More of the same would only be slow again.
            if self.options.runs.is_none() {
                break;
            }
        }
        Ok(traces)
    }

    fn is_cut_short(&mut self, trace: &Trace) -> bool {
        let is_timed_out = matches!(trace.outcome, Outcome::Overran { limit: Limit::Time, .. });
        self.has_met_clock |= is_timed_out;
        is_timed_out && (self.is_out_of_time() || (self.options.is_interrupted)())
    }

    /// Runs cases without terms, and queues those that are new for the solver.
    pub(super) fn try_all(&mut self, index: usize, cases: Vec<Case>) -> Result<Novelty, Error> {
        let mut best = Novelty::None;
        // The edges along a find belong to no subtree, so one worker must open them all.
        let traces_finds = self.options.uses_solver && !self.is_confined();
        for (mut case, mut trace) in self.execute_all(index, cases)? {
            if let Some(budget) = self.larger_budget(index, &trace, false) {
                let retried = self.execute(index, &case, &self.space.watch(budget))?;
                if !matches!(retried.outcome, Outcome::Overran { .. }) {
                    trace = retried;
                }
            }
            self.space.grow_streams(&mut case, &trace.extents);
            self.check_blame(&case, &mut trace)?;
            let (run, novelty) = self.observe(index, case, &mut trace, false);
            if novelty > Novelty::Repeated && traces_finds && run.quality() != Quality::Unusable {
                self.targets[run.target].to_trace.push(novelty, &run);
            }

            best = best.max(novelty);
        }
        Ok(best)
    }

    /// Runs a case with terms and adds it to the tree. `known` is its novelty if it has been run before.
    pub(super) fn trace(
        &mut self,
        index: usize,
        mut attempt: Attempt,
        known: Novelty,
    ) -> Result<Novelty, Error> {
        let budget = self.targets[index].budget.max(self.space.paced(MIN_TRACED_BUDGET));
        let watch = Watch { terms: true, ..self.space.watch(budget) };
        self.space.conform(&mut attempt.case);
        let (mut trace, mut sighting) = self.follow(index, &attempt, &watch)?;
        let must_end = !trace.truncated && self.space.program.traits.can_prune;
        let mut tried = 0;
        while let Some(budget) = self.larger_budget(index, &trace, must_end) {
            if std::mem::replace(&mut tried, budget) == budget {
                continue;
            }
            let retried = self.follow(index, &attempt, &Watch { budget, ..watch })?;
            if !matches!(retried.0.outcome, Outcome::Overran { .. }) {
                (trace, sighting) = retried;
                let needed = if self.space.program.traits.can_prune {
                    trace.cost.saturating_mul(2).min(budget)
                } else {
                    0
                };
                self.targets[index].budget = self.targets[index].budget.max(needed);
            }
            // Where the tree has no other path, no later run would get the larger budgets.
            if !must_end || !trace.steps.is_empty() || self.targets[index].symbolic.open() > 0 {
                break;
            }
        }
        if self.is_cut_short(&trace) {
            self.targets[index].symbolic.abandon(&attempt);
            return Ok(Novelty::None);
        }
        self.space.grow_streams(&mut attempt.case, &trace.extents);
        self.check_blame(&attempt.case, &mut trace)?;
        let (run, novelty) = match trace.outcome {
            Outcome::Pruned => (None, self.complete(index, &attempt.case, &trace)?),
            _ => {
                let (run, novelty) = self.observe(index, attempt.case.clone(), &mut trace, true);
                (Some(run), novelty)
            }
        };
        trace.losses.extend(
            self.space
                .untraced_makers(&attempt.case)
                .into_iter()
                .map(|operation| Loss { site: SiteId::NONE, operation }),
        );
        let target = &mut self.targets[index];
        target.tally.traced_runs += 1;
        target.tally.concretised += trace.losses.len() as u64;
        trace.losses.iter().for_each(|loss| target.note_loss(loss));
        if self.space.program.targets[index].has_oracle
            && let Some(run) = run.filter(|run| run.case.calls.len() == 1 && run.is_plain())
        {
            target.paths.add(&run.case, &trace);
        }
        let earned = self.with_context(index, |symbolic, context, _| {
            symbolic.absorb(context, attempt, (trace, sighting), novelty.max(known))
        })?;
        self.targets[index].efforts.reward_solving(earned);
        Ok(novelty)
    }

    fn follow(&mut self, index: usize, attempt: &Attempt, watch: &Watch) -> Result<(Trace, Sighting), Error> {
        let (started, work) = (Instant::now(), self.targets[index].work());
        let followed = self.with_context(index, |symbolic, context, executor| {
            symbolic.follow(executor, attempt, watch, context, work)
        })?;
        self.targets[index].tally.run_time += started.elapsed();
        self.count(index, &followed.0);
        Ok(followed)
    }

    /// A run that was pruned makes no test, so one that had reached new code is run to its end.
    fn complete(&mut self, index: usize, case: &Case, pruned: &Trace) -> Result<Novelty, Error> {
        let is_new = |hit: &Hit| match self.options.job {
            Job::Cover => self.ledger.is_uncovered(hit.point),
            Job::Check => self.ledger.best(hit.point).is_none(),
        };
        if !pruned.coverage.iter().any(is_new) {
            return Ok(Novelty::None);
        }
        let watch = self.space.watch(self.targets[index].budget.max(self.space.paced(MIN_TRACED_BUDGET)));
        let (mut case, mut trace) = (case.clone(), self.execute(index, case, &watch)?);
        self.space.grow_streams(&mut case, &trace.extents);
        Ok(if self.is_cut_short(&trace) {
            Novelty::None
        } else {
            self.observe(index, case, &mut trace, true).1
        })
    }

    fn execute(&mut self, index: usize, case: &Case, watch: &Watch) -> Result<Trace, Error> {
        let started = Instant::now();
        let trace = self.executor.execute(case, watch, &mut NoObserver)?;
        self.targets[index].tally.run_time += started.elapsed();
        self.count(index, &trace);
        Ok(trace)
    }

    fn count(&mut self, index: usize, trace: &Trace) {
        let effects = &mut self.targets[index].blocked_effects;
        if let Outcome::Blocked { effect, .. } = &trace.outcome
            && effects.len() < MAX_BLOCKED_EFFECTS
        {
            effects.insert(effect.clone());
        }
        let tally = &mut self.targets[index].tally;
        let restart = if matches!(trace.outcome, Outcome::Crashed { .. } | Outcome::Blocked { .. }) {
            5_000
        } else {
            0
        };
        tally.runs += 1;
        // Starting a run and recording a step gain less from a fast front end than its statements do.
        let (pace, steps) = (self.space.pace(), trace.steps.len() as u64);
        tally.run_work += 40 / pace.min(4) + trace.cost / 4 / pace + 10 * steps / pace.min(10) + restart;
    }

    /// Some code just needs many steps. A run that overran gets a larger budget if it was on its way to uncovered
    /// code, or if it `must_end` for the tree to be finished.
    fn larger_budget(&mut self, index: usize, trace: &Trace, must_end: bool) -> Option<u64> {
        let Outcome::Overran { site, limit: Limit::Steps } = trace.outcome else { return None };
        let target = &mut self.targets[index];
        let has_runs_left = self.options.runs.is_none_or(|most| target.tally.runs < most);
        let retries = target.retries.entry(site).or_default();
        // The largest budget takes a good part of a second, so it is only for a target that has no test without it.
        let budgets: &[u64] = if self.ledger.has(Goal::Return(index)) && !must_end {
            &[MAX_BUDGET / 32; 2]
        } else {
            &[MAX_BUDGET / 32, MAX_BUDGET / 32, MAX_BUDGET]
        };
        let is_promising =
            must_end || trace.coverage.iter().any(|hit| target.left.points.contains(&hit.point));
        let budget = budgets.get(*retries).filter(|_| has_runs_left && is_promising)?;
        *retries += 1;
        Some(self.space.paced(*budget))
    }

    pub fn observe(
        &mut self,
        index: usize,
        case: Case,
        trace: &mut Trace,
        is_traced: bool,
    ) -> (Rc<Run>, Novelty) {
        for (call, ty) in case.calls.iter().zip(&trace.results) {
            if let Some(ty) = ty {
                self.space.learn_result(call.callee, *ty);
            }
        }
        let run = Rc::new(Run::new(&self.space, index, case, trace));
        run.guesses.record(&mut self.space, run.has_suited());
        let is_new_to_file = self.ledger.record(&self.space, &run);
        let progress = self.mark_milestones(&run);
        let target = &mut self.targets[run.target];
        let novelty = target.corpus.offer(&run, &self.ledger, is_new_to_file, progress);
        if novelty == Novelty::None {
            return (run, novelty);
        }
        self.seat.iter_mut().for_each(|seat| seat.share(&run, is_traced));
        target.has_guesses |=
            (run.guesses.is_any() || run.guesses.has_fixed_function) && !run.guesses.is_ill_typed;
        // Even known code, reached once more, may have been handed a value that no scout has stood in for.
        let fruitless = &mut target.scouting.fruitless;
        *fruitless = if novelty >= Novelty::NewToTarget { 0 } else { fruitless.saturating_sub(1) };
        // A costly run that was the only way to some code shows what the target needs.
        if novelty == Novelty::NewToFile && run.quality() == Quality::Clean {
            target.budget = target.budget.max(run.cost.saturating_mul(2).min(self.space.paced(MAX_BUDGET)));
        }
        if self.options.uses_solver
            && (run.quality() != Quality::Unusable || run.has_broken_rule())
            && self.space.is_extensible(&run.case)
        {
            target.has_sequences = true;
            target.to_extend.push_ranked(novelty, readiness(&self.options.rules, &run), &run);
        }
        if novelty == Novelty::NewToFile {
            let operands = run.comparisons.iter().filter_map(|comparison| comparison.nearest.as_ref());
            operands.for_each(|(_, right)| self.literals.add(right));
        }
        let is_own = run.target == index;
        (run, if is_own || novelty == Novelty::NewToFile { novelty } else { Novelty::None })
    }
}
