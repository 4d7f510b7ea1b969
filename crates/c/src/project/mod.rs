//! From the files that the user names to linked programs.

mod compile;
mod database;
mod flags;
mod folder;
mod plan;
mod skim;
mod sources;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pathcomb_c_code::{Code, Error, Module, Unit, link};
use pathcomb_model::FrontEndError;

use crate::Settings;

pub use compile::Allowance;
pub use flags::Passed;
pub use plan::{Plan, Planned};

/// A target of the command: a source, a header, a folder or a `compile_commands.json`.
#[derive(Clone, Debug)]
pub struct Request {
    pub path: PathBuf,
    /// The name after `::`.
    pub selection: Option<String>,
}

/// Whether a file is one that a [`Request`] can name.
pub fn is_target(file: &Path) -> bool {
    folder::has_extension(file, &["c", "h"]) || file.file_name().is_some_and(|name| name == database::NAME)
}

/// Whether a folder holds C to explore.
pub fn holds_sources(folder: &Path) -> bool {
    !folder::Tree::of(folder).own.is_empty()
}

/// One file to explore, linked with those that define what it needs.
#[derive(Clone, Debug)]
pub struct Project {
    /// The explored file, as the user named it.
    pub name: String,
    /// The explored file first. The paths in their flags are absolute. If the first has no `main`, another may
    /// have one, which is then no target.
    pub units: Vec<Unit>,
    pub code: Arc<Code>,
    pub link_flags: Vec<OsString>,
    /// Where there are rules, the names of the functions in all the files of the command, linked or not.
    pub all_functions: Arc<BTreeSet<String>>,
}

impl Project {
    /// Compiles and links exactly these files, and explores the first.
    pub fn of_files(settings: &Settings, files: &[impl AsRef<Path>]) -> Result<Project, FrontEndError> {
        let directory = std::env::current_dir().unwrap_or_default();
        let unit = |source: PathBuf| Unit {
            source,
            directory: directory.clone(),
            flags: settings.compile_flags.clone(),
        };
        let units: Vec<Unit> = files.iter().map(|file| unit(file.as_ref().to_owned())).collect();
        let modules: Result<Vec<Module>, Error> =
            units.iter().map(|unit| settings.clang.compile(unit, settings.checks)).collect();
        let name = units.first().map(|unit| unit.source.display().to_string()).unwrap_or_default();
        Project::link(settings, name, units, &modules.map_err(failure)?.iter().collect::<Vec<_>>())
    }

    fn link(
        settings: &Settings,
        name: String,
        units: Vec<Unit>,
        modules: &[&Module],
    ) -> Result<Project, FrontEndError> {
        let code = Arc::new(link(modules).map_err(failure)?);
        Ok(Project {
            name,
            units,
            code,
            link_flags: settings.link_flags.clone(),
            all_functions: Arc::default(),
        })
    }
}

/// How reports name a file: from the working directory, if it lies below that.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}

fn failure(error: Error) -> FrontEndError {
    match error {
        Error::Unreadable { .. } => FrontEndError::Internal(error.to_string()),
        _ => FrontEndError::Setup(error.to_string()),
    }
}
