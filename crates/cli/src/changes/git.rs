//! What git knows of a change. The repository is only read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The work tree, and the commit to compare it with.
pub struct Base {
    /// Without links.
    pub root: PathBuf,
    commit: String,
}

impl Base {
    /// The commit is where the present branch left the revision, so that others' later work is no change.
    pub fn find(revision: &str, near: &Path) -> Result<Base, String> {
        let folder = near.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
        let root = git(folder, ["rev-parse", "--show-toplevel"])?;
        let root = PathBuf::from(OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root)));
        let line = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().to_owned();
        let name = format!("{revision}^{{commit}}");
        let commit = git(&root, ["rev-parse", "--verify", "--quiet", "--end-of-options", &name])
            .map(line)
            .map_err(|_| {
                "git knows no such revision; a shallow clone, as in CI, may have to fetch it first".to_owned()
            })?;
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
        let list = git(&self.root, arguments)?;
        Ok(list
            .split(|&byte| byte == 0)
            .filter(|it| !it.is_empty())
            .map(|it| OsStr::from_bytes(it).into())
            .collect())
    }
}

fn git(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").arg("-C").arg(folder).args(arguments).stdin(Stdio::null());
    let output = command.output().map_err(|error| format!("cannot run git: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned())
}
