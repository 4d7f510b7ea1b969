//! What each language gives the engine.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_term::Arena;
use serde::{Deserialize, Serialize};

use crate::{Case, DataFile, Finding, NoObserver, Observer, Outcome, Point, Program, Suspect, Trace, Watch};

/// Runs cases. Whatever the user's code does is an [`Outcome`], never an error.
pub trait Executor {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError>;

    /// Runs a case, and gives a trace whose terms are in `arena`. An executor that prunes builds them there.
    fn follow(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        let mut trace = self.execute(case, watch, observer)?;
        let damaged = |error| FrontEndError::Internal(format!("a run's trace is damaged: {error}"));
        trace.import(arena).map_err(damaged)?;
        Ok(trace)
    }

    /// Runs several cases, each on its own, and gives their traces in order. It may stop early, after at least one,
    /// when a run was slow or the deadline has passed.
    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        cases.iter().map(|case| self.execute(case, watch, &mut NoObserver)).collect()
    }

    /// No run may go on past this time. One that would ends as [`Limit::Time`](crate::Limit::Time).
    fn set_deadline(&mut self, _deadline: Option<Instant>) {}
}

/// One loaded source file. Everything here but [`Executor`] runs the code without instrumentation.
pub trait FrontEnd: Executor {
    fn program(&self) -> &Program;

    /// About how long it takes to build the code for a replay, which the search must leave.
    fn build_time(&self) -> Duration {
        Duration::ZERO
    }

    /// Replays the suspects. Those that turn out to be no bug, such as a loop that ends after all, give none.
    fn confirm(
        &mut self,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError>;

    /// Compares the results of the cases, one for each distinct path, with those that the user has listed.
    fn consult_oracle(
        &mut self,
        target: usize,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError>;

    /// Replays each case, and says what its last call did. None for one that is refused, does something that a test
    /// must not do, or does not do the same every time.
    fn observe(
        &mut self,
        _cases: &[Case],
        _deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        Err(FrontEndError::Setup(format!("{} cannot be compared", self.program().file)))
    }

    /// For `diff`, on the new version, before either program is read. A front end that infers the form of its
    /// inputs from the code gives both versions the same.
    fn align_with(&mut self, _old: &mut dyn FrontEnd) {}

    /// Lets [`FrontEnd::align_with`] reach a front end of its own kind.
    fn as_any(&mut self) -> Option<&mut dyn std::any::Any> {
        None
    }

    /// Says where the file from [`FrontEnd::write_tests`] will be, so that it finds the user's code from there.
    fn set_test_folder(&mut self, folder: &Path);

    /// Replays the suite and gives the text of a test file that has been seen to pass.
    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError>;
}

/// What a case did without tracing. Two versions differ on it if their outcomes, or a part of their states, do.
/// No text holds an address, a line or the name of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// Whole, such as `returns [1, 2]` or `raises ValueError`. An exception's message is no part of it.
    pub outcome: String,
    /// The parts of [`Ending::state`](crate::Ending::state) by name, such as `self.balance` and `5`.
    pub state: Vec<(String, String)>,
    /// Shows the calls.
    pub reproducer: crate::Reproducer,
}

/// The cases worth a test, the most valuable first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite {
    pub cases: Vec<SuiteCase>,
    /// Each with its confirmed finding. They become expected failures.
    pub bugs: Vec<(SuiteCase, Finding)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SuiteCase {
    /// An index into [`Program::targets`].
    pub target: usize,
    pub case: Case,
    pub outcome: Outcome,
    /// The points in the file that it reaches.
    pub coverage: Vec<Point>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestFile {
    /// The file's path within the folder for tests.
    pub name: String,
    /// The name to use when another file has taken `name`, made from the whole module path.
    pub qualified_name: String,
    pub text: String,
    /// Input files. For `test_a.c` they go into the folder `test_a_inputs` beside it. The test file may get another
    /// name than it asks for, so its text either holds the bytes too or finds that folder from its own path.
    pub inputs: Vec<DataFile>,
    /// What became of each of [`Suite::cases`].
    pub cases: Vec<WrittenCase>,
    /// What became of each of [`Suite::bugs`].
    pub bugs: Vec<WrittenCase>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WrittenCase {
    /// The test of this name runs it.
    Runs(String),
    /// The test of this name holds it, but is marked not to run.
    Listed(String),
    /// It was left out for this reason.
    Dropped(String),
}

/// Results as source text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OracleVerdict {
    /// Where the expected results are listed.
    pub line: u32,
    pub found: Vec<String>,
    /// Expected, but given by no path or by too few.
    pub missing: Vec<String>,
    /// Not expected, or given by too many paths.
    pub unexpected: Vec<String>,
    /// The text of that line.
    #[serde(skip)]
    pub source: String,
    /// Shows the unexpected results, or else the missing ones.
    #[serde(skip)]
    pub reproducer: crate::Reproducer,
}

impl OracleVerdict {
    /// How the results differ from those expected, in a line, if they do.
    pub fn differences(&self) -> Option<String> {
        let part = |lead: &str, results: &[String]| {
            (!results.is_empty()).then(|| format!("{lead} {}", results.join(", ")))
        };
        let parts = [
            part("a path gives the unexpected", &self.unexpected),
            part("no path gives the expected", &self.missing),
        ];
        parts.into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
    }
}

/// What a finding did when it was run again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replayed {
    pub reproduced: bool,
    /// What happened, in a line.
    pub observed: String,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrontEndError {
    /// The user can mend it: a syntax error, a failing import, a missing interpreter or target.
    #[error("{0}")]
    Setup(String),
    /// A fault of our own.
    #[error("internal error: {0}")]
    Internal(String),
}
