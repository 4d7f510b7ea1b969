//! What the kernel offers, and spawning under it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{fmt, io, thread};

use crate::bpf::Filter;
use crate::confine::Restrictions;
use crate::{Child, Policy, launch};

/// Why a child could not be run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel lacks something that confinement needs.
    #[error(
        "this kernel cannot confine the code under test: {0}. Pass --no-sandbox to run it with your own \
         rights, free to change your files"
    )]
    Unsupported(&'static str),
    /// The scratch folder is missing or cannot be made.
    #[error("cannot use {} for scratch files: {cause}", path.display())]
    Scratch {
        /// The folder.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The program could not be started or waited for.
    #[error("cannot run {}: {cause}", program.display())]
    Spawn {
        /// The program, as the command names it.
        program: OsString,
        /// What went wrong.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn spawning(command: &Command) -> impl FnOnce(io::Error) -> Self + use<> {
        let program = command.get_program().to_owned();
        |cause| Self::Spawn { program, cause }
    }
}

/// The means of confinement that this kernel offers. Displays as one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Support {
    /// The version of Landlock, if it is enabled.
    pub landlock_abi: Option<u32>,
    /// Whether seccomp filters can be installed.
    pub seccomp: bool,
    /// Whether a filter can pass calls to us for judgement. Some container runtimes have taken the one
    /// place for that. Without it, refused writes go unreported, root has no limit on processes, and
    /// modes and times cannot be changed even in the scratch folder.
    pub monitor: bool,
}

impl Support {
    /// Asks the kernel, once for the whole process.
    pub fn probe() -> Self {
        static SUPPORT: LazyLock<Support> = LazyLock::new(|| Support {
            landlock_abi: landlock_abi(),
            seccomp: on_spare_thread(|| Filter::new([]).install(0).is_ok()),
            monitor: can_resume_calls() && on_spare_thread(can_listen),
        });
        *SUPPORT
    }

    /// What keeps this kernel from confining a child, if anything.
    pub fn missing(&self) -> Option<&'static str> {
        match (self.landlock_abi, self.seccomp) {
            (None, _) => {
                Some("Landlock is not available (it needs Linux 5.13 or later, with Landlock enabled)")
            }
            (_, false) => Some("seccomp filters are not available"),
            _ => None,
        }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.landlock_abi {
            Some(abi) => write!(f, "Landlock ABI {abi}, ")?,
            None => f.write_str("no Landlock, ")?,
        }
        f.write_str(match (self.seccomp, self.monitor) {
            (true, true) => "seccomp with notifications",
            (true, false) => "seccomp without notifications",
            (false, _) => "no seccomp",
        })
    }
}

fn landlock_abi() -> Option<u32> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and makes no descriptor.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    u32::try_from(abi).ok()
}

/// A filter binds only the thread that installs it.
fn on_spare_thread(probe: fn() -> bool) -> bool {
    thread::Builder::new().spawn(probe).is_ok_and(|thread| thread.join().unwrap_or(false))
}

fn can_listen() -> bool {
    // SAFETY: the listener is ours, and is not used again.
    Filter::new([]).install_with_listener().is_ok_and(|listener| unsafe { libc::close(listener) } == 0)
}

/// Letting a judged call go ahead came with Linux 5.5, later than listeners, and has no probe of its own.
fn can_resume_calls() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let mut numbers =
        release.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0u32));
    (numbers.next(), numbers.next()) >= (Some(5), Some(5))
}

/// Starts children that can read everything but change nothing outside their scratch folder.
#[derive(Clone, Debug)]
pub struct Sandbox {
    support: Support,
    confined: bool,
}

impl Sandbox {
    /// A confining sandbox, or [`Error::Unsupported`] if this kernel cannot provide one.
    pub fn new() -> Result<Self, Error> {
        Self::with_support(Support::probe())
    }

    /// Like [`Sandbox::new`], but uses only the given part of what [`Support::probe`] found.
    pub fn with_support(support: Support) -> Result<Self, Error> {
        support.missing().map_or(Ok(Self { support, confined: true }), |what| Err(Error::Unsupported(what)))
    }

    /// For `--no-sandbox`: children keep our rights. Limits, clean-up and the report of effects remain.
    pub fn unconfined() -> Self {
        Self { support: Support::probe(), confined: false }
    }

    /// Whether children are confined, and not merely limited.
    pub fn is_confined(&self) -> bool {
        self.confined
    }

    /// What the kernel offers.
    pub fn support(&self) -> Support {
        self.support
    }

    /// Starts `command` under `policy`. Arguments, environment and standard streams are the command's,
    /// except that a terminal as standard input is replaced by `/dev/null`.
    pub fn spawn(&self, mut command: Command, policy: Policy) -> Result<Child, Error> {
        let Policy { scratch, limits, descriptors } = policy;
        let scratch = scratch.canonicalize().map_err(|cause| Error::Scratch { path: scratch, cause })?;
        if command.get_current_dir().is_none() {
            command.current_dir(&scratch);
        }
        if !command.get_envs().any(|(name, _)| name == "TMPDIR") {
            command.env("TMPDIR", &scratch);
        }
        let failed = Error::spawning(&command);
        Restrictions::prepare(self, &scratch, limits)
            .and_then(|(restrictions, monitor)| {
                launch::launch(command, descriptors, Some(restrictions), monitor)
            })
            .map_err(failed)
    }
}
