//! The functions and intrinsics on integers.

use pathcomb_c_code::Overflow;
use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, BigInt, Term};
use pathcomb_theory::word::{Arithmetic, Relation, relate};

use super::Model;
use crate::calls::Invocation;
use crate::value::{mask, signed};
use crate::{Flow, Machine, Sign, Val, Word};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "abs" => |machine, call| absolute(machine, call, 32),
        "labs" | "llabs" | "imaxabs" => |machine, call| absolute(machine, call, 64),
        "div" => |machine, call| divide(machine, call, 32),
        "ldiv" | "lldiv" | "imaxdiv" => |machine, call| divide(machine, call, 64),
        "htons" | "ntohs" => |machine, call| swap_bytes(machine, call, 16),
        "htonl" | "ntohl" => |machine, call| swap_bytes(machine, call, 32),
        "llvm.bswap" => |machine, call| swap_bytes(machine, call, width_of(call)),
        "llvm.bitreverse" => |machine, call| {
            let known = |bits: u128, width| bits.reverse_bits() >> (128 - width);
            unary(machine, call, width_of(call), known, |arena, word| reversed(arena, word, 1))
        },
        "llvm.ctpop" => {
            |machine, call| unary(machine, call, width_of(call), |bits, _| bits.count_ones().into(), ones)
        }
        "llvm.ctlz" => |machine, call| {
            let known = |bits: u128, width: u32| (bits.leading_zeros() + width - 128).into();
            unary(machine, call, width_of(call), known, leading_zeros)
        },
        "llvm.cttz" => |machine, call| {
            let known = |bits: u128, width: u32| bits.trailing_zeros().min(width).into();
            unary(machine, call, width_of(call), known, |arena, word| lowest_one(arena, word, 0, word.width))
        },
        "ffs" => |machine, call| first_set(machine, call, 32),
        "ffsl" | "ffsll" => |machine, call| first_set(machine, call, 64),
        "llvm.fshl" => |machine, call| funnel(machine, call, true),
        "llvm.fshr" => |machine, call| funnel(machine, call, false),
        "llvm.sadd.sat" => |machine, call| saturating(machine, call, Arithmetic::Add, Sign::Signed),
        "llvm.uadd.sat" => |machine, call| saturating(machine, call, Arithmetic::Add, Sign::Unsigned),
        "llvm.ssub.sat" => |machine, call| saturating(machine, call, Arithmetic::Sub, Sign::Signed),
        "llvm.usub.sat" => |machine, call| saturating(machine, call, Arithmetic::Sub, Sign::Unsigned),
        _ => return None,
    })
}

/// That of an intrinsic's operands.
fn width_of(call: &Invocation<'_>) -> u8 {
    call.arguments.first().map_or(64, |passed| passed.width)
}

fn absolute(machine: &mut Machine, call: &Invocation<'_>, width: u8) -> Flow<Val> {
    let value = machine.argument(call, 0)?;
    let (number, least) = (signed(value.bits.into(), width), Sign::Signed.span(width).low);
    if machine.known(value).is_some() && number != least {
        return Ok(Val::new(number.unsigned_abs() as u64));
    }
    let term = machine.term(value, width, Sign::Signed);
    let arena = machine.arena();
    let [zero, limit] = [0, least].map(|number| arena.int(number));
    let (fits, is_negative) = (
        relate(arena, Relation::NotEqual, term, limit),
        relate(arena, Relation::Less(Sign::Signed), term, zero),
    );
    let negated = arena.neg(term);
    let size = arena.ite(is_negative, negated, term);
    let message = || format!("the absolute value of {least} does not fit a signed integer of {width} bits");
    machine.check(fits, FindingKind::Overflow, message)?;
    Ok(machine.lift(Word::exact(size, width, Sign::Signed)))
}

/// The quotient, and above it the remainder.
fn divide(machine: &mut Machine, call: &Invocation<'_>, width: u8) -> Flow<Val> {
    let (a, b) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let quotient = machine.integer(Arithmetic::Div(Sign::Signed), width, Overflow::Wraps, a, b)?;
    let remainder = machine.integer(Arithmetic::Rem(Sign::Signed), width, Overflow::Wraps, a, b)?;
    if let (Some(low), Some(high)) = (machine.known(quotient), machine.known(remainder)) {
        return Ok(machine.wide(u128::from(high) << width | u128::from(low)));
    }
    let parts = [quotient, remainder].map(|part| machine.word(part, width));
    let both = Word::join(machine.arena(), &parts);
    Ok(machine.lift(both))
}

fn unary(
    machine: &mut Machine,
    call: &Invocation<'_>,
    width: u8,
    known: fn(u128, u32) -> u128,
    symbolic: fn(&mut Arena, Word) -> Term,
) -> Flow<Val> {
    let value = machine.argument(call, 0)?;
    let Some(word) = machine.symbolic_word(value, width) else {
        return Ok(machine.wide(known(machine.extras.bits(value) & mask(width), width.into())));
    };
    let term = symbolic(machine.arena(), word);
    Ok(machine.lift(Word::exact(term, width, Sign::Unsigned)))
}

fn swap_bytes(machine: &mut Machine, call: &Invocation<'_>, width: u8) -> Flow<Val> {
    unary(
        machine,
        call,
        width,
        |bits, width| bits.swap_bytes() >> (128 - width),
        |arena, word| reversed(arena, word, 8),
    )
}

fn first_set(machine: &mut Machine, call: &Invocation<'_>, width: u8) -> Flow<Val> {
    let known = |bits: u128, _| if bits == 0 { 0 } else { (bits.trailing_zeros() + 1).into() };
    unary(machine, call, width, known, |arena, word| lowest_one(arena, word, 1, 0))
}

fn pieces(arena: &mut Arena, word: Word, size: u8) -> Vec<Word> {
    (0..word.width / size).map(|index| word.slice(arena, index * size, size)).collect()
}

fn reversed(arena: &mut Arena, word: Word, size: u8) -> Term {
    let mut pieces = pieces(arena, word, size);
    pieces.reverse();
    Word::join(arena, &pieces).value(arena, Sign::Unsigned)
}

fn ones(arena: &mut Arena, word: Word) -> Term {
    pieces(arena, word, 1).into_iter().fold(arena.int(0), |sum, bit| {
        let bit = bit.value(arena, Sign::Unsigned);
        arena.add(sum, bit)
    })
}

fn leading_zeros(arena: &mut Arena, word: Word) -> Term {
    let value = word.value(arena, Sign::Unsigned);
    (0..word.width).rev().fold(arena.int(0), |fewer, used| {
        let (limit, count) = (arena.int(BigInt::from(1) << used), arena.int(word.width - used));
        let is_below = relate(arena, Relation::Less(Sign::Signed), value, limit);
        arena.ite(is_below, count, fewer)
    })
}

/// The place of the lowest one, counted from `first`.
fn lowest_one(arena: &mut Arena, word: Word, first: u8, if_none: u8) -> Term {
    (0..word.width).rev().fold(arena.int(if_none), |higher, place| {
        let (is_here, place) = (word.truncate(arena, place + 1).is_nonzero(arena), arena.int(place + first));
        arena.ite(is_here, place, higher)
    })
}

/// Shifts two words that stand side by side, and gives the one that they are shifted towards.
fn funnel(machine: &mut Machine, call: &Invocation<'_>, is_left: bool) -> Flow<Val> {
    let (high, low, amount) =
        (machine.argument(call, 0)?, machine.argument(call, 1)?, machine.argument(call, 2)?);
    let (width, right) = (width_of(call), Arithmetic::Shr(Sign::Unsigned));
    let mut apply = |op, a, b| machine.integer(op, width, Overflow::Wraps, a, b);
    let amount = apply(Arithmetic::Rem(Sign::Unsigned), amount, Val::new(width.into()))?;
    let rest = apply(Arithmetic::Sub, Val::new(u64::from(width) - 1), amount)?;
    let ((kept, towards), (other, away)) = if is_left {
        ((high, Arithmetic::Shl), (low, right))
    } else {
        ((low, right), (high, Arithmetic::Shl))
    };
    // In two steps, as no one shift may be by the whole width.
    let other = apply(away, other, Val::new(1))?;
    let (kept, entering) = (apply(towards, kept, amount)?, apply(away, other, rest)?);
    apply(Arithmetic::Add, kept, entering)
}

fn saturating(machine: &mut Machine, call: &Invocation<'_>, op: Arithmetic, sign: Sign) -> Flow<Val> {
    let (a, b, width) = (machine.argument(call, 0)?, machine.argument(call, 1)?, width_of(call));
    let (wrapped, overflows) =
        (machine.integer(op, width, Overflow::Wraps, a, b)?, machine.overflows(op, width, sign, a, b)?);
    let limit = match sign {
        Sign::Unsigned => machine.wide(if op == Arithmetic::Add { mask(width) } else { 0 }),
        // The limit that it passes is on the side of the first operand, and the least follows the greatest.
        Sign::Signed => {
            let (is_negative, greatest) =
                (machine.compare(Relation::Less(sign), width, a, Val::ZERO)?, machine.wide(mask(width) >> 1));
            machine.integer(Arithmetic::Add, width, Overflow::Wraps, greatest, is_negative)?
        }
    };
    if let Some(overflows) = machine.known(overflows) {
        return Ok(if overflows == 0 { wrapped } else { limit });
    }
    let condition = machine.word(overflows, 1).is_nonzero(machine.arena());
    Ok(machine.choose(condition, limit, wrapped, width))
}
