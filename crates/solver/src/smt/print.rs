//! Terms in SMT-LIB's words.

use num_traits::{Signed, Zero};
use pathcomb_term::{Arena, BigInt, Const, Op, Rounding, Sort, Term};

use crate::features::Difficulty;

pub fn sort(sort: Sort) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Int => "Int".into(),
        Sort::Real => "Real".into(),
        Sort::Bits(width) => format!("(_ BitVec {width})"),
        Sort::Float32 => "(_ FloatingPoint 8 24)".into(),
        Sort::Float64 => "(_ FloatingPoint 11 53)".into(),
        Sort::Array(index, element) => {
            format!("(Array {} {})", self::sort(index.into()), self::sort(element.into()))
        }
    }
}

pub fn constant(value: &Const) -> String {
    let signed =
        |number: &BigInt, text: String| if number.is_negative() { format!("(- {text})") } else { text };
    match value {
        Const::Bool(value) => value.to_string(),
        Const::Int(value) => signed(value, value.magnitude().to_string()),
        Const::Real(value) => {
            signed(value.numer(), format!("(/ {}.0 {}.0)", value.numer().magnitude(), value.denom()))
        }
        Const::Bits { width, value } => format!("(_ bv{value} {width})"),
        Const::Float32(bits) => {
            format!("(fp #b{} #b{:08b} #b{:023b})", bits >> 31, bits >> 23 & 0xff, bits & ((1 << 23) - 1))
        }
        Const::Float64(bits) => {
            format!("(fp #b{} #b{:011b} #b{:052b})", bits >> 63, bits >> 52 & 0x7ff, bits & ((1 << 52) - 1))
        }
        Const::Array(array) => {
            let mut text = "(store ".repeat(array.entries.len());
            text += &format!("((as const {}) {})", sort(value.sort()), constant(&array.default));
            for (index, element) in &array.entries {
                text += &format!(" {} {})", constant(index), constant(element));
            }
            text
        }
    }
}

/// The name and declaration of the uninterpreted function that stands for an operation, if one does.
/// With `abstracted`, one stands for every costly operation too.
pub fn uninterpreted(arena: &Arena, term: Term, abstracted: bool) -> Option<(String, String)> {
    match Difficulty::of(arena, term)? {
        Difficulty::NonLinear | Difficulty::FloatArithmetic if !abstracted => return None,
        _ => {}
    }
    let (op, operands) = arena.as_apply(term)?;
    let name = format!("|{op:?} {:?}|", arena.sort(operands[0]));
    let parameters: Vec<String> = operands.iter().map(|&operand| sort(arena.sort(operand))).collect();
    let declaration = format!("(declare-fun {name} ({}) {})", parameters.join(" "), sort(arena.sort(term)));
    Some((name, declaration))
}

/// An interpreted operation, as text in which `$0`, `$1` and `$2` stand for the operands; or as the bare
/// name of a function, to be applied to all of them.
pub fn operation(arena: &Arena, op: Op, operands: &[Term]) -> std::borrow::Cow<'static, str> {
    let from = operands.first().map_or(Sort::Bool, |&operand| arena.sort(operand));
    let by_sort = |number, bits, float| match from {
        Sort::Bits(_) => bits,
        Sort::Float32 | Sort::Float64 => float,
        _ => number,
    };
    let width = if let Sort::Bits(width) = from { width } else { 0 };
    let divisor = operands.get(1).and_then(|&operand| arena.as_const(operand));
    let by_positive = divisor.and_then(Const::as_int).is_some_and(Signed::is_positive);
    let text = match op {
        Op::Not => "not",
        Op::And => "and",
        Op::Or => "or",
        Op::Ite => "ite",
        Op::Eq => "=",
        Op::Lt => by_sort("<", "bvslt", "fp.lt"),
        Op::Le => by_sort("<=", "bvsle", "fp.leq"),
        Op::Neg => by_sort("-", "bvneg", "fp.neg"),
        Op::Add => by_sort("+", "bvadd", "fp.add RNE"),
        Op::Sub => by_sort("-", "bvsub", "fp.sub RNE"),
        Op::Mul => by_sort("*", "bvmul", "fp.mul RNE"),
        Op::Div if from.is_float() => "fp.div RNE",
        Op::Div if matches!(divisor, Some(Const::Real(value)) if !value.is_zero()) => "/",
        Op::Div => "(ite (= $1 0.0) 0.0 (/ $0 $1))",
        // SMT-LIB's division rounds down only when the divisor is positive.
        Op::FloorDiv if by_positive => "div",
        Op::FloorDiv => "(ite (= $1 0) 0 (ite (> $1 0) (div $0 $1) (div (- $0) (- $1))))",
        Op::FloorMod if by_positive => "mod",
        Op::FloorMod => "(ite (= $1 0) $0 (ite (> $1 0) (mod $0 $1) (- (mod (- $0) (- $1)))))",
        Op::Pow => unreachable!("powers are uninterpreted"),
        Op::BitAnd => "bvand",
        Op::BitOr => "bvor",
        Op::BitXor => "bvxor",
        Op::Shl => "bvshl",
        Op::Shr => "bvashr",
        Op::LogicalShr => "bvlshr",
        Op::UnsignedLt => "bvult",
        Op::UnsignedLe => "bvule",
        Op::UnsignedDiv => "bvudiv",
        Op::UnsignedRem => "bvurem",
        Op::SignedDiv => "bvsdiv",
        Op::SignedRem => "bvsrem",
        Op::Concat => "concat",
        Op::Extract { high, low } => return format!("((_ extract {high} {low}) $0)").into(),
        Op::ZeroExtend(to) => return format!("((_ zero_extend {}) $0)", to - width).into(),
        Op::SignExtend(to) => return format!("((_ sign_extend {}) $0)", to - width).into(),
        Op::FloatEq => "fp.eq",
        Op::IsNan => "fp.isNaN",
        Op::IsInfinite => "fp.isInfinite",
        Op::IsNegative => "fp.isNegative",
        Op::FloatAbs => "fp.abs",
        Op::Sqrt => "fp.sqrt RNE",
        Op::Round(Rounding::Down) => "fp.roundToIntegral RTN",
        Op::Round(Rounding::Up) => "fp.roundToIntegral RTP",
        Op::Round(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
        Op::Round(Rounding::NearestEven) => "fp.roundToIntegral RNE",
        Op::Convert(to) => return conversion(from, to).into(),
        Op::Select => "select",
        Op::Store => "store",
    };
    text.into()
}

/// Whether the text of an [`operation`] can mention an operand more than once.
pub fn may_repeat_operands(op: Op) -> bool {
    matches!(op, Op::Div | Op::FloorDiv | Op::FloorMod | Op::Convert(_))
}

fn conversion(from: Sort, to: Sort) -> String {
    match (from, to) {
        (_, Sort::Float32) => "((_ to_fp 8 24) RNE $0)".into(),
        (_, Sort::Float64) => "((_ to_fp 11 53) RNE $0)".into(),
        (Sort::Float32 | Sort::Float64, Sort::Bits(width)) => {
            // From this size on, a float is a multiple of 2^width.
            let bits = i32::from(width) + 53;
            let limit = constant(&Const::float64(2f64.powi(bits)));
            let in_range = format!("(fp.lt (fp.abs ((_ to_fp 11 53) RNE $0)) {limit})");
            let whole = format!("((_ fp.to_sbv {}) RTZ $0)", bits + 1);
            format!("(ite {in_range} ((_ extract {} 0) {whole}) (_ bv0 {width}))", width - 1)
        }
        _ => {
            let whole = match from {
                Sort::Real => "(ite (< $0 0.0) (- (to_int (- $0))) (to_int $0))".into(),
                Sort::Bits(width) => {
                    let modulus = BigInt::from(1) << width;
                    format!("(- (bv2nat $0) (ite (bvslt $0 (_ bv0 {width})) {modulus} 0))")
                }
                _ => "$0".to_owned(),
            };
            match to {
                Sort::Real => format!("(to_real {whole})"),
                Sort::Bits(width) => format!("((_ int2bv {width}) {whole})"),
                _ => whole,
            }
        }
    }
}
