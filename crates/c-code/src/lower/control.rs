//! Jumps, and the copies that phis put on them.

use pathcomb_model::{FindingKind, SiteKind};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::constant::label_address;
use crate::ir::{Block, Local, Op, Typed};
use crate::{Body, Instruction, Operand, Switch};

/// For a block, the label of the copies for its phis that lead to it.
type Detours = FxHashMap<Local, u32>;

impl<'a> Lowering<'a> {
    pub(super) fn reachable_blocks(&self) -> Vec<&'a Block> {
        let mut is_reached = vec![false; self.blocks.len()];
        let mut waiting = vec![self.definition.blocks[0].label];
        while let Some(label) = waiting.pop() {
            if !std::mem::replace(&mut is_reached[label as usize], true) {
                let statements = self.blocks[label as usize].into_iter().flat_map(|block| &block.statements);
                waiting.extend(statements.flat_map(|statement| statement.op.targets()));
            }
        }
        self.definition.blocks.iter().filter(|block| is_reached[block.label as usize]).collect()
    }

    pub(super) fn mark(&mut self, label: u32) {
        self.labels[label as usize] = Some(self.body.instructions.len() as u32);
    }

    fn new_label(&mut self) -> u32 {
        self.labels.push(None);
        self.labels.len() as u32 - 1
    }

    pub(super) fn resolve_labels(mut self) -> Body {
        let nowhere = self.body.instructions.len() as u32;
        self.unsupported("a jump to a label that is not there");
        self.emit(Instruction::Unreachable);
        self.body.retarget(|label| self.labels[label as usize].unwrap_or(nowhere));
        self.body
    }

    pub(super) fn leave(&mut self, op: &'a Op) -> Option<()> {
        let mut detours = Detours::default();
        match (op, &op.targets()[..]) {
            (Op::Jump(_) | Op::Branch(..), &[target]) => self.jump(target)?,
            (&Op::Branch(ref condition, then, otherwise), _) => {
                let is_hidden = self.is_hidden(then) || self.is_hidden(otherwise);
                let condition = self.scalar(condition)?;
                let [then, otherwise] = [then, otherwise].map(|target| self.detour(target, &mut detours));
                let kind = if is_hidden { SiteKind::Operation } else { SiteKind::Branch };
                self.emit_as(kind, Instruction::Branch { condition, then, otherwise });
            }
            (Op::Switch { value, default, cases }, _) => {
                let is_hidden = self.name(value.local()).starts_with("cleanup.dest");
                let default = self.detour(*default, &mut detours);
                self.switch(value, cases, default, is_hidden, &mut detours)?;
            }
            (Op::ComputedJump(address, _), targets) => {
                let start = self.function.address();
                let cases: Vec<_> =
                    targets.iter().map(|&label| (label_address(start, label).into(), label)).collect();
                let default = self.new_label();
                self.switch(address, &cases, default, true, &mut detours)?;
                self.mark(default);
                let (condition, message) =
                    (self.bits(0), self.program.text("a computed goto does not lead to a label"));
                self.emit(Instruction::Check { condition, kind: FindingKind::Crash, message });
                self.emit(Instruction::Unreachable);
            }
            (Op::Return(value), _) => self.give(value.as_ref())?,
            _ => self.emit(Instruction::Unreachable),
        }
        let mut detours: Vec<_> = detours.into_iter().collect();
        detours.sort_by_key(|&(_, label)| label);
        for (target, label) in detours {
            self.mark(label);
            self.jump(target)?;
        }
        Some(())
    }

    /// Every edge gets a detour. Those that are a bare jump are tidied away.
    fn detour(&mut self, target: Local, detours: &mut Detours) -> u32 {
        *detours.entry(target).or_insert_with(|| self.new_label())
    }

    fn jump(&mut self, target: Local) -> Option<()> {
        let mut copies = Vec::new();
        for statement in self.blocks[target as usize].into_iter().flat_map(|block| &block.statements) {
            let Op::Phi(incoming) = &statement.op else { break };
            let (value, _) = incoming.iter().find(|(_, label)| *label == self.label)?;
            // One phi may read what another is about to write.
            let lanes = self.lanes(value)?.into_iter();
            let saved =
                lanes.map(|(from, leaf)| self.produce(leaf.width, |to| Instruction::Copy { to, from }));
            copies.push((statement, saved.collect()));
        }
        for (statement, values) in copies {
            self.define(statement, values)?;
        }
        self.emit(Instruction::Jump(target));
        Some(())
    }

    fn switch(
        &mut self,
        value: &Typed,
        cases: &[(u128, Local)],
        default: u32,
        is_hidden: bool,
        detours: &mut Detours,
    ) -> Option<()> {
        let (width, value) = (self.types.scalar(value.ty)?.width, self.scalar(value)?);
        let kind = if is_hidden { SiteKind::Operation } else { SiteKind::Branch };
        if width > 64 {
            for &(bits, target) in cases {
                let bits = self.bits(bits);
                let condition = self.compare(pathcomb_theory::word::Relation::Equal, width, value, bits);
                let (then, otherwise) = (self.detour(target, detours), self.new_label());
                self.emit_as(kind, Instruction::Branch { condition, then, otherwise });
                self.mark(otherwise);
            }
            self.emit(Instruction::Jump(default));
            return Some(());
        }
        let mut switch = Switch { value, width, cases: Vec::new(), default };
        let mut positions = FxHashMap::default();
        for &(bits, target) in cases {
            let position = *positions.entry(target).or_insert_with(|| {
                switch.cases.push((Vec::new(), self.site(kind), self.detour(target, detours)));
                switch.cases.len() - 1
            });
            switch.cases[position].0.push(bits as u64);
        }
        self.body.switches.push(switch);
        self.emit(Instruction::Switch(self.body.switches.len() as u32 - 1));
        Some(())
    }

    fn give(&mut self, value: Option<&Typed>) -> Option<()> {
        let lanes = value.map_or(Some(Vec::new()), |value| self.lanes(value))?;
        let first = match lanes[..] {
            [] => self.bits(0),
            [(only, _)] => only,
            _ => {
                let first = Operand::register(self.body.widths.len() as u32);
                for &(from, leaf) in &lanes {
                    self.produce(leaf.width, |to| Instruction::Copy { to, from });
                }
                first
            }
        };
        self.emit(Instruction::Return { first, count: lanes.len() as u32 });
        Some(())
    }
}
