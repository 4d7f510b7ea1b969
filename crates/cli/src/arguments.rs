//! The command line.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use pathcomb_explore::{Pruning, Strategy};
use pathcomb_sandbox::Sandbox;

use crate::commands::Task;
use crate::failure::Failure;
use crate::help;
use crate::outputs::Reports;
use crate::shard::Share;

const TARGETS: &str = "A .py, .java, .c or .h file, a folder, FILE::name, FILE::Class.method, a Python module's name, a jar, a Java class's name with --classpath, or a compile_commands.json [default: `targets` in the configuration]";
const CHANGED: &str = "Only what differs from this git revision, and the code that uses it";
const VERSIONS: &str = "Two files or folders, or one or two git revisions and a target";

/// Finds the inputs that take each path through your code, and turns them into tests and bug reports.
#[derive(Parser)]
#[command(name = "pathcomb", version, after_help = help::MAIN)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write unit tests
    #[command(after_help = help::COVER)]
    Cover {
        /// Where tests go [default: tests, or src/test/java in a Maven or Gradle module]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        search: Search,
    },
    /// Find bugs, each with an input that shows it
    #[command(after_help = help::CHECK)]
    Check {
        /// Save a program that shows each finding, with its input files
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        search: Search,
    },
    /// Find inputs on which two versions behave differently
    #[command(
        override_usage = "pathcomb diff [OPTIONS] OLD NEW\n       pathcomb diff [OPTIONS] REVISION [REVISION] TARGET",
        after_help = help::DIFF,
        mut_args = for_diff
    )]
    Diff {
        /// Write a test of each difference, which passes on the new version
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        #[command(flatten)]
        search: Search,
    },
    /// Show what would be explored, and why anything is left out
    #[command(after_help = help::LIST)]
    List {
        #[arg(value_name = "TARGET", help = TARGETS)]
        targets: Vec<String>,
        #[arg(long, value_name = "REV", help = CHANGED)]
        changed: Option<String>,
        #[command(flatten)]
        build: Build,
    },
    /// Run findings again on the ordinary, uninstrumented program
    #[command(after_help = help::REPLAY)]
    Replay {
        /// A result written by --json
        #[arg(value_name = "RESULT.json")]
        result: PathBuf,
        /// Which finding, counted from 1 [default: all]
        #[arg(value_name = "N")]
        number: Option<NonZeroUsize>,
        #[command(flatten)]
        toolchain: Toolchain,
    },
    /// Join the results of shards
    #[command(after_help = help::MERGE)]
    Merge {
        /// What --json wrote in each shard, in any order
        #[arg(value_name = "RESULT.json", required = true)]
        results: Vec<PathBuf>,
        #[command(flatten)]
        silence: MergedBaseline,
        #[command(flatten)]
        reports: Reports,
    },
    /// Do the tasks on the standard input, for a worker of a cluster
    #[command(hide = true)]
    Work,
    /// Show the toolchains, solver and sandbox found, and how to get what is missing
    #[command(after_help = help::DOCTOR)]
    Doctor {
        #[command(flatten)]
        toolchain: Toolchain,
        #[command(flatten)]
        solver: SolverChoice,
    },
    /// Print a script that completes commands and options in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

/// `diff` takes versions where the others take targets, finds out by itself what has changed, and keeps no cases.
fn for_diff(argument: clap::Arg) -> clap::Arg {
    match argument.get_id().as_str() {
        "targets" => argument.help(VERSIONS).required(true),
        "changed" | "no_store" | "cluster" => argument.hide(true),
        _ => argument,
    }
}

#[derive(Args)]
pub struct Search {
    #[arg(value_name = "TARGET", help = TARGETS)]
    pub targets: Vec<String>,
    #[arg(long, value_name = "REV", help = CHANGED)]
    pub changed: Option<String>,
    /// Wall-clock budget of the whole command [default: 30 for one file, 60 for several, none with --runs]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time: Option<Duration>,
    /// Budget in executions per target; gives the same output every time
    #[arg(long, value_name = "N")]
    pub runs: Option<NonZeroU64>,
    /// Seed of the search's random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many cores to use [default: all]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Do only share K of N of the files, counted from 1; `merge` joins the results
    #[arg(long, value_name = "K/N", conflicts_with = "update_baseline")]
    pub shard: Option<Share>,
    /// Search on the workers of a Dask scheduler, given by its address or its scheduler file
    #[arg(long, value_name = "ADDRESS", value_parser = NonEmptyStringValueParser::new())]
    pub cluster: Option<String>,
    /// Stop a file's search at this many findings
    #[arg(long, value_name = "N")]
    pub max_findings: Option<NonZeroUsize>,
    /// Stop a file's search at this share of its lines
    #[arg(long, value_name = "PERCENT", value_parser = share)]
    pub coverage: Option<f64>,
    /// The order in which paths are tried
    #[arg(long, value_name = "NAME", default_value = "auto")]
    pub strategy: StrategyName,
    /// Which paths to cut short, in C [default: error]
    #[arg(long, value_name = "LEVEL")]
    pub prune: Option<PruningName>,
    /// Use symbolic search alone
    #[arg(long, conflicts_with = "no_solver")]
    pub no_fuzz: bool,
    /// Use mutation alone
    #[arg(long)]
    pub no_solver: bool,
    /// Check these interface rules; may be repeated
    #[arg(long, value_name = "FILE")]
    pub rules: Vec<PathBuf>,
    /// Silence the findings that this file lists
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Put the findings into the baseline, and take out those that are gone
    #[arg(long)]
    pub update_baseline: bool,
    /// Neither read nor write the cases kept in .pathcomb/
    #[arg(long)]
    pub no_store: bool,
    #[command(flatten)]
    pub reports: Reports,
    #[command(flatten)]
    pub solver: SolverChoice,
    #[command(flatten)]
    pub build: Build,
}

impl Search {
    /// Reads the arguments that a result has recorded. The configuration has no say yet.
    pub fn recorded(words: &[String]) -> Option<(Task, Search, ArgMatches)> {
        let words = ["pathcomb"].into_iter().chain(words.iter().map(String::as_str));
        let mut given = Arguments::command().try_get_matches_from(words).ok()?;
        let (task, search) = match Arguments::from_arg_matches(&given).ok()?.command {
            Command::Cover { search, .. } => (Task::Cover, search),
            Command::Check { search, .. } => (Task::Check, search),
            Command::Diff { search, .. } => (Task::Diff, search),
            _ => return None,
        };
        Some((task, search, given.remove_subcommand()?.1))
    }
}

#[derive(Args)]
pub struct MergedBaseline {
    /// Silence the findings that this file lists, in place of those that the shards' baseline did
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Put the findings into the baseline, and take out those that are gone
    #[arg(long)]
    pub update_baseline: bool,
}

/// How the targets become programs.
#[derive(Args, Clone)]
pub struct Build {
    #[command(flatten)]
    pub toolchain: Toolchain,
    /// Also report these, although C defines them
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "C")]
    pub checks: Vec<CheckName>,
    /// Take what this function returns as an input; may be repeated
    #[arg(long = "input-function", value_name = "NAME", value_parser = identifier, help_heading = "C")]
    pub input_functions: Vec<String>,
    /// Assume that malloc and its kin never return null
    #[arg(long, help_heading = "C")]
    pub no_failing_allocations: bool,
    /// How the solver sees arrays
    #[arg(long, value_name = "MODEL", default_value = "auto", help_heading = "Java")]
    pub arrays: ArrayModelName,
    /// Use only objects for which the method of this name holds, as for repOk; may be repeated
    #[arg(long = "invariant", value_name = "METHOD", value_parser = identifier, help_heading = "Java")]
    pub invariants: Vec<String>,
    /// Call the method of this name on each new object, as for initSymbolic; may be repeated
    #[arg(long = "initialiser", alias = "initializer", value_name = "METHOD", value_parser = identifier, help_heading = "Java")]
    pub initialisers: Vec<String>,
    /// For the compiler: flags, libraries, and sources to link with but not to explore
    #[arg(last = true, value_name = "FLAGS")]
    pub passed: Vec<OsString>,
    /// Those of the configuration, each list with the name of its language.
    #[arg(skip)]
    pub configured_flags: Vec<(&'static str, Vec<OsString>)>,
}

impl Build {
    /// With the language's configured flags before those of the command line.
    pub fn for_language(&self, name: &str) -> Build {
        let own = self.configured_flags.iter().filter(|(language, _)| *language == name);
        let passed = own.flat_map(|(_, flags)| flags).chain(&self.passed).cloned().collect();
        Build { passed, ..self.clone() }
    }
}

#[derive(Args, Clone)]
pub struct ConfigChoice {
    /// The configuration [default: the nearest pathcomb.toml, or pyproject.toml with [tool.pathcomb]]
    #[arg(long, value_name = "FILE", help_heading = "Set-up")]
    pub config: Option<PathBuf>,
    /// Read no configuration
    #[arg(long, conflicts_with = "config", help_heading = "Set-up")]
    pub no_config: bool,
}

#[derive(Args, Clone)]
pub struct Toolchain {
    #[command(flatten)]
    pub config: ConfigChoice,
    /// The Python interpreter [default: the active or the project's environment]
    #[arg(long, value_name = "PATH", help_heading = "Set-up")]
    pub python: Option<PathBuf>,
    /// The C compiler [default: $PATHCOMB_CLANG, clang, or the newest clang-N]
    #[arg(long, value_name = "PATH", help_heading = "Set-up")]
    pub clang: Option<PathBuf>,
    /// The JDK [default: $JAVA_HOME, or the one on PATH]
    #[arg(long, value_name = "HOME", help_heading = "Set-up")]
    pub java: Option<PathBuf>,
    /// Java's jars and class folders, joined by `:` [default: from Maven or Gradle]
    #[arg(long, alias = "class-path", value_name = "PATH", help_heading = "Set-up")]
    pub classpath: Option<OsString>,
    /// Run the code with your own rights, where the kernel cannot confine it
    #[arg(long, help_heading = "Set-up")]
    pub no_sandbox: bool,
}

impl Toolchain {
    pub fn sandbox(&self) -> Result<Sandbox, Failure> {
        let sandbox = if self.no_sandbox { Ok(Sandbox::unconfined()) } else { Sandbox::new() };
        sandbox.map_err(|error| Failure::Setup(error.to_string()))
    }

    /// Makes its paths mean the same from another working directory. A bare name is looked up on `PATH`.
    pub fn anchor(&mut self) {
        for path in [&mut self.python, &mut self.clang, &mut self.java].into_iter().flatten() {
            if path.components().count() > 1 || path.is_dir() {
                *path = std::path::absolute(&path).unwrap_or_else(|_| path.clone());
            }
        }
        if let Some(entries) = &mut self.classpath {
            let absolute = std::env::split_paths(entries).filter_map(|entry| std::path::absolute(entry).ok());
            *entries = std::env::join_paths(absolute).unwrap_or_else(|_| entries.clone());
        }
    }
}

#[derive(Args)]
pub struct SolverChoice {
    /// An SMT-LIB solver to use in place of the bundled Z3, such as "cvc5 --incremental"
    #[arg(long = "solver", value_name = "COMMAND", value_parser = words, help_heading = "Set-up")]
    command: Option<Words>,
}

#[derive(Clone)]
struct Words(Vec<String>);

impl SolverChoice {
    pub fn words(&self) -> &[String] {
        self.command.as_ref().map_or(&[], |words| &words.0)
    }

    pub fn solver(&self) -> pathcomb_solver::Solver {
        use pathcomb_solver::{Program, Solver};
        Solver::new(self.command.clone().map_or(Program::BundledZ3, |words| Program::Command(words.0)))
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StrategyName {
    Auto,
    Dfs,
    Bfs,
    Random,
    Priority,
    Generational,
    RandomPath,
}

impl From<StrategyName> for Strategy {
    fn from(name: StrategyName) -> Strategy {
        match name {
            StrategyName::Auto => Strategy::Auto,
            StrategyName::Dfs => Strategy::DepthFirst,
            StrategyName::Bfs => Strategy::BreadthFirst,
            StrategyName::Random => Strategy::Random,
            StrategyName::Priority => Strategy::Priority,
            StrategyName::Generational => Strategy::Generational,
            StrategyName::RandomPath => Strategy::RandomPath,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum PruningName {
    /// Run every path
    None,
    /// Those that reach a state that was explored before
    Context,
    /// Those that can reach no new branch and no new bug
    Error,
    /// Those that can reach no new branch; bugs may be missed
    Branch,
}

impl PruningName {
    pub fn text(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

impl From<PruningName> for Pruning {
    fn from(name: PruningName) -> Pruning {
        match name {
            PruningName::None => Pruning::None,
            PruningName::Context => Pruning::Context,
            PruningName::Error => Pruning::Error,
            PruningName::Branch => Pruning::Branch,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum CheckName {
    /// An implicit conversion to a smaller integer type that loses bits
    Narrowing,
    /// Unsigned arithmetic that wraps around
    Unsigned,
    /// A floating-point division by zero
    FloatDivision,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ArrayModelName {
    /// Choose for each array
    Auto,
    /// In the theory of arrays, where any index may be symbolic
    Theory,
    /// As separate cells, made when they are first read
    Cells,
}

pub fn identifier(text: &str) -> Result<String, &'static str> {
    let is_name = text.starts_with(|first: char| !first.is_numeric())
        && text.chars().all(|unit| unit.is_alphanumeric() || matches!(unit, '_' | '$'));
    is_name.then(|| text.to_owned()).ok_or("give the name of one function, such as read_sensor")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    const TEN_YEARS: f64 = 3.2e8;
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= TEN_YEARS);
    seconds.map(Duration::from_secs_f64).ok_or("give a positive number of seconds, such as 30")
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let percent =
        text.trim_end_matches('%').parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent));
    percent.map(|percent| percent / 100.0).ok_or("give a percentage from 0 to 100")
}

fn words(text: &str) -> Result<Words, &'static str> {
    let words = shlex::split(text).filter(|words| !words.is_empty());
    words.map(Words).ok_or("give a program and its arguments, quoted as for a shell")
}
