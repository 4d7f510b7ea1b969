//! Integers of a fixed width, as unbounded integer terms.
//!
//! A [`Word`]'s term is only congruent to its value. It is wrapped into range when an operation needs the value
//! itself, and not even then if its [`Span`] fits. Most code never wraps, so most conditions stay linear, and the
//! cheap stages of the solver decide them.

mod bits;
mod compare;
mod parts;

use pathcomb_term::{Arena, BigInt, Op, Span, Term};

pub use self::compare::{Relation, relate};

/// The first of two numbers for [`Word::recipe`]. Those below are the comparisons'.
const VALUE: u32 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// The values of a type of 1 to 128 bits. Those of a 128-bit type reach as far as a [`Span`] can say.
    pub fn span(self, width: u8) -> Span {
        let unused = 128 - u32::from(width);
        match self {
            Sign::Signed => Span::between(i128::MIN >> unused, i128::MAX >> unused),
            Sign::Unsigned => Span::between(0, i128::MAX >> unused.saturating_sub(1)),
        }
    }

    /// The least value of a type.
    pub fn least(self, width: u8) -> BigInt {
        self.span(width).low.into()
    }

    /// The greatest value of a type.
    pub fn greatest(self, width: u8) -> BigInt {
        self.least(width) + modulus(width) - 1
    }
}

/// What a machine's instruction computes. Results wrap around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    /// Rounds towards zero. The caller rules out a zero divisor.
    Div(Sign),
    /// Has the dividend's sign. The caller rules out a zero divisor.
    Rem(Sign),
    And,
    Or,
    Xor,
    /// For all shifts, the caller sees to it that the amount is less than the width.
    Shl,
    Shr(Sign),
}

/// An integer of 1 to 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    /// Equal to the value modulo two to the power of the width.
    pub term: Term,
    pub width: u8,
    /// The reading in which the term is the value itself, as far as the path so far shows.
    pub exact: Option<Sign>,
}

impl Word {
    pub fn wrapping(term: Term, width: u8) -> Word {
        Word { term, width, exact: None }
    }

    /// A term that the path so far keeps within the range of the type.
    pub fn exact(term: Term, width: u8, sign: Sign) -> Word {
        Word { term, width, exact: Some(sign) }
    }

    /// The low `width` bits of a number.
    pub fn constant(arena: &mut Arena, bits: u128, width: u8) -> Word {
        let unused = 128 - u32::from(width);
        if width == 1 {
            return Word::exact(arena.int(bits & 1), 1, Sign::Unsigned);
        }
        Word::exact(arena.int((bits << unused).cast_signed() >> unused), width, Sign::Signed)
    }

    /// One if the condition holds, and otherwise zero.
    pub fn from_condition(arena: &mut Arena, condition: Term, width: u8) -> Word {
        let (one, zero) = (arena.int(1), arena.int(0));
        Word::exact(arena.ite(condition, one, zero), width, Sign::Unsigned)
    }

    pub fn is_nonzero(self, arena: &mut Arena) -> Term {
        let zero = Word::constant(arena, 0, self.width);
        self.compare(arena, Relation::NotEqual, zero)
    }

    /// The values that the term can have on this path.
    pub fn span(self, arena: &mut Arena) -> Span {
        let span = arena.span(self.term);
        self.exact.map_or(span, |sign| span.intersection(sign.span(self.width)))
    }

    /// What to add to the term to get the value, if that is the same for all inputs.
    pub fn shift(self, arena: &mut Arena, sign: Sign) -> Option<i128> {
        if self.exact == Some(sign) {
            return Some(0);
        }
        let (span, range) = (self.span(arena), sign.span(self.width));
        if span.is_within(range) {
            return Some(0);
        }
        let period = 1i128.checked_shl(self.width.into()).filter(|&period| period > 0 && self.width < 127)?;
        let shift = span.low.checked_sub(range.low)?.div_euclid(period).checked_mul(-period)?;
        span.plus(Span::of(shift)).is_within(range).then_some(shift)
    }

    /// The value itself, in one reading.
    pub fn value(self, arena: &mut Arena, sign: Sign) -> Term {
        if self.exact == Some(sign) {
            return self.term;
        }
        let recipe = self.recipe(VALUE + sign as u32, self);
        arena.derive(recipe, [self.term; 2], |arena| self.read(arena, sign))
    }

    /// The number under which the arena remembers an operation on two words.
    fn recipe(self, operation: u32, other: Word) -> u32 {
        let form = |word: Word| u32::from(word.width) << 2 | word.exact.map_or(0, |sign| 1 + sign as u32);
        operation << 20 | form(self) << 10 | form(other)
    }

    fn read(self, arena: &mut Arena, sign: Sign) -> Term {
        if let Some(shift) = self.shift(arena, sign) {
            return if shift == 0 { self.term } else { arena.offset(self.term, shift) };
        }
        let plain = self.unwrapped(arena);
        if plain.term != self.term {
            return plain.value(arena, sign);
        }
        let (span, range, period) = (self.span(arena), sign.span(self.width), modulus(self.width));
        if self.width < 126 {
            let reach = 1i128 << self.width;
            let wrap = |value: i128| (value.wrapping_sub(range.low) & (reach - 1)) + range.low;
            if let Some(table) = bits::map_table(arena, self.term, wrap) {
                return table;
            }
            let wraps_down = span.is_within(Span::between(range.low, range.high + reach));
            if wraps_down || span.is_within(Span::between(range.low - reach, range.high)) {
                let moved = arena.offset(self.term, if wraps_down { -period } else { period });
                let is_low = arena.at_most(self.term, if wraps_down { range.high } else { range.low - 1 });
                let (low, high) = if wraps_down { (self.term, moved) } else { (moved, self.term) };
                return arena.ite(is_low, low, high);
            }
        }
        let (lifted, period) = (arena.offset(self.term, -sign.least(self.width)), arena.int(period));
        let wrapped = arena.floor_mod(lifted, period);
        arena.offset(wrapped, sign.least(self.width))
    }

    /// The span of [`Word::value`].
    pub fn value_span(self, arena: &mut Arena, sign: Sign) -> Span {
        let value = self.value(arena, sign);
        arena.span(value).intersection(sign.span(self.width))
    }

    /// The same word without what is beyond its width: the wrapping of an earlier reading, and higher parts.
    fn unwrapped(mut self, arena: &mut Arena) -> Word {
        while let Some(term) =
            self.without_wrap(arena).or_else(|| parts::without_high_parts(arena, self.term, self.width))
        {
            self = Word::wrapping(term, self.width);
        }
        self
    }

    fn without_wrap(self, arena: &mut Arena) -> Option<Term> {
        let is_period = |number: i128| number.trailing_zeros() >= u32::from(self.width);
        let (base, offset) = match arena.as_apply(self.term)? {
            (Op::Add, &[base, offset]) if arena.as_int(offset).is_some() => (base, Some(offset)),
            _ => (self.term, None),
        };
        let inner = match arena.as_apply(base) {
            Some((Op::FloorMod, &[inner, period])) => {
                (arena.as_int(period)?.trailing_zeros()? >= self.width.into()).then_some(inner)
            }
            Some((Op::Ite, &[_, low, high])) => {
                let ((first, below), (second, above)) =
                    (arena.split_constant(low), arena.split_constant(high));
                let is_wrap = first == second && below.checked_sub(above).is_some_and(is_period);
                is_wrap.then_some(if below.unsigned_abs() <= above.unsigned_abs() { low } else { high })
            }
            _ => None,
        }?;
        Some(offset.map_or(inner, |offset| arena.add(inner, offset)))
    }

    /// A term for it that is cheap to evaluate. Without wrapping now and then, that of a hash would grow for ever.
    fn tamed(self, arena: &mut Arena) -> Word {
        if self.exact.is_some() || arena.span(self.term).is_bounded() {
            return self;
        }
        self.extend(arena, Sign::Unsigned, self.width)
    }

    /// A reading in which neither word needs wrapping.
    fn common_reading(self, arena: &mut Arena, other: Word) -> Option<Sign> {
        let mut suits =
            |&sign: &Sign| self.shift(arena, sign).is_some() && other.shift(arena, sign).is_some();
        [Sign::Signed, Sign::Unsigned].into_iter().find(&mut suits)
    }

    /// The low bits.
    pub fn truncate(self, arena: &mut Arena, width: u8) -> Word {
        if width == self.width && self.exact.is_some() {
            return self;
        }
        let word = Word::wrapping(self.term, width);
        let fits = |sign: Sign, arena: &mut Arena| self.span(arena).is_within(sign.span(width));
        match [Sign::Signed, Sign::Unsigned].into_iter().find(|&sign| fits(sign, arena)) {
            Some(sign) => Word::exact(self.term, width, sign),
            None => word.unwrapped(arena),
        }
    }

    /// The same number in at least as many bits.
    pub fn extend(self, arena: &mut Arena, sign: Sign, width: u8) -> Word {
        Word::exact(self.value(arena, sign), width, sign)
    }

    pub fn select(arena: &mut Arena, condition: Term, then: Word, otherwise: Word) -> Word {
        let sign = then.common_reading(arena, otherwise);
        let [a, b] = [then, otherwise].map(|word| sign.map_or(word.term, |sign| word.value(arena, sign)));
        Word { term: arena.ite(condition, a, b), width: then.width, exact: sign }
    }

    pub fn apply(self, arena: &mut Arena, op: Arithmetic, other: Word) -> Word {
        let width = self.width;
        match op {
            Arithmetic::Add | Arithmetic::Sub | Arithmetic::Mul => {
                let (a, b) = (self.tamed(arena), other.tamed(arena));
                Word::wrapping(ring(arena, op, a.term, b.term), width)
            }
            Arithmetic::Div(sign) | Arithmetic::Rem(sign) => {
                let (dividend, divisor) = (self.value(arena, sign), other.value(arena, sign));
                let (is_rem, span) = (op == Arithmetic::Rem(sign), self.value_span(arena, sign));
                let by = other.value_span(arena, sign);
                let result = divide(arena, is_rem, [(dividend, span), (divisor, by)]);
                // The least value over minus one is the one quotient that does not fit.
                let may_wrap = !is_rem && span.low == sign.span(width).low && by.low < 0 && by.high >= -1;
                Word { term: result, width, exact: (!may_wrap).then_some(sign) }
            }
            Arithmetic::And | Arithmetic::Or | Arithmetic::Xor => bits::logic(arena, op, self, other),
            Arithmetic::Shl => {
                let (value, amount) = (self.tamed(arena).term, other.amount(arena));
                let shifted = match arena.as_i128(amount) {
                    Some(amount) => {
                        let factor = arena.int(BigInt::from(1) << amount);
                        ring(arena, Arithmetic::Mul, value, factor)
                    }
                    None => arena.apply(Op::Shl, &[value, amount]),
                };
                Word::wrapping(shifted, width)
            }
            Arithmetic::Shr(sign) => {
                let (value, amount) = (self.value(arena, sign), other.amount(arena));
                Word::exact(bits::shift_right(arena, value, amount), width, sign)
            }
        }
    }

    /// A shift's amount, in a form whose span shows that it is small.
    fn amount(self, arena: &mut Arena) -> Term {
        let value = self.value(arena, Sign::Unsigned);
        if arena.span(value).is_within(Span::between(0, 127)) {
            return value;
        }
        let limit = arena.int(u32::from(self.width).next_power_of_two());
        arena.floor_mod(self.term, limit)
    }

    /// A sum, difference or product, and the condition under which it fits. The word is right only under that.
    pub fn checked(self, arena: &mut Arena, op: Arithmetic, other: Word, sign: Sign) -> (Word, Term) {
        let (a, b) = (self.value(arena, sign), other.value(arena, sign));
        let (first, second) = (self.value_span(arena, sign), other.value_span(arena, sign));
        let span = match op {
            Arithmetic::Add => first.plus(second),
            Arithmetic::Sub => first.plus(second.negated()),
            _ => first.times(second),
        };
        let result = ring(arena, op, a, b);
        (Word::exact(result, self.width, sign), fits(arena, result, span, sign, self.width))
    }
}

/// The condition that a term of the given span is a value of a type.
pub fn fits(arena: &mut Arena, term: Term, span: Span, sign: Sign, width: u8) -> Term {
    let range = sign.span(width);
    let is_above = span.low > i128::MIN && span.low >= range.low;
    let is_below = span.high < i128::MAX && span.high <= range.high;
    let above = if is_above { Term::TRUE } else { arena.at_least(term, sign.least(width)) };
    let below = if is_below { Term::TRUE } else { arena.at_most(term, sign.greatest(width)) };
    arena.and(above, below)
}

fn modulus(width: u8) -> BigInt {
    BigInt::from(1) << width
}

/// The sum, difference or product of two integer terms, with any constant summand outermost, where comparisons can
/// fold it.
pub fn ring(arena: &mut Arena, op: Arithmetic, a: Term, b: Term) -> Term {
    let ((x, m), (y, n)) = (arena.split_constant(a), arena.split_constant(b));
    let (m, n) = (BigInt::from(m), BigInt::from(n));
    let (base, offset) = match (op, arena.as_int(a).cloned(), arena.as_int(b).cloned()) {
        (Arithmetic::Add, None, None) => (arena.add(x, y), m + n),
        (Arithmetic::Add, ..) => return arena.add(a, b),
        (Arithmetic::Sub, None, None) => (arena.sub(x, y), m - n),
        (Arithmetic::Sub, Some(minuend), None) => (arena.neg(y), minuend - n),
        (Arithmetic::Sub, ..) => return arena.sub(a, b),
        (_, None, Some(factor)) => (arena.mul(x, b), m * factor),
        (_, Some(factor), None) => (arena.mul(y, a), n * factor),
        _ => return arena.mul(a, b),
    };
    arena.offset(base, offset)
}

/// Division towards zero, or its remainder, from that of the operands' sizes. Each comes with its span on this path.
fn divide(arena: &mut Arena, is_rem: bool, operands: [(Term, Span); 2]) -> Term {
    let [(dividend, is_negative), (divisor, is_by_negative)] = operands.map(|(term, span)| {
        let is_negative = if span.low >= 0 { Term::FALSE } else { arena.at_most(term, -1) };
        (negated_if(arena, is_negative, term), is_negative)
    });
    let size = arena.apply(if is_rem { Op::FloorMod } else { Op::FloorDiv }, &[dividend, divisor]);
    let is_opposite = if is_rem { is_negative } else { arena.ne(is_negative, is_by_negative) };
    negated_if(arena, is_opposite, size)
}

fn negated_if(arena: &mut Arena, condition: Term, value: Term) -> Term {
    let opposite = arena.neg(value);
    arena.ite(condition, opposite, value)
}
