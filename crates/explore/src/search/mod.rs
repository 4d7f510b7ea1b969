//! The main loop: which target gets the next slice of effort, and what is done with it.

mod account;
mod activities;
mod blame;
mod effort;
mod milestones;
mod observe;
mod paths;
mod progress;
mod room;
mod stop;
mod target;

use std::time::Instant;

use fastrand::Rng;
use pathcomb_model::{Executor, Program, Stop};
use pathcomb_solver::Solver;

pub(crate) use self::account::Account;
pub(crate) use self::effort::Activity;
use self::milestones::Milestones;
pub(crate) use self::observe::MAX_BUDGET;
use self::progress::Chronicle;
use self::target::TargetSearch;
use crate::fuzz::Literals;
use crate::inputs::Space;
use crate::ledger::Ledger;
use crate::team::Seat;
use crate::{Error, Options};

/// Slices between two reassessments of the guesses that kept runs rest on.
const REASSESSMENT_PERIOD: u64 = 32;

/// The search of one file.
pub(crate) struct Search<'a> {
    pub space: Space,
    pub ledger: Ledger,
    pub literals: Literals,
    pub targets: Vec<TargetSearch>,
    pub options: &'a Options,
    pub rng: Rng,
    /// When the present stage must end.
    pub deadline: Option<Instant>,
    /// Whether a clock has had a say in the result.
    pub has_met_clock: bool,
    pub chronicle: Chronicle,
    pub seat: Option<Seat<'a>>,
    /// The sums of the targets' own.
    footprints: [usize; 2],
    milestones: Milestones,
    executor: &'a mut dyn Executor,
    solver: &'a mut Solver,
}

impl<'a> Search<'a> {
    pub fn new(
        program: &Program,
        executor: &'a mut dyn Executor,
        solver: &'a mut Solver,
        options: &'a Options,
    ) -> Search<'a> {
        let mut space = Space::new(program.clone());
        (space.bounds, space.expected_exceptions) = (options.bounds, options.expected_exceptions.clone());
        space.program.traits.assumptions.extend(options.bounds.assumptions());
        let targets =
            (0..program.targets.len()).map(|index| TargetSearch::new(&mut space, index, options)).collect();
        solver.set_hurried(options.runs.is_none());
        Search {
            ledger: Ledger::new(program),
            literals: Literals::of(program),
            rng: Rng::with_seed(options.seed),
            deadline: None,
            has_met_clock: options.runs.is_none(),
            chronicle: Chronicle::new(),
            seat: options.team.as_deref().map(Seat::lead),
            footprints: [0; 2],
            milestones: Milestones::default(),
            space,
            targets,
            options,
            executor,
            solver,
        }
    }

    /// Searches until every target has stopped, or the deadline.
    pub fn run(&mut self) -> Result<(), Error> {
        self.take_subtrees();
        let mut slices = 0u64;
        while let Some(target) = self.next_target() {
            if let Some((stop, reason)) = self.reason_to_stop_all() {
                self.stop_all(stop, reason);
                break;
            }
            self.advance(target)?;
            self.review(target);
            self.confer()?;
            self.report_progress(false);
            slices += 1;
            if slices.is_multiple_of(REASSESSMENT_PERIOD) {
                self.ledger.reassess(&self.space);
            }
        }
        self.dismiss_team()?;
        self.ledger.reassess(&self.space);
        self.report_progress(true);
        Ok(())
    }

    /// Gives a target one slice of effort.
    pub fn advance(&mut self, target: usize) -> Result<(), Error> {
        match self.next_activity(target) {
            Some(activity) => self.spend(target, activity)?,
            None if self.is_helper() || self.targets[target].help.open > 0 => self.wait_for_team(target),
            None => self.targets[target].is_idle = true,
        }
        self.make_room(target);
        Ok(())
    }

    fn take_subtrees(&mut self) {
        let Some(subtrees) = &self.options.subtrees else { return };
        for (index, target) in self.targets.iter_mut().enumerate() {
            let own = subtrees.iter().rev().filter(|(owner, _)| *owner == index);
            target.borrowed = own.map(|(_, loan)| loan.clone().into()).collect();
            target.stop = target.borrowed.is_empty().then(|| (Stop::Exhausted, Vec::new()));
            target.has_started = true;
            target.seeds.clear();
        }
    }

    /// Whether it has only a part of each tree, and must open no edge outside that.
    fn is_confined(&self) -> bool {
        self.is_helper() || self.options.subtrees.is_some()
    }

    fn is_helper(&self) -> bool {
        self.seat.as_ref().is_some_and(Seat::is_helper)
    }

    /// Starts a stage that must end by the deadline.
    pub fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
        self.executor.set_deadline(deadline);
    }

    pub fn is_out_of_time(&mut self) -> bool {
        self.has_passed(self.deadline)
    }

    pub fn has_passed(&mut self, deadline: Option<Instant>) -> bool {
        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        self.has_met_clock |= is_late;
        is_late
    }

    /// The target with the least effort since its last gain, for what it has left to cover.
    pub fn next_target(&mut self) -> Option<usize> {
        for target in self.targets.iter_mut().filter(|target| target.stop.is_none()) {
            target.take_stock(&self.space.program, &self.ledger);
        }
        let active = self.targets.iter().enumerate().filter(|(_, target)| target.stop.is_none());
        active.min_by(|a, b| a.1.load().total_cmp(&b.1.load())).map(|(index, _)| index)
    }

    pub fn next_activity(&self, target: usize) -> Option<Activity> {
        let TargetSearch { efforts, seeds, has_started, .. } = &self.targets[target];
        if *has_started && !seeds.is_empty() {
            return Some(Activity::Solve);
        }
        let possible = Activity::ALL.into_iter().filter(|&activity| self.can(target, activity));
        possible.min_by(|&a, &b| efforts.load(a).total_cmp(&efforts.load(b)))
    }

    fn spend(&mut self, index: usize, activity: Activity) -> Result<(), Error> {
        let (started, work) = (Instant::now(), self.targets[index].work());
        let novelty = self.perform(index, activity)?;
        let target = &mut self.targets[index];
        let spent = match self.options.runs {
            // A slice that did nothing still counts, so that no activity can keep the turn.
            Some(_) => (10 + target.work() - work) as f64 / 1e6,
            None => started.elapsed().as_secs_f64(),
        };
        target.efforts.record(activity, spent, novelty);
        Ok(())
    }
}
