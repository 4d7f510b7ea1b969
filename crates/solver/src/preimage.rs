//! The values of a variable for which a condition on it alone holds, however many values it has.
//!
//! This covers what models of texts make of one character: classes, and choices between it and its neighbours.

use std::sync::Arc;

use pathcomb_term::{Arena, Node, Op, Sort, Term};
use rustc_hash::FxHashMap;

use crate::atoms::Membership;
use crate::ranges::{Ranges, finite};

/// How many terms one new condition may visit. It also bounds the recursion.
const MAX_VISITS: u32 = 300;

#[derive(Default)]
pub struct Preimages {
    known: FxHashMap<Term, Option<Arc<Membership>>>,
    visits: u32,
}

impl Preimages {
    pub fn count(&self) -> usize {
        self.known.len()
    }

    /// Its subject is a variable.
    pub fn of(&mut self, arena: &Arena, condition: Term) -> Option<Arc<Membership>> {
        self.visits = 0;
        self.condition(arena, condition)
    }

    fn visit(&mut self) -> Option<()> {
        self.visits += 1;
        (self.visits <= MAX_VISITS).then_some(())
    }

    fn condition(&mut self, arena: &Arena, condition: Term) -> Option<Arc<Membership>> {
        if let Some(known) = self.known.get(&condition) {
            return known.clone();
        }
        self.visit()?;
        let found = self.work_out(arena, condition).map(Arc::new);
        self.known.insert(condition, found.clone());
        found
    }

    fn work_out(&mut self, arena: &Arena, condition: Term) -> Option<Membership> {
        let mut subject = None;
        let ranges = match arena.as_apply(condition)? {
            (Op::Not, &[inner]) => self.part(arena, inner, &mut subject)?.complement(),
            (Op::And, operands) => operands.iter().try_fold(Ranges::all(), |common, &operand| {
                Some(common.intersection(&self.part(arena, operand, &mut subject)?))
            })?,
            (Op::Or, operands) => operands.iter().try_fold(Ranges::none(), |either, &operand| {
                Some(either.union(&self.part(arena, operand, &mut subject)?))
            })?,
            _ => {
                let written =
                    Membership::of(arena, condition).filter(|it| arena.sort(it.subject) == Sort::Int)?;
                self.number(arena, written.subject, &written.ranges, &mut subject)?
            }
        };
        Some(Membership { subject: subject?, ranges })
    }

    /// The preimage of an operand, which must have the same subject as the others.
    fn part(&mut self, arena: &Arena, condition: Term, subject: &mut Option<Term>) -> Option<Ranges> {
        let part = self.condition(arena, condition)?;
        (*subject.get_or_insert(part.subject) == part.subject).then(|| part.ranges.clone())
    }

    /// The values of the subject for which an integer term lies in the ranges.
    fn number(
        &mut self,
        arena: &Arena,
        term: Term,
        wanted: &Ranges,
        subject: &mut Option<Term>,
    ) -> Option<Ranges> {
        self.visit()?;
        match arena.node(term) {
            Node::Var(..) => (*subject.get_or_insert(term) == term).then(|| wanted.clone()),
            Node::Const(value) => {
                Some(if wanted.contains(finite(value.as_int()?)?) { Ranges::all() } else { Ranges::none() })
            }
            Node::Apply(op, operands) => match (op, &operands[..]) {
                (Op::Add, &[base, offset]) => {
                    self.number(arena, base, &wanted.moved(-finite(arena.as_int(offset)?)?), subject)
                }
                (Op::Ite, &[condition, then, otherwise]) => {
                    let holds = self.part(arena, condition, subject)?;
                    let first = self.number(arena, then, wanted, subject)?.intersection(&holds);
                    let second =
                        self.number(arena, otherwise, wanted, subject)?.intersection(&holds.complement());
                    Some(first.union(&second))
                }
                _ => None,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use pathcomb_term::{Assignment, Const, Domain, Evaluator, Var};

    use super::*;

    #[test]
    fn a_preimage_holds_just_the_values_that_satisfy_its_condition() {
        let (mut rng, var) = (Rng::with_seed(1), Var::new(1 << 8, Domain::Any));
        for _ in 0..60 {
            let mut arena = Arena::new();
            let mut numbers = vec![arena.var(var, Sort::Int), arena.int(3)];
            let mut conditions = vec![arena.at_most(numbers[0], 0)];
            for _ in 0..12 {
                let [a, b] = [(); 2].map(|()| numbers[rng.usize(..numbers.len())]);
                let [p, q] = [(); 2].map(|()| conditions[rng.usize(..conditions.len())]);
                let moved = arena.offset(a, rng.i8(-5..=5));
                numbers.push(arena.ite(p, moved, b));
                let (unmet, limit) = (arena.not(q), rng.i8(-9..=9));
                conditions.extend([
                    arena.is(a, limit),
                    arena.at_most(b, limit),
                    arena.or(p, unmet),
                    arena.and(p, q),
                ]);
            }
            let mut preimages = Preimages::default();
            for &condition in conditions.iter().filter(|&&it| arena.as_const(it).is_none()) {
                let found = preimages.of(&arena, condition).expect("it has only these operations");
                for value in -30..30 {
                    let inputs: Assignment = [(var, Const::int(value))].into_iter().collect();
                    assert_eq!(
                        found.ranges.contains(value),
                        Evaluator::new(&inputs).holds(&arena, condition)
                    );
                }
            }
        }
    }
}
