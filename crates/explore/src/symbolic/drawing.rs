//! The execution tree in words, for `--dot`.

use pathcomb_model::{Case, DrawnNode, TreeDrawing, Value};
use pathcomb_term::{Arena, Const, Node, Op, Term, Var};
use rustc_hash::FxHashMap;

use super::tree::{State, Tree};
use crate::inputs::{Layout, Space};

/// No one can read a larger picture. The shallowest nodes are kept.
const MAX_NODES: usize = 2_000;
const MAX_DEPTH: u32 = 4;
const MAX_OPERANDS: usize = 4;
const NAMED_UNITS: usize = 128;

pub(super) fn draw(tree: &Tree, arena: &Arena, space: &Space) -> TreeDrawing {
    let mut drawing = TreeDrawing::default();
    let mut queue = std::collections::VecDeque::from([(0u32, None)]);
    while let Some((id, parent)) = queue.pop_front() {
        if drawing.nodes.len() >= MAX_NODES {
            drawing.is_cut = true;
            break;
        }
        let node = &tree.nodes[id as usize];
        let is_sequence = parent.is_some_and(|(parent, _)| parent == 0);
        let label = match parent {
            None => "start".to_owned(),
            Some(_) if is_sequence => calls(space, &node.witness),
            Some(_) => describe(arena, node.decision.condition, &names(space, &node.witness), MAX_DEPTH),
        };
        let index = drawing.nodes.len();
        drawing.nodes.push(DrawnNode {
            parent,
            label,
            line: space.program.line(node.decision.site),
            is_leaf: false,
        });
        for (side, edge) in [true, false].map(|side| (side, &node.edges[usize::from(side)])) {
            if !side && node.decision.kind.is_none() {
                continue;
            }
            let parent = Some((index, node.decision.kind.map(|_| side)));
            queue.extend(edge.finished.iter().chain(&edge.unfinished).map(|&child| (child, parent)));
            if edge.finished.is_empty() && edge.unfinished.is_empty() {
                let label = match edge.state {
                    State::Open | State::InFlight | State::Explored => "open".to_owned(),
                    State::Complete => "run".to_owned(),
                    State::Infeasible => "infeasible".to_owned(),
                    State::Incomplete(gap) => gap.to_string(),
                };
                drawing.nodes.push(DrawnNode { parent, label, line: None, is_leaf: true });
            }
        }
    }
    drawing
}

fn calls(space: &Space, case: &Case) -> String {
    let names: Vec<&str> =
        case.calls.iter().map(|call| space.callable(call.callee).symbol.expression.as_str()).collect();
    names.join("; ")
}

/// The access path of each variable of a case.
fn names(space: &Space, case: &Case) -> FxHashMap<Var, String> {
    let layout = Layout::of(space, case);
    let mut spellings: Vec<String> = Vec::new();
    let mut names = FxHashMap::default();
    for (index, position) in layout.positions.iter().enumerate() {
        let parameter = position.parameter(space).map_or("", |parameter| &parameter.name);
        let spelling = position.parent.map_or_else(
            || parameter.to_owned(),
            |parent| match (layout.value(case, parent), &spellings[parent], position.child) {
                (Value::Choice(..), outer, _) => outer.clone(),
                (Value::Object(..), outer, _) => format!("{outer}.{parameter}"),
                (Value::Map(..), outer, child) => {
                    format!("{outer}.{}[{}]", ["keys", "values"][child % 2], child / 2)
                }
                (_, outer, child) => format!("{outer}[{child}]"),
            },
        );
        let path = position.path;
        names.extend([
            (space.number_at(path, position.shape), spelling.clone()),
            (path.float(), spelling.clone()),
        ]);
        names.extend([
            (path.length(), format!("length({spelling})")),
            (path.choice(), format!("option({spelling})")),
        ]);
        if matches!(layout.value(case, index), Value::Text(..) | Value::Bytes(..)) {
            for unit in 0..NAMED_UNITS {
                names.extend(
                    [path.unit(unit, space.program.traits.alphabet), path.byte(unit)]
                        .map(|var| (var, format!("{spelling}[{unit}]"))),
                );
            }
        }
        spellings.push(spelling);
    }
    names
}

fn describe(arena: &Arena, term: Term, names: &FxHashMap<Var, String>, depth: u32) -> String {
    let (op, operands) = match arena.node(term) {
        Node::Const(Const::Int(number)) => return number.to_string(),
        Node::Const(Const::Bits { value, .. }) => return format!("{value:#x}"),
        Node::Const(value) => {
            return value.as_f64().map_or_else(|| format!("{value:?}"), |number| format!("{number:?}"));
        }
        Node::Var(var, _) => return names.get(var).cloned().unwrap_or_else(|| "input".to_owned()),
        Node::Apply(..) if depth == 0 => return "…".to_owned(),
        Node::Apply(op, operands) => (*op, &operands[..]),
    };
    let (sign, operands) = match (op, operands.first().and_then(|&inner| arena.as_apply(inner))) {
        (Op::Not, Some((Op::Le, inner))) if arena.sort(inner[0]) == pathcomb_term::Sort::Int => {
            (Some(">"), inner)
        }
        (Op::Not, Some((Op::Eq, inner))) => (Some("!="), inner),
        _ => (infix(op), operands),
    };
    let mut parts: Vec<String> = operands
        .iter()
        .take(MAX_OPERANDS)
        .map(|&operand| describe(arena, operand, names, depth - 1))
        .collect();
    parts.extend((operands.len() > MAX_OPERANDS).then(|| "…".to_owned()));
    match sign {
        Some(sign) if depth == MAX_DEPTH => parts.join(&format!(" {sign} ")),
        Some(sign) => format!("({})", parts.join(&format!(" {sign} "))),
        None => format!("{op:?}({})", parts.join(", ")),
    }
}

fn infix(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::And => "and",
        Op::Or => "or",
        Op::Eq | Op::FloatEq => "==",
        Op::Lt => "<",
        Op::Le => "<=",
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::FloorDiv => "//",
        Op::FloorMod => "%",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Shl => "<<",
        Op::Shr => ">>",
        _ => return None,
    })
}
