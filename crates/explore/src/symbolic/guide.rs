//! The strategy that rules guide: the edge that leaves a monitor nearest to a violation goes first.
//!
//! An edge's distance is that of the monitor where the edge starts, moved on by the event that has followed the
//! same branch in other runs. A monitor cannot see what the code counts, so its position includes the calls
//! that led there, and the laps of a cycle.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use pathcomb_model::{BranchKind, FindingKind, Move, SiteId, Step, Trace};
use pathcomb_rules::{Rule, Rules};
use pathcomb_term::mix;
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
/// What each earlier event adds.
const EVENT_WEIGHT: f64 = 0.3;
/// Past this many, new positions are told apart by their states alone.
const MAX_GROUPS: usize = 2_000;
const MAX_LAPS: u32 = 16;

pub(super) struct Guide {
    rules: Arc<Rules>,
    /// One for each rule, so that a shallow rule cannot starve a deep one.
    leads: Vec<Leads>,
}

#[derive(Default)]
struct Leads {
    /// Without and with the callers. The first gets deep sooner, and the second tells more histories apart.
    views: [View; 2],
    /// For each aim that a run has taken, the methods whose event came next, each with the least gap.
    sequels: FxHashMap<Aim, BTreeMap<u32, u32>>,
}

#[derive(Default)]
struct View {
    groups: Vec<Group>,
    index: FxHashMap<(Aim, Position), usize>,
}

/// How far a monitor has come.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Position {
    state: u32,
    /// The call that led there.
    site: Option<SiteId>,
    /// How often that call had led there before.
    laps: u32,
    /// A bit for each call that has been made.
    callers: u64,
}

/// The events of one object so far.
#[derive(Default)]
struct History {
    position: Position,
    events: u32,
    visits: FxHashMap<(u32, SiteId), u32>,
}

/// The edges with one aim, at which a monitor is in one position.
struct Group {
    aim: Aim,
    state: u32,
    /// Before the shallowest of all its edges.
    events: u32,
    /// Since that edge was added. The shortest way to a position has the fewest detours.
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

    pub fn keep_open(&mut self, tree: &Tree) {
        let groups =
            self.leads.iter_mut().flat_map(|leads| &mut leads.views).flat_map(|view| &mut view.groups);
        groups.for_each(|group| group.edges.retain(|&(_, edge)| tree.is_open(edge)));
    }

    pub fn next(&mut self, tree: &Tree, context: &mut Context<'_>) -> Option<EdgeId> {
        let is_watched =
            |index: &usize| self.leads[*index].sequels.values().any(|methods| !methods.is_empty());
        let watched: Vec<usize> = (0..self.leads.len()).filter(is_watched).collect();
        let index = context.rng.choice(watched).unwrap_or(0);
        let (rule, Leads { views, sequels }) = (&self.rules.all()[index], &mut self.leads[index]);
        let groups = &mut views[usize::from(context.rng.bool())].groups;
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
        let mut histories: BTreeMap<u64, History> = BTreeMap::new();
        for opening in openings {
            while let Some(taken) = moves.next_if(|it| it.step as usize <= opening.step.unwrap_or(0)) {
                histories.entry(taken.object).or_default().add(taken);
            }
            let distance = |it: &&History| rule.distance(it.position.state).unwrap_or(u32::MAX);
            let nearest = histories.values().min_by_key(distance);
            let (position, events) = nearest.map(|it| (it.position, it.events)).unwrap_or_default();
            self.views[0].add(opening, Position { callers: 0, ..position }, events);
            self.views[1].add(opening, position, events);
        }
    }
}

impl View {
    fn add(&mut self, &Opening { aim, edge, depth, .. }: &Opening, mut position: Position, events: u32) {
        let state = position.state;
        if self.groups.len() >= MAX_GROUPS && !self.index.contains_key(&(aim, position)) {
            position = Position { state, ..Position::default() };
        }
        let index = *self.index.entry((aim, position)).or_insert_with(|| {
            let edges = BinaryHeap::new();
            self.groups.push(Group { aim, state, events, tries: 0, least_depth: u32::MAX, edges });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        if depth < group.least_depth {
            (group.tries, group.least_depth, group.events) = (0, depth, events);
        }
        group.edges.push((Reverse(depth), edge));
    }
}

impl History {
    fn add(&mut self, taken: &Move) {
        let Some(state) = taken.state else { return };
        let count = self.visits.entry((state, taken.site)).or_default();
        let laps = std::mem::replace(count, MAX_LAPS.min(*count + 1));
        let callers = self.position.callers | 1 << (mix(0, taken.site.0.into()) % 64);
        self.position = Position { state, site: Some(taken.site), laps, callers };
        self.events += 1;
    }
}

impl Group {
    fn cost(&self, rule: &Rule, sequels: Option<&BTreeMap<u32, u32>>, context: &Context<'_>) -> f64 {
        let distance =
            |state: Option<u32>| state.map_or(0.0, |state| rule.distance(state).map_or(FAR, f64::from));
        let here = distance(Some(self.state));
        let after = |(&method, &gap): (&u32, &u32)| {
            let ends = rule.successors(self.state, method).into_iter().map(distance);
            ends.fold(FAR, f64::min) + GAP_WEIGHT * f64::from(gap)
        };
        let expected = match (self.aim.kind, self.aim.side, sequels) {
            (BranchKind::Check(FindingKind::Rule), false, _) if (context.is_unreached)(self.aim) => 0.0,
            (BranchKind::Check(_), false, _) => here + 2.0,
            // Code that no run has seen may hold any call.
            (_, _, None) => here - 1.0,
            (_, _, Some(methods)) => methods.iter().map(after).reduce(f64::min).unwrap_or(here + 1.0),
        };
        expected + EVENT_WEIGHT * f64::from(self.events) + TRY_WEIGHT * f64::from(1 + self.tries).log2()
    }
}
