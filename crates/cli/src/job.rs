//! One file from start to end: load, search, replay, write.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_explore::{Exploration, Job, Options, explore};
use pathcomb_model::{
    DataFile, FileResult, Finding, FindingKind, FrontEnd, Incident, Program, Stop, TargetResult, TestFile,
    TreeDrawing, WrittenCase,
};
use pathcomb_report::{printable, sources};
use pathcomb_sandbox::interrupt;
use pathcomb_solver::Solver;
use serde::{Deserialize, Serialize};

use crate::crew::Crew;
use crate::failure::{Failure, note};
use crate::files::TestFolder;
use crate::focus::{Focus, Narrowed};
use crate::languages::Unit;
use crate::memory::{Memory, Recalled};
use crate::progress::FileProgress;
use crate::subjects::Census;

/// How far replays may always run past a file's deadline, rather than lose what was found.
const GRACE: Duration = Duration::from_millis(600);
/// How long they may take after Ctrl-C.
const HURRY: Duration = Duration::from_secs(3);

/// A file gets at least this many times what its load took, the load included.
const LEAST_LOADS: u32 = 4;

/// What all the files of a command share.
pub struct Setting<'a> {
    pub focus: &'a Focus<'a>,
    /// None where each file is to have one core.
    pub crew: Option<Crew<'a>>,
    pub memory: Option<Arc<Memory>>,
    pub options: Options,
    pub tests: Option<TestFolder>,
    pub census: Census,
}

/// What one file may take.
#[derive(Clone, Copy)]
pub struct Time {
    /// The end of its share, if loading took no time.
    pub share: Option<Instant>,
    /// The end of the command.
    pub end: Option<Instant>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub file: FileResult,
    pub targets: Vec<TargetResult>,
    pub findings: Vec<Finding>,
    pub incidents: Vec<Incident>,
    pub trees: Vec<TreeDrawing>,
    pub is_reproducible: bool,
    pub can_prune: bool,
    /// Until they are written.
    tests: Option<Tests>,
}

/// As much of a [`TestFile`] as goes to the disk.
#[derive(Serialize, Deserialize)]
struct Tests {
    name: String,
    qualified_name: String,
    text: String,
    inputs: Vec<DataFile>,
}

impl Report {
    /// `is_ambiguous` says that another file has the same name.
    pub fn write_tests(
        &mut self,
        folder: &TestFolder,
        unit: &Unit,
        is_ambiguous: bool,
    ) -> Result<(), Failure> {
        let Some(Tests { name, qualified_name, text, inputs }) = self.tests.take() else { return Ok(()) };
        let tests = TestFile { name, qualified_name, text, inputs, ..TestFile::default() };
        let (path, passed_over) = folder.write(&tests, unit, is_ambiguous)?;
        if let Some(taken) = passed_over {
            note(&printable(&format!(
                "{} is not ours to replace, so the tests are in {}",
                taken.display(),
                path.display()
            )));
        }
        self.file.test_file = Some(path.display().to_string());
        Ok(())
    }
}

/// None for a file of a folder that has nothing to explore.
pub fn run<'a>(
    setting: &Setting<'a>,
    solver: &mut Solver,
    unit: &'a Unit,
    progress: &FileProgress,
    time: Time,
) -> Result<Option<Report>, Failure> {
    let Some(mut loaded) = Loaded::new(setting.focus, &setting.census, unit, unit.is_implied, time)? else {
        return Ok(None);
    };
    let memory = setting.memory.as_ref().map(|memory| {
        let recalled = Recalled::plant(memory.load(unit), &loaded.whole, &mut loaded.narrowed);
        memory.credit(recalled.count());
        (memory, recalled)
    });
    let (whole, program) = (&loaded.whole, &loaded.narrowed.program);
    let mut options = Options {
        deadline: loaded.end_of_search(setting.options.job),
        on_progress: progress.listener(),
        on_kept: memory.as_ref().map(|(memory, recalled)| memory.keeper(unit, (whole, program), recalled)),
        ..setting.options.clone()
    };
    options.team =
        setting.crew.as_ref().map(|crew| crew.post(unit, (whole, program), &options, loaded.loading));
    let outcome = catch_unwind(AssertUnwindSafe(|| loaded.explore(solver, &options)));
    if let Some((memory, recalled)) = &memory {
        match &outcome {
            Ok(Ok(exploration)) => memory.keep(unit, &recalled.harvest(&loaded.whole, exploration)),
            Ok(Err(Failure::Setup(_))) => {}
            Ok(Err(Failure::Internal(_))) | Err(_) => memory.distrust(unit, recalled),
        }
    }
    let exploration = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    let test_folder = setting.tests.as_ref().map(|folder| folder.path(unit));
    loaded.report(exploration, test_folder, interrupt::requested()).map(Some)
}

/// A file that has something to explore.
pub struct Loaded {
    front_end: Box<dyn FrontEnd>,
    pub whole: Arc<Program>,
    pub narrowed: Narrowed,
    pub loading: Duration,
    pub deadline: Option<Instant>,
    /// How far replays may run past that.
    grace: Duration,
    started: Instant,
}

impl Loaded {
    /// A file that `is_implied` may have nothing to explore.
    pub fn new(
        focus: &Focus<'_>,
        census: &Census,
        unit: &Unit,
        is_implied: bool,
        time: Time,
    ) -> Result<Option<Loaded>, Failure> {
        let started = Instant::now();
        // A load that is given up costs its time all the same.
        let front_end = (unit.load)(time.end)?;
        let (whole, loading) = (Arc::new(front_end.program().clone()), started.elapsed());
        census.count(&whole);
        let narrowed = focus.narrow(unit, &whole);
        if whole.targets.is_empty() && !is_implied {
            let name = unit.name();
            return Err(Failure::Setup(format!(
                "{name} has no function or method to explore; `pathcomb list` says why"
            )));
        }
        let own = time.share.map(|end| (end + loading).max(started + LEAST_LOADS * loading));
        let deadline = own.into_iter().chain(time.end).min();
        let spare = time.end.zip(deadline).map(|(end, own)| (own - started, end - own));
        let grace = spare.map_or(GRACE, |(share, left)| grace(share, left));
        let has_targets = !narrowed.program.targets.is_empty();
        Ok(has_targets.then_some(Loaded { front_end, whole, narrowed, loading, deadline, grace, started }))
    }

    /// It leaves time for the replays.
    pub fn end_of_search(&self, job: Job) -> Option<Instant> {
        let end = self.deadline?;
        let share = end.saturating_duration_since(self.started);
        Some(end - replay_time(job, share, self.loading, self.front_end.build_time()))
    }

    pub fn build_time(&self) -> Duration {
        self.front_end.build_time()
    }

    pub fn explore(&mut self, solver: &mut Solver, options: &Options) -> Result<Exploration, Failure> {
        // What the solver learnt from another file must not change its answers here.
        solver.reset();
        let exploration = explore(&self.narrowed.program, &mut *self.front_end, solver, options);
        // Otherwise glibc keeps the room of the largest search for as long as the command lasts.
        #[cfg(target_env = "gnu")]
        // SAFETY: it touches only memory that is free.
        unsafe {
            libc::malloc_trim(0)
        };
        Ok(exploration?)
    }

    /// Replays what was found, and makes the tests if they have a folder.
    pub fn report(
        self,
        mut exploration: Exploration,
        test_folder: Option<&Path>,
        is_hurried: bool,
    ) -> Result<Report, Failure> {
        let Loaded { mut front_end, narrowed, deadline, grace, .. } = self;
        let program = &narrowed.program;
        let hurried = is_hurried.then(|| Instant::now() + HURRY);
        let deadline = deadline.map(|end| end + grace).into_iter().chain(hurried).min();
        let halfway = |end: Instant| end - end.saturating_duration_since(Instant::now()) / 2;
        let mut confirmed = front_end.confirm(
            &narrowed.own_suspects(&exploration.suspects),
            deadline.map(|end| if test_folder.is_some() { halfway(end) } else { end }),
        )?;
        exploration.describe(program, &mut confirmed);
        let mut findings: Vec<Finding> = confirmed.iter().flatten().cloned().collect();
        findings.extend(consult_oracles(&mut *front_end, &narrowed.origins, &mut exploration, deadline)?);
        sources::quote(&mut findings);

        let mut file = FileResult {
            file: program.file.clone(),
            timeline: exploration.timeline.clone(),
            ..FileResult::default()
        };
        let mut tests = None;
        if let Some(folder) = test_folder {
            let suite = exploration.suite(&confirmed);
            front_end.set_test_folder(folder);
            let written = front_end.write_tests(&narrowed.own_suite(&suite), deadline)?;
            file.coverage = exploration.coverage(program, Some((&suite, &written)));
            let cases = written.cases.iter().chain(&written.bugs);
            file.tests = cases.filter(|case| !matches!(case, WrittenCase::Dropped(_))).count();
            let TestFile { name, qualified_name, text, inputs, .. } = written;
            tests = (file.tests > 0).then_some(Tests { name, qualified_name, text, inputs });
        } else {
            file.coverage = exploration.coverage(program, None);
        }
        let Exploration { targets, incidents, trees, is_reproducible, .. } = exploration;
        let can_prune = program.traits.can_prune;
        Ok(Report { file, targets, findings, incidents, trees, is_reproducible, can_prune, tests })
    }
}

/// A file whose tests are not replayed has been searched for nothing, so it may take a little from the later ones.
fn grace(share: Duration, left_to_others: Duration) -> Duration {
    GRACE.max((share / 2).min(left_to_others / 16))
}

/// What to keep back of a file's time. A module that is slow to load is as slow to load for a replay.
fn replay_time(job: Job, share: Duration, loading: Duration, building: Duration) -> Duration {
    let (part, most, builds) = if job == Job::Cover { (0.1, 20.0, 3) } else { (0.06, 1.5, 2) };
    let building = (building * builds).min(share / 4);
    (share.mul_f64(part).clamp(Duration::from_millis(300), Duration::from_secs_f64(most))
        + loading / 2
        + building)
        .min(share.saturating_sub(loading) / 2)
}

/// A result that the user's list lacks is a finding. So is one that no path gives, once all paths have been run.
fn consult_oracles(
    front_end: &mut dyn FrontEnd,
    origins: &[usize],
    exploration: &mut Exploration,
    deadline: Option<Instant>,
) -> Result<Vec<Finding>, Failure> {
    let mut findings = Vec::new();
    for (index, cases) in &exploration.paths {
        let verdict = front_end.consult_oracle(origins[*index], cases, deadline)?;
        let target = &mut exploration.targets[*index];
        if let Some(message) =
            verdict.differences().filter(|_| !verdict.unexpected.is_empty() || target.stop == Stop::Exhausted)
        {
            findings.push(Finding {
                details: Default::default(),
                kind: FindingKind::Assertion,
                file: target.file.clone(),
                line: verdict.line,
                target: target.name.clone(),
                message,
                confirmed: true,
                source: verdict.source.clone(),
                stack: Vec::new(),
                allocated: Vec::new(),
                freed: Vec::new(),
                reproducer: verdict.reproducer.clone(),
            });
        }
        target.oracle = Some(verdict);
    }
    Ok(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_for_replays_grows_with_a_long_search() {
        let seconds = Duration::from_secs;
        assert_eq!(replay_time(Job::Cover, seconds(120), Duration::ZERO, Duration::ZERO), seconds(12));
        assert_eq!(grace(seconds(50), seconds(3_000)), seconds(25));
        assert_eq!(grace(seconds(50), seconds(32)), seconds(2));
        assert_eq!(grace(seconds(50), Duration::ZERO), GRACE);
    }
}
