//! How a command ends, and how it speaks to the user.

use std::io::Write;

use pathcomb_model::FrontEndError;
use pathcomb_report::{printable, terminal};

use crate::progress;

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    Findings = 1,
    Setup = 2,
    Fault = 3,
}

impl Status {
    /// A finding outweighs a file that could not be loaded, since it is what the command was run for.
    pub fn worse(self, other: Status) -> Status {
        let weight = |status| {
            [Status::Done, Status::Setup, Status::Findings, Status::Fault]
                .iter()
                .position(|&known| known == status)
        };
        if weight(other) > weight(self) { other } else { self }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The user can mend it.
    #[error("{0}")]
    Setup(String),
    #[error("internal error: {0}")]
    Internal(String),
}

impl Failure {
    /// Prints it, and gives the status that it calls for.
    pub fn report(&self) -> Status {
        let lines: Vec<String> = self.to_string().lines().map(printable).collect();
        note(&format!("pathcomb: {}", lines.join("\n")));
        match self {
            Failure::Setup(_) => Status::Setup,
            Failure::Internal(_) => Status::Fault,
        }
    }
}

impl From<FrontEndError> for Failure {
    fn from(error: FrontEndError) -> Failure {
        match error {
            FrontEndError::Setup(message) => Failure::Setup(message),
            FrontEndError::Internal(message) => Failure::Internal(message),
        }
    }
}

impl From<pathcomb_explore::Error> for Failure {
    fn from(error: pathcomb_explore::Error) -> Failure {
        match error {
            pathcomb_explore::Error::FrontEnd(error) => error.into(),
            pathcomb_explore::Error::Solver(error) => Failure::Setup(error.to_string()),
            pathcomb_explore::Error::DamagedTrace(_) => Failure::Internal(error.to_string()),
        }
    }
}

/// Writes a line of progress. A closed pipe is no reason to stop the work.
pub fn note(line: &str) {
    let _ = progress::aside(|| writeln!(std::io::stderr(), "{line}"));
}

/// Writes results.
pub fn show(text: &str) {
    progress::aside(|| terminal::print(text));
}
