//! The types of terms.

use serde::{Deserialize, Serialize};

/// The type of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sort {
    Bool,
    /// An unbounded integer.
    Int,
    Real,
    /// A bit-vector of 1 to 128 bits.
    Bits(u8),
    Float32,
    Float64,
    /// A total map from indices to elements.
    Array(Scalar, Scalar),
}

/// A sort that can index an array or be stored in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    Int,
    Real,
    Bits(u8),
    Float32,
    Float64,
}

impl Sort {
    /// The widest bit-vector.
    pub const MAX_BITS: u8 = 128;

    pub fn is_float(self) -> bool {
        matches!(self, Sort::Float32 | Sort::Float64)
    }

    pub fn is_bits(self) -> bool {
        matches!(self, Sort::Bits(_))
    }

    pub fn is_numeric(self) -> bool {
        !matches!(self, Sort::Bool | Sort::Array(..))
    }

    pub(crate) fn is_valid(self) -> bool {
        match self {
            Sort::Bits(width) => (1..=Self::MAX_BITS).contains(&width),
            Sort::Array(index, element) => Sort::from(index).is_valid() && Sort::from(element).is_valid(),
            _ => true,
        }
    }
}

impl From<Scalar> for Sort {
    fn from(scalar: Scalar) -> Sort {
        match scalar {
            Scalar::Bool => Sort::Bool,
            Scalar::Int => Sort::Int,
            Scalar::Real => Sort::Real,
            Scalar::Bits(width) => Sort::Bits(width),
            Scalar::Float32 => Sort::Float32,
            Scalar::Float64 => Sort::Float64,
        }
    }
}
