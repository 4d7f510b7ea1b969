//! The side record of each container whose length or keys are symbolic.

use pathcomb_model::{BranchKind, Path};
use pathcomb_term::{Sort, Term};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyTuple, PyType};

use super::facts::{self, Interval};
use super::family::{Family, owner, size};
use super::{keys, pinning, ranges};
use crate::cx::Cx;
use crate::object::{Obj, address, type_name};

/// A length that the steps so far have left open.
#[derive(Clone, Copy)]
pub struct Length {
    pub term: Term,
    pub real: usize,
    /// How many items were added behind those whose number varies. Whatever the length, these are the same counted
    /// from the end, and all others are the same counted from the start.
    pub tail: usize,
}

pub struct Record {
    _container: Py<PyAny>,
    pub length: Option<Length>,
    /// Whether a dictionary or set may have symbolic keys, or a range symbolic bounds.
    pub keyed: bool,
    /// For an input dictionary or set: how many keys have been assumed distinct, until all have.
    pub distinct: Option<usize>,
}

/// Changes the container's record, which is made if there is none.
pub fn edit<'py>(cx: Cx<'py>, container: &Obj<'py>, change: impl FnOnce(&mut Record)) {
    let blank =
        || Record { _container: container.clone().unbind(), length: None, keyed: false, distinct: None };
    cx.with(|run| change(run.containers.records.entry(address(container)).or_insert_with(blank)));
}

/// Reads the container's record, if it has one.
#[inline]
pub fn read<'py, R>(cx: Cx<'py>, container: &Obj<'py>, get: impl FnOnce(&Record) -> Option<R>) -> Option<R> {
    cx.with(|run| get(run.containers.records.get(&address(container))?))
}

pub fn is_keyed<'py>(cx: Cx<'py>, container: &Obj<'py>) -> bool {
    read(cx, container, |record| record.keyed.then_some(())).is_some()
}

/// Makes the container concrete, as when it has been emptied.
pub fn forget<'py>(cx: Cx<'py>, container: &Obj<'py>) {
    let record = cx.with(|run| run.containers.records.remove(&address(container)));
    drop(record);
}

pub fn register_input<'py>(cx: Cx<'py>, path: Path, mut container: Obj<'py>) -> PyResult<Obj<'py>> {
    let real = size(&container);
    if real == 0 && container.is_exact_instance_of::<PyTuple>() {
        container = private_empty_tuple(cx)?;
    }
    let term = cx.with(|run| {
        let term = run.arena.var(path.length(), Sort::Int);
        run.containers.facts.narrow(term, Interval { low: Some(0), high: None });
        term
    });
    let keyed = matches!(Family::of(&container), Some(Family::Dict | Family::Set));
    edit(cx, &container, |record| {
        record.length = Some(Length { term, real, tail: 0 });
        record.keyed = keyed;
        record.distinct = keyed.then_some(0);
    });
    Ok(container)
}

/// The interpreter does not expect to free an empty tuple, so these live for good and serve run after run.
fn private_empty_tuple(cx: Cx<'_>) -> PyResult<Obj<'_>> {
    static POOL: PyOnceLock<Py<PyList>> = PyOnceLock::new();
    let py = cx.py;
    let pool = POOL.get_or_init(py, || PyList::empty(py).unbind()).bind(py);
    let index = cx.with(|run| {
        run.containers.empty_tuples += 1;
        run.containers.empty_tuples - 1
    });
    if index == pool.len() {
        let members = PyDict::new(py);
        members.set_item("__slots__", ())?;
        let subclass = py.get_type::<PyType>().call1(("Empty", (py.get_type::<PyTuple>(),), members))?;
        let tuple = subclass.call0()?;
        // SAFETY: the subclass adds nothing to the layout, and nothing else has seen the instance. The instance
        // owned a reference to its heap type, and needs none to the static base.
        unsafe {
            (*tuple.as_ptr()).ob_type = &raw mut ffi::PyTuple_Type;
            ffi::Py_DECREF(subclass.as_ptr());
        }
        pool.append(tuple)?;
    }
    pool.get_item(index)
}

/// The container's length, if it can still take several values.
#[inline]
pub fn open<'py>(cx: Cx<'py>, container: &Obj<'py>) -> Option<Length> {
    let length = read(cx, container, |record| record.length)?;
    if length.real != size(container) {
        cx.lose(&format!("a {} that native code changed", type_name(container)));
    } else if facts::interval(cx, length.term).fixed().is_none() {
        return Some(length);
    }
    edit(cx, container, |record| record.length = None);
    None
}

/// The container's length as a term, which may be constant.
pub fn term<'py>(cx: Cx<'py>, container: &Obj<'py>) -> Term {
    let real = size(container);
    open(cx, container).map_or_else(|| cx.terms(|arena| arena.int(real)), |length| length.term)
}

/// Gives the container a length that differs from `from` by as much as its real one does.
pub fn derive<'py>(cx: Cx<'py>, container: &Obj<'py>, from: Option<Length>) {
    let Some(from) = from else { return };
    let real = size(container);
    let term = cx.terms(|arena| arena.offset(from.term, real as i128 - from.real as i128));
    edit(cx, container, |record| record.length = Some(Length { term, real, tail: from.tail }));
}

/// Fixes the length of a container, a view or a range. Does nothing to other objects.
pub fn pin<'py>(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<()> {
    let container = &owner(object);
    if read(cx, container, |_| Some(())).is_none() {
        return Ok(());
    }
    if let Some(length) = open(cx, container) {
        close(cx, container, length);
    }
    if let Some(range) = ranges::Range::of(cx, container)? {
        range.pin_length(cx)?;
    }
    keys::assume_distinct(cx, container, usize::MAX)
}

/// Fixes the length as it was recorded, whatever has become of the container.
pub fn close<'py>(cx: Cx<'py>, container: &Obj<'py>, length: Length) {
    pinning::pin_term(cx, BranchKind::Size, length.term, length.real as i64);
    edit(cx, container, |record| record.length = None);
}

/// Makes sure that every input on this path has the same first `count` items, or all the same if there are fewer.
pub fn reach<'py>(cx: Cx<'py>, container: &Obj<'py>, count: usize) {
    let Some(length) = open(cx, container).filter(|_| count > 0) else { return };
    let limit = (count - 1).saturating_add(length.tail);
    if facts::branch(cx, BranchKind::Size, length.real <= limit, |arena| arena.at_most(length.term, limit)) {
        close(cx, container, length);
    }
}

/// Records whether two containers are equally long, and if they are fixes both.
pub fn pin_if_equal<'py>(cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<bool> {
    let (a, b) = (term(cx, left), term(cx, right));
    if !facts::branch(cx, BranchKind::Model, size(left) == size(right), |arena| arena.eq(a, b)) {
        return Ok(false);
    }
    pin(cx, left)?;
    if let Some(length) = open(cx, right) {
        cx.assume(cx.terms(|arena| arena.is(length.term, length.real)));
    }
    pin(cx, right).map(|()| true)
}

/// Records whether a sequence with an open length has an item at this position, and if so which.
pub fn has_position<'py>(cx: Cx<'py>, sequence: &Obj<'py>, position: usize) -> bool {
    if let Some(length) = open(cx, sequence) {
        facts::branch(cx, BranchKind::Size, length.real <= position, |arena| {
            arena.at_most(length.term, position)
        });
        reach(cx, sequence, position + 1);
    }
    position < size(sequence)
}
