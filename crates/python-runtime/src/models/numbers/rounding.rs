//! From floats to integers, and `round`.

use num_bigint::BigInt;
use pathcomb_model::FindingKind;
use pathcomb_term::{Op, Rounding, Sort, Term};
use pyo3::prelude::*;

use super::formulas;
use super::operand::Number;
use super::operators::Meaning;
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, boolean, small_int};
use crate::registry::Registry;

/// With a dividend of at most this many bits, a float quotient is never moved to or across a whole or half number.
const EXACT_BITS: u64 = 52;
const MAX_DIGITS: u64 = 30;

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in ["floor", "ceil", "trunc"] {
        registry.model("math", name, to_int)?;
    }
    registry.model("builtins", "int", to_int)?;
    registry.model("builtins", "round", round)?;
    registry.model("builtins", "float.is_integer", is_integer)?;
    registry.sink("builtins", "int.is_integer")
}

fn to_int<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([number]) = Number::arguments(cx, call) else { return Ok(None) };
    let mode = match call.name {
        "floor" => Rounding::Down,
        "ceil" => Rounding::Up,
        _ => Rounding::TowardZero,
    };
    rounded(cx, &number, mode).attach(cx, || call.run())
}

fn rounded(cx: Cx<'_>, number: &Number, mode: Rounding) -> Meaning {
    if number.int().is_some() {
        return Meaning::Is(number.term);
    }
    let value = number.approximate();
    if let Some((a, b)) = exact_quotient(cx, number.term) {
        return Meaning::Is(cx.terms(|arena| formulas::rounded_quotient(arena, mode, a, b)));
    }
    if cx.with(|run| !run.numbers.quotients.contains_key(&number.term)) {
        // Each of the two raises its own exception.
        for (op, applies) in [(Op::IsNan, value.is_nan()), (Op::IsInfinite, value.is_infinite())] {
            let passes = cx.terms(|arena| {
                let applies = arena.apply(op, &[number.term]);
                arena.not(applies)
            });
            cx.check(FindingKind::Exception, passes, !applies);
            if applies {
                return Meaning::Raises;
            }
        }
    }
    Meaning::Is(cx.terms(|arena| {
        let whole = match mode {
            Rounding::TowardZero => number.term,
            _ => arena.apply(Op::Round(mode), &[number.term]),
        };
        arena.convert(whole, Sort::Int)
    }))
}

/// The integers that a float is the quotient of, if rounding it gives what rounding their exact quotient does.
/// That is far easier to solve.
fn exact_quotient(cx: Cx<'_>, float: Term) -> Option<(Term, Term)> {
    let (dividend, divisor) = cx.with(|run| run.numbers.quotients.get(&float).cloned())?;
    dividend.has_at_most(cx, EXACT_BITS).then_some((dividend.term, divisor))
}

fn round<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(number) = call.argument(0, "number").and_then(|number| Number::symbolic(cx, &number)) else {
        return Ok(None);
    };
    let meaning = match call.argument(1, "ndigits").filter(|digits| !digits.is_none()) {
        None => rounded(cx, &number, Rounding::NearestEven),
        Some(digits) => to_digits(cx, &number, &digits),
    };
    meaning.attach(cx, || call.run())
}

fn to_digits<'py>(cx: Cx<'py>, number: &Number, digits: &Obj<'py>) -> Meaning {
    let Some(digits) =
        small_int(digits).filter(|count| cx.tag_of(digits).is_none() && count.unsigned_abs() <= MAX_DIGITS)
    else {
        return Meaning::Unknown;
    };
    Meaning::Is(cx.terms(|arena| match number.int() {
        None => formulas::round_to_digits(arena, number.term, digits as i32),
        Some(_) if digits >= 0 => number.term,
        Some(_) => {
            let unit = arena.int(BigInt::from(10).pow(digits.unsigned_abs() as u32));
            let count = formulas::rounded_quotient(arena, Rounding::NearestEven, number.term, unit);
            arena.mul(count, unit)
        }
    }))
}

fn is_integer<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(number), Some([])) =
        (call.receiver.as_ref().and_then(|float| Number::symbolic(cx, float)), call.positional())
    else {
        return Ok(None);
    };
    let value = number.approximate();
    let quotient = exact_quotient(cx, number.term);
    let condition = cx.terms(|arena| match quotient {
        Some((a, b)) => {
            let rest = arena.floor_mod(a, b);
            arena.is(rest, 0)
        }
        None => {
            let whole = arena.apply(Op::Round(Rounding::Down), &[number.term]);
            let conditions =
                [formulas::is_finite(arena, number.term), formulas::equal(arena, whole, number.term)];
            arena.all(&conditions)
        }
    });
    let holds = value.fract() == 0.0;
    cx.decide(condition, holds);
    Ok(Some(boolean(cx.py, holds)))
}
