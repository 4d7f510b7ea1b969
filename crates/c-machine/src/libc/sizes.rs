//! Arithmetic on sizes of 64 bits, which may have terms. The caller knows that nothing wraps.

use pathcomb_term::Term;
use pathcomb_theory::Offset;
use pathcomb_theory::word::{Relation, relate};

use crate::{Machine, Sign, Val, Word};

/// A size of at most this many units is followed without a split on it.
const SMALL: usize = 32;
const FIRST_BOUND: usize = 16;

pub(super) fn term(machine: &mut Machine, size: Val) -> Term {
    machine.term(size, 64, Sign::Unsigned)
}

pub(super) fn of_term(machine: &mut Machine, term: Term) -> Val {
    machine.lift(Word::exact(term, 64, Sign::Unsigned))
}

/// One if the condition holds, and otherwise zero.
pub(super) fn of_condition(machine: &mut Machine, condition: Term) -> Val {
    machine.choose(condition, Val::new(1), Val::ZERO, 64)
}

pub(super) fn offset(machine: &mut Machine, size: Val) -> Offset {
    match machine.known(size).filter(|&size| size < 1 << 62) {
        Some(size) => Offset::constant(machine.arena(), size as usize),
        None => Offset::new(term(machine, size), 0, None),
    }
}

fn both_known(machine: &Machine, a: Val, b: Val) -> Option<(u64, u64)> {
    machine.known(a).zip(machine.known(b))
}

pub(super) fn sum(machine: &mut Machine, a: Val, b: Val) -> Val {
    if let Some((a, b)) = both_known(machine, a, b) {
        return Val::new(a.wrapping_add(b));
    }
    let (a, b) = (term(machine, a), term(machine, b));
    let sum = machine.arena().add(a, b);
    of_term(machine, sum)
}

pub(super) fn difference(machine: &mut Machine, a: Val, b: Val) -> Val {
    if let Some((a, b)) = both_known(machine, a, b) {
        return Val::new(a.wrapping_sub(b));
    }
    let (a, b) = (term(machine, a), term(machine, b));
    let difference = machine.arena().sub(a, b);
    of_term(machine, difference)
}

/// The condition `a < b`.
pub(super) fn less(machine: &mut Machine, a: Val, b: Val) -> Term {
    if let Some((a, b)) = both_known(machine, a, b) {
        return machine.arena().bool(a < b);
    }
    let (a, b) = (term(machine, a), term(machine, b));
    relate(machine.arena(), Relation::Less(Sign::Signed), a, b)
}

/// Splits the path on `a < b`.
pub(super) fn is_less(machine: &mut Machine, a: Val, b: Val) -> bool {
    let condition = less(machine, a, b);
    machine.branch(condition)
}

pub(super) fn least(machine: &mut Machine, a: Val, b: Val) -> Val {
    let condition = less(machine, a, b);
    machine.choose(condition, a, b, 64)
}

pub(super) fn greatest(machine: &mut Machine, a: Val, b: Val) -> Val {
    let condition = less(machine, a, b);
    machine.choose(condition, b, a, 64)
}

/// The size without a term. Each other value gets a path of its own.
pub(super) fn settle(machine: &mut Machine, size: Val) -> u64 {
    machine.known(size).unwrap_or_else(|| {
        let term = term(machine, size);
        machine.settle(term) as u64
    })
}

/// The same number with a bound, which is on the path and at most four times too large.
pub(super) fn bounded(machine: &mut Machine, size: &Offset) -> Offset {
    let (high, mut bound) = (size.high().unwrap_or(usize::MAX), FIRST_BOUND);
    while bound.max(SMALL) < high && bound < 1 << 40 {
        let fits = size.at_most(machine.arena(), bound);
        if machine.branch_on_size(fits) {
            return size.narrowed(machine.arena(), 0, Some(bound));
        }
        bound *= 4;
    }
    size.clone()
}
