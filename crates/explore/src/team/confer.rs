//! What a worker gives to its team and takes from it, between two slices of effort.

use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_model::Outcome;

use super::Team;
use super::board::{Board, Find, LEAD, Member, Shared};
use crate::corpus::Novelty;
use crate::inputs::Space;
use crate::run::{Quality, Run};
use crate::search::{Activity, Search};
use crate::symbolic::{Attempt, Claim};
use crate::{Error, Job};

const PERIOD: Duration = Duration::from_millis(1);
/// A worker asks for another subtree after this many runs in its own, which may be endless and barren.
const RUNS_PER_LOAN: u64 = 128;

/// One worker's place in a team. It leaves when this is dropped.
pub(crate) struct Seat<'a> {
    team: &'a Team,
    number: usize,
    /// Finds that the others have yet to be told of. None until the lead has a helper.
    finds: Option<Vec<Arc<Find>>>,
    /// How many of the team's finds it has taken.
    read: usize,
    /// Those of them that a deadline has kept it from running.
    pending: Vec<Arc<Find>>,
    space: Option<Arc<Space>>,
    due: Instant,
}

impl<'a> Seat<'a> {
    pub fn lead(team: &'a Team) -> Seat<'a> {
        Seat {
            team,
            number: LEAD,
            finds: None,
            read: 0,
            pending: Vec::new(),
            space: None,
            due: Instant::now(),
        }
    }

    pub(super) fn helper(team: &'a Team) -> Seat<'a> {
        let number = team.board().admit();
        Seat {
            team,
            number,
            finds: Some(Vec::new()),
            read: 0,
            pending: Vec::new(),
            space: None,
            due: Instant::now(),
        }
    }

    pub(super) fn number(&self) -> u64 {
        self.number as u64
    }

    pub fn is_helper(&self) -> bool {
        self.number != LEAD
    }

    pub fn share(&mut self, run: &Run, is_traced: bool) {
        if let Some(finds) = &mut self.finds {
            let (author, case) = (self.number, run.case.clone());
            let (target, cost, has_returned) = (run.target, run.cost, run.outcome == Outcome::Returned);
            finds.push(Arc::new(Find { author, target, case, cost, is_traced, has_returned }));
        }
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.team.board().dismiss(self.number);
    }
}

impl Search<'_> {
    /// A helper's main loop.
    pub(super) fn help(&mut self) -> Result<(), Error> {
        for target in &mut self.targets {
            (target.has_started, target.symbolic.wants_boundaries) = (true, false);
            target.seeds.clear();
        }
        while let Some(seat) = self.seat.as_ref().filter(|seat| !seat.team.is_over()) {
            let has_space = seat.space.is_some();
            match self.next_target().filter(|_| has_space && !self.is_out_of_time()) {
                Some(target) => self.advance(target)?,
                None => std::thread::sleep(PERIOD),
            }
            self.confer()?;
        }
        Ok(())
    }

    /// Lets the others go on with a target on which this worker can do nothing for now.
    pub(crate) fn wait_for_team(&mut self, index: usize) {
        self.targets[index].efforts.total += PERIOD.as_secs_f64();
        let has_work =
            |other: usize| self.targets[other].stop.is_none() && self.next_activity(other).is_some();
        if !(0..self.targets.len()).any(has_work) {
            std::thread::sleep(PERIOD / 4);
        }
    }

    pub(crate) fn confer(&mut self) -> Result<(), Error> {
        match &self.seat {
            Some(seat) if Instant::now() >= seat.due => self.confer_now(),
            _ => Ok(()),
        }
    }

    /// Ends the team's work. What the helpers found last is run even past the search's deadline, failures first.
    pub(crate) fn dismiss_team(&mut self) -> Result<(), Error> {
        if self.seat.is_some() {
            let now = Instant::now();
            self.set_deadline(self.options.deadline.map(|end| now + end.saturating_duration_since(now) / 3));
            self.confer_now()?;
            self.seat = None;
        }
        Ok(())
    }

    /// The seat is out of the search meanwhile, so the others' finds are not shared again.
    fn confer_now(&mut self) -> Result<(), Error> {
        let Some(mut seat) = self.seat.take() else { return Ok(()) };
        let mut board = seat.team.board();
        let mut news = std::mem::take(&mut seat.pending);
        if board.workers > 1 {
            // One lock covers the finds and the open edges, so the lead has seen all that a finished subtree held.
            self.publish(&mut seat, &mut board);
            news.extend(board.finds[seat.read..].iter().filter(|find| find.author != seat.number).cloned());
            seat.read = board.finds.len();
            for (index, shared) in board.targets.iter_mut().enumerate() {
                self.trade(&seat, index, shared);
            }
        }
        let space =
            board.space.clone().filter(|new| seat.space.as_ref().is_none_or(|old| !Arc::ptr_eq(old, new)));
        drop(board);
        if let Some(space) = space {
            self.space = Space::clone(&space);
            seat.space = Some(space);
        }
        news.sort_by_key(|find| (find.has_returned, find.target, find.cost));
        for finds in news.chunk_by(|a, b| (a.has_returned, a.target) == (b.has_returned, b.target)) {
            let left = self.adopt(finds, seat.is_helper())?;
            seat.pending.extend_from_slice(left);
        }
        seat.due = Instant::now() + PERIOD;
        self.seat = Some(seat);
        Ok(())
    }

    fn publish(&self, seat: &mut Seat<'_>, board: &mut Board) {
        if !seat.is_helper() && seat.space.as_ref().is_none_or(|old| old.extent() != self.space.extent()) {
            seat.space = Some(Arc::new(self.space.clone()));
            board.space.clone_from(&seat.space);
        }
        if seat.finds.is_none() {
            seat.finds = Some(Vec::new());
            self.targets.iter().flat_map(|target| &target.corpus.runs).for_each(|run| seat.share(run, true));
        }
        board.finds.extend(seat.finds.iter_mut().flat_map(std::mem::take));
    }

    /// Lends and borrows subtrees of one target, and reports on it.
    fn trade(&mut self, seat: &Seat<'_>, index: usize, shared: &mut Shared) {
        let target = &mut self.targets[index];
        shared.budget = shared.budget.max(target.budget);
        target.budget = shared.budget;
        if !seat.is_helper() {
            shared.is_stopped = target.stop.is_some();
            target.borrowed.extend(shared.hard_loans.drain(..).map(Attempt::from));
        } else if shared.is_stopped && target.stop.is_none() {
            target.stop = Some(Default::default());
            target.symbolic.release(&self.space);
        }
        let is_sharing = !shared.is_stopped && !self.space.program.targets[index].has_oracle;
        let is_due = !target.symbolic.has_quick_work() || target.tally.traced_runs >= target.next_loan;
        let mut wants_loan = is_sharing && is_due && target.borrowed.is_empty();
        if let Some(loan) = shared.loans.pop_if(|_| wants_loan) {
            target.borrowed.push(loan.into());
            (target.next_loan, wants_loan) = (target.tally.traced_runs + RUNS_PER_LOAN, false);
        }
        shared.members[seat.number].wants_loan = false;
        let wanted = shared.members.iter().filter(|member| member.wants_loan && is_sharing).count();
        if wanted > shared.loans.len() || seat.is_helper() && target.symbolic.has_slow_work() {
            self.with_context(index, |symbolic, context, _| {
                shared.loans.extend((shared.loans.len()..wanted).map_while(|_| symbolic.lend(context)));
                if seat.is_helper() {
                    shared.hard_loans.extend(std::iter::from_fn(|| symbolic.lend_deferred(context)));
                }
            });
        }

        let target = &mut self.targets[index];
        shared.members[seat.number] = Member { account: target.account(), wants_loan };
        if seat.is_helper() {
            shared.gaps.extend(target.symbolic.gaps());
            shared.losses.append(&mut target.losses);
            shared.blocked_effects.append(&mut target.blocked_effects);
        } else {
            let (before, help) = (target.help, shared.help());
            // Effort counts whoever spent it, so patience ends sooner and the lead turns to what only it does.
            for (at, activity) in [Activity::Solve, Activity::Mutate].into_iter().enumerate() {
                target.efforts.charge(activity, help.efforts[at] - before.efforts[at]);
            }
            target.help = help;
            shared.gaps.iter().for_each(|&gap| target.symbolic.note(gap));
            shared.losses.drain(..).for_each(|loss| target.note_loss(&loss));
            target.blocked_effects.append(&mut shared.blocked_effects);
        }
    }

    /// Runs the others' finds for one target, the cheapest first. They do not count as runs. Gives those
    /// that there was no time for.
    fn adopt<'f>(&mut self, mut finds: &'f [Arc<Find>], is_helper: bool) -> Result<&'f [Arc<Find>], Error> {
        while let Some(first) = finds.first() {
            let (index, budget) = (first.target, self.targets[first.target].budget.max(2 * first.cost));
            let affordable = finds.iter().take_while(|find| 2 * find.cost <= budget);
            let mut cases: Vec<_> = affordable.map(|find| find.case.clone()).collect();
            let traces = self.execute_batch(&mut cases, &self.space.watch(budget))?;
            if traces.is_empty() {
                break;
            }
            let done = finds.split_off(..traces.len()).unwrap_or_default();
            for ((find, case), mut trace) in done.iter().zip(cases).zip(traces) {
                self.check_blame(&case, &mut trace)?;
                let (run, novelty) = self.observe(index, case, &mut trace, find.is_traced);
                let target = &mut self.targets[run.target];
                target.efforts.record(
                    if find.is_traced { Activity::Solve } else { Activity::Mutate },
                    0.0,
                    novelty,
                );
                if is_helper
                    || self.options.subtrees.is_some()
                    || !self.options.uses_solver
                    || run.quality() == Quality::Unusable
                {
                    continue;
                } else if !find.is_traced && novelty > Novelty::Repeated {
                    target.to_trace.push(novelty, &run);
                } else if novelty == Novelty::NewToFile && self.options.job == Job::Cover {
                    target.borrowed.push(Attempt {
                        case: run.case.clone(),
                        edge: None,
                        claim: Claim::Nothing,
                    });
                }
            }
        }
        Ok(finds)
    }
}
