//! Makes the blocks of a script in the machine's memory, and makes its calls.

use std::rc::Rc;

use pathcomb_c_code::{AbiPassing, CType, CTypeId, Code, Field, FunctionId, Overflow};
use pathcomb_c_machine::{Flow, Machine, Sign, Val, Word};
use pathcomb_model::{Case, Observer, Path};
use pathcomb_term::{Domain, Term};
use pathcomb_theory::word::{Arithmetic, Relation, relate};
use smallvec::SmallVec;

use crate::discover::kinds::Kinds;
use crate::plan::{Block, Contents, Datum, Invocation, Number, Plan, Script, Step, Units};

/// A script as far as it has been played.
pub struct Stage<'s> {
    pub machine: &'s mut Machine,
    pub code: &'s Code,
    pub plan: &'s Plan,
    pub script: &'s Script<'s>,
    case: &'s Case,
    /// The address of each block.
    pub blocks: SmallVec<[Val; 4]>,
    /// What each call returned: a scalar, or the address of a struct.
    pub results: SmallVec<[Val; 2]>,
}

impl<'s> Stage<'s> {
    pub(super) fn new(
        machine: &'s mut Machine,
        code: &'s Code,
        plan: &'s Plan,
        script: &'s Script<'s>,
        case: &'s Case,
    ) -> Stage<'s> {
        Stage { machine, code, plan, script, case, blocks: SmallVec::new(), results: SmallVec::new() }
    }

    pub(super) fn finished_calls(&self) -> usize {
        self.results.len()
    }

    pub(super) fn play(&mut self, observer: &mut dyn Observer, stops_short: bool) -> Flow<()> {
        for step in &self.script.steps[..self.script.steps.len() - usize::from(stops_short)] {
            match *step {
                Step::Make(block) => {
                    let address = self.make(&self.script.blocks[block])?;
                    self.blocks.push(address);
                }
                Step::Call(call) => {
                    let is_last = call + 1 == self.script.calls.len();
                    self.call(&self.script.calls[call], is_last.then_some(&mut *observer))?;
                }
            }
        }
        Ok(())
    }

    fn number(&mut self, number: &Number, width: u8) -> Val {
        match number.inputs[..] {
            [(var, value)] if value == number.value => self.machine.input(var, value, width),
            [_, _, ..] if self.machine.is_symbolic() => {
                let term = self.least(number);
                self.machine.lift(Word::exact(term, width, Sign::Unsigned))
            }
            _ => self.machine.wide(number.value.cast_unsigned() & u128::MAX >> (128 - width)),
        }
    }

    fn least(&mut self, number: &Number) -> Term {
        let mut least = None;
        for &(var, value) in &number.inputs {
            let (own, arena) = (self.machine.variable(var, value), self.machine.arena());
            least = Some(least.map_or(own, |least| {
                let is_less = relate(arena, Relation::Less(Sign::Signed), own, least);
                arena.ite(is_less, own, least)
            }));
        }
        least.unwrap_or_else(|| self.machine.arena().int(number.value))
    }

    fn item_size(&self, block: &Block<'_>) -> u64 {
        self.code.size_of(block.item).max(1)
    }

    fn make(&mut self, block: &Block<'_>) -> Flow<Val> {
        let (name, path, size) = (self.label(block), block.path, self.item_size(block));
        let address = match &block.contents {
            Contents::Text(units) if block.count.inputs.is_empty() => {
                let bytes: Vec<u8> = units.iter().map(|&unit| unit as u8).chain([0]).collect();
                let address =
                    self.machine.argument_object(&name, path, Val::new(bytes.len() as u64), true)?;
                self.machine.write_bytes(address, &bytes)?;
                address
            }
            Contents::Text(units) => self.machine.input_text(&name, path, units, size as u8)?,
            Contents::Bytes(bytes) if block.count.inputs.len() == 1 => {
                self.machine.input_bytes(&name, path, bytes)?
            }
            Contents::Bytes(bytes) => {
                let size = self.number(&block.count, 64);
                self.machine.input_prefix(&name, path, bytes, size)?
            }
            Contents::Stream(chunks) => return self.machine.input_file(path, chunks),
            Contents::Items(items) => {
                // Each number of items gets a path of its own.
                if self.machine.is_symbolic() && !block.count.inputs.is_empty() {
                    let count = self.least(&block.count);
                    self.machine.settle(count);
                }
                let address =
                    self.machine.argument_object(&name, path, Val::new(size * items.len() as u64), true)?;
                for (item, index) in items.iter().zip(0..) {
                    let place = self.machine.add(address, index * size as i64)?;
                    self.store(place, block.item, item)?;
                }
                let mut awaited = Vec::new();
                for (item, index) in items.iter().zip(0..).filter(|_| self.machine.is_symbolic()) {
                    self.awaited(block.item, item, index * size, &mut awaited);
                }
                self.watch(address, awaited)?;
                address
            }
            Contents::Uninitialised | Contents::Zeros | Contents::TextInRoom(..) => {
                let count = self.number(&block.count, 64);
                let bytes = self.machine.scaled(count, size, 0);
                let address =
                    self.machine.argument_object(&name, path, bytes, block.contents == Contents::Zeros)?;
                if let Contents::TextInRoom(path, units) = block.contents {
                    let (text, length) = (
                        self.machine.input_text(&name, path, units, size as u8)?,
                        self.machine.input_length(path, units.len()),
                    );
                    let fits = self.machine.compare(Relation::Less(Sign::Unsigned), 64, length, count)?;
                    if !self.machine.is_nonzero(fits, 1) {
                        return Err(self.machine.reject());
                    }
                    let bytes = self.machine.scaled(length, size, size);
                    self.machine.copy(address, text, bytes)?;
                }
                address
            }
        };
        if block.is_guessed {
            self.machine.guess_size(address);
        }
        Ok(address)
    }

    /// How messages name it. A run that no one reads of needs no quotes.
    fn label(&self, block: &Block<'_>) -> Rc<str> {
        match self.machine.transcribes() {
            true if block.name.is_empty() => "an argument".into(),
            true => format!("`{}`", block.name).into(),
            false => block.name.clone(),
        }
    }

    /// The offset, size and path of each field in a datum whose choices wait until it is read.
    fn awaited(&self, ty: CTypeId, datum: &Datum<'_>, offset: u64, found: &mut Vec<(u64, u64, Path)>) {
        match (datum, self.code.plain(ty)) {
            (Datum::Record(members), _) => {
                for member in members {
                    let field = &self.code.fields(ty)[member.field];
                    let offset = offset + field.bit_offset / 8;
                    found.extend(member.awaited.map(|path| (offset, self.code.size_of(field.ty), path)));
                    self.awaited(field.ty, &member.datum, offset, found);
                }
            }
            (Datum::Items(items), &CType::Array { item, .. }) => {
                for (datum, index) in items.iter().zip(0..) {
                    self.awaited(item, datum, offset + index * self.code.size_of(item), found);
                }
            }
            _ => {}
        }
    }

    fn watch(&mut self, address: Val, awaited: Vec<(u64, u64, Path)>) -> Flow<()> {
        for (offset, size, path) in awaited {
            let place = self.machine.add(address, offset as i64)?;
            self.machine.touch_on_read(place, size, path);
        }
        Ok(())
    }

    /// Writes a datum into memory that holds zeros.
    fn store(&mut self, place: Val, ty: CTypeId, datum: &Datum<'_>) -> Flow<()> {
        let (code, size) = (self.code, self.code.size_of(ty));
        match (datum, code.plain(ty)) {
            (Datum::Zero, _) => {}
            (Datum::Record(members), _) => {
                for member in members {
                    let field = &code.fields(ty)[member.field];
                    let place = self.machine.add(place, (field.bit_offset / 8) as i64)?;
                    match field.bit_width {
                        Some(width) => self.store_bits(place, field, width, &member.datum)?,
                        None => self.store(place, field.ty, &member.datum)?,
                    }
                }
            }
            (Datum::Items(items), &CType::Array { item, .. }) => {
                for (datum, index) in items.iter().zip(0..) {
                    let place = self.machine.add(place, index * code.size_of(item) as i64)?;
                    self.store(place, item, datum)?;
                }
            }
            (&Datum::Characters { path, units, length, most }, _) => {
                self.store_characters(place, path, units, length, most)?
            }
            (&Datum::Held(block), CType::Record { .. }) => {
                self.machine.copy(place, self.blocks[block], Val::new(size))?
            }
            (_, plain) => {
                let size = if let CType::Float { kind, .. } = plain { kind.width() / 8 } else { size as u8 };
                let value = self.scalar(ty, datum)?;
                self.machine.store(place, size, value)?;
            }
        }
        Ok(())
    }

    fn store_bits(&mut self, place: Val, field: &Field, width: u8, datum: &Datum<'_>) -> Flow<()> {
        let Datum::Integer(number) = datum else { return Ok(()) };
        let shift = (field.bit_offset % 8) as u8;
        let (value, size) = (self.number(number, 64), (shift + width).div_ceil(8).min(8));
        let old = self.machine.load(place, size)?;
        let old = self.machine.resize(old, 8 * size, 64, Sign::Unsigned);
        let mut apply = |op, a, b| self.machine.integer(op, 64, Overflow::Wraps, a, b);
        let bits = apply(Arithmetic::And, value, Val::new(u64::MAX >> (64 - width.min(64))))?;
        let bits = apply(Arithmetic::Shl, bits, Val::new(shift.into()))?;
        let new = apply(Arithmetic::Or, old, bits)?;
        self.machine.store(place, size, new)
    }

    /// Each unit is its variable within the value's length, and zero past it.
    fn store_characters(
        &mut self,
        place: Val,
        path: Path,
        units: Units<'_>,
        length: usize,
        most: usize,
    ) -> Flow<()> {
        let (domain, known): (Domain, Vec<u8>) = match units {
            Units::Text(units) => (Domain::Letter, units.iter().map(|&unit| unit as u8).collect()),
            Units::Bytes(bytes) => (Domain::Byte, bytes.to_vec()),
        };
        if !self.machine.is_symbolic() {
            return self.machine.write_bytes(place, &known);
        }
        let length = self.machine.variable(path.length(), length as i128);
        for index in 0..most {
            let value = known.get(index).map_or(domain.simplest().into(), |&unit| unit.into());
            let (unit, arena) =
                (self.machine.variable(path.unit(index, domain), value), self.machine.arena());
            let (is_inside, zero) = (arena.at_least(length, index + 1), arena.int(0));
            let term = arena.ite(is_inside, unit, zero);
            let (value, place) = (
                self.machine.lift(Word::exact(term, 8, Sign::Unsigned)),
                self.machine.add(place, index as i64)?,
            );
            self.machine.store(place, 1, value)?;
        }
        Ok(())
    }

    /// The value of a datum that fits a register.
    pub fn scalar(&mut self, ty: CTypeId, datum: &Datum<'_>) -> Flow<Val> {
        Ok(match *datum {
            Datum::Integer(ref number) => {
                self.number(number, (8 * self.code.size_of(ty)).clamp(8, 128) as u8)
            }
            Datum::Float(path, value) => match self.code.plain(ty) {
                CType::Float { kind, .. } => self.machine.input_float(path, value, *kind),
                _ => Val::ZERO,
            },
            Datum::End(index) => {
                let block = &self.script.blocks[index];
                let count = self.number(&block.count, 64);
                self.machine.offset(self.blocks[index], count, self.item_size(block) as u32)?
            }
            Datum::Function(function) => function.address().into(),
            Datum::Stub(path, ref number) => {
                let result = self.number(number, 64);
                self.machine.stub(path, result)?
            }
            Datum::Address(_) | Datum::Held(_) | Datum::Result(_) => match self.live_pointer(datum) {
                Some(pointer) => pointer,
                None => return Err(self.machine.reject()),
            },
            Datum::Zero | Datum::Record(_) | Datum::Items(_) | Datum::Characters { .. } => Val::ZERO,
        })
    }

    /// None if it is null, or if an earlier call has freed what it points to.
    pub fn live_pointer(&mut self, datum: &Datum<'_>) -> Option<Val> {
        let pointer = match *datum {
            Datum::Address(block) => self.blocks[block],
            Datum::Result(call) => self.results[call],
            Datum::Held(block) => {
                self.machine
                    .inspect(self.blocks[block], 8)
                    .filter(|bytes| bytes.len() == 8 && !bytes.contains(&None))?;
                self.machine.load(self.blocks[block], 8).ok()?
            }
            _ => return None,
        };
        self.machine.is_alive(pointer).then_some(pointer)
    }

    fn call(&mut self, call: &Invocation<'_>, observer: Option<&mut (dyn Observer + '_)>) -> Flow<()> {
        let code = self.code;
        let Some(signature) = &code.function(call.function).signature else {
            return Err(self.machine.reject());
        };
        let mut registers: SmallVec<[Val; 6]> = SmallVec::new();
        let mut result = Val::ZERO;
        if code.record(signature.result).is_some() || signature.result_passing == AbiPassing::Memory {
            result = match call.result_into {
                Some(block) => self.blocks[block],
                None => self.machine.temporary(code.size_of(signature.result).next_multiple_of(8))?,
            };
            registers.extend((signature.result_passing == AbiPassing::Memory).then_some(result));
        }
        for (parameter, datum) in signature.parameters.iter().zip(&call.arguments) {
            if code.record(parameter.ty).is_none() {
                registers.push(self.scalar(parameter.ty, datum)?);
                continue;
            }
            let copy = self.machine.temporary(code.size_of(parameter.ty).next_multiple_of(8))?;
            self.store(copy, parameter.ty, datum)?;
            let mut awaited = Vec::new();
            self.awaited(parameter.ty, datum, 0, &mut awaited);
            self.watch(copy, awaited)?;
            let AbiPassing::Pieces(pieces) = &parameter.passing else {
                registers.push(copy);
                continue;
            };
            for &(offset, width) in pieces {
                let place = self.machine.add(copy, offset.into())?;
                registers.push(self.machine.load(place, width.div_ceil(8))?);
            }
        }
        let is_last = observer.is_some();
        let returned = match observer {
            Some(observer) => self.machine.resume_or_call(
                Some(self.case),
                call.function.address().into(),
                &registers,
                observer,
            )?,
            None => self.machine.call(call.function.address().into(), &registers)?,
        };
        match &signature.result_passing {
            AbiPassing::Pieces(pieces) if code.record(signature.result).is_some() => {
                let size = code.size_of(signature.result);
                for (&(offset, width), value) in pieces.iter().zip(returned) {
                    let (place, room) =
                        (self.machine.add(result, offset.into())?, size.saturating_sub(offset.into()));
                    self.machine.store(place, width.div_ceil(8).min(room.min(16) as u8), value)?;
                }
            }
            AbiPassing::Pieces(_) => result = returned.first().copied().unwrap_or(Val::ZERO),
            AbiPassing::Memory => {}
        }
        if !is_last && let Some(success) = call.product.as_ref().and_then(|(product, _)| product.success) {
            self.require_status(call.function, result, success)?;
        }
        self.results.push(result);
        Ok(())
    }

    fn require_status(&mut self, function: FunctionId, status: Val, success: i128) -> Flow<()> {
        let passing = self.code.function(function).signature.as_ref().map(|it| &it.result_passing);
        let Some(AbiPassing::Pieces(pieces)) = passing else { return Ok(()) };
        let width = pieces.first().map_or(32, |&(_, width)| width);
        if self.machine.is_nonzero(status, width) == (success != 0) {
            Ok(())
        } else {
            Err(self.machine.reject())
        }
    }
}
