//! An execution tree as it is shown to the user.

/// The nodes of one target's tree, parents first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TreeDrawing {
    pub nodes: Vec<DrawnNode>,
    /// Whether the deepest nodes were left out.
    pub is_cut: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DrawnNode {
    /// The parent's index and, if it is a branch, the value of its condition on the way here.
    pub parent: Option<(usize, Option<bool>)>,
    /// A condition, or for a leaf how the path ended.
    pub label: String,
    pub line: Option<u32>,
    pub is_leaf: bool,
}
