//! The strategies: in which order open edges are tried.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use pathcomb_model::{BranchKind, SiteId, Trace};
use pathcomb_rules::Rules;

use super::Context;
use super::guide::Guide;
use super::priority::Priority;
use super::tree::{EdgeId, Tree};
use crate::Strategy;
use crate::corpus::Novelty;

/// What taking an edge would achieve, wherever in the tree it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Aim {
    pub site: SiteId,
    pub kind: BranchKind,
    pub side: bool,
}

/// An edge that a run has just opened.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opening {
    pub edge: EdgeId,
    pub aim: Aim,
    pub depth: u32,
    /// Its index among the steps of the run, if it is one.
    pub step: Option<usize>,
    /// Whether its condition has never held in any run.
    pub is_fresh: bool,
}

/// Greater for an earlier run, and within it for a shallower edge.
type Age = Reverse<(u64, u32)>;

/// One strategy's view of the open edges. It may still list edges that have been taken since.
enum Queue {
    DepthFirst(Vec<EdgeId>),
    /// Depth first below the runs that it asked for, and only then below others. That finishes subtrees, from
    /// which pruning learns.
    Finishing(VecDeque<EdgeId>),
    BreadthFirst(VecDeque<EdgeId>),
    Random(Vec<EdgeId>),
    RandomPath(Vec<EdgeId>),
    Priority(Priority),
    Guided(Guide),
    /// A run opens just the edges past its parent's, which is SAGE's bound. They go together, best run first.
    Generational {
        runs: u64,
        edges: BinaryHeap<(Novelty, Age, EdgeId)>,
    },
}

impl Queue {
    fn add(&mut self, openings: &[Opening], trace: &Trace, novelty: Novelty, is_own: bool) {
        let new = openings.iter().map(|opening| opening.edge);
        match self {
            Queue::DepthFirst(edges) | Queue::Random(edges) | Queue::RandomPath(edges) => edges.extend(new),
            Queue::Finishing(edges) if !is_own => new.rev().for_each(|edge| edges.push_front(edge)),
            Queue::BreadthFirst(edges) | Queue::Finishing(edges) => edges.extend(new),
            Queue::Priority(priority) => priority.add(openings, novelty),
            Queue::Guided(guide) => guide.add(openings, trace),
            Queue::Generational { runs, edges } => {
                *runs += 1;
                edges.extend(
                    openings.iter().map(|opening| (novelty, Reverse((*runs, opening.depth)), opening.edge)),
                );
            }
        }
    }

    fn keep_open(&mut self, tree: &Tree) {
        match self {
            Queue::DepthFirst(edges) | Queue::Random(edges) | Queue::RandomPath(edges) => {
                edges.retain(|&edge| tree.is_open(edge))
            }
            Queue::BreadthFirst(edges) | Queue::Finishing(edges) => edges.retain(|&edge| tree.is_open(edge)),
            Queue::Priority(priority) => priority.keep_open(tree),
            Queue::Guided(guide) => guide.keep_open(tree),
            Queue::Generational { edges, .. } => edges.retain(|&(.., edge)| tree.is_open(edge)),
        }
    }

    fn next(&mut self, tree: &Tree, context: &mut Context<'_>) -> Option<EdgeId> {
        loop {
            let edge = match self {
                Queue::DepthFirst(edges) => edges.pop(),
                Queue::BreadthFirst(edges) => edges.pop_front(),
                Queue::Finishing(edges) => edges.pop_back(),
                Queue::Random(edges) => {
                    (!edges.is_empty()).then(|| edges.swap_remove(context.rng.usize(..edges.len())))
                }
                // A walk can end at an edge in flight.
                Queue::RandomPath(edges) => tree.random_open_edge(context.rng).or_else(|| edges.pop()),
                Queue::Priority(priority) => priority.next(tree, context),
                Queue::Guided(guide) => guide.next(tree, context),
                Queue::Generational { edges, .. } => edges.pop().map(|(.., edge)| edge),
            }?;
            if tree.is_open(edge) {
                return Some(edge);
            }
        }
    }
}

/// A strategy, and how well it has been doing.
struct Arm {
    queue: Queue,
    /// Its share of the effort while no strategy gains.
    share: f64,
    /// Effort spent, of which a gain forgives the most.
    debt: f64,
}

/// One strategy, or for `auto` several, of which the one with the least effort since its last gain goes next.
pub(super) struct Frontier {
    arms: Vec<Arm>,
    /// The arm whose edge is being solved or run.
    current: Option<usize>,
    /// How many edges have been added since those that are no longer open were last dropped.
    added: usize,
}

/// What a run costs beside its query, in the solver's units of work.
const RUN_WORK: f64 = 300.0;
/// A strategy does not notice the edges that others take, so a long search must sweep them out.
const MAX_STALE: usize = 100_000;

impl Frontier {
    pub fn new(strategy: Strategy, prunes: bool, rules: &Arc<Rules>) -> Frontier {
        let generational = || Queue::Generational { runs: 0, edges: BinaryHeap::new() };
        let mut queues = match strategy {
            Strategy::Auto => vec![
                (Queue::Priority(Priority::default()), 3.0),
                (generational(), 2.0),
                (Queue::Random(Vec::new()), 1.0),
            ],
            Strategy::DepthFirst => vec![(Queue::DepthFirst(Vec::new()), 1.0)],
            Strategy::BreadthFirst => vec![(Queue::BreadthFirst(VecDeque::new()), 1.0)],
            Strategy::Random => vec![(Queue::Random(Vec::new()), 1.0)],
            Strategy::RandomPath => vec![(Queue::RandomPath(Vec::new()), 1.0)],
            Strategy::Priority => vec![(Queue::Priority(Priority::default()), 1.0)],
            Strategy::Generational => vec![(generational(), 1.0)],
        };
        if !rules.is_empty() && matches!(strategy, Strategy::Auto | Strategy::Priority) {
            let share = 2.0 * queues.iter().map(|(_, share)| share).sum::<f64>();
            queues.insert(0, (Queue::Guided(Guide::new(rules.clone())), share));
        }
        if prunes && strategy == Strategy::Auto {
            queues.push((Queue::Finishing(VecDeque::new()), 1.0));
        }
        Frontier {
            arms: queues.into_iter().map(|(queue, share)| Arm { queue, share, debt: 0.0 }).collect(),
            current: None,
            added: 0,
        }
    }

    /// Takes the edges that a run opened, and credits the run to the strategy that asked for it.
    pub fn add(&mut self, openings: &[Opening], trace: &Trace, novelty: Novelty) {
        let current = self.current.take();
        self.added += openings.len();
        if let Some(arm) = current.filter(|_| novelty >= Novelty::NewToTarget) {
            self.arms[arm].debt *= if novelty == Novelty::NewToFile { 0.25 } else { 0.75 };
        }
        for (index, arm) in self.arms.iter_mut().enumerate() {
            arm.queue.add(openings, trace, novelty, current == Some(index));
        }
    }

    /// Pruning has earned this many runs, which the strategy that feeds it may spend.
    pub fn reward_finishing(&mut self, runs: f64) {
        for arm in self.arms.iter_mut().filter(|arm| matches!(arm.queue, Queue::Finishing(_))) {
            arm.debt = (arm.debt - runs * RUN_WORK).max(0.0);
        }
    }

    pub fn next(&mut self, tree: &Tree, context: &mut Context<'_>) -> Option<EdgeId> {
        if self.added > tree.open() + MAX_STALE {
            self.added = 0;
            self.arms.iter_mut().for_each(|arm| arm.queue.keep_open(tree));
        }
        let load = |&arm: &usize| self.arms[arm].debt / self.arms[arm].share;
        let arm = (0..self.arms.len()).min_by(|a, b| load(a).total_cmp(&load(b)))?;
        self.current = Some(arm);
        self.arms[arm].queue.next(tree, context)
    }

    pub fn charge(&mut self, work: u64) {
        let Some(arm) = self.current.map(|arm| &mut self.arms[arm]) else { return };
        arm.debt += RUN_WORK + work as f64;
        if let Queue::Priority(priority) = &mut arm.queue {
            priority.charge(work);
        }
    }
}
