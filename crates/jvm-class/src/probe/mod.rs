//! Sites, and the probes that report them.
//!
//! A probe is a call of a static method of the runtime's `pathcomb.Probe`. It has no jump and leaves the stack as the
//! original code would, so a method's stack map frames only have to move.

mod assemble;
mod emit;
mod frames;
mod idioms;
mod outline;
mod prober;
mod probes;
mod references;
mod sites;
mod watch;

pub use outline::Outline;
pub use prober::{Followed, Prober};
pub use sites::{Arm, Mark, Marks};
pub use watch::{Place, Watchlist};
