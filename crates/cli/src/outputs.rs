//! The reports that a command is asked for.

use std::path::PathBuf;

use clap::Args;
use pathcomb_model::{RunResult, TreeDrawing};
use pathcomb_report::{dot, json, terminal};

use crate::failure::Failure;
use crate::files::ReportFile;

#[derive(Args, Clone)]
pub struct Reports {
    /// Write the result as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Draw the execution trees, for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
}

/// Files that have been seen to be ours to write.
pub struct Outputs<'a> {
    json: Option<ReportFile<'a>>,
    dot: Option<ReportFile<'a>>,
}

impl Reports {
    pub fn need_trees(&self) -> bool {
        self.dot.is_some()
    }

    /// Fails before the search, where writing would fail after it.
    pub fn claim(&self) -> Result<Outputs<'_>, Failure> {
        Ok(Outputs {
            json: claim(&self.json, |old| json::read(old).is_ok())?,
            dot: claim(&self.dot, |old| old.starts_with(b"digraph paths"))?,
        })
    }
}

impl Outputs<'_> {
    pub fn write(self, result: &mut RunResult, trees: Vec<(String, TreeDrawing)>) -> Result<(), Failure> {
        if let Some(file) = self.json {
            file.write(&json::write(result))?;
        }
        if let Some(file) = self.dot {
            file.write(&dot(trees.iter().map(|(name, tree)| (name.clone(), tree))))?;
        }
        Ok(())
    }
}

/// What the command prints at its end.
pub fn summary(result: &RunResult) -> String {
    if result.command == "cover" { terminal::cover(result) } else { terminal::check(result) }
}

fn claim(path: &Option<PathBuf>, is_ours: fn(&[u8]) -> bool) -> Result<Option<ReportFile<'_>>, Failure> {
    path.as_deref().map(|path| ReportFile::claim(path, is_ours)).transpose()
}
