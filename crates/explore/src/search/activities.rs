//! One slice of each way to search.

use std::time::Instant;

use pathcomb_model::{BranchKind, Case, Comparison, Executor, FindingKind};
use pathcomb_solver::Effort;

use super::Search;
use super::effort::Activity;
use crate::corpus::{Novelty, essence, frontier, leads};
use crate::fuzz::{Generator, chance, mutate};
use crate::inputs::{Builder, Layout};
use crate::symbolic::{Aim, Attempt, Context, Symbolic};
use crate::types::{DelayedFork, Typing, send_scouts};
use crate::{Error, Job};

const PARENTS_PER_BATCH: usize = 12;
const CHILDREN_PER_PARENT: usize = 4;
const SCOUTS_PER_ROUND: u32 = 10;
const MAX_FRUITLESS_ROUNDS: u32 = 3;
/// While there is code that no run has reached, a wrong guess is a likely cause.
const MAX_FRUITLESS_ROUNDS_WHEN_STUCK: u32 = 24;
const RANDOM_CASES_PER_FORK: usize = 12;
/// The cost from which a find of the mutator's is trimmed before it is traced.
const LONG_RUN: u64 = 20;
/// The seconds without a gain after which declared types are questioned.
const LOOSENING_STALL: f64 = 0.1;

impl Search<'_> {
    pub(super) fn can(&self, index: usize, activity: Activity) -> bool {
        let target = &self.targets[index];
        let uses_solver = self.options.uses_solver;
        match activity {
            _ if !target.has_started => activity == Activity::Scout,
            Activity::Scout | Activity::Extend if self.is_confined() => false,
            Activity::Persist if self.is_helper() => false,
            Activity::Scout => !target.forks.is_empty() || self.wants_scouts(index),
            Activity::Solve => {
                !target.seeds.is_empty()
                    || !target.borrowed.is_empty()
                    || target.to_trace.best().is_some()
                    || target.symbolic.has_quick_work()
            }
            Activity::Mutate => self.options.uses_mutator,
            Activity::Extend => {
                uses_solver && (!target.extensions.is_empty() || target.to_extend.best().is_some())
            }
            Activity::Persist => target.symbolic.has_slow_work(),
        }
    }

    fn wants_scouts(&self, index: usize) -> bool {
        let target = &self.targets[index];
        let rounds =
            if target.left.unreached > 0 { MAX_FRUITLESS_ROUNDS_WHEN_STUCK } else { MAX_FRUITLESS_ROUNDS };
        let has_unknowns = target.has_guesses || target.scouting.has_loosened;
        self.space.program.traits.doubts_declarations
            && (has_unknowns && target.scouting.fruitless < rounds || self.should_loosen(index))
    }

    pub(super) fn perform(&mut self, index: usize, activity: Activity) -> Result<Novelty, Error> {
        match activity {
            _ if !self.targets[index].has_started => self.start(index),
            // There can be dozens of unlikely forks, which must not keep the scouts from what is still unknown.
            Activity::Scout if self.wants_scouts(index) && self.rng.u8(..3) == 0 => self.scout(index),
            Activity::Scout => match self.targets[index].forks.next(&self.space) {
                Some(fork) => self.fork(index, &fork),
                None => self.scout(index),
            },
            Activity::Solve => self.solve(index),
            Activity::Mutate => self.mutate(index),
            Activity::Extend => self.extend(index),
            Activity::Persist => self.query(index, Effort::Thorough),
        }
    }

    /// Scouts first, so that the plainest case has likely types.
    fn start(&mut self, index: usize) -> Result<Novelty, Error> {
        if self.space.program.traits.doubts_declarations {
            self.scout(index)?;
        }
        self.targets[index].has_started = true;
        let mut builder = Builder::new(&self.space, Typing::default());
        let plainest = builder.case(self.targets[index].callable);
        let others = builder.other_beginnings(&plainest).into_iter().rev();
        self.targets[index].extensions.extend(others.map(|case| (case, Novelty::NewToTarget)));
        self.run_directed(index, plainest, Novelty::NewToTarget)
    }

    /// Runs a case that was chosen with care, with terms if the solver is in use.
    fn run_directed(&mut self, index: usize, case: Case, promise: Novelty) -> Result<Novelty, Error> {
        if self.options.runs.is_some_and(|most| self.targets[index].tally.runs >= most) {
            Ok(Novelty::None)
        } else if self.options.uses_solver {
            self.trace(index, Attempt::of(case), promise)
        } else {
            self.try_all(index, vec![case])
        }
    }

    fn solve(&mut self, index: usize) -> Result<Novelty, Error> {
        let target = &mut self.targets[index];
        if let Some(seed) = target.seeds.pop() {
            return self.run_directed(index, seed, Novelty::None);
        }
        if let Some(attempt) = target.borrowed.pop() {
            // Another worker has counted this run.
            let counts = (target.tally.runs, target.tally.traced_runs);
            let novelty = self.trace(index, attempt, Novelty::None)?;
            let tally = &mut self.targets[index].tally;
            (tally.runs, tally.traced_runs) = counts;
            return Ok(novelty);
        }
        // A mutator that gains steadily must not keep the tree from being finished.
        let is_new = target.to_trace.best() == Some(Novelty::NewToFile);
        let is_due = !self.space.program.traits.can_prune
            || 3 * target.tally.tracing_work <= target.tally.solving_work;
        if (!target.symbolic.has_quick_work() || is_due && (is_new || self.rng.u8(..6) == 0))
            && let Some((novelty, run)) = target.to_trace.pop()
        {
            let before = self.targets[index].work();
            let is_long = self.space.program.traits.can_prune && run.cost > self.space.paced(LONG_RUN);
            let run = if is_long { self.trim(run)? } else { run };
            let novelty = self.run_directed(index, run.case.clone(), novelty)?;
            let target = &mut self.targets[index];
            target.tally.tracing_work += target.work() - before;
            return Ok(novelty);
        }
        let before = target.work();
        let novelty = self.query(index, Effort::Quick)?;
        let target = &mut self.targets[index];
        target.tally.solving_work += target.work() - before;
        Ok(novelty)
    }

    fn query(&mut self, index: usize, effort: Effort) -> Result<Novelty, Error> {
        let attempt = self.with_context(index, |symbolic, context, _| symbolic.attempt(context, effort))?;
        self.has_met_clock |= self.targets[index].symbolic.counters().watchdog_kills > 0;
        attempt.map_or(Ok(Novelty::None), |attempt| self.trace(index, attempt, Novelty::None))
    }

    /// Gives a target's symbolic search what it needs from around it.
    pub fn with_context<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Symbolic, &mut Context<'_>, &mut dyn Executor) -> T,
    ) -> T {
        let (program, ledger) = (&self.space.program, &self.ledger);
        let is_known =
            |site, kind| program.place(site).map(|place| ledger.suspects.contains_key(&(place, kind)));
        let is_unreached = |aim: Aim| match aim.kind {
            // The old version branches only on what the new one has not asked.
            BranchKind::Code if program.old_sites.as_ref().is_some_and(|old| old.contains(&aim.site.0)) => {
                true
            }
            BranchKind::Code => ledger.is_uncovered(aim.site.point(aim.side)),
            BranchKind::Check(kind) if program.old_sites.is_some() && kind != FindingKind::Difference => {
                !aim.side && program.old_sites.as_ref().is_some_and(|old| old.contains(&aim.site.0))
            }
            BranchKind::Check(kind) => !aim.side && is_known(aim.site, kind) == Some(false),
            BranchKind::Model | BranchKind::Size => false,
        };
        // One hard query must not take the time of all the other targets.
        let rivals = self.targets.iter().filter(|target| target.stop.is_none()).count().min(3) as u32;
        let now = Instant::now();
        let deadline =
            self.deadline.map(|deadline| now + deadline.saturating_duration_since(now) / rivals.max(1));
        let mut context = Context {
            space: &self.space,
            solver: self.solver,
            rng: &mut self.rng,
            is_unreached: &is_unreached,
            is_found: &|(site, kind)| is_known(site, kind) == Some(true),
            deadline,
        };
        work(&mut self.targets[index].symbolic, &mut context, self.executor)
    }

    fn mutate(&mut self, index: usize) -> Result<Novelty, Error> {
        let (space, literals, rng) = (&self.space, &self.literals, &mut self.rng);
        let target = &self.targets[index];
        let is_young = target.tally.runs < 400;
        let favours_small = space.has_numeric_units();
        let frontier =
            if favours_small { frontier(&self.ledger, index, &target.left.points) } else { Vec::new() };
        let mut cases = Vec::new();
        for _ in 0..PARENTS_PER_BATCH {
            let other = &self.targets[rng.usize(..self.targets.len())];
            let borrowed = chance(rng, 0.15).then(|| other.corpus.pick(&target.left.points, rng)).flatten();
            let borrowed = borrowed.filter(|run| space.can_follow(&run.case, target.callable));
            // Strings that are read unit by unit get far only by many small steps.
            let fresh = if is_young {
                0.6
            } else if favours_small {
                0.08
            } else {
                0.25
            };
            let is_fresh = chance(rng, fresh);
            let donor = favours_small.then(|| {
                let source = if chance(rng, 0.3) { other } else { target };
                let run = rng.choice(&source.corpus.runs)?;
                Some(&if rng.bool() { essence(&self.ledger, run, rng) } else { run }.case)
            });
            let mut parent = target.corpus.pick(&target.left.points, rng).filter(|_| !is_fresh);
            if favours_small {
                parent = parent.map(|run| match rng.u8(..10) {
                    0..3 => rng.choice(&frontier).copied().unwrap_or(run),
                    3..5 => essence(&self.ledger, run, rng),
                    _ => run,
                });
                parent = parent.map(|run| target.corpus.afford(run, rng));
            }
            let open: Vec<&Comparison> =
                parent.into_iter().flat_map(|run| leads(run, &self.ledger)).collect();
            let all: Vec<&Comparison> = parent.into_iter().flat_map(|run| &run.comparisons).collect();
            for _ in 0..CHILDREN_PER_PARENT {
                cases.push(match (borrowed, parent) {
                    (Some(run), _) => Generator::new(space, literals, rng, Typing::default())
                        .continuation(&run.case, target.callable),
                    (_, Some(run)) => {
                        let leads = if open.is_empty() || chance(rng, 0.25) { &all } else { &open };
                        mutate(space, literals, rng, &run.case, leads, donor.flatten())
                    }
                    _ => Generator::new(space, literals, rng, Typing::default()).case(target.callable),
                });
            }
        }
        self.try_all(index, cases)
    }

    fn extend(&mut self, index: usize) -> Result<Novelty, Error> {
        let target = &mut self.targets[index];
        let is_outdone =
            target.extensions.last().is_none_or(|&(_, promise)| target.to_extend.best() > Some(promise));
        if is_outdone && let Some((novelty, run)) = target.to_extend.pop() {
            let layout = Layout::of(&self.space, &run.case);
            let mut builder =
                Builder::new(&self.space, Typing::of(&self.space, &run.case, &layout)).filled(1);
            let mut insertions = self.space.extensions(&run.case, &layout);
            self.rng.shuffle(&mut insertions);
            for insertion in insertions {
                let longer =
                    self.space.insert(&run.case, &layout, insertion, builder.arguments(insertion.callee));
                target.extensions.extend(longer.map(|(case, _)| (case, novelty)));
            }
        }
        let Some((case, promise)) = target.extensions.pop() else { return Ok(Novelty::None) };
        self.run_directed(index, case, promise.min(Novelty::NewToTarget))
    }

    /// A test is worth having even for a check of types that the annotations rule out, and an annotation may be wrong.
    fn should_loosen(&self, index: usize) -> bool {
        let target = &self.targets[index];
        let is_stuck = target.efforts.stalled >= LOOSENING_STALL || self.has_run_out(index);
        let has_oracle = self.space.program.targets[index].has_oracle;
        self.options.job == Job::Cover
            && !has_oracle
            && !target.scouting.has_loosened
            && target.left.unreached > 0
            && is_stuck
    }

    fn scout(&mut self, index: usize) -> Result<Novelty, Error> {
        let callable = self.targets[index].callable;
        if self.should_loosen(index) {
            let declared = self.space.callable(callable);
            let parameters = declared.parameters.iter().skip(usize::from(declared.kind.has_receiver()));
            for shape in parameters
                .filter(|found| found.passing.is_plain())
                .map(|found| found.shape)
                .collect::<Vec<_>>()
            {
                self.space.loosen(shape);
            }
            self.targets[index].scouting.has_loosened = true;
            self.targets[index].scouting.fruitless = 0;
        }
        let target = &self.targets[index];
        let mut cases = Vec::new();
        for seed in 0..SCOUTS_PER_ROUND {
            // A run that got far has passed the checks on the other arguments.
            let picks: Vec<_> = (0..seed % 5 + 1)
                .filter_map(|_| target.corpus.pick(&target.left.points, &mut self.rng))
                .collect();
            let base =
                match picks.into_iter().max_by_key(|run| (run.hits.len(), run.cost)).filter(|_| seed > 1) {
                    Some(run) => run.case.clone(),
                    None => Builder::new(&self.space, Typing::default())
                        .filled(1 + seed as usize % 2)
                        .case(callable),
                };
            let seed = seed + SCOUTS_PER_ROUND * target.scouting.rounds;
            cases.extend(send_scouts(&self.space, &base, seed, &mut self.rng));
        }
        // Scouts cover nothing, so they may use only a part of a small budget of runs.
        cases.truncate(
            self.options.runs.map_or(usize::MAX, |most| (most / 4).try_into().unwrap_or(usize::MAX)),
        );
        let mut is_news = false;
        for (case, trace) in self.execute_all(index, cases)? {
            let beyond = trace.coverage.iter().filter(|hit| self.ledger.is_uncovered(hit.point)).count();
            is_news |= self.targets[index].forks.learn(
                &mut self.space,
                case,
                &trace.hints,
                trace.coverage.len(),
                beyond,
            );
        }
        let scouting = &mut self.targets[index].scouting;
        scouting.rounds += 1;
        scouting.fruitless = if is_news { 0 } else { scouting.fruitless + 1 };
        Ok(Novelty::None)
    }

    fn fork(&mut self, index: usize, fork: &DelayedFork) -> Result<Novelty, Error> {
        let mut cases: Vec<Case> = (0..=3).map(|fill| fork.case(&self.space, fill)).collect();
        cases.dedup();
        let traced = fork.is_likely(&self.space).then(|| fork.case(&self.space, 2));
        for _ in 0..if self.options.uses_mutator { RANDOM_CASES_PER_FORK } else { 0 } {
            let mut generator =
                Generator::new(&self.space, &self.literals, &mut self.rng, fork.typing(&self.space));
            cases.push(generator.case(self.targets[index].callable));
        }
        let novelty = self.try_all(index, cases)?;
        let Some(case) = traced else { return Ok(novelty) };
        Ok(novelty.max(self.run_directed(index, case, Novelty::NewToTarget)?))
    }
}
