//! Float instructions. A `long double` is computed as a double, which the search counts as a loss.

use pathcomb_c_code::{FloatKind, FloatOp, Number, Orders};
use pathcomb_term::{Op, Sort, Term};
use pathcomb_theory::word::{Sign, Word};

use crate::terms::float_sort;
use crate::value::{Extra, Symbol, mask, signed};
use crate::{Flow, Machine, Val};

const WIDE_BIAS: i32 = 16_383;

fn is_wide(kind: FloatKind) -> bool {
    matches!(kind, FloatKind::Extended | FloatKind::Quadruple)
}

/// The number of bits below the exponent of a wide float.
fn fraction_bits(kind: FloatKind) -> u32 {
    if kind == FloatKind::Extended { 64 } else { 112 }
}

pub(crate) fn to_double(bits: u128, kind: FloatKind) -> f64 {
    match kind {
        FloatKind::Single => return f32::from_bits(bits as u32).into(),
        FloatKind::Double => return f64::from_bits(bits as u64),
        _ => {}
    }
    let places = fraction_bits(kind);
    let (exponent, mut significand) = ((bits >> places) as i32 & 0x7fff, bits & mask(places as u8));
    // x87 stores the leading bit, and IEEE leaves it out.
    let point = if kind == FloatKind::Extended { 63 } else { places };
    let size = if exponent == 0x7fff {
        if significand & mask(point as u8) == 0 { f64::INFINITY } else { f64::NAN }
    } else {
        significand |= u128::from(exponent != 0 && kind == FloatKind::Quadruple) << point;
        let power = (exponent - WIDE_BIAS).clamp(-1100, 1100);
        significand as f64 / 2f64.powi(point as i32) * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
    };
    if bits >> (places + 15) & 1 == 1 { -size } else { size }
}

fn from_double(number: f64, kind: FloatKind) -> u128 {
    match kind {
        FloatKind::Single => return (number as f32).to_bits().into(),
        FloatKind::Double => return number.to_bits().into(),
        _ => {}
    }
    let (scaled, shift) = if number.is_subnormal() { (number * 2f64.powi(64), 64) } else { (number, 0) };
    let fraction = u128::from(scaled.to_bits()) & mask(52);
    let exponent = match (scaled.to_bits() >> 52) as i32 & 0x7ff {
        0 => 0,
        0x7ff => 0x7fff,
        own => own - 1023 - shift + WIDE_BIAS,
    };
    let significand = match kind {
        FloatKind::Extended => u128::from(exponent != 0) << 63 | fraction << 11,
        _ => fraction << 60,
    };
    (u128::from(number.is_sign_negative()) << 15 | exponent as u128) << fraction_bits(kind) | significand
}

impl Machine {
    /// A concrete float of a kind.
    pub fn float_from(&mut self, number: f64, kind: FloatKind) -> Val {
        self.wide(from_double(number, kind))
    }

    /// The number that a float without a term stands for.
    pub fn known_float(&self, value: Val, kind: FloatKind) -> Option<f64> {
        self.symbol(value).is_none().then(|| to_double(self.extras.bits(value), kind))
    }

    /// The number that a float stands for, for an operation that has no model over terms.
    pub fn concretise_float(&mut self, value: Val, kind: FloatKind, operation: &str) -> f64 {
        to_double(self.concretise(value, operation), kind)
    }

    /// The term of a float of any kind. That of a wide one is a double.
    pub(crate) fn any_float_term(&mut self, value: Val, kind: FloatKind) -> Term {
        match self.symbol(value) {
            _ if !is_wide(kind) => self.float_term(value, kind),
            Some(Symbol::Float(term)) if self.arena.sort(term) == Sort::Float64 => term,
            _ => {
                let number = self.concretise_float(value, kind, "long double");
                self.arena.float64(number)
            }
        }
    }

    pub(crate) fn with_float_of(&mut self, concrete: Val, term: Term) -> Val {
        let symbol = self.with_float(0, term);
        let (bits, extra) = (self.extras.bits(concrete), *self.extras.of(symbol));
        self.extras.value(bits, extra)
    }

    fn float_operands(&mut self, kind: FloatKind, a: Val, b: Val) -> Flow<(f64, f64, Option<[Term; 2]>)> {
        self.require_defined(a)?;
        self.require_defined(b)?;
        let is_symbolic = self.symbol(a).is_some() || self.symbol(b).is_some();
        let terms = is_symbolic.then(|| [a, b].map(|value| self.any_float_term(value, kind)));
        Ok((to_double(self.extras.bits(a), kind), to_double(self.extras.bits(b), kind), terms))
    }

    /// Single floats are computed as doubles: with over twice the precision, rounding twice gives the same result.
    pub fn float(&mut self, op: FloatOp, kind: FloatKind, a: Val, b: Val) -> Flow<Val> {
        let (x, y, terms) = self.float_operands(kind, a, b)?;
        let (number, operator, arity) = match op {
            FloatOp::Add => (x + y, Op::Add, 2),
            FloatOp::Sub => (x - y, Op::Sub, 2),
            FloatOp::Mul => (x * y, Op::Mul, 2),
            FloatOp::Div => (x / y, Op::Div, 2),
            FloatOp::Neg => (-x, Op::Neg, 1),
            FloatOp::Abs => (x.abs(), Op::FloatAbs, 1),
            FloatOp::Rem => {
                let [x, y] =
                    [a, b].map(|value| self.concretise_float(value, kind, "the remainder of floats"));
                return Ok(self.float_from(x % y, kind));
            }
        };
        if is_wide(kind) && arity == 2 {
            self.lose("long double, which is computed as a double");
        }
        let concrete = self.float_from(number, kind);
        Ok(terms.map_or(concrete, |terms| {
            let term = self.arena.apply(operator, &terms[..arity]);
            self.with_float_of(concrete, term)
        }))
    }

    /// One bit.
    pub fn compare_floats(&mut self, orders: Orders, kind: FloatKind, a: Val, b: Val) -> Flow<Val> {
        let (x, y, terms) = self.float_operands(kind, a, b)?;
        let order = match x.partial_cmp(&y) {
            Some(std::cmp::Ordering::Less) => Orders::LESS,
            Some(std::cmp::Ordering::Equal) => Orders::EQUAL,
            Some(std::cmp::Ordering::Greater) => Orders::GREATER,
            None => Orders::UNORDERED,
        };
        let condition = terms.map(|[a, b]| {
            let (arena, is_negated) = (&mut self.arena, orders.0 & Orders::UNORDERED != 0);
            let ordered = match if is_negated { !orders.0 } else { orders.0 } & !Orders::UNORDERED & 0xf {
                0 => Term::FALSE,
                Orders::EQUAL => arena.apply(Op::FloatEq, &[a, b]),
                Orders::LESS => arena.lt(a, b),
                Orders::GREATER => arena.gt(a, b),
                both if both == Orders::LESS | Orders::EQUAL => arena.le(a, b),
                both if both == Orders::GREATER | Orders::EQUAL => arena.ge(a, b),
                both if both == Orders::LESS | Orders::GREATER => {
                    let (below, above) = (arena.lt(a, b), arena.gt(a, b));
                    arena.or(below, above)
                }
                _ => {
                    let nans = [a, b].map(|term| arena.apply(Op::IsNan, &[term]));
                    let either = arena.any(&nans);
                    arena.not(either)
                }
            };
            arena.literal(ordered, !is_negated)
        });
        Ok(self.flag(orders.0 & order != 0, condition))
    }

    /// A float that does not fit an integer wraps around. The code checks for that before.
    pub fn convert(&mut self, source: Number, result: Number, value: Val) -> Flow<Val> {
        self.require_defined(value)?;
        let (bits, is_symbolic) = (self.extras.bits(value), self.symbol(value).is_some());
        let (number, term) = match source {
            Number::Float(kind) => {
                (to_double(bits, kind), is_symbolic.then(|| self.any_float_term(value, kind)))
            }
            Number::Integer(width, sign) => {
                let number = match (sign, result == Number::Float(FloatKind::Single)) {
                    (Sign::Signed, true) => (signed(bits, width) as f32).into(),
                    (Sign::Signed, false) => signed(bits, width) as f64,
                    (Sign::Unsigned, true) => (bits as f32).into(),
                    (Sign::Unsigned, false) => bits as f64,
                };
                (number, is_symbolic.then(|| self.term(value, width, sign)))
            }
        };
        Ok(match result {
            Number::Float(kind) => {
                let concrete = self.float_from(number, kind);
                term.map_or(concrete, |term| {
                    let term = self.arena.convert(term, float_sort(kind));
                    self.with_float_of(concrete, term)
                })
            }
            Number::Integer(width, _) => {
                let whole = if number < 0.0 { (number as i128).cast_unsigned() } else { number as u128 };
                let bits = if number.is_finite() { whole & mask(width) } else { 0 };
                match term {
                    Some(term) => {
                        let word = Word::wrapping(self.arena.convert(term, Sort::Int), width);
                        self.with_word(bits, word, Extra::default())
                    }
                    None => self.wide(bits),
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_floats_hold_every_double() {
        assert_eq!(from_double(1.0, FloatKind::Extended), 0x3fff_8000_0000_0000_0000);
        assert_eq!(from_double(-2.5, FloatKind::Quadruple), 0xc000_4000 << 96);
        for kind in [FloatKind::Extended, FloatKind::Quadruple] {
            for number in [0.0, -0.0, 0.1, -3e300, f64::MAX, 5e-324, f64::MIN_POSITIVE, f64::NEG_INFINITY] {
                assert_eq!(to_double(from_double(number, kind), kind).to_bits(), number.to_bits());
            }
            assert!(to_double(from_double(f64::NAN, kind), kind).is_nan());
        }
    }
}
