//! When a target, or the whole search, is done.

use std::collections::BTreeSet;

use pathcomb_model::{FindingKind, Stop};

use super::Search;
use super::target::TargetSearch;
use crate::Job;
use crate::ledger::Goal;
use crate::symbolic::{Attempt, Gap};

/// How long a target may go without a gain, in seconds, by what it has left.
mod patience {
    /// Nothing but boundary values.
    pub const POLISH: f64 = 0.01;
    /// Outcomes of conditions, or code that no input of the declared types reaches.
    pub const DETAILS: f64 = 0.15;
    /// Code that only failing runs reach.
    pub const FAILING: f64 = 0.5;
    /// Bugs on paths through covered code.
    pub const BUGS: f64 = 1.5;
    /// The same where finishing the tree would show that there are none.
    pub const PROOF: f64 = 6.0;
    /// Code that the solver has given up on.
    pub const HOPELESS: f64 = 8.0;
}

impl Search<'_> {
    pub(super) fn reason_to_stop_all(&mut self) -> Option<(Stop, &'static str)> {
        let findings =
            self.ledger.suspects.values().filter(|runs| runs.iter().any(|run| !run.has_overrun())).count();
        if (self.options.is_interrupted)() {
            self.has_met_clock = true;
            Some((Stop::Budget, "interrupted"))
        } else if self.is_out_of_time() {
            Some((Stop::Budget, "time"))
        } else if self.options.max_findings.is_some_and(|most| findings >= most) {
            Some((Stop::Budget, "findings"))
        } else if self.options.coverage.is_some_and(|wanted| self.has_covered(wanted)) {
            Some((Stop::Covered, "coverage"))
        } else {
            None
        }
    }

    pub(super) fn stop_all(&mut self, stop: Stop, reason: &str) {
        for index in 0..self.targets.len() {
            if self.targets[index].stop.is_none() {
                self.stop(index, stop, reason);
            }
        }
    }

    /// Stops the target if it has nothing more to gain.
    pub(super) fn review(&mut self, index: usize) {
        let has_run_out = self.has_run_out(index);
        let has_differed = self.has_differed(index);
        let has_test = self.ledger.has(Goal::Return(index));
        let wants_example = self.options.uses_mutator && has_test && !self.ledger.has(Goal::Exercise(index));
        let target = &mut self.targets[index];
        target.take_stock(&self.space.program, &self.ledger);
        let has_tried_all = has_run_out && !target.has_guesses && !target.has_sequences;
        target.is_exhausted |= has_tried_all && target.symbolic.gaps().is_empty();
        let (left, efforts) = (&target.left, &target.efforts);
        let has_oracle = self.space.program.targets[index].has_oracle;
        let traits = &self.space.program.traits;
        let can_prune = traits.can_prune;
        let compares = self.space.program.old_sites.is_some();
        let is_unfinished = left.unreached > 0 || has_oracle;
        let patience = match self.options.job {
            Job::Cover if target.is_exhausted && left.unreached == 0 && wants_example => patience::POLISH,
            _ if has_differed => patience::DETAILS,
            _ if target.is_exhausted
                && (left.unreached == 0 || has_oracle || !traits.doubts_declarations) =>
            {
                0.0
            }
            _ if target.is_exhausted => patience::DETAILS,
            _ if has_oracle && has_run_out && left.unreached == 0 => patience::DETAILS,
            _ if is_unfinished && has_run_out => patience::HOPELESS,
            _ if is_unfinished => f64::INFINITY,
            // A difference may hide wherever the solver could not look.
            Job::Check if compares => patience::PROOF,
            Job::Check if has_tried_all => patience::FAILING,
            Job::Check if can_prune => patience::PROOF.max(4.0 * (efforts.total - efforts.stalled)),
            Job::Check => patience::BUGS.max(4.0 * (efforts.total - efforts.stalled)),
            Job::Cover if left.failing > 0 || !has_test => patience::FAILING,
            Job::Cover if !left.points.is_empty() => patience::DETAILS,
            Job::Cover => patience::POLISH,
        };
        let mut is_over = target.has_started && efforts.stalled >= patience;
        if can_prune && self.options.job == Job::Check && !has_run_out && efforts.stalled >= patience / 2.0 {
            // A tree that is shrinking is worth finishing.
            let open = target.symbolic.open() + target.help.open;
            if open < *target.open_before.get_or_insert(open) && is_over {
                (target.efforts.stalled, target.open_before, is_over) = (0.0, None, false);
            }
        } else {
            target.open_before = None;
        }
        if target.is_idle || is_over {
            self.stop(index, if is_unfinished { Stop::Bounded } else { Stop::Covered }, "");
        } else if self.options.runs.is_some_and(|most| target.tally.runs >= most) {
            self.stop(index, Stop::Budget, "runs");
        }
    }

    /// Whether a difference has been found that what is known of the types still bears out.
    fn has_differed(&self, index: usize) -> bool {
        let place = (0, self.space.program.targets[index].line);
        self.ledger.suspects.get(&(place, FindingKind::Difference)).into_iter().flatten().any(|run| {
            run.reassess(&self.space);
            run.suspicion(&self.space).is_some()
        })
    }

    /// Whether the symbolic search has nothing left to try.
    pub(super) fn has_run_out(&self, index: usize) -> bool {
        let target = &self.targets[index];
        let is_waiting =
            !target.seeds.is_empty() || !target.extensions.is_empty() || target.to_extend.best().is_some();
        let is_shared = !target.borrowed.is_empty() || target.help.open > 0;
        let has_queries = target.symbolic.has_quick_work() || target.symbolic.has_slow_work() || is_shared;
        self.options.uses_solver && self.has_begun(index) && !is_waiting && !has_queries
    }

    /// Whether its tree has had a start. The runs that enter given subtrees are not counted.
    fn has_begun(&self, index: usize) -> bool {
        self.targets[index].tally.traced_runs > 0 || self.options.subtrees.is_some()
    }

    fn stop(&mut self, index: usize, stop: Stop, reason: &str) {
        let has_begun = self.has_begun(index);
        let has_run_out = self.has_run_out(index);
        let target = &mut self.targets[index];
        target.stop = Some(if target.is_exhausted {
            (Stop::Exhausted, Vec::new())
        } else if stop == Stop::Bounded || has_run_out {
            let mut reasons: Vec<String> =
                target.symbolic.gaps().iter().flat_map(|&gap| explain(gap, target)).collect();
            reasons.extend(
                target.has_guesses.then(|| "some inputs had guessed types or were stand-ins".to_owned()),
            );
            reasons
                .extend(target.has_sequences.then(|| "only some sequences of calls were tried".to_owned()));
            (Stop::Bounded, reasons)
        } else {
            (stop, (!reason.is_empty()).then(|| reason.to_owned()).into_iter().collect())
        });
        // Guessed types are numbered by the search that guessed them, so their cases mean nothing to another.
        if self.options.remainder_size > 0 && !target.has_guesses && !target.scouting.has_loosened {
            target.remainder = target.symbolic.remainder(self.options.remainder_size);
            target.remainder.loans.extend(target.borrowed.drain(..).filter_map(Attempt::into_loan));
            target.remainder.is_whole &= has_begun && !target.has_sequences && target.help.open == 0;
        }
        target.symbolic.release(&self.space);
    }
}

/// Names what was blocked or had no model, so that the user can supply it.
fn explain(gap: Gap, target: &TargetSearch) -> Vec<String> {
    const MOST_OPERATIONS: usize = 8;
    match gap {
        Gap::Blocked if !target.blocked_effects.is_empty() => {
            target.blocked_effects.iter().map(|effect| format!("a run {effect}")).collect()
        }
        Gap::Concretised if !target.losses.is_empty() => {
            let operations: BTreeSet<&String> = target.losses.iter().map(|loss| &loss.operation).collect();
            operations.iter().take(MOST_OPERATIONS).map(|operation| format!("{gap}: {operation}")).collect()
        }
        _ => vec![gap.to_string()],
    }
}
