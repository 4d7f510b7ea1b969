//! Length, truth, comparison, membership, `+` and `*`.

use pathcomb_model::FindingKind;
use pathcomb_term::Term;
use pathcomb_theory::{CharClass, Offset, Text};
use pyo3::ffi::Py_tp_richcompare;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyInt, PyString, PyTuple};

use super::operand::{MAX_FIXED, Operand, is_tagged, is_text, pinned, pure};
use super::state::{Known, opaque, pending, pending_depth};
use super::{mutation, templates};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, inherits, small_int};
use crate::operator::{BinaryOp, CompareOp};
use crate::registry::Registry;

/// How deep joined texts, and pending ones, may nest. Reading them recurses that deep.
const MAX_NESTING: usize = 24;
const MAX_PARTS: usize = 256;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "len", len)
}

fn len<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional().filter(|args| args.iter().all(is_text)) else { return Ok(None) };
    pure(cx, call, |result| Some(cx.tag_int(result.clone(), Operand::read(cx, object)?.text.len().term())))
}

/// `bool(object)`.
pub fn truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Modelled<'py, bool> {
    let Some(operand) = is_tagged(cx, object).then(|| Operand::read(cx, object)).flatten() else {
        return Ok(None);
    };
    cx.decide(cx.terms(|arena| operand.text.len().exceeds(arena, 0)), operand.len > 0);
    Ok(Some(operand.len > 0))
}

/// The condition under which an order or an equality holds between two strings, or two byte strings, tagged or not.
/// It may first split on a length. None for other operands, and for two symbolic ones that are very long.
pub fn relation<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Option<Term> {
    let is_str = |object| inherits::<PyString>(object, Py_tp_richcompare);
    let is_bytes = |object| {
        inherits::<PyBytes>(object, Py_tp_richcompare) || inherits::<PyByteArray>(object, Py_tp_richcompare)
    };
    if !(is_str(left) && is_str(right) || is_bytes(left) && is_bytes(right)) {
        return None;
    }
    if !is_tagged(cx, left) && !is_tagged(cx, right) || left.is(right) {
        let holds = left.rich_compare(right, op).ok()?.is_truthy().ok()?;
        return Some(if holds { Term::TRUE } else { Term::FALSE });
    }
    let (mut left, right) = (Operand::read(cx, left)?, Operand::read(cx, right)?);
    let is_short = |operand: &Operand<'_>| {
        operand.text.len().fixed().is_some() || operand.text.capacity().is_some_and(|capacity| capacity <= 32)
    };
    if !is_short(&left) && !is_short(&right) {
        left = left.bounded(cx)?;
    }
    let (a, b) = (&left.text, &right.text);
    Some(cx.terms(|arena| {
        let condition = match op {
            CompareOp::Eq | CompareOp::Ne => a.equals(arena, b),
            CompareOp::Lt | CompareOp::Ge => a.precedes(arena, b),
            CompareOp::Gt | CompareOp::Le => b.precedes(arena, a),
        };
        arena.literal(condition, matches!(op, CompareOp::Eq | CompareOp::Lt | CompareOp::Gt))
    }))
}

/// An order or an equality.
pub fn compare<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    if !is_tagged(cx, left) && !is_tagged(cx, right) {
        return Ok(None);
    }
    let Some(condition) = relation(cx, op, left, right) else { return Ok(None) };
    let result = left.rich_compare(right, op)?;
    cx.decide(condition, result.is_truthy()?);
    Ok(Some(result))
}

/// A copy of `actual` that stands for the value beside the first condition that holds, or else for the last value.
/// None unless all are immutable texts of `actual`'s type.
pub fn select<'py>(cx: Cx<'py>, cases: &[(Term, Obj<'py>)], actual: &Obj<'py>) -> Option<Obj<'py>> {
    let is_immutable = is_text(actual) && !actual.is_instance_of::<PyByteArray>();
    if !is_immutable || cases.iter().any(|(_, value)| !value.get_type().is(actual.get_type())) {
        return None;
    }
    let options: Vec<_> =
        cases.iter().map(|(_, value)| Operand::read(cx, value)?.bounded(cx)).collect::<Option<_>>()?;
    let alphabet = options.iter().fold(CharClass::default(), |all, option| all.union(&option.alphabet));
    let (last, earlier) = options.split_last()?;
    let text = cx.terms(|arena| {
        let choices = cases.iter().zip(earlier).rev();
        choices.fold(last.text.clone(), |rest, ((condition, _), option)| {
            Text::choose(arena, *condition, &option.text, &rest)
        })
    });
    Some(Known { text, alphabet }.attach(cx, actual.clone()))
}

/// `item in container`.
pub fn contains<'py>(cx: Cx<'py>, container: &Obj<'py>, item: &Obj<'py>) -> Modelled<'py, bool> {
    if !is_text(container) || cx.tag_of(container).is_none() && cx.tag_of(item).is_none() {
        return Ok(None);
    }
    let Some(subject) = Operand::read(cx, container) else { return Ok(None) };
    // An integer that is no byte raises here, after its check.
    let Some(needle) = needle(cx, &subject, item) else { return container.contains(item).map(|_| None) };
    let holds = container.contains(item)?;
    let condition = if !subject.is_symbolic() && needle.len().fixed() == Some(1) {
        cx.terms(|arena| {
            let unit = needle.unit(arena, 0);
            subject.alphabet.contains(arena, unit)
        })
    } else {
        let Some(subject) = subject.bounded(cx) else { return Ok(None) };
        cx.terms(|arena| subject.text.contains(arena, &needle))
    };
    cx.decide(condition, holds);
    Ok(Some(holds))
}

/// The bounded text to look for in the subject. In bytes, an integer stands for one byte.
pub(super) fn needle<'py>(cx: Cx<'py>, subject: &Operand<'py>, item: &Obj<'py>) -> Option<Text> {
    if subject.is_str || !item.is_instance_of::<PyInt>() {
        return Some(subject.peer(cx, item)?.bounded(cx)?.text);
    }
    let byte = byte(cx, item)?;
    Some(cx.terms(|arena| Text::from_units(arena, vec![byte])))
}

/// The term of an integer that must be a byte, after a check of that. None if it is not.
pub(super) fn byte<'py>(cx: Cx<'py>, value: &Obj<'py>) -> Option<Term> {
    let (term, fits) = (cx.int_term(value)?, matches!(small_int(value), Some(0..256)));
    cx.check(FindingKind::Exception, cx.terms(|arena| arena.between(term, 0, 255)), fits);
    fits.then_some(term)
}

/// `left op right`, or `left op= right`.
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    if op == BinaryOp::Mod && is_text(left) {
        return templates::interpolate(cx, left, right);
    }
    if !is_text(left) && !is_text(right) || cx.tag_of(left).is_none() && cx.tag_of(right).is_none() {
        return Ok(None);
    }
    let changes_left = in_place && left.is_instance_of::<PyByteArray>();
    match op {
        BinaryOp::Add if changes_left && left.is(right) => Ok(None),
        BinaryOp::Add if changes_left && is_text(right) => {
            mutation::append_text(cx, left, right, || op.apply(true, left, right))
        }
        BinaryOp::Add if is_text(left) && is_text(right) => {
            Ok(Some(joined(cx, &[left.clone(), right.clone()], op.apply(false, left, right)?)))
        }
        BinaryOp::Mul if !changes_left => {
            let (text, count) = if is_text(left) { (left, right) } else { (right, left) };
            if !count.is_exact_instance_of::<PyInt>() {
                return Ok(None);
            }
            Ok(op.apply(false, left, right).ok().and_then(|result| repeated(cx, text, count, result)))
        }
        _ => Ok(None),
    }
}

fn repeated<'py>(cx: Cx<'py>, text: &Obj<'py>, count: &Obj<'py>, result: Obj<'py>) -> Option<Obj<'py>> {
    let operand = Operand::read(cx, text)?;
    let repeated = match (cx.symbolic_int(count), operand.text.len().fixed()) {
        (Some(count), Some(len)) => cx.terms(|arena| {
            let (none, zero, len) = (arena.at_most(count, 0), arena.int(0), arena.int(len));
            let count = arena.ite(none, zero, count);
            let (units, total) = (operand.text.units(arena), arena.mul(count, len));
            Text::cycle(arena, units, Offset::new(total, 0, None))
        }),
        _ => {
            let count = usize::try_from(pinned(cx, count, "str * int")?).unwrap_or(0);
            let copies = (count <= MAX_PARTS && operand.text.depth() < MAX_NESTING)
                .then(|| vec![operand.text.clone(); count])?;
            (count * operand.text.len().low() <= MAX_FIXED)
                .then(|| cx.terms(|arena| Text::concat(arena, &copies)))?
        }
    };
    Some(operand.part(cx, result, repeated))
}

/// Joins the parts of an f-string.
pub fn concatenate<'py>(cx: Cx<'py>, parts: &[Obj<'py>]) -> Modelled<'py> {
    if !parts.iter().any(|part| is_tagged(cx, part)) {
        return Ok(None);
    }
    let result = PyString::new(cx.py, "").call_method1("join", (PyTuple::new(cx.py, parts)?,))?;
    Ok(Some(joined(cx, parts, result)))
}

/// Tags `result`, which is the parts end to end. It is pending if one of them is.
pub(super) fn joined<'py>(cx: Cx<'py>, parts: &[Obj<'py>], result: Obj<'py>) -> Obj<'py> {
    const OPERATION: &str = "joining long texts";
    let depth = parts.iter().map(|part| pending_depth(cx, part)).max().unwrap_or(0);
    let is_mutable = |object: &Obj<'_>| object.is_instance_of::<PyByteArray>();
    if (1..MAX_NESTING).contains(&depth) && !is_mutable(&result) && !parts.iter().any(is_mutable) {
        let (parts, value): (Vec<_>, _) =
            (parts.iter().map(|part| part.clone().unbind()).collect(), result.clone().unbind());
        return pending(cx, result, OPERATION, depth + 1, move |cx| {
            let parts: Vec<_> = parts.iter().map(|part| part.bind(cx.py).clone()).collect();
            Some(join(cx, &parts)?.attach(cx, value.bind(cx.py).clone()))
        });
    }
    match join(cx, parts) {
        Some(known) => known.attach(cx, result),
        None if is_mutable(&result) => {
            cx.lose(OPERATION);
            result
        }
        None => opaque(cx, result, OPERATION),
    }
}

/// The terms of the parts end to end.
pub(super) fn join<'py>(cx: Cx<'py>, parts: &[Obj<'py>]) -> Option<Known> {
    let (mut texts, mut alphabet) = (Vec::new(), CharClass::default());
    for part in parts.get(..=MAX_PARTS).is_none().then_some(parts)? {
        let mut part = Operand::read(cx, part)?;
        if part.text.depth() >= MAX_NESTING {
            part = part.bounded(cx)?;
            part.text = cx.terms(|arena| part.text.map(arena, |_, unit| unit));
        }
        alphabet = alphabet.union(&part.alphabet);
        texts.push(part.text);
    }
    let size: usize = texts.iter().map(|text| text.capacity().unwrap_or(text.len().low())).sum();
    (size <= MAX_FIXED).then(|| Known { text: cx.terms(|arena| Text::concat(arena, &texts)), alphabet })
}
