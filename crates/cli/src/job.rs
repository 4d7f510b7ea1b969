//! One file from start to end: load, search, replay, write.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use pathcomb_explore::{Exploration, Job, Options, explore};
use pathcomb_model::{
    FileResult, Finding, FindingKind, FrontEnd, Incident, Stop, TargetResult, TreeDrawing, WrittenCase,
};
use pathcomb_report::printable;
use pathcomb_sandbox::interrupt;
use pathcomb_solver::Solver;

use crate::crew::Crew;
use crate::failure::{Failure, note};
use crate::files::TestFolder;
use crate::focus::Focus;
use crate::languages::Unit;
use crate::memory::Memory;
use crate::progress::FileProgress;

/// How far replays may run past a file's deadline, rather than lose what was found.
const GRACE: Duration = Duration::from_millis(600);
/// How long they may take after Ctrl-C.
const HURRY: Duration = Duration::from_secs(3);

/// What all the files of a command share.
pub struct Setting<'a> {
    pub focus: &'a Focus<'a>,
    /// None where each file is to have one core.
    pub crew: Option<Crew<'a>>,
    pub memory: Option<Memory>,
    pub options: Options,
    pub tests: Option<TestFolder>,
}

#[derive(Default)]
pub struct Report {
    pub file: FileResult,
    pub targets: Vec<TargetResult>,
    pub findings: Vec<Finding>,
    pub incidents: Vec<Incident>,
    pub trees: Vec<TreeDrawing>,
    pub is_reproducible: bool,
    pub can_prune: bool,
}

/// None for a file of a folder that has nothing to explore. `is_ambiguous` says that another file has the same name.
pub fn run<'a>(
    setting: &Setting<'a>,
    solver: &mut Solver,
    unit: &'a Unit,
    is_ambiguous: bool,
    progress: &FileProgress,
    deadline: Option<Instant>,
) -> Result<Option<Report>, Failure> {
    let started = Instant::now();
    let mut front_end = (unit.load)(deadline)?;
    let whole = front_end.program().clone();
    let mut narrowed = setting.focus.narrow(unit, &whole);
    if whole.targets.is_empty() {
        let problem =
            format!("{} has no function or method to explore; `pathcomb list` says why", unit.name());
        return if unit.is_implied { Ok(None) } else { Err(Failure::Setup(problem)) };
    } else if narrowed.program.targets.is_empty() {
        return Ok(None);
    }
    let memory = setting.memory.as_ref().map(|memory| (memory, memory.recall(unit, &whole, &mut narrowed)));
    let program = &narrowed.program;
    let reserve = |end: Instant| {
        replay_time(
            setting.options.job,
            end.saturating_duration_since(started),
            started.elapsed(),
            front_end.build_time(),
        )
    };
    let mut options = Options {
        deadline: deadline.map(|end| end - reserve(end)),
        on_progress: progress.listener(),
        ..setting.options.clone()
    };
    options.team =
        setting.crew.as_ref().map(|crew| crew.post(unit, (&whole, program), &options, started.elapsed()));
    // What the solver learnt from another file must not change its answers here.
    solver.reset();
    let outcome = catch_unwind(AssertUnwindSafe(|| Ok(explore(program, &mut *front_end, solver, &options)?)));
    if let Some((memory, recalled)) = &memory {
        match &outcome {
            Ok(Ok(exploration)) => memory.keep(unit, &whole, exploration, recalled),
            Ok(Err(Failure::Setup(_))) => {}
            Ok(Err(Failure::Internal(_))) | Err(_) => memory.distrust(unit, recalled),
        }
    }
    let mut exploration = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;

    let hurried = interrupt::requested().then(|| Instant::now() + HURRY);
    let deadline = deadline.map(|end| end + GRACE).into_iter().chain(hurried).min();
    let halfway = |end: Instant| end - end.saturating_duration_since(Instant::now()) / 2;
    let mut confirmed = front_end.confirm(
        &narrowed.own_suspects(&exploration.suspects),
        deadline.map(|end| if setting.tests.is_some() { halfway(end) } else { end }),
    )?;
    exploration.describe(program, &mut confirmed);
    let mut findings: Vec<Finding> = confirmed.iter().flatten().cloned().collect();
    findings.extend(consult_oracles(&mut *front_end, &narrowed.origins, &mut exploration, deadline)?);

    let mut file = FileResult {
        file: program.file.clone(),
        timeline: exploration.timeline.clone(),
        ..FileResult::default()
    };
    if let Some(folder) = &setting.tests {
        let suite = exploration.suite(&confirmed);
        front_end.set_test_folder(folder.path(unit));
        let tests = front_end.write_tests(&narrowed.own_suite(&suite), deadline)?;
        file.coverage = exploration.coverage(program, Some((&suite, &tests)));
        file.tests = tests
            .cases
            .iter()
            .chain(&tests.bugs)
            .filter(|case| !matches!(case, WrittenCase::Dropped(_)))
            .count();
        if file.tests > 0 {
            let (path, passed_over) = folder.write(&tests, unit, is_ambiguous)?;
            if let Some(taken) = passed_over {
                note(&printable(&format!(
                    "{} is not ours to replace, so the tests are in {}",
                    taken.display(),
                    path.display()
                )));
            }
            file.test_file = Some(path.display().to_string());
        }
    } else {
        file.coverage = exploration.coverage(program, None);
    }
    let Exploration { targets, incidents, trees, is_reproducible, .. } = exploration;
    Ok(Some(Report {
        file,
        targets,
        findings,
        incidents,
        trees,
        is_reproducible,
        can_prune: program.traits.can_prune,
    }))
}

/// What to keep back of a file's time. A module that is slow to load is as slow to load for a replay.
fn replay_time(job: Job, share: Duration, loading: Duration, building: Duration) -> Duration {
    let (part, most, builds) = if job == Job::Cover { (0.1, 3.0, 3) } else { (0.06, 1.5, 2) };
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
