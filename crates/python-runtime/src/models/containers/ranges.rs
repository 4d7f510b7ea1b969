//! Ranges with symbolic bounds. A range keeps the very integers that it was given, and so their tags.

use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::{Arena, Term};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyRange, PySlice};

use super::{facts, indexing, lengths, pinning};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, type_name};
use crate::registry::Registry;
use crate::{instrumented, ops};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "range", make)?;
    registry.model("builtins", "range.index", index)?;
    registry.model("builtins", "range.count", count)
}

/// The integers `start`, `start + step` and so on.
#[derive(Clone, Copy)]
pub struct Progression {
    pub start: Term,
    pub step: Term,
}

impl Progression {
    pub fn at(self, arena: &mut Arena, position: Term) -> Term {
        let distance = arena.mul(position, self.step);
        arena.add(self.start, distance)
    }

    pub fn nth(self, arena: &mut Arena, position: i128) -> Term {
        let position = arena.int(position);
        self.at(arena, position)
    }
}

/// Where a progression ends. An earlier step has decided its direction.
#[derive(Clone, Copy)]
pub struct Stop {
    term: Term,
    ascends: bool,
}

impl Stop {
    /// The condition that a value comes before the end.
    pub fn admits(self, arena: &mut Arena, value: Term) -> Term {
        if self.ascends { arena.lt(value, self.term) } else { arena.gt(value, self.term) }
    }
}

pub struct Range<'py> {
    pub object: Obj<'py>,
    pub items: Progression,
    pub stop: Stop,
}

fn bounds<'py>(range: &Obj<'py>) -> PyResult<[Obj<'py>; 3]> {
    let py = range.py();
    Ok([
        range.getattr(intern!(py, "start"))?,
        range.getattr(intern!(py, "stop"))?,
        range.getattr(intern!(py, "step"))?,
    ])
}

impl<'py> Range<'py> {
    /// None unless the object is a range that can still be one of several.
    pub fn of(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<Option<Range<'py>>> {
        let is_open = object.is_exact_instance_of::<PyRange>()
            && lengths::is_keyed(cx, object)
            && bounds(object)?.iter().any(|bound| pinning::open_int(cx, bound).is_some());
        if is_open { Range::any(cx, object) } else { Ok(None) }
    }

    fn any(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<Option<Range<'py>>> {
        let bounds = bounds(object)?;
        let terms = bounds.each_ref().map(|bound| Some(facts::resolved(cx, cx.int_term(bound)?)));
        let [Some(start), Some(stop), Some(step)] = terms else { return Ok(None) };
        let stop = Stop { term: stop, ascends: bounds[2].gt(0)? };
        Ok(Some(Range { object: object.clone(), items: Progression { start, step }, stop }))
    }

    /// The condition that it has more than this many items.
    pub fn exceeds(&self, arena: &mut Arena, count: i128) -> Term {
        let value = self.items.nth(arena, count);
        self.stop.admits(arena, value)
    }

    pub fn length(&self, cx: Cx<'py>) -> Term {
        let has_items = facts::simplified(cx, cx.terms(|arena| self.exceeds(arena, 0)));
        cx.terms(|arena| {
            let last = arena.offset(self.stop.term, if self.stop.ascends { -1 } else { 1 });
            let span = arena.sub(last, self.items.start);
            let steps = arena.floor_div(span, self.items.step);
            let (length, zero) = (arena.offset(steps, 1), arena.int(0));
            arena.ite(has_items, length, zero)
        })
    }

    /// Fixes the number of items, and returns it unless it is too large to have.
    pub fn pin_length(&self, cx: Cx<'py>) -> PyResult<Option<usize>> {
        let Ok(length) = self.object.len() else {
            cx.lose("a huge range");
            return Ok(None);
        };
        pinning::search(cx, BranchKind::Size, 0, length as i128, |arena, limit| {
            let exceeds = self.exceeds(arena, limit);
            arena.not(exceeds)
        });
        Ok(Some(length))
    }

    fn holds(&self, arena: &mut Arena, value: Term) -> Term {
        let Progression { start, step } = self.items;
        let started = if self.stop.ascends { arena.le(start, value) } else { arena.ge(start, value) };
        let distance = arena.sub(value, start);
        let is_unit = arena.as_int(step).is_some_and(|step| step.magnitude() == &1u8.into());
        let remainder = if is_unit { arena.int(0) } else { arena.floor_mod(distance, step) };
        let parts = [started, self.stop.admits(arena, value), arena.is(remainder, 0)];
        arena.all(&parts)
    }
}

/// Fixes the start, stop and step.
pub fn pin_bounds<'py>(cx: Cx<'py>, range: &Obj<'py>) -> PyResult<()> {
    bounds(range)?.iter().for_each(|bound| pinning::pin_int(cx, bound));
    Ok(())
}

fn make<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(args) = call.positional() else { return Ok(None) };
    let mut bounds = Vec::new();
    for arg in args {
        if !arg.is_instance_of::<PyInt>() && instrumented::method(arg, "__index__").is_none() {
            return Ok(None);
        }
        bounds.push(ops::index(arg)?);
    }
    if let [_, _, step] = &bounds[..]
        && let Some(term) = cx.symbolic_int(step)
        && facts::branch(cx, BranchKind::Check(FindingKind::Exception), step.is_truthy()?, |arena| {
            let is_zero = arena.is(term, 0);
            arena.not(is_zero)
        })
    {
        facts::branch(cx, BranchKind::Model, step.gt(0)?, |arena| arena.at_least(term, 1));
    }
    let range = call.run_with(&bounds, None)?;
    if bounds.iter().any(|bound| pinning::open_int(cx, bound).is_some()) {
        lengths::edit(cx, &range, |record| record.keyed = true);
    }
    Ok(Some(range))
}

/// `len(range)`.
pub fn len<'py>(cx: Cx<'py>, range: &Range<'py>) -> PyResult<Obj<'py>> {
    let (term, real) = (facts::resolved(cx, range.length(cx)), range.object.len());
    cx.limit(cx.terms(|arena| arena.at_most(term, i64::MAX)), real.is_ok());
    Ok(cx.tag_int(PyInt::new(cx.py, real?).into_any(), term))
}

/// `item in range`.
pub fn contains<'py>(cx: Cx<'py>, range: &Obj<'py>, item: &Obj<'py>) -> Modelled<'py, bool> {
    let (Some(range), Some(value)) = (Range::any(cx, range)?, cx.int_term(item)) else { return Ok(None) };
    Ok(Some(facts::decide(cx, range.object.contains(item)?, |arena| range.holds(arena, value))))
}

fn count<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(range), Some([item])) = (&call.receiver, call.positional()) else { return Ok(None) };
    contains(cx.inner(), range, item)?.map(|_| call.run()).transpose()
}

fn index<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(range), Some([item])) = (&call.receiver, call.positional()) else { return Ok(None) };
    let (Some(range), Some(value)) = (Range::any(cx, range)?, cx.int_term(item)) else { return Ok(None) };
    let result = call.run();
    facts::branch(cx, BranchKind::Check(FindingKind::Exception), result.is_ok(), |arena| {
        range.holds(arena, value)
    });
    let position = cx.terms(|arena| {
        let distance = arena.sub(value, range.items.start);
        arena.floor_div(distance, range.items.step)
    });
    Ok(Some(cx.tag_int(result?, position)))
}

pub fn get_item<'py>(cx: Cx<'py>, object: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
    if let Ok(slice) = key.cast::<PySlice>() {
        // The result's own bounds depend on these, even where its items do not.
        pin_bounds(cx, object)?;
        if object.len().is_err() {
            cx.lose(&format!("{}[...]", type_name(object)));
        }
        pinning::pin_int(cx, &slice.getattr(intern!(cx.py, "step"))?);
        return indexing::pin_slice(cx, object, slice)?.then(|| object.get_item(key)).transpose();
    }
    let (Some(range), Some(index)) = (Range::any(cx, object)?, cx.int_term(key)) else { return Ok(None) };
    let (length, item) = (range.length(cx), object.get_item(key));
    indexing::check_index(cx, index, length, item.is_ok());
    let is_forward = facts::simplified(cx, cx.terms(|arena| arena.at_least(index, 0)));
    let term = cx.terms(|arena| {
        let from_end = arena.add(index, length);
        let position = arena.ite(is_forward, index, from_end);
        range.items.at(arena, position)
    });
    Ok(Some(cx.tag_int(item?, facts::resolved(cx, term))))
}
