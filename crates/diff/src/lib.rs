//! Two versions of a file as one front end. It knows no language.
//!
//! A [`Pair`] runs each case in both versions, on the same variables. Its path is the new version's, then the old
//! one's, then a check that both ended alike. The engine aims at that check as at any other.

mod compare;
mod join;
mod pair;
mod plan;

pub use pair::{Pair, Remarks};
