//! Rewriting conditions into forms that an SMT solver does better on.

pub mod linear;
pub mod reals;
mod sizes;
pub mod vectors;
pub mod widen;

use pathcomb_term::{Arena, Assignment, Node, Op, Sort, Term, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Rewritten conditions, in an arena of their own.
#[derive(Default)]
pub struct Encoding {
    pub arena: Arena,
    /// One for each original condition, in order, and then the side conditions.
    pub conditions: Vec<Term>,
    /// The original terms whose intervals it takes for granted.
    pub bounded: Vec<Term>,
    /// Each original variable, and the term that stands for it.
    variables: Vec<(Var, Sort, Term)>,
}

impl Encoding {
    /// Rewrites each term by `rule`, which gets it and its rewritten operands, and may add side conditions.
    fn build(
        source: &Arena,
        conditions: &[Term],
        mut rule: impl FnMut(&mut Encoding, Term, &[Term]) -> Option<Term>,
    ) -> Option<Encoding> {
        let mut encoding = Encoding::default();
        let mut images: FxHashMap<Term, Term> = FxHashMap::default();
        for term in source.reachable(conditions) {
            let operands: SmallVec<[Term; 4]> =
                source.operands(term).iter().map(|operand| images[operand]).collect();
            let image = rule(&mut encoding, term, &operands)?;
            if let Node::Var(var, sort) = *source.node(term) {
                encoding.variables.push((var, sort, image));
            }
            images.insert(term, image);
        }
        encoding.conditions.splice(..0, conditions.iter().map(|condition| images[condition]));
        Some(encoding)
    }

    /// The same node over new operands.
    fn copy(&mut self, node: &Node, operands: &[Term]) -> Term {
        match node {
            Node::Const(value) => self.arena.constant(value.clone()),
            Node::Var(var, sort) => self.arena.var(*var, *sort),
            Node::Apply(op, _) => self.arena.apply(*op, operands),
        }
    }

    /// The values of the original variables under a model of the encoding.
    pub fn decode(&self, model: &Assignment) -> Assignment {
        let decoded = self.variables.iter().filter_map(|&(var, sort, image)| {
            let value = self.arena.evaluate(image, model)?;
            Some((var, if value.sort() == sort { value } else { Op::Convert(sort).compute(&[&value])? }))
        });
        decoded.collect()
    }
}
