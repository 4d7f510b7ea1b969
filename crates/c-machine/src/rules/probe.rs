//! The values that a rule's conditions name, as ways through memory.

use pathcomb_c_code::{Address, FloatKind, ObjectId};
use pathcomb_model::{Seen, SeenItems, SeenText};

use crate::memory::Access;
use crate::{Bits, Flow, Machine, Val};

/// A longer string counts as missing.
pub const MAX_PROBED_TEXT: u64 = 4096;

/// How to get one value at a call. The interpreter and a native recorder both follow it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub start: Start,
    /// Each takes the value so far for an address, and goes to what lies this many bytes from there.
    pub offsets: Vec<i64>,
    pub leaf: Leaf,
    /// Whether it is taken before the call, whenever the event comes.
    pub is_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// One of the registers that the call passes.
    Argument(usize),
    /// One of those that it returns.
    Result(usize),
    /// The address of a global.
    Global(usize),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leaf {
    Integer(Bits),
    Float(FloatKind),
    Pointer,
    /// A pointer to a string.
    String,
    /// A string in an array of this size.
    Characters(u64),
    /// What its type alone settles, provided that the way to it has no null.
    Fixed(Seen),
    /// There is no such value.
    Missing,
}

impl Leaf {
    pub fn array(length: u64) -> Leaf {
        let (ty, length) = ("array".to_owned(), length as usize);
        Leaf::Fixed(Seen::Items(SeenItems {
            ty,
            is_ordered: true,
            length,
            length_term: None,
            items: Vec::new(),
        }))
    }

    /// How many bytes are read for it. None if its address will do.
    pub fn size(&self) -> Option<u8> {
        match self {
            Leaf::Integer(bits) => Some(bits.size()),
            Leaf::Float(kind) => Some(kind.width() / 8),
            Leaf::Pointer | Leaf::String => Some(8),
            Leaf::Characters(_) | Leaf::Fixed(_) | Leaf::Missing => None,
        }
    }
}

/// Where a way has led.
pub(super) enum Reached {
    Value(Val),
    /// To null, or past the end of an object.
    Nowhere,
    /// To memory that is gone, or that has no value.
    Missing,
}

impl Machine {
    /// Whatever this relies on goes on the path, or is pinned.
    pub(super) fn probe(&mut self, probe: &Probe, arguments: &[Val], results: &[Val]) -> Flow<Option<Seen>> {
        let value = match self.reach(probe, arguments, results)? {
            Reached::Value(value) => value,
            Reached::Nowhere => return Ok(Some(Seen::Null)),
            Reached::Missing => return Ok(None),
        };
        Ok(match probe.leaf {
            Leaf::Integer(bits) => self.see_integer(value, bits),
            Leaf::Float(kind) => self.see_float(value, kind),
            Leaf::Pointer | Leaf::String if !self.is_nonzero(value, 64) => Some(Seen::Null),
            Leaf::Pointer => self.see_integer(value, Bits::ADDRESS),
            Leaf::String => self.probe_text(value, u64::MAX)?,
            Leaf::Characters(size) => self.probe_text(value, size)?,
            Leaf::Fixed(ref seen) => Some(seen.clone()),
            Leaf::Missing => None,
        })
    }

    pub(super) fn reach(&mut self, probe: &Probe, arguments: &[Val], results: &[Val]) -> Flow<Reached> {
        let start = match probe.start {
            Start::Argument(index) => arguments.get(index).copied(),
            Start::Result(index) => results.get(index).copied(),
            Start::Global(index) => Some(self.code.global_object(index).start().into()),
            Start::Nothing => Some(Val::ZERO),
        };
        let Some(mut value) = start else { return Ok(Reached::Missing) };
        for (index, &offset) in probe.offsets.iter().enumerate() {
            if !self.is_assigned(value, Bits::ADDRESS) {
                return Ok(Reached::Missing);
            } else if !self.is_nonzero(value, 64) {
                return Ok(Reached::Nowhere);
            }
            let address = Address(self.settle_pointer(value)?.bits.wrapping_add_signed(offset));
            let size = if index + 1 < probe.offsets.len() { Some(8) } else { probe.leaf.size() };
            match size.map_or(Ok(Reached::Value(address.into())), |size| self.fetch(address, size))? {
                Reached::Value(next) => value = next,
                other => return Ok(other),
            }
        }
        let bits = match probe.leaf {
            Leaf::Integer(bits) => bits,
            _ => Bits { width: 8 * probe.leaf.size().unwrap_or(8), ..Bits::ADDRESS },
        };
        Ok(if self.is_assigned(value, bits) { Reached::Value(value) } else { Reached::Missing })
    }

    fn fetch(&mut self, address: Address, size: u8) -> Flow<Reached> {
        let place = self.resolve(address.into())?;
        if !self.is_accessible(place.object, Access::Read) {
            return Ok(Reached::Missing);
        }
        let (offset, length) = (self.arena.int(place.offset), self.arena.int(size));
        let is_inside = self.is_inside(&place, offset, length);
        if !self.branch(is_inside) {
            return Ok(Reached::Nowhere);
        }
        self.cell(place.object, place.offset as u64, size).map(Reached::Value)
    }

    fn probe_text(&mut self, pointer: Val, most: u64) -> Flow<Option<Seen>> {
        let start = Address(self.settle_pointer(pointer)?.bits);
        let id: ObjectId = start.object();
        if !self.is_accessible(id, Access::Read) || start.offset() < 0 {
            return Ok(None);
        }
        let mut window = SeenText::window(0) as u64;
        while window <= MAX_PROBED_TEXT {
            let characters = self.see_characters(start, most, window, true);
            if !self.branch_on_size(characters.goes_on) {
                return Ok(Some(Seen::Text(characters.text)));
            }
            window *= 2;
        }
        Ok(None)
    }
}
