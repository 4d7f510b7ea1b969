//! The thread that judges a child's system calls where a filter alone cannot.
//!
//! A filter sees only numbers. The monitor also sees paths, process groups and how many processes are
//! alive, and it remembers what it refused, so that a swallowed error is still reported.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};
use std::{io, thread};

use libc::{c_int, pid_t};

use crate::effect::{Effect, Effects};
use crate::policy::Limits;
use crate::procfs::{self, Census, Thread};
use crate::sys;
use crate::syscalls::{self, FileArgument, Kind};

/// Where the C library looks up users and groups before it reads `/etc/passwd`.
const NAME_SERVICES: [&str; 3] = ["/var/run/nscd", "/run/nscd", "/run/systemd/userdb"];
/// `SECCOMP_IOCTL_NOTIF_SET_FLAGS`, and its flag that hands the caller's core straight to the monitor.
const SET_FLAGS: libc::Ioctl = 0x4008_2104;
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// A running monitor. Dropping it stops the thread.
#[derive(Debug)]
pub struct Monitor {
    socket: Arc<UnixStream>,
    /// Held open, since the thread takes a hang-up as the order to stop.
    childs_end: UnixStream,
    effects: Arc<AtomicU8>,
}

impl Monitor {
    /// Starts a monitor. The child must send its id and its listener over [`Monitor::socket_for_child`].
    /// Unless `confined`, only limits and watched processes are enforced, and the rest is just recorded.
    pub fn start(scratch: PathBuf, limits: Limits, confined: bool) -> io::Result<Self> {
        let (ours, childs_end) = UnixStream::pair()?;
        let monitor = Self { socket: Arc::new(ours), childs_end, effects: Arc::default() };
        let (socket, effects) = (monitor.socket.clone(), monitor.effects.clone());
        thread::Builder::new().name("monitor".into()).spawn(move || {
            if let Some((leader, listener)) = sys::receive_descriptor(socket.as_raw_fd()) {
                let at_most = Census { processes: 1, threads: 1 };
                let watched = Vec::new();
                let judge = Judge { scratch, limits, confined, leader, at_most, watched, effects };
                judge.serve(&listener, &socket);
            }
        })?;
        Ok(monitor)
    }

    pub fn socket_for_child(&self) -> BorrowedFd<'_> {
        self.childs_end.as_fd()
    }

    pub fn take_effects(&self) -> Effects {
        Effects(self.effects.swap(0, Ordering::Relaxed))
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
    }
}

enum Verdict {
    /// Let the kernel carry out the call, subject to Landlock.
    Proceed,
    Succeed,
    Fail(c_int),
}

/// A process that called [`crate::watch_effects`].
#[derive(Clone, Copy)]
struct Watched {
    process: pid_t,
    /// The address, in that process, of one byte for each kind of effect.
    flags: u64,
}

struct Call {
    thread: Thread,
    arguments: [u64; 6],
    watched: Option<Watched>,
}

struct Judge {
    scratch: PathBuf,
    limits: Limits,
    confined: bool,
    /// The child, whose id is also that of its process group.
    leader: pid_t,
    /// The last count plus everything started since. Counting again is slow, so it waits for a limit.
    at_most: Census,
    watched: Vec<Watched>,
    effects: Arc<AtomicU8>,
}

impl Judge {
    fn serve(mut self, listener: &OwnedFd, socket: &UnixStream) {
        let listener = listener.as_raw_fd();
        // SAFETY: the request takes an integer. Kernels before 6.6 refuse it, and are merely slower.
        unsafe { libc::ioctl(listener, SET_FLAGS, SYNC_WAKE_UP) };
        loop {
            // With no events asked for, the socket wakes us only once it is shut in both directions.
            let stop = libc::pollfd { fd: socket.as_raw_fd(), events: 0, revents: 0 };
            let mut fds = [sys::readable(listener), stop];
            if sys::poll(&mut fds, None).is_err()
                || fds[0].revents & libc::POLLHUP != 0
                || fds[1].revents != 0
            {
                return;
            }
            // SAFETY: the kernel wants a zeroed `seccomp_notif`, which is a valid one.
            let mut request: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: the request fills in a `seccomp_notif`.
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request) } < 0 {
                continue; // The caller was killed or interrupted meanwhile.
            }
            let (error, flags) = match self.judge(&request) {
                Verdict::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Verdict::Succeed => (0, 0),
                Verdict::Fail(errno) => (-errno, 0),
            };
            let mut response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags };
            // SAFETY: the request reads a `seccomp_notif_resp`. It fails only if the caller is gone.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
        }
    }

    fn judge(&mut self, request: &libc::seccomp_notif) -> Verdict {
        let thread = Thread(request.pid as pid_t);
        let arguments = request.data.args;
        let watched = self.watched.iter().copied().find(|watched| thread.belongs_to(watched.process));
        let call = &Call { thread, arguments, watched };
        match syscalls::classify(request.data.nr.into(), &arguments).unwrap_or(Kind::Opaque) {
            Kind::Opaque => Verdict::Fail(libc::ENOSYS),
            Kind::Forbidden(effect) => self.refuse(call, effect),
            Kind::Fork | Kind::Exec if watched.is_some() => self.refuse(call, Effect::Spawn),
            Kind::Fork => self.fork(call),
            Kind::Exec => Verdict::Proceed,
            Kind::Thread => self.admit(call, 0),
            // It can do nothing until it is bound or connected, and both are refused.
            Kind::Socket if syscalls::is_name_service_socket(&arguments) => Verdict::Proceed,
            Kind::Connect if asks_name_service(call) => Verdict::Fail(libc::ENOENT),
            Kind::Socket | Kind::Connect => self.refuse(call, Effect::Network),
            Kind::Signal(signal) if arguments[signal] as c_int == 0 => Verdict::Proceed,
            Kind::Signal(_) => self.reach(call, arguments[0] as pid_t),
            Kind::Adjust(target) => self.reach(call, arguments[target] as pid_t),
            Kind::MakeFolder(file) if thread.resolve(file, &arguments).is_some_and(|path| path.exists()) => {
                Verdict::Proceed
            }
            Kind::Write(file) | Kind::MakeFolder(file) => self.write(call, &[file]),
            Kind::Move(from, to) => self.write(call, &[from, to]),
            Kind::Alter(file) => match thread.resolve(file, &arguments) {
                Some(path) if path.starts_with(&self.scratch) => Verdict::Proceed,
                _ => self.refuse(call, Effect::Write),
            },
            Kind::WatchMe => self.watch(call),
        }
    }

    fn record(&self, call: &Call, effect: Effect) {
        self.effects.fetch_or(effect.bit(), Ordering::Relaxed);
        if let Some(watched) = call.watched {
            call.thread.write_byte(watched.flags.wrapping_add(effect as u64), 1);
        }
    }

    fn refuse(&self, call: &Call, effect: Effect) -> Verdict {
        self.record(call, effect);
        let enforced = self.confined || (call.watched.is_some() && effect != Effect::Write);
        if enforced { Verdict::Fail(libc::EPERM) } else { Verdict::Proceed }
    }

    /// Landlock does the refusing, so a path that changes after we have read it gains nothing.
    fn write(&self, call: &Call, files: &[FileArgument]) -> Verdict {
        let mut paths = files.iter().filter_map(|&file| call.thread.resolve(file, &call.arguments));
        if paths.any(|path| !path.starts_with(&self.scratch) && !is_sink(&path)) {
            self.record(call, Effect::Write);
        }
        Verdict::Proceed
    }

    /// A watched process may reach only itself, and any other only its own group.
    fn reach(&self, call: &Call, target: pid_t) -> Verdict {
        let allowed = match call.watched {
            Some(watched) => Thread(target).belongs_to(watched.process),
            // SAFETY: `getpgid` has no preconditions.
            None if target > 0 => (unsafe { libc::getpgid(target) }) == self.leader,
            None => target == 0 || target == -self.leader,
        };
        if allowed {
            Verdict::Proceed
        } else if call.watched.is_none() && target > 0 && !Path::new(&format!("/proc/{target}")).exists() {
            Verdict::Fail(libc::ESRCH)
        } else {
            self.refuse(call, Effect::Signal)
        }
    }

    fn fork(&mut self, call: &Call) -> Verdict {
        // The new process must not be taken for a dead one whose id it reuses.
        self.watched.retain(|watched| Thread(watched.process).belongs_to(watched.process));
        self.admit(call, 1)
    }

    /// Admits one more thread, in `processes` (0 or 1) more processes, if the limits allow it.
    fn admit(&mut self, call: &Call, processes: u32) -> Verdict {
        let Limits { processes: most_processes, threads: most_threads, .. } = self.limits;
        let fits = |alive: Census| {
            most_processes.is_none_or(|most| processes == 0 || alive.processes < most)
                && most_threads.is_none_or(|most| alive.threads < most)
        };
        if !fits(self.at_most) {
            self.at_most = procfs::count_family(self.leader);
        }
        if !fits(self.at_most) {
            self.record(call, Effect::Limit);
            return Verdict::Fail(libc::EAGAIN);
        }
        self.at_most.processes = self.at_most.processes.saturating_add(processes);
        self.at_most.threads = self.at_most.threads.saturating_add(1);
        Verdict::Proceed
    }

    fn watch(&mut self, call: &Call) -> Verdict {
        let watched = Watched { process: call.arguments[1] as pid_t, flags: call.arguments[2] };
        if call.watched.is_some() {
            return Verdict::Succeed;
        }
        if !call.thread.belongs_to(watched.process) || !call.thread.write_byte(watched.flags, 0) {
            return Verdict::Fail(libc::EINVAL);
        }
        self.watched.push(watched);
        Verdict::Succeed
    }
}

fn asks_name_service(call: &Call) -> bool {
    let path = call.arguments[1].wrapping_add(std::mem::offset_of!(libc::sockaddr_un, sun_path) as u64);
    call.thread
        .read_path(path)
        .is_some_and(|path| NAME_SERVICES.iter().any(|folder| path.starts_with(folder)))
}

/// Whether writing to `path` changes no file: `/dev/null`, or a pipe opened again as `/dev/stdout`.
fn is_sink(path: &Path) -> bool {
    let is_pipe = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"pipe:["));
    path == Path::new("/dev/null") || (path.starts_with("/proc") && is_pipe)
}
