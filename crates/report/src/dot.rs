//! Execution trees for Graphviz.

use std::fmt::Write;

use pathcomb_model::{RunResult, TargetTree};

use crate::printable;

/// Graphviz refuses a much longer string.
const MOST_CHARACTERS: usize = 1_000;

/// One graph, with a box around each tree.
pub fn dot(result: &RunResult) -> String {
    let mut text = "digraph paths {\n  node [shape=box, fontname=monospace];\n".to_owned();
    for (tree, TargetTree { target, drawing }) in result.trees.iter().enumerate() {
        let title = if drawing.is_cut { format!("{target} (deeper nodes left out)") } else { target.clone() };
        let _ = writeln!(text, "  subgraph cluster_{tree} {{\n    label={};", quoted(&title));
        for (index, node) in drawing.nodes.iter().enumerate() {
            let label =
                node.line.map_or_else(|| node.label.clone(), |line| format!("line {line}: {}", node.label));
            let shape = if node.is_leaf { ", shape=plaintext" } else { "" };
            let _ = writeln!(text, "    n{tree}_{index} [label={}{shape}];", quoted(&label));
            if let Some((parent, side)) = node.parent {
                let side = side.map_or_else(String::new, |side| format!(" [label={side}]"));
                let _ = writeln!(text, "    n{tree}_{parent} -> n{tree}_{index}{side};");
            }
        }
        text.push_str("  }\n");
    }
    text + "}\n"
}

fn quoted(text: &str) -> String {
    let text: String = text.chars().take(MOST_CHARACTERS).collect();
    format!("\"{}\"", printable(&text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_cannot_end_its_quotes() {
        assert_eq!(super::quoted("a\\\"]\n&"), r#""a\\\"]\\n&amp;""#);
    }
}
