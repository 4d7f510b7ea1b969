//! The meaning of a state machine that is written as a table.

use crate::automaton::{Halt, Letter, Machine};
use crate::formula::{NodeId, Syntax};

pub(crate) struct Table<'a> {
    pub syntax: &'a Syntax,
    pub start: usize,
    /// For each state, its events and the states that they lead to. The first that fits counts.
    pub rows: Vec<Vec<(NodeId, usize)>>,
}

impl Machine for Table<'_> {
    type State = usize;

    fn start(&self) -> usize {
        self.start
    }

    fn step(&self, state: &usize, letter: &mut Letter) -> Result<Option<usize>, Halt> {
        for &(event, next) in &self.rows[*state] {
            if letter.meets(self.syntax, event)? {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }
}
