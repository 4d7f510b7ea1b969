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
        let mut needed: BTreeSet<Goal> = wanted.0.keys().copied().collect();
        for suspect in suspects.iter().filter(|run| run.quality() == Quality::Bug) {
            wanted.member(&self.space, suspect.clone()).goals.iter().for_each(|goal| _ = needed.remove(goal));
        }
        let candidates = wanted.runs().into_iter().map(|run| wanted.member(&self.space, run)).collect();
        let mut pool = Pool::new(candidates, &needed);

        let mut members = Vec::new();
        while let Some((run, duties)) = pool.best() {
            let (watch, until) = (self.watch_for(&run), fair_share(shrinking_ends, pool.ranking.len()));
            let shrunk = self.shrink(run, &watch, until, &mut |_, run| {
                Ok(goals_of(run).filter(|goal| duties.contains(goal)).count() == duties.len())
            })?;
            let member = wanted.member(&self.space, shrunk);
            member.goals.union(&duties).for_each(|&goal| pool.meet(goal));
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

/// The number of goals that a candidate would serve, its standing and its index.
type Rank = (usize, Reverse<(Quality, u64)>, usize);

/// The candidates for a suite, ranked by the goals that are left.
struct Pool {
    /// The purposes of each are those that are left.
    candidates: Vec<(Member, Rank)>,
    /// For each goal that is left, the candidates that may be kept for it.
    servers: BTreeMap<Goal, Vec<usize>>,
    /// Of those that still serve a goal.
    ranking: BTreeSet<Rank>,
}

impl Pool {
    fn new(members: Vec<Member>, left: &BTreeSet<Goal>) -> Pool {
        let mut pool = Pool { candidates: Vec::new(), servers: BTreeMap::new(), ranking: BTreeSet::new() };
        for (index, mut member) in members.into_iter().enumerate() {
            member.purposes.retain(|goal| left.contains(goal));
            member.purposes.iter().for_each(|&goal| pool.servers.entry(goal).or_default().push(index));
            let rank = (member.purposes.len(), Reverse(member.run.standing()), index);
            pool.ranking.extend((rank.0 > 0).then_some(rank));
            pool.candidates.push((member, rank));
        }
        pool
    }

    /// The run that serves the most goals that are left, and those goals.
    fn best(&self) -> Option<(Rc<Run>, BTreeSet<Goal>)> {
        let (best, _) = &self.candidates[self.ranking.last()?.2];
        Some((best.run.clone(), best.purposes.clone()))
    }

    fn meet(&mut self, goal: Goal) {
        for index in self.servers.remove(&goal).unwrap_or_default() {
            let (member, rank) = &mut self.candidates[index];
            member.purposes.remove(&goal);
            self.ranking.remove(rank);
            rank.0 -= 1;
            self.ranking.extend((rank.0 > 0).then_some(*rank));
        }
    }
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
