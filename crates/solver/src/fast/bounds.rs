//! Refuting a condition from the least and greatest values that its parts can take.

use pathcomb_term::{Const, Op, Sort, Span};

use super::float_span::FloatSpan;
use super::intervals::Intervals;
use crate::atoms::float_hull;
use crate::circuit::{Circuit, Gate};
use crate::conditions::{Conditions, Id};

/// How many gates may be visited again to make a core smaller.
const MINIMISING_WORK: usize = 2_000;

/// A core, if the intervals leave the condition no way to hold.
pub fn refute(
    circuit: &Circuit<'_>,
    conditions: &Conditions,
    intervals: &Intervals,
    id: Id,
) -> Option<Vec<Id>> {
    let root = circuit.gate(conditions[id].term)?;
    let mut needed = vec![false; root + 1];
    needed[root] = true;
    for gate in (0..=root).rev() {
        if needed[gate] {
            circuit.operands(gate).iter().for_each(|&operand| needed[operand] = true);
        }
    }
    let gates: Vec<Gate> = (0..=root).filter(|&gate| needed[gate]).collect();
    let mut bounds =
        Bounds { circuit, spans: vec![Span::ALL; root + 1], floats: vec![FloatSpan::ANY; root + 1] };
    let mut core = bounds.contradiction(&gates, intervals)?;
    core.retain(|&other| other != id);
    for index in (0..core.len()).rev().take(MINIMISING_WORK / gates.len()) {
        let others = [&core[..index], &core[index + 1..], &[id]].concat();
        let fewer = Intervals::new(circuit.arena, conditions, &others);
        if fewer.is_ok_and(|fewer| bounds.contradiction(&gates, &fewer).is_some()) {
            core.remove(index);
        }
    }
    core.push(id);
    Some(core)
}

/// What is known of each gate's value. A truth value is 0 or 1.
struct Bounds<'a, 'b> {
    circuit: &'a Circuit<'b>,
    spans: Vec<Span>,
    floats: Vec<FloatSpan>,
}

impl Bounds<'_, '_> {
    /// The conditions behind the intervals that were used, if the last of the gates cannot be true.
    fn contradiction(&mut self, gates: &[Gate], intervals: &Intervals) -> Option<Vec<Id>> {
        let arena = self.circuit.arena;
        let mut reasons = Vec::new();
        for &gate in gates {
            let term = self.circuit.term(gate);
            if arena.sort(term).is_float() {
                self.floats[gate] = self.float_span_of(gate).unwrap_or(FloatSpan::ANY);
                if let Some(allowed) = intervals.get(term)
                    && let Some((low, high, may_be_nan)) = float_hull(&allowed.ranges)
                {
                    reasons.extend(allowed.reasons());
                    let Some(common) = self.floats[gate].intersection(FloatSpan { low, high, may_be_nan })
                    else {
                        return Some(reasons);
                    };
                    self.floats[gate] = common;
                }
                continue;
            }
            let mut span = self.span_of(gate).intersection(arena.known_span(term));
            if let Some(allowed) = intervals.get(term).filter(|_| arena.sort(term) == Sort::Int) {
                let narrowed = span.intersection(allowed.ranges.span()?);
                if std::mem::replace(&mut span, narrowed) != narrowed {
                    reasons.extend(allowed.reasons());
                }
            }
            if span.low > span.high {
                return Some(reasons);
            }
            self.spans[gate] = span;
        }
        (self.spans[*gates.last()?].high == 0).then_some(reasons)
    }

    fn float_span_of(&self, gate: Gate) -> Option<FloatSpan> {
        let Bounds { circuit, spans, floats } = self;
        let (arena, term) = (circuit.arena, circuit.term(gate));
        let Some(op) = circuit.op(gate) else {
            return Some(FloatSpan::point(arena.as_const(term)?.as_f64()?));
        };
        match *circuit.operands(gate) {
            [a] if arena.sort(circuit.term(a)).is_float() => floats[a].unary(op, arena.sort(term)),
            [a] => {
                let end = |end: i128, none: i128| match end == none {
                    true => Some(end as f64 * f64::INFINITY),
                    false => op.compute(&[&Const::int(end)])?.as_f64(),
                };
                Some(FloatSpan {
                    low: end(spans[a].low, i128::MIN)?,
                    high: end(spans[a].high, i128::MAX)?,
                    may_be_nan: false,
                })
            }
            [a, b] => floats[a].binary(op, floats[b], a == b, arena.sort(term)),
            [_, a, b] => Some(floats[a].union(floats[b])),
            _ => None,
        }
    }

    fn span_of(&self, gate: Gate) -> Span {
        let Bounds { circuit, spans, floats } = self;
        let (arena, term, operands) = (circuit.arena, circuit.term(gate), circuit.operands(gate));
        let truth = |must: bool, can: bool| Span::between(must.into(), can.into());
        let unknown = if arena.sort(term) == Sort::Bool { truth(false, true) } else { Span::ALL };
        let (must, can) = (|gate: &Gate| spans[*gate].low == 1, |gate: &Gate| spans[*gate].high == 1);
        match (circuit.op(gate), operands) {
            (None, _) => arena.as_const(term).and_then(Const::as_bool).map_or(unknown, |it| truth(it, it)),
            (Some(Op::Not), [a]) => truth(!can(a), !must(a)),
            (Some(Op::And), _) => truth(operands.iter().all(must), operands.iter().all(can)),
            (Some(Op::Or), _) => truth(operands.iter().any(must), operands.iter().any(can)),
            (Some(Op::Ite), &[condition, a, _]) if must(&condition) => spans[a],
            (Some(Op::Ite), &[condition, _, b]) if !can(&condition) => spans[b],
            (Some(Op::Ite), &[_, a, b]) => spans[a].hull(spans[b]),
            (Some(op), &[a, ..]) if arena.sort(circuit.term(a)).is_float() => match arena.sort(term) {
                Sort::Bool => {
                    let (must, can) = floats[a].test(op, floats[operands[operands.len() - 1]]);
                    truth(must, can)
                }
                Sort::Int => {
                    // What is not finite converts to zero.
                    let FloatSpan { low, high, may_be_nan } = floats[a];
                    let may_be_zero = may_be_nan || low.is_infinite() || high.is_infinite();
                    let whole = Span::between(low as i128, high as i128);
                    if may_be_zero { whole.hull(Span::of(0)) } else { whole }
                }
                _ => unknown,
            },
            (_, &[a, ..]) if !matches!(arena.sort(circuit.term(a)), Sort::Int | Sort::Bool) => unknown,
            (Some(Op::Neg), &[a]) => spans[a].negated(),
            (Some(Op::Mul), &[a, b]) if a == b => spans[a].squared(),
            (Some(op), &[a, b]) => {
                let (a, b) = (spans[a], spans[b]);
                let is_at_most =
                    |a: Span, b: Span| a.high < i128::MAX && b.low > i128::MIN && a.high <= b.low;
                match op {
                    Op::Le => truth(is_at_most(a, b), a.low <= b.high),
                    Op::Eq => truth(is_at_most(a, b) && is_at_most(b, a), a.low <= b.high && b.low <= a.high),
                    _ => a.apply(op, b),
                }
            }
            _ => unknown,
        }
    }
}
