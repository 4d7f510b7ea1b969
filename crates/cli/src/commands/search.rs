//! `cover`, `check` and `diff`.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::Path;
use std::time::{Duration, Instant};

use clap::ArgMatches;
use pathcomb_explore::{Job, Options};
use pathcomb_model::{FORMAT, FileResult, Finding, RunResult, Stop, TargetResult, TreeDrawing};
use pathcomb_report::printable;
use pathcomb_sandbox::interrupt;
use pathcomb_solver::Solver;

use crate::arguments::{PruningName, Search};
use crate::config::{self, Config};
use crate::crew::Crew;
use crate::failure::{Failure, Status, note, show};
use crate::files::{TestFolder, claim_folder, save_reproducers};
use crate::focus::Focus;
use crate::job::{self, Report, Setting};
use crate::languages::{Preparation, Unit};
use crate::memory::Memory;
use crate::progress::Board;
use crate::silence::Silencer;
use crate::{outputs, rules, schedule, units, versions};

const TIME_FOR_ONE_FILE: Duration = Duration::from_secs(30);
const TIME_FOR_SEVERAL_FILES: Duration = Duration::from_secs(60);
/// A file is not started with less time left than this.
const TOO_LATE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Cover,
    Check,
    Diff,
}

impl Task {
    fn job(self) -> Job {
        if self == Task::Cover { Job::Cover } else { Job::Check }
    }

    fn name(self) -> &'static str {
        match self {
            Task::Cover => "cover",
            Task::Check => "check",
            Task::Diff => "diff",
        }
    }
}

/// What became of one file.
enum Fate {
    Explored(Box<Report>),
    Empty,
    NotStarted,
    Failed(Failure, Status),
}

pub fn search(
    task: Task,
    mut arguments: Search,
    out: Option<&Path>,
    given: &ArgMatches,
    started: Instant,
) -> Result<Status, Failure> {
    if task == Task::Diff && arguments.changed.is_some() {
        let advice = "`diff` skips what is unchanged by itself: write `pathcomb diff REVISION TARGET`";
        return Err(Failure::Setup(advice.to_owned()));
    }
    let config = Config::for_search(task, &mut arguments, given)?;
    let (arguments, out) = (&arguments, out.or(config.out.as_deref().filter(|_| task == Task::Cover)));
    let silencer = Silencer::new(arguments)?;
    let mut focus = Focus::new(&config, arguments.changed.as_deref(), &arguments.targets)?;
    // A file's tests are replaced as a whole, so none of its functions may be missing from them.
    focus.takes_whole_files = task == Task::Cover;
    let job = task.job();
    let writes_tests = task == Task::Cover || task == Task::Diff && out.is_some();
    let rules = rules::load(&arguments.rules)?;
    let jobs = arguments.jobs.map_or_else(schedule::cores, NonZero::get);
    let budget = |usual: Duration| arguments.time.or(arguments.runs.is_none().then_some(usual));
    let halfway = budget(TIME_FOR_SEVERAL_FILES).map(|time| started + time / 2);
    let preparation = Preparation {
        build: &arguments.build,
        jobs,
        deadline: halfway,
        writes_tests,
        only_lists: false,
        rules: rules.clone(),
        compares: task == Task::Diff,
        type_hints: &config.type_hints(),
    };
    let mut comparison = versions::Comparison::default();
    let (mut units, prepared) = match task {
        Task::Diff => comparison.resolve(&arguments.targets, &preparation)?,
        _ if focus.is_idle() => (Vec::new(), Status::Done),
        _ => units::resolve(&arguments.targets, &preparation)?,
    };
    focus.choose(&mut units);
    let audit = rules::Audit::attend(&rules, &mut units);
    let is_partial = arguments.changed.is_some() || config.gives_rules && !config.gives_targets;
    if is_partial && config::may_have_subjects(&config, &rules) {
        audit.excuse_absent_subjects();
    }
    let preparing = started.elapsed();
    let outputs = arguments.reports.claim()?;
    let tests = writes_tests.then(|| TestFolder::new(out));
    match &tests {
        Some(tests) => units.iter().try_for_each(|unit| claim_folder(tests.path(unit)))?,
        None => out.map_or(Ok(()), claim_folder)?,
    }
    let keeps_cases = task != Task::Diff && !arguments.no_store;
    let memory = keeps_cases.then(|| Memory::new(config.folder.clone(), arguments.runs.is_none()));
    let options = Options { rules, ..options(job, arguments, &config) };
    // With a budget of runs, no clock may have a say in the result.
    let crew = (jobs > 1 && arguments.runs.is_none()).then(Crew::default);
    let setting = Setting { focus: &focus, crew, memory, options, tests };
    if !arguments.no_solver {
        arguments.solver.solver().version().map_err(|error| Failure::Setup(error.to_string()))?;
    }

    let time = budget(if units.len() == 1 { TIME_FOR_ONE_FILE } else { TIME_FOR_SEVERAL_FILES });
    if let Some(time) =
        time.filter(|&time| preparing > time / 3 && units.iter().any(|it| it.language.is_compiled()))
    {
        let (spent, time) = (preparing.as_secs_f64(), time.as_secs_f64());
        note(&format!("pathcomb: compiling took {spent:.2} s of the {time} s; give more with --time"));
    }
    let deadline = time.map(|time| started + time);
    let board = Board::new(units.iter().map(Unit::name).collect(), deadline);
    let fates = schedule::run(
        units.len(),
        jobs,
        deadline,
        || arguments.solver.solver(),
        |solver, index, deadline| explore_unit(&setting, solver, &units, index, &board, deadline),
        setting.crew.as_ref().map(|crew| |solver: &mut Solver| crew.help(solver)),
    );
    drop(board);
    setting.memory.iter().for_each(Memory::conclude);
    if task != Task::Diff {
        focus.conclude();
    }

    let (mut result, trees, status) = gather(task, arguments, &units, fates);
    comparison.conclude(&mut result);
    let mut status = status.worse(prepared).worse(audit.conclude(&mut result));
    status = status.worse(silencer.apply(&mut result));
    if let Some(Err(failure)) =
        out.filter(|_| task == Task::Check).map(|out| save_reproducers(out, &mut result.findings))
    {
        status = status.worse(failure.report());
    }
    outputs.write(&mut result, trees)?;
    if result.files.iter().any(|file| file.error.is_none()) || task == Task::Diff && status == Status::Done {
        show(&outputs::summary(&result));
    } else if let Some(revision) =
        focus.revision().filter(|_| status == Status::Done && result.files.is_empty())
    {
        show(&format!("The changes since {} touch none of the targets.\n", printable(revision)));
    } else if status == Status::Done {
        return Err(Failure::Setup("nothing was explored; `pathcomb list` shows what there is".to_owned()));
    }
    if job == Job::Check && result.findings.iter().any(|finding| finding.confirmed) {
        status = status.worse(Status::Findings);
    }
    Ok(status)
}

fn options(job: Job, arguments: &Search, config: &Config) -> Options {
    Options {
        strategy: arguments.strategy.into(),
        prune: arguments.prune.unwrap_or(PruningName::Error).into(),
        seed: arguments.seed,
        runs: arguments.runs.map(NonZero::get),
        max_findings: arguments.max_findings.map(NonZero::get),
        coverage: arguments.coverage,
        uses_mutator: !arguments.no_fuzz,
        uses_solver: !arguments.no_solver,
        draws_trees: arguments.reports.need_trees(),
        is_interrupted: interrupt::requested,
        bounds: config.bounds,
        expected_exceptions: config.expected_exceptions.clone(),
        ..Options::new(job)
    }
}

fn explore_unit<'a>(
    setting: &Setting<'a>,
    solver: &mut Solver,
    units: &'a [Unit],
    index: usize,
    board: &Board,
    deadline: Option<Instant>,
) -> Fate {
    let unit = &units[index];
    if interrupt::requested() || index > 0 && deadline.is_some_and(|end| end < Instant::now() + TOO_LATE) {
        return Fate::NotStarted;
    }
    let progress = board.start(index);
    let is_ambiguous =
        units.iter().any(|other| other.file != unit.file && other.file.file_name() == unit.file.file_name());
    // A fault of ours in one file must not cost the others their results.
    let work =
        std::panic::AssertUnwindSafe(|| job::run(setting, solver, unit, is_ambiguous, &progress, deadline));
    let faulted = |_| Err(Failure::Internal(format!("the search of {} broke down", unit.name())));
    match std::panic::catch_unwind(work).unwrap_or_else(faulted) {
        Ok(report) => report.map_or(Fate::Empty, |report| Fate::Explored(Box::new(report))),
        Err(failure) => {
            let status = failure.report();
            Fate::Failed(failure, status)
        }
    }
}

fn gather(
    task: Task,
    arguments: &Search,
    units: &[Unit],
    fates: Vec<Fate>,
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
    let (mut trees, mut status, mut not_started) = (Vec::new(), Status::Done, 0);
    let mut unpruned = BTreeSet::new();
    for (unit, fate) in units.iter().zip(fates) {
        let (stop, reason) = match fate {
            Fate::Empty => continue,
            Fate::Explored(report) => {
                let names = report.targets.iter().map(|target| format!("{}::{}", target.file, target.name));
                trees.extend(names.zip(report.trees));
                result.reproducible &= report.is_reproducible;
                result.targets.extend(report.targets);
                report.findings.into_iter().for_each(|finding| add_finding(&mut result.findings, finding));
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
    for language in unpruned {
        note(&format!("pathcomb: --prune has no effect on {language}"));
    }
    if not_started > 0 && !result.interrupted {
        note(&format!(
            "pathcomb: the time ran out before {not_started} of {} files; give more with --time",
            units.len()
        ));
    }
    (result, trees, status)
}

/// Several units may share a file. Each kind and line is reported once, by a confirmed finding if there is one.
fn add_finding(findings: &mut Vec<Finding>, new: Finding) {
    let file = |finding: &Finding| {
        Path::new(&finding.file).canonicalize().unwrap_or_else(|_| finding.file.clone().into())
    };
    match findings
        .iter_mut()
        .find(|old| (old.kind, old.line) == (new.kind, new.line) && file(old) == file(&new))
    {
        Some(old) if new.confirmed && !old.confirmed => *old = new,
        Some(_) => {}
        None => findings.push(new),
    }
}
