//! Stand-ins for the functions that native code calls back, so that what it does with their results is recorded.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyString, PyTuple, PyType};
use pyo3::{PyTraverseError, PyVisit};

use super::iteration;
use crate::cx::{Cx, Place};
use crate::object::{Obj, boolean};
use crate::operator::CompareOp;
use crate::{calls, ops};

/// What native code does with a callback.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Passes its result on.
    Value,
    /// Passes on its result for the items of its one argument.
    Spread,
    /// Tests its result.
    Truth,
    /// Sorts by its result.
    Rank,
}

#[pyclass(frozen)]
pub struct Callback {
    place: Place,
    /// None stands for the identity, except where a result is passed on.
    function: Py<PyAny>,
    role: Role,
}

impl Callback {
    pub fn wrap<'py>(cx: Cx<'py>, function: &Obj<'py>, role: Role) -> PyResult<Obj<'py>> {
        let callback = Callback { place: cx.inner().place(), function: function.clone().unbind(), role };
        Ok(Bound::new(cx.py, callback)?.into_any())
    }
}

#[pymethods]
impl Callback {
    #[pyo3(signature = (*args))]
    fn __call__<'py>(&self, args: &Bound<'py, PyTuple>) -> PyResult<Obj<'py>> {
        let py = args.py();
        let (function, cx) = (self.function.bind(py), self.place.resume(py));
        let mut args: Vec<_> = args.iter().collect();
        if let (Role::Spread, [packed]) = (self.role, &args[..]) {
            let packed = cx.map_or_else(|| Ok(packed.clone()), |cx| iteration::whole(cx, packed))?;
            args = packed.try_iter()?.collect::<PyResult<_>>()?;
        }
        let result = match (cx, &args[..]) {
            (_, [item]) if function.is_none() && matches!(self.role, Role::Truth | Role::Rank) => {
                item.clone()
            }
            (Some(cx), _) => apply(cx, function, &args)?,
            (None, _) => function.call1(PyTuple::new(py, args)?)?,
        };
        match (self.role, cx) {
            (Role::Truth, Some(cx)) => Ok(boolean(py, ops::truth(cx, &result)?)),
            (Role::Rank, _) => {
                Ok(Bound::new(py, Rank { place: self.place, key: result.unbind() })?.into_any())
            }
            _ => Ok(result),
        }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.function)
    }
}

/// A sort key that records each comparison that the interpreter's sort makes. Which comparison comes next depends only
/// on how the earlier ones went, as the next step must.
#[pyclass(frozen)]
struct Rank {
    place: Place,
    key: Py<PyAny>,
}

#[pymethods]
impl Rank {
    fn __lt__(&self, other: &Bound<'_, Rank>) -> PyResult<bool> {
        let py = other.py();
        let (left, right) = (self.key.bind(py), other.get().key.bind(py));
        match self.place.resume(py) {
            Some(cx) => ops::holds(cx, CompareOp::Lt, left, right),
            None => left.lt(right),
        }
    }
}

/// Calls a function through its model, if it has one. That includes an `itemgetter` or `attrgetter`.
pub fn apply<'py>(cx: Cx<'py>, function: &Obj<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    static ITEM_GETTER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    static ATTRIBUTE_GETTER: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let (cx, class) = (cx.inner(), function.get_type());
    let gets_items = class.is(ITEM_GETTER.import(cx.py, "operator", "itemgetter")?);
    let gets_attributes = class.is(ATTRIBUTE_GETTER.import(cx.py, "operator", "attrgetter")?);
    let ([subject], true) = (args, gets_items || gets_attributes) else {
        return calls::call(cx, function, args);
    };
    let get = |key: Obj<'py>| {
        if gets_items {
            return ops::get_item(cx, subject, &key);
        }
        let names = key.cast_into::<PyString>()?;
        let attribute = |owner, name| ops::attribute(cx, &owner, &PyString::new(cx.py, name));
        names.to_cow()?.split('.').try_fold(subject.clone(), attribute)
    };
    let keys = function.call_method0("__reduce__")?.get_item(1)?.cast_into::<PyTuple>()?;
    match &keys.iter().map(get).collect::<PyResult<Vec<_>>>()?[..] {
        [only] => Ok(only.clone()),
        several => Ok(PyTuple::new(cx.py, several)?.into_any()),
    }
}
