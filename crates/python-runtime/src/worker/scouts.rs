//! The scouts of a run. `_pathcomb.scout` implements them.

use pathcomb_model::{Hint, Hop, Path, Usage};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFrozenSet, PyList, PyRange, PySet, PyString, PyTuple, PyType,
};

use super::tables::Tables;
use crate::calls::Call;
use crate::cx::Cx;
use crate::intercept::{self, Interceptor};
use crate::models::Modelled;
use crate::object::Obj;

/// `_pathcomb.scout`, and its class.
static SCOUT: PyOnceLock<(Py<PyModule>, Py<PyType>)> = PyOnceLock::new();

/// The name of a variant, and its field.
type Variant<'py> = (String, Bound<'py, PyAny>);

pub struct Scouts<'py> {
    module: Bound<'py, PyModule>,
    /// Where each scout of this run is in the case.
    paths: Vec<Path>,
}

impl<'py> Scouts<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Scouts<'py>> {
        let module = py.import("_pathcomb.scout")?;
        let class = module.getattr("Scout")?.cast_into::<PyType>()?;
        SCOUT.get_or_init(py, || (module.clone().unbind(), class.unbind()));
        intercept::install(&Listener);
        Ok(Scouts { module, paths: Vec::new() })
    }

    pub fn make(&mut self, path: Path, seed: u32) -> PyResult<Bound<'py, PyAny>> {
        let scout = self.module.call_method1("make", (seed,))?;
        self.paths.push(path);
        intercept::listen(scout.py(), true);
        Ok(scout)
    }

    /// Whether this is what a scout raises when it has been asked too much.
    pub fn gave_up(&self, error: &PyErr) -> PyResult<bool> {
        Ok(!self.paths.is_empty() && error.is_instance(self.module.py(), &self.module.getattr("Exhausted")?))
    }

    /// Ends the run. Uses that name a type outside the table are dropped.
    pub fn take_hints(&mut self, tables: &Tables<'py>) -> PyResult<Vec<Hint>> {
        let paths = std::mem::take(&mut self.paths);
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        intercept::listen(tables.py(), false);
        let mut hints = Vec::new();
        for node in self.module.call_method0("report")?.try_iter()? {
            let (index, route, usages): (usize, Vec<Variant<'py>>, Vec<Variant<'py>>) = node?.extract()?;
            let Some(&scout) = paths.get(index) else { continue };
            let route = route.iter().map(hop).collect::<PyResult<Vec<_>>>()?;
            let mut usages =
                usages.iter().filter_map(|it| usage(it, tables).transpose()).collect::<PyResult<Vec<_>>>()?;
            usages.sort();
            usages.dedup();
            hints.extend(usages.into_iter().map(|usage| Hint { scout, route: route.clone(), usage }));
        }
        Ok(hints)
    }
}

/// Hands scouts the questions that Python does not let an object answer.
struct Listener;

fn is_scout(object: &Obj<'_>) -> bool {
    SCOUT.get(object.py()).is_some_and(|(_, class)| class.as_ptr() == object.get_type_ptr().cast())
}

fn ask<'py>(py: Python<'py>, question: &str, arguments: impl pyo3::call::PyCallArgs<'py>) -> Modelled<'py> {
    SCOUT.get(py).map(|(module, _)| module.bind(py).call_method1(question, arguments)).transpose()
}

fn is_plain_container(object: &Obj<'_>) -> bool {
    object.is_instance_of::<PyDict>()
        || object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PyTuple>()
        || object.is_exact_instance_of::<PySet>()
        || object.is_exact_instance_of::<PyFrozenSet>()
        || object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyBytes>()
        || object.is_exact_instance_of::<PyByteArray>()
        || object.is_exact_instance_of::<PyRange>()
}

impl Interceptor for Listener {
    fn call<'py>(&self, cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
        if is_scout(&call.callee) {
            return call.run().map(Some);
        }
        let on_text = (call.receiver.as_ref())
            .is_some_and(|it| it.is_exact_instance_of::<PyString>() || it.is_exact_instance_of::<PyBytes>());
        if !on_text && !call.operands().iter().any(is_scout) {
            return Ok(None);
        }
        let unbound = call.receiver.iter().filter(|_| !call.callee.hasattr("__self__").unwrap_or(false));
        let arguments: Vec<_> = unbound.chain(&call.args).collect();
        let named = call.keywords.as_ref().map_or_else(|| Ok(PyDict::new(cx.py)), |named| named.copy())?;
        let answer = ask(cx.py, "call", (&call.callee, arguments, named))?;
        Ok(answer.filter(|answer| !answer.is(cx.py.NotImplemented())))
    }

    fn identity<'py>(&self, cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> Option<bool> {
        let (scout, other) = if is_scout(left) { (left, right) } else { (right, left) };
        let answer =
            (is_scout(scout) && !is_scout(other)).then(|| ask(cx.py, "is_identical", (scout, other)));
        answer?.ok()??.is_truthy().ok()
    }

    fn contains<'py>(&self, cx: Cx<'py>, container: &Obj<'py>, item: &Obj<'py>) -> Option<bool> {
        let answer = (is_scout(item) && is_plain_container(container))
            .then(|| ask(cx.py, "contains", (container, item)));
        answer?.ok()??.is_truthy().ok()
    }

    fn key<'py>(&self, cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
        if is_scout(key) && is_plain_container(container) {
            ask(cx.py, "key_for", (container, key))
        } else {
            Ok(None)
        }
    }

    fn subject<'py>(&self, py: Python<'py>, value: &Obj<'py>) -> Modelled<'py> {
        if is_scout(value) { ask(py, "subject", (value,)) } else { Ok(None) }
    }

    fn unpack<'py>(&self, cx: Cx<'py>, value: &Obj<'py>, count: usize, starred: bool) -> Modelled<'py> {
        if is_scout(value) { ask(cx.py, "unpack", (value, count, starred)) } else { Ok(None) }
    }
}

fn text(field: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(field.cast::<PyString>()?.to_string_lossy().into_owned())
}

fn hop((name, field): &Variant<'_>) -> PyResult<Hop> {
    Ok(match name.as_str() {
        "Element" => Hop::Element,
        "Item" => Hop::Item,
        "Key" => Hop::Key,
        "Position" => Hop::Position(field.extract()?),
        "Named" => Hop::Named(text(field)?),
        "Attribute" => Hop::Attribute(text(field)?),
        "Result" => Hop::Result,
        _ => Hop::Derived,
    })
}

fn usage<'py>((name, field): &Variant<'py>, tables: &Tables<'py>) -> PyResult<Option<Usage>> {
    Ok(match name.as_str() {
        "Meets" => tables.type_id(field.cast()?).map(Usage::Meets),
        "Tested" => tables.type_id(field.cast()?).map(Usage::Tested),
        "Unpacked" => Some(Usage::Unpacked(field.extract()?)),
        "Called" => Some(Usage::Called(field.extract()?)),
        _ => Some(Usage::Member(text(field)?)),
    })
}
