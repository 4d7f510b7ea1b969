//! `compile_commands.json`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use pathcomb_c_code::Unit;
use serde::Deserialize;

use super::flags::{anchored, expanded};
use super::folder::{has_extension, identity, is_project_root};
use super::shown;

pub const NAME: &str = "compile_commands.json";

/// How a build compiles its C files.
#[derive(Debug, Default)]
pub struct Database {
    /// Each source once, by its canonical path.
    pub units: Vec<Unit>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Database {
    /// The nearest one in or above a folder, or in a build folder of one of those, within the project.
    pub fn find(folder: &Path) -> Option<PathBuf> {
        let folder = identity(folder);
        let top = folder.ancestors().position(is_project_root).map_or(usize::MAX, |top| top + 1);
        let places = ["", "build", "builddir", "_build", "cmake-build-debug"];
        (folder.ancestors().take(top))
            .flat_map(|above| places.map(|place| above.join(place).join(NAME)))
            .find(|path| path.is_file())
    }

    pub fn read(path: &Path) -> Result<Database, String> {
        let name = shown(path);
        let bytes = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
        let text = String::from_utf8_lossy(&bytes);
        let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| format!("{name} is no compilation database: {error}"))?;
        let base = identity(path.parent().unwrap_or(Path::new("")));
        let mut database = Database::default();
        let (mut seen, mut foreign, mut absent) = (HashSet::new(), Vec::new(), Vec::new());
        for entry in entries {
            let directory = base.join(&entry.directory);
            let source = identity(&directory.join(&entry.file));
            let words = match entry.words(&directory) {
                Ok(words) => words,
                Err(problem) => {
                    database.notes.push(format!("{name}: left out {}: {problem}", shown(&source)));
                    continue;
                }
            };
            // Tools that watch a build also record the command that the driver starts.
            if words.iter().any(|word| word == "-cc1") || !seen.insert(source.clone()) {
                continue;
            } else if !has_extension(&source, &["c"]) || is_compiled_as_cpp(&words) {
                foreign.push(source);
            } else if !source.is_file() {
                absent.push(source);
            } else {
                let flags = without_precompiled_headers(anchored(words, &directory));
                let directory = if directory.is_dir() { identity(&directory) } else { base.clone() };
                let unit = Unit { source, directory, flags };
                // That drops the compiler, its wrappers and the source too.
                database.units.push(Unit { flags: unit.meaningful_flags(), ..unit });
            }
        }
        for (files, why) in [(foreign, "not C"), (absent, "not there")] {
            database.notes.extend(listed(&files).map(|files| format!("{name}: left out, as {why}: {files}")));
        }
        Ok(database)
    }

    /// The unit of this source, or else that of the source that is likeliest to be compiled alike.
    pub fn nearest(&self, source: &Path) -> Option<&Unit> {
        let closeness = |unit: &&Unit| {
            let is_namesake = unit.source.file_stem() == source.file_stem();
            (unit.source == source, is_namesake, shared_depth(&unit.source, source))
        };
        self.units.iter().rev().max_by_key(closeness)
    }
}

impl Entry {
    fn words(&self, directory: &Path) -> Result<Vec<OsString>, String> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (_, Some(command)) => shlex::split(command).ok_or("a quote in its command is not closed")?,
            _ => return Err("it has neither `arguments` nor `command`".to_owned()),
        };
        expanded(words.into_iter().map(OsString::from).collect(), directory)
    }
}

/// How many leading components two paths share.
pub fn shared_depth(first: &Path, second: &Path) -> usize {
    first.iter().zip(second).take_while(|(first, second)| first == second).count()
}

/// Such as `a.c, b.c, c.c and 4 more`. None for no file.
pub fn listed(files: &[PathBuf]) -> Option<String> {
    const SHOWN: usize = 3;
    let names = files.iter().take(SHOWN).map(|file| shown(file)).reduce(|all, name| all + ", " + &name)?;
    Some(if files.len() > SHOWN { format!("{names} and {} more", files.len() - SHOWN) } else { names })
}

fn is_compiled_as_cpp(words: &[OsString]) -> bool {
    let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
    let mut programs = words.iter().take_while(|word| !word.starts_with('-'));
    programs
        .any(|program| program.trim_end_matches(|last: char| "-.0123456789".contains(last)).ends_with("++"))
        || words.iter().any(|word| word == "-xc++")
        || words.windows(2).any(|pair| pair[0] == "-x" && pair[1] == "c++")
}

/// They fit only the compiler and the options that made them. Builds name the plain header as well.
fn without_precompiled_headers(mut flags: Vec<OsString>) -> Vec<OsString> {
    while let Some(index) = flags.iter().position(|flag| flag == "-include-pch") {
        let is_passed_on = index > 0 && flags[index - 1] == "-Xclang";
        let (start, end) = if is_passed_on { (index - 1, index + 3) } else { (index, index + 2) };
        flags.drain(start..end.min(flags.len()));
    }
    flags
}
