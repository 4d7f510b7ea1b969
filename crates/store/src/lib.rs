//! Cases kept between commands, so that a search starts where the last one ended.
//!
//! A [`Store`] is a folder with one file of [`Entry`]s for each source file. It is a cache: nothing that goes wrong
//! with it is more than a [`Trouble`] to mention, and nothing in it is trusted.

mod entry;
mod folder;
pub mod format;
mod merge;

pub use entry::Entry;
pub use folder::{Store, Trouble};
