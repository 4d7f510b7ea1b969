//! Cases as the engine edits them: their shapes, their parts, and their variables.

mod conform;
mod fit;
mod layout;
mod references;
mod sequence;
mod simplest;
mod size;
mod space;
mod surroundings;
mod variables;

pub(crate) use layout::{Layout, Position};
pub(crate) use sequence::Insertion;
pub(crate) use simplest::{Builder, advance, fresh_call_id};
pub(crate) use size::size;
pub(crate) use space::{LOOSE, Space};
pub(crate) use variables::{apply, assignment, picks};
