//! How far the search has come, for the user.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pathcomb_model::{Progress, Sample, SiteId, SiteKind};

use super::Search;

const PERIOD: Duration = Duration::from_millis(50);
/// Between two hand-overs of the kept cases.
const KEEPING_PERIOD: Duration = Duration::from_secs(2);

pub(crate) struct Chronicle {
    pub timeline: Vec<Sample>,
    started: Instant,
    due: Instant,
    keeping_due: Instant,
}

impl Chronicle {
    pub fn new() -> Chronicle {
        let now = Instant::now();
        Chronicle { timeline: Vec::new(), started: now, due: now, keeping_due: now + KEEPING_PERIOD }
    }
}

impl Search<'_> {
    pub(super) fn report_progress(&mut self, is_last: bool) {
        let now = Instant::now();
        if now < self.chronicle.due && !is_last {
            return;
        }
        if now >= self.chronicle.keeping_due && !is_last {
            self.hand_over_cases();
            // A slow disk must not take more than a twentieth of the time.
            self.chronicle.keeping_due = now + KEEPING_PERIOD.max(20 * now.elapsed());
        }
        // Most lines are reached at the very start.
        self.chronicle.due = now + PERIOD.min((now - self.chronicle.started) / 4);
        let progress = self.progress();
        self.options.on_progress.iter().for_each(|listener| listener(progress));
        let (timeline, lines) = (&mut self.chronicle.timeline, progress.covered_lines);
        if self.options.runs.is_none() && (is_last || timeline.last().is_none_or(|last| last.lines != lines))
        {
            let seconds = (now - self.chronicle.started).as_millis() as f64 / 1e3;
            timeline.push(Sample { seconds, runs: progress.runs, lines });
        }
    }

    /// Whether some run has reached this share of the lines with a statement.
    pub(super) fn has_covered(&self, share: f64) -> bool {
        let Progress { lines, covered_lines, .. } = self.progress();
        covered_lines as f64 / lines.max(1) as f64 >= share
    }

    fn progress(&self) -> Progress {
        let program = &self.space.program;
        let mut lines: BTreeMap<u32, bool> = BTreeMap::new();
        let sites = program.sites.iter().enumerate();
        for (index, site) in sites.filter(|(_, site)| site.kind == SiteKind::Statement && site.file == 0) {
            *lines.entry(site.line).or_default() |= self.ledger.best(SiteId::at(index).point(true)).is_some();
        }
        for site in program.covered_on_load.iter().filter_map(|point| program.sites.get(point.site().index()))
        {
            if site.kind == SiteKind::Statement && site.file == 0 {
                lines.insert(site.line, true);
            }
        }
        Progress {
            lines: lines.len(),
            covered_lines: lines.values().filter(|&&is_covered| is_covered).count(),
            runs: self.targets.iter().map(|target| target.tally.runs + target.help.runs).sum(),
            suspects: self
                .ledger
                .suspects
                .values()
                .filter(|runs| runs.iter().any(|run| !run.has_overrun()))
                .count(),
        }
    }
}
