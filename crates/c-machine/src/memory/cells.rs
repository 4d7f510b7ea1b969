//! Values at known offsets in an object. Nothing here checks bounds.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_model::{Limit, Path, Step};
use pathcomb_term::{Domain, Sort, Term};
use pathcomb_theory::word::{Sign, Word};
use smallvec::SmallVec;

use super::{MAX_EXTENT, MAX_LAID_OUT, Mark, Rest};
use crate::value::{Blame, Extra, Extras, Symbol, mask};
use crate::{Flow, Machine, Val};

/// An object of up to this size is laid out at once.
const EAGER: u64 = 256;

impl Machine {
    /// Makes sure that the object has bytes and marks up to `end`.
    #[inline]
    pub(crate) fn lay_out(&mut self, id: ObjectId, end: u64) -> Flow<()> {
        if end <= self.memory.get(id).bytes.len() as u64 { Ok(()) } else { self.grow(id, end) }
    }

    fn grow(&mut self, id: ObjectId, end: u64) -> Flow<()> {
        if end > MAX_EXTENT || self.memory.ledger.laid_out > MAX_LAID_OUT {
            return Err(self.overrun(Limit::Memory));
        }
        let object = self.memory.get(id);
        let (start, rest) = (object.bytes.len(), object.rest.clone());
        let is_lazy = self.is_symbolic && matches!(rest, Rest::Input { .. });
        let end =
            if is_lazy { end } else { end.max(object.size.min((2 * end).clamp(EAGER, MAX_EXTENT))) } as usize;
        self.memory.ledger.laid_out += end - start;
        self.charge((end - start) / 64);
        match rest {
            Rest::Input { known, text_unit: None | Some(1), .. } if !is_lazy => {
                let object = self.memory.peek_mut(id);
                object.bytes.extend((start..end).map(|index| known.get(index).copied().unwrap_or(0)));
                object.marks.resize(end, Mark::PLAIN);
            }
            Rest::Input { path, known, text_unit } => {
                let size = usize::from(text_unit.unwrap_or(1));
                self.memory.peek_mut(id).extend_plainly(end.next_multiple_of(size));
                for index in start / size..end.div_ceil(size) {
                    let unit = self.input_unit(path, &known, index, text_unit);
                    self.set_cell(id, index * size, size, unit);
                }
            }
            _ => self.memory.peek_mut(id).extend_plainly(end),
        }
        self.memory.peek_mut(id).refresh_limits();
        Ok(())
    }

    fn input_unit(&mut self, path: Path, known: &[u8], index: usize, text_unit: Option<u8>) -> Val {
        let own = known.get(index).copied();
        let Some(size) = text_unit else { return self.input(path.byte(index), own.unwrap_or(0).into(), 8) };
        if !self.is_symbolic {
            return Val::new(own.unwrap_or(0).into());
        }
        let letter = own.map_or(Domain::Letter.simplest(), u32::from);
        let letter = self.variable(path.unit(index, Domain::Letter), letter.into());
        let (length, zero) = (self.arena.var(path.length(), Sort::Int), self.arena.int(0));
        let is_past = self.arena.at_most(length, index);
        let word = Word::exact(self.arena.ite(is_past, zero, letter), 8 * size, Sign::Unsigned);
        self.with_word(own.unwrap_or(0).into(), word, Extra::default())
    }

    /// Reads a value, which what follows relies on as it is.
    pub(crate) fn cell(&mut self, id: ObjectId, offset: u64, size: u8) -> Flow<Val> {
        let value = self.unrecorded_cell(id, offset, size)?;
        self.pin_cell(id, offset, size, value);
        Ok(value)
    }

    pub(crate) fn unrecorded_cell(&mut self, id: ObjectId, offset: u64, size: u8) -> Flow<Val> {
        self.lay_out(id, offset + u64::from(size))?;
        self.touch(id, offset, size.into());
        Ok(self.assemble(id, offset as usize, size.into()))
    }

    /// The value at an address in an object that is alive, without a trace on the path. None for parts of floats.
    pub fn glance(&mut self, address: Address, size: u8) -> Option<Val> {
        let (id, offset) = (address.object(), u64::try_from(address.offset()).ok()?);
        let end = Some(offset + u64::from(size)).filter(|&end| end <= MAX_EXTENT)?;
        self.lay_out(id, end).ok()?;
        let marks = &self.memory.get(id).marks[offset as usize..end as usize];
        let is_float = |mark: &Mark| matches!(self.extras.get(mark.extra()).symbol, Some(Symbol::Float(_)));
        let is_torn = self.is_symbolic && self.whole_extra(marks).is_none() && marks.iter().any(is_float);
        (!is_torn).then(|| self.assemble(id, offset as usize, size.into()))
    }

    /// Reports the first read of each part of an argument.
    pub(super) fn touch(&mut self, id: ObjectId, offset: u64, size: u64) {
        if self.memory.get(id).unread.is_empty() {
            return;
        }
        let object = self.memory.peek_mut(id);
        let is_read =
            |(range, _): &mut (std::ops::Range<u64>, Path)| range.start < offset + size && offset < range.end;
        for (_, path) in object.unread.extract_if(.., is_read).filter(|_| self.is_symbolic) {
            self.steps.push(Step::Touch(path));
            self.recorder.unknown();
        }
        object.refresh_limits();
    }

    /// Whether reading these bytes would put something on the path.
    pub(crate) fn is_delicate(&self, id: ObjectId, offset: u64, size: u8) -> bool {
        let (object, range) = (self.memory.get(id), offset as usize..offset as usize + usize::from(size));
        let is_float = |mark: &Mark| matches!(self.extras.get(mark.extra()).symbol, Some(Symbol::Float(_)));
        object.unread.iter().any(|(part, _)| part.start < range.end as u64 && offset < part.end)
            || self.whole_extra(&object.marks[range.clone()]).is_none()
                && object.marks[range].iter().any(is_float)
    }

    /// The extra of the one value that was stored in just these bytes.
    pub(super) fn whole_extra(&self, marks: &[Mark]) -> Option<u32> {
        let index = marks[0].extra();
        let size = self.stored_size(index)?;
        let is_whole = marks.iter().enumerate().all(|(byte, &mark)| mark == Mark::new(index, byte));
        // A wide float has the term of a double.
        let is_wide = matches!(self.extras.get(index).symbol, Some(Symbol::Float(_)))
            && self.extras.get(index).high != 0;
        (is_whole && (size == marks.len() || is_wide && marks.len() > 8)).then_some(index)
    }

    /// The size of the values with this extra, if it says.
    pub(super) fn stored_size(&self, index: u32) -> Option<usize> {
        let extra = self.extras.get(index);
        match extra.symbol {
            Some(Symbol::Integer(word)) => Some(usize::from(word.width).div_ceil(8)),
            Some(Symbol::Float(term)) => Some(if self.arena.sort(term) == Sort::Float32 { 4 } else { 8 }),
            None => extra.bounds.map(|_| 8),
        }
    }

    fn assemble(&mut self, id: ObjectId, offset: usize, size: usize) -> Val {
        let object = self.memory.get(id);
        let mut bytes = [0; 16];
        bytes[..size].copy_from_slice(&object.bytes[offset..offset + size]);
        let (bits, marks) = (u128::from_le_bytes(bytes), &object.marks[offset..offset + size]);
        if marks.iter().all(|&mark| mark == Mark::PLAIN) {
            return self.wide(bits);
        } else if let Some(extra) = self.whole_extra(marks) {
            return Val { bits: bits as u64, extra };
        } else if marks.iter().all(|&mark| mark == Mark::UNDEFINED) {
            return self.extras.value(0, Extra { blame: Blame::Object(id), ..Extra::UNDEFINED });
        }
        let marks: SmallVec<[Mark; 16]> = SmallVec::from_slice(marks);
        let (mut rest, mut defined_if) = (Extra::default(), Term::TRUE);
        let mut parts: SmallVec<[(Option<Word>, usize); 8]> = SmallVec::new();
        let mut start = 0;
        while start < size {
            let (mark, extra) = (marks[start], *self.extras.get(marks[start].extra()));
            let follows = |at: &usize| marks[*at] == Mark::new(mark.extra(), (mark.byte() + at - start) % 16);
            let count = 1 + (start + 1..size).take_while(follows).count();
            let undefined = extra.undefined >> (8 * mark.byte()) & mask(8 * count as u8);
            if undefined != 0 {
                rest.undefined |= undefined << (8 * start);
                rest.blame = if extra.blame == Blame::Unknown { Blame::Object(id) } else { extra.blame };
                defined_if = self.arena.and(defined_if, extra.defined_if.unwrap_or(Term::FALSE));
            }
            let value = Val { bits: 0, extra: mark.extra() };
            let word = match self.symbol(value) {
                Some(Symbol::Integer(word)) => {
                    Some(word.slice(&mut self.arena, 8 * mark.byte() as u8, 8 * count as u8))
                }
                Some(Symbol::Float(_)) => {
                    self.concretise(value, "the bits of a float");
                    None
                }
                None => None,
            };
            parts.push((word, count));
            start += count;
        }
        rest.defined_if = self.arena.as_const(defined_if).is_none().then_some(defined_if);
        if parts.iter().all(|(word, _)| word.is_none()) {
            return self.extras.value(bits, rest);
        }
        let mut shift = 0;
        let mut as_word = |(word, count): (Option<Word>, usize)| {
            shift += 8 * count;
            word.unwrap_or_else(|| {
                Word::constant(&mut self.arena, bits >> (shift - 8 * count), 8 * count as u8)
            })
        };
        let parts: SmallVec<[Word; 8]> = parts.into_iter().map(&mut as_word).collect();
        let word = if let [only] = parts[..] { only } else { Word::join(&mut self.arena, &parts) };
        self.with_word(bits, word, rest)
    }

    /// Writes a value that does not follow the state.
    pub(crate) fn put(&mut self, id: ObjectId, offset: u64, size: u8, value: Val) -> Flow<()> {
        self.prepare_write(id, offset, size.into())?;
        let value = self.fit(value, 8 * size);
        if self.extras.of(value).undefined != 0 {
            self.recorder.spoil(id);
        }
        self.set_cell(id, offset as usize, size.into(), value);
        Ok(())
    }

    pub(super) fn prepare_write(&mut self, id: ObjectId, offset: u64, size: u64) -> Flow<()> {
        self.lay_out(id, offset + size)?;
        let object = self.memory.change(id);
        if !object.unread.is_empty() {
            object.unread.retain(|(range, _)| range.start < offset || range.end > offset + size);
            object.refresh_limits();
        }
        self.recorder.wrote(id, object.size, offset, size);
        Ok(())
    }

    fn set_cell(&mut self, id: ObjectId, offset: usize, size: usize, value: Val) {
        let (bits, extra) = (self.extras.bits(value), self.extras.of(value));
        let index = match extra {
            _ if extra.is_undefined_throughout() => Extras::UNDEFINED,
            Extra { symbol: None, undefined: 0, bounds: None, .. } => 0,
            _ => value.extra,
        };
        let object = self.memory.peek_mut(id);
        object.bytes[offset..offset + size].copy_from_slice(&bits.to_le_bytes()[..size]);
        for (byte, mark) in object.marks[offset..offset + size].iter_mut().enumerate() {
            *mark = Mark::new(index, if index > Extras::UNDEFINED { byte } else { 0 });
        }
    }

    /// How many bytes from an offset on, and at most `room`, belong together: one value, or up to eight plain bytes.
    pub(crate) fn cell_size(&self, id: ObjectId, offset: u64, room: u64) -> u8 {
        let marks = &self.memory.get(id).marks[offset as usize..(offset + room.min(16)) as usize];
        match self.stored_size(marks[0].extra()) {
            Some(size) if size <= marks.len() && self.whole_extra(&marks[..size]).is_some() => size as u8,
            None if marks[0].extra() <= Extras::UNDEFINED => {
                let alike = marks.iter().take(8 - offset as usize % 8).take_while(|&&mark| mark == marks[0]);
                1 << alike.count().ilog2()
            }
            _ => 1,
        }
    }
}
