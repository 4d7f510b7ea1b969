//! Saves the trace of a run that crashes or is out of time, so that the search knows the path to it.
//!
//! None of this is safe in a signal handler. It is tried all the same, because the process is lost anyway, and
//! the supervisor records the run without a path if the attempt crashes or hangs.

use std::{mem, ptr};

use libc::c_int;
use pathcomb_model::{Limit, Outcome, wire};
use pyo3::Python;

use super::{BOARD, supervisor};
use crate::{meter, run};

/// What the supervisor sends before it kills.
pub const TIME_IS_UP: c_int = libc::SIGXCPU;
const CRASHES: [c_int; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT];
const STACK_SIZE: usize = 256 << 10;

pub fn install() {
    // The crash may be for want of stack.
    let stack = Vec::leak(vec![0u8; STACK_SIZE]);
    // SAFETY: the stack is never freed, zeroes are a valid `sigaction`, and the handler has the plain signature.
    unsafe {
        let stack = libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: STACK_SIZE };
        libc::sigaltstack(&stack, ptr::null_mut());
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        action.sa_flags = libc::SA_ONSTACK;
        libc::sigfillset(&mut action.sa_mask);
        for signal in CRASHES.into_iter().chain([TIME_IS_UP]) {
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn on_signal(signal: c_int) {
    if let Some(board) = BOARD.get().filter(|board| board.is_case_open()) {
        board.set_last_signal(signal);
        std::panic::set_hook(Box::new(|_| end()));
        // SAFETY: see the module's description. Nothing here runs Python code, and nothing runs afterwards.
        let py = unsafe { Python::assume_attached() };
        let site = meter::current_site(py);
        let mut trace = run::stop(py);
        run::with(py, |run| trace.export(&run.arena));
        if trace.outcome == Outcome::Returned {
            trace.outcome = ended_by(signal, site);
        }
        trace.results = super::execute::results_so_far(py);
        board.record(&wire::encode(&trace).unwrap_or_default());
    }
    end()
}

/// What it means that the handler was given this signal.
pub fn ended_by(signal: c_int, site: pathcomb_model::SiteId) -> Outcome {
    match signal {
        TIME_IS_UP => Outcome::Overran { site, limit: Limit::Time },
        _ => supervisor::killed_by(signal, site),
    }
}

fn end() -> ! {
    // SAFETY: it takes no pointer.
    unsafe { libc::_exit(1) }
}
