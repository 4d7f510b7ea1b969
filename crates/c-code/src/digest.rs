//! Hashes of functions that no line, comment, file name or order of definitions has a part in.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::tidy::tidy;
use crate::{Address, Body, CType, Code, Constant, Function, Instruction, Operand};

/// A hash, and the globals whose contents it leaves out.
#[derive(Default)]
struct Partial {
    hasher: DefaultHasher,
    globals: Vec<usize>,
}

impl Code {
    /// For each function, a hash of its own code and of the first values of the globals that it can reach by name.
    pub fn digests(&self) -> Vec<u64> {
        let globals: Vec<Partial> = (0..self.globals.len()).map(|index| self.hash_global(index)).collect();
        let digest = |function: &Function| {
            let Partial { mut hasher, globals: mut waiting } = self.hash_function(function);
            let mut seen = FxHashSet::default();
            while let Some(index) = waiting.pop() {
                if seen.insert(index) {
                    globals[index].hasher.finish().hash(&mut hasher);
                    waiting.extend(&globals[index].globals);
                }
            }
            hasher.finish()
        };
        self.functions.iter().map(digest).collect()
    }

    fn hash_global(&self, index: usize) -> Partial {
        let (global, mut partial) = (&self.globals[index], Partial::default());
        (global.size, global.is_constant, global.bytes.is_some()).hash(&mut partial.hasher);
        for word in global.bytes.iter().flat_map(|bytes| bytes.chunks(8)) {
            let bits = word.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            self.hash_bits(bits, &mut partial);
        }
        partial
    }

    /// An address counts by the name of what it points into.
    fn hash_bits(&self, bits: u128, partial: &mut Partial) {
        let address = Address(bits as u64);
        let global = address.object().index().checked_sub(1 + self.functions.len());
        let global = global.filter(|&index| {
            self.globals.get(index).is_some_and(|global| address.offset().unsigned_abs() <= global.size)
        });
        match (self.function_at(address), global) {
            (Some(function), _) if bits >> 64 == 0 => self.function(function).name.hash(&mut partial.hasher),
            (_, Some(index)) if bits >> 64 == 0 => {
                let first = partial.globals.iter().position(|&known| known == index);
                partial.globals.extend(first.is_none().then_some(index));
                (&self.globals[index].name, address.offset(), first).hash(&mut partial.hasher);
            }
            _ => bits.hash(&mut partial.hasher),
        }
    }

    fn hash_function(&self, function: &Function) -> Partial {
        let mut partial = Partial::default();
        if let Some(signature) = &function.signature
            && let CType::Integer { width, sign, .. } = self.ty(self.bare(signature.result))
        {
            (width, sign).hash(&mut partial.hasher);
        }
        let Some(mut body) = function.body.clone() else { return partial };
        let is_marker = |it: &Instruction| matches!(it, Instruction::Cover | Instruction::Merge(_));
        body.keep(&Vec::from_iter(body.instructions.iter().map(|it| !is_marker(it))));
        // A marker may have kept a jump alive.
        tidy(&mut body);
        (&body.widths, body.parameter_count).hash(&mut partial.hasher);
        body.slots.iter().for_each(|slot| slot.size.hash(&mut partial.hasher));
        (0..body.instructions.len()).for_each(|index| self.hash_instruction(&mut body, index, &mut partial));
        partial
    }

    fn hash_instruction(&self, body: &mut Body, index: usize, partial: &mut Partial) {
        // The arguments of a failed assertion are its text and its place.
        if let Instruction::Call(call) = body.instructions[index]
            && self
                .callee(&body.calls[call as usize])
                .is_some_and(|id| self.function(id).name == "__assert_fail")
        {
            body.calls[call as usize].arguments.clear();
        }
        body.change_operands(index, |operand| {
            match self.constants.get(operand.index()).filter(|_| operand.is_constant()) {
                None => return operand,
                Some(Constant::Bits(bits)) => self.hash_bits(*bits, partial),
                Some(Constant::Undefined(_)) => "undefined".hash(&mut partial.hasher),
                Some(Constant::Narrowed(address, bounds)) => {
                    self.hash_bits(address.0.into(), partial);
                    bounds.hash(&mut partial.hasher);
                }
            }
            Operand::constant(0)
        });
        let text = match body.instructions[index] {
            Instruction::Call(call) => format!("{:?}", body.calls[call as usize]),
            Instruction::Switch(switch) => {
                let switch = &body.switches[switch as usize];
                let cases = Vec::from_iter(switch.cases.iter().map(|(values, _, target)| (values, target)));
                format!("{:?}", (switch.value, switch.width, cases, switch.default))
            }
            Instruction::Check { condition, kind, .. } => format!("{:?}", (condition, kind)),
            Instruction::Unsupported(text) => self.texts[text as usize].clone(),
            other => format!("{other:?}"),
        };
        text.hash(&mut partial.hasher);
    }
}
