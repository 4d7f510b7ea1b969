//! What a front end that owns its state tells the engine, so that paths can be pruned.
//!
//! The state is a set of *locations*: integer variables of [`Domain::Location`](pathcomb_term::Domain::Location),
//! which mean nothing to the engine. Merge points *cut* a run into segments. Within a segment, every term
//! is over the inputs and over the locations as they were at its start.

use pathcomb_term::{Arena, Term, Var};

use crate::{FindingKind, SiteId, Step};

/// Follows a run, and can cut it short.
pub trait Observer {
    /// The first cut, counted from one, from which it wants [`Note`]s.
    fn first_cut(&self) -> Option<usize>;

    fn at_merge_point(&mut self, point: &MergePoint<'_>, state: &mut dyn StateView) -> Flow;

    /// Called once, after the run.
    fn take_notes(&mut self, notes: Vec<Note>);
}

pub struct MergePoint<'a> {
    /// A hash of the place in the code and of the call stack.
    pub key: u64,
    /// Which cut of the run it makes, counted from one.
    pub cut: usize,
    /// The path so far.
    pub steps: &'a [Step],
}

pub trait StateView {
    fn arena(&mut self) -> &mut Arena;

    /// None where the location's value is not settled yet.
    fn read(&mut self, location: Var) -> Option<Reading>;

    /// Whether a condition over inputs holds for those that the run has read, and the plainest others.
    fn holds(&mut self, condition: Term) -> bool;

    /// The conditions of the path that imply one over inputs, if that is plain to see.
    fn reasons(&mut self, condition: Term) -> Option<Vec<Term>>;
}

/// The value of a location, over inputs. A term is never a constant that fits a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Number(i128),
    Term(Term),
}

impl Reading {
    pub fn of(arena: &Arena, term: Term) -> Reading {
        arena.as_i128(term).map_or(Reading::Term(term), Reading::Number)
    }

    pub fn term(self, arena: &mut Arena) -> Term {
        match self {
            Reading::Number(number) => arena.int(number),
            Reading::Term(term) => term,
        }
    }
}

/// Two runs that agree on their first steps must give the same notes up to the next step. Any state in which
/// the guards and pins hold, and whose steps go the same way, must run the same code to the same end.
pub enum Note {
    /// The notes start after this many steps, and with a cut.
    Start(usize),
    /// What a location held at the segment's start. Each location in a term has this note or a pin before.
    Read(Var, Reading),
    /// What follows relies on just this value.
    Pin(Var, Reading),
    /// What follows relies on a condition that was no step, as it could not have been otherwise here.
    Guard {
        condition: Term,
        /// The error that would follow otherwise.
        error: Option<(SiteId, FindingKind)>,
        /// The conditions of the path that made it hold.
        core: Vec<Term>,
    },
    /// The trace's next step, with its condition over the state, and the conditions of the path that were used
    /// to simplify that of the step.
    Step(Term, Vec<Term>),
    /// A segment ends at the merge point with this key. The first has no effects, as nothing was recorded.
    Cut(u64, Option<Box<dyn Effects>>),
    /// What follows relies on something that no condition can state.
    Unknown,
}

/// What a segment did to the state.
pub trait Effects {
    /// Says what a location at the segment's end, where it held `reading` in the recorded run, is at its start.
    /// That is true under the conditions added to `premises`. None if there is no saying.
    fn source(
        &self,
        arena: &mut Arena,
        location: Var,
        reading: Reading,
        premises: &mut Vec<Term>,
    ) -> Option<Source>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The segment left it alone.
    Same,
    /// It has the value that it had in the recorded run.
    Settled,
    Term(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The run ends as [`Outcome::Pruned`](crate::Outcome::Pruned).
    Stop,
}

/// Lets every run finish.
pub struct NoObserver;

impl Observer for NoObserver {
    fn first_cut(&self) -> Option<usize> {
        None
    }

    fn at_merge_point(&mut self, _: &MergePoint<'_>, _: &mut dyn StateView) -> Flow {
        Flow::Continue
    }

    fn take_notes(&mut self, _: Vec<Note>) {}
}
