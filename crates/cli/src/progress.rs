//! How far the command has come, on the standard error.

use std::sync::Arc;
use std::time::Instant;

use pathcomb_model::Progress;
use pathcomb_report::printable;

use crate::failure::note;

/// The progress of all files.
pub struct Board {
    names: Vec<String>,
}

/// That of one file, which is done when this is dropped.
pub struct FileProgress;

impl Board {
    pub fn new(names: Vec<String>, _deadline: Option<Instant>) -> Board {
        Board { names }
    }

    pub fn start(&self, index: usize) -> FileProgress {
        note(&printable(&format!("[{}/{}] {}", index + 1, self.names.len(), self.names[index])));
        FileProgress
    }
}

impl FileProgress {
    pub fn listener(&self) -> Option<Arc<dyn Fn(Progress) + Send + Sync>> {
        None
    }
}
