//! Built-in functions on numbers, and the methods of `int` and `float`.

use pathcomb_model::FindingKind;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyString, PyTuple};

use super::operand::{self, Number};
use super::operators::{self, Meaning};
use super::{formulas, powers};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, is_number};
use crate::operator::{BinaryOp, CompareOp};
use crate::ops;
use crate::registry::Registry;

/// The sizes for which an integer's bits are spelt out, in the order in which they are tried.
const WIDTHS: [u64; 2] = [64, 256];

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in ["abs", "float", "hash"] {
        registry.model("builtins", name, of_one)?;
    }
    registry.model("operator", "abs", of_one)?;
    registry.model("operator", "index", of_one)?;
    registry.model("builtins", "divmod", divmod)?;
    registry.model("builtins", "pow", pow)?;
    registry.model("builtins", "min", extreme)?;
    registry.model("builtins", "max", extreme)?;
    registry.model("builtins", "int.bit_length", bits)?;
    registry.model("builtins", "int.bit_count", bits)?;
    // These give back the very object.
    for name in ["int.conjugate", "float.conjugate", "int.as_integer_ratio"] {
        registry.sink("builtins", name)?;
    }
    Ok(())
}

fn of_one<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([number]) = Number::arguments(cx, call) else { return Ok(None) };
    let term = match call.name {
        "abs" => Some(cx.terms(|arena| formulas::abs(arena, number.term))),
        "float" => number.to_float(cx).map(|float| float.term),
        "hash" => number.int().map(|_| cx.terms(|arena| formulas::hash(arena, number.term))),
        _ => Some(number.term),
    };
    term.map_or(Meaning::Unknown, Meaning::Is).attach(cx, || call.run())
}

fn divmod<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([a, b]) = Number::arguments(cx, call) else { return Ok(None) };
    match [BinaryOp::FloorDiv, BinaryOp::Mod].map(|op| operators::meaning(cx, op, &a, &b)) {
        [Meaning::Is(quotient), Meaning::Is(remainder)] => {
            let (first, second) = call.run()?.extract()?;
            let parts = [operand::result(cx, first, quotient), operand::result(cx, second, remainder)];
            Ok(Some(PyTuple::new(cx.py, parts)?.into_any()))
        }
        [meaning, _] => meaning.attach(cx, || call.run()),
    }
}

fn pow<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    if let Some([base, exponent]) = call.positional() {
        return ops::binary(cx, BinaryOp::Pow, false, base, exponent).map(Some);
    }
    let Some(numbers @ [base, exponent, modulus]) = &Number::arguments(cx, call) else { return Ok(None) };
    let meaning = if numbers.iter().any(|number| number.int().is_none())
        || !modulus.check_nonzero(cx, FindingKind::Exception)
    {
        Meaning::Raises
    } else if exponent.constant().is_some_and(|count| (0..=64).contains(&count)) {
        let power = powers::of_ints(cx, base, exponent);
        Meaning::Is(cx.terms(|arena| arena.floor_mod(power, modulus.term)))
    } else {
        Meaning::Unknown
    };
    meaning.attach(cx, || call.run())
}

/// `min` and `max` of several scalars. Of equals, the first wins.
fn extreme<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(all @ [first, rest @ ..]) = call.positional().filter(|all| all.len() > 1) else {
        return Ok(None);
    };
    let beats = if call.name == "min" { CompareOp::Lt } else { CompareOp::Gt };
    if all.iter().all(|other| is_number(other) && other.get_type().is(first.get_type())) {
        let Some(numbers) = Number::any_symbolic(cx, all) else { return call.run().map(Some) };
        let term = cx.terms(|arena| {
            numbers[1..].iter().fold(numbers[0].term, |best, next| {
                let is_better = formulas::relation(arena, beats, next.term, best);
                arena.ite(is_better, next.term, best)
            })
        });
        return Meaning::Is(term).attach(cx, || call.run());
    }
    let is_scalar = |object: &Obj<'py>| {
        is_number(object)
            || object.is_exact_instance_of::<PyBool>()
            || object.is_exact_instance_of::<PyString>()
            || object.is_exact_instance_of::<PyBytes>()
    };
    if !all.iter().all(is_scalar) {
        return Ok(None);
    }
    // No one term has two types, so here the winner is a decision.
    let mut best = first;
    for next in rest {
        if ops::holds(cx.inner(), beats, next, best)? {
            best = next;
        }
    }
    Ok(Some(best.clone()))
}

fn bits<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(number) = call.receiver.as_ref().and_then(|int| Number::symbolic(cx, int)) else {
        return Ok(None);
    };
    let Some(width) = WIDTHS.into_iter().find(|&width| number.has_at_most(cx, width)) else {
        return Ok(None);
    };
    let formula = if call.name == "bit_length" { formulas::bit_length } else { formulas::bit_count };
    Meaning::Is(cx.terms(|arena| formula(arena, number.term, width))).attach(cx, || call.run())
}
