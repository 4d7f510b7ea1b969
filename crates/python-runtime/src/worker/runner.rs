//! The process that runs batches, each case from the state just after the import.

use std::time::Duration;

use pathcomb_model::{Case, Limit, Outcome, Program, SiteId, Trace, Watch, wire};
use pathcomb_python_wire::{Batch, Board, Moment, Phase, Reply};
use pathcomb_sandbox::Channel;
use pyo3::exceptions::{PyMemoryError, PyRecursionError};
use pyo3::prelude::*;

use super::execute::Executor;
use super::snapshot::{Found, Snapshot};
use super::{RUN_TIME, allow, fault, last_words, supervisor};
use crate::meter;
use crate::object::Obj;

/// A batch ends early after this long, so that the engine keeps to its budgets.
const BATCH_TIME: Duration = Duration::from_millis(250);
/// How much memory a runner may add to what the import took.
const MEMORY: u64 = 512 << 20;
const MOST_RERUNS: usize = 4;

pub struct Runner<'py> {
    board: &'static Board,
    target: Obj<'py>,
    executor: Executor<'py>,
    snapshot: Snapshot<'py>,
    /// `_pathcomb.worker`, and the two functions of it that every run needs.
    worker: Bound<'py, PyModule>,
    begin_run: Obj<'py>,
    end_run: Obj<'py>,
}

impl<'py> Runner<'py> {
    /// Does what all runners can share, before the first is forked.
    pub fn new(target: &Obj<'py>, program: Program, board: &'static Board) -> PyResult<Runner<'py>> {
        let worker = target.py().import("_pathcomb.worker")?;
        let runner = Runner {
            board,
            target: target.clone(),
            executor: Executor::new(target, program)?,
            snapshot: Snapshot::take(target)?,
            begin_run: worker.getattr("begin_run")?,
            end_run: worker.getattr("end_run")?,
            worker,
        };
        runner.worker.call_method0("freeze")?;
        Ok(runner)
    }

    /// Returns when this process can serve no more. The supervisor sends any reply that is still owed.
    pub fn serve(&mut self, channel: &mut Channel) -> PyResult<()> {
        // Only an unconfined sandbox accepts a kernel on which this fails.
        pathcomb_sandbox::watch_effects().or_else(|_| pathcomb_sandbox::die_with_parent())?;
        limit_memory();
        last_words::install();
        // SAFETY: the board is never unmapped.
        unsafe { meter::mirror_site(self.target.py(), self.board.site().as_ptr()) };
        self.worker.call_method0("begin_process")?;
        // Forking reseeds `random`.
        self.snapshot.restore_eager();
        while let Ok(frame) = channel.receive(None) {
            self.board.set_phase(Phase::Busy);
            let batch: Batch<'_> = wire::decode(&frame).map_err(fault)?;
            if self.run_batch(&batch.cases, &batch.watch)? == Found::Spoiled
                || !self.board.leave_busy(Phase::Idle)
            {
                break;
            }
            supervisor::reply(channel, &Reply::Done)?;
        }
        Ok(())
    }

    fn run_batch(&mut self, cases: &[Case], watch: &Watch) -> PyResult<Found> {
        loop {
            let (end, mut count) = (Moment::now().after(BATCH_TIME).min(self.board.deadline()), 0);
            for case in cases {
                self.board.start_case();
                let (trace, found) = self.run(case, watch)?;
                self.record(trace)?;
                count += 1;
                if found == Found::Spoiled {
                    return Ok(found);
                }
                if self.board.is_full() || Moment::now() > end {
                    break;
                }
            }
            match self.snapshot.restore_lazy() {
                // Later runs saw what an earlier one had left.
                Found::Restored if count > 1 => self.board.clear(),
                found => return Ok(found),
            }
        }
    }

    fn record(&self, trace: Trace) -> PyResult<()> {
        if !self.board.record(&wire::encode(&trace).map_err(fault)?) {
            let Trace { outcome, results, coverage, cost, digest, .. } = trace;
            let short =
                Trace { outcome, results, coverage, cost, digest, truncated: true, ..Trace::default() };
            self.board.record(&wire::encode(&short).map_err(fault)?);
        }
        Ok(())
    }

    /// A run that imports something is repeated, so that its trace is the one that it will have from now on.
    fn run(&mut self, case: &Case, watch: &Watch) -> PyResult<(Trace, Found)> {
        let mut reruns = 0;
        loop {
            allow(RUN_TIME);
            let (trace, found, has_imported) = self.run_once(case, watch)?;
            if !has_imported || found == Found::Spoiled || reruns == MOST_RERUNS {
                return Ok((trace, found));
            }
            reruns += 1;
            if self.snapshot.restore_lazy() == Found::Spoiled {
                return Ok((trace, Found::Spoiled));
            }
            allow(super::LAZY_IMPORT_TIME);
            self.worker.call_method1("adopt_modules", (self.snapshot.state(),))?;
            self.executor.tables.learn_classes()?;
            self.snapshot = Snapshot::take(&self.target)?;
        }
    }

    fn run_once(&mut self, case: &Case, watch: &Watch) -> PyResult<(Trace, Found, bool)> {
        let py = self.target.py();
        pathcomb_sandbox::take_effects();
        self.begin_run.call0()?;
        let mut trace = match self.executor.execute(case, watch) {
            // The code can leave too little memory, or too little stack, to judge it.
            Err(error)
                if error.is_instance_of::<PyMemoryError>(py)
                    || error.is_instance_of::<PyRecursionError>(py) =>
            {
                let outcome = Outcome::Overran { site: meter::current_site(py), limit: Limit::Memory };
                return Ok((Trace { outcome, ..Trace::default() }, Found::Spoiled, false));
            }
            trace => trace?,
        };
        let native_effect = pathcomb_sandbox::take_effects().iter().next();
        let ended = self.end_run.call1((self.snapshot.state(),)).and_then(|it| it.extract());
        let (effect, is_spoiled, has_imported): (Option<String>, bool, bool) =
            ended.unwrap_or((None, true, false));
        let effect = effect.or_else(|| native_effect.map(|it| it.to_string()));
        if let Some(effect) = effect.filter(|_| !matches!(trace.outcome, Outcome::Blocked { .. })) {
            trace.outcome = Outcome::Blocked { site: last_site(py, &trace.outcome), effect };
        }
        let is_bloated =
            matches!(trace.outcome, Outcome::Overran { limit: Limit::Memory, .. }) && is_bloated();
        let found = if is_spoiled || is_bloated { Found::Spoiled } else { self.snapshot.restore_eager() };
        Ok((trace, found, has_imported))
    }
}

fn last_site(py: Python<'_>, outcome: &Outcome) -> SiteId {
    match outcome {
        Outcome::Raised(failure) if failure.site != SiteId::NONE => failure.site,
        _ => meter::current_site(py),
    }
}

/// The bytes of private, writable memory that the process has mapped.
fn data_size() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmData:"))?;
    Some(kibibytes.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
}

fn memory_limit() -> libc::rlimit {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_DATA, &mut limit) };
    limit
}

fn limit_memory() {
    if let Some(size) = data_size() {
        let limit = memory_limit();
        let limit = libc::rlimit { rlim_cur: limit.rlim_cur.min(size + MEMORY), ..limit };
        // SAFETY: `limit` is valid to read.
        unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) };
    }
}

/// Whether later runs would have much less memory than the first had.
fn is_bloated() -> bool {
    data_size().is_none_or(|size| memory_limit().rlim_cur.saturating_sub(size) < MEMORY / 4 * 3)
}
