//! Simplification while a term is built.
//!
//! Each rule looks a fixed depth into its operands, so building never recurses with the depth of a term. The normal
//! form keeps constants on the right and writes every integer order as `<=` or its negation, which lets the solver
//! chain see a contradiction in `a < b` and `a >= b` without solving.

use num_bigint::BigInt;
use num_traits::{One, Signed, ToPrimitive, Zero};
use smallvec::SmallVec;

use crate::semantics::compute;
use crate::{Arena, Const, Node, Op, Sort, Term};

/// Shifts by a constant up to this become multiplication and division, which are linear.
const MAX_LINEAR_SHIFT: u64 = 512;

impl Arena {
    pub(crate) fn fold(&mut self, op: Op, operands: &[Term], sort: Sort) -> Term {
        if matches!(op, Op::And | Op::Or) {
            return self.fold_junction(op, operands);
        }
        let constants: Option<SmallVec<[&Const; 3]>> =
            operands.iter().map(|&term| self.as_const(term)).collect();
        if let Some(value) = constants.and_then(|constants| compute(op, &constants)) {
            return self.constant(value);
        }
        let mut operands = SmallVec::from_slice(operands);
        if op.is_commutative() {
            operands.sort_by_key(|&term| (self.as_const(term).is_some(), self.hash(term)));
        }
        self.simplify(op, &operands).unwrap_or_else(|| self.intern(Node::Apply(op, operands), sort))
    }

    fn fold_junction(&mut self, op: Op, operands: &[Term]) -> Term {
        let (neutral, decisive) =
            if op == Op::And { (Term::TRUE, Term::FALSE) } else { (Term::FALSE, Term::TRUE) };
        let mut kept: SmallVec<[Term; 4]> =
            operands.iter().copied().filter(|&term| term != neutral).collect();
        kept.sort_unstable_by_key(|&term| self.hash(term));
        kept.dedup();
        let contains = |term| kept.binary_search_by_key(&self.hash(term), |&other| self.hash(other)).is_ok();
        if kept.iter().any(|&term| term == decisive || self.under(Op::Not, term).is_some_and(contains)) {
            return decisive;
        }
        match kept[..] {
            [] => neutral,
            [only] => only,
            _ => self.intern(Node::Apply(op, kept), Sort::Bool),
        }
    }

    fn simplify(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        match (op, operands) {
            (Op::Not | Op::Neg, &[inner]) => self.under(op, inner),
            (Op::Ite, &[condition, then, otherwise]) => self.simplify_ite(condition, then, otherwise),
            (Op::Eq, &[a, b]) if a == b => Some(Term::TRUE),
            (Op::Eq, &[a, b @ (Term::TRUE | Term::FALSE)]) => Some(self.literal(a, b == Term::TRUE)),
            (Op::Convert(to), &[value]) => (self.sort(value) == to).then_some(value),
            (Op::ZeroExtend(to) | Op::SignExtend(to), &[value]) => {
                (self.sort(value) == Sort::Bits(to)).then_some(value)
            }
            (Op::Extract { high, low: 0 }, &[value]) => {
                (self.sort(value) == Sort::Bits(high + 1)).then_some(value)
            }
            (Op::Select, &[array, index]) => match self.as_apply(array)? {
                (Op::Store, &[_, stored_at, value]) if stored_at == index => Some(value),
                _ => None,
            },
            (Op::IsNan, &[value]) => self.converted_int(value).map(|_| Term::FALSE),
            (Op::Lt | Op::Le | Op::FloatEq, &[a, b]) if self.sort(a).is_float() => {
                self.compare_as_ints(op, a, b)
            }
            (_, &[a, b]) if self.sort(a) == Sort::Int => self.simplify_ints(op, a, b),
            (Op::Add | Op::Sub | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr | Op::LogicalShr, &[a, b]) => {
                matches!(self.as_const(b)?, Const::Bits { value: 0, .. }).then_some(a)
            }
            _ => None,
        }
    }

    fn simplify_ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if let Some(inner) = self.under(Op::Not, condition) {
            return Some(self.ite(inner, otherwise, then));
        }
        Some(match (condition, then, otherwise) {
            (Term::TRUE, ..) => then,
            (Term::FALSE, ..) => otherwise,
            _ if then == otherwise => then,
            (_, Term::TRUE, _) => self.or(condition, otherwise),
            (_, _, Term::FALSE) => self.and(condition, then),
            (_, _, Term::TRUE) => self.implies(condition, then),
            (_, Term::FALSE, _) => {
                let unmet = self.not(condition);
                self.and(unmet, otherwise)
            }
            _ => return None,
        })
    }

    fn simplify_ints(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        match op {
            Op::Lt => {
                let opposite = self.le(b, a);
                Some(self.not(opposite))
            }
            Op::Eq | Op::Le => self.simplify_comparison(op, a, b),
            Op::Sub if self.split_offset(a).0 == self.split_offset(b).0 => {
                Some(self.int(self.split_offset(a).1 - self.split_offset(b).1))
            }
            Op::BitXor if a == b => Some(self.int(0)),
            Op::BitXor if self.as_const(b).is_none() => {
                self.cancel_xor(a, b).or_else(|| self.cancel_xor(b, a))
            }
            Op::BitAnd | Op::BitOr if a == b => Some(a),
            _ => {
                let constant = self.as_int(b)?.clone();
                self.simplify_with_constant(op, a, constant)
            }
        }
    }

    fn simplify_with_constant(&mut self, op: Op, value: Term, constant: BigInt) -> Option<Term> {
        let scale =
            constant.to_u64().filter(|&bits| bits <= MAX_LINEAR_SHIFT).map(|bits| BigInt::one() << bits);
        let (op, operand) = match op {
            Op::Add | Op::BitOr | Op::BitXor if constant.is_zero() => return Some(value),
            Op::Mul | Op::FloorDiv | Op::Pow if constant.is_one() => return Some(value),
            Op::Mul if constant.is_zero() => return Some(self.int(0)),
            Op::FloorMod if constant.is_one() => return Some(self.int(0)),
            Op::Add => {
                let (base, offset) = self.split_offset(value);
                return (base != value).then(|| self.offset(base, offset + constant));
            }
            Op::Sub => (Op::Add, -constant),
            Op::Shl => (Op::Mul, scale?),
            Op::Shr => (Op::FloorDiv, scale?),
            Op::BitAnd if !constant.is_negative() && (&constant + 1u8).magnitude().count_ones() == 1 => {
                (Op::FloorMod, constant + 1u8)
            }
            _ => return None,
        };
        let operand = self.int(operand);
        Some(self.apply(op, &[value, operand]))
    }

    fn simplify_comparison(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let holds = |a: &BigInt, b: &BigInt| if op == Op::Eq { a == b } else { a <= b };
        let ((base, offset), (other_base, other_offset)) = (self.split_offset(a), self.split_offset(b));
        if base == other_base {
            return Some(self.bool(holds(&offset, &other_offset)));
        }
        if let Some(low) = self.as_int(a) {
            let below = self.at_most(b, low - 1);
            return Some(self.not(below));
        }
        let limit = self.as_int(b)?.clone();
        if base != a {
            let limit = self.int(limit - offset);
            return Some(self.apply(op, &[base, limit]));
        }
        let (Op::Ite, &[condition, then, otherwise]) = self.as_apply(a)? else { return None };
        let (then, otherwise) = (holds(self.as_int(then)?, &limit), holds(self.as_int(otherwise)?, &limit));
        Some(self.ite(condition, self.bool(then), self.bool(otherwise)))
    }

    /// Compares a converted integer with a constant that is too small for the rounding to matter.
    fn compare_as_ints(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let is_left = self.as_const(b).is_some();
        let (value, limit) = if is_left { (a, b) } else { (b, a) };
        let digits = if self.sort(a) == Sort::Float32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
        let limit = self.as_const(limit)?.as_f64().filter(|limit| limit.abs() < (1u64 << digits) as f64)?;
        let (value, floor, ceiling) = (self.converted_int(value)?, limit.floor() as i64, limit.ceil() as i64);
        Some(match (op, is_left) {
            (Op::Le, true) => self.at_most(value, floor),
            (Op::Lt, true) => self.at_most(value, ceiling - 1),
            (Op::Le, false) => self.at_least(value, ceiling),
            (Op::Lt, false) => self.at_least(value, floor + 1),
            _ if floor == ceiling => self.is(value, floor),
            _ => Term::FALSE,
        })
    }

    fn converted_int(&self, term: Term) -> Option<Term> {
        self.under(Op::Convert(self.sort(term)), term).filter(|&value| self.sort(value) == Sort::Int)
    }

    /// `(x ^ y) ^ y` is `x`.
    fn cancel_xor(&self, outer: Term, repeated: Term) -> Option<Term> {
        let (Op::BitXor, &[x, y]) = self.as_apply(outer)? else { return None };
        (y == repeated).then_some(x).or((x == repeated).then_some(y))
    }

    /// Reads a term as `base + constant`.
    fn split_offset(&self, term: Term) -> (Term, BigInt) {
        if let Some((Op::Add, &[base, offset])) = self.as_apply(term)
            && let Some(offset) = self.as_int(offset)
        {
            return (base, offset.clone());
        }
        (term, BigInt::ZERO)
    }

    fn under(&self, op: Op, term: Term) -> Option<Term> {
        self.as_apply(term).filter(|(found, _)| *found == op).map(|(_, operands)| operands[0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Assignment, Domain, Var};

    #[test]
    fn a_converted_integer_compares_as_its_float_does() {
        let (mut arena, var) = (Arena::new(), Var::new(0, Domain::Any));
        let number = arena.var(var, Sort::Int);
        let converted = arena.convert(number, Sort::Float64);
        let edge = 1i64 << 53;
        for limit in [-2.5, -2.0, -0.0, 0.5, 3.0, (edge - 1) as f64, edge as f64, f64::NAN] {
            let constant = arena.float64(limit);
            for value in [-3, -2, 0, 1, 3, 4, edge - 1, edge, edge + 1] {
                let values: Assignment = [(var, Const::int(value))].into_iter().collect();
                let cases = [
                    (Op::Lt, [converted, constant], (value as f64) < limit),
                    (Op::Le, [converted, constant], value as f64 <= limit),
                    (Op::Lt, [constant, converted], limit < value as f64),
                    (Op::Le, [constant, converted], limit <= value as f64),
                    (Op::FloatEq, [constant, converted], limit == value as f64),
                ];
                for (op, operands, expected) in cases {
                    let term = arena.apply(op, &operands);
                    assert_eq!(
                        arena.evaluate(term, &values),
                        Some(Const::Bool(expected)),
                        "{op:?} {value} {limit}"
                    );
                }
            }
        }
        let half = arena.float64(0.5);
        assert_eq!(arena.lt(converted, half), arena.at_most(number, 0));
    }
}
