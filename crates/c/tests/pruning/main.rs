//! Pruning loses nothing: on random programs, its levels agree with each other and with running every input.
//!
//! `PATHCOMB_TEST_PROGRAMS` gives another range of seeds, such as `0..20000`.

mod generate;
mod shapes;

use std::collections::BTreeSet;
use std::ops::Range;

use pathcomb_c::{CFrontEnd, Clang, Project, Settings};
use pathcomb_explore::{Job, Options, Pruning, explore};
use pathcomb_model::{
    Call, CallId, Case, Cause, Executor, Failure, FindingKind, FrontEnd, FrontEndError, NoObserver, Observer,
    Outcome, Point, Program, SiteKind, Stop, TargetResult, Trace, Value, Watch,
};
use pathcomb_sandbox::Sandbox;
use pathcomb_solver::Solver;
use pathcomb_term::Arena;

use self::generate::Inputs;

const PROGRAMS_PER_FILE: u64 = 40;
/// A program with more paths is left out.
const MAX_RUNS: u64 = 1_500;

/// A search's findings by line, and the outcomes of branches that some run had.
#[derive(Debug, Default, PartialEq)]
struct Seen {
    findings: BTreeSet<(u32, FindingKind)>,
    branches: BTreeSet<Point>,
}

/// Passes cases on, and notes the branches that their runs take.
struct Subject {
    front_end: CFrontEnd,
    program: Program,
    branches: BTreeSet<Point>,
    /// Runs each case too, never with terms and so never from a snapshot, and must end alike.
    twin: Option<Box<Subject>>,
    _folder: tempfile::TempDir,
}

impl Executor for Subject {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        self.front_end.execute(case, watch, observer).inspect(|trace| self.note(case, watch, trace))
    }

    fn follow(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        self.front_end.follow(case, watch, arena, observer).inspect(|trace| self.note(case, watch, trace))
    }
}

impl Subject {
    fn new(source: &str, allocations_fail: bool) -> Subject {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("subject.c");
        std::fs::write(&file, source).unwrap();
        let settings =
            Settings { allocations_fail, ..Settings::new(Clang::find(None).unwrap(), Sandbox::unconfined()) };
        let project =
            Project::of_files(&settings, &[file]).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let front_end = CFrontEnd::load(&settings, project, None).unwrap();
        Subject {
            program: front_end.program().clone(),
            front_end,
            branches: BTreeSet::new(),
            twin: None,
            _folder: folder,
        }
    }

    fn note(&mut self, case: &Case, watch: &Watch, trace: &Trace) {
        if let Some(twin) = self.twin.as_mut().filter(|_| trace.outcome != Outcome::Pruned) {
            let plain =
                twin.execute(case, &Watch { terms: false, ..watch.clone() }, &mut NoObserver).unwrap();
            assert_eq!((&trace.outcome, &trace.coverage), (&plain.outcome, &plain.coverage), "{case:?}");
        }
        let points = trace.coverage.iter().map(|hit| hit.point);
        self.branches
            .extend(points.filter(|point| self.program.sites[point.site().index()].kind == SiteKind::Branch));
    }

    /// Searches one target with the solver alone, so that nothing is found by luck.
    fn search(&mut self, solver: &mut Solver, name: &str, options: Options) -> (TargetResult, Seen) {
        let mut program = self.program.clone();
        program.targets.retain(|target| target.name == name);
        let mut found = explore(&program, self, solver, &options).unwrap();
        let findings = found.suspects.iter().map(|suspect| (suspect.line, suspect.kind)).collect();
        (found.targets.remove(0), Seen { findings, branches: std::mem::take(&mut self.branches) })
    }

    fn run_every_input(&mut self, name: &str) -> Seen {
        let target = self.program.targets.iter().find(|target| target.name == name).unwrap().callable;
        let mut arguments = vec![
            Value::Collection(Default::default(), Vec::new());
            self.program.callables[target.index()].parameters.len()
        ];
        let (mut findings, watch) = (BTreeSet::new(), Watch { budget: 1 << 20, ..Watch::default() });
        for [a, b] in (0..=u16::MAX).map(u16::to_le_bytes) {
            arguments.splice(..2, [Value::int(a), Value::int(b)]);
            let case =
                Case { calls: vec![Call { id: CallId(0), callee: target, arguments: arguments.clone() }] };
            let trace = self.execute(&case, &watch, &mut NoObserver).unwrap();
            if let Outcome::Raised(Failure { site, cause: Cause::Fault(kind), .. }) = trace.outcome {
                findings.insert((self.program.line(site).unwrap(), kind));
            }
        }
        Seen { findings, branches: std::mem::take(&mut self.branches) }
    }
}

fn solver() -> Solver {
    Solver::new(pathcomb_solver::Program::BundledZ3)
}

fn symbolic(prune: Pruning, runs: u64) -> Options {
    Options { prune, runs: Some(runs), uses_mutator: false, ..Options::new(Job::Check) }
}

#[derive(Debug, Default)]
struct Tally {
    compared: u64,
    left_out: u64,
    run_in_full: u64,
    with_findings: u64,
    /// Runs without pruning, then at each level.
    runs: [u64; 4],
    with_merges: u64,
}

fn compare_levels(seeds: Range<u64>, inputs: Inputs, full_period: u64, tally: &mut Tally) {
    let texts: Vec<(u64, String)> = seeds
        .map(|seed| {
            (seed, generate::program(&mut fastrand::Rng::with_seed(seed), &format!("f{seed}"), inputs))
        })
        .collect();
    let source = texts.iter().fold(generate::HEADER.to_owned(), |all, (_, text)| all + text);
    let (mut subject, mut solver) = (Subject::new(&source, inputs == Inputs::Many), solver());
    for (seed, text) in &texts {
        let name = format!("f{seed}");
        let first_line = source[..source.find(text.as_str()).unwrap()].lines().count() + 1;
        let shown = format!("seed {seed}, from line {first_line}:\n{text}");
        let (plain, all) = subject.search(&mut solver, &name, symbolic(Pruning::None, MAX_RUNS));
        assert_eq!(plain.divergences, 0, "{shown}");
        if plain.stop != Stop::Exhausted {
            tally.left_out += 1;
            continue;
        }
        (tally.compared, tally.runs[0]) = (tally.compared + 1, tally.runs[0] + plain.statistics.paths);
        tally.with_findings += u64::from(!all.findings.is_empty());
        for (index, level) in [Pruning::Context, Pruning::Error, Pruning::Branch].into_iter().enumerate() {
            let (result, seen) =
                subject.search(&mut solver, &name, Options { seed: *seed, ..symbolic(level, 4 * MAX_RUNS) });
            assert_eq!(
                (result.stop, result.divergences),
                (Stop::Exhausted, 0),
                "{level:?} {:?}, {shown}",
                result.reasons
            );
            assert_eq!(seen.branches, all.branches, "{level:?}, {shown}");
            assert!(
                seen.findings.is_subset(&all.findings),
                "{level:?} {:?} {:?}, {shown}",
                seen.findings,
                all.findings
            );
            if level != Pruning::Branch {
                assert_eq!(seen.findings, all.findings, "{level:?}, {shown}");
            }
            tally.runs[index + 1] += result.statistics.paths;
            tally.with_merges += u64::from(level == Pruning::Error && result.pruned > 0);
        }
        if inputs == Inputs::TwoBytes && seed.is_multiple_of(full_period) {
            assert_eq!(subject.run_every_input(&name), all, "every input, {shown}");
            tally.run_in_full += 1;
        }
    }
}

#[test]
fn the_levels_agree_on_random_programs() {
    let chosen = std::env::var("PATHCOMB_TEST_PROGRAMS").ok().map(|range| {
        let (first, end) = range.split_once("..").expect("a range such as 0..20000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    // Running every input takes seconds in a debug build.
    let (full_period, seeds) = (if chosen.is_some() { 1 } else { 10 }, chosen.unwrap_or(0..80u64));
    let mut tally = Tally::default();
    for first in seeds.clone().step_by(PROGRAMS_PER_FILE as usize) {
        let inputs =
            if (first / PROGRAMS_PER_FILE).is_multiple_of(10) { Inputs::TwoBytes } else { Inputs::Many };
        compare_levels(first..seeds.end.min(first + PROGRAMS_PER_FILE), inputs, full_period, &mut tally);
    }
    println!("{tally:?}");
    assert!(tally.left_out * 5 < tally.compared && tally.with_merges * 3 > tally.compared, "{tally:?}");
    assert!(tally.runs[2] < tally.runs[1] && tally.runs[1] < tally.runs[0], "{tally:?}");
}
