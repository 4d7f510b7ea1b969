//! Changes to a `bytearray`. Each gives it a new record.

use pathcomb_theory::{CharClass, Cut, Offset, Text};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use super::operand::{MAX_FIXED, Operand, is_tagged, is_text};
use super::state::Known;
use super::subscript::{Index, between, slice_parts};
use super::{encoding, operators};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, small_int};
use crate::registry::Registry;
use crate::run::Tag;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "bytearray.append", extend)?;
    registry.model("builtins", "bytearray.extend", extend)?;
    for name in ["bytearray.clear", "bytearray.copy", "bytearray.reverse", "bytearray.pop"] {
        registry.model("builtins", name, rearrange)?;
    }
    Ok(())
}

/// Brings a `bytearray`'s record in line with its contents, which native code can write to at any time. Bytes that
/// changed become concrete. The others are taken to be untouched, which may be wrong, so this is a loss.
pub(super) fn reconcile<'py>(cx: Cx<'py>, object: &Obj<'py>) {
    let Ok(array) = object.cast_exact::<PyByteArray>() else { return };
    let Some(Tag::Text(number)) = cx.tag_of(object) else { return };
    let now = array.to_vec();
    let changed = cx.with(|run| {
        run.text.snapshots.get(&number).filter(|&before| *before != now).cloned().zip(run.text.text(number))
    });
    let Some((before, text)) = changed else { return };
    cx.lose("a write to a bytearray by native code");
    if before.len() != now.len() || now.len() > MAX_FIXED {
        return cx.with(|run| run.remove_tag(object));
    }
    cx.assume(cx.terms(|arena| text.len().is(arena, now.len())));
    let text = cx.terms(|arena| {
        let unit =
            |(index, (before, &now))| if before == now { text.unit(arena, index) } else { arena.int(now) };
        let units = before.into_iter().zip(&now).enumerate().map(unit).collect();
        Text::from_units(arena, units)
    });
    update(cx, object, text);
}

fn update<'py>(cx: Cx<'py>, array: &Obj<'py>, text: Text) {
    Known { text, alphabet: CharClass::any() }.attach(cx, array.clone());
}

/// The bounded array, written out so that no chain of changes nests.
fn flattened<'py>(cx: Cx<'py>, array: &Obj<'py>) -> Option<Operand<'py>> {
    let mut subject = Operand::read(cx, array)?.bounded(cx)?;
    subject.text = cx.terms(|arena| subject.text.map(arena, |_, unit| unit));
    Some(subject)
}

/// Models `change`, which appends a text to the array.
pub(super) fn append_text<'py>(
    cx: Cx<'py>,
    array: &Obj<'py>,
    tail: &Obj<'py>,
    change: impl FnOnce() -> PyResult<Obj<'py>>,
) -> Modelled<'py> {
    let Some(known) = operators::join(cx, &[array.clone(), tail.clone()]) else { return Ok(None) };
    let result = change()?;
    known.attach(cx, array.clone());
    Ok(Some(result))
}

fn extend<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(array), Some([given])) = (&call.receiver, call.positional()) else { return Ok(None) };
    let is_append = call.name == "append";
    if !is_text(array) || (is_append || is_text(given)) && !is_tagged(cx, array) && cx.tag_of(given).is_none()
    {
        return Ok(None);
    }
    if !is_append && is_text(given) {
        return append_text(cx, array, given, || call.run());
    }
    let items = if is_append { Some(vec![given.clone()]) } else { encoding::byte_items(cx, given)? };
    let Some(items) = items else { return Ok(None) };
    let given = if is_append { given.clone() } else { pyo3::types::PyList::new(cx.py, &items)?.into_any() };
    let is_symbolic = is_tagged(cx, array) || items.iter().any(|item| cx.tag_of(item).is_some());
    let tail = is_symbolic.then(|| encoding::checked_bytes(cx, &items)).flatten();
    let head = tail.as_ref().and_then(|_| operators::join(cx, std::slice::from_ref(array)));
    let result = call.run_with(&[given], None)?;
    match head.zip(tail) {
        Some((head, tail)) => update(cx, array, cx.terms(|arena| Text::concat(arena, &[head.text, tail]))),
        None if is_symbolic => {
            cx.lose("bytearray.extend");
            cx.with(|run| run.remove_tag(array));
        }
        None => {}
    }
    Ok(Some(result))
}

fn rearrange<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(array), Some([])) = (&call.receiver, call.positional()) else { return Ok(None) };
    let Some(subject) = is_tagged(cx, array).then(|| Operand::read(cx, array)).flatten() else {
        return Ok(None);
    };
    match call.name {
        "copy" => Ok(Some(subject.part(cx, call.run()?, subject.text.clone()))),
        "clear" => {
            let result = call.run()?;
            cx.with(|run| run.remove_tag(array));
            Ok(Some(result))
        }
        "reverse" => {
            let Some(subject) = subject.bounded(cx) else { return Ok(None) };
            let result = call.run()?;
            update(cx, array, cx.terms(|arena| subject.text.reversed(arena)));
            Ok(Some(result))
        }
        _ => {
            let last = Index::Constant(-1);
            last.check(cx, &subject, (-1i8).into_pyobject(cx.py)?.as_any());
            let unit = if subject.len == 0 { return call.run().map(Some) } else { last.unit(cx, &subject) };
            let Some(unit) = unit else { return Ok(None) };
            let result = call.run()?;
            update(cx, array, cx.terms(|arena| between(arena, &subject.text, None, Some(last))));
            Ok(Some(cx.tag_int(result, unit)))
        }
    }
}

/// `container[key] = value`, or without a value `del container[key]`.
pub fn set_item<'py>(
    cx: Cx<'py>,
    container: &Obj<'py>,
    key: &Obj<'py>,
    value: Option<&Obj<'py>>,
) -> Modelled<'py, ()> {
    if !container.is_exact_instance_of::<PyByteArray>() {
        return Ok(None);
    }
    let parts = slice_parts(key);
    let mut operands = [container, key].into_iter().chain(value).chain(parts.iter().flatten());
    if !operands.any(|operand| cx.tag_of(operand).is_some()) {
        return Ok(None);
    }
    let planned = match &parts {
        Some(parts) => splice(cx, container, parts, value).map(Some),
        None => overwrite(cx, container, key, value),
    };
    let Some(text) = planned else { return Ok(None) };
    value.map_or_else(|| container.del_item(key), |value| container.set_item(key, value))?;
    text.into_iter().for_each(|text| update(cx, container, text));
    Ok(Some(()))
}

/// The array after one byte is set or deleted. The inner None means that this will raise.
fn overwrite<'py>(
    cx: Cx<'py>,
    array: &Obj<'py>,
    key: &Obj<'py>,
    value: Option<&Obj<'py>>,
) -> Option<Option<Text>> {
    let index = Index::read(cx, key)?;
    let mut byte = None;
    if let Some(value) = value {
        cx.int_term(value)?;
        let Some(term) = operators::byte(cx, value) else { return Some(None) };
        byte = Some(term);
    }
    if !index.check(cx, &Operand::read(cx, array)?, key) {
        return Some(None);
    }
    let text = flattened(cx, array)?.text;
    Some(Some(cx.terms(|arena| {
        let (position, units) = (index.origin(arena, &text), text.units(arena));
        let changed = |(at, &unit)| match byte {
            Some(byte) => {
                let is_here = arena.is(position, at);
                arena.ite(is_here, byte, unit)
            }
            None => {
                let has_moved = arena.at_most(position, at);
                arena.ite(has_moved, units.get(at + 1).copied().unwrap_or(unit), unit)
            }
        };
        let units = units.iter().enumerate().map(changed).collect();
        let len = text.len().minus(arena, usize::from(byte.is_none()));
        Text::prefix_of(arena, units, len)
    })))
}

/// The array after a slice is replaced or deleted.
fn splice<'py>(
    cx: Cx<'py>,
    array: &Obj<'py>,
    parts: &[Obj<'py>; 3],
    value: Option<&Obj<'py>>,
) -> Option<Text> {
    let [start, stop, step] = parts;
    (step.is_none() || cx.tag_of(step).is_none() && small_int(step) == Some(1)).then_some(())?;
    let (start, stop) = (Index::optional(cx, Some(start))?, Index::optional(cx, Some(stop))?);
    let subject = flattened(cx, array)?;
    let middle = value.map_or(Some(None), |value| subject.peer(cx, value).map(|value| Some(value.text)))?;
    let text = &subject.text;
    Some(cx.terms(|arena| {
        let zero = Offset::constant(arena, 0);
        let from = start.map_or(zero.clone(), |start| start.clamped(arena, text));
        let to = stop.map_or(text.len().clone(), |stop| stop.clamped(arena, text)).max(arena, &from);
        let head = text.slice(arena, &Cut::FromStart(zero), &Cut::FromStart(from));
        let tail = text.slice(arena, &Cut::FromStart(to), &Cut::FromEnd(0));
        Text::concat(arena, &[Some(head), middle, Some(tail)].into_iter().flatten().collect::<Vec<_>>())
    }))
}
