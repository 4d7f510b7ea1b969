//! Lengths and positions that know their bounds.

use std::rc::Rc;

use pathcomb_term::{Arena, Term};

const UNBOUNDED: usize = usize::MAX;

/// A natural number as a term, with bounds that hold on the present path.
#[derive(Clone, Debug)]
pub struct Offset {
    term: Term,
    low: usize,
    high: usize,
    order: Order,
}

/// How to say `offset <= k` for a `k` from `low` up to, but not including, `high`.
#[derive(Clone, Debug)]
enum Order {
    /// By comparing this term, which equals the offset until it is clamped.
    Compare(Term),
    /// By the condition at `k - low`. Solvers search such conditions much faster than sums of choices.
    Steps(Rc<[Term]>),
}

impl Offset {
    pub fn constant(arena: &mut Arena, value: usize) -> Offset {
        Offset::new(arena.int(value), value, Some(value))
    }

    /// A term that is known to lie within the bounds.
    pub fn new(term: Term, low: usize, high: Option<usize>) -> Offset {
        Offset { term, low, high: high.unwrap_or(UNBOUNDED).max(low), order: Order::Compare(term) }
    }

    /// The offset that is at most `low + i` exactly when `steps[i]` holds. Each step implies the next.
    pub fn from_steps(arena: &mut Arena, low: usize, steps: &[Term]) -> Offset {
        let never = steps.iter().rposition(|&step| step == Term::FALSE).map_or(0, |index| index + 1);
        let (low, steps) = (low + never, &steps[never..]);
        let steps = &steps[..steps.iter().position(|&step| step == Term::TRUE).unwrap_or(steps.len())];
        let high = low + steps.len();
        let mut term = arena.int(high);
        for (index, &step) in steps.iter().enumerate().rev() {
            let value = arena.int(low + index);
            term = arena.ite(step, value, term);
        }
        Offset { term, low, high, order: Order::Steps(steps.into()) }
    }

    /// The first position, counted from `low`, whose mark holds, given that one does.
    pub(crate) fn first(arena: &mut Arena, low: usize, marks: &[Term]) -> Offset {
        let last = marks.iter().rposition(|&mark| mark != Term::FALSE).unwrap_or(0);
        let mut seen = Term::FALSE;
        let mut steps = Vec::with_capacity(last);
        for &mark in &marks[..last] {
            seen = arena.or(seen, mark);
            steps.push(seen);
        }
        Offset::from_steps(arena, low, &steps)
    }

    /// The last position, counted from `low`, whose mark holds, given that one does.
    pub(crate) fn last(arena: &mut Arena, low: usize, marks: &[Term]) -> Offset {
        let reversed: Vec<Term> = marks.iter().rev().copied().collect();
        Offset::first(arena, 0, &reversed).mirrored(arena, low + marks.len().saturating_sub(1))
    }

    pub fn term(&self) -> Term {
        self.term
    }

    /// The least value.
    pub fn low(&self) -> usize {
        self.low
    }

    /// The greatest value, if there is one.
    pub fn high(&self) -> Option<usize> {
        (self.high != UNBOUNDED).then_some(self.high)
    }

    /// The value, if there is only one.
    pub fn fixed(&self) -> Option<usize> {
        (self.low == self.high).then_some(self.low)
    }

    #[track_caller]
    pub(crate) fn bound(&self) -> usize {
        self.high().expect("this operation needs a bounded text")
    }

    /// `self <= limit`.
    pub fn at_most(&self, arena: &mut Arena, limit: usize) -> Term {
        match &self.order {
            _ if limit >= self.high => Term::TRUE,
            _ if limit < self.low => Term::FALSE,
            Order::Compare(term) => arena.at_most(*term, limit),
            Order::Steps(steps) => steps[limit - self.low],
        }
    }

    /// `self > limit`.
    pub fn exceeds(&self, arena: &mut Arena, limit: usize) -> Term {
        let within = self.at_most(arena, limit);
        arena.not(within)
    }

    /// `self >= limit`.
    pub fn at_least(&self, arena: &mut Arena, limit: usize) -> Term {
        limit.checked_sub(1).map_or(Term::TRUE, |below| self.exceeds(arena, below))
    }

    /// `self == value`.
    pub fn is(&self, arena: &mut Arena, value: usize) -> Term {
        match self.order {
            Order::Compare(term) if self.low < value && value < self.high => arena.is(term, value),
            _ => {
                let (above, below) = (self.at_least(arena, value), self.at_most(arena, value));
                arena.and(above, below)
            }
        }
    }

    /// `self <= other`.
    pub fn le(&self, arena: &mut Arena, other: &Offset) -> Term {
        match (self.fixed(), other.fixed()) {
            _ if self.high <= other.low => Term::TRUE,
            _ if self.low > other.high => Term::FALSE,
            (Some(value), _) => other.at_least(arena, value),
            (_, Some(value)) => self.at_most(arena, value),
            _ => arena.le(self.term, other.term),
        }
    }

    /// `self == other`.
    pub fn equals(&self, arena: &mut Arena, other: &Offset) -> Term {
        match (self.fixed(), other.fixed()) {
            _ if self.high < other.low || other.high < self.low => Term::FALSE,
            (Some(value), _) => other.is(arena, value),
            (_, Some(value)) => self.is(arena, value),
            _ => arena.eq(self.term, other.term),
        }
    }

    /// The same number, now known to lie within these bounds too.
    pub fn narrowed(&self, arena: &mut Arena, low: usize, high: Option<usize>) -> Offset {
        let high = high.unwrap_or(UNBOUNDED).max(low);
        let (low, high) = (self.low.clamp(low, high), self.high.clamp(low, high));
        if low == high {
            return Offset::constant(arena, low);
        }
        let order = match &self.order {
            Order::Steps(steps) if (low, high) != (self.low, self.high) => {
                Order::Steps(steps[low - self.low..high - self.low].into())
            }
            order => order.clone(),
        };
        Offset { term: self.term, low, high, order }
    }

    pub fn plus(&self, arena: &mut Arena, amount: usize) -> Offset {
        self.moved(arena, amount.cast_signed())
    }

    /// `max(self - amount, 0)`.
    pub fn minus(&self, arena: &mut Arena, amount: usize) -> Offset {
        let floor = Offset::constant(arena, amount);
        self.max(arena, &floor).moved(arena, -amount.cast_signed())
    }

    fn moved(&self, arena: &mut Arena, amount: isize) -> Offset {
        if amount == 0 {
            return self.clone();
        }
        let order = match &self.order {
            Order::Compare(term) => Order::Compare(arena.offset(*term, amount)),
            steps => steps.clone(),
        };
        let high = self.high().map_or(UNBOUNDED, |high| high.saturating_add_signed(amount));
        Offset {
            term: arena.offset(self.term, amount),
            low: self.low.saturating_add_signed(amount),
            high,
            order,
        }
    }

    /// `total - self`, given that this is not negative.
    pub(crate) fn mirrored(&self, arena: &mut Arena, total: usize) -> Offset {
        let (low, high) = (total.saturating_sub(self.high), total.saturating_sub(self.low));
        let steps: Vec<Term> = (low..high).map(|limit| self.at_least(arena, total - limit)).collect();
        Offset::from_steps(arena, low, &steps)
    }

    pub fn add(&self, arena: &mut Arena, other: &Offset) -> Offset {
        match (self.fixed(), other.fixed()) {
            (Some(amount), _) => other.plus(arena, amount),
            (_, Some(amount)) => self.plus(arena, amount),
            _ => {
                let high = self.high.saturating_add(other.high);
                Offset::new(arena.add(self.term, other.term), self.low.saturating_add(other.low), Some(high))
            }
        }
    }

    /// `self - earlier`, given that this is not negative.
    pub fn since(&self, arena: &mut Arena, earlier: &Offset) -> Offset {
        if let Some(amount) = earlier.fixed() {
            return self.narrowed(arena, amount, None).moved(arena, -amount.cast_signed());
        }
        let term = arena.sub(self.term, earlier.term);
        if let Some(value) = arena.as_int(term).and_then(|value| usize::try_from(value).ok()) {
            return Offset::constant(arena, value);
        }
        let high = self.high().map(|high| high.saturating_sub(earlier.low));
        Offset::new(term, self.low.saturating_sub(earlier.high), high)
    }

    pub fn min(&self, arena: &mut Arena, other: &Offset) -> Offset {
        self.extreme(arena, other, false)
    }

    pub fn max(&self, arena: &mut Arena, other: &Offset) -> Offset {
        self.extreme(arena, other, true)
    }

    fn extreme(&self, arena: &mut Arena, other: &Offset, greatest: bool) -> Offset {
        let (if_ordered, otherwise) = if greatest { (other, self) } else { (self, other) };
        if self.high <= other.low {
            return if_ordered.clone();
        }
        if other.high <= self.low {
            return otherwise.clone();
        }
        let pick = if greatest { usize::max } else { usize::min };
        let (low, high) = (pick(self.low, other.low), pick(self.high, other.high));
        let clamped = other.fixed().map(|_| self).or(self.fixed().map(|_| other));
        if clamped.is_none() && self.high().and(other.high()).is_some() {
            let step = |limit| {
                let both = [self.at_most(arena, limit), other.at_most(arena, limit)];
                if greatest { arena.all(&both) } else { arena.any(&both) }
            };
            let steps: Vec<Term> = (low..high).map(step).collect();
            return Offset::from_steps(arena, low, &steps);
        }
        let ordered = self.le(arena, other);
        let term = arena.ite(ordered, if_ordered.term, otherwise.term);
        match clamped {
            Some(varying) => Offset { term, ..varying.narrowed(arena, low, Some(high)) },
            None => Offset::new(term, low, Some(high)),
        }
    }

    /// `then` if the condition holds, and else `otherwise`.
    pub fn choose(arena: &mut Arena, condition: Term, then: &Offset, otherwise: &Offset) -> Offset {
        let (low, high) = (then.low.min(otherwise.low), then.high.max(otherwise.high));
        match condition {
            Term::TRUE => then.clone(),
            Term::FALSE => otherwise.clone(),
            _ if high == UNBOUNDED => Offset::new(arena.ite(condition, then.term, otherwise.term), low, None),
            _ => {
                let step = |limit| {
                    let (then, otherwise) = (then.at_most(arena, limit), otherwise.at_most(arena, limit));
                    arena.ite(condition, then, otherwise)
                };
                let steps: Vec<Term> = (low..high).map(step).collect();
                Offset::from_steps(arena, low, &steps)
            }
        }
    }

    /// The term that `case` gives for the offset's value, given that it is at most `limit`.
    pub(crate) fn select(
        &self,
        arena: &mut Arena,
        limit: usize,
        mut case: impl FnMut(&mut Arena, usize) -> Term,
    ) -> Term {
        let high = self.high.min(limit).max(self.low);
        let mut result = case(arena, high);
        for value in (self.low..high).rev() {
            let (reached, then) = (self.at_most(arena, value), case(arena, value));
            result = arena.ite(reached, then, result);
        }
        result
    }
}
