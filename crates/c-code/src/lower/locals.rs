//! Decides which locals live in registers, and which in memory.

use std::ops::Range;

use pathcomb_model::{SiteId, SiteKind};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::ir::{Local, Op, Statement, TypeId, Typed};
use crate::{Constant, Instruction, Register, Slot};

#[derive(Clone, Copy)]
pub(super) enum Home {
    None,
    /// A value of the IR, in a row of registers.
    Value(Register, u32, TypeId),
    /// A variable whose address is never needed, and what it holds before it is assigned.
    Variable(Register, crate::Operand),
    Slot(u32),
}

const RETURN_TWICE: [&str; 6] =
    ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "llvm.eh.sjlj.setjmp"];

#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    needs_address: bool,
}

impl Lowering<'_> {
    pub(super) fn registers_of(&mut self, local: Local, ty: TypeId) -> Option<Range<Register>> {
        if let Home::None = self.homes[local as usize] {
            let (first, leaves) = (self.body.widths.len() as Register, self.types.leaves(ty)?);
            self.body.widths.extend(leaves.iter().map(|leaf| leaf.width));
            self.homes[local as usize] = Home::Value(first, leaves.len() as u32, ty);
        }
        match self.homes[local as usize] {
            Home::Value(first, count, known) if known == ty => Some(first..first + count),
            _ => None,
        }
    }

    pub(super) fn variable(&self, address: &Typed) -> Option<Register> {
        match self.homes[address.local()? as usize] {
            Home::Variable(register, _) => Some(register),
            _ => None,
        }
    }

    pub(super) fn settle_locals(&mut self) -> Option<()> {
        for parameter in &self.definition.parameters {
            self.registers_of(parameter.value.local()?, parameter.value.ty)?;
        }
        self.body.parameter_count = self.body.widths.len() as u32;

        let usage = self.usage();
        let mut callees =
            self.definition.statements().filter_map(|statement| statement.op.callee(self.symbols));
        let returns_twice = callees.any(|name| RETURN_TWICE.contains(&name));
        let declared: FxHashMap<_, _> = (self.definition.statements())
            .filter_map(|statement| match statement.op {
                Op::Declare(local, node) => Some((local, self.unit.module.ir.metadata.node(node)?)),
                _ => None,
            })
            .collect();
        let parameters = self.parameter_copies(&usage);

        for statement in &self.definition.blocks[0].statements {
            let (Some(local), &Op::Alloca(ty, None)) = (statement.result, &statement.op) else { continue };
            let node = declared.get(&local);
            let name = node.map(|node| node.name()).unwrap_or_default();
            let scalar =
                self.types.scalar(ty).filter(|_| !returns_twice && !usage[local as usize].needs_address);
            self.homes[local as usize] = if let Some(leaf) = scalar {
                let undefined = self.program.constant(Constant::Undefined(name));
                let register = parameters.get(&local).copied().unwrap_or_else(|| {
                    let to = self.register(leaf.width);
                    self.emit(Instruction::Copy { to, from: undefined });
                    to
                });
                Home::Variable(register, undefined)
            } else {
                let site = self.declaration_site(node.and_then(|node| node.number("line")));
                self.body.slots.push(Slot { name, size: self.types.size(ty), site });
                Home::Slot(self.body.slots.len() as u32 - 1)
            };
        }
        Some(())
    }

    fn declaration_site(&mut self, line: Option<u64>) -> SiteId {
        let outer = self.place;
        if let (Some(place), Some(line)) = (&mut self.place, line) {
            place.line = line as u32;
        }
        let site = self.site(SiteKind::Operation);
        self.place = outer;
        site
    }

    fn usage(&self) -> Vec<Usage> {
        let mut usage = vec![Usage::default(); self.homes.len()];
        let width = |ty| self.types.scalar(ty).map(|leaf| leaf.width);
        let is_whole = |address: &Typed, ty| matches!(self.origin(address), Some(&Statement { op: Op::Alloca(item, _), .. }) if width(item) == width(ty));
        for statement in self.definition.statements() {
            let is_marker =
                statement.op.callee(self.symbols).is_some_and(|name| name.starts_with("llvm.lifetime."));
            for (index, operand) in statement.op.operands().into_iter().enumerate() {
                let Some(local) = operand.local() else { continue };
                usage[local as usize].count += 1;
                usage[local as usize].needs_address |= match &statement.op {
                    Op::Load(_) => !is_whole(operand, statement.ty),
                    Op::Store { value, .. } => index == 0 || !is_whole(operand, value.ty),
                    _ => !is_marker,
                };
            }
        }
        usage
    }

    /// The variables that can live in the register of the parameter that they start as.
    fn parameter_copies(&self, usage: &[Usage]) -> FxHashMap<Local, Register> {
        let copy = |statement: &Statement| {
            let Op::Store { value, address } = &statement.op else { return None };
            let (parameter, variable) = (value.local()?, address.local()?);
            let Home::Value(register, 1, _) = self.homes[parameter as usize] else { return None };
            let is_its_own =
                self.definition.name(variable).strip_suffix(".addr") == Some(self.definition.name(parameter));
            (is_its_own && usage[parameter as usize].count == 1).then_some((variable, register))
        };
        self.definition.blocks[0].statements.iter().filter_map(copy).collect()
    }

    /// The start or the end of a local's scope.
    pub(super) fn scope(&mut self, address: &Typed, starts: bool) {
        match address.local().map(|local| self.homes[local as usize]) {
            Some(Home::Variable(to, from)) if starts => self.emit(Instruction::Copy { to, from }),
            Some(Home::Slot(slot)) => {
                self.emit(if starts { Instruction::Begin(slot) } else { Instruction::End(slot) })
            }
            _ => {}
        }
    }
}
