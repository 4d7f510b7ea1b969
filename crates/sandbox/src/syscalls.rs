//! The system calls that can reach outside a sandbox, and what each one is for.

use std::sync::LazyLock;

use libc::*;

use crate::bpf::{Filter, When, fail};
use crate::effect::Effect;

/// The `prctl` option, unknown to the kernel, by which a process asks the monitor to watch it.
pub const WATCH_ME: c_int = 0x7063_6F6D;

/// The socket type with which the C library asks a local daemon about users and groups.
const NAME_SERVICE_SOCKET: c_int = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
const NEW_NAMESPACES: c_int =
    CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET;

// Numbers that `libc` lacks on one of our architectures. They are the same on both.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const OPEN_TREE_ATTR: c_long = 467;
const FILE_SETATTR: c_long = 469;
const SET_OWNER_EX: u32 = 15;
const SET_SOCKET_OWNER: [u32; 2] = [0x8901, 0x8902];
/// `FS_IOC_SETFLAGS`, `FS_IOC_FSSETXATTR`, `FS_IOC_SETVERSION` and `FS_IOC_ENABLE_VERITY`, all of
/// which work on a descriptor opened for reading.
const SET_INODE_ATTRIBUTES: [u32; 4] = [0x4008_6602, 0x401C_5820, 0x4008_7602, 0x4080_6685];

/// Which arguments of a call name a file.
#[derive(Clone, Copy, Debug)]
pub struct FileArgument {
    /// The descriptor that a relative path starts from, or that is itself meant.
    pub descriptor: Option<usize>,
    pub path: Option<usize>,
    pub link: Link,
}

/// Whether a call follows a symbolic link at the end of its path.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Followed,
    Kept,
    /// Followed unless the argument with this index has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// What a call does, as far as the sandbox cares.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// Hides its arguments from seccomp. Callers fall back on an older call after `ENOSYS`.
    Opaque,
    Forbidden(Effect),
    Fork,
    Thread,
    Exec,
    /// Creates a socket, which may be the start of a harmless look-up of a user's name.
    Socket,
    Connect,
    /// Signals the process in the first argument; the signal has the given index.
    Signal(usize),
    /// Changes the limits or scheduling of the process with the given index.
    Adjust(usize),
    /// Changes a file in a way that Landlock controls.
    Write(FileArgument),
    /// Makes a folder, which is no change if it exists.
    MakeFolder(FileArgument),
    /// Renames or links one file to another.
    Move(FileArgument, FileArgument),
    /// Changes a file in a way that Landlock does not control, or not on every kernel.
    Alter(FileArgument),
    WatchMe,
}

/// One line of the table. The first rule that matches a call applies.
pub struct Rule {
    pub call: c_long,
    pub when: When,
    pub kind: Kind,
}

/// Every rule, in order.
pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let mut table = Table(Vec::new());
    table.processes();
    table.network();
    table.files();
    #[cfg(target_arch = "x86_64")]
    table.legacy_calls();
    table.administration();
    table.0
});

/// The kind of a call that a filter built from [`RULES`] stopped.
pub fn classify(call: c_long, arguments: &[u64; 6]) -> Option<Kind> {
    RULES.iter().find(|rule| rule.call == call && rule.when.holds(arguments)).map(|rule| rule.kind)
}

/// Whether the arguments of `socket` are those of the C library's name service.
pub fn is_name_service_socket(arguments: &[u64; 6]) -> bool {
    arguments[0] as c_int == AF_UNIX && arguments[1] as c_int == NAME_SERVICE_SOCKET
}

/// The filter that leaves each decision to the monitor.
pub fn monitored_filter() -> Filter {
    filter(|kind| match kind {
        Kind::Opaque => fail(ENOSYS),
        _ => SECCOMP_RET_USER_NOTIF,
    })
}

/// The filter for a kernel that gives us no monitor. It refuses whatever it cannot tell to be safe.
pub fn unmonitored_filter(landlock_scopes_signals: bool) -> Filter {
    filter(|kind| match kind {
        Kind::Opaque => fail(ENOSYS),
        Kind::Signal(_) if landlock_scopes_signals => SECCOMP_RET_ALLOW,
        Kind::Fork | Kind::Thread | Kind::Exec | Kind::WatchMe => SECCOMP_RET_ALLOW,
        Kind::Write(_) | Kind::MakeFolder(_) | Kind::Move(..) => SECCOMP_RET_ALLOW,
        Kind::Forbidden(_) | Kind::Socket | Kind::Connect => fail(EPERM),
        Kind::Signal(_) | Kind::Adjust(_) | Kind::Alter(_) => fail(EPERM),
    })
}

fn filter(action: impl Fn(Kind) -> u32) -> Filter {
    Filter::new(RULES.iter().map(|rule| (rule.call, rule.when, action(rule.kind))))
}

fn path(index: usize, link: Link) -> FileArgument {
    FileArgument { descriptor: None, path: Some(index), link }
}

/// A descriptor at `index`, with a path after it.
fn path_at(index: usize, link: Link) -> FileArgument {
    FileArgument { descriptor: Some(index), path: Some(index + 1), link }
}

struct Table(Vec<Rule>);

impl Table {
    fn add(&mut self, calls: &[c_long], kind: Kind) {
        self.0.extend(calls.iter().map(|&call| Rule { call, when: When::Always, kind }));
    }

    fn add_when(&mut self, call: c_long, when: When, kind: Kind) {
        self.0.push(Rule { call, when, kind });
    }

    fn open(&mut self, call: c_long, flags: u32, file: FileArgument) {
        // Before its third version, Landlock lets an open for reading truncate the file.
        self.add_when(call, When::HasAny(flags, (O_WRONLY | O_RDWR) as u32), Kind::Write(file));
        self.add_when(call, When::HasAny(flags, O_TRUNC as u32), Kind::Alter(file));
        self.add_when(call, When::HasAny(flags, O_CREAT as u32), Kind::Write(file));
    }

    fn processes(&mut self) {
        self.add(&[SYS_clone3, SYS_pidfd_send_signal], Kind::Opaque);
        self.add_when(SYS_clone, When::HasAny(0, NEW_NAMESPACES as u32), Kind::Forbidden(Effect::Privileged));
        self.add_when(SYS_clone, When::HasAny(0, CLONE_THREAD as u32), Kind::Thread);
        self.add(&[SYS_clone], Kind::Fork);
        self.add(&[SYS_execve, SYS_execveat], Kind::Exec);
        self.add(&[SYS_kill, SYS_tkill, SYS_rt_sigqueueinfo], Kind::Signal(1));
        self.add(&[SYS_tgkill, SYS_rt_tgsigqueueinfo], Kind::Signal(2));
        self.add_when(SYS_prctl, When::Is(0, WATCH_ME as u32), Kind::WatchMe);

        let schedulers =
            [SYS_sched_setaffinity, SYS_sched_setscheduler, SYS_sched_setparam, SYS_sched_setattr];
        for call in schedulers.into_iter().chain([SYS_prlimit64, SYS_migrate_pages, SYS_move_pages]) {
            self.add_when(call, When::IsNot(0, 0), Kind::Adjust(0));
        }
        let reaches_others = Kind::Forbidden(Effect::Signal);
        // The first argument says whether the second is a process, a group or a user.
        for (call, one_process) in [(SYS_setpriority, 0), (SYS_ioprio_set, 1)] {
            self.add_when(call, When::IsNot(0, one_process), reaches_others);
            self.add_when(call, When::IsNot(1, 0), Kind::Adjust(1));
        }
        // The owner of a descriptor is sent SIGIO.
        for command in [F_SETOWN as u32, SET_OWNER_EX] {
            self.add_when(SYS_fcntl, When::Is(1, command), reaches_others);
        }
        for request in SET_SOCKET_OWNER {
            self.add_when(SYS_ioctl, When::Is(1, request), reaches_others);
        }
    }

    fn network(&mut self) {
        let network = Kind::Forbidden(Effect::Network);
        self.add(&[SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register], Kind::Opaque);
        self.add(&[SYS_socket], Kind::Socket);
        self.add(&[SYS_connect], Kind::Connect);
        self.add(&[SYS_bind, SYS_listen], network);
        self.add_when(SYS_socketpair, When::IsNot(0, AF_UNIX as u32), network);
        // One end of a datagram pair can send to any address. SOCK_RAW, its alias, shares this bit.
        self.add_when(SYS_socketpair, When::HasAny(1, SOCK_DGRAM as u32), network);
    }

    fn files(&mut self) {
        use Link::{ByFlags, Followed, Kept};
        self.add(&[SYS_openat2, FILE_SETATTR], Kind::Opaque);
        self.open(SYS_openat, 2, path_at(0, Followed));
        self.add(&[SYS_unlinkat, SYS_mknodat], Kind::Write(path_at(0, Kept)));
        self.add(&[SYS_mkdirat], Kind::MakeFolder(path_at(0, Kept)));
        self.add(&[SYS_symlinkat], Kind::Write(path_at(1, Kept)));
        self.add(&[RENAMEAT, SYS_renameat2, SYS_linkat], Kind::Move(path_at(0, Kept), path_at(2, Kept)));

        let open_file = FileArgument { descriptor: Some(0), path: None, link: Followed };
        self.add(&[SYS_fchmod, SYS_fchown, SYS_fsetxattr, SYS_fremovexattr], Kind::Alter(open_file));
        self.add(&[SYS_truncate, SYS_setxattr, SYS_removexattr], Kind::Alter(path(0, Followed)));
        self.add(&[SYS_lsetxattr, SYS_lremovexattr], Kind::Alter(path(0, Kept)));
        self.add(&[SYS_fchmodat], Kind::Alter(path_at(0, Followed)));
        self.add(&[SETXATTRAT, REMOVEXATTRAT], Kind::Alter(path_at(0, ByFlags(2))));
        self.add(&[FCHMODAT2, SYS_utimensat], Kind::Alter(path_at(0, ByFlags(3))));
        self.add(&[SYS_fchownat], Kind::Alter(path_at(0, ByFlags(4))));
        for request in SET_INODE_ATTRIBUTES {
            self.add_when(SYS_ioctl, When::Is(1, request), Kind::Alter(open_file));
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn legacy_calls(&mut self) {
        use Link::{Followed, Kept};
        self.add(&[SYS_fork, SYS_vfork], Kind::Fork);
        self.open(SYS_open, 1, path(0, Followed));
        self.add(&[SYS_creat], Kind::Write(path(0, Followed)));
        self.add(&[SYS_unlink, SYS_rmdir, SYS_mknod], Kind::Write(path(0, Kept)));
        self.add(&[SYS_mkdir], Kind::MakeFolder(path(0, Kept)));
        self.add(&[SYS_symlink], Kind::Write(path(1, Kept)));
        self.add(&[SYS_rename, SYS_link], Kind::Move(path(0, Kept), path(1, Kept)));
        self.add(&[SYS_chmod, SYS_chown, SYS_utime, SYS_utimes], Kind::Alter(path(0, Followed)));
        self.add(&[SYS_lchown], Kind::Alter(path(0, Kept)));
        self.add(&[SYS_futimesat], Kind::Alter(path_at(0, Followed)));
        self.add(&[SYS_iopl, SYS_ioperm], Kind::Forbidden(Effect::Privileged));
    }

    /// Most of these also need a capability that the child has lost. Listing them gets them reported.
    fn administration(&mut self) {
        let privileged = Kind::Forbidden(Effect::Privileged);
        let groups: [&[c_long]; 11] = [
            &[SYS_setsid, SYS_setpgid, SYS_unshare, SYS_setns],
            &[SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd, SYS_process_madvise],
            &[SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_mount_setattr, SYS_move_mount],
            &[SYS_open_tree, OPEN_TREE_ATTR, SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick],
            &[SYS_open_by_handle_at, SYS_swapon, SYS_swapoff, SYS_quotactl, SYS_acct, SYS_fanotify_init],
            &[SYS_reboot, SYS_kexec_load, SYS_init_module, SYS_finit_module, SYS_delete_module],
            &[SYS_settimeofday, SYS_clock_settime, SYS_sethostname, SYS_setdomainname, SYS_vhangup],
            &[SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_syslog],
            // Keys, queues, semaphores and shared segments outlive their maker.
            &[SYS_add_key, SYS_request_key, SYS_keyctl, SYS_mq_open, SYS_mq_unlink],
            &[SYS_shmget, SYS_shmat, SYS_shmctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl],
            &[SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl],
        ];
        self.add(&groups.concat(), privileged);
        for types_into_terminal in [TIOCSTI, TIOCLINUX] {
            self.add_when(SYS_ioctl, When::Is(1, types_into_terminal as u32), privileged);
        }
    }
}

#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = SYS_renameat;
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;
