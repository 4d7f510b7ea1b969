//! `cover`, `check` and `diff`.

use std::collections::HashSet;
use std::num::NonZero;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::ArgMatches;
use pathcomb_explore::{Job, Options};
use pathcomb_model::Shard;
use pathcomb_sandbox::interrupt;
use pathcomb_solver::Solver;

use crate::arguments::{PruningName, Search};
use crate::cluster::{Cluster, Commission};
use crate::config::{self, Config};
use crate::crew::Crew;
use crate::failure::{Failure, Status, note};
use crate::files::{TestFolder, claim_folder, save_reproducers};
use crate::focus::Focus;
use crate::gather::{self, Fate};
use crate::job::{self, Setting, Time};
use crate::languages::{Preparation, Unit};
use crate::memory::Memory;
use crate::progress::Board;
use crate::silence::Silencer;
use crate::subjects::{self, Census};
use crate::{rules, schedule, shard, units, versions};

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
    pub fn job(self) -> Job {
        if self == Task::Cover { Job::Cover } else { Job::Check }
    }

    pub fn name(self) -> &'static str {
        match self {
            Task::Cover => "cover",
            Task::Check => "check",
            Task::Diff => "diff",
        }
    }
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
    if task == Task::Diff && arguments.cluster.is_some() {
        let advice = "`diff` does not run on a cluster; spread it over machines with --shard";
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
        // All shards must come to the same files, however fast their machines are.
        deadline: halfway.filter(|_| arguments.shard.is_none()),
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
    let needs_subjects = !(is_partial && config::may_have_subjects(&config, &rules));
    if !needs_subjects {
        audit.excuse_absent_subjects();
    }
    let mut shard = arguments
        .shard
        .map(|share| shard::describe(share, (task, arguments, out), &config, &units, &comparison));
    let own: Vec<usize> = match arguments.shard {
        Some(share) => share.choose(&units, writes_tests),
        None => (0..units.len()).collect(),
    };
    let preparing = started.elapsed();
    let outputs = arguments.reports.claim()?;
    let tests = writes_tests.then(|| TestFolder::new(out));
    match &tests {
        Some(tests) => own.iter().try_for_each(|&index| claim_folder(tests.path(&units[index])))?,
        None => out.map_or(Ok(()), claim_folder)?,
    }
    let keeps_cases = task != Task::Diff && !arguments.no_store;
    let memory = keeps_cases.then(|| Memory::new(config.folder.clone(), arguments.runs.is_none()));
    let options = Options { rules: rules.clone(), ..options(job, arguments, &config) };
    // With a budget of runs, no clock may have a say in the result.
    let crew = (jobs > 1 && arguments.runs.is_none() && arguments.cluster.is_none()).then(Crew::default);
    let setting = Setting { focus: &focus, crew, memory, options, tests, census: Census::default() };
    if !arguments.no_solver && arguments.cluster.is_none() {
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
    let connect = |address: &str| {
        let commission = Commission::new(arguments, &config, &units, needs_subjects && units.len() == 1)?;
        Cluster::connect(address, &commission, own.len(), time)
    };
    let cluster = arguments.cluster.as_deref().filter(|_| !own.is_empty()).map(connect).transpose()?;
    let round = Round {
        setting: &setting,
        cluster: cluster.as_ref(),
        units: &units,
        comparison: &comparison,
        deadline,
        reported: Mutex::default(),
    };
    let fates = round.run(own, jobs, arguments);
    cluster.into_iter().for_each(Cluster::conclude);
    setting.memory.iter().for_each(|memory| memory.conclude());
    if task != Task::Diff {
        focus.conclude();
    }

    if let Some(shard) = &mut shard {
        shard.parts = fates.iter().map(|(index, fate)| shard::part(*index, fate, &comparison)).collect();
    }
    let is_whole_and_local = fates.len() == units.len() && arguments.cluster.is_none();
    let fates = fates.into_iter().map(|(index, fate)| (&units[index], fate)).collect();
    let (mut result, trees, status) = gather::result(task, arguments, fates);
    comparison.conclude(&mut result);
    let mut status = status.worse(prepared).worse(audit.conclude(&mut result));
    let subjects = needs_subjects.then(|| setting.census.subjects());
    // The audit has seen to it where this process has loaded all the files.
    if let Some(subjects) = subjects.as_ref().filter(|_| !is_whole_and_local) {
        status = status.worse(subjects::report_unknown(&rules, subjects, units.len()));
    }
    status = status.worse(silencer.apply(&mut result));
    if let Some(Err(failure)) =
        out.filter(|_| task == Task::Check).map(|out| save_reproducers(out, &mut result.findings))
    {
        status = status.worse(failure.report());
    }
    result.shard = shard.map(|shard| Shard { status: status as u8, subjects, ..shard });
    outputs.write(&mut result, trees)?;
    gather::conclude(&result, focus.revision(), status)
}

pub fn options(job: Job, arguments: &Search, config: &Config) -> Options {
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

/// The searches of one command.
struct Round<'r, 'a> {
    setting: &'r Setting<'a>,
    cluster: Option<&'r Cluster>,
    /// Those of other shards too.
    units: &'a [Unit],
    comparison: &'r versions::Comparison,
    deadline: Option<Instant>,
    /// The failures that the user has been told of. What is wrong with a cluster is so for each file.
    reported: Mutex<HashSet<String>>,
}

impl Round<'_, '_> {
    /// Explores the units with these indices, and gives their fates in the order of those.
    fn run(&self, mut own: Vec<usize>, jobs: usize, arguments: &Search) -> Vec<(usize, Fate)> {
        if let Some(memory) = &self.setting.memory {
            // So that it is not always the same files that the time runs out before.
            own.sort_by_cached_key(|&index| memory.last_saved(&self.units[index]));
        }
        let turns = || own.iter().map(|&index| &self.units[index]);
        let board = Board::new(turns().map(Unit::name).collect(), self.deadline);
        let fates = schedule::run_weighted(
            &turns()
                .map(|unit| schedule::weight(&unit.file) * self.comparison.favour(unit))
                .collect::<Vec<_>>(),
            self.cluster.map_or(jobs, |cluster| cluster.places(self.deadline)),
            self.deadline,
            || arguments.solver.solver(),
            |solver, turn, share| self.explore(solver, own[turn], (&board, turn), share),
            self.setting.crew.as_ref().map(|crew| |solver: &mut Solver| crew.help(solver)),
        );
        let mut fates: Vec<_> = own.into_iter().zip(fates).collect();
        fates.sort_by_key(|(index, _)| *index);
        fates
    }

    fn explore(
        &self,
        solver: &mut Solver,
        index: usize,
        (board, turn): (&Board, usize),
        share: Option<Instant>,
    ) -> Fate {
        let (setting, unit) = (self.setting, &self.units[index]);
        if interrupt::requested() || turn > 0 && share.is_some_and(|end| end < Instant::now() + TOO_LATE) {
            return Fate::NotStarted;
        }
        let (progress, time) = (board.start(turn), Time { share, end: self.deadline });
        let is_namesake =
            |other: &Unit| other.file != unit.file && other.file.file_name() == unit.file.file_name();
        // A fault of ours in one file must not cost the others their results.
        let work = std::panic::AssertUnwindSafe(|| {
            let mut fate = match self.cluster {
                Some(cluster) => cluster.search(setting, unit, &progress, time)?,
                None => job::run(setting, solver, unit, &progress, time)?.into(),
            };
            if let (Fate::Explored(report), Some(folder)) = (&mut fate, &setting.tests) {
                report.write_tests(folder, unit, self.units.iter().any(is_namesake))?;
            }
            Ok(fate)
        });
        let faulted = |_| Err(Failure::Internal(format!("the search of {} broke down", unit.name())));
        std::panic::catch_unwind(work).unwrap_or_else(faulted).unwrap_or_else(|failure| {
            let is_new =
                self.reported.lock().unwrap_or_else(PoisonError::into_inner).insert(failure.to_string());
            // The status of one that is repeated has been counted.
            let status = if is_new { failure.report() } else { Status::Done };
            Fate::Failed(failure, status)
        })
    }
}
