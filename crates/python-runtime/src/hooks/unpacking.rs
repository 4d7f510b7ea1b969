//! Hooks for iteration and unpacking.
//!
//! A target's layout is None for a single target, `...` for a starred one, and otherwise a tuple of layouts.

use pathcomb_model::SiteId;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::operation;
use super::raw::exactly;
use crate::cx::Cx;
use crate::object::Obj;
use crate::ops::{self, Targets};
use crate::{huge, instrumented, intercept, meter, reach};

/// `(site, iterable, layout)`: what a `for` statement is to iterate over.
pub fn loop_over<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, iterable, layout] = exactly(args)?;
    iterate_into(Cx::deciding(py, operation(site)?.site, false), iterable, layout)
}

/// `(site, iterable, layout)`: what a comprehension is to iterate over.
pub fn comprehend<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, iterable, layout] = exactly(args)?;
    let cx = operation(site)?;
    meter::enter_loop(py, cx.site);
    iterate_into(cx, iterable, layout)
}

/// `(site, iterable)`: what `yield from` is to iterate over.
pub fn iterate<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, iterable] = exactly(args)?;
    ops::iterate(operation(site)?, iterable)
}

/// `(site, iterable)`: what to spread for `*iterable`.
pub fn spread<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, iterable] = exactly(args)?;
    let cx = operation(site)?;
    huge::spread(iterable)?;
    ops::iterate(cx, iterable)
}

/// `(site, value, layout)`: what to unpack.
pub fn unpack<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value, layout] = exactly(args)?;
    take_apart(operation(site)?, value, layout)
}

/// `(site, value, layout)`: the value is unpacked and also assigned whole, so nothing can take its place.
pub fn unpack_unseen<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value, layout] = exactly(args)?;
    let cx = operation(site)?;
    if cx.is_tracing() {
        let is_flat = layout.cast::<PyTuple>().is_ok_and(|parts| !parts.iter().any(|part| is_nested(&part)));
        if reach::is_symbolic(cx, value) || !is_flat && cx.holds_symbolic(value) {
            cx.lose("unpacking in a chained assignment");
        }
    }
    Ok(value.clone())
}

/// `(site, *values)`: the interpreter has taken these out of something whose length no hook has seen.
pub fn unpacked<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    if let [site, values @ ..] = args {
        let cx = operation(site)?;
        if cx.is_tracing() && reach::holds_symbolic(cx, values) {
            cx.lose("unpacking in `with` or `async for`");
        }
    }
    Ok(crate::object::none(py))
}

fn is_nested(layout: &Obj<'_>) -> bool {
    layout.is_exact_instance_of::<PyTuple>()
}

fn is_observed(cx: Cx<'_>) -> bool {
    cx.is_tracing() || intercept::listener().is_some()
}

fn iterate_into<'py>(cx: Cx<'py>, iterable: &Obj<'py>, layout: &Obj<'py>) -> PyResult<Obj<'py>> {
    let iterable = ops::iterate(cx, iterable)?;
    if !is_nested(layout) || !is_observed(cx) {
        return Ok(iterable);
    }
    let items = iterable.try_iter()?.unbind();
    Ok(Bound::new(cx.py, Unpacking { site: cx.site, items, layout: layout.clone().unbind() })?.into_any())
}

/// Prepares each item of a loop for being unpacked.
#[pyclass(frozen)]
struct Unpacking {
    site: SiteId,
    items: Py<PyIterator>,
    layout: Py<PyAny>,
}

#[pymethods]
impl Unpacking {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Obj<'py>>> {
        let Some(item) = self.items.bind(py).clone().next().transpose()? else { return Ok(None) };
        meter::visit(py, self.site);
        take_apart(Cx::new(py, self.site), &item, self.layout.bind(py)).map(Some)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.items)
    }
}

fn take_apart<'py>(cx: Cx<'py>, value: &Obj<'py>, layout: &Obj<'py>) -> PyResult<Obj<'py>> {
    let Ok(layout) = layout.cast_exact::<PyTuple>() else { return Ok(value.clone()) };
    if !is_observed(cx) {
        huge::spread(value)?;
        return Ok(value.clone());
    }
    let star = layout.iter().position(|part| part.is(cx.py.Ellipsis()));
    let targets = Targets { count: layout.len() - usize::from(star.is_some()), star };
    huge::spread(value)?;
    let answer = match intercept::listener() {
        Some(worker) => worker.unpack(cx, value, targets.count, star.is_some())?,
        None => None,
    };
    let value = answer.map_or_else(|| ops::unpack(cx, value, targets), Ok)?;
    if !layout.iter().any(|part| is_nested(&part))
        || instrumented::lookup(&value.get_type(), "__iter__").is_none()
    {
        return Ok(value);
    }
    // One item too many is enough for the interpreter to raise its own error.
    let is_stored = value.is_exact_instance_of::<PyTuple>() || value.is_exact_instance_of::<PyList>();
    let limit = if star.is_some() || is_stored { usize::MAX } else { targets.count + 1 };
    let mut items = value.try_iter()?.take(limit).collect::<PyResult<Vec<_>>>()?;
    if targets.accept(items.len()) {
        for (position, part) in layout.iter().enumerate().filter(|(_, part)| is_nested(part)) {
            let is_after_star = star.is_some_and(|star| position > star);
            let index = if is_after_star { items.len() + position - layout.len() } else { position };
            items[index] = take_apart(cx, &items[index], &part)?;
        }
    }
    // The interpreter's message gives the number of items only for a sequence.
    let items = PyTuple::new(cx.py, items)?.into_any();
    if is_stored { Ok(items) } else { Ok(items.try_iter()?.into_any()) }
}
