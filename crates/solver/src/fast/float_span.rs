//! The least and greatest value of a float operation. Rounding keeps order, so the ends give the ends.

use pathcomb_term::{Const, Op, Sort};

/// A float is within these ends, where the two zeros count as one, or else NaN if that is allowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatSpan {
    pub low: f64,
    pub high: f64,
    pub may_be_nan: bool,
}

impl FloatSpan {
    pub const ANY: FloatSpan = FloatSpan { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };

    pub fn point(value: f64) -> FloatSpan {
        if value.is_nan() { FloatSpan::ANY } else { FloatSpan { low: value, high: value, may_be_nan: false } }
    }

    pub fn union(self, other: FloatSpan) -> FloatSpan {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        FloatSpan { low: self.low.min(other.low), high: self.high.max(other.high), may_be_nan }
    }

    /// None if they have nothing in common.
    pub fn intersection(self, other: FloatSpan) -> Option<FloatSpan> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        let may_be_nan = self.may_be_nan && other.may_be_nan;
        if low <= high { Some(FloatSpan { low, high, may_be_nan }) } else { may_be_nan.then_some(self) }
    }

    fn may_be_infinite(self) -> bool {
        self.low.is_infinite() || self.high.is_infinite()
    }

    fn absolute(self) -> FloatSpan {
        FloatSpan { low: self.low.max(-self.high).max(0.0), high: self.high.max(-self.low), ..self }
    }

    /// The span of an operation on one float, whose result has this sort.
    pub fn unary(self, op: Op, sort: Sort) -> Option<FloatSpan> {
        let span = match op {
            Op::FloatAbs => return Some(self.absolute()),
            Op::Neg => return Some(FloatSpan { low: -self.high, high: -self.low, ..self }),
            Op::Sqrt => {
                let may_be_nan = self.may_be_nan || self.low < 0.0;
                FloatSpan { low: self.low.max(0.0), high: self.high.max(0.0), may_be_nan }
            }
            Op::Round(_) | Op::Convert(_) => self,
            _ => return None,
        };
        let end = |value| op.compute(&[&in_sort(value, sort)?])?.as_f64();
        Some(FloatSpan { low: end(span.low)?, high: end(span.high)?, ..span })
    }

    /// The span of an operation on two floats, which may be the very same.
    pub fn binary(self, op: Op, other: FloatSpan, is_same: bool, sort: Sort) -> Option<FloatSpan> {
        let (a, b) =
            if is_same && op == Op::Mul { (self.absolute(), self.absolute()) } else { (self, other) };
        let has_zero = |span: FloatSpan| span.low <= 0.0 && 0.0 <= span.high;
        let may_be_undefined = match op {
            Op::Mul if is_same => false,
            Op::Mul => a.may_be_infinite() && has_zero(b) || b.may_be_infinite() && has_zero(a),
            Op::Div if has_zero(b) => return None,
            Op::Add | Op::Sub | Op::Div => a.may_be_infinite() && b.may_be_infinite(),
            _ => return None,
        };
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (x, y) in [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)] {
            let corner = op.compute(&[&in_sort(x, sort)?, &in_sort(y, sort)?])?.as_f64()?;
            // Beside an undefined corner lie zero and the other corners.
            let corner = if corner.is_nan() { 0.0 } else { corner };
            (low, high) = (low.min(corner), high.max(corner));
        }
        Some(FloatSpan { low, high, may_be_nan: a.may_be_nan || b.may_be_nan || may_be_undefined })
    }

    /// Whether a test must hold, and whether it can. A test of one float ignores `other`.
    pub fn test(self, op: Op, other: FloatSpan) -> (bool, bool) {
        let is_ordered = !self.may_be_nan && !other.may_be_nan;
        match op {
            Op::Lt => (is_ordered && self.high < other.low, self.low < other.high),
            Op::Le => (is_ordered && self.high <= other.low, self.low <= other.high),
            Op::FloatEq => (false, self.low <= other.high && other.low <= self.high),
            Op::IsNan => (false, self.may_be_nan),
            Op::IsInfinite => (false, self.may_be_infinite()),
            Op::IsNegative => (!self.may_be_nan && self.high < 0.0, self.low <= 0.0),
            _ => (false, true),
        }
    }
}

fn in_sort(value: f64, sort: Sort) -> Option<Const> {
    Op::Convert(sort).compute(&[&Const::float64(value)])
}

#[cfg(test)]
mod tests {
    use pathcomb_term::Rounding;

    use super::*;

    const VALUES: [f64; 11] =
        [f64::NEG_INFINITY, -1e308, -2.5, -5e-324, -0.0, 0.0, 0.1, 1.0, 1e308, f64::INFINITY, f64::NAN];

    /// Each span between two of the values, with each of the values in it.
    fn members() -> Vec<(FloatSpan, f64)> {
        let ends =
            VALUES.iter().flat_map(|&low| VALUES.map(|high| (low, high))).filter(|(low, high)| low <= high);
        let spans = ends
            .flat_map(|(low, high)| VALUES.map(|it| (FloatSpan { low, high, may_be_nan: it.is_nan() }, it)));
        spans.filter(|&(span, value)| contains(span, value)).collect()
    }

    fn contains(span: FloatSpan, value: f64) -> bool {
        if value.is_nan() { span.may_be_nan } else { span.low <= value && value <= span.high }
    }

    #[test]
    fn every_result_is_within_its_span() {
        let check = |op: Op, operands: &[f64], span: Option<FloatSpan>, (must, can): (bool, bool)| {
            let operands: Vec<Const> = operands.iter().map(|&value| Const::float64(value)).collect();
            let fits = match op.compute(&operands.iter().collect::<Vec<_>>()).unwrap() {
                Const::Bool(holds) => {
                    if holds {
                        can
                    } else {
                        !must
                    }
                }
                result => span.is_none_or(|span| contains(span, result.as_f64().unwrap())),
            };
            assert!(fits, "{op:?} of {operands:?} is outside {span:?}");
        };
        let members = members();
        for &(a, x) in &members {
            for op in [
                Op::Neg,
                Op::FloatAbs,
                Op::Sqrt,
                Op::Round(Rounding::Up),
                Op::IsNan,
                Op::IsInfinite,
                Op::IsNegative,
            ] {
                check(op, &[x], a.unary(op, Sort::Float64), a.test(op, a));
            }
            for op in [Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Lt, Op::Le, Op::FloatEq] {
                check(op, &[x, x], a.binary(op, a, true, Sort::Float64), a.test(op, a));
                for &(b, y) in &members {
                    check(op, &[x, y], a.binary(op, b, false, Sort::Float64), a.test(op, b));
                }
            }
        }
    }
}
