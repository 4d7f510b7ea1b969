//! The smallest case for each suspected bug.

use std::rc::Rc;
use std::time::Instant;

use pathcomb_model::{Case, FindingKind, Value};

use super::shrink::fair_share;
use crate::Error;
use crate::run::{Place, Run};
use crate::search::{MAX_BUDGET, Search};

/// The budget under which a loop that may not end is shrunk.
const HANG_BUDGET: u64 = 3_000;

impl Search<'_> {
    /// One run for each kind and place, in the order of the files and lines.
    pub fn suspects(&mut self, shrinking_ends: Option<Instant>) -> Result<Vec<Rc<Run>>, Error> {
        let mut found: Vec<Rc<Run>> = Vec::new();
        for (done, ((place, _), runs)) in self.ledger.suspects.clone().into_iter().enumerate() {
            let until = fair_share(shrinking_ends, 2 * (self.ledger.suspects.len() - done));
            let suspect = if runs.iter().all(|run| run.has_overrun()) {
                self.hang(runs, place, until)?
            } else {
                self.failure(runs, until)?
            };
            // Two guesses at one type fail at the same line in two ways, and that is one bug.
            let is_repeat = |run: &Rc<Run>| {
                let is_here =
                    |other: &Rc<Run>| other.suspicion(&self.space).is_some_and(|(_, at)| at == place);
                run.guesses.is_any() && found.last().is_some_and(is_here)
            };
            let suspect = suspect.filter(|run| !is_repeat(run));
            found.extend(suspect);
        }
        Ok(found)
    }

    fn failure(&mut self, runs: Vec<Rc<Run>>, until: Option<Instant>) -> Result<Option<Rc<Run>>, Error> {
        let Some(run) = runs.into_iter().next() else { return Ok(None) };
        let (suspicion, watch) = (run.suspicion(&self.space), self.watch_for(&run));
        self.shrink(run, &watch, until, &mut |search, run| Ok(run.suspicion(&search.space) == suspicion))
            .map(Some)
    }

    /// A loop that merely runs long shrinks to an input that only just overruns a small budget, and then ends
    /// well within a large one. A loop that never ends overruns both.
    fn hang(
        &mut self,
        runs: Vec<Rc<Run>>,
        place: Place,
        until: Option<Instant>,
    ) -> Result<Option<Rc<Run>>, Error> {
        for run in runs {
            let watch = self.space.watch(self.space.paced(HANG_BUDGET));
            let shrunk = self
                .shrink(run, &watch, until, &mut |search, run| Ok(run.suspicion(&search.space).is_some()))?;
            if self.has_passed(until) && has_large_number(&shrunk.case) {
                continue;
            }
            let watch = self.space.watch(self.space.paced(MAX_BUDGET / 16));
            let longer = self.probe(shrunk.target, vec![shrunk.case.clone()], &watch)?.pop();
            if let Some(longer) =
                longer.filter(|run| run.suspicion(&self.space) == Some((FindingKind::Hang, place)))
            {
                // With more steps the front end may have proved it.
                return Ok(Some(if longer.has_overrun() { shrunk } else { Rc::new(longer) }));
            }
        }
        Ok(None)
    }
}

/// Whether an input that there was no time to shrink could by itself make a loop run long.
fn has_large_number(case: &Case) -> bool {
    let mut is_large = false;
    case.visit(|_, value| {
        is_large |= matches!(value, Value::Int(number) if number.bits() > 4)
            || matches!(value, Value::Float(_))
            || value.length() > Some(8);
    });
    is_large
}
