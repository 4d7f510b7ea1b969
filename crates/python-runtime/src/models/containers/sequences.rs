//! Making and changing lists, tuples and deques.

use pathcomb_model::BranchKind;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyTuple};

use super::family::{Family, size};
use super::lengths::{self, Length};
use super::{facts, indexing, iteration, pinning};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, small_int};
use crate::operator::BinaryOp;
use crate::registry::{Model, Registry};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 16] = [
        ("builtins", &["list", "tuple"], make),
        ("collections", &["deque"], make),
        ("builtins", &["list.append"], append),
        ("collections", &["deque.append", "deque.appendleft"], append),
        ("builtins", &["list.pop"], pop),
        ("collections", &["deque.pop", "deque.popleft"], pop),
        ("builtins", &["list.insert"], insert),
        ("collections", &["deque.insert"], insert),
        ("builtins", &["list.extend"], extend),
        ("collections", &["deque.extend", "deque.extendleft"], extend),
        ("builtins", &["list.copy"], copy),
        ("collections", &["deque.copy"], copy),
        ("builtins", &["list.reverse"], rearrange),
        ("collections", &["deque.reverse", "deque.rotate"], rearrange),
        ("builtins", &["list.clear", "dict.clear", "set.clear"], clear),
        ("collections", &["deque.clear", "OrderedDict.clear"], clear),
    ];
    super::register_all(registry, &models)
}

fn make<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let limit = call.argument(1, "maxlen").filter(|limit| !limit.is_none());
    if call.keyword("iterable").is_some() {
        return Ok(None);
    }
    limit.iter().for_each(|limit| pinning::pin_int(cx, limit));
    let Some((source, rest)) = call.args.split_first() else { return call.run().map(Some) };
    if let Some(length) = lengths::open(cx, source)
        && limit.is_none()
        && Family::using(source, "__iter__").is_some_and(Family::is_sequence)
    {
        if call.name == "tuple" && !source.is_exact_instance_of::<PyTuple>() {
            // The shared empty tuple cannot have a length of its own.
            if facts::branch(cx, BranchKind::Size, length.real == 0, |arena| arena.at_most(length.term, 0)) {
                return call.run().map(Some);
            }
        }
        let made = call.run()?;
        lengths::derive(cx, &made, Some(length));
        return Ok(Some(made));
    }
    let args = [&[iteration::whole(cx, source)?], rest].concat();
    call.run_with(&args, call.keywords.as_ref()).map(Some)
}

/// Does an operation that adds items at the end, or else at a settled place before the tail.
fn growing<'py, T>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    at_end: bool,
    operation: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    let before = lengths::open(cx, sequence);
    let result = operation()?;
    let added = |length: Length| if at_end { size(sequence).saturating_sub(length.real) } else { 0 };
    lengths::derive(
        cx,
        sequence,
        before.map(|length| Length { tail: length.tail + added(length), ..length }),
    );
    Ok(result)
}

fn append<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(sequence) = &call.receiver else { return Ok(None) };
    growing(cx, sequence, call.name == "append", || call.run()).map(Some)
}

fn pop<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let index = match call.positional() {
        Some([]) => PyInt::new(cx.py, if call.name == "popleft" { 0 } else { -1 }).into_any(),
        Some([index]) if index.is_instance_of::<PyInt>() => index.clone(),
        _ => return Ok(None),
    };
    let Some(sequence) = &call.receiver else { return Ok(None) };
    if indexing::check_bounds(cx, sequence, &index).is_none() {
        pinning::assume_word(cx, &index);
    }
    indexing::removing(cx, sequence, &index, || call.run()).map(Some)
}

fn insert<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(sequence), Some([index, _])) = (&call.receiver, call.positional()) else { return Ok(None) };
    if !index.is_instance_of::<PyInt>() {
        return Ok(None);
    }
    let position = small_int(index).and_then(|value| usize::try_from(value).ok());
    if let Some(position) = position.filter(|_| pinning::open_int(cx, index).is_none()) {
        lengths::reach(cx, sequence, position);
    } else {
        lengths::pin(cx, sequence)?;
        let length = size(sequence) as i64;
        pinning::pin_between(cx, index, -length, length);
        pinning::assume_word(cx, index);
    }
    growing(cx, sequence, false, || call.run()).map(Some)
}

/// Does an operation that adds all of `source`, which it is given in a form that can be read natively.
fn extending<'py>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    at_end: bool,
    source: &Obj<'py>,
    operation: impl FnOnce(Obj<'py>) -> PyResult<Obj<'py>>,
) -> Modelled<'py> {
    if Family::using(source, "__iter__").is_none() {
        // A generator may look at the sequence while it grows.
        lengths::pin(cx, sequence)?;
    }
    let source = iteration::whole(cx, source)?;
    growing(cx, sequence, at_end, || operation(source)).map(Some)
}

fn extend<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(sequence), Some([source])) = (&call.receiver, call.positional()) else { return Ok(None) };
    extending(cx, sequence, call.name == "extend", source, |source| call.run_with(&[source], None))
}

fn copy<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(sequence) = &call.receiver else { return Ok(None) };
    let copy = call.run()?;
    lengths::derive(cx, &copy, lengths::open(cx, sequence));
    Ok(Some(copy))
}

fn rearrange<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(sequence) = &call.receiver else { return Ok(None) };
    lengths::pin(cx, sequence)?;
    if let [turns] = &call.args[..]
        && let Some(term) = pinning::open_int(cx, turns)
        && pinning::assume_word(cx, turns)
        && let (Some(value), length @ 2..) = (small_int(turns), size(sequence) as i64)
    {
        let remainder = cx.terms(|arena| {
            let length = arena.int(length);
            arena.floor_mod(term, length)
        });
        pinning::pin_term(cx, BranchKind::Model, remainder, value.rem_euclid(length));
    }
    call.run().map(Some)
}

fn clear<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let result = call.run()?;
    call.receiver.iter().for_each(|container| lengths::forget(cx, container));
    Ok(Some(result))
}

pub fn add<'py>(cx: Cx<'py>, in_place: bool, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    let method = if in_place { "__iadd__" } else { "__add__" };
    let Some(family) = Family::using(left, method).filter(|family| family.is_sequence()) else {
        return Ok(None);
    };
    if in_place
        && family != Family::Tuple
        && crate::instrumented::lookup(&right.get_type(), "__radd__").is_none()
    {
        return extending(cx, left, true, right, |source| BinaryOp::Add.apply(true, left, &source));
    }
    if Family::using(right, "__radd__") != Some(family) {
        return Ok(None);
    }
    if family != Family::List || in_place {
        lengths::pin(cx, left)?;
    }
    if family != Family::List || in_place || lengths::open(cx, left).is_some() {
        lengths::pin(cx, right)?;
    }
    let joined = BinaryOp::Add.apply(in_place, left, right)?;
    let from_left =
        lengths::open(cx, left).map(|length| Length { tail: length.tail + size(right), ..length });
    lengths::derive(cx, &joined, from_left.or_else(|| lengths::open(cx, right)));
    Ok(Some(joined))
}

pub fn repeat<'py>(cx: Cx<'py>, in_place: bool, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    let (sequence, count, method) = match left.is_instance_of::<PyInt>() {
        true => (right, left, "__rmul__"),
        false => (left, right, if in_place { "__imul__" } else { "__mul__" }),
    };
    if !count.is_instance_of::<PyInt>() || !Family::using(sequence, method).is_some_and(Family::is_sequence) {
        return Ok(None);
    }
    lengths::pin(cx, sequence)?;
    let mut open_count = None;
    if let Some(term) = pinning::open_int(cx, count) {
        if facts::branch(cx, BranchKind::Size, count.le(0)?, |arena| arena.at_most(term, 0)) {
            // Counts too far below zero overflow.
            pinning::assume_word(cx, count);
        } else if !in_place && sequence.is_exact_instance_of::<PyList>() && size(sequence) == 1 {
            open_count = Some(term);
        } else {
            pinning::pin_int(cx, count);
        }
    }
    let repeated = BinaryOp::Mul.apply(in_place, left, right)?;
    lengths::derive(cx, &repeated, open_count.map(|term| Length { term, real: size(&repeated), tail: 0 }));
    Ok(Some(repeated))
}
