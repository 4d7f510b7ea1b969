//! What the commands need of a language. Nothing else in this crate knows one.

mod c;
mod java;
mod python;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use pathcomb_model::{Finding, FrontEnd, FrontEndError, Replayed};
use pathcomb_rules::Rules;

use crate::arguments::{Build, Toolchain};
use crate::failure::Failure;

/// A target belongs to the first that recognises it. Python is last, as it takes any dotted name for a module's.
pub const LANGUAGES: [&dyn Language; 3] = [&c::C, &java::Java, &python::Python];

/// Only `units`, `replay` and `examine` may look for a toolchain.
pub trait Language: Sync {
    /// For people. In lower case, it is [`Reproducer::language`](pathcomb_model::Reproducer::language).
    fn name(&self) -> &'static str;

    /// The kinds of file that it recognises, for an error message.
    fn file_kinds(&self) -> &'static str;

    /// Whether a target that is no folder is a file of this language, present or not.
    fn recognises_file(&self, file: &Path) -> bool;

    /// Whether it can look up a target that is no path, such as the name of a module.
    fn recognises_name(&self, _name: &str, _build: &Build) -> bool {
        false
    }

    fn holds_sources(&self, folder: &Path) -> bool;

    /// Whether it has a compiler to give the arguments after `--` to.
    fn is_compiled(&self) -> bool;

    /// Lists, and if need be compiles, the files that its targets lead to.
    fn units(&self, targets: &[Target], preparation: &Preparation<'_>) -> Result<Vec<Unit>, Failure>;

    /// Runs a finding again. Its relative paths start from the working directory.
    fn replay(&self, finding: &Finding, toolchain: &Toolchain) -> Result<Replayed, Failure>;

    fn examine(&self, toolchain: &Toolchain) -> Examination;

    /// What starts and what ends a comment of one line.
    fn comment(&self) -> Comment;

    /// A test file's name without its extension, made from the one that it asks for. Attempts at a free name count from 1.
    fn test_stem(&self, stem: &str, selection: Option<&str>, attempt: usize) -> String {
        let part =
            selection.map_or_else(String::new, |name| format!("_{}", name.replace('.', "_").to_lowercase()));
        format!("{stem}{part}{}", crate::files::suffix(attempt))
    }

    /// The text of a test file that gets another name than it asked for. Both names lack folders and extensions.
    fn renamed(&self, text: &str, _old: &str, _new: &str) -> String {
        text.to_owned()
    }
}

pub type Comment = (&'static str, &'static str);

/// One target of the command line.
#[derive(Clone, Debug)]
pub struct Target {
    /// A file, a folder or a name.
    pub place: PathBuf,
    /// The name after `::`.
    pub selection: Option<String>,
}

pub struct Preparation<'a> {
    pub build: &'a Build,
    pub jobs: usize,
    /// When compiling should be over, to leave time for the search.
    pub deadline: Option<Instant>,
    pub writes_tests: bool,
    /// Whether nothing will be run.
    pub only_lists: bool,
    pub rules: Arc<Rules>,
    /// Whether two versions are compared, so that routines need digests, and runs report their endings.
    pub compares: bool,
    pub type_hints: &'a [TypeHint],
}

/// A type that the user's configuration gives to a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeHint {
    /// `function`, `Class.method`, either of them after its module or package, or `*` for all.
    pub function: String,
    pub parameter: String,
    /// As the language writes it.
    pub ty: String,
}

/// One file, or a part of it.
pub struct Unit {
    pub language: &'static dyn Language,
    pub file: PathBuf,
    /// The name after `::`.
    pub selection: Option<String>,
    /// Whether it was found in a folder. Such a file may have nothing to explore.
    pub is_implied: bool,
    /// Where its project keeps tests.
    pub test_folder: Option<PathBuf>,
    pub load: Loader,
}

/// Loads a front end by a deadline, on the thread that will use it.
pub type Loader = Box<dyn Fn(Option<Instant>) -> Result<Box<dyn FrontEnd>, FrontEndError> + Sync>;

impl Unit {
    pub fn name(&self) -> String {
        self.file.display().to_string()
    }
}

/// A language's part of `doctor`. Each error says how to get what is missing.
pub struct Examination {
    /// Whether the user has named its toolchain, and so expects it to work.
    pub is_chosen: bool,
    /// What it cannot do without.
    pub needs: Vec<Check>,
    pub extras: Vec<Check>,
}

pub type Check = (&'static str, Result<String, String>);
