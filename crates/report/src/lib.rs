//! Reports derived from a result.

mod comparison;
mod coverage;
mod dot;
mod finding;
mod fingerprint;
mod flow;
pub mod html;
pub mod json;
pub mod lcov;
mod paths;
pub mod sarif;
pub mod sources;
mod style;
mod summary;
pub mod terminal;
mod text;
mod words;

pub use dot::dot;
pub use fingerprint::fingerprints;
pub use text::printable;

/// The release that a report names as its maker.
const VERSION: &str = env!("CARGO_PKG_VERSION");
