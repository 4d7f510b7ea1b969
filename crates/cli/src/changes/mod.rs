//! `--changed`: which definitions differ from a revision, and which rely on those.
//!
//! It goes by the text, so that files which nothing touches need not even be loaded.

mod classes;
mod git;
mod spread;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use self::git::Base;
use self::spread::File;
use crate::failure::Failure;
use crate::paths;
use crate::source::{self, Syntax};

pub struct Changes {
    revision: String,
    /// By their real paths: the edited files, and after [`Changes::spread`] all that might rely on them.
    files: BTreeMap<PathBuf, File>,
    tracked: Vec<PathBuf>,
}

impl Changes {
    /// Compares the work tree that holds a path.
    pub fn since(revision: &str, near: &Path) -> Result<Changes, Failure> {
        let failed = |cause: String| Failure::Setup(format!("--changed {revision}: {cause}"));
        let base = Base::find(revision, &paths::real(near)).map_err(failed)?;
        let mut files = BTreeMap::new();
        for name in base.changed_files().map_err(failed)? {
            let Some(syntax) = Syntax::of(&name) else { continue };
            let path = paths::real(&base.root.join(&name));
            let old = base.old_bytes(&name).map(|bytes| source::decode(&bytes)).unwrap_or_default();
            let file = File::edited(&path, syntax, &old, &source::read(&path).unwrap_or_default());
            files.extend(file.map(|file| (path, file)));
        }
        let tracked = base.tracked_files().map_err(failed)?.iter().map(|name| base.root.join(name)).collect();
        Ok(Changes { revision: revision.to_owned(), files, tracked })
    }

    /// Compares two folders. A file that was added has no user but those that were edited.
    pub fn between(old: &Path, new: &Path) -> Changes {
        let (mut files, mut tracked) = (BTreeMap::new(), Vec::new());
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(old.join(&folder)).into_iter().flatten().flatten() {
                let name = folder.join(entry.file_name());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    let is_foreign = entry.file_name() == ".git" || entry.path().join("pyvenv.cfg").exists();
                    folders.extend((!is_foreign).then_some(name));
                } else if let Some(syntax) = Syntax::of(&name) {
                    let path = paths::real(&new.join(&name));
                    let [before, after] =
                        [&entry.path(), &path].map(|it| source::read(it).unwrap_or_default());
                    let edited = (before != after).then(|| File::edited(&path, syntax, &before, &after));
                    files.extend(edited.flatten().map(|file| (path.clone(), file)));
                    tracked.push(path);
                }
            }
        }
        Changes { revision: String::new(), files, tracked }
    }

    pub fn revision(&self) -> &str {
        &self.revision
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Follows the edits to their users, through the repository's files and these, which git may ignore.
    pub fn spread<'a>(&mut self, explored: impl Iterator<Item = &'a Path>) {
        let languages: HashSet<Syntax> = self.files.values().map(|file| file.syntax).collect();
        let explored: BTreeSet<PathBuf> = explored.map(paths::real).collect();
        for path in self.tracked.iter().chain(&explored) {
            let is_wanted = |it: &Syntax| {
                !self.files.contains_key(path) && (languages.contains(it) || explored.contains(path))
            };
            if let Some((syntax, text)) =
                Syntax::of(path).filter(is_wanted).and_then(|it| Some((it, source::read(path)?)))
            {
                self.files.insert(path.clone(), File::new(path, syntax, &text));
            }
        }
        spread::spread(&mut self.files.values_mut().collect::<Vec<_>>());
    }

    /// What has no source, such as a class in a jar, may rely on anything.
    pub fn touches_file(&self, file: &Path) -> bool {
        self.files.get(&paths::real(file)).is_none_or(File::is_touched)
    }

    pub fn touches_line(&self, file: &Path, line: u32) -> bool {
        self.files.get(&paths::real(file)).is_none_or(|file| file.is_touched_at(line))
    }
}
