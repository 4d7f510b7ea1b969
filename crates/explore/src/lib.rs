//! The search: execution tree, strategies, type search, mutation and shrinking. It knows no language.
//!
//! [`explore`] takes one file's [`Program`](pathcomb_model::Program) and something that runs its cases. It shares
//! the budget among the targets that still gain, then shrinks what it found into suspects and a suite.

mod corpus;
mod exploration;
mod fuzz;
mod inputs;
mod ledger;
mod options;
mod prune;
mod reach;
mod run;
mod search;
mod suite;
mod symbolic;
mod team;
mod types;

pub use exploration::{Exploration, explore};
pub use options::{Bounds, Job, Keeper, Options, Pruning, Strategy};
pub use symbolic::{Loan, Remainder};
pub use team::Team;

/// Why a search could not go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    FrontEnd(#[from] pathcomb_model::FrontEndError),
    #[error(transparent)]
    Solver(#[from] pathcomb_solver::SolverError),
    #[error("a run's trace is damaged: {0}")]
    DamagedTrace(String),
}
