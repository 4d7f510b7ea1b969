//! Starting a child beneath a keeper.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::confine::Restrictions;
use crate::monitor::Monitor;
use crate::{Child, Error, keeper, sys};

/// Descriptors that we need between `fork` and `exec` start here, above those that a child may be given.
pub const FIRST_PRIVATE_FD: RawFd = 64;

/// Starts a trusted program with no restrictions, but with the lifetime guarantees of [`Child`].
pub fn spawn_supervised(command: Command) -> Result<Child, Error> {
    let failed = Error::spawning(&command);
    launch(command, Vec::new(), None, None).map_err(failed)
}

pub fn launch(
    mut command: Command,
    descriptors: Vec<(RawFd, OwnedFd)>,
    restrictions: Option<Restrictions>,
    monitor: Option<Monitor>,
) -> io::Result<Child> {
    let (control, keepers_end) = UnixStream::pair()?;
    let keepers_end = move_up(keepers_end.into())?;
    let mut sources: Vec<(RawFd, OwnedFd)> = Vec::new();
    for (number, fd) in descriptors {
        if !(3..FIRST_PRIVATE_FD).contains(&number) || sources.iter().any(|(taken, _)| *taken == number) {
            let reason = format!("descriptor {number} is given twice, or is not from 3 to 63");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, reason));
        }
        sources.push((number, move_up(fd)?));
    }
    // `spawn` opens a socket to hear of a failed `exec`. It must not get a number that we overwrite.
    let reserve = |(number, fd): &(RawFd, OwnedFd)| sys::duplicate(fd.as_fd(), *number);
    let _reserved = sources.iter().map(reserve).collect::<io::Result<Vec<_>>>()?;
    let our_end = control.as_raw_fd();

    // SAFETY: the closure runs between `fork` and `exec`, and neither allocates nor locks. Nothing there uses the
    // descriptor that it closes.
    unsafe {
        command.pre_exec(move || {
            // If we die while `exec` waits for the monitor, this copy would keep the keeper from noticing.
            libc::close(our_end);
            keeper::split(keepers_end.as_raw_fd())?;
            close_others_on_exec();
            for (number, fd) in &sources {
                sys::check(libc::dup2(fd.as_raw_fd(), *number))?;
            }
            restrictions.as_ref().map_or(Ok(()), Restrictions::apply)
        });
    }
    let keeper = command.spawn()?;
    // Closes our copies of the child's descriptors.
    drop(command);
    Child::new(keeper, control, monitor)
}

fn move_up(fd: OwnedFd) -> io::Result<OwnedFd> {
    sys::duplicate(fd.as_fd(), FIRST_PRIVATE_FD)
}

/// A descriptor that we inherited ourselves could be a way out of the sandbox.
fn close_others_on_exec() {
    // SAFETY: both calls only set a flag on descriptors.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 3, RawFd::MAX, libc::CLOSE_RANGE_CLOEXEC) != 0 {
            for fd in 3..sys::descriptor_ceiling() {
                libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}
