//! One case for each distinct path through the user's code, for an oracle that lists the result of each.

use std::collections::BTreeMap;

use pathcomb_model::{BranchKind, Case, Point, Step, Trace};

#[derive(Default)]
pub(crate) struct DistinctPaths {
    /// By the outcomes of their branches, but for the splits on sizes that only our models make.
    exact: BTreeMap<Vec<Point>, (Vec<Point>, Case)>,
    /// Runs that lost terms record only some of their branches, so they are told apart by coverage.
    inexact: BTreeMap<Vec<Point>, Case>,
}

impl DistinctPaths {
    pub fn add(&mut self, case: &Case, trace: &Trace) {
        let mut coverage: Vec<Point> = trace.coverage.iter().map(|hit| hit.point).collect();
        coverage.sort_unstable();
        if trace.truncated || !trace.losses.is_empty() {
            self.inexact.entry(coverage).or_insert_with(|| case.clone());
            return;
        }
        let outcomes = trace.steps.iter().filter_map(|step| match step {
            Step::Branch(branch) if branch.kind != BranchKind::Size => Some(branch.site.point(branch.taken)),
            _ => None,
        });
        self.exact.entry(outcomes.collect()).or_insert_with(|| (coverage, case.clone()));
    }

    pub fn cases(&self) -> Vec<Case> {
        let is_new = |coverage: &Vec<Point>| self.exact.values().all(|(known, _)| known != coverage);
        let inexact = self.inexact.iter().filter(|(coverage, _)| is_new(coverage)).map(|(_, case)| case);
        self.exact.values().map(|(_, case)| case).chain(inexact).cloned().collect()
    }
}
