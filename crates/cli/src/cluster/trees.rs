//! What the tasks of a divided file have found so far, and what is left of its trees.

use std::collections::{BTreeSet, HashSet, VecDeque};

use pathcomb_explore::{Loan, Remainder};
use pathcomb_model::{FileCoverage, Incident, MissReason, Stop, TargetResult};
use pathcomb_store::Entry;

use super::messages::{MOST_LOANS, Pause};

/// Of one target, for one task. It may open as many again before it has more than it can hand back.
const MOST_LENT: usize = MOST_LOANS / 2;
const FEWEST_LENT: usize = 4;
/// Beyond this many cases, only those of a task that has gained something are kept.
const MANY_CASES: usize = 1024;
const LOST_PATHS: &str = "some paths were cut short, concretised or left undecided";
const LOST_SUBTREES: &str = "more subtrees were open than a task can hand on";

pub struct Tree {
    pub target: usize,
    pub result: TargetResult,
    loans: VecDeque<Loan>,
    /// How many of them a task gets. It pays a run for each before it solves anything, even for one that it hands back.
    batch: usize,
    /// What the tasks of this round suggest for the next.
    next_batch: Option<usize>,
    /// Whether its subtrees decide how it ends. If not, it is searched as a whole too.
    pub is_whole: bool,
    /// What stands between it and `exhausted`.
    gaps: BTreeSet<String>,
}

impl Tree {
    pub fn is_open(&self) -> bool {
        self.result.stop == Stop::Budget
    }
}

#[derive(Default)]
pub struct Forest {
    pub trees: Vec<Tree>,
    pub cases: Vec<Entry>,
    pub incidents: Vec<Incident>,
    pub lines: BTreeSet<u32>,
    pub all_lines: usize,
    /// Those that a target may yet reach.
    pub unreached: BTreeSet<u32>,
    pub bugs: BTreeSet<String>,
    outcomes: HashSet<(usize, bool)>,
    known_cases: HashSet<Entry>,
}

impl Forest {
    pub fn new(opening: Pause, cases: Vec<Entry>) -> Forest {
        let FileCoverage { covered_lines, missed_lines, .. } = &opening.coverage;
        let reachable = missed_lines
            .iter()
            .filter(|it| !matches!(it.reason, MissReason::Infeasible | MissReason::NotTargeted));
        let mut forest = Forest {
            all_lines: covered_lines.len() + missed_lines.len(),
            unreached: reachable.map(|missed| missed.line).collect(),
            ..Forest::default()
        };
        forest.learn(&opening.coverage, opening.incidents, cases);
        for (target, result, Remainder { mut loans, is_whole }) in opening.targets {
            // Pruning needs a tree in one piece, and where it does much it is worth more than the other workers.
            if result.stop != Stop::Budget || 4 * result.pruned > result.statistics.paths {
                loans.clear();
            }
            let is_whole = is_whole && !loans.is_empty();
            let (batch, gaps) = (batch_for(&result), BTreeSet::new());
            forest.trees.push(Tree {
                target,
                result,
                loans: loans.into(),
                batch,
                next_batch: None,
                is_whole,
                gaps,
            });
        }
        forest
    }

    pub fn loans(&self) -> usize {
        self.trees.iter().map(|tree| tree.loans.len()).sum()
    }

    /// Takes out the subtrees for at most this many tasks. The large ones come first, and are dealt out in turn.
    pub fn lend(&mut self, tasks: usize) -> Vec<Vec<(usize, Loan)>> {
        let mut shares = vec![Vec::new(); tasks.min(self.loans())];
        let mut turns = (0..shares.len()).cycle();
        for tree in &mut self.trees {
            let most = tree.loans.len().min(tree.batch * shares.len());
            tree.loans
                .drain(..most)
                .zip(&mut turns)
                .for_each(|(loan, turn)| shares[turn].push((tree.target, loan)));
        }
        shares
    }

    /// For subtrees that no task has entered.
    pub fn take_back(&mut self, loans: Vec<(usize, Loan)>) {
        for (target, loan) in loans {
            self.trees
                .iter_mut()
                .filter(|tree| tree.target == target)
                .for_each(|tree| tree.loans.push_back(loan.clone()));
        }
    }

    /// Adds what a task made of some subtrees. Says whether it has gained anything.
    pub fn add_subtrees(&mut self, pause: Pause, cases: Vec<Entry>) -> bool {
        for (target, result, remainder) in pause.targets {
            let Some(tree) = self.trees.iter_mut().find(|tree| tree.target == target) else { continue };
            add_up(&mut tree.result, &result);
            let has_run_out = matches!(result.stop, Stop::Exhausted | Stop::Bounded);
            let batch = if has_run_out { MOST_LENT.min(4 * tree.batch) } else { batch_for(&result) };
            tree.next_batch = tree.next_batch.into_iter().chain([batch]).min();
            match result.stop {
                Stop::Exhausted => {}
                Stop::Bounded if result.reasons.is_empty() => tree.gaps.extend([LOST_PATHS.to_owned()]),
                Stop::Bounded => tree.gaps.extend(result.reasons),
                _ => {
                    let gap = if remainder.loans.len() >= MOST_LOANS { LOST_SUBTREES } else { LOST_PATHS };
                    tree.gaps.extend((!remainder.is_whole).then(|| gap.to_owned()));
                    tree.loans.extend(remainder.loans);
                }
            }
        }
        self.learn(&pause.coverage, pause.incidents, cases)
    }

    /// Adds the search of the targets that are not whole, which ends them.
    pub fn add_rest(&mut self, pause: Pause, cases: Vec<Entry>) {
        for (target, result, _) in pause.targets {
            let Some(tree) = self.trees.iter_mut().find(|tree| tree.target == target) else { continue };
            let earlier = std::mem::replace(&mut tree.result, result);
            // It has run every path itself, and each is counted once.
            if tree.result.stop != Stop::Exhausted {
                add_up(&mut tree.result, &earlier);
            }
            tree.loans.clear();
        }
        self.learn(&pause.coverage, pause.incidents, cases);
    }

    /// Ends a round, and the whole trees of which nothing is left.
    pub fn settle(&mut self) {
        self.trees.iter_mut().for_each(|tree| tree.batch = tree.next_batch.take().unwrap_or(tree.batch));
        for tree in
            self.trees.iter_mut().filter(|tree| tree.is_whole && tree.is_open() && tree.loans.is_empty())
        {
            tree.result.stop = if tree.gaps.is_empty() { Stop::Exhausted } else { Stop::Bounded };
            tree.result.reasons = tree.gaps.iter().cloned().collect();
        }
    }

    /// Ends the trees that are open and `is_meant`.
    pub fn stop(&mut self, stop: Stop, reason: Option<&str>, is_meant: impl Fn(&Tree) -> bool) {
        for tree in self.trees.iter_mut().filter(|tree| tree.is_open() && is_meant(tree)) {
            (tree.result.stop, tree.result.reasons) = (stop, reason.map(str::to_owned).into_iter().collect());
            tree.loans.clear();
        }
    }

    pub fn runs(&self) -> u64 {
        self.trees.iter().map(|tree| tree.result.runs).sum()
    }

    fn learn(&mut self, coverage: &FileCoverage, incidents: Vec<Incident>, cases: Vec<Entry>) -> bool {
        let extent = |forest: &Forest| forest.lines.len() + forest.outcomes.len() + forest.bugs.len();
        let before = extent(self);
        self.lines.extend(&coverage.covered_lines);
        self.unreached.retain(|line| !self.lines.contains(line));
        for (index, decision) in coverage.decisions.iter().enumerate() {
            self.outcomes.extend(decision.when_true.then_some((index, true)));
            self.outcomes.extend(decision.when_false.then_some((index, false)));
        }
        self.bugs.extend(cases.iter().filter_map(|entry| entry.bug.clone()));
        let has_gained = extent(self) > before;
        if has_gained || self.cases.len() < MANY_CASES {
            self.cases.extend(cases.into_iter().filter(|entry| self.known_cases.insert(entry.clone())));
        }
        self.add_incidents(incidents);
        has_gained
    }

    pub fn add_incidents(&mut self, incidents: Vec<Incident>) {
        self.incidents.extend(incidents);
        self.incidents.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        self.incidents.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    }
}

/// For a task that gets about as far as this one did.
fn batch_for(result: &TargetResult) -> usize {
    (result.statistics.paths as usize / 4).clamp(FEWEST_LENT, MOST_LENT)
}

fn add_up(sum: &mut TargetResult, more: &TargetResult) {
    sum.runs += more.runs;
    sum.pruned += more.pruned;
    sum.divergences += more.divergences;
    let (sum, more) = (&mut sum.statistics, &more.statistics);
    if more.paths > 0 {
        let (own, other) = (&mut sum.path_lengths, more.path_lengths);
        own.mean =
            (own.mean * sum.paths as f64 + other.mean * more.paths as f64) / (sum.paths + more.paths) as f64;
        own.min = if sum.paths == 0 { other.min } else { own.min.min(other.min) };
        own.max = own.max.max(other.max);
    }
    sum.paths += more.paths;
    sum.traced_runs += more.traced_runs;
    sum.concretised += more.concretised;
    sum.run_seconds += more.run_seconds;
    let (sum, more) = (&mut sum.solver, more.solver);
    sum.queries += more.queries;
    sum.cache_hits += more.cache_hits;
    sum.solver_calls += more.solver_calls;
    sum.sat += more.sat;
    sum.unsat += more.unsat;
    sum.unknown += more.unknown;
    sum.solver_seconds += more.solver_seconds;
}
