//! Ctrl-C and `SIGTERM`: the first asks us to finish, the second ends everything at once.

use std::io::{self, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use libc::c_int;

use crate::{child, scratch, sys};

/// `timeout` and some launchers deliver one interrupt twice: to the process and to its group.
const ECHO_MILLISECONDS: u64 = 100;
const PATIENCE_WITH_CHILDREN: Duration = Duration::from_secs(2);

static SIGNAL: AtomicI32 = AtomicI32::new(0);
/// When the first signal came, in milliseconds of the monotonic clock, or 0.
static FIRST_AT: AtomicU64 = AtomicU64::new(0);
/// The pipe that wakes the thread that cleans up, which a signal handler cannot do.
static ALARM: AtomicI32 = AtomicI32::new(-1);

/// Handles `SIGINT` and `SIGTERM` from now on. The first sets the flag behind [`requested`]. A second
/// kills all children, removes the scratch folders and exits with 128 plus the signal's number.
/// Calling this again does nothing.
pub fn install() -> io::Result<()> {
    static INSTALLED: Mutex<bool> = Mutex::new(false);
    let mut installed = INSTALLED.lock().unwrap_or_else(PoisonError::into_inner);
    if *installed {
        return Ok(());
    }
    let (mut reader, writer) = io::pipe()?;
    ALARM.store(writer.into_raw_fd(), Ordering::SeqCst);
    thread::Builder::new().name("interrupt".into()).spawn(move || {
        let mut signal = [0];
        if reader.read_exact(&mut signal).is_ok() {
            child::kill_all(Instant::now() + PATIENCE_WITH_CHILDREN);
            scratch::remove_all();
            // SAFETY: unlike `exit`, this is safe while other threads run.
            unsafe { libc::_exit(128 + c_int::from(signal[0])) }
        }
    })?;
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler uses only atomics and async-signal-safe calls.
        unsafe { sys::handle_signal(signal, on_signal as *const (), libc::SA_RESTART) }?;
    }
    *installed = true;
    Ok(())
}

/// Whether the user has asked us to stop.
pub fn requested() -> bool {
    signal().is_some()
}

/// The number of the signal that asked us to stop.
pub fn signal() -> Option<i32> {
    Some(SIGNAL.load(Ordering::Relaxed)).filter(|&signal| signal != 0)
}

extern "C" fn on_signal(signal: c_int) {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the answer.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    let now = time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000;
    match FIRST_AT.compare_exchange(0, now, Ordering::SeqCst, Ordering::SeqCst) {
        Ok(_) => SIGNAL.store(signal, Ordering::SeqCst),
        Err(first) if now.saturating_sub(first) < ECHO_MILLISECONDS => {}
        Err(_) => {
            let byte = signal as u8;
            // SAFETY: the pointer and the length describe `byte`, and the pipe is never closed.
            unsafe { libc::write(ALARM.load(Ordering::SeqCst), (&raw const byte).cast(), 1) };
        }
    }
}
