//! The process between us and each child, which sees to it that no descendant survives.
//!
//! `PR_SET_PDEATHSIG` is not enough: it follows the thread that spawned the child, and grandchildren do
//! not inherit it. The keeper instead waits for our end of a socket to close, which the kernel does
//! however we die. It adopts orphans, so it can find those that left the process group too.
//!
//! The keeper is a fork of a threaded process and never calls `exec`, so nothing here may allocate or lock.

use std::io::{self, Write};
use std::os::fd::RawFd;
use std::ptr::null_mut;

use libc::{c_int, pid_t};

use crate::sys::{self, check};
use crate::{procfs, shed, watch};

/// Forks. The calling process becomes the keeper and never returns; the new one returns, as the leader
/// of a process group in a session without a terminal. The keeper writes two integers to `control`: the
/// child's id and, once every descendant is gone, its wait status.
///
/// # Safety
/// Call only between `fork` and `exec`.
pub unsafe fn split(control: RawFd) -> io::Result<()> {
    // SAFETY: these calls are async-signal-safe, and the signal set is initialised before it is read.
    unsafe {
        let mut signals: libc::sigset_t = std::mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, null_mut());
        // If it were ignored, the kernel would reap the child before we saw its status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        check(libc::setsid())?;
        sys::set_process_option(libc::PR_SET_CHILD_SUBREAPER, 1)?;
        libc::sigemptyset(&mut signals);
        libc::sigaddset(&mut signals, libc::SIGCHLD);
        let exits = check(libc::signalfd(-1, &signals, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;

        let keeper = libc::getpid();
        let child = check(libc::fork())?;
        if child != 0 {
            keep(child, control, exits);
        }
        check(libc::setpgid(0, 0))?;
        watch::die_with_parent()?;
        if libc::getppid() != keeper {
            libc::_exit(1);
        }
        // A shell starts background jobs with some of these ignored, and `exec` would keep that.
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGQUIT, libc::SIGHUP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigemptyset(&mut signals);
        libc::sigprocmask(libc::SIG_SETMASK, &signals, null_mut());
    }
    Ok(())
}

fn keep(child: pid_t, control: RawFd, exits: RawFd) -> ! {
    // SAFETY: the name is a C string. A different name spares the keeper when someone kills us by name.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"child-keeper".as_ptr()) };
    close_all_but(control.min(exits), control.max(exits));
    report(control, child);
    // SAFETY: all that follows works on its own stack, and makes system calls.
    unsafe { shed::heap() };
    while !has_exited(child) {
        let mut fds = [sys::readable(control), sys::readable(exits)];
        if sys::poll(&mut fds, None).is_err() || fds[0].revents != 0 {
            break;
        }
        let mut signal = [0u8; size_of::<libc::signalfd_siginfo>()];
        // SAFETY: the pointer and the length describe `signal`.
        unsafe { libc::read(exits, signal.as_mut_ptr().cast(), signal.len()) };
    }
    report(control, kill_and_reap(child));
    // SAFETY: leaves without running the exit handlers of the process that we are a copy of.
    unsafe { libc::_exit(0) }
}

fn report(control: RawFd, number: c_int) {
    // SAFETY: the pointer and the length describe `number`.
    unsafe { libc::send(control, (&raw const number).cast(), size_of::<c_int>(), libc::MSG_NOSIGNAL) };
}

/// Otherwise the keeper would hold open the pipes and sockets of every other child.
fn close_all_but(low: RawFd, high: RawFd) {
    for (first, last) in [(0, low - 1), (low + 1, high - 1), (high + 1, RawFd::MAX)] {
        // SAFETY: the keeper never returns to the code that owns these descriptors.
        unsafe {
            if first <= last && libc::syscall(libc::SYS_close_range, first, last, 0) != 0 {
                for fd in first..=last.min(sys::descriptor_ceiling()) {
                    libc::close(fd);
                }
            }
        }
    }
}

/// Reaps orphans but not `child`, whose id must stay taken until its group has been killed.
fn has_exited(child: pid_t) -> bool {
    loop {
        // SAFETY: all-zero is a valid `siginfo_t`, in which `waitid` leaves or sets the process id.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_ALL, 0, &mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
            match info.si_pid() {
                0 => return false,
                pid if pid == child => return true,
                orphan => libc::waitpid(orphan, null_mut(), 0),
            };
        }
    }
}

fn kill_and_reap(child: pid_t) -> c_int {
    let mut status = 0;
    // SAFETY: `child` is not reaped yet, so the id is still its own; `status` is a valid place.
    unsafe {
        libc::kill(child, libc::SIGKILL);
        libc::kill(-child, libc::SIGKILL);
        libc::waitpid(child, &mut status, 0);
        loop {
            match libc::waitpid(-1, null_mut(), libc::WNOHANG) {
                -1 => return status,
                0 if kill_adopted() => drop(libc::waitpid(-1, null_mut(), 0)),
                0 => return status,
                _ => {}
            }
        }
    }
}

/// Kills each process whose parent is the keeper, and says whether there was one.
fn kill_adopted() -> bool {
    // Offsets in `linux_dirent64`.
    const LENGTH: usize = 16;
    const NAME: usize = 19;
    let mut found = false;
    let mut entries = [0u8; 4096];
    // SAFETY: the path is a C string, and the pointer and the length describe `entries`. A child's id is
    // not reused before we reap it.
    unsafe {
        let folder = libc::open(c"/proc".as_ptr(), libc::O_RDONLY | libc::O_DIRECTORY);
        while let filled @ 1.. =
            libc::syscall(libc::SYS_getdents64, folder, entries.as_mut_ptr(), entries.len())
        {
            let mut rest = &entries[..filled as usize];
            while rest.len() > NAME {
                let name = std::ffi::CStr::from_bytes_until_nul(&rest[NAME..]).ok();
                if let Some(pid) = name.and_then(|name| name.to_str().ok()?.parse().ok())
                    && parent_of(pid) == Some(libc::getpid())
                {
                    found |= libc::kill(pid, libc::SIGKILL) == 0;
                }
                rest = &rest[usize::from(u16::from_ne_bytes([rest[LENGTH], rest[LENGTH + 1]]))..];
            }
        }
        libc::close(folder);
    }
    found
}

fn parent_of(pid: pid_t) -> Option<pid_t> {
    let mut path = [0u8; 32];
    write!(&mut path[..], "/proc/{pid}/stat").ok()?;
    let mut stat = [0u8; 512];
    // SAFETY: `path` ends in zeros, and the pointer and the length describe `stat`.
    let length = unsafe {
        let file = libc::open(path.as_ptr().cast(), libc::O_RDONLY);
        let length = libc::read(file, stat.as_mut_ptr().cast(), stat.len());
        libc::close(file);
        length
    };
    procfs::parent_and_threads(&stat[..usize::try_from(length).ok()?]).map(|(parent, _)| parent)
}
