//! The rows of code units that texts are windows on.

use std::cell::RefCell;

use pathcomb_term::{Arena, Sort, Term, Var};
use rustc_hash::FxHashMap;

use crate::{Offset, Text};

/// An endless row. Its units are made on demand; those that no window covers mean nothing.
pub(crate) enum Store {
    Variables(Box<dyn Fn(usize) -> Var>),
    Constant(Vec<u32>),
    /// These terms, of which there is at least one, over and over.
    Cycle(Vec<Term>),
    /// The terms stand at `first` and after.
    Terms {
        first: usize,
        terms: Vec<Term>,
    },
    /// Texts end to end, each with the position at which it starts.
    Joined {
        parts: Vec<(Offset, Text)>,
        depth: usize,
        known: RefCell<FxHashMap<usize, Term>>,
    },
}

impl Store {
    pub(crate) fn unit(&self, arena: &mut Arena, position: usize) -> Term {
        match self {
            Store::Variables(variable) => arena.var(variable(position), Sort::Int),
            Store::Constant(units) => arena.int(units.get(position).copied().unwrap_or(0)),
            Store::Cycle(terms) => terms[position % terms.len()],
            Store::Terms { first, terms } => {
                let term = position.checked_sub(*first).and_then(|index| terms.get(index));
                term.copied().unwrap_or_else(|| arena.int(0))
            }
            Store::Joined { parts, known, .. } => {
                if let Some(&term) = known.borrow().get(&position) {
                    return term;
                }
                let term = joined_unit(arena, parts, position);
                known.borrow_mut().insert(position, term);
                term
            }
        }
    }

    pub(crate) fn depth(&self) -> usize {
        match self {
            Store::Joined { depth, .. } => *depth,
            _ => 0,
        }
    }
}

/// The unit belongs to the last part that starts at or before it.
fn joined_unit(arena: &mut Arena, parts: &[(Offset, Text)], position: usize) -> Term {
    let mut result = None;
    for (start, part) in parts.iter().take_while(|(start, _)| start.low() <= position) {
        let longest = part.len().high().unwrap_or(usize::MAX);
        let earliest = position.saturating_add(1).saturating_sub(longest);
        if start.high().is_some_and(|latest| latest < earliest) {
            continue;
        }
        let covering = start.narrowed(arena, earliest, Some(position));
        let unit = covering.select(arena, position, |arena, start| part.unit(arena, position - start));
        let begun = start.at_most(arena, position);
        result = Some(result.map_or(unit, |earlier| arena.ite(begun, unit, earlier)));
    }
    result.unwrap_or_else(|| arena.int(0))
}
