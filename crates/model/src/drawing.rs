//! An execution tree as it is shown to the user.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TargetTree {
    /// Such as `prices.py::total`.
    pub target: String,
    #[serde(flatten)]
    pub drawing: TreeDrawing,
}

/// The nodes of one target's tree, the shallowest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeDrawing {
    pub nodes: Vec<DrawnNode>,
    /// Whether the deepest nodes were left out.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DrawnNode {
    /// The parent's index and, if it is a branch, the value of its condition on the way here.
    pub parent: Option<(usize, Option<bool>)>,
    /// A condition, or for a leaf how the path ended.
    pub label: String,
    /// In the target's file.
    pub line: Option<u32>,
    pub is_leaf: bool,
}
