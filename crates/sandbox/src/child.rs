//! A running child and all that it starts.

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{ChildStderr, ChildStdin, ChildStdout, ExitStatus};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use crate::effect::Effects;
use crate::monitor::Monitor;
use crate::sys;

/// The sockets to the keepers of all living children.
static CONTROLS: Mutex<Vec<Weak<UnixStream>>> = Mutex::new(Vec::new());

/// A child process. It and all of its descendants are killed and reaped when it exits, when this value
/// is dropped, and when our own process ends in any way. Signals from the terminal do not reach them.
#[derive(Debug)]
pub struct Child {
    /// The child's input, if the command asked for a pipe.
    pub stdin: Option<ChildStdin>,
    /// The child's output, if the command asked for a pipe.
    pub stdout: Option<ChildStdout>,
    /// The child's error output, if the command asked for a pipe.
    pub stderr: Option<ChildStderr>,
    id: u32,
    keeper: std::process::Child,
    control: Arc<UnixStream>,
    monitor: Option<Monitor>,
    status: Option<ExitStatus>,
}

impl Child {
    pub(crate) fn new(
        mut keeper: std::process::Child,
        control: UnixStream,
        monitor: Option<Monitor>,
    ) -> io::Result<Self> {
        let (stdin, stdout, stderr) = (keeper.stdin.take(), keeper.stdout.take(), keeper.stderr.take());
        let control = Arc::new(control);
        let mut controls = CONTROLS.lock().unwrap_or_else(PoisonError::into_inner);
        controls.retain(|control| control.strong_count() > 0);
        controls.push(Arc::downgrade(&control));
        drop(controls);
        let mut child = Self { stdin, stdout, stderr, id: 0, keeper, control, monitor, status: None };
        child.id = child.read_report()? as u32;
        Ok(child)
    }

    /// The id of the process, and of its process group.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Waits for the child to exit. Closes its input first, as it may be waiting for that.
    pub fn wait(&mut self) -> io::Result<ExitStatus> {
        self.stdin = None;
        if let Some(status) = self.status {
            return Ok(status);
        }
        // If someone killed the keeper, the kernel has killed the child.
        let status = ExitStatus::from_raw(self.read_report().unwrap_or(libc::SIGKILL));
        self.status = Some(status);
        match self.keeper.wait() {
            // Our own parent may have left SIGCHLD ignored, and then the kernel does the reaping.
            Err(error) if error.raw_os_error() != Some(libc::ECHILD) => Err(error),
            _ => Ok(status),
        }
    }

    /// The exit status, or `None` if the child is still running after `timeout`.
    pub fn wait_timeout(&mut self, timeout: Duration) -> io::Result<Option<ExitStatus>> {
        let deadline = Instant::now().checked_add(timeout);
        let exited = self.status.is_some() || sys::poll(&mut [sys::readable(self.exit_fd())], deadline)?;
        exited.then(|| self.wait()).transpose()
    }

    /// The exit status, or `None` if the child is still running.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.wait_timeout(Duration::ZERO)
    }

    /// Kills the child and its descendants, and waits until they are gone. A child that had
    /// already exited keeps its own status.
    pub fn kill(&mut self) -> io::Result<ExitStatus> {
        // This fails only if the keeper has finished already.
        let _ = self.control.shutdown(Shutdown::Write);
        self.wait()
    }

    /// What the child or a descendant attempted since the last call. Starting a process counts only after
    /// [`crate::watch_effects`]. Always empty without a monitor (see [`crate::Support::monitor`]).
    pub fn take_effects(&self) -> Effects {
        self.monitor.as_ref().map(Monitor::take_effects).unwrap_or_default()
    }

    /// A descriptor that becomes readable once the child and its descendants are gone.
    pub(crate) fn exit_fd(&self) -> RawFd {
        self.control.as_raw_fd()
    }

    fn read_report(&self) -> io::Result<i32> {
        let mut bytes = [0; 4];
        (&*self.control).read_exact(&mut bytes)?;
        Ok(i32::from_ne_bytes(bytes))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// Kills every child, and waits until they are gone or the deadline has passed.
pub fn kill_all(deadline: Instant) {
    let controls = CONTROLS.lock().unwrap_or_else(PoisonError::into_inner);
    let living: Vec<_> = controls.iter().filter_map(Weak::upgrade).collect();
    for control in &living {
        let _ = control.shutdown(Shutdown::Write);
    }
    for control in &living {
        let _ = sys::poll(&mut [sys::readable(control.as_raw_fd())], Some(deadline));
    }
}
