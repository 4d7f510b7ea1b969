//! Conditions that each compare one term with constants.

use pathcomb_term::{Arena, Assignment, Const, Node, Sort, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::atoms::extent;
use crate::conditions::{Conditions, Id};
use crate::ranges::{Ranges, finite};
use crate::simplicity::simplest;
use crate::slice::{Slice, value_of};

/// Past this size a core is not made smaller.
const MAX_MINIMISED: usize = 8;

/// The values that a term is allowed, and the conditions that say so.
pub struct Allowed {
    pub ranges: Ranges,
    lower: Option<Id>,
    upper: Option<Id>,
    gaps: SmallVec<[Id; 2]>,
}

impl Allowed {
    pub fn reasons(&self) -> impl Iterator<Item = Id> {
        self.lower.into_iter().chain(self.upper).chain(self.gaps.iter().copied())
    }

    fn restrict(&mut self, id: Id, ranges: &Ranges) {
        let spans = |(low, high), (least, most)| low <= least && most <= high;
        if !ranges.has_gaps()
            && ranges.hull().zip(self.ranges.hull()).is_some_and(|(new, old)| spans(new, old))
        {
            return;
        }
        let narrowed = self.ranges.intersection(ranges);
        if narrowed == self.ranges {
            return;
        }
        match (self.ranges.hull(), ranges.hull()) {
            // A plain bound supersedes the one before it.
            (Some(old), Some(new)) if !ranges.has_gaps() && narrowed.hull().is_some() => {
                self.lower = if new.0 > old.0 { Some(id) } else { self.lower };
                self.upper = if new.1 < old.1 { Some(id) } else { self.upper };
            }
            _ => self.gaps.push(id),
        }
        self.ranges = narrowed;
    }
}

/// What a slice allows each term that it compares with constants.
#[derive(Default)]
pub struct Intervals(FxHashMap<Term, Allowed>);

impl Intervals {
    /// Fails with a core if some term is left no value.
    pub fn new(arena: &Arena, conditions: &Conditions, members: &[Id]) -> Result<Intervals, Vec<Id>> {
        let mut intervals = Intervals::default();
        // The latest conditions tend to be the tightest, and then the earlier ones change nothing.
        for &id in members.iter().rev() {
            let Some(membership) = &conditions[id].membership else { continue };
            let allowed = intervals.0.entry(membership.subject).or_insert_with(|| Allowed {
                ranges: unconstrained(arena, membership.subject),
                lower: None,
                upper: None,
                gaps: SmallVec::new(),
            });
            allowed.restrict(id, &membership.ranges);
            if allowed.ranges.hull().is_none() {
                return Err(needed(
                    conditions,
                    unconstrained(arena, membership.subject),
                    allowed.reasons().collect(),
                ));
            }
        }
        Ok(intervals)
    }

    pub fn get(&self, term: Term) -> Option<&Allowed> {
        self.0.get(&term)
    }

    /// The values of an integer term that the conditions on it alone, and its domain, allow.
    pub fn ranges(&self, arena: &Arena, term: Term) -> Ranges {
        self.get(term).map_or_else(|| unconstrained(arena, term), |allowed| allowed.ranges.clone())
    }

    /// The changes that satisfy the slice, if it does nothing but compare variables with constants.
    pub fn solve(
        &self,
        arena: &Arena,
        conditions: &Conditions,
        slice: &Slice,
        parent: &Assignment,
    ) -> Option<Assignment> {
        if slice.members.iter().any(|&id| conditions[id].membership.is_none()) {
            return None;
        }
        let mut changes = Assignment::default();
        for (&term, allowed) in &self.0 {
            let Node::Var(var, Sort::Int) = *arena.node(term) else { return None };
            if !allowed.ranges.contains(finite(value_of(parent, var, Sort::Int).as_int()?)?) {
                changes.insert(var, Const::int(simplest(var, &allowed.ranges)?));
            }
        }
        Some(changes)
    }
}

/// Of memberships that together leave none of some values, a few that do.
fn needed(conditions: &Conditions, mut left: Ranges, mut candidates: Vec<Id>) -> Vec<Id> {
    let restricted = |ranges: &Ranges, id: Id| {
        conditions[id]
            .membership
            .as_ref()
            .map_or_else(|| ranges.clone(), |it| ranges.intersection(&it.ranges))
    };
    let mut core = Vec::new();
    while left.hull().is_some() || core.is_empty() {
        // The one that takes the last value away is needed, and none after it.
        let mut rest = left.clone();
        let last = candidates.iter().position(|&id| {
            rest = restricted(&rest, id);
            rest.hull().is_none()
        });
        let Some(last) = last.filter(|_| core.len() < MAX_MINIMISED) else {
            return [core, candidates].concat();
        };
        left = restricted(&left, candidates[last]);
        core.push(candidates[last]);
        candidates.truncate(last);
    }
    core
}

fn unconstrained(arena: &Arena, term: Term) -> Ranges {
    match arena.sort(term) {
        Sort::Int => Ranges::of_span(arena.known_span(term)),
        sort => extent(sort),
    }
}
