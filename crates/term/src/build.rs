//! Shorthands for the common terms. They panic on ill-sorted operands, as [`Arena::apply`] does.

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::memo::Recipe;
use crate::{Arena, Const, Op, Sort, Term};

/// A number of any integer type.
pub trait Integer: Into<BigInt> + ToPrimitive {}

impl<T: Into<BigInt> + ToPrimitive> Integer for T {}

macro_rules! binary {
    ($($name:ident => $op:ident),* $(,)?) => {$(
        #[doc = concat!("Applies [`Op::", stringify!($op), "`].")]
        #[track_caller]
        pub fn $name(&mut self, a: Term, b: Term) -> Term {
            self.apply(Op::$op, &[a, b])
        }
    )*};
}

impl Arena {
    binary! {
        and => And, or => Or, eq => Eq, lt => Lt, le => Le,
        add => Add, sub => Sub, mul => Mul, floor_div => FloorDiv, floor_mod => FloorMod,
    }

    #[inline]
    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    pub fn int(&mut self, value: impl Integer) -> Term {
        match value.to_i64() {
            Some(small) => self.remember(Recipe::Int(small), |arena| arena.constant(Const::int(small))),
            None => self.constant(Const::int(value)),
        }
    }

    pub fn float64(&mut self, value: f64) -> Term {
        self.constant(Const::float64(value))
    }

    /// The value of an integer constant.
    #[inline]
    pub fn as_int(&self, term: Term) -> Option<&BigInt> {
        self.as_const(term)?.as_int()
    }

    /// The value of an integer constant that fits.
    #[inline]
    pub fn as_i128(&self, term: Term) -> Option<i128> {
        self.as_int(term)?.to_i128()
    }

    pub fn not(&mut self, condition: Term) -> Term {
        self.apply(Op::Not, &[condition])
    }

    /// The condition if `holds`, and otherwise its negation.
    #[inline]
    pub fn literal(&mut self, condition: Term, holds: bool) -> Term {
        if holds { condition } else { self.not(condition) }
    }

    /// True for no conditions.
    pub fn all(&mut self, conditions: &[Term]) -> Term {
        self.apply(Op::And, conditions)
    }

    /// False for no conditions.
    pub fn any(&mut self, conditions: &[Term]) -> Term {
        self.apply(Op::Or, conditions)
    }

    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let unmet = self.not(premise);
        self.or(unmet, conclusion)
    }

    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Op::Ite, &[condition, then, otherwise])
    }

    pub fn ne(&mut self, a: Term, b: Term) -> Term {
        let equal = self.eq(a, b);
        self.not(equal)
    }

    pub fn gt(&mut self, a: Term, b: Term) -> Term {
        self.lt(b, a)
    }

    pub fn ge(&mut self, a: Term, b: Term) -> Term {
        self.le(b, a)
    }

    pub fn neg(&mut self, value: Term) -> Term {
        self.apply(Op::Neg, &[value])
    }

    pub fn convert(&mut self, value: Term, to: Sort) -> Term {
        self.apply(Op::Convert(to), &[value])
    }

    /// `value + amount`, on an integer.
    pub fn offset(&mut self, value: Term, amount: impl Integer) -> Term {
        let amount = self.int(amount);
        self.add(value, amount)
    }

    /// `value == expected`, on an integer.
    pub fn is(&mut self, value: Term, expected: impl Integer) -> Term {
        let expected = self.int(expected);
        self.eq(value, expected)
    }

    /// `value <= limit`, on an integer.
    pub fn at_most(&mut self, value: Term, limit: impl Integer) -> Term {
        let limit = self.int(limit);
        self.le(value, limit)
    }

    /// `value >= limit`, on an integer.
    pub fn at_least(&mut self, value: Term, limit: impl Integer) -> Term {
        let limit = self.int(limit);
        self.le(limit, value)
    }

    /// `low <= value <= high`, on an integer.
    pub fn between(&mut self, value: Term, low: impl Integer, high: impl Integer) -> Term {
        let (above, below) = (self.at_least(value, low), self.at_most(value, high));
        self.and(above, below)
    }
}
