//! Numbers from and to their digits, and characters from and to their numbers.

use std::sync::{LazyLock, OnceLock};

use num_bigint::BigInt;
use num_traits::Signed;
use pathcomb_model::FindingKind;
use pathcomb_term::{Sort, Term};
use pathcomb_theory::{CharClass, IntegerSyntax, LetterCase, Pattern, Regex, Text, digits_of, fits_digits};
use pyo3::prelude::*;

use super::classes;
use super::operand::{Operand, fallible, is_tagged, pinned, units};
use super::state::Known;
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, big_int, new_int};
use crate::registry::Registry;

/// A number with more digits is written concretely.
const MAX_DIGITS: u32 = 64;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "int", int)?;
    registry.model("builtins", "float", float)?;
    registry.model("builtins", "ord", ord)?;
    registry.model("builtins", "chr", chr)
}

fn ord<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional() else { return Ok(None) };
    let Some(subject) = is_tagged(cx, object).then(|| Operand::read(cx, object)).flatten() else {
        return Ok(None);
    };
    cx.check(FindingKind::Exception, cx.terms(|arena| subject.text.len().is(arena, 1)), subject.len == 1);
    Ok(Some(cx.tag_int(call.run()?, cx.terms(|arena| subject.text.unit(arena, 0)))))
}

fn chr<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    fallible(cx, call, |result| {
        let point = cx.symbolic_int(call.args.first()?)?;
        let fits = call.args[0].extract::<i32>().is_ok();
        cx.limit(cx.terms(|arena| arena.between(point, i32::MIN, i32::MAX)), fits);
        let is_valid = cx.terms(|arena| arena.between(point, 0, u32::from(char::MAX)));
        cx.check(FindingKind::Exception, is_valid, result.is_some());
        let text = cx.terms(|arena| Text::from_units(arena, vec![point]));
        Some(result.map(|result| Known { text, alphabet: CharClass::any() }.attach(cx, result.clone())))
    })
}

fn int<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(literal) = call.args.first().filter(|literal| is_tagged(cx, literal)) else { return Ok(None) };
    fallible(cx, call, |result| {
        let base = call.argument(1, "base").map_or(Some(10), |base| pinned(cx, &base, "int"))?;
        let base = u32::try_from(base).ok().filter(|base| (2..=36).contains(base))?;
        let subject = Operand::read(cx, literal)?.ascii(cx)?;
        let (text, is_digits) = (&subject.text, subject.alphabet.is_within(&CharClass::digits(base)));
        let is_valid = cx.terms(|arena| match text.len().fixed() {
            _ if is_digits => text.len().exceeds(arena, 0),
            Some(1) => text.all_in(arena, &CharClass::digits(base)),
            _ => integer_syntax(base).accepts(arena, text),
        });
        cx.check(FindingKind::Exception, is_valid, result.is_some());
        let value = if is_digits { Text::digits_value } else { Text::integer_value };
        Some(result.map(|result| cx.tag_int(result.clone(), cx.terms(|arena| value(text, arena, base)))))
    })
}

fn integer_syntax(base: u32) -> &'static Regex {
    static BY_BASE: [OnceLock<Regex>; 37] = [const { OnceLock::new() }; 37];
    BY_BASE[base as usize].get_or_init(|| {
        let prefix = match base {
            2 => "bB",
            8 => "oO",
            16 => "xX",
            _ => "",
        };
        let syntax = IntegerSyntax {
            base,
            leading_space: classes::ascii_space(),
            trailing_space: classes::ascii_space(),
            prefix: CharClass::chars(prefix),
            separator: CharClass::chars("_"),
        };
        Regex::new(&syntax.pattern()).expect("the pattern is small")
    })
}

static FLOAT_SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    use Pattern::{Class, Either, Sequence};
    let word = |word: &str| {
        Sequence(
            word.chars()
                .map(|letter| Class(CharClass::range(letter, letter).ignoring_ascii_case()))
                .collect(),
        )
    };
    let (digit, sign) = (Class(CharClass::digits(10)), Class(CharClass::chars("+-")).optional());
    let digits = Sequence(vec![digit.clone(), Sequence(vec![word("_").optional(), digit]).repeated(0)]);
    let mantissa = Either(vec![
        Sequence(vec![digits.clone(), Sequence(vec![word("."), digits.clone().optional()]).optional()]),
        Sequence(vec![word("."), digits.clone()]),
    ]);
    let finite = Sequence(vec![mantissa, Sequence(vec![word("e"), sign.clone(), digits]).optional()]);
    let (number, space) =
        (Either(vec![finite, word("inf"), word("infinity"), word("nan")]), Class(classes::ascii_space()));
    Regex::new(&Sequence(vec![space.clone().repeated(0), sign, number, space.repeated(0)]))
        .expect("the pattern is small")
});

fn float<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(literal) = call.args.first().filter(|literal| is_tagged(cx, literal)) else { return Ok(None) };
    fallible(cx, call, |result| {
        let mut subject = Operand::read(cx, literal)?.ascii(cx)?;
        let is_valid = cx.terms(|arena| FLOAT_SYNTAX.accepts(arena, &subject.text));
        cx.check(FindingKind::Exception, is_valid, result.is_some());
        let Some(result) = result else { return Some(None) };
        // Exponents, infinities and NaN have no model.
        subject.split_on(cx, &CharClass::ascii_letters().complement()).then_some(())?;
        Some(Some(
            cx.tag_float(result.clone(), cx.terms(|arena| subject.text.decimal_value(arena, Sort::Float64))),
        ))
    })
}

/// What `write` gives for a symbolic integer, tagged. `write` must put the digits in `base` in a layout that depends
/// only on the sign and on how many digits there are, on which this splits.
pub(super) fn written<'py>(
    cx: Cx<'py>,
    number: &Obj<'py>,
    base: u32,
    write: impl Fn(&Obj<'py>) -> PyResult<Obj<'py>>,
) -> Option<Obj<'py>> {
    let (term, value) = (cx.symbolic_int(number)?, big_int(number)?);
    let is_negative = value.is_negative();
    let known = cx.with(|run| super::state::bounds(run, term));
    if known.low.is_none_or(|low| low < 0) {
        cx.split(cx.terms(|arena| arena.at_most(term, -1)), is_negative);
    }
    let magnitude = if is_negative { cx.terms(|arena| arena.neg(term)) } else { term };
    let power = |count| BigInt::from(base).pow(count);
    let count = (1..=MAX_DIGITS).find(|&count| {
        let fits = value.abs() < power(count);
        if is_negative || known.high.is_none_or(|high| power(count) <= high.into()) {
            cx.split(cx.terms(|arena| fits_digits(arena, magnitude, base, count)), fits);
        }
        fits
    })?;

    // The least and the greatest number of this sign and length differ just where the digits stand.
    let sample = |magnitude: BigInt| {
        let sample = new_int(cx.py, &if is_negative { -magnitude } else { magnitude }).ok()?;
        write(&sample).ok().as_ref().map(units)
    };
    let least = sample(if count == 1 && !is_negative { BigInt::ZERO } else { power(count - 1) })?;
    let greatest = sample(power(count) - 1)?;
    let places: Vec<usize> =
        (0..least.len()).filter(|&index| greatest.get(index) != Some(&least[index])).collect();
    let is_upper =
        places.first().and_then(|&place| greatest.get(place)).is_some_and(|unit| (65..=90).contains(unit));
    let text = cx.terms(|arena| {
        let digits = digits_of(
            arena,
            magnitude,
            base,
            count,
            if is_upper { LetterCase::Upper } else { LetterCase::Lower },
        );
        let mut units: Vec<Term> = least.iter().map(|&unit| arena.int(unit)).collect();
        places.iter().rev().zip(digits.into_iter().rev()).for_each(|(&place, digit)| units[place] = digit);
        Text::from_units(arena, units)
    });
    let alphabet = CharClass::digits(base).union(&CharClass::of(least));
    Some(Known { text, alphabet }.attach(cx, write(number).ok()?))
}
