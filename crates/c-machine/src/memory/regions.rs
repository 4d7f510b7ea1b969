//! Many bytes at once: copying, filling, and moving them in and out of a model.

use pathcomb_c_code::ObjectId;
use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Relation, Sign, Word, relate};
use pathcomb_theory::{Offset, Text};

use super::{Access, Kind, Length, Life, Mark, Place, Rest};
use crate::{Flow, Machine, Val};

/// A length with a term that may be greater is split until it is known.
const MAX_CHOICES: u64 = 256;

/// Characters or bytes, each read as unsigned.
#[derive(Clone)]
pub enum Units {
    Known(Vec<u32>),
    /// It is bounded.
    Symbolic(Text),
}

impl Units {
    pub fn of_bytes(bytes: &[u8]) -> Units {
        Units::Known(bytes.iter().map(|&byte| byte.into()).collect())
    }

    pub fn text(&self, arena: &mut Arena) -> Text {
        match self {
            Units::Known(units) => Text::constant(arena, units.iter().copied()),
            Units::Symbolic(text) => text.clone(),
        }
    }
}

impl Machine {
    /// How many units there are, at 64 bits.
    pub fn count(&mut self, units: &Units) -> Val {
        match units {
            Units::Known(units) => Val::new(units.len() as u64),
            Units::Symbolic(text) => self.lift(Word::exact(text.len().term(), 64, Sign::Unsigned)),
        }
    }

    /// The units as they are in this run, for a message or a transcript. They must not steer anything.
    pub fn evaluate_units(&mut self, units: &Units) -> Vec<u32> {
        let text = match units {
            Units::Known(units) => return units.clone(),
            Units::Symbolic(text) => text,
        };
        let unit = |index| {
            let term = text.unit(&mut self.arena, index);
            self.evaluate(term) as u32
        };
        let length = text.len().term();
        let mut all: Vec<u32> = (0..text.capacity().unwrap_or(0)).map(unit).collect();
        all.truncate(self.evaluate(length) as usize);
        all
    }

    /// The units, for an operation that has no model over terms. The search will not try others.
    pub fn concretise_units(&mut self, units: &Units, operation: &str) -> Vec<u32> {
        let known = self.evaluate_units(units);
        if let Units::Symbolic(text) = units {
            let constant = Text::constant(&mut self.arena, known.iter().copied());
            let condition = text.equals(&mut self.arena, &constant);
            self.assume(condition, operation);
        }
        known
    }

    /// A checked place with one offset. None if nothing is to be accessed there.
    fn region(&mut self, pointer: Val, length: Length, access: Access) -> Flow<Option<Place>> {
        if length.term.is_none() && length.value == 0 {
            return Ok(None);
        }
        let mut place = self.resolve(pointer)?;
        self.require(&place, length, access)?;
        let may_be_outside = place.term.is_some() || place.offset < 0;
        let is_empty = may_be_outside && length.term.is_some_and(|term| !self.exceeds(term, 0));
        if is_empty || !self.is_accessible(place.object, access) {
            return Ok(None);
        }
        self.fix(&mut place);
        Ok(Some(place))
    }

    fn exceeds(&mut self, term: Term, limit: u64) -> bool {
        let condition = self.is_beyond(term, limit);
        self.branch_on_size(condition)
    }

    fn is_beyond(&mut self, term: Term, limit: u64) -> Term {
        let limit = self.arena.int(limit);
        relate(&mut self.arena, Relation::Greater(Sign::Signed), term, limit)
    }

    /// How many bytes a checked length may have at these places. It loses its term if that is too many.
    fn capacity(&mut self, length: &mut Length, places: &[&Place]) -> u64 {
        let Some(term) = length.term.filter(|_| self.is_symbolic) else {
            length.term = None;
            return length.value;
        };
        let room = |place: &&Place| self.limits(place).1.saturating_sub(place.offset).max(0) as u64;
        let room = places.iter().map(room).min().unwrap_or(0);
        let capacity =
            if room <= 64 { self.span(term).high.clamp(0, room.into()) as u64 } else { self.bound(term) };
        if capacity.min(room) <= MAX_CHOICES {
            return capacity.min(room);
        }
        self.settle_length(length)
    }

    fn settle_length(&mut self, length: &mut Length) -> u64 {
        if let Some(term) = length.term.take() {
            self.settle(term);
        }
        length.value
    }

    /// The size of the items in which a length is counted, as far as its term shows.
    fn grain(&mut self, length: Length) -> u8 {
        length.term.map_or(1, |term| 1 << self.arena.span(term).zeros.min(3))
    }

    /// Whether the cells can be mixed with others of this size. Pointers and the parts of floats cannot.
    fn can_mix(&mut self, place: &Place, capacity: u64, grain: u8) -> Flow<bool> {
        let (id, start) = (place.object, place.offset as u64);
        self.lay_out(id, start + capacity)?;
        self.pin_region(id, start, capacity)?;
        let object = self.memory.get(id);
        let words =
            object.bytes[(start as usize).next_multiple_of(8).min(object.bytes.len())..].chunks_exact(8);
        let is_pointer = |bytes: &[u8]| {
            bytes.try_into().is_ok_and(|bytes| self.memory.is_address(u64::from_le_bytes(bytes)))
        };
        let is_plain =
            |index: usize| object.plain((start as usize).next_multiple_of(8) + 8 * index, 8).is_some();
        let mut words = words.take(capacity as usize / 8).enumerate();
        Ok(!words.any(|(index, bytes)| is_plain(index) && is_pointer(bytes))
            && !(0..capacity / u64::from(grain))
                .any(|index| self.is_delicate(id, start + index * u64::from(grain), grain)))
    }

    /// Writes each value that starts before the length.
    fn put_within(&mut self, place: &Place, length: Term, values: &[Val], size: u8) -> Flow<()> {
        for (&value, distance) in values.iter().zip((0..).step_by(size.into())) {
            let (offset, is_written) = (place.offset as u64 + distance, self.is_beyond(length, distance));
            let old = self.cell(place.object, offset, size)?;
            let new = self.choose(is_written, value, old, 8 * size);
            self.put(place.object, offset, size, new)?;
        }
        Ok(())
    }

    /// `memmove`.
    pub fn copy(&mut self, destination: Val, source: Val, size: Val) -> Flow<()> {
        let mut length = self.length(size, 1)?;
        let from = self.region(source, length, Access::Read)?;
        let (Some(from), Some(to)) = (from, self.region(destination, length, Access::Write)?) else {
            return Ok(());
        };
        let (grain, mut count) = (self.grain(length), self.capacity(&mut length, &[&from, &to]));
        if let Some(term) = length.term {
            if self.can_mix(&from, count, grain)? && self.can_mix(&to, count, grain)? {
                let offsets =
                    (0..count / u64::from(grain)).map(|index| from.offset as u64 + index * u64::from(grain));
                let values: Vec<Val> =
                    offsets.map(|offset| self.cell(from.object, offset, grain)).collect::<Flow<_>>()?;
                return self.put_within(&to, term, &values, grain);
            }
            count = self.settle_length(&mut length);
        }
        self.copy_cells((to.object, to.offset as u64), (from.object, from.offset as u64), count)
    }

    pub(super) fn copy_cells(&mut self, to: (ObjectId, u64), from: (ObjectId, u64), count: u64) -> Flow<()> {
        self.lay_out(from.0, from.1 + count)?;
        self.touch(from.0, from.1, count);
        self.pin_region(from.0, from.1, count)?;
        let (source, range) = (self.memory.get(from.0), from.1 as usize..(from.1 + count) as usize);
        let (bytes, marks) = (source.bytes[range.clone()].to_vec(), source.marks[range].to_vec());
        self.prepare_write(to.0, to.1, count)?;
        let (target, range) = (self.memory.peek_mut(to.0), to.1 as usize..(to.1 + count) as usize);
        target.bytes[range.clone()].copy_from_slice(&bytes);
        target.marks[range].copy_from_slice(&marks);
        if self.recorder.is_on() && marks.iter().any(|mark| self.extras.get(mark.extra()).undefined != 0) {
            self.recorder.spoil(to.0);
        }
        self.charge(count as usize / 16);
        Ok(())
    }

    /// `memset`, for `count` units of `unit` bytes.
    pub fn fill(&mut self, destination: Val, value: Val, count: Val, unit: u8) -> Flow<()> {
        let mut length = self.length(count, unit)?;
        let Some(to) = self.region(destination, length, Access::Write)? else { return Ok(()) };
        let (value, object) = (self.fit(value, 8 * unit), self.memory.get(to.object));
        let byte = (value.extra == 0 && (unit == 1 || value.bits == 0)).then_some(value.bits as u8);
        let is_whole =
            length.term == self.size_term(to.object) && length.value == object.size && to.offset == 0;
        if let Some(byte) = byte.filter(|_| is_whole && (length.term.is_some() || length.value > 4096)) {
            let object = self.memory.change(to.object);
            let (kind, label, size, size_term) =
                (object.kind, object.label.clone(), object.size, object.size_term);
            object.renew(kind, label, size, size_term, Rest::Byte(byte));
            self.recorder.renewed(to.object);
            return Ok(());
        }
        let grain = if byte.is_some() { self.grain(length) } else { unit };
        let mut size = self.capacity(&mut length, &[&to]);
        if let Some(term) = length.term {
            if self.can_mix(&to, size, grain)? {
                let value =
                    byte.map_or(value, |byte| self.fit(Val::new(u64::from_le_bytes([byte; 8])), 8 * grain));
                return self.put_within(&to, term, &vec![value; (size / u64::from(grain)) as usize], grain);
            }
            size = self.settle_length(&mut length);
        }
        let start = to.offset as u64;
        self.charge(size as usize / 16);
        let Some(byte) = byte else {
            return (start..start + size)
                .step_by(unit.into())
                .try_for_each(|at| self.put(to.object, at, unit, value));
        };
        self.prepare_write(to.object, start, size)?;
        let (object, range) = (self.memory.peek_mut(to.object), start as usize..(start + size) as usize);
        object.bytes[range.clone()].fill(byte);
        object.marks[range].fill(Mark::PLAIN);
        Ok(())
    }

    /// Reads `count` units of `unit` bytes, all of which must have a value.
    pub fn read(&mut self, pointer: Val, count: Val, unit: u8) -> Flow<Units> {
        let mut length = self.length(count, unit)?;
        let Some(from) = self.region(pointer, length, Access::Read)? else {
            return Ok(Units::Known(Vec::new()));
        };
        let size = self.capacity(&mut length, &[&from]);
        self.lay_out(from.object, from.offset as u64 + size)?;
        self.charge(size as usize / 4);
        let mut values = Vec::with_capacity(size as usize);
        for distance in (0..size - size % u64::from(unit)).step_by(unit.into()) {
            let value = self.cell(from.object, from.offset as u64 + distance, unit)?;
            let extra = *self.extras.of(value);
            if extra.undefined != 0 {
                let is_read = length.term.map_or(Term::TRUE, |term| self.is_beyond(term, distance));
                let is_fine = self.arena.implies(is_read, extra.defined_if.unwrap_or(Term::FALSE));
                self.check_defined(Some(is_fine), extra.blame)?;
            }
            values.push(value);
        }
        if length.term.is_none() && values.iter().all(|&value| self.known(value).is_some()) {
            return Ok(Units::Known(values.iter().map(|value| value.bits as u32).collect()));
        }
        let units: Vec<Term> =
            values.iter().map(|&value| self.term(value, 8 * unit, Sign::Unsigned)).collect();
        let length = match length.term {
            Some(_) => Offset::new(self.term(count, 64, Sign::Unsigned), 0, Some(units.len())),
            None => Offset::constant(&mut self.arena, units.len()),
        };
        Ok(Units::Symbolic(Text::prefix_of(&mut self.arena, units, length)))
    }

    /// Writes units of `unit` bytes, and after them a zero if `is_terminated`.
    pub fn write(&mut self, pointer: Val, units: &Units, unit: u8, is_terminated: bool) -> Flow<()> {
        let count = self.count(units);
        let count = self.scaled(count, 1, is_terminated.into());
        let mut length = self.length(count, unit)?;
        let Some(to) = self.region(pointer, length, Access::Write)? else { return Ok(()) };
        let text = match units {
            Units::Symbolic(text) if self.is_symbolic => text,
            _ => {
                let known = self.evaluate_units(units).into_iter().chain(is_terminated.then_some(0));
                let bytes: Vec<u8> =
                    known.flat_map(|value| value.to_le_bytes().into_iter().take(unit.into())).collect();
                return self.put_bytes(&to, &bytes);
            }
        };
        let (room, capacity) = (self.limits(&to).1 - to.offset, text.capacity().unwrap_or(0));
        let mut count = (capacity + usize::from(is_terminated)).min(room as usize / usize::from(unit));
        if length.term.is_some() && !self.can_mix(&to, (count * usize::from(unit)) as u64, unit)? {
            count = (self.settle_length(&mut length) / u64::from(unit)) as usize;
        }
        let mut values = Vec::with_capacity(count);
        for index in 0..count {
            let zero = self.arena.int(0);
            let mut term = if index < capacity { text.unit(&mut self.arena, index) } else { zero };
            if is_terminated {
                let is_past = text.len().at_most(&mut self.arena, index);
                term = self.arena.ite(is_past, zero, term);
            }
            let word = Word::wrapping(term, 8 * unit).truncate(&mut self.arena, 8 * unit);
            values.push(self.lift(word));
        }
        let length = length.term.unwrap_or_else(|| self.arena.int(length.value));
        self.put_within(&to, length, &values, unit)
    }

    pub fn write_bytes(&mut self, pointer: Val, bytes: &[u8]) -> Flow<()> {
        let to = self.region(pointer, (bytes.len() as u64).into(), Access::Write)?;
        to.map_or(Ok(()), |to| self.put_bytes(&to, bytes))
    }

    fn put_bytes(&mut self, to: &Place, bytes: &[u8]) -> Flow<()> {
        self.prepare_write(to.object, to.offset as u64, bytes.len() as u64)?;
        let (object, start) = (self.memory.peek_mut(to.object), to.offset as usize);
        object.bytes[start..start + bytes.len()].copy_from_slice(bytes);
        object.marks[start..start + bytes.len()].fill(Mark::PLAIN);
        self.charge(bytes.len() / 8);
        Ok(())
    }

    /// The bytes from a pointer to the end of its object, and at most `most`, as they are in this run. One that has
    /// no value is None, and so is the whole where the pointer is to nothing alive. Nothing is checked or recorded,
    /// so they must not steer a run with terms.
    pub fn inspect(&mut self, pointer: Val, most: u64) -> Option<Vec<Option<u8>>> {
        let address = pathcomb_c_code::Address(pointer.bits);
        let (id, start) = (address.object(), u64::try_from(address.offset()).ok()?);
        let object = self.memory.get(id);
        if matches!(object.kind, Kind::Absent | Kind::Function | Kind::External) || object.life != Life::Alive
        {
            return None;
        }
        let end = start + object.size.checked_sub(start)?.min(most);
        self.lay_out(id, end).ok()?;
        let byte = |offset: u64| {
            let (object, offset) = (self.memory.get(id), offset as usize);
            let (byte, mark) = (object.bytes[offset], object.marks[offset]);
            let extra = *self.extras.get(mark.extra());
            let is_whole = extra.undefined >> (8 * mark.byte()) & 0xff == 0;
            (is_whole || extra.defined_if.is_some_and(|condition| self.holds(condition))).then_some(byte)
        };
        Some((start..end).map(byte).collect())
    }

    /// Whether an object is alive, small and free of pointers.
    pub(crate) fn is_plain_buffer(&mut self, id: ObjectId, most: u64) -> bool {
        let is_small = self.is_accessible(id, Access::Read) && self.memory.get(id).size <= most;
        is_small && self.pointers_in(id).is_empty()
    }

    pub(crate) fn export_object(&mut self, id: ObjectId, operation: &str) -> Flow<Vec<u8>> {
        let size = self.memory.get(id).size;
        if let Some(term) = self.size_term(id) {
            let is_this = self.arena.is(term, size);
            self.assume(is_this, operation);
        }
        let byte = |offset| {
            let value = self.cell(id, offset, 1)?;
            Ok(self.concretise(value, operation) as u8)
        };
        (0..size).map(byte).collect()
    }

    /// Takes back a buffer from a native call, which may have given every byte a value.
    pub(crate) fn import_object(&mut self, id: ObjectId, old: &[u8], new: &[u8]) -> Flow<()> {
        if self.memory.get(id).kind == Kind::Constant {
            return Ok(());
        }
        for (offset, (&old, &new)) in old.iter().zip(new).enumerate() {
            if old != new || self.extras.get(self.memory.get(id).marks[offset].extra()).undefined != 0 {
                self.put(id, offset as u64, 1, Val::new(new.into()))?;
            }
        }
        Ok(())
    }
}
