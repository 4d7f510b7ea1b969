//! What a process inside the sandbox calls on itself before it runs the code under test.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use libc::{c_int, c_ulong, c_void};

use crate::bpf::{Filter, When, fail};
use crate::effect::{Effect, Effects};
use crate::sys;
use crate::syscalls::{self, Kind, RULES};

/// One flag for each [`Effect`]. The monitor sets them from outside while the calling thread waits.
static ATTEMPTED: [AtomicBool; Effect::ALL.len()] = [const { AtomicBool::new(false) }; Effect::ALL.len()];

/// From now on this process may not start processes, signal others or use the network. Such a call fails
/// with `EPERM` and shows in [`take_effects`], as do writes outside the scratch folder and exceeded limits
/// on threads and file size. Threads keep working. The process is also killed when the thread that
/// forked it ends.
///
/// Without a monitor (see [`crate::Support::monitor`]) a second seccomp filter traps the calls instead.
/// Then writes go unnoticed, and a call made with `SIGSYS` blocked, as in `system`, kills the process.
///
/// # Errors
/// If the kernel has no seccomp at all, which only an unconfined sandbox accepts.
pub fn watch_effects() -> io::Result<()> {
    die_with_parent()?;
    take_effects();
    // SAFETY: the handler only stores to an atomic.
    unsafe { sys::handle_signal(libc::SIGXFSZ, on_oversized_file as *const (), libc::SA_RESTART) }?;
    let process = std::process::id();
    // SAFETY: the kernel rejects this option. The monitor writes only ones and zeros, within `ATTEMPTED`.
    if unsafe { libc::prctl(syscalls::WATCH_ME, c_ulong::from(process), ATTEMPTED.as_ptr()) } == 0 {
        return Ok(());
    }
    // SAFETY: the handler has the signature for `SA_SIGINFO`, and only stores to memory.
    unsafe { sys::handle_signal(libc::SIGSYS, on_trapped_call as *const (), libc::SA_SIGINFO) }?;
    match trapping_filter(process).install(libc::SECCOMP_FILTER_FLAG_TSYNC)? {
        0 => Ok(()),
        thread => Err(io::Error::other(format!("thread {thread} has a seccomp filter of its own"))),
    }
}

/// What this process attempted since the last call, or since [`watch_effects`]. Makes no system call.
pub fn take_effects() -> Effects {
    let take = |flag: &AtomicBool| flag.load(Ordering::Relaxed) && flag.swap(false, Ordering::Relaxed);
    Effect::ALL.into_iter().filter(|&effect| take(&ATTEMPTED[effect as usize])).collect()
}

/// Has the kernel kill this process when the thread that forked it ends.
pub fn die_with_parent() -> io::Result<()> {
    sys::set_process_option(libc::PR_SET_PDEATHSIG, libc::SIGKILL as c_ulong)
}

fn trapping_filter(process: u32) -> Filter {
    // The low bits of the action reach the handler as `si_errno`.
    let trap = |effect: Effect| libc::SECCOMP_RET_TRAP | effect as u32;
    let mut rules = Vec::new();
    for rule in RULES.iter() {
        let action = match rule.kind {
            Kind::Opaque => fail(libc::ENOSYS),
            Kind::Forbidden(effect) => trap(effect),
            Kind::Fork | Kind::Exec => trap(Effect::Spawn),
            Kind::Socket | Kind::Connect => trap(Effect::Network),
            Kind::Signal(signal) => {
                rules.push((rule.call, When::Is(0, process), libc::SECCOMP_RET_ALLOW));
                rules.push((rule.call, When::Is(signal as u32, 0), libc::SECCOMP_RET_ALLOW));
                trap(Effect::Signal)
            }
            _ => libc::SECCOMP_RET_ALLOW,
        };
        rules.push((rule.call, rule.when, action));
    }
    Filter::new(rules)
}

extern "C" fn on_oversized_file(_signal: c_int) {
    ATTEMPTED[Effect::Limit as usize].store(true, Ordering::Relaxed);
}

extern "C" fn on_trapped_call(_signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    const SENT_BY_SECCOMP: c_int = 1;
    // SAFETY: the kernel passes an `SA_SIGINFO` handler valid pointers to these two types.
    let (info, context) = unsafe { (&*info, &mut *context.cast::<libc::ucontext_t>()) };
    if info.si_code != SENT_BY_SECCOMP {
        return;
    }
    if let Some(flag) = ATTEMPTED.get(info.si_errno as usize) {
        flag.store(true, Ordering::Relaxed);
    }
    #[cfg(target_arch = "x86_64")]
    let result = &mut context.uc_mcontext.gregs[libc::REG_RAX as usize];
    #[cfg(target_arch = "aarch64")]
    let result = &mut context.uc_mcontext.regs[0];
    *result = -i64::from(libc::EPERM) as _;
}
