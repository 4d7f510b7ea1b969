//! Conditions split into conjuncts, with what is worth knowing about each worked out once.

use std::ops::Range;
use std::sync::Arc;

use pathcomb_term::{Arena, Op, Sort, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::atoms::{Membership, Order};
use crate::preimage::Preimages;
use crate::ranges::Ranges;
use crate::tables::Tables;
use crate::variables::{SetId, Variables};

/// The number of a [`Condition`]. A condition and its negation differ in the lowest bit.
pub type Id = usize;

pub struct Condition {
    pub term: Term,
    pub hash: u64,
    pub variables: SetId,
    pub membership: Option<Arc<Membership>>,
    pub order: Option<Order>,
    /// If it is a disjunction, the conjuncts of its negation.
    refuters: Option<Range<usize>>,
}

#[derive(Default)]
pub struct Conditions {
    pub variables: Variables,
    pub tables: Tables,
    pub preimages: Preimages,
    conditions: Vec<Condition>,
    ids: FxHashMap<Term, Id>,
    /// Where in `conjuncts` each term that has been split has its own.
    splits: FxHashMap<Term, Range<usize>>,
    conjuncts: Vec<Id>,
    memberships: FxHashMap<Term, Option<Arc<Membership>>>,
}

impl std::ops::Index<Id> for Conditions {
    type Output = Condition;

    fn index(&self, id: Id) -> &Condition {
        &self.conditions[id]
    }
}

impl Conditions {
    /// The conditions that together mean the same as the term.
    pub fn split(&mut self, arena: &mut Arena, term: Term) -> &[Id] {
        let range = match self.splits.get(&term) {
            Some(range) => range.clone(),
            None => {
                let range = self.add_conjuncts(arena, term);
                for index in range.clone() {
                    let id = self.conjuncts[index];
                    let opposite = self[id ^ 1].term;
                    if self[id].refuters.is_none() && conjoined(arena, opposite).is_some() {
                        self.conditions[id].refuters = Some(self.add_conjuncts(arena, opposite));
                    }
                }
                self.splits.insert(term, range.clone());
                range
            }
        };
        &self.conjuncts[range]
    }

    /// Conditions that together contradict a disjunction that came from [`Conditions::split`].
    pub fn refuters(&self, id: Id) -> Option<&[Id]> {
        self[id].refuters.clone().map(|range| &self.conjuncts[range])
    }

    /// About how many bytes they take, with what the slicer keeps for each.
    pub fn footprint(&self) -> usize {
        200 * self.conditions.len()
            + 120 * (self.memberships.len() + self.preimages.count())
            + size_of::<Id>() * self.conjuncts.len()
            + self.tables.footprint()
    }

    fn add_conjuncts(&mut self, arena: &mut Arena, root: Term) -> Range<usize> {
        let start = self.conjuncts.len();
        let mut seen = FxHashSet::default();
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            if term == Term::TRUE || !seen.insert(term) {
                continue;
            }
            match conjoined(arena, term) {
                Some((operands, holds)) => {
                    pending.extend(operands.iter().rev().map(|&operand| arena.literal(operand, holds)));
                }
                None => {
                    let id = self.id(arena, term);
                    self.conjuncts.push(id);
                }
            }
        }
        start..self.conjuncts.len()
    }

    fn id(&mut self, arena: &mut Arena, term: Term) -> Id {
        if !self.ids.contains_key(&term) {
            for term in [term, arena.not(term)] {
                arena.span(term);
                self.ids.insert(term, self.conditions.len());
                let variables = self.variables.of(arena, term);
                let membership = self.best_membership(arena, term, variables);
                let (hash, order) = (arena.hash(term), Order::of(arena, term));
                self.conditions.push(Condition { term, hash, variables, membership, order, refuters: None });
            }
        }
        self.ids[&term]
    }

    /// One whose subject is a variable says the most.
    fn best_membership(
        &mut self,
        arena: &mut Arena,
        term: Term,
        variables: SetId,
    ) -> Option<Arc<Membership>> {
        let written = self.membership(arena, term);
        if written.as_ref().is_some_and(|it| arena.operands(it.subject).is_empty()) {
            return written;
        }
        let mut members = self.variables.members(variables);
        match (members.next(), members.next()) {
            (Some((var, Sort::Int)), None) if !self.variables.has_homonyms() => {
                let listed = self.tables.membership(arena, term, var).map(Arc::new);
                listed.or_else(|| self.preimages.of(arena, term)).or(written)
            }
            _ => written,
        }
    }

    fn membership(&mut self, arena: &Arena, root: Term) -> Option<Arc<Membership>> {
        let mut pending = vec![(root, false)];
        while let Some((term, expanded)) = pending.pop() {
            if self.memberships.contains_key(&term) {
                continue;
            }
            let membership = match arena.as_apply(term) {
                Some((Op::Not | Op::And | Op::Or, operands)) if !expanded => {
                    pending.push((term, true));
                    pending.extend(operands.iter().map(|&operand| (operand, false)));
                    continue;
                }
                Some((op @ (Op::Not | Op::And | Op::Or), operands)) => self.combine(op, operands),
                _ => Membership::of(arena, term),
            };
            self.memberships.insert(term, membership.map(Arc::new));
        }
        self.memberships[&root].clone()
    }

    fn combine(&self, op: Op, operands: &[Term]) -> Option<Membership> {
        let subject = self.memberships[operands.first()?].as_ref()?.subject;
        let mut common = Ranges::all();
        for operand in operands {
            let part = self.memberships[operand].as_ref().filter(|part| part.subject == subject)?;
            common = match op {
                Op::And => common.intersection(&part.ranges),
                _ => common.intersection(&part.ranges.complement()),
            };
        }
        Some(Membership { subject, ranges: if op == Op::Or { common.complement() } else { common } })
    }
}

/// The operands of a conjunction, and whether it needs them to be true or to be false.
fn conjoined(arena: &Arena, term: Term) -> Option<(Vec<Term>, bool)> {
    match arena.as_apply(term)? {
        (Op::And, operands) => Some((operands.to_vec(), true)),
        (Op::Not, &[inner]) => match arena.as_apply(inner)? {
            (Op::Or, operands) => Some((operands.to_vec(), false)),
            _ => None,
        },
        _ => None,
    }
}
