//! Regular expressions with the priorities of a backtracking matcher.
//!
//! A [`Pattern`] compiles to an automaton. Going backwards over a text gives, for each state and position, the
//! condition that a match can be finished from there. Going forwards, and taking at each fork the preferred way
//! that can be finished, then follows the very path that a backtracking matcher would end on.

mod compile;
mod matching;
mod pattern;

pub use compile::{Regex, TooLarge};
pub use matching::{Anchoring, Group, Matching};
pub use pattern::{Anchor, Look, Pattern};
