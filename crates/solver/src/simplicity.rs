//! Which values read best in a test.

use num_traits::{Signed, ToPrimitive};
use pathcomb_term::{Const, Domain, Op, Sort, Var};

use crate::ranges::Ranges;

/// Code points from the most readable to the least, with what each range costs. Others cost the most.
const CODE_POINTS: [(char, char, f64); 9] = [
    ('a', 'z', 0.0),
    ('A', 'Z', 2.0),
    ('0', '9', 4.0),
    ('!', '~', 20.0),
    (' ', ' ', 22.0),
    ('\t', '\n', 130.0),
    ('\u{a1}', '\u{d7ff}', 140.0),
    ('\0', '\u{a0}', 160.0),
    ('\u{e000}', char::MAX, 170.0),
];
const SURROGATE_COST: f64 = 400.0;

/// How hard a value is to read, in about the bits that it takes.
pub fn cost(var: Var, value: &Const) -> f64 {
    let magnitude = |number: f64| (number.abs() * if number < 0.0 { 3.0 } else { 1.0 } + 1.0).log2().min(1e6);
    match value {
        Const::Bool(value) => f64::from(u8::from(*value)),
        Const::Int(number) => {
            let number = number.to_f64().unwrap_or(f64::INFINITY);
            match var.domain() {
                Domain::Count => number.min(1e12),
                domain if domain.is_alphabet() => code_point_cost(number as u32),
                _ => magnitude(number),
            }
        }
        Const::Bits { .. } => {
            let signed = Op::Convert(Sort::Float64).compute(&[value]);
            magnitude(signed.and_then(|number| number.as_f64()).unwrap_or_default())
        }
        Const::Real(number) => {
            (number.numer().bits() + number.denom().bits()) as f64 + f64::from(u8::from(number.is_negative()))
        }
        Const::Float32(_) | Const::Float64(_) => {
            let number = value.as_f64().unwrap_or_default();
            if !number.is_finite() {
                return if number == f64::INFINITY { 90.0 } else { 91.0 };
            }
            let text = match *value {
                Const::Float32(bits) => format!("{:e}", f32::from_bits(bits).abs()),
                _ => format!("{:e}", number.abs()),
            };
            let digits = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
            let scale = if number == 0.0 { 0.0 } else { 1.0 + (1.0 + number.abs().log2().abs()).log2() };
            3.0 * digits as f64 + scale + f64::from(u8::from(number.is_sign_negative()))
        }
        Const::Array(array) => array.entries.len() as f64,
    }
}

fn code_point_cost(code: u32) -> f64 {
    let range = CODE_POINTS.iter().find(|&&(low, high, _)| (low.into()..=high.into()).contains(&code));
    range.map_or(SURROGATE_COST, |&(low, _, cost)| cost + f64::from(code - u32::from(low) + 1).log2() / 4.0)
}

/// The member that reads best.
pub fn simplest(var: Var, ranges: &Ranges) -> Option<i128> {
    if var.domain().is_alphabet() {
        let first_in = |&(low, high, _): &(char, char, f64)| {
            ranges.at_least(u32::from(low).into()).filter(|&code| code <= u32::from(high).into())
        };
        return CODE_POINTS.iter().find_map(first_in).or(ranges.at_least(0));
    }
    match (ranges.at_least(0), ranges.at_most(-1)) {
        (Some(above), Some(below)) => Some(if above <= -3 * below { above } else { below }),
        (above, below) => above.or(below),
    }
}

/// The readable code points, the best first, and then one from each of the other ranges.
pub fn code_points() -> impl Iterator<Item = u32> {
    CODE_POINTS.iter().flat_map(|&(low, high, _)| {
        let last = if high.is_ascii() { high } else { low };
        (low..=last).filter(move |code| low != '!' || !code.is_ascii_alphanumeric()).map(u32::from)
    })
}
