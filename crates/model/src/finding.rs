//! Bugs, before and after replay.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Bytes, Case, DataFile, Outcome, PortableCase};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    OutOfBounds,
    NullDereference,
    UseAfterFree,
    DoubleFree,
    InvalidFree,
    Leak,
    Uninitialized,
    DivisionByZero,
    Overflow,
    Assertion,
    Exception,
    Crash,
    Hang,
    Rule,
    Difference,
}

impl fmt::Display for FindingKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// A failure that the search saw and shrank, and that has yet to be replayed.
#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    /// An index into [`Program::targets`](crate::Program::targets).
    pub target: usize,
    pub kind: FindingKind,
    /// [`Program::file`](crate::Program::file), or one of the program's other files.
    pub file: String,
    pub line: u32,
    pub case: Case,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub file: String,
    pub line: u32,
    pub target: String,
    pub message: String,
    /// Whether the input showed the same failure without tracing.
    pub confirmed: bool,
    /// The text of the line.
    pub source: String,
    /// The calls that were under way, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<Frame>,
    /// Where the memory in question was allocated or declared, the innermost call first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allocated: Vec<Frame>,
    /// Where it was freed or went out of scope.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub freed: Vec<Frame>,
    pub reproducer: Reproducer,
    #[serde(flatten)]
    pub details: Details,
}

/// What the engine adds to a finding. A front end leaves it empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    /// The decisions that the input took on its way, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub path: Vec<Waypoint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<BrokenRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Difference>,
    /// For a rule or a difference, the calls that `replay` makes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case: Option<PortableCase>,
    /// Whether a comment in the source silences it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_ignored: bool,
}

/// A place on the way to a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waypoint {
    pub file: String,
    pub line: u32,
    /// What happened there, such as `the condition is true` or `acquire`.
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BrokenRule {
    pub name: String,
    /// The expression or formula, or the table in a line.
    pub text: String,
    /// The events of the object, of which the last breaks the rule. A call that the case itself makes has line 0.
    pub calls: Vec<Waypoint>,
}

/// How two versions answer one input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    pub old: String,
    pub new: String,
    /// The arguments of `diff` that name the two versions, with each revision as a commit's hash.
    #[serde(default)]
    pub versions: Vec<String>,
}

/// A place in a call stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// Empty outside any function.
    pub function: String,
    pub file: String,
    pub line: u32,
}

/// All that is needed to show a finding again.
///
/// One with a `name` is a program. `check --out` saves it in a folder of its own: `code` under that name, `stdin`
/// as the file [`Reproducer::STDIN`] unless it is empty, the `files`, and a script that runs the `commands` there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reproducer {
    /// `python`, `c` or `java`.
    pub language: String,
    /// Source, imports included, that ends in the failing call. Without a `name`, reports show it, to paste.
    pub code: String,
    /// The folders in which its imports are found.
    pub roots: Vec<String>,
    /// The name of the file for `code`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The input in a few lines for people, such as `stdin: "10\n"` or the call with its arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub summary: Vec<String>,
    /// Shell commands that build and run it without pathcomb. They are for people: a replay never runs them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// For compiling `code`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// The user's files that are compiled on their own and linked with `code`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub link_flags: Vec<String>,
    #[serde(skip_serializing_if = "Bytes::is_empty")]
    pub stdin: Bytes,
    /// Those after the program's name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<Bytes>,
    /// Names and values.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<(String, Bytes)>,
    /// What its working folder holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<DataFile>,
    /// The folder that `check --out` saved it in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub saved_in: String,
}

impl Reproducer {
    /// The name of the file in which the standard input is saved.
    pub const STDIN: &str = "stdin";
    /// The name of the script that holds the commands.
    pub const SCRIPT: &str = "run.sh";
}

/// A source file, and the flags to compile it with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    pub file: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
}
