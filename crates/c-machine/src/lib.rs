//! The interpreter for C, with its models of libc.
//!
//! A [`Machine`] runs [`Code`](pathcomb_c_code::Code) on concrete values, and where it is asked to, carries a term
//! beside each value that depends on an input. Whoever drives it, be that a front end that builds arguments or the
//! model of a library function, keeps to three rules, on which pruning, snapshots and the execution tree rely:
//!
//! 1. All state is in the machine's memory. [`Machine::scratch`] gives a model some of its own. Only the monitors of
//!    interface rules are beside it.
//! 2. What it does next depends only on terms and on values that have none. It learns anything else by
//!    [`Machine::branch`], [`Machine::settle`] or [`Machine::concretise`], which go on the path.
//! 3. With and without terms, it computes the same concrete values.

mod calls;
mod coverage;
mod decisions;
mod facts;
mod floats;
mod foreign;
mod guesses;
mod hang;
mod inputs;
mod integers;
mod interpret;
mod libc;
mod look;
mod machine;
mod memory;
mod record;
mod rules;
mod snapshot;
mod sources;
mod surroundings;
mod terms;
mod transcript;
mod value;

pub use foreign::{Foreign, ForeignArgument, ForeignCall, ForeignResult};
pub use libc::is_modelled;
pub use look::{Bits, Characters};
pub use machine::{Flow, Halt, Machine, Request, Settings, StandIn};
pub use memory::{Scan, Units};
pub use pathcomb_theory::word::{Sign, Word};
pub use rules::{Handle, Hook, Leaf, MAX_PROBED_TEXT, Probe, Sighting, Start, Watchlist};
pub use sources::{Form, Source};
pub use surroundings::Surroundings;
pub use transcript::{FIRST_SOCKET, Fault, GivenStream, Transcript};
pub use value::Val;
