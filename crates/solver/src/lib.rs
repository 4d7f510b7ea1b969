//! A chain of cheap answers in front of an SMT solver.
//!
//! [`Solver::solve`] goes down this list until something answers:
//!
//! 1. Conjunctions are split, duplicates dropped, and a condition beside its negation is unsat.
//! 2. The query is sliced to what shares variables with the conditions that the parent's values break.
//!    A long slice over machine integers is first tried with only the conditions nearest to those.
//! 3. Intervals decide conditions that each compare one term with constants, or depend on one byte.
//! 4. The counterexample cache knows unsat subsets, sat supersets, and models of subsets to try.
//! 5. Orders such as `a < b + 2` are decided as a graph, and a short local search edits the parent's values.
//!    A number that is parsed from a text is written out there.
//! 6. The SMT solver, in a process that can be killed, gets one or more encodings of the slice.
//!
//! Every model is checked by evaluation and then shrunk, so that it reads well in a test.

mod atoms;
mod cache;
mod circuit;
mod conditions;
mod encode;
mod fast;
mod features;
mod memory;
mod plan;
mod preimage;
#[cfg(test)]
mod properties;
mod query;
mod ranges;
mod shrink;
mod simplicity;
mod slice;
mod smt;
mod solver;
mod tables;
mod task;
mod value;
mod variables;

pub use memory::Memory;
pub use query::{Answer, Counters, Effort, Query, Reason, SolverError};
pub use smt::Program;
pub use solver::Solver;

/// The release of Z3 that ships with pathcomb.
pub const Z3_VERSION: &str = "5.5";
