//! The process that keeps the state just after the import, forks runners from it, and stands in for dead ones.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{io, mem, ptr};

use libc::{c_int, pid_t};
use pathcomb_model::{Limit, Outcome, SiteId, Trace, wire};
use pathcomb_python_wire::{Board, Phase, Reply, signal_name};
use pathcomb_sandbox::Channel;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use super::last_words::{self, TIME_IS_UP};

const TICK: Duration = Duration::from_millis(15);
/// How long a runner that is out of time may take to record what it has.
const GRACE: Duration = Duration::from_millis(100);
const MOST_IDLE_DEATHS: u32 = 20;

/// Returns in each new runner, and never in the supervisor but with an error.
pub fn fork_runners(py: Python<'_>, board: &Board, channel: &mut Channel) -> PyResult<()> {
    let fork = py.import("posix")?.getattr("fork")?;
    let mut idle_deaths = 0;
    loop {
        let runner: pid_t = fork.call0()?.extract()?;
        if runner == 0 {
            return Ok(());
        }
        let status = watch(runner, board)?;
        if board.phase() == Phase::Idle {
            board.set_last_signal(0);
            idle_deaths += 1;
            if idle_deaths == MOST_IDLE_DEATHS {
                return Err(PyOSError::new_err(format!("runners keep ending with {}", describe(status))));
            }
            continue;
        }
        idle_deaths = 0;
        if board.is_case_open() {
            let site = SiteId(board.site().load(Relaxed));
            let outcome = match (board.last_signal(), board.phase()) {
                (Some(signal), _) => last_words::ended_by(signal, site),
                (_, Phase::Condemned) => Outcome::Overran { site, limit: Limit::Time },
                _ => ending(status, site),
            };
            board.record(&wire::encode(&Trace { outcome, ..Trace::default() }).unwrap_or_default());
        }
        board.set_last_signal(0);
        board.set_phase(Phase::Idle);
        reply(channel, &Reply::Done)?;
    }
}

pub fn reply(channel: &mut Channel, reply: &Reply) -> io::Result<()> {
    channel.send(&wire::encode(reply).map_err(io::Error::other)?).map_err(io::Error::other)
}

/// Waits for the runner to end, ends it if it is overdue, and gives its status.
fn watch(runner: pid_t, board: &Board) -> io::Result<c_int> {
    let children = ChildSignals::hold();
    let mut condemned_at = None;
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place for the answer.
        match unsafe { libc::waitpid(runner, &mut status, libc::WNOHANG) } {
            0 => {}
            -1 => return Err(io::Error::last_os_error()),
            _ => return Ok(status),
        }
        let signal = match condemned_at {
            None if board.is_overdue() && board.leave_busy(Phase::Condemned) => {
                condemned_at = Some(Instant::now());
                TIME_IS_UP
            }
            Some(time) if time.elapsed() > GRACE => libc::SIGKILL,
            _ => 0,
        };
        if signal != 0 {
            // SAFETY: the runner is our child and has not been reaped, so the id is still its own.
            unsafe { libc::kill(runner, signal) };
        }
        children.wait(TICK);
    }
}

/// Keeps `SIGCHLD` pending, so that it can be waited for.
struct ChildSignals {
    wanted: libc::sigset_t,
    before: libc::sigset_t,
}

impl ChildSignals {
    fn hold() -> ChildSignals {
        // SAFETY: zeroes are a valid signal set, and all pointers are to these sets.
        unsafe {
            let mut held = ChildSignals { wanted: mem::zeroed(), before: mem::zeroed() };
            // The module may have chosen to ignore it, which would lose the runner's status.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            libc::sigaddset(&mut held.wanted, libc::SIGCHLD);
            libc::pthread_sigmask(libc::SIG_BLOCK, &held.wanted, &mut held.before);
            held
        }
    }

    fn wait(&self, time: Duration) {
        let time = libc::timespec { tv_sec: 0, tv_nsec: time.subsec_nanos().into() };
        // SAFETY: the set and the time are valid, and the details may be left out.
        unsafe { libc::sigtimedwait(&self.wanted, ptr::null_mut(), &time) };
    }
}

impl Drop for ChildSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the mask that `hold` saved.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.before, ptr::null_mut()) };
    }
}

fn ending(status: c_int, site: SiteId) -> Outcome {
    if libc::WIFSIGNALED(status) {
        killed_by(libc::WTERMSIG(status), site)
    } else {
        Outcome::Blocked { site, effect: "ends the process".into() }
    }
}

/// What it means that this signal ended a run.
pub fn killed_by(signal: c_int, site: SiteId) -> Outcome {
    match signal {
        // The kernel sends it when the machine is out of memory.
        libc::SIGKILL => Outcome::Overran { site, limit: Limit::Memory },
        libc::SIGSYS => Outcome::Blocked { site, effect: "makes a forbidden system call".into() },
        _ => Outcome::Crashed { site, signal: signal_name(signal) },
    }
}

fn describe(status: c_int) -> String {
    if libc::WIFSIGNALED(status) {
        signal_name(libc::WTERMSIG(status))
    } else {
        format!("status {}", libc::WEXITSTATUS(status))
    }
}
