//! The commands, one a file.

mod completions;
mod doctor;
mod list;
mod merge;
mod replay;
mod rerun;
mod search;

pub use completions::completions;
pub use doctor::doctor;
pub use list::list;
pub use merge::merge;
pub use replay::replay;
pub use search::{Task, options, search};
