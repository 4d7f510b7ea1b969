//! A number's term together with its present value.

use std::ffi::c_int;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};
use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::{Sort, Term};
use pyo3::ffi;
use pyo3::types::{PyAnyMethods, PyBool, PyFloat, PyInt};

use super::formulas;
use crate::calls::Call;
use crate::cx::Cx;
use crate::object::{Obj, big_int, bit_length, float, inherits, is_number};

/// Every integer of this many bits has a float near it.
const FLOAT_RANGE_BITS: u64 = 1023;
/// Terms with larger values could not be evaluated.
const MAX_RESULT_BITS: u64 = 1 << 15;

#[derive(Clone)]
pub enum Value {
    Int(BigInt),
    Float(f64),
}

/// The term is a constant unless the number is symbolic.
#[derive(Clone)]
pub struct Number {
    pub term: Term,
    pub value: Value,
    pub is_symbolic: bool,
}

/// Whether both are plain numbers, for which no term need be built.
#[inline]
pub fn are_concrete<'py>(cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> bool {
    is_number(left) && is_number(right) && cx.with(|run| run.tag_of(left).or(run.tag_of(right)).is_none())
}

/// Gives an operation's result its term.
pub fn result<'py>(cx: Cx<'py>, value: Obj<'py>, term: Term) -> Obj<'py> {
    if value.is_instance_of::<PyFloat>() {
        cx.tag_float(value, term)
    } else if bit_length(&value).is_some_and(|bits| bits <= MAX_RESULT_BITS) {
        cx.tag_int(value, term)
    } else {
        cx.lose("a very large integer");
        cx.untagged(value)
    }
}

fn is_builtin(object: &Obj<'_>, slot: c_int) -> bool {
    object.is_exact_instance_of::<PyBool>()
        || inherits::<PyInt>(object, slot)
        || inherits::<PyFloat>(object, slot)
}

impl Number {
    /// Reads numbers whose classes have left the type slot as it is in `int` or `float`.
    pub fn read_all<'py, const N: usize>(
        cx: Cx<'py>,
        objects: [&Obj<'py>; N],
        slot: c_int,
    ) -> Option<[Number; N]> {
        if !objects.iter().all(|object| is_builtin(object, slot)) {
            return None;
        }
        let numbers = objects.map(|object| Number::read(cx, object));
        numbers.iter().all(Option::is_some).then(|| numbers.map(|number| number.expect("each was read")))
    }

    /// The arguments of a call, if they are `N` plain numbers given by position, and one of them is symbolic.
    pub fn arguments<'py, const N: usize>(cx: Cx<'py>, call: &Call<'py>) -> Option<[Number; N]> {
        Number::any_symbolic(cx, call.positional()?)?.try_into().ok()
    }

    /// Reads plain numbers, if one of them is symbolic.
    pub fn any_symbolic<'py>(cx: Cx<'py>, objects: &[Obj<'py>]) -> Option<Vec<Number>> {
        let are_plain =
            objects.iter().all(|object| is_number(object) || object.is_exact_instance_of::<PyBool>());
        if !are_plain || objects.iter().all(|object| cx.tag_of(object).is_none()) {
            return None;
        }
        objects.iter().map(|object| Number::read(cx, object)).collect()
    }

    pub fn symbolic<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Number> {
        cx.tag_of(object)?;
        Number::read_all(cx, [object], ffi::Py_nb_add).map(|[number]| number)
    }

    fn read<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Number> {
        let (term, value) = match float(object) {
            Some(value) => (cx.float_term(object)?, Value::Float(value)),
            None => (cx.int_term(object)?, Value::Int(big_int(object)?)),
        };
        Some(Number { term, value, is_symbolic: cx.tag_of(object).is_some() })
    }

    pub fn int(&self) -> Option<&BigInt> {
        match &self.value {
            Value::Int(value) => Some(value),
            Value::Float(_) => None,
        }
    }

    /// The value of an integer that is not symbolic.
    pub fn constant(&self) -> Option<i64> {
        self.int().filter(|_| !self.is_symbolic)?.to_i64()
    }

    /// The nearest float.
    pub fn approximate(&self) -> f64 {
        match &self.value {
            Value::Int(value) => value.to_f64().unwrap_or(f64::NAN),
            Value::Float(value) => *value,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.int().map_or_else(|| self.approximate() == 0.0, BigInt::is_zero)
    }

    pub fn is_negative(&self) -> bool {
        self.int().map_or_else(|| self.approximate() < 0.0, BigInt::is_negative)
    }

    /// Records the check of a divisor, and says whether it passed.
    pub fn check_nonzero(&self, cx: Cx<'_>, kind: FindingKind) -> bool {
        cx.check(kind, cx.terms(|arena| formulas::is_nonzero(arena, self.term)), !self.is_zero());
        !self.is_zero()
    }

    /// Records that the operation raises for numbers below zero, and says whether this one passes.
    pub fn check_not_negative(&self, cx: Cx<'_>) -> bool {
        let passes = cx.terms(|arena| {
            let is_below = formulas::is_below_zero(arena, self.term);
            arena.not(is_below)
        });
        cx.check(FindingKind::Exception, passes, !self.is_negative());
        !self.is_negative()
    }

    /// Splits on whether an integer's magnitude has at most this many bits.
    pub fn has_at_most(&self, cx: Cx<'_>, bits: u64) -> bool {
        let fits = self.int().is_some_and(|value| value.bits() <= bits);
        cx.branch(BranchKind::Size, cx.terms(|arena| formulas::fits(arena, self.term, bits)), fits);
        fits
    }

    /// Whether the number converts to a float. The search is kept among the integers that do: an overflow at 10**308
    /// is a finding about nearly all arithmetic, and of use to nobody.
    pub fn is_in_float_range(&self, cx: Cx<'_>) -> bool {
        let Some(value) = self.int() else { return true };
        let fits = value.bits() <= FLOAT_RANGE_BITS;
        if fits {
            cx.assume(cx.terms(|arena| formulas::fits(arena, self.term, FLOAT_RANGE_BITS)));
        }
        fits
    }

    /// The number as the interpreter converts it for an operation on floats.
    pub fn to_float(&self, cx: Cx<'_>) -> Option<Number> {
        if !self.is_in_float_range(cx) {
            return None;
        }
        let term = cx.with(|run| {
            let float = run.arena.convert(self.term, Sort::Float64);
            if self.is_symbolic && float != self.term {
                run.numbers.quotients.insert(float, (self.clone(), run.arena.int(1)));
            }
            float
        });
        Some(Number { term, value: Value::Float(self.approximate()), is_symbolic: self.is_symbolic })
    }
}
