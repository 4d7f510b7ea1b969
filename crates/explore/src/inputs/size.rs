//! The one order in which cases are compared: shorter first, then simpler.

use num_traits::Signed;
use pathcomb_model::{Case, Value};

use super::{LOOSE, Space};

/// What one value weighs. The plainness of a leaf counts for less.
const VALUE: u64 = 64;
const CALL: u64 = 4 * VALUE;
/// A value against the declared type is used only when nothing else will do.
const AGAINST_DECLARATION: u64 = 200 * VALUE;

pub(crate) fn size(space: &Space, case: &Case) -> u64 {
    let value_size = |value| value_size(space, value);
    case.calls.iter().map(|call| CALL + call.arguments.iter().map(value_size).sum::<u64>()).sum()
}

fn value_size(space: &Space, value: &Value) -> u64 {
    let value_size = |value| value_size(space, value);
    match value {
        Value::Omitted => 0,
        Value::Choice(LOOSE, inner) => AGAINST_DECLARATION + value_size(inner),
        Value::Choice(index, inner) => u64::from(*index).min(8) + value_size(inner),
        Value::Constant(_) | Value::Scout(_) => VALUE,
        Value::Alias(_) => VALUE + 8,
        Value::Bool(flag) => VALUE + u64::from(*flag),
        Value::Int(number) => VALUE + 2 * number.bits() + 3 * u64::from(number.is_negative()),
        Value::Float(bits) => {
            VALUE + 2 * format!("{:?}", f64::from_bits(*bits)).len() as u64 + float_oddness(*bits)
        }
        Value::Text(_, units) => {
            VALUE
                + units
                    .iter()
                    .map(|&unit| {
                        VALUE / 4
                            + BYTE_ODDNESS.get(unit as usize).copied().unwrap_or_else(|| unit_oddness(unit))
                    })
                    .sum::<u64>()
        }
        Value::Bytes(_, bytes) if space.has_textual_bytes() => {
            VALUE + bytes.iter().map(|&byte| VALUE / 4 + BYTE_ODDNESS[usize::from(byte)]).sum::<u64>()
        }
        Value::Bytes(_, bytes) => {
            VALUE + bytes.iter().map(|&byte| VALUE / 4 + u64::from(byte != 0)).sum::<u64>()
        }
        Value::Collection(_, items) | Value::Record { fields: items, .. } | Value::Object(_, items) => {
            VALUE + items.iter().map(value_size).sum::<u64>()
        }
        // An empty key reads like a mistake.
        Value::Map(_, entries) => {
            VALUE
                + entries
                    .iter()
                    .map(|(key, item)| {
                        value_size(key)
                            + value_size(item)
                            + if key.chosen().length() == Some(0) { VALUE } else { 0 }
                    })
                    .sum::<u64>()
        }
    }
}

fn float_oddness(bits: u64) -> u64 {
    match f64::from_bits(bits) {
        _ if bits == 0 => 0,
        number if number.is_finite() => 1 + u64::from(number.is_sign_negative()),
        _ => 40,
    }
}

/// Every run's case is weighed, and a table is many times quicker.
static BYTE_ODDNESS: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = unit_oddness(byte as u32);
        byte += 1;
    }
    table
};

const fn unit_oddness(unit: u32) -> u64 {
    match char::from_u32(unit) {
        Some('a' | '0') => 0,
        Some('b'..='z' | '1'..='9' | 'A') => 1,
        Some('B'..='Z') => 2,
        Some(' '..='~') => 3,
        Some(_) => 8,
        None => 16,
    }
}
