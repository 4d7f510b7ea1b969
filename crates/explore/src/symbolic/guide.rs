//! The strategy that rules guide: the edge that leaves a monitor nearest to a violation goes first.
//!
//! An edge's distance is that of the monitor where the edge starts, moved on by the event that has followed the
//! same branch in other runs. A monitor cannot see what the code counts, so each lap of a cycle is a place of its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use pathcomb_model::{BranchKind, FindingKind, Move, SiteId, Step, Trace};
use pathcomb_rules::{Rule, Rules};
use rustc_hash::FxHashMap;

use super::Context;
use super::frontier::{Aim, Opening};
use super::priority::RANDOM_SHARE;
use super::tree::{EdgeId, Tree};

/// Stands for the distance from a state that no events can take to a violation.
const FAR: f64 = 1e6;
/// An event that came more branches after one than this is not laid to it.
const MAX_GAP: u32 = 3;
/// What each branch between an edge and its event adds to the distance.
const GAP_WEIGHT: f64 = 0.4;
/// What each doubling of a group's tries adds.
const TRY_WEIGHT: f64 = 1.5;
/// What each lap adds.
const LAP_WEIGHT: f64 = 0.3;
const MAX_LAPS: u32 = 16;

pub(super) struct Guide {
    rules: Arc<Rules>,
    /// One for each rule, so that a shallow rule cannot starve a deep one.
    leads: Vec<Leads>,
}

#[derive(Default)]
struct Leads {
    groups: Vec<Group>,
    index: FxHashMap<(Aim, Position), usize>,
    /// For each aim that a run has taken, the methods whose event came next, each with the least gap.
    sequels: FxHashMap<Aim, BTreeMap<u32, u32>>,
}

/// How far a monitor has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Position {
    state: u32,
    /// The call that led there.
    site: Option<SiteId>,
    /// How often that call had led there before.
    laps: u32,
}

/// The edges with one aim, at which a monitor is in one position.
struct Group {
    aim: Aim,
    position: Position,
    /// Since the shallowest of all its edges was added. The shortest way to a position has the fewest detours.
    tries: u32,
    least_depth: u32,
    edges: BinaryHeap<(Reverse<u32>, EdgeId)>,
}

impl Guide {
    pub fn new(rules: Arc<Rules>) -> Guide {
        Guide { leads: rules.all().iter().map(|_| Leads::default()).collect(), rules }
    }

    pub fn add(&mut self, openings: &[Opening], trace: &Trace) {
        for (index, (rule, leads)) in self.rules.all().iter().zip(&mut self.leads).enumerate() {
            let moves: Vec<&Move> =
                trace.monitoring.moves.iter().filter(|it| it.rule as usize == index).collect();
            leads.learn(&trace.steps, &moves);
            leads.add(rule, openings, &moves);
        }
    }

    pub fn next(&mut self, tree: &Tree, context: &mut Context<'_>) -> Option<EdgeId> {
        let is_watched =
            |index: &usize| self.leads[*index].sequels.values().any(|methods| !methods.is_empty());
        let watched: Vec<usize> = (0..self.leads.len()).filter(is_watched).collect();
        let index = context.rng.choice(watched).unwrap_or(0);
        let (rule, Leads { groups, sequels, .. }) = (&self.rules.all()[index], &mut self.leads[index]);
        for group in groups.iter_mut() {
            while group.edges.peek().is_some_and(|&(_, edge)| !tree.is_open(edge)) {
                group.edges.pop();
            }
        }
        // Among equals the newest goes first.
        let live: Vec<&mut Group> = groups.iter_mut().rev().filter(|group| !group.edges.is_empty()).collect();
        let group = if context.rng.u8(..RANDOM_SHARE) == 0 {
            context.rng.choice(live)
        } else {
            let costs =
                live.into_iter().map(|group| (group.cost(rule, sequels.get(&group.aim), context), group));
            costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, group)| group)
        }?;
        group.tries += 1;
        group.edges.pop().map(|(_, edge)| edge)
    }
}

impl Leads {
    fn learn(&mut self, steps: &[Step], moves: &[&Move]) {
        for (index, step) in steps.iter().enumerate() {
            let Step::Branch(branch) = step else { continue };
            let methods = self
                .sequels
                .entry(Aim { site: branch.site, kind: branch.kind, side: branch.taken })
                .or_default();
            let Some(next) = moves.get(moves.partition_point(|it| it.step as usize <= index)) else {
                continue;
            };
            let between = steps.iter().take(next.step as usize).skip(index + 1);
            let decisions =
                between.filter(|step| matches!(step, Step::Branch(it) if it.kind == BranchKind::Code));
            let gap = decisions.take(MAX_GAP as usize + 1).count() as u32;
            if gap <= MAX_GAP {
                let least = methods.entry(next.method).or_insert(gap);
                *least = gap.min(*least);
            }
        }
    }

    fn add(&mut self, rule: &Rule, openings: &[Opening], moves: &[&Move]) {
        let mut moves = moves.iter().peekable();
        let mut positions: BTreeMap<u64, Position> = BTreeMap::new();
        let mut visits: FxHashMap<(u64, u32, SiteId), u32> = FxHashMap::default();
        for opening in openings {
            while let Some(taken) = moves.next_if(|it| it.step as usize <= opening.step.unwrap_or(0)) {
                let Some(state) = taken.state else { continue };
                let count = visits.entry((taken.object, state, taken.site)).or_default();
                let laps = std::mem::replace(count, MAX_LAPS.min(*count + 1));
                positions.insert(taken.object, Position { state, site: Some(taken.site), laps });
            }
            let nearest = positions.values().min_by_key(|it| rule.distance(it.state).unwrap_or(u32::MAX));
            let (aim, position) = (opening.aim, nearest.copied().unwrap_or_default());
            let index = *self.index.entry((aim, position)).or_insert_with(|| {
                let edges = BinaryHeap::new();
                self.groups.push(Group { aim, position, tries: 0, least_depth: u32::MAX, edges });
                self.groups.len() - 1
            });
            let group = &mut self.groups[index];
            if opening.depth < group.least_depth {
                (group.tries, group.least_depth) = (0, opening.depth);
            }
            group.edges.push((Reverse(opening.depth), opening.edge));
        }
    }
}

impl Group {
    fn cost(&self, rule: &Rule, sequels: Option<&BTreeMap<u32, u32>>, context: &Context<'_>) -> f64 {
        let distance =
            |state: Option<u32>| state.map_or(0.0, |state| rule.distance(state).map_or(FAR, f64::from));
        let here = distance(Some(self.position.state));
        let after = |(&method, &gap): (&u32, &u32)| {
            let ends = rule.successors(self.position.state, method).into_iter().map(distance);
            ends.fold(FAR, f64::min) + GAP_WEIGHT * f64::from(gap)
        };
        let expected = match (self.aim.kind, self.aim.side, sequels) {
            (BranchKind::Check(FindingKind::Rule), false, _) if (context.is_unreached)(self.aim) => 0.0,
            (BranchKind::Check(_), false, _) => here + 2.0,
            // Code that no run has seen may hold any call.
            (_, _, None) => here - 1.0,
            (_, _, Some(methods)) => methods.iter().map(after).reduce(f64::min).unwrap_or(here + 1.0),
        };
        expected + LAP_WEIGHT * f64::from(self.position.laps) + TRY_WEIGHT * f64::from(1 + self.tries).log2()
    }
}
