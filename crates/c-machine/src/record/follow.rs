//! The shadows of an instruction's results, and the guards that it relies on.

use pathcomb_c_code::{Address, Body, Instruction, ObjectId, Operand, Overflow};
use pathcomb_model::pruning::{Note, Reading};
use pathcomb_model::{FindingKind, SiteId};
use pathcomb_term::{Span, Term};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word, fits, relate, ring};
use smallvec::SmallVec;

use super::location::{Location, number};
use super::writes::{LooseStore, Piece, Written};
use super::{CROWDED, Shadow};
use crate::memory::{Access, Kind};
use crate::value::Symbol;
use crate::{Flow, Machine, Val};

const MAX_LOOSE_STORES: usize = 8;
/// An address this near an object is in its window.
const WINDOW: i128 = 1 << 37;

#[derive(Clone, Copy)]
struct Input {
    value: Val,
    width: u8,
    shadow: Shadow,
}

/// A number over the state, and what it is in this run, over inputs.
#[derive(Clone, Copy)]
struct Linear {
    term: Term,
    premise: Term,
    own: Term,
}

/// The operands of an instruction with their widths, and where its result goes.
fn parts(instruction: &Instruction, body: &Body) -> (SmallVec<[(Operand, u8); 3]>, Option<u32>) {
    use Instruction::*;
    let width_of =
        |operand: Operand| operand.as_register().map_or(128, |register| body.widths[register as usize]);
    let (operands, to): (&[(Operand, u8)], _) = match *instruction {
        Integer { width, to, a, b, .. }
        | Overflows { width, to, a, b, .. }
        | Compare { width, to, a, b, .. } => (&[(a, width), (b, width)], Some(to)),
        Float { kind, to, a, b, .. } | FloatCompare { kind, to, a, b, .. } => {
            (&[(a, kind.width()), (b, kind.width())], Some(to))
        }
        Copy { to, from }
        | Truncate { to, from, .. }
        | Extend { to, from, .. }
        | Convert { to, from, .. } => (&[(from, width_of(from))], Some(to)),
        Select { to, condition, then, otherwise } => (
            &[(condition, 1), (then, body.widths[to as usize]), (otherwise, body.widths[to as usize])],
            Some(to),
        ),
        Local { to, .. } => (&[], Some(to)),
        Allocate { to, count: from, .. } | Narrow { to, base: from, .. } | Load { to, address: from, .. } => {
            (&[(from, 64)], Some(to))
        }
        Offset { to, base, index, .. } => (&[(base, 64), (index, 64)], Some(to)),
        Store { size, address, value, .. } => (&[(address, 64), (value, 8 * size)], None),
        Check { condition, .. } => (&[(condition, 1)], None),
        _ => (&[], None),
    };
    (SmallVec::from_slice(operands), to)
}

impl Machine {
    /// Does what [`Machine::step`] does, and records it.
    pub(crate) fn step_followed(&mut self, instruction: &Instruction, body: &Body, pc: usize) -> Flow<()> {
        let (site, base) = (body.sites[pc], self.frames.last().map_or(0, |frame| frame.base));
        if !self.recorder.is_on {
            return self.step(instruction, body, site);
        }
        let (operands, to) = parts(instruction, body);
        let input = |(operand, width)| Input {
            value: self.operand(base, operand),
            width,
            shadow: self.shadow(base, operand, width),
        };
        let mut inputs: SmallVec<[Input; 3]> = operands.into_iter().map(input).collect();
        let is_copy = matches!(instruction, Instruction::Copy { .. } | Instruction::Store { .. });
        let is_odd =
            |input: &Input| input.width > 64 || !is_copy && self.extras.of(input.value).undefined != 0;
        let is_free = body.is_dependent[pc] && self.recorder.segment.guards < CROWDED;
        if !is_free || inputs.iter().any(is_odd) {
            inputs.iter_mut().for_each(|input| self.settle_input(input));
        }
        let run = |machine: &mut Machine| {
            machine.step(instruction, body, site)?;
            Ok(to.map_or(Val::ZERO, |to| machine.registers[(base + to) as usize]))
        };
        let width = to.map_or(0, |to| body.widths[to as usize]);
        let shadow = match (*instruction, &mut inputs[..]) {
            (Instruction::Load { size, to, .. }, [address]) => {
                let (value, shadow) = self.follow_load(address, size, site)?;
                self.registers[(base + to) as usize] = value;
                shadow
            }
            (Instruction::Store { size, .. }, [address, value]) => {
                return self.follow_store(address, value, size, site, run);
            }
            (_, inputs) if inputs.iter().all(|input| input.shadow == Shadow::FIXED) => {
                run(self).map(|_| Shadow::FIXED)?
            }
            (Instruction::Copy { .. }, [from]) => run(self).map(|_| from.shadow)?,
            (Instruction::Check { kind, .. }, [flag]) => {
                self.expect_flag(flag.shadow);
                let result = run(self);
                self.recorder.conclude(&mut self.arena, result.is_ok(), Some((site, kind)));
                return result.map(drop);
            }
            (Instruction::Integer { op, overflow, .. }, [a, b]) => {
                self.follow_integer(op, overflow, [a, b], site, run)?
            }
            (Instruction::Compare { relation, .. }, [a, b]) => {
                self.follow_comparison(relation, [a, b], run)?
            }
            (Instruction::Truncate { .. }, [from]) => {
                let linear = self.congruent(from);
                let result = run(self)?;
                self.result_shadow(Some(linear), result, width, &[*from])
            }
            (Instruction::Extend { sign, .. }, [from]) if width <= 64 => match self.exact(from, sign) {
                Some(linear) => {
                    run(self).map(|result| self.result_shadow(Some(linear), result, width, &[*from]))?
                }
                None => self.follow_lazily(&mut [from], run)?,
            },
            (Instruction::Offset { scale, .. }, [pointer, index]) => {
                self.follow_offset(pointer, index, scale, run)?
            }
            (Instruction::Select { .. }, [flag, then, otherwise]) if self.known(flag.value).is_some() => {
                if self.form(then.value, width) != self.form(otherwise.value, width) {
                    self.settle_input(flag);
                }
                let (chosen, is_same) = (
                    if flag.value.bits != 0 { then } else { otherwise },
                    self.pin_condition(flag.value, 1, flag.shadow),
                );
                run(self)?;
                Shadow { premise: self.arena.and(chosen.shadow.premise, is_same), ..chosen.shadow }
            }
            (Instruction::Allocate { .. } | Instruction::Narrow { size: 1.., .. }, [input]) => {
                self.settle_input(input);
                run(self).map(|_| Shadow::FIXED)?
            }
            (Instruction::Narrow { .. }, [pointer]) => run(self).map(|_| pointer.shadow)?,
            (_, inputs) => self.follow_lazily(&mut inputs.iter_mut().collect::<SmallVec<[_; 3]>>(), run)?,
        };
        if let Some(index) = to.map(|to| (base + to) as usize) {
            self.assign(index, self.registers[index], shadow);
        }
        Ok(())
    }

    fn settle_input(&mut self, input: &mut Input) {
        self.pin(input.value, input.width, std::mem::replace(&mut input.shadow, Shadow::FIXED));
    }

    /// For an operation that cannot fail on concrete operands.
    fn follow_lazily(
        &mut self,
        inputs: &mut [&mut Input],
        run: impl FnOnce(&mut Machine) -> Flow<Val>,
    ) -> Flow<Shadow> {
        if inputs.iter().any(|input| self.symbol(input.value).is_some()) {
            inputs.iter_mut().for_each(|input| self.settle_input(input));
        }
        let inputs: SmallVec<[Input; 3]> = inputs.iter().map(|input| **input).collect();
        run(self).map(|_| self.lazily(&inputs))
    }

    fn lazily(&mut self, inputs: &[Input]) -> Shadow {
        let pin = |input: &Input| self.pin_condition(input.value, input.width, input.shadow);
        let pins: SmallVec<[Term; 3]> = inputs.iter().map(pin).collect();
        Shadow { term: None, premise: self.arena.all(&pins) }
    }

    /// A term that is equal to a value modulo its width.
    fn congruent(&mut self, input: &Input) -> Linear {
        let own = self.reading(input.value, input.width).term(&mut self.arena);
        Linear { term: input.shadow.term.unwrap_or(own), premise: input.shadow.premise, own }
    }

    /// The value itself in one reading, for the states in which it wraps as it does in this one.
    fn exact(&mut self, input: &Input, sign: Sign) -> Option<Linear> {
        let (Linear { term, premise, own }, width) = (self.congruent(input), input.width);
        let word = match self.steady_word(input.value) {
            None if self.symbol(input.value).is_some() => return None,
            word => word.unwrap_or(Word::wrapping(own, width)),
        };
        if input.shadow.term.is_none() {
            let own = word.value(&mut self.arena, sign);
            return Some(Linear { term: own, premise, own });
        }
        let shift = word.shift(&mut self.arena, sign)?;
        let (term, own) = (self.arena.offset(term, shift), self.arena.offset(own, shift));
        let span = self.arena.span(term);
        let range = fits(&mut self.arena, term, span, sign, width);
        Some(Linear { term, premise: self.arena.and(premise, range), own })
    }

    fn combine(&mut self, op: Arithmetic, a: Linear, b: Linear) -> Linear {
        let (term, own) =
            (ring(&mut self.arena, op, a.term, b.term), ring(&mut self.arena, op, a.own, b.own));
        Linear { term, premise: self.arena.and(a.premise, b.premise), own }
    }

    /// The shadow of a result that `linear` is congruent to, if in this run they differ by a constant.
    fn result_shadow(&mut self, linear: Option<Linear>, result: Val, width: u8, inputs: &[Input]) -> Shadow {
        let own = self.reading(result, width).term(&mut self.arena);
        let shift = linear.and_then(|linear| {
            let difference = self.arena.sub(own, linear.own);
            self.arena.as_i128(difference)
        });
        let has_floats =
            inputs.iter().any(|input| matches!(self.symbol(input.value), Some(Symbol::Float(_))));
        match linear
            .zip(shift)
            .filter(|_| !has_floats && inputs.iter().any(|input| input.shadow.term.is_some()))
        {
            Some((linear, shift)) => {
                Shadow { term: Some(self.arena.offset(linear.term, shift)), premise: linear.premise }
            }
            None => self.lazily(inputs),
        }
    }

    fn follow_integer(
        &mut self,
        op: Arithmetic,
        overflow: Overflow,
        [a, b]: [&mut Input; 2],
        site: SiteId,
        run: impl FnOnce(&mut Machine) -> Flow<Val>,
    ) -> Flow<Shadow> {
        let width = a.width;
        let is_constant = |machine: &Machine, input: &Input| {
            input.shadow.term.is_none() && machine.known(input.value).is_some()
        };
        if op == Arithmetic::Mul && !is_constant(self, a) && !is_constant(self, b) {
            self.settle_input(if self.known(b.value).is_some() { b } else { a });
        }
        let is_linear = matches!(op, Arithmetic::Add | Arithmetic::Sub)
            || op == Arithmetic::Mul && (is_constant(self, a) || is_constant(self, b));
        let operands = match overflow {
            _ if !is_linear => None,
            Overflow::Wraps => Some((self.congruent(a), self.congruent(b))),
            Overflow::Fails(sign) => self.exact(a, sign).zip(self.exact(b, sign)),
        };
        let Some((first, second)) = operands else {
            let is_logic = matches!(op, Arithmetic::And | Arithmetic::Or | Arithmetic::Xor);
            if !is_logic {
                self.settle_input(b);
            }
            // Minus one is the one divisor for which the dividend decides whether it fails.
            if !is_logic && (overflow != Overflow::Wraps || number(b.value.bits.into(), width) == -1) {
                self.settle_input(a);
            }
            return self.follow_lazily(&mut [a, b], run);
        };
        let linear = self.combine(op, first, second);
        if let Overflow::Fails(sign) = overflow {
            self.recorder.require(linear.premise);
            self.recorder.expected = Some(fits(&mut self.arena, linear.term, Span::ALL, sign, width));
        }
        let result = run(self);
        self.recorder.conclude(&mut self.arena, result.is_ok(), Some((site, FindingKind::Overflow)));
        Ok(self.result_shadow(Some(linear), result?, width, &[*a, *b]))
    }

    fn follow_comparison(
        &mut self,
        relation: Relation,
        [a, b]: [&mut Input; 2],
        run: impl FnOnce(&mut Machine) -> Flow<Val>,
    ) -> Flow<Shadow> {
        let signs = relation.sign().map_or([Sign::Signed, Sign::Unsigned], |sign| [sign; 2]);
        let has_terms = a.shadow.term.is_some() || b.shadow.term.is_some();
        let Some((first, second)) = signs
            .into_iter()
            .filter(|_| has_terms)
            .find_map(|sign| self.exact(a, sign).zip(self.exact(b, sign)))
        else {
            return self.follow_lazily(&mut [a, b], run);
        };
        run(self)?;
        let condition = relate(&mut self.arena, relation, first.term, second.term);
        let term = Word::from_condition(&mut self.arena, condition, 1).term;
        Ok(Shadow { term: Some(term), premise: self.arena.and(first.premise, second.premise) })
    }

    fn follow_offset(
        &mut self,
        pointer: &mut Input,
        index: &mut Input,
        scale: u32,
        run: impl FnOnce(&mut Machine) -> Flow<Val>,
    ) -> Flow<Shadow> {
        let is_symbolic = [&pointer, &index].iter().any(|input| self.symbol(input.value).is_some());
        if is_symbolic || index.shadow.term.is_some() {
            self.settle_input(pointer);
        }
        let Some(count) = self.exact(index, Sign::Signed).filter(|_| !is_symbolic) else {
            return self.follow_lazily(&mut [pointer, index], run);
        };
        let scale = self.arena.int(scale);
        let scale = Linear { term: scale, premise: Term::TRUE, own: scale };
        let (start, distance) = (self.congruent(pointer), self.combine(Arithmetic::Mul, count, scale));
        let (address, result) = (self.combine(Arithmetic::Add, start, distance), run(self)?);
        let is_moved_plainly = self.arena.as_i128(address.own) == Some(result.bits.cast_signed().into());
        Ok(self.result_shadow(is_moved_plainly.then_some(address), result, 64, &[*pointer, *index]))
    }

    /// The term of an address that is an index into a known object, with guards that keep it within bounds, or
    /// outside them. Any other address is pinned.
    fn keep_loose(
        &mut self,
        address: &mut Input,
        size: u8,
        access: Access,
        is_fit: bool,
        site: SiteId,
    ) -> Option<Term> {
        let (id, offset) = (Address(address.value.bits).object(), Address(address.value.bits).offset());
        // A pointer to a struct is pinned sooner or later anyway, unlike one that walks through an array.
        let is_index = |term: &Term| match self.arena.split_constant(*term).1 {
            0 => offset > 0,
            anchor => u64::try_from(anchor).is_ok_and(|anchor| Address(anchor).object() == id),
        };
        let is_concrete = self.known(address.value).is_some() && self.extras.of(address.value).undefined == 0;
        let is_near = i128::from(offset).abs() < WINDOW;
        let term = address
            .shadow
            .term
            .filter(is_index)
            .filter(|_| is_concrete && is_near && self.size_term(id).is_none());
        let place =
            term.and_then(|_| self.resolve(address.value).ok()).filter(|_| self.is_accessible(id, access));
        let limits = place.map(|place| self.limits(&place)).map(|(start, end)| start..=end - i64::from(size));
        let (Some(term), Some(limits)) = (term, limits.filter(|limits| is_fit || !limits.contains(&offset)))
        else {
            self.settle_input(address);
            return None;
        };
        let origin = i128::from(id.start().0);
        let is_near = self.arena.between(term, origin - WINDOW, origin + WINDOW);
        let is_inside = self.arena.between(
            term,
            origin + i128::from(*limits.start()),
            origin + i128::from(*limits.end()),
        );
        self.recorder.require(address.shadow.premise);
        self.recorder.require(is_near);
        self.recorder.expected = Some(is_inside);
        self.recorder.conclude(
            &mut self.arena,
            limits.contains(&offset),
            Some((site, FindingKind::OutOfBounds)),
        );
        Some(term)
    }

    fn follow_load(&mut self, address: &mut Input, size: u8, site: SiteId) -> Flow<(Val, Shadow)> {
        let id = Address(address.value.bits).object();
        let is_constant = self.memory.get(id).kind == Kind::Constant;
        let is_fit =
            address.shadow.term.is_some() && (is_constant || self.is_whole(id) && self.can_pin_whole(id));
        let loose = self.keep_loose(address, size, Access::Read, is_fit, site);
        if self.symbol(address.value).is_some() {
            return Ok((self.load(address.value, size)?, Shadow::FIXED));
        }
        let place = self.resolve(address.value)?;
        self.require(&place, u64::from(size).into(), Access::Read)?;
        let (offset, steps) = (place.offset as u64, self.steps.len());
        self.lay_out(id, offset + u64::from(size))?;
        let is_delicate = self.is_delicate(id, offset, size);
        let value = self.unrecorded_cell(id, offset, size)?;
        if is_delicate && self.steps.len() == steps {
            self.recorder.unknown();
        }
        let mut shadow =
            if self.recorder.is_on { self.cell_shadow(id, offset, size, value) } else { Shadow::FIXED };
        if let Some(term) = loose {
            let is_here = self.arena.is(term, address.value.bits);
            // Another cell may hold a pointer with bounds, or a float with a term, which matters only once it is used.
            shadow.premise = self.arena.and(shadow.premise, is_here);
            if self.form(value, 8 * size) != 0 {
                self.recorder.require(is_here);
            } else if !is_constant
                && !self.recorder.segment.writes.objects.get(&id).is_some_and(|log| log.is_renewed)
            {
                self.recorder.note(Note::Pin(Location::Whole(id).var(), Reading::Number(1)));
            }
        }
        Ok((value, shadow))
    }

    /// Whether an object that is whole now is so in any state that is pinned to have had it whole at the start.
    fn can_pin_whole(&self, id: ObjectId) -> bool {
        let log = self.recorder.segment.writes.objects.get(&id);
        log.is_none_or(|log| !log.is_spoilt && (log.is_renewed || log.is_plain() || !log.loose.is_empty()))
    }

    fn follow_store(
        &mut self,
        address: &mut Input,
        value: &mut Input,
        size: u8,
        site: SiteId,
        run: impl FnOnce(&mut Machine) -> Flow<Val>,
    ) -> Flow<()> {
        let (id, offset) =
            (Address(address.value.bits).object(), Address(address.value.bits).offset() as u64);
        let has_room = self
            .recorder
            .segment
            .writes
            .objects
            .get(&id)
            .is_none_or(|log| log.loose.len() < MAX_LOOSE_STORES);
        let is_fit = has_room && self.form(value.value, 8 * size) == 0;
        let loose = self.keep_loose(address, size, Access::Write, is_fit, site);
        if self.symbol(address.value).is_some() {
            self.settle_input(value);
            return run(self).map(drop);
        }
        let completes = loose.is_some()
            && self.peek(id, offset, size).is_none_or(|old| self.extras.of(old).undefined != 0);
        run(self)?;
        if !self.recorder.is_on || loose.is_none() && value.shadow == Shadow::FIXED {
            return Ok(());
        }
        let pin = self.pin_condition(value.value, value.width, value.shadow);
        let placement = loose.map_or(Term::TRUE, |term| self.arena.is(term, address.value.bits));
        let log = self.recorder.segment.writes.objects.entry(id).or_default();
        log.write(
            offset,
            Piece { size: size.into(), value: Written { shadow: value.shadow, pin }, placement },
        );
        log.loose.extend(loose.map(|address| LooseStore { address, offset, size: size.into() }));
        log.is_spoilt |= completes;
        Ok(())
    }
}
