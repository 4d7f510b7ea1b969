//! A file's coverage, and the reason for each line that was missed.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_model::{
    DecisionCoverage, FileCoverage, FunctionCoverage, Loss, MissReason, MissedLine, Outcome, Point, Program,
    RoutineId, Site, SiteId, SiteKind, Stop, Suite, TargetResult, TestCoverage, TestFile, WrittenCase,
};

use super::obstacle;
use crate::search::Search;

/// What is kept of the search to explain misses.
pub(super) struct Evidence {
    /// For each point that was reached, why its best run would make no test.
    reached: BTreeMap<Point, String>,
    /// Where runs were blocked, and for what.
    blocked: Vec<(SiteId, String)>,
    targets: Vec<TargetEvidence>,
}

struct TargetEvidence {
    own: RoutineId,
    routines: Vec<bool>,
    stop: Stop,
    losses: Vec<Loss>,
}

impl Evidence {
    pub fn gather(search: &Search<'_>, results: &[TargetResult]) -> Evidence {
        let points = (0..2 * search.space.program.sites.len()).map(Point::at);
        let reached = points.filter_map(|point| Some((point, obstacle(&search.ledger.best(point)?.outcome))));
        let targets = search.targets.iter().zip(results).zip(&search.space.reach).map(
            |((target, result), routines)| TargetEvidence {
                own: target.routine,
                routines: routines.clone(),
                stop: result.stop,
                losses: target.losses.clone(),
            },
        );
        let blocked =
            search.ledger.incidents.iter().filter(|(_, run)| matches!(run.outcome, Outcome::Blocked { .. }));
        let blocked = blocked.map(|(&site, run)| (site, obstacle(&run.outcome)));
        Evidence { reached: reached.collect(), blocked: blocked.collect(), targets: targets.collect() }
    }

    pub fn coverage(
        &self,
        program: &Program,
        file: u32,
        written: Option<(&Suite, &TestFile)>,
    ) -> FileCoverage {
        let mut covered: BTreeSet<Point> = program.covered_on_load.iter().copied().collect();
        let mut obstacles = self.reached.clone();
        let mut running: Vec<TestCoverage> = Vec::new();
        if let Some((suite, tests)) = written {
            let cases = suite.cases.iter().zip(&tests.cases);
            for (case, fate) in cases.chain(suite.bugs.iter().map(|(case, _)| case).zip(&tests.bugs)) {
                match fate {
                    WrittenCase::Runs(name) => {
                        covered.extend(&case.coverage);
                        credit(&mut running, name, lines_of(program, file, &case.coverage));
                    }
                    WrittenCase::Dropped(reason) => {
                        obstacles.extend(case.coverage.iter().map(|&point| (point, reason.clone())))
                    }
                    WrittenCase::Listed(_) => {}
                }
            }
        } else {
            covered.extend(self.reached.keys());
        }

        let sites = |kind| {
            program
                .sites
                .iter()
                .enumerate()
                .filter(move |(_, site)| site.kind == kind && site.file == file)
                .map(|(index, site)| (SiteId::at(index), site))
        };
        let covered_lines: BTreeSet<u32> = sites(SiteKind::Statement)
            .filter(|(id, _)| covered.contains(&id.point(true)))
            .map(|(_, site)| site.line)
            .collect();
        let mut missed: BTreeMap<u32, MissedLine> = BTreeMap::new();
        for (id, site) in sites(SiteKind::Statement).filter(|(_, site)| !covered_lines.contains(&site.line)) {
            let (reason, detail) = match obstacles.get(&id.point(true)) {
                Some(obstacle) => (MissReason::Blocked, obstacle.clone()),
                None => self.explain(program, site),
            };
            missed.entry(site.line).or_insert(MissedLine { line: site.line, reason, detail });
        }
        let decision = |(id, site): (SiteId, &Site)| DecisionCoverage {
            line: site.line,
            when_true: covered.contains(&id.point(true)),
            when_false: covered.contains(&id.point(false)),
        };
        let mut decisions: Vec<DecisionCoverage> = sites(SiteKind::Branch).map(decision).collect();
        decisions.sort_by_key(|decision| decision.line);
        let mut entered: BTreeMap<RoutineId, bool> = BTreeMap::new();
        for (id, site) in sites(SiteKind::Statement) {
            if let Some(routine) = site.routine {
                *entered.entry(routine).or_default() |= covered.contains(&id.point(true));
            }
        }
        let function = |(id, entered): (RoutineId, bool)| {
            let routine = &program.routines[id.index()];
            FunctionCoverage { name: routine.name.clone(), line: routine.line, entered }
        };
        let mut functions: Vec<FunctionCoverage> = entered.into_iter().map(function).collect();
        functions.sort_by_key(|function| function.line);
        FileCoverage {
            covered_lines: covered_lines.into_iter().collect(),
            missed_lines: missed.into_values().collect(),
            covered_branches: decisions
                .iter()
                .map(|it| usize::from(it.when_true) + usize::from(it.when_false))
                .sum(),
            branches: 2 * decisions.len(),
            decisions,
            functions,
            tests: running,
        }
    }

    /// Why no run reached a site.
    fn explain(&self, program: &Program, site: &Site) -> (MissReason, String) {
        let calls_it =
            |target: &&TargetEvidence| site.routine.is_some_and(|routine| target.routines[routine.index()]);
        let callers: Vec<&TargetEvidence> = self.targets.iter().filter(calls_it).collect();
        if callers.is_empty() {
            return (MissReason::NotTargeted, String::new());
        }
        if callers.iter().all(|target| target.stop == Stop::Exhausted) {
            return (MissReason::Infeasible, String::new());
        }
        // The nearest obstacle above the line is the likeliest cause. A loss in making the arguments lies before them all.
        let losses = callers
            .iter()
            .flat_map(|target| {
                target
                    .losses
                    .iter()
                    .filter(|loss| loss.site != SiteId::NONE || Some(target.own) == site.routine)
            })
            .map(|loss| (loss.site, MissReason::NoModel, &loss.operation));
        let blocks = self.blocked.iter().map(|(at, effect)| (*at, MissReason::Blocked, effect));
        let above =
            losses.chain(blocks).filter_map(|(at, reason, detail)| match program.sites.get(at.index()) {
                Some(at) => {
                    (at.routine == site.routine && at.line <= site.line).then_some((at.line, reason, detail))
                }
                None => (reason == MissReason::NoModel).then_some((0, reason, detail)),
            });
        above
            .max_by_key(|&(line, ..)| line)
            .map_or((MissReason::Budget, String::new()), |(_, reason, detail)| (reason, detail.clone()))
    }
}

/// The lines of one file whose statements are among the points.
fn lines_of(program: &Program, file: u32, points: &[Point]) -> impl Iterator<Item = u32> {
    let sites = points.iter().filter_map(|point| program.sites.get(point.site().index()));
    sites.filter(move |site| site.kind == SiteKind::Statement && site.file == file).map(|site| site.line)
}

/// Several cases may be the rows of one test.
fn credit(tests: &mut Vec<TestCoverage>, name: &str, lines: impl Iterator<Item = u32>) {
    let index = tests.iter().position(|test| test.name == name).unwrap_or_else(|| {
        tests.push(TestCoverage { name: name.to_owned(), lines: Vec::new() });
        tests.len() - 1
    });
    let known = &mut tests[index].lines;
    known.extend(lines);
    known.sort_unstable();
    known.dedup();
}
