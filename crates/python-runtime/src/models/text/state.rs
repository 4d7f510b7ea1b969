//! What one run knows about its texts.

use std::rc::Rc;

use pathcomb_model::Step;
use pathcomb_term::{Arena, Op, Term};
use pathcomb_theory::{CharClass, Text};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rustc_hash::FxHashMap;

use super::matches::MatchRecord;
use crate::cx::Cx;
use crate::object::Obj;
use crate::run::{Run, Tag};

/// What these models know in one run.
#[derive(Default)]
pub struct State {
    records: Vec<Record>,
    /// The contents that each `bytearray` had when its record was made, by the record's number.
    pub(super) snapshots: FxHashMap<u32, Vec<u8>>,
    /// By the address of the match object.
    pub(super) matches: FxHashMap<usize, Rc<MatchRecord>>,
    /// The bounds that the steps so far put on integer terms.
    bounds: FxHashMap<Term, Bounds>,
    steps_read: usize,
}

/// A text's terms.
#[derive(Clone)]
pub(super) struct Known {
    pub text: Text,
    /// Holds every unit that the text can have on this path. It spares splits whose other side is impossible.
    pub alphabet: CharClass,
}

/// Makes an equal value that is tagged, recording the splits that this takes. None if there is no model.
pub(super) type Recipe = Rc<dyn for<'py> Fn(Cx<'py>) -> Option<Obj<'py>>>;

#[derive(Clone)]
pub(super) enum Record {
    Known(Known),
    /// Most formatted strings are only shown, so their terms wait until something inspects them. `depth` counts the
    /// pending texts that the recipe goes through.
    Pending {
        recipe: Recipe,
        operation: &'static str,
        depth: usize,
    },
    /// Its recipe failed, and the loss is recorded.
    Concrete,
}

impl State {
    pub(super) fn record(&mut self, number: u32) -> &mut Record {
        &mut self.records[number as usize]
    }

    pub(super) fn text(&self, number: u32) -> Option<Text> {
        match self.records.get(number as usize)? {
            Record::Known(known) => Some(known.text.clone()),
            _ => None,
        }
    }
}

impl Record {
    /// An equal value that carries this record. A `bytearray` is tagged itself.
    pub(super) fn attach<'py>(self, cx: Cx<'py>, value: Obj<'py>) -> Obj<'py> {
        let snapshot = value.cast::<PyByteArray>().ok().map(|bytes| bytes.to_vec());
        let number = cx.with(|run| {
            let number = run.text.records.len() as u32;
            run.text.records.push(self);
            run.text.snapshots.extend(snapshot.map(|bytes| (number, bytes)));
            number
        });
        cx.tag(value, Tag::Text(number))
    }
}

impl Known {
    /// An equal value that stands for this text, or a concrete one if the text is constant.
    pub(super) fn attach<'py>(self, cx: Cx<'py>, value: Obj<'py>) -> Obj<'py> {
        if cx.terms(|arena| self.text.as_constant(arena)).is_none() {
            Record::Known(self).attach(cx, value)
        } else if value.is_instance_of::<PyByteArray>() {
            cx.with(|run| run.remove_tag(&value));
            value
        } else {
            cx.untagged(value)
        }
    }
}

/// An equal value whose terms are made when something inspects it.
pub(super) fn pending<'py>(
    cx: Cx<'py>,
    value: Obj<'py>,
    operation: &'static str,
    depth: usize,
    recipe: impl for<'later> Fn(Cx<'later>) -> Option<Obj<'later>> + 'static,
) -> Obj<'py> {
    Record::Pending { recipe: Rc::new(recipe), operation, depth }.attach(cx, value)
}

/// An equal value that has no model, which is a loss once something inspects it.
pub(super) fn opaque<'py>(cx: Cx<'py>, value: Obj<'py>, operation: &'static str) -> Obj<'py> {
    pending(cx, value, operation, 1, |_| None)
}

/// How many pending texts the object's terms wait for, one behind the other.
pub(super) fn pending_depth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> usize {
    cx.with(|run| match run.tag_of(object) {
        Some(Tag::Text(number)) => match run.text.record(number) {
            Record::Pending { depth, .. } => *depth,
            _ => 0,
        },
        _ => 0,
    })
}

/// The least and the greatest value of an integer, where they are known.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    pub low: Option<i64>,
    pub high: Option<i64>,
}

/// The bounds that the steps so far give an integer. They are the same in every run that has those steps.
pub(super) fn bounds(run: &mut Run, term: Term) -> Bounds {
    let Run { text: state, steps, arena, .. } = run;
    for step in steps.get(state.steps_read..).unwrap_or_default() {
        match *step {
            Step::Branch(branch) => learn(&mut state.bounds, arena, branch.condition, branch.taken),
            Step::Assume(fact) => learn(&mut state.bounds, arena, fact, true),
            Step::Touch(_) => {}
        }
    }
    state.steps_read = steps.len();
    let (base, offset) = with_constant(arena, term, Op::Add).unwrap_or((term, 0));
    let mut known = state.bounds.get(&base).copied().unwrap_or_default();
    if let Some((_, modulus @ 1..)) = with_constant(arena, base, Op::FloorMod) {
        known = Bounds { low: known.low.or(Some(0)), high: known.high.or(Some(modulus - 1)) };
    }
    let shifted = |bound: Option<i64>| bound?.checked_add(offset);
    Bounds { low: shifted(known.low), high: shifted(known.high) }
}

/// The text with all that the steps so far say about its length.
pub(super) fn narrowed(run: &mut Run, text: &Text) -> Text {
    let Bounds { low, high } = bounds(run, text.len().term());
    let size = |bound: Option<i64>| usize::try_from(bound?).ok().filter(|&size| size <= u32::MAX as usize);
    if low.is_none() && high.is_none() {
        return text.clone();
    }
    text.narrowed(&mut run.arena, size(low).unwrap_or(0), size(high))
}

fn learn(bounds: &mut FxHashMap<Term, Bounds>, arena: &Arena, condition: Term, holds: bool) {
    /// Lengths are compared at the top of a condition, and going deeper would only cost time.
    const MAX_PARTS: usize = 64;
    let mut facts = vec![(condition, holds)];
    for index in 0..MAX_PARTS {
        let Some(&(condition, holds)) = facts.get(index) else { return };
        match arena.as_apply(condition) {
            Some((Op::Not, &[inner])) => facts.push((inner, !holds)),
            Some((Op::And, parts)) if holds => facts.extend(parts.iter().map(|&part| (part, true))),
            Some((Op::Or, parts)) if !holds => facts.extend(parts.iter().map(|&part| (part, false))),
            Some((op @ (Op::Le | Op::Eq), _)) => {
                let Some((term, limit)) = with_constant(arena, condition, op) else { continue };
                let known = bounds.entry(term).or_default();
                match (op, holds) {
                    (Op::Eq, true) => *known = Bounds { low: Some(limit), high: Some(limit) },
                    (Op::Le, true) => known.high = Some(known.high.map_or(limit, |high| high.min(limit))),
                    (Op::Le, false) => known.low = known.low.max(limit.checked_add(1)),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// Reads a term as `operand op constant`.
fn with_constant(arena: &Arena, term: Term, op: Op) -> Option<(Term, i64)> {
    match arena.as_apply(term)? {
        (found, &[operand, constant]) if found == op => Some((operand, arena.as_const(constant)?.as_i64()?)),
        _ => None,
    }
}
