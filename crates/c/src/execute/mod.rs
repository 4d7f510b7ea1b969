//! Runs cases on the machine.

mod build;
mod cleanup;
mod digest;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use pathcomb_c_code::Code;
use pathcomb_c_machine::{Flow, Machine, Request, Surroundings, Transcript};
use pathcomb_model::{
    Case, Cause, Executor, Failure, FindingKind, FrontEndError, Limit, Loss, NoObserver, Observer, Outcome,
    Passing, Path, SiteId, Trace, Value, Watch,
};
use pathcomb_term::Arena;

pub use self::build::Stage;
use crate::plan::{Aftermath, Doubt, Plan, Script};

/// Enough for any case that the search has kept.
const REHEARSAL_BUDGET: u64 = 200_000_000;
/// A batch stops early after this many instructions.
const BATCH_COST: u64 = 20_000_000;
/// An arena that no trace refers to is replaced at this size.
const MAX_IDLE_TERMS: usize = 100_000;

pub struct Runner {
    code: Arc<Code>,
    plan: Rc<Plan>,
    machine: Machine,
    /// For the runs whose caller has no arena.
    spare: Option<Arena>,
    /// That of the last run that asked for one.
    transcript: Option<Transcript>,
    deadline: Option<Instant>,
    /// Whether runs leave out the call under test.
    stops_short: bool,
}

/// What a case did without terms, and what is needed to repeat it natively.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rehearsal {
    pub trace: Trace,
    pub transcript: Transcript,
    pub aftermath: Aftermath,
}

/// What to do while the state after a call under test that returned is still there.
type Sequel<'s> = &'s mut dyn FnMut(&mut Stage<'_>) -> Flow<()>;

impl Runner {
    pub fn new(code: Arc<Code>, plan: Rc<Plan>, settings: pathcomb_c_machine::Settings) -> Runner {
        Runner {
            machine: Machine::new(code.clone(), settings),
            code,
            plan,
            spare: None,
            transcript: None,
            deadline: None,
            stops_short: false,
        }
    }

    pub fn set_plan(&mut self, plan: Rc<Plan>) {
        self.plan = plan;
    }

    /// Runs a case for its transcript. A loop that does not end is stopped after `budget` instructions.
    pub fn rehearse_within(&mut self, case: &Case, budget: u64) -> Rehearsal {
        let watch = Watch { budget, ..Watch::default() };
        let deadline = self.deadline.take();
        let mut aftermath = Aftermath::default();
        let trace = self.run_alone(case, &watch, true, &mut |_| Ok(()));
        let transcript = self.transcript.take().unwrap_or_default();
        if let Some(script) = self.plan.script(&self.code, case) {
            // Where the calls do not return, we do not see what they free.
            aftermath.freed = vec![trace.outcome != Outcome::Returned; script.blocks.len()];
            if trace.outcome == Outcome::Returned && !self.plan.is_program {
                self.run_alone(case, &watch, false, &mut |stage| stage.clean_up(&mut aftermath));
            }
        }
        self.deadline = deadline;
        Rehearsal { trace, transcript, aftermath }
    }

    /// How many runs so far have resumed from a snapshot.
    pub fn resumed_runs(&self) -> u64 {
        self.machine.resumed_runs()
    }

    pub fn rehearse(&mut self, case: &Case) -> Rehearsal {
        self.rehearse_within(case, REHEARSAL_BUDGET)
    }

    /// Runs a case without terms and, if it returns, shows the state that it leaves.
    pub fn inspect<T>(&mut self, case: &Case, mut look: impl FnMut(&mut Stage<'_>) -> T) -> Option<T> {
        let (watch, mut seen) = (Watch { budget: REHEARSAL_BUDGET, ..Watch::default() }, None);
        let deadline = self.deadline.take();
        self.run_alone(case, &watch, false, &mut |stage| {
            seen = Some(look(stage));
            Ok(())
        });
        self.deadline = deadline;
        seen
    }

    /// The same for the state right before the call under test.
    pub fn inspect_before<T>(&mut self, case: &Case, look: impl FnMut(&mut Stage<'_>) -> T) -> Option<T> {
        self.stops_short = true;
        let seen = self.inspect(case, look);
        self.stops_short = false;
        seen
    }

    fn run_alone(&mut self, case: &Case, watch: &Watch, transcribes: bool, sequel: Sequel<'_>) -> Trace {
        self.with_own_arena(|runner, arena| {
            runner.run(case, watch, arena, &mut NoObserver, transcribes, sequel)
        })
    }

    fn with_own_arena(&mut self, run: impl FnOnce(&mut Runner, &mut Arena) -> Trace) -> Trace {
        let mut arena = self.spare.take().filter(|arena| arena.size() < MAX_IDLE_TERMS).unwrap_or_default();
        let trace = run(self, &mut arena);
        self.spare = Some(arena);
        trace
    }

    fn run(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        observer: &mut dyn Observer,
        transcribes: bool,
        sequel: Sequel<'_>,
    ) -> Trace {
        let plan = self.plan.clone();
        let (Some(script), Some(last)) = (plan.script(&self.code, case), case.calls.last()) else {
            return Trace { outcome: Outcome::Rejected, ..Trace::default() };
        };
        let mut surroundings = Surroundings::default();
        for &(argument, source) in &plan.callee(last.callee).sources {
            if let Some(value) = last.arguments.get(argument) {
                surroundings.add(source, Path::argument(last.id, argument), value.clone());
            }
        }
        let digests = watch.digest && !watch.terms;
        let (deadline, is_program, transcribes) = (self.deadline, plan.is_program, transcribes || digests);
        let request = Request { watch, arena, observer, surroundings, deadline, transcribes, is_program };
        let (mut finished, mut digest, mut ending) = (0, 0, None);
        let code = &*self.code;
        let mut trace = self.machine.run(request, |machine, observer| {
            let mut stage = Stage::new(machine, code, &plan, &script, case);
            let result = stage.play(observer, self.stops_short);
            finished = stage.finished_calls();
            if watch.ending {
                ending = stage.ending(result.is_ok());
            }
            result?;
            if digests {
                digest = stage.digest();
            }
            sequel(&mut stage)
        });
        trace.ending = ending;
        if watch.terms && plan.callee(last.callee).lacks_sources {
            let operation = "an input that only the old version reads".to_owned();
            trace.losses.push(Loss { site: SiteId::NONE, operation });
        }
        if let Some(transcript) = self.machine.take_transcript() {
            trace.digest = digests.then(|| digest::with_output(digest, &transcript));
            self.transcript = Some(transcript);
        }
        let current = &script.calls[finished.min(script.calls.len() - 1)];
        let returned = match trace.outcome {
            Outcome::Returned => case.calls.len(),
            _ => {
                script.calls[finished..].iter().find_map(|call| call.position).unwrap_or(case.calls.len() - 1)
            }
        };
        let made = |call: &pathcomb_model::Call| plan.callee(call.callee).product.map(|product| product.ty);
        trace.results = case.calls[..returned].iter().map(made).collect();
        if self.is_excused(case, &script, current, &trace.outcome, watch) {
            if script.doubt == Doubt::All && watch.terms {
                trace.losses.push(Loss {
                    site: SiteId::NONE,
                    operation: "an argument whose rules are not known".to_owned(),
                });
            }
            trace.outcome = Outcome::Rejected;
        }
        trace
    }

    /// Whether a failure may be due to a guess of ours, or to a broken precondition.
    fn is_excused(
        &mut self,
        case: &Case,
        script: &Script<'_>,
        call: &crate::plan::Invocation<'_>,
        outcome: &Outcome,
        watch: &Watch,
    ) -> bool {
        let (kind, site) = match *outcome {
            Outcome::Raised(Failure { cause: Cause::Fault(kind), site, .. }) => (kind, site),
            Outcome::Overran { site, limit: Limit::Steps } => (FindingKind::Hang, site),
            // The maker of an argument has asked to exit.
            Outcome::Raised(_) => return call.position.is_none(),
            _ => return false,
        };
        // A maker is a target of its own, and fails there.
        if call.position.is_none() || script.doubt == Doubt::All {
            return true;
        }
        match kind {
            FindingKind::Assertion | FindingKind::Crash => {
                let callee = self.plan.callee(call.callable);
                callee.preconditions.contains(&site) || script.has_null && callee.null_checks.contains(&site)
            }
            FindingKind::Hang => self.machine.has_called_stub(),
            FindingKind::NullDereference if script.doubt == Doubt::Nulls => {
                !self.is_due_to_mishap(case, watch)
            }
            _ => false,
        }
    }

    /// Whether the case has a failed allocation or the like, and returns without it.
    fn is_due_to_mishap(&mut self, case: &Case, watch: &Watch) -> bool {
        let mut lucky = case.clone();
        let Some(last) = lucky.calls.last_mut() else { return false };
        let mut has_mishap = false;
        for &(argument, source) in &self.plan.callee(last.callee).sources {
            if let (Passing::Mishaps, Some(Value::Collection(_, items))) =
                (source.passing(), last.arguments.get_mut(argument))
            {
                has_mishap |= items.drain(..).any(|item| item != Value::int(0));
            }
        }
        if !has_mishap {
            return false;
        }
        let trace =
            self.run_alone(&lucky, &Watch { budget: watch.budget, ..Watch::default() }, false, &mut |_| {
                Ok(())
            });
        trace.outcome == Outcome::Returned
    }
}

impl Executor for Runner {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        Ok(self.with_own_arena(|runner, arena| {
            let mut trace = runner.run(case, watch, arena, observer, false, &mut |_| Ok(()));
            if watch.terms {
                trace.export(arena);
            }
            trace
        }))
    }

    fn follow(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        Ok(self.run(case, watch, arena, observer, false, &mut |_| Ok(())))
    }

    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        let (mut traces, mut cost) = (Vec::with_capacity(cases.len()), 0);
        for case in cases {
            let trace = self.execute(case, watch, &mut NoObserver)?;
            cost += trace.cost;
            let is_late = matches!(trace.outcome, Outcome::Overran { limit: Limit::Time, .. });
            traces.push(trace);
            if is_late || cost > BATCH_COST {
                break;
            }
        }
        Ok(traces)
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }
}
