//! The priority strategy: edges are grouped by aim, and the aim that promises most per try goes first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pathcomb_model::{BranchKind, FindingKind};
use rustc_hash::FxHashMap;

use super::Context;
use super::frontier::{Aim, Opening};
use super::tree::{EdgeId, Tree};
use crate::corpus::Novelty;

/// One pick in this many ignores the priorities.
pub(super) const RANDOM_SHARE: u8 = 10;
/// In about microseconds.
const WORK_PER_TRY: f64 = 2_000.0;

#[derive(Default)]
pub(super) struct Priority {
    groups: Vec<Group>,
    index: FxHashMap<Aim, usize>,
    /// The group of the last edge that it gave.
    current: usize,
}

struct Group {
    aim: Aim,
    /// A hard query counts as several.
    tries: f64,
    edges: BinaryHeap<(bool, Novelty, Reverse<u32>, EdgeId)>,
}

impl Group {
    fn promise(&self, context: &Context<'_>) -> f64 {
        let worth = match (self.aim.kind, self.aim.side, (context.is_unreached)(self.aim)) {
            (BranchKind::Code, _, true) => 60.0,
            (BranchKind::Check(FindingKind::Difference), false, true) => 60.0,
            (BranchKind::Check(_), false, true) => 10.0,
            (BranchKind::Check(_), false, false) => 0.1,
            (BranchKind::Check(_), true, _) => 6.0,
            (BranchKind::Size, ..) => 1.0,
            _ => 2.0,
        };
        let lead = match self.edges.peek() {
            Some((true, Novelty::NewToFile | Novelty::NewToTarget, ..)) => 6.0,
            Some((true, Novelty::Nearer, ..)) => 3.0,
            Some((true, ..)) => 1.5,
            _ => 1.0,
        };
        worth * lead / (1.0 + self.tries)
    }
}

impl Priority {
    pub fn add(&mut self, openings: &[Opening], novelty: Novelty) {
        for opening in openings {
            let group = *self.index.entry(opening.aim).or_insert_with(|| {
                self.groups.push(Group { aim: opening.aim, tries: 0.0, edges: BinaryHeap::new() });
                self.groups.len() - 1
            });
            self.groups[group].edges.push((opening.is_fresh, novelty, Reverse(opening.depth), opening.edge));
        }
    }

    /// Takes the solver's work on the last edge that it gave.
    pub fn charge(&mut self, work: u64) {
        if let Some(group) = self.groups.get_mut(self.current) {
            group.tries += work as f64 / WORK_PER_TRY;
        }
    }

    pub fn keep_open(&mut self, tree: &Tree) {
        self.groups.iter_mut().for_each(|group| group.edges.retain(|&(.., edge)| tree.is_open(edge)));
    }

    pub fn next(&mut self, tree: &Tree, context: &mut Context<'_>) -> Option<EdgeId> {
        for group in &mut self.groups {
            while group.edges.peek().is_some_and(|&(.., edge)| !tree.is_open(edge)) {
                group.edges.pop();
            }
        }
        let live: Vec<&mut Group> = self.groups.iter_mut().filter(|group| !group.edges.is_empty()).collect();
        let group = if context.rng.u8(..RANDOM_SHARE) == 0 {
            context.rng.choice(live)
        } else {
            live.into_iter()
                .map(|group| (group.promise(context), group))
                .max_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, group)| group)
        }?;
        group.tries += 1.0;
        self.current = self.index[&group.aim];
        group.edges.pop().map(|(.., edge)| edge)
    }
}
