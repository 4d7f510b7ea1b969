//! A git revision as a folder. The user's repository is only read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::failure::Failure;
use crate::git::{self, run};
use crate::paths::real;
use crate::tree::{self, relocate};

const DATABASE: &str = "compile_commands.json";

pub struct Repository {
    pub root: PathBuf,
}

/// The files of one commit. They are removed with it.
pub struct Export {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Repository {
    /// The one that holds a file or folder, which need not exist.
    pub fn around(place: &Path) -> Result<Repository, String> {
        git::root_around(place).map(|root| Repository { root })
    }

    pub fn commit(&self, revision: &str) -> Option<String> {
        git::commit(&self.root, revision)
    }

    pub fn export(&self, commit: &str) -> Result<Export, Failure> {
        let failed = |cause: String| Failure::Setup(format!("cannot check out {commit}: {cause}"));
        let folder = TempDir::with_prefix("pathcomb-").map_err(|error| failed(error.to_string()))?;
        // The folder's own name may be that of a package.
        let name = self.root.file_name().unwrap_or(OsStr::new("root"));
        let base = folder.path().canonicalize().map_err(|error| failed(error.to_string()))?;
        let (root, index) = (base.join("tree").join(name), base.join("index"));
        fs::create_dir_all(&root).map_err(|error| failed(error.to_string()))?;
        let mut prefix = OsStr::new("--prefix=").to_owned();
        prefix.extend([root.as_os_str(), OsStr::new("/")]);
        let indexed = || {
            let mut command = git::command(&self.root);
            command.env("GIT_INDEX_FILE", &index).args(["-c", "core.splitIndex=false"]);
            command
        };
        run(indexed().args(["read-tree", commit])).map_err(failed)?;
        run(indexed().args(["checkout-index", "--all"]).arg(prefix)).map_err(failed)?;
        self.lend_untracked(&root);
        Ok(Export { root, _folder: folder })
    }

    /// Gives a checkout what no commit holds and its code may need: environments, submodules and generated files.
    /// What cannot be lent is missed later, by a message that names it.
    fn lend_untracked(&self, root: &Path) {
        let listed = |arguments: &[&str]| {
            run(git::command(&self.root).args(["ls-files", "-z"]).args(arguments)).unwrap_or_default()
        };
        let (ignored, others) = (
            listed(&["--others", "--ignored", "--exclude-standard", "--directory"]),
            listed(&["--others", "--directory"]),
        );
        let ignored = git::paths(&ignored);
        for entry in ignored.iter().chain(&git::paths(&others)) {
            let (own, lent) = (self.root.join(entry), root.join(entry));
            if own.ends_with(DATABASE) {
                self.move_database(&own, &lent, root);
            } else if own.join(DATABASE).is_file() && fs::create_dir(&lent).is_ok() {
                self.move_database(&own.join(DATABASE), &lent.join(DATABASE), root);
                for inner in fs::read_dir(&own).into_iter().flatten().flatten() {
                    let _ = symlink(inner.path(), lent.join(inner.file_name()));
                }
            } else if own.join("pyvenv.cfg").is_file() || own.join("conda-meta").is_dir() {
                let _ = symlink(own, lent);
            } else if own.is_file() && ignored.contains(entry) && !lent.exists() {
                const MOST_BYTES: u64 = 16 << 20;
                let is_small = own.metadata().is_ok_and(|found| found.len() <= MOST_BYTES);
                let _ = if is_small { fs::copy(own, lent).map(drop) } else { symlink(own, lent) };
            }
        }
        for record in
            listed(&["--stage"]).split(|&byte| byte == 0).filter(|record| record.starts_with(b"160000 "))
        {
            let name = OsStr::from_bytes(record.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default());
            let _ =
                fs::remove_dir(root.join(name)).and_then(|()| symlink(self.root.join(name), root.join(name)));
        }
    }

    fn move_database(&self, from: &Path, to: &Path, root: &Path) {
        let quoted = |path: &Path| tree::quoted(&path.to_string_lossy());
        let Ok(text) = fs::read_to_string(from) else { return };
        // The build may have come to the work tree through a link.
        let entries: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
        let named = ["directory", "file"].into_iter().filter_map(|key| entries[0][key].as_str());
        let spellings = named.flat_map(|path| Path::new(path).ancestors());
        let spellings = spellings.filter(|path| path.is_absolute() && real(path) == self.root);
        let moved = spellings
            .chain([&*self.root])
            .fold(text.clone(), |text, spelling| relocate(&text, &quoted(spelling), &quoted(root)));
        let _ = fs::write(to, moved);
    }
}
