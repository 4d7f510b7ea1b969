//! Why a program could not be read.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0}. C needs clang 14 or later: install it (`apt install clang`, `dnf install clang`), \
         or name one with PATHCOMB_CLANG"
    )]
    NoClang(String),
    /// The message is clang's own.
    #[error("{} does not compile:\n{message}", .file.display())]
    Compile { file: PathBuf, message: String },
    #[error("cannot run clang on {}: {reason}", .file.display())]
    Run { file: PathBuf, reason: String },
    #[error("cannot read what clang made of {}: {reason}", .file.display())]
    Unreadable { file: PathBuf, reason: String },
    #[error("{} cannot be explored: {reason}", .file.display())]
    Refused { file: PathBuf, reason: String },
    #[error("`{name}` is defined in both {} and {}", .first.display(), .second.display())]
    Duplicate { name: String, first: PathBuf, second: PathBuf },
}
