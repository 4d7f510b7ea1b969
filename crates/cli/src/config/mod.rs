//! The configuration: where it is found, and how it fills what the command line leaves open.

mod exclusion;
mod item;
pub mod original;
mod reader;
mod unused;

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgMatches;
use clap::parser::ValueSource;
use pathcomb_explore::Bounds;

pub use self::exclusion::Exclusion;
use self::reader::Reader;
pub use self::unused::{Usage, may_have_subjects};
use crate::arguments::{
    ArrayModelName, Build, CheckName, ConfigChoice, PruningName, Search, StrategyName, Toolchain,
};
use crate::commands::Task;
use crate::failure::Failure;
use crate::files::read_text;
use crate::languages::{Target, TypeHint};
use crate::notes::remark;
use crate::paths;

const OWN_FILE: &str = "pathcomb.toml";
const PYPROJECT: &str = "pyproject.toml";
const MOST_BYTES: u64 = 1 << 20;

/// Its paths start from the working directory.
#[derive(Default)]
pub struct Config {
    /// The real folder of its file, or without one the working directory.
    pub folder: PathBuf,
    pub exclusions: Vec<Exclusion>,
    pub bounds: Bounds,
    pub expected_exceptions: Vec<String>,
    pub out: Option<PathBuf>,
    /// Whether the command works on the configured targets.
    pub gives_targets: bool,
    /// Whether it checks the configured rules.
    pub gives_rules: bool,
    /// Each with its place.
    targets: Vec<(String, String)>,
    hints: Vec<Hint>,
    rules: Vec<PathBuf>,
    baseline: Option<PathBuf>,
    has_no_store: bool,
    time: Option<Duration>,
    runs: Option<NonZeroU64>,
    seed: Option<u64>,
    jobs: Option<NonZeroUsize>,
    max_findings: Option<NonZeroUsize>,
    coverage: Option<f64>,
    strategy: Option<StrategyName>,
    prune: Option<PruningName>,
    python: Option<PathBuf>,
    clang: Option<PathBuf>,
    java: Option<PathBuf>,
    classpath: Option<OsString>,
    flags: Vec<(&'static str, Vec<OsString>)>,
    checks: Vec<CheckName>,
    input_functions: Vec<String>,
    has_no_failing_allocations: bool,
    arrays: Option<ArrayModelName>,
    invariants: Vec<String>,
    initialisers: Vec<String>,
}

struct Hint {
    hint: TypeHint,
    place: String,
}

impl Config {
    /// The nearest one at or above the first target that is a path, or else the working directory.
    pub fn find(choice: &ConfigChoice, targets: &[String]) -> Result<Config, Failure> {
        let here = std::env::current_dir().unwrap_or_default();
        if let Some(file) = &choice.config {
            let lacking = || Failure::Setup(format!("{} has no table [tool.pathcomb]", file.display()));
            return Config::read(file)?.ok_or_else(lacking);
        }
        let target = targets.iter().map(|text| Target::parse(text).place).find(|place| place.exists());
        let starts = target.map(|place| paths::real(&place)).into_iter().chain([here.clone()]);
        for start in starts.filter(|_| !choice.no_config) {
            for folder in start.ancestors() {
                if let Some(config) = Config::in_folder(folder)? {
                    return Ok(config);
                } else if folder.join(".git").exists() {
                    break;
                }
            }
        }
        Ok(Config { folder: here, ..Config::default() })
    }

    fn in_folder(folder: &Path) -> Result<Option<Config>, Failure> {
        let [own, shared] = [OWN_FILE, PYPROJECT].map(|name| paths::from_here(&folder.join(name)));
        // Another tool's mistake in the shared file is none of our business.
        let is_shared_meant =
            shared.is_file() && crate::source::read(&shared).is_some_and(|text| text.contains("pathcomb"));
        if !own.is_file() {
            return if is_shared_meant { Config::read(&shared) } else { Ok(None) };
        }
        if is_shared_meant && matches!(Config::read(&shared), Ok(Some(_))) {
            remark(&format!("{} is used, and [tool.pathcomb] of {} is not", own.display(), shared.display()));
        }
        Config::read(&own)
    }

    fn read(file: &Path) -> Result<Option<Config>, Failure> {
        let text = read_text(file, MOST_BYTES);
        let text =
            text.map_err(|error| Failure::Setup(format!("cannot read {}: {error}", file.display())))?;
        Reader { file, folder: &paths::real(paths::folder_of(file)), text: &text }
            .read()
            .map_err(Failure::Setup)
    }

    pub fn type_hints(&self) -> Vec<TypeHint> {
        self.hints.iter().map(|it| it.hint.clone()).collect()
    }

    pub fn fill_targets(&mut self, targets: &mut Vec<String>) -> Result<(), Failure> {
        if !targets.is_empty() {
            return Ok(());
        }
        for (text, place) in &self.targets {
            let path = Target::parse(text).place;
            if !path.exists() && (text.contains('/') || crate::source::Syntax::of(&path).is_some()) {
                let advice =
                    if text.contains('*') { "; name a folder, and narrow it with `exclude`" } else { "" };
                return Err(Failure::Setup(format!("{place}: there is no {}{advice}", path.display())));
            }
            targets.push(text.clone());
        }
        self.gives_targets = true;
        let advice =
            "name a TARGET, such as a file or a folder (`.` for this one), or set `targets` in pathcomb.toml";
        if targets.is_empty() { Err(Failure::Setup(advice.to_owned())) } else { Ok(()) }
    }

    /// Finds the configuration of a search, and fills the options from it.
    pub fn for_search(task: Task, search: &mut Search, given: &ArgMatches) -> Result<Config, Failure> {
        let mut places = search.targets.clone();
        if task == Task::Diff {
            // The new version has the say.
            places.reverse();
        }
        let mut config = Config::find(&search.build.toolchain.config, &places)?;
        if task != Task::Diff {
            config.fill_targets(&mut search.targets)?;
            config.gives_rules = search.rules.is_empty();
            fill_list(&mut search.rules, &config.rules);
            fill(&mut search.baseline, &config.baseline);
        }
        config.fill_search(search, given);
        Ok(config)
    }

    fn fill_search(&self, search: &mut Search, given: &ArgMatches) {
        // A configured clock must not spoil what `--runs` promises, nor a configured count cut `--time` short.
        if search.time.is_none() && search.runs.is_none() {
            (search.time, search.runs) = (self.time, self.runs);
        }
        fill_default(&mut search.seed, self.seed, given, "seed");
        fill_default(&mut search.strategy, self.strategy, given, "strategy");
        fill(&mut search.jobs, &self.jobs);
        fill(&mut search.max_findings, &self.max_findings);
        fill(&mut search.coverage, &self.coverage);
        fill(&mut search.prune, &self.prune);
        search.no_store |= self.has_no_store;
        self.fill_build(&mut search.build, given);
    }

    pub fn fill_build(&self, build: &mut Build, given: &ArgMatches) {
        fill_list(&mut build.checks, &self.checks);
        fill_list(&mut build.input_functions, &self.input_functions);
        fill_list(&mut build.invariants, &self.invariants);
        fill_list(&mut build.initialisers, &self.initialisers);
        fill_default(&mut build.arrays, self.arrays, given, "arrays");
        build.no_failing_allocations |= self.has_no_failing_allocations;
        build.configured_flags = self.flags.clone();
        self.fill_toolchain(&mut build.toolchain);
    }

    pub fn fill_toolchain(&self, toolchain: &mut Toolchain) {
        fill(&mut toolchain.python, &self.python);
        fill(&mut toolchain.clang, &self.clang);
        fill(&mut toolchain.java, &self.java);
        fill(&mut toolchain.classpath, &self.classpath);
    }

    /// How patterns see a file: as it was named, and with its links followed.
    pub fn names_of(&self, file: &Path) -> [PathBuf; 2] {
        let named = std::path::absolute(file).unwrap_or_default();
        let real = paths::real(file);
        let is_plain = !named.components().any(|part| part == std::path::Component::ParentDir);
        [if is_plain { &named } else { &real }, &real].map(|path| paths::relative(path, &self.folder))
    }

    /// Those that concern the file, with their indices.
    pub fn exclusions_for(&self, file: &Path) -> Vec<(usize, &Exclusion)> {
        let names = self.names_of(file);
        let applies = |(_, it): &(usize, &Exclusion)| names.iter().any(|name| it.applies_to(name));
        self.exclusions.iter().enumerate().filter(applies).collect()
    }
}

fn fill<T: Clone>(option: &mut Option<T>, configured: &Option<T>) {
    *option = option.take().or_else(|| configured.clone());
}

fn fill_list<T: Clone>(option: &mut Vec<T>, configured: &[T]) {
    if option.is_empty() {
        option.extend_from_slice(configured);
    }
}

fn fill_default<T>(option: &mut T, configured: Option<T>, given: &ArgMatches, id: &str) {
    if let Some(value) = configured.filter(|_| given.value_source(id) != Some(ValueSource::CommandLine)) {
        *option = value;
    }
}
