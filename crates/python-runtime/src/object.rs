//! Reading and making Python's own values. Nothing here runs the user's code.

use std::ffi::{c_int, c_void};

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyString, PyType};
use pyo3::{PyTypeInfo, ffi, intern};

/// Any Python object.
pub type Obj<'py> = Bound<'py, PyAny>;

/// What identifies an object for as long as it lives.
#[inline]
pub fn address<T>(object: &Bound<'_, T>) -> usize {
    object.as_ptr() as usize
}

#[inline]
pub fn none(py: Python<'_>) -> Obj<'_> {
    py.None().into_bound(py)
}

#[inline]
pub fn boolean(py: Python<'_>, value: bool) -> Obj<'_> {
    PyBool::new(py, value).to_owned().into_any()
}

/// Takes over the result of a C function that returns a new reference, or null with an exception set.
///
/// # Safety
/// `pointer` must be such a result.
#[inline]
pub unsafe fn owned(py: Python<'_>, pointer: *mut ffi::PyObject) -> PyResult<Obj<'_>> {
    // SAFETY: the caller's promise.
    unsafe { Bound::from_owned_ptr_or_err(py, pointer) }
}

/// Whether it is exactly an `int` or a `float`.
#[inline]
pub fn is_number(object: &Obj<'_>) -> bool {
    object.is_exact_instance_of::<PyInt>() || object.is_exact_instance_of::<PyFloat>()
}

/// Whether this is the only reference to it.
#[inline]
pub fn is_unshared(object: &Obj<'_>) -> bool {
    // SAFETY: the object is live.
    unsafe { ffi::Py_REFCNT(object.as_ptr()) == 1 }
}

/// The value of an `int`, or of an instance of a subclass such as `bool`, if it fits.
#[inline]
pub fn small_int(object: &Obj<'_>) -> Option<i64> {
    if !object.is_exact_instance_of::<PyInt>() && !object.is_instance_of::<PyInt>() {
        return None;
    }
    let mut overflow = 0;
    // SAFETY: the object is a live integer, for which the call cannot fail.
    let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(value)
}

/// The value of an `int`, or of an instance of a subclass.
pub fn big_int(object: &Obj<'_>) -> Option<BigInt> {
    if let Some(value) = small_int(object) {
        return Some(value.into());
    }
    object.cast::<PyInt>().ok()?;
    // Hexadecimal takes linear time, and is exempt from the interpreter's limit on digits.
    // SAFETY: the object is live, and the function returns a new reference.
    let text = unsafe { owned(object.py(), ffi::PyNumber_ToBase(object.as_ptr(), 16)) }.ok()?;
    BigInt::parse_bytes(text.cast::<PyString>().ok()?.to_cow().ok()?.replacen("0x", "", 1).as_bytes(), 16)
}

pub fn new_int<'py>(py: Python<'py>, value: &BigInt) -> PyResult<Obj<'py>> {
    match value.to_i64() {
        Some(value) => Ok(PyInt::new(py, value).into_any()),
        None => py.get_type::<PyInt>().call1((value.to_str_radix(16), 16)),
    }
}

/// How many bits the magnitude of an integer has.
pub fn bit_length(object: &Obj<'_>) -> Option<u64> {
    if let Some(value) = small_int(object) {
        return Some((u64::BITS - value.unsigned_abs().leading_zeros()).into());
    }
    let py = object.py();
    let integer = object.cast::<PyInt>().ok()?;
    py.get_type::<PyInt>().call_method1(intern!(py, "bit_length"), (integer,)).ok()?.extract().ok()
}

/// The value of a `float`, or of an instance of a subclass.
#[inline]
pub fn float(object: &Obj<'_>) -> Option<f64> {
    object.cast::<PyFloat>().ok().map(|value| value.value())
}

/// The code points of a `str`, surrogates included.
pub fn code_points(text: &Bound<'_, PyString>) -> Vec<u32> {
    // SAFETY: the object is a live string, and every index is within its length.
    unsafe {
        let length = ffi::PyUnicode_GetLength(text.as_ptr());
        (0..length).map(|index| ffi::PyUnicode_ReadChar(text.as_ptr(), index)).collect()
    }
}

/// A `str` of these code points, surrogates included.
pub fn new_str<'py>(py: Python<'py>, code_points: &[u32]) -> PyResult<Obj<'py>> {
    let encoded: Vec<u8> = code_points.iter().flat_map(|point| point.to_le_bytes()).collect();
    let encoded = PyBytes::new(py, &encoded);
    PyString::from_encoded_object(&encoded, Some(c"utf-32-le"), Some(c"surrogatepass")).map(Bound::into_any)
}

/// The C function in one of a type's slots, such as `ffi::Py_tp_richcompare`, or null.
pub fn slot(ty: &Bound<'_, PyType>, slot: c_int) -> *mut c_void {
    // SAFETY: the type is live, and since 3.10 the function accepts static types too.
    unsafe { ffi::PyType_GetSlot(ty.as_type_ptr(), slot) }
}

/// Whether the object is a `T` whose class has not overridden the slot.
pub fn inherits<T: PyTypeInfo>(object: &Obj<'_>, which: c_int) -> bool {
    object.is_exact_instance_of::<T>()
        || object.is_instance_of::<T>()
            && slot(&object.get_type(), which) == slot(&object.py().get_type::<T>(), which)
}

/// Whether the object equals only itself. Its class may still define an order.
pub fn equals_by_identity(object: &Obj<'_>) -> bool {
    let py = object.py();
    let equality =
        |class: &Bound<'_, PyType>| crate::instrumented::lookup(class, "__eq__").map(|it| it.as_ptr());
    object.is_none()
        || inherits::<PyAny>(object, ffi::Py_tp_richcompare)
        || object
            .cast::<pyo3::types::PyCFunction>()
            .is_ok_and(|_| crate::registry::receiver(object).is_none())
        || equality(&object.get_type()) == equality(&py.get_type::<PyAny>())
}

/// Whether the object's class was made at run time, as all classes written in Python are.
pub fn has_heap_type(object: &Obj<'_>) -> bool {
    // SAFETY: a live object has a live type.
    unsafe { ffi::PyType_GetFlags(object.get_type_ptr()) & ffi::Py_TPFLAGS_HEAPTYPE != 0 }
}

/// The name of the object's class, for messages.
pub fn type_name(object: &Obj<'_>) -> String {
    object.get_type().name().map_or_else(|_| "object".to_owned(), |name| name.to_string())
}
