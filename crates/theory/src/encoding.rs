//! Integers and characters as bytes.

use num_bigint::BigInt;
use pathcomb_term::{Arena, Term};

use crate::number::places;
use crate::{CharClass, Pattern, Text};

/// Which byte of a number comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Big,
    Little,
}

/// The number that a bounded text of bytes holds, in two's complement if `signed`.
pub fn integer_from_bytes(arena: &mut Arena, bytes: &Text, order: ByteOrder, signed: bool) -> Term {
    let bytes = if order == ByteOrder::Big { bytes.clone() } else { bytes.reversed(arena) };
    let (mut value, scale) = (arena.int(0), arena.int(256));
    for (index, (present, mut byte)) in bytes.needle(arena).into_iter().enumerate() {
        if signed && index == 0 {
            let (positive, wrapped) = (arena.at_most(byte, 127), arena.offset(byte, -256));
            byte = arena.ite(positive, byte, wrapped);
        }
        let shifted = arena.mul(value, scale);
        let longer = arena.add(shifted, byte);
        value = arena.ite(present, longer, value);
    }
    value
}

/// The condition that a number fits in `count` bytes, and those bytes where it does.
pub fn integer_to_bytes(
    arena: &mut Arena,
    value: Term,
    count: usize,
    order: ByteOrder,
    signed: bool,
) -> (Term, Text) {
    let modulus = BigInt::from(1) << (8 * count);
    let least = if signed { -(&modulus / 2u8) } else { BigInt::ZERO };
    let fits = arena.between(value, least.clone(), least + &modulus - 1);
    let (negative, wrapped) = (arena.at_most(value, -1), arena.offset(value, modulus));
    let unsigned = if signed { arena.ite(negative, wrapped, value) } else { value };
    let mut bytes = places(arena, unsigned, 256, count);
    if order == ByteOrder::Big {
        bytes.reverse();
    }
    (fits, Text::from_units(arena, bytes))
}

/// For sequences of two, three and four bytes: the least code point, and the marker in the first byte.
const UTF8_FORMS: [(u32, u32); 3] = [(0x80, 0xc0), (0x800, 0xe0), (0x1_0000, 0xf0)];

impl Pattern {
    /// Well-formed UTF-8: no overlong form, no surrogate, and nothing past the last code point.
    pub fn utf8() -> Pattern {
        const TAIL: (u8, u8) = (0x80, 0xbf);
        let forms: [&[(u8, u8)]; 9] = [
            &[(0, 0x7f)],
            &[(0xc2, 0xdf), TAIL],
            &[(0xe0, 0xe0), (0xa0, 0xbf), TAIL],
            &[(0xe1, 0xec), TAIL, TAIL],
            &[(0xed, 0xed), (0x80, 0x9f), TAIL],
            &[(0xee, 0xef), TAIL, TAIL],
            &[(0xf0, 0xf0), (0x90, 0xbf), TAIL, TAIL],
            &[(0xf1, 0xf3), TAIL, TAIL, TAIL],
            &[(0xf4, 0xf4), (0x80, 0x8f), TAIL, TAIL],
        ];
        let byte = |&(low, high): &(u8, u8)| Pattern::Class(CharClass::range(low, high));
        Pattern::Either(forms.map(|form| Pattern::Sequence(form.iter().map(byte).collect())).into())
            .repeated(0)
    }
}

impl Text {
    /// The UTF-8 bytes of a bounded text of code points.
    pub fn encode_utf8(&self, arena: &mut Arena) -> Text {
        self.flat_map(arena, |arena, point| {
            let groups = places(arena, point, 64, 4);
            let mut lead = point;
            let mut bytes = Vec::with_capacity(4);
            for (index, (least, marker)) in UTF8_FORMS.into_iter().enumerate() {
                let (needed, marked) =
                    (arena.at_least(point, least), arena.offset(groups[index + 1], marker));
                lead = arena.ite(needed, marked, lead);
                bytes.push((needed, arena.offset(groups[index], 0x80)));
            }
            bytes.push((Term::TRUE, lead));
            bytes.reverse();
            bytes
        })
    }

    /// The code points of a bounded text of bytes that matches [`Pattern::utf8`].
    pub fn decode_utf8(&self, arena: &mut Arena) -> Text {
        let leads = self.marks(arena, &CharClass::range(0x80u8, 0xbfu8).complement());
        let scale = arena.int(64);
        let mut points = Vec::with_capacity(leads.len());
        for (position, is_lead) in self.positions().zip(leads) {
            let lead = self.store.unit(arena, position);
            let (mut point, mut sum) = (lead, lead);
            for (index, (_, marker)) in UTF8_FORMS.into_iter().enumerate() {
                let next = self.store.unit(arena, position + index + 1);
                let (shifted, bits) = (arena.mul(sum, scale), arena.offset(next, -0x80));
                sum = arena.add(shifted, bits);
                let unmarked = arena.offset(sum, -(i64::from(marker) << (6 * (index + 1))));
                let this_long = arena.at_least(lead, marker);
                point = arena.ite(this_long, unmarked, point);
            }
            points.push((is_lead, point));
        }
        Text::gather(arena, &points)
    }
}
