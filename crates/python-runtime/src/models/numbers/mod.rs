//! Integers and floats.

mod formulas;
mod functions;
mod math;
mod operand;
mod operators;
mod powers;
mod rounding;

use pathcomb_term::Term;
use pyo3::ffi;
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use self::operand::Number;
pub use self::operators::{binary, unary};
use super::Modelled;
use crate::cx::Cx;
use crate::object::Obj;
use crate::operator::CompareOp;
use crate::registry::Registry;

/// What these models know in one run.
#[derive(Default)]
pub struct State {
    /// By the term of a float that was made from integers: its dividend and its divisor.
    quotients: FxHashMap<Term, (Number, Term)>,
}

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    functions::register(registry)?;
    rounding::register(registry)?;
    math::register(registry)
}

/// The condition under which an order or equality holds between two numbers, unless they are something else.
pub fn relation<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Option<Term> {
    let [a, b] = Number::read_all(cx, [left, right], ffi::Py_tp_richcompare)?;
    Some(cx.terms(|arena| formulas::relation(arena, op, a.term, b.term)))
}

pub fn compare<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    if operand::are_concrete(cx, left, right) {
        return left.rich_compare(right, op).map(Some);
    }
    let Some(condition) = relation(cx, op, left, right) else { return Ok(None) };
    let result = left.rich_compare(right, op)?;
    cx.decide(condition, result.is_truthy()?);
    Ok(Some(result))
}

pub fn truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Modelled<'py, bool> {
    let Some(number) = Number::symbolic(cx, object) else { return Ok(None) };
    let truth = !number.is_zero();
    cx.decide(cx.terms(|arena| formulas::is_nonzero(arena, number.term)), truth);
    Ok(Some(truth))
}
