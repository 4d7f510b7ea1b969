//! Refuses to make values so large that a run would grind.

use pathcomb_model::{Limit, Outcome};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyInt, PyList, PyRange, PyString, PyTuple};

use crate::calls::Call;
use crate::cx::Cx;
use crate::meter;
use crate::object::{Obj, big_int, bit_length, small_int};
use crate::operator::BinaryOp;
use crate::registry::Registry;

pub const MAX_BITS: u64 = 100_000;
pub const MAX_ITEMS: u64 = 1 << 20;
/// The largest argument whose factorial has about [`MAX_BITS`].
const MAX_FACTORIAL: u64 = 8_500;

/// Aborts the run, if there is one, when `size` is over `limit`.
pub fn refuse_over(py: Python<'_>, size: u64, limit: u64) -> PyResult<()> {
    if size > limit && meter::is_running(py) {
        return Err(meter::abort(
            py,
            Outcome::Overran { site: meter::current_site(py), limit: Limit::Memory },
        ));
    }
    Ok(())
}

/// Looks at an operation before it is done.
#[inline]
pub(crate) fn binary(op: BinaryOp, left: &Obj<'_>, right: &Obj<'_>) -> PyResult<()> {
    let py = left.py();
    let are_ints = || left.is_instance_of::<PyInt>() && right.is_instance_of::<PyInt>();
    let bits = |number| bit_length(number).unwrap_or(0);
    match op {
        BinaryOp::Mul if are_ints() => refuse_over(py, bits(left) + bits(right), MAX_BITS),
        BinaryOp::Pow if are_ints() && bits(left) > 1 => {
            let base = small_int(left).map_or(bits(left) as f64, |base| (base as f64).abs().log2());
            refuse_over(py, (base * count(right) as f64) as u64, MAX_BITS)
        }
        BinaryOp::Shl if are_ints() && bits(left) > 0 => {
            refuse_over(py, bits(left).saturating_add(count(right)), MAX_BITS)
        }
        BinaryOp::Mul => {
            let size =
                length(left).saturating_mul(count(right)).max(length(right).saturating_mul(count(left)));
            refuse_over(py, size, MAX_ITEMS)
        }
        BinaryOp::Add if !left.is_exact_instance_of::<PyInt>() => {
            refuse_over(py, length(left).saturating_add(length(right)), MAX_ITEMS)
        }
        _ => Ok(()),
    }
}

/// Looks at something whose items are all about to be stored.
pub(crate) fn spread(iterable: &Obj<'_>) -> PyResult<()> {
    if iterable.is_exact_instance_of::<PyRange>() {
        refuse_over(iterable.py(), length(iterable), MAX_ITEMS)?;
    }
    Ok(())
}

/// An integer as a number of repetitions, and zero for anything else.
fn count(object: &Obj<'_>) -> u64 {
    match small_int(object) {
        Some(value) => value.max(0).cast_unsigned(),
        None if big_int(object).is_some_and(|value| value > 0.into()) => u64::MAX,
        None => 0,
    }
}

/// The length of a built-in sequence, and zero for anything else.
fn length(object: &Obj<'_>) -> u64 {
    let is_sequence = object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PyTuple>()
        || object.is_exact_instance_of::<PyBytes>()
        || object.is_exact_instance_of::<PyByteArray>()
        || object.is_exact_instance_of::<PyRange>();
    if is_sequence { object.len().map_or(u64::MAX, |length| length as u64) } else { 0 }
}

pub(crate) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in
        ["list", "tuple", "set", "frozenset", "sorted", "sum", "min", "max", "list.extend", "set.update"]
    {
        registry.guard("builtins", name, consumes)?;
    }
    registry.guard("builtins", "dict.fromkeys", consumes)?;
    registry.guard("collections", "deque", consumes)?;
    for name in ["bytes", "bytearray", "int.to_bytes", "str.zfill", "str.ljust", "str.rjust", "str.center"] {
        registry.guard("builtins", name, allocates)?;
    }
    registry.guard("builtins", "pow", power)?;
    registry.guard("operator", "pow", power)?;
    registry.guard("math", "factorial", factorial)
}

fn consumes<'py>(_: Cx<'py>, call: &Call<'py>) -> PyResult<()> {
    call.args.first().map_or(Ok(()), spread)
}

fn allocates<'py>(cx: Cx<'py>, call: &Call<'py>) -> PyResult<()> {
    consumes(cx, call)?;
    refuse_over(cx.py, call.args.first().map_or(0, count), MAX_ITEMS)
}

fn power<'py>(_: Cx<'py>, call: &Call<'py>) -> PyResult<()> {
    match call.positional() {
        Some([base, exponent]) => binary(BinaryOp::Pow, base, exponent),
        _ => Ok(()),
    }
}

fn factorial<'py>(cx: Cx<'py>, call: &Call<'py>) -> PyResult<()> {
    refuse_over(cx.py, call.args.first().map_or(0, count), MAX_FACTORIAL)
}
