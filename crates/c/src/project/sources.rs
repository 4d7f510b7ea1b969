//! Which files take part, and how each is compiled.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use pathcomb_c_code::Unit;
use pathcomb_model::FrontEndError;

use super::database::{self, Database, listed};
use super::flags::Sieve;
use super::folder::{Includes, Tree, has_extension, identity, is_test};
use super::{Request, shown};
use crate::Settings;

/// Why a file takes part. Where several define a name, the first of these is linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// It stands after `--`.
    Passed,
    Named,
    /// It was found through a folder or a database that the user named.
    Implied,
    /// It belongs to the same build, and is compiled only if it may be needed.
    Spare,
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    /// Canonical.
    pub path: PathBuf,
    pub unit: Unit,
    pub role: Role,
}

/// A source to explore.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wish {
    pub source: usize,
    pub selection: Option<String>,
    pub is_implied: bool,
}

#[derive(Default)]
pub struct Sources {
    pub all: Vec<Source>,
    pub wishes: Vec<Wish>,
    pub notes: Vec<String>,
}

struct Collector<'a> {
    settings: &'a Settings,
    sources: Sources,
    known: HashMap<PathBuf, usize>,
    databases: HashMap<PathBuf, Option<Rc<Database>>>,
    includes: Includes,
    sieve: Sieve<'a>,
}

impl Sources {
    pub fn collect(
        settings: &Settings,
        requests: &[Request],
        passed: &[PathBuf],
    ) -> Result<Sources, FrontEndError> {
        let mut collector = Collector {
            settings,
            sources: Sources::default(),
            known: HashMap::new(),
            databases: HashMap::new(),
            includes: Includes::default(),
            sieve: Sieve::new(&settings.clang),
        };
        for Request { path, selection } in requests {
            if path.is_dir() {
                collector.add_folder(path);
            } else if has_extension(path, &["json"]) {
                collector.add_database(path, selection.as_deref()).map_err(FrontEndError::Setup)?;
            } else {
                let source = collector.add_file(path, Role::Named);
                collector.wish(source, selection.clone(), false);
            }
        }
        for path in passed {
            collector.add_file(path, Role::Passed);
        }
        Ok(collector.finish())
    }
}

impl Collector<'_> {
    fn add_file(&mut self, path: &Path, role: Role) -> usize {
        let folder = path.parent().unwrap_or(path);
        let database = self.database_near(folder);
        self.includes.add_around(folder);
        self.add(path, role, database.as_deref())
    }

    fn add_folder(&mut self, folder: &Path) {
        let tree = Tree::of(folder);
        self.includes.add(&tree.headers);
        self.includes.add_around(folder);
        let database = self.database_near(folder);
        let built: HashSet<&PathBuf> =
            database.iter().flat_map(|it| &it.units).map(|unit| &unit.source).collect();
        // What a build leaves out is usually for another platform, or is included by another source.
        let (mut files, mut unbuilt): (Vec<_>, Vec<_>) =
            tree.own.into_iter().partition(|file| built.contains(&identity(file)));
        if files.is_empty() {
            std::mem::swap(&mut files, &mut unbuilt);
        }
        let note = |files| format!("left out, as {} does not list them: {files}", database::NAME);
        self.sources.notes.extend(listed(&unbuilt).map(note));
        for file in files {
            let file = file.strip_prefix(".").unwrap_or(&file);
            let source = self.add(file, Role::Implied, database.as_deref());
            self.wish(source, None, true);
        }
        for file in tree.borrowed {
            self.add(&file, Role::Spare, database.as_deref());
        }
    }

    fn add_database(&mut self, path: &Path, selection: Option<&str>) -> Result<(), String> {
        if let Some(name) = selection {
            return Err(format!("{} lists many files: name the one that defines `{name}`", path.display()));
        }
        let database = Rc::new(Database::read(path)?);
        self.sources.notes.extend(database.notes.iter().cloned());
        let Some(first) = database.units.first() else {
            let notes: String = database.notes.iter().map(|note| format!("\n{note}")).collect();
            return Err(format!("{} lists no C file to explore{notes}", path.display()));
        };
        let is_root = |above: &&Path| database.units.iter().all(|unit| unit.source.starts_with(above));
        let root = first.source.ancestors().skip(1).find(is_root).unwrap_or(Path::new(""));
        let (mut tests, mut files): (Vec<_>, Vec<_>) =
            (database.units.iter().map(|unit| unit.source.clone()))
                .partition(|file| is_test(file.strip_prefix(root).unwrap_or(file)));
        if files.is_empty() {
            std::mem::swap(&mut files, &mut tests);
        }
        self.sources.notes.extend(listed(&tests).map(|files| format!("left out, as tests: {files}")));
        for file in files {
            let source = self.add(Path::new(&shown(&file)), Role::Implied, Some(&database));
            self.wish(source, None, true);
        }
        self.databases.insert(identity(path), Some(database));
        Ok(())
    }

    fn database_near(&mut self, folder: &Path) -> Option<Rc<Database>> {
        let path = Database::find(folder)?;
        let notes = &mut self.sources.notes;
        let read = || {
            let (note, database) = match Database::read(&path) {
                Ok(database) if database.units.is_empty() => {
                    (format!("{} lists no C file that is there, and is not used", shown(&path)), None)
                }
                Ok(database) => (format!("using the flags and files of {}", shown(&path)), Some(database)),
                Err(problem) => (format!("{problem}; going on without it"), None),
            };
            notes.push(note);
            database.map(Rc::new)
        };
        self.databases.entry(identity(&path)).or_insert_with(read).clone()
    }

    fn add(&mut self, file: &Path, role: Role, database: Option<&Database>) -> usize {
        let path = identity(file);
        if let Some(&index) = self.known.get(&path) {
            let source = &mut self.sources.all[index];
            source.role = source.role.min(role);
            return index;
        }
        let directory = std::env::current_dir().unwrap_or_default();
        let unit = match database.and_then(|database| database.nearest(&path)) {
            Some(unit) if unit.source == path => unit.clone(),
            nearest => {
                let flags = nearest.map(|unit| unit.flags.clone()).unwrap_or_default();
                Unit { source: file.to_owned(), directory, flags }
            }
        };
        self.push(Source { name: file.display().to_string(), path, unit, role }, database.is_none())
    }

    fn push(&mut self, mut source: Source, guesses_includes: bool) -> usize {
        let own = Unit { flags: self.settings.compile_flags.clone(), ..Unit::default() };
        let mut flags: Vec<OsString> =
            [std::mem::take(&mut source.unit.flags), own.meaningful_flags()].concat();
        // A guess must not come before a folder that the user has named.
        let guessed = if guesses_includes { self.includes.flags(&source.path) } else { Vec::new() };
        let has_folders = flags.iter().any(|flag| flag == "-I" || flag == "-isystem");
        flags.extend(
            guessed
                .into_iter()
                .map(|flag| if has_folders && flag == "-iquote" { "-idirafter".into() } else { flag }),
        );
        source.unit.flags = self.sieve.sift(flags);
        self.known.insert(source.path.clone(), self.sources.all.len());
        self.sources.all.push(source);
        self.sources.all.len() - 1
    }

    fn wish(&mut self, source: usize, selection: Option<String>, is_implied: bool) {
        let wish = Wish { source, selection, is_implied };
        if !self.sources.wishes.contains(&wish) {
            self.sources.wishes.push(wish);
        }
    }

    fn finish(mut self) -> Sources {
        if !self.sieve.rejected.is_empty() {
            let flags = self.sieve.rejected.join(" ".as_ref());
            let version = self.settings.clang.version();
            self.sources
                .notes
                .push(format!("left out flags that clang {version} rejects: {}", flags.display()));
        }
        let mut databases: Vec<_> = std::mem::take(&mut self.databases).into_iter().collect();
        databases.sort_by(|first, second| first.0.cmp(&second.0));
        for unit in databases.iter().flat_map(|(_, database)| database).flat_map(|database| &database.units) {
            if !self.known.contains_key(&unit.source) {
                let (name, path) = (shown(&unit.source), unit.source.clone());
                self.push(Source { name, path, unit: unit.clone(), role: Role::Spare }, false);
            }
        }
        self.sources
    }
}
