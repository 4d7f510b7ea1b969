//! Sets and their algebra. Once it is recorded which members are equal, the interpreter can do the rest.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySet};

use super::family::Family;
use super::keys::{self, Lookup};
use super::ranges::Range;
use super::{iteration, lengths};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, none};
use crate::operator::BinaryOp;
use crate::registry::{Model, Registry};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let algebra_names = [
        "set",
        "set.union",
        "set.intersection",
        "set.difference",
        "set.symmetric_difference",
        "set.issubset",
        "set.issuperset",
        "set.isdisjoint",
        "set.intersection_update",
        "set.difference_update",
        "set.symmetric_difference_update",
        "frozenset",
        "frozenset.union",
        "frozenset.intersection",
        "frozenset.difference",
        "frozenset.symmetric_difference",
        "frozenset.issubset",
        "frozenset.issuperset",
        "frozenset.isdisjoint",
    ];
    let models: [(&str, &[&str], Model); 3] = [
        ("builtins", &algebra_names, algebra),
        ("builtins", &["set.update"], update),
        ("builtins", &["set.add", "set.discard", "set.remove", "set.__contains__"], by_member),
    ];
    super::register_all(registry, &models)
}

/// `set.add(member)`. An equal member stays as it is, so which one that is makes no difference.
pub fn add<'py>(cx: Cx<'py>, set: &Bound<'py, PySet>, member: &Obj<'py>) -> PyResult<()> {
    let lookup = Lookup::new(cx, set, member)?;
    lookup.test(cx, false);
    lookup.storing(cx, set, || set.add(member))
}

fn by_member<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(set), Some([member])) = (&call.receiver, call.positional()) else { return Ok(None) };
    let lookup = Lookup::new(cx, set, member)?;
    if lookup.test(cx, call.name == "remove") && matches!(call.name, "remove" | "discard") {
        lookup.choose(cx);
    }
    lookup.storing(cx, set, || call.run()).map(Some)
}

/// Records whether each item equals an earlier one and, if asked, which. Says whether any is symbolic.
pub fn tell_apart<'py>(cx: Cx<'py>, items: &[Obj<'py>], says_which: bool) -> PyResult<bool> {
    if !items.iter().any(|item| keys::is_symbolic(cx, item)) {
        return Ok(false);
    }
    let seen = PyDict::new(cx.py);
    for item in items {
        let lookup = Lookup::new(cx, &seen, item)?;
        if lookup.test(cx, false) && says_which {
            lookup.choose(cx);
        }
        // The operation itself reports an item that cannot be hashed.
        if lookup.storing(cx, &seen, || seen.set_item(item, true)).is_err() {
            break;
        }
    }
    lengths::forget(cx, &seen);
    Ok(true)
}

/// Whether native code may read it as it is, and read it again, once its length is fixed.
fn is_stored<'py>(cx: Cx<'py>, operand: &Obj<'py>) -> PyResult<bool> {
    Ok(Family::using(operand, "__iter__").is_some() && Range::of(cx, operand)?.is_none())
}

/// Does an operation on the members of all operands, which it is given in a form that can be read natively.
fn combine<'py>(
    cx: Cx<'py>,
    operands: &[Obj<'py>],
    keeps_first: bool,
    operation: impl FnOnce(&[Obj<'py>]) -> PyResult<Obj<'py>>,
) -> PyResult<Obj<'py>> {
    let mut readable = Vec::new();
    for operand in operands {
        lengths::pin(cx, operand)?;
        readable.push(match is_stored(cx, operand)? {
            true => operand.clone(),
            false => cx.py.get_type::<PyList>().call1((iteration::whole(cx, operand)?,))?,
        });
    }
    let is_concrete = |operand: &Obj<'py>| match Family::of(operand) {
        Some(Family::Set | Family::Dict) => !lengths::is_keyed(cx, operand),
        family => family == Some(Family::Range),
    };
    if readable.iter().all(is_concrete) {
        return operation(&readable);
    }
    let mut members = Vec::new();
    for operand in &readable {
        crate::huge::spread(operand)?;
        members.extend(keys::members(cx, operand)?);
    }
    let is_symbolic = tell_apart(cx, &members, !keeps_first)?;
    let result = operation(&readable)?;
    if is_symbolic {
        readable.iter().take(1).chain([&result]).try_for_each(|changed| keys::survey(cx, changed))?;
    }
    Ok(result)
}

fn algebra<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    if call.keywords.is_some()
        || call.receiver.as_ref().is_some_and(|set| Family::using(set, "__iter__").is_none())
    {
        return Ok(None);
    }
    let (keeps_first, skipped) =
        (matches!(call.name, "set" | "frozenset" | "union"), usize::from(call.receiver.is_some()));
    combine(cx, &call.operands(), keeps_first, |operands| call.run_with(&operands[skipped..], None)).map(Some)
}

fn update<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(set), Some(sources)) = (&call.receiver, call.positional()) else { return Ok(None) };
    for source in sources {
        if is_stored(cx, source)? && Family::using(set, "__iter__").is_some() {
            combine(cx, &[set.clone(), source.clone()], true, |operands| {
                call.run_with(&operands[1..], None)
            })?;
        } else {
            // A generator may look at the set while it grows.
            for member in iteration::whole(cx, source)?.try_iter()? {
                add(cx, set.cast()?, &member?)?;
            }
        }
    }
    Ok(Some(none(cx.py)))
}

/// `|`, `&`, `-` or `^` on sets and views of keys.
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    let is_set = |operand: &Obj<'py>, prefixes: &[&str]| {
        let family = |prefix| Family::using(operand, &format!("__{prefix}{}__", op.method()));
        prefixes.iter().all(|prefix| matches!(family(prefix), Some(Family::Set | Family::Keys)))
            && Family::using(operand, "__iter__").is_some()
    };
    if !is_set(left, &["", "i"]) || !is_set(right, &["r"]) {
        return Ok(None);
    }
    let operands = [left.clone(), right.clone()];
    combine(cx, &operands, op == BinaryOp::BitOr, |_| op.apply(in_place, left, right)).map(Some)
}
