//! The `math` module. Where a function's value has no model, its domain is still checked.

use std::f64::consts::PI;

use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::{Arena, Op, Sort, Term};
use pyo3::prelude::*;

use super::operand::{Number, Value};
use super::operators::Meaning;
use super::{formulas, powers};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::float;
use crate::operator::CompareOp;
use crate::registry::{Model, Registry};

/// Below 2 to this power, a float's square root truncates to the integer's.
const EXACT_ROOT_BITS: u64 = 52;
/// Factorials are tabulated for arguments of this many bits.
const FACTORIAL_BITS: u64 = 5;

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&[&'static str], Model); 10] = [
        (&["fabs", "sqrt", "degrees", "radians"], of_float),
        (&["isnan", "isinf", "isfinite"], classify),
        (&["copysign"], copysign),
        (&["isclose"], isclose),
        (&["pow"], pow),
        (&["isqrt", "factorial"], of_natural),
        (&["comb", "perm"], counting),
        (&["gcd", "lcm"], divisors),
        (&["log", "log2", "log10", "log1p", "asin", "acos", "acosh", "atanh"], bounded_domain),
        (&["sin", "cos", "tan"], periodic),
    ];
    for (names, model) in models {
        names.iter().try_for_each(|name| registry.model("math", name, model))?;
    }
    Ok(())
}

fn float_argument<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<Number> {
    Number::arguments(cx, call).and_then(|[number]| number.to_float(cx))
}

fn of_float<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(number) = float_argument(cx, call) else { return Ok(None) };
    if call.name == "sqrt" && !number.check_not_negative(cx) {
        return call.run().map(Some);
    }
    let term = cx.terms(|arena| match call.name {
        "fabs" => formulas::abs(arena, number.term),
        "sqrt" => arena.apply(Op::Sqrt, &[number.term]),
        name => {
            let factor = arena.float64(if name == "degrees" { 180.0 / PI } else { PI / 180.0 });
            arena.mul(number.term, factor)
        }
    });
    Meaning::Is(term).attach(cx, || call.run())
}

/// Makes the call, whose result is the truth of the condition.
fn decided<'py>(cx: Cx<'py>, call: &Call<'py>, condition: Term) -> Modelled<'py> {
    let result = call.run()?;
    cx.decide(condition, result.is_truthy()?);
    Ok(Some(result))
}

fn classify<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([number]) = Number::arguments(cx, call) else { return Ok(None) };
    if number.int().is_some() {
        return number.is_in_float_range(cx).then(|| call.run()).transpose();
    }
    let condition = cx.terms(|arena| match call.name {
        "isnan" => arena.apply(Op::IsNan, &[number.term]),
        "isinf" => arena.apply(Op::IsInfinite, &[number.term]),
        _ => formulas::is_finite(arena, number.term),
    });
    decided(cx, call, condition)
}

fn copysign<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([value, sign]) = Number::arguments(cx, call) else { return Ok(None) };
    let is_whole = sign.int().is_some();
    let (Some(value), Some(sign)) = (value.to_float(cx), sign.to_float(cx)) else { return Ok(None) };
    // NaN has a sign, but its term does not.
    if !is_whole {
        cx.split(cx.terms(|arena| arena.apply(Op::IsNan, &[sign.term])), sign.approximate().is_nan());
    }
    if sign.approximate().is_nan() {
        return Ok(None);
    }
    Meaning::Is(cx.terms(|arena| formulas::copy_sign(arena, value.term, sign.term))).attach(cx, || call.run())
}

fn isclose<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let tolerance = |name, default| match call.keyword(name) {
        None => Some(default),
        Some(given) if cx.tag_of(&given).is_some() => None,
        Some(given) => float(&given).or_else(|| crate::object::small_int(&given).map(|whole| whole as f64)),
    };
    let (Some([a, b]), Some(relative), Some(absolute)) = (
        Number::any_symbolic(cx, &call.args).and_then(|numbers| <[Number; 2]>::try_from(numbers).ok()),
        tolerance("rel_tol", 1e-9),
        tolerance("abs_tol", 0.0),
    ) else {
        return Ok(None);
    };
    let (Some(a), Some(b)) = (a.to_float(cx), b.to_float(cx)) else { return Ok(None) };
    decided(cx, call, cx.terms(|arena| are_close(arena, a.term, b.term, relative, absolute)))
}

fn are_close(arena: &mut Arena, a: Term, b: Term, relative: f64, absolute: f64) -> Term {
    let (relative, absolute, gap) = (arena.float64(relative), arena.float64(absolute), arena.sub(b, a));
    let gap = formulas::abs(arena, gap);
    let limits = [arena.mul(relative, a), arena.mul(relative, b), absolute];
    let within = limits.map(|limit| {
        let limit = formulas::abs(arena, limit);
        arena.le(gap, limit)
    });
    let conditions = [formulas::is_finite(arena, a), formulas::is_finite(arena, b), arena.any(&within)];
    let (is_equal, is_near) = (formulas::equal(arena, a, b), arena.all(&conditions));
    arena.or(is_equal, is_near)
}

fn pow<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([base, exponent]) = Number::arguments(cx, call) else { return Ok(None) };
    powers::of_floats(cx, &base, &exponent, true, || call.run())
}

fn of_natural<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([number]) = Number::arguments(cx, call) else { return Ok(None) };
    let meaning = if number.int().is_none() || !number.check_not_negative(cx) {
        Meaning::Raises
    } else if call.name == "isqrt" && number.has_at_most(cx, EXACT_ROOT_BITS) {
        Meaning::Is(cx.terms(|arena| {
            let float = arena.convert(number.term, Sort::Float64);
            let root = arena.apply(Op::Sqrt, &[float]);
            arena.convert(root, Sort::Int)
        }))
    } else if call.name == "factorial" && number.has_at_most(cx, FACTORIAL_BITS) {
        Meaning::Is(cx.terms(|arena| {
            let mut product = BigInt::from(1);
            (2..1u32 << FACTORIAL_BITS).fold(arena.int(1), |smaller, factor| {
                product *= factor;
                let (applies, value) = (arena.is(number.term, factor), arena.int(product.clone()));
                arena.ite(applies, value, smaller)
            })
        }))
    } else {
        Meaning::Unknown
    };
    meaning.attach(cx, || call.run())
}

fn integer_arguments<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<Vec<Number>> {
    Number::any_symbolic(cx, call.positional()?).filter(|all| all.iter().all(|number| number.int().is_some()))
}

fn counting<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(numbers) = integer_arguments(cx, call) else { return Ok(None) };
    let passes = numbers.iter().all(|number| number.check_not_negative(cx));
    (!passes).then(|| call.run()).transpose()
}

fn divisors<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([a, b]) = integer_arguments(cx, call).and_then(|all| <[Number; 2]>::try_from(all).ok()) else {
        return Ok(None);
    };
    let divisor = gcd(cx, &a, &b);
    let term = cx.terms(|arena| {
        if call.name == "gcd" {
            return divisor;
        }
        let share = arena.floor_div(a.term, divisor);
        let product = arena.mul(share, b.term);
        formulas::abs(arena, product)
    });
    Meaning::Is(term).attach(cx, || call.run())
}

fn gcd(cx: Cx<'_>, a: &Number, b: &Number) -> Term {
    let (a, b) = if a.is_symbolic { (a, b) } else { (b, a) };
    if let (false, Value::Int(constant)) = (b.is_symbolic, &b.value)
        && let Some(term) = cx.terms(|arena| formulas::gcd_with(arena, a.term, constant))
    {
        return term;
    }
    // Euclid's algorithm, with a split at each step.
    let [mut larger, mut smaller] = [a, b].map(|number| {
        (
            cx.terms(|arena| formulas::abs(arena, number.term)),
            number.int().map(BigInt::abs).unwrap_or_default(),
        )
    });
    while cx.is_tracing() {
        cx.branch(BranchKind::Size, cx.terms(|arena| arena.is(smaller.0, 0)), smaller.1.is_zero());
        if smaller.1.is_zero() {
            break;
        }
        let rest = (cx.terms(|arena| arena.floor_mod(larger.0, smaller.0)), &larger.1 % &smaller.1);
        larger = std::mem::replace(&mut smaller, rest);
    }
    larger.0
}

/// A function of one argument that raises beyond some limits, and takes NaN.
fn bounded_domain<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(numbers) = call.positional().and_then(|all| Number::any_symbolic(cx, all)) else {
        return Ok(None);
    };
    let outside: &[(CompareOp, f64)] = match call.name {
        "log1p" => &[(CompareOp::Le, -1.0)],
        "asin" | "acos" => &[(CompareOp::Lt, -1.0), (CompareOp::Gt, 1.0)],
        "acosh" => &[(CompareOp::Lt, 1.0)],
        "atanh" => &[(CompareOp::Le, -1.0), (CompareOp::Ge, 1.0)],
        _ => &[(CompareOp::Le, 0.0)],
    };
    for number in &numbers {
        let is_outside = |&(op, limit): &(CompareOp, f64)| {
            number.approximate().partial_cmp(&limit).is_some_and(|order| op.matches(order))
        };
        let is_inside = cx.terms(|arena| {
            let conditions: Vec<_> = (outside.iter())
                .map(|&(op, limit)| {
                    let limit = arena.float64(limit);
                    formulas::relation(arena, op, number.term, limit)
                })
                .collect();
            let is_outside = arena.any(&conditions);
            arena.not(is_outside)
        });
        let passes = !outside.iter().any(is_outside);
        cx.check(FindingKind::Exception, is_inside, passes);
        if !passes {
            return call.run().map(Some);
        }
    }
    if let ("log", [_, base]) = (call.name, &numbers[..]) {
        let divides = cx.terms(|arena| {
            let one = arena.int(1);
            formulas::relation(arena, CompareOp::Ne, base.term, one)
        });
        cx.check(FindingKind::DivisionByZero, divides, base.approximate() != 1.0);
    }
    Ok(None)
}

/// A function that raises for the infinities.
fn periodic<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([Number { term, value: Value::Float(value), .. }]) = Number::arguments(cx, call) else {
        return Ok(None);
    };
    let passes = cx.terms(|arena| {
        let is_infinite = arena.apply(Op::IsInfinite, &[term]);
        arena.not(is_infinite)
    });
    cx.check(FindingKind::Exception, passes, !value.is_infinite());
    value.is_infinite().then(|| call.run()).transpose()
}
