//! Open edges that one worker hands to another. Terms stay where they are: the borrower runs the edge's witness again.

use fastrand::Rng;
use pathcomb_model::Case;
use pathcomb_term::{Term, mix};
use serde::{Deserialize, Serialize};

use super::tree::{Decision, EdgeId, Gap, Insertion, State};
use super::{Attempt, Context, Symbolic};

/// Of this many random walks, the one that ends highest is lent. A large subtree keeps its borrower busy for long.
const WALKS: usize = 4;

/// A subtree that no run has entered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loan {
    /// It takes the other side of the subtree's first decision.
    witness: Case,
    fork: Fork,
}

/// What a target's search has left undone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Remainder {
    /// The largest first, as far as their depth tells.
    pub loans: Vec<Loan>,
    /// Whether the target is exhausted once each of them is.
    pub is_whole: bool,
}

/// Where a subtree leaves its witness's path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fork {
    pub(super) index: usize,
    pub(super) side: bool,
    /// Of the conditions that lead into the subtree.
    hash: u64,
}

/// Which of the edges that a run opens are this worker's to explore.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Claim {
    All,
    Fork(Fork),
    /// The run is traced only for its boundary values.
    Nothing,
}

impl From<Loan> for Attempt {
    fn from(loan: Loan) -> Attempt {
        Attempt { case: loan.witness, edge: None, claim: Claim::Fork(loan.fork) }
    }
}

impl Attempt {
    /// The loan that it was made from, if any.
    pub fn into_loan(self) -> Option<Loan> {
        let Claim::Fork(fork) = self.claim else { return None };
        Some(Loan { witness: self.case, fork })
    }
}

impl Symbolic {
    /// Gives an open edge away, unless it is the last. Nothing above it can then get a merge condition, so a tree
    /// that pruning shortens much is kept whole.
    pub fn lend(&mut self, context: &mut Context<'_>) -> Option<Loan> {
        if self.tree.open() < 2 || 4 * self.pruned > self.lengths.count {
            return None;
        }
        let edge = self.high_edge(context.rng)?;
        self.tree.take_off(edge);
        Some(self.give_away(edge, context))
    }

    /// Gives away an edge that a quick query left undecided.
    pub fn lend_deferred(&mut self, context: &mut Context<'_>) -> Option<Loan> {
        self.next_deferred(context).map(|edge| self.give_away(edge, context))
    }

    /// At most this many of the edges that wait to be tried. The tree is to be released afterwards.
    pub fn remainder(&self, most: usize) -> Remainder {
        let mut edges: Vec<EdgeId> = self.tree.unfinished_edges().collect();
        edges.sort_by_key(|&edge| self.tree.decision(edge).1);
        let is_whole = edges.len() <= most && self.gaps().is_empty();
        Remainder { loans: edges.into_iter().take(most).map(|edge| self.loan(edge)).collect(), is_whole }
    }

    fn high_edge(&self, rng: &mut Rng) -> Option<EdgeId> {
        let edges = (0..WALKS).filter_map(|_| self.tree.random_open_edge(rng));
        edges.min_by_key(|&edge| self.tree.decision(edge).1)
    }

    fn give_away(&mut self, edge: EdgeId, context: &Context<'_>) -> Loan {
        let loan = self.loan(edge);
        self.tree.give_up(Some(edge), State::Incomplete(Gap::Lent));
        self.learn(None, context);
        loan
    }

    fn loan(&self, edge: EdgeId) -> Loan {
        let path = &self.tree.path(edge)[1..];
        let fork = Fork { index: path.len() - 1, side: edge.side, hash: self.hash(path.iter().copied()) };
        Loan { witness: Case::clone(&self.tree.witness(edge)), fork }
    }

    fn hash(&self, path: impl Iterator<Item = (Term, bool)>) -> u64 {
        path.fold(0, |hash, (condition, side)| mix(mix(hash, self.arena.hash(condition)), side.into()))
    }

    /// Whether a witness has come to its fork again.
    pub(super) fn leads_to(&self, path: &[(Decision, bool)], fork: Fork) -> bool {
        let Some(((last, _), before)) = path.get(..=fork.index).and_then(<[_]>::split_last) else {
            return false;
        };
        let before = before.iter().map(|&(decision, taken)| (decision.condition, taken));
        self.hash(before.chain([(last.condition, fork.side)])) == fork.hash
    }

    /// Closes the edges that a witness has opened for nothing, as other workers have them.
    pub(super) fn keep_fork(&mut self, insertion: &mut Insertion, path: &[(Decision, bool)], fork: Fork) {
        // Whatever lies below an edge that was open here is this worker's already.
        let own = insertion.taken.iter().find(|edge| !edge.is_new_node).and_then(|edge| edge.step);
        let entered = (path[fork.index].1 == fork.side).then_some(fork.index);
        let last_foreign = own.into_iter().chain(entered).min().unwrap_or(usize::MAX);
        let tree = &mut self.tree;
        insertion.opened.retain(|&edge| {
            let index = tree.decision(edge).1 as usize - 1;
            let is_kept = index > last_foreign || index == fork.index && edge.side == fork.side;
            if !is_kept && tree.is_open(edge) {
                tree.take_off(edge);
                tree.give_up(Some(edge), State::Incomplete(Gap::Lent));
            }
            is_kept
        });
    }
}
