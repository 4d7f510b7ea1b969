//! What one child is given and allowed.

use std::os::fd::{OwnedFd, RawFd};
use std::path::PathBuf;

/// Caps on what a child and its descendants may use. `None` leaves a resource uncapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of address space for each process. Sanitizers and the JVM reserve far more than
    /// they use, so they need `None`.
    pub address_space: Option<u64>,
    /// Processes alive at once, the child included.
    pub processes: Option<u32>,
    /// Threads alive at once, over all of the processes.
    pub threads: Option<u32>,
    /// Bytes in any one file, redirected output included.
    pub file_size: Option<u64>,
}

impl Default for Limits {
    /// 4 GiB of address space, 32 processes, 1024 threads and files of 64 MiB.
    fn default() -> Self {
        Self {
            address_space: Some(4 << 30),
            processes: Some(32),
            threads: Some(1024),
            file_size: Some(64 << 20),
        }
    }
}

/// The folder, limits and descriptors of one child.
#[derive(Debug)]
pub struct Policy {
    pub(crate) scratch: PathBuf,
    pub(crate) limits: Limits,
    pub(crate) descriptors: Vec<(RawFd, OwnedFd)>,
}

impl Policy {
    /// Lets the child write beneath `scratch` alone, under the default limits. Unless the command
    /// says otherwise, `scratch` is also its working folder and its `TMPDIR`.
    pub fn new(scratch: impl Into<PathBuf>) -> Self {
        Self { scratch: scratch.into(), limits: Limits::default(), descriptors: Vec::new() }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Hands `fd` to the child as descriptor `number`, from 3 to 63. Spawning closes our copy.
    #[must_use]
    pub fn inherit(mut self, number: RawFd, fd: impl Into<OwnedFd>) -> Self {
        self.descriptors.push((number, fd.into()));
        self
    }
}
