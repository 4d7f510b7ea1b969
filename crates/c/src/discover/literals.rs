//! The numbers and texts of the code, for the mutator.

use std::collections::BTreeSet;

use pathcomb_c_code::{Code, Constant, FloatKind, FunctionId, Instruction, Operand};
use pathcomb_model::Value;

use super::tables::TEXT;

const MAX_TEXT: usize = 64;

pub fn of(code: &Code, functions: &BTreeSet<FunctionId>) -> Vec<Value> {
    let (mut numbers, mut floats, mut texts) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let bits = |operand: Operand| match code.constants.get(operand.index()).filter(|_| operand.is_constant())
    {
        Some(Constant::Bits(bits)) => Some(*bits as u64),
        _ => None,
    };
    let signed = |bits: u64, width: u8| (bits << (64 - width.min(64))).cast_signed() >> (64 - width.min(64));
    for function in functions.iter().map(|&id| code.function(id)) {
        let Some(body) = function.body.as_ref().filter(|_| function.place.is_some()) else { continue };
        for instruction in &body.instructions {
            match *instruction {
                Instruction::Compare { width: width @ 8.., a, b, .. } => {
                    numbers.extend([a, b].into_iter().filter_map(bits).map(|bits| signed(bits, width)));
                }
                Instruction::FloatCompare { kind: FloatKind::Double, a, b, .. } => {
                    floats.extend([a, b].into_iter().filter_map(bits))
                }
                _ => {}
            }
        }
        for switch in &body.switches {
            numbers.extend(
                switch.cases.iter().flat_map(|(values, ..)| values).map(|&bits| signed(bits, switch.width)),
            );
        }
        for global in function.globals.iter().map(|&index| &code.globals[index]).filter(|it| it.is_constant) {
            // A table of names holds the addresses of its texts.
            let bytes = global.bytes.as_deref().unwrap_or_default();
            let pointed = bytes.chunks_exact(8).filter_map(|word| {
                let object = pathcomb_c_code::Address(u64::from_le_bytes(word.try_into().ok()?)).object();
                code.globals.get(object.index().checked_sub(code.global_object(0).index())?)?.bytes.as_deref()
            });
            texts.extend([bytes].into_iter().chain(pointed).filter_map(text));
        }
    }
    let letters = numbers
        .iter()
        .filter(|number| (1..127).contains(*number))
        .map(|&letter| Value::Text(TEXT, vec![letter as u32]));
    let texts = texts
        .into_iter()
        .map(|text: &[u8]| Value::Text(TEXT, text.iter().map(|&byte| byte.into()).collect()));
    let numbers = numbers.iter().map(|&number| Value::int(number));
    numbers.chain(floats.into_iter().map(Value::Float)).chain(texts).chain(letters).collect()
}

fn text(bytes: &[u8]) -> Option<&[u8]> {
    let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    ((1..=MAX_TEXT).contains(&text.len()) && !text.contains(&0)).then_some(text)
}
