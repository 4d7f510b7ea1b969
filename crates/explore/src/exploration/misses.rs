//! A file's coverage, and the reason for each line that was missed.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_model::{
    FileCoverage, Loss, MissReason, MissedLine, Outcome, Point, Program, RoutineId, Site, SiteId, SiteKind,
    Stop, Suite, TargetResult, TestFile, WrittenCase,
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
        if let Some((suite, tests)) = written {
            let cases = suite.cases.iter().zip(&tests.cases);
            for (case, fate) in cases.chain(suite.bugs.iter().map(|(case, _)| case).zip(&tests.bugs)) {
                match fate {
                    WrittenCase::Runs(_) => covered.extend(&case.coverage),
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
        let branches: Vec<Point> =
            sites(SiteKind::Branch).flat_map(|(id, _)| [id.point(true), id.point(false)]).collect();
        FileCoverage {
            covered_lines: covered_lines.into_iter().collect(),
            missed_lines: missed.into_values().collect(),
            covered_branches: branches.iter().filter(|point| covered.contains(point)).count(),
            branches: branches.len(),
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
