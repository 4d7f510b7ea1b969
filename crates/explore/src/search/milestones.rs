//! What runs have made the monitors do. A run that does more is built on, as one that covers more is.

use std::collections::BTreeMap;
use std::rc::Rc;

use pathcomb_model::{Move, SiteId};
use pathcomb_rules::Rules;
use rustc_hash::FxHashSet;

use super::Search;
use crate::corpus::Novelty;
use crate::run::{Quality, Run};

#[derive(Default)]
pub(super) struct Milestones {
    /// A rule and a state, and whether a run was in it before its last call, where another call can be put.
    states: FxHashSet<(u32, u32, bool)>,
    /// A target, a rule, a state, a method, and the site of its call.
    moves: FxHashSet<(usize, u32, u32, u32, SiteId)>,
    /// By target, rule and site, the violations that count once the target is seen to take fresh objects.
    doubted: BTreeMap<(usize, u32, SiteId), Rc<Run>>,
}

impl Search<'_> {
    /// Says how new a run is to the monitors.
    pub(super) fn mark_milestones(&mut self, run: &Rc<Run>) -> Novelty {
        let mut novelty = Novelty::None;
        for taken in run.moves.iter().filter(|_| !run.guesses.is_ill_typed) {
            let Move { rule, from, method, site, state, .. } = *taken;
            self.targets[run.target].is_watched |= !taken.is_assumed;
            if self.milestones.moves.insert((run.target, rule, from, method, site)) {
                novelty = novelty.max(Novelty::NewToTarget);
            }
            if state.is_some_and(|state| self.milestones.states.insert((rule, state, is_early(run, taken)))) {
                novelty = Novelty::NewToFile;
            }
            if taken.is_first_use && run.quality() == Quality::Clean && !is_early(run, taken) {
                self.trust_fresh_objects(run.target, rule);
            }
        }
        if let Some((rule, last)) = run.doubted_rule.zip(run.moves.last()) {
            let best =
                self.milestones.doubted.entry((run.target, rule, last.site)).or_insert_with(|| run.clone());
            if run.standing().1 < best.standing().1 {
                *best = run.clone();
            }
        }
        novelty
    }

    fn trust_fresh_objects(&mut self, target: usize, rule: u32) {
        if self.space.fresh_uses.insert((target, rule)) {
            for (_, run) in
                self.milestones.doubted.range((target, rule, SiteId(0))..=(target, rule, SiteId::NONE))
            {
                run.reassess(&self.space);
                self.ledger.record(&self.space, run);
            }
        }
    }
}

fn is_early(run: &Run, taken: &Move) -> bool {
    taken.call as usize + 1 < run.case.calls.len()
}

/// Greater the nearer to a violation the calls before the last have brought a monitor.
pub(super) fn readiness(rules: &Rules, run: &Run) -> u32 {
    let mut states = BTreeMap::new();
    for taken in run.moves.iter().filter(|taken| is_early(run, taken)) {
        states.insert((taken.rule, taken.object), taken.state);
    }
    let gain = |((rule, _), state): ((u32, u64), Option<u32>)| {
        let rule = rules.all().get(rule as usize)?;
        Some(rule.distance(0)?.saturating_sub(rule.distance(state?)?))
    };
    states.into_iter().filter_map(gain).max().unwrap_or(0)
}
