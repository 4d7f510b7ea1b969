//! From a pointer to a place that may be read or written.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_model::FindingKind;
use pathcomb_term::{Op, Term};
use pathcomb_theory::word::{Relation, Sign, Word, relate};

use super::{Kind, Life};
use crate::value::{Extra, Symbol};
use crate::{Flow, Machine, Val};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub object: ObjectId,
    pub offset: i64,
    /// That of the offset.
    pub term: Option<Term>,
    pub bounds: Option<(u32, u32)>,
    /// The pointer's bits.
    pub address: u64,
}

/// A number of bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Length {
    pub value: u64,
    pub term: Option<Term>,
}

impl From<u64> for Length {
    fn from(value: u64) -> Length {
        Length { value, term: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Machine {
    /// The same pointer, with a term that shows which object it points into. A choice between objects splits the path.
    pub(crate) fn anchor(&mut self, pointer: Val) -> Val {
        let Some(Symbol::Integer(word)) = self.symbol(pointer) else { return pointer };
        let mut term = word.term;
        while self.target_of(term).is_none() {
            let (base, offset) = self.arena.split_constant(term);
            let Some((Op::Ite, &[condition, then, otherwise])) = self.arena.as_apply(base) else { break };
            let arm = if self.branch(condition) { then } else { otherwise };
            term = self.arena.offset(arm, offset);
        }
        if term == word.term {
            return pointer;
        }
        let extra = Extra { symbol: None, ..*self.extras.of(pointer) };
        self.with_word(pointer.bits.into(), Word { term, ..word }, extra)
    }

    fn target_of(&mut self, term: Term) -> Option<ObjectId> {
        let (span, (_, offset)) = (self.arena.span(term), self.arena.split_constant(term));
        let object = |number: i128| u64::try_from(number).ok().filter(|&bits| self.memory.is_address(bits));
        let object = |number: i128| object(number).map(|bits| Address(bits).object());
        object(offset).or(object(span.low).filter(|&first| Some(first) == object(span.high)))
    }

    pub(crate) fn resolve(&mut self, pointer: Val) -> Flow<Place> {
        self.require_defined(pointer)?;
        let pointer = self.anchor(pointer);
        let (address, bounds) = (pointer.bits, self.extras.of(pointer).bounds);
        if let Some(word) = self.symbolic_word(pointer, 64) {
            if let Some(object) = self.target_of(word.term) {
                let term = self.arena.offset(word.term, -i128::from(object.start().0));
                let offset = self.evaluate(term).clamp(-1 << 62, 1 << 62) as i64;
                return Ok(Place { object, offset, term: Some(term), bounds, address });
            }
            // An index into a null array is no address of anything, whatever it is.
            if self.memory.is_address(address) {
                self.concretise(pointer, "a pointer that is computed from an input");
            } else {
                self.lose("a pointer that is computed from an input");
            }
        }
        Ok(Place {
            object: Address(address).object(),
            offset: Address(address).offset(),
            term: None,
            bounds,
            address,
        })
    }

    pub(crate) fn length(&mut self, count: Val, scale: u8) -> Flow<Length> {
        self.require_defined(count)?;
        let term = self.symbolic_word(count, 64).map(|word| {
            let (count, scale) = (word.value(&mut self.arena, Sign::Unsigned), self.arena.int(scale));
            self.arena.mul(count, scale)
        });
        Ok(Length { value: count.bits.saturating_mul(scale.into()), term })
    }

    /// The term of an object's size.
    pub(crate) fn size_term(&self, object: ObjectId) -> Option<Term> {
        self.memory.get(object).size_term.filter(|_| self.is_symbolic)
    }

    /// Whether an object can be read, or written, at all.
    pub(crate) fn is_accessible(&mut self, id: ObjectId, access: Access) -> bool {
        self.pin_object(id);
        let object = self.memory.get(id);
        match object.kind {
            Kind::Absent | Kind::Function | Kind::External => false,
            Kind::Constant => access == Access::Read,
            _ => object.life == Life::Alive,
        }
    }

    /// The offsets that a pointer may reach, but for a size that has a term.
    pub(crate) fn limits(&self, place: &Place) -> (i64, i64) {
        let (start, end) = place.bounds.map_or((0, i64::MAX), |(start, end)| (start.into(), end.into()));
        let size = self.memory.get(place.object).size.min(1 << 62) as i64;
        (start, if self.size_term(place.object).is_some() { end } else { end.min(size) })
    }

    /// The condition that some bytes are within the bounds of a place.
    pub(crate) fn is_inside(&mut self, place: &Place, offset: Term, length: Term) -> Term {
        let ((start, end), size) = (self.limits(place), self.size_term(place.object));
        let arena = &mut self.arena;
        let reach = Word::wrapping(offset, 64).apply(
            arena,
            pathcomb_theory::word::Arithmetic::Add,
            Word::wrapping(length, 64),
        );
        let (start, end) = (arena.int(start), (end < i64::MAX).then(|| arena.int(end)));
        let pairs =
            [Some((start, offset)), end.map(|end| (reach.term, end)), size.map(|size| (reach.term, size))];
        let at_most = |(low, high)| relate(arena, Relation::AtMost(Sign::Signed), low, high);
        let conditions: Vec<Term> = pairs.into_iter().flatten().map(at_most).collect();
        arena.all(&conditions)
    }

    /// Fails unless the bytes at a place may be accessed. No bytes always may.
    pub(crate) fn require(&mut self, place: &Place, length: Length, access: Access) -> Flow<()> {
        let is_empty = match length.term {
            Some(term) => {
                let zero = self.arena.int(0);
                relate(&mut self.arena, Relation::Equal, term, zero)
            }
            None if length.value == 0 => return Ok(()),
            None => Term::FALSE,
        };
        if !self.is_accessible(place.object, access) {
            let is_harmless = self.verify(is_empty, length.value == 0, self.obstacle(place));
            return if is_harmless { Ok(()) } else { Err(self.fail_access(place, length.value, access)) };
        }
        let ((start, end), size) = (self.limits(place), self.memory.get(place.object).size);
        let reach = i128::from(place.offset) + i128::from(length.value);
        let holds = length.value == 0 || place.offset >= start && reach <= i128::from(end).min(size.into());
        let mut condition = Term::TRUE;
        if place.term.is_some() || length.term.is_some() || self.size_term(place.object).is_some() {
            let offset = place.term.unwrap_or_else(|| self.arena.int(place.offset));
            let length = length.term.unwrap_or_else(|| self.arena.int(length.value));
            let is_inside = self.is_inside(place, offset, length);
            // Where the pointer itself is within bounds, an empty length needs no mention.
            let (zero, is_exact) = (self.arena.int(0), place.term.is_none());
            let starts_inside = is_exact && self.is_inside(place, offset, zero) == Term::TRUE;
            condition = if starts_inside { is_inside } else { self.arena.or(is_empty, is_inside) };
        }
        if self.verify(condition, holds, FindingKind::OutOfBounds) {
            Ok(())
        } else {
            Err(self.fail_access(place, length.value, access))
        }
    }

    /// Fails unless `count` units of `unit` bytes at a pointer may be read, or written.
    pub fn require_room(&mut self, pointer: Val, count: Val, unit: u8, is_written: bool) -> Flow<()> {
        let (length, place) = (self.length(count, unit)?, self.resolve(pointer)?);
        self.require(&place, length, if is_written { Access::Write } else { Access::Read })
    }

    /// Splits the path until the place has one offset.
    pub(crate) fn fix(&mut self, place: &mut Place) {
        if let Some(term) = place.term.take() {
            self.settle(term);
        }
    }

    /// The same pointer without a term. Each other offset gets a path of its own.
    pub fn settle_pointer(&mut self, pointer: Val) -> Flow<Val> {
        let mut place = self.resolve(pointer)?;
        self.fix(&mut place);
        Ok(self.extras.value(pointer.bits.into(), Extra { bounds: place.bounds, ..Extra::default() }))
    }

    /// Reads a value of up to 16 bytes. It may have bits that were never assigned.
    pub fn load(&mut self, pointer: Val, size: u8) -> Flow<Val> {
        if pointer.extra == 0
            && !self.recorder.is_on()
            && let Some(bits) = self.memory.load_plain(pointer.bits, size)
        {
            return Ok(Val::new(bits));
        }
        let place = self.resolve(pointer)?;
        self.require(&place, u64::from(size).into(), Access::Read)?;
        match place.term.filter(|_| self.is_symbolic) {
            Some(term) => self.load_indexed(&place, term, size),
            None => self.cell(place.object, place.offset as u64, size),
        }
    }

    /// Writes the low `size` bytes of a value.
    pub fn store(&mut self, pointer: Val, size: u8, value: Val) -> Flow<()> {
        if pointer.extra | value.extra == 0
            && !self.recorder.is_on()
            && self.memory.store_plain(pointer.bits, size, value.bits)
        {
            return Ok(());
        }
        let place = self.resolve(pointer)?;
        self.require(&place, u64::from(size).into(), Access::Write)?;
        match place.term.filter(|_| self.is_symbolic) {
            Some(term) => self.store_indexed(&place, term, size, value),
            None => self.put(place.object, place.offset as u64, size, value),
        }
    }

    /// Notes that a pointer has been put where it may outlast a local that it points to.
    #[inline]
    pub(crate) fn let_escape(&mut self, pointer: u64) {
        let id = Address(pointer).object();
        if self.memory.get(id).kind == Kind::Stack {
            self.memory.peek_mut(id).has_escaped = true;
        }
    }
}
