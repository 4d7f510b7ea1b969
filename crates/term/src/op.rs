//! The operators, and the sorts that each takes.

use serde::{Deserialize, Serialize};

use crate::Sort;

/// An operator. Bit-vector, float and array operators mean what they do in SMT-LIB; floats round to nearest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    Not,
    /// Any number of operands.
    And,
    /// Any number of operands.
    Or,
    Ite,
    /// Identity: NaN equals itself, and the two zeros differ.
    Eq,

    // On integers, reals, bit-vectors (read as signed) and floats.
    Lt,
    Le,
    Neg,
    Add,
    Sub,
    Mul,

    /// On reals (zero for a zero divisor) and floats.
    Div,
    /// Integer division that rounds down. Zero for a zero divisor.
    FloorDiv,
    /// The remainder of `FloorDiv`, with the divisor's sign. The dividend for a zero divisor.
    FloorMod,
    /// An integer power. A negative exponent counts as zero.
    Pow,

    // On bit-vectors, and on integers as endless two's complement, where a negative shift counts as zero.
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    /// Keeps the sign.
    Shr,

    // On bit-vectors.
    LogicalShr,
    UnsignedLt,
    UnsignedLe,
    UnsignedDiv,
    UnsignedRem,
    SignedDiv,
    SignedRem,
    /// The first operand gives the high bits.
    Concat,
    Extract {
        high: u8,
        low: u8,
    },
    /// To the given width.
    ZeroExtend(u8),
    /// To the given width.
    SignExtend(u8),

    // On floats.
    /// IEEE equality: NaN equals nothing, and the two zeros are equal.
    FloatEq,
    IsNan,
    IsInfinite,
    /// True for -0.0, false for NaN.
    IsNegative,
    FloatAbs,
    Sqrt,
    /// To a whole float.
    Round(Rounding),

    /// The same number in another sort, between any two numeric sorts but from bit-vector to bit-vector.
    /// Bit-vectors are read as signed and written modulo their width. Integers and bit-vectors drop the fraction,
    /// floats round to nearest, and NaN and the infinities become zero in a sort that lacks them.
    Convert(Sort),

    Select,
    Store,
}

/// Where [`Op::Round`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
    NearestEven,
}

/// An operator was given operands that it does not take.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{op:?} does not take operands of sorts {operands:?}")]
pub struct SortError {
    pub op: Op,
    pub operands: Vec<Sort>,
}

impl Op {
    /// The sort of the result for operands of the given sorts.
    pub fn result_sort(self, operands: &[Sort]) -> Result<Sort, SortError> {
        self.infer(operands)
            .filter(|sort| sort.is_valid())
            .ok_or_else(|| SortError { op: self, operands: operands.to_vec() })
    }

    fn infer(self, operands: &[Sort]) -> Option<Sort> {
        use Op::*;
        use Sort::{Array, Bits, Bool, Int, Real};
        match (self, operands) {
            (And | Or, _) => operands.iter().all(|&sort| sort == Bool).then_some(Bool),
            (Not, [Bool]) => Some(Bool),
            (Ite, &[Bool, a, b]) => (a == b).then_some(a),
            (Neg, &[a]) => a.is_numeric().then_some(a),
            (IsNan | IsInfinite | IsNegative, &[a]) => a.is_float().then_some(Bool),
            (FloatAbs | Sqrt | Round(_), &[a]) => a.is_float().then_some(a),
            (Convert(to), &[from]) => {
                (from.is_numeric() && to.is_numeric() && !(from.is_bits() && to.is_bits())).then_some(to)
            }
            (Concat, &[Bits(a), Bits(b)]) => a.checked_add(b).map(Bits),
            (Extract { high, low }, &[Bits(width)]) => {
                (low <= high && high < width).then(|| Bits(high - low + 1))
            }
            (ZeroExtend(to) | SignExtend(to), &[Bits(from)]) => (from <= to).then_some(Bits(to)),
            (Select, &[Array(index, element), at]) => (at == index.into()).then_some(element.into()),
            (Store, &[array @ Array(index, element), at, value]) => {
                (at == index.into() && value == element.into()).then_some(array)
            }
            (_, &[a, b]) if a == b => match self {
                Eq => Some(Bool),
                Lt | Le => a.is_numeric().then_some(Bool),
                Add | Sub | Mul => a.is_numeric().then_some(a),
                Div => (a == Real || a.is_float()).then_some(a),
                FloorDiv | FloorMod | Pow => (a == Int).then_some(a),
                BitAnd | BitOr | BitXor | Shl | Shr => (a == Int || a.is_bits()).then_some(a),
                LogicalShr | UnsignedDiv | UnsignedRem | SignedDiv | SignedRem => a.is_bits().then_some(a),
                UnsignedLt | UnsignedLe => a.is_bits().then_some(Bool),
                FloatEq => a.is_float().then_some(Bool),
                _ => None,
            },
            _ => None,
        }
    }

    pub(crate) fn is_commutative(self) -> bool {
        matches!(self, Op::Eq | Op::FloatEq | Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor)
    }
}
