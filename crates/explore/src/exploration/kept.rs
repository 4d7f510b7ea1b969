//! The cases that are worth keeping for another search.

use std::rc::Rc;

use pathcomb_model::{Case, Point};
use rustc_hash::FxHashSet;

use crate::run::{Quality, Run};
use crate::search::Search;

impl Search<'_> {
    /// Gives the cases so far to the keeper, so that they outlast a search that is killed. None is shrunk yet.
    pub(crate) fn hand_over_cases(&self) {
        let Some(keeper) = &self.options.on_kept else { return };
        let suspicion = |run: &Run| run.suspicion(&self.space).filter(|_| !run.has_overrun());
        let suspects: Vec<&Rc<Run>> = (self.ledger.suspects.values())
            .filter_map(|runs| runs.iter().find(|run| suspicion(run).is_some()))
            .collect();
        let with_bug = |(target, case): (usize, Case)| {
            let bug = suspects.iter().find(|run| run.case == case).and_then(|run| suspicion(run));
            (target, case, bug.map(|(kind, (_, line))| (kind, line)))
        };
        keeper(&cases(self, suspects.iter().copied()).into_iter().map(with_bug).collect::<Vec<_>>());
    }
}

/// The `shrunk` runs, then the best for each point that those do not reach.
pub(super) fn cases<'r>(
    search: &'r Search<'_>,
    shrunk: impl Iterator<Item = &'r Rc<Run>>,
) -> Vec<(usize, Case)> {
    let space = &search.space;
    let best = (0..2 * space.program.sites.len()).filter_map(|point| search.ledger.best(Point::at(point)));
    let mut reached: FxHashSet<(Point, bool)> = FxHashSet::default();
    let mut kept: Vec<(usize, Case)> = Vec::new();
    for (run, is_wanted) in shrunk.map(|run| (run, true)).chain(best.map(|run| (run, false))) {
        // The types in a seed count as named by the code, so no doubtful guess may come back as one.
        let is_sound =
            run.quality() <= Quality::Bug && !run.guesses.is_ill_typed && run.guesses.doubts(space) == 0;
        if is_sound || is_wanted && run.suspicion(space).is_some() {
            let before = reached.len();
            reached.extend(run.hits.iter().map(|hit| (hit.point, run.quality() == Quality::Clean)));
            if reached.len() > before || is_wanted && kept.iter().all(|(_, case)| *case != run.case) {
                kept.push((run.target, run.case.clone()));
            }
        }
    }
    kept
}
