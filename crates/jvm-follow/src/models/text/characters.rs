//! `Character`, but for boxing.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{CharClass, LetterCase, Text, digits_of};

use super::classes::{self, Case};
use super::operands::{ascending, branch, check, fixed_at, int_at, provided, single, text_at, truth};
use super::searching;
use crate::{Call, Machine, Shadow};

const FIRST_SUPPLEMENTARY: i64 = 0x1_0000;
const LAST_CODE_POINT: i64 = 0x10_ffff;

/// The general categories of ASCII by their numbers in `Character`, but for that of all other punctuation.
const CATEGORIES: [(u8, &str); 12] = [
    (1, "A-Z"),
    (2, "a-z"),
    (9, "0-9"),
    (12, " "),
    (15, "\0-\x1f\x7f"),
    (20, "-"),
    (21, "([{"),
    (22, ")]}"),
    (23, "_"),
    (25, "+<=>|~"),
    (26, "$"),
    (27, "^`"),
];
const OTHER_PUNCTUATION: u8 = 24;

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if call.method.descriptor.starts_with("(Ljava/lang/CharSequence;") {
        let text = text_at(machine, call, 0)?;
        return searching::code_points(machine, call, &text);
    }
    let (unit, name) = (int_at(machine, call, 0)?, &*call.method.name);
    if let Some((class, domain)) = name.strip_prefix("is").and_then(classes::property) {
        provided(machine, |arena| is_in(arena, unit, &domain))?;
        return Some(truth(machine, |arena| class.contains(arena, unit)));
    }
    let second = int_at(machine, call, 1);
    let number = match name {
        "isValidCodePoint" => return Some(truth(machine, |arena| within(arena, unit, 0, LAST_CODE_POINT))),
        "isBmpCodePoint" => return Some(truth(machine, |arena| within(arena, unit, 0, 0xffff))),
        "isSupplementaryCodePoint" => {
            return Some(truth(machine, |arena| within(arena, unit, FIRST_SUPPLEMENTARY, LAST_CODE_POINT)));
        }
        "isSurrogatePair" => {
            let second = second?;
            return Some(truth(machine, |arena| is_pair(arena, unit, second)));
        }
        "equals" => {
            let is_equal = machine.equality(&call.arguments[0], &call.arguments[1])?;
            return Some(machine.truth(is_equal));
        }
        "toString" => return Some(code_point_text(machine, unit).map(Shadow::text).unwrap_or_default()),
        "toChars" if second.is_none() => {
            if let Some(text) = code_point_text(machine, unit) {
                machine.set_array_text(call.result()?.object()?, text);
            }
            return Some(Shadow::None);
        }
        "toLowerCase" | "toUpperCase" | "toTitleCase" => {
            let case = if name == "toLowerCase" { Case::Lower } else { Case::Upper };
            provided(machine, |arena| is_in(arena, unit, &case.domain()))?;
            case.of(&mut machine.arena, unit)
        }
        "digit" => {
            let radix = fixed_at(machine, call, 1)?;
            let Some(radix) = valid_radix(radix) else { return Some(Shadow::None) };
            let is_ascii = provided(machine, |arena| is_in(arena, unit, &CharClass::ascii())).is_some();
            provided(machine, |arena| is_in(arena, unit, &classes::basic_plane()))?;
            let unit = if is_ascii { unit } else { classes::ascii_digit(&mut machine.arena, unit) };
            digit(&mut machine.arena, unit, radix)
        }
        "getNumericValue" => {
            provided(machine, |arena| is_in(arena, unit, &CharClass::ascii()))?;
            digit(&mut machine.arena, unit, 36)
        }
        "forDigit" => {
            let Some(radix) = valid_radix(fixed_at(machine, call, 1)?) else { return Some(Shadow::None) };
            let arena = &mut machine.arena;
            let (is_digit, nothing) = (within(arena, unit, 0, i64::from(radix) - 1), arena.int(0));
            let character = digits_of(arena, unit, radix, 1, LetterCase::Lower)[0];
            arena.ite(is_digit, character, nothing)
        }
        "getType" => {
            provided(machine, |arena| is_in(arena, unit, &CharClass::ascii()))?;
            let arena = &mut machine.arena;
            let otherwise = arena.int(OTHER_PUNCTUATION);
            CATEGORIES.iter().fold(otherwise, |otherwise, &(category, members)| {
                let (is_member, category) =
                    (classes::ranges(members).contains(arena, unit), arena.int(category));
                arena.ite(is_member, category, otherwise)
            })
        }
        "charCount" => {
            let arena = &mut machine.arena;
            let (is_wide, one, two) =
                (within(arena, unit, FIRST_SUPPLEMENTARY, i64::MAX), arena.int(1), arena.int(2));
            arena.ite(is_wide, two, one)
        }
        "toCodePoint" => code_point(&mut machine.arena, unit, second?),
        "highSurrogate" | "lowSurrogate" => {
            let half = pair(&mut machine.arena, unit)[usize::from(name == "lowSurrogate")];
            Word::wrapping(half, 16).value(&mut machine.arena, Sign::Unsigned)
        }
        "compare" | "compareTo" => machine.arena.sub(unit, second?),
        "hashCode" => unit,
        _ => return None,
    };
    Some(Shadow::int(number))
}

pub fn valid_radix(radix: i64) -> Option<u32> {
    u32::try_from(radix).ok().filter(|radix| (2..=36).contains(radix))
}

/// `low <= term <= high`, folded where the term's type decides it.
pub fn within(arena: &mut Arena, term: Term, low: i64, high: i64) -> Term {
    let terms = [arena.int(low), term, arena.int(high)];
    ascending(arena, &terms)
}

/// The condition that any `int` is in a class of `char`s.
fn is_in(arena: &mut Arena, number: Term, class: &CharClass) -> Term {
    let is_char = within(arena, number, 0, 0xffff);
    let is_member = if *class == classes::basic_plane() { Term::TRUE } else { class.contains(arena, number) };
    arena.and(is_char, is_member)
}

/// The value of an ASCII digit, or -1.
fn digit(arena: &mut Arena, unit: Term, radix: u32) -> Term {
    let (is_digit, none) = (CharClass::digits(radix).contains(arena, unit), arena.int(-1));
    let value = single(arena, unit).integer_value(arena, radix);
    arena.ite(is_digit, value, none)
}

pub fn is_pair(arena: &mut Arena, high: Term, low: Term) -> Term {
    let halves =
        [classes::high_surrogates().contains(arena, high), classes::low_surrogates().contains(arena, low)];
    arena.all(&halves)
}

pub fn code_point(arena: &mut Arena, high: Term, low: Term) -> Term {
    let scale = arena.int(0x400);
    let shifted = arena.mul(high, scale);
    let sum = arena.add(shifted, low);
    arena.offset(sum, FIRST_SUPPLEMENTARY - 0xd800 * 0x400 - 0xdc00)
}

fn pair(arena: &mut Arena, point: Term) -> [Term; 2] {
    let scale = arena.int(0x400);
    let (high, low) = (arena.floor_div(point, scale), arena.floor_mod(point, scale));
    [arena.offset(high, 0xd800 - 0x40), arena.offset(low, 0xdc00)]
}

/// The one or two units of a code point. None if the check that it is one fails.
pub fn code_point_text(machine: &mut Machine, point: Term) -> Option<Text> {
    check(machine, |arena| within(arena, point, 0, LAST_CODE_POINT)).then(|| {
        let is_single = branch(machine, |arena| within(arena, point, 0, 0xffff));
        let units = if is_single { vec![point] } else { pair(&mut machine.arena, point).into() };
        Text::from_units(&mut machine.arena, units)
    })
}
