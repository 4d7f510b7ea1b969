//! Indices and slices of lists, tuples and deques.

use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::Term;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PySlice, PyString};

use super::family::size;
use super::lengths::{self, Length};
use super::{facts, iteration, pinning};
use crate::cx::Cx;
use crate::models::{Modelled, text};
use crate::object::{Obj, small_int};
use crate::run::Tag;

/// How many cells a read may choose from in one term.
const MAX_READ: usize = 256;
/// How many cells a write may give new terms.
const MAX_WRITTEN: usize = 64;
/// Fewer strings than this get a path each.
const MIN_TEXT_TABLE: usize = 9;
/// How many values of an index are tried one by one.
const MAX_CASES: usize = 64;

/// Records the check that an index lies within a sequence, and returns its value if it does.
pub fn check_bounds<'py>(cx: Cx<'py>, sequence: &Obj<'py>, index: &Obj<'py>) -> Option<i64> {
    let real = size(sequence) as i64;
    let value = small_int(index).filter(|value| (-real..real).contains(value));
    if cx.symbolic_int(index).is_some() || lengths::open(cx, sequence).is_some() {
        let (index, length) = (facts::resolved(cx, cx.int_term(index)?), lengths::term(cx, sequence));
        check_index(cx, index, length, value.is_some());
    }
    value
}

/// Records the check that `-length <= index < length`.
pub fn check_index(cx: Cx<'_>, index: Term, length: Term, holds: bool) {
    let is_forward = facts::interval(cx, index).low.is_some_and(|low| low >= 0);
    let is_backward = facts::interval(cx, index).high.is_some_and(|high| high < 0);
    facts::branch(cx, BranchKind::Check(FindingKind::OutOfBounds), holds, |arena| {
        let distance = arena.neg(index);
        let below = if is_backward { Term::TRUE } else { arena.lt(index, length) };
        let above = if is_forward { Term::TRUE } else { arena.le(distance, length) };
        arena.and(below, above)
    });
}

/// Makes sure that an index within bounds means the same item for every input on this path.
pub fn settle<'py>(cx: Cx<'py>, sequence: &Obj<'py>, index: &Obj<'py>, value: i64) -> PyResult<()> {
    if pinning::open_int(cx, index).is_some() {
        lengths::pin(cx, sequence)?;
    }
    if let Some(term) = pinning::open_int(cx, index) {
        let values = possible_values(cx, term, size(sequence));
        if values.len() > MAX_CASES {
            pinning::pin_term(cx, BranchKind::Model, term, value);
        } else {
            facts::choose(
                cx,
                values.iter().map(|&case| (cx.terms(|arena| arena.is(term, case)), case == value)),
            );
        }
    } else if let Ok(position) = usize::try_from(value) {
        lengths::reach(cx, sequence, position + 1);
    } else if lengths::open(cx, sequence).is_some_and(|length| value.unsigned_abs() > length.tail as u64) {
        lengths::pin(cx, sequence)?;
    }
    Ok(())
}

/// The values that an index within bounds may still take: from the start first, then from the end.
fn possible_values(cx: Cx<'_>, index: Term, length: usize) -> Vec<i64> {
    let (known, length) = (facts::interval(cx, index), length as i64);
    let (low, high) =
        (known.low.unwrap_or(-length).max(-length), known.high.unwrap_or(length).min(length - 1));
    (low.max(0)..=high).chain((low..=high.min(-1)).rev()).take(2 * MAX_READ + 1).collect()
}

/// A cell that a symbolic index may mean.
struct Cell<'py> {
    position: usize,
    condition: Term,
    item: Obj<'py>,
}

/// The cells that an open index may mean, unless there are more than `limit`. Fixes the sequence's length.
fn cells<'py>(cx: Cx<'py>, sequence: &Obj<'py>, index: &Obj<'py>, limit: usize) -> PyResult<Vec<Cell<'py>>> {
    if pinning::open_int(cx, index).is_some() {
        lengths::pin(cx, sequence)?;
    }
    let Some(index) = pinning::open_int(cx, index) else { return Ok(Vec::new()) };
    let length = size(sequence);
    let position = |value: &i64| value.rem_euclid(length as i64) as usize;
    let mut values = possible_values(cx, index, length);
    values.sort_by_key(position);
    let groups: Vec<_> = values.chunk_by(|a, b| position(a) == position(b)).collect();
    if groups.len() > limit {
        return Ok(Vec::new());
    }
    let cell = |group: &&[i64]| {
        let condition = cx.terms(|arena| {
            let cases: Vec<_> = group.iter().map(|&value| arena.is(index, value)).collect();
            arena.any(&cases)
        });
        let position = position(&group[0]);
        Ok(Cell { position, condition: facts::simplified(cx, condition), item: sequence.get_item(position)? })
    };
    groups.iter().map(cell).collect()
}

/// The terms of the objects if all are plain integers or all plain floats, so that one term can choose among them.
pub fn numbers<'a, 'py: 'a>(
    cx: Cx<'py>,
    objects: impl IntoIterator<Item = &'a Obj<'py>>,
) -> Option<Vec<Term>> {
    let mut objects = objects.into_iter().peekable();
    let are_ints = objects.peek()?.is_exact_instance_of::<PyInt>();
    let term = |object: &Obj<'py>| match are_ints {
        true => object.is_exact_instance_of::<PyInt>().then(|| cx.int_term(object))?,
        false => object.is_exact_instance_of::<PyFloat>().then(|| cx.float_term(object))?,
    };
    objects.map(term).collect()
}

/// Gives a number the term of the first case whose condition holds. One of them must.
pub fn selected<'py>(
    cx: Cx<'py>,
    value: Obj<'py>,
    cases: impl DoubleEndedIterator<Item = (Term, Term)>,
) -> Obj<'py> {
    let term = cx.terms(|arena| {
        let mut cases = cases.rev().filter(|&(condition, _)| condition != Term::FALSE);
        let last = cases.next()?.1;
        Some(cases.fold(last, |later, (condition, term)| arena.ite(condition, term, later)))
    });
    match term {
        Some(term) if value.is_instance_of::<PyInt>() => cx.tag_int(value, term),
        Some(term) => cx.tag_float(value, term),
        None => value,
    }
}

/// An item of a table of equally long concrete strings, such as digits, as one term.
fn from_text_table<'py>(cx: Cx<'py>, cells: &[Cell<'py>], item: &Obj<'py>) -> Option<Obj<'py>> {
    let length = |text: &Obj<'py>| {
        text.len().ok().filter(|_| text.is_exact_instance_of::<PyString>() && cx.tag_of(text).is_none())
    };
    let shared = item.is_exact_instance_of::<PyString>().then(|| length(item))??;
    if cells.len() < MIN_TEXT_TABLE || !cells.iter().all(|cell| cell.item.is_exact_instance_of::<PyString>())
    {
        return None;
    }
    let cases: Vec<_> = cells.iter().map(|cell| (cell.condition, cell.item.clone())).collect();
    cases.iter().all(|(_, text)| length(text) == Some(shared)).then(|| text::select(cx, &cases, item))?
}

pub fn get_item<'py>(cx: Cx<'py>, sequence: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
    if let Ok(slice) = key.cast::<PySlice>() {
        return get_slice(cx, sequence, slice);
    }
    if !key.is_instance_of::<PyInt>() {
        return Ok(None);
    }
    let value = check_bounds(cx, sequence, key);
    let item = sequence.get_item(key)?;
    let cells = cells(cx, sequence, key, MAX_READ)?;
    if let Some(terms) = numbers(cx, cells.iter().map(|cell| &cell.item)) {
        return Ok(Some(selected(cx, item, cells.iter().map(|cell| cell.condition).zip(terms))));
    }
    if let Some(text) = from_text_table(cx, &cells, &item) {
        return Ok(Some(text));
    }
    value.map_or(Ok(()), |value| settle(cx, sequence, key, value))?;
    Ok(Some(item))
}

pub fn set_item<'py>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    key: &Obj<'py>,
    new: Option<&Obj<'py>>,
) -> Modelled<'py, ()> {
    if let Ok(slice) = key.cast::<PySlice>() {
        return set_slice(cx, sequence, slice, new);
    }
    if !key.is_instance_of::<PyInt>() {
        return Ok(None);
    }
    let Some(new) = new else { return removing(cx, sequence, key, || sequence.del_item(key)).map(Some) };
    let Some(value) = check_bounds(cx, sequence, key) else { return sequence.set_item(key, new).map(Some) };
    let cells = cells(cx, sequence, key, MAX_WRITTEN)?;
    let terms = numbers(cx, cells.iter().map(|cell| &cell.item).chain([new])).filter(|_| !cells.is_empty());
    let Some([old_terms @ .., new_term]) = terms.as_deref() else {
        settle(cx, sequence, key, value)?;
        return sequence.set_item(key, new).map(Some);
    };
    sequence.set_item(key, new)?;
    for (cell, &old_term) in cells.iter().zip(old_terms) {
        let cases = [(cell.condition, *new_term), (Term::TRUE, old_term)];
        sequence
            .set_item(cell.position, selected(cx, sequence.get_item(cell.position)?, cases.into_iter()))?;
    }
    Ok(Some(()))
}

/// Does an operation that takes out the item at an index.
pub fn removing<'py, T>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    index: &Obj<'py>,
    operation: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    let Some(value) = check_bounds(cx, sequence, index) else { return operation() };
    settle(cx, sequence, index, value)?;
    let before = lengths::open(cx, sequence);
    let result = operation()?;
    let from_tail = usize::from(value < 0);
    lengths::derive(cx, sequence, before.map(|length| Length { tail: length.tail - from_tail, ..length }));
    Ok(result)
}

fn parts<'py>(slice: &Bound<'py, PySlice>) -> PyResult<Option<[Obj<'py>; 3]>> {
    let py = slice.py();
    let parts = [
        slice.getattr(intern!(py, "start"))?,
        slice.getattr(intern!(py, "stop"))?,
        slice.getattr(intern!(py, "step"))?,
    ];
    Ok(parts.iter().all(|part| part.is_none() || part.is_instance_of::<PyInt>()).then_some(parts))
}

/// Fixes the sequence's length and what the slice takes from it. False if the slice is not made of integers.
pub fn pin_slice<'py>(cx: Cx<'py>, sequence: &Obj<'py>, slice: &Bound<'py, PySlice>) -> PyResult<bool> {
    let Some([start, stop, step]) = parts(slice)? else { return Ok(false) };
    if let Some(Tag::Int(term)) = cx.tag_of(&step) {
        let is_valid =
            facts::branch(cx, BranchKind::Check(FindingKind::Exception), step.is_truthy()?, |arena| {
                let is_zero = arena.is(term, 0);
                arena.not(is_zero)
            });
        if !is_valid {
            return Ok(true);
        }
    }
    lengths::pin(cx, sequence)?;
    let length = size(sequence) as i64;
    pinning::pin_between(cx, &step, -length.max(2), length.max(2));
    // Going backwards, a bound just before the first item differs from one at it.
    let low = -length - i64::from(!step.is_none() && step.lt(0)?);
    if length > 0 {
        pinning::pin_between(cx, &start, low, length);
        pinning::pin_between(cx, &stop, low, length);
    }
    Ok(true)
}

fn get_slice<'py>(cx: Cx<'py>, sequence: &Obj<'py>, slice: &Bound<'py, PySlice>) -> Modelled<'py> {
    let Some([start, stop, step]) = parts(slice)? else { return Ok(None) };
    let position =
        |bound| usize::try_from(small_int(bound).filter(|_| pinning::open_int(cx, bound).is_none())?).ok();
    let first = if start.is_none() { Some(0) } else { position(&start) };
    // A slice of a tuple may be that very tuple, or the shared empty one, so it cannot have a length of its own.
    let is_forward = sequence.is_instance_of::<PyList>() && step.is_none();
    match (first.filter(|_| is_forward), position(&stop)) {
        (Some(_), Some(end)) => lengths::reach(cx, sequence, end),
        (Some(first), None) if stop.is_none() => {
            lengths::reach(cx, sequence, first);
            let rest = sequence.get_item(slice)?;
            lengths::derive(cx, &rest, lengths::open(cx, sequence));
            return Ok(Some(rest));
        }
        _ => _ = pin_slice(cx, sequence, slice)?,
    }
    sequence.get_item(slice).map(Some)
}

fn set_slice<'py>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    slice: &Bound<'py, PySlice>,
    new: Option<&Obj<'py>>,
) -> Modelled<'py, ()> {
    if !pin_slice(cx, sequence, slice)? {
        return Ok(None);
    }
    match new {
        Some(new) => sequence.set_item(slice, iteration::whole(cx, new)?).map(Some),
        None => sequence.del_item(slice).map(Some),
    }
}
