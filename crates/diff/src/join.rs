//! The traces of one case in both versions, as one.

use pathcomb_model::{
    Branch, Case, Cause, Failure, FindingKind, FrontEndError, Limit, Loss, Outcome, SiteId, Step, Trace,
};
use pathcomb_term::{Arena, Term};
use rustc_hash::FxHashSet;

use crate::compare::Comparison;
use crate::plan::Plan;

/// One version is suspected of not ending only if it took this many times the steps in which the other ended.
const HANG_FACTOR: u64 = 8;

/// `old` is None for a case that only the new version has run.
pub(crate) fn join(
    plan: &Plan,
    case: &Case,
    old: Option<Trace>,
    mut new: Trace,
) -> Result<Trace, FrontEndError> {
    let damaged = |error| FrontEndError::Internal(format!("a run's trace is damaged: {error}"));
    rename_sites(&mut new, |site| plan.new_site(site));
    let Some(mut old) = old else {
        let operation = "an input that the old version cannot take".to_owned();
        new.losses.push(Loss { site: SiteId::NONE, operation });
        return Ok(Trace { ending: None, ..new });
    };
    rename_sites(&mut old, |site| plan.old_site(site));
    let mut arena = Arena::new();
    new.import(&mut arena).map_err(damaged)?;
    old.import(&mut arena).map_err(damaged)?;

    // What the new version has decided already would only give queries without an answer.
    let decision = |step: &Step| if let Step::Branch(branch) = step { Some(branch.condition) } else { None };
    let known: FxHashSet<Term> = new.steps.iter().filter_map(decision).collect();
    let is_news = |step: &&Step| decision(step).is_none_or(|condition| !known.contains(&condition));
    let is_whole = !new.truncated;
    new.steps.extend(old.steps.iter().filter(|_| is_whole).filter(is_news));
    new.truncated |= old.truncated;
    new.coverage.append(&mut old.coverage);
    new.comparisons.append(&mut old.comparisons);
    new.losses.append(&mut old.losses);
    for (path, extent) in std::mem::take(&mut old.extents) {
        match new.extents.iter_mut().find(|(own, _)| *own == path) {
            Some((_, own)) => *own = extent.max(*own),
            None => new.extents.push((path, extent)),
        }
    }
    Judge { plan, case, arena: &mut arena, old: &old }.conclude(&mut new);
    new.cost = new.cost.max(old.cost);
    new.ending = None;
    new.export(&arena);
    Ok(new)
}

fn rename_sites(trace: &mut Trace, rename: impl Fn(SiteId) -> SiteId) {
    for hit in &mut trace.coverage {
        hit.point = rename(hit.point.site()).point(hit.point.outcome());
    }
    let steps = trace
        .steps
        .iter_mut()
        .filter_map(|step| if let Step::Branch(it) = step { Some(&mut it.site) } else { None });
    let ending = match &mut trace.outcome {
        Outcome::Raised(Failure { site, .. })
        | Outcome::Overran { site, .. }
        | Outcome::Crashed { site, .. }
        | Outcome::Blocked { site, .. } => Some(site),
        Outcome::Returned | Outcome::Rejected | Outcome::Pruned => None,
    };
    let compared = trace.comparisons.iter_mut().map(|comparison| &mut comparison.site);
    let lost = trace.losses.iter_mut().map(|loss| &mut loss.site);
    steps.chain(ending).chain(compared).chain(lost).for_each(|site| *site = rename(*site));
}

struct Judge<'a> {
    plan: &'a Plan,
    case: &'a Case,
    arena: &'a mut Arena,
    old: &'a Trace,
}

impl Judge<'_> {
    /// Gives the trace the outcome of the pair, and its last steps.
    fn conclude(&mut self, new: &mut Trace) {
        use Outcome::{Blocked, Crashed, Overran, Pruned, Raised, Rejected, Returned};
        let old = self.old;
        let done = old.results.len().min(new.results.len());
        let is_same = match (&old.outcome, &new.outcome) {
            (Rejected | Pruned, _) | (_, Rejected | Pruned) => {
                new.outcome = Rejected;
                return;
            }
            (_, Blocked { .. }) => return,
            (Blocked { .. }, _) => return new.outcome = old.outcome.clone(),
            (Overran { .. }, _) | (_, Overran { .. }) => return new.outcome = overrun(old, new),
            _ if old.results.len() != new.results.len() => false,
            (Raised(old), Raised(new)) => identity(old) == identity(new),
            (Returned, Returned) | (Crashed { .. }, Crashed { .. }) => true,
            _ => false,
        };
        let Some(site) = self.plan.blame(self.case, done + 1) else { return };
        if is_same && self.check_endings(site, new) {
            return;
        }
        let kind = FindingKind::Difference;
        let cause = match (&old.outcome, &new.outcome) {
            (
                Raised(Failure { cause: Cause::Mismatch(..), .. }),
                Raised(Failure { cause: Cause::Mismatch(_, types), .. }),
            ) => Cause::Mismatch(kind, types.clone()),
            _ => Cause::Fault(kind),
        };
        new.results.truncate(done.min(self.case.calls.len() - 1));
        new.outcome = Raised(Failure { site, exception: kind.to_string(), cause });
    }

    /// Whether both left the same behind. The path gains the checks that they do.
    fn check_endings(&mut self, site: SiteId, new: &mut Trace) -> bool {
        let (Some(former), Some(latter)) = (&self.old.ending, &new.ending) else {
            let is_unseen = new.outcome == Outcome::Returned;
            new.losses.extend(
                is_unseen.then(|| Loss { site, operation: "the comparison of the results".to_owned() }),
            );
            return true;
        };
        let mut comparison = Comparison::of(self.arena, former, latter);
        let branch = |(kind, condition, taken)| Step::Branch(Branch { site, kind, condition, taken });
        new.steps.extend(comparison.decisions().into_iter().map(branch));
        let blind_spot = comparison.blind_spot.filter(|_| comparison.is_equal);
        new.losses.extend(blind_spot.map(|operation| Loss { site, operation }));
        comparison.is_equal
    }
}

/// The text of a failure in C holds the numbers of its run, and its kind says all.
fn identity(failure: &Failure) -> Result<&str, FindingKind> {
    match failure.cause {
        Cause::Fault(kind) if failure.exception.contains(' ') => Err(kind),
        _ => Ok(&failure.exception),
    }
}

/// An overrun keeps its site, and so becomes a suspect, only if the other version ended long before.
fn overrun(old: &Trace, new: &Trace) -> Outcome {
    let (slow, other) = if matches!(new.outcome, Outcome::Overran { .. }) { (new, old) } else { (old, new) };
    let has_ended =
        !matches!(other.outcome, Outcome::Overran { .. }) && other.cost * HANG_FACTOR <= slow.cost;
    match slow.outcome {
        Outcome::Overran { limit: Limit::Steps, .. } if !has_ended => {
            Outcome::Overran { site: SiteId::NONE, limit: Limit::Steps }
        }
        _ => slow.outcome.clone(),
    }
}
