//! The JSON result, from which every report is derived.

use serde::{Deserialize, Serialize};

use crate::{Finding, OracleVerdict, Shard, TargetTree};

/// The version of the result's format.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub format: u32,
    /// `cover`, `check` or `diff`.
    #[serde(default)]
    pub command: String,
    /// The command line, from which `replay` loads the program again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// The folder that relative file names start from.
    #[serde(default)]
    pub directory: String,
    #[serde(default)]
    pub seed: u64,
    /// The level of `--prune`, if some file was of a language that can prune.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub prune: String,
    /// Whether the same command gives the same result: no clock had a say in it.
    #[serde(default)]
    pub reproducible: bool,
    /// Whether Ctrl-C ended the search.
    #[serde(default)]
    pub interrupted: bool,
    pub targets: Vec<TargetResult>,
    pub findings: Vec<Finding>,
    /// The findings that a comment or the baseline has silenced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub silenced: Vec<Finding>,
    #[serde(default)]
    pub incidents: Vec<Incident>,
    #[serde(default)]
    pub files: Vec<FileResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleFile>,
    /// For `diff`, the functions that were skipped because neither they nor their callees have changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchanged: Vec<String>,
    /// For `diff`, what could not be compared, such as `prices.py::f was added`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incomparable: Vec<String>,
    /// The files that the other fields name, if a report shows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceText>,
    /// The execution trees, if a report shows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trees: Vec<TargetTree>,
    /// With `--shard`, what `merge` needs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

/// A file's text, decoded, with `\n` at the end of its lines.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceText {
    pub file: String,
    pub text: String,
}

/// A file of interface rules, as it was when the command ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleFile {
    pub file: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetResult {
    pub name: String,
    pub file: String,
    pub line: u32,
    pub stop: Stop,
    /// Why the stop is `bounded` or `failed`, or which budget ended.
    pub reasons: Vec<String>,
    /// What the search took for granted, and so what `exhausted` rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assumptions: Vec<String>,
    pub runs: u64,
    pub pruned: u64,
    pub divergences: u64,
    pub statistics: Statistics,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oracle: Option<OracleVerdict>,
}

/// Why the search of a target ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    /// Every feasible path was run or soundly pruned.
    Exhausted,
    /// The search ran out, but a value was concretised, a bound reached or a query left open.
    Bounded,
    Covered,
    #[default]
    Budget,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Statistics {
    /// How many of the runs recorded terms.
    pub traced_runs: u64,
    /// Distinct paths among those.
    pub paths: u64,
    pub path_lengths: PathLengths,
    /// Operations that had no model and ran concretely.
    pub concretised: u64,
    #[serde(flatten)]
    pub solver: SolverStatistics,
    pub run_seconds: f64,
}

/// In branches on inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PathLengths {
    pub min: u64,
    pub mean: f64,
    pub max: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SolverStatistics {
    pub queries: u64,
    /// Queries answered by the counterexample cache.
    pub cache_hits: u64,
    /// Queries that reached the SMT solver.
    pub solver_calls: u64,
    pub sat: u64,
    pub unsat: u64,
    pub unknown: u64,
    pub solver_seconds: f64,
}

/// A run that did something a test must not do, or that hit a limit. It is no finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Incident {
    pub file: String,
    pub line: u32,
    pub target: String,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileResult {
    pub file: String,
    /// Why the file could not be explored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_file: Option<String>,
    pub tests: usize,
    pub coverage: FileCoverage,
    /// How the search's coverage grew. It is empty under `--runs`, where no clock has a say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Sample>,
}

/// How many lines a file's search had reached at some time after its start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seconds: f64,
    pub runs: u64,
    pub lines: usize,
}

/// Where the search of a file stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub lines: usize,
    pub covered_lines: usize,
    pub runs: u64,
    /// Suspected bugs, which have yet to be replayed.
    pub suspects: usize,
}

/// For `cover`, what the written tests reach; for `check`, what the search reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileCoverage {
    pub covered_lines: Vec<u32>,
    pub missed_lines: Vec<MissedLine>,
    pub branches: usize,
    pub covered_branches: usize,
    /// Each has two of the `branches`.
    pub decisions: Vec<DecisionCoverage>,
    pub functions: Vec<FunctionCoverage>,
    /// The tests that run, in the order of their value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestCoverage>,
}

/// A place where control goes one of two ways, and which of them were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DecisionCoverage {
    pub line: u32,
    pub when_true: bool,
    pub when_false: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionCoverage {
    pub name: String,
    pub line: u32,
    pub entered: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCoverage {
    pub name: String,
    pub lines: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissedLine {
    pub line: u32,
    pub reason: MissReason,
    /// Such as the call that has no model, or the effect that was blocked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MissReason {
    /// Every path of the code around it was explored, and none leads there.
    Infeasible,
    NoModel,
    Budget,
    /// Only runs that cannot become a test reach it.
    Blocked,
    /// No target calls it, or it runs only while the file is loaded or started as a script.
    NotTargeted,
}
