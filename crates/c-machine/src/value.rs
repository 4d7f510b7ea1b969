//! The contents of a register: bits, and what little else there is to know about some values.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_term::Term;
use pathcomb_theory::word::Word;
use rustc_hash::FxHashMap;

/// An integer, a pointer or the bits of a float. It does not know its width, and belongs to one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Val {
    pub(crate) bits: u64,
    /// An index into [`Extras`]. Zero for a plain value.
    pub(crate) extra: u32,
}

impl Val {
    pub const ZERO: Val = Val::new(0);

    pub const fn new(bits: u64) -> Val {
        Val { bits, extra: 0 }
    }

    /// A store, a call or a model's return cuts it to the width that is wanted there.
    pub const fn signed(number: i64) -> Val {
        Val::new(number.cast_unsigned())
    }

    pub fn single(number: f32) -> Val {
        Val::new(number.to_bits().into())
    }

    pub fn double(number: f64) -> Val {
        Val::new(number.to_bits())
    }
}

impl From<Address> for Val {
    fn from(address: Address) -> Val {
        Val::new(address.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extra {
    pub symbol: Option<Symbol>,
    /// The bits above the first 64.
    pub high: u64,
    /// The bits that have no value, unless `defined_if` holds.
    pub undefined: u128,
    pub defined_if: Option<Term>,
    pub blame: Blame,
    /// The offsets of the struct's field that a pointer must stay within.
    pub bounds: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Integer(Word),
    Float(Term),
}

/// Where a value that was never assigned comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Blame {
    #[default]
    Unknown,
    /// An index into the code's constants.
    Local(u32),
    Object(ObjectId),
}

impl Extra {
    pub const UNDEFINED: Extra = Extra {
        symbol: None,
        high: 0,
        undefined: u128::MAX,
        defined_if: None,
        blame: Blame::Unknown,
        bounds: None,
    };

    pub fn is_undefined_throughout(&self) -> bool {
        self.undefined == u128::MAX && self.defined_if.is_none()
    }
}

/// Equal extras have one index, so that values and marks can be compared as they are.
#[derive(Clone)]
pub(crate) struct Extras {
    entries: Vec<Extra>,
    index: FxHashMap<Extra, u32>,
}

impl Extras {
    pub const UNDEFINED: u32 = 1;

    pub fn new() -> Extras {
        let mut extras = Extras { entries: Vec::new(), index: FxHashMap::default() };
        extras.intern(Extra::default());
        extras.intern(Extra::UNDEFINED);
        extras
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for extra in self.entries.drain(length..) {
            self.index.remove(&extra);
        }
    }

    pub fn get(&self, index: u32) -> &Extra {
        &self.entries[index as usize]
    }

    pub fn of(&self, value: Val) -> &Extra {
        self.get(value.extra)
    }

    pub fn intern(&mut self, extra: Extra) -> u32 {
        *self.index.entry(extra).or_insert_with(|| {
            self.entries.push(extra);
            self.entries.len() as u32 - 1
        })
    }

    pub fn value(&mut self, bits: u128, extra: Extra) -> Val {
        let extra = Extra { high: (bits >> 64) as u64, ..extra };
        Val { bits: bits as u64, extra: if extra == Extra::default() { 0 } else { self.intern(extra) } }
    }

    pub fn bits(&self, value: Val) -> u128 {
        u128::from(self.of(value).high) << 64 | u128::from(value.bits)
    }
}

pub(crate) fn mask(width: u8) -> u128 {
    u128::MAX >> (128 - u32::from(width))
}

/// Reads `width` bits as two's complement.
pub(crate) fn signed(bits: u128, width: u8) -> i128 {
    let unused = 128 - u32::from(width);
    (bits << unused).cast_signed() >> unused
}
