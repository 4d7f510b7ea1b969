//! Iteration, which decides at each turn whether there is another item, and unpacking.

use std::sync::{Mutex, PoisonError};

use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::Term;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};
use pyo3::{PyTraverseError, PyVisit};

use super::family::{Family, owner, size, stored};
use super::ranges::{Progression, Range, Stop};
use super::{facts, keys, lengths};
use crate::cx::{Cx, Place};
use crate::models::Modelled;
use crate::object::{Obj, address};
use crate::ops::{self, Targets};

enum Source {
    Container(Py<PyAny>),
    /// Without a stop, how many there are is settled.
    Integers(Progression, Option<Stop>),
}

#[derive(Clone, Copy)]
struct Progress {
    place: Place,
    /// None once it has ended.
    position: Option<usize>,
}

/// The interpreter's own iterator, with what each of its turns depends on.
#[pyclass(frozen, name = "iterator")]
pub struct Turns {
    items: Py<PyIterator>,
    source: Source,
    progress: Mutex<Progress>,
}

impl Turns {
    fn over<'py>(cx: Cx<'py>, iterable: &Obj<'py>, source: Source) -> PyResult<Obj<'py>> {
        let progress = Mutex::new(Progress { place: cx.place(), position: Some(0) });
        Ok(Bound::new(cx.py, Turns { items: iterable.try_iter()?.unbind(), source, progress })?.into_any())
    }

    fn progress(&self) -> std::sync::MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn record<'py>(
        &self,
        cx: Cx<'py>,
        position: usize,
        item: Option<Obj<'py>>,
    ) -> PyResult<Option<Obj<'py>>> {
        match &self.source {
            Source::Container(container) => {
                let container = container.bind(cx.py);
                if let Some(length) = lengths::open(cx, container) {
                    facts::decide(cx, item.is_some(), |arena| arena.at_least(length.term, position + 1));
                }
                if item.is_some() {
                    lengths::reach(cx, container, position + 1);
                    keys::assume_distinct(cx, container, position + 1)?;
                } else {
                    lengths::pin(cx, container)?;
                }
                Ok(item)
            }
            Source::Integers(integers, stop) => {
                let value = cx.terms(|arena| integers.nth(arena, position as i128));
                if let Some(stop) = stop {
                    facts::decide(cx, item.is_some(), |arena| stop.admits(arena, value));
                }
                Ok(item.map(|item| cx.tag_int(item, facts::resolved(cx, value))))
            }
        }
    }
}

#[pymethods]
impl Turns {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Obj<'py>>> {
        let item = self.items.bind(py).clone().next().transpose()?;
        let Progress { place, position } = *self.progress();
        self.progress().position = position.filter(|_| item.is_some()).map(|position| position + 1);
        match position.zip(place.resume(py)) {
            Some((position, cx)) => self.record(cx, position, item),
            None => Ok(item),
        }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        if let Source::Container(container) = &self.source {
            visit.call(container)?;
        }
        visit.call(&self.items)
    }
}

/// Iterates over integers whose number is settled, and gives them the terms of a progression.
pub fn counting<'py>(cx: Cx<'py>, iterable: &Obj<'py>, integers: Progression) -> PyResult<Obj<'py>> {
    Turns::over(cx, iterable, Source::Integers(integers, None))
}

/// What decides whether the iterator has another item, if that is symbolic.
fn driver<'py>(cx: Cx<'py>, iterator: &Obj<'py>) -> Option<Bound<'py, Turns>> {
    iterator.cast_exact::<Turns>().ok().cloned().or_else(|| {
        cx.with(|run| Some(run.containers.drivers.get(&address(iterator))?.1.bind(cx.py).clone()))
    })
}

/// Notes that `outer`, such as an `enumerate`, has another item just when `inner` has.
pub fn follow<'py>(cx: Cx<'py>, outer: &Obj<'py>, inner: &Obj<'py>) {
    if let Some(driver) = driver(cx, inner) {
        cx.with(|run| {
            run.containers
                .drivers
                .entry(address(outer))
                .or_insert_with(|| (outer.clone().unbind(), driver.unbind()));
        });
    }
}

/// Has an iterator record its further turns as this operation's.
pub fn adopt<'py>(cx: Cx<'py>, iterator: &Obj<'py>) {
    if let Some(driver) = driver(cx, iterator) {
        let mut progress = driver.get().progress();
        // The terms of an iterator from an earlier run mean nothing now.
        if progress.place.resume(cx.py).is_some() {
            progress.place = cx.place();
        }
        crate::meter::visit(cx.py, cx.site);
    }
}

pub fn iterate<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> Modelled<'py> {
    let Some(family) = Family::using(iterable, "__iter__") else {
        adopt(cx, iterable);
        return Ok(None);
    };
    if let Some(range) = Range::of(cx, iterable)? {
        return Turns::over(cx, iterable, Source::Integers(range.items, Some(range.stop))).map(Some);
    }
    let container = owner(iterable);
    if family != Family::Set && lengths::open(cx, &container).is_some() {
        return Turns::over(cx, iterable, Source::Container(container.unbind())).map(Some);
    }
    lengths::pin(cx, &container)?;
    if family == Family::Set {
        lose_order(cx, iterable)?;
    }
    Ok(Some(iterable.clone()))
}

/// Records a loss if the order of a set's members depends on the hashes of symbolic values.
pub fn lose_order<'py>(cx: Cx<'py>, set: &Obj<'py>) -> PyResult<()> {
    if lengths::is_keyed(cx, set)
        && size(set) > 1
        && stored(set)?.iter().any(|key| keys::is_symbolic(cx, key))
    {
        cx.lose("the order of a set");
    }
    Ok(())
}

/// What native code may read in the iterable's place, as far as it likes.
pub fn lazily<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    ops::iterate(cx.inner(), iterable)
}

/// What native code may read to the end in the iterable's place. A container's length is fixed first.
pub fn whole<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    lengths::pin(cx, iterable)?;
    if let Some(range) = Range::of(cx, iterable)? {
        return counting(cx.inner(), iterable, range.items);
    }
    lazily(cx, iterable)
}

/// Like [`whole`], for a reader to which the order makes no difference.
pub fn unordered<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    lengths::pin(cx, iterable)?;
    if Family::using(iterable, "__iter__") == Some(Family::Set) && lengths::is_keyed(cx, iterable) {
        return Ok(PyList::new(cx.py, keys::members(cx, iterable)?)?.into_any());
    }
    whole(cx, iterable)
}

/// Records whether the number of items fits the targets, as a check or else as the operation's truth.
fn fit<'py>(cx: Cx<'py>, value: &Obj<'py>, targets: Targets, is_required: bool) -> PyResult<bool> {
    let length: Option<Term> = match Range::of(cx, value)? {
        Some(range) => Some(range.length(cx)),
        None => lengths::open(cx, &owner(value)).map(|length| length.term),
    };
    let Some(length) = length else { return Ok(true) };
    let fits = targets.accept(value.len().unwrap_or(usize::MAX));
    let condition = cx.terms(|arena| match targets.star {
        Some(_) => arena.at_least(length, targets.count),
        None => arena.is(length, targets.count),
    });
    Ok(match is_required {
        true => facts::branch(cx, BranchKind::Check(FindingKind::Exception), fits, |_| condition),
        false => facts::decide(cx, fits, |_| condition),
    })
}

pub fn unpack<'py>(cx: Cx<'py>, value: &Obj<'py>, targets: Targets) -> Modelled<'py> {
    if Family::using(value, "__iter__").is_none() {
        return Ok(None);
    }
    if fit(cx, value, targets, true)? { whole(cx, value).map(Some) } else { Ok(Some(value.clone())) }
}

pub fn match_sequence<'py>(cx: Cx<'py>, subject: &Obj<'py>, targets: Targets) -> Modelled<'py, ()> {
    let Some(family) = Family::using(subject, "__len__") else { return Ok(None) };
    if fit(cx, subject, targets, false)? {
        lengths::pin(cx, subject)?;
        if family == Family::Range {
            super::ranges::pin_bounds(cx, subject)?;
        }
    }
    Ok(Some(()))
}
