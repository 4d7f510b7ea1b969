//! Each operation with its meaning recorded: by a model if one takes it, and otherwise concretely, with a loss if
//! something symbolic went in. Hooks call these, and so may models, for the parts of what they do.

use pathcomb_model::FindingKind;
use pyo3::exceptions::{PyAttributeError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};

use crate::cx::Cx;
use crate::models::{containers, numbers, protocols, surroundings, text};
use crate::object::{Obj, equals_by_identity, has_heap_type, inherits, owned, slot, small_int, type_name};
use crate::operator::{BinaryOp, CompareOp, UnaryOp, spelling};
use crate::{calls, concrete, huge, instrumented, reach};

/// Returns what the first model that does not decline gives.
macro_rules! try_models {
    ($cx:expr, $($model:expr),+) => {
        $(if let Some(result) = $cx.attempt(|| $model)? {
            return Ok(result);
        })+
    };
}

/// Records a loss, unless the operation failed because of its operands' types, whatever their values.
pub fn lose_unless_mistyped<T>(cx: Cx<'_>, result: &PyResult<T>, operation: impl FnOnce() -> String) {
    let is_mistyped = |error: &PyErr| {
        error.is_instance_of::<PyTypeError>(cx.py) || error.is_instance_of::<PyAttributeError>(cx.py)
    };
    if !result.as_ref().is_err_and(is_mistyped) {
        cx.lose(&operation());
    }
}

fn concretely<T>(
    cx: Cx<'_>,
    is_lost: bool,
    name: impl FnOnce() -> String,
    operation: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    let result = operation();
    if is_lost {
        lose_unless_mistyped(cx, &result, name);
    }
    result
}

fn handles(object: &Obj<'_>, method: &str) -> bool {
    instrumented::method(object, method).is_some()
}

/// Whether the way that a container is laid out may depend on symbolic values, unseen by any hook.
fn has_hidden_shape<'py>(cx: Cx<'py>, container: &Obj<'py>, method: &str) -> bool {
    if handles(container, method) {
        return false;
    }
    let is_foreign = has_heap_type(container)
        && instrumented::lookup(&container.get_type(), method)
            .is_some_and(|found| instrumented::is_function_or_method(&found));
    reach::is_symbolic(cx, container) || is_foreign && reach::expose(cx, [container])
}

/// `left op right`, or `left op= right`.
#[inline]
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> PyResult<Obj<'py>> {
    huge::binary(op, left, right)?;
    if !cx.is_tracing() || concrete::is_scalar(cx, left) && concrete::is_scalar(cx, right) {
        return op.apply(in_place, left, right);
    }
    traced_binary(cx, op, in_place, left, right)
}

#[inline(never)]
fn traced_binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> PyResult<Obj<'py>> {
    try_models!(
        cx,
        numbers::binary(cx, op, in_place, left, right),
        text::binary(cx, op, in_place, left, right),
        containers::binary(cx, op, in_place, left, right)
    );
    let handled =
        |object, prefix| has_heap_type(object) && handles(object, &format!("__{prefix}{}__", op.method()));
    let is_lost = !(handled(left, "") || handled(right, "r") || in_place && handled(left, "i"))
        && reach::expose(cx, [left, right]);
    let name = || format!("{} {} {}", type_name(left), op.symbol(), type_name(right));
    let result = concretely(cx, is_lost, name, || op.apply(in_place, left, right));
    if is_lost && in_place {
        calls::escaped(cx, left);
    }
    result
}

pub fn unary<'py>(cx: Cx<'py>, op: UnaryOp, operand: &Obj<'py>) -> PyResult<Obj<'py>> {
    if !cx.is_tracing() {
        return op.apply(operand);
    }
    try_models!(cx, numbers::unary(cx, op, operand));
    let method = format!("__{}__", op.method());
    let is_lost = !handles(operand, &method) && reach::expose(cx, [operand]);
    concretely(cx, is_lost, || format!("{}.{method}", type_name(operand)), || op.apply(operand))
}

/// An order or an equality. The result need not be a `bool`.
#[inline]
pub fn compare<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<Obj<'py>> {
    if !cx.is_tracing() || concrete::is_scalar(cx, left) && concrete::is_scalar(cx, right) {
        return left.rich_compare(right, op);
    }
    traced_compare(cx, op, left, right)
}

#[inline(never)]
fn traced_compare<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<Obj<'py>> {
    try_models!(cx, numbers::compare(cx, op, left, right), text::compare(cx, op, left, right));
    let (symbol, method, reflected) = spelling(op);
    let handled =
        |object, method| handles(object, method) || matches!(op, CompareOp::Ne) && handles(object, "__eq__");
    let is_by_identity = || {
        matches!(op, CompareOp::Eq | CompareOp::Ne)
            && [(left, right), (right, left)].into_iter().any(|(one, other)| {
                equals_by_identity(one) && (equals_by_identity(other) || cx.tag_of(other).is_some())
            })
    };
    let is_followed =
        are_unrelated(left, right) || handled(left, method) || handled(right, reflected) || is_by_identity();
    if !is_followed {
        reach::touch_all(cx, left);
        reach::touch_all(cx, right);
    }
    try_models!(cx, containers::compare(cx, op, left, right), protocols::derived_order(cx, op, left, right));
    let is_lost = !is_followed && reach::expose(cx, [left, right]);
    let name = || format!("{} {symbol} {}", type_name(left), type_name(right));
    concretely(cx, is_lost, name, || left.rich_compare(right, op))
}

/// Whether the operands' types or identities alone decide any comparison between them.
pub fn are_unrelated(left: &Obj<'_>, right: &Obj<'_>) -> bool {
    const BY_IDENTITY: usize = 0;
    let family = |object: &Obj<'_>| {
        let which = ffi::Py_tp_richcompare;
        let by_identity = slot(&object.py().get_type::<PyAny>(), which);
        [
            object.is_none() || slot(&object.get_type(), which) == by_identity,
            inherits::<PyInt>(object, which) || inherits::<PyFloat>(object, which),
            inherits::<PyString>(object, which),
            inherits::<PyBytes>(object, which) || inherits::<PyByteArray>(object, which),
            inherits::<PyList>(object, which),
            inherits::<PyTuple>(object, which),
            inherits::<PyDict>(object, which),
            inherits::<PySet>(object, which) || inherits::<PyFrozenSet>(object, which),
        ]
        .iter()
        .position(|&belongs| belongs)
    };
    left.is_none()
        || right.is_none()
        || family(left).zip(family(right)).is_some_and(|(a, b)| a != b || a == BY_IDENTITY)
}

/// The truth of an order or an equality.
pub fn holds<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<bool> {
    truth(cx.inner(), &compare(cx, op, left, right)?)
}

/// `left is right`, as it would be had no value been copied to carry a tag.
pub fn identical<'py>(cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<bool> {
    // Copies outlive tracing in a truncated run, so this cannot go by tags.
    if left.is(right) || left.get_type_ptr() != right.get_type_ptr() {
        return Ok(left.is(right));
    }
    if left.is_exact_instance_of::<PyInt>() {
        let shared = small_int(left)
            .is_some_and(|value| (-5..=256).contains(&value) && small_int(right) == Some(value));
        if cx.is_tracing()
            && let (Some(a), Some(b)) = (cx.int_term(left), cx.int_term(right))
        {
            let condition = cx.terms(|arena| {
                let parts = [arena.eq(a, b), arena.between(b, -5, 256)];
                arena.all(&parts)
            });
            cx.decide(condition, shared);
        }
        return Ok(shared);
    }
    if left.is_exact_instance_of::<PyString>() || left.is_exact_instance_of::<PyBytes>() {
        // A test writes its arguments as literals, and equal literals are mostly one object.
        if cx.is_tracing() && (cx.tag_of(left).is_some() || cx.tag_of(right).is_some()) {
            cx.lose(&format!("{0} is {0}", type_name(left)));
        }
        let is_shared = left.len()? <= 1 && (left.is_instance_of::<PyBytes>() || left.le("\u{ff}")?);
        return Ok(is_shared && left.eq(right)?);
    }
    Ok(false)
}

/// `item in container`.
pub fn contains<'py>(cx: Cx<'py>, container: &Obj<'py>, item: &Obj<'py>) -> PyResult<bool> {
    let is_hashed =
        || container.is_exact_instance_of::<PyDict>() || container.is_exact_instance_of::<PySet>();
    if !cx.is_tracing() || is_hashed() && concrete::is_fixed_place(cx, container, item) {
        return container.contains(item);
    }
    try_models!(cx, text::contains(cx, container, item), containers::contains(cx, container, item));
    surroundings::note_environment(cx, container);
    let is_lost = !handles(container, "__contains__")
        && if container.is_instance_of::<PyDict>() || container.is_instance_of::<PySet>() {
            reach::expose(cx, [item]) || reach::is_symbolic(cx, container)
        } else {
            reach::expose(cx, [item, container])
        };
    concretely(cx, is_lost, || format!("in {}", type_name(container)), || container.contains(item))
}

/// `bool(object)`.
#[inline]
pub fn truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<bool> {
    if let Ok(flag) = object.cast_exact::<PyBool>() {
        return Ok(flag.is_true());
    }
    if !cx.is_tracing() || concrete::has_fixed_shape(cx, object) {
        return object.is_truthy();
    }
    traced_truth(cx, object)
}

#[inline(never)]
fn traced_truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<bool> {
    try_models!(
        cx,
        numbers::truth(cx, object),
        text::truth(cx, object),
        protocols::truth(cx, object),
        containers::truth(cx, object)
    );
    let is_lost = !handles(object, "__bool__")
        && (has_hidden_shape(cx, object, "__bool__") || has_hidden_shape(cx, object, "__len__"));
    concretely(cx, is_lost, || format!("bool({})", type_name(object)), || object.is_truthy())
}

/// `operator.index(object)`. What an instrumented `__index__` returns keeps its tag.
pub fn index<'py>(object: &Obj<'py>) -> PyResult<Obj<'py>> {
    // SAFETY: the object is live, and the function returns a new reference.
    unsafe { owned(object.py(), ffi::PyNumber_Index(object.as_ptr())) }
}

/// The key itself, or for a built-in sequence the integer that an instrumented `__index__` gives for it.
fn resolve_key<'py>(container: &Obj<'py>, key: &Obj<'py>) -> PyResult<Obj<'py>> {
    let is_sequence = container.is_exact_instance_of::<PyList>()
        || container.is_exact_instance_of::<PyTuple>()
        || container.is_exact_instance_of::<PyString>()
        || container.is_exact_instance_of::<PyBytes>();
    if is_sequence && handles(key, "__index__") { index(key) } else { Ok(key.clone()) }
}

/// `container[key]`. The key may be a slice.
#[inline]
pub fn get_item<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> PyResult<Obj<'py>> {
    if !cx.is_tracing() || concrete::is_fixed_place(cx, container, key) {
        return container.get_item(key);
    }
    traced_item(cx, container, key)
}

#[inline(never)]
fn traced_item<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> PyResult<Obj<'py>> {
    let key = &resolve_key(container, key)?;
    try_models!(cx, text::get_item(cx, container, key), containers::get_item(cx, container, key));
    surroundings::note_environment(cx, container);
    let is_lost = is_subscript_lost(cx, container, key, "__getitem__");
    concretely(cx, is_lost, || format!("{}[...]", type_name(container)), || container.get_item(key))
}

/// `container[key] = value`, or without a value `del container[key]`.
pub fn set_item<'py>(
    cx: Cx<'py>,
    container: &Obj<'py>,
    key: &Obj<'py>,
    value: Option<&Obj<'py>>,
) -> PyResult<()> {
    let plainly = |key| value.map_or_else(|| container.del_item(key), |value| container.set_item(key, value));
    if !cx.is_tracing() || concrete::is_fixed_place(cx, container, key) {
        return plainly(key);
    }
    let key = &resolve_key(container, key)?;
    try_models!(
        cx,
        text::set_item(cx, container, key, value),
        containers::set_item(cx, container, key, value)
    );
    let method = if value.is_some() { "__setitem__" } else { "__delitem__" };
    // Lists and dictionaries keep the very object. Others, such as arrays, keep only its value.
    let keeps_object = container.is_instance_of::<PyDict>()
        || container.is_instance_of::<PyList>() && !key.is_instance_of::<pyo3::types::PySlice>()
        || handles(container, method);
    let is_lost = is_subscript_lost(cx, container, key, method) || !keeps_object && reach::expose(cx, value);
    let result = concretely(cx, is_lost, || format!("{}.{method}", type_name(container)), || plainly(key));
    if is_lost {
        calls::escaped(cx, container);
    }
    result
}

fn is_subscript_lost<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>, method: &str) -> bool {
    !handles(container, method) && (reach::expose(cx, [key]) || has_hidden_shape(cx, container, method))
}

/// `owner.name`.
#[inline]
pub fn attribute<'py>(cx: Cx<'py>, owner: &Obj<'py>, name: &Bound<'py, PyString>) -> PyResult<Obj<'py>> {
    if !cx.is_tracing() {
        return owner.getattr(name);
    }
    reach::touch(cx, owner, name);
    try_models!(cx, text::attribute(cx, owner, name), containers::attribute(cx, owner, name));
    owner.getattr(name)
}

/// Something that yields the same items as `iterable` and records when it ends: often the iterable itself.
pub fn iterate<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    try_models!(cx, text::iterate(cx, iterable), containers::iterate(cx, iterable));
    if cx.is_tracing()
        && has_hidden_shape(cx, iterable, "__iter__")
        && instrumented::lookup(&iterable.get_type(), "__iter__").is_some()
    {
        cx.lose(&format!("iter({})", type_name(iterable)));
    }
    Ok(iterable.clone())
}

/// How many targets a value is taken apart for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Targets {
    /// Without the starred one.
    pub count: usize,
    /// How many come before the starred one, if there is one.
    pub star: Option<usize>,
}

impl Targets {
    /// Whether that many items fit.
    pub fn accept(self, length: usize) -> bool {
        length == self.count || self.star.is_some() && length > self.count
    }

    /// Records the check that a length, with this term and present value, fits.
    pub fn check(self, cx: Cx<'_>, term: pathcomb_term::Term, length: usize) {
        let fits = cx.terms(|arena| match self.star {
            Some(_) => arena.at_least(term, self.count),
            None => arena.is(term, self.count),
        });
        cx.check(FindingKind::Exception, fits, self.accept(length));
    }
}

/// What the interpreter is to unpack in place of `value`.
pub fn unpack<'py>(cx: Cx<'py>, value: &Obj<'py>, targets: Targets) -> PyResult<Obj<'py>> {
    if cx.is_tracing() && value.is_exact_instance_of::<PyTuple>() && concrete::has_fixed_shape(cx, value) {
        return Ok(value.clone());
    }
    try_models!(cx, text::unpack(cx, value, targets), containers::unpack(cx, value, targets));
    iterate(cx, value)
}

/// One field of an f-string. `conversion` is `s`, `r` or `a`.
pub fn format_field<'py>(
    cx: Cx<'py>,
    value: &Obj<'py>,
    conversion: Option<char>,
    spec: Option<&Obj<'py>>,
) -> PyResult<Obj<'py>> {
    if !cx.is_tracing() || concrete::is_scalar(cx, value) && spec.is_none_or(|it| concrete::is_scalar(cx, it))
    {
        return format_plainly(value, conversion, spec);
    }
    try_models!(cx, text::format_field(cx, value, conversion, spec));
    let is_lost = cx.is_tracing() && {
        let is_followed = conversion.is_none() && handles(value, "__format__")
            || matches!(conversion, None | Some('s')) && handles(value, "__str__")
            || handles(value, "__repr__");
        !is_followed && reach::expose(cx, [value]) || reach::holds_symbolic(cx, spec)
    };
    let name = || format!("format({})", type_name(value));
    concretely(cx, is_lost, name, || format_plainly(value, conversion, spec))
}

/// One field of an f-string as the interpreter formats it.
pub fn format_plainly<'py>(
    value: &Obj<'py>,
    conversion: Option<char>,
    spec: Option<&Obj<'py>>,
) -> PyResult<Obj<'py>> {
    let converted = match conversion {
        Some('s') => value.str()?.into_any(),
        Some('r') => value.repr()?.into_any(),
        // SAFETY: the value is live, and the function returns a new reference.
        Some(_) => unsafe { owned(value.py(), ffi::PyObject_ASCII(value.as_ptr())) }?,
        None => value.clone(),
    };
    calls::format(&converted, spec)
}

/// Joins the parts of an f-string.
pub fn concatenate<'py>(cx: Cx<'py>, parts: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    if cx.is_tracing() && !parts.iter().all(|part| concrete::is_scalar(cx, part)) {
        try_models!(cx, text::concatenate(cx, parts));
        if reach::holds_symbolic(cx, parts) {
            cx.lose("f-string");
        }
    }
    let (empty, parts) = (pyo3::intern!(cx.py, ""), PyTuple::new(cx.py, parts)?);
    // SAFETY: both objects are live, and the function returns a new reference.
    unsafe { owned(cx.py, ffi::PyUnicode_Join(empty.as_ptr(), parts.as_ptr())) }
}

/// `set.add(item)`, for a display or a comprehension.
pub fn add_member<'py>(cx: Cx<'py>, set: &Bound<'py, PySet>, item: &Obj<'py>) -> PyResult<()> {
    try_models!(cx, containers::add_member(cx, set, item));
    let is_lost = cx.is_tracing() && reach::expose(cx, [item]);
    concretely(cx, is_lost, || "set.add".to_owned(), || set.add(item))
}

/// What the interpreter is to spread in place of the mapping in `**mapping`.
pub fn spread_mapping<'py>(cx: Cx<'py>, mapping: &Obj<'py>) -> PyResult<Obj<'py>> {
    try_models!(cx, containers::spread_mapping(cx, mapping));
    if cx.is_tracing() && has_hidden_shape(cx, mapping, "__getitem__") {
        cx.lose(&format!("**{}", type_name(mapping)));
    }
    Ok(mapping.clone())
}
