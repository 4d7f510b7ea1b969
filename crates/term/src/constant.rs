//! The values that terms take.

use std::collections::BTreeMap;
use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use serde::{Deserialize, Serialize};

use crate::{Scalar, Sort};

/// A value of some sort. Floats are held as bits with one NaN, so `==` is SMT-LIB's `=`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Const {
    Bool(bool),
    Int(BigInt),
    Real(Box<BigRational>),
    Bits { width: u8, value: u128 },
    Float32(u32),
    Float64(u64),
    Array(Arc<ArrayConst>),
}

/// An array that holds `default` everywhere but at `entries`, none of which equals `default`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ArrayConst {
    pub index: Scalar,
    pub element: Scalar,
    pub default: Const,
    pub entries: BTreeMap<Const, Const>,
}

impl ArrayConst {
    /// Whether the two agree at every index. With few indices, different defaults may never show.
    pub(crate) fn has_same_elements(&self, other: &ArrayConst) -> bool {
        let indices = match self.index {
            Scalar::Bool => vec![Const::Bool(false), Const::Bool(true)],
            Scalar::Bits(width) if (self.entries.len() + other.entries.len()) as u128 > mask(width) => {
                (0..=mask(width)).map(|index| Const::bits(width, index)).collect()
            }
            _ => return self == other,
        };
        indices.iter().all(|index| {
            self.entries.get(index).unwrap_or(&self.default)
                == other.entries.get(index).unwrap_or(&other.default)
        })
    }
}

impl Const {
    pub fn int(value: impl Into<BigInt>) -> Const {
        Const::Int(value.into())
    }

    pub fn real(value: BigRational) -> Const {
        Const::Real(Box::new(value))
    }

    /// The low `width` bits of `value`.
    pub fn bits(width: u8, value: u128) -> Const {
        Const::Bits { width, value: value & mask(width) }
    }

    pub fn float32(value: f32) -> Const {
        Const::Float32(if value.is_nan() { f32::NAN } else { value }.to_bits())
    }

    pub fn float64(value: f64) -> Const {
        Const::Float64(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    /// False, zero, or an array of those.
    pub fn zero(sort: Sort) -> Const {
        match sort {
            Sort::Bool => Const::Bool(false),
            Sort::Int => Const::Int(BigInt::ZERO),
            Sort::Real => Const::real(BigRational::zero()),
            Sort::Bits(width) => Const::bits(width, 0),
            Sort::Float32 => Const::float32(0.0),
            Sort::Float64 => Const::float64(0.0),
            Sort::Array(index, element) => Const::Array(Arc::new(ArrayConst {
                index,
                element,
                default: Const::zero(element.into()),
                entries: BTreeMap::new(),
            })),
        }
    }

    pub fn sort(&self) -> Sort {
        match self {
            Const::Bool(_) => Sort::Bool,
            Const::Int(_) => Sort::Int,
            Const::Real(_) => Sort::Real,
            Const::Bits { width, .. } => Sort::Bits(*width),
            Const::Float32(_) => Sort::Float32,
            Const::Float64(_) => Sort::Float64,
            Const::Array(array) => Sort::Array(array.index, array.element),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Const::Bool(value) => Some(*value),
            _ => None,
        }
    }

    #[inline]
    pub fn as_int(&self) -> Option<&BigInt> {
        match self {
            Const::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The value of an integer that fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.as_int()?.to_i64()
    }

    /// The value of a float of either width.
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Const::Float32(bits) => Some(f32::from_bits(*bits).into()),
            Const::Float64(bits) => Some(f64::from_bits(*bits)),
            _ => None,
        }
    }
}

pub(crate) fn mask(width: u8) -> u128 {
    u128::MAX.checked_shr(128u32.saturating_sub(width.into())).unwrap_or(0)
}

/// Reads `width` bits as two's complement.
pub(crate) fn signed(width: u8, value: u128) -> i128 {
    let unused = 128 - u32::from(width);
    (value << unused).cast_signed() >> unused
}
