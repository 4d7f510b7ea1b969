//! `pathcomb work`, which a Dask worker starts: a commission, and then tasks, one line each on the standard input.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use pathcomb_explore::{Exploration, Job, Options, Remainder};
use pathcomb_model::{Stop, TargetResult};
use pathcomb_rules::Rules;
use pathcomb_sandbox::{Scratch, interrupt};
use pathcomb_solver::Solver;
use serde::Deserialize;

use super::commission::{Commission, below};
use super::messages::{Answer, Header, MOST_LOANS, Outcome, Pause, Stage, Task};
use crate::arguments::Search;
use crate::config::Config;
use crate::failure::{Failure, Status};
use crate::focus::{Focus, Narrowed};
use crate::job::{Loaded, Time};
use crate::languages::{LANGUAGES, Language, Preparation, Target, Unit};
use crate::memory::Recalled;
use crate::subjects::Census;
use crate::{commands, crew, rules, tree};

/// After this long without a task, the command is taken to have been lost. If it has not, Dask starts another process.
const IDLE: Duration = Duration::from_secs(600);
/// Most files are done by then.
const OPENING: Duration = Duration::from_secs(3);
/// Without mutation each run is a path, and this many show that a tree is worth dividing.
const OPENING_PATHS: u64 = 200;
/// For each target, and for all, in the search for subtrees of declared types.
const SURVEY_PATHS: u64 = 32;
const SURVEY: Duration = Duration::from_secs(1);
/// One in this many tasks of subtrees mutates too. Each starts without a corpus, and would find much the same.
const MUTATING: u64 = 4;
/// What the report's search may run beside its seeds, for each target.
const CLOSING_RUNS: u64 = 200;
/// For the report on what was found before Ctrl-C.
const HURRY: Duration = Duration::from_secs(4);

/// Whether the input has ended: the user has asked to stop, or the worker is dead.
static IS_DISMISSED: AtomicBool = AtomicBool::new(false);

fn is_hurried() -> bool {
    interrupt::requested() || IS_DISMISSED.load(Ordering::Relaxed)
}

pub fn work() -> Result<Status, Failure> {
    let Some(Ok(commission)) = std::io::stdin().lock().lines().next() else { return Ok(Status::Done) };
    let mirror = Scratch::new().map_err(|error| Failure::Setup(error.to_string()))?;
    let mut workshop = Workshop::new(&commission, mirror.path());
    drop(commission);
    let (lines, own_folder) = (listen(), tree::quoted(&mirror.path().to_string_lossy()));
    while let Some((header, task)) = next_request(&lines) {
        let answer = match (&mut workshop, serde_json::from_str(&header), serde_json::from_str(&task)) {
            (Err(cause), ..) => Outcome::Unfit(cause.to_string()).into(),
            (Ok(workshop), Ok(header), Ok(task)) => {
                let broken =
                    |_| Outcome::Broken("a search broke down; the worker's log says where".to_owned()).into();
                catch_unwind(AssertUnwindSafe(|| workshop.answer(&header, task))).unwrap_or_else(broken)
            }
            (_, Err(error), _) | (.., Err(error)) => {
                Outcome::Broken(format!("a task is damaged: {error}")).into()
            }
        };
        let text =
            serde_json::to_string::<Answer>(&answer).map_err(|error| Failure::Internal(error.to_string()))?;
        if writeln!(std::io::stdout(), "{}", text.replace(&own_folder, "")).is_err() {
            break;
        }
    }
    Ok(Status::Done)
}

/// The input is read all the while, so that its end is seen during a search.
fn listen() -> Receiver<String> {
    let (sender, lines) = channel();
    std::thread::spawn(move || {
        let _ = std::io::stdin().lock().lines().map_while(Result::ok).try_for_each(|line| sender.send(line));
        IS_DISMISSED.store(true, Ordering::Relaxed);
    });
    lines
}

fn next_request(lines: &Receiver<String>) -> Option<(String, String)> {
    let since = Instant::now();
    while !interrupt::requested() && since.elapsed() < IDLE {
        match lines.recv_timeout(Duration::from_millis(200)) {
            Ok(header) => return Some((header, lines.recv().ok()?)),
            Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
            Err(_) => break,
        }
    }
    None
}

/// The user's command, in a copy of the user's files.
struct Workshop {
    mirror: PathBuf,
    command: commands::Task,
    search: Search,
    config: Config,
    rules: Arc<Rules>,
    needs_subjects: bool,
    solver: Solver,
    /// By the name of a language that compiles all of its files together, or else of one file.
    units: HashMap<String, Result<Vec<Unit>, Failure>>,
}

impl Workshop {
    fn new(commission: &str, mirror: &Path) -> Result<Workshop, Failure> {
        #[derive(Deserialize)]
        struct Versioned {
            version: String,
        }
        let damaged =
            |error: serde_json::Error| Failure::Setup(format!("its commission is damaged: {error}"));
        let (Versioned { version }, own) =
            (serde_json::from_str(commission).map_err(damaged)?, env!("CARGO_PKG_VERSION"));
        if version != own {
            return Err(Failure::Setup(format!("it has pathcomb {own}, and the command is from {version}")));
        }
        let mut commission: Commission = serde_json::from_str(commission).map_err(damaged)?;
        let unpacked = commission.unpack(mirror);
        let words =
            unpacked.map_err(|error| Failure::Setup(format!("cannot unpack the sources: {error}")))?;
        let own_path: Vec<PathBuf> =
            std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths).collect();
        let python_path = std::env::join_paths(commission.python_path(mirror).chain(own_path));
        if let Some(python_path) = python_path.ok().filter(|path| !path.is_empty()) {
            // SAFETY: the only other thread waits for a signal, and does not look at the environment.
            unsafe { std::env::set_var("PYTHONPATH", python_path) };
        }
        let unknown = || Failure::Setup("it does not understand the command's arguments".to_owned());
        let (command, mut search, given) = Search::recorded(&words).ok_or_else(unknown)?;
        let config = Config::for_search(command, &mut search, &given)?;
        // A path may be of the user's machine alone, and the worker then takes what it finds by itself.
        let toolchain = &mut search.build.toolchain;
        [toolchain.python, toolchain.clang, toolchain.java] =
            commission.tools.map(|tool| tool.filter(|path| path.is_relative() || path.exists()));
        let solver = search.solver.solver();
        if !search.no_solver {
            search.solver.solver().version().map_err(|error| Failure::Setup(error.to_string()))?;
        }
        let (rules, needs_subjects) = (rules::load(&search.rules)?, commission.needs_subjects);
        Ok(Workshop {
            mirror: mirror.to_owned(),
            command,
            search,
            config,
            rules,
            needs_subjects,
            solver,
            units: HashMap::new(),
        })
    }

    fn answer(&mut self, header: &Header, task: Task) -> Answer {
        let left = header.left.and_then(|left| Duration::try_from_secs_f64(left).ok());
        let is_closing = matches!(task.stage, Stage::Closing);
        if !is_closing && (header.is_stopped || left.is_some_and(|left| left.is_zero())) {
            return Outcome::NotStarted.into();
        }
        let end = if header.is_stopped { Some(HURRY) } else { left }.map(|left| Instant::now() + left);
        let key = match self.prepare(&task) {
            Ok(key) => key,
            Err(failure) => return Outcome::Unfit(failure.to_string()).into(),
        };
        let (mut answer, census) = (Answer::from(Outcome::NotStarted), Census::default());
        let time = Time { share: task.share.map(|share| Instant::now() + share), end };
        answer.outcome =
            self.explore(&key, task, time, &census, &mut answer).unwrap_or_else(|failure| match failure {
                Failure::Setup(cause) => Outcome::Refused(cause),
                Failure::Internal(cause) => Outcome::Broken(cause),
            });
        Answer { subjects: census.subjects(), ..answer }
    }

    /// Gives the key of the units that the task's is among.
    fn prepare(&mut self, task: &Task) -> Result<String, Failure> {
        let language = LANGUAGES.into_iter().find(|language| language.name() == task.language);
        let language =
            language.ok_or_else(|| Failure::Setup(format!("it does not know {}", task.language)))?;
        let own = Target { place: below(&self.mirror, &task.file), selection: task.selection.clone() };
        let key = if language.is_compiled() { task.language.clone() } else { format!("{own:?}") };
        if !self.units.contains_key(&key) {
            let targets = if language.is_compiled() { self.targets_of(language) } else { vec![own] };
            let units = self.units_of(language, &targets);
            self.units.insert(key.clone(), units);
        }
        self.units[&key].as_ref().map(|_| key.clone()).map_err(Failure::clone)
    }

    fn targets_of(&self, language: &dyn Language) -> Vec<Target> {
        let is_own = |Target { place, .. }: &Target| match place.exists() {
            true if place.is_dir() => language.holds_sources(place),
            true => language.recognises_file(place),
            false => language.recognises_name(&place.to_string_lossy(), &self.search.build),
        };
        self.search.targets.iter().map(|text| Target::parse(text)).filter(is_own).collect()
    }

    fn units_of(&self, language: &dyn Language, targets: &[Target]) -> Result<Vec<Unit>, Failure> {
        let preparation = Preparation {
            build: &self.search.build.for_language(language.name()),
            jobs: 1,
            deadline: None,
            writes_tests: self.command == commands::Task::Cover,
            only_lists: false,
            rules: self.rules.clone(),
            compares: false,
            type_hints: &self.config.type_hints(),
        };
        let mut units = language.units(targets, &preparation)?;
        let audit = rules::Audit::attend(&self.rules, &mut units);
        if !self.needs_subjects {
            audit.excuse_absent_subjects();
        }
        Ok(units)
    }

    fn explore(
        &mut self,
        key: &str,
        task: Task,
        time: Time,
        census: &Census,
        answer: &mut Answer,
    ) -> Result<Outcome, Failure> {
        let names = [below(&self.mirror, &task.file), task.file.clone()];
        let is_meant = |unit: &&Unit| names.contains(&unit.file) && unit.selection == task.selection;
        let Some(unit) = self.units[key].iter().flatten().find(is_meant) else {
            return Ok(Outcome::Unfit(format!("it does not find {} among the targets", task.file.display())));
        };
        let focus = Focus::new(&self.config, None, &[])?;
        let Some(mut loaded) = Loaded::new(&focus, census, unit, task.is_implied, time)? else {
            return Ok(Outcome::Done(None));
        };
        let outline = crew::outline(&loaded.whole);
        if task.outline.is_some_and(|expected| expected != outline) {
            let cause =
                format!("its toolchain makes another program of {} than that of another worker", unit.name());
            return Ok(Outcome::Unfit(cause));
        }
        task.only.iter().for_each(|only| restrict(&mut loaded.narrowed, only));
        if loaded.narrowed.origins.is_empty() {
            return Ok(Outcome::Done(None));
        }
        let recalled = Recalled::plant(task.seeds, &loaded.whole, &mut loaded.narrowed);
        let usual = commands::options(self.command.job(), &self.search, &self.config);
        let seed = usual.seed.wrapping_add(task.variation << 32);
        let usual = Options { rules: self.rules.clone(), is_interrupted: is_hurried, seed, ..usual };
        let options = options_for(&task.stage, task.variation, usual, &loaded);
        let mut exploration = loaded.explore(&mut self.solver, &options)?;
        (answer.planted, answer.harvest) = (recalled.count(), recalled.harvest(&loaded.whole, &exploration));
        let was_cut_short = || {
            let unfinished = exploration.targets.iter().filter(|target| target.stop == Stop::Budget);
            unfinished.flat_map(|target| &target.reasons).any(|reason| reason == "time" || reason == "runs")
        };
        Ok(match task.stage {
            Stage::Subtrees(_) | Stage::Rest => Outcome::Paused(Box::new(pause(&loaded, exploration))),
            Stage::Opening if was_cut_short() => {
                survey(&mut loaded, &mut self.solver, options, &mut exploration)?;
                Outcome::Paused(Box::new(pause(&loaded, exploration)))
            }
            _ => {
                let test_folder = task.test_folder.map(|folder| below(&self.mirror, &folder));
                let mut report = loaded.report(exploration, test_folder.as_deref(), is_hurried())?;
                report.is_reproducible &= self.search.runs.is_some();
                Outcome::Done(Some(Box::new(report)))
            }
        })
    }
}

fn options_for(stage: &Stage, variation: u64, usual: Options, loaded: &Loaded) -> Options {
    let (deadline, Narrowed { program, origins, .. }) = (loaded.end_of_search(usual.job), &loaded.narrowed);
    match stage {
        Stage::Whole => Options { deadline, ..usual },
        Stage::Opening => Options {
            deadline: deadline.min(Some(Instant::now() + OPENING.max(2 * loaded.loading))),
            runs: (!usual.uses_mutator).then_some(OPENING_PATHS),
            // An oracle needs all the paths of its target in one place.
            remainder_size: if program.targets.iter().any(|target| target.has_oracle) {
                0
            } else {
                MOST_LOANS
            },
            ..usual
        },
        Stage::Subtrees(loans) => {
            let own = |(target, loan): &(usize, _)| {
                Some((origins.iter().position(|it| it == target)?, Clone::clone(loan)))
            };
            let subtrees = Some(loans.iter().filter_map(own).collect());
            Options {
                deadline: loaded.deadline,
                subtrees,
                uses_mutator: usual.uses_mutator && variation.is_multiple_of(MUTATING),
                remainder_size: MOST_LOANS,
                draws_trees: false,
                ..usual
            }
        }
        Stage::Rest => Options { deadline: loaded.deadline, draws_trees: false, ..usual },
        Stage::Closing => {
            let seeds = program.targets.iter().map(|target| target.seeds.len() as u64).max().unwrap_or(0);
            Options { deadline, runs: Some(2 * seeds + CLOSING_RUNS), uses_mutator: false, ..usual }
        }
    }
}

/// A search that has once set the declared types aside has no subtrees that another could go on with.
/// A short one that keeps to them has, though not all.
fn survey(
    loaded: &mut Loaded,
    solver: &mut Solver,
    opening: Options,
    found: &mut Exploration,
) -> Result<(), Failure> {
    let lacks_loans =
        |(target, left): (&TargetResult, &Remainder)| target.stop == Stop::Budget && left.loans.is_empty();
    let program = &mut loaded.narrowed.program;
    let is_needed = found.targets.iter().zip(&found.remainders).any(lacks_loans);
    if is_needed && program.traits.doubts_declarations && opening.remainder_size > 0 {
        program.targets.iter_mut().for_each(|target| target.seeds.clear());
        let (runs, deadline) = (Some(SURVEY_PATHS), Some(Instant::now() + SURVEY));
        let options =
            Options { job: Job::Check, uses_mutator: false, draws_trees: false, runs, deadline, ..opening };
        let surveyed = found.remainders.iter_mut().zip(loaded.explore(solver, &options)?.remainders);
        for (left, more) in surveyed.filter(|(left, _)| left.loans.is_empty()) {
            *left = Remainder { is_whole: false, ..more };
        }
    }
    Ok(())
}

fn restrict(narrowed: &mut Narrowed, only: &[usize]) {
    let mut is_kept = narrowed.origins.iter().map(|origin| only.contains(origin));
    narrowed.program.targets.retain(|_| is_kept.next() == Some(true));
    narrowed.origins.retain(|origin| only.contains(origin));
}

fn pause(loaded: &Loaded, exploration: Exploration) -> Pause {
    let coverage = exploration.coverage(&loaded.narrowed.program, None);
    let Exploration { targets, remainders, incidents, timeline, .. } = exploration;
    let results = targets.into_iter().zip(remainders);
    let targets =
        loaded.narrowed.origins.iter().zip(results).map(|(&target, (result, left))| (target, result, left));
    Pause {
        outline: crew::outline(&loaded.whole),
        loading: loaded.loading,
        building: loaded.build_time(),
        targets: targets.collect(),
        incidents,
        coverage,
        timeline,
    }
}
