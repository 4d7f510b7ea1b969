//! The main loop. Plain values take the short way here, and all else goes to the module that knows it.

use pathcomb_c_code::{Body, Code, Instruction, ObjectId, Operand, Overflow, Switch};
use pathcomb_model::{BranchKind, FindingKind, Observer, SiteId, SiteKind};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word};
use smallvec::SmallVec;

use crate::calls::{Frame, Results};
use crate::integers::{moved, quickly};
use crate::machine::Ending;
use crate::memory::Life;
use crate::record::Shadow;
use crate::{Flow, Machine, Val};

/// Why the loop over one frame's instructions was left.
enum Leave {
    /// The frames have changed, or the way in which the innermost is followed.
    Switch,
    Return(Results),
}

#[inline(always)]
fn extend(bits: u64, width: u8) -> i64 {
    let unused = 64 - u32::from(width);
    (bits << unused).cast_signed() >> unused
}

#[inline(always)]
fn cut(bits: u64, width: u8) -> u64 {
    bits & u64::MAX >> (64 - u32::from(width))
}

impl Machine {
    #[inline(always)]
    pub(crate) fn operand(&self, base: u32, operand: Operand) -> Val {
        self.registers[operand.index() + if operand.is_constant() { 0 } else { base as usize }]
    }

    #[inline(always)]
    fn set_pc(&mut self, pc: usize) {
        if let Some(frame) = self.frames.last_mut() {
            frame.pc = pc as u32;
        }
    }

    /// Runs until the innermost frame, which is an entry, returns.
    pub(crate) fn interpret(&mut self, observer: &mut dyn Observer) -> Flow<Results> {
        let (code, depth) = (self.code.clone(), self.frames.len());
        loop {
            match self.run_frame(&code, observer, depth) {
                Ok(Leave::Switch) => {}
                Ok(Leave::Return(results)) => return Ok(results),
                Err(_) if matches!(self.ending, Some(Ending::Jump)) && self.frames.len() >= depth => {
                    self.ending = None
                }
                Err(halt) => return Err(halt),
            }
        }
    }

    fn run_frame(&mut self, code: &Code, observer: &mut dyn Observer, entry_depth: usize) -> Flow<Leave> {
        let Some(&Frame { function, base, pc, first_slot, is_followed, .. }) = self.frames.last() else {
            return Ok(Leave::Return(Results::new()));
        };
        let Some(body) = &code.function(function).body else {
            return Err(self.unsupported("a function without a body"));
        };
        let (mut pc, is_recorded) = (pc as usize, self.recorder.is_on());
        let is_followed = is_followed && is_recorded;
        let is_careful = is_followed || self.watch.sabotage.is_some();
        let is_watched = self.watcher.is_within_call();
        loop {
            let (instruction, site) = (&body.instructions[pc], body.sites[pc]);
            self.cost += 1;
            let target = match *instruction {
                Instruction::Cover => {
                    self.coverage.hit(site, true);
                    if is_watched {
                        self.watcher.note_statement(self.frames.len(), site);
                    }
                    pc += 1;
                    continue;
                }
                Instruction::Merge(index) => {
                    if self.snapshots.is_wanted && entry_depth == 1 {
                        self.set_pc(pc);
                        self.take_snapshot();
                    }
                    pc += 1;
                    if self.recorder.wants_merges() && entry_depth == 1 {
                        self.set_pc(pc - 1);
                        self.merge(body, index, observer)?;
                        if self.recorder.is_on() != is_recorded {
                            self.set_pc(pc);
                            return Ok(Leave::Switch);
                        }
                    }
                    continue;
                }
                Instruction::Jump(target) => target,
                Instruction::Branch { condition, then, otherwise } => {
                    let value = self.operand(base, condition);
                    if value.extra != 0 || is_followed {
                        self.set_pc(pc);
                        self.branch_on(base, condition, site, is_followed)?;
                    }
                    self.coverage.hit(site, value.bits != 0);
                    if value.bits != 0 { then } else { otherwise }
                }
                Instruction::Switch(index) => {
                    self.set_pc(pc);
                    self.switch(base, &body.switches[index as usize], is_followed)?
                }
                Instruction::Call(index) => {
                    self.set_pc(pc);
                    if self.cost >= self.vigil.next {
                        self.keep_watch(None)?;
                    }
                    if self.enter(&body.calls[index as usize], code)? {
                        return Ok(Leave::Switch);
                    }
                    pc += 1;
                    continue;
                }
                Instruction::Return { first, count } => {
                    self.set_pc(pc);
                    return self.leave(code, body, first, count, is_followed);
                }
                _ => {
                    if is_careful || !self.step_plainly(instruction, site, base, first_slot, is_recorded) {
                        self.set_pc(pc);
                        let instruction = self.sabotaged(*instruction, site);
                        if is_followed {
                            self.step_followed(&instruction, body, pc)?;
                        } else {
                            self.step(&instruction, body, site)?;
                        }
                    }
                    pc += 1;
                    continue;
                }
            };
            if target as usize <= pc && self.cost >= self.vigil.next {
                self.set_pc(pc);
                self.keep_watch(Some(target))?;
            }
            pc = target as usize;
        }
    }

    /// Does the commonest instructions on plain values, and says whether it did.
    #[inline(always)]
    fn step_plainly(
        &mut self,
        instruction: &Instruction,
        site: SiteId,
        base: u32,
        first_slot: ObjectId,
        is_recorded: bool,
    ) -> bool {
        let (to, bits) = match *instruction {
            Instruction::Copy { to, from } => {
                self.registers[(base + to) as usize] = self.operand(base, from);
                return true;
            }
            Instruction::Integer { op, width: width @ ..=64, overflow, to, a, b } => {
                let (a, b) = (self.operand(base, a), self.operand(base, b));
                let Some(bits) =
                    quickly(op, width, overflow, a.bits, b.bits).filter(|_| a.extra | b.extra == 0)
                else {
                    return false;
                };
                self.coverage.hit(site, true);
                (to, bits)
            }
            Instruction::Compare { relation, width: width @ ..=64, to, a, b } => {
                let (a, b) = (self.operand(base, a), self.operand(base, b));
                if a.extra | b.extra != 0 {
                    return false;
                }
                let holds = relation.holds(match relation.sign() {
                    Some(Sign::Signed) => extend(a.bits, width).cmp(&extend(b.bits, width)),
                    _ => a.bits.cmp(&b.bits),
                });
                self.cover_comparison(site, width, a, b, holds);
                (to, holds.into())
            }
            Instruction::Truncate { width: width @ ..=64, to, from }
                if self.operand(base, from).extra == 0 =>
            {
                (to, cut(self.operand(base, from).bits, width))
            }
            Instruction::Extend { sign, from_width, width: width @ ..=64, to, from }
                if self.operand(base, from).extra == 0 =>
            {
                let bits = self.operand(base, from).bits;
                (
                    to,
                    if sign == Sign::Signed {
                        cut(extend(bits, from_width).cast_unsigned(), width)
                    } else {
                        bits
                    },
                )
            }
            Instruction::Local { to, slot } => (to, ObjectId(first_slot.0 + slot).start().0),
            Instruction::Offset { to, base: pointer, index, scale } => {
                let (pointer, index) = (self.operand(base, pointer), self.operand(base, index));
                if pointer.extra | index.extra != 0 {
                    return false;
                }
                (to, moved(pointer.bits, index.bits.cast_signed(), scale))
            }
            Instruction::Narrow { to, base: pointer, size: 0 } if self.operand(base, pointer).extra == 0 => {
                (to, self.operand(base, pointer).bits)
            }
            Instruction::Load { size, to, address } if !is_recorded => {
                let address = self.operand(base, address);
                let Some(bits) = self.memory.load_plain(address.bits, size).filter(|_| address.extra == 0)
                else {
                    return false;
                };
                (to, bits)
            }
            Instruction::Store { size, is_pointer, address, value } if !is_recorded => {
                let (address, value) = (self.operand(base, address), self.operand(base, value));
                if is_pointer {
                    self.let_escape(value.bits);
                }
                return address.extra | value.extra == 0
                    && self.memory.store_plain(address.bits, size, value.bits);
            }
            Instruction::Check { condition, .. } => return self.operand(base, condition) == Val::new(1),
            _ => return false,
        };
        self.registers[(base + to) as usize] = Val::new(bits);
        true
    }

    #[inline(always)]
    fn cover_comparison(&mut self, site: SiteId, width: u8, a: Val, b: Val, holds: bool) {
        self.coverage.hit(site, holds);
        // How far apart two addresses are tells the mutator nothing, and differs between machines.
        if width < 64 || width == 64 && (a.bits | b.bits) >> 40 == 0 {
            self.coverage.compare(site, extend(a.bits, width), extend(b.bits, width));
        }
    }

    /// Does any instruction that leaves control alone.
    pub(crate) fn step(&mut self, instruction: &Instruction, body: &Body, site: SiteId) -> Flow<()> {
        let Some(&Frame { function, base, first_slot, .. }) = self.frames.last() else { return Ok(()) };
        let get = |machine: &Machine, operand| machine.operand(base, operand);
        let (to, value) = match *instruction {
            Instruction::Copy { to, from } => (to, get(self, from)),
            Instruction::Integer { op, width, overflow, to, a, b } => {
                self.coverage.hit(site, true);
                (to, self.integer(op, width, overflow, get(self, a), get(self, b))?)
            }
            Instruction::Overflows { op, width, sign, to, a, b } => {
                (to, self.overflows(op, width, sign, get(self, a), get(self, b))?)
            }
            Instruction::Compare { relation, width, to, a, b } => {
                let result = self.compare(relation, width, get(self, a), get(self, b))?;
                self.cover_comparison(site, width, get(self, a), get(self, b), result.bits != 0);
                (to, result)
            }
            Instruction::Truncate { width, to, from } => {
                (to, self.resize(get(self, from), 128, width, Sign::Unsigned))
            }
            Instruction::Extend { sign, from_width, width, to, from } => {
                (to, self.resize(get(self, from), from_width, width, sign))
            }
            Instruction::Float { op, kind, to, a, b } => {
                self.coverage.hit(site, true);
                (to, self.float(op, kind, get(self, a), get(self, b))?)
            }
            Instruction::FloatCompare { orders, kind, to, a, b } => {
                let result = self.compare_floats(orders, kind, get(self, a), get(self, b))?;
                self.coverage.hit(site, result.bits != 0);
                (to, result)
            }
            Instruction::Convert { source, result, to, from } => {
                (to, self.convert(source, result, get(self, from))?)
            }
            Instruction::Select { to, condition, then, otherwise } => {
                let (condition, then, otherwise) =
                    (get(self, condition), get(self, then), get(self, otherwise));
                self.require_defined(condition)?;
                let width = body.widths[to as usize];
                (
                    to,
                    match self.symbolic_word(condition, 1) {
                        Some(word) => {
                            let condition = word.is_nonzero(&mut self.arena);
                            self.choose(condition, then, otherwise, width)
                        }
                        None if condition.bits != 0 => then,
                        None => otherwise,
                    },
                )
            }
            Instruction::Local { to, slot } => (to, ObjectId(first_slot.0 + slot).start().into()),
            Instruction::Begin(slot) => {
                self.begin_slot(function, first_slot, slot, body.slots[slot as usize].size);
                return Ok(());
            }
            Instruction::End(slot) => {
                self.end_object(ObjectId(first_slot.0 + slot), Life::Expired);
                return Ok(());
            }
            Instruction::Allocate { to, count, item_size } => {
                let size = self.integer(
                    Arithmetic::Mul,
                    64,
                    Overflow::Wraps,
                    get(self, count),
                    Val::new(item_size.into()),
                )?;
                (to, self.allocate_on_stack(size)?)
            }
            Instruction::Offset { to, base, index, scale } => {
                (to, self.offset(get(self, base), get(self, index), scale)?)
            }
            Instruction::Narrow { to, base, size } => (to, self.narrow_pointer(get(self, base), size)),
            Instruction::Load { size, to, address } => (to, self.load(get(self, address), size)?),
            Instruction::Store { size, is_pointer, address, value } => {
                if is_pointer {
                    self.let_escape(get(self, value).bits);
                }
                return self.store(get(self, address), size, get(self, value));
            }
            Instruction::Check { condition, kind, message } => {
                let value = get(self, condition);
                self.require_defined(value)?;
                let condition = self.word(value, 1).is_nonzero(&mut self.arena);
                if self.verify(condition, value.bits != 0, kind) {
                    return Ok(());
                }
                return Err(self.fail(kind, self.code.texts[message as usize].clone()));
            }
            Instruction::Unsupported(what) => {
                return Err(self.unsupported(&self.code.texts[what as usize].clone()));
            }
            _ => {
                return Err(self
                    .fail(FindingKind::Crash, "comes to a place that is marked as unreachable".to_owned()));
            }
        };
        self.registers[(base + to) as usize] = value;
        Ok(())
    }

    /// The instruction with a neighbouring operator, if it is the one that is to compute wrongly.
    fn sabotaged(&self, mut instruction: Instruction, site: SiteId) -> Instruction {
        if self.watch.sabotage != Some(site) {
            return instruction;
        }
        match &mut instruction {
            Instruction::Integer { op, overflow, .. } => {
                *overflow = Overflow::Wraps;
                *op = match *op {
                    Arithmetic::Add => Arithmetic::Sub,
                    Arithmetic::Sub | Arithmetic::Mul => Arithmetic::Add,
                    Arithmetic::Div(_) => Arithmetic::Mul,
                    Arithmetic::Rem(sign) => Arithmetic::Div(sign),
                    Arithmetic::And => Arithmetic::Or,
                    Arithmetic::Or | Arithmetic::Xor => Arithmetic::And,
                    Arithmetic::Shl => Arithmetic::Shr(Sign::Unsigned),
                    Arithmetic::Shr(_) => Arithmetic::Shl,
                };
            }
            Instruction::Compare { relation, .. } => {
                *relation = match *relation {
                    Relation::Equal => Relation::NotEqual,
                    Relation::NotEqual => Relation::Equal,
                    Relation::Less(sign) => Relation::AtMost(sign),
                    Relation::AtMost(sign) => Relation::Less(sign),
                    Relation::Greater(sign) => Relation::AtLeast(sign),
                    Relation::AtLeast(sign) => Relation::Greater(sign),
                };
            }
            Instruction::Float { op, .. } => {
                use pathcomb_c_code::FloatOp::{Add, Mul, Sub};
                *op = if *op == Add {
                    Sub
                } else if matches!(*op, Sub | Mul) {
                    Add
                } else {
                    Mul
                };
            }
            Instruction::FloatCompare { orders, .. } => orders.0 ^= pathcomb_c_code::Orders::EQUAL,
            _ => {}
        }
        instruction
    }

    fn branch_kind(&self, site: SiteId) -> BranchKind {
        match self.code.sites.get(site.index()).map(|site| site.kind) {
            Some(SiteKind::Branch | SiteKind::Condition) => BranchKind::Code,
            _ => BranchKind::Model,
        }
    }

    fn branch_on(&mut self, base: u32, condition: Operand, site: SiteId, is_followed: bool) -> Flow<()> {
        let value = self.operand(base, condition);
        let shadow = if is_followed { self.shadow(base, condition, 1) } else { Shadow::FIXED };
        self.require_defined(value)?;
        self.expect_flag(shadow);
        if let Some(word) = self.symbolic_word(value, 1) {
            let condition = word.is_nonzero(&mut self.arena);
            self.decide(site, self.branch_kind(site), condition, value.bits != 0);
        }
        self.recorder.conclude(&mut self.arena, value.bits != 0, None);
        Ok(())
    }

    fn switch(&mut self, base: u32, switch: &Switch, is_followed: bool) -> Flow<u32> {
        let value = self.operand(base, switch.value);
        if is_followed {
            let shadow = self.shadow(base, switch.value, switch.width);
            self.pin(value, switch.width, shadow);
        }
        self.require_defined(value)?;
        let word = self.symbolic_word(value, switch.width);
        for (labels, site, target) in &switch.cases {
            let is_taken = labels.contains(&value.bits);
            if let Some(word) = word {
                let is_label = |&label: &u64| {
                    let label = Word::constant(&mut self.arena, label.into(), switch.width);
                    word.compare(&mut self.arena, Relation::Equal, label)
                };
                let matches: Vec<_> = labels.iter().map(is_label).collect();
                let condition = self.arena.any(&matches);
                self.decide(*site, self.branch_kind(*site), condition, is_taken);
            }
            self.coverage.hit(*site, is_taken);
            if let Some(&label) = labels.first().filter(|_| switch.width <= 64) {
                self.coverage.compare(*site, extend(value.bits, switch.width), extend(label, switch.width));
            }
            if is_taken {
                return Ok(*target);
            }
        }
        Ok(switch.default)
    }

    fn leave(
        &mut self,
        code: &Code,
        body: &Body,
        first: Operand,
        count: u32,
        is_followed: bool,
    ) -> Flow<Leave> {
        let base = self.frames.last().map_or(0, |frame| frame.base);
        let mut results: SmallVec<[(Val, u8, Shadow); 2]> = SmallVec::new();
        for index in 0..count {
            let operand = first.as_register().map_or(first, |register| Operand::register(register + index));
            let width = operand.as_register().map_or(128, |register| body.widths[register as usize]);
            let shadow = if is_followed { self.shadow(base, operand, width) } else { Shadow::FIXED };
            results.push((self.operand(base, operand), width, shadow));
            self.let_escape(self.operand(base, operand).bits);
        }
        if self.watcher.is_within_call() {
            self.leave_watched(body, &results)?;
        }
        let is_entry = self.pop_frame(body).is_none_or(|frame| frame.is_entry);
        let Some(caller) = self.frames.last_mut().filter(|_| !is_entry) else {
            // What the call under test returns matters only where it keeps a block from being lost.
            let matters = !self.frames.is_empty() || self.memory.ledger.open_blocks > 0;
            results
                .iter()
                .filter(|_| matters)
                .for_each(|&(value, width, shadow)| self.pin(value, width, shadow));
            return Ok(Leave::Return(results.iter().map(|&(value, ..)| value).collect()));
        };
        let (base, pc) = (caller.base, caller.pc as usize);
        caller.pc += 1;
        if let Some(body) = &code.function(caller.function).body
            && let Instruction::Call(index) = body.instructions[pc]
        {
            let call = &body.calls[index as usize];
            for index in 0..call.result_count {
                let wanted = body.widths[(call.result + index) as usize];
                let undefined =
                    (Val { bits: 0, extra: crate::value::Extras::UNDEFINED }, wanted, Shadow::FIXED);
                let (value, width, mut shadow) = results.get(index as usize).copied().unwrap_or(undefined);
                if width != wanted {
                    self.pin(value, width, std::mem::replace(&mut shadow, Shadow::FIXED));
                }
                let value = self.fit(value, wanted);
                self.assign((base + call.result + index) as usize, value, shadow);
            }
        }
        Ok(Leave::Switch)
    }
}
