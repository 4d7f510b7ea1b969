//! Integer operations that SMT-LIB lacks, in terms of those that it has.

use num_traits::{One, Signed, ToPrimitive};
use pathcomb_term::{Arena, BigInt, Const, Op, Sort, Term};

use super::Encoding;
use crate::features::Difficulty;

/// Constant exponents up to this are multiplied out.
const MAX_DEGREE: u32 = 8;
/// Powers of a constant are spelled out up to this exponent.
const MAX_TABULATED: u32 = 64;
/// A mask with more runs of ones than this is left uninterpreted.
const MAX_RUNS: usize = 16;

/// An encoding with the same meaning. What stays uninterpreted comes with facts that are true of it.
pub fn exact(source: &Arena, conditions: &[Term]) -> Option<Encoding> {
    Encoding::build(source, conditions, |encoding, term, operands| {
        Some(lower(encoding, source, term, operands))
    })
}

/// A stricter, linear encoding: each hard operation has the operand at `position` fixed to a given value.
pub fn with_fixed_operands(
    source: &Arena,
    conditions: &[Term],
    position: usize,
    value: impl Fn(Term) -> Option<Const>,
) -> Option<Encoding> {
    Encoding::build(source, conditions, |encoding, term, operands| {
        let is_hard = Difficulty::of(source, term).is_some() && operands.len() == 2;
        if !is_hard || operands.iter().any(|&operand| encoding.arena.as_const(operand).is_some()) {
            return Some(lower(encoding, source, term, operands));
        }
        let is_symmetric = matches!(source.as_apply(term)?.0, Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor);
        let position = if is_symmetric { position } else { 1 };
        let constant = encoding.arena.constant(value(source.operands(term)[position])?);
        let unchanged = encoding.arena.eq(operands[position], constant);
        encoding.conditions.push(unchanged);
        Some(lower(
            encoding,
            source,
            term,
            &[operands[if is_symmetric { 1 - position } else { 0 }], constant],
        ))
    })
}

fn lower(encoding: &mut Encoding, source: &Arena, term: Term, operands: &[Term]) -> Term {
    let (Some((op, _)), &[a, b], Sort::Int) = (source.as_apply(term), operands, source.sort(term)) else {
        return encoding.copy(source.node(term), operands);
    };
    match op {
        Op::BitAnd => conjunction(encoding, a, b),
        Op::BitOr | Op::BitXor => {
            let common = conjunction(encoding, a, b);
            let arena = &mut encoding.arena;
            let times = arena.int(if op == Op::BitOr { 1 } else { 2 });
            let (sum, excess) = (arena.add(a, b), arena.mul(common, times));
            arena.sub(sum, excess)
        }
        Op::Shl | Op::Shr => {
            let two = encoding.arena.int(2);
            let scale = power(encoding, two, b);
            encoding.arena.apply(if op == Op::Shl { Op::Mul } else { Op::FloorDiv }, &[a, scale])
        }
        Op::Pow => power(encoding, a, b),
        _ => encoding.arena.apply(op, operands),
    }
}

fn conjunction(encoding: &mut Encoding, a: Term, b: Term) -> Term {
    let arena = &mut encoding.arena;
    if let Some(mask) = arena.as_int(b).cloned()
        && let Some(masked) = masked(arena, a, &mask)
    {
        return masked;
    }
    let result = arena.apply(Op::BitAnd, &[a, b]);
    let [a_natural, b_natural, natural] = [a, b, result].map(|term| arena.at_least(term, 0));
    let either_natural = arena.or(a_natural, b_natural);
    let mut facts = vec![arena.eq(natural, either_natural)];
    for (operand, other, other_natural, operand_natural) in
        [(a, b, b_natural, a_natural), (b, a, a_natural, b_natural)]
    {
        // Clearing bits lowers a number, unless the sign is among them.
        let other_negative = arena.not(other_natural);
        let (keeps_sign, lowered) = (arena.or(operand_natural, other_negative), arena.le(result, operand));
        let (all_ones, is_kept) = (arena.is(other, -1), arena.eq(result, operand));
        let same = arena.eq(a, b);
        let keeps_all = arena.or(all_ones, same);
        facts.extend([arena.implies(keeps_sign, lowered), arena.implies(keeps_all, is_kept)]);
    }
    let two = arena.int(2);
    let [a_odd, b_odd, odd] = [a, b, result].map(|term| {
        let parity = arena.floor_mod(term, two);
        arena.is(parity, 1)
    });
    let both_odd = arena.and(a_odd, b_odd);
    facts.push(arena.eq(odd, both_odd));
    encoding.conditions.extend(facts);
    result
}

/// `value & mask`, as a sum with one part for each run of ones.
fn masked(arena: &mut Arena, value: Term, mask: &BigInt) -> Option<Term> {
    if mask.is_negative() {
        let cleared = masked(arena, value, &!mask)?;
        return Some(arena.sub(value, cleared));
    }
    let edges: Vec<u64> =
        (0..=mask.bits()).filter(|&bit| mask.bit(bit) != (bit > 0 && mask.bit(bit - 1))).collect();
    if edges.len() > 2 * MAX_RUNS {
        return None;
    }
    let mut sum = arena.int(0);
    for run in edges.chunks_exact(2) {
        let [scale, modulus] = [run[0], run[1] - run[0]].map(|bits| arena.int(BigInt::one() << bits));
        let shifted = arena.floor_div(value, scale);
        let field = arena.floor_mod(shifted, modulus);
        let part = arena.mul(field, scale);
        sum = arena.add(sum, part);
    }
    Some(sum)
}

fn power(encoding: &mut Encoding, base: Term, exponent: Term) -> Term {
    let arena = &mut encoding.arena;
    let one = arena.int(1);
    if let Some(degree) = arena.as_int(exponent).and_then(ToPrimitive::to_u32).filter(|&it| it <= MAX_DEGREE)
    {
        return (0..degree).fold(one, |product, _| arena.mul(product, base));
    }
    let result = arena.apply(Op::Pow, &[base, exponent]);
    let small_base = arena.as_int(base).filter(|base| base.is_positive() && base.bits() <= 8).cloned();
    let mut cases = vec![(arena.at_most(exponent, 0), arena.eq(result, one))];
    if let Some(base) = small_base {
        for degree in 1..=MAX_TABULATED {
            cases.push((arena.is(exponent, degree), arena.is(result, base.pow(degree))));
        }
        cases
            .push((arena.at_least(exponent, MAX_TABULATED), arena.at_least(result, base.pow(MAX_TABULATED))));
    } else {
        cases.push((arena.is(exponent, 1), arena.eq(result, base)));
        cases.push((arena.at_least(base, 0), arena.at_least(result, 0)));
        cases.push((arena.at_least(base, 1), arena.at_least(result, 1)));
    }
    encoding.conditions.extend(cases.into_iter().map(|(premise, fact)| arena.implies(premise, fact)));
    result
}
