//! The store in which equal terms share one id.

use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::memo::{Memo, Recipe};
use crate::{Const, Op, Sort, SortError, Span, Var, mix};

/// A term's id within one [`Arena`] or [`TermTable`](crate::TermTable).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub(crate) u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    /// The position in its arena, which is above that of every operand.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The outermost layer of a term.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Node {
    Const(Const),
    Var(Var, Sort),
    Apply(Op, SmallVec<[Term; 4]>),
}

struct Entry {
    node: Node,
    sort: Sort,
    hash: u64,
    has_locations: bool,
}

/// Owns terms. Building a term folds it first, and returns the existing id if there is one.
pub struct Arena {
    entries: Vec<Entry>,
    index: HashTable<Term>,
    /// Those of the first terms. The rest are worked out when one is asked for.
    pub(crate) spans: Vec<Span>,
    pub(crate) memo: Memo,
}

impl Default for Arena {
    fn default() -> Arena {
        Arena::new()
    }
}

impl Arena {
    pub fn new() -> Arena {
        let mut arena =
            Arena { entries: Vec::new(), index: HashTable::new(), spans: Vec::new(), memo: Memo::default() };
        arena.clear();
        arena
    }

    /// Forgets every term but true and false, and keeps the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.index.clear();
        self.spans.clear();
        self.memo.clear();
        self.constant(Const::Bool(false));
        self.constant(Const::Bool(true));
    }

    /// How many terms there are.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        // The index has a few bytes for each term, and constants and long applications have some on the heap.
        (size_of::<Entry>() + 32) * self.entries.len()
            + size_of::<Span>() * self.spans.len()
            + self.memo.footprint()
    }

    #[inline]
    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term.index()].node
    }

    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.entries[term.index()].sort
    }

    /// A hash of the term's structure, the same in every arena.
    #[inline]
    pub fn hash(&self, term: Term) -> u64 {
        self.entries[term.index()].hash
    }

    /// Whether the term depends on the state of a run, and not on inputs alone.
    #[inline]
    pub fn has_locations(&self, term: Term) -> bool {
        self.entries[term.index()].has_locations
    }

    /// Empty for constants and variables.
    #[inline]
    pub fn operands(&self, term: Term) -> &[Term] {
        match self.node(term) {
            Node::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// The operator and operands, unless the term is a constant or a variable.
    #[inline]
    pub fn as_apply(&self, term: Term) -> Option<(Op, &[Term])> {
        match self.node(term) {
            Node::Apply(op, operands) => Some((*op, operands)),
            _ => None,
        }
    }

    #[inline]
    pub fn as_const(&self, term: Term) -> Option<&Const> {
        match self.node(term) {
            Node::Const(value) => Some(value),
            _ => None,
        }
    }

    pub fn constant(&mut self, value: Const) -> Term {
        let sort = value.sort();
        self.intern(Node::Const(value), sort)
    }

    pub fn var(&mut self, var: Var, sort: Sort) -> Term {
        self.intern(Node::Var(var, sort), sort)
    }

    /// Applies an operator, or says why it does not fit the operands.
    pub fn try_apply(&mut self, op: Op, operands: &[Term]) -> Result<Term, SortError> {
        let recipe = match *operands {
            [a] => Recipe::Apply(op, 1, [a; 3]),
            [a, b] => Recipe::Apply(op, 2, [a, b, b]),
            [a, b, c] => Recipe::Apply(op, 3, [a, b, c]),
            _ => return self.check_and_fold(op, operands),
        };
        match self.memo.get(recipe) {
            Some(term) => Ok(term),
            None => self.check_and_fold(op, operands).map(|term| self.memo.put(recipe, term)),
        }
    }

    fn check_and_fold(&mut self, op: Op, operands: &[Term]) -> Result<Term, SortError> {
        let sorts: SmallVec<[Sort; 4]> = operands.iter().map(|&operand| self.sort(operand)).collect();
        let sort = op.result_sort(&sorts)?;
        Ok(self.fold(op, operands, sort))
    }

    /// Applies an operator.
    ///
    /// # Panics
    /// If it does not fit the operands' sorts, which is a fault in the caller.
    #[track_caller]
    pub fn apply(&mut self, op: Op, operands: &[Term]) -> Term {
        self.try_apply(op, operands).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The roots and all that they contain, once each, operands first.
    pub fn reachable(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::new();
        let mut stack: Vec<(Term, bool)> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, expanded)) = stack.pop() {
            if expanded {
                order.push(term);
            } else if seen.insert(term) {
                stack.push((term, true));
                stack.extend(self.operands(term).iter().rev().map(|&operand| (operand, false)));
            }
        }
        order
    }

    /// The variables in the roots, in order of first appearance.
    pub fn variables(&self, roots: &[Term]) -> Vec<(Var, Sort)> {
        let variable = |term| match self.node(term) {
            Node::Var(var, sort) => Some((*var, *sort)),
            _ => None,
        };
        self.reachable(roots).into_iter().filter_map(variable).collect()
    }

    pub(crate) fn intern(&mut self, node: Node, sort: Sort) -> Term {
        let hash = match &node {
            Node::Const(value) => mix(1, hash_of(value)),
            Node::Var(var, sort) => mix(var.0, hash_of(sort)),
            Node::Apply(op, operands) => {
                operands.iter().fold(mix(2, hash_of(op)), |hash, &operand| mix(hash, self.hash(operand)))
            }
        };
        let entries = &mut self.entries;
        if let Some(&term) = self.index.find(hash, |term| entries[term.index()].node == node) {
            return term;
        }
        let term = Term(u32::try_from(entries.len()).expect("memory runs out before 2^32 terms"));
        let has_locations = match &node {
            Node::Const(_) => false,
            Node::Var(var, _) => var.as_location().is_some(),
            Node::Apply(_, operands) => operands.iter().any(|operand| entries[operand.index()].has_locations),
        };
        entries.push(Entry { node, sort, hash, has_locations });
        self.index.insert_unique(hash, term, |term| entries[term.index()].hash);
        term
    }
}

fn hash_of(value: &impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
