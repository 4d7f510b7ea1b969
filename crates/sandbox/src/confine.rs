//! The restrictions that a child puts on itself just before `exec`.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use landlock::{ABI, AccessFs, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope};

use crate::bpf::Filter;
use crate::launch::FIRST_PRIVATE_FD;
use crate::monitor::Monitor;
use crate::policy::Limits;
use crate::sys::{self, check};
use crate::{Sandbox, procfs, syscalls};

/// The Landlock version from which signals can be kept inside the sandbox.
const SCOPES_SIGNALS: u32 = 6;

enum Seccomp {
    /// The filter, and the socket that takes its listener to the monitor.
    Monitored(Filter, OwnedFd),
    Unmonitored(Filter),
    Off,
}

/// Restrictions prepared in the parent, so that applying them allocates nothing.
pub struct Restrictions {
    limits: Limits,
    /// `RLIMIT_NPROC`, where there is no monitor to count processes. It does not bind root.
    user_threads: Option<u64>,
    landlock: Option<OwnedFd>,
    seccomp: Seccomp,
}

impl Restrictions {
    /// `scratch` must be canonical.
    pub fn prepare(sandbox: &Sandbox, scratch: &Path, limits: Limits) -> io::Result<(Self, Option<Monitor>)> {
        let (support, confined) = (sandbox.support(), sandbox.is_confined());
        let landlock = confined.then(|| landlock_rules(scratch).map_err(io::Error::other)).transpose()?;
        let mut restrictions = Self { limits, user_threads: None, landlock, seccomp: Seccomp::Off };
        if support.monitor {
            let monitor = Monitor::start(scratch.to_owned(), limits, confined)?;
            let socket = sys::duplicate(monitor.socket_for_child(), FIRST_PRIVATE_FD)?;
            restrictions.seccomp = Seccomp::Monitored(syscalls::monitored_filter(), socket);
            return Ok((restrictions, Some(monitor)));
        }
        if confined {
            let scoped = support.landlock_abi >= Some(SCOPES_SIGNALS);
            restrictions.seccomp = Seccomp::Unmonitored(syscalls::unmonitored_filter(scoped));
        }
        restrictions.user_threads =
            limits.threads.map(|threads| u64::from(threads) + u64::from(procfs::count_own_users_threads()));
        Ok((restrictions, None))
    }

    /// Restricts the calling process for good. Meant for the time between `fork` and `exec`.
    pub fn apply(&self) -> io::Result<()> {
        volunteer_for_oom_killer();
        leave_terminal_input()?;
        if let Some(rules) = &self.landlock {
            sys::set_process_option(libc::PR_SET_NO_NEW_PRIVS, 1)?;
            drop_capabilities()?;
            // SAFETY: the call takes a descriptor and flags.
            check(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0) })?;
        }
        match &self.seccomp {
            Seccomp::Monitored(filter, socket) => {
                let listener = filter.install_with_listener()?;
                sys::send_descriptor(socket.as_raw_fd(), std::process::id() as i32, listener)?;
                // SAFETY: the listener is ours. Kept open, it would hang `exec` if the monitor were gone.
                unsafe { libc::close(listener) };
            }
            Seccomp::Unmonitored(filter) => drop(filter.install(0)?),
            Seccomp::Off => {}
        }
        self.lower_limits()
    }

    fn lower_limits(&self) -> io::Result<()> {
        for (resource, most) in [
            (libc::RLIMIT_CORE, Some(0)),
            (libc::RLIMIT_FSIZE, self.limits.file_size),
            (libc::RLIMIT_NPROC, self.user_threads),
            (libc::RLIMIT_AS, self.limits.address_space),
        ] {
            let Some(most) = most else { continue };
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: `limit` is a valid `rlimit` for both calls.
            unsafe {
                check(libc::getrlimit(resource, &mut limit))?;
                let most = most.min(limit.rlim_cur);
                check(libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }))?;
            }
        }
        Ok(())
    }
}

/// Handles every right to write that the kernel knows, and none to read, which leaves reading free.
fn landlock_rules(scratch: &Path) -> Result<OwnedFd, Box<dyn std::error::Error + Send + Sync>> {
    let write = AccessFs::from_write(ABI::V6);
    let devices = AccessFs::MakeChar | AccessFs::MakeBlock;
    let rules = Ruleset::default()
        .handle_access(write)?
        .scope(Scope::Signal | Scope::AbstractUnixSocket)?
        .create()?
        .add_rule(PathBeneath::new(PathFd::new(scratch)?, write & !devices))?
        .add_rule(PathBeneath::new(PathFd::new("/dev/null")?, write & AccessFs::from_file(ABI::V6)))?;
    let rules = Option::<OwnedFd>::from(rules).ok_or("the kernel accepted no Landlock rules")?;
    Ok(sys::duplicate(rules.as_fd(), FIRST_PRIVATE_FD)?)
}

/// Keeps only what root needs to read other users' files. With `no_new_privs`, `exec` restores nothing.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    const DAC_OVERRIDE: u32 = 1 << 1;
    const DAC_READ_SEARCH: u32 = 1 << 2;
    let mut header = [VERSION_3, 0];
    // Effective, permitted and inheritable; the low 32 capabilities, then the high ones.
    let mut sets = [[0u32; 3]; 2];
    // SAFETY: the arrays have the layout of the kernel's header and data.
    check(unsafe { libc::syscall(libc::SYS_capget, header.as_mut_ptr(), sets.as_mut_ptr()) })?;
    // Containers tend to grant only the wider of the two. Landlock still stops its writes.
    let held = sets[0][0];
    let kept = if held & DAC_READ_SEARCH != 0 { DAC_READ_SEARCH } else { held & DAC_OVERRIDE };
    sets = [[kept, kept, 0], [0; 3]];
    // SAFETY: as above.
    check(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) }).map(drop)
}

/// If the machine runs out of memory, the child should go before anything of the user's.
fn volunteer_for_oom_killer() {
    // SAFETY: the path is a C string, and the length is that of the text. Failure does no harm.
    unsafe {
        let file = libc::open(c"/proc/self/oom_score_adj".as_ptr(), libc::O_WRONLY);
        libc::write(file, c"1000".as_ptr().cast(), 4);
        libc::close(file);
    }
}

/// Code that reads its input must not take the user's keystrokes.
fn leave_terminal_input() -> io::Result<()> {
    // SAFETY: the path is a C string, and nothing in this process uses its standard input.
    unsafe {
        if libc::isatty(0) == 1 {
            let null = check(libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC))?;
            check(libc::dup2(null, 0))?;
        }
    }
    Ok(())
}
