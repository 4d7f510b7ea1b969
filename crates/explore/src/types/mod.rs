//! The search for unknown types, by the delayed forks of the USVM thesis.
//!
//! A scout stands in for the value and reports what is done to it. The reports add up to a [`Protocol`], types are
//! ranked against it, and only then does the search fork on the type.

mod forks;
mod protocol;
mod rank;
mod slot;
mod typing;

pub(crate) use forks::{DelayedFork, Forks, send_scouts};
pub(crate) use protocol::Protocol;
pub(crate) use slot::Slot;
pub(crate) use typing::{Guesses, Typing};
