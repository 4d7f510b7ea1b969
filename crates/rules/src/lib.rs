//! Interface rules, compiled to monitors.
//!
//! [`Rules::parse`] turns each regular expression, temporal formula or table of a rule file into a deterministic
//! automaton. A front end learns from [`Watched`] which calls to report as [`Event`](pathcomb_model::Event)s, and
//! hands those to [`Monitors`], as they happen or after the run.

mod automaton;
mod condition;
mod error;
mod evaluate;
mod file;
mod formula;
mod monitor;
mod names;
mod pattern;
mod replay;
mod rule;
mod table;
mod temporal;
mod token;
mod watched;

pub use error::{RuleError, suggestion};
pub use evaluate::Division;
pub use monitor::{Monitors, Taken, Verdict};
pub use replay::{Breach, Recorded};
pub use rule::{Rule, Rules};
pub use watched::{Access, Moment, Reading, Root, Watched, WatchedMethod};
