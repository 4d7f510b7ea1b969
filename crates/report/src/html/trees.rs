//! Execution trees, cut and packed so that a page with thousands of them stays small.

use std::collections::HashMap;

use pathcomb_model::{TargetTree, TreeDrawing};
use serde::Serialize;

/// In all the trees of a page.
const MOST_NODES: usize = 100_000;
const MOST_CHARACTERS: usize = 200;

#[derive(Serialize)]
pub(super) struct Tree {
    labels: Vec<String>,
    /// Each is its parent's index, its side (0 for false, 1 for true, 2 for neither), the index of its label, and its
    /// line, which is 0 for none and -1 for a leaf.
    nodes: Vec<(usize, u8, usize, i64)>,
    cut: bool,
}

/// The most nodes that each tree may keep. What small trees do not need goes to the large ones.
pub(super) fn allowance(trees: &[TargetTree]) -> usize {
    let mut sizes: Vec<usize> = trees.iter().map(|tree| tree.drawing.nodes.len()).collect();
    sizes.sort_unstable();
    let mut left = MOST_NODES;
    for (index, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index);
        if size > share {
            return share;
        }
        left -= size;
    }
    usize::MAX
}

pub(super) fn pack(drawing: &TreeDrawing, allowance: usize) -> Tree {
    let mut tree = Tree {
        labels: Vec::new(),
        nodes: Vec::new(),
        cut: drawing.is_cut || drawing.nodes.len() > allowance,
    };
    let mut indices: HashMap<&str, usize> = HashMap::new();
    for node in drawing.nodes.iter().take(allowance) {
        let label = *indices.entry(&node.label).or_insert_with(|| {
            let mut rest = node.label.chars();
            let start: String = rest.by_ref().take(MOST_CHARACTERS).collect();
            tree.labels.push(start + rest.next().map_or("", |_| "…"));
            tree.labels.len() - 1
        });
        let (parent, side) = node.parent.unwrap_or_default();
        let line = if node.is_leaf { -1 } else { node.line.map_or(0, i64::from) };
        tree.nodes.push((parent, side.map_or(2, u8::from), label, line));
    }
    tree
}

#[cfg(test)]
mod tests {
    use pathcomb_model::DrawnNode;

    use super::*;

    #[test]
    fn only_the_large_trees_are_cut() {
        let tree = |size| {
            let node = DrawnNode { parent: None, label: String::new(), line: None, is_leaf: false };
            TargetTree {
                target: String::new(),
                drawing: TreeDrawing { nodes: vec![node; size], is_cut: false },
            }
        };
        let trees = [tree(60_000), tree(10), tree(70_000)];
        let packed = trees.each_ref().map(|tree| pack(&tree.drawing, allowance(&trees)));
        assert_eq!(packed.map(|it| (it.nodes.len(), it.cut)), [(49_995, true), (10, false), (49_995, true)]);
    }
}
