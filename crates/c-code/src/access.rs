//! What each instruction reads, writes and jumps to.

use std::ops::Range;

use pathcomb_model::SiteId;

use crate::{Body, Instruction, Operand, Register};

impl Instruction {
    /// Whether the next instruction can follow it without a jump.
    pub fn falls_through(&self) -> bool {
        use Instruction::*;
        !matches!(self, Jump(_) | Branch { .. } | Switch(_) | Return { .. } | Unreachable)
    }

    /// The register that it writes and the operands that it holds itself.
    fn parts(&mut self) -> (Option<&mut Register>, [Option<&mut Operand>; 3]) {
        use Instruction::*;
        match self {
            Integer { to, a, b, .. }
            | Overflows { to, a, b, .. }
            | Compare { to, a, b, .. }
            | Float { to, a, b, .. }
            | FloatCompare { to, a, b, .. }
            | Offset { to, base: a, index: b, .. } => (Some(to), [Some(a), Some(b), None]),
            Copy { to, from }
            | Truncate { to, from, .. }
            | Extend { to, from, .. }
            | Convert { to, from, .. }
            | Allocate { to, count: from, .. }
            | Narrow { to, base: from, .. }
            | Load { to, address: from, .. } => (Some(to), [Some(from), None, None]),
            Select { to, condition, then, otherwise } => {
                (Some(to), [Some(condition), Some(then), Some(otherwise)])
            }
            Local { to, .. } => (Some(to), [None, None, None]),
            Store { address, value, .. } => (None, [Some(address), Some(value), None]),
            Branch { condition, .. } | Check { condition, .. } | Return { first: condition, .. } => {
                (None, [Some(condition), None, None])
            }
            Cover | Merge(_) | Begin(_) | End(_) | Jump(_) | Switch(_) | Call(_) | Unreachable
            | Unsupported(_) => (None, [None, None, None]),
        }
    }
}

impl Body {
    /// Visits the operands of the instruction at this index.
    pub fn read_operands(&self, index: usize, mut visit: impl FnMut(Operand)) {
        match self.instructions[index] {
            Instruction::Call(call) => {
                let call = &self.calls[call as usize];
                visit(call.callee);
                call.arguments.iter().for_each(|argument| visit(argument.value));
            }
            Instruction::Switch(switch) => visit(self.switches[switch as usize].value),
            Instruction::Return { first, count } if !first.is_constant() => {
                (0..count).for_each(|offset| visit(Operand::register(first.index() as Register + offset)));
            }
            mut other => other.parts().1.into_iter().flatten().for_each(|operand| visit(*operand)),
        }
    }

    pub fn read_registers(&self, index: usize, mut visit: impl FnMut(Register)) {
        self.read_operands(index, |operand| operand.as_register().into_iter().for_each(&mut visit));
    }

    pub fn written_registers(&self, index: usize) -> Range<Register> {
        match self.instructions[index] {
            Instruction::Call(call) => {
                let call = &self.calls[call as usize];
                call.result..call.result + call.result_count
            }
            mut other => other.parts().0.map_or(0..0, |to| *to..*to + 1),
        }
    }

    /// The indices of the instructions that can come next.
    pub fn successors(&self, index: usize) -> Vec<u32> {
        match self.instructions[index] {
            Instruction::Jump(target) => vec![target],
            Instruction::Branch { then, otherwise, .. } => vec![then, otherwise],
            Instruction::Switch(switch) => {
                let switch = &self.switches[switch as usize];
                switch.cases.iter().map(|case| case.2).chain([switch.default]).collect()
            }
            Instruction::Return { .. } | Instruction::Unreachable => Vec::new(),
            _ => vec![index as u32 + 1],
        }
    }

    /// Of a returned row, this changes the first register only.
    pub(crate) fn change_operands(&mut self, index: usize, mut change: impl FnMut(Operand) -> Operand) {
        let mut apply = |operand: &mut Operand| *operand = change(*operand);
        match &mut self.instructions[index] {
            Instruction::Call(call) => {
                let call = &mut self.calls[*call as usize];
                apply(&mut call.callee);
                call.arguments.iter_mut().for_each(|argument| apply(&mut argument.value));
            }
            Instruction::Switch(switch) => apply(&mut self.switches[*switch as usize].value),
            other => other.parts().1.into_iter().flatten().for_each(apply),
        }
    }

    /// The first register that an instruction writes.
    pub(crate) fn result_mut(&mut self, index: usize) -> Option<&mut Register> {
        match &mut self.instructions[index] {
            Instruction::Call(call) => {
                let call = &mut self.calls[*call as usize];
                (call.result_count > 0).then_some(&mut call.result)
            }
            other => other.parts().0,
        }
    }

    pub(crate) fn change_targets(&mut self, index: usize, mut change: impl FnMut(u32) -> u32) {
        match &mut self.instructions[index] {
            Instruction::Jump(target) => *target = change(*target),
            Instruction::Branch { then, otherwise, .. } => {
                (*then, *otherwise) = (change(*then), change(*otherwise))
            }
            Instruction::Switch(switch) => {
                let switch = &mut self.switches[*switch as usize];
                switch.default = change(switch.default);
                switch.cases.iter_mut().for_each(|case| case.2 = change(case.2));
            }
            _ => {}
        }
    }

    pub(crate) fn retarget(&mut self, mut change: impl FnMut(u32) -> u32) {
        (0..self.instructions.len()).for_each(|index| self.change_targets(index, &mut change));
    }

    /// Puts any number of instructions in the place of each. A jump to it goes to the first of them.
    pub(crate) fn rewrite(
        &mut self,
        mut replace: impl FnMut(usize, (Instruction, SiteId), &mut Vec<(Instruction, SiteId)>),
    ) {
        let (mut new, mut moved) =
            (Vec::with_capacity(self.sites.len()), Vec::with_capacity(self.sites.len()));
        for (index, (&instruction, &site)) in self.instructions.iter().zip(&self.sites).enumerate() {
            moved.push(new.len() as u32);
            replace(index, (instruction, site), &mut new);
        }
        (self.instructions, self.sites) = new.into_iter().unzip();
        self.retarget(|target| moved[target as usize]);
    }

    pub(crate) fn keep(&mut self, is_kept: &[bool]) {
        self.rewrite(|index, old, new| new.extend(is_kept[index].then_some(old)));
    }
}
