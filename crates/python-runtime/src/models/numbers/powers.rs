//! `**`, `pow` and `math.pow`.

use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, Const, Op, Sort, Term};
use pyo3::prelude::*;

use super::formulas;
use super::operand::{self, Number};
use super::operators::Meaning;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, float};

/// Constant exponents up to this are written out as products.
const MAX_FACTORS: u64 = 8;

/// `base ** exponent`.
pub fn operator<'py>(
    cx: Cx<'py>,
    base: &Number,
    exponent: &Number,
    operation: impl FnOnce() -> PyResult<Obj<'py>>,
) -> Modelled<'py> {
    if base.int().is_some() && exponent.int().is_some() {
        cx.split(cx.terms(|arena| formulas::is_below_zero(arena, exponent.term)), exponent.is_negative());
        if !exponent.is_negative() {
            return Meaning::Is(of_ints(cx, base, exponent)).attach(cx, operation);
        }
        if !base.check_nonzero(cx, FindingKind::DivisionByZero) {
            return Meaning::Raises.attach(cx, operation);
        }
    }
    of_floats(cx, base, exponent, false, operation)
}

/// An integer to a power that is not negative.
pub fn of_ints(cx: Cx<'_>, base: &Number, exponent: &Number) -> Term {
    cx.terms(|arena| match exponent.constant().map(i64::unsigned_abs) {
        Some(0) => arena.int(1),
        Some(count @ ..=MAX_FACTORS) => formulas::repeated_product(arena, base.term, count),
        _ => arena.apply(Op::Pow, &[base.term, exponent.term]),
    })
}

/// A float to a small constant power, or its square root. `is_math` is for `math.pow`, which fails in other ways.
pub fn of_floats<'py>(
    cx: Cx<'py>,
    base: &Number,
    exponent: &Number,
    is_math: bool,
    operation: impl FnOnce() -> PyResult<Obj<'py>>,
) -> Modelled<'py> {
    let power = exponent.approximate();
    let is_root = power == 0.5;
    if exponent.is_symbolic || !(is_root || power.fract() == 0.0 && power.abs() <= MAX_FACTORS as f64) {
        return Ok(None);
    }
    let Some(base) = base.to_float(cx) else { return Ok(None) };
    let value = base.approximate();
    let kind = if is_math { FindingKind::Exception } else { FindingKind::DivisionByZero };
    if power < 0.0 && !base.check_nonzero(cx, kind) {
        return operation().map(Some);
    }
    if is_root {
        let is_real = !(value < 0.0 && value.is_finite());
        let condition = cx.terms(|arena| {
            let parts = [formulas::is_below_zero(arena, base.term), formulas::is_finite(arena, base.term)];
            let is_complex = arena.all(&parts);
            arena.not(is_complex)
        });
        if is_math {
            cx.check(kind, condition, is_real)
        } else {
            cx.split(condition, is_real)
        }
        if !is_real {
            return if is_math { operation().map(Some) } else { Ok(None) };
        }
    }
    let (term, expected) = cx.terms(|arena| {
        let constant = arena.float64(value);
        let folded = float_power(arena, constant, power);
        (float_power(arena, base.term, power), arena.as_const(folded).cloned())
    });
    if power.abs() > 1.0 || power < 0.0 {
        let overflows =
            value.is_finite() && expected.as_ref().and_then(Const::as_f64).is_some_and(f64::is_infinite);
        let fits = cx.terms(|arena| {
            let (was_finite, is_finite) =
                (formulas::is_finite(arena, base.term), formulas::is_finite(arena, term));
            arena.implies(was_finite, is_finite)
        });
        cx.check(FindingKind::Exception, fits, !overflows);
    }
    let result = operation()?;
    // The term is correctly rounded, and the C library's power is so only nearly always.
    if float(&result).map(Const::float64) != expected {
        cx.lose("float ** float");
        return Ok(Some(cx.untagged(result)));
    }
    Ok(Some(operand::result(cx, result, term)))
}

fn float_power(arena: &mut Arena, base: Term, power: f64) -> Term {
    let one = arena.float64(1.0);
    if power == 0.0 {
        return one;
    }
    if power == 0.5 {
        let magnitude = formulas::abs(arena, base);
        return arena.apply(Op::Sqrt, &[magnitude]);
    }
    let raise = |arena: &mut Arena, base, one| {
        let product = formulas::repeated_product(arena, base, power.abs() as u64);
        if power < 0.0 { arena.apply(Op::Div, &[one, product]) } else { product }
    };
    let stepwise = raise(arena, base, one);
    if (-1.0..=2.0).contains(&power) {
        return stepwise;
    }
    // Several operations on floats would round several times.
    let (real_base, real_one) = (formulas::real(arena, base), formulas::real(arena, one));
    let exact = raise(arena, real_base, real_one);
    let rounded = arena.convert(exact, Sort::Float64);
    let conditions = [formulas::is_finite(arena, base), formulas::is_nonzero(arena, base)];
    let is_ordinary = arena.all(&conditions);
    arena.ite(is_ordinary, rounded, stepwise)
}
