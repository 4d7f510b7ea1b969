//! Built-in functions that only pass values on, to a special method or an attribute, or that ignore them.

use pathcomb_model::FindingKind;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyType};

use super::Modelled;
use crate::calls::Call;
use crate::cx::Cx;
use crate::object::{Obj, boolean, code_points, has_heap_type, new_str, small_int};
use crate::operator::{BinaryOp, CompareOp, UnaryOp, spelling};
use crate::registry::Registry;
use crate::{instrumented, nearness, ops};

const COMPARISONS: [(&str, CompareOp); 6] = [
    ("lt", CompareOp::Lt),
    ("le", CompareOp::Le),
    ("eq", CompareOp::Eq),
    ("ne", CompareOp::Ne),
    ("gt", CompareOp::Gt),
    ("ge", CompareOp::Ge),
];

/// Built-in functions that return what a special method gives them.
const FORWARDERS: [(&str, &str, &str); 14] = [
    ("builtins", "abs", "__abs__"),
    ("builtins", "int", "__int__"),
    ("builtins", "float", "__float__"),
    ("builtins", "str", "__str__"),
    ("builtins", "repr", "__repr__"),
    ("builtins", "round", "__round__"),
    ("builtins", "divmod", "__divmod__"),
    ("builtins", "iter", "__iter__"),
    ("builtins", "next", "__next__"),
    ("builtins", "reversed", "__reversed__"),
    ("operator", "index", "__index__"),
    ("math", "floor", "__floor__"),
    ("math", "ceil", "__ceil__"),
    ("math", "trunc", "__trunc__"),
];

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for name in [
        "print",
        "isinstance",
        "issubclass",
        "id",
        "type",
        "callable",
        "super",
        "locals",
        "globals",
        "slice",
        "property",
        "staticmethod",
        "classmethod",
        "object.__new__",
        "BaseException.with_traceback",
        "BaseException.add_note",
    ] {
        registry.sink("builtins", name)?;
    }
    for name in ["GeneratorType.send", "GeneratorType.throw", "GeneratorType.close", "CoroutineType.send"] {
        registry.sink("types", name)?;
    }
    registry.sink("types", "SimpleNamespace")?;
    registry.sink("typing", "cast")?;
    registry.sink("_warnings", "warn")?;
    registry.sink("functools", "partial")?;
    registry.sink("sys", "exit")?;
    registry.sink("functools", "wraps")?;
    registry.sink("functools", "update_wrapper")?;
    registry.sink("dataclasses", "is_dataclass")?;
    for name in ["isclass", "isfunction", "ismethod", "isgenerator", "iscoroutinefunction", "isawaitable"] {
        registry.sink("inspect", name)?;
    }

    for (module, name, _) in FORWARDERS {
        registry.model(module, name, forward)?;
    }
    registry.model("builtins", "len", len)?;
    registry.model("builtins", "bool", bool)?;
    for name in ["getattr", "hasattr", "setattr", "delattr"] {
        registry.model("builtins", name, by_name)?;
    }
    registry.model("sys", "intern", intern)?;
    for name in ["str.startswith", "str.endswith", "bytes.startswith", "bytes.endswith"] {
        registry.guard("builtins", name, note_affix)?;
    }
    for name in [
        "add",
        "sub",
        "mul",
        "matmul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "lshift",
        "rshift",
        "and_",
        "or_",
        "xor",
        "iadd",
        "isub",
        "imul",
        "itruediv",
        "ifloordiv",
        "imod",
        "ipow",
        "ilshift",
        "irshift",
        "iand",
        "ior",
        "ixor",
        "neg",
        "pos",
        "invert",
        "lt",
        "le",
        "eq",
        "ne",
        "gt",
        "ge",
        "truth",
        "not_",
        "is_",
        "is_not",
        "contains",
        "getitem",
    ] {
        registry.model("operator", name, operator)?;
    }
    Ok(())
}

fn note_affix<'py>(cx: Cx<'py>, call: &Call<'py>) -> PyResult<()> {
    if let (Some(text), [affix]) = (&call.receiver, &call.args[..]) {
        nearness::searched(cx.site, text, affix);
    }
    Ok(())
}

fn forward<'py>(_: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let special = FORWARDERS.iter().find(|(_, name, _)| *name == call.name).map(|(.., special)| *special);
    match call.args.first().zip(special) {
        Some((first, special)) if instrumented::method(first, special).is_some() => call.run().map(Some),
        _ => Ok(None),
    }
}

/// What an instrumented `__len__` returns, checked as the interpreter does, and with its tag.
fn own_length<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Modelled<'py> {
    let Some(method) = instrumented::method(object, "__len__") else { return Ok(None) };
    let length = ops::index(&method.call1((object,))?)?;
    let is_valid = length.ge(0)?;
    if let Some(term) = cx.symbolic_int(&length) {
        cx.check(FindingKind::Exception, cx.terms(|arena| arena.at_least(term, 0)), is_valid);
        if is_valid {
            let fits = cx.terms(|arena| arena.at_most(term, i64::MAX));
            cx.limit(fits, small_int(&length).is_some());
        }
    }
    if !is_valid {
        return Err(PyValueError::new_err("__len__() should return >= 0"));
    }
    if small_int(&length).is_none() {
        let message = "cannot fit 'int' into an index-sized integer";
        return Err(pyo3::exceptions::PyOverflowError::new_err(message));
    }
    Ok(Some(length))
}

fn len<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional() else { return Ok(None) };
    own_length(cx, object)
}

/// The truth of an object whose class has an instrumented `__len__` and no `__bool__`.
pub fn truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Modelled<'py, bool> {
    if !has_heap_type(object) || instrumented::lookup(&object.get_type(), "__bool__").is_some() {
        return Ok(None);
    }
    own_length(cx, object)?.map(|length| ops::truth(cx, &length)).transpose()
}

fn bool<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional() else { return Ok(None) };
    Ok(Some(boolean(cx.py, ops::truth(cx, object)?)))
}

/// An order that `functools.total_ordering` derives from an instrumented one, which it only calls.
pub fn derived_order<'py>(_: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    if !has_heap_type(left) {
        return Ok(None);
    }
    let is_derived = instrumented::lookup(&left.get_type(), spelling(op).1)
        .and_then(|method| method.getattr("__module__").ok())
        .is_some_and(|module| module.eq("functools").unwrap_or(false));
    let has = |name| instrumented::method(left, name).is_some();
    if is_derived && has("__eq__") && ["__lt__", "__le__", "__gt__", "__ge__"].into_iter().any(has) {
        return left.rich_compare(right, op).map(Some);
    }
    Ok(None)
}

/// Looking up a member of an enumeration by its value, as in `Colour(3)`.
pub fn enum_member<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Ok(class), Some([value])) = (call.callee.cast::<PyType>(), call.positional()) else {
        return Ok(None);
    };
    let (Some(_), Some(members)) = (cx.tag_of(value), instrumented::lookup(class, "_member_map_")) else {
        return Ok(None);
    };
    for member in members.cast::<PyDict>()?.values() {
        if ops::holds(cx, CompareOp::Eq, value, &member.getattr("_value_")?)? {
            return Ok(Some(member));
        }
    }
    // Flags make members for other values, by code that is not instrumented.
    let fallback = class.getattr("_missing_")?;
    let only_fails = fallback.getattr("__qualname__")?.eq("Enum._missing_")?;
    (only_fails || instrumented::is_function(&fallback)).then(|| call.run()).transpose()
}

/// An ordinary string for the interpreter to intern: it would hand a tagged one to unrelated code.
fn plain_name<'py>(cx: Cx<'py>, name: &Obj<'py>, operation: &str) -> PyResult<Obj<'py>> {
    match name.cast_exact::<PyString>() {
        Ok(text) if cx.tag_of(name).is_some() => {
            cx.lose(operation);
            new_str(cx.py, &code_points(text))
        }
        _ => Ok(name.clone()),
    }
}

fn by_name<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([owner, name, rest @ ..]) = call.positional() else { return Ok(None) };
    let name = plain_name(cx, name, call.name)?;
    if let (Ok(name), "getattr", []) = (name.cast::<PyString>(), call.name, rest) {
        return ops::attribute(cx, owner, name).map(Some);
    }
    let args: Vec<_> = [owner, &name].into_iter().chain(rest).cloned().collect();
    call.run_with(&args, None).map(Some)
}

fn intern<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([text]) = call.positional() else { return Ok(None) };
    call.run_with(&[plain_name(cx, text, "sys.intern")?], None).map(Some)
}

fn operator<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let name = call.name.trim_end_matches('_');
    let truth = |value| Ok(boolean(cx.py, value));
    let binary = |name| BinaryOp::ALL.into_iter().find(|op| op.method() == name);
    match (name, call.positional()) {
        ("truth" | "not", Some([object])) => truth(ops::truth(cx, object)? == (name == "truth")),
        ("is" | "is_not", Some([left, right])) => truth(ops::identical(cx, left, right)? == (name == "is")),
        ("contains", Some([container, item])) => truth(ops::contains(cx, container, item)?),
        ("getitem", Some([container, key])) => ops::get_item(cx, container, key),
        (_, Some([operand])) => match UnaryOp::ALL.into_iter().find(|op| op.method() == name) {
            Some(op) => ops::unary(cx, op, operand),
            None => return Ok(None),
        },
        (_, Some([left, right])) => {
            if let Some((_, op)) = COMPARISONS.iter().find(|(known, _)| *known == name) {
                ops::compare(cx, *op, left, right)
            } else if let Some(op) = binary(name) {
                ops::binary(cx, op, false, left, right)
            } else if let Some(op) = name.strip_prefix('i').and_then(binary) {
                ops::binary(cx, op, true, left, right)
            } else {
                return Ok(None);
            }
        }
        _ => return Ok(None),
    }
    .map(Some)
}
