//! Findings that the user does not want to hear of.

mod baseline;
mod comments;

use std::collections::BTreeMap;
use std::path::Path;

use pathcomb_model::{Finding, RunResult};

use self::baseline::{Baseline, Update};
use self::comments::Marks;
use crate::arguments::Search;
use crate::failure::{Failure, Status};
use crate::notes::{count, remark};
use crate::source::{self, Syntax};

pub struct Silencer {
    baseline: Option<Baseline>,
    updates: bool,
}

impl Silencer {
    /// Fails now, and not after the search, if the baseline is of no use.
    pub fn new(arguments: &Search) -> Result<Silencer, Failure> {
        let updates = arguments.update_baseline;
        if updates && arguments.baseline.is_none() {
            let advice = "--update-baseline needs a file: give --baseline FILE, or set `baseline` in the configuration";
            return Err(Failure::Setup(advice.to_owned()));
        }
        let baseline = arguments.baseline.as_deref().map(|path| Baseline::open(path, updates)).transpose()?;
        Ok(Silencer { baseline, updates })
    }

    /// Moves findings to [`RunResult::silenced`].
    pub fn apply(mut self, result: &mut RunResult) -> Status {
        let mut is_silenced = marked(&result.findings);
        result.findings.iter_mut().zip(&is_silenced).for_each(|(it, &marked)| it.details.is_ignored = marked);
        let mut status = Status::Done;
        if let Some(baseline) = &mut self.baseline {
            if self.updates && !result.interrupted {
                let wanted =
                    result.findings.iter().zip(&is_silenced).map(|(it, &marked)| it.confirmed && !marked);
                match baseline.update(result, &wanted.collect::<Vec<_>>()) {
                    Ok(Update { added, removed, total }) => remark(&format!(
                        "{} holds {}: {added} added, {removed} removed",
                        baseline.path().display(),
                        count(total, "finding")
                    )),
                    Err(failure) => status = failure.report(),
                }
            }
            for (is_silenced, entry) in is_silenced.iter_mut().zip(baseline.matches(result)) {
                *is_silenced |= entry.is_some();
            }
        }
        for (finding, is_silenced) in std::mem::take(&mut result.findings).into_iter().zip(is_silenced) {
            if is_silenced { &mut result.silenced } else { &mut result.findings }.push(finding);
        }
        status
    }
}

/// For each finding, whether a comment silences it.
fn marked(findings: &[Finding]) -> Vec<bool> {
    let read = |file: &str| {
        let source = Syntax::of(Path::new(file)).and_then(|it| Some((source::read(Path::new(file))?, it)));
        let marks = source.map(|(text, syntax)| Marks::read(&text, syntax)).unwrap_or_default();
        marks.mistakes.iter().for_each(|(line, mistake)| remark(&format!("{file}:{line}: {mistake}")));
        marks
    };
    let mut files: BTreeMap<&str, Marks> = BTreeMap::new();
    (findings.iter())
        .map(|it| files.entry(&it.file).or_insert_with(|| read(&it.file)).silences(it.line, it.kind))
        .collect()
}
