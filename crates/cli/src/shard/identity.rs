//! What the shards of one command have in common, in words that do not depend on the machine.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use pathcomb_model::{RunResult, Shard};

use super::Share;
use crate::arguments::{PruningName, Search};
use crate::commands::Task;
use crate::config::Config;
use crate::languages::{Target, Unit};
use crate::source::Syntax;
use crate::versions::Comparison;
use crate::{git, paths, tree};

/// It is in each test file of ours. Those come and go while the shards run.
const TEST_MARK: &[u8] = b"pathcomb replaces this file only";

/// All but what the search will add. The `units` are those of all shards.
pub fn describe(
    share: Share,
    (task, search, out): (Task, &Search, Option<&Path>),
    config: &Config,
    units: &[Unit],
    comparison: &Comparison,
) -> Shard {
    let here = paths::real(Path::new("."));
    let name = |file: &Path| {
        let shown = comparison.shown(&file.to_string_lossy());
        paths::relative(&paths::real(Path::new(&shown)), &here).display().to_string()
    };
    let with_selection = |unit: &Unit| match &unit.selection {
        Some(selection) => format!("{}::{selection}", name(&unit.file)),
        None => name(&unit.file),
    };
    let mut options = options(search, out, config);
    let revisions = if task == Task::Diff { &search.targets } else { search.changed.as_slice() };
    options.insert("the commits".to_owned(), commits(revisions, search));
    options.retain(|_, value| !value.is_empty());
    options.values_mut().for_each(|value| *value = tree::relocate(value, &here.to_string_lossy(), "."));
    Shard {
        number: share.number,
        count: share.count,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        options,
        units: units.iter().map(with_selection).collect(),
        sources: sources(search, units).iter().filter_map(|file| Some((name(file), digest(file)?))).collect(),
        baseline: search.baseline.as_deref().map(name),
        ..Shard::default()
    }
}

/// The paths of toolchains are left out, as each machine has its own.
fn options(search: &Search, out: Option<&Path>, config: &Config) -> BTreeMap<String, String> {
    fn list<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
        values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(" ")
    }
    fn choice(value: &impl ValueEnum) -> String {
        list(value.to_possible_value().iter().map(|value| value.get_name()))
    }
    let switch = |is_on: bool| list(is_on.then_some("on"));
    let words = |words: &[OsString]| list(words.iter().map(|word| word.to_string_lossy()));
    let build = &search.build;
    let hints =
        config.type_hints().into_iter().map(|it| format!("{}.{}: {}", it.function, it.parameter, it.ty));
    let flags = build.configured_flags.iter().map(|(_, flags)| flags).chain([&build.passed]);
    let options = [
        ("the targets", list(&search.targets)),
        ("--out", list(out.map(Path::display))),
        ("--changed", list(&search.changed)),
        ("--time", list(search.time.map(|time| time.as_secs_f64()))),
        ("--runs", list(search.runs)),
        ("--seed", search.seed.to_string()),
        ("--max-findings", list(search.max_findings)),
        ("--coverage", list(search.coverage.map(|share| share * 100.0))),
        ("--strategy", choice(&search.strategy)),
        ("--prune", choice(&search.prune.unwrap_or(PruningName::Error))),
        ("--no-fuzz", switch(search.no_fuzz)),
        ("--no-solver", switch(search.no_solver)),
        ("--solver", list(search.solver.words())),
        ("--rules", list(search.rules.iter().map(|file| file.display()))),
        ("--baseline", list(search.baseline.iter().map(|file| file.display()))),
        ("--checks", list(build.checks.iter().map(choice))),
        ("--input-function", list(&build.input_functions)),
        ("--no-failing-allocations", switch(build.no_failing_allocations)),
        ("--arrays", choice(&build.arrays)),
        ("--invariant", list(&build.invariants)),
        ("--initialiser", list(&build.initialisers)),
        ("the compiler's flags", list(flags.filter(|flags| !flags.is_empty()).map(|flags| words(flags)))),
        ("the exclusions", list(config.exclusions.iter().map(|exclusion| &exclusion.text))),
        ("the type hints", list(hints)),
        ("the expected exceptions", list(&config.expected_exceptions)),
        ("the bounds", list((config.bounds != Default::default()).then(|| format!("{:?}", config.bounds)))),
    ];
    options.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// A branch may move between the starts of two shards.
fn commits(words: &[String], search: &Search) -> String {
    let exists = |word: &str| Target::parse(word).place.exists();
    let revisions: Vec<&str> =
        words.iter().filter(|word| !exists(word)).flat_map(|word| word.split("..")).collect();
    let near =
        search.targets.iter().find(|word| exists(word)).map_or(".".into(), |word| Target::parse(word).place);
    let commit = |revision: &str| git::commit(&git::root_around(&near).ok()?, revision);
    revisions.into_iter().filter_map(commit).collect::<Vec<_>>().join(" ")
}

/// The units' files, and the sources that those are likely to rely on.
fn sources(search: &Search, units: &[Unit]) -> BTreeSet<PathBuf> {
    let places: Vec<PathBuf> = search.targets.iter().map(|text| Target::parse(text).place).collect();
    let folders: BTreeSet<&Path> = units.iter().map(|unit| paths::folder_of(&unit.file)).collect();
    let beside = folders.into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    let below = places.iter().flat_map(|place| tree::files_in(place).unwrap_or_default());
    let around = beside.map(|entry| entry.path()).chain(below).filter(|file| Syntax::of(file).is_some());
    let named =
        units.iter().map(|unit| &unit.file).chain(&places).chain(&search.rules).chain(&search.baseline);
    around.chain(named.cloned()).collect()
}

/// None for what is no file, or is a test file of ours. The ends of lines have no say.
pub fn digest(file: &Path) -> Option<String> {
    let bytes = file.is_file().then(|| std::fs::read(file).ok())??;
    let last_line = bytes.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?;
    let hash = (bytes.iter().filter(|&&byte| byte != b'\r'))
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
    last_line.windows(TEST_MARK.len()).all(|part| part != TEST_MARK).then(|| format!("{hash:016x}"))
}

/// How a shard differs from the one that it should match. It goes on from "it".
pub fn difference(
    (result, shard): (&RunResult, &Shard),
    (usual, model): (&RunResult, &Shard),
) -> Option<String> {
    let option = |name: &String| {
        let [own, other] = [shard, model].map(|it| it.options.get(name).map_or("none", String::as_str));
        (own != other).then(|| format!("has {own} for {name}, not {other}"))
    };
    let lone = |one: &Shard, other: &Shard| {
        let known: BTreeSet<&String> = other.units.iter().collect();
        one.units.iter().find(|unit| !known.contains(unit)).cloned()
    };
    let is_edited =
        |(file, digest): &(&String, &String)| model.sources.get(*file).is_some_and(|it| it != *digest);
    if shard.version != model.version {
        Some(format!("is from pathcomb {}, not {}", shard.version, model.version))
    } else if result.command != usual.command {
        Some(format!("is from `{}`, not `{}`", result.command, usual.command))
    } else if shard.count != model.count {
        Some(format!("is one of {} shards, not of {}", shard.count, model.count))
    } else if let Some(difference) = shard.options.keys().chain(model.options.keys()).find_map(option) {
        Some(difference)
    } else if let Some((file, _)) = shard.sources.iter().find(is_edited) {
        Some(format!("has seen another text of {file}"))
    } else if let Some(unit) = lone(shard, model) {
        Some(format!("has seen other sources, with {unit}"))
    } else if let Some(unit) = lone(model, shard) {
        Some(format!("has seen other sources, without {unit}"))
    } else {
        (shard.units != model.units).then(|| "has seen the sources in another order".to_owned())
    }
}
