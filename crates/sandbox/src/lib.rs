//! Child processes under limits, on Linux (x86-64 and AArch64).
//!
//! [`Sandbox::spawn`] starts untrusted code under a [`Policy`]; [`spawn_supervised`] starts a trusted
//! program. Either way the result is a [`Child`] whose descendants all end with it, and with us.
//!
//! ```no_run
//! use pathcomb_sandbox::{Channel, Policy, Sandbox, Scratch};
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let sandbox = Sandbox::new()?;
//! let scratch = Scratch::new()?;
//! let (mut channel, theirs) = Channel::pair()?;
//! let policy = Policy::new(scratch.path()).inherit(3, theirs);
//! let child = sandbox.spawn(std::process::Command::new("worker"), policy)?;
//! channel.send(b"request")?;
//! let reply = channel.receive(None)?;
//! # Ok(()) }
//! ```

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("pathcomb runs on Linux, on x86-64 and AArch64");

mod bpf;
pub mod bundled;
mod capture;
mod channel;
mod child;
mod confine;
mod effect;
pub mod interrupt;
mod keeper;
mod launch;
mod monitor;
mod policy;
mod procfs;
mod sandbox;
mod scratch;
mod shed;
mod sys;
mod syscalls;
mod watch;

pub use capture::{Captured, Output, run_supervised};
pub use channel::{Channel, ChannelError};
pub use child::Child;
pub use effect::{Effect, Effects};
pub use launch::spawn_supervised;
pub use policy::{Limits, Policy};
pub use sandbox::{Error, Sandbox, Support};
pub use scratch::Scratch;
pub use watch::{die_with_parent, take_effects, watch_effects};
