//! A temporary folder that a child may have treated badly.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::Error;

static LIVING: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn living() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A private temporary folder, removed on drop whatever its permissions have become.
/// Drop the children that use it first.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
}

impl Scratch {
    /// Makes an empty folder in the system's temporary folder.
    pub fn new() -> Result<Self, Error> {
        let parent = std::env::temp_dir();
        let mut builder = tempfile::Builder::new();
        builder.prefix("pathcomb-").permissions(Permissions::from_mode(0o700));
        let folder = parent.canonicalize().and_then(|parent| builder.tempdir_in(parent));
        let path = folder.map_err(|cause| Error::Scratch { path: parent, cause })?.keep();
        living().push(path.clone());
        Ok(Self { path })
    }

    /// The folder's absolute path, free of symbolic links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes everything in the folder. Symbolic links are not followed.
    pub fn clear(&self) -> io::Result<()> {
        clear(&self.path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
        living().retain(|path| *path != self.path);
    }
}

/// Removes every scratch folder, for an exit that runs no destructors.
pub fn remove_all() {
    living().iter().for_each(|path| remove(path));
}

fn remove(path: &Path) {
    let _ = clear(path).and_then(|()| fs::remove_dir(path));
}

/// Moves nested folders up to `root` before emptying them, so that no depth of nesting can exceed the
/// stack, the limit on descriptors or the longest path.
fn clear(root: &Path) -> io::Result<()> {
    let unlock = |folder: &Path| fs::set_permissions(folder, Permissions::from_mode(0o700));
    let mut spare_names = (0u64..).map(|n| root.join(format!(".removing-{n}")));
    let mut pending = vec![root.to_owned()];
    unlock(root)?;
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let mut path = entry.path();
            if !entry.file_type()?.is_dir() {
                fs::remove_file(path)?;
                continue;
            }
            unlock(&path)?;
            if folder != root
                && let Some(spare) = spare_names.find(|name| name.symlink_metadata().is_err())
            {
                fs::rename(&path, &spare)?;
                path = spare;
            }
            pending.push(path);
        }
        if folder != root {
            fs::remove_dir(folder)?;
        }
    }
    Ok(())
}
