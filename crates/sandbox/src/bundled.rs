//! The files that ship with the `pathcomb` program.
//!
//! Each is looked for in three places, in this order: where its environment variable points, in the
//! installed wheel, and in Cargo's output folder. `PATH` is never searched, as a system's Z3 may be
//! too old to give right answers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The wheel's folder beneath the installation prefix, whose `bin` holds the program.
const DATA_FOLDER: &str = "libexec/pathcomb";

/// Why a bundled file was not found.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The environment variable is set, but not to a file.
    #[error("{variable} is set to {}, which is not a file", path.display())]
    BadOverride {
        /// The variable's name.
        variable: &'static str,
        /// Its value.
        path: PathBuf,
    },
    /// The installation is incomplete.
    #[error(
        "cannot find {name}, which is part of pathcomb, in {}. Install pathcomb again with pip, or set \
         {variable} to the file",
        folder.display()
    )]
    Missing {
        /// The file's name.
        name: &'static str,
        /// The variable that can name it.
        variable: &'static str,
        /// Where an installation has it.
        folder: PathBuf,
    },
    /// The program's own path is unknown.
    #[error("cannot tell where pathcomb is installed: {0}")]
    UnknownExecutable(io::Error),
}

/// The Z3 program. `PATHCOMB_Z3` overrides it.
pub fn z3() -> Result<PathBuf, Error> {
    find("z3", "PATHCOMB_Z3")
}

/// The extension module `pathcomb_runtime`, to be loaded by its path. `PATHCOMB_PYTHON_RUNTIME` overrides it.
pub fn python_runtime() -> Result<PathBuf, Error> {
    find("libpathcomb_runtime.so", "PATHCOMB_PYTHON_RUNTIME")
}

fn find(name: &'static str, variable: &'static str) -> Result<PathBuf, Error> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(value) => overridden(variable, value),
        None => {
            let executable =
                env::current_exe().and_then(fs::canonicalize).map_err(Error::UnknownExecutable)?;
            near(&executable, name, variable)
        }
    }
}

fn overridden(variable: &'static str, value: OsString) -> Result<PathBuf, Error> {
    // Absolute, because children run in another folder.
    match std::path::absolute(&value) {
        Ok(path) if path.is_file() => Ok(path),
        _ => Err(Error::BadOverride { variable, path: value.into() }),
    }
}

fn near(executable: &Path, name: &'static str, variable: &'static str) -> Result<PathBuf, Error> {
    let beside = executable.parent().unwrap_or(executable);
    let above = beside.parent().unwrap_or(beside);
    let installed = above.join(DATA_FOLDER);
    let built = match beside.file_name().and_then(|name| name.to_str()) {
        // A `z3` beside an installed program belongs to some other package.
        Some("bin") => vec![],
        Some("deps" | "examples") => vec![beside, above],
        _ => vec![beside],
    };
    let mut candidates = std::iter::once(installed.as_path()).chain(built).map(|folder| folder.join(name));
    let found = candidates.find(|path| path.is_file());
    found.ok_or(Error::Missing { name, variable, folder: installed })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn z3_for(executable: &str, files: &[&str]) -> Result<PathBuf, Error> {
        let root = tempfile::tempdir().unwrap();
        for file in files.iter().map(|file| root.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let found = near(&root.path().join(executable), "z3", "PATHCOMB_Z3")?;
        Ok(found.strip_prefix(root.path()).unwrap().to_owned())
    }

    #[test]
    fn an_installed_program_uses_its_own_z3() {
        let found = z3_for("bin/pathcomb", &["bin/z3", "libexec/pathcomb/z3"]).unwrap();
        assert_eq!(found, Path::new("libexec/pathcomb/z3"));
    }

    #[test]
    fn another_packages_z3_is_never_used() {
        let message = z3_for("bin/pathcomb", &["bin/z3"]).unwrap_err().to_string();
        assert!(message.contains("libexec/pathcomb") && message.contains("PATHCOMB_Z3"), "{message}");
    }

    #[test]
    fn built_programs_and_tests_look_in_the_output_folder() {
        for executable in ["debug/pathcomb", "debug/deps/solver-1f"] {
            assert_eq!(z3_for(executable, &["debug/z3"]).unwrap(), Path::new("debug/z3"));
        }
    }

    #[test]
    fn a_wrong_override_is_an_error() {
        let message = overridden("PATHCOMB_Z3", "no/such/z3".into()).unwrap_err().to_string();
        assert_eq!(message, "PATHCOMB_Z3 is set to no/such/z3, which is not a file");
    }
}
