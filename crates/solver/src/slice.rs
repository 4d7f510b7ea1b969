//! From a query to the few conditions that need solving.

use std::hash::BuildHasher;

use num_traits::{Signed, ToPrimitive};
use pathcomb_term::{Arena, Assignment, Const, Evaluator, Node, Sort, Term, Var, mix};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Query;
use crate::atoms::Relation;
use crate::circuit::Circuit;
use crate::conditions::{Condition, Conditions, Id};
use crate::fast::intervals::Intervals;
use crate::variables::{SetId, VarSet};

/// The conditions that the parent's values break, and all that share variables with them.
#[derive(Clone)]
pub struct Slice {
    /// In the order of the path.
    pub members: Vec<Id>,
    pub broken: Vec<Id>,
}

impl Slice {
    /// The members that have no variables but those of the broken ones.
    pub fn nearest(&self, conditions: &Conditions) -> Vec<Id> {
        let variables = |id: Id| conditions.variables.set(conditions[id].variables);
        let mut near = VarSet::default();
        for &id in &self.broken {
            near.absorb(variables(id));
        }
        self.members.iter().copied().filter(|&id| variables(id).is_subset(&near)).collect()
    }

    /// The members that do not hold after some changes to the parent's values, which mend the broken ones.
    pub fn broken_by(
        &self,
        arena: &Arena,
        conditions: &Conditions,
        parent: &Assignment,
        changes: &Assignment,
    ) -> Vec<Id> {
        let changed = conditions.variables.set_of(changes.keys().copied());
        let is_touched = |id: &Id| conditions.variables.set(conditions[*id].variables).intersects(&changed);
        let mut touched: Vec<Id> = self.members.iter().copied().filter(is_touched).collect();
        let terms: Vec<Term> = touched.iter().map(|&id| conditions[id].term).collect();
        let mut circuit = Circuit::new(arena, &terms, parent);
        circuit.load(changes);
        touched.retain(|&id| !circuit.holds(conditions[id].term));
        touched
    }

    /// Drops the bounds and orders that tighter ones imply, of which a loop leaves one for each turn.
    pub fn drop_implied(&mut self, conditions: &Conditions, intervals: &Intervals) {
        let mut widest_gaps: FxHashMap<(Term, Term), i128> = FxHashMap::default();
        let bound = |id: Id| conditions[id].order.filter(|order| order.relation == Relation::AtLeast);
        for order in self.members.iter().filter_map(|&id| bound(id)) {
            let widest = widest_gaps.entry((order.lower, order.upper)).or_insert(order.gap);
            *widest = order.gap.max(*widest);
        }
        let mut broken = self.broken.iter().peekable();
        self.members.retain(|&id| {
            let allowed = conditions[id].membership.as_ref().and_then(|it| intervals.get(it.subject));
            broken.next_if_eq(&&id).is_some()
                || match (allowed, bound(id)) {
                    // A condition of both kinds stays if either needs it.
                    (Some(allowed), _) if allowed.reasons().any(|reason| reason == id) => true,
                    (_, Some(order)) => widest_gaps[&(order.lower, order.upper)] == order.gap,
                    (allowed, None) => allowed.is_none(),
                }
        });
    }
}

/// What is known of one condition.
#[derive(Clone, Copy)]
struct Mark {
    /// The last query that had it, and the member of that query that it came from.
    query: u64,
    source: Term,
    /// A hash of values of its variables under which it is known to hold.
    holds_under: Option<u64>,
}

#[derive(Default)]
pub struct Slicer {
    /// The number of the current query, from 1.
    query: u64,
    marks: Vec<Mark>,
    /// For each set of variables, a query and the hash of its parent's values for them.
    fingerprints: Vec<(u64, Option<u64>)>,
}

impl Slicer {
    /// The distinct conjuncts of a new query, or some that plainly contradict each other.
    pub fn normalise(
        &mut self,
        arena: &mut Arena,
        conditions: &mut Conditions,
        query: &Query<'_>,
    ) -> Result<Vec<Id>, Vec<Id>> {
        self.query += 1;
        let mut distinct = Vec::with_capacity(query.path.len() + 1);
        for &source in query.path.iter().chain([&query.goal]) {
            for &id in conditions.split(arena, source) {
                if self.marks.len() <= id | 1 {
                    self.marks.resize((id | 1) + 1, Mark { query: 0, source, holds_under: None });
                }
                if !self.has(id) {
                    (self.marks[id].query, self.marks[id].source) = (self.query, source);
                    distinct.push(id);
                }
            }
        }
        for &id in distinct.iter().rev() {
            if conditions[id].term == Term::FALSE {
                return Err(vec![id]);
            }
            if self.has(id ^ 1) {
                return Err(vec![id ^ 1, id]);
            }
            if let Some(refuters) = conditions.refuters(id).filter(|all| all.iter().all(|&id| self.has(id))) {
                return Err([refuters, &[id]].concat());
            }
        }
        Ok(distinct)
    }

    /// Whether the current query has this condition.
    pub fn has(&self, id: Id) -> bool {
        self.marks.get(id).is_some_and(|mark| mark.query == self.query)
    }

    /// The members of the current query that these conditions came from.
    pub fn sources(&self, ids: &[Id]) -> Vec<Term> {
        let mut sources: Vec<Term> = ids.iter().map(|&id| self.marks[id].source).collect();
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    pub fn slice(
        &mut self,
        arena: &Arena,
        conditions: &Conditions,
        all: &[Id],
        parent: &Assignment,
    ) -> Slice {
        self.fingerprints.resize(conditions.variables.set_count(), (0, None));
        let variables = |id: Id| conditions.variables.set(conditions[id].variables);
        let mut evaluator = Evaluator::new(parent);
        let mut cone = VarSet::default();
        let mut broken = Vec::new();
        let mut taken = vec![false; all.len()];
        for (&id, taken) in all.iter().zip(&mut taken) {
            let fingerprint = self.fingerprint(conditions, conditions[id].variables, parent);
            let mark = &mut self.marks[id];
            if fingerprint.is_some()
                && (mark.holds_under == fingerprint
                    || holds_plainly(arena, &conditions[id], parent)
                        .unwrap_or_else(|| evaluator.holds(arena, conditions[id].term)))
            {
                mark.holds_under = fingerprint;
            } else {
                cone.absorb(variables(id));
                broken.push(id);
                *taken = true;
            }
        }
        // Sweeps go back and forth, so a chain of conditions is followed in one or two.
        for sweep in 0.. {
            let mut grew = false;
            for step in 0..all.len() {
                let index = if sweep % 2 == 0 { all.len() - 1 - step } else { step };
                if !taken[index] && cone.intersects(variables(all[index])) {
                    taken[index] = true;
                    grew |= cone.absorb(variables(all[index]));
                }
            }
            if !grew {
                break;
            }
        }
        let members = all.iter().zip(taken).filter_map(|(&id, taken)| taken.then_some(id)).collect();
        Slice { members, broken }
    }

    /// A hash of the parent's values for a set of variables, unless one is outside its domain.
    fn fingerprint(&mut self, conditions: &Conditions, set: SetId, parent: &Assignment) -> Option<u64> {
        let (query, fingerprint) = &mut self.fingerprints[set as usize];
        if *query != self.query {
            *query = self.query;
            *fingerprint = conditions.variables.members(set).try_fold(0, |hash, (var, _)| {
                let value = parent.get(&var);
                value
                    .is_none_or(|value| in_domain(var, value))
                    .then(|| mix(hash, FxBuildHasher.hash_one(value)))
            });
        }
        *fingerprint
    }
}

/// Whether a condition holds, if it only compares integer variables.
fn holds_plainly(arena: &Arena, condition: &Condition, parent: &Assignment) -> Option<bool> {
    let number = |term| match *arena.node(term) {
        Node::Var(var, Sort::Int) => match parent.get(&var) {
            Some(value) => value.as_i64().map(i128::from),
            None => Some(var.domain().simplest().into()),
        },
        _ => None,
    };
    if let Some(membership) = &condition.membership {
        return Some(membership.ranges.contains(number(membership.subject)?));
    }
    let order = condition.order?;
    let excess = number(order.upper)? - number(order.lower)? - order.gap;
    Some(match order.relation {
        Relation::AtLeast => excess >= 0,
        Relation::Equal => excess == 0,
        Relation::Unequal => excess != 0,
    })
}

/// The value that a variable has under an assignment.
pub fn value_of(assignment: &Assignment, var: Var, sort: Sort) -> Const {
    let assigned = assignment.get(&var).filter(|value| value.sort() == sort);
    assigned.cloned().unwrap_or_else(|| var.default_value(sort))
}

pub fn in_domain(var: Var, value: &Const) -> bool {
    let Const::Int(value) = value else { return true };
    let (low, high) = var.domain().range();
    let value = value.to_i128().unwrap_or(if value.is_negative() { i128::MIN } else { i128::MAX });
    low.is_none_or(|low| value >= low) && high.is_none_or(|high| value <= high)
}
