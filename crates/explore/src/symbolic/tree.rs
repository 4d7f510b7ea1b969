//! The execution tree: every path that has been run, and the edges that none has taken.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use fastrand::Rng;
use pathcomb_model::{BranchKind, Case, SiteId};
use pathcomb_term::Term;
use rustc_hash::FxHashMap;

use super::Aim;
use super::archive::Archive;
use crate::prune::{Below, NewEdge};

/// What a node tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Decision {
    pub site: SiteId,
    /// None for an assumption, whose other side is never tried.
    pub kind: Option<BranchKind>,
    pub condition: Term,
}

impl Decision {
    pub fn assume(condition: Term) -> Decision {
        Decision { site: SiteId::NONE, kind: None, condition }
    }

    pub fn aim(self, side: bool) -> Option<Aim> {
        Some(Aim { site: self.site, kind: self.kind?, side })
    }
}

/// One side of a node. It outlives the node, and then has no state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct EdgeId {
    node: u32,
    generation: u32,
    pub side: bool,
}

impl EdgeId {
    pub fn node(self) -> u32 {
        self.node
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Open,
    /// Handed to the solver or to a run.
    InFlight,
    /// Taken, with unfinished edges below.
    Explored,
    Complete,
    Infeasible,
    Incomplete(Gap),
}

impl State {
    fn is_finished(self) -> bool {
        matches!(self, State::Complete | State::Infeasible | State::Incomplete(_))
    }
}

/// Why a subtree may hold paths that were not run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    Concretised,
    Undecided,
    Divergence,
    Limit,
    Blocked,
    PathLength,
    InputSize,
    TreeSize,
    /// Another worker answers for it, so it is no gap of the target's.
    Lent,
}

impl fmt::Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Gap::Concretised => "an operation without a model ran concretely",
            Gap::Undecided => "the solver left a query undecided",
            Gap::Divergence => "a run left the path that was solved for",
            Gap::Limit => "a run hit a limit or died",
            Gap::Blocked => "a run attempted a blocked effect",
            Gap::PathLength => "a path was too long to record",
            Gap::InputSize => "a path needs too large an input",
            Gap::TreeSize => "the execution tree grew too large",
            Gap::Lent => "another core explored it",
        })
    }
}

pub(super) struct Edge {
    pub state: State,
    /// The nodes that came next. There are several only where runs diverged, and under the root.
    pub unfinished: Vec<u32>,
    pub finished: Vec<u32>,
    /// The first gap below it.
    gap: Option<Gap>,
}

pub(super) struct Node {
    pub decision: Decision,
    pub edges: [Edge; 2],
    /// The input of the run that added the node.
    pub witness: Rc<Case>,
    /// The size of that, for the first node that the run added. It is the last of them to be freed.
    witness_bytes: u32,
    parent: Option<(u32, bool)>,
    depth: u32,
    generation: u32,
}

pub(super) struct Insertion {
    pub opened: Vec<EdgeId>,
    /// Their steps are indices into the path.
    pub taken: Vec<NewEdge>,
    pub took_aimed_edge: bool,
}

/// How a run's path ends.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub state: State,
    /// Whether it was pruned, which finishes whatever is below its last edge.
    pub is_merged: bool,
    /// Whether it may add to a subtree that is finished.
    pub reopens: bool,
    /// The index and side of an edge that is to be open afterwards, even if it has been lent before.
    pub borrows: Option<(usize, bool)>,
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    children: FxHashMap<(u32, bool, Decision), u32>,
    free: Vec<u32>,
    open: usize,
    witness_bytes: usize,
    gaps: BTreeSet<Gap>,
    /// What is left of finished subtrees, if the tree is to be drawn.
    pub archive: Option<Archive>,
    /// For pruning: the edges that runs have finished, those below first. With it, a complete edge stays so.
    pub finished: Option<Vec<((u32, bool), Below)>>,
}

const ROOT: u32 = 0;

impl Tree {
    pub fn new(is_drawn: bool) -> Tree {
        let mut tree = Tree {
            nodes: Vec::new(),
            children: FxHashMap::default(),
            free: Vec::new(),
            open: 0,
            witness_bytes: 0,
            gaps: BTreeSet::new(),
            archive: is_drawn.then(Archive::default),
            finished: None,
        };
        tree.add(None, Decision::assume(Term::TRUE), true, &Rc::default());
        tree
    }

    pub fn open(&self) -> usize {
        self.open
    }

    #[cfg(test)]
    pub fn size(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// About how many bytes it takes, with the strategies' lists of its edges. The room of freed nodes is kept.
    pub fn footprint(&self) -> usize {
        (size_of::<Node>() + 200) * self.nodes.len() + self.witness_bytes
    }

    pub fn gaps(&self) -> &BTreeSet<Gap> {
        &self.gaps
    }

    pub fn state(&self, edge: EdgeId) -> Option<State> {
        let node = &self.nodes[edge.node as usize];
        (node.generation == edge.generation).then(|| node.edges[usize::from(edge.side)].state)
    }

    pub fn is_open(&self, edge: EdgeId) -> bool {
        self.state(edge) == Some(State::Open)
    }

    /// The decision of an edge's node, and its depth.
    pub fn decision(&self, edge: EdgeId) -> (Decision, u32) {
        let node = &self.nodes[edge.node as usize];
        (node.decision, node.depth)
    }

    pub fn witness(&self, edge: EdgeId) -> Rc<Case> {
        self.nodes[edge.node as usize].witness.clone()
    }

    /// The conditions from the root through the edge, each with its value.
    pub fn path(&self, edge: EdgeId) -> Vec<(Term, bool)> {
        let up = |&(node, _): &(u32, bool)| self.nodes[node as usize].parent;
        let edges = std::iter::successors(Some((edge.node, edge.side)), up);
        let mut path: Vec<_> =
            edges.map(|(node, side)| (self.nodes[node as usize].decision.condition, side)).collect();
        path.reverse();
        path
    }

    /// Those that are open or in flight.
    pub fn unfinished_edges(&self) -> impl Iterator<Item = EdgeId> {
        let edges = (0..self.nodes.len() as u32).flat_map(|node| [(node, false), (node, true)]);
        let waiting = edges
            .filter(|&(node, side)| matches!(self.edge(node, side).state, State::Open | State::InFlight));
        waiting.map(|(node, side)| self.id(node, side))
    }

    /// Walks down from the root by fair coins, so that shallow edges are likelier than their number suggests.
    pub fn random_open_edge(&self, rng: &mut Rng) -> Option<EdgeId> {
        let (mut node, mut side) = (ROOT, true);
        loop {
            let edge = self.edge(node, side);
            if edge.state == State::Open {
                return Some(self.id(node, side));
            }
            node = *rng.choice(&edge.unfinished)?;
            let is_live = |side| matches!(self.edge(node, side).state, State::Open | State::Explored);
            side = if is_live(false) && is_live(true) { rng.bool() } else { is_live(true) };
        }
    }

    pub fn take_off(&mut self, edge: EdgeId) {
        self.set(edge.node, edge.side, State::InFlight);
    }

    /// Ends an edge in flight that no run took. Without an edge, only the gap is noted.
    pub fn give_up(&mut self, edge: Option<EdgeId>, state: State) {
        match edge {
            Some(edge) if self.state(edge) == Some(State::InFlight) => {
                self.finish(edge.node, edge.side, state)
            }
            _ => self.note(state),
        }
    }

    fn note(&mut self, state: State) {
        self.gaps.extend(gap_of(state).filter(|&gap| gap != Gap::Lent));
    }

    /// Follows a run's path and adds what is missing.
    pub fn insert(
        &mut self,
        path: &[(Decision, bool)],
        witness: &Rc<Case>,
        end: End,
        aimed: Option<EdgeId>,
    ) -> Insertion {
        let mut insertion = Insertion { opened: Vec::new(), taken: Vec::new(), took_aimed_edge: false };
        self.note(end.state);
        let (mut node, mut side) = (ROOT, true);
        for (index, &(decision, taken)) in path.iter().enumerate() {
            let state = self.edge(node, side).state;
            if state.is_finished() {
                let is_final = self.finished.is_some() || end.borrows.is_some();
                if !end.reopens || is_final && state == State::Complete {
                    return insertion;
                }
                self.reopen(node);
            }
            self.set(node, side, State::Explored);
            let known = self.children.get(&(node, side, decision)).copied();
            node = known.unwrap_or_else(|| {
                let added = self.add(Some((node, side)), decision, taken, witness);
                insertion.opened.extend(decision.kind.map(|_| self.id(added, !taken)));
                added
            });
            side = taken;
            if let Some((_, borrowed)) = end.borrows.filter(|&(at, _)| at == index)
                && matches!(self.edge(node, borrowed).state, State::Incomplete(_))
            {
                self.reopen(node);
                self.set(node, borrowed, State::Open);
                self.open += 1;
                insertion.opened.push(self.id(node, borrowed));
            }
            if known.is_none() || matches!(self.edge(node, side).state, State::Open | State::InFlight) {
                insertion.taken.push(NewEdge { node, side, is_new_node: known.is_none(), step: Some(index) });
            }
            insertion.took_aimed_edge |= aimed == Some(self.id(node, side));
        }
        if node != ROOT && !self.edge(node, side).state.is_finished() {
            if end.is_merged {
                self.close_below(node, side);
            }
            if self.edge(node, side).unfinished.is_empty() {
                self.finish(node, side, end.state);
            }
        }
        insertion
    }

    /// Finishes all that is open below an edge, without a run.
    fn close_below(&mut self, node: u32, side: bool) {
        let mut edges = vec![(node, side)];
        let mut next = 0;
        while let Some(&(node, side)) = edges.get(next) {
            next += 1;
            let edge = self.edge_mut(node, side);
            let children = std::mem::take(&mut edge.unfinished);
            edge.finished.extend(&children);
            let below = children.into_iter().flat_map(|child| [(child, false), (child, true)]);
            edges.extend(below.filter(|&(child, side)| !self.edge(child, side).state.is_finished()));
        }
        for &(node, side) in edges[1..].iter().rev() {
            self.set(node, side, State::Complete);
            self.release(node, side);
        }
    }

    fn add(
        &mut self,
        parent: Option<(u32, bool)>,
        decision: Decision,
        taken: bool,
        witness: &Rc<Case>,
    ) -> u32 {
        let other = if decision.kind.is_some() { State::Open } else { State::Infeasible };
        self.open += usize::from(other == State::Open);
        let edge = |side| Edge {
            state: if side == taken { State::Explored } else { other },
            unfinished: Vec::new(),
            finished: Vec::new(),
            gap: None,
        };
        let depth = parent.map_or(0, |(parent, _)| self.nodes[parent as usize].depth + 1);
        let is_first =
            parent.is_none_or(|(parent, _)| !Rc::ptr_eq(&self.nodes[parent as usize].witness, witness));
        let witness_bytes = if is_first { witness.footprint().try_into().unwrap_or(u32::MAX) } else { 0 };
        self.witness_bytes += witness_bytes as usize;
        let node = Node {
            decision,
            edges: [false, true].map(edge),
            witness: witness.clone(),
            witness_bytes,
            parent,
            depth,
            generation: 0,
        };
        let id = if let Some(id) = self.free.pop() {
            self.witness_bytes -= self.nodes[id as usize].witness_bytes as usize;
            self.nodes[id as usize] = Node { generation: self.nodes[id as usize].generation, ..node };
            id
        } else {
            self.nodes.push(node);
            self.nodes.len() as u32 - 1
        };
        if let Some((parent, side)) = parent {
            self.children.insert((parent, side, decision), id);
            self.edge_mut(parent, side).unfinished.push(id);
        }
        id
    }

    /// Finishes an edge, and each edge above that has nothing else unfinished below it.
    fn finish(&mut self, mut node: u32, mut side: bool, mut state: State) {
        self.note(state);
        let mut below = Below::End;
        loop {
            if let Some(finished) = self.finished.as_mut().filter(|_| state != State::Infeasible) {
                finished.push(((node, side), if state == State::Complete { below } else { Below::Unknown }));
            }
            self.set(node, side, state);
            self.release(node, side);
            let Node { edges, parent: Some(parent), .. } = &self.nodes[node as usize] else { return };
            if !edges.iter().all(|edge| edge.state.is_finished()) {
                return;
            }
            let (gap, parent) = (edges.iter().find_map(|edge| gap_of(edge.state)), *parent);
            let above = self.edge_mut(parent.0, parent.1);
            above.unfinished.retain(|&other| other != node);
            above.finished.push(node);
            above.gap = above.gap.or(gap);
            if parent.0 == ROOT || !above.unfinished.is_empty() {
                return;
            }
            // Several nodes follow one edge only where runs diverged.
            below = if above.finished.len() == 1 { Below::Node(node) } else { Below::Unknown };
            (node, side, state) = (parent.0, parent.1, above.gap.map_or(State::Complete, State::Incomplete));
        }
    }

    /// Frees the nodes under a finished edge. Theirs were freed when their own edges finished.
    fn release(&mut self, node: u32, side: bool) {
        let finished = std::mem::take(&mut self.edge_mut(node, side).finished);
        for &child in &finished {
            let freed = &mut self.nodes[child as usize];
            self.children.remove(&(node, side, freed.decision));
            freed.generation += 1;
            if let Some(archive) = &mut self.archive {
                archive.keep((node, side), child, freed, freed.depth as usize);
            }
        }
        self.free.extend(finished);
    }

    fn reopen(&mut self, node: u32) {
        let Some((parent, side)) = self.nodes[node as usize].parent else { return };
        let above = self.edge_mut(parent, side);
        if let Some(index) = above.finished.iter().position(|&other| other == node) {
            above.finished.swap_remove(index);
            above.unfinished.push(node);
        }
    }

    fn set(&mut self, node: u32, side: bool, state: State) {
        let before = std::mem::replace(&mut self.edge_mut(node, side).state, state);
        self.open -= usize::from(before == State::Open);
    }

    fn id(&self, node: u32, side: bool) -> EdgeId {
        EdgeId { node, generation: self.nodes[node as usize].generation, side }
    }

    fn edge(&self, node: u32, side: bool) -> &Edge {
        &self.nodes[node as usize].edges[usize::from(side)]
    }

    fn edge_mut(&mut self, node: u32, side: bool) -> &mut Edge {
        &mut self.nodes[node as usize].edges[usize::from(side)]
    }
}

fn gap_of(state: State) -> Option<Gap> {
    if let State::Incomplete(gap) = state { Some(gap) } else { None }
}

#[cfg(test)]
mod tests {
    use pathcomb_term::{Arena, Sort, Var};

    use super::*;

    fn path(arena: &mut Arena, sides: &[bool]) -> Vec<(Decision, bool)> {
        let branch = |(depth, &side)| {
            let condition = arena.var(Var(depth as u64), Sort::Bool);
            (Decision { site: SiteId::at(depth), kind: Some(BranchKind::Code), condition }, side)
        };
        [(Decision::assume(Term::TRUE), true)]
            .into_iter()
            .chain(sides.iter().enumerate().map(branch))
            .collect()
    }

    fn end(reopens: bool) -> End {
        End { state: State::Complete, is_merged: false, reopens, borrows: None }
    }

    #[test]
    fn finished_subtrees_are_freed() {
        let (mut arena, mut tree) = (Arena::new(), Tree::new(false));
        for bits in 0..1u32 << 10 {
            let sides: Vec<bool> = (0..10).rev().map(|bit| bits >> bit & 1 == 1).collect();
            tree.insert(&path(&mut arena, &sides), &Rc::default(), end(false), None);
            assert!(tree.nodes.len() <= 12);
        }
        assert_eq!((tree.open(), tree.size(), tree.gaps().len()), (0, 2, 0));
    }

    #[test]
    fn a_finished_subtree_is_explored_again_only_on_request() {
        let (mut arena, mut tree) = (Arena::new(), Tree::new(false));
        for side in [false, true] {
            tree.insert(&path(&mut arena, &[side]), &Rc::default(), end(false), None);
        }
        let longer = path(&mut arena, &[true, true]);
        assert_eq!(tree.insert(&longer, &Rc::default(), end(false), None).opened.len(), 0);
        assert_eq!(tree.insert(&longer, &Rc::default(), end(true), None).opened.len(), 2);
    }
}
