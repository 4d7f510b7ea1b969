//! `--cluster`: files, and the subtrees of large targets, as tasks on a Dask cluster.
//!
//! Dask places each task, and repeats it if its worker dies. A task carries all of its state, so that loses nothing.

mod commission;
mod link;
mod messages;
mod split;
mod trees;
mod worker;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

pub use self::commission::Commission;
use self::link::{Link, lock};
use self::messages::{Answer, Outcome, Stage, Task};
pub use self::worker::work;
use crate::failure::Failure;
use crate::gather::Fate;
use crate::job::{Setting, Time};
use crate::languages::Unit;
use crate::notes::{count, remark};
use crate::progress::FileProgress;

/// For the scheduler to answer, and again for its first worker to come.
const PATIENCE: Duration = Duration::from_secs(20);
/// How long after its end a task's answer is still awaited.
const GRACE: Duration = Duration::from_secs(3);
/// With less time, the tasks of a divided file would do little but load it.
const LEAST_TO_DIVIDE: Duration = Duration::from_secs(8);
/// Each task under way has a thread here that waits for it.
const MOST_TASKS: usize = 2048;

pub struct Cluster {
    link: Link,
    /// How many tasks it can do at once.
    places: usize,
    files: usize,
    started: AtomicUsize,
    /// The files whose search is under way.
    active: AtomicUsize,
    tally: Mutex<Tally>,
    /// Held while a file is loaded here.
    loading: Mutex<()>,
}

#[derive(Default)]
struct Tally {
    tasks: usize,
    of_subtrees: usize,
    workers: BTreeSet<String>,
}

impl Cluster {
    pub fn connect(
        address: &str,
        commission: &Commission,
        files: usize,
        time: Option<Duration>,
    ) -> Result<Cluster, Failure> {
        let commission = serde_json::to_string(commission)
            .map_err(|error| Failure::Setup(format!("cannot send the sources to the cluster: {error}")))?;
        let (link, first) =
            Link::open(address, &commission, time.map_or(PATIENCE, |time| time.min(PATIENCE)))?;
        let (started, active, tally, loading) = Default::default();
        Ok(Cluster {
            link,
            places: first.places.clamp(1, MOST_TASKS),
            files,
            started,
            active,
            tally,
            loading,
        })
    }

    /// How many files to hand to Dask at once. A file's share of the time is known only when a place is free for it.
    pub fn places(&self, deadline: Option<Instant>) -> usize {
        if deadline.is_some() { self.places } else { MOST_TASKS }
    }

    pub fn search(
        &self,
        setting: &Setting<'_>,
        unit: &Unit,
        progress: &FileProgress,
        time: Time,
    ) -> Result<Fate, Failure> {
        let waiting = self.files - self.started.fetch_add(1, Ordering::Relaxed);
        self.active.fetch_add(1, Ordering::Relaxed);
        let fate = self.search_file(setting, unit, progress, time, waiting <= self.places);
        self.active.fetch_sub(1, Ordering::Relaxed);
        fate
    }

    /// A file that `is_late` has no other waiting for its place, so places will come free while it runs.
    fn search_file(
        &self,
        setting: &Setting<'_>,
        unit: &Unit,
        progress: &FileProgress,
        time: Time,
        is_late: bool,
    ) -> Result<Fate, Failure> {
        let (options, only) = (&setting.options, self.touched_targets(setting, unit, time)?);
        let share = time.share.map(|end| end.saturating_duration_since(Instant::now()));
        // With a budget of runs, the size of the cluster may have no say in the result.
        let may_divide = is_late && self.places > 1 && options.runs.is_none() && options.uses_solver;
        let end = time.share.filter(|_| may_divide && share >= Some(LEAST_TO_DIVIDE));
        let task = Task {
            language: unit.language.name().to_owned(),
            file: unit.file.clone(),
            selection: unit.selection.clone(),
            is_implied: unit.is_implied,
            test_folder: setting.tests.as_ref().map(|folder| folder.path(unit).to_owned()),
            seeds: setting.memory.as_ref().map(|memory| memory.load(unit)).unwrap_or_default(),
            outline: None,
            variation: 0,
            stage: if end.is_some() { Stage::Opening } else { Stage::Whole },
            only,
            share,
        };
        let mut answer = self.ask(&task, time.end)?;
        setting.census.add(std::mem::take(&mut answer.subjects));
        if let Some(memory) = &setting.memory {
            memory.credit(answer.planted);
            memory.keep(unit, &answer.harvest);
        }
        match (answer.outcome, end) {
            (Outcome::Paused(pause), Some(end)) => {
                let task = Task { seeds: answer.harvest.new, outline: Some(pause.outline), ..task };
                split::Division { cluster: self, setting, unit, progress, task, end }.finish(*pause)
            }
            (outcome, _) => Ok(fate(outcome)),
        }
    }

    /// A worker has no repository to tell `--changed` from, so the file is loaded here too.
    fn touched_targets(
        &self,
        setting: &Setting<'_>,
        unit: &Unit,
        time: Time,
    ) -> Result<Option<Vec<usize>>, Failure> {
        if setting.focus.revision().is_none() || setting.focus.takes_whole_files {
            return Ok(None);
        }
        let _turn = lock(&self.loading);
        Ok(Some(setting.focus.narrow(unit, (unit.load)(time.end)?.program()).origins))
    }

    /// Gives no answer that is a failure.
    fn ask(&self, task: &Task, end: Option<Instant>) -> Result<Answer, Failure> {
        let file = task.file.display();
        let text = serde_json::to_string(task)
            .map_err(|error| Failure::Setup(format!("cannot send {file} to the cluster: {error}")))?;
        let Some(reply) = self.link.ask(task.stage.name(), &text, end, GRACE)? else {
            return Ok(Outcome::NotStarted.into());
        };
        let worker = reply.worker;
        let answer: Answer = serde_json::from_str(&reply.answer).map_err(|error| {
            let version = env!("CARGO_PKG_VERSION");
            Failure::Setup(format!("the worker {worker} does not answer as pathcomb {version} does: {error}"))
        })?;
        let mut tally = lock(&self.tally);
        tally.tasks += 1;
        tally.of_subtrees += usize::from(matches!(task.stage, Stage::Subtrees(_)));
        tally.workers.insert(worker.clone());
        match answer.outcome {
            Outcome::Unfit(cause) => {
                Err(Failure::Setup(format!("the worker {worker} cannot take part: {cause}")))
            }
            Outcome::Broken(cause) => Err(Failure::Internal(format!("on the worker {worker}, {cause}"))),
            Outcome::Refused(cause) => {
                remark(&format!("{file} has failed on the worker {worker}"));
                Err(Failure::Setup(cause))
            }
            _ => Ok(answer),
        }
    }

    /// The places that one file may fill.
    fn width(&self) -> usize {
        (self.places / self.active.load(Ordering::Relaxed).max(1)).max(1)
    }

    pub fn conclude(self) {
        let Tally { tasks, of_subtrees, workers } = &*lock(&self.tally);
        if *tasks > 0 {
            let subtrees =
                if *of_subtrees > 0 { format!(", {of_subtrees} of them subtrees") } else { String::new() };
            remark(&format!("{} did {}{subtrees}", count(workers.len(), "worker"), count(*tasks, "task")));
        }
    }
}

fn fate(outcome: Outcome) -> Fate {
    match outcome {
        Outcome::Done(report) => report.map_or(Fate::Empty, Fate::Explored),
        _ => Fate::NotStarted,
    }
}
