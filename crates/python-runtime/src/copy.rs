//! Private copies of immutable values, whose address no other value shares.
//!
//! CPython caches small integers and short strings. An instance of a subclass is never cached, and if that subclass
//! adds nothing to the layout, the instance can be handed back to the base type.

use std::ffi::CStr;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString, PyTuple, PyType};
use pyo3::{PyTypeInfo, ffi};

use crate::object::{Obj, float, owned};

struct Subclasses {
    int: Py<PyAny>,
    str: Py<PyAny>,
    bytes: Py<PyAny>,
}

/// Empty if the self-test failed.
static SUBCLASSES: PyOnceLock<Subclasses> = PyOnceLock::new();

/// Runs the self-test, and sets the module's `degraded` to None or to a message for the user.
pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let message = match Subclasses::tested(py) {
        Ok(Some(subclasses)) => {
            SUBCLASSES.get_or_init(py, || subclasses);
            None
        }
        Ok(None) | Err(_) => Some(
            "this interpreter cannot copy small integers and strings, so they are searched by mutation alone",
        ),
    };
    module.add("degraded", message)
}

/// An equal `int`, `float`, `str` or `bytes` at a new address. None for other types, or if the self-test failed.
pub fn private<'py>(value: &Obj<'py>) -> Option<Obj<'py>> {
    if value.is_exact_instance_of::<PyFloat>() {
        return Some(PyFloat::new(value.py(), float(value)?).into_any());
    }
    SUBCLASSES.get(value.py())?.copy(value)
}

impl Subclasses {
    fn tested(py: Python<'_>) -> PyResult<Option<Subclasses>> {
        let (Some(int), Some(str), Some(bytes)) = (
            subclass::<PyInt>(py, c"pathcomb.int")?,
            subclass::<PyString>(py, c"pathcomb.str")?,
            subclass::<PyBytes>(py, c"pathcomb.bytes")?,
        ) else {
            return Ok(None);
        };
        let subclasses = Subclasses { int, str, bytes };
        let samples = py.eval(c"(0, 1, -5, 256, 1 << 70, '', 'a', '\\u20ac!', b'', b'a')", None, None)?;
        for sample in samples.try_iter()? {
            let sample = sample?;
            let Some(copy) = subclasses.copy(&sample) else { return Ok(None) };
            let faithful = !copy.is(&sample)
                && copy.get_type().is(sample.get_type())
                && copy.eq(&sample)?
                && copy.hash()? == sample.hash()?
                && copy.is_truthy()? == sample.is_truthy()?
                && copy.add(&copy)?.eq(sample.add(&sample)?)?;
            if !faithful {
                return Ok(None);
            }
        }
        Ok(Some(subclasses))
    }

    fn copy<'py>(&self, value: &Obj<'py>) -> Option<Obj<'py>> {
        let subclass = if value.is_exact_instance_of::<PyInt>() {
            &self.int
        } else if value.is_exact_instance_of::<PyString>() {
            &self.str
        } else if value.is_exact_instance_of::<PyBytes>() {
            &self.bytes
        } else {
            return None;
        };
        let copy = subclass.bind(value.py()).call1((value,)).ok()?;
        // SAFETY: the subclass has its base's layout and allocator, and nothing else has seen the instance. The
        // instance owned a reference to its heap type, and needs none to the static base.
        unsafe {
            (*copy.as_ptr()).ob_type = value.get_type_ptr();
            ffi::Py_DECREF(subclass.as_ptr());
        }
        Some(copy)
    }
}

/// A `class` statement would not do: it gives instances a header for the garbage collector.
fn subclass<T: PyTypeInfo>(py: Python<'_>, name: &'static CStr) -> PyResult<Option<Py<PyAny>>> {
    let base = py.get_type::<T>();
    let bases = PyTuple::new(py, [&base])?;
    let mut slots = [ffi::PyType_Slot { slot: 0, pfunc: std::ptr::null_mut() }];
    let mut spec = ffi::PyType_Spec {
        name: name.as_ptr(),
        basicsize: 0,
        itemsize: 0,
        flags: ffi::Py_TPFLAGS_DEFAULT as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the specification is complete, its name is static, and the function returns a new reference.
    let made = unsafe { owned(py, ffi::PyType_FromSpecWithBases(&mut spec, bases.as_ptr())) }?;
    // SAFETY: the type is live.
    let flags = unsafe { ffi::PyType_GetFlags(made.cast::<PyType>()?.as_type_ptr()) };
    let same_size = made.getattr("__basicsize__")?.eq(base.getattr("__basicsize__")?)?;
    Ok((same_size && flags & ffi::Py_TPFLAGS_HAVE_GC == 0).then(|| made.unbind()))
}
