//! The messages of `_pathcomb.replay`.

use std::collections::BTreeMap;

use pathcomb_model::{CallKind, FindingKind, Symbol};
use serde::{Deserialize, Serialize};

use super::breaches::WatchedCall;
use super::seen::{Hop, Seen};
use crate::source::{Action, Script, print};

/// What an interpreter says once it has imported the module.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Loaded {
    pub error: Option<String>,
    /// Whether it can be imported without any folder of ours on the path.
    pub installed: bool,
    /// Whether it imports PyExZ3's `symbolic.args`, which is not there.
    pub needs_shim: bool,
    /// See [`Names::hidden_modules`](crate::source::Names::hidden_modules).
    pub hidden_modules: Vec<String>,
    pub uses_sets: bool,
    pub project_uses_sets: bool,
    /// The processor time of the import.
    pub seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Request<'a> {
    /// Statements that define the global names of the jobs.
    pub imports: &'a [String],
    /// For each class, the methods that take nothing and change nothing.
    pub queries: &'a BTreeMap<String, Vec<String>>,
    pub jobs: Vec<Job<'a>>,
    pub limits: Limits,
}

/// Times are in seconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Limits {
    /// For the whole request.
    pub budget: f64,
    pub cpu: f64,
    pub wall: f64,
    /// Bytes that a job may add.
    pub memory: u64,
    /// Whether each job gets a fresh process even if the one before it changed nothing, while time allows.
    pub isolate: bool,
    /// How many isolated jobs run side by side.
    pub width: usize,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Job<'a> {
    Observe {
        #[serde(flatten)]
        probe: &'a Probe,
        /// Which answers the clock and the like give.
        variant: u32,
        /// For `random`.
        seed: u32,
    },
    Verify {
        text: &'a str,
        path: String,
        backwards: bool,
        variant: u32,
        seconds: f64,
    },
}

/// A script as text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Probe {
    pub steps: Vec<ProbeStep>,
    pub watch: Vec<String>,
    /// Whether values matter, and not just how the script ends.
    pub describe: bool,
    /// Asks for an [`Ending`].
    pub ending: Option<EndingWish>,
    /// Whether to record the calls that rules watch.
    pub events: bool,
    /// Whether to check the contracts in docstrings.
    pub contracts: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct EndingWish {
    /// See [`Script::arguments`].
    pub arguments: Vec<(String, String)>,
}

/// What the last call left behind, written out in full.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Ending {
    pub outcome: String,
    pub state: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ProbeStep {
    pub setup: String,
    /// An expression if there is a `result`, and otherwise statements.
    pub action: String,
    pub result: Option<String>,
    pub enter: bool,
    pub consume: bool,
    pub describe: bool,
}

impl Probe {
    pub fn of(script: &Script, describe: bool) -> Probe {
        let steps = script.steps.iter().enumerate().map(|(index, step)| {
            let is_last = index + 1 == script.steps.len();
            let (action, result) = match &step.action {
                Action::Value(value) | Action::Enter(value) => {
                    (print::flat(value), Some(step.result.clone()))
                }
                Action::Statement(statement) => (print::block(std::slice::from_ref(statement), 0), None),
            };
            ProbeStep {
                setup: print::block(&step.setup, 0),
                action,
                result,
                enter: matches!(step.action, Action::Enter(_)),
                consume: is_last && step.kind != CallKind::Constructor,
                describe: is_last || !step.is_used,
            }
        });
        Probe { steps: steps.collect(), watch: script.watched.clone(), describe, ..Probe::default() }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Report(Report),
    Stopped(Stopped),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Report {
    Observed(Box<Observation>),
    /// Whether each test passed, by its name and row.
    Verified(BTreeMap<String, bool>),
}

/// A job gave no report.
#[derive(Clone, Debug, Deserialize)]
pub struct Stopped {
    /// The signal or exit status of its process. None if it ran out of time.
    pub cause: Option<String>,
    pub seconds: f64,
    /// How far it had come: the drives of a script, or the name of a test.
    pub note: Option<String>,
    pub events: Vec<WatchedCall>,
}

/// What it takes to make a call's result do its work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Drive {
    #[default]
    Plain,
    Await,
    Enter,
    EnterAsync,
    /// The items of an asynchronous iterator.
    Collect,
    /// All the items of an iterator.
    List,
    /// The first items of an iterator that may have no end.
    Take,
}

/// Something outside its arguments that a run depended on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Clock,
    /// The module `random`, which a test can seed.
    Random,
    /// Any other kind of chance.
    Entropy,
    /// The working folder.
    Folder,
    /// `sys.argv`.
    Arguments,
    /// What kind of stream the output is.
    Terminal,
    /// Other files, environment variables that are set, ids of the process.
    Machine,
}

/// A part of the interpreter's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Environment,
    Decimal,
    Recursion,
    /// `sys.path`.
    Path,
    /// The umask.
    Mask,
    /// The handlers of SIGINT and SIGTERM.
    Signals,
    /// `logging.disable`.
    Logging,
    /// Objects whose finalizers are yet to run.
    Garbage,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Observation {
    /// One for each step that was begun.
    pub drives: Vec<Drive>,
    /// One for each step that ended.
    pub results: Vec<Seen>,
    /// The results of preparing calls that are the very object of an earlier variable.
    pub synonyms: BTreeMap<String, String>,
    /// The watched variables, before and after the last call.
    pub before: Vec<Seen>,
    pub after: Vec<Seen>,
    pub failure: Option<Raised>,
    /// The output and the error output.
    pub printed: Vec<Seen>,
    /// How many bytes of each came before the last call.
    pub printed_before: Vec<usize>,
    /// The categories of the last call's warnings.
    pub warnings: Vec<Option<Symbol>>,
    /// One for each of those, and one more if anything warned before.
    pub kinds_of_warning: usize,
    pub changes: Vec<Change>,
    pub settings: Vec<Setting>,
    pub consulted: Vec<Source>,
    pub missing_variables: Vec<String>,
    pub effect: Option<String>,
    pub ending: Option<Ending>,
    pub events: Vec<WatchedCall>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Raised {
    /// Its class, or the nearest base that can be imported.
    pub ty: Symbol,
    pub name: String,
    pub summary: String,
    pub message: Seen,
    /// The exception itself, or the code of a `SystemExit`.
    pub value: Seen,
    pub cause: RaisedBy,
    /// What it says, if it stands for a broken contract.
    pub contract: Option<String>,
    pub kind: FindingKind,
    /// The innermost in the module's file.
    pub line: Option<u32>,
    /// The function, file and line of the project's frames, the innermost first.
    pub stack: Vec<(String, String, u32)>,
    pub in_last_call: bool,
    /// Whether it arose before any of the project's code ran.
    pub in_script: bool,
}

/// The causes of `_pathcomb.failures`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RaisedBy {
    Deliberate,
    Fault,
    Rejected,
    Mismatch,
    Recursion,
    Memory,
}

impl Raised {
    /// Such as `IndexError: list index out of range`, but without addresses and local paths.
    pub fn headline(&self) -> String {
        if let Some(contract) = &self.contract {
            return contract.clone();
        }
        match self.summary.lines().next() {
            Some(first) if matches!(self.message, Seen::Text { .. }) => format!("{}: {first}", self.name),
            _ => self.name.clone(),
        }
    }
}

/// Something that outlives the run has changed.
#[derive(Clone, Debug, Deserialize)]
pub struct Change {
    pub module: String,
    pub route: Vec<Hop>,
    pub kind: ChangeKind,
    /// What it is now, if it is public.
    pub value: Option<Seen>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// An attribute was assigned or deleted.
    Assigned,
    Added,
    List,
    /// Also a set.
    Dict,
    Deque,
    Iterator,
    Random,
    Cache,
}
