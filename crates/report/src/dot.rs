//! Execution trees for Graphviz.

use std::fmt::Write;

use pathcomb_model::TreeDrawing;

use crate::printable;

/// One graph, with a box around each named tree.
pub fn dot<'a>(trees: impl IntoIterator<Item = (String, &'a TreeDrawing)>) -> String {
    let mut text = "digraph paths {\n  node [shape=box, fontname=monospace];\n".to_owned();
    for (tree, (name, drawing)) in trees.into_iter().enumerate() {
        let title = if drawing.is_cut { format!("{name} (deeper nodes left out)") } else { name };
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
    format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_label_cannot_end_its_quotes() {
        assert_eq!(super::quoted("a\\\"]\n&"), r#""a\\\"]\\n&amp;""#);
    }
}
