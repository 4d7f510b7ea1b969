//! The places in a machine's state, as variables.

use std::hash::BuildHasher;

use pathcomb_c_code::ObjectId;
use pathcomb_model::pruning::{Reading, StateView};
use pathcomb_term::{Arena, Evaluator, Term, Var};
use rustc_hash::FxBuildHasher;

use crate::memory::{Kind, Life, MAX_EXTENT, Rest};
use crate::value::{Symbol, mask, signed};
use crate::{Machine, Sign, Val, Word};

/// The largest object of which it is asked whether all of it has a value.
pub(super) const MAX_WHOLE: u64 = 4096;

/// Where a value is. A register has its width in bits, and memory its size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cell {
    Register(u32, u8),
    Memory(ObjectId, u32, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Location {
    /// The term of a value that has one, and otherwise its bits read as signed.
    Value(Cell),
    /// All else about a value. It is zero for an integer or a pointer that is defined and has no bounds of its own,
    /// and below [`ODD_FORM`] it has a bit for each byte that is undefined.
    Form(Cell),
    /// An object's kind, and whether it is alive.
    Status(ObjectId),
    Size(ObjectId),
    /// One if every byte of an object has a value.
    Whole(ObjectId),
    /// How many blocks of the call under test are not freed.
    Blocks,
}

pub(super) const ODD_FORM: i128 = 1 << 16;

impl Location {
    pub fn var(self) -> Var {
        let cell = |cell| match cell {
            Cell::Register(index, width) => (0, 0, index, width),
            Cell::Memory(object, offset, size) => (1, object.0, offset, size),
        };
        let (form, (tag, object, offset, size)) = match self {
            Location::Value(own) => (0, cell(own)),
            Location::Form(own) => (2, cell(own)),
            Location::Status(object) => (4, (0, object.0, 0, 0)),
            Location::Size(object) => (5, (0, object.0, 0, 0)),
            Location::Whole(object) => (6, (0, object.0, 0, 0)),
            Location::Blocks => (7, (0, 0, 0, 0)),
        };
        Var::location((form + tag) << 57 | u64::from(object) << 35 | u64::from(offset) << 8 | u64::from(size))
    }

    pub fn of(var: Var) -> Option<Location> {
        let number = var.as_location()?;
        let object = ObjectId((number >> 35) as u32 & ((1 << 22) - 1));
        let (offset, size) = ((number >> 8) as u32 & ((1 << 27) - 1), number as u8);
        let cell = if number >> 57 & 1 == 0 {
            Cell::Register(offset, size)
        } else {
            Cell::Memory(object, offset, size)
        };
        Some(match number >> 57 {
            0 | 1 => Location::Value(cell),
            2 | 3 => Location::Form(cell),
            4 => Location::Status(object),
            5 => Location::Size(object),
            6 => Location::Whole(object),
            _ => Location::Blocks,
        })
    }
}

impl Cell {
    pub fn width(self) -> u8 {
        match self {
            Cell::Register(_, width) => width,
            Cell::Memory(_, _, size) => 8 * size,
        }
    }
}

/// The number that stands for concrete bits.
pub(super) fn number(bits: u128, width: u8) -> i128 {
    if width == 1 { (bits & 1) as i128 } else { signed(bits, width) }
}

impl Machine {
    /// The word of a value that has one. It is wrapped into range if no reading can do without that, so that
    /// conditions on the range of a location hold for it.
    pub(super) fn steady_word(&mut self, value: Val) -> Option<Word> {
        let Some(Symbol::Integer(word)) = self.symbol(value) else { return None };
        let is_steady =
            [Sign::Signed, Sign::Unsigned].iter().any(|&sign| word.shift(&mut self.arena, sign).is_some());
        Some(if is_steady { word } else { word.extend(&mut self.arena, Sign::Signed, word.width) })
    }

    pub(super) fn reading(&mut self, value: Val, width: u8) -> Reading {
        match self.steady_word(value) {
            Some(word) => Reading::of(&self.arena, word.term),
            None if self.symbol(value).is_some() => Reading::Number(0),
            None => Reading::Number(number(self.extras.bits(value), width)),
        }
    }

    pub(super) fn form(&self, value: Val, width: u8) -> i128 {
        if value.extra == 0 {
            return 0;
        }
        let extra = self.extras.of(value);
        let undefined = extra.undefined & mask(width);
        let float = if let Some(Symbol::Float(term)) = extra.symbol { Some(term) } else { None };
        let bytes = undefined.to_le_bytes();
        if extra.defined_if.is_none()
            && extra.bounds.is_none()
            && float.is_none()
            && bytes.iter().all(|byte| matches!(byte, 0 | 0xff))
        {
            return bytes.iter().enumerate().map(|(index, &byte)| i128::from(byte & 1) << index).sum();
        }
        let hash = FxBuildHasher.hash_one((undefined, extra.defined_if, extra.bounds, float));
        ODD_FORM + i128::from(hash)
    }

    /// The value in some bytes, unless reading them would put something on the path.
    pub(super) fn peek(&mut self, id: ObjectId, offset: u64, size: u8) -> Option<Val> {
        let object = self.memory.get(id);
        let is_inside = object.size_term.is_some() || offset + u64::from(size) <= object.size;
        if object.kind == Kind::Absent || object.life != Life::Alive || !is_inside || offset >= MAX_EXTENT {
            return None;
        }
        self.lay_out(id, offset + u64::from(size)).ok()?;
        if self.is_delicate(id, offset, size) { None } else { self.unrecorded_cell(id, offset, size).ok() }
    }

    pub(super) fn is_whole(&self, id: ObjectId) -> bool {
        let object = self.memory.get(id);
        let has_rest = object.bytes.len() as u64 >= object.size || object.rest != Rest::Undefined;
        object.size <= MAX_WHOLE
            && object.life == Life::Alive
            && object.unread.is_empty()
            && has_rest
            && object.marks.iter().all(|mark| self.extras.get(mark.extra()).undefined == 0)
    }

    pub(super) fn read_location(&mut self, location: Location) -> Option<Reading> {
        let mut value = |cell| match cell {
            Cell::Register(index, _) => self.registers[..self.top()].get(index as usize).copied(),
            Cell::Memory(id, offset, size) => self.peek(id, offset.into(), size),
        };
        Some(Reading::Number(match location {
            Location::Value(cell) => return value(cell).map(|value| self.reading(value, cell.width())),
            Location::Form(cell) => value(cell).map(|value| self.form(value, cell.width()))?,
            Location::Status(id) => {
                let object = self.memory.get(id);
                object.kind as i128 | (object.life as i128) << 4 | i128::from(self.is_own_block(id)) << 6
            }
            Location::Size(id) => match self.size_term(id) {
                Some(term) => return Some(Reading::of(&self.arena, term)),
                None => self.memory.get(id).size.into(),
            },
            Location::Whole(id) => self.is_whole(id).into(),
            Location::Blocks => self.memory.ledger.open_blocks.into(),
        }))
    }
}

impl StateView for Machine {
    fn arena(&mut self) -> &mut Arena {
        &mut self.arena
    }

    fn read(&mut self, location: Var) -> Option<Reading> {
        self.read_location(Location::of(location)?)
    }

    fn holds(&mut self, condition: Term) -> bool {
        // The run's own cache must not learn the default of an input that has yet to be read.
        Evaluator::new(&self.assignment).holds(&self.arena, condition)
    }

    fn reasons(&mut self, condition: Term) -> Option<Vec<Term>> {
        let mut reasons = Vec::new();
        (self.facts.simplify(&mut self.arena, condition, &mut reasons) == Term::TRUE).then_some(reasons)
    }
}
