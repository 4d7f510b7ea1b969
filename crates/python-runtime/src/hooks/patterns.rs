//! Hooks for `match`. The interpreter does the matching. Before each case, one that never matches walks a description
//! of the pattern and records what the real one is about to decide.

use std::cell::RefCell;

use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
    PyType,
};
use pyo3::{ffi, intern};

use super::operation;
use super::raw::{self, exactly};
use crate::cx::Cx;
use crate::models::containers;
use crate::object::{Obj, boolean, none, type_name};
use crate::operator::CompareOp;
use crate::ops::{self, Targets};
use crate::{intercept, reach, run};

/// The flags by which the interpreter tells what sequence and mapping patterns apply to.
const SEQUENCE_FLAG: std::ffi::c_ulong = 1 << 5;
const MAPPING_FLAG: std::ffi::c_ulong = 1 << 6;

thread_local! {
    static SUBJECT: RefCell<Option<Py<PyAny>>> = const { RefCell::new(None) };
}

/// A class of which everything is an instance. As a pattern it gets hold of the subject without binding a name.
pub fn subject_class(py: Python<'_>) -> PyResult<Obj<'_>> {
    let ty = py.get_type::<PyType>();
    let members = PyDict::new(py);
    members.set_item("__instancecheck__", raw::function!(py, keep_subject)?)?;
    ty.call1(("SubjectType", (&ty,), members))?.call1(("Subject", (), PyDict::new(py)))
}

fn keep_subject<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [subject] = exactly(args)?;
    if run::is_tracing(py) {
        SUBJECT.replace(Some(subject.clone().unbind()));
    }
    Ok(boolean(py, true))
}

/// `(value)`: the subject of a `match`.
pub fn matched<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [value] = exactly(args)?;
    let other = intercept::listener().map_or(Ok(None), |worker| worker.subject(py, value))?;
    Ok(other.unwrap_or_else(|| value.clone()))
}

/// `()`: whether patterns need describing.
pub fn is_tracing<'py>(py: Python<'py>, _: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    Ok(boolean(py, run::is_tracing(py)))
}

/// `()`: what was last matched against the [`subject_class`].
pub fn subject<'py>(py: Python<'py>, _: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    Ok(SUBJECT.take().map_or_else(|| none(py), |subject| subject.into_bound(py)))
}

/// `(site, subject, is_whole_case, description)`: records a pattern's conditions. `is_whole_case` says that the
/// pattern has no parts and no guard.
pub fn pattern<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, subject, is_whole_case, description] = exactly(args)?;
    let mut cx = operation(site)?;
    if is_whole_case.is_truthy()? {
        cx = Cx::deciding(py, cx.site, false);
    }
    if cx.is_tracing()
        && (cx.with(|run| !run.unread.is_empty()) || reach::holds_symbolic(cx, [subject, description]))
    {
        // Whatever fails here fails again in the real pattern, which reports it.
        let _ = matches(cx, subject, description);
    }
    Ok(none(py))
}

/// A description is None for a pattern that always matches, and otherwise a tuple that starts with the kind.
fn matches<'py>(cx: Cx<'py>, subject: &Obj<'py>, description: &Obj<'py>) -> PyResult<bool> {
    let Ok(description) = description.cast::<PyTuple>() else { return Ok(true) };
    let parts: Vec<_> = description.iter().collect();
    let (kind, parts) = parts.split_first().ok_or_else(raw::misuse)?;
    match (&*kind.cast::<PyString>()?.to_cow()?, parts) {
        ("value", [value]) => ops::holds(cx, CompareOp::Eq, subject, value),
        ("singleton", [value]) => Ok(subject.is(value)),
        ("or", alternatives) => {
            for alternative in alternatives {
                if matches(cx, subject, alternative)? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
        ("sequence", items) => matches_sequence(cx, subject, items),
        ("mapping", [has_rest, entries @ ..]) => matches_mapping(cx, subject, has_rest.is_truthy()?, entries),
        ("class", [class, fields @ ..]) => matches_class(cx, subject, class, fields),
        _ => Err(raw::misuse()),
    }
}

fn has_flag(subject: &Obj<'_>, flag: std::ffi::c_ulong) -> bool {
    // SAFETY: a live object has a live type.
    unsafe { ffi::PyType_GetFlags(subject.get_type_ptr()) & flag != 0 }
}

/// Each item is a description, or `...` for the starred one.
fn matches_sequence<'py>(cx: Cx<'py>, subject: &Obj<'py>, items: &[Obj<'py>]) -> PyResult<bool> {
    if !has_flag(subject, SEQUENCE_FLAG) {
        return Ok(false);
    }
    let star = items.iter().position(|item| item.is(cx.py.Ellipsis()));
    let targets = Targets { count: items.len() - usize::from(star.is_some()), star };
    let is_modelled = cx.attempt(|| containers::match_sequence(cx, subject, targets))?.is_some();
    if !is_modelled && reach::is_symbolic(cx, subject) {
        cx.lose(&format!("a sequence pattern on {}", type_name(subject)));
    }
    let length = subject.len()?;
    if !targets.accept(length) {
        return Ok(false);
    }
    for (position, item) in items.iter().enumerate().filter(|(_, item)| item.is_instance_of::<PyTuple>()) {
        let index =
            if star.is_some_and(|star| position > star) { length + position - items.len() } else { position };
        if !matches(cx, &subject.get_item(index)?, item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Each entry is a key and a description.
fn matches_mapping<'py>(
    cx: Cx<'py>,
    subject: &Obj<'py>,
    has_rest: bool,
    entries: &[Obj<'py>],
) -> PyResult<bool> {
    if !has_flag(subject, MAPPING_FLAG) {
        return Ok(false);
    }
    let mut values = Vec::new();
    for entry in entries {
        let key = entry.get_item(0)?;
        if !ops::contains(cx, subject, &key)? {
            return Ok(false);
        }
        // The interpreter binds the stored object, which need not be the one that a model returns.
        let (modelled, stored) = (ops::get_item(cx, subject, &key)?, subject.get_item(&key)?);
        if cx.tag_of(&modelled) != cx.tag_of(&stored) && ops::holds(cx, CompareOp::Ne, &modelled, &stored)? {
            cx.lose("a mapping pattern");
        }
        values.push((stored, entry.get_item(1)?));
    }
    for (value, description) in &values {
        if !matches(cx, value, description)? {
            return Ok(false);
        }
    }
    if has_rest {
        ops::spread_mapping(cx, subject)?;
    }
    Ok(true)
}

/// Each field is a position or an attribute's name, and a description.
fn matches_class<'py>(
    cx: Cx<'py>,
    subject: &Obj<'py>,
    class: &Obj<'py>,
    fields: &[Obj<'py>],
) -> PyResult<bool> {
    if !subject.is_instance(class)? {
        return Ok(false);
    }
    let names = class.getattr_opt(intern!(cx.py, "__match_args__"))?;
    for field in fields {
        let key = field.get_item(0)?;
        let value = match (key.cast::<PyString>(), &names) {
            (Ok(name), _) => ops::attribute(cx, subject, name)?,
            (_, Some(names)) => ops::attribute(cx, subject, names.get_item(&key)?.cast()?)?,
            _ if matches_itself(subject) => subject.clone(),
            _ => return Ok(false),
        };
        if !matches(cx, &value, &field.get_item(1)?)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a lone positional pattern, as in `int(n)`, applies to the subject as a whole.
fn matches_itself(subject: &Obj<'_>) -> bool {
    macro_rules! any_of {
        ($($ty:ty),*) => { $(subject.is_instance_of::<$ty>())||* };
    }
    any_of!(
        PyBool,
        PyByteArray,
        PyBytes,
        PyDict,
        PyFloat,
        PyFrozenSet,
        PyInt,
        PyList,
        PySet,
        PyString,
        PyTuple
    )
}
