//! The state of one target's search.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use pathcomb_model::{
    CallableId, Case, Loss, Point, Program, RoutineId, SiteId, SiteKind, Stop, TargetResult,
};

use super::account::Account;
use super::effort::{Activity, Efforts};
use super::paths::DistinctPaths;
use crate::corpus::{Corpus, Novelty};
use crate::inputs::Space;
use crate::ledger::Ledger;
use crate::run::Run;
use crate::symbolic::{Attempt, Symbolic};
use crate::types::Forks;
use crate::{Job, Options, Pruning, Remainder, reach};

/// Statements that a run may execute until one has shown that it needs more.
const FIRST_BUDGET: u64 = 4_000;
const MAX_LOSSES: usize = 200;
const MAX_QUEUED: usize = 256;
/// Covered code may yet break a rule, so a target that can break one gets this much more effort than others.
const WATCHED_WEIGHT: f64 = 16.0;

pub(crate) struct TargetSearch {
    pub callable: CallableId,
    pub routine: RoutineId,
    pub corpus: Corpus,
    pub symbolic: Symbolic,
    /// Those of `symbolic` and `corpus`, when they were last weighed.
    pub footprints: [usize; 2],
    pub forks: Forks,
    pub efforts: Efforts,
    /// Cases that have not been run yet, and go first.
    pub seeds: Vec<Case>,
    /// Untraced finds for the solver to build on.
    pub to_trace: Queue,
    /// Runs to try with one more call.
    pub to_extend: Queue,
    /// The longer cases made from the last of those.
    pub extensions: Vec<(Case, Novelty)>,
    /// Cases that other workers have run, to be traced here.
    pub borrowed: Vec<Attempt>,
    /// The count of traced runs at which it asks its team for another subtree.
    pub next_loan: u64,
    /// What its helpers have done.
    pub help: Account,
    pub scouting: Scouting,
    pub budget: u64,
    /// How often a run that overran at each site was repeated with a larger budget.
    pub retries: BTreeMap<SiteId, usize>,

    pub left: Left,
    pub has_guesses: bool,
    pub has_sequences: bool,
    /// Whether its code has made a call that a rule could blame it for.
    pub is_watched: bool,
    /// Whether every feasible path for the declared types has been run.
    pub is_exhausted: bool,
    pub has_started: bool,
    /// How many edges were open when its patience was last renewed.
    pub open_before: Option<usize>,
    /// Whether it has nothing left to try.
    pub is_idle: bool,
    pub stop: Option<(Stop, Vec<String>)>,
    pub remainder: Remainder,

    pub tally: Tally,
    pub losses: Vec<Loss>,
    /// What its runs were stopped for.
    pub blocked_effects: BTreeSet<String>,
    /// Filled only if an oracle wants them.
    pub paths: DistinctPaths,
}

/// What a target may still cover.
#[derive(Default)]
pub(crate) struct Left {
    version: Option<u64>,
    pub points: Vec<Point>,
    /// How many are statements or branches that no run has reached.
    pub unreached: usize,
    /// How many are statements or branches that only failing runs have reached.
    pub failing: usize,
    /// How many of `unreached` are in the target's own code.
    pub own: usize,
}

#[derive(Default)]
pub(crate) struct Scouting {
    pub rounds: u32,
    /// Rounds without news since the corpus last reached new code.
    pub fruitless: u32,
    pub has_loosened: bool,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub runs: u64,
    pub traced_runs: u64,
    pub concretised: u64,
    pub run_time: Duration,
    /// About the microseconds that the runs take, reckoned from their steps.
    pub run_work: u64,
    /// The work that went into tracing the mutator's finds, and into queries and their runs.
    pub tracing_work: u64,
    pub solving_work: u64,
}

/// Runs in order of novelty, then of rank, and among equals the newest first.
#[derive(Default)]
pub(crate) struct Queue(Vec<((Novelty, u32), Rc<Run>)>);

impl Queue {
    pub fn push(&mut self, novelty: Novelty, run: &Rc<Run>) {
        self.push_ranked(novelty, 0, run);
    }

    pub fn push_ranked(&mut self, novelty: Novelty, rank: u32, run: &Rc<Run>) {
        let key = (novelty, rank);
        self.0.insert(self.0.partition_point(|(other, _)| *other <= key), (key, run.clone()));
        if self.0.len() > MAX_QUEUED {
            self.0.remove(0);
        }
    }

    pub fn pop(&mut self) -> Option<(Novelty, Rc<Run>)> {
        self.0.pop().map(|((novelty, _), run)| (novelty, run))
    }

    /// Drops the runs that the corpus has dropped.
    pub fn keep_within(&mut self, corpus: &Corpus) {
        let kept: BTreeSet<_> = corpus.runs.iter().map(Rc::as_ptr).collect();
        self.0.retain(|(_, run)| kept.contains(&Rc::as_ptr(run)));
    }

    pub fn best(&self) -> Option<Novelty> {
        self.0.last().map(|((novelty, _), _)| *novelty)
    }
}

impl TargetSearch {
    pub fn new(space: &mut Space, index: usize, options: &Options) -> TargetSearch {
        let target = space.program.targets[index].clone();
        let wants_boundaries = options.job == Job::Cover && !target.has_oracle;
        let pruning = if space.program.traits.can_prune { options.prune } else { Pruning::None };
        TargetSearch {
            callable: target.callable,
            routine: target.routine,
            corpus: Corpus::new(space),
            symbolic: Symbolic::new(options, pruning, wants_boundaries),
            footprints: [0; 2],
            forks: Forks::default(),
            efforts: Efforts::new(
                space.program.traits.can_prune && options.job == Job::Check,
                space.program.targets.len(),
            ),
            seeds: target.seeds.iter().rev().filter_map(|seed| space.fit(seed)).collect(),
            to_trace: Queue::default(),
            to_extend: Queue::default(),
            extensions: Vec::new(),
            borrowed: Vec::new(),
            next_loan: 0,
            help: Account::default(),
            scouting: Scouting::default(),
            budget: space.paced(FIRST_BUDGET),
            retries: BTreeMap::new(),
            left: Left { points: reach::points_of(&space.program, &space.reach[index]), ..Left::default() },
            has_guesses: false,
            has_sequences: false,
            is_watched: false,
            is_exhausted: false,
            has_started: false,
            open_before: None,
            is_idle: false,
            stop: None,
            remainder: Remainder::default(),
            tally: Tally::default(),
            losses: Vec::new(),
            blocked_effects: BTreeSet::new(),
            paths: DistinctPaths::default(),
        }
    }

    pub fn take_stock(&mut self, program: &Program, ledger: &Ledger) {
        if self.left.version == Some(ledger.version) {
            return;
        }
        let mut left = Left { version: Some(ledger.version), ..Left::default() };
        for &point in self.left.points.iter().filter(|&&point| ledger.is_uncovered(point)) {
            left.points.push(point);
            let site = program.sites[point.site().index()];
            if matches!(site.kind, SiteKind::Statement | SiteKind::Branch) {
                let is_reached = ledger.best(point).is_some();
                left.failing += usize::from(is_reached);
                left.unreached += usize::from(!is_reached);
                left.own += usize::from(!is_reached && site.routine == Some(self.routine));
            }
        }
        self.left = left;
    }

    /// The target with the least load goes next.
    pub fn load(&self) -> f64 {
        let left = (self.left.unreached + 2 * self.left.own) as f64 + 0.3 * self.left.failing as f64;
        let weight = if self.is_watched { WATCHED_WEIGHT } else { 1.0 };
        (self.efforts.stalled + 0.2 * self.efforts.total) / (0.5 + left.sqrt()) / weight
    }

    /// All effort so far, in about microseconds, without reading a clock.
    pub fn work(&self) -> u64 {
        self.tally.run_work + self.symbolic.work()
    }

    /// This worker's own.
    pub fn account(&self) -> Account {
        let Tally { runs, traced_runs, concretised, run_time, .. } = self.tally;
        Account {
            runs,
            traced_runs,
            concretised,
            run_time,
            solver: self.symbolic.counters(),
            lengths: self.symbolic.lengths,
            pruned: self.symbolic.pruned,
            divergences: self.symbolic.divergences,
            open: self.symbolic.open() + self.borrowed.len(),
            efforts: [Activity::Solve, Activity::Mutate].map(|activity| self.efforts.spent(activity)),
        }
    }

    pub fn note_loss(&mut self, loss: &Loss) {
        if self.losses.len() < MAX_LOSSES && !self.losses.contains(loss) {
            self.losses.push(loss.clone());
        }
    }

    pub fn result(&self, program: &Program, index: usize) -> TargetResult {
        let (stop, reasons) = self.stop.clone().unwrap_or_default();
        let mut account = self.account();
        account += self.help;
        TargetResult {
            name: program.targets[index].name.clone(),
            file: program.file.clone(),
            line: program.targets[index].line,
            stop,
            reasons,
            assumptions: program.traits.assumptions.clone(),
            runs: account.runs,
            pruned: account.pruned,
            divergences: account.divergences,
            statistics: account.statistics(),
            oracle: None,
        }
    }
}
