//! The execution tree in words, for `--dot` and `--html`.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use pathcomb_model::{Case, DrawnNode, TreeDrawing, Value};
use pathcomb_term::{Arena, Const, Node, Op, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::archive::{MAX_DRAWN, Past};
use super::tree::{Decision, State, Tree};
use crate::inputs::{Layout, Space};

const MAX_DEPTH: u32 = 4;
const MAX_OPERANDS: usize = 4;
/// How much of a large condition is searched for the inputs that it names.
const MAX_SEARCHED: usize = 300;
const NAMED_UNITS: usize = 128;

/// A node in the tree, by its index, or in the tree's archive.
#[derive(Clone, Copy)]
enum Held<'a> {
    Live(u32),
    Past(&'a Past),
}

impl<'a> Held<'a> {
    fn content(self, tree: &'a Tree) -> (Decision, &'a Rc<Case>) {
        match self {
            Held::Live(id) => (tree.nodes[id as usize].decision, &tree.nodes[id as usize].witness),
            Held::Past(past) => (past.decision, &past.witness),
        }
    }

    /// The state of one side, and the nodes that came next.
    fn edge(self, tree: &'a Tree, side: bool) -> (State, Vec<Held<'a>>) {
        match self {
            Held::Live(id) => {
                let edge = &tree.nodes[id as usize].edges[usize::from(side)];
                let past = tree.archive.iter().flat_map(|archive| archive.below(id, side)).map(Held::Past);
                let live = edge.finished.iter().chain(&edge.unfinished).map(|&child| Held::Live(child));
                (edge.state, past.chain(live).collect())
            }
            Held::Past(past) => {
                let (state, below) = &past.edges[usize::from(side)];
                (*state, below.iter().map(Held::Past).collect())
            }
        }
    }
}

pub(super) fn draw(tree: &Tree, arena: &Arena, space: &Space) -> TreeDrawing {
    let mut drawing = TreeDrawing::default();
    // One run adds many nodes.
    let mut named: FxHashMap<*const Case, FxHashMap<Var, String>> = FxHashMap::default();
    let mut queue = VecDeque::from([(Held::Live(0), None)]);
    while let Some((node, parent)) = queue.pop_front() {
        if drawing.nodes.len() >= MAX_DRAWN {
            drawing.is_cut = true;
            break;
        }
        let (decision, witness) = node.content(tree);
        let label = match parent {
            None => "start".to_owned(),
            Some((0, _)) => calls(space, witness),
            Some(_) => {
                let names = named.entry(Rc::as_ptr(witness)).or_insert_with(|| names(space, witness));
                condition(arena, decision.condition, names)
            }
        };
        let index = drawing.nodes.len();
        let line = space.program.place(decision.site).filter(|&(file, _)| file == 0).map(|(_, line)| line);
        drawing.nodes.push(DrawnNode { parent, label, line, is_leaf: false });
        for side in [true, false].into_iter().filter(|&side| side || decision.kind.is_some()) {
            let (parent, (state, children)) =
                (Some((index, decision.kind.map(|_| side))), node.edge(tree, side));
            if children.is_empty() {
                let label = match state {
                    State::Open | State::InFlight | State::Explored => "open".to_owned(),
                    State::Complete => "run".to_owned(),
                    State::Infeasible => "infeasible".to_owned(),
                    State::Incomplete(gap) => gap.to_string(),
                };
                drawing.nodes.push(DrawnNode { parent, label, line: None, is_leaf: true });
            }
            queue.extend(children.into_iter().map(|child| (child, parent)));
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

/// A condition that is too large to read, such as one from a regular expression, is shown by its inputs.
fn condition(arena: &Arena, term: Term, names: &FxHashMap<Var, String>) -> String {
    let whole = describe(arena, term, names, MAX_DEPTH);
    if whole.matches('…').count() <= 1 {
        return whole;
    }
    let (mut inputs, mut seen, mut waiting) = (BTreeSet::new(), FxHashSet::default(), vec![term]);
    while let Some(term) = waiting.pop().filter(|_| seen.len() < MAX_SEARCHED) {
        match arena.node(term) {
            Node::Var(var, _) => inputs.extend(names.get(var).map(|name| whole_input(name))),
            Node::Apply(_, operands) if seen.insert(term) => waiting.extend(operands.iter().rev()),
            _ => {}
        }
    }
    let inputs: Vec<&str> = inputs.into_iter().take(MAX_OPERANDS).collect();
    format!(
        "a large condition on {}",
        if inputs.is_empty() { "the input".to_owned() } else { inputs.join(", ") }
    )
}

/// `text` for `length(text)` and for `text[3]`.
fn whole_input(name: &str) -> &str {
    let name = name.split_once('(').map_or(name, |(_, inner)| inner.trim_end_matches(')'));
    name.split_once('[').map_or(name, |(outer, _)| outer)
}

fn describe(arena: &Arena, term: Term, names: &FxHashMap<Var, String>, depth: u32) -> String {
    let (op, operands) = match arena.node(term) {
        Node::Const(Const::Int(number)) => return number.to_string(),
        Node::Const(Const::Bits { width, value }) => return bits(*width, *value),
        Node::Const(Const::Bool(value)) => return value.to_string(),
        Node::Const(Const::Real(value)) => return value.to_string(),
        Node::Const(Const::Array(_)) => return "table".to_owned(),
        Node::Const(value) => {
            return value.as_f64().map_or_else(|| format!("{value:?}"), |number| format!("{number:?}"));
        }
        Node::Var(var, _) => return names.get(var).cloned().unwrap_or_else(|| "input".to_owned()),
        // Source code widens its numbers without saying so.
        Node::Apply(Op::ZeroExtend(_) | Op::SignExtend(_), operands) => {
            return describe(arena, operands[0], names, depth);
        }
        Node::Apply(..) if depth == 0 => return "…".to_owned(),
        Node::Apply(op, operands) => (*op, &operands[..]),
    };
    let (sign, operands) = match (op, operands.first().and_then(|&inner| arena.as_apply(inner))) {
        (Op::Not, Some((Op::Le, inner))) if !arena.sort(inner[0]).is_float() => (Some(">"), inner),
        (Op::Not, Some((Op::Lt, inner))) if !arena.sort(inner[0]).is_float() => (Some(">="), inner),
        (Op::Not, Some((Op::UnsignedLe, inner))) => (Some(">u"), inner),
        (Op::Not, Some((Op::UnsignedLt, inner))) => (Some(">=u"), inner),
        (Op::Not, Some((Op::Eq | Op::FloatEq, inner))) => (Some("!="), inner),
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
        None => match (op, &parts[..]) {
            (Op::Not, [operand]) => format!("not {operand}"),
            (Op::Neg, [operand]) => format!("-{operand}"),
            (Op::Ite, [condition, yes, no]) => format!("({yes} if {condition} else {no})"),
            (Op::Select, [array, index]) => format!("{array}[{index}]"),
            (Op::Extract { high, low }, [operand]) => format!("bits({operand}, {low}..{high})"),
            _ => format!("{}({})", format!("{op:?}").to_lowercase(), parts.join(", ")),
        },
    }
}

/// Small numbers of either sign are likely to be amounts, and others to be patterns.
fn bits(width: u8, value: u128) -> String {
    let unused = 128 - u32::from(width);
    match (value << unused) as i128 >> unused {
        signed if width > 8 && signed.unsigned_abs() <= 1 << 24 => signed.to_string(),
        _ if width <= 8 => value.to_string(),
        _ => format!("{value:#x}"),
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
        Op::UnsignedLt => "<u",
        Op::UnsignedLe => "<=u",
        Op::Pow => "**",
        Op::LogicalShr => ">>>",
        Op::Div | Op::SignedDiv | Op::UnsignedDiv => "/",
        Op::FloorDiv => "//",
        Op::FloorMod | Op::SignedRem | Op::UnsignedRem => "%",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Shl => "<<",
        Op::Shr => ">>",
        _ => return None,
    })
}
