//! Adds cases on which a wrong operator shows.
//!
//! The smallest case that covers `a + b` is `0 + 0`, which says nothing about the sum. So each operator and condition
//! is sabotaged in turn, and if no test's outcome changes, a case is sought whose outcome does.

use std::rc::Rc;

use pathcomb_model::{Case, SiteId, SiteKind, Watch};

use super::select::{Member, Wanted};
use super::shrink::fair_share;
use crate::Error;
use crate::fuzz::{Generator, mutate};
use crate::inputs::size;
use crate::ledger::Goal;
use crate::run::{Quality, Run};
use crate::search::Search;
use crate::types::Typing;

/// Rounds in which every site that no test notices gets another batch of candidates.
const ROUNDS: usize = 6;
const CANDIDATES: usize = 16;

/// A case that may depend on a site.
#[derive(PartialEq)]
struct Candidate {
    target: usize,
    case: Case,
    likely_cost: u64,
}

impl Candidate {
    fn of(run: &Run) -> Candidate {
        Candidate { target: run.target, case: run.case.clone(), likely_cost: run.cost }
    }
}

impl Search<'_> {
    pub(super) fn add_sensitive(&mut self, members: &mut Vec<Member>, wanted: &Wanted) -> Result<(), Error> {
        let sites = self.space.program.sites.iter().enumerate().filter(|(_, site)| {
            matches!(site.kind, SiteKind::Arithmetic | SiteKind::Comparison | SiteKind::Condition)
                && site.routine.is_some()
        });
        // Each site with the number of members that have been tried on it.
        let mut unnoticed: Vec<(SiteId, usize)> = sites.map(|(index, _)| (SiteId::at(index), 0)).collect();
        let kept = self.targets.iter().flat_map(|target| &target.corpus.runs);
        let known: Vec<Rc<Run>> = kept.filter(|run| self.is_exemplary(run)).cloned().collect();
        for round in 0..=ROUNDS {
            for (site, tried) in std::mem::take(&mut unnoticed) {
                if self.is_out_of_time() {
                    return Ok(());
                }
                let is_noticed = self.credit_members(&mut members[tried..], site)?;
                let found =
                    if is_noticed || round == 0 { None } else { self.find_sensitive(&known, site, round)? };
                if let Some(run) = found {
                    let mut member = wanted.member(&self.space, run);
                    member.goals.insert(Goal::Notice(site));
                    members.push(member);
                } else if !is_noticed {
                    unnoticed.push((site, members.len()));
                }
            }
        }
        Ok(())
    }

    fn is_exemplary(&self, run: &Run) -> bool {
        run.quality() == Quality::Clean
            && run.is_plain()
            && !run.guesses.has_cycle
            && run.guesses.doubts(&self.space) == 0
    }

    /// Gives the goal to the first member that notices the site, if one does.
    fn credit_members(&mut self, members: &mut [Member], site: SiteId) -> Result<bool, Error> {
        let mut reaching: Vec<&mut Member> = members
            .iter_mut()
            .filter(|member| member.run.quality() == Quality::Clean && member.run.reaches(site))
            .collect();
        for batch in reaching.chunks_mut(4) {
            let candidates = batch.iter().map(|member| Candidate::of(&member.run)).collect();
            if let Some((index, _)) = self.noticing(candidates, site)?.first() {
                batch[*index].goals.insert(Goal::Notice(site));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Tries known runs that reach the site, and in later rounds their mutants, and shrinks the first that notices.
    fn find_sensitive(
        &mut self,
        known: &[Rc<Run>],
        site: SiteId,
        round: usize,
    ) -> Result<Option<Rc<Run>>, Error> {
        let mut reaching: Vec<&Rc<Run>> = known.iter().filter(|run| run.reaches(site)).collect();
        self.rng.shuffle(&mut reaching);
        let mut candidates = Vec::new();
        for (count, run) in reaching.iter().cycle().take(CANDIDATES).enumerate() {
            let is_unchanged = round == 1 && count < reaching.len() || !self.options.uses_mutator;
            candidates.push(if is_unchanged { Candidate::of(run) } else { self.variant(run, site) });
        }
        candidates.sort_by_key(|candidate| size(&self.space, &candidate.case));
        candidates.dedup();
        let noticing = self.noticing(candidates, site)?;
        let Some((_, run)) = noticing.into_iter().find(|(_, run)| self.is_exemplary(run)) else {
            return Ok(None);
        };
        let watch = Watch { digest: true, ..self.watch_for(&run) };
        let sabotaged = Watch { sabotage: Some(site), ..watch.clone() };
        let shrunk = self.shrink(Rc::new(run), &watch, fair_share(self.deadline, 24), &mut |search, run| {
            let wrong = if run.reaches(site) {
                search.execute_batch(&mut [run.case.clone()], &sabotaged)?
            } else {
                Vec::new()
            };
            Ok(wrong.first().is_some_and(|wrong| wrong.digest != run.digest))
        });
        shrunk.map(Some)
    }

    fn variant(&mut self, run: &Run, site: SiteId) -> Candidate {
        let (space, literals, rng) = (&self.space, &self.literals, &mut self.rng);
        // A later call may reveal what the site did to private state.
        let observer = rng.usize(..self.targets.len());
        let (target, case) = match rng.u8(..4) {
            0 | 1 if space.can_follow(&run.case, self.targets[observer].callable) => {
                let mut generator = Generator::new(space, literals, rng, Typing::default());
                (observer, generator.continuation(&run.case, self.targets[observer].callable))
            }
            0 => (
                run.target,
                Generator::new(space, literals, rng, Typing::default())
                    .case(self.targets[run.target].callable),
            ),
            _ => {
                let leads: Vec<_> =
                    run.comparisons.iter().filter(|comparison| comparison.site == site).collect();
                (run.target, mutate(space, literals, rng, &run.case, &leads, None))
            }
        };
        Candidate { target, case, likely_cost: run.cost }
    }

    /// The candidates that pass and whose outcome depends on the site, by index.
    fn noticing(&mut self, candidates: Vec<Candidate>, site: SiteId) -> Result<Vec<(usize, Run)>, Error> {
        let budget = 2 * candidates.iter().map(|candidate| candidate.likely_cost).max().unwrap_or(0)
            + self.space.paced(1_000);
        let watch = Watch { digest: true, ..self.space.watch(budget) };
        let (targets, mut cases): (Vec<usize>, Vec<Case>) =
            candidates.into_iter().map(|found| (found.target, found.case)).unzip();
        let traces = self.execute_batch(&mut cases, &watch)?;
        let runs = targets
            .into_iter()
            .zip(cases)
            .zip(traces)
            .map(|((target, case), mut trace)| Run::new(&self.space, target, case, &mut trace));
        let runs: Vec<(usize, Run)> = runs
            .enumerate()
            .filter(|(_, run)| run.quality() == Quality::Clean && run.reaches(site))
            .collect();
        let mut cases: Vec<Case> = runs.iter().map(|(_, run)| run.case.clone()).collect();
        let wrong = self.execute_batch(&mut cases, &Watch { sabotage: Some(site), ..watch })?;
        Ok(runs
            .into_iter()
            .zip(wrong)
            .filter(|((_, run), wrong)| wrong.digest != run.digest)
            .map(|(found, _)| found)
            .collect())
    }
}
