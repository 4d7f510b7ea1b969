//! All that the workers of a team share.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathcomb_model::{Case, Loss};

use crate::Loan;
use crate::inputs::Space;
use crate::search::Account;
use crate::symbolic::Gap;

/// The number of the lead. The helpers count on from it.
pub(super) const LEAD: usize = 0;

pub(super) struct Board {
    /// The lead's, as it was when it last grew. Only the lead adds to a space, so a case fits every later one.
    pub space: Option<Arc<Space>>,
    pub finds: Vec<Arc<Find>>,
    pub targets: Vec<Shared>,
    pub workers: usize,
    pub is_over: bool,
}

/// A case that was new to the worker that ran it.
pub(super) struct Find {
    pub author: usize,
    pub target: usize,
    pub case: Case,
    pub cost: u64,
    /// Whether it is in the tree.
    pub is_traced: bool,
    pub has_returned: bool,
}

#[derive(Default)]
pub(super) struct Shared {
    /// Subtrees that wait for a borrower.
    pub loans: Vec<Loan>,
    /// Those that need a thorough query. Only the lead makes one, so that it never waits for a helper to end.
    pub hard_loans: Vec<Loan>,
    /// By the number of the worker.
    pub members: Vec<Member>,
    pub is_stopped: bool,
    pub budget: u64,
    /// What the helpers have met.
    pub gaps: BTreeSet<Gap>,
    pub losses: Vec<Loss>,
    pub blocked_effects: BTreeSet<String>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    pub account: Account,
    pub wants_loan: bool,
}

impl Board {
    pub fn new(targets: usize) -> Board {
        let targets = (0..targets).map(|_| Shared::default()).collect();
        let mut board = Board { space: None, finds: Vec::new(), targets, workers: 0, is_over: false };
        board.admit();
        board
    }

    /// Gives the number of a new worker.
    pub fn admit(&mut self) -> usize {
        self.targets.iter_mut().for_each(|shared| shared.members.push(Member::default()));
        self.workers += 1;
        self.workers - 1
    }

    /// What a helper leaves unexplored stands between its target and `exhausted`.
    pub fn dismiss(&mut self, worker: usize) {
        self.is_over |= worker == LEAD;
        for shared in &mut self.targets {
            let member = &mut shared.members[worker];
            member.wants_loan = false;
            shared.gaps.extend((std::mem::take(&mut member.account.open) > 0).then_some(Gap::Limit));
        }
    }
}

impl Shared {
    /// All that the helpers have done. Subtrees that wait for a borrower count as open.
    pub fn help(&self) -> Account {
        let mut sum = Account { open: self.loans.len() + self.hard_loans.len(), ..Account::default() };
        self.members[LEAD + 1..].iter().for_each(|member| sum += member.account);
        sum
    }
}
