//! Refuting conditions by what they force: where all parts of a disjunction but one are ruled out, that one holds.
//!
//! Most queries about texts that have no solution fail in this way, as a test for `"WR"` does after one for `"W"`.

use std::collections::BTreeSet;

use pathcomb_term::{Arena, Op, Term};
use rustc_hash::FxHashMap;

use crate::conditions::{Conditions, Id};
use crate::ranges::Ranges;

const MAX_ROUNDS: usize = 4;
const MAX_DEPTH: u32 = 5;
/// In visits of terms.
const MAX_WORK: u64 = 20_000;

struct Contradiction;

struct Propagation<'a> {
    arena: &'a Arena,
    conditions: &'a mut Conditions,
    /// What is left of each variable.
    allowed: FxHashMap<Term, Ranges>,
    /// The values of the conditions that are on no single variable.
    truths: FxHashMap<Term, bool>,
    changes: u64,
    work: u64,
}

/// A core if there is one to be found in this way, and the work that was done.
pub fn refute(arena: &Arena, conditions: &mut Conditions, members: &[Id]) -> (Option<Vec<Id>>, u64) {
    let (allowed, truths) = Default::default();
    let mut propagation = Propagation { arena, conditions, allowed, truths, changes: 0, work: 0 };
    let core = propagation.culprits(members).map(|mut core| {
        // A smaller core serves more queries from the cache.
        let mut kept = 0;
        while kept < core.len() && propagation.work < MAX_WORK {
            match propagation.culprits(&[&core[..kept], &core[kept + 1..]].concat()) {
                Some(fewer) => {
                    kept = fewer.iter().filter(|id| core[..kept].contains(id)).count();
                    core = fewer;
                }
                None => kept += 1,
            }
        }
        core
    });
    (core, propagation.work)
}

impl Propagation<'_> {
    /// The members that had an effect on the way to a contradiction, in their order.
    fn culprits(&mut self, members: &[Id]) -> Option<Vec<Id>> {
        self.allowed.clear();
        self.truths.clear();
        let mut effective = BTreeSet::new();
        for _ in 0..MAX_ROUNDS {
            let at_first = self.changes;
            // The last is the goal, which is sure to matter.
            for (index, &id) in members.iter().enumerate().rev() {
                let before = self.changes;
                let outcome = self.require(self.conditions[id].term, true, MAX_DEPTH);
                effective.extend((outcome.is_err() || self.changes != before).then_some(index));
                if outcome.is_err() {
                    return Some(effective.into_iter().map(|index| members[index]).collect());
                }
            }
            if self.changes == at_first || self.work > MAX_WORK {
                break;
            }
        }
        None
    }

    /// The variable that a condition is on, those of its values that are left and give that truth, and whether they are
    /// fewer than were left.
    fn narrowed(&mut self, condition: Term, holds: bool) -> Option<(Term, Ranges, bool)> {
        let found = self.conditions.preimages.of(self.arena, condition)?;
        let span = || Ranges::of_span(self.arena.known_span(found.subject));
        let before = self.allowed.entry(found.subject).or_insert_with(span);
        let left = match holds {
            true => before.intersection(&found.ranges),
            false => before.intersection(&found.ranges.complement()),
        };
        let is_narrower = left != *before;
        Some((found.subject, left, is_narrower))
    }

    fn value(&mut self, condition: Term, depth: u32) -> Option<bool> {
        self.work += 1;
        if let Some((_, left, is_narrower)) = self.narrowed(condition, true) {
            return if left.is_empty() { Some(false) } else { (!is_narrower).then_some(true) };
        }
        if let Some(&known) = self.truths.get(&condition) {
            return Some(known);
        }
        match self.arena.as_apply(condition).filter(|_| self.work <= MAX_WORK)? {
            (Op::Not, &[inner]) => self.value(inner, depth).map(|holds| !holds),
            (op @ (Op::And | Op::Or), operands) if depth > 0 => {
                let (decisive, mut is_open) = (op == Op::Or, false);
                for &operand in operands {
                    match self.value(operand, depth - 1) {
                        Some(holds) if holds == decisive => return Some(decisive),
                        value => is_open |= value.is_none(),
                    }
                }
                (!is_open).then_some(!decisive)
            }
            _ => None,
        }
    }

    fn require(&mut self, condition: Term, holds: bool, depth: u32) -> Result<(), Contradiction> {
        self.work += 1;
        if let Some((subject, left, is_narrower)) = self.narrowed(condition, holds) {
            if left.is_empty() {
                return Err(Contradiction);
            }
            self.changes += u64::from(is_narrower);
            self.allowed.insert(subject, left);
            return Ok(());
        }
        match self.truths.insert(condition, holds) {
            Some(known) if known != holds => return Err(Contradiction),
            known => self.changes += u64::from(known.is_none()),
        }
        match self.arena.as_apply(condition).filter(|_| self.work <= MAX_WORK) {
            Some((Op::Not, &[inner])) => self.require(inner, !holds, depth),
            Some((op @ (Op::And | Op::Or), operands)) if depth > 0 && holds == (op == Op::And) => {
                operands.iter().try_for_each(|&operand| self.require(operand, holds, depth - 1))
            }
            Some((Op::And | Op::Or, operands)) if depth > 0 => {
                let mut possible = operands.iter().filter(|&&it| self.value(it, depth - 1) != Some(!holds));
                match (possible.next(), possible.next()) {
                    (None, _) => Err(Contradiction),
                    (Some(&only), None) => self.require(only, holds, depth - 1),
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }
}
