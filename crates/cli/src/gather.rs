//! From what became of each file to one result, and from that to the command's last words.

use std::collections::BTreeSet;
use std::path::Path;

use pathcomb_model::{FORMAT, FileResult, Finding, RunResult, Sighting, Stop, TargetResult, TreeDrawing};
use pathcomb_report::printable;
use pathcomb_sandbox::interrupt;

use crate::arguments::{PruningName, Search};
use crate::commands::Task;
use crate::failure::{Failure, Status, note, show};
use crate::job::Report;
use crate::languages::Unit;
use crate::{config, outputs, paths};

/// What became of one file.
pub enum Fate {
    Explored(Box<Report>),
    Empty,
    NotStarted,
    Failed(Failure, Status),
}

impl From<Option<Report>> for Fate {
    fn from(report: Option<Report>) -> Fate {
        report.map_or(Fate::Empty, |report| Fate::Explored(Box::new(report)))
    }
}

pub fn result(
    task: Task,
    arguments: &Search,
    fates: Vec<(&Unit, Fate)>,
) -> (RunResult, Vec<(String, TreeDrawing)>, Status) {
    let mut result = RunResult {
        format: FORMAT,
        command: task.name().to_owned(),
        arguments: config::original::recorded(std::env::args_os().skip(1)),
        directory: std::env::current_dir().unwrap_or_default().display().to_string(),
        seed: arguments.seed,
        reproducible: true,
        interrupted: interrupt::requested(),
        ..RunResult::default()
    };
    let (mut trees, mut status, mut not_started, count) = (Vec::new(), Status::Done, 0, fates.len());
    let (mut unpruned, mut findings) = (BTreeSet::new(), Distinct::default());
    for (unit, fate) in fates {
        let (stop, reason) = match fate {
            Fate::Empty => continue,
            Fate::Explored(report) => {
                let names = report.targets.iter().map(|target| format!("{}::{}", target.file, target.name));
                trees.extend(names.zip(report.trees));
                result.reproducible &= report.is_reproducible;
                result.targets.extend(report.targets);
                report.findings.into_iter().for_each(|finding| findings.add(sighting(&finding), finding));
                if report.can_prune {
                    result.prune = arguments.prune.unwrap_or(PruningName::Error).text();
                } else if arguments.prune.is_some_and(|level| level != PruningName::None) {
                    unpruned.insert(unit.language.name());
                }
                result.incidents.extend(report.incidents);
                result.files.push(report.file);
                continue;
            }
            Fate::NotStarted => {
                not_started += 1;
                result.reproducible = false;
                (Stop::Budget, "the command ended before its turn".to_owned())
            }
            Fate::Failed(failure, failed) => {
                status = status.worse(failed);
                (Stop::Failed, failure.to_string())
            }
        };
        let name = unit.selection.clone().unwrap_or_else(|| unit.name());
        result.targets.push(TargetResult {
            name,
            file: unit.name(),
            stop,
            reasons: vec![reason.clone()],
            ..TargetResult::default()
        });
        result.files.push(FileResult { file: unit.name(), error: Some(reason), ..FileResult::default() });
    }
    result.findings = findings.0.into_iter().map(|(_, finding)| finding).collect();
    for language in unpruned {
        note(&format!("pathcomb: --prune has no effect on {language}"));
    }
    if not_started > 0 && !result.interrupted {
        note(&format!(
            "pathcomb: the time ran out before {not_started} of {count} files; give more with --time"
        ));
    }
    (result, trees, status)
}

pub fn sighting(finding: &Finding) -> Sighting {
    Sighting {
        kind: finding.kind,
        file: finding.file.clone(),
        line: finding.line,
        confirmed: finding.confirmed,
    }
}

pub fn is_same_finding(one: &Sighting, other: &Sighting) -> bool {
    let file = |sighting: &Sighting| paths::real(Path::new(&sighting.file));
    (one.kind, one.line) == (other.kind, other.line) && file(one) == file(other)
}

/// Several units may share a file. Each kind and line is reported once, by a confirmed finding if there is one.
pub struct Distinct<T>(pub Vec<(Sighting, T)>);

impl<T> Default for Distinct<T> {
    fn default() -> Self {
        Distinct(Vec::new())
    }
}

impl<T> Distinct<T> {
    pub fn add(&mut self, new: Sighting, value: T) {
        match self.0.iter_mut().find(|(old, _)| is_same_finding(old, &new)) {
            Some(old) if new.confirmed && !old.0.confirmed => *old = (new, value),
            Some(_) => {}
            None => self.0.push((new, value)),
        }
    }
}

/// Prints the summary, and gives the exit status. `revision` is that of `--changed`.
pub fn conclude(result: &RunResult, revision: Option<&str>, status: Status) -> Result<Status, Failure> {
    let is_idle = status == Status::Done && result.files.is_empty();
    if let Some(shard) = result.shard.as_ref().filter(|_| is_idle) {
        show(&format!("Shard {}/{} has nothing to explore.\n", shard.number, shard.count));
    } else if result.files.iter().any(|file| file.error.is_none())
        || result.command == Task::Diff.name() && status == Status::Done
    {
        show(&outputs::summary(result));
    } else if let Some(revision) = revision.filter(|_| is_idle) {
        show(&format!("The changes since {} touch none of the targets.\n", printable(revision)));
    } else if status == Status::Done {
        return Err(Failure::Setup("nothing was explored; `pathcomb list` shows what there is".to_owned()));
    }
    let has_findings = result.command != Task::Cover.name() && result.findings.iter().any(|it| it.confirmed);
    Ok(if has_findings { status.worse(Status::Findings) } else { status })
}
