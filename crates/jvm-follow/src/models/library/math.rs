//! `Math` and `StrictMath`, as far as their results are exactly specified.

use pathcomb_jvm_class::Primitive;
use pathcomb_model::FindingKind;
use pathcomb_term::{Const, Op, Rounding, Sort, Term};
use pathcomb_theory::word::{Arithmetic, Sign, Word, fits, ring};

use super::{CONCRETE, check_ascending, check_divisor, in_order, magnitude, unboxed_arguments};
use crate::{Call, Machine, Shadow, Value};

/// A whole exponent of at most this size is tried value by value.
const MAX_EXPONENT: i32 = 64;

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let arguments = unboxed_arguments(machine, call);
    if arguments.first()?.concrete.whole().is_some() {
        let terms: Option<Vec<Term>> = arguments.iter().map(|it| machine.int(it)).collect();
        return on_integers(machine, call, &terms?);
    }
    let terms: Vec<Term> = arguments.iter().map(|it| machine.float(it)).collect::<Option<_>>()?;
    match (&*call.method.name, &terms[..]) {
        ("round", &[number]) => {
            let rounded = Value { shadow: Shadow::Float(half_up(machine, number)), ..arguments[0].clone() };
            let is_long = call.method.descriptor.ends_with('J');
            Some(machine.convert(&rounded, if is_long { Primitive::Long } else { Primitive::Int })?.shadow)
        }
        ("pow", &[base, exponent]) => power(machine, call, base, exponent),
        (name, terms) => on_floats(machine, name, terms).map(Shadow::Float),
    }
}

fn on_integers(machine: &mut Machine, call: &Call, terms: &[Term]) -> Option<Shadow> {
    let width = if call.method.descriptor.ends_with('J') { 64 } else { 32 };
    let name = &*call.method.name;
    let stem = name.strip_suffix("Exact").unwrap_or(name);
    if let ("floorDiv" | "floorMod" | "ceilDiv" | "ceilMod" | "divide", &[_, divisor]) = (stem, terms)
        && !check_divisor(machine, divisor)
    {
        return CONCRETE;
    }
    let arena = &mut machine.arena;
    let result = match (stem, terms) {
        ("abs", &[a]) => magnitude(machine, a),
        ("min", &[a, b]) => in_order(machine, a, b).0,
        ("max", &[a, b]) => in_order(machine, a, b).1,
        ("clamp", &[a, low, high]) => {
            if !check_ascending(machine, FindingKind::Exception, &[low, high]) {
                return CONCRETE;
            }
            let raised = in_order(machine, a, low).1;
            in_order(machine, raised, high).0
        }
        ("add", &[a, b]) => ring(arena, Arithmetic::Add, a, b),
        ("subtract", &[a, b]) => ring(arena, Arithmetic::Sub, a, b),
        ("multiply" | "multiplyFull", &[a, b]) => ring(arena, Arithmetic::Mul, a, b),
        ("multiplyHigh", &[a, b]) => {
            let (product, unit) = (arena.mul(a, b), arena.int(1i128 << 64));
            arena.floor_div(product, unit)
        }
        ("increment", &[a]) => arena.offset(a, 1),
        ("decrement", &[a]) => arena.offset(a, -1),
        ("negate", &[a]) => arena.neg(a),
        ("toInt", &[a]) => a,
        ("divide", &[a, b]) => super::big_integer::divide(machine, a, b).0,
        ("floorDiv", &[a, b]) => arena.floor_div(a, b),
        ("floorMod", &[a, b]) => arena.floor_mod(a, b),
        ("ceilDiv" | "ceilMod", &[a, b]) => {
            let opposite = arena.neg(a);
            let result =
                arena.apply(if stem == "ceilDiv" { Op::FloorDiv } else { Op::FloorMod }, &[opposite, b]);
            arena.neg(result)
        }
        _ => return None,
    };
    if stem != name {
        return exactly(machine, result, width);
    }
    let may_wrap = matches!(name, "abs" | "floorDiv" | "ceilDiv");
    Some(Shadow::Word(if may_wrap {
        Word::wrapping(result, width)
    } else {
        Word::exact(result, width, Sign::Signed)
    }))
}

/// A number that has to fit a signed type, or the method throws.
pub(super) fn exactly(machine: &mut Machine, number: Term, width: u8) -> Option<Shadow> {
    let span = machine.arena.span(number);
    let is_in_range = fits(&mut machine.arena, number, span, Sign::Signed, width);
    if !machine.check(FindingKind::Exception, is_in_range) {
        return CONCRETE;
    }
    Some(Shadow::Word(Word::exact(number, width.max(32), Sign::Signed)))
}

fn on_floats(machine: &mut Machine, name: &str, terms: &[Term]) -> Option<Term> {
    let mut constant = |number| constant_like(machine, terms[0], number);
    let [zero, one, minus_one, radians, degrees] =
        [0.0, 1.0, -1.0, 1f64.to_radians(), 1f64.to_degrees()].map(&mut constant);
    let arena = &mut machine.arena;
    Some(match (name, terms) {
        ("abs", [_]) => arena.apply(Op::FloatAbs, terms),
        ("sqrt", [_]) => arena.apply(Op::Sqrt, terms),
        ("floor", [_]) => arena.apply(Op::Round(Rounding::Down), terms),
        ("ceil", [_]) => arena.apply(Op::Round(Rounding::Up), terms),
        ("rint", [_]) => arena.apply(Op::Round(Rounding::NearestEven), terms),
        ("toRadians", &[a]) => arena.mul(a, radians),
        ("toDegrees", &[a]) => arena.mul(a, degrees),
        ("signum", &[a]) => {
            let (is_below, is_above) = (arena.lt(a, zero), arena.lt(zero, a));
            let rest = arena.ite(is_above, one, a);
            arena.ite(is_below, minus_one, rest)
        }
        ("copySign", &[a, sign]) => {
            let (size, is_negative) = (arena.apply(Op::FloatAbs, &[a]), arena.apply(Op::IsNegative, &[sign]));
            super::negated_if(machine, is_negative, size)
        }
        // NaN wins, and the negative zero is the lesser one.
        ("min" | "max", &[a, b]) => {
            let (low, high) = if name == "min" { (a, b) } else { (b, a) };
            let (is_less, is_nan) = (arena.lt(low, high), arena.apply(Op::IsNan, &[a]));
            let tie = [arena.apply(Op::FloatEq, &[a, b]), arena.apply(Op::IsNegative, &[low])];
            let reasons = [is_less, is_nan, arena.all(&tie)];
            let takes_first = arena.any(&reasons);
            arena.ite(takes_first, a, b)
        }
        _ => return None,
    })
}

fn constant_like(machine: &mut Machine, float: Term, number: f64) -> Term {
    let is_single = machine.arena.sort(float) == Sort::Float32;
    machine.arena.constant(if is_single { Const::float32(number as f32) } else { Const::float64(number) })
}

/// Adding a half first would round twice.
fn half_up(machine: &mut Machine, number: Term) -> Term {
    let [half, one] = [0.5, 1.0].map(|constant| constant_like(machine, number, constant));
    let arena = &mut machine.arena;
    let floor = arena.apply(Op::Round(Rounding::Down), &[number]);
    let (fraction, next) = (arena.sub(number, floor), arena.add(floor, one));
    let goes_up = arena.le(half, fraction);
    arena.ite(goes_up, next, floor)
}

fn power(machine: &mut Machine, call: &Call, base: Term, exponent: Term) -> Option<Shadow> {
    if let Some((Op::Convert(_), &[whole])) = machine.arena.as_apply(exponent)
        && machine.arena.sort(whole) == Sort::Int
    {
        let is_small = machine.arena.between(whole, -MAX_EXPONENT, MAX_EXPONENT);
        machine.branch_on_size(is_small).then(|| machine.fix(whole))??;
    } else {
        machine.arena.as_const(exponent)?;
    }
    if machine.arena.as_const(base).is_some() {
        return CONCRETE;
    }
    let exponent = machine.evaluate(exponent)?.as_f64()?;
    let (one, arena) = (machine.arena.float64(1.0), &mut machine.arena);
    let term = match exponent {
        0.0 => return CONCRETE,
        0.5 => arena.apply(Op::Sqrt, &[base]),
        -1.0 => arena.apply(Op::Div, &[one, base]),
        1.0 | 2.0 | 3.0 | 4.0 => (1..exponent as usize).fold(base, |product, _| arena.mul(product, base)),
        _ => return None,
    };
    // `pow` may round otherwise than these do.
    let actual = call.result()?.concrete;
    Some(Shadow::Float(term)).filter(|shadow| machine.agrees(shadow, actual))
}
