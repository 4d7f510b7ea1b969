//! Terms on their way between arenas or processes.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Arena, Node, SortError, Term};

/// A self-contained list of terms, operands first. Its ids mean nothing in any arena.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TermTable {
    nodes: Vec<Node>,
}

/// A table came from a process that damaged it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("a term refers to one that does not come before it")]
    DanglingTerm,
    #[error("a bit-vector has an impossible width")]
    BadWidth,
    #[error(transparent)]
    Sort(#[from] SortError),
}

impl Arena {
    /// Copies what the roots need into a table, and rewrites each root to its id there.
    pub fn export<'t>(&self, roots: impl IntoIterator<Item = &'t mut Term>) -> TermTable {
        let roots: Vec<&mut Term> = roots.into_iter().collect();
        let order = self.reachable(&roots.iter().map(|root| **root).collect::<Vec<_>>());
        let ids: FxHashMap<Term, Term> = order.iter().copied().zip((0..).map(Term)).collect();
        for root in roots {
            *root = ids[root];
        }
        let copy = |&term| match self.node(term) {
            Node::Apply(op, operands) => {
                Node::Apply(*op, operands.iter().map(|operand| ids[operand]).collect())
            }
            leaf => leaf.clone(),
        };
        TermTable { nodes: order.iter().map(copy).collect() }
    }

    /// Interns a table, and rewrites each root from its id there to its id here.
    pub fn import<'t>(
        &mut self,
        table: TermTable,
        roots: impl IntoIterator<Item = &'t mut Term>,
    ) -> Result<(), TableError> {
        let mut ids: Vec<Term> = Vec::with_capacity(table.nodes.len());
        let local = |ids: &[Term], term: Term| ids.get(term.index()).copied().ok_or(TableError::DanglingTerm);
        for node in table.nodes {
            let term = match node {
                Node::Const(value) if value.sort().is_valid() => self.constant(value),
                Node::Var(var, sort) if sort.is_valid() => self.var(var, sort),
                Node::Const(_) | Node::Var(..) => return Err(TableError::BadWidth),
                Node::Apply(op, operands) => {
                    let operands: SmallVec<[Term; 4]> =
                        operands.iter().map(|&operand| local(&ids, operand)).collect::<Result<_, _>>()?;
                    self.try_apply(op, &operands)?
                }
            };
            ids.push(term);
        }
        for root in roots {
            *root = local(&ids, *root)?;
        }
        Ok(())
    }
}
