//! Integers from their digits, as `strtol` reads them.
//!
//! Space, a sign and a prefix count as leading zeros. So the value is a linear sum for each place where the digits may
//! end, and the path is split only on the base and on whether the value fits.

use pathcomb_term::{Arena, BigInt, Op, Term};
use pathcomb_theory::word::{Relation, fits, relate};

use super::syntax::{Reading, State, is_space, read_known};
use super::{Numeral, Parsed};
use crate::{Flow, Machine, Sign, Val, Word};

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Space,
    Plus,
    Minus,
    /// A first zero, which `x` may follow.
    Zero,
    Prefix,
    Digits,
}

#[derive(Clone, Copy, PartialEq)]
struct Integer {
    part: Part,
    /// Zero until the digits show it.
    base: u32,
}

impl State for Integer {
    fn next(self, character: u8) -> Option<Integer> {
        let (part, base) = match (self.part, character, self.base) {
            (Part::Space, _, base) if is_space(character) => (Part::Space, base),
            (Part::Space, b'+', base) => (Part::Plus, base),
            (Part::Space, b'-', base) => (Part::Minus, base),
            (Part::Space | Part::Plus | Part::Minus, b'0', base @ (0 | 16)) => (Part::Zero, base),
            (Part::Zero, b'x' | b'X', _) => (Part::Prefix, 16),
            (Part::Zero, _, 0) => (Part::Digits, 8),
            (_, _, 0) => (Part::Digits, 10),
            (_, _, base) => (Part::Digits, base),
        };
        (part != Part::Digits || char::from(character).is_digit(base)).then_some(Integer { part, base })
    }

    fn is_complete(self) -> bool {
        matches!(self.part, Part::Zero | Part::Digits)
    }
}

/// Reads a number of 64 bits in a base of 2 to 36, or 0, and gives its low `width` bits. One that is out of range
/// gives the nearest limit, and sets `errno`.
pub(crate) fn parse_integer(
    machine: &mut Machine,
    numeral: Numeral,
    base: u32,
    sign: Sign,
    width: u8,
) -> Flow<Parsed> {
    let start = Integer { part: Part::Space, base };
    let Some(read) = read_known(machine, numeral, start)? else {
        let reading = Reading::of(machine, numeral, start)?;
        let length = reading.length(machine.arena());
        return Ok(Parsed {
            value: value_of(machine, &reading, base, sign, width)?,
            length: machine.lift_size(length),
        });
    };
    let is_negative = read.iter().any(|(_, state)| state.part == Part::Minus);
    let size = read.iter().filter(|(_, state)| state.part == Part::Digits).fold(
        0i128,
        |size, &(character, state)| {
            let digit = char::from(character).to_digit(state.base).unwrap_or(0);
            (size * i128::from(state.base) + i128::from(digit)).min(1 << 64)
        },
    );
    let (number, range) = (if is_negative { -size } else { size }, sign.span(64));
    let value = match sign {
        Sign::Signed if (range.low..=range.high).contains(&number) => Val::new(number as u64),
        Sign::Unsigned if size <= range.high => Val::new(number as u64),
        _ => saturate(machine, sign, is_negative)?,
    };
    Ok(Parsed { value: machine.fit(value, width), length: Val::new(read.len() as u64) })
}

fn saturate(machine: &mut Machine, sign: Sign, is_negative: bool) -> Flow<Val> {
    machine.set_errno(::libc::ERANGE)?;
    let range = sign.span(64);
    Ok(Val::new(if is_negative && sign == Sign::Signed { range.low } else { range.high } as u64))
}

fn value_of(
    machine: &mut Machine,
    reading: &Reading<Integer>,
    base: u32,
    sign: Sign,
    width: u8,
) -> Flow<Val> {
    let mut has_base = |&base: &u32| {
        let condition =
            reading.visits(machine.arena(), |state| state.part == Part::Digits && state.base == base);
        machine.branch(condition)
    };
    let base = if base == 0 { [16, 8].into_iter().find(&mut has_base).unwrap_or(10) } else { base };
    let arena = machine.arena();
    let (size, is_negative) =
        (magnitude(arena, reading, base), reading.visits(arena, |state| state.part == Part::Minus));
    let negated = arena.neg(size);
    let number = arena.ite(is_negative, negated, size);
    let span = arena.span(number);
    // Nearly always a number fits the narrow type, and then no later condition has to wrap it.
    let is_narrow = fits(arena, number, span, sign, width);
    if width < 64 && machine.branch_on_size(is_narrow) {
        return Ok(machine.lift(Word::exact(number, width, sign)));
    }
    let arena = machine.arena();
    let checked = if sign == Sign::Signed { number } else { size };
    let span = arena.span(checked);
    let is_in_range = fits(arena, checked, span, sign, 64);
    if !machine.branch(is_in_range) {
        let is_negative = sign == Sign::Signed && machine.branch(is_negative);
        let limit = saturate(machine, sign, is_negative)?;
        return Ok(machine.fit(limit, width));
    }
    let arena = machine.arena();
    let value = if sign == Sign::Signed {
        number
    } else {
        let (zero, wrapped) = (arena.int(0), arena.offset(negated, BigInt::from(1) << 64));
        let is_positive = relate(arena, Relation::Greater(Sign::Signed), size, zero);
        let wraps = arena.and(is_negative, is_positive);
        arena.ite(wraps, wrapped, size)
    };
    let word = Word::exact(value, 64, sign);
    let word = if width < 64 { word.truncate(arena, width) } else { word };
    Ok(machine.lift(word))
}

fn magnitude(arena: &mut Arena, reading: &Reading<Integer>, base: u32) -> Term {
    let (mut sum, mut size, scale) = (arena.int(0), arena.int(0), arena.int(base));
    for position in &reading.0 {
        let (shifted, digit) = (arena.mul(sum, scale), digit_value(arena, position.unit, base));
        sum = arena.add(shifted, digit);
        let is_digit = position.is_in(arena, |state| state.part == Part::Digits);
        size = arena.ite(is_digit, sum, size);
    }
    size
}

/// The value of a digit, and zero for what may come before one, in a form whose span shows that it is below the base.
pub(super) fn digit_value(arena: &mut Arena, unit: Term, base: u32) -> Term {
    // A unit that is zero past the end of a string is no digit there.
    let unit = match arena.as_apply(unit) {
        Some((Op::Ite, &[_, end, letter])) if arena.as_i128(end) == Some(0) => letter,
        _ => unit,
    };
    let mut value = arena.offset(unit, -i32::from(b'0'));
    for first in [b'A', b'a'].into_iter().filter(|_| base > 10) {
        let (is_before, letter) = (arena.at_most(unit, first - 1), arena.offset(unit, 10 - i32::from(first)));
        value = arena.ite(is_before, value, letter);
    }
    let (zero, is_below) = (arena.int(0), arena.at_most(value, -1));
    let natural = arena.ite(is_below, zero, value);
    let is_digit = arena.at_most(natural, base - 1);
    arena.ite(is_digit, natural, zero)
}
