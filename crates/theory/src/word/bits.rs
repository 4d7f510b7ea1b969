//! Bitwise operations, as linear arithmetic where they can be.

use pathcomb_term::{Arena, Op, Span, Term};

use super::parts::shift_right_by;
use super::{Arithmetic, Sign, Word, ring};

/// A mask with more runs of ones than this stays a bitwise operation.
const MAX_RUNS: u32 = 3;
const MAX_ARMS: usize = 300;

pub(super) fn shift_right(arena: &mut Arena, value: Term, amount: Term) -> Term {
    match arena.as_i128(amount) {
        Some(amount @ 0..=128) => shift_right_by(arena, value, amount as u32),
        _ => arena.apply(Op::Shr, &[value, amount]),
    }
}

pub(super) fn logic(arena: &mut Arena, op: Arithmetic, a: Word, b: Word) -> Word {
    let width = a.width;
    let (a, b) = if arena.as_int(a.term).is_some() { (b, a) } else { (a, b) };
    if width < 127
        && let Some(mask) = arena.as_i128(b.term)
        && let Some(word) = with_mask(arena, op, a, mask & Sign::Unsigned.span(width).high)
    {
        return word;
    }
    let is_flag = |arena: &mut Arena, word: Word| word.span(arena).is_within(Span::between(0, 1));
    if width == 1 || is_flag(arena, a) && is_flag(arena, b) {
        let (first, second) = (a.is_nonzero(arena), b.is_nonzero(arena));
        let condition = match op {
            Arithmetic::And => arena.and(first, second),
            Arithmetic::Or => arena.or(first, second),
            _ => arena.ne(first, second),
        };
        return Word::from_condition(arena, condition, width);
    }
    let (first, second) = (arena.span(a.term), arena.span(b.term));
    let lies_below = |low: Span, high: Span| low.low >= 0 && low.high < 1 << high.zeros;
    if lies_below(first, second) || lies_below(second, first) {
        let result =
            if op == Arithmetic::And { arena.int(0) } else { ring(arena, Arithmetic::Add, a.term, b.term) };
        return Word::wrapping(result, width);
    }
    // In one reading for both, the result has a span as narrow as theirs.
    let sign = a.common_reading(arena, b);
    let operands = [a, b].map(|word| sign.map_or(word.term, |sign| word.value(arena, sign)));
    let op = match op {
        Arithmetic::And => Op::BitAnd,
        Arithmetic::Or => Op::BitOr,
        _ => Op::BitXor,
    };
    Word { term: arena.apply(op, &operands), width, exact: sign }
}

fn with_mask(arena: &mut Arena, op: Arithmetic, word: Word, mask: i128) -> Option<Word> {
    let (width, ones) = (word.width, Sign::Unsigned.span(word.width).high);
    let compute = |value: i128| match op {
        Arithmetic::And => value & mask,
        Arithmetic::Or => value & ones | mask,
        _ => value & ones ^ mask,
    };
    if let Some(table) = map_table(arena, word.term, compute) {
        return Some(Word::exact(table, width, Sign::Unsigned));
    }
    if op == Arithmetic::Xor && mask == ones {
        let minus_one = arena.int(-1);
        return Some(Word::wrapping(ring(arena, Arithmetic::Sub, minus_one, word.term), width));
    }
    let kept = masked(arena, word, mask)?;
    if op == Arithmetic::And {
        return Some(Word::exact(kept, width, Sign::Unsigned));
    }
    // Bits that the word lacks are simply added.
    let constant = arena.int(mask);
    (arena.as_i128(kept) == Some(0))
        .then(|| Word::wrapping(ring(arena, Arithmetic::Add, word.term, constant), width))
}

/// `word & mask` as a sum with one part for each run of ones.
fn masked(arena: &mut Arena, word: Word, mask: i128) -> Option<Term> {
    let low = word.truncate(arena, (128 - mask.leading_zeros()).max(1) as u8);
    let plain = low.unwrapped(arena);
    let natural = [plain, low].into_iter().find(|word| word.shift(arena, Sign::Unsigned).is_some());
    let term = natural.map_or(plain.term, |word| word.value(arena, Sign::Unsigned));
    let span = arena.span(term);
    let used =
        if span.low >= 0 { i128::MAX >> (span.high | 1).leading_zeros().saturating_sub(1) } else { -1 };
    let mut mask = mask & used & -1 << span.zeros;
    if (mask & !(mask << 1)).count_ones() > MAX_RUNS {
        return None;
    }
    let mut sum = arena.int(0);
    while mask != 0 {
        let start = mask.trailing_zeros();
        let length = (mask >> start).trailing_ones();
        mask &= -1 << (start + length);
        let (period, scale) = (arena.int(1i128 << length), arena.int(1i128 << start));
        let run = shift_right_by(arena, term, start);
        let field = Word::wrapping(run, length as u8).truncate(arena, length as u8);
        let run = match field.shift(arena, Sign::Unsigned) {
            Some(shift) => arena.offset(field.term, shift),
            None => arena.floor_mod(field.term, period),
        };
        let part = arena.mul(run, scale);
        sum = arena.add(sum, part);
    }
    Some(sum)
}

/// Applies a function to each arm of a chain of choices between constants.
pub(super) fn map_table(arena: &mut Arena, mut term: Term, compute: impl Fn(i128) -> i128) -> Option<Term> {
    let mut arms = Vec::new();
    while let Some((Op::Ite, &[condition, then, otherwise])) = arena.as_apply(term) {
        arms.push((condition, arena.as_i128(then).filter(|_| arms.len() < MAX_ARMS)?));
        term = otherwise;
    }
    let last = compute(arena.as_i128(term)?);
    let last = arena.int(last);
    Some(arms.into_iter().rev().fold(last, |rest, (condition, value)| {
        let value = arena.int(compute(value));
        arena.ite(condition, value, rest)
    }))
}
