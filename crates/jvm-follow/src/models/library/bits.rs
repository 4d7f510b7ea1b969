//! The methods of `Integer` and `Long` that count and move bits.

use num_bigint::BigInt;
use pathcomb_jvm_class::{Operator, Primitive};
use pathcomb_term::{Arena, Term};
use pathcomb_theory::word::{Sign, Word, relate};

use super::LESS;
use crate::{Machine, Shadow, Value};

/// `word` is the first argument, in the width of its type.
pub(super) fn apply(
    machine: &mut Machine,
    name: &str,
    word: Word,
    arguments: &[Value],
    primitive: Primitive,
) -> Option<Shadow> {
    let (arena, width) = (&mut machine.arena, word.width);
    let bit = |place: u8| BigInt::from(1) << place;
    let unsigned = |term| Shadow::Word(Word::exact(term, width, Sign::Unsigned));
    Some(match name {
        "bitCount" => Shadow::int((0..width).fold(arena.int(0), |count, place| {
            let digit = word.slice(arena, place, 1).value(arena, Sign::Unsigned);
            arena.add(count, digit)
        })),
        "numberOfLeadingZeros" | "highestOneBit" => {
            let value = word.value(arena, Sign::Unsigned);
            if name == "highestOneBit" {
                unsigned(by_length(arena, value, width, |length| bit(length) >> 1))
            } else {
                Shadow::int(by_length(arena, value, width, |length| (width - length).into()))
            }
        }
        "numberOfTrailingZeros" => Shadow::int(by_lowest_one(arena, word, BigInt::from)),
        "lowestOneBit" => unsigned(by_lowest_one(arena, word, |place| bit(place) % bit(width))),
        "reverse" | "reverseBytes" => {
            let size = if name == "reverse" { 1 } else { 8 };
            let parts: Vec<Word> =
                (0..width / size).rev().map(|at| word.slice(arena, at * size, size)).collect();
            let sign = if primitive == Primitive::Char { Sign::Unsigned } else { Sign::Signed };
            Shadow::Word(Word::join(arena, &parts).extend(arena, sign, width.max(32)))
        }
        "rotateLeft" | "rotateRight" => {
            let [number, distance] = arguments else { return None };
            let opposite = machine.negate(distance)?;
            let (left, right) =
                if name == "rotateLeft" { (distance, &opposite) } else { (&opposite, distance) };
            let high = machine.binary(Operator::Shl, number, left)?;
            let low = machine.binary(Operator::UnsignedShr, number, right)?;
            machine.binary(Operator::Or, &high, &low)?.shadow
        }
        _ => return None,
    })
}

/// A function of how many bits a natural number has, which is at most `limit`.
pub(super) fn by_length(arena: &mut Arena, number: Term, limit: u8, answer: impl Fn(u8) -> BigInt) -> Term {
    (0..limit).rev().fold(arena.int(answer(limit)), |longer, length| {
        let (next, here) = (arena.int(BigInt::from(1) << length), arena.int(answer(length)));
        let fits = relate(arena, LESS, number, next);
        arena.ite(fits, here, longer)
    })
}

/// A function of the place of the lowest one, which for zero is the width.
fn by_lowest_one(arena: &mut Arena, word: Word, answer: impl Fn(u8) -> BigInt) -> Term {
    (0..word.width).rev().fold(arena.int(answer(word.width)), |higher, place| {
        let (is_reached, here) =
            (word.truncate(arena, place + 1).is_nonzero(arena), arena.int(answer(place)));
        arena.ite(is_reached, here, higher)
    })
}
