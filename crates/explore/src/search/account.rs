//! What a target's search has done, in a form that adds up over workers.

use std::ops::AddAssign;
use std::time::Duration;

use pathcomb_model::{PathLengths, SolverStatistics, Statistics};
use pathcomb_solver::Counters;

use crate::symbolic::Lengths;

#[derive(Clone, Copy, Default)]
pub(crate) struct Account {
    pub runs: u64,
    pub traced_runs: u64,
    pub concretised: u64,
    pub run_time: Duration,
    pub solver: Counters,
    pub lengths: Lengths,
    pub pruned: u64,
    pub divergences: u64,
    /// How many edges wait to be tried.
    pub open: usize,
    /// The seconds that went into solving, and into mutation.
    pub efforts: [f64; 2],
}

impl AddAssign for Account {
    fn add_assign(&mut self, other: Account) {
        self.runs += other.runs;
        self.traced_runs += other.traced_runs;
        self.concretised += other.concretised;
        self.run_time += other.run_time;
        self.solver += other.solver;
        self.lengths += other.lengths;
        self.pruned += other.pruned;
        self.divergences += other.divergences;
        self.open += other.open;
        self.efforts = [0, 1].map(|index| self.efforts[index] + other.efforts[index]);
    }
}

impl Account {
    pub fn statistics(&self) -> Statistics {
        let (solver, Lengths { count, sum, min, max }) = (self.solver, self.lengths);
        Statistics {
            traced_runs: self.traced_runs,
            paths: count,
            path_lengths: PathLengths { min, mean: sum as f64 / count.max(1) as f64, max },
            concretised: self.concretised,
            solver: SolverStatistics {
                queries: solver.queries,
                cache_hits: solver.cache_hits,
                solver_calls: solver.solver_calls,
                sat: solver.sat,
                unsat: solver.unsat,
                unknown: solver.unknown,
                solver_seconds: solver.time.as_secs_f64(),
            },
            run_seconds: self.run_time.as_secs_f64(),
        }
    }
}
