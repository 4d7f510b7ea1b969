//! The parts of a function in which branches choose what gets assigned.
//!
//! An assignment under a branch only matters where paths that differ in it meet again: at a join, or after a loop
//! whose number of turns the branch decides. So a counter that dies with its loop is never affected.

use crate::flow::Flow;

pub struct Region {
    /// The blocks that may or may not run, or run any number of times.
    pub blocks: Vec<usize>,
    /// The blocks whose last instruction decides that.
    pub deciders: Vec<usize>,
    /// The blocks at whose start the difference shows.
    pub ends: Vec<usize>,
}

/// Regions nest, so their sizes can add up to the square of the function's. This many times its size is allowed.
const SIZE_FACTOR: usize = 512;

/// None if they are too large together.
pub fn regions(flow: &Flow) -> Option<Vec<Region>> {
    let tree = Dominators::of(flow);
    let mut budget = SIZE_FACTOR * flow.blocks.len();
    let mut walked_by = vec![usize::MAX; flow.blocks.len()];
    let mut regions = Vec::new();
    for (block, predecessors) in flow.predecessors.iter().enumerate() {
        let (forward, backward): (Vec<usize>, Vec<usize>) =
            predecessors.iter().partition(|&&from| tree.order[from] < tree.order[block]);
        for group in [&forward, &backward].into_iter().filter(|group| group.len() > 1) {
            let fork = group.iter().copied().reduce(|a, b| tree.common(a, b))?;
            let blocks = walk_back(flow, group, fork, regions.len(), &mut walked_by);
            budget = budget.checked_sub(blocks.len())?;
            regions.push(Region { deciders: [&blocks[..], &[fork]].concat(), blocks, ends: vec![block] });
        }
        if !backward.is_empty() {
            let mark = regions.len();
            let mut blocks = walk_back(flow, &backward, block, mark, &mut walked_by);
            blocks.push(block);
            budget = budget.checked_sub(blocks.len())?;
            let edges =
                blocks.iter().flat_map(|&from| flow.successors[from].iter().map(move |&to| (from, to)));
            let (deciders, ends) = edges.filter(|&(_, to)| walked_by[to] != mark).unzip();
            regions.push(Region { blocks, deciders, ends });
        }
    }
    Some(regions)
}

/// The blocks on the paths from `stop` to any of `starts`, without `stop`. All get the mark.
fn walk_back(flow: &Flow, starts: &[usize], stop: usize, mark: usize, marks: &mut [usize]) -> Vec<usize> {
    marks[stop] = mark;
    let (mut waiting, mut blocks) = (starts.to_vec(), Vec::new());
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut marks[block], mark) != mark {
            blocks.push(block);
            waiting.extend(&flow.predecessors[block]);
        }
    }
    blocks
}

struct Dominators {
    /// Each block's position in reverse postorder.
    order: Vec<usize>,
    parents: Vec<Option<usize>>,
}

impl Dominators {
    /// By the iteration of Cooper, Harvey and Kennedy. Every block must be reachable.
    fn of(flow: &Flow) -> Dominators {
        let count = flow.blocks.len();
        let (mut is_seen, mut sorted) = (vec![false; count], Vec::new());
        let mut stack = vec![(0, flow.successors[0].iter())];
        is_seen[0] = true;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.find(|&&next| !is_seen[next]) {
                Some(&next) => {
                    is_seen[next] = true;
                    stack.push((next, flow.successors[next].iter()));
                }
                None => {
                    sorted.push(*block);
                    stack.pop();
                }
            }
        }
        sorted.reverse();
        let mut tree = Dominators { order: vec![0; count], parents: vec![None; count] };
        sorted.iter().enumerate().for_each(|(position, &block)| tree.order[block] = position);
        tree.parents[0] = Some(0);
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in &sorted[1..] {
                let known = flow.predecessors[block]
                    .iter()
                    .rev()
                    .copied()
                    .filter(|&from| tree.parents[from].is_some());
                let parent = known.reduce(|a, b| tree.common(a, b));
                has_changed |= std::mem::replace(&mut tree.parents[block], parent) != parent;
            }
        }
        tree
    }

    fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if self.order[a] > self.order[b] { &mut a } else { &mut b };
            *later = self.parents[*later].unwrap_or(0);
        }
        a
    }
}
