//! The file of the findings that a team has accepted for now.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use pathcomb_model::{Finding, FindingKind, RunResult, Stop};
use pathcomb_report::fingerprints;
use serde::{Deserialize, Serialize};

use crate::failure::Failure;
use crate::files::{ReportFile, read_text};
use crate::{paths, source};

const FORMAT: u32 = 1;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Document<Findings> {
    #[serde(rename = "pathcomb-baseline")]
    format: u32,
    findings: Findings,
}

/// It has no line, so that the file changes only when the findings do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    /// From the baseline's folder.
    file: String,
    target: String,
    kind: FindingKind,
    source: String,
    fingerprint: String,
}

pub struct Baseline {
    path: PathBuf,
    /// Its real folder.
    root: PathBuf,
    entries: Vec<Entry>,
}

/// What an update did.
pub struct Update {
    pub added: usize,
    pub removed: usize,
    pub total: usize,
}

impl Baseline {
    /// One that is to be updated need not exist.
    pub fn open(path: &Path, is_updated: bool) -> Result<Baseline, Failure> {
        let name = path.display();
        let entries = match read_text(path, MOST_BYTES) {
            Ok(text) => parse(&text).map_err(|cause| format!("{name} {cause}")),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(format!("cannot read {name}: {error}")),
            Err(_) if is_updated => Ok(Vec::new()),
            Err(_) => {
                Err(format!("there is no baseline {name}; `pathcomb check --update-baseline` makes it"))
            }
        };
        let entries = entries.map_err(Failure::Setup)?;
        if is_updated {
            ReportFile::claim(path, |_| true)?;
        }
        Ok(Baseline { path: path.to_owned(), root: paths::real(paths::folder_of(path)), entries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// For each finding, the index of its entry.
    pub fn matches(&self, result: &RunResult) -> Vec<Option<usize>> {
        let found = self.entries_of(result);
        let mut unused: HashMap<&str, usize> =
            self.entries.iter().enumerate().map(|(index, entry)| (&*entry.fingerprint, index)).collect();
        let mut matches: Vec<_> = found.iter().map(|entry| unused.remove(&*entry.fingerprint)).collect();
        // A line that several targets reach is reported for whichever got there first.
        for (new, slot) in found.iter().zip(&mut matches).filter(|(_, slot)| slot.is_none()) {
            let is_alike =
                |old: &Entry| (old.kind, &old.file, &old.source) == (new.kind, &new.file, &new.source);
            let alike = unused.values().copied().filter(|&index| is_alike(&self.entries[index])).min();
            if let Some(index) = alike.filter(|_| self.occurrences(new) == 1) {
                *slot = unused.remove(&*self.entries[index].fingerprint);
            }
        }
        matches
    }

    /// Adds the findings that are `wanted`, and removes the entries that this search has shown to be gone.
    pub fn update(&mut self, result: &RunResult, wanted: &[bool]) -> Result<Update, Failure> {
        let matches = self.matches(result);
        let searched: Vec<(String, &str)> = (result.targets.iter())
            .filter(|target| !matches!(target.stop, Stop::Budget | Stop::Failed))
            .map(|target| (self.name_of(&target.file), &*target.name))
            .collect();
        let is_gone = |entry: &Entry| {
            searched.iter().any(|(file, target)| *file == entry.file && *target == entry.target)
                || !entry.source.is_empty() && self.occurrences(entry) == 0
        };
        let (mut entries, mut added, mut removed) = (Vec::new(), 0, 0);
        for (index, entry) in self.entries.iter().enumerate() {
            match matches.iter().position(|&found| found == Some(index)) {
                Some(finding) if wanted[finding] || !result.findings[finding].confirmed => {
                    entries.push(entry.clone());
                }
                None if !is_gone(entry) => entries.push(entry.clone()),
                _ => removed += 1,
            }
        }
        for ((entry, old), &is_wanted) in self.entries_of(result).into_iter().zip(&matches).zip(wanted) {
            if is_wanted && old.is_none() {
                entries.push(entry);
                added += 1;
            }
        }
        entries.sort();
        let text = serde_json::to_string_pretty(&Document { format: FORMAT, findings: &entries });
        let text = text.map_err(|error| Failure::Internal(error.to_string()))?;
        ReportFile::claim(&self.path, |_| true)?.write(&(text + "\n"))?;
        self.entries = entries;
        Ok(Update { added, removed, total: self.entries.len() })
    }

    fn entries_of(&self, result: &RunResult) -> Vec<Entry> {
        let entry = |(finding, fingerprint): (&Finding, String)| Entry {
            file: self.name_of(&finding.file),
            target: finding.target.clone(),
            kind: finding.kind,
            source: finding.source.trim().to_owned(),
            fingerprint,
        };
        let prints = fingerprints(&result.findings, Path::new(&result.directory), &self.root);
        result.findings.iter().zip(prints).map(entry).collect()
    }

    fn name_of(&self, file: &str) -> String {
        paths::relative(&paths::real(Path::new(file)), &self.root).display().to_string()
    }

    /// How many lines of its file hold its text. Letters beyond ASCII depend on an encoding, and are left out.
    fn occurrences(&self, entry: &Entry) -> usize {
        let plain = |line: &str| line.chars().filter(char::is_ascii_graphic).collect::<String>();
        let (text, wanted) =
            (source::read(&self.root.join(&entry.file)).unwrap_or_default(), plain(&entry.source));
        text.lines().filter(|line| plain(line) == wanted).count()
    }
}

/// An error goes on from the file's name.
pub fn parse(text: &str) -> Result<Vec<Entry>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    let damaged = |error| format!("is no baseline of pathcomb ({error}); mend it, or name another file");
    let outline: Document<Option<serde::de::IgnoredAny>> = serde_json::from_str(text).map_err(damaged)?;
    if outline.format > FORMAT {
        return Err(format!("is a baseline of format {}, from a newer pathcomb; upgrade", outline.format));
    }
    Ok(serde_json::from_str::<Document<Vec<Entry>>>(text).map_err(damaged)?.findings)
}
