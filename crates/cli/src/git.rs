//! Asking git about the user's repository, which is only read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The root of the repository that holds a file or folder, which need not exist.
pub fn root_around(place: &Path) -> Result<PathBuf, String> {
    let folder = place.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let root = git(folder, ["rev-parse", "--show-toplevel"])?;
    Ok(OsStr::from_bytes(root.strip_suffix(b"\n").unwrap_or(&root)).into())
}

/// The hash of the commit that a revision names.
pub fn commit(root: &Path, revision: &str) -> Option<String> {
    let name = format!("{revision}^{{commit}}");
    git(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", &name]).ok().map(line)
}

pub fn line(output: Vec<u8>) -> String {
    String::from_utf8_lossy(&output).trim().to_owned()
}

/// The entries of an output that `-z` asked for.
pub fn paths(output: &[u8]) -> Vec<PathBuf> {
    let entries = output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty());
    entries.map(|entry| Path::new(OsStr::from_bytes(entry)).components().collect()).collect()
}

pub fn git(folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>, String> {
    run(command(folder).args(arguments))
}

pub fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").arg("-C").arg(folder).stdin(Stdio::null());
    command
}

pub fn run(command: &mut Command) -> Result<Vec<u8>, String> {
    let output = command.output().map_err(|error| format!("cannot run git: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8_lossy(&output.stderr).trim().trim_start_matches("fatal: ").to_owned())
}
