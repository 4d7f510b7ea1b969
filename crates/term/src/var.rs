//! The names of variables.

use serde::{Deserialize, Serialize};

use crate::{Const, Sort};

/// A variable's name: a hash of the access path that leads to it, the same in every process and run.
/// The top bits hold its [`Domain`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Var(pub u64);

/// What an integer variable stands for. The solver keeps it in range unasked, and prefers readable values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Domain {
    Any,
    /// A length: never negative, and within the address space, so that sums of lengths cannot wrap in 64 bits.
    Count,
    CodePoint,
    Byte,
    /// A character of a string that ends at a zero: any byte but that.
    Letter,
    /// A character of a UTF-16 string.
    CodeUnit,
    Bit,
    Signed8,
    Signed16,
    Unsigned16,
    Signed32,
    Unsigned32,
    /// The values of `Signed32` that are not negative.
    Unsigned31,
    Signed64,
    Unsigned64,
    /// Any integer. It is no input, but a place in the state of a run.
    Location,
}

/// In the order of their numbers.
const DOMAINS: [Domain; 16] = {
    use Domain::*;
    [
        Any, Count, CodePoint, Byte, Letter, CodeUnit, Bit, Signed8, Signed16, Unsigned16, Signed32,
        Unsigned32, Unsigned31, Signed64, Unsigned64, Location,
    ]
};

const DOMAIN_SHIFT: u32 = 60;

impl Var {
    pub fn new(hash: u64, domain: Domain) -> Var {
        Var(hash >> (u64::BITS - DOMAIN_SHIFT) | (domain as u64) << DOMAIN_SHIFT)
    }

    pub fn domain(self) -> Domain {
        DOMAINS[(self.0 >> DOMAIN_SHIFT) as usize]
    }

    /// The name alone, which variables of one place share whatever their domain.
    pub fn without_domain(self) -> Var {
        Var(self.0 & ((1 << DOMAIN_SHIFT) - 1))
    }

    /// The location with this number, of which the low 60 bits count.
    pub fn location(number: u64) -> Var {
        Var::new(number << (u64::BITS - DOMAIN_SHIFT), Domain::Location)
    }

    /// The number of a location. An input has none.
    pub fn as_location(self) -> Option<u64> {
        (self.domain() == Domain::Location).then_some(self.without_domain().0)
    }

    /// The value that it has until it is given one.
    pub fn default_value(self, sort: Sort) -> Const {
        if sort == Sort::Int { Const::int(self.domain().simplest()) } else { Const::zero(sort) }
    }
}

impl Domain {
    /// The least and the greatest value, where there are such.
    pub fn range(self) -> (Option<i128>, Option<i128>) {
        let signed = |bits: u32| (-1 << (bits - 1), (1 << (bits - 1)) - 1);
        let unsigned = |bits: u32| (0, (1 << bits) - 1);
        let (low, high) = match self {
            Domain::Any | Domain::Location => return (None, None),
            Domain::Count => unsigned(47),
            Domain::CodePoint => (0, 0x10_ffff),
            Domain::Letter => (1, 0xff),
            Domain::Bit => unsigned(1),
            Domain::Byte => unsigned(8),
            Domain::CodeUnit | Domain::Unsigned16 => unsigned(16),
            Domain::Unsigned31 => unsigned(31),
            Domain::Unsigned32 => unsigned(32),
            Domain::Unsigned64 => unsigned(64),
            Domain::Signed8 => signed(8),
            Domain::Signed16 => signed(16),
            Domain::Signed32 => signed(32),
            Domain::Signed64 => signed(64),
        };
        (Some(low), Some(high))
    }

    /// Whether its values are characters of a text.
    pub fn is_alphabet(self) -> bool {
        matches!(self, Domain::CodePoint | Domain::Letter | Domain::CodeUnit)
    }

    /// The value that reads best.
    pub fn simplest(self) -> u32 {
        if self.is_alphabet() { 'a'.into() } else { 0 }
    }
}

/// Combines two hashes. Order matters.
#[inline]
pub fn mix(first: u64, second: u64) -> u64 {
    // The finaliser of SplitMix64 makes every input bit affect every output bit.
    let mut bits = first.rotate_left(23).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ second;
    bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
