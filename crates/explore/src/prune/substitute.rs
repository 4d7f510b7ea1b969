//! Putting terms in place of locations.

use pathcomb_term::{Arena, Node, Op, Sort, Term, Var};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, relate, ring};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Rewrites terms under one replacement of their locations, and remembers what it has rewritten.
#[derive(Default)]
pub(super) struct Substitution {
    done: FxHashMap<Term, Term>,
}

impl Substitution {
    pub fn work(&self) -> u64 {
        self.done.len() as u64 / 4
    }

    /// None if some location has no replacement. Sums are put in the form that a front end gives them, and what
    /// spans decide is folded, so that most conditions end as true or false.
    pub fn apply(
        &mut self,
        arena: &mut Arena,
        root: Term,
        replace: &mut dyn FnMut(&mut Arena, Var) -> Option<Term>,
    ) -> Option<Term> {
        let mut pending = vec![(root, false)];
        while let Some((term, is_ready)) = pending.pop() {
            if !arena.has_locations(term) || self.done.contains_key(&term) {
                continue;
            }
            let image = match arena.node(term).clone() {
                Node::Apply(op, operands) if is_ready => {
                    let images: SmallVec<[Term; 4]> =
                        operands.iter().map(|&operand| self.image(operand)).collect();
                    if images == operands { term } else { rebuild(arena, op, &images) }
                }
                Node::Apply(_, operands) => {
                    pending.push((term, true));
                    pending.extend(operands.iter().map(|&operand| (operand, false)));
                    continue;
                }
                Node::Var(var, _) => replace(arena, var)?,
                Node::Const(_) => term,
            };
            self.done.insert(term, image);
        }
        Some(self.image(root))
    }

    fn image(&self, term: Term) -> Term {
        self.done.get(&term).copied().unwrap_or(term)
    }
}

fn rebuild(arena: &mut Arena, op: Op, operands: &[Term]) -> Term {
    match (op, operands) {
        (_, &[first, ..]) if arena.sort(first) != Sort::Int => arena.apply(op, operands),
        (Op::Add, &[a, b]) => ring(arena, Arithmetic::Add, a, b),
        (Op::Sub, &[a, b]) => ring(arena, Arithmetic::Sub, a, b),
        (Op::Mul, &[a, b]) => ring(arena, Arithmetic::Mul, a, b),
        (Op::Neg, &[a]) => {
            let zero = arena.int(0);
            ring(arena, Arithmetic::Sub, zero, a)
        }
        (Op::Le, &[a, b]) => relate(arena, Relation::AtMost(Sign::Signed), a, b),
        (Op::Eq, &[a, b]) => relate(arena, Relation::Equal, a, b),
        _ => arena.apply(op, operands),
    }
}

/// The locations in some terms, each once.
pub(super) fn locations(arena: &Arena, roots: impl Iterator<Item = Term>) -> Vec<Var> {
    let (mut seen, mut found) = (rustc_hash::FxHashSet::default(), Vec::new());
    let mut pending: Vec<Term> = roots.collect();
    while let Some(term) = pending.pop() {
        if arena.has_locations(term) && seen.insert(term) {
            match arena.node(term) {
                Node::Var(var, _) => found.push(*var),
                _ => pending.extend(arena.operands(term)),
            }
        }
    }
    found.sort_unstable();
    found
}
