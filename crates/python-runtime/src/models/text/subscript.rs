//! Indices and slices.

use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, Term};
use pathcomb_theory::{Cut, Offset, Text};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PySlice};

use super::operand::{MAX_FIXED, Operand, is_text, pinned};
use super::{matches, state};
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, small_int};

/// An index or one end of a slice, as Python counts it.
#[derive(Clone, Copy)]
pub(super) enum Index {
    Constant(i64),
    Symbolic { term: Term, may_be_negative: bool },
}

impl Index {
    pub fn read<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Index> {
        let term = cx.int_term(object)?;
        let near = small_int(object).filter(|value| value.unsigned_abs() <= MAX_FIXED as u64);
        let bounds = cx.with(|run| state::bounds(run, term));
        let is_fixed = cx.symbolic_int(object).is_none() || bounds.low.is_some() && bounds.low == bounds.high;
        Some(match near.filter(|_| is_fixed) {
            Some(value) => Index::Constant(value),
            None => Index::Symbolic { term, may_be_negative: bounds.low.is_none_or(|low| low < 0) },
        })
    }

    /// An end that may be missing or None.
    pub fn optional<'py>(cx: Cx<'py>, object: Option<&Obj<'py>>) -> Option<Option<Index>> {
        object
            .filter(|object| !object.is_none())
            .map_or(Some(None), |object| Index::read(cx, object).map(Some))
    }

    /// The distance from the start. It stops at the start, but not at the end.
    pub fn origin(self, arena: &mut Arena, text: &Text) -> Term {
        let (term, may_be_negative) = match self {
            Index::Constant(value) => (arena.int(value), value < 0),
            Index::Symbolic { term, may_be_negative } => (term, may_be_negative),
        };
        if !may_be_negative {
            return term;
        }
        let (wrapped, zero) = (arena.add(text.len().term(), term), arena.int(0));
        let (is_negative, is_before) = (arena.lt(term, zero), arena.lt(wrapped, zero));
        let from_end = arena.ite(is_before, zero, wrapped);
        arena.ite(is_negative, from_end, term)
    }

    /// The distance from the start, stopping at both ends.
    pub fn clamped(self, arena: &mut Arena, text: &Text) -> Offset {
        let origin = match self {
            Index::Constant(value @ 0..) => Offset::constant(arena, value as usize),
            Index::Constant(value) => return text.len().minus(arena, value.unsigned_abs() as usize),
            Index::Symbolic { .. } => Offset::new(self.origin(arena, text), 0, None),
        };
        origin.min(arena, text.len())
    }

    fn cut(self, arena: &mut Arena, text: &Text) -> Cut {
        match self {
            Index::Constant(value @ 0..) => Cut::FromStart(Offset::constant(arena, value as usize)),
            Index::Constant(value) => Cut::FromEnd(value.unsigned_abs() as usize),
            Index::Symbolic { .. } => Cut::FromStart(self.clamped(arena, text)),
        }
    }

    /// The same place in the reversed text.
    fn mirrored(self, arena: &mut Arena) -> Index {
        match self {
            Index::Constant(value) => Index::Constant(-1 - value),
            Index::Symbolic { term, .. } => {
                let last = arena.int(-1);
                Index::Symbolic { term: arena.sub(last, term), may_be_negative: true }
            }
        }
    }

    /// Whether a slice that starts here needs a bounded text.
    pub fn needs_bound(start: Option<Index>) -> bool {
        !matches!(start, None | Some(Index::Constant(0..)))
    }

    /// Records the check that the index, whose present value is `key`, is in range.
    pub fn check<'py>(self, cx: Cx<'py>, subject: &Operand<'py>, key: &Obj<'py>) -> bool {
        let (len, present) = (subject.text.len(), subject.len as i64);
        let holds = small_int(key).is_some_and(|index| (-present..present).contains(&index));
        let in_range = cx.terms(|arena| match self {
            Index::Constant(value @ 0..) => len.exceeds(arena, value as usize),
            Index::Constant(value) => len.at_least(arena, value.unsigned_abs() as usize),
            Index::Symbolic { term, may_be_negative } => {
                let least = arena.neg(len.term());
                let above = if may_be_negative { arena.le(least, term) } else { Term::TRUE };
                let below = arena.lt(term, len.term());
                arena.and(above, below)
            }
        });
        cx.check(FindingKind::OutOfBounds, in_range, holds);
        holds
    }

    /// The unit here, given that the index is in range.
    pub fn unit<'py>(self, cx: Cx<'py>, subject: &Operand<'py>) -> Option<Term> {
        if let Index::Constant(value @ 0..) = self {
            return Some(cx.terms(|arena| subject.text.unit(arena, value as usize)));
        }
        let text = subject.clone().bounded(cx)?.text;
        Some(cx.terms(|arena| match self {
            Index::Constant(value) => text.unit_from_end(arena, value.unsigned_abs() as usize),
            Index::Symbolic { .. } => {
                let index = self.origin(arena, &text);
                text.unit_at(arena, index)
            }
        }))
    }
}

/// `text[start:stop]`. The text is bounded if [`Index::needs_bound`] says so.
pub(super) fn between(arena: &mut Arena, text: &Text, start: Option<Index>, stop: Option<Index>) -> Text {
    if start.is_none() && stop.is_none() {
        return text.clone();
    }
    let from = start.unwrap_or(Index::Constant(0)).cut(arena, text);
    let to = stop.map_or(Cut::FromEnd(0), |stop| stop.cut(arena, text));
    text.slice(arena, &from, &to)
}

/// The start, stop and step of a slice, if they are integers or None.
pub(super) fn slice_parts<'py>(key: &Obj<'py>) -> Option<[Obj<'py>; 3]> {
    key.cast::<PySlice>().ok()?;
    let part = |name| key.getattr(name).ok().filter(|part| part.is_none() || part.is_instance_of::<PyInt>());
    Some([part("start")?, part("stop")?, part("step")?])
}

/// `container[key]`. The key may be a slice.
pub fn get_item<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
    if !is_text(container) {
        return matches::get_item(cx, container, key);
    }
    let is_symbolic = |object: &Obj<'py>| cx.tag_of(object).is_some();
    if let Some(parts) = slice_parts(key) {
        let applies = is_symbolic(container) || parts.iter().any(is_symbolic);
        return Ok(applies.then(|| slice(cx, container, &parts, container.get_item(key).ok()?)).flatten());
    }
    if !is_symbolic(container) && !is_symbolic(key) {
        return Ok(None);
    }
    let (Some(index), Some(subject)) = (Index::read(cx, key), Operand::read(cx, container)) else {
        return Ok(None);
    };
    index.check(cx, &subject, key);
    let item = container.get_item(key)?;
    Ok(index.unit(cx, &subject).map(|unit| tag_item(cx, &subject, item, unit)))
}

/// Tags one item of a text: a string of one character, or the integer of a byte.
pub(super) fn tag_item<'py>(cx: Cx<'py>, subject: &Operand<'py>, item: Obj<'py>, unit: Term) -> Obj<'py> {
    if subject.is_str {
        subject.part(cx, item, cx.terms(|arena| Text::from_units(arena, vec![unit])))
    } else {
        cx.tag_int(item, unit)
    }
}

fn slice<'py>(
    cx: Cx<'py>,
    container: &Obj<'py>,
    parts: &[Obj<'py>; 3],
    result: Obj<'py>,
) -> Option<Obj<'py>> {
    let [start, stop, step] = parts;
    let step = if step.is_none() { 1 } else { pinned(cx, step, "a slice's step")? };
    let (mut start, mut stop) = (Index::optional(cx, Some(start))?, Index::optional(cx, Some(stop))?);
    let mut subject = Operand::read(cx, container)?;
    if step != 1 || Index::needs_bound(start) {
        subject = subject.bounded(cx)?;
    }
    let text = cx.terms(|arena| {
        let mut text = subject.text.clone();
        if step < 0 {
            text = text.reversed(arena);
            (start, stop) =
                (start.map(|index| index.mirrored(arena)), stop.map(|index| index.mirrored(arena)));
        }
        let text = between(arena, &text, start, stop);
        if step.unsigned_abs() == 1 { text } else { text.step_by(arena, step.unsigned_abs() as usize) }
    });
    Some(subject.part(cx, result, text))
}
