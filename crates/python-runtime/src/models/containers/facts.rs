//! What the steps so far have decided, so that no step asks it again.
//!
//! Everything here is derived from the recorded steps alone. Inputs that share those steps share these answers.

use num_traits::ToPrimitive;
use pathcomb_model::{BranchKind, Step};
use pathcomb_term::{Arena, Op, Sort, Term};
use rustc_hash::FxHashMap;

use crate::cx::Cx;

/// How many subterms one question may look at.
const EFFORT: u32 = 96;

/// The values that an integer may still take. None is no bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub low: Option<i64>,
    pub high: Option<i64>,
}

impl Interval {
    pub fn fixed(self) -> Option<i64> {
        self.low.filter(|_| self.low == self.high)
    }

    fn point(value: Option<i64>) -> Interval {
        Interval { low: value, high: value }
    }

    fn meet(self, other: Interval) -> Interval {
        Interval { low: self.low.max(other.low), high: self.high.into_iter().chain(other.high).min() }
    }

    fn hull(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.zip(other.high).map(|(a, b)| a.max(b)) }
    }

    fn plus(self, other: Interval) -> Interval {
        Interval {
            low: self.low.zip(other.low).and_then(|(a, b)| a.checked_add(b)),
            high: self.high.zip(other.high).and_then(|(a, b)| a.checked_add(b)),
        }
    }

    fn times(self, factor: i64) -> Interval {
        let (low, high) = if factor < 0 { (self.high, self.low) } else { (self.low, self.high) };
        Interval {
            low: low.and_then(|low| low.checked_mul(factor)),
            high: high.and_then(|high| high.checked_mul(factor)),
        }
    }

    fn is_below(self, other: Interval) -> bool {
        self.high.zip(other.low).is_some_and(|(high, low)| high < low)
    }
}

#[derive(Default)]
pub struct Facts {
    steps_read: usize,
    truths: FxHashMap<Term, bool>,
    intervals: FxHashMap<Term, Interval>,
}

impl Facts {
    pub fn narrow(&mut self, term: Term, to: Interval) {
        let interval = self.intervals.entry(term).or_default();
        *interval = interval.meet(to);
    }

    fn read(&mut self, arena: &Arena, steps: &[Step]) {
        for step in steps.iter().skip(self.steps_read) {
            match *step {
                Step::Branch(branch) => self.learn(arena, branch.condition, branch.taken),
                Step::Assume(fact) => self.learn(arena, fact, true),
                Step::Touch(_) => {}
            }
        }
        self.steps_read = steps.len();
    }

    fn learn(&mut self, arena: &Arena, condition: Term, holds: bool) {
        let mut pending = vec![(condition, holds)];
        while let Some((condition, holds)) = pending.pop() {
            if self.truths.insert(condition, holds).is_some() {
                continue;
            }
            match (arena.as_apply(condition), holds) {
                (Some((Op::Not, &[inner])), _) => pending.push((inner, !holds)),
                (Some((Op::And, parts)), true) | (Some((Op::Or, parts)), false) => {
                    pending.extend(parts.iter().map(|&part| (part, holds)));
                }
                (Some((op @ (Op::Le | Op::Eq), &[a, b])), _) if arena.sort(a) == Sort::Int => {
                    self.learn_comparison(arena, op, a, b, holds);
                }
                _ => {}
            }
        }
    }

    fn learn_comparison(&mut self, arena: &Arena, op: Op, a: Term, b: Term, holds: bool) {
        let (left, right) =
            (self.interval(arena, a, &mut { EFFORT }), self.interval(arena, b, &mut { EFFORT }));
        let from =
            |low: Option<i64>, gap| Interval { low: low.and_then(|low| low.checked_add(gap)), high: None };
        let to = |high: Option<i64>, gap| Interval {
            low: None,
            high: high.and_then(|high| high.checked_sub(gap)),
        };
        let without = |own: Interval, other: Interval| match other.fixed() {
            value @ Some(_) if value == own.low => from(value, 1),
            value @ Some(_) if value == own.high => to(value, 1),
            _ => Interval::default(),
        };
        let narrowed = match (op, holds) {
            (Op::Le, true) => [to(right.high, 0), from(left.low, 0)],
            (Op::Le, false) => [from(right.low, 1), to(left.high, 1)],
            (_, true) => [right, left],
            (_, false) => [without(left, right), without(right, left)],
        };
        for (term, interval) in [a, b].into_iter().zip(narrowed) {
            match arena.as_apply(term) {
                Some((Op::Add, &[base, offset])) if arena.as_int(offset).is_some() => {
                    let offset = Interval::point(arena.as_int(offset).and_then(ToPrimitive::to_i64));
                    self.narrow(base, interval.plus(offset.times(-1)));
                }
                _ if arena.as_int(term).is_none() => self.narrow(term, interval),
                _ => {}
            }
        }
    }

    fn interval(&mut self, arena: &Arena, term: Term, effort: &mut u32) -> Interval {
        if let Some(value) = arena.as_int(term) {
            return Interval::point(value.to_i64());
        }
        let stored = self.intervals.get(&term).copied().unwrap_or_default();
        if stored.fixed().is_some() || *effort == 0 {
            return stored;
        }
        *effort -= 1;
        let interval = stored.meet(self.derive(arena, term, effort).unwrap_or_default());
        if interval != stored {
            self.intervals.insert(term, interval);
        }
        interval
    }

    fn derive(&mut self, arena: &Arena, term: Term, effort: &mut u32) -> Option<Interval> {
        if let (Op::Ite, &[condition, then, otherwise]) = arena.as_apply(term)? {
            return Some(match self.truth(arena, condition, effort) {
                Some(holds) => self.interval(arena, if holds { then } else { otherwise }, effort),
                None => self.interval(arena, then, effort).hull(self.interval(arena, otherwise, effort)),
            });
        }
        let mut of = |operand| self.interval(arena, operand, effort);
        Some(match arena.as_apply(term)? {
            (Op::Neg, &[a]) => of(a).times(-1),
            (Op::Add, &[a, b]) => of(a).plus(of(b)),
            (Op::Sub, &[a, b]) => of(a).plus(of(b).times(-1)),
            (Op::Mul, &[a, b]) => {
                let (a, b) = (of(a), of(b));
                b.fixed().map(|factor| a.times(factor)).or_else(|| Some(b.times(a.fixed()?)))?
            }
            (Op::FloorDiv, &[a, b]) => {
                let (divisor, a) = (of(b).fixed().filter(|&divisor| divisor > 0)?, of(a));
                let divide = |bound: Option<i64>| bound.map(|bound| bound.div_euclid(divisor));
                Interval { low: divide(a.low), high: divide(a.high) }
            }
            (Op::FloorMod, &[a, b]) => {
                let divisor = of(b).fixed().filter(|&divisor| divisor > 0)?;
                match of(a).fixed() {
                    Some(value) => Interval::point(Some(value.rem_euclid(divisor))),
                    None => Interval { low: Some(0), high: Some(divisor - 1) },
                }
            }
            _ => return None,
        })
    }

    fn truth(&mut self, arena: &Arena, condition: Term, effort: &mut u32) -> Option<bool> {
        if condition == Term::TRUE || condition == Term::FALSE {
            return Some(condition == Term::TRUE);
        }
        if let Some(&holds) = self.truths.get(&condition) {
            return Some(holds);
        }
        *effort = effort.checked_sub(1)?;
        match arena.as_apply(condition)? {
            (Op::Not, &[inner]) => self.truth(arena, inner, effort).map(|holds| !holds),
            (op @ (Op::And | Op::Or), parts) => {
                let (decisive, mut all_known) = (op == Op::Or, true);
                for &part in parts {
                    match self.truth(arena, part, effort) {
                        Some(holds) if holds == decisive => return Some(decisive),
                        known => all_known &= known.is_some(),
                    }
                }
                all_known.then_some(!decisive)
            }
            (op @ (Op::Le | Op::Eq), &[a, b]) if arena.sort(a) == Sort::Int => {
                let (a, b) = (self.interval(arena, a, effort), self.interval(arena, b, effort));
                if b.is_below(a) || op == Op::Eq && a.is_below(b) {
                    return Some(false);
                }
                let holds = match op {
                    Op::Eq => a.fixed().is_some() && a == b,
                    _ => a.high.zip(b.low).is_some_and(|(high, low)| high <= low),
                };
                holds.then_some(true)
            }
            _ => None,
        }
    }
}

fn consult<R>(cx: Cx<'_>, question: impl FnOnce(&mut Facts, &Arena, &mut u32) -> R) -> R {
    cx.with(|run| {
        let facts = &mut run.containers.facts;
        facts.read(&run.arena, &run.steps);
        question(facts, &run.arena, &mut { EFFORT })
    })
}

pub fn interval(cx: Cx<'_>, term: Term) -> Interval {
    consult(cx, |facts, arena, effort| facts.interval(arena, term, effort))
}

/// The integer, as a constant if only one value is left.
pub fn resolved(cx: Cx<'_>, term: Term) -> Term {
    interval(cx, term).fixed().map_or(term, |value| cx.terms(|arena| arena.int(value)))
}

/// The condition, as a constant if it is decided.
pub fn simplified(cx: Cx<'_>, condition: Term) -> Term {
    consult(cx, |facts, arena, effort| {
        facts.truth(arena, condition, effort).map_or(condition, |holds| arena.bool(holds))
    })
}

/// Records a branch unless it is decided, and returns `holds`.
pub fn branch(cx: Cx<'_>, kind: BranchKind, holds: bool, condition: impl FnOnce(&mut Arena) -> Term) -> bool {
    cx.branch(kind, simplified(cx, cx.terms(condition)), holds);
    holds
}

/// Like [`Cx::decide`], unless it is decided. Returns `holds`.
pub fn decide(cx: Cx<'_>, holds: bool, condition: impl FnOnce(&mut Arena) -> Term) -> bool {
    cx.decide(simplified(cx, cx.terms(condition)), holds);
    holds
}

/// Records which of several cases holds, given that one does.
pub fn choose(cx: Cx<'_>, cases: impl IntoIterator<Item = (Term, bool)>) {
    let open = cases.into_iter().map(|(condition, holds)| (simplified(cx, condition), holds));
    let open: Vec<_> = open.filter(|&(condition, _)| condition != Term::FALSE).collect();
    if open.iter().any(|&(condition, _)| condition == Term::TRUE) {
        return;
    }
    let Some((&(last, _), others)) = open.split_last() else { return };
    for &(condition, holds) in others {
        cx.split(condition, holds);
        if holds {
            return;
        }
    }
    cx.assume(last);
}
