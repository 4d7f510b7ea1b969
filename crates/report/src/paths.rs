//! File names in the form that other tools compare.

use std::path::{Component, Path, PathBuf};

/// The file without `.` and `..`, from `root` if it lies below it. A relative name starts from `directory`.
/// The disk is not asked, since a report may be made on another machine.
pub(crate) fn relative(file: &str, directory: &Path, root: &Path) -> PathBuf {
    let whole = tidy(&directory.join(file));
    whole.strip_prefix(tidy(root)).map_or_else(|_| whole.clone(), Path::to_owned)
}

fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            _ => tidied.push(part),
        }
    }
    tidied
}
