//! Integers as bit-vectors, with the variables held to a width. Unsat proves nothing about wider ones.
//!
//! Each result is as wide as it can need, so nothing overflows below the widest sort; what does is
//! caught by evaluation.

use num_traits::ToPrimitive;
use pathcomb_term::{Arena, BigInt, Const, Domain, Node, Op, Sort, Term, Var};

use super::Encoding;

const WIDEST: u32 = Sort::MAX_BITS as u32;
/// The largest unknown exponent that is considered.
const MAX_EXPONENT: u32 = 64;

/// The encoding with variables of `bound` bits, unless a constant is too wide for any.
pub fn encode(source: &Arena, conditions: &[Term], bound: u8) -> Option<Encoding> {
    Encoding::build(source, conditions, |encoding, term, operands| {
        let is_int = |term: &Term| source.sort(*term) == Sort::Int;
        if !is_int(&term) && !source.operands(term).iter().any(is_int) {
            return Some(encoding.copy(source.node(term), operands));
        }
        let mut builder = Builder { arena: &mut encoding.arena, sides: &mut encoding.conditions, bound };
        match source.node(term) {
            Node::Const(value) => builder.constant(value.as_int()?),
            Node::Var(var, _) => Some(builder.variable(*var)),
            Node::Apply(op, originals) => {
                let sorts: Vec<Sort> = originals.iter().map(|&operand| source.sort(operand)).collect();
                builder.apply(*op, operands, &sorts)
            }
        }
    })
}

struct Builder<'a> {
    arena: &'a mut Arena,
    sides: &'a mut Vec<Term>,
    bound: u8,
}

impl Builder<'_> {
    fn width(&self, term: Term) -> u32 {
        if let Sort::Bits(width) = self.arena.sort(term) { width.into() } else { 0 }
    }

    fn resize(&mut self, term: Term, width: u32) -> Term {
        let width = width.min(WIDEST) as u8;
        let op = if self.width(term) <= width.into() {
            Op::SignExtend(width)
        } else {
            Op::Extract { high: width - 1, low: 0 }
        };
        self.arena.apply(op, &[term])
    }

    fn constant(&mut self, value: &BigInt) -> Option<Term> {
        let bits = value.to_i128()?.cast_unsigned();
        Some(self.arena.constant(Const::bits((value.bits() as u32 + 1).min(WIDEST) as u8, bits)))
    }

    fn small(&mut self, value: u32) -> Term {
        self.arena.constant(Const::bits((u32::BITS - value.leading_zeros() + 1) as u8, value.into()))
    }

    fn variable(&mut self, var: Var) -> Term {
        let (low, high) = var.domain().range();
        let bits = high.map(|high| high.ilog2() as u8 + 1);
        if low.is_none_or(|low| low < 0) {
            return self.arena.var(var, Sort::Bits(bits.map_or(self.bound, |bits| self.bound.min(bits + 1))));
        }
        let width = (self.bound - u8::from(var.domain() == Domain::Count)).min(bits.unwrap_or(u8::MAX));
        let unsigned = self.arena.var(var, Sort::Bits(width));
        let value = self.arena.apply(Op::ZeroExtend(width + 1), &[unsigned]);
        if let Some(limit) = high.and_then(|limit| u32::try_from(limit).ok()) {
            self.require_at_most(value, limit);
        }
        if let Some(least) = low.and_then(|least| u32::try_from(least).ok()).filter(|&least| least > 0) {
            let least = self.small(least);
            let holds = self.aligned(Op::Le, least, value, 0);
            self.sides.push(holds);
        }
        value
    }

    fn require_at_most(&mut self, value: Term, limit: u32) {
        let limit = self.small(limit);
        let holds = self.aligned(Op::Le, value, limit, 0);
        self.sides.push(holds);
    }

    /// Applies an operator at the width of the wider operand, plus `extra` bits.
    fn aligned(&mut self, op: Op, a: Term, b: Term, extra: u32) -> Term {
        let width = self.width(a).max(self.width(b)) + extra;
        let operands = [self.resize(a, width), self.resize(b, width)];
        self.arena.apply(op, &operands)
    }

    fn choose(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let width = self.width(a).max(self.width(b));
        let (a, b) = (self.resize(a, width), self.resize(b, width));
        self.arena.ite(condition, a, b)
    }

    fn multiply(&mut self, a: Term, b: Term) -> Term {
        self.aligned(Op::Mul, a, b, self.width(a).min(self.width(b)))
    }

    fn is_negative(&mut self, value: Term) -> Term {
        let zero = self.small(0);
        self.aligned(Op::Lt, value, zero, 0)
    }

    fn apply(&mut self, op: Op, operands: &[Term], sorts: &[Sort]) -> Option<Term> {
        let zero = self.small(0);
        Some(match (op, operands) {
            (Op::Ite, &[condition, a, b]) => self.choose(condition, a, b),
            (Op::Eq | Op::Le | Op::Lt | Op::BitAnd | Op::BitOr | Op::BitXor, &[a, b]) => {
                self.aligned(op, a, b, 0)
            }
            (Op::Add | Op::Sub, &[a, b]) => self.aligned(op, a, b, 1),
            (Op::Neg, &[a]) => self.aligned(Op::Sub, zero, a, 1),
            (Op::Mul, &[a, b]) => self.multiply(a, b),
            (Op::FloorDiv | Op::FloorMod, &[a, b]) => self.divide(op, a, b),
            (Op::Pow, &[base, exponent]) => self.power(base, exponent),
            (Op::Shl | Op::Shr, &[value, count]) => {
                let is_negative = self.is_negative(count);
                let count = self.choose(is_negative, zero, count);
                let room = if op == Op::Shl { 2 * u32::from(self.bound) } else { 0 };
                if op == Op::Shl {
                    self.require_at_most(count, room);
                }
                self.aligned(op, value, count, room)
            }
            (Op::Convert(Sort::Bits(width)), &[value]) => self.resize(value, width.into()),
            (Op::Convert(Sort::Int), &[value]) if sorts[0].is_bits() => value,
            (Op::Convert(Sort::Int), &[value]) => self.truncate(value)?,
            (Op::Convert(_), _) => self.arena.apply(op, operands),
            // Arrays keep their integers.
            _ => {
                let restore = |(&operand, &sort): (&Term, &Sort)| {
                    if sort == Sort::Int { self.arena.convert(operand, sort) } else { operand }
                };
                let operands: Vec<Term> = operands.iter().zip(sorts).map(restore).collect();
                let result = self.arena.apply(op, &operands);
                if self.arena.sort(result) == Sort::Int { self.truncate(result)? } else { result }
            }
        })
    }

    /// The whole part of a number of another sort, which is required to fit.
    fn truncate(&mut self, value: Term) -> Option<Term> {
        let width = (self.bound + 8).min(WIDEST as u8 - 1);
        let limit =
            Op::Convert(self.arena.sort(value)).compute(&[&Const::int(BigInt::from(1) << (width - 1))])?;
        let high = self.arena.constant(limit);
        let low = self.arena.neg(high);
        self.sides.extend([self.arena.lt(low, value), self.arena.lt(value, high)]);
        Some(self.arena.convert(value, Sort::Bits(width)))
    }

    fn divide(&mut self, op: Op, a: Term, b: Term) -> Term {
        if let Some(&Const::Bits { width, value }) = self.arena.as_const(b)
            && value.is_power_of_two()
            && value.ilog2() + 1 < width.into()
        {
            if op == Op::FloorDiv {
                let count = self.small(value.ilog2());
                return self.aligned(Op::Shr, a, count, 0);
            }
            let (low, mask) =
                (self.resize(a, width.into()), self.arena.constant(Const::bits(width, value - 1)));
            return self.arena.apply(Op::BitAnd, &[low, mask]);
        }
        let (zero, one) = (self.small(0), self.small(1));
        let remainder = self.aligned(Op::SignedRem, a, b, 1);
        let (is_exact, by_zero) =
            (self.aligned(Op::Eq, remainder, zero, 0), self.aligned(Op::Eq, b, zero, 0));
        let (a_negative, b_negative) = (self.is_negative(a), self.is_negative(b));
        let same_sign = self.arena.eq(a_negative, b_negative);
        let rounds_down = self.arena.or(is_exact, same_sign);
        let (truncated, adjusted, undivided) = if op == Op::FloorDiv {
            let quotient = self.aligned(Op::SignedDiv, a, b, 1);
            (quotient, self.aligned(Op::Sub, quotient, one, 0), zero)
        } else {
            (remainder, self.aligned(Op::Add, remainder, b, 0), a)
        };
        let mut result = self.choose(rounds_down, truncated, adjusted);
        if op == Op::FloorMod {
            result = self.resize(result, self.width(b));
        }
        self.choose(by_zero, undivided, result)
    }

    fn power(&mut self, base: Term, exponent: Term) -> Term {
        let known = match self.arena.as_const(exponent) {
            Some(&Const::Bits { value, .. }) => u32::try_from(value).ok().filter(|&it| it <= MAX_EXPONENT),
            _ => None,
        };
        let is_tabulated = self.arena.as_const(base).is_some();
        let most =
            known.unwrap_or(u32::from(self.bound) * if is_tabulated { 4 } else { 1 } / 2).min(MAX_EXPONENT);
        self.require_at_most(exponent, most);
        let mut product = self.small(1);
        let mut result = product;
        for degree in 1..=most {
            product = self.multiply(product, base);
            let degree = self.small(degree);
            let is_reached = self.aligned(Op::Le, degree, exponent, 0);
            result = self.choose(is_reached, product, result);
        }
        result
    }
}
