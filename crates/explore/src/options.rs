//! What a search is asked to do.

use std::sync::Arc;
use std::time::Instant;

use pathcomb_model::{Case, FindingKind, Progress};
use pathcomb_rules::Rules;

use crate::{Loan, Team};

#[derive(Clone)]
pub struct Options {
    pub job: Job,
    pub strategy: Strategy,
    /// It has no effect unless the front end can prune.
    pub prune: Pruning,
    pub seed: u64,
    /// Executions for each target. With this set, effort is counted in steps and not on the clock.
    pub runs: Option<u64>,
    /// When everything, shrinking included, must be done.
    pub deadline: Option<Instant>,
    /// Stop at this many suspected bugs.
    pub max_findings: Option<usize>,
    /// Stop at this share of the file's lines, from 0 to 1.
    pub coverage: Option<f64>,
    pub uses_mutator: bool,
    pub uses_solver: bool,
    /// Whether to keep whole trees and draw them.
    pub draws_trees: bool,
    /// Whether the user has asked to stop.
    pub is_interrupted: fn() -> bool,
    /// Is told how the search stands, about ten times a second.
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Is given, every few seconds, what [`Exploration::kept`](crate::Exploration::kept) would hold by then.
    pub on_kept: Option<Keeper>,
    /// Those that the front end monitors.
    pub rules: Arc<Rules>,
    pub bounds: Bounds,
    /// The names of exceptions that are behaviour to test, wherever they come from.
    pub expected_exceptions: Vec<String>,
    /// Lets other cores join the search.
    pub team: Option<Arc<Team>>,
    /// Search only these subtrees, each with the index of its target. They are from an earlier search of the same
    /// program. `exhausted` then speaks of them alone, and the reasons for missed lines mean nothing.
    pub subtrees: Option<Arc<[(usize, Loan)]>>,
    /// How many subtrees each of [`Exploration::remainders`](crate::Exploration::remainders) may have.
    pub remainder_size: usize,
    /// About how many bytes the trees and terms of all targets may take, in each worker. Their corpora get half as many.
    pub room: usize,
}

/// Takes cases, each with the index of its target and with the kind and the line of the bug that it seems to show.
pub type Keeper = Arc<dyn Fn(&[(usize, Case, Option<(FindingKind, u32)>)]) + Send + Sync>;

/// The user's limits on arguments. No run goes past them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The least and the greatest integer.
    pub integers: Option<(i64, i64)>,
    /// Of a text or a byte string.
    pub text_length: Option<usize>,
    /// Of a collection or a map.
    pub items: Option<usize>,
    /// In one case.
    pub calls: Option<usize>,
}

impl Bounds {
    /// What a search within them takes for granted, each as a phrase.
    pub(crate) fn assumptions(self) -> impl Iterator<Item = String> {
        let phrases = [
            self.integers.map(|(low, high)| format!("integers are from {low} to {high}")),
            self.text_length.map(|most| format!("texts have at most {most} characters")),
            self.items.map(|most| format!("collections have at most {most} items")),
        ];
        phrases.into_iter().flatten()
    }
}

impl Options {
    /// The default search, with no budget.
    pub fn new(job: Job) -> Options {
        Options {
            job,
            strategy: Strategy::Auto,
            prune: Pruning::Error,
            seed: 0,
            runs: None,
            deadline: None,
            max_findings: None,
            coverage: None,
            uses_mutator: true,
            uses_solver: true,
            draws_trees: false,
            is_interrupted: || false,
            on_progress: None,
            on_kept: None,
            rules: Arc::default(),
            bounds: Bounds::default(),
            expected_exceptions: Vec::new(),
            team: None,
            subtrees: None,
            remainder_size: 0,
            room: 80 << 20,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Make a suite. A target is done soon after its code is covered.
    Cover,
    /// Find bugs. A target is done when its paths run out, or long after it last gained.
    Check,
}

/// The order in which the open edges of the execution tree are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Shifts effort among priority, generational and random, to whichever is gaining coverage.
    Auto,
    DepthFirst,
    BreadthFirst,
    /// Any open edge, with equal chances.
    Random,
    /// Edges that lead to uncovered code or to a failure first, with a random share.
    Priority,
    /// All the edges of the run that covered the most new code first.
    Generational,
    /// A random walk from the root.
    RandomPath,
}

/// When a path is cut short, because the subtree of an earlier one has shown all that it could.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    /// Every feasible path is run.
    None,
    /// Its live state equals the earlier one's.
    Context,
    /// It can cover no new branch, and fail no new check.
    Error,
    /// It can cover no new branch. That shows coverage, but not the absence of bugs.
    Branch,
}
