//! `BigInteger`, which is an integer term as it stands.

use num_bigint::BigInt;
use pathcomb_model::FindingKind;
use pathcomb_term::{Op, Sort, Term};
use pathcomb_theory::word::{Arithmetic, Sign, Word, ring};

use super::{
    CONCRETE, bits, check_ascending, check_divisor, in_order, is_negative, magnitude, math, negated_if,
    ordering,
};
use crate::{Call, Contents, Machine, Shadow, Value};

/// Shifts and places of bits up to this are tried value by value.
const MAX_PLACE: i64 = 4_096;
const MAX_EXPONENT: i64 = 64;
/// Numbers of more bits than the last of these have no term for their length.
const LENGTHS: [u8; 3] = [16, 64, 255];

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let name = &*call.method.name;
    if let ("equals", [a, b]) = (name, &call.arguments[..]) {
        let equal = machine.equality(a, b)?;
        return Some(machine.truth(equal));
    } else if call.arguments.iter().any(Value::is_null) {
        return CONCRETE;
    }
    let terms: Vec<Term> = call.arguments.iter().map(|it| machine.int(it)).collect::<Option<_>>()?;
    let (zero, one) = (machine.arena.int(0), machine.arena.int(1));
    let is_allowed = match (name, &terms[..]) {
        ("divide" | "remainder" | "divideAndRemainder", &[_, divisor]) => check_divisor(machine, divisor),
        ("mod", &[_, modulus]) => check_ascending(machine, FindingKind::Exception, &[one, modulus]),
        ("pow" | "testBit" | "setBit" | "clearBit" | "flipBit", &[_, count]) => {
            check_ascending(machine, FindingKind::Exception, &[zero, count])
        }
        _ => true,
    };
    match terms[..] {
        _ if !is_allowed => CONCRETE,
        [number] => unary(machine, name, number),
        [a, b] if name == "compareTo" => Some(ordering::of_integers(machine, a, b)),
        [a, b] if name == "divideAndRemainder" => {
            let (array, (quotient, remainder)) = (call.result()?.object()?, divide(machine, a, b));
            let Contents::Items(items) = machine.contents(array).clone() else { return None };
            for (index, (&concrete, term)) in items.iter().zip([quotient, remainder]).enumerate() {
                machine.set_element(array, index, Value { concrete, shadow: Shadow::Integer(term) });
            }
            CONCRETE
        }
        [number, count] if call.method.descriptor.starts_with("(I)") => counted(machine, name, number, count),
        [a, b] => binary(machine, name, a, b).map(Shadow::Integer),
        _ => None,
    }
}

fn unary(machine: &mut Machine, name: &str, number: Term) -> Option<Shadow> {
    let arena = &mut machine.arena;
    Some(match name {
        "valueOf" => Shadow::Integer(number),
        "negate" => Shadow::Integer(arena.neg(number)),
        "abs" => Shadow::Integer(magnitude(machine, number)),
        "not" => Shadow::Integer(complement(machine, number)),
        "signum" => {
            let zero = arena.int(0);
            ordering::of_integers(machine, number, zero)
        }
        "intValue" => Shadow::Word(Word::wrapping(number, 32)),
        "longValue" => Shadow::Word(Word::wrapping(number, 64)),
        "byteValue" | "shortValue" => {
            let word = Word::wrapping(number, if name == "byteValue" { 8 } else { 16 });
            Shadow::int(word.value(arena, Sign::Signed))
        }
        "floatValue" => Shadow::Float(arena.convert(number, Sort::Float32)),
        "doubleValue" => Shadow::Float(arena.convert(number, Sort::Float64)),
        "byteValueExact" => math::exactly(machine, number, 8)?,
        "shortValueExact" => math::exactly(machine, number, 16)?,
        "intValueExact" => math::exactly(machine, number, 32)?,
        "longValueExact" => math::exactly(machine, number, 64)?,
        "bitLength" => {
            let (is_flipped, flipped) = (is_negative(machine, number), complement(machine, number));
            let natural = machine.arena.ite(is_flipped, flipped, number);
            let limit = LENGTHS.into_iter().find(|&limit| {
                let is_short = machine.arena.at_most(natural, (BigInt::from(1) << limit) - 1);
                machine.branch_on_size(is_short)
            })?;
            Shadow::int(bits::by_length(&mut machine.arena, natural, limit, BigInt::from))
        }
        _ => return None,
    })
}

fn binary(machine: &mut Machine, name: &str, a: Term, b: Term) -> Option<Term> {
    let arena = &mut machine.arena;
    Some(match name {
        "add" => ring(arena, Arithmetic::Add, a, b),
        "subtract" => ring(arena, Arithmetic::Sub, a, b),
        "multiply" => ring(arena, Arithmetic::Mul, a, b),
        "divide" => divide(machine, a, b).0,
        "remainder" => divide(machine, a, b).1,
        "mod" => arena.floor_mod(a, b),
        "min" => in_order(machine, a, b).0,
        "max" => in_order(machine, a, b).1,
        "and" => arena.apply(Op::BitAnd, &[a, b]),
        "or" => arena.apply(Op::BitOr, &[a, b]),
        "xor" => arena.apply(Op::BitXor, &[a, b]),
        "andNot" => {
            let mask = complement(machine, b);
            machine.arena.apply(Op::BitAnd, &[a, mask])
        }
        _ => return None,
    })
}

/// The methods that take an exponent, a distance or the place of a bit.
fn counted(machine: &mut Machine, name: &str, number: Term, count: Term) -> Option<Shadow> {
    let limit = match name {
        "pow" => MAX_EXPONENT,
        "shiftLeft" | "shiftRight" | "testBit" | "setBit" | "clearBit" | "flipBit" => MAX_PLACE,
        _ => return None,
    };
    let is_small = machine.arena.between(count, -limit, limit);
    let count = machine.branch_on_size(is_small).then(|| machine.fix(count))??;
    let arena = &mut machine.arena;
    let (unit, two) = (arena.int(BigInt::from(1) << count.unsigned_abs()), arena.int(2));
    let lowered = arena.floor_div(number, unit);
    let bit = arena.floor_mod(lowered, two);
    let is_set = arena.is(bit, 1);
    let (without, with) = (arena.sub(number, unit), arena.add(number, unit));
    Some(Shadow::Integer(match name {
        "pow" => (0..count).fold(arena.int(1), |product, _| arena.mul(product, number)),
        "testBit" => return Some(machine.truth(is_set)),
        "setBit" => arena.ite(is_set, number, with),
        "clearBit" => arena.ite(is_set, without, number),
        "flipBit" => arena.ite(is_set, without, with),
        _ if (name == "shiftLeft") == (count >= 0) => ring(arena, Arithmetic::Mul, number, unit),
        _ => lowered,
    }))
}

fn complement(machine: &mut Machine, number: Term) -> Term {
    let opposite = machine.arena.neg(number);
    machine.arena.offset(opposite, -1)
}

/// The quotient, rounded towards zero, and the remainder.
pub(super) fn divide(machine: &mut Machine, a: Term, b: Term) -> (Term, Term) {
    let ([dividend, divisor], signs) =
        ([a, b].map(|it| magnitude(machine, it)), [a, b].map(|it| is_negative(machine, it)));
    let arena = &mut machine.arena;
    let (quotient, remainder) = (arena.floor_div(dividend, divisor), arena.floor_mod(dividend, divisor));
    let are_opposite = arena.ne(signs[0], signs[1]);
    (negated_if(machine, are_opposite, quotient), negated_if(machine, signs[0], remainder))
}
