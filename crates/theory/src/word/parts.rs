//! Words taken apart and put together, as memory does with bytes. Each undoes the other.

use pathcomb_term::{Arena, BigInt, Op, Span, Term};

use super::{Arithmetic, Sign, Word, ring};

/// A longer sum is no row of parts.
const MAX_SUMMANDS: usize = 17;

impl Word {
    /// `count` bits, from bit `low` up.
    pub fn slice(self, arena: &mut Arena, low: u8, count: u8) -> Word {
        if low == 0 {
            return self.truncate(arena, count);
        }
        let shifted = shift_right_by(arena, self.term, low.into());
        Word::wrapping(shifted, count).truncate(arena, count)
    }

    /// The parts side by side, the least significant first. Together they have at most 128 bits.
    pub fn join(arena: &mut Arena, mut parts: &[Word]) -> Word {
        let (mut sum, mut width, mut exact) = (arena.int(0), 0, Some(Sign::Unsigned));
        while !parts.is_empty() {
            let (part, count) = rejoin(arena, parts).unwrap_or((parts[0], 1));
            parts = &parts[count..];
            // What the last part has beyond its width is beyond that of the whole too.
            let value = if parts.is_empty() && part.shift(arena, Sign::Unsigned).is_none() {
                exact = part.exact;
                part.term
            } else {
                part.value(arena, Sign::Unsigned)
            };
            let scale = arena.int(BigInt::from(1) << width);
            let scaled = ring(arena, Arithmetic::Mul, value, scale);
            sum = ring(arena, Arithmetic::Add, sum, scaled);
            width += part.width;
        }
        Word { term: sum, width, exact }
    }
}

/// The word of which the first parts are slices, and how many they are.
fn rejoin(arena: &mut Arena, parts: &[Word]) -> Option<(Word, usize)> {
    let second = parts.get(1)?.unwrapped(arena);
    let (source, shift) = as_shifted(arena, second.term)?;
    let start = shift.checked_sub(parts[0].width.into())?;
    let (mut width, mut count) = (0, 0);
    for part in parts {
        let slice = shift_right_by(arena, source, start + u32::from(width));
        if Word::wrapping(slice, part.width).unwrapped(arena).term != part.unwrapped(arena).term {
            break;
        }
        (width, count) = (width + part.width, count + 1);
    }
    if count < 2 {
        return None;
    }
    let whole = shift_right_by(arena, source, start);
    Some((Word::wrapping(whole, width).truncate(arena, width), count))
}

fn as_shifted(arena: &Arena, term: Term) -> Option<(Term, u32)> {
    let (Op::FloorDiv, &[source, divisor]) = arena.as_apply(term)? else { return None };
    let divisor = arena.as_i128(divisor).filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)?;
    Some((source, divisor.ilog2()))
}

pub(super) fn shift_right_by(arena: &mut Arena, value: Term, amount: u32) -> Term {
    if amount == 0 {
        return value;
    }
    let (value, earlier) = as_shifted(arena, value).unwrap_or((value, 0));
    let (value, amount) =
        without_low_parts(arena, value, amount + earlier).unwrap_or((value, amount + earlier));
    let span = arena.span(value);
    if span.is_bounded() && span.low >> amount.min(127) == span.high >> amount.min(127) {
        return arena.int(span.low >> amount.min(127));
    }
    let amount = arena.int(amount);
    arena.apply(Op::Shr, &[value, amount])
}

/// The sum shifted right past those of its parts that the amount takes away whole, and what is left of the amount.
fn without_low_parts(arena: &mut Arena, sum: Term, amount: u32) -> Option<(Term, u32)> {
    let (summands, constant) = Summand::all_of(arena, sum)?;
    let cuts =
        summands.iter().map(|summand| summand.zeros().min(amount)).filter(|cut| (1..126).contains(cut));
    cuts.rev().find_map(|cut| {
        let (low, high) = summands.split_at(summands.partition_point(|summand| summand.zeros() < cut));
        let rest = low.iter().fold(Span::of(constant), |rest, summand| {
            rest.plus(arena.span(summand.base).times(Span::of(summand.factor)))
        });
        (rest.is_bounded() && rest.low >> cut == rest.high >> cut)
            .then(|| (Summand::total(arena, high, cut, rest.low >> cut), amount - cut))
    })
}

/// The sum without its multiples of two to this power, if it has any.
pub(super) fn without_high_parts(arena: &mut Arena, sum: Term, width: u8) -> Option<Term> {
    let period = (width < 127).then(|| 1i128 << width)?;
    let (summands, constant) = Summand::all_of(arena, sum)?;
    let kept = summands.partition_point(|summand| summand.zeros() < width.into());
    if kept < summands.len() {
        return Some(Summand::total(arena, &summands[..kept], 0, constant % period));
    }
    let (base, offset) = arena.split_constant(sum);
    (offset % period != offset).then(|| arena.offset(base, offset % period))
}

#[derive(Clone, Copy)]
struct Summand {
    base: Term,
    factor: i128,
}

impl Summand {
    fn zeros(self) -> u32 {
        self.factor.trailing_zeros()
    }

    /// The summands of a short sum, the least significant first, and its constant.
    fn all_of(arena: &Arena, sum: Term) -> Option<(Vec<Summand>, i128)> {
        let (sum, constant) = match arena.as_apply(sum)? {
            (Op::Add | Op::Mul, _) => arena.split_constant(sum),
            _ => return None,
        };
        let (mut summands, mut pending) = (Vec::new(), vec![sum]);
        while let Some(term) = pending.pop() {
            match arena.as_apply(term) {
                _ if summands.len() + pending.len() >= MAX_SUMMANDS => return None,
                Some((Op::Add, operands)) => pending.extend(operands),
                Some((Op::Mul, &[base, factor])) if arena.as_i128(factor).is_some() => {
                    summands.push(Summand { base, factor: arena.as_i128(factor)? });
                }
                _ => summands.push(Summand { base: term, factor: 1 }),
            }
        }
        summands.sort_by_key(|summand| summand.zeros());
        Some((summands, constant))
    }

    /// Their sum divided by two to the power of `cut`, plus a constant.
    fn total(arena: &mut Arena, summands: &[Summand], cut: u32, constant: i128) -> Term {
        summands.iter().fold(arena.int(constant), |sum, summand| {
            let factor = arena.int(summand.factor >> cut);
            let part = ring(arena, Arithmetic::Mul, summand.base, factor);
            ring(arena, Arithmetic::Add, sum, part)
        })
    }
}
