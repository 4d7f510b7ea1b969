//! The meaning of a temporal formula, by progression.
//!
//! After each event a formula has become a debt: what must hold at the next event, if one comes. The rule is
//! broken when nothing could pay it. So `U` acts as `W`, and an `F` is never late. A past operator keeps the debt
//! that its operand had at the previous event, which lets past and future nest freely.

use rustc_hash::FxHashMap;

use crate::automaton::{Halt, Letter, Machine};
use crate::formula::{Node, NodeId, Syntax};

const MAX_ALTERNATIVES: usize = 256;

/// A formula with its negations at the leaves. Operands come before their users.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    /// What [`Syntax::is_event`], and the value that it must have.
    Event(NodeId, bool),
    Constant(bool),
    /// `&&` if true, otherwise `||`.
    Join(bool, usize, usize),
    Next(usize),
    /// With its value at the first event.
    Previous(usize, bool),
    /// `U`, or `S` if it looks back: `right || (left && again)`. The dual swaps the two connectives.
    Span {
        is_past: bool,
        is_dual: bool,
        left: usize,
        right: usize,
    },
}

/// Alternatives, each a sorted set of parts that must hold at the next event. None includes another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Debt(Vec<Vec<usize>>);

impl Debt {
    fn constant(truth: bool) -> Debt {
        Debt(if truth { vec![Vec::new()] } else { Vec::new() })
    }

    fn of(part: usize) -> Debt {
        Debt(vec![vec![part]])
    }

    fn is(&self, truth: bool) -> bool {
        if truth { self.0.first().is_some_and(Vec::is_empty) } else { self.0.is_empty() }
    }

    fn join(self, other: Debt, is_and: bool, letter: &mut Letter) -> Result<Debt, Halt> {
        let count = if is_and { self.0.len() * other.0.len() } else { self.0.len() + other.0.len() };
        if count > MAX_ALTERNATIVES {
            return Err(Halt::TooLarge);
        }
        let union = |a: &Vec<usize>, b: &Vec<usize>| {
            let mut both = [&a[..], b].concat();
            both.sort_unstable();
            both.dedup();
            both
        };
        let mut all: Vec<Vec<usize>> = if is_and {
            self.0.iter().flat_map(|own| other.0.iter().map(|others| union(own, others))).collect()
        } else {
            [self.0, other.0].concat()
        };
        letter.charge(4 + (count + 1) * all.iter().map(Vec::len).sum::<usize>())?;
        all.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let mut kept: Vec<Vec<usize>> = Vec::new();
        for parts in all {
            if !kept.iter().any(|fewer| fewer.iter().all(|part| parts.binary_search(part).is_ok())) {
                kept.push(parts);
            }
        }
        Ok(Debt(kept))
    }
}

pub(crate) struct Temporal<'a> {
    syntax: &'a Syntax,
    parts: Vec<Part>,
    root: usize,
    /// The parts that look back, in the order of their debts in a state.
    past: Vec<usize>,
    made: FxHashMap<(NodeId, bool), usize>,
}

impl<'a> Temporal<'a> {
    pub fn new(syntax: &'a Syntax, root: NodeId) -> Temporal<'a> {
        let mut formula =
            Temporal { syntax, parts: Vec::new(), root: 0, past: Vec::new(), made: FxHashMap::default() };
        formula.root = formula.part(root, true);
        formula
    }

    fn add(&mut self, part: Part) -> usize {
        self.parts.iter().position(|known| *known == part).unwrap_or_else(|| {
            if matches!(part, Part::Previous(..) | Part::Span { is_past: true, .. }) {
                self.past.push(self.parts.len());
            }
            self.parts.push(part);
            self.parts.len() - 1
        })
    }

    /// The node if `holds`, and otherwise its negation.
    fn part(&mut self, node: NodeId, holds: bool) -> usize {
        if let Some(&part) = self.made.get(&(node, holds)) {
            return part;
        }
        let part = match self.syntax.nodes[node] {
            _ if self.syntax.is_event(node) => Part::Event(node, holds),
            Node::Constant(_) | Node::Method(_) | Node::Condition(_) => Part::Event(node, holds),
            Node::Unary("!", operand) => return self.part(operand, !holds),
            Node::Unary("X", operand) => Part::Next(self.part(operand, holds)),
            Node::Unary("Y", operand) => Part::Previous(self.part(operand, holds), !holds),
            Node::Unary(sign, operand) => {
                let is_dual = matches!(sign, "G" | "H") == holds;
                let (left, right) = (self.add(Part::Constant(!is_dual)), self.part(operand, holds));
                Part::Span { is_past: matches!(sign, "O" | "H"), is_dual, left, right }
            }
            Node::Binary("<->", left, right) => {
                let mut case = |truth: bool| {
                    let both = Part::Join(true, self.part(left, truth), self.part(right, truth == holds));
                    self.add(both)
                };
                Part::Join(false, case(true), case(false))
            }
            Node::Binary("->", left, right) => {
                Part::Join(!holds, self.part(left, !holds), self.part(right, holds))
            }
            Node::Binary(sign, left, right) => {
                let (left, right) = (self.part(left, holds), self.part(right, holds));
                match sign {
                    "&&" | "||" => Part::Join((sign == "&&") == holds, left, right),
                    _ => Part::Span { is_past: sign == "S", is_dual: !holds, left, right },
                }
            }
        };
        let part = self.add(part);
        self.made.insert((node, holds), part);
        part
    }
}

/// The values of the parts at one event.
struct Progression<'a> {
    formula: &'a Temporal<'a>,
    remembered: &'a [Debt],
    letter: &'a mut Letter,
    values: Vec<Option<Debt>>,
}

impl Progression<'_> {
    /// What is left of a debt that was due at this event.
    fn pay(&mut self, debt: &Debt) -> Result<Debt, Halt> {
        let mut left = Debt::constant(false);
        for parts in &debt.0 {
            let mut all = Debt::constant(true);
            for &part in parts {
                all = self.join(true, all, |this| this.value(part))?;
            }
            left = left.join(all, false, self.letter)?;
        }
        Ok(left)
    }

    fn join(
        &mut self,
        is_and: bool,
        first: Debt,
        second: impl FnOnce(&mut Self) -> Result<Debt, Halt>,
    ) -> Result<Debt, Halt> {
        if first.is(!is_and) { Ok(first) } else { first.join(second(self)?, is_and, self.letter) }
    }

    fn recall(&mut self, part: usize) -> Result<Debt, Halt> {
        let remembered = self.remembered;
        self.pay(&remembered[self.formula.past.partition_point(|&earlier| earlier < part)])
    }

    fn value(&mut self, part: usize) -> Result<Debt, Halt> {
        if let Some(value) = &self.values[part] {
            return Ok(value.clone());
        }
        let value = match self.formula.parts[part] {
            Part::Event(node, wanted) => {
                Debt::constant(self.letter.meets(self.formula.syntax, node)? == wanted)
            }
            Part::Constant(truth) => Debt::constant(truth),
            Part::Join(is_and, left, right) => {
                let left = self.value(left)?;
                self.join(is_and, left, |this| this.value(right))?
            }
            Part::Next(operand) => Debt::of(operand),
            Part::Previous(..) => self.recall(part)?,
            Part::Span { is_past, is_dual, left, right } => {
                let now = self.value(right)?;
                self.join(is_dual, now, |this| {
                    let meanwhile = this.value(left)?;
                    this.join(!is_dual, meanwhile, |this| {
                        if is_past { this.recall(part) } else { Ok(Debt::of(part)) }
                    })
                })?
            }
        };
        self.values[part] = Some(value.clone());
        Ok(value)
    }
}

impl Machine for Temporal<'_> {
    /// The debt of the whole formula, and those that the past operators keep.
    type State = (Debt, Vec<Debt>);

    fn start(&self) -> Self::State {
        let first = |&part: &usize| {
            Debt::constant(matches!(
                self.parts[part],
                Part::Previous(_, true) | Part::Span { is_dual: true, .. }
            ))
        };
        (Debt::of(self.root), self.past.iter().map(first).collect())
    }

    fn step(
        &self,
        (debt, remembered): &Self::State,
        letter: &mut Letter,
    ) -> Result<Option<Self::State>, Halt> {
        letter.charge(self.parts.len() / 4)?;
        let mut now = Progression { formula: self, remembered, letter, values: vec![None; self.parts.len()] };
        let debt = now.pay(debt)?;
        if debt.is(false) {
            return Ok(None);
        } else if debt.is(true) {
            return Ok(Some((debt, self.start().1)));
        }
        let kept = self.past.iter().map(|&part| match self.parts[part] {
            Part::Previous(operand, _) => now.value(operand),
            _ => now.value(part),
        });
        Ok(Some((debt, kept.collect::<Result<_, _>>()?)))
    }
}
