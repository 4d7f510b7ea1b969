//! Quick tests that an operation has nothing to do with the inputs. Most have not, and then no model need see them.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PySet, PyString, PyTuple};

use crate::cx::Cx;
use crate::models::containers;
use crate::object::{Obj, address};
use crate::registry::{self, Registry};

/// How far into its operands a callable looks.
#[derive(Clone, Copy, Default)]
pub(crate) enum Depth {
    #[default]
    Unknown,
    /// With scalars for arguments, at most at the length and the keys of its receiver.
    Arguments,
    /// At the length of its receiver, or else of its first argument. It only stores the others.
    Length,
}

pub(crate) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let functions = ["abs", "chr", "divmod", "float", "int", "max", "min", "ord", "range", "round", "str"];
    let methods = ["dict.get", "dict.pop", "dict.setdefault", "list.pop", "set.add", "set.discard"];
    for name in functions.into_iter().chain(methods) {
        registry.depth("builtins", name, Depth::Arguments)?;
    }
    ["len", "list.append"].into_iter().try_for_each(|name| registry.depth("builtins", name, Depth::Length))
}

/// Whether it is a number, a text or None, of no subclass and with no tag.
#[inline]
pub fn is_scalar<'py>(cx: Cx<'py>, object: &Obj<'py>) -> bool {
    let is_plain = object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyBool>()
        || object.is_exact_instance_of::<PyBytes>()
        || object.is_none();
    is_plain && cx.tag_of(object).is_none()
}

/// Whether it is a scalar, or a built-in container whose length and keys are the same for all inputs. Its items may
/// be anything.
#[inline]
pub fn has_fixed_shape<'py>(cx: Cx<'py>, object: &Obj<'py>) -> bool {
    let is_container = object.is_exact_instance_of::<PyList>()
        || object.is_exact_instance_of::<PyDict>()
        || object.is_exact_instance_of::<PyTuple>()
        || object.is_exact_instance_of::<PySet>();
    if is_container { cx.with(|run| !containers::has_record(run, object)) } else { is_scalar(cx, object) }
}

/// Whether the key means the same item for all inputs.
#[inline]
pub fn is_fixed_place<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> bool {
    is_scalar(cx, key) && has_fixed_shape(cx, container)
}

/// Whether a native call with only these arguments would record nothing.
pub(crate) fn is_plain_call<'py>(cx: Cx<'py>, callee: &Obj<'py>, args: &[Obj<'py>]) -> bool {
    let entry = registry::find(callee);
    let is_guarded = entry.is_some_and(|entry| !entry.guards.is_empty());
    let receiver = registry::receiver(callee);
    let are_scalars = || args.iter().all(|arg| is_scalar(cx, arg));
    match (entry.map_or(Depth::Unknown, |entry| entry.depth), &receiver) {
        // The guards of these functions look only for ranges.
        (Depth::Arguments, None) => are_scalars(),
        _ if is_guarded => false,
        (Depth::Arguments, Some(receiver)) => are_scalars() && has_fixed_shape(cx, receiver),
        (Depth::Length, _) => {
            receiver.as_ref().or(args.first()).is_some_and(|subject| has_fixed_shape(cx, subject))
                && cx.with(|run| args.iter().all(|arg| !run.unread.contains_key(&address(arg))))
        }
        (Depth::Unknown, Some(receiver)) => {
            callee.is_exact_instance_of::<pyo3::types::PyCFunction>()
                && is_scalar(cx, receiver)
                && are_scalars()
        }
        (Depth::Unknown, None) => false,
    }
}
