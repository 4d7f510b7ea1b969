//! Functions that the interpreter calls without pyo3's argument parsing, which costs more than most hooks do.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pathcomb_model::SiteId;
use pyo3::exceptions::{PySystemError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;

use crate::object::{Obj, owned, small_int};

/// The description of a C function, which must outlive every function object made from it.
pub(crate) struct Definition(ffi::PyMethodDef);

// SAFETY: it points only to static text and code, and is never changed.
unsafe impl Sync for Definition {}

impl Definition {
    pub(crate) const fn fast(name: &'static CStr, function: ffi::PyCFunctionFast) -> Definition {
        Definition::new(name, ffi::PyMethodDefPointer { PyCFunctionFast: function }, ffi::METH_FASTCALL)
    }

    pub(crate) const fn with_keywords(
        name: &'static CStr,
        function: ffi::PyCFunctionWithKeywords,
    ) -> Definition {
        let function = ffi::PyMethodDefPointer { PyCFunctionWithKeywords: function };
        Definition::new(name, function, ffi::METH_VARARGS | ffi::METH_KEYWORDS)
    }

    const fn new(name: &'static CStr, ml_meth: ffi::PyMethodDefPointer, ml_flags: i32) -> Definition {
        Definition(ffi::PyMethodDef { ml_name: name.as_ptr(), ml_meth, ml_flags, ml_doc: std::ptr::null() })
    }

    /// A function object that passes `bound` as the C function's first argument.
    pub(crate) fn bind<'py>(&'static self, bound: &Obj<'py>) -> PyResult<Obj<'py>> {
        let definition = std::ptr::from_ref(&self.0).cast_mut();
        // SAFETY: the interpreter only reads the static definition, and the function returns a new reference.
        unsafe { owned(bound.py(), ffi::PyCFunction_NewEx(definition, bound.as_ptr(), std::ptr::null_mut())) }
    }
}

/// Runs the body of a C function, and turns its errors and panics into exceptions.
///
/// # Safety
/// The thread must hold the interpreter's lock.
#[inline]
pub(crate) unsafe fn enter(
    body: impl for<'py> FnOnce(Python<'py>) -> PyResult<Obj<'py>>,
) -> *mut ffi::PyObject {
    // SAFETY: the caller's promise. Telling pyo3 of the lock would cost more than most hooks do. It knows already
    // in the thread of a run, and elsewhere it only puts off releasing references.
    let py = unsafe { Python::assume_attached() };
    let result = catch_unwind(AssertUnwindSafe(|| body(py)))
        .unwrap_or_else(|_| Err(PySystemError::new_err("a fault in pathcomb's runtime")));
    result.map_or_else(|error| raise(py, error), Bound::into_ptr)
}

#[cold]
fn raise(py: Python<'_>, error: PyErr) -> *mut ffi::PyObject {
    error.restore(py);
    std::ptr::null_mut()
}

/// Makes a function object from `fn(Python, &[Obj]) -> PyResult<Obj>`.
macro_rules! function {
    ($py:expr, $body:path) => {{
        unsafe extern "C" fn entry(
            _: *mut pyo3::ffi::PyObject,
            args: *mut *mut pyo3::ffi::PyObject,
            count: pyo3::ffi::Py_ssize_t,
        ) -> *mut pyo3::ffi::PyObject {
            // SAFETY: the interpreter holds its lock and lends `count` live objects. `Obj` is a transparent pointer.
            unsafe {
                $crate::hooks::raw::enter(|py| match count {
                    0 => $body(py, &[]),
                    _ => $body(py, std::slice::from_raw_parts(args.cast(), count as usize)),
                })
            }
        }
        static DEFINITION: $crate::hooks::raw::Definition = $crate::hooks::raw::Definition::fast(c"hook", entry);
        DEFINITION.bind(&$crate::object::none($py))
    }};
}
pub(crate) use function;

#[cold]
pub(crate) fn misuse() -> PyErr {
    PyTypeError::new_err("a pathcomb hook was called with arguments that the rewriter never gives it")
}

/// The arguments, if there are `N`.
#[inline]
pub(crate) fn exactly<'a, 'py, const N: usize>(args: &'a [Obj<'py>]) -> PyResult<&'a [Obj<'py>; N]> {
    args.try_into().map_err(|_| misuse())
}

#[inline]
pub(crate) fn number(argument: &Obj<'_>) -> PyResult<usize> {
    small_int(argument).and_then(|value| usize::try_from(value).ok()).ok_or_else(misuse)
}

#[inline]
pub(crate) fn site(argument: &Obj<'_>) -> PyResult<SiteId> {
    number(argument).map(SiteId::at)
}

/// The entry of a table that the argument numbers.
#[inline]
pub(crate) fn choice<T: Copy>(table: &[T], argument: &Obj<'_>) -> PyResult<T> {
    table.get(number(argument)?).copied().ok_or_else(misuse)
}
