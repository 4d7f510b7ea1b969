//! Which code is instrumented, and so follows symbolic values by itself.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PySet, PyType};
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::gil::GilCell;
use crate::meter;
use crate::object::{Obj, address, has_heap_type};

struct Known {
    files: Py<PySet>,
    function_type: Py<PyAny>,
    method_type: Py<PyAny>,
}

static KNOWN: PyOnceLock<Known> = PyOnceLock::new();
/// By the address of a native function: its instrumented twin.
static TWINS: GilCell<Option<FxHashMap<usize, Py<PyAny>>>> = GilCell::new(None);
/// By the address of a code object: whether it is instrumented, and itself.
type Codes = FxHashMap<usize, (bool, Py<PyAny>)>;
static CODES: GilCell<Option<Codes>> = GilCell::new(None);
/// `exec` can make code without end.
const MAX_CODES: usize = 50_000;

// Every supported CPython exports these, though the limited API lacks them. Reading `__code__` instead would call the
// audit hook, which takes longer than most functions do.
unsafe extern "C" {
    fn PyFunction_GetCode(function: *mut ffi::PyObject) -> *mut ffi::PyObject;
    fn PyMethod_Function(method: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    let types = py.import("types")?;
    let known = Known {
        files: PySet::empty(py)?.unbind(),
        function_type: types.getattr("FunctionType")?.unbind(),
        method_type: types.getattr("MethodType")?.unbind(),
    };
    KNOWN.get_or_init(py, || known);
    module.add_function(wrap_pyfunction!(declare_file, module)?)?;
    module.add_function(wrap_pyfunction!(declare_sites, module)?)?;
    module.add_function(wrap_pyfunction!(declare_twin, module)?)
}

/// Says that code compiled under this file name is instrumented.
#[pyfunction]
fn declare_file(name: &Obj<'_>) -> PyResult<()> {
    drop(CODES.with(name.py(), Option::take));
    KNOWN.get(name.py()).map_or(Ok(()), |known| known.files.bind(name.py()).add(name))
}

/// Says how many sites there are in the target file, and in all.
#[pyfunction]
fn declare_sites(py: Python<'_>, in_file: u32, total: u32) {
    meter::declare_sites(py, in_file, total);
}

/// Says that traced runs are to call `twin` in place of `native`, which must stay alive.
#[pyfunction]
fn declare_twin(native: &Obj<'_>, twin: Py<PyAny>) {
    TWINS.with(native.py(), |twins| twins.get_or_insert_default().insert(address(native), twin));
}

pub(crate) fn twin<'py>(native: &Obj<'py>) -> Option<Obj<'py>> {
    let py = native.py();
    TWINS.with(py, |twins| Some(twins.as_ref()?.get(&address(native))?.bind(py).clone()))
}

/// Whether it is a function written in Python, or a bound method.
#[inline]
pub fn is_function_or_method(object: &Obj<'_>) -> bool {
    let ty = object.get_type_ptr().cast();
    KNOWN
        .get(object.py())
        .is_some_and(|known| known.function_type.as_ptr() == ty || known.method_type.as_ptr() == ty)
}

/// The function and the receiver of a bound method written in Python.
pub fn unbind<'py>(method: &Obj<'py>) -> Option<(Obj<'py>, Obj<'py>)> {
    let py = method.py();
    if KNOWN.get(py)?.method_type.as_ptr() != method.get_type_ptr().cast() {
        return None;
    }
    Some((method.getattr(intern!(py, "__func__")).ok()?, method.getattr(intern!(py, "__self__")).ok()?))
}

/// The file name that a function or bound method was compiled under.
pub fn file_of<'py>(function: &Obj<'py>) -> Option<Obj<'py>> {
    code_of(function)?.getattr(intern!(function.py(), "co_filename")).ok()
}

#[inline]
fn code_of<'py>(object: &Obj<'py>) -> Option<Obj<'py>> {
    let (known, mut function) = (KNOWN.get(object.py())?, object.as_ptr());
    // SAFETY: each function gets a live object of the type that it takes, and returns a reference that the object holds.
    unsafe {
        while ffi::Py_TYPE(function).cast() == known.method_type.as_ptr() {
            function = PyMethod_Function(function);
        }
        (ffi::Py_TYPE(function).cast() == known.function_type.as_ptr())
            .then(|| Bound::from_borrowed_ptr(object.py(), PyFunction_GetCode(function)))
    }
}

/// Whether it is an instrumented function, or a bound method of one.
pub fn is_function(object: &Obj<'_>) -> bool {
    let py = object.py();
    let Some(code) = code_of(object) else { return false };
    CODES.with(py, |codes| Some(codes.as_ref()?.get(&address(&code))?.0)).unwrap_or_else(|| {
        let is_instrumented = (KNOWN.get(py).zip(file_of(object)))
            .is_some_and(|(known, file)| known.files.bind(py).contains(file).unwrap_or(false));
        drop(CODES.with(py, |codes| codes.take_if(|codes| codes.len() >= MAX_CODES)));
        let entry = (is_instrumented, code.clone().unbind());
        drop(CODES.with(py, |codes| codes.get_or_insert_default().insert(address(&code), entry)));
        is_instrumented
    })
}

/// What a class or its bases define under a name, without running descriptors or the metaclass.
pub fn lookup<'py>(class: &Bound<'py, PyType>, name: &str) -> Option<Obj<'py>> {
    let py = class.py();
    class.mro().iter().find_map(|base| {
        let members = base.getattr(intern!(py, "__dict__")).ok()?;
        if members.contains(name).ok()? { members.get_item(name).ok() } else { None }
    })
}

/// The instrumented function behind one of the object's special methods, such as `__len__`.
pub fn method<'py>(object: &Obj<'py>, name: &str) -> Option<Obj<'py>> {
    if !has_heap_type(object) {
        return None;
    }
    lookup(&object.get_type(), name).filter(is_function)
}

/// Whether the object is a module's namespace.
pub(crate) fn is_namespace(dict: &Bound<'_, PyDict>) -> bool {
    dict.contains(intern!(dict.py(), "__spec__")).unwrap_or(false)
}
