//! The search of one file from start to end, and what it found.

mod kept;
mod misses;
mod route;

use std::time::{Duration, Instant};

use pathcomb_model::{
    Case, Executor, FileCoverage, Finding, FindingKind, Incident, Limit, Outcome, PortableCase, Program,
    Sample, Suite, SuiteCase, Suspect, TargetResult, TestFile, TreeDrawing, Waypoint,
};
use pathcomb_solver::Solver;

use self::misses::Evidence;
use crate::search::Search;
use crate::{Error, Job, Options, Remainder};

/// After Ctrl-C, what was found is shrunk for no longer than this.
const HURRY: Duration = Duration::from_millis(400);

/// What the search of one file found. Nothing in it has been replayed yet.
pub struct Exploration {
    pub targets: Vec<TargetResult>,
    pub suspects: Vec<Suspect>,
    pub incidents: Vec<Incident>,
    /// For each target, if [`Options::draws_trees`] is set.
    pub trees: Vec<TreeDrawing>,
    /// For each target with an oracle, one case for each distinct path.
    pub paths: Vec<(usize, Vec<Case>)>,
    /// Whether no clock had a say in it.
    pub is_reproducible: bool,
    pub timeline: Vec<Sample>,
    /// Cases from which another search would get as far at once, as [`Target::seeds`](pathcomb_model::Target).
    /// Each has the index of its target. The suspects come first.
    pub kept: Vec<(usize, Case)>,
    /// For each target, what [`Options::subtrees`] can go on with.
    pub remainders: Vec<Remainder>,
    /// For each suspect, the way to it.
    routes: Vec<Vec<Waypoint>>,
    suspect_cases: Vec<SuiteCase>,
    /// Each with the index of the suspect that fails in the same way.
    members: Vec<(SuiteCase, Option<usize>)>,
    evidence: Evidence,
}

/// Searches a program's targets, and shrinks what was found.
pub fn explore(
    program: &Program,
    executor: &mut dyn Executor,
    solver: &mut Solver,
    options: &Options,
) -> Result<Exploration, Error> {
    let mut search = Search::new(program, executor, solver, options);
    let (share, most) = if options.job == Job::Cover { (0.25, 6.0) } else { (0.12, 3.0) };
    search.set_deadline(
        options.deadline.map(|end| end - left_until(end).mul_f64(share).min(Duration::from_secs_f64(most))),
    );
    search.run()?;

    let hurried = (options.is_interrupted)().then(|| Instant::now() + HURRY);
    let end = hurried.into_iter().chain(options.deadline).min();
    let part = |share: f64| end.map(|end| Instant::now() + left_until(end).mul_f64(share));
    search.set_deadline(end);
    let suspects = search.suspects(part(if options.job == Job::Cover { 0.3 } else { 0.8 }))?;
    let members = if options.job == Job::Cover { search.select(&suspects, part(0.5))? } else { Vec::new() };
    let mut routes = Vec::new();
    for run in &suspects {
        routes
            .extend(run.suspicion(&search.space).is_some().then(|| route::of(&mut search, run)).transpose()?);
    }
    search.set_deadline(None);
    let kept = kept::cases(&search, suspects.iter().chain(members.iter().map(|member| &member.run)));

    let (space, targets) = (&search.space, &search.targets);
    let suspects: Vec<_> = suspects.iter().filter_map(|run| Some((run, run.suspicion(space)?))).collect();
    let results: Vec<TargetResult> =
        targets.iter().enumerate().map(|(index, target)| target.result(&space.program, index)).collect();
    Ok(Exploration {
        suspects: (suspects.iter())
            .map(|&(run, (kind, (file, line)))| Suspect {
                target: run.target,
                kind,
                file: program.file_name(file).to_owned(),
                line,
                case: run.case.clone(),
                outcome: run.outcome.clone(),
            })
            .collect(),
        suspect_cases: suspects.iter().map(|(run, _)| run.to_suite_case(space)).collect(),
        members: members
            .iter()
            .map(|member| {
                let suspicion = member.run.suspicion(space);
                (
                    member.run.to_suite_case(space),
                    suspects.iter().position(|(_, other)| Some(*other) == suspicion),
                )
            })
            .collect(),
        incidents: incidents(&search),
        trees: targets
            .iter()
            .filter(|_| options.draws_trees)
            .map(|target| target.symbolic.draw(space))
            .collect(),
        paths: (0..targets.len())
            .filter(|&index| program.targets[index].has_oracle && options.uses_solver)
            .map(|index| (index, targets[index].paths.cases()))
            .collect(),
        timeline: search.chronicle.timeline.clone(),
        kept,
        remainders: targets.iter().map(|target| target.remainder.clone()).collect(),
        routes,
        is_reproducible: !search.has_met_clock,
        evidence: Evidence::gather(&search, &results),
        targets: results,
    })
}

impl Exploration {
    /// Adds what the search knows to what replay made of each suspect.
    pub fn describe(&self, program: &Program, findings: &mut [Option<Finding>]) {
        for ((suspect, route), finding) in self.suspects.iter().zip(&self.routes).zip(findings) {
            let Some(finding) = finding else { continue };
            finding.details.path.clone_from(route);
            if matches!(finding.kind, FindingKind::Rule | FindingKind::Difference) {
                finding.details.case = Some(PortableCase::new(&suspect.case, program));
            }
        }
    }

    /// The suite, given what replay made of each suspect.
    pub fn suite(&self, findings: &[Option<Finding>]) -> Suite {
        let confirmed = |index: usize| findings.get(index)?.clone().filter(|finding| finding.confirmed);
        let mut suite = Suite::default();
        let bugs = self
            .suspect_cases
            .iter()
            .enumerate()
            .filter_map(|(index, case)| Some((case.clone(), confirmed(index)?)));
        suite.bugs.extend(bugs);
        for (case, suspect) in &self.members {
            match suspect.and_then(confirmed) {
                Some(finding) => suite.bugs.push((case.clone(), finding)),
                None => suite.cases.push(case.clone()),
            }
        }
        suite
    }

    /// What the written tests cover, or without them what the search reached, and why each other line was missed.
    pub fn coverage(&self, program: &Program, written: Option<(&Suite, &TestFile)>) -> FileCoverage {
        self.evidence.coverage(program, 0, written)
    }

    /// The same for each of [`Program::other_files`].
    pub fn other_coverage(
        &self,
        program: &Program,
        written: Option<(&Suite, &TestFile)>,
    ) -> Vec<FileCoverage> {
        (1..=program.other_files.len() as u32)
            .map(|file| self.evidence.coverage(program, file, written))
            .collect()
    }
}

fn left_until(end: Instant) -> Duration {
    end.saturating_duration_since(Instant::now())
}

/// Huge inputs hit limits in most code, so a limit on memory or output is reported only where it kept code uncovered.
fn incidents(search: &Search<'_>) -> Vec<Incident> {
    let program = &search.space.program;
    let mut incidents: Vec<Incident> = Vec::new();
    for (&site, run) in &search.ledger.incidents {
        let is_routine = matches!(run.outcome, Outcome::Overran { limit: Limit::Memory | Limit::Output, .. })
            && !run.hits.iter().any(|hit| search.ledger.is_uncovered(hit.point));
        let target = &program.targets[run.target];
        let (file, line) = program.place(site).unwrap_or((0, target.line));
        let file = program.file_name(file);
        if !is_routine && incidents.iter().all(|other| other.file != file || other.line != line) {
            let (file, target) = (file.to_owned(), target.name.clone());
            incidents.push(Incident { file, line, target, message: obstacle(&run.outcome) });
        }
    }
    incidents.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    incidents
}

/// Why a run with this outcome makes no test.
fn obstacle(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Blocked { effect, .. } => effect,
        Outcome::Crashed { signal, .. } => return format!("crashes with {signal}"),
        Outcome::Overran { limit: Limit::Steps, .. } => "does not end",
        Outcome::Overran { limit: Limit::Time, .. } => "takes too long",
        Outcome::Overran { limit: Limit::Memory, .. } => "needs too much memory",
        Outcome::Overran { limit: Limit::Output, .. } => "prints too much",
        Outcome::Rejected => "only invalid inputs get there",
        _ => "only inputs of a wrong type get there",
    }
    .to_owned()
}
