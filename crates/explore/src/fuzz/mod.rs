//! The mutator: random cases, and random edits of those that reached something new.

mod generate;
mod leaves;
mod mishaps;
mod mutate;
mod operands;
mod sequences;
mod strings;
mod theme;

pub(crate) use generate::{Generator, Literals};
pub(crate) use mutate::mutate;

use fastrand::Rng;

/// True with this probability.
pub(crate) fn chance(rng: &mut Rng, probability: f32) -> bool {
    rng.f32() < probability
}
