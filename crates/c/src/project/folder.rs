//! The C files of a folder, and where their headers are.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::database::shared_depth;
use super::skim::Skim;

const PROJECT_MARKERS: [&str; 3] = [".git", ".hg", ".svn"];
/// A folder with one of these holds a build or an environment.
const GENERATED_MARKERS: [&str; 4] = ["CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];
/// As a file it marks what pathcomb wrote. A folder of this name is a project's store of cases.
const OWN_MARKER: &str = ".pathcomb";
const GENERATED_FOLDERS: [&str; 6] =
    ["build", "builddir", "CMakeFiles", "node_modules", "site-packages", "dist-packages"];
const TEST_FOLDERS: [&str; 2] = ["test", "tests"];
const BORROWED_FOLDERS: [&str; 7] =
    ["vendor", "third_party", "third-party", "thirdparty", "3rdparty", "external", "deps"];
const INCLUDE_FOLDERS: [&str; 2] = ["include", "inc"];

/// The sources and headers in a folder and below it, in a fixed order.
#[derive(Debug, Default)]
pub struct Tree {
    /// Without tests, and without generated code.
    pub own: Vec<PathBuf>,
    /// The sources of other projects, to link with.
    pub borrowed: Vec<PathBuf>,
    /// All of them, the project's own first.
    pub headers: Vec<PathBuf>,
}

impl Tree {
    pub fn of(folder: &Path) -> Tree {
        let mut tree = Tree::default();
        for file in walk(folder) {
            let inner = file.strip_prefix(folder).unwrap_or(&file);
            if has_extension(&file, &["h"]) {
                tree.headers.push(file);
            } else if is_below(inner, &BORROWED_FOLDERS) {
                tree.borrowed.extend((!is_test(inner)).then_some(file.clone()));
            } else if !is_test(inner) {
                tree.own.push(file);
            }
        }
        if tree.own.is_empty() {
            let is_library = |header: &&PathBuf| {
                let inner = header.strip_prefix(folder).unwrap_or(header);
                !is_test(inner) && !is_below(inner, &BORROWED_FOLDERS) && Skim::of(header).has_bodies
            };
            tree.own = tree.headers.iter().filter(is_library).cloned().collect();
        }
        tree
    }
}

/// Finds the folders that the `#include`s of a source need, where no build says so.
#[derive(Default)]
pub struct Includes {
    /// By file name.
    headers: HashMap<OsString, Vec<PathBuf>>,
    searched: HashSet<PathBuf>,
    skims: HashMap<PathBuf, Skim>,
}

impl Includes {
    pub fn add(&mut self, headers: &[PathBuf]) {
        for header in headers {
            let name = header.file_name().unwrap_or_default().to_owned();
            self.headers.entry(name).or_default().push(identity(header));
        }
    }

    /// Adds the include folders in a folder and beside it.
    pub fn add_around(&mut self, folder: &Path) {
        let folder = identity(folder);
        let reach = if is_project_root(&folder) { 1 } else { 2 };
        for include in
            folder.ancestors().take(reach).flat_map(|above| INCLUDE_FOLDERS.map(|it| above.join(it)))
        {
            // The system's own headers need no flag.
            if !include.starts_with("/usr/include") && self.searched.insert(include.clone()) {
                self.add(&walk(&include));
            }
        }
    }

    pub fn flags(&mut self, source: &Path) -> Vec<OsString> {
        let mut flags: Vec<OsString> = Vec::new();
        let mut files = vec![source.to_owned()];
        let mut next = 0;
        while let Some(file) = files.get(next).filter(|_| !self.headers.is_empty()).cloned() {
            next += 1;
            for include in &self.skims.entry(file.clone()).or_insert_with(|| Skim::of(&file)).includes {
                let beside = file.with_file_name(&include.path);
                let header = if include.is_quoted && beside.is_file() {
                    identity(&beside)
                } else {
                    let namesakes = include.path.file_name().and_then(|name| self.headers.get(name));
                    let fitting = namesakes.into_iter().flatten().filter(|it| it.ends_with(&include.path));
                    let Some(header) = fitting.rev().max_by_key(|it| shared_depth(it, source)) else {
                        continue;
                    };
                    let folder = header.ancestors().nth(include.path.iter().count()).unwrap_or(header);
                    // A project's stand-in for `<time.h>` must not hide the system's.
                    let flag = if include.is_quoted { "-iquote" } else { "-idirafter" };
                    if !flags.chunks(2).any(|pair| pair[0] == flag && pair[1] == folder) {
                        flags.extend([flag.into(), folder.into()]);
                    }
                    header.clone()
                };
                if !files.contains(&header) {
                    files.push(header);
                }
            }
        }
        flags
    }
}

fn walk(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    let mut files = Vec::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with('.') {
            continue;
        } else if path.is_dir() {
            let is_generated = GENERATED_FOLDERS.contains(&&*name)
                || GENERATED_MARKERS.iter().any(|marker| path.join(marker).exists())
                || path.join(OWN_MARKER).is_file();
            // A link may lead in a circle.
            if !is_generated && !path.is_symlink() {
                files.extend(walk(&path));
            }
        } else if has_extension(&path, &["c", "h"]) && path.is_file() {
            files.push(path);
        }
    }
    files
}

/// Whether the path, from the project's folder, is that of a test.
pub fn is_test(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    is_below(file, &TEST_FOLDERS) || stem.starts_with("test_") || TEST_FOLDERS.contains(&&*stem)
}

fn is_below(file: &Path, names: &[&str]) -> bool {
    file.parent().into_iter().flatten().any(|folder| names.iter().any(|name| folder == *name))
}

pub fn is_project_root(folder: &Path) -> bool {
    PROJECT_MARKERS.iter().any(|marker| folder.join(marker).exists())
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

/// One absolute spelling for each file or folder.
pub fn identity(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
