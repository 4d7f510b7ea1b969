//! What the structure of an integer term, and the domains of its variables, say about its value.

use crate::{Arena, Const, Node, Op, Sort, Term};

/// Holds for every assignment. `i128::MIN` and `i128::MAX` stand for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub low: i128,
    pub high: i128,
    /// The value is a multiple of two to this power.
    pub zeros: u8,
}

const MAX_ZEROS: u8 = 126;

impl Span {
    pub const ALL: Span = Span::between(i128::MIN, i128::MAX);

    pub const fn between(low: i128, high: i128) -> Span {
        Span { low, high, zeros: 0 }
    }

    pub fn of(value: i128) -> Span {
        Span { low: value, high: value, zeros: (value.trailing_zeros() as u8).min(MAX_ZEROS) }
    }

    pub fn is_bounded(self) -> bool {
        self.low != i128::MIN && self.high != i128::MAX
    }

    /// Whether it is bounded, and within the other.
    pub fn is_within(self, outer: Span) -> bool {
        self.is_bounded() && outer.low <= self.low && self.high <= outer.high
    }

    pub fn intersection(self, other: Span) -> Span {
        Span { low: self.low.max(other.low), high: self.high.min(other.high), ..self }
    }

    pub fn hull(self, other: Span) -> Span {
        let zeros = self.zeros.min(other.zeros);
        Span { low: self.low.min(other.low), high: self.high.max(other.high), zeros }
    }

    pub fn plus(self, other: Span) -> Span {
        let end = |a: i128, b: i128, none: i128| {
            if a == none || b == none { none } else { a.checked_add(b).unwrap_or(none) }
        };
        let (low, high) = (end(self.low, other.low, i128::MIN), end(self.high, other.high, i128::MAX));
        Span { low, high, zeros: self.zeros.min(other.zeros) }
    }

    pub fn negated(self) -> Span {
        let low = if self.high == i128::MAX { i128::MIN } else { self.high.saturating_neg() };
        Span { low, high: self.low.checked_neg().unwrap_or(i128::MAX), ..self }
    }

    pub fn times(self, other: Span) -> Span {
        let zeros = self.zeros.saturating_add(other.zeros).min(MAX_ZEROS);
        let corners =
            [(self.low, other.low), (self.low, other.high), (self.high, other.low), (self.high, other.high)];
        let products = corners.map(|(a, b)| a.checked_mul(b));
        if self.is_bounded() && other.is_bounded() && products.iter().all(Option::is_some) {
            let products = products.iter().flatten().copied();
            return Span {
                low: products.clone().min().unwrap_or(0),
                high: products.max().unwrap_or(0),
                zeros,
            };
        }
        let low = if self.low >= 0 && other.low >= 0 { 0 } else { i128::MIN };
        Span { low, high: i128::MAX, zeros }
    }

    pub fn squared(self) -> Span {
        self.times(self).intersection(Span::between(0, i128::MAX))
    }

    /// The span of an operation on two integers.
    pub fn apply(self, op: Op, other: Span) -> Span {
        match op {
            Op::Add => self.plus(other),
            Op::Sub => self.plus(other.negated()),
            Op::Mul => self.times(other),
            Op::FloorDiv => self.floor_div(other),
            Op::FloorMod => self.floor_mod(other),
            Op::BitAnd => self.bit_and(other),
            Op::BitOr | Op::BitXor => self.bitwise(other),
            Op::Shr => Span::between(self.low.min(0), self.high.max(-1)),
            Op::Shl if other.high < 126 => self.times(Span::between(1, 1 << other.high.max(0))),
            Op::Shl if self.low >= 0 => Span::between(self.low, i128::MAX),
            Op::Pow if self.low >= 0 => Span::between(self.low.min(1), i128::MAX),
            _ => Span::ALL,
        }
    }

    fn floor_div(self, divisor: Span) -> Span {
        if divisor.low > 0 {
            let low = match self.low {
                i128::MIN => i128::MIN,
                low @ ..0 => low.div_euclid(divisor.low),
                _ if divisor.high == i128::MAX => 0,
                low => low / divisor.high,
            };
            let high = match self.high {
                i128::MAX => i128::MAX,
                high @ 0.. => high / divisor.low,
                _ if divisor.high == i128::MAX => -1,
                high => high.div_euclid(divisor.high),
            };
            return Span::between(low, high);
        }
        // No quotient is farther from zero than its dividend.
        let either = if divisor.low >= 0 { self } else { self.hull(self.negated()) };
        Span::between(either.low.min(0), either.high.max(0))
    }

    fn floor_mod(self, divisor: Span) -> Span {
        let (zeros, period) = (self.zeros.min(divisor.zeros), divisor.low);
        if period > 0 {
            let is_fixed = self.is_bounded() && divisor.is_bounded() && period == divisor.high;
            if is_fixed && self.low.div_euclid(period) == self.high.div_euclid(period) {
                return Span { low: self.low.rem_euclid(period), high: self.high.rem_euclid(period), zeros };
            }
            let high = if divisor.high == i128::MAX { i128::MAX } else { divisor.high - 1 };
            return Span { low: 0, high: if self.low >= 0 { high.min(self.high) } else { high }, zeros };
        }
        Span { zeros, ..divisor.hull(self).hull(Span::of(0)) }
    }

    /// The span of all the numbers that need no more bits than some in these two.
    fn bitwise(self, other: Span) -> Span {
        let hull = self.hull(other);
        let size = |end: i128| if end < 0 { !end } else { end };
        let top = i128::MAX.checked_shr(size(hull.low).max(size(hull.high)).leading_zeros() - 1).unwrap_or(0);
        match (hull.low >= 0, hull.is_bounded()) {
            (true, _) => Span { low: 0, high: top, zeros: hull.zeros },
            (false, true) => Span { low: !top, high: top, zeros: hull.zeros },
            (false, false) => Span::ALL,
        }
    }

    fn bit_and(self, other: Span) -> Span {
        let zeros = self.zeros.max(other.zeros);
        match [self, other].iter().filter(|span| span.low >= 0).map(|span| span.high).min() {
            Some(high) => Span { low: 0, high, zeros },
            None => Span { zeros, ..self.bitwise(other) },
        }
    }
}

impl Arena {
    /// The span of an integer term.
    pub fn span(&mut self, term: Term) -> Span {
        while self.spans.len() <= term.index() {
            let span = self.derive_span(Term(self.spans.len() as u32));
            self.spans.push(span);
        }
        self.spans[term.index()]
    }

    /// The span of a term that is no newer than one whose [`span`](Arena::span) has been asked for.
    pub fn known_span(&self, term: Term) -> Span {
        self.spans.get(term.index()).copied().unwrap_or(Span::ALL)
    }

    fn derive_span(&self, term: Term) -> Span {
        let of = |operand: Term| self.spans[operand.index()];
        match self.node(term) {
            _ if self.sort(term) != Sort::Int => Span::ALL,
            Node::Const(Const::Int(value)) => match self.as_i128(term) {
                Some(value) => Span::of(value),
                None if value.sign() == num_bigint::Sign::Plus => Span::between(i128::MAX - 1, i128::MAX),
                None => Span::between(i128::MIN, i128::MIN + 1),
            },
            Node::Const(_) => Span::ALL,
            Node::Var(var, _) => {
                let (low, high) = var.domain().range();
                Span::between(low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
            }
            Node::Apply(op, operands) => match (*op, &operands[..]) {
                (Op::Ite, &[condition, then, otherwise]) => {
                    self.span_given(condition, true, then).hull(self.span_given(condition, false, otherwise))
                }
                (Op::Neg, &[a]) => of(a).negated(),
                (Op::Mul, &[a, b]) if a == b => of(a).squared(),
                (op, &[a, b]) if self.sort(a) == Sort::Int => of(a).apply(op, of(b)),
                (Op::Convert(_), &[a]) => match self.sort(a) {
                    Sort::Bits(width @ ..128) => Span::between(-1 << (width - 1), (1 << (width - 1)) - 1),
                    _ => Span::ALL,
                },
                _ => Span::ALL,
            },
        }
    }

    /// The span of one arm of a choice, which a bound on the arm's own base narrows.
    fn span_given(&self, condition: Term, holds: bool, arm: Term) -> Span {
        let own = self.spans[arm.index()];
        let (base, offset) = self.split_constant(arm);
        let Some((Op::Le, &[subject, limit])) = self.as_apply(condition) else { return own };
        if self.as_apply(arm) == Some((Op::Neg, &[subject])) {
            return self.span_given(condition, holds, subject).negated();
        }
        let limit =
            self.as_i128(limit).filter(|_| subject == base).and_then(|limit| limit.checked_add(offset));
        let narrowed = match limit {
            Some(limit) if holds => Span { high: own.high.min(limit), ..own },
            Some(limit) => Span { low: own.low.max(limit.saturating_add(1)), ..own },
            None => own,
        };
        if narrowed.low <= narrowed.high { narrowed } else { own }
    }

    /// Reads an integer term as `base + constant`.
    pub fn split_constant(&self, term: Term) -> (Term, i128) {
        match self.as_apply(term) {
            Some((Op::Add, &[base, offset])) => {
                self.as_i128(offset).map_or((term, 0), |offset| (base, offset))
            }
            _ => (term, 0),
        }
    }
}
