//! Values as rules and `diff` see them. A look never fails, whatever the memory holds.

use pathcomb_c_code::{Address, FloatKind, ObjectId};
use pathcomb_model::{Seen, SeenText};
use pathcomb_term::{Sort, Term};
use pathcomb_theory::Text;

use crate::floats::to_double;
use crate::memory::{Kind, Life};
use crate::value::{Symbol, mask, signed};
use crate::{Machine, Sign, Units, Val};

/// Each unit of a text with parts of unknown length is a choice among all their offsets.
const MAX_SYMBOLIC_OUTPUT: usize = 256;
const MAX_SYMBOLIC_PARTS: usize = 64;

/// Where a number lies in the bytes that are read for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// How many lower bits belong to something else, as they do for a bit-field.
    pub shift: u8,
    pub width: u8,
    pub sign: Sign,
}

impl Bits {
    pub const ADDRESS: Bits = Bits { shift: 0, width: 64, sign: Sign::Unsigned };

    /// In bytes.
    pub fn size(self) -> u8 {
        (self.shift + self.width).div_ceil(8)
    }

    /// The number in some raw bits.
    pub fn number(self, raw: u128) -> Seen {
        let bits = raw >> self.shift & mask(self.width);
        if self.sign == Sign::Signed { Seen::int(signed(bits, self.width)) } else { Seen::int(bits) }
    }
}

/// The start of a string in memory.
pub struct Characters {
    pub text: SeenText,
    /// The condition that the string goes on past the units that were looked at.
    pub goes_on: Term,
}

impl Machine {
    /// The low 64 bits of a value as they are in this run. They must not steer anything.
    pub fn bits_now(&self, value: Val) -> u64 {
        value.bits
    }

    /// Whether these bits of a value have been assigned. The answer goes on the path.
    pub fn is_assigned(&mut self, value: Val, bits: Bits) -> bool {
        let extra = *self.extras.of(value);
        extra.undefined >> bits.shift & mask(bits.width) == 0
            || self.branch(extra.defined_if.unwrap_or(Term::FALSE))
    }

    /// None for the bits of a float that depends on an input.
    pub fn see_integer(&mut self, value: Val, bits: Bits) -> Option<Seen> {
        if matches!(self.symbol(value), Some(Symbol::Float(_))) {
            return None;
        }
        let Seen::Int(number, _) = bits.number(self.extras.bits(value)) else { return None };
        let term = self.symbolic_word(value, bits.shift + bits.width).map(|word| {
            let own =
                if bits.shift == 0 { word } else { word.slice(&mut self.arena, bits.shift, bits.width) };
            own.value(&mut self.arena, bits.sign)
        });
        Some(Seen::Int(number, term.filter(|&term| self.arena.as_const(term).is_none())))
    }

    /// None for a float that is made of the bits of an input.
    pub fn see_float(&mut self, value: Val, kind: FloatKind) -> Option<Seen> {
        let term = match self.symbol(value) {
            None => None,
            Some(Symbol::Float(term)) if self.arena.sort(term) == Sort::Float64 => Some(term),
            Some(Symbol::Float(term)) => Some(self.arena.convert(term, Sort::Float64)),
            Some(Symbol::Integer(_)) => return None,
        };
        Some(Seen::Float(to_double(self.extras.bits(value), kind).to_bits(), term))
    }

    /// How many bytes there are from an address to the end of its object, if that can be read.
    pub fn room_at(&mut self, address: Address) -> Option<(u64, Option<Term>)> {
        let (object, offset) = (self.memory.get(address.object()), u64::try_from(address.offset()).ok()?);
        let is_data = !matches!(object.kind, Kind::Absent | Kind::Function | Kind::External);
        let room = object.size.checked_sub(offset).filter(|_| is_data && object.life == Life::Alive)?;
        Some((
            room,
            self.size_term(address.object()).map(|size| self.arena.offset(size, -i128::from(offset))),
        ))
    }

    /// Whether the run has written to an object that it started with.
    pub fn has_changed(&self, id: ObjectId) -> bool {
        self.memory.get(id).is_changed
    }

    /// What the run gave to `exit`, if it called that.
    pub fn exit_status(&self) -> Option<Val> {
        self.exit_status
    }

    /// What a run that is watched for its ending has written: to the standard output for 0, and from 1 on to each
    /// stream that is an argument. None if it depends on inputs, and is too long to compare.
    pub fn see_output(&mut self, stream: u64) -> Option<SeenText> {
        let parts = self.printed.get(&stream).cloned().unwrap_or_default();
        let units: Vec<u32> = parts.iter().flat_map(|part| self.evaluate_units(part)).collect();
        if !self.is_symbolic || parts.iter().all(|part| matches!(part, Units::Known(_))) {
            return Some(SeenText { ty: String::new(), units, terms: None });
        } else if units.len() > MAX_SYMBOLIC_OUTPUT || parts.len() > MAX_SYMBOLIC_PARTS {
            return None;
        }
        let texts: Vec<Text> = parts.iter().map(|part| part.text(&mut self.arena)).collect();
        let text = Text::concat(&mut self.arena, &texts);
        let count = SeenText::window(units.len()).min(text.capacity().unwrap_or(usize::MAX));
        let terms = (0..count).map(|index| text.unit(&mut self.arena, index)).collect();
        Some(SeenText { ty: String::new(), units, terms: Some((text.len().term(), terms)) })
    }

    /// The string at an address, as far as `window` bytes. It ends at a zero, at a byte without a value, after
    /// `most` bytes, or with its object. With `steers`, what follows may rely on it.
    pub fn see_characters(&mut self, start: Address, most: u64, window: u64, steers: bool) -> Characters {
        let (room, room_term) = self.room_at(start).unwrap_or_default();
        let limit = most.min(if room_term.is_some() { u64::MAX } else { room });
        let (mut units, mut terms, mut passes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut has_ended, mut goes_on) = (false, Term::FALSE);
        for index in 0..limit.min(window + 1) {
            let offset = start.offset() as u64 + index;
            let value = match steers {
                true => self.cell(start.object(), offset, 1).ok(),
                false => self.glance(start.object().at(offset as i64), 1),
            };
            let Some(value) = value else { break };
            let extra = *self.extras.of(value);
            let is_defined =
                if extra.undefined == 0 { Term::TRUE } else { extra.defined_if.unwrap_or(Term::FALSE) };
            let is_inside = room_term.map_or(Term::TRUE, |room| self.arena.at_least(room, index + 1));
            let unit = self.term(value, 8, Sign::Unsigned);
            let is_letter = self.arena.at_least(unit, 1);
            let is_passed = self.arena.all(&[is_inside, is_defined, is_letter]);
            if is_passed == Term::FALSE {
                break;
            } else if index == window {
                passes.push(is_passed);
                goes_on = self.arena.all(&passes);
                passes.pop();
                break;
            }
            has_ended = has_ended || !self.holds(is_passed);
            units.extend((!has_ended).then_some(value.bits as u32 & 0xff));
            terms.push(unit);
            passes.push(is_passed);
        }
        let mut length = self.arena.int(passes.len());
        for (index, &is_passed) in passes.iter().enumerate().rev() {
            let here = self.arena.int(index);
            length = self.arena.ite(is_passed, length, here);
        }
        let has_terms = terms.iter().chain([&length]).any(|&term| self.arena.as_const(term).is_none());
        let terms = has_terms.then_some((length, terms));
        Characters { text: SeenText { ty: String::new(), units, terms }, goes_on }
    }
}
