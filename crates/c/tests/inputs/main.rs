//! Arguments are inferred so that correct code raises no alarm, and plain bugs are found.

mod aftermath;
mod native;
mod targets;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pathcomb_c::{CFrontEnd, Clang, Project, Settings};
use pathcomb_explore::{Job, Options, explore};
use pathcomb_model::{Case, Executor, FrontEndError, Observer, Outcome, SiteKind, Trace, Watch};
use pathcomb_sandbox::Sandbox;
use pathcomb_solver::Solver;

const RUNS: u64 = 80;

fn program(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/inputs/programs").join(name)
}

fn load(file: &Path, selection: Option<&str>) -> Result<CFrontEnd, FrontEndError> {
    let settings = Settings::new(Clang::find(None).unwrap(), Sandbox::unconfined());
    CFrontEnd::load(&settings, Project::of_files(&settings, &[file])?, selection)
}

/// Passes cases on, and notes the lines that runs reach on their way to a normal end.
struct Witness {
    front_end: CFrontEnd,
    reached: BTreeSet<u32>,
}

impl Executor for Witness {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        let trace = self.front_end.execute(case, watch, observer)?;
        let hits = trace.coverage.iter().filter(|_| trace.outcome == Outcome::Returned);
        self.reached.extend(hits.filter_map(|hit| self.front_end.program.line(hit.point.site())));
        Ok(trace)
    }
}

/// Checks that just the marked lines are reported, and gives the lines that no run that returned has reached.
fn check(name: &str) -> Vec<u32> {
    let front_end = load(&program(name), None).unwrap();
    let found = front_end.program.clone();
    assert!(found.skipped.iter().all(|it| it.reason.starts_with("it is static")), "{:?}", found.skipped);
    let mut witness = Witness { front_end, reached: BTreeSet::new() };
    let mut solver = Solver::new(pathcomb_solver::Program::BundledZ3);
    let options =
        Options { runs: Some(RUNS), prune: pathcomb_explore::Pruning::None, ..Options::new(Job::Check) };
    let suspects = explore(&found, &mut witness, &mut solver, &options).unwrap().suspects;

    let source = std::fs::read_to_string(program(name)).unwrap();
    let marker = |(text, line): (&str, u32)| {
        Some((line, text.split_once("/* BUG ")?.1.trim_end_matches(" */").to_owned()))
    };
    let marked: BTreeSet<(u32, String)> = source.lines().zip(1..).filter_map(marker).collect();
    let reported: BTreeSet<(u32, String)> =
        suspects.iter().map(|it| (it.line, it.kind.to_string())).collect();
    assert_eq!(reported, marked);
    let statements = found.sites.iter().filter(|site| site.kind == SiteKind::Statement && site.file == 0);
    statements.map(|site| site.line).filter(|line| !witness.reached.contains(line)).collect()
}

#[test]
fn correct_code_on_buffers_is_covered_without_an_alarm() {
    assert_eq!(check("buffers.c"), [0; 0]);
}

#[test]
fn correct_code_on_structs_is_covered_without_an_alarm() {
    assert_eq!(check("structs.c"), [0; 0]);
}

#[test]
fn plain_bugs_are_found() {
    check("bugs.c");
}
