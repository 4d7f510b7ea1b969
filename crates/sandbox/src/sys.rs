//! Small wrappers of system calls. None allocates, so all may run between `fork` and `exec`.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::time::Instant;

use libc::{c_int, c_ulong};

/// Turns the C convention of a negative result into the current `errno`.
pub fn check<T: Default + PartialOrd>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// A `prctl` whose only argument is an integer.
pub fn set_process_option(option: c_int, value: c_ulong) -> io::Result<()> {
    // SAFETY: callers name only options that read no memory.
    check(unsafe { libc::prctl(option, value, 0 as c_ulong, 0 as c_ulong, 0 as c_ulong) }).map(drop)
}

/// A close-on-exec copy of `fd` whose number is at least `lowest`.
pub fn duplicate(fd: BorrowedFd<'_>, lowest: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: `fd` is open, and the new descriptor has no other owner.
    unsafe { Ok(OwnedFd::from_raw_fd(check(libc::fcntl(fd.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest))?)) }
}

/// A request to wait until `fd` can be read. `poll` skips a negative number.
pub fn readable(fd: RawFd) -> libc::pollfd {
    libc::pollfd { fd, events: libc::POLLIN, revents: 0 }
}

/// Waits until one of `fds` is ready (true) or the deadline has passed (false).
pub fn poll(fds: &mut [libc::pollfd], deadline: Option<Instant>) -> io::Result<bool> {
    loop {
        let milliseconds = deadline.map_or(-1, |deadline| {
            let left = deadline.saturating_duration_since(Instant::now());
            c_int::try_from(left.as_micros().div_ceil(1000)).unwrap_or(c_int::MAX)
        });
        // SAFETY: the pointer and the length describe `fds`.
        match check(unsafe { libc::poll(fds.as_mut_ptr(), fds.len() as libc::nfds_t, milliseconds) }) {
            Ok(0) if milliseconds == c_int::MAX => {}
            Ok(ready) => return Ok(ready > 0),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// The number of descriptors to try where the kernel cannot act on a range.
pub fn descriptor_ceiling() -> RawFd {
    let mut limit = libc::rlimit { rlim_cur: 1024, rlim_max: 1024 };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit.rlim_cur.min(1 << 16) as RawFd
}

/// Installs `handler` for `signal`.
///
/// # Safety
/// `handler` must be async-signal-safe and have the signature that `flags` calls for.
pub unsafe fn handle_signal(signal: c_int, handler: *const (), flags: c_int) -> io::Result<()> {
    // SAFETY: all-zero is a valid `sigaction`, and the caller vouches for the handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = flags;
        check(libc::sigaction(signal, &action, std::ptr::null_mut())).map(drop)
    }
}

/// Room for one `SCM_RIGHTS` message that holds one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    fd: RawFd,
}

/// Calls `transfer` with a message made of `number` and `rights`.
fn with_message(
    number: &mut i32,
    rights: &mut Rights,
    transfer: impl FnOnce(&mut libc::msghdr) -> isize,
) -> io::Result<isize> {
    let mut data = libc::iovec { iov_base: std::ptr::from_mut(number).cast(), iov_len: size_of::<i32>() };
    // SAFETY: all-zero is a valid, empty `msghdr`.
    let mut message: libc::msghdr = unsafe { std::mem::zeroed() };
    message.msg_iov = &mut data;
    message.msg_iovlen = 1;
    message.msg_control = std::ptr::from_mut(rights).cast();
    message.msg_controllen = size_of::<Rights>() as _;
    check(transfer(&mut message))
}

/// Sends a number and a descriptor over a Unix socket.
pub fn send_descriptor(socket: RawFd, mut number: i32, fd: RawFd) -> io::Result<()> {
    // SAFETY: all-zero is a valid `cmsghdr`.
    let mut rights = Rights { header: unsafe { std::mem::zeroed() }, fd };
    rights.header.cmsg_len = (size_of::<libc::cmsghdr>() + size_of::<RawFd>()) as _;
    rights.header.cmsg_level = libc::SOL_SOCKET;
    rights.header.cmsg_type = libc::SCM_RIGHTS;
    // SAFETY: the message points at buffers that outlive the call.
    let send = |message: &mut libc::msghdr| unsafe { libc::sendmsg(socket, message, libc::MSG_NOSIGNAL) };
    with_message(&mut number, &mut rights, send).map(drop)
}

/// Receives what [`send_descriptor`] sent, or `None` if the other end closed first.
pub fn receive_descriptor(socket: RawFd) -> Option<(i32, OwnedFd)> {
    poll(&mut [readable(socket)], None).ok()?;
    let mut number = 0;
    // SAFETY: all-zero is a valid `cmsghdr`.
    let mut rights = Rights { header: unsafe { std::mem::zeroed() }, fd: -1 };
    // SAFETY: the message points at buffers that outlive the call.
    let receive = |message: &mut _| unsafe { libc::recvmsg(socket, message, libc::MSG_CMSG_CLOEXEC) };
    with_message(&mut number, &mut rights, receive).ok()?;
    // SAFETY: the kernel has just made this descriptor for us.
    (rights.fd >= 0).then(|| (number, unsafe { OwnedFd::from_raw_fd(rights.fd) }))
}
