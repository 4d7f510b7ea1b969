//! Python's arithmetic as terms. Nothing here looks at present values.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive};
use pathcomb_term::{Arena, Const, Op, Rounding, Sort, Term};

use crate::operator::CompareOp;

fn is_int(arena: &Arena, value: Term) -> bool {
    arena.sort(value) == Sort::Int
}

fn zero_like(arena: &mut Arena, value: Term) -> Term {
    arena.constant(Const::zero(arena.sort(value)))
}

pub fn real(arena: &mut Arena, value: Term) -> Term {
    arena.convert(value, Sort::Real)
}

/// Numeric equality of two terms of one sort.
pub fn equal(arena: &mut Arena, a: Term, b: Term) -> Term {
    arena.apply(if arena.sort(a).is_float() { Op::FloatEq } else { Op::Eq }, &[a, b])
}

pub fn is_zero(arena: &mut Arena, value: Term) -> Term {
    let zero = zero_like(arena, value);
    equal(arena, value, zero)
}

pub fn is_nonzero(arena: &mut Arena, value: Term) -> Term {
    let is_zero = is_zero(arena, value);
    arena.not(is_zero)
}

pub fn is_below_zero(arena: &mut Arena, value: Term) -> Term {
    let zero = zero_like(arena, value);
    arena.lt(value, zero)
}

pub fn is_finite(arena: &mut Arena, value: Term) -> Term {
    let kinds = [arena.apply(Op::IsNan, &[value]), arena.apply(Op::IsInfinite, &[value])];
    let is_special = arena.any(&kinds);
    arena.not(is_special)
}

/// Whether an integer's magnitude has at most this many bits.
pub fn fits(arena: &mut Arena, value: Term, bits: u64) -> Term {
    let limit = (BigInt::one() << bits) - 1u8;
    arena.between(value, -&limit, limit)
}

pub fn negate_if(arena: &mut Arena, condition: Term, value: Term) -> Term {
    let negated = arena.neg(value);
    arena.ite(condition, negated, value)
}

pub fn abs(arena: &mut Arena, value: Term) -> Term {
    if !is_int(arena, value) {
        return arena.apply(Op::FloatAbs, &[value]);
    }
    let is_negative = is_below_zero(arena, value);
    negate_if(arena, is_negative, value)
}

/// A float with the sign of another, which is not NaN.
pub fn copy_sign(arena: &mut Arena, value: Term, sign: Term) -> Term {
    let (magnitude, is_negative) = (abs(arena, value), arena.apply(Op::IsNegative, &[sign]));
    negate_if(arena, is_negative, magnitude)
}

/// An order or equality between integers and floats. Python compares the two kinds exactly, without converting.
pub fn relation(arena: &mut Arena, op: CompareOp, a: Term, b: Term) -> Term {
    match op {
        CompareOp::Gt => return relation(arena, CompareOp::Lt, b, a),
        CompareOp::Ge => return relation(arena, CompareOp::Le, b, a),
        CompareOp::Ne => {
            let is_equal = relation(arena, CompareOp::Eq, a, b);
            return arena.not(is_equal);
        }
        _ => {}
    }
    let alike = |arena: &mut Arena, a, b| match op {
        CompareOp::Lt => arena.lt(a, b),
        CompareOp::Le => arena.le(a, b),
        _ => equal(arena, a, b),
    };
    if arena.sort(a) == arena.sort(b) {
        return alike(arena, a, b);
    }
    let int_first = is_int(arena, a);
    let (int, float) = if int_first { (a, b) } else { (b, a) };
    let ordered = |arena: &mut Arena, int, float| {
        if int_first { alike(arena, int, float) } else { alike(arena, float, int) }
    };
    if arena.as_int(int).is_some_and(|value| value.bits() <= f64::MANTISSA_DIGITS.into()) {
        let converted = arena.convert(int, Sort::Float64);
        return ordered(arena, converted, float);
    }
    if let Some(value) = arena.as_const(float).and_then(Const::as_f64).filter(|value| value.is_finite()) {
        let rounds_up = matches!(op, CompareOp::Lt) == int_first;
        let whole = if rounds_up { value.ceil() } else { value.floor() };
        if matches!(op, CompareOp::Eq) && whole != value {
            return Term::FALSE;
        }
        let whole = arena.int(BigInt::from_f64(whole).unwrap_or_default());
        return ordered(arena, int, whole);
    }
    // Against NaN and the infinities, every integer does as zero does.
    let (is_finite, zero) = (is_finite(arena, float), arena.float64(0.0));
    let (real_int, real_float) = (real(arena, int), real(arena, float));
    let (exactly, otherwise) = (ordered(arena, real_int, real_float), ordered(arena, zero, float));
    arena.ite(is_finite, exactly, otherwise)
}

/// `a / b` on integers, which rounds only once.
pub fn quotient(arena: &mut Arena, a: Term, b: Term) -> Term {
    let parts = [real(arena, a), real(arena, b)];
    let exact = arena.apply(Op::Div, &parts);
    let rounded = arena.convert(exact, Sort::Float64);
    let conditions = [is_zero(arena, a), is_below_zero(arena, b)];
    let (is_negative_zero, negative_zero) = (arena.all(&conditions), arena.float64(-0.0));
    arena.ite(is_negative_zero, negative_zero, rounded)
}

/// `a / b` on integers, rounded to an integer.
pub fn rounded_quotient(arena: &mut Arena, mode: Rounding, a: Term, b: Term) -> Term {
    let is_reversed = is_below_zero(arena, b);
    let (a, b) = (negate_if(arena, is_reversed, a), negate_if(arena, is_reversed, b));
    if arena.as_int(b).is_some_and(BigInt::is_one) {
        return a;
    }
    let (down, opposite) = (arena.floor_div(a, b), arena.neg(a));
    let opposite = arena.floor_div(opposite, b);
    let up = arena.neg(opposite);
    let goes_up = match mode {
        Rounding::Down => Term::FALSE,
        Rounding::Up => Term::TRUE,
        Rounding::TowardZero => is_below_zero(arena, a),
        Rounding::NearestEven => {
            let (two, rest) = (arena.int(2), arena.floor_mod(a, b));
            // An odd result below tips a tie over.
            let (twice, parity) = (arena.mul(rest, two), arena.floor_mod(down, two));
            let tipped = arena.add(twice, parity);
            arena.gt(tipped, b)
        }
    };
    arena.ite(goes_up, up, down)
}

/// `round(value, digits)` on a float: the exact value is rounded in decimal, half to even.
pub fn round_to_digits(arena: &mut Arena, value: Term, digits: i32) -> Term {
    let ten = pathcomb_term::BigRational::from_integer(10.into());
    let scale = arena.constant(Const::real(ten.pow(digits)));
    let half = arena.float64(0.5);
    let (magnitude, half) = (abs(arena, value), real(arena, half));
    let magnitude = real(arena, magnitude);
    let scaled = arena.mul(magnitude, scale);
    let raised = arena.add(scaled, half);
    let (nearest, two) = (arena.convert(raised, Sort::Int), arena.int(2));
    let (parity, whole) = (arena.floor_mod(nearest, two), real(arena, nearest));
    let (is_tie, even) = (arena.eq(whole, raised), arena.sub(nearest, parity));
    let count = arena.ite(is_tie, even, nearest);
    let count = real(arena, count);
    let exact = arena.apply(Op::Div, &[count, scale]);
    let rounded = arena.convert(exact, Sort::Float64);
    let (signed, is_finite) = (copy_sign(arena, rounded, value), is_finite(arena, value));
    arena.ite(is_finite, signed, value)
}

/// `divmod(a, b)` on floats, for a divisor that is not zero.
pub fn float_divmod(arena: &mut Arena, a: Term, b: Term) -> (Term, Term) {
    let [zero, half, one] = [0.0, 0.5, 1.0].map(|value| arena.float64(value));
    let rest = truncated_remainder(arena, a, b);
    let (has_rest, rest_sign, divisor_sign) =
        (is_nonzero(arena, rest), is_below_zero(arena, rest), is_below_zero(arena, b));
    let signs_differ = arena.ne(rest_sign, divisor_sign);
    let wraps = arena.and(has_rest, signs_differ);

    let (wrapped, no_rest) = (arena.add(rest, b), copy_sign(arena, zero, b));
    let remainder = arena.ite(has_rest, rest, no_rest);
    let remainder = arena.ite(wraps, wrapped, remainder);

    // The division is of a multiple, and so nearly whole: it is snapped to the nearest integer.
    let multiple = arena.sub(a, rest);
    let count = arena.apply(Op::Div, &[multiple, b]);
    let fewer = arena.sub(count, one);
    let count = arena.ite(wraps, fewer, count);
    let down = arena.apply(Op::Round(Rounding::Down), &[count]);
    let (fraction, up) = (arena.sub(count, down), arena.add(down, one));
    let goes_up = arena.gt(fraction, half);
    let (snapped, plain) = (arena.ite(goes_up, up, down), arena.apply(Op::Div, &[a, b]));
    let (is_none, none) = (is_zero(arena, count), copy_sign(arena, zero, plain));
    (arena.ite(is_none, none, snapped), remainder)
}

/// C's `fmod`, which is exact, but for the sign of a zero.
fn truncated_remainder(arena: &mut Arena, a: Term, b: Term) -> Term {
    let (real_a, real_b) = (real(arena, a), real(arena, b));
    let ratio = arena.apply(Op::Div, &[real_a, real_b]);
    let count = arena.convert(ratio, Sort::Int);
    let count = real(arena, count);
    let multiple = arena.mul(count, real_b);
    let exact = arena.sub(real_a, multiple);
    // An infinite divisor converts to zero, which leaves the dividend, as it should.
    let rest = arena.convert(exact, Sort::Float64);
    let divisor_is_nan = arena.apply(Op::IsNan, &[b]);
    let conditions = [is_finite(arena, a), arena.not(divisor_is_nan)];
    let (is_defined, nan) = (arena.all(&conditions), arena.float64(f64::NAN));
    arena.ite(is_defined, rest, nan)
}

/// A product of `count` equal factors, of which there is at least one.
pub fn repeated_product(arena: &mut Arena, factor: Term, count: u64) -> Term {
    (1..count).fold(factor, |product, _| arena.mul(product, factor))
}

/// `hash(value)` on an integer, on a 64-bit machine.
pub fn hash(arena: &mut Arena, value: Term) -> Term {
    let (magnitude, modulus) = (abs(arena, value), arena.int((1i64 << 61) - 1));
    let (reduced, is_negative) = (arena.floor_mod(magnitude, modulus), is_below_zero(arena, value));
    let signed = negate_if(arena, is_negative, reduced);
    let (is_reserved, instead) = (arena.is(signed, -1), arena.int(-2));
    arena.ite(is_reserved, instead, signed)
}

/// `value.bit_length()`, for a magnitude of at most `bits`.
pub fn bit_length(arena: &mut Arena, value: Term, bits: u64) -> Term {
    (0..bits).rev().fold(arena.int(bits), |longer, length| {
        let (fits, length) = (fits(arena, value, length), arena.int(length));
        arena.ite(fits, length, longer)
    })
}

/// `value.bit_count()`, for a magnitude of at most `bits`.
pub fn bit_count(arena: &mut Arena, value: Term, bits: u64) -> Term {
    let (magnitude, two) = (abs(arena, value), arena.int(2));
    (0..bits).fold(arena.int(0), |count, position| {
        let weight = arena.int(BigInt::one() << position);
        let shifted = arena.floor_div(magnitude, weight);
        let bit = arena.floor_mod(shifted, two);
        arena.add(count, bit)
    })
}

/// `gcd(value, constant)`, if the constant is small enough to factorise.
pub fn gcd_with(arena: &mut Arena, value: Term, constant: &BigInt) -> Option<Term> {
    let constant = constant.abs().to_u32().filter(|&constant| constant > 0).map(u64::from)?;
    let small = (1..=constant.isqrt()).filter(|divisor| constant % divisor == 0);
    let mut divisors: Vec<u64> = small.flat_map(|divisor| [divisor, constant / divisor]).collect();
    divisors.sort_unstable();
    Some(divisors.into_iter().fold(arena.int(1), |smaller, divisor| {
        let divisor = arena.int(divisor);
        let rest = arena.floor_mod(value, divisor);
        let divides = arena.is(rest, 0);
        arena.ite(divides, divisor, smaller)
    }))
}
