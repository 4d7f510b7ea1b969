//! Chooses few, small cases that hold all the coverage.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Instant;

use super::shrink::fair_share;
use crate::Error;
use crate::inputs::Space;
use crate::ledger::{Goal, goals_of};
use crate::run::{Quality, Run};
use crate::search::Search;

/// A case of the suite.
pub(crate) struct Member {
    pub run: Rc<Run>,
    pub goals: BTreeSet<Goal>,
    /// The goals that it may be kept for. Its earlier calls meet others in passing, and need not go on doing so.
    purposes: BTreeSet<Goal>,
}

/// The goals worth a test, each with the best run that the search found for it.
pub(super) struct Wanted(BTreeMap<Goal, Rc<Run>>);

impl Wanted {
    /// A goal counts only for a run that makes as good a test as its best one.
    pub fn member(&self, space: &Space, run: Rc<Run>) -> Member {
        let kind =
            |run: &Run| (run.quality(), run.guesses.is_ill_typed, run.is_roundabout, run.guesses.has_cycle);
        let goals: BTreeSet<Goal> = goals_of(&run)
            .filter(|goal| self.0.get(goal).is_some_and(|best| kind(&run) <= kind(best)))
            .collect();
        let purposes = goals
            .iter()
            .copied()
            .filter(|goal| goal.is_own(space, &run) || !goal.is_own(space, &self.0[goal]))
            .collect();
        Member { run, goals, purposes }
    }

    fn runs(&self) -> Vec<Rc<Run>> {
        let mut seen = BTreeSet::new();
        self.0.values().filter(|run| seen.insert(Rc::as_ptr(run))).cloned().collect()
    }
}

impl Search<'_> {
    /// The suite, most valuable case first. The suspects become tests anyway, so what they reach needs no other.
    pub fn select(
        &mut self,
        suspects: &[Rc<Run>],
        shrinking_ends: Option<Instant>,
    ) -> Result<Vec<Member>, Error> {
        self.run_prefixes()?;
        let wanted = Wanted(self.ledger.goals(&self.space));
        let mut left: BTreeSet<Goal> = wanted.0.keys().copied().collect();
        for suspect in suspects.iter().filter(|run| run.quality() == Quality::Bug) {
            left = &left - &wanted.member(&self.space, suspect.clone()).goals;
        }
        let needed = left.clone();
        let pool: Vec<Member> =
            wanted.runs().into_iter().map(|run| wanted.member(&self.space, run)).collect();

        let mut members = Vec::new();
        while let Some((run, duties)) = best_of(&pool, &left) {
            let waiting = pool.iter().filter(|member| !member.purposes.is_disjoint(&left)).count();
            let (watch, until) = (self.watch_for(&run), fair_share(shrinking_ends, waiting));
            let shrunk = self.shrink(run, &watch, until, &mut |_, run| {
                Ok(goals_of(run).filter(|goal| duties.contains(goal)).count() == duties.len())
            })?;
            let member = wanted.member(&self.space, shrunk);
            left.retain(|goal| !member.goals.contains(goal) && !duties.contains(goal));
            members.push(member);
        }
        self.add_sensitive(&mut members, &wanted)?;
        drop_redundant(&mut members, &needed);
        Ok(members)
    }

    /// Where only an earlier call of a case meets a goal, the case that ends with that call is the test for it.
    fn run_prefixes(&mut self) -> Result<(), Error> {
        let mut borrowed = self.ledger.goals(&self.space);
        borrowed.retain(|goal, run| !goal.is_own(&self.space, run));
        for run in Wanted(borrowed).runs() {
            for end in 1..run.case.calls.len() {
                let Some(target) = self.space.target_of(run.case.calls[end - 1].callee) else { continue };
                let mut prefix = run.case.clone();
                self.space.keep_calls(&mut prefix, end);
                for shorter in self.probe(target, vec![prefix], &self.watch_for(&run))? {
                    self.ledger.record(&self.space, &Rc::new(shorter));
                }
            }
        }
        Ok(())
    }
}

/// The run that serves the most goals that are left, and those goals.
fn best_of(pool: &[Member], left: &BTreeSet<Goal>) -> Option<(Rc<Run>, BTreeSet<Goal>)> {
    let worth = |member: &Member| member.purposes.intersection(left).count();
    let best = pool.iter().max_by_key(|member| (worth(member), Reverse(member.run.standing())))?;
    (worth(best) > 0).then(|| (best.run.clone(), best.purposes.intersection(left).copied().collect()))
}

/// Drops each member whose goals the others meet too, the least useful first.
fn drop_redundant(members: &mut Vec<Member>, needed: &BTreeSet<Goal>) {
    let mut holders: BTreeMap<Goal, usize> = BTreeMap::new();
    for goal in members.iter().flat_map(|member| &member.goals) {
        *holders.entry(*goal).or_default() += 1;
    }
    let mut order: Vec<usize> = (0..members.len()).collect();
    order.sort_by_key(|&index| (members[index].goals.len(), Reverse(members[index].run.standing())));
    let mut is_kept = vec![true; members.len()];
    for index in order {
        let goals = &members[index].goals;
        let is_needed = |goal: &Goal| needed.contains(goal) || matches!(goal, Goal::Notice(_));
        if goals.iter().all(|goal| !is_needed(goal) || holders[goal] > 1) {
            is_kept[index] = false;
            goals.iter().for_each(|goal| *holders.entry(*goal).or_default() -= 1);
        }
    }
    let mut is_kept = is_kept.into_iter();
    members.retain(|_| is_kept.next().unwrap_or(true));
}
