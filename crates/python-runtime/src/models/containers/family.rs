//! Which built-in container an object is.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    PyDict, PyDictItems, PyDictKeys, PyDictValues, PyFrozenSet, PyList, PyRange, PySet, PyTuple, PyType,
};

use crate::instrumented;
use crate::object::{Obj, has_heap_type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    List,
    Tuple,
    Deque,
    Dict,
    /// Also a frozen one.
    Set,
    Range,
    Keys,
    Values,
    Items,
}

/// A class of the `collections` module.
pub struct Class(&'static str, PyOnceLock<Py<PyType>>);

pub static DEQUE: Class = Class("deque", PyOnceLock::new());
pub static COUNTER: Class = Class("Counter", PyOnceLock::new());
pub static ORDERED_DICT: Class = Class("OrderedDict", PyOnceLock::new());

impl Class {
    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyType>> {
        self.1.import(py, "collections", self.0)
    }

    pub fn is_type_of(&self, object: &Obj<'_>) -> bool {
        self.get(object.py()).is_ok_and(|class| class.as_type_ptr() == object.get_type_ptr())
    }

    /// Whether the object's class is this one or derives from it.
    pub fn includes(&self, object: &Obj<'_>) -> bool {
        self.get(object.py()).is_ok_and(|class| {
            // SAFETY: both types are live.
            unsafe { ffi::PyType_IsSubtype(object.get_type_ptr(), class.as_type_ptr()) != 0 }
        })
    }
}

impl Family {
    /// The family by descent, whatever a subclass overrides.
    pub fn of(object: &Obj<'_>) -> Option<Family> {
        Some(if object.is_instance_of::<PyList>() {
            Family::List
        } else if object.is_instance_of::<PyTuple>() {
            Family::Tuple
        } else if object.is_instance_of::<PyDict>() {
            Family::Dict
        } else if object.is_exact_instance_of::<PyRange>() {
            Family::Range
        } else if object.is_instance_of::<PySet>() || object.is_instance_of::<PyFrozenSet>() {
            Family::Set
        } else if DEQUE.includes(object) {
            Family::Deque
        } else if object.is_instance_of::<PyDictKeys>() {
            Family::Keys
        } else if object.is_instance_of::<PyDictValues>() {
            Family::Values
        } else if object.is_instance_of::<PyDictItems>() {
            Family::Items
        } else {
            return None;
        })
    }

    /// The family, unless the object's class has its own version of the special method.
    pub fn using(object: &Obj<'_>, method: &str) -> Option<Family> {
        Family::of(object).filter(|_| {
            !has_heap_type(object)
                || DEQUE.is_type_of(object)
                || COUNTER.is_type_of(object)
                || !instrumented::lookup(&object.get_type(), method)
                    .is_some_and(|found| instrumented::is_function_or_method(&found))
        })
    }

    pub fn is_sequence(self) -> bool {
        matches!(self, Family::List | Family::Tuple | Family::Deque)
    }

    pub fn is_view(self) -> bool {
        matches!(self, Family::Keys | Family::Values | Family::Items)
    }
}

/// The start of a dictionary's view.
#[repr(C)]
struct ViewObject {
    base: ffi::PyObject,
    dict: *mut ffi::PyObject,
}

/// The dictionary behind a view, and any other object itself.
pub fn owner<'py>(object: &Obj<'py>) -> Obj<'py> {
    if !Family::of(object).is_some_and(Family::is_view) {
        return object.clone();
    }
    // SAFETY: the type was checked. Its instances start so in every supported version, and own the dictionary.
    let dict =
        unsafe { Bound::from_borrowed_ptr_or_opt(object.py(), (*object.as_ptr().cast::<ViewObject>()).dict) };
    dict.unwrap_or_else(|| object.clone())
}

/// How many items a container stores.
pub fn size(object: &Obj<'_>) -> usize {
    if let Ok(list) = object.cast::<PyList>() {
        list.len()
    } else if let Ok(tuple) = object.cast::<PyTuple>() {
        tuple.len()
    } else if let Ok(dict) = object.cast::<PyDict>() {
        dict.len()
    } else {
        object.len().unwrap_or(0)
    }
}

/// The items that a container stores, or a dictionary's keys. Nothing is recorded.
pub fn stored<'py>(object: &Obj<'py>) -> PyResult<Vec<Obj<'py>>> {
    if let Ok(list) = object.cast::<PyList>() {
        Ok(list.iter().collect())
    } else if let Ok(tuple) = object.cast::<PyTuple>() {
        Ok(tuple.iter().collect())
    } else if let Ok(dict) = object.cast::<PyDict>() {
        Ok(dict.iter().map(|(key, _)| key).collect())
    } else {
        object.try_iter()?.collect()
    }
}
