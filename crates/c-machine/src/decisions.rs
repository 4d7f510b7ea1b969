//! The ways in which a run comes to know something about its inputs. Each goes on the path.

use pathcomb_model::{Branch, BranchKind, FindingKind, SiteId, Step};
use pathcomb_term::{Const, Span, Term};
use pathcomb_theory::word::{Relation, Word, relate};

use crate::value::{Blame, Symbol};
use crate::{Flow, Machine, Val};

/// [`Machine::bound`] makes no split on a size that is known to be at most this.
const SMALL: i128 = 64;
const FIRST_BOUND: i128 = 16;

impl Machine {
    /// Puts a condition on the path, whose value in this run is `taken`, unless the path decides it.
    pub(crate) fn decide(&mut self, site: SiteId, kind: BranchKind, condition: Term, taken: bool) {
        if !self.is_symbolic {
            return;
        }
        let mut reasons = Vec::new();
        let simpler = self.facts.simplify(&mut self.arena, condition, &mut reasons);
        if self.arena.as_const(simpler).is_some() {
            let error =
                if let (BranchKind::Check(kind), true) = (kind, taken) { Some((site, kind)) } else { None };
            return self.recorder.decided(&mut self.arena, taken, error, reasons);
        }
        self.recorder.step(simpler, reasons);
        let literal = self.arena.literal(simpler, taken);
        self.push_step(Step::Branch(Branch { site, kind, condition: simpler, taken }), literal);
    }

    fn push_step(&mut self, step: Step, literal: Term) {
        self.steps.push(step);
        self.snapshots.note_step(self.cost);
        self.facts.learn(&mut self.arena, literal);
        if self.steps.len() >= self.watch.max_steps {
            self.go_concrete();
        }
    }

    pub(crate) fn go_concrete(&mut self) {
        self.is_symbolic = false;
        self.recorder.give_up();
    }

    /// Splits the path on a condition, and says which way this run goes.
    pub fn branch(&mut self, condition: Term) -> bool {
        self.split(BranchKind::Model, condition)
    }

    /// The same for a split that only keeps a model finite, which the search tries last.
    pub fn branch_on_size(&mut self, condition: Term) -> bool {
        self.split(BranchKind::Size, condition)
    }

    fn split(&mut self, kind: BranchKind, condition: Term) -> bool {
        let taken = self.holds(condition);
        if self.arena.as_const(condition).is_none() {
            self.decide(self.site(), kind, condition, taken);
        }
        taken
    }

    /// Splits the path on whether a value of `width` bits is other than zero.
    pub fn is_nonzero(&mut self, value: Val, width: u8) -> bool {
        if let Some(word) = self.symbolic_word(value, width) {
            let condition = word.is_nonzero(&mut self.arena);
            return self.branch(condition);
        }
        self.extras.bits(value) != 0
    }

    /// Fails unless the condition holds. The search aims at that. See [`Machine::fail`] for the message.
    pub fn check(
        &mut self,
        condition: Term,
        kind: FindingKind,
        message: impl FnOnce() -> String,
    ) -> Flow<()> {
        let holds = self.holds(condition);
        if self.verify(condition, holds, kind) { Ok(()) } else { Err(self.fail(kind, message())) }
    }

    /// Puts a check whose result is known on the path, and gives that back.
    pub(crate) fn verify(&mut self, condition: Term, holds: bool, kind: FindingKind) -> bool {
        if self.arena.as_const(condition).is_none() {
            self.decide(self.site(), BranchKind::Check(kind), condition, holds);
        }
        holds
    }

    /// Fails if any bit of a value was never assigned.
    #[inline]
    pub fn require_defined(&mut self, value: Val) -> Flow<()> {
        let extra = self.extras.of(value);
        if extra.undefined == 0 { Ok(()) } else { self.check_defined(extra.defined_if, extra.blame) }
    }

    pub(crate) fn check_defined(&mut self, defined_if: Option<Term>, blame: Blame) -> Flow<()> {
        let condition = defined_if.unwrap_or(Term::FALSE);
        let holds = self.holds(condition);
        if self.verify(condition, holds, FindingKind::Uninitialized) {
            return Ok(());
        }
        Err(self.fail_undefined(blame))
    }

    /// The values that an integer term can have on this path, as far as that is plain to see.
    pub fn span(&mut self, term: Term) -> Span {
        let mut reasons = Vec::new();
        let span = self.facts.span(&mut self.arena, term, &mut reasons);
        self.recorder.rely_on(reasons);
        span
    }

    fn is_at_most(&mut self, term: Term, limit: i128) -> bool {
        let limit = self.arena.int(limit);
        let condition = relate(&mut self.arena, Relation::AtMost(crate::Sign::Signed), term, limit);
        self.branch_on_size(condition)
    }

    /// A number that a size does not exceed on this path. It makes few splits, and is at most four times too large.
    pub fn bound(&mut self, size: Term) -> u64 {
        let high = self.span(size).high;
        let mut bound = FIRST_BOUND;
        while high > SMALL && bound < high && bound < 1 << 62 && !self.is_at_most(size, bound) {
            bound *= 4;
        }
        (if high > SMALL { bound.min(high) } else { high.max(0) }) as u64
    }

    /// The value of an integer term. Each other value gets a path of its own, so the search stays complete.
    pub fn settle(&mut self, term: Term) -> i128 {
        if !self.is_symbolic || self.arena.as_const(term).is_some() {
            return self.evaluate(term);
        }
        let span = self.span(term);
        self.narrow(term, span, 1).low
    }

    /// Splits the path until a term has at most `count` values left in its span.
    pub(crate) fn narrow(&mut self, term: Term, span: Span, count: u128) -> Span {
        let (mut low, mut high) = (span.low.max(-1 << 126), span.high.min(1 << 126));
        while low < high && high.abs_diff(low) >= count {
            // Values near zero are the likeliest, so they get the fewest splits.
            let middle = low + (high.abs_diff(low) / 2) as i128;
            let reach = |end: i128| end.saturating_mul(2).saturating_add(count as i128 + 2);
            let pivot = match (low < 0, high < 0) {
                (true, false) => -1,
                (true, true) => middle.max(-reach(-high)),
                _ => middle.min(reach(low)),
            };
            if self.is_at_most(term, pivot) { high = pivot } else { low = pivot + 1 }
        }
        Span::between(low, high)
    }

    /// The bits of a value, for an operation that has no model over terms. The search will not try other values.
    pub fn concretise(&mut self, value: Val, operation: &str) -> u128 {
        let bits = self.extras.bits(value);
        let condition = match self.symbol(value) {
            None => return bits,
            Some(Symbol::Integer(word)) => {
                let constant = Word::constant(&mut self.arena, bits, word.width);
                word.compare(&mut self.arena, Relation::Equal, constant)
            }
            Some(Symbol::Float(term)) => {
                let constant = self.value_of(term).unwrap_or(Const::zero(self.arena.sort(term)));
                let constant = self.arena.constant(constant);
                self.arena.eq(term, constant)
            }
        };
        self.assume(condition, operation);
        bits
    }

    /// Keeps the search to inputs for which a condition holds, as it does in this run.
    pub fn assume(&mut self, condition: Term, operation: &str) {
        let mut reasons = Vec::new();
        if self.is_symbolic && self.facts.simplify(&mut self.arena, condition, &mut reasons) != Term::TRUE {
            self.lose(operation);
            self.recorder.give_up();
            self.push_step(Step::Assume(condition), condition);
        } else {
            self.recorder.rely_on(reasons);
        }
    }
}
