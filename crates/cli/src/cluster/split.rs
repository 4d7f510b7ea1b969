//! A file that its first task has not finished: rounds of tasks on its subtrees, and then one for the report.

use std::time::{Duration, Instant};

use pathcomb_explore::{Job, Loan};
use pathcomb_model::{MissReason, Progress, Sample, Stop};
use pathcomb_sandbox::interrupt;

use super::messages::{Answer, Outcome, Pause, Stage, Task};
use super::trees::Forest;
use super::{Cluster, fate};
use crate::failure::Failure;
use crate::gather::Fate;
use crate::job::Setting;
use crate::languages::Unit;
use crate::memory::Harvest;
use crate::notes::remark;
use crate::progress::FileProgress;

/// Rounds start short, as the first subtrees are few and uneven, and grow so that loading costs less.
const FIRST_ROUND: Duration = Duration::from_secs(2);
const LONGEST_ROUND: Duration = Duration::from_secs(16);
const SHORTEST_ROUND: Duration = Duration::from_millis(500);
/// How long `check` goes on in covered code without a gain, at least.
const PATIENCE: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(20);

pub struct Division<'d, 'a> {
    pub cluster: &'d Cluster,
    pub setting: &'d Setting<'a>,
    pub unit: &'d Unit,
    pub progress: &'d FileProgress,
    /// The first, with the cases that it has kept as its seeds.
    pub task: Task,
    pub end: Instant,
}

impl Division<'_, '_> {
    pub fn finish(self, mut opening: Pause) -> Result<Fate, Failure> {
        let mut timeline = std::mem::take(&mut opening.timeline);
        let (loading, building) = (opening.loading, opening.building);
        let opened = timeline.last().map_or(0.0, |sample| sample.seconds);
        let (mut forest, started) = (Forest::new(opening, self.task.seeds.clone()), Instant::now());
        let now = move || opened + started.elapsed().as_millis() as f64 / 1e3;
        let left = self.end.saturating_duration_since(started);
        let closing =
            (left / 8).clamp(Duration::from_secs(2), Duration::from_secs(10)) + 2 * loading + 3 * building;
        let is_divided = forest.loans() > 0 && left > 2 * closing;
        if is_divided {
            self.search(&mut forest, self.end - closing, loading, |forest| {
                let (runs, lines) = (forest.runs(), forest.lines.len());
                timeline.push(Sample { seconds: now(), runs, lines });
                let progress = Progress {
                    lines: forest.all_lines,
                    covered_lines: lines,
                    runs,
                    suspects: forest.bugs.len(),
                };
                self.progress.listener().iter().for_each(|listener| listener(progress));
            });
        }
        let stage = if is_divided || interrupt::requested() { Stage::Closing } else { Stage::Whole };
        let (is_closing, resumed) = (matches!(stage, Stage::Closing), now());
        let last = Task { seeds: forest.cases.clone(), ..self.next(stage, self.end, 0) };
        let Answer { outcome, harvest, .. } = self.cluster.ask(&last, Some(self.end))?;
        self.keep(&harvest);
        let mut report = match outcome {
            Outcome::Done(Some(report)) => report,
            other => return Ok(fate(other)),
        };
        report.is_reproducible = false;
        if is_closing {
            forest.stop(Stop::Budget, Some("interrupted"), |_| interrupt::requested());
            forest.add_incidents(std::mem::take(&mut report.incidents));
            report.incidents = forest.incidents;
            report.targets = forest.trees.into_iter().map(|tree| tree.result).collect();
            report.trees.iter_mut().for_each(|drawing| drawing.is_cut = true);
            if report.targets.iter().all(|target| target.stop == Stop::Exhausted) {
                let missed = report.file.coverage.missed_lines.iter_mut();
                let unreached =
                    missed.filter(|it| it.reason == MissReason::Budget && !forest.lines.contains(&it.line));
                unreached.for_each(|missed| missed.reason = MissReason::Infeasible);
            }
        } else {
            let (runs, lines) = (forest.runs(), forest.lines.len());
            let later = |it: &Sample| Sample {
                seconds: resumed + it.seconds,
                runs: runs + it.runs,
                lines: lines.max(it.lines),
            };
            timeline.extend(report.file.timeline.iter().map(later));
        }
        report.file.timeline = timeline;
        Ok(Fate::Explored(report))
    }

    /// Goes on until every tree has ended, or until `end`.
    fn search(&self, forest: &mut Forest, end: Instant, loading: Duration, mut note: impl FnMut(&Forest)) {
        let rest: Vec<usize> =
            forest.trees.iter().filter(|it| it.is_open() && !it.is_whole).map(|it| it.target).collect();
        let rest = (!rest.is_empty()).then(|| Task { only: Some(rest), ..self.next(Stage::Rest, end, 1) });
        let (started, mut gained, mut length, mut variation) =
            (Instant::now(), Instant::now(), FIRST_ROUND, 2);
        std::thread::scope(|scope| {
            let mut rest = rest.map(|task| scope.spawn(move || self.paused(&task, end)));
            loop {
                if let Some(stop) = self.reason_to_stop(forest, end.checked_sub(loading + SHORTEST_ROUND)) {
                    let ended = rest.take().and_then(|rest| rest.join().ok().flatten());
                    ended.into_iter().for_each(|(pause, harvest)| forest.add_rest(pause, harvest.new));
                    forest.stop(stop.0, Some(stop.1), |_| true);
                    return note(forest);
                } else if let Some(ended) = rest.take_if(|rest| rest.is_finished()) {
                    let ended = ended.join().ok().flatten();
                    ended.into_iter().for_each(|(pause, harvest)| forest.add_rest(pause, harvest.new));
                    note(forest);
                }
                let before = forest.loans();
                let shares = forest.lend(self.cluster.width() - usize::from(rest.is_some()));
                if shares.is_empty() && rest.is_none() {
                    return forest.stop(Stop::Budget, Some("time"), |_| true);
                } else if shares.is_empty() {
                    std::thread::sleep(POLL);
                    continue;
                }
                variation += shares.len() as u64;
                let Some(has_gained) = self.round(forest, shares, length.max(4 * loading), end, variation)
                else {
                    // No worker has got anywhere, and what has been found must still be reported.
                    forest.stop(Stop::Budget, Some("time"), |_| true);
                    continue;
                };
                forest.settle();
                note(forest);
                length = LONGEST_ROUND.min(2 * length);
                gained = if has_gained { Instant::now() } else { gained };
                let is_hopeful = self.setting.options.job == Job::Check
                    && (gained.elapsed() < PATIENCE.max(4 * (gained - started)) || forest.loans() < before);
                if forest.unreached.is_empty() && !is_hopeful {
                    forest.stop(Stop::Covered, None, |tree| tree.is_whole);
                }
            }
        });
    }

    /// One task for each share. Says whether one has gained anything, unless none has answered.
    fn round(
        &self,
        forest: &mut Forest,
        shares: Vec<Vec<(usize, Loan)>>,
        length: Duration,
        end: Instant,
        variation: u64,
    ) -> Option<bool> {
        let task = |(loans, turn): (Vec<(usize, Loan)>, u64)| {
            let task = self.next(Stage::Subtrees(loans), end, variation - turn);
            Task { share: task.share.min(Some(length)), seeds: Vec::new(), ..task }
        };
        let tasks: Vec<Task> = shares.into_iter().zip(0..).map(task).collect();
        let answers: Vec<_> = std::thread::scope(|scope| {
            let asked: Vec<_> = tasks.iter().map(|task| scope.spawn(|| self.paused(task, end))).collect();
            asked.into_iter().map(|asked| asked.join().ok().flatten()).collect()
        });
        let mut has_gained = None;
        for (task, answer) in tasks.into_iter().zip(answers) {
            match (answer, task.stage) {
                (Some((pause, harvest)), _) => {
                    has_gained = has_gained.max(Some(forest.add_subtrees(pause, harvest.new)))
                }
                (None, Stage::Subtrees(loans)) => forest.take_back(loans),
                (None, _) => {}
            }
        }
        if has_gained == Some(true) {
            self.keep(&Harvest { new: forest.cases.clone(), superseded: Vec::new() });
        }
        has_gained
    }

    fn reason_to_stop(&self, forest: &Forest, last_start: Option<Instant>) -> Option<(Stop, &'static str)> {
        let options = &self.setting.options;
        if interrupt::requested() {
            Some((Stop::Budget, "interrupted"))
        } else if last_start.is_none_or(|last| Instant::now() > last) {
            Some((Stop::Budget, "time"))
        } else if options.max_findings.is_some_and(|most| forest.bugs.len() >= most) {
            Some((Stop::Budget, "findings"))
        } else {
            let is_met = |wanted: &f64| forest.lines.len() as f64 / forest.all_lines.max(1) as f64 >= *wanted;
            options.coverage.filter(is_met).map(|_| (Stop::Covered, "coverage"))
        }
    }

    fn next(&self, stage: Stage, end: Instant, variation: u64) -> Task {
        Task {
            stage,
            variation,
            share: Some(end.saturating_duration_since(Instant::now())),
            ..self.task.clone()
        }
    }

    /// A task that fails costs only its own part of the search.
    fn paused(&self, task: &Task, end: Instant) -> Option<(Pause, Harvest)> {
        match self.cluster.ask(task, Some(end)) {
            Ok(Answer { outcome: Outcome::Paused(pause), harvest, .. }) => return Some((*pause, harvest)),
            Ok(_) => {}
            Err(failure) => {
                remark(&format!("a part of the search of {} has failed: {failure}", self.unit.name()))
            }
        }
        None
    }

    fn keep(&self, harvest: &Harvest) {
        self.setting.memory.iter().for_each(|memory| memory.keep(self.unit, harvest));
    }
}
