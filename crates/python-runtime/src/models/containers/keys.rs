//! Finding a key in a dictionary or a set.
//!
//! The steps so far always imply that a container's keys are pairwise distinct: for an input that is assumed, and
//! every later key is looked up before it is stored.

use pathcomb_model::{BranchKind, FindingKind};
use pathcomb_term::Term;
use pyo3::prelude::*;

use super::family::{Family, owner, size, stored};
use super::relations::{self, Kind, equality};
use super::{facts, lengths};
use crate::cx::Cx;
use crate::object::{Obj, type_name};
use crate::reach;
use crate::run::Tag;

/// A symbolic key is not compared with more keys than this.
const MAX_KEYS: usize = 2_048;
/// No more keys of an input than this are assumed distinct, as that takes a term for each pair.
const MAX_DISTINCT: usize = 64;
/// How deep keys are looked into.
const MAX_DEPTH: usize = 8;

/// Whether what the key equals depends on the inputs.
pub fn is_symbolic<'py>(cx: Cx<'py>, key: &Obj<'py>) -> bool {
    is_symbolic_within(cx, key, MAX_DEPTH)
}

fn is_symbolic_within<'py>(cx: Cx<'py>, key: &Obj<'py>, depth: usize) -> bool {
    match Kind::of(key) {
        kind if kind.is_scalar() => cx.tag_of(key).is_some(),
        Kind::Identity => false,
        Kind::Sequence(Family::Tuple) if depth > 0 => {
            lengths::open(cx, key).is_some()
                || stored(key)
                    .is_ok_and(|items| items.iter().any(|item| is_symbolic_within(cx, item, depth - 1)))
        }
        _ => reach::expose(cx, [key]),
    }
}

/// Notes whether a dictionary or set that native code has filled has symbolic keys.
pub fn survey<'py>(cx: Cx<'py>, container: &Obj<'py>) -> PyResult<()> {
    if matches!(Family::using(container, "__iter__"), Some(Family::Dict | Family::Set)) {
        let keyed = stored(container)?.iter().any(|key| is_symbolic(cx, key));
        if keyed != lengths::is_keyed(cx, container) {
            lengths::edit(cx, container, |record| record.keyed = keyed);
        }
    }
    Ok(())
}

/// The keys, in an order that does not depend on their symbolic values as that of a set does.
pub fn members<'py>(cx: Cx<'py>, container: &Obj<'py>) -> PyResult<Vec<Obj<'py>>> {
    let mut members = stored(container)?;
    if Family::of(container) == Some(Family::Set) && lengths::is_keyed(cx, container) {
        members.sort_by_cached_key(|member| {
            let mut marks = Vec::new();
            fingerprint(cx, member, MAX_DEPTH, &mut marks);
            marks
        });
    }
    Ok(members)
}

fn fingerprint<'py>(cx: Cx<'py>, key: &Obj<'py>, depth: usize, marks: &mut Vec<(u8, u64)>) {
    let parts = match (cx.tag_of(key), Kind::of(key)) {
        (Some(Tag::Int(term) | Tag::Float(term)), _) => {
            return marks.push((0, cx.terms(|arena| arena.hash(term))));
        }
        (Some(Tag::Text(number)), _) => return marks.push((1, number.into())),
        (None, kind) if kind.is_scalar() => return marks.push((2, key.hash().unwrap_or(0) as u64)),
        (None, Kind::Sequence(_)) if depth > 0 => {
            if let Some(length) = lengths::read(cx, key, |record| record.length) {
                return marks.push((3, cx.terms(|arena| arena.hash(length.term))));
            }
            stored(key)
        }
        (None, Kind::Set) if depth > 0 => members(cx, key),
        (None, Kind::Data) if depth > 0 => relations::fields(cx, key, "__eq__"),
        _ => return,
    };
    parts.iter().flatten().for_each(|part| fingerprint(cx, part, depth - 1, marks));
}

/// Assumes that the first `count` keys of an input differ from each other.
pub fn assume_distinct<'py>(cx: Cx<'py>, container: &Obj<'py>, count: usize) -> PyResult<()> {
    let Some(done) = lengths::read(cx, container, |record| record.distinct) else { return Ok(()) };
    let is_last = count == usize::MAX;
    lengths::edit(cx, container, |record| record.distinct = (!is_last).then_some(count.max(done)));
    let keys = members(cx, container)?;
    for (position, key) in keys.iter().enumerate().take(count).skip(done) {
        if position >= MAX_DISTINCT {
            cx.lose(&format!("a large {}", type_name(container)));
            break;
        }
        let mut clashes = Vec::new();
        for earlier in &keys[..position] {
            clashes.extend(equality(cx, earlier, key)?);
        }
        cx.assume(cx.terms(|arena| {
            let clash = arena.any(&clashes);
            arena.not(clash)
        }));
    }
    if is_last { survey(cx, container) } else { Ok(()) }
}

/// A stored key that the wanted one may equal.
pub struct Candidate<'py> {
    pub key: Obj<'py>,
    pub condition: Term,
    pub holds: bool,
}

/// One search for a key. It has no candidates if every input on this path finds the same.
pub struct Lookup<'py> {
    pub candidates: Vec<Candidate<'py>>,
    is_symbolic: bool,
}

impl<'py> Lookup<'py> {
    /// Fixes the container's length, and compares the key with each of its own.
    pub fn new(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> PyResult<Lookup<'py>> {
        let container = &owner(container);
        lengths::pin(cx, container)?;
        let settled = Lookup { candidates: Vec::new(), is_symbolic: is_symbolic(cx, key) };
        if !settled.is_symbolic && !lengths::is_keyed(cx, container) {
            return Ok(settled);
        }
        if size(container) > MAX_KEYS {
            cx.lose(&format!("a large {}", type_name(container)));
            return Ok(settled);
        }
        let mut candidates = Vec::new();
        for stored in members(cx, container)? {
            if !settled.is_symbolic && !is_symbolic(cx, &stored) {
                continue;
            }
            match equality(cx, &stored, key)?.map(|condition| facts::simplified(cx, condition)) {
                Some(Term::FALSE) => {}
                Some(Term::TRUE) => return Ok(settled),
                Some(condition) => {
                    candidates.push(Candidate { holds: stored.eq(key)?, key: stored, condition })
                }
                None => {
                    let opaque = if Kind::of(key).is_scalar() { &stored } else { key };
                    cx.lose(&format!("{} as a key", type_name(opaque)));
                    return Ok(settled);
                }
            }
        }
        let is_among_concrete_keys = !settled.is_symbolic
            && !candidates.is_empty()
            && !candidates.iter().any(|candidate| candidate.holds)
            && contains_plainly(container, key);
        Ok(if is_among_concrete_keys { settled } else { Lookup { candidates, ..settled } })
    }

    /// The condition that the key is there and its value, unless that is settled.
    pub fn presence(&self, cx: Cx<'py>) -> Option<(Term, bool)> {
        let conditions: Vec<_> = self.candidates.iter().map(|candidate| candidate.condition).collect();
        let holds = self.candidates.iter().any(|candidate| candidate.holds);
        (!conditions.is_empty()).then(|| (cx.terms(|arena| arena.any(&conditions)), holds))
    }

    /// Records whether the key is there, as a check if the operation raises without it. True if a candidate is it.
    pub fn test(&self, cx: Cx<'py>, is_required: bool) -> bool {
        let kind = if is_required { BranchKind::Check(FindingKind::Exception) } else { BranchKind::Model };
        self.presence(cx).is_some_and(|(condition, holds)| facts::branch(cx, kind, holds, |_| condition))
    }

    /// Records which candidate is the key, given that one is.
    pub fn choose(&self, cx: Cx<'py>) {
        facts::choose(cx, self.candidates.iter().map(|candidate| (candidate.condition, candidate.holds)));
    }

    /// Records whether the key is there, and which one it is.
    pub fn identify(&self, cx: Cx<'py>) {
        if self.test(cx, false) {
            self.choose(cx);
        }
    }

    /// Does an operation that may store the key.
    pub fn storing<T>(&self, cx: Cx<'py>, container: &Obj<'py>, operation: impl FnOnce() -> T) -> T {
        if !self.is_symbolic {
            return operation();
        }
        let before = size(container);
        let result = operation();
        if size(container) > before {
            lengths::edit(cx, container, |record| record.keyed = true);
        }
        result
    }
}

/// Membership without a subclass's own `__contains__`, which may be what is being modelled.
fn contains_plainly<'py>(container: &Obj<'py>, key: &Obj<'py>) -> bool {
    use pyo3::types::{PyDict, PySet};
    let found = match (container.cast::<PyDict>(), container.cast::<PySet>()) {
        (Ok(dict), _) => dict.contains(key),
        (_, Ok(set)) => set.contains(key),
        _ => container.contains(key),
    };
    found.unwrap_or(false)
}

/// `key in container`, as one disjunction.
pub fn contains<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> PyResult<bool> {
    if let Some((condition, holds)) = Lookup::new(cx, container, key)?.presence(cx) {
        facts::decide(cx, holds, |_| condition);
    }
    container.contains(key)
}
