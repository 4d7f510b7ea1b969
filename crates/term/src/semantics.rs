//! What each operator computes. Folding and evaluation both come here.

use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::constant::{mask, signed};
use crate::{Const, Op, Rounding, Sort};

/// Larger integers are not computed: a solver's model can ask for `1 << 10**20`.
const MAX_INT_BITS: u64 = 1 << 16;

impl Op {
    /// The result for operands of fitting sorts, unless it is too large to compute.
    pub fn compute(self, operands: &[&Const]) -> Option<Const> {
        compute(self, operands)
    }
}

/// The result of a well-sorted operation, unless it is too large to compute.
pub(crate) fn compute(op: Op, operands: &[&Const]) -> Option<Const> {
    use Const::{Array, Bits, Bool, Int, Real};
    Some(match (op, operands) {
        (Op::And, _) => Bool(operands.iter().all(|&value| *value == Bool(true))),
        (Op::Or, _) => Bool(operands.iter().any(|&value| *value == Bool(true))),
        (Op::Not, [Bool(value)]) => Bool(!value),
        (Op::Ite, [Bool(condition), then, otherwise]) => {
            Const::clone(if *condition { then } else { otherwise })
        }
        (Op::Eq, [Array(a), Array(b)]) => Bool(a.has_same_elements(b)),
        (Op::Eq, [a, b]) => Bool(a == b),
        (Op::Convert(to), [value]) => convert(value, to)?,
        (Op::Select, [Array(array), index]) => array.entries.get(index).unwrap_or(&array.default).clone(),
        (Op::Store, [Array(array), index, value]) => {
            let mut array = Arc::unwrap_or_clone(array.clone());
            if **value == array.default {
                array.entries.remove(index);
            } else {
                array.entries.insert(Const::clone(index), Const::clone(value));
            }
            Array(Arc::new(array))
        }
        (Op::Neg, [Int(value)]) => Int(-value),
        (Op::Neg, [Real(value)]) => Const::real(-&**value),
        (_, [Int(a), Int(b)]) => on_ints(op, a, b)?,
        (_, [Real(a), Real(b)]) => on_reals(op, a, b)?,
        (_, [Bits { width, value }]) => on_one_vector(op, *width, *value)?,
        (Op::Concat, [Bits { width: upper, value: high }, Bits { width, value: low }]) => {
            Const::bits(upper + width, high << width | low)
        }
        (_, [Bits { width, value: a }, Bits { value: b, .. }]) => on_vectors(op, *width, *a, *b)?,
        (_, [a]) => on_floats(op, a.sort(), a.as_f64()?, 0.0)?,
        (_, [a, b]) => on_floats(op, a.sort(), a.as_f64()?, b.as_f64()?)?,
        _ => return None,
    })
}

fn on_ints(op: Op, a: &BigInt, b: &BigInt) -> Option<Const> {
    let count = || if b.is_negative() { 0 } else { b.to_u64().unwrap_or(u64::MAX) };
    Some(Const::Int(match op {
        Op::Lt => return Some(Const::Bool(a < b)),
        Op::Le => return Some(Const::Bool(a <= b)),
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul if a.bits() + b.bits() <= MAX_INT_BITS => a * b,
        Op::FloorDiv if b.is_zero() => BigInt::ZERO,
        Op::FloorDiv => a.div_floor(b),
        Op::FloorMod if b.is_zero() => a.clone(),
        Op::FloorMod => a.mod_floor(b),
        Op::Pow if count() == 0 => BigInt::one(),
        Op::Pow if a.bits() <= 1 => {
            if b.is_even() {
                a * a
            } else {
                a.clone()
            }
        }
        Op::Pow if a.bits().saturating_mul(count()) <= MAX_INT_BITS => a.pow(u32::try_from(count()).ok()?),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl if a.is_zero() => BigInt::ZERO,
        Op::Shl if count() <= MAX_INT_BITS => a << count(),
        Op::Shr => a >> count().min(a.bits() + 1),
        _ => return None,
    }))
}

fn on_reals(op: Op, a: &BigRational, b: &BigRational) -> Option<Const> {
    Some(match op {
        Op::Lt => Const::Bool(a < b),
        Op::Le => Const::Bool(a <= b),
        Op::Add => Const::real(a + b),
        Op::Sub => Const::real(a - b),
        Op::Mul => Const::real(a * b),
        Op::Div if b.is_zero() => Const::zero(Sort::Real),
        Op::Div => Const::real(a / b),
        _ => return None,
    })
}

fn on_one_vector(op: Op, width: u8, value: u128) -> Option<Const> {
    Some(match op {
        Op::Neg => Const::bits(width, value.wrapping_neg()),
        Op::Extract { high, low } => Const::bits(high - low + 1, value >> low),
        Op::ZeroExtend(to) => Const::bits(to, value),
        Op::SignExtend(to) => Const::bits(to, signed(width, value).cast_unsigned()),
        _ => return None,
    })
}

fn on_vectors(op: Op, width: u8, a: u128, b: u128) -> Option<Const> {
    let (signed_a, signed_b) = (signed(width, a), signed(width, b));
    let shifts_out = b >= width.into();
    let value = match op {
        Op::Lt => return Some(Const::Bool(signed_a < signed_b)),
        Op::Le => return Some(Const::Bool(signed_a <= signed_b)),
        Op::UnsignedLt => return Some(Const::Bool(a < b)),
        Op::UnsignedLe => return Some(Const::Bool(a <= b)),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::BitAnd => a & b,
        Op::BitOr => a | b,
        Op::BitXor => a ^ b,
        Op::Shl | Op::LogicalShr if shifts_out => 0,
        Op::Shl => a << b,
        Op::LogicalShr => a >> b,
        Op::Shr => (signed_a >> b.min(127)).cast_unsigned(),
        Op::UnsignedDiv => a.checked_div(b).unwrap_or(u128::MAX),
        Op::UnsignedRem => a.checked_rem(b).unwrap_or(a),
        Op::SignedDiv if b == 0 => {
            if signed_a < 0 {
                1
            } else {
                u128::MAX
            }
        }
        Op::SignedDiv => signed_a.wrapping_div(signed_b).cast_unsigned(),
        Op::SignedRem if b == 0 => a,
        Op::SignedRem => signed_a.wrapping_rem(signed_b).cast_unsigned(),
        _ => return None,
    };
    Some(Const::bits(width, value))
}

/// Single floats are computed as doubles: with over twice the precision, rounding twice gives the same result.
fn on_floats(op: Op, sort: Sort, a: f64, b: f64) -> Option<Const> {
    let value = match op {
        Op::Lt => return Some(Const::Bool(a < b)),
        Op::Le => return Some(Const::Bool(a <= b)),
        Op::FloatEq => return Some(Const::Bool(a == b)),
        Op::IsNan => return Some(Const::Bool(a.is_nan())),
        Op::IsInfinite => return Some(Const::Bool(a.is_infinite())),
        Op::IsNegative => return Some(Const::Bool(a.is_sign_negative() && !a.is_nan())),
        Op::Neg => -a,
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::FloatAbs => a.abs(),
        Op::Sqrt => a.sqrt(),
        Op::Round(Rounding::Down) => a.floor(),
        Op::Round(Rounding::Up) => a.ceil(),
        Op::Round(Rounding::TowardZero) => a.trunc(),
        Op::Round(Rounding::NearestEven) => a.round_ties_even(),
        _ => return None,
    };
    Some(float_of(sort, value))
}

fn float_of(sort: Sort, value: f64) -> Const {
    if sort == Sort::Float32 { Const::float32(value as f32) } else { Const::float64(value) }
}

fn convert(value: &Const, to: Sort) -> Option<Const> {
    let exact = match value {
        Const::Int(value) => return from_int(value, to),
        Const::Bits { width, value } => return from_int(&signed(*width, *value).into(), to),
        Const::Real(value) => BigRational::clone(value),
        _ if to.is_float() => return Some(float_of(to, value.as_f64()?)),
        _ => BigRational::from_float(value.as_f64()?).unwrap_or_else(BigRational::zero),
    };
    match to {
        Sort::Real => Some(Const::real(exact)),
        Sort::Float32 => Some(float_of(to, rounded_to_odd(&exact)?)),
        Sort::Float64 => Some(float_of(to, exact.to_f64()?)),
        _ => from_int(&exact.to_integer(), to),
    }
}

/// A double that rounds to the same single float as the number does. The nearest one may be a tie that it is not.
fn rounded_to_odd(exact: &BigRational) -> Option<f64> {
    let nearest = exact.to_f64()?;
    Some(match BigRational::from_float(nearest).filter(|_| nearest.to_bits() & 1 == 0) {
        Some(rounded) if rounded < *exact => nearest.next_up(),
        Some(rounded) if rounded > *exact => nearest.next_down(),
        _ => nearest,
    })
}

fn from_int(value: &BigInt, to: Sort) -> Option<Const> {
    Some(match to {
        Sort::Int => Const::Int(value.clone()),
        Sort::Real => Const::real(value.clone().into()),
        Sort::Bits(width) => Const::bits(width, (value & BigInt::from(mask(width))).to_u128()?),
        Sort::Float32 => Const::float32(value.to_f32()?),
        Sort::Float64 => Const::float64(value.to_f64()?),
        Sort::Bool | Sort::Array(..) => return None,
    })
}
