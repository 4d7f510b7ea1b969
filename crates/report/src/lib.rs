//! Reports derived from a result.

mod dot;
mod finding;
mod fingerprint;
pub mod json;
mod paths;
mod summary;
pub mod terminal;
mod text;

pub use dot::dot;
pub use fingerprint::fingerprints;
pub use text::printable;
