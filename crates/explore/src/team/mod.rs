//! Several workers on one file, each with an executor and a solver of its own.
//!
//! The lead is the search that would have run alone: it guesses types, decides when a target stops, and makes the
//! suite. Helpers solve and mutate. A target's tree is shared out by [loans](crate::Loan) of subtrees, so no path is
//! solved for twice. A case that is new to one worker is run by all, and so the lead has seen all that it reports.

mod board;
mod confer;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pathcomb_model::{Executor, Program};
use pathcomb_solver::Solver;

use self::board::Board;
pub(crate) use self::confer::Seat;
use crate::search::Search;
use crate::{Error, Options};

/// Where the workers on one file meet. Give it to the lead as [`Options::team`].
pub struct Team {
    program: Program,
    options: Options,
    board: Mutex<Board>,
}

impl Team {
    /// Both are the lead's. What a team finds depends on the clock, so it is not for a budget of runs.
    pub fn new(program: &Program, options: &Options) -> Arc<Team> {
        let options =
            Options { team: None, subtrees: None, on_progress: None, draws_trees: false, ..options.clone() };
        let board = Mutex::new(Board::new(program.targets.len()));
        Arc::new(Team { program: program.clone(), options, board })
    }

    /// Whether the lead's search has ended.
    pub fn is_over(&self) -> bool {
        self.board().is_over
    }

    /// Works for the lead until its search ends. The executor must run the same program.
    pub fn help(&self, executor: &mut dyn Executor, solver: &mut Solver) -> Result<(), Error> {
        let seat = Seat::helper(self);
        let options =
            Options { seed: self.options.seed.wrapping_add(seat.number() << 32), ..self.options.clone() };
        let mut search = Search::new(&self.program, executor, solver, &options);
        search.seat = Some(seat);
        search.set_deadline(options.deadline);
        search.help()
    }

    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
