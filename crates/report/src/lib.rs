//! Reports derived from a result.

mod dot;
mod finding;
pub mod json;
mod summary;
pub mod terminal;
mod text;

pub use dot::dot;
pub use text::printable;
