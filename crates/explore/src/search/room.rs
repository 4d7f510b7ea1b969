//! Keeps the trees and the corpora of all targets within one worker's share of memory.
//!
//! Sizes are reckoned from counts, and not asked of the allocator, so that a budget of runs gives the same result
//! whatever else the process does.

use super::Search;
use crate::corpus::Novelty;
use crate::run::Quality;

/// The indices of a target's footprints.
const TREE: usize = 0;
const CORPUS: usize = 1;

impl Search<'_> {
    /// Takes note of a target's growth. Past the limits, the largest corpus is halved, and the largest tree starts
    /// anew from its target's corpus.
    pub(super) fn make_room(&mut self, index: usize) {
        self.weigh(index);
        if let Some(largest) = self.largest_past(CORPUS, self.options.room / 2) {
            let target = &mut self.targets[largest];
            target.corpus.halve(&self.ledger);
            target.to_trace.keep_within(&target.corpus);
            target.to_extend.keep_within(&target.corpus);
            self.weigh(largest);
        }
        if let Some(largest) = self.largest_past(TREE, self.options.room) {
            let traces_finds = self.options.uses_solver && !self.is_confined();
            let target = &mut self.targets[largest];
            target.symbolic.start_anew(self.options);
            let usable = target.corpus.runs.iter().filter(|run| run.quality() != Quality::Unusable);
            usable.filter(|_| traces_finds).for_each(|run| target.to_trace.push(Novelty::Nearer, run));
            self.weigh(largest);
        }
    }

    /// The target with the largest part of one kind, if those of all targets together are past the limit.
    fn largest_past(&mut self, part: usize, limit: usize) -> Option<usize> {
        // Targets that have stopped since they were weighed have freed their trees.
        if self.footprints[part] > limit {
            (0..self.targets.len()).for_each(|index| self.weigh(index));
        }
        let crowded = (self.footprints[part] > limit).then_some(0..self.targets.len())?;
        crowded.max_by_key(|&index| self.targets[index].footprints[part])
    }

    fn weigh(&mut self, index: usize) {
        let target = &mut self.targets[index];
        for (part, bytes) in [(TREE, target.symbolic.footprint()), (CORPUS, target.corpus.footprint)] {
            self.footprints[part] += bytes;
            self.footprints[part] -= std::mem::replace(&mut target.footprints[part], bytes);
        }
    }
}
