//! Ways to answer without the SMT solver.

pub mod bounds;
mod float_span;
pub mod intervals;
mod invert;
pub mod numerals;
pub mod orders;
pub mod propagation;
pub mod sampling;
pub mod search;
