//! What one run did.

use pathcomb_term::{Arena, TableError, Term, TermTable};
use serde::{Deserialize, Serialize};

use crate::{Ending, Event, FindingKind, Hint, Monitoring, Path, Point, SiteId, TypeId, Value};

/// The record of one run. Its terms are ids in `terms` until [`Trace::import`] has been called.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub outcome: Outcome,
    /// For each call that returned, the type of its result, if that is in the table.
    pub results: Vec<Option<TypeId>>,
    pub coverage: Vec<Hit>,
    /// At most one for each site in the file.
    pub comparisons: Vec<Comparison>,
    /// How much of [`Watch::budget`](crate::Watch::budget) was used.
    pub cost: u64,
    pub hints: Vec<Hint>,
    /// For each [`Passing::Stream`](crate::Passing::Stream) that was read past its end, how many items were read.
    pub extents: Vec<(Path, usize)>,
    /// A hash of what a test of the last call would assert, if [`Watch::digest`](crate::Watch::digest) asked.
    pub digest: Option<u64>,
    /// If [`Watch::ending`](crate::Watch::ending) asked, and the last call was made.
    pub ending: Option<Ending>,
    /// The calls that rules watch, until the monitors have taken them.
    pub events: Vec<Event>,
    pub monitoring: Monitoring,

    // The rest is empty unless `Watch::terms` is set.
    pub terms: TermTable,
    pub steps: Vec<Step>,
    /// Whether steps were left out because there were too many.
    pub truncated: bool,
    pub losses: Vec<Loss>,
}

impl Trace {
    /// Moves the trace's terms from `arena` into its table.
    pub fn export(&mut self, arena: &Arena) {
        self.terms = arena.export(self.roots());
    }

    /// Moves the trace's terms from its table into `arena`.
    pub fn import(&mut self, arena: &mut Arena) -> Result<(), TableError> {
        let table = std::mem::take(&mut self.terms);
        arena.import(table, self.roots())
    }

    fn roots(&mut self) -> impl Iterator<Item = &mut Term> {
        let conditions = self.steps.iter_mut().filter_map(|step| match step {
            Step::Branch(Branch { condition, .. }) | Step::Assume(condition) => Some(condition),
            Step::Touch(_) => None,
        });
        let mut terms: Vec<&mut Term> = conditions.collect();
        let watched = self.events.iter_mut().flat_map(|event| event.values.iter_mut().flatten());
        let left = self
            .ending
            .iter_mut()
            .flat_map(|Ending { result, state }| state.iter_mut().map(|(_, value)| value).chain([result]));
        watched.chain(left).for_each(|value| value.collect_terms(&mut terms));
        terms.into_iter()
    }
}

/// One entry of a path. Two inputs that agree on the first steps must give the very same next step, but for
/// its `taken`: where they do not, the engine sees a divergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Branch(Branch),
    /// A fact that holds in this run and must go on holding. The engine never tries the opposite.
    Assume(Term),
    /// The code read the attribute that keeps the maker's argument at this path.
    Touch(Path),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Branch {
    pub site: SiteId,
    pub kind: BranchKind,
    pub condition: Term,
    /// The condition's value in this run.
    pub taken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BranchKind {
    /// The condition is the site's own outcome, so its other value reaches the site's other point.
    Code,
    /// The operation at the site fails in this way unless the condition holds.
    Check(FindingKind),
    /// A case split inside the model of an operation.
    Model,
    /// A split on an input's size, made only so that a model stays finite.
    Size,
}

/// A symbolic value went into something that has no model, and came out concrete.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Loss {
    /// The innermost site in the file, where there is one.
    pub site: SiteId,
    /// As the user would name it, such as `hashlib.sha256`.
    pub operation: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    pub point: Point,
    /// Stops at its maximum.
    pub count: u8,
}

/// How near a comparison of numbers, texts or byte strings came to equality.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub site: SiteId,
    /// Which of [`Comparison::JUST_BELOW`], [`Comparison::EQUAL`] and [`Comparison::JUST_ABOVE`] were seen.
    pub boundaries: u8,
    /// The nearest unequal operands: `Int`, `Float`, `Text` or `Bytes`. For a test of membership, the value and
    /// one member.
    pub nearest: Option<(Value, Value)>,
}

impl Comparison {
    /// The left integer was one less than the right.
    pub const JUST_BELOW: u8 = 1;
    pub const EQUAL: u8 = 2;
    pub const JUST_ABOVE: u8 = 4;
}

/// How a run ended. Unless it returned, the call at fault is the one after those in [`Trace::results`].
/// Each site is the innermost one in the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    Returned,
    /// An argument could not be built, or the user's precondition or invariant said no.
    Rejected,
    /// An [`Observer`](crate::Observer) stopped it.
    Pruned,
    Raised(Failure),
    Overran {
        site: SiteId,
        limit: Limit,
    },
    /// The process died or tried to, such as by `SIGSEGV`.
    Crashed {
        site: SiteId,
        signal: String,
    },
    /// It tried something that a test must not do, such as `starts a process`, even if it swallowed the refusal.
    Blocked {
        site: SiteId,
        effect: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub site: SiteId,
    /// The name of the exception's type.
    pub exception: String,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    /// The project's own code raised it, or asked to exit.
    Deliberate,
    Fault(FindingKind),
    /// An operation did not fit the type or form of its operands. The types are those known to be involved.
    /// It is a finding of the given kind only when no guess of the engine's is to blame.
    Mismatch(FindingKind, Vec<TypeId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Limit {
    /// Loop turns and calls. The site is the loop's.
    Steps,
    /// The watchdog ended it, so the run is not reproducible.
    Time,
    /// Also a refused attempt to make a huge value.
    Memory,
    Output,
}
