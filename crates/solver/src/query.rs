//! What the solver is asked, and what it answers.

use std::fmt;
use std::time::{Duration, Instant};

use pathcomb_term::{Assignment, Term};

/// Asks for values under which all of `path` and `goal` hold.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The conditions that lead to the goal.
    pub path: &'a [Term],
    /// The condition to make true.
    pub goal: Term,
    /// The values to stay close to. They normally satisfy `path`.
    pub parent: &'a Assignment,
    /// How hard to try.
    pub effort: Effort,
    /// When to stop waiting for the SMT solver.
    pub deadline: Option<Instant>,
}

/// How much a query may cost. It is counted in steps, so that answers do not depend on the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Up to about a tenth of a second.
    Quick,
    /// Up to a few seconds.
    Thorough,
}

/// The answer to a [`Query`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// The changes to the parent's values that satisfy the query. A variable that the parent lacks is
    /// listed unless it keeps its default.
    Sat(Assignment),
    /// Members of the path and the goal that cannot hold together. Fewer may do.
    Unsat(Vec<Term>),
    /// Neither was shown.
    Unknown(Reason),
}

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reason {
    /// The steps ran out. A larger effort may help.
    Effort,
    /// The solver was stopped by the clock or by an interrupt.
    Watchdog,
    /// There is no solution among integers of the widths that were tried.
    Width,
    /// There is no solution over the reals, which says nothing about floats.
    Reals,
    /// The solver's values did not satisfy the query when evaluated.
    Invalid,
    /// The solver does not take these operations.
    Unsupported,
    /// The solver's process ended while it worked on the query.
    Crash,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Reason::Effort => "the solver reached its limit of effort",
            Reason::Watchdog => "the solver was stopped before it answered",
            Reason::Width => "no solution among integers of bounded width",
            Reason::Reals => "no solution with floats read as real numbers",
            Reason::Invalid => "the solver's values did not pass evaluation",
            Reason::Unsupported => "the solver does not support an operation",
            Reason::Crash => "the solver crashed",
        })
    }
}

/// What the queries of one [`Memory`](crate::Memory) have cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// All queries: the sum of `sat`, `unsat` and `unknown`.
    pub queries: u64,
    /// Queries answered by the counterexample cache.
    pub cache_hits: u64,
    /// Queries that reached the SMT solver.
    pub solver_calls: u64,
    /// Queries answered with values.
    pub sat: u64,
    /// Queries answered with a core.
    pub unsat: u64,
    /// Queries left open.
    pub unknown: u64,
    /// How often the solver's process was killed for taking too long.
    pub watchdog_kills: u64,
    /// Time on the clock, over the whole chain.
    pub time: Duration,
    /// A measure of effort that does not depend on the clock, roughly in microseconds.
    pub work: u64,
}

impl std::ops::AddAssign for Counters {
    fn add_assign(&mut self, other: Counters) {
        self.queries += other.queries;
        self.cache_hits += other.cache_hits;
        self.solver_calls += other.solver_calls;
        self.sat += other.sat;
        self.unsat += other.unsat;
        self.unknown += other.unknown;
        self.watchdog_kills += other.watchdog_kills;
        self.time += other.time;
        self.work += other.work;
    }
}

/// The solver cannot be used at all. A failure on one query is an [`Answer::Unknown`] instead.
#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    /// The bundled Z3 is missing.
    #[error(transparent)]
    NotFound(#[from] pathcomb_sandbox::bundled::Error),
    /// The command has no words.
    #[error("the solver command is empty")]
    EmptyCommand,
    /// The program did not start, or does not speak SMT-LIB.
    #[error("cannot use the solver `{program}`: {cause}")]
    Unusable {
        /// The program's name.
        program: String,
        /// What went wrong.
        cause: String,
    },
    /// The program in the place of the bundled Z3 is another one.
    #[error("`{program}` is {found}, but pathcomb needs Z3 {}", crate::Z3_VERSION)]
    WrongVersion {
        /// The program's path.
        program: String,
        /// Its name and version.
        found: String,
    },
}
