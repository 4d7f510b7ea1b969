//! A case together with what it did, and what that is worth.

use std::cell::Cell;

use num_traits::Zero;
use pathcomb_model::{
    Case, Cause, Comparison, Failure, FindingKind, Hit, Limit, Move, Outcome, Point, SiteId, SuiteCase,
    Trace, Value,
};

use crate::inputs::{self, Layout, Space};
use crate::types::Guesses;

/// The number of a file, and a line in it.
pub(crate) type Place = (u32, u32);

/// What one doubtful guess of a type weighs against a case's size.
const DOUBT: u64 = 2_000;
/// A case needs a mishap only where none without it will do.
const MISHAP: u64 = 1_000_000;

/// Of two cases that break a rule, the one with fewer events shows it better.
const EVENT: u64 = 10_000;

/// What kind of test a run can become, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Quality {
    /// It returned, or raised on purpose.
    Clean,
    /// It failed on an input that the code should take.
    Bug,
    /// It failed, and a guess of ours may be to blame.
    Doubtful,
    /// It was rejected, blocked or stopped.
    Unusable,
}

pub(crate) struct Run {
    /// The target of its last call.
    pub target: usize,
    /// Without the calls that were never reached.
    pub case: Case,
    pub outcome: Outcome,
    pub hits: Vec<Hit>,
    pub comparisons: Vec<Comparison>,
    pub cost: u64,
    pub digest: Option<u64>,
    pub guesses: Guesses,
    /// Whether it has a call that a reader would not see the point of.
    pub is_roundabout: bool,
    /// Whether the arguments of its last call say more than the plainest would.
    pub is_telling: bool,
    /// What the monitors did.
    pub moves: Vec<Move>,
    /// The rule that it broke, if that is a bug only where the target is meant for fresh objects.
    pub doubted_rule: Option<u32>,
    size: u64,
    /// Whether its last call is a target's, with arguments of the right types.
    is_valid: bool,
    /// Changes as the search learns which guesses are good.
    standing: Cell<(Quality, u64)>,
}

impl Run {
    /// Takes the coverage out of the trace. A case that failed before its last call becomes one of the failing target.
    pub fn new(space: &Space, mut target: usize, mut case: Case, trace: &mut Trace) -> Run {
        let mut is_valid = true;
        let failing = trace.results.len();
        if trace.outcome != Outcome::Returned && failing + 1 < case.calls.len() {
            let callee = case.calls[failing].callee;
            match space.target_of(callee) {
                Some(owner) if trace.outcome != Outcome::Rejected => {
                    target = owner;
                    space.keep_calls(&mut case, failing + 1);
                }
                _ => is_valid = false,
            }
        }
        let layout = Layout::brief(space, &case);
        let moves = trace.monitoring.moves.clone();
        let breach = moves.last().filter(|last| last.state.is_none());
        let is_culprit =
            |it: &&Move| breach.is_some_and(|last| (it.rule, it.object) == (last.rule, last.object));
        let events = moves.iter().filter(is_culprit).count() as u64;
        let run = Run {
            target,
            outcome: expected(space, trace.outcome.clone()),
            doubted_rule: breach.filter(|_| trace.monitoring.is_doubtful).map(|last| last.rule),
            moves,
            hits: trace.coverage.clone(),
            comparisons: std::mem::take(&mut trace.comparisons),
            cost: trace.cost,
            digest: trace.digest,
            guesses: Guesses::of(space, &case, &layout),
            is_roundabout: case.calls.len() > 1 && space.has_unrelated_call(&case, &layout),
            is_telling: is_telling(space, &case, &layout),
            size: inputs::size(space, &case) + MISHAP * space.mishaps(&case) as u64 + EVENT * events,
            is_valid: is_valid && !space.passes_unfit_result(&case, &layout, trace),
            standing: Cell::new((Quality::Unusable, 0)),
            case,
        };
        run.reassess(space);
        run
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        // Most operands of comparisons have some digits on the heap.
        let comparisons = size_of::<Comparison>() * self.comparisons.capacity() + 48 * self.comparisons.len();
        size_of::<Run>() + self.case.footprint() + size_of_val(&self.hits[..]) + comparisons
    }

    pub fn quality(&self) -> Quality {
        self.standing.get().0
    }

    /// Of two runs that reach the same goal, the one with the lower standing makes the better test.
    pub fn standing(&self) -> (Quality, u64) {
        self.standing.get()
    }

    /// Whether it keeps to the declared types, and all its calls belong together.
    pub fn is_plain(&self) -> bool {
        !self.guesses.is_ill_typed && !self.is_roundabout
    }

    pub fn reassess(&self, space: &Space) {
        let doubts = self.guesses.doubts(space);
        let is_trusted = self.is_trusted(space);
        let quality = match &self.outcome {
            _ if !self.is_valid => Quality::Unusable,
            _ if self.doubted_rule.is_some_and(|rule| !space.fresh_uses.contains(&(self.target, rule))) => {
                Quality::Unusable
            }
            Outcome::Returned | Outcome::Raised(Failure { cause: Cause::Deliberate, .. }) => Quality::Clean,
            Outcome::Raised(Failure { cause, site, .. }) => {
                let is_blameless = match cause {
                    Cause::Mismatch(FindingKind::NullDereference, _) => !self.guesses.has_null,
                    Cause::Mismatch(..) => !self.guesses.is_any(),
                    _ => true,
                };
                let is_in_file = space.program.line(*site).is_some();
                if is_trusted && is_blameless && is_in_file { Quality::Bug } else { Quality::Doubtful }
            }
            _ => Quality::Unusable,
        };
        self.standing.set((
            quality,
            self.size
                + DOUBT * (doubts + 2 * u64::from(self.is_roundabout) + u64::from(self.guesses.has_cycle)),
        ));
    }

    fn is_trusted(&self, space: &Space) -> bool {
        let guesses = &self.guesses;
        // A stand-in may be to blame for a failure, but hardly for a difference.
        let is_real = !guesses.has_stand_in || space.program.old_sites.is_some();
        self.is_valid && !guesses.is_ill_typed && is_real && guesses.doubts(space) == 0
    }

    /// The kind and place of the finding that it would be, if a replay agreed.
    pub fn suspicion(&self, space: &Space) -> Option<(FindingKind, Place)> {
        let (kind, site) = match &self.outcome {
            Outcome::Raised(Failure {
                cause: Cause::Fault(kind) | Cause::Mismatch(kind, _), site, ..
            }) => (self.quality() == Quality::Bug).then_some((*kind, site))?,
            Outcome::Crashed { site, .. } => self.is_trusted(space).then_some((FindingKind::Crash, site))?,
            Outcome::Overran { site, limit: Limit::Steps } if !self.guesses.has_cycle => {
                self.is_trusted(space).then_some((FindingKind::Hang, site))?
            }
            _ => return None,
        };
        // Of two versions, a hang keeps its site only if the other version ends.
        let is_sought =
            space.program.old_sites.is_none() || kind == FindingKind::Difference || self.has_overrun();
        Some((kind, space.program.place(*site).filter(|_| is_sought)?))
    }

    /// Whether the code got on with the types of its arguments. A broken rule or a difference is no fault of theirs.
    pub fn has_suited(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Returned
                | Outcome::Raised(Failure {
                    cause: Cause::Fault(FindingKind::Rule | FindingKind::Difference),
                    ..
                })
        )
    }

    /// Whether a monitor ended it. Another call before its last may be all that it lacks.
    pub fn has_broken_rule(&self) -> bool {
        self.moves.last().is_some_and(|last| last.state.is_none())
    }

    /// Whether two runs ended alike: both returned, or both failed in the same way at the same site.
    pub fn ends_like(&self, other: &Run) -> bool {
        match (&self.outcome, &other.outcome) {
            (Outcome::Raised(own), Outcome::Raised(other)) if own.site == other.site => match own.cause {
                // The kind says what went wrong, and the text may hold the numbers of this very run.
                Cause::Fault(kind) if kind != FindingKind::Exception => own.cause == other.cause,
                _ => own.exception == other.exception,
            },
            (own, other) => own == other,
        }
    }

    /// Whether it was stopped, perhaps in a loop that would have ended.
    pub fn has_overrun(&self) -> bool {
        matches!(self.outcome, Outcome::Overran { .. })
    }

    pub fn count(&self, point: Point) -> u8 {
        self.hits.iter().find(|hit| hit.point == point).map_or(0, |hit| hit.count)
    }

    pub fn reaches(&self, site: SiteId) -> bool {
        self.hits.iter().any(|hit| hit.point.site() == site)
    }

    pub fn to_suite_case(&self, space: &Space) -> SuiteCase {
        let points = self.hits.iter().map(|hit| hit.point);
        let coverage = points.filter(|point| point.site().index() < space.program.sites.len()).collect();
        SuiteCase { target: self.target, case: self.case.clone(), outcome: self.outcome.clone(), coverage }
    }
}

/// An exception that the user expects is as good as one that the code raises on purpose.
fn expected(space: &Space, outcome: Outcome) -> Outcome {
    let short = |name: &'_ str| name.rsplit(['.', '$']).next().unwrap_or_default().to_owned();
    match outcome {
        Outcome::Raised(failure)
            if !matches!(failure.cause, Cause::Fault(FindingKind::Rule | FindingKind::Difference))
                && space.expected_exceptions.iter().any(|name| short(name) == short(&failure.exception)) =>
        {
            Outcome::Raised(Failure { cause: Cause::Deliberate, ..failure })
        }
        other => other,
    }
}

fn is_telling(space: &Space, case: &Case, layout: &Layout) -> bool {
    let mut numbers = Vec::new();
    let mut positions = layout
        .positions
        .iter()
        .enumerate()
        .filter(|(_, position)| position.call + 1 == case.calls.len() && position.ambient.is_none());
    positions.all(|(index, position)| match layout.value(case, index) {
        Value::Int(number) if position.in_collection => !number.is_zero() || position.child > 0,
        number @ (Value::Int(_) | Value::Float(_)) => {
            let is_new =
                !numbers.contains(&number) && *number != Value::int(0) && *number != Value::float(0.0);
            numbers.push(number);
            is_new
        }
        value => {
            value.length() != Some(0)
                || position.parameter(space).is_some_and(|found| !found.passing.is_plain())
        }
    })
}
