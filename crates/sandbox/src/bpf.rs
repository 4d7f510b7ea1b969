//! Assembles and installs seccomp filters.
//!
//! `seccompiler` allows one action per filter and has no user notification, and we need both.

use std::io;
use std::os::fd::RawFd;

use libc::{c_int, c_long, c_ulong, sock_filter};

use crate::sys;

#[cfg(target_arch = "x86_64")]
const AUDIT_ARCH: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const AUDIT_ARCH: u32 = 0xC000_00B7;

/// `file_setattr`, the newest call that the rules account for. Later ones, and x32's, get `ENOSYS`,
/// which programs must expect from older kernels anyway.
const NEWEST_KNOWN_CALL: u32 = 469;

// Offsets in `seccomp_data`.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const ARGUMENTS: u32 = 16;

/// A test on the low 32 bits of the argument with the given index.
#[derive(Clone, Copy, Debug)]
pub enum When {
    Always,
    Is(u32, u32),
    IsNot(u32, u32),
    HasAny(u32, u32),
}

impl When {
    /// What the assembled test answers for these arguments.
    pub fn holds(self, arguments: &[u64; 6]) -> bool {
        let low = |index: u32| arguments[index as usize] as u32;
        match self {
            Self::Always => true,
            Self::Is(index, value) => low(index) == value,
            Self::IsNot(index, value) => low(index) != value,
            Self::HasAny(index, bits) => low(index) & bits != 0,
        }
    }
}

/// The action that fails a call with `errno`.
pub fn fail(errno: c_int) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

/// A filter in which the first matching rule decides, and other calls are allowed.
pub struct Filter(Vec<sock_filter>);

impl Filter {
    /// Assembles rules of the form (call, test, `SECCOMP_RET_` action).
    pub fn new(rules: impl IntoIterator<Item = (c_long, When, u32)>) -> Self {
        let mut code = vec![
            load(ARCH),
            jump(libc::BPF_JEQ, AUDIT_ARCH, 1, 0),
            answer(fail(libc::ENOSYS)),
            load(NUMBER),
            jump(libc::BPF_JGT, NEWEST_KNOWN_CALL, 0, 1),
            answer(fail(libc::ENOSYS)),
        ];
        for (call, when, action) in rules {
            let (index, test) = match when {
                When::Always => {
                    code.extend([jump(libc::BPF_JEQ, call as u32, 0, 1), answer(action)]);
                    continue;
                }
                When::Is(index, value) => (index, jump(libc::BPF_JEQ, value, 0, 1)),
                When::IsNot(index, value) => (index, jump(libc::BPF_JEQ, value, 1, 0)),
                When::HasAny(index, bits) => (index, jump(libc::BPF_JSET, bits, 0, 1)),
            };
            let is_call = jump(libc::BPF_JEQ, call as u32, 0, 4);
            code.extend([is_call, load(ARGUMENTS + 8 * index), test, answer(action), load(NUMBER)]);
        }
        code.push(answer(libc::SECCOMP_RET_ALLOW));
        Self(code)
    }

    /// Applies the filter to the calling thread for good. Does not allocate.
    pub fn install(&self, flags: c_ulong) -> io::Result<c_long> {
        sys::set_process_option(libc::PR_SET_NO_NEW_PRIVS, 1)?;
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut() };
        // SAFETY: the kernel only reads the program, which outlives the call.
        sys::check(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        })
    }

    /// Installs the filter and returns the descriptor on which its notifications arrive.
    pub fn install_with_listener(&self) -> io::Result<RawFd> {
        // From Linux 5.19 on, a signal need not interrupt a call that the monitor is judging.
        let listen = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let listener = self.install(listen | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
        listener.or_else(|_| self.install(listen)).map(|fd| fd as RawFd)
    }
}

fn load(offset: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

fn jump(test: u32, k: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { code: (libc::BPF_JMP | test | libc::BPF_K) as u16, jt: skip_if_true, jf: skip_if_false, k }
}

fn answer(action: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_RET | libc::BPF_K) as u16, jt: 0, jf: 0, k: action }
}
