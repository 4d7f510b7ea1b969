//! The boxes of the primitive types, with their static methods.

use pathcomb_jvm_class::{Operator, Primitive};
use pathcomb_term::Op;
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word, relate};

use super::{CONCRETE, LESS, bits, check_divisor, math, ordering, parameters, unboxed, unboxed_arguments};
use crate::{Call, Concrete, Machine, Shadow, Value};

pub(super) fn apply(machine: &mut Machine, call: &Call, primitive: Primitive) -> Option<Shadow> {
    let (name, arguments) = (&*call.method.name, unboxed_arguments(machine, call));
    let takes_number = || matches!(parameters(call).as_bytes(), [letter] if !b"L[".contains(letter));
    let operator = match name {
        "sum" => Some(Operator::Add),
        "logicalAnd" => Some(Operator::And),
        "logicalOr" => Some(Operator::Or),
        "logicalXor" => Some(Operator::Xor),
        _ => None,
    };
    match (name, &arguments[..]) {
        (_, [a, b]) if operator.is_some() => Some(machine.binary(operator?, a, b)?.shadow),
        ("valueOf", [number]) | ("<init>", [_, number]) if takes_number() => cast(machine, number, primitive),
        ("equals", [_, _]) => {
            let equal = machine.equality(&call.arguments[0], &call.arguments[1])?;
            Some(machine.truth(equal))
        }
        ("compareTo", _) if call.has_thrown() => CONCRETE,
        ("compare" | "compareTo", [a, b]) => match primitive {
            Primitive::Byte | Primitive::Short | Primitive::Char => {
                Some(machine.binary(Operator::Sub, a, b)?.shadow)
            }
            _ => ordering::comparison(machine, a, b),
        },
        ("hashCode", [number]) => Some(hash(machine, number, primitive)?.shadow),
        ("min" | "max", [_, _]) => math::apply(machine, call),
        ("signum", [number]) => ordering::comparison(machine, number, &zero_like(number)),
        ("isNaN" | "isInfinite" | "isFinite", [number]) => {
            let number = machine.float(number)?;
            let [is_nan, is_infinite] =
                [Op::IsNan, Op::IsInfinite].map(|op| machine.arena.apply(op, &[number]));
            let is_special = machine.arena.or(is_nan, is_infinite);
            let answer = match name {
                "isNaN" => is_nan,
                "isInfinite" => is_infinite,
                _ => machine.arena.not(is_special),
            };
            Some(machine.truth(answer))
        }
        (_, [number]) if name.ends_with("Value") => {
            let wanted =
                Primitive::ALL.into_iter().find(|it| name.strip_suffix("Value") == Some(it.keyword()))?;
            cast(machine, number, wanted)
        }
        _ => {
            let width = match primitive {
                Primitive::Byte => 8,
                Primitive::Short | Primitive::Char => 16,
                Primitive::Int => 32,
                Primitive::Long => 64,
                _ => return None,
            };
            let word = machine.word(arguments.first()?)?.truncate(&mut machine.arena, width);
            unsigned(machine, name, word, arguments.get(1))
                .or_else(|| bits::apply(machine, name, word, &arguments, primitive))
        }
    }
}

fn zero_like(number: &Value) -> Value {
    if number.concrete.kind().slots() == 2 { Concrete::Long(0).into() } else { Value::int(0) }
}

/// A number that keeps its type keeps its term too.
fn cast(machine: &mut Machine, number: &Value, to: Primitive) -> Option<Shadow> {
    if matches!(to, Primitive::Boolean | Primitive::Char) {
        return Some(number.shadow.clone());
    }
    Some(machine.convert(number, to)?.shadow)
}

/// What `hashCode` gives for a number or its box. None for a float, whose bits have no term.
pub(super) fn hash(machine: &mut Machine, number: &Value, primitive: Primitive) -> Option<Value> {
    let number = unboxed(machine, number);
    match primitive {
        Primitive::Float | Primitive::Double => None,
        Primitive::Boolean => {
            let fall = machine.binary(Operator::Mul, &number, &Value::int(6))?;
            machine.binary(Operator::Sub, &Value::int(1237), &fall)
        }
        Primitive::Long => {
            let high = machine.binary(Operator::UnsignedShr, &number, &Value::int(32))?;
            let mixed = machine.binary(Operator::Xor, &number, &high)?;
            machine.convert(&mixed, Primitive::Int)
        }
        _ => Some(number),
    }
}

/// The methods that read a word as unsigned.
fn unsigned(machine: &mut Machine, name: &str, word: Word, other: Option<&Value>) -> Option<Shadow> {
    if !name.contains("Unsigned") {
        return None;
    }
    let value = word.value(&mut machine.arena, Sign::Unsigned);
    match name {
        "toUnsignedInt" => return Some(Shadow::int(value)),
        "toUnsignedLong" => return Some(Shadow::long(value)),
        _ => {}
    }
    let other = machine.word(other?)?.truncate(&mut machine.arena, word.width);
    let second = other.value(&mut machine.arena, Sign::Unsigned);
    let op = match name {
        "compareUnsigned" if word.width < 32 => return Some(Shadow::int(machine.arena.sub(value, second))),
        "compareUnsigned" => {
            let [is_less, is_equal] =
                [LESS, Relation::Equal].map(|it| relate(&mut machine.arena, it, value, second));
            return Some(ordering::three_way(machine, is_less, is_equal));
        }
        "divideUnsigned" => Arithmetic::Div(Sign::Unsigned),
        "remainderUnsigned" => Arithmetic::Rem(Sign::Unsigned),
        _ => return None,
    };
    if !check_divisor(machine, second) {
        return CONCRETE;
    }
    Some(Shadow::Word(word.apply(&mut machine.arena, op, other)))
}
