//! Records the path of a run.
//!
//! Two runs that agree on their first steps must record the same next condition. So no condition may mention a concrete
//! value that depends on the inputs, unless the path has fixed it.

use pathcomb_model::{Branch, BranchKind, FindingKind, Loss, Path, SiteId, Step, Trace};
use pathcomb_term::{Arena, Op, Term};
use pathcomb_theory::Text;
use pathcomb_theory::word::{Relation, Sign, relate};
use rustc_hash::FxHashSet;

use crate::{DISAGREEMENT, Machine, Value};

/// A run is followed no further once it has made this many terms.
const MAX_TERMS: usize = 100_000;
const MAX_LOSSES: usize = 64;
/// The bounds that a length is held to, where an operation must visit every item.
const BOUNDS: [usize; 6] = [4, 12, 32, 96, 256, 1_100];

#[derive(Default)]
pub(crate) struct Recorder {
    steps: Vec<Step>,
    decided: FxHashSet<Term>,
    losses: Vec<Loss>,
    max_steps: usize,
    max_terms: usize,
    pub is_truncated: bool,
}

impl Recorder {
    pub fn new(max_steps: usize, arena: &Arena) -> Recorder {
        Recorder { max_steps, max_terms: arena.size() + MAX_TERMS, ..Recorder::default() }
    }
}

impl Machine {
    /// Splits the path on a condition, and says whether it holds in this run.
    pub fn branch(&mut self, condition: Term) -> bool {
        self.split(BranchKind::Model, condition)
    }

    /// The same for a split that only keeps a model finite.
    pub fn branch_on_size(&mut self, condition: Term) -> bool {
        self.split(BranchKind::Size, condition)
    }

    /// The same for a condition without which the operation throws. The solver aims at its failure.
    pub fn check(&mut self, kind: FindingKind, condition: Term) -> bool {
        self.split(BranchKind::Check(kind), condition)
    }

    /// Splits the path on a `boolean`, such as a callback's result, and gives it.
    pub fn decide(&mut self, value: &Value) -> bool {
        self.condition(value).is_some_and(|condition| self.branch(condition))
    }

    /// Records a fact of this run whose opposite is never to be tried.
    pub fn assume(&mut self, fact: Term) {
        if self.holds(fact) && self.is_new(fact) {
            self.push(Step::Assume(fact));
        }
    }

    /// Splits the path until an integer term has one value on it, and gives that value.
    pub fn fix(&mut self, term: Term) -> Option<i64> {
        let actual = i128::from(self.evaluate_int(term)?);
        let mut is_at_most = |limit: i128| {
            let limit = self.arena.int(limit);
            let condition = relate(&mut self.arena, Relation::AtMost(Sign::Signed), term, limit);
            self.branch(condition)
        };
        // Ranges that double, away from zero, and then halves of the right one.
        let (mut low, mut high) = if is_at_most(-1) { (-1, -1) } else { (0, 0) };
        while if actual < 0 { is_at_most(low - 1) } else { !is_at_most(high) } {
            (low, high) = if actual < 0 { (2 * low, low - 1) } else { (high + 1, 2 * high + 1) };
        }
        while low < high {
            let middle = (low + high).div_euclid(2);
            (low, high) = if is_at_most(middle) { (low, middle) } else { (middle + 1, high) };
        }
        i64::try_from(low).ok()
    }

    /// Puts an upper bound for a length on the path, and gives it. None if the length is too great for any.
    pub fn bound(&mut self, length: Term) -> Option<usize> {
        if let Some(fixed) = self.arena.as_i128(length) {
            return usize::try_from(fixed).ok();
        }
        BOUNDS.into_iter().find(|&bound| {
            let condition = self.arena.at_most(length, bound);
            self.branch_on_size(condition)
        })
    }

    /// The same text with a bound on its length, which operations that visit every unit need.
    pub fn bounded(&mut self, text: &Text) -> Option<Text> {
        if text.capacity().is_some() {
            return Some(text.clone());
        }
        let bound = self.bound(text.len().term())?;
        Some(text.narrowed(&mut self.arena, 0, Some(bound)))
    }

    /// Says that a symbolic value came out of an operation concrete. Name that as a user would: `String.format`.
    pub fn lose(&mut self, operation: &str) {
        let (site, losses) = (self.listed_site, &mut self.recorder.losses);
        if losses.len() < MAX_LOSSES
            && !losses.iter().any(|loss| loss.site == site && loss.operation == operation)
        {
            losses.push(Loss { site, operation: operation.to_owned() });
        }
    }

    /// Says that the run has read the input at a path.
    pub(crate) fn touch(&mut self, path: Path) {
        self.push(Step::Touch(path));
    }

    /// Records a decision whose outcome the JVM has shown.
    pub(crate) fn observe(&mut self, site: SiteId, kind: BranchKind, condition: Term, taken: bool) {
        if self.holds(condition) != taken {
            self.lose(&format!("a condition{DISAGREEMENT}"));
        } else if self.is_new(condition) {
            self.push(Step::Branch(Branch { site, kind, condition, taken }));
        }
    }

    fn split(&mut self, kind: BranchKind, condition: Term) -> bool {
        let taken = self.holds(condition);
        if self.is_new(condition) {
            self.push(Step::Branch(Branch { site: self.site, kind, condition, taken }));
        }
        taken
    }

    fn is_new(&mut self, condition: Term) -> bool {
        let atom = match self.arena.as_apply(condition) {
            Some((Op::Not, &[inner])) => inner,
            _ => condition,
        };
        self.arena.as_const(atom).is_none() && self.recorder.decided.insert(atom)
    }

    fn push(&mut self, step: Step) {
        let recorder = &mut self.recorder;
        recorder.is_truncated |= recorder.steps.len() >= recorder.max_steps;
        if !recorder.is_truncated {
            recorder.steps.push(step);
        }
    }

    /// Whether nothing more will be recorded.
    pub(crate) fn is_spent(&mut self) -> bool {
        self.recorder.is_truncated |= self.arena.size() > self.recorder.max_terms;
        self.recorder.is_truncated
    }

    pub(crate) fn steps(&self) -> usize {
        self.recorder.steps.len()
    }

    pub(crate) fn conclude(self, trace: &mut Trace) -> Arena {
        let Recorder { steps, losses, is_truncated, .. } = self.recorder;
        (trace.steps, trace.losses, trace.truncated) = (steps, losses, is_truncated);
        self.arena
    }
}
