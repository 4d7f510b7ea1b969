//! Floats from their digits, as `strtod` reads them. Where a number ends is a term for all of the syntax, and its
//! value is one for plain decimals.

use std::ffi::CString;

use pathcomb_c_code::FloatKind;
use pathcomb_term::{Arena, Op, Sort, Term};
use pathcomb_theory::{Offset, Text};

use super::integers::digit_value;
use super::syntax::{Reading, State, is_space, read_known};
use super::{Numeral, Parsed};
use crate::libc::math::with_host_errno;
use crate::terms::float_sort;
use crate::{Flow, Machine, Units, Val};

/// A plain decimal of at most this many characters is within the range of every float.
const MAX_PLAIN: usize = 36;
const INFINITY: &[u8] = b"infinity";
const NAN: &[u8] = b"nan(";

#[derive(Clone, Copy, PartialEq)]
enum Float {
    Space,
    Plus,
    Minus,
    /// A first zero, which `x` may follow.
    Zero,
    Prefix,
    Whole {
        is_hex: bool,
    },
    /// One with no digit before it.
    BarePoint {
        is_hex: bool,
    },
    Point {
        is_hex: bool,
    },
    Fraction {
        is_hex: bool,
    },
    Marker,
    ExponentSign,
    Exponent,
    /// So many letters of the word.
    Infinity(usize),
    Nan(usize),
    NanClosed,
}

impl State for Float {
    fn next(self, character: u8) -> Option<Float> {
        use Float::*;
        let letter = character.to_ascii_lowercase();
        let is_digit = |is_hex| if is_hex { letter.is_ascii_hexdigit() } else { letter.is_ascii_digit() };
        let is_marker = |is_hex| letter == if is_hex { b'p' } else { b'e' };
        Some(match (self, letter) {
            (Space, _) if is_space(letter) => Space,
            (Space, b'+') => Plus,
            (Space, b'-') => Minus,
            (Space | Plus | Minus, b'0') => Zero,
            (Space | Plus | Minus, b'1'..=b'9') => Whole { is_hex: false },
            (Space | Plus | Minus, b'.') => BarePoint { is_hex: false },
            (Space | Plus | Minus, b'i') => Infinity(1),
            (Space | Plus | Minus, b'n') => Nan(1),
            (Zero, b'x') => Prefix,
            (Zero, _) => return Whole { is_hex: false }.next(character),
            (Prefix, b'.') => BarePoint { is_hex: true },
            (Prefix, _) if is_digit(true) => Whole { is_hex: true },
            (Whole { is_hex }, b'.') => Point { is_hex },
            (Whole { is_hex }, _) if is_digit(is_hex) => self,
            (BarePoint { is_hex } | Point { is_hex } | Fraction { is_hex }, _) if is_digit(is_hex) => {
                Fraction { is_hex }
            }
            (Whole { is_hex } | Point { is_hex } | Fraction { is_hex }, _) if is_marker(is_hex) => Marker,
            (Marker, b'+' | b'-') => ExponentSign,
            (Marker | ExponentSign | Exponent, b'0'..=b'9') => Exponent,
            (Infinity(count), _) if INFINITY.get(count) == Some(&letter) => Infinity(count + 1),
            (Nan(count), _) if NAN.get(count) == Some(&letter) => Nan(count + 1),
            (Nan(4), b'0'..=b'9' | b'a'..=b'z' | b'_') => self,
            (Nan(4), b')') => NanClosed,
            _ => return None,
        })
    }

    fn is_complete(self) -> bool {
        use Float::*;
        matches!(
            self,
            Zero | Whole { .. }
                | Point { .. }
                | Fraction { .. }
                | Exponent
                | Infinity(3 | 8)
                | Nan(3)
                | NanClosed
        )
    }
}

impl Float {
    fn is_decimal_digit(self) -> bool {
        matches!(self, Float::Zero | Float::Whole { is_hex: false } | Float::Fraction { is_hex: false })
    }

    /// Whether a number that comes here is more than a plain decimal.
    fn is_elaborate(self) -> bool {
        self.is_complete() && !self.is_decimal_digit() && self != Float::Point { is_hex: false }
    }
}

/// Reads a float of a kind. One that is out of range sets `errno`.
pub(crate) fn parse_float(machine: &mut Machine, numeral: Numeral, kind: FloatKind) -> Flow<Parsed> {
    if !matches!(kind, FloatKind::Single | FloatKind::Double) {
        machine.lose("long double, which is computed as a double");
    }
    if let Some(read) = read_known(machine, numeral, Float::Space)? {
        let value = convert(machine, read.iter().map(|&(character, _)| character).collect(), kind)?;
        return Ok(Parsed { value, length: Val::new(read.len() as u64) });
    }
    let reading = Reading::of(machine, numeral, Float::Space)?;
    let arena = machine.arena();
    let (length, is_elaborate) = (reading.length(arena), reading.visits(arena, Float::is_elaborate));
    let is_long = reading.0.get(MAX_PLAIN).map_or(Term::FALSE, |position| position.is_in(arena, |_| true));
    let is_hard = arena.or(is_elaborate, is_long);
    let value = if machine.branch_on_size(is_hard) {
        let units: Vec<Term> = reading.0.iter().map(|position| position.unit).collect();
        let count = Offset::new(length, 0, Some(units.len()));
        let text = Units::Symbolic(Text::prefix_of(machine.arena(), units, count));
        let characters = machine.concretise_units(&text, "a float that is not written as a plain decimal");
        convert(machine, characters.into_iter().map(|character| character as u8).collect(), kind)?
    } else {
        let term = decimal(machine.arena(), &reading, float_sort(kind));
        let number = machine.value_of(term).and_then(|value| value.as_f64()).unwrap_or(0.0);
        let concrete = machine.float_from(number, kind);
        machine.with_float_of(concrete, term)
    };
    Ok(Parsed { value, length: machine.lift_size(length) })
}

/// The host's libc rounds, and says what is out of range. Nothing here changes its locale from C.
fn convert(machine: &mut Machine, characters: Vec<u8>, kind: FloatKind) -> Flow<Val> {
    let text = CString::new(characters).unwrap_or_default();
    let number = with_host_errno(machine, || match kind {
        // SAFETY: the text ends with a zero and outlives the call, which takes a null pointer for the end.
        FloatKind::Single => unsafe { ::libc::strtof(text.as_ptr(), std::ptr::null_mut()) }.into(),
        // SAFETY: as above.
        _ => unsafe { ::libc::strtod(text.as_ptr(), std::ptr::null_mut()) },
    })?;
    Ok(machine.float_from(number, kind))
}

/// The exact value, rounded once.
fn decimal(arena: &mut Arena, reading: &Reading<Float>, sort: Sort) -> Term {
    let (mut digits, ten, mut fractional) = (arena.int(0), arena.int(10), Vec::new());
    for position in reading.0.iter().take(MAX_PLAIN) {
        let (shifted, digit) = (arena.mul(digits, ten), digit_value(arena, position.unit, 10));
        let (is_digit, longer) = (position.is_in(arena, Float::is_decimal_digit), arena.add(shifted, digit));
        digits = arena.ite(is_digit, longer, digits);
        fractional.push(position.is_in(arena, |state| state == Float::Fraction { is_hex: false }));
    }
    let (whole, ten) = (arena.convert(digits, Sort::Real), arena.convert(ten, Sort::Real));
    let exact = fractional.into_iter().fold(whole, |value, is_fractional| {
        let tenth = arena.apply(Op::Div, &[value, ten]);
        arena.ite(is_fractional, tenth, value)
    });
    let size = arena.convert(exact, sort);
    // A sign without a number gives a zero without one.
    let signs =
        [reading.visits(arena, |state| state == Float::Minus), reading.visits(arena, Float::is_complete)];
    let (is_negative, negated) = (arena.all(&signs), arena.neg(size));
    arena.ite(is_negative, negated, size)
}
