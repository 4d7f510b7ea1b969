//! Dictionaries, also ordered ones and those with defaults.

use pathcomb_model::{BranchKind, FindingKind};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::family::{COUNTER, Family, ORDERED_DICT, owner};
use super::keys::{self, Lookup};
use super::{facts, indexing, iteration, lengths, relations, sets};
use crate::calls::Call;
use crate::cx::Cx;
use crate::instrumented;
use crate::models::Modelled;
use crate::object::{Obj, none};
use crate::operator::BinaryOp;
use crate::registry::{self, Model, Registry};

/// A table of numbers with more possible keys than this is read by one term rather than by a path for each key.
const MAX_CASES: usize = 8;

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 14] = [
        ("builtins", &["dict"], make),
        ("collections", &["OrderedDict", "defaultdict"], make),
        (
            "builtins",
            &["dict.get", "dict.pop", "dict.setdefault", "dict.__getitem__", "dict.__contains__"],
            by_key,
        ),
        ("collections", &["OrderedDict.pop", "OrderedDict.setdefault", "OrderedDict.move_to_end"], by_key),
        ("builtins", &["dict.keys", "dict.values", "dict.items"], view),
        ("collections", &["OrderedDict.keys", "OrderedDict.values", "OrderedDict.items"], view),
        ("builtins", &["dict.update"], update),
        ("collections", &["OrderedDict.update"], update),
        ("builtins", &["dict.popitem", "set.pop"], pop_any),
        ("collections", &["OrderedDict.popitem"], pop_any),
        ("builtins", &["dict.copy", "set.copy", "frozenset.copy"], copy),
        ("collections", &["OrderedDict.copy", "defaultdict.copy", "Counter.copy"], copy),
        ("builtins", &["dict.fromkeys"], from_keys),
        ("collections", &["OrderedDict.fromkeys"], from_keys),
    ];
    super::register_all(registry, &models)
}

fn has_default(dict: &Obj<'_>) -> bool {
    !dict.is_exact_instance_of::<PyDict>() && instrumented::lookup(&dict.get_type(), "__missing__").is_some()
}

/// Does an operation that returns the key's value if it is there.
fn reading<'py>(
    cx: Cx<'py>,
    dict: &Obj<'py>,
    key: &Obj<'py>,
    is_required: bool,
    operation: impl FnOnce() -> PyResult<Obj<'py>>,
) -> PyResult<Obj<'py>> {
    let lookup = Lookup::new(cx, dict, key)?;
    if !lookup.test(cx, is_required) {
        return lookup.storing(cx, dict, operation);
    }
    if lookup.candidates.len() > MAX_CASES {
        let table = dict.cast::<PyDict>()?;
        let values = lookup.candidates.iter().map(|candidate| table.get_item(&candidate.key));
        if let Some(terms) = indexing::numbers(cx, values.collect::<PyResult<Vec<_>>>()?.iter().flatten())
            && terms.len() == lookup.candidates.len()
        {
            let conditions = lookup.candidates.iter().map(|candidate| candidate.condition);
            return Ok(indexing::selected(cx, operation()?, conditions.zip(terms)));
        }
    }
    lookup.choose(cx);
    operation()
}

/// Does an operation that changes or removes the key's entry.
fn writing<'py, T>(
    cx: Cx<'py>,
    dict: &Obj<'py>,
    key: &Obj<'py>,
    is_required: bool,
    operation: impl FnOnce() -> PyResult<T>,
) -> PyResult<T> {
    let lookup = Lookup::new(cx, dict, key)?;
    if lookup.test(cx, is_required) {
        lookup.choose(cx);
    }
    lookup.storing(cx, dict, operation)
}

pub fn get_item<'py>(cx: Cx<'py>, dict: &Obj<'py>, key: &Obj<'py>) -> PyResult<Obj<'py>> {
    reading(cx, dict, key, !has_default(dict), || dict.get_item(key))
}

pub fn set_item<'py>(cx: Cx<'py>, dict: &Obj<'py>, key: &Obj<'py>, value: Option<&Obj<'py>>) -> PyResult<()> {
    match value {
        Some(value) => writing(cx, dict, key, false, || dict.set_item(key, value)),
        None => writing(cx, dict, key, !COUNTER.is_type_of(dict), || dict.del_item(key)),
    }
}

/// A special method of `dict` called by its name, as subclasses do through `super()`.
pub fn special_method<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    if !registry::is_slot(&call.callee) {
        return Ok(None);
    }
    let operands: Vec<_> = call.receiver.iter().chain(&call.args).cloned().collect();
    let Some((dict, rest)) = operands.split_first().filter(|(dict, _)| dict.is_instance_of::<PyDict>())
    else {
        return Ok(None);
    };
    let name: String = call.callee.getattr("__qualname__")?.extract()?;
    match (name.strip_prefix("dict.").or(name.strip_prefix("OrderedDict.")), rest) {
        (Some("__setitem__"), [key, _]) => writing(cx, dict, key, false, || call.run()).map(Some),
        (Some("__delitem__"), [key]) => writing(cx, dict, key, true, || call.run()).map(Some),
        (Some("__init__"), [] | [_])
            if name == "dict.__init__" && !ORDERED_DICT.includes(dict) && rest.iter().all(is_mergeable) =>
        {
            fill(cx, dict, rest, call).map(|()| Some(none(cx.py)))
        }
        _ => Ok(None),
    }
}

fn by_key<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(dict), Some(key)) = (&call.receiver, call.argument(0, "key")) else { return Ok(None) };
    match call.name {
        "get" | "setdefault" => reading(cx, dict, &key, false, || call.run()),
        "__getitem__" => reading(cx, dict, &key, !has_default(dict), || call.run()),
        "pop" => writing(cx, dict, &key, call.argument(1, "default").is_none(), || call.run()),
        "move_to_end" => {
            call.argument(1, "last").map(|flag| crate::ops::truth(cx.inner(), &flag)).transpose()?;
            writing(cx, dict, &key, true, || call.run())
        }
        _ => {
            Lookup::new(cx, dict, &key)?.test(cx, false);
            call.run()
        }
    }
    .map(Some)
}

/// A view is followed to its dictionary wherever it is used.
fn view<'py>(_: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    call.run().map(Some)
}

/// `pair in dict.items()`.
pub fn has_entry<'py>(cx: Cx<'py>, items: &Obj<'py>, pair: &Obj<'py>) -> PyResult<bool> {
    let Ok(pair) = pair.cast::<PyTuple>() else { return Ok(false) };
    lengths::pin(cx, pair)?;
    let [key, value] = &pair.iter().collect::<Vec<_>>()[..] else { return Ok(false) };
    Lookup::new(cx, items, key)?.identify(cx);
    match owner(items).cast::<PyDict>()?.get_item(key)? {
        Some(stored) => relations::same(cx, &stored, value),
        None => Ok(false),
    }
}

/// Whether [`merge`] can read it: a mapping of another kind is read by its own code.
fn is_mergeable(source: &Obj<'_>) -> bool {
    Family::using(source, "__iter__") == Some(Family::Dict) && Family::using(source, "__getitem__").is_some()
        || !source.hasattr("keys").unwrap_or(true)
}

/// Stores the entries of a dictionary, or an iterable's pairs.
fn merge<'py>(cx: Cx<'py>, dict: &Obj<'py>, source: &Obj<'py>) -> PyResult<()> {
    let store = |key: &Obj<'py>, value: &Obj<'py>| {
        writing(cx, dict, key, false, || match ORDERED_DICT.includes(dict) {
            true => dict.set_item(key, value),
            false => dict.cast::<PyDict>()?.set_item(key, value),
        })
    };
    let items = iteration::whole(cx, source)?;
    if source.is_instance_of::<PyDict>() {
        let keys = items.try_iter()?.collect::<PyResult<Vec<_>>>()?;
        return keys.iter().try_for_each(|key| store(key, &source.get_item(key)?));
    }
    for pair in items.try_iter()? {
        let pair = iteration::whole(cx, &pair?)?;
        match pair.extract::<(Obj<'py>, Obj<'py>)>() {
            Ok((key, value)) => store(&key, &value)?,
            // The interpreter takes other pairs apart, or says what is wrong with them.
            Err(_) => {
                let entry = PyDict::from_sequence(PyTuple::new(cx.py, [pair])?.as_any())?;
                entry.iter().try_for_each(|(key, value)| store(&key, &value))?;
            }
        }
    }
    Ok(())
}

fn fill<'py>(cx: Cx<'py>, dict: &Obj<'py>, sources: &[Obj<'py>], call: &Call<'py>) -> PyResult<()> {
    let named = call.keywords.iter().map(|keywords| keywords.as_any());
    sources.iter().chain(named).try_for_each(|source| merge(cx, dict, source))
}

fn make<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (factory, sources) = call.args.split_at(usize::from(call.name == "defaultdict").min(call.args.len()));
    if sources.len() > 1 || !sources.iter().all(is_mergeable) {
        return Ok(None);
    }
    let dict = call.run_with(factory, None)?;
    fill(cx, &dict, sources, call)?;
    Ok(Some(dict))
}

fn update<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(dict) = call.receiver.as_ref().filter(|_| call.args.len() <= 1) else { return Ok(None) };
    if !call.args.iter().all(is_mergeable) {
        return Ok(None);
    }
    fill(cx, dict, &call.args, call)?;
    Ok(Some(none(cx.py)))
}

/// `left | right`, or `left |= right`.
pub fn union<'py>(cx: Cx<'py>, in_place: bool, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    if !is_mergeable(right) || !in_place && Family::using(right, "__ror__") != Some(Family::Dict) {
        return Ok(None);
    }
    if in_place {
        return merge(cx, left, right).map(|()| Some(left.clone()));
    }
    let scratch = PyDict::new(cx.py).into_any();
    merge(cx, &scratch, left)?;
    merge(cx, &scratch, right)?;
    let joined = BinaryOp::BitOr.apply(false, left, right)?;
    keys::survey(cx, &joined)?;
    Ok(Some(joined))
}

fn pop_any<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(container) = &call.receiver else { return Ok(None) };
    call.argument(0, "last").map(|flag| crate::ops::truth(cx.inner(), &flag)).transpose()?;
    if let Some(length) = lengths::open(cx, container) {
        let kind = BranchKind::Check(FindingKind::Exception);
        facts::branch(cx, kind, length.real > 0, |arena| arena.at_least(length.term, 1));
    }
    lengths::pin(cx, container)?;
    if call.name == "pop" {
        iteration::lose_order(cx, container)?;
    }
    call.run().map(Some)
}

fn copy<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(container) = &call.receiver else { return Ok(None) };
    lengths::pin(cx, container)?;
    let copy = call.run()?;
    if lengths::is_keyed(cx, container) {
        keys::survey(cx, &copy)?;
    }
    Ok(Some(copy))
}

fn from_keys<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some((iterable, rest)) = call.args.split_first() else { return Ok(None) };
    let keys = cx.py.get_type::<PyTuple>().call1((iteration::whole(cx, iterable)?,))?;
    sets::tell_apart(cx, &super::family::stored(&keys)?, false)?;
    let dict = call.run_with(&[&[keys], rest].concat(), call.keywords.as_ref())?;
    keys::survey(cx, &dict)?;
    Ok(Some(dict))
}
