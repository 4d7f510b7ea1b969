//! The top of the finished subtrees, for drawing.
//!
//! The tree frees its nodes in the same way with or without an archive, so asking for a drawing never changes a search.

use std::rc::Rc;

use pathcomb_model::Case;
use rustc_hash::FxHashMap;

use super::tree::{Decision, Node, State};

/// No one can read a larger picture. The shallowest nodes are drawn.
pub(super) const MAX_DRAWN: usize = 2_000;
/// Nodes that have become too deep to be drawn are dropped when there are this many.
const MAX_SURPLUS: usize = 2 * MAX_DRAWN;

/// A node that the tree has freed.
pub(super) struct Past {
    pub decision: Decision,
    pub witness: Rc<Case>,
    /// For false and for true.
    pub edges: [(State, Vec<Past>); 2],
    depth: usize,
}

#[derive(Default)]
pub(super) struct Archive {
    /// What was under each edge of a node that is still in the tree.
    below: FxHashMap<(u32, bool), Vec<Past>>,
    /// How many nodes are kept at each depth.
    widths: Vec<usize>,
    kept: usize,
    /// From this depth on nothing can be drawn, as there is too much above it.
    horizon: Option<usize>,
    surplus: usize,
}

impl Archive {
    pub fn below(&self, node: u32, side: bool) -> &[Past] {
        self.below.get(&(node, side)).map_or(&[], Vec::as_slice)
    }

    /// Takes note of a node under the edge `parent`, as it is freed. Those below it were freed before.
    pub fn keep(&mut self, parent: (u32, bool), id: u32, node: &Node, depth: usize) {
        let edges = [false, true].map(|side| {
            (node.edges[usize::from(side)].state, self.below.remove(&(id, side)).unwrap_or_default())
        });
        if depth >= self.horizon() {
            return;
        }
        let past = Past { decision: node.decision, witness: node.witness.clone(), edges, depth };
        self.below.entry(parent).or_default().push(past);
        self.widths.resize(self.widths.len().max(depth + 1), 0);
        self.widths[depth] += 1;
        self.kept += 1;
        self.narrow();
    }

    fn horizon(&self) -> usize {
        // A drawing that gets to a node shows all the nodes above it too.
        self.horizon.unwrap_or(MAX_DRAWN + 1)
    }

    /// The last level that is kept looks as if its paths ended there, so the drawing must be full before it.
    fn narrow(&mut self) {
        while let [.., above, last] = self.widths[..]
            && self.kept - last - above >= MAX_DRAWN
        {
            self.widths.pop();
            (self.kept, self.surplus) = (self.kept - last, self.surplus + last);
            self.horizon = Some(self.widths.len());
        }
        if self.surplus > MAX_SURPLUS {
            let horizon = self.horizon();
            self.below.values_mut().for_each(|nodes| trim(nodes, horizon));
            self.surplus = 0;
        }
    }
}

fn trim(nodes: &mut Vec<Past>, horizon: usize) {
    nodes.retain(|node| node.depth < horizon);
    nodes.shrink_to_fit();
    nodes.iter_mut().flat_map(|node| &mut node.edges).for_each(|(_, below)| trim(below, horizon));
}

#[cfg(test)]
mod tests {
    use pathcomb_model::{BranchKind, SiteId};
    use pathcomb_term::Term;

    use super::super::tree::{End, Tree};
    use super::*;

    fn count(nodes: &[Past], depth: Option<usize>) -> usize {
        let below = |node: &Past| node.edges.iter().map(|(_, below)| count(below, depth)).sum::<usize>();
        nodes
            .iter()
            .map(|node| usize::from(depth.is_none_or(|depth| node.depth == depth)) + below(node))
            .sum()
    }

    #[test]
    fn a_large_tree_leaves_its_top_and_little_more() {
        let mut tree = Tree::new(true);
        for bits in 0..1u32 << 15 {
            let branch = |bit: usize| {
                let (site, kind) = (SiteId::at(bit), Some(BranchKind::Code));
                (Decision { site, kind, condition: Term::TRUE }, bits >> bit & 1 == 1)
            };
            let start = [(Decision::assume(Term::TRUE), true)];
            let path: Vec<_> = start.into_iter().chain((0..15).rev().map(branch)).collect();
            let end = End { state: State::Complete, is_merged: false, reopens: false, borrows: None };
            tree.insert(&path, &Rc::default(), end, None);
        }
        assert_eq!(tree.size(), 2);
        let top = tree.archive.as_ref().unwrap().below(1, true);
        assert!((0..12).all(|level| count(top, Some(level + 2)) == 1 << level));
        assert!(count(top, None) < 7 * MAX_DRAWN);
    }
}
