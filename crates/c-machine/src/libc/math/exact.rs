//! The functions whose results are terms.

use pathcomb_c_code::{FloatKind, FloatOp, Number, Orders};
use pathcomb_term::{Arena, Op, Rounding, Term};

use super::{host, kind_of};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::{Flow, Machine, Sign, Val, Word};

/// What `fpclassify` gives in glibc.
const NAN: i32 = 0;
const INFINITE: i32 = 1;
const ZERO: i32 = 2;
const SUBNORMAL: i32 = 3;
const NORMAL: i32 = 4;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "fabs" => {
            |machine, call| apply(machine, call, |[x]| x.abs(), |arena, [x]| arena.apply(Op::FloatAbs, &[x]))
        }
        "floor" => |machine, call| {
            apply(machine, call, |[x]| x.floor(), |arena, [x]| whole(arena, x, Rounding::Down))
        },
        "ceil" => {
            |machine, call| apply(machine, call, |[x]| x.ceil(), |arena, [x]| whole(arena, x, Rounding::Up))
        }
        "trunc" => truncate,
        "round" => round,
        "rint" | "nearbyint" | "roundeven" => round_to_even,
        "lround" | "llround" => |machine, call| to_long(machine, call, round),
        "lrint" | "llrint" => |machine, call| to_long(machine, call, round_to_even),
        "sqrt" => square_root,
        "fmin" | "minnum" => |machine, call| {
            let known = |[x, y]: [f64; 2]| if x < y || y.is_nan() { x } else { y };
            apply(machine, call, known, |arena, [x, y]| first_if_less(arena, [x, y], [x, y]))
        },
        "fmax" | "maxnum" => |machine, call| {
            let known = |[x, y]: [f64; 2]| if y < x || y.is_nan() { x } else { y };
            apply(machine, call, known, |arena, [x, y]| first_if_less(arena, [y, x], [x, y]))
        },
        "fdim" => |machine, call| {
            apply(
                machine,
                call,
                |[x, y]| if x <= y { 0.0 } else { x - y },
                |arena, [x, y]| {
                    let (is_less, zero, difference) = (arena.le(x, y), like(arena, x, 0.0), arena.sub(x, y));
                    arena.ite(is_less, zero, difference)
                },
            )
        },
        "copysign" => |machine, call| {
            apply(
                machine,
                call,
                |[x, y]| if is_negative(y) { -x.abs() } else { x.abs() },
                |arena, [x, y]| with_sign(arena, x, y),
            )
        },
        "modf" => split,
        "pow" => power,
        "nan" => |machine, call| {
            let kind = call.result.and_then(|(_, kind)| kind).unwrap_or(FloatKind::Double);
            Ok(machine.float_from(f64::NAN, kind))
        },
        "isnan" | "__isnan" => |machine, call| classify(machine, call, |class, _| (class == NAN).into()),
        "isinf" | "__isinf" => {
            |machine, call| classify(machine, call, |class, sign| if class == INFINITE { sign } else { 0 })
        }
        "finite" | "__finite" => {
            |machine, call| classify(machine, call, |class, _| (class > INFINITE).into())
        }
        "__fpclassify" => |machine, call| classify(machine, call, |class, _| class),
        "__signbit" => |machine, call| classify(machine, call, |_, sign| (sign < 0).into()),
        _ => return None,
    })
}

/// The sign of a NaN has no term, so it counts for nothing.
fn is_negative(number: f64) -> bool {
    number.is_sign_negative() && !number.is_nan()
}

/// The first arguments as numbers, and as terms if any has one.
fn operands<const N: usize>(
    machine: &mut Machine,
    call: &Invocation<'_>,
) -> Flow<([f64; N], Option<[Term; N]>)> {
    let (kind, mut values) = (kind_of(call), [Val::ZERO; N]);
    for (index, value) in values.iter_mut().enumerate() {
        *value = machine.argument(call, index)?;
    }
    let is_symbolic = values.iter().any(|&value| machine.known(value).is_none());
    let terms = is_symbolic.then(|| values.map(|value| machine.any_float_term(value, kind)));
    Ok((values.map(|value| crate::floats::to_double(machine.extras.bits(value), kind)), terms))
}

fn apply<const N: usize>(
    machine: &mut Machine,
    call: &Invocation<'_>,
    known: fn([f64; N]) -> f64,
    symbolic: fn(&mut Arena, [Term; N]) -> Term,
) -> Flow<Val> {
    let (numbers, terms) = operands(machine, call)?;
    let concrete = machine.float_from(known(numbers), kind_of(call));
    Ok(terms.map_or(concrete, |terms| {
        let term = symbolic(machine.arena(), terms);
        machine.with_float_of(concrete, term)
    }))
}

/// A constant of a term's sort.
fn like(arena: &mut Arena, term: Term, number: f64) -> Term {
    let constant = arena.float64(number);
    arena.convert(constant, arena.sort(term))
}

fn whole(arena: &mut Arena, x: Term, rounding: Rounding) -> Term {
    arena.apply(Op::Round(rounding), &[x])
}

fn with_sign(arena: &mut Arena, x: Term, sign: Term) -> Term {
    let (is_negative, size) = (arena.apply(Op::IsNegative, &[sign]), arena.apply(Op::FloatAbs, &[x]));
    let negated = arena.neg(size);
    arena.ite(is_negative, negated, size)
}

/// `x` if the one is less than the other or `y` is a NaN, and otherwise `y`.
fn first_if_less(arena: &mut Arena, [low, high]: [Term; 2], [x, y]: [Term; 2]) -> Term {
    let reasons = [arena.lt(low, high), arena.apply(Op::IsNan, &[y])];
    let is_first = arena.any(&reasons);
    arena.ite(is_first, x, y)
}

fn truncate(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    apply(machine, call, |[x]| x.trunc(), |arena, [x]| whole(arena, x, Rounding::TowardZero))
}

fn round_to_even(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    apply(machine, call, |[x]| x.round_ties_even(), |arena, [x]| whole(arena, x, Rounding::NearestEven))
}

/// Halves go away from zero. Adding a half first would round twice.
fn round(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    apply(
        machine,
        call,
        |[x]| x.round(),
        |arena, [x]| {
            let (near, half, one) =
                (whole(arena, x, Rounding::TowardZero), like(arena, x, 0.5), like(arena, x, 1.0));
            let (rest, step) = (arena.sub(x, near), with_sign(arena, one, x));
            let distance = arena.apply(Op::FloatAbs, &[rest]);
            let (is_far, far) = (arena.le(half, distance), arena.add(near, step));
            arena.ite(is_far, far, near)
        },
    )
}

/// What does not fit gives the least `long`, as on x86-64.
fn to_long(machine: &mut Machine, call: &Invocation<'_>, rounded: Model) -> Flow<Val> {
    let (kind, value) = (kind_of(call), rounded(machine, call)?);
    let (size, limit) =
        (machine.float(FloatOp::Abs, kind, value, value)?, machine.float_from(2f64.powi(63), kind));
    let fits = machine.compare_floats(Orders(Orders::LESS), kind, size, limit)?;
    if !machine.is_nonzero(fits, 1) {
        return Ok(Val::signed(i64::MIN));
    }
    machine.convert(Number::Float(kind), Number::Integer(64, Sign::Signed), value)
}

/// Sets `errno` under a condition, without a split.
fn set_errno_if(machine: &mut Machine, condition: Term, number: i32) -> Flow<()> {
    if condition == Term::FALSE {
        return Ok(());
    }
    let errno = machine.errno()?;
    let old = machine.load(errno, 4)?;
    let new = machine.choose(condition, Val::signed(number.into()), old, 32);
    machine.store(errno, 4, new)
}

fn square_root(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([x], term) = operands(machine, call)?;
    let arena = machine.arena();
    let is_negative = term.map_or(arena.bool(x < 0.0), |[x]| {
        let zero = like(arena, x, 0.0);
        arena.lt(x, zero)
    });
    set_errno_if(machine, is_negative, ::libc::EDOM)?;
    apply(machine, call, |[x]| x.sqrt(), |arena, [x]| arena.apply(Op::Sqrt, &[x]))
}

fn split(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (whole_part, holder) = (truncate(machine, call)?, machine.argument(call, 1)?);
    machine.store(holder, call.arguments[0].width / 8, whole_part)?;
    let known = |[x]: [f64; 1]| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x);
    apply(machine, call, known, |arena, [x]| {
        let (is_infinite, zero) = (arena.apply(Op::IsInfinite, &[x]), like(arena, x, 0.0));
        let whole_part = whole(arena, x, Rounding::TowardZero);
        let rest = arena.sub(x, whole_part);
        let rest = arena.ite(is_infinite, zero, rest);
        with_sign(arena, rest, x)
    })
}

/// Only the powers that take at most one rounding are terms, as only they agree with libc.
fn power(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (kind, base, exponent) = (kind_of(call), machine.argument(call, 0)?, machine.argument(call, 1)?);
    match machine.concretise_float(exponent, kind, "the exponent of `pow`") {
        0.0 => return Ok(machine.float_from(1.0, kind)),
        1.0 => return Ok(base),
        2.0 => {}
        _ => return host::power(machine, call),
    }
    let square = machine.float(FloatOp::Mul, kind, base, base)?;
    let is_lost = if let (Some(x), Some(square)) =
        (machine.known_float(base, kind), machine.known_float(square, kind))
    {
        machine.arena.bool((square.is_infinite() || square == 0.0) && square != x.abs())
    } else {
        let [x, square] = [base, square].map(|value| machine.any_float_term(value, kind));
        let arena = machine.arena();
        let (zero, size) = (like(arena, x, 0.0), arena.apply(Op::FloatAbs, &[x]));
        let extremes = [arena.apply(Op::IsInfinite, &[square]), arena.apply(Op::FloatEq, &[square, zero])];
        let (is_extreme, differs) = (arena.any(&extremes), arena.ne(square, size));
        arena.and(is_extreme, differs)
    };
    set_errno_if(machine, is_lost, ::libc::ERANGE).map(|()| square)
}

/// `answer` gets a class, and one or minus one for the sign.
fn classify(machine: &mut Machine, call: &Invocation<'_>, answer: fn(i32, i32) -> i32) -> Flow<Val> {
    let least = match kind_of(call) {
        FloatKind::Single => f32::MIN_POSITIVE.into(),
        FloatKind::Double => f64::MIN_POSITIVE,
        _ => 0.0,
    };
    let ([number], term) = operands(machine, call)?;
    let Some([x]) = term else {
        let tests = [
            (NAN, number.is_nan()),
            (INFINITE, number.is_infinite()),
            (ZERO, number == 0.0),
            (SUBNORMAL, number.abs() < least),
        ];
        let class = tests.into_iter().find(|(_, holds)| *holds).map_or(NORMAL, |(class, _)| class);
        return Ok(Val::signed(answer(class, if is_negative(number) { -1 } else { 1 }).into()));
    };
    let arena = machine.arena();
    let (zero, least, size) = (like(arena, x, 0.0), like(arena, x, least), arena.apply(Op::FloatAbs, &[x]));
    let tests = [
        (SUBNORMAL, arena.lt(size, least)),
        (ZERO, arena.apply(Op::FloatEq, &[x, zero])),
        (INFINITE, arena.apply(Op::IsInfinite, &[x])),
        (NAN, arena.apply(Op::IsNan, &[x])),
    ];
    let by_sign = |arena: &mut Arena, class| {
        let (is_negative, [below, above]) =
            (arena.apply(Op::IsNegative, &[x]), [-1, 1].map(|sign| arena.int(answer(class, sign))));
        arena.ite(is_negative, below, above)
    };
    let result = tests.into_iter().fold(by_sign(arena, NORMAL), |otherwise, (class, holds)| {
        let own = by_sign(arena, class);
        arena.ite(holds, own, otherwise)
    });
    Ok(machine.lift(Word::exact(result, 32, Sign::Signed)))
}
