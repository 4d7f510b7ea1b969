//! What the search of a file has reached, with the best run for each goal.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use pathcomb_model::{Comparison, FindingKind, Limit, Outcome, Point, Program, SiteId, SiteKind};
use rustc_hash::FxHashMap;

use crate::inputs::Space;
use crate::run::{Place, Quality, Run};

/// The smallest run that overran may still end, so a few are kept for each loop.
const RUNS_PER_HANG: usize = 3;

/// Something that a suite should have a test for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Goal {
    Reach(Point),
    /// The target returns.
    Return(usize),
    /// The target returns for arguments that are neither empty, zero nor all alike.
    Exercise(usize),
    /// The code raises on purpose at this site.
    Raise(SiteId),
    /// A comparison sees one of the [`Comparison`] boundaries.
    Boundary(SiteId, u8),
    /// A wrong operator at this site changes what the test asserts.
    Notice(SiteId),
}

impl Goal {
    /// Whether the run's last call, which a test is about, may be the one that meets it.
    pub fn is_own(self, space: &Space, run: &Run) -> bool {
        match self {
            Goal::Reach(point) => space.may_reach(run.target, point.site()),
            Goal::Boundary(site, _) => space.may_reach(run.target, site),
            _ => true,
        }
    }

    /// Whether a run makes a better test of it than another.
    fn prefers(self, space: &Space, run: &Run, other: &Run) -> bool {
        if run.target == other.target {
            return run.standing() < other.standing();
        }
        let rank = |run: &Run| (run.quality(), !self.is_own(space, run), run.standing().1);
        rank(run) < rank(other)
    }
}

pub(crate) struct Ledger {
    by_point: Vec<Option<Rc<Run>>>,
    by_goal: FxHashMap<Goal, Rc<Run>>,
    /// The outcome of each comparison at each boundary, where a run has shown it.
    sides: FxHashMap<(SiteId, u8), bool>,
    pub suspects: BTreeMap<(Place, FindingKind), Vec<Rc<Run>>>,
    /// Runs that were blocked or stopped, by their site.
    pub incidents: BTreeMap<SiteId, Rc<Run>>,
    /// Goes up whenever a point is reached in a better way.
    pub version: u64,
}

impl Ledger {
    pub fn new(program: &Program) -> Ledger {
        Ledger {
            by_point: vec![None; 2 * program.sites.len()],
            by_goal: FxHashMap::default(),
            sides: FxHashMap::default(),
            suspects: BTreeMap::new(),
            incidents: BTreeMap::new(),
            version: 0,
        }
    }

    pub fn best(&self, point: Point) -> Option<&Rc<Run>> {
        self.by_point.get(point.index())?.as_ref()
    }

    /// Whether a point of this file has yet to be reached by a run that makes a passing test.
    pub fn is_uncovered(&self, point: Point) -> bool {
        point.index() < self.by_point.len()
            && self.best(point).is_none_or(|run| run.quality() != Quality::Clean)
    }

    pub fn has(&self, goal: Goal) -> bool {
        self.by_goal.contains_key(&goal)
    }

    /// Says whether the run reached a point in a better way than any before, or showed a new failure.
    pub fn record(&mut self, space: &Space, run: &Rc<Run>) -> bool {
        let version = self.version;
        for hit in &run.hits {
            let Some(best) = self.by_point.get_mut(hit.point.index()) else { continue };
            let goal = Goal::Reach(hit.point);
            if best.as_ref().is_none_or(|best| goal.prefers(space, run, best)) {
                self.version += u64::from(best.as_ref().is_none_or(|best| run.quality() < best.quality()));
                *best = Some(run.clone());
            }
        }
        if run.quality() == Quality::Clean {
            self.learn_sides(run);
            for goal in other_goals(run) {
                let best = self.by_goal.entry(goal).or_insert_with(|| run.clone());
                if goal.prefers(space, run, best) {
                    *best = run.clone();
                }
            }
        }
        if let Outcome::Blocked { site, .. }
        | Outcome::Overran { site, limit: Limit::Time | Limit::Memory | Limit::Output } = run.outcome
        {
            let best = self.incidents.entry(site).or_insert_with(|| run.clone());
            if run.standing() < best.standing() {
                *best = run.clone();
            }
        }
        self.record_suspect(space, run) || self.version != version
    }

    fn record_suspect(&mut self, space: &Space, run: &Rc<Run>) -> bool {
        let Some((kind, place)) = run.suspicion(space) else { return false };
        let runs = self.suspects.entry((place, kind)).or_default();
        let is_new = runs.is_empty();
        if runs.iter().all(|other| other.case != run.case) {
            runs.push(run.clone());
            runs.sort_by_key(|run| run.standing());
            runs.truncate(if kind == FindingKind::Hang { RUNS_PER_HANG } else { 1 });
        }
        is_new
    }

    fn learn_sides(&mut self, run: &Run) {
        for comparison in run.comparisons.iter().filter(|comparison| comparison.boundaries.count_ones() == 1)
        {
            if let Entry::Vacant(side) = self.sides.entry((comparison.site, comparison.boundaries)) {
                let [held, failed] =
                    [true, false].map(|outcome| run.count(comparison.site.point(outcome)) > 0);
                if held != failed {
                    side.insert(held);
                }
            }
        }
    }

    /// Whether a boundary lies on the edge of its comparison: for `<` and `>=` the value just below does, for `<=`
    /// and `>` the value just above, and for an equality neither.
    fn is_edge(&self, site: SiteId, boundary: u8) -> bool {
        let side = |boundary| self.sides.get(&(site, boundary));
        let opposite = (Comparison::JUST_BELOW | Comparison::JUST_ABOVE) & !boundary;
        let is_equality = side(boundary).is_some() && side(boundary) == side(opposite);
        boundary == Comparison::EQUAL
            || side(boundary).is_some() && side(boundary) != side(Comparison::EQUAL) && !is_equality
    }

    /// Judges the kept runs again by what is now known about the types.
    pub fn reassess(&mut self, space: &Space) {
        let kept = self
            .by_point
            .iter()
            .flatten()
            .chain(self.by_goal.values())
            .chain(self.suspects.values().flatten());
        kept.for_each(|run| run.reassess(space));
        self.suspects.retain(|_, runs| {
            runs.retain(|run| run.suspicion(space).is_some());
            !runs.is_empty()
        });
    }

    /// Every goal worth a test, with its best run.
    pub fn goals(&self, space: &Space) -> BTreeMap<Goal, Rc<Run>> {
        let program = &space.program;
        let is_wanted =
            |point: Point, run: &Run| match (program.sites[point.site().index()].kind, run.quality()) {
                (SiteKind::Arithmetic | SiteKind::Operation, _) | (_, Quality::Unusable) => false,
                (kind, Quality::Doubtful) => kind == SiteKind::Statement,
                (kind, Quality::Bug) => matches!(kind, SiteKind::Statement | SiteKind::Branch),
                (kind, Quality::Clean) => {
                    run.is_plain() || matches!(kind, SiteKind::Statement | SiteKind::Branch)
                }
            };
        let reached = self.by_point.iter().enumerate().filter_map(|(index, run)| {
            let (point, run) = (Point::at(index), run.as_ref()?);
            is_wanted(point, run).then(|| (Goal::Reach(point), run.clone()))
        });
        let others = self.by_goal.iter().filter(|(goal, run)| match goal {
            Goal::Boundary(site, boundary) => run.is_plain() && self.is_edge(*site, *boundary),
            Goal::Exercise(_) => run.is_plain() && run.guesses.doubts(space) == 0,
            _ => true,
        });
        reached.chain(others.map(|(goal, run)| (*goal, run.clone()))).collect()
    }
}

/// The goals that a run meets, but for [`Goal::Notice`], which takes a second run to tell.
pub(crate) fn goals_of(run: &Run) -> impl Iterator<Item = Goal> {
    let others = (run.quality() == Quality::Clean).then(|| other_goals(run)).into_iter().flatten();
    run.hits.iter().map(|hit| Goal::Reach(hit.point)).chain(others)
}

fn other_goals(run: &Run) -> impl Iterator<Item = Goal> {
    let ending = match &run.outcome {
        Outcome::Raised(failure) => Goal::Raise(failure.site),
        _ => Goal::Return(run.target),
    };
    let boundaries = run.comparisons.iter().flat_map(|comparison| {
        let all = [Comparison::JUST_BELOW, Comparison::EQUAL, Comparison::JUST_ABOVE].into_iter();
        all.filter(|boundary| comparison.boundaries & boundary != 0)
            .map(|boundary| Goal::Boundary(comparison.site, boundary))
    });
    let exercise = (run.is_telling && run.outcome == Outcome::Returned).then_some(Goal::Exercise(run.target));
    std::iter::once(ending).chain(exercise).chain(boundaries)
}
