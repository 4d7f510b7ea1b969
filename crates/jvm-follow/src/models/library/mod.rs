//! Boxes, `Math`, `BigInteger`, `Arrays` and the collections.

mod arrays;
mod atomics;
mod big_integer;
mod bits;
mod boxes;
mod callbacks;
mod collections;
mod math;
mod objects;
mod optional;
mod ordering;

use pathcomb_jvm_class::{JavaType, Member, Primitive, Signature};
use pathcomb_model::FindingKind;
use pathcomb_term::Term;
use pathcomb_theory::word::{Relation, Sign, relate};

pub(crate) use self::collections::{held, input_collection, input_map};
use crate::{Call, Machine, Shadow, Value};

const ATOMICS: &str = "java/util/concurrent/atomic/";
const LESS: Relation = Relation::Less(Sign::Signed);
const AT_MOST: Relation = Relation::AtMost(Sign::Signed);
/// The model of a call whose result is the same throughout the path.
const CONCRETE: Option<Shadow> = Some(Shadow::None);
/// Up to here the search lengthens a container by one item at a time, and then by doubling.
const ONE_BY_ONE: usize = 8;

pub(crate) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    callbacks::settle(machine, call);
    match &*call.class {
        "java/lang/Math" | "java/lang/StrictMath" => math::apply(machine, call),
        "java/math/BigInteger" => big_integer::apply(machine, call),
        "java/util/Objects" => objects::apply(machine, call),
        "java/lang/System" | "java/util/Arrays" => arrays::apply(machine, call),
        class if class.starts_with("java/util/Optional") => optional::apply(machine, call),
        class if class.starts_with(ATOMICS) => atomics::apply(machine, call),
        _ if matches!(call.method.key(), ("java/util/Comparator", "compare", _)) => {
            ordering::ask_comparator(machine, call)
        }
        class => match Primitive::from_box(class) {
            Some(primitive) => boxes::apply(machine, call, primitive),
            None => collections::apply(machine, call),
        },
    }
}

/// See [`super::lend`]. An argument that is replaced by one with another concrete value stays as it was.
pub(crate) fn lend(machine: &mut Machine, call: &Call, callback: &Member, arguments: &mut [Value]) {
    callbacks::settle(machine, call);
    if !call.class.starts_with("java/util/") || !call.arguments.iter().any(|it| machine.involves_inputs(it)) {
        return;
    }
    let lent = if call.class.starts_with("java/util/Optional") {
        optional::held(machine, call).map(|held| vec![held])
    } else if call.class.starts_with(ATOMICS) {
        let operands = call.arguments.iter().skip(1).take(arguments.len().saturating_sub(1)).cloned();
        atomics::held(machine, call).map(|held| [held].into_iter().chain(operands).collect())
    } else {
        collections::lend(machine, call, callback, arguments)
    };
    // A bound method reference has its receiver in front.
    for (argument, lent) in arguments.iter_mut().rev().zip(lent.into_iter().flatten().rev()) {
        *argument = machine.carry(argument.concrete, &lent);
    }
}

/// A letter for each parameter, with `L` for every class and `[` for every array.
fn parameters(call: &Call) -> String {
    let letter = |ty: &JavaType| match ty {
        JavaType::Primitive(primitive) => primitive.letter(),
        JavaType::Class(..) => 'L',
        JavaType::Array(_) => '[',
    };
    let signature = Signature::parse(&call.method.descriptor);
    signature.map(|signature| signature.parameters.iter().map(letter).collect()).unwrap_or_default()
}

fn unboxed(machine: &Machine, value: &Value) -> Value {
    Value { concrete: machine.unboxed(value.concrete), shadow: value.shadow.clone() }
}

fn unboxed_arguments(machine: &Machine, call: &Call) -> Vec<Value> {
    call.arguments.iter().map(|argument| unboxed(machine, argument)).collect()
}

/// The shadow of a result that should be a known value. It is a loss if the JDK gave another.
fn hand_back(machine: &mut Machine, call: &Call, kept: &Value) -> Option<Shadow> {
    let Some(result) = call.result() else { return CONCRETE };
    if machine.unboxed(result.concrete) == machine.unboxed(kept.concrete) {
        return Some(kept.shadow.clone());
    }
    machine.lose(&call.method.label());
    CONCRETE
}

/// Splits the path until a length, which is not negative, has one value on it.
fn pin(machine: &mut Machine, length: Term) -> Option<usize> {
    let short = (0..ONE_BY_ONE).find(|&limit| {
        let limit = machine.arena.int(limit);
        let is_within = relate(&mut machine.arena, AT_MOST, length, limit);
        machine.branch_on_size(is_within)
    });
    short.or_else(|| usize::try_from(machine.fix(length)?).ok())
}

/// Checks that no term is greater than the next.
fn check_ascending(machine: &mut Machine, kind: FindingKind, terms: &[Term]) -> bool {
    let steps: Vec<Term> =
        terms.windows(2).map(|pair| relate(&mut machine.arena, AT_MOST, pair[0], pair[1])).collect();
    let all = machine.arena.all(&steps);
    machine.check(kind, all)
}

/// Checks that `0 <= index < limit`.
fn check_index(machine: &mut Machine, index: Term, limit: Term) -> bool {
    let (zero, last) = (machine.arena.int(0), machine.arena.offset(limit, -1));
    check_ascending(machine, FindingKind::OutOfBounds, &[zero, index, last])
}

fn is_negative(machine: &mut Machine, number: Term) -> Term {
    let zero = machine.arena.int(0);
    relate(&mut machine.arena, LESS, number, zero)
}

fn negated_if(machine: &mut Machine, condition: Term, number: Term) -> Term {
    let opposite = machine.arena.neg(number);
    machine.arena.ite(condition, opposite, number)
}

fn magnitude(machine: &mut Machine, number: Term) -> Term {
    let condition = is_negative(machine, number);
    negated_if(machine, condition, number)
}

/// The lesser and the greater of two integers.
fn in_order(machine: &mut Machine, a: Term, b: Term) -> (Term, Term) {
    let is_kept = relate(&mut machine.arena, AT_MOST, a, b);
    (machine.arena.ite(is_kept, a, b), machine.arena.ite(is_kept, b, a))
}

fn check_divisor(machine: &mut Machine, divisor: Term) -> bool {
    let zero = machine.arena.int(0);
    let divides = relate(&mut machine.arena, Relation::NotEqual, divisor, zero);
    machine.check(FindingKind::DivisionByZero, divides)
}
