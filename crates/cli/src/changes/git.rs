//! What git knows of a change. The repository is only read.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::git::{commit, git, line, paths, root_around};

/// The work tree, and the commit to compare it with.
pub struct Base {
    /// Without links.
    pub root: PathBuf,
    commit: String,
}

impl Base {
    /// The commit is where the present branch left the revision, so that others' later work is no change.
    pub fn find(revision: &str, near: &Path) -> Result<Base, String> {
        let root = root_around(near)?;
        let commit = commit(&root, revision)
            .ok_or("git knows no such revision; a shallow clone, as in CI, may have to fetch it first")?;
        let commit = git(&root, ["merge-base", &commit, "HEAD"]).map_or(commit, line);
        Ok(Base { root, commit })
    }

    /// Those that were edited, added or removed. Like all paths here, they start from the root.
    pub fn changed_files(&self) -> Result<Vec<PathBuf>, String> {
        let edited =
            self.paths(&["diff", "--name-only", "--no-renames", "--no-ext-diff", "-z", &self.commit, "--"])?;
        Ok([edited, self.paths(&["ls-files", "-z", "--others", "--exclude-standard"])?].concat())
    }

    pub fn tracked_files(&self) -> Result<Vec<PathBuf>, String> {
        self.paths(&["ls-files", "-z"])
    }

    /// None for a file that has been added.
    pub fn old_bytes(&self, file: &Path) -> Option<Vec<u8>> {
        let mut name = OsString::from(format!("{}:", self.commit));
        name.push(file);
        git(&self.root, [OsStr::new("cat-file"), OsStr::new("blob"), &name]).ok()
    }

    fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, String> {
        git(&self.root, arguments).map(|output| paths(&output))
    }
}
