//! Values as rules and `diff` see them, with their terms.

use pathcomb_model::{Seen, SeenItems, SiteId};
use pyo3::exceptions::PyLookupError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
    PyType,
};

use crate::cx::Cx;
use crate::models::{containers, text};
use crate::object::{Obj, address, big_int, has_heap_type, type_name};
use crate::run::Tag;
use crate::{meter, reach};

const DEEPEST: usize = 8;
const MOST_VALUES: usize = 1000;
/// A longer text would crowd the traces off the board.
const LONGEST_TEXT: usize = 1 << 16;

/// One look at a value and at what it holds.
pub struct Look<'py> {
    cx: Cx<'py>,
    /// The addresses of the values being looked at, outermost first.
    enclosing: Vec<usize>,
    remaining: usize,
    is_deep: bool,
}

/// Calls a function that runs the project's code, so that the run shows no sign of it but its steps.
#[pyfunction]
pub fn aside<'py>(look: &Obj<'py>) -> PyResult<Obj<'py>> {
    meter::aside(look.py(), || look.call0()).map_err(|_| PyLookupError::new_err("it cannot be looked at"))
}

impl<'py> Look<'py> {
    pub fn deep(value: &Obj<'py>) -> Seen {
        Look::new(value.py(), true).at(value)
    }

    /// Without the items of a collection or the fields of an object.
    pub fn shallow(value: &Obj<'py>) -> Seen {
        Look::new(value.py(), false).at(value)
    }

    fn new(py: Python<'py>, is_deep: bool) -> Look<'py> {
        Look { cx: Cx::new(py, SiteId::NONE), enclosing: Vec::new(), remaining: MOST_VALUES, is_deep }
    }

    fn at(&mut self, value: &Obj<'py>) -> Seen {
        self.remaining = self.remaining.saturating_sub(1);
        if let Some(seen) = self.scalar(value) {
            return seen;
        }
        if let Some(position) = self.enclosing.iter().position(|&outer| outer == address(value)) {
            return Seen::Cycle((self.enclosing.len() - position) as u32);
        }
        let opaque = || Seen::Opaque(type_name(value));
        if self.remaining == 0 || self.enclosing.len() == DEEPEST {
            return opaque();
        }
        self.enclosing.push(address(value));
        let seen = self.compound(value);
        self.enclosing.pop();
        seen.ok().flatten().unwrap_or_else(opaque)
    }

    fn scalar(&self, value: &Obj<'py>) -> Option<Seen> {
        static ENUM: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let cx = self.cx;
        let tag = cx.is_tracing().then(|| cx.tag_of(value)).flatten();
        let term = tag.and_then(|tag| match tag {
            Tag::Int(term) | Tag::Float(term) => Some(term),
            Tag::Text(_) => None,
        });
        let is_member = || value.get_type().is_subclass(ENUM.import(cx.py, "enum", "Enum")?);
        Some(if value.is_none() {
            Seen::Null
        } else if let Ok(truth) = value.cast::<PyBool>() {
            Seen::Bool(truth.is_true(), None)
        } else if has_heap_type(value) && is_member().unwrap_or(false) {
            let name = value.getattr("_name_").ok().filter(|name| !name.is_none());
            let name = name.or_else(|| Some(value.getattr("_value_").ok()?.str().ok()?.into_any()))?;
            Seen::Text(text::seen(cx, &name, if self.is_deep { type_name(value) } else { String::new() }))
        } else if value.is_instance_of::<PyInt>() {
            Seen::Int(big_int(value)?, term)
        } else if let Ok(number) = value.cast::<PyFloat>() {
            Seen::Float(number.value().to_bits(), term)
        } else if value.is_instance_of::<PyString>()
            || value.is_instance_of::<PyBytes>()
            || value.is_instance_of::<PyByteArray>()
        {
            if value.len().ok()? > LONGEST_TEXT {
                return Some(Seen::Opaque(type_name(value)));
            }
            let is_usual = value.is_exact_instance_of::<PyString>();
            Seen::Text(text::seen(cx, value, if is_usual { String::new() } else { type_name(value) }))
        } else {
            return None;
        })
    }

    fn compound(&mut self, value: &Obj<'py>) -> PyResult<Option<Seen>> {
        let Some(items) = self.collection(value)? else { return self.object(value, None) };
        let is_own =
            || self.cx.py.import("_pathcomb.visible")?.call_method1("is_projects", (value.get_type(),));
        if self.is_deep && has_heap_type(value) && is_own()?.is_truthy()? {
            self.object(value, Some(items))
        } else {
            Ok(Some(items))
        }
    }

    /// A built-in collection, whatever a subclass overrides.
    fn collection(&mut self, value: &Obj<'py>) -> PyResult<Option<Seen>> {
        let (py, room) = (self.cx.py, if self.is_deep { self.remaining } else { 0 });
        let is_set = value.is_instance_of::<PySet>() || value.is_instance_of::<PyFrozenSet>();
        let (is_ordered, length, items): (_, _, Vec<Seen>) = if let Ok(map) = value.cast::<PyDict>() {
            let is_ordered = containers::is_ordered_dict(value);
            let mut entries: Vec<(Obj<'py>, Obj<'py>)> = map.iter().take(room).collect();
            if is_ordered {
                let pairs = value.call_method0("items")?.try_iter()?.take(room);
                entries = pairs.map(|pair| pair?.extract()).collect::<PyResult<_>>()?;
            }
            let seen = entries.iter().map(|(key, item)| Seen::entry(self.at(key), self.at(item)));
            (is_ordered, map.len(), seen.collect())
        } else if is_set
            || value.is_instance_of::<PyList>()
            || value.is_instance_of::<PyTuple>()
            || containers::is_deque(value)
        {
            let lineage = value.get_type().mro();
            let is_native = |base: &Obj<'py>| {
                base.getattr("__module__").is_ok_and(|it| it.eq("builtins").unwrap_or(false))
                    || base.getattr("__name__").is_ok_and(|it| it.eq("deque").unwrap_or(false))
            };
            let base = lineage.iter().find(is_native).unwrap_or_else(|| py.get_type::<PyAny>().into_any());
            let members = base.call_method1("__iter__", (value,))?.try_iter()?.take(room);
            let members: Vec<_> = members.collect::<PyResult<_>>()?;
            let length = base.call_method1("__len__", (value,))?.extract()?;
            (!is_set, length, members.iter().map(|member| self.at(member)).collect())
        } else {
            return Ok(None);
        };
        let length_term = self.cx.is_tracing().then(|| containers::open_length(self.cx, value)).flatten();
        Ok(Some(Seen::Items(SeenItems { ty: type_name(value), is_ordered, length, length_term, items })))
    }

    fn object(&mut self, value: &Obj<'py>, items: Option<Seen>) -> PyResult<Option<Seen>> {
        let py = self.cx.py;
        if !self.is_deep {
            // Called as a method, it keeps the term of its result.
            let length = meter::aside(py, || value.call_method0("__len__"))?;
            let Some(Seen::Int(_, length_term)) = self.scalar(&length) else { return Ok(None) };
            let (ty, length) = (type_name(value), length.extract()?);
            return Ok(Some(Seen::Items(SeenItems {
                ty,
                is_ordered: true,
                length,
                length_term,
                items: Vec::new(),
            })));
        }
        let fields =
            py.import("_pathcomb.visible")?.call_method1("fields", (value, wrap_pyfunction!(aside, py)?))?;
        let Some((fields, has_secrets)) = fields.extract::<Option<(Vec<(String, Obj<'py>)>, bool)>>()? else {
            return Ok(None);
        };
        let is_library = matches!(&fields[..], [(name, _)] if name.is_empty());
        if is_library && self.cx.is_tracing() && reach::holds_symbolic(self.cx, [value]) {
            let is_followed = reach::holds_symbolic(self.cx, [&fields[0].1]);
            if !is_followed {
                self.cx.lose(&format!("a look at a {}", type_name(value)));
            }
        }
        let mut seen: Vec<_> = fields.into_iter().map(|(name, field)| (name, self.at(&field))).collect();
        seen.extend(items.map(|items| (String::new(), items)));
        seen.extend(has_secrets.then(|| ("_".to_owned(), Seen::Opaque("private state".to_owned()))));
        Ok(Some(Seen::Object(type_name(value), seen)))
    }
}
