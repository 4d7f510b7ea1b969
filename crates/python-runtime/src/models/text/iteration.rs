//! Going through a text item by item.

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyTuple};

use super::operand::{Operand, is_tagged, pure};
use super::subscript::tag_item;
use crate::calls::Call;
use crate::cx::{Cx, Place};
use crate::models::Modelled;
use crate::object::Obj;
use crate::ops::Targets;
use crate::registry::Registry;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "reversed", reversed)
}

/// The interpreter's own iterator over a text, with each turn recorded and each item tagged.
#[pyclass]
struct Items {
    place: Place,
    /// None once the end was reached.
    subject: Option<Py<PyAny>>,
    native: Py<PyAny>,
    index: usize,
}

#[pymethods]
impl Items {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Obj<'py>>> {
        let item = self.native.bind(py).try_iter()?.next().transpose()?;
        let (index, subject) = (self.index, self.subject.as_ref().map(|subject| subject.bind(py).clone()));
        self.index += 1;
        self.subject.take_if(|_| item.is_none());
        let (Some(cx), Some(subject)) = (self.place.resume(py), subject) else { return Ok(item) };
        let tagged = cx.attempt(|| {
            let Some(subject) = Operand::read(cx, &subject) else { return Ok(None) };
            cx.decide(cx.terms(|arena| subject.text.len().exceeds(arena, index)), item.is_some());
            Ok(item
                .clone()
                .map(|item| tag_item(cx, &subject, item, cx.terms(|arena| subject.text.unit(arena, index)))))
        })?;
        Ok(tagged.or(item))
    }
}

/// Something to iterate over in the iterable's place, which decides at each turn whether there is another item.
pub fn iterate<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> Modelled<'py> {
    if !is_tagged(cx, iterable) {
        return Ok(None);
    }
    let (subject, native) = (Some(iterable.clone().unbind()), iterable.try_iter()?.into_any().unbind());
    Ok(Some(Bound::new(cx.py, Items { place: cx.place(), subject, native, index: 0 })?.into_any()))
}

/// Something for the interpreter to unpack in the value's place.
pub fn unpack<'py>(cx: Cx<'py>, value: &Obj<'py>, targets: Targets) -> Modelled<'py> {
    let Some(subject) = is_tagged(cx, value).then(|| Operand::read(cx, value)).flatten() else {
        return Ok(None);
    };
    targets.check(cx, subject.text.len().term(), subject.len);
    if targets.accept(subject.len) { iterate(cx.inner(), value) } else { Ok(Some(value.clone())) }
}

/// Deciding the length first makes each item a plain variable, rather than a choice among all of them.
fn reversed<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional() else { return Ok(None) };
    // A `bytearray` could change under the iterator.
    if !is_tagged(cx, object) || object.is_instance_of::<PyByteArray>() {
        return Ok(None);
    }
    pure(cx, call, |_| {
        let subject = Operand::read(cx, object)?.measured(cx)?;
        let units = cx.terms(|arena| subject.text.units(arena));
        let items = object
            .try_iter()
            .ok()?
            .zip(units)
            .map(|(item, unit)| Some(tag_item(cx, &subject, item.ok()?, unit)));
        let items = PyTuple::new(cx.py, items.collect::<Option<Vec<_>>>()?).ok()?;
        call.run_with(&[items.into_any()], None).ok()
    })
}
