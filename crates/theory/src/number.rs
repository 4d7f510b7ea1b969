//! Numbers to and from their digits.

use num_bigint::BigInt;
use pathcomb_term::{Arena, Op, Sort, Term};

use crate::{CharClass, Pattern, Text};

/// How a language writes an integer: space, a sign, a prefix, digits, and space again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct IntegerSyntax {
    /// From 2 to 36.
    pub base: u32,
    pub leading_space: CharClass,
    pub trailing_space: CharClass,
    /// The letters that may follow a `0` before the digits, such as `x` and `X`. None is a digit.
    pub prefix: CharClass,
    /// What may stand singly between two digits, or after the prefix.
    pub separator: CharClass,
}

impl IntegerSyntax {
    /// The pattern of such integers. [`Text::integer_value`] gives the value of a text that it matches.
    pub fn pattern(&self) -> Pattern {
        let class = |class: &CharClass| Pattern::Class(class.clone());
        let (digit, separator) =
            (Pattern::Class(CharClass::digits(self.base)), class(&self.separator).optional());
        Pattern::Sequence(vec![
            class(&self.leading_space).repeated(0),
            Pattern::Class(CharClass::chars("+-")).optional(),
            Pattern::Sequence(vec![Pattern::literal("0"), class(&self.prefix), separator.clone()]).optional(),
            digit.clone(),
            Pattern::Sequence(vec![separator, digit]).repeated(0),
            class(&self.trailing_space).repeated(0),
        ])
    }
}

/// How to write the digits above nine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LetterCase {
    Lower,
    Upper,
}

impl Text {
    /// The value of a bounded text that is a well-formed integer: its digits, negated if it has a minus sign.
    pub fn integer_value(&self, arena: &mut Arena, base: u32) -> Term {
        if self.len().high() == Some(1) {
            let unit = self.unit(arena, 0);
            return digit_value(arena, unit, base);
        }
        let digits = self.marks(arena, &CharClass::digits(base));
        let magnitude = self.horner(arena, &digits, base);
        self.signed(arena, magnitude)
    }

    /// The value of a bounded text of digits alone. Its term is smaller than that of [`Text::integer_value`].
    pub fn digits_value(&self, arena: &mut Arena, base: u32) -> Term {
        if self.len().fixed().is_some() && self.start.fixed().is_none() {
            let units = self.units(arena);
            return Text::from_units(arena, units).digits_value(arena, base);
        }
        let covered = self.marks(arena, &CharClass::any());
        self.horner(arena, &covered, base)
    }

    /// The float nearest to a bounded text that is a well-formed decimal fraction without an exponent.
    pub fn decimal_value(&self, arena: &mut Arena, sort: Sort) -> Term {
        let digits = self.marks(arena, &CharClass::digits(10));
        let (mantissa, ten) = (self.horner(arena, &digits, 10), arena.int(10));
        let (mut value, ten) = (arena.convert(mantissa, Sort::Real), arena.convert(ten, Sort::Real));
        let mut after_point = Term::FALSE;
        for (digit, point) in digits.into_iter().zip(self.marks(arena, &CharClass::chars("."))) {
            let (fractional, tenth) = (arena.and(after_point, digit), arena.apply(Op::Div, &[value, ten]));
            value = arena.ite(fractional, tenth, value);
            after_point = arena.or(after_point, point);
        }
        let magnitude = arena.convert(value, sort);
        self.signed(arena, magnitude)
    }

    fn horner(&self, arena: &mut Arena, digits: &[Term], base: u32) -> Term {
        let (mut value, scale) = (arena.int(0), arena.int(base));
        for (position, &is_digit) in self.positions().zip(digits) {
            let unit = self.store.unit(arena, position);
            let (shifted, digit) = (arena.mul(value, scale), digit_value(arena, unit, base));
            let longer = arena.add(shifted, digit);
            value = arena.ite(is_digit, longer, value);
        }
        value
    }

    fn signed(&self, arena: &mut Arena, magnitude: Term) -> Term {
        let (negative, negated) = (self.any_in(arena, &CharClass::chars("-")), arena.neg(magnitude));
        arena.ite(negative, negated, magnitude)
    }
}

fn digit_value(arena: &mut Arena, unit: Term, base: u32) -> Term {
    let decimal = arena.offset(unit, -i32::from(b'0'));
    if base <= 10 {
        return decimal;
    }
    let (capital, small) =
        (arena.offset(unit, 10 - i32::from(b'A')), arena.offset(unit, 10 - i32::from(b'a')));
    let (is_decimal, is_capital) = (arena.at_most(unit, b'9'), arena.at_most(unit, b'Z'));
    let letter = arena.ite(is_capital, capital, small);
    arena.ite(is_decimal, decimal, letter)
}

/// Whether a number that is not negative can be written in `count` digits.
pub fn fits_digits(arena: &mut Arena, magnitude: Term, base: u32, count: u32) -> Term {
    arena.at_most(magnitude, BigInt::from(base).pow(count) - 1)
}

/// The characters of a number that is not negative and fits in `count` digits, with leading zeros.
pub fn digits_of(arena: &mut Arena, magnitude: Term, base: u32, count: u32, case: LetterCase) -> Vec<Term> {
    let first_letter = if case == LetterCase::Lower { b'a' } else { b'A' };
    let places = places(arena, magnitude, base, count as usize);
    let character = |digit| {
        let decimal = arena.offset(digit, b'0');
        if base <= 10 {
            return decimal;
        }
        let (is_decimal, letter) = (arena.at_most(digit, 9), arena.offset(digit, first_letter - 10));
        arena.ite(is_decimal, decimal, letter)
    };
    places.into_iter().rev().map(character).collect()
}

/// The digits' values, the least significant first, of a number that is not negative and fits.
pub(crate) fn places(arena: &mut Arena, mut value: Term, base: u32, count: usize) -> Vec<Term> {
    // Dividing step by step keeps the coefficients small, and is what loops over digits do too.
    let base = arena.int(base);
    let mut places = Vec::with_capacity(count);
    for _ in 1..count {
        places.push(arena.floor_mod(value, base));
        value = arena.floor_div(value, base);
    }
    places.extend((count > 0).then_some(value));
    places
}
