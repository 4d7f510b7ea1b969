//! Fixing an integer at its present value by branches, each of which the engine can flip.

use pathcomb_model::BranchKind;
use pathcomb_term::{Arena, Term};

use super::facts;
use crate::cx::Cx;
use crate::object::{Obj, big_int, small_int};

/// How many values are tried one by one. Further ones are found by doubling and halving.
const ONE_BY_ONE: i128 = 32;

/// Fixes a quantity that is at least `low`. `at_most` gives the condition that it does not exceed a limit.
pub fn search(
    cx: Cx<'_>,
    kind: BranchKind,
    low: i128,
    value: i128,
    at_most: impl Fn(&mut Arena, i128) -> Term,
) {
    let ask = |limit| facts::branch(cx, kind, value <= limit, |arena| at_most(arena, limit));
    if (low..low + ONE_BY_ONE).any(ask) {
        return;
    }
    let (mut low, mut width) = (low + ONE_BY_ONE, ONE_BY_ONE);
    while !ask(low + width - 1) {
        (low, width) = (low + width, width * 2);
    }
    while width > 1 {
        width /= 2;
        if !ask(low + width - 1) {
            low += width;
        }
    }
}

/// Fixes an integer term, trying the values nearest to zero first.
pub fn pin_term(cx: Cx<'_>, kind: BranchKind, term: Term, value: i64) {
    let known = facts::interval(cx, term);
    if known.fixed().is_some() {
        return;
    }
    if facts::branch(cx, kind, value >= 0, |arena| arena.at_least(term, 0)) {
        let low = known.low.unwrap_or(0).max(0);
        search(cx, kind, low.into(), value.into(), |arena, limit| arena.at_most(term, limit));
    } else {
        let high = i128::from(known.high.unwrap_or(-1).min(-1));
        search(cx, kind, -high, -i128::from(value), |arena, limit| arena.at_least(term, -limit));
    }
}

/// The term of a tagged integer that can still take several values.
pub fn open_int<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Term> {
    cx.symbolic_int(object).filter(|&term| facts::interval(cx, term).fixed().is_none())
}

/// Fixes the object, if it is a tagged integer.
pub fn pin_int<'py>(cx: Cx<'py>, object: &Obj<'py>) {
    match (open_int(cx, object), small_int(object)) {
        (Some(term), Some(value)) => pin_term(cx, BranchKind::Size, term, value),
        (Some(_), None) => cx.pin(object, "a huge count"),
        (None, _) => {}
    }
}

/// Fixes a tagged integer of which all values up to `low` mean the same, and so do all from `high` on.
pub fn pin_between<'py>(cx: Cx<'py>, object: &Obj<'py>, low: i64, high: i64) {
    let (Some(term), Some(value)) = (open_int(cx, object), big_int(object)) else { return };
    let is_outside =
        facts::branch(cx, BranchKind::Model, value >= high.into(), |arena| arena.at_least(term, high))
            || facts::branch(cx, BranchKind::Model, value <= low.into(), |arena| arena.at_most(term, low));
    if let Some(value) = small_int(object).filter(|_| !is_outside) {
        pin_term(cx, BranchKind::Model, term, value);
    }
}

/// Keeps a tagged integer within a machine word, or outside. Says whether it fits.
pub fn assume_word<'py>(cx: Cx<'py>, object: &Obj<'py>) -> bool {
    let Some(term) = open_int(cx, object) else { return true };
    cx.limit(cx.terms(|arena| arena.between(term, i64::MIN, i64::MAX)), small_int(object).is_some())
}
