//! Whether a native run has shown a finding.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_model::{Finding, FindingKind, FrontEndError, SourceFile};

use super::build::{Parts, Workshop};
use super::detector;
use super::process::{Ending, Launch};
use super::report::{Report, reports};
use super::symbols::{Place, places};
use crate::Settings;
use crate::project::shown;

const LEAK_FINDER: &str = include_str!("leaks.c");
/// The processor time of a run that is expected to end.
pub const PATIENCE: Duration = Duration::from_secs(5);
/// A run that has used this much is taken not to end.
pub const ENDLESS: Duration = Duration::from_secs(1);
/// How often a sanitizer's runtime may die as it starts, where addresses cannot be fixed.
const STARTS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub is_shown: bool,
    /// What happened, in a line.
    pub observed: String,
    /// Whether the run overflowed its stack.
    pub has_overflown: bool,
}

impl Verdict {
    pub fn not(observed: impl Into<String>) -> Verdict {
        Verdict { is_shown: false, observed: observed.into(), has_overflown: false }
    }
}

/// One run of a built reproducer.
pub struct Trial<'a> {
    pub finding: &'a Finding,
    pub program: &'a Path,
    pub arguments: Vec<String>,
    pub is_sanitized: bool,
    /// Whether the finding's line is still where it was.
    pub knows_line: bool,
    pub patience: Duration,
    pub deadline: Option<Instant>,
}

impl Trial<'_> {
    pub fn run(self, settings: &Settings, workshop: &Workshop) -> Result<Verdict, FrontEndError> {
        let (Trial { finding, program, patience, deadline, .. }, reproducer) =
            (&self, &self.finding.reproducer);
        let launch = Launch {
            program,
            arguments: self.arguments.clone(),
            environment: detector::environment(Some(finding.kind)),
            stdin: &reproducer.stdin.0,
            files: &reproducer.files,
            keeps_output: false,
            patience: *patience,
            deadline: *deadline,
        };
        let ran =
            launch.run_steadily(&settings.sandbox, workshop, if self.is_sanitized { STARTS } else { 1 })?;
        let mut reports = reports(&ran, program);
        let addresses: Vec<u64> = reports.iter().flat_map(|report| report.addresses.clone()).collect();
        let known = places(&settings.clang, program, &addresses);
        for report in &mut reports {
            report.places.extend(report.addresses.iter().filter_map(|address| known.get(address).cloned()));
        }
        let shows =
            |report: &&Report| report.kinds.contains(&finding.kind) && self.fits(report, !known.is_empty());
        let shown = reports.iter().find(shows);
        let observed = match (shown.or(reports.first()), ran.ending) {
            (Some(report), _) => self.describe(report, workshop),
            (None, Ending::Exited(0)) => "it runs to its end".to_owned(),
            (None, Ending::Exited(status)) => format!("it exits with status {status}"),
            (None, Ending::Signalled(signal)) => format!("it dies of signal {signal}"),
            (None, _) => "the time ran out".to_owned(),
        };
        let has_overflown = reports.iter().any(|report| report.headline.ends_with("stack-overflow"));
        Ok(Verdict { is_shown: shown.is_some(), observed, has_overflown })
    }

    /// Whether a report is about the finding's line, or cannot say.
    fn fits(&self, report: &Report, has_symbols: bool) -> bool {
        let (finding, own) = (self.finding, Place::new(&self.finding.file, self.finding.line));
        let is_at = |place: &Place, wanted: &Place| {
            place.file == wanted.file && (!self.knows_line || place.line == wanted.line)
        };
        let stack: Vec<Place> =
            finding.stack.iter().map(|frame| Place::new(&frame.file, frame.line)).collect();
        let mut in_file = report.places.iter().filter(|place| place.file == own.file);
        match finding.kind {
            _ if report.places.is_empty() => report.addresses.is_empty() || !has_symbols,
            // Where a stack runs out depends on the size of its frames.
            FindingKind::Crash if report.headline.ends_with("stack-overflow") => true,
            // A value is reported as soon as it is passed on, or else once the reproducer has got it back.
            FindingKind::Uninitialized => {
                let is_shared = |place: &Place| stack.iter().chain([&own]).any(|wanted| is_at(place, wanted));
                report.places.iter().any(is_shared) || in_file.next().is_none() && finding.stack.len() <= 1
            }
            FindingKind::Assertion => in_file.any(|place| is_at(place, &own)),
            _ => in_file.next().is_some_and(|place| is_at(place, &own)),
        }
    }

    fn describe(&self, report: &Report, workshop: &Workshop) -> String {
        let is_users = |place: &&Place| place.file.exists() && !workshop.holds(&place.file);
        match report.places.iter().find(is_users) {
            Some(place) => format!("{} at {}:{}", report.headline, shown(&place.file), place.line),
            None => report.headline.clone(),
        }
    }
}

/// Adds what finds leaks in the sandbox to a program that has AddressSanitizer.
pub fn add_leak_finder(parts: &mut Parts, workshop: &Workshop) -> Result<(), FrontEndError> {
    let file = workshop.write(&workshop.fresh(".c"), LEAK_FINDER.as_bytes())?;
    parts.sources.push(SourceFile { file, flags: vec!["-fPIE".to_owned()] });
    Ok(())
}
