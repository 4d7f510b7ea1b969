//! Which call of a sequence a difference is due to. The front end names the last changed one, which may be innocent.

use pathcomb_model::{Case, Cause, Failure, FindingKind, Loss, Outcome, SiteId, Trace};

use super::Search;
use crate::Error;

impl Search<'_> {
    /// Rejects a run whose difference stays without the call that is blamed, and learns from that shorter case.
    pub fn check_blame(&mut self, case: &Case, trace: &mut Trace) -> Result<(), Error> {
        let Some(site) = difference(trace).filter(|_| case.calls.len() > 1) else { return Ok(()) };
        let program = &self.space.program;
        let is_blamed = |callee| {
            self.space.target_of(callee).map(|target| program.targets[target].line) == program.line(site)
        };
        let made = &case.calls[..case.calls.len().min(trace.results.len() + 1)];
        let Some(blamed) = made.iter().rposition(|call| is_blamed(call.callee)) else { return Ok(()) };
        let mut shorter = case.clone();
        if blamed + 1 == case.calls.len() {
            self.space.keep_calls(&mut shorter, blamed);
        } else {
            shorter.calls.remove(blamed);
        }
        self.space.mend_aliases(&mut shorter);
        let watch = self.space.watch(2 * trace.cost + self.space.paced(500));
        let Some(mut without) = self.execute_batch(std::slice::from_mut(&mut shorter), &watch)?.pop() else {
            trace.outcome = Outcome::Rejected;
            trace.losses.push(Loss { site, operation: "a difference that time left unchecked".to_owned() });
            return Ok(());
        };
        self.check_blame(&shorter, &mut without)?;
        let is_inherited = |loss: &Loss| loss.operation == INHERITED;
        if difference(&without).is_none() && !without.losses.iter().any(is_inherited) {
            return Ok(());
        }
        trace.outcome = Outcome::Rejected;
        trace.losses.push(Loss { site, operation: INHERITED.to_owned() });
        if let Some(owner) = shorter.calls.last().and_then(|call| self.space.target_of(call.callee)) {
            self.observe(owner, shorter, &mut without, false);
        }
        Ok(())
    }
}

const INHERITED: &str = "a state that differed before the call";

fn difference(trace: &Trace) -> Option<SiteId> {
    match trace.outcome {
        Outcome::Raised(Failure {
            site,
            cause: Cause::Fault(FindingKind::Difference) | Cause::Mismatch(FindingKind::Difference, _),
            ..
        }) => Some(site),
        _ => None,
    }
}
