//! Values and operations for the stages that evaluate a great deal.

use std::sync::Arc;

use num_integer::Integer;
use pathcomb_term::{Const, Op};
use smallvec::SmallVec;

/// A [`Const`] that is cheap to copy and compare. Each has one form.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Small(i64),
    Other(Arc<Const>),
    /// Too large to compute.
    Undefined,
}

impl From<Const> for Value {
    fn from(value: Const) -> Value {
        match value {
            Const::Bool(value) => Value::Bool(value),
            _ => value.as_i64().map_or_else(|| Value::Other(Arc::new(value)), Value::Small),
        }
    }
}

impl Value {
    pub fn to_const(&self) -> Option<Const> {
        match self {
            Value::Bool(value) => Some(Const::Bool(*value)),
            Value::Small(value) => Some(Const::int(*value)),
            Value::Other(value) => Some(Const::clone(value)),
            Value::Undefined => None,
        }
    }

    /// The result of an operation on `count` operands, and the work that it took.
    pub fn apply<'v>(op: Op, count: usize, operand: impl Fn(usize) -> &'v Value) -> (Value, u64) {
        if let Some(value) = shortcut(op, count, &operand) {
            return (value, 1);
        }
        let constants: Option<SmallVec<[Const; 3]>> =
            (0..count).map(|index| operand(index).to_const()).collect();
        let Some(constants) = constants else { return (Value::Undefined, 1) };
        let result = op.compute(&constants.iter().collect::<SmallVec<[&Const; 3]>>());
        let work = 5 + constants.iter().chain(&result).map(bulk).sum::<u64>();
        (result.map_or(Value::Undefined, Value::from), work)
    }
}

/// The result of the commonest operations, without big integers.
fn shortcut<'v>(op: Op, count: usize, value: &impl Fn(usize) -> &'v Value) -> Option<Value> {
    use Value::{Bool, Small, Undefined};
    if matches!(op, Op::And | Op::Or) {
        let neutral = Bool(op == Op::And);
        return Some((0..count).map(value).find(|&value| *value != neutral).cloned().unwrap_or(neutral));
    }
    Some(match (op, value(0)) {
        (_, Undefined) => Undefined,
        (Op::Ite, Bool(condition)) => value(if *condition { 1 } else { 2 }).clone(),
        (Op::Not, Bool(value)) => Bool(!value),
        (Op::Neg, &Small(a)) => Small(a.checked_neg()?),
        (_, &Small(a)) if count == 2 => match (op, value(1)) {
            (Op::Eq, &Small(b)) => Bool(a == b),
            (Op::Le, &Small(b)) => Bool(a <= b),
            (Op::Add, &Small(b)) => Small(a.checked_add(b)?),
            (Op::Sub, &Small(b)) => Small(a.checked_sub(b)?),
            (Op::Mul, &Small(b)) => Small(a.checked_mul(b)?),
            (Op::FloorDiv, &Small(b @ 1..)) => Small(Integer::div_floor(&a, &b)),
            (Op::FloorMod, &Small(b @ 1..)) => Small(a.mod_floor(&b)),
            (Op::BitAnd, &Small(b)) => Small(a & b),
            (Op::BitOr, &Small(b)) => Small(a | b),
            (Op::BitXor, &Small(b)) => Small(a ^ b),
            _ => return None,
        },
        _ => return None,
    })
}

/// The extra work of computing with a large value.
fn bulk(value: &Const) -> u64 {
    match value {
        Const::Int(value) => value.bits() / 64,
        Const::Real(value) => 10 + (value.numer().bits() + value.denom().bits()) / 4,
        Const::Array(array) => array.entries.len() as u64,
        _ => 0,
    }
}
