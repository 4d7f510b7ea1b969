//! The reports that a command is asked for.

use std::path::{Path, PathBuf};

use clap::Args;
use pathcomb_model::{RunResult, TargetTree, TreeDrawing};
use pathcomb_report::{dot, html, json, lcov, sarif, sources, terminal};

use crate::failure::Failure;
use crate::files::ReportFile;

#[derive(Args, Clone)]
pub struct Reports {
    /// Write the result as JSON
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Write one web page with the coverage, the findings and the execution trees
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    html: Option<PathBuf>,
    /// Write the findings as SARIF, for code scanning
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    sarif: Option<PathBuf>,
    /// Write the coverage as an LCOV tracefile
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    lcov: Option<PathBuf>,
    /// Draw the execution trees, for Graphviz
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    dot: Option<PathBuf>,
}

/// A kind of report.
struct Format {
    option: &'static str,
    /// Recognises an earlier report of this kind, which may be replaced.
    is_ours: fn(&[u8]) -> bool,
    write: fn(&RunResult) -> String,
}

const JSON: Format = Format { option: "--json", is_ours: |old| json::read(old).is_ok(), write: json::write };
const HTML: Format = Format { option: "--html", is_ours: html::is_ours, write: html::write };
const SARIF: Format = Format { option: "--sarif", is_ours: sarif::is_ours, write: sarif::write };
const LCOV: Format = Format { option: "--lcov", is_ours: lcov::is_ours, write: lcov::write };
const DOT: Format = Format { option: "--dot", is_ours: |old| old.starts_with(b"digraph paths"), write: dot };

/// Files that have been seen to be ours to write.
pub struct Outputs<'a> {
    files: Vec<(ReportFile<'a>, Format)>,
    needs_sources: bool,
}

impl Reports {
    pub fn need_trees(&self) -> bool {
        self.dot.is_some() || self.html.is_some()
    }

    /// Fails before the search, where writing would fail after it.
    pub fn claim(&self) -> Result<Outputs<'_>, Failure> {
        let wishes = [
            (&self.json, JSON),
            (&self.html, HTML),
            (&self.sarif, SARIF),
            (&self.lcov, LCOV),
            (&self.dot, DOT),
        ];
        let (mut files, mut taken) = (Vec::new(), Vec::new());
        for (path, format) in wishes {
            let Some(path) = path else { continue };
            let file = ReportFile::claim(path, format.is_ours)?;
            let identity = identity(path);
            if let Some((_, other)) = taken.iter().find(|(known, _)| identity.is_some() && *known == identity)
            {
                let (option, path) = (format.option, path.display());
                return Err(Failure::Setup(format!(
                    "{other} and {option} both name {path}; give each its own file"
                )));
            }
            taken.push((identity, format.option));
            files.push((file, format));
        }
        Ok(Outputs { files, needs_sources: self.html.is_some() })
    }
}

impl Outputs<'_> {
    /// Adds to the result what the reports need, and writes them. One that fails does not cost the others.
    pub fn write(self, result: &mut RunResult, trees: Vec<(String, TreeDrawing)>) -> Result<(), Failure> {
        result.trees.extend(trees.into_iter().map(|(target, drawing)| TargetTree { target, drawing }));
        if self.needs_sources {
            sources::attach(result);
        }
        let written: Vec<_> =
            self.files.iter().map(|(file, format)| file.write(&(format.write)(result))).collect();
        written.into_iter().collect()
    }
}

/// What the command prints at its end.
pub fn summary(result: &RunResult) -> String {
    match result.command.as_str() {
        "cover" => terminal::cover(result),
        "diff" => terminal::diff(result),
        _ => terminal::check(result),
    }
}

/// The same for all names of a file, which need not exist yet. A device or a pipe can take several reports.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return path.canonicalize().ok().filter(|path| path.is_file());
    }
    Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
