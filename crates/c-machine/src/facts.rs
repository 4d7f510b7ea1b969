//! What the path so far plainly implies. A condition that it decides needs no step and no query.

use pathcomb_term::{Arena, Op, Span, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How far into a condition's connectives to look.
const MAX_DEPTH: u32 = 4;
const MAX_OPERANDS: usize = 24;

/// Each fact has its reason: the condition on the path that it comes from.
#[derive(Clone, Default)]
pub(crate) struct Facts {
    truths: FxHashMap<Term, (bool, Term)>,
    bounds: FxHashMap<Term, Bounds>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Bounds {
    pub low: Option<(i128, Term)>,
    pub high: Option<(i128, Term)>,
}

impl Facts {
    pub fn clear(&mut self) {
        self.truths.clear();
        self.bounds.clear();
    }

    /// Takes a condition that has joined the path.
    pub fn learn(&mut self, arena: &mut Arena, literal: Term) {
        let mut pending: SmallVec<[(Term, bool); 8]> = SmallVec::from_elem((literal, true), 1);
        while let Some((condition, holds)) = pending.pop() {
            if self.truths.insert(condition, (holds, literal)).is_some() {
                continue;
            }
            match (arena.as_apply(condition), holds) {
                (Some((Op::Not, &[inner])), _) => pending.push((inner, !holds)),
                (Some((Op::And, operands)), true) | (Some((Op::Or, operands)), false) => {
                    pending.extend(operands.iter().map(|&operand| (operand, holds)));
                }
                _ => self.learn_bound(arena, condition, holds, literal),
            }
        }
    }

    fn learn_bound(&mut self, arena: &mut Arena, atom: Term, holds: bool, reason: Term) {
        let Some((op, subject, limit)) = comparison(arena, atom) else { return };
        let (low, high) = match (op, holds) {
            (Op::Le, true) => (None, Some(limit)),
            (Op::Le, false) => (Some(limit + 1), None),
            (_, true) => (Some(limit), Some(limit)),
            // Only a value at the end of the term's own span makes a bound that needs no other reason.
            (_, false) => {
                let span = arena.span(subject);
                ((span.low == limit).then_some(limit + 1), (span.high == limit).then_some(limit - 1))
            }
        };
        let bounds = self.bounds.entry(subject).or_default();
        if let Some(low) = low.filter(|&low| bounds.low.is_none_or(|(old, _)| old < low)) {
            bounds.low = Some((low, reason));
        }
        if let Some(high) = high.filter(|&high| bounds.high.is_none_or(|(old, _)| old > high)) {
            bounds.high = Some((high, reason));
        }
    }

    /// The values that a term can have, and in `reasons` why.
    pub fn span(&self, arena: &mut Arena, term: Term, reasons: &mut Vec<Term>) -> Span {
        let (base, offset) = arena.split_constant(term);
        let mut span = arena.span(base);
        if let Some((Op::Mul, &[inner, factor])) = arena.as_apply(base)
            && let Some(factor) = arena.as_i128(factor)
            && self.bounds.contains_key(&inner)
        {
            span = span.intersection(self.span(arena, inner, reasons).times(Span::of(factor)));
        }
        let bounds = self.bounds.get(&base).copied().unwrap_or_default();
        if let Some((low, reason)) = bounds.low.filter(|&(low, _)| low > span.low) {
            span.low = low;
            reasons.push(reason);
        }
        if let Some((high, reason)) = bounds.high.filter(|&(high, _)| high < span.high) {
            span.high = high;
            reasons.push(reason);
        }
        span.plus(Span::of(offset))
    }

    /// A condition that on this path is equal to the given one, and in `reasons` why.
    pub fn simplify(&self, arena: &mut Arena, condition: Term, reasons: &mut Vec<Term>) -> Term {
        self.simplify_within(arena, condition, reasons, MAX_DEPTH)
    }

    fn simplify_within(
        &self,
        arena: &mut Arena,
        condition: Term,
        reasons: &mut Vec<Term>,
        depth: u32,
    ) -> Term {
        if let Some(&(holds, reason)) = self.truths.get(&condition) {
            reasons.push(reason);
            return arena.bool(holds);
        }
        match arena.as_apply(condition) {
            Some((op @ (Op::Not | Op::And | Op::Or), operands))
                if depth > 0 && operands.len() <= MAX_OPERANDS =>
            {
                let (operands, before) = (SmallVec::<[Term; 4]>::from_slice(operands), reasons.len());
                let decisive = arena.bool(op == Op::Or);
                let mut simpler: SmallVec<[Term; 4]> = SmallVec::new();
                for &operand in &operands {
                    let own = reasons.len();
                    simpler.push(self.simplify_within(
                        arena,
                        operand,
                        reasons,
                        depth - u32::from(op != Op::Not),
                    ));
                    if op != Op::Not && simpler.last() == Some(&decisive) {
                        reasons.drain(before..own);
                        return decisive;
                    }
                }
                if simpler == operands { condition } else { arena.apply(op, &simpler) }
            }
            _ => self.decide(arena, condition, reasons).map_or(condition, |holds| arena.bool(holds)),
        }
    }

    fn decide(&self, arena: &mut Arena, atom: Term, reasons: &mut Vec<Term>) -> Option<bool> {
        let (op, subject, limit) = comparison(arena, atom)?;
        let span = arena.span(subject);
        let bounds = self.bounds.get(&subject).copied().unwrap_or_default();
        let end = |own: i128, learnt: Option<(i128, Term)>, test: &dyn Fn(i128) -> bool| match learnt {
            _ if test(own) => Some(None),
            Some((end, reason)) if test(end) => Some(Some(reason)),
            _ => None,
        };
        let at_most = |limit: i128| end(span.high, bounds.high, &|high| high <= limit);
        let at_least = |limit: i128| end(span.low, bounds.low, &|low| low >= limit);
        let (holds, used) = if let Some(reason) = at_least(limit + 1) {
            (false, [reason, None])
        } else if op == Op::Le {
            (true, [at_most(limit)?, None])
        } else if let Some(reason) = at_most(limit - 1) {
            (false, [reason, None])
        } else {
            (true, [at_least(limit)?, at_most(limit)?])
        };
        reasons.extend(used.into_iter().flatten());
        Some(holds)
    }
}

/// Reads `subject <= limit` or `subject == limit`.
fn comparison(arena: &Arena, atom: Term) -> Option<(Op, Term, i128)> {
    let (op @ (Op::Le | Op::Eq), &[subject, limit]) = arena.as_apply(atom)? else { return None };
    Some((op, subject, arena.as_i128(limit).filter(|limit| limit.unsigned_abs() < 1 << 126)?))
}
