//! Runs the cases that the front end sends. `pathcomb_python_wire` describes the processes.

mod calls;
mod digest;
mod ending;
mod execute;
mod inputs;
mod last_words;
mod look;
mod monitoring;
mod outcome;
mod runner;
mod scouts;
mod snapshot;
mod supervisor;
mod tables;

use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::time::Duration;

use pathcomb_model::{Limit, Outcome, Program, SiteId, wire};
use pathcomb_python_wire::{BOARD_FD, Board, CHANNEL_FD, Moment, Phase, Reply};
use pathcomb_sandbox::Channel;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::cx::Cx;
use crate::meter;
use crate::object::Obj;
use runner::Runner;

/// How long one run may take.
const RUN_TIME: Duration = Duration::from_secs(1);
/// How long a run may take once it has started to import something.
const LAZY_IMPORT_TIME: Duration = Duration::from_secs(15);

static BOARD: OnceLock<Board> = OnceLock::new();

pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    monitoring::initialise(module)?;
    module.add_function(wrap_pyfunction!(look::aside, module)?)?;
    module.add_function(wrap_pyfunction!(uncounted, module)?)?;
    module.add_function(wrap_pyfunction!(callee, module)?)?;
    module.add_function(wrap_pyfunction!(truth, module)?)?;
    module.add_function(wrap_pyfunction!(serve, module)?)?;
    module.add_function(wrap_pyfunction!(take_coverage, module)?)?;
    module.add_function(wrap_pyfunction!(block, module)?)?;
    module.add_function(wrap_pyfunction!(overflow, module)?)?;
    module.add_function(wrap_pyfunction!(allow_import, module)?)
}

/// Serves cases for the imported module until the front end hangs up. It ends the process.
#[pyfunction]
fn serve(target: &Obj<'_>) {
    // SAFETY: the front end hands this descriptor to us, and the Python side has finished with it.
    let mut channel = Channel::new(unsafe { OwnedFd::from_raw_fd(CHANNEL_FD) });
    let fault = match catch_unwind(AssertUnwindSafe(|| supervise(target, &mut channel))) {
        Ok(Ok(())) => None,
        Ok(Err(error)) => {
            let frames = error.traceback(target.py()).and_then(|frames| frames.format().ok());
            Some(format!("{}{error}", frames.unwrap_or_default()))
        }
        Err(panic) => Some(match panic.downcast::<String>() {
            Ok(message) => *message,
            Err(panic) => panic.downcast_ref::<&str>().copied().unwrap_or("a panic").to_owned(),
        }),
    };
    if let Some(fault) = fault {
        // Otherwise the supervisor would answer for this runner a second time.
        BOARD.get().inspect(|board| board.set_phase(Phase::Idle));
        let _ = supervisor::reply(&mut channel, &Reply::Broken(fault));
    }
    // SAFETY: it takes no pointer. The module's exit handlers are not to run.
    unsafe { libc::_exit(0) }
}

/// Returns in a runner that has done its last batch.
fn supervise(target: &Obj<'_>, channel: &mut Channel) -> PyResult<()> {
    let Ok(frame) = channel.receive(None) else { return Ok(()) };
    let program: Program = wire::decode(&frame).map_err(fault)?;
    // SAFETY: the front end hands this descriptor to us, and it is never closed.
    let board = Board::open(unsafe { BorrowedFd::borrow_raw(BOARD_FD) })?;
    let board = BOARD.get_or_init(|| board);
    let mut runner = Runner::new(target, program, board)?;
    supervisor::reply(channel, &Reply::Done)?;
    supervisor::fork_runners(target.py(), board, channel)?;
    runner.serve(channel)
}

fn fault(cause: impl ToString) -> PyErr {
    PyOSError::new_err(cause.to_string())
}

/// The points that have been reached outside any run.
#[pyfunction]
fn take_coverage(py: Python<'_>) -> Vec<u32> {
    meter::take_coverage(py).into_iter().map(|hit| hit.point.0).collect()
}

/// Calls a function that a test will not call, such as a condition from a docstring.
#[pyfunction]
fn uncounted<'py>(function: &Obj<'py>) -> PyResult<Option<Obj<'py>>> {
    let (py, mut result) = (function.py(), None);
    let site = meter::current_site(py);
    meter::uncounted(py, || function.call0().map(|value| result = Some(value)))?;
    meter::visit(py, site);
    Ok(result)
}

/// What instrumented code would call in the function's place.
#[pyfunction]
fn callee<'py>(function: &Obj<'py>) -> PyResult<Obj<'py>> {
    crate::calls::prepare(Cx::new(function.py(), SiteId::NONE), function)
}

/// Tests a value as instrumented code would.
#[pyfunction]
fn truth(value: &Obj<'_>) -> PyResult<bool> {
    crate::ops::truth(Cx::new(value.py(), meter::current_site(value.py())), value)
}

/// Ends the run, which was about to have this effect.
#[pyfunction]
fn block(py: Python<'_>, effect: String) {
    meter::abort(py, Outcome::Blocked { site: meter::current_site(py), effect });
}

/// Ends the run, which has printed too much.
#[pyfunction]
fn overflow(py: Python<'_>) -> PyResult<()> {
    let outcome = Outcome::Overran { site: meter::current_site(py), limit: Limit::Output };
    if meter::is_running(py) { Err(meter::abort(py, outcome)) } else { Ok(()) }
}

/// Holds off the watchdog, as a library can take seconds to load.
#[pyfunction]
fn allow_import() {
    allow(LAZY_IMPORT_TIME);
}

/// Gives the runner this much time from now.
fn allow(time: Duration) {
    if let Some(board) = BOARD.get() {
        board.allow_until(Moment::now().after(time));
    }
}
