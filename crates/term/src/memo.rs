//! The terms that recent constructions gave. Runs along nearby paths build nearly the same terms, and folding one
//! again costs many times more than finding it here.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Arena, Op, Term};

/// Most arenas are small and short-lived, so a table starts small and grows with its misses.
const FIRST_SLOTS: usize = 64;
const MAX_SLOTS: usize = 1 << 14;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Recipe {
    None,
    Int(i64),
    /// With the number of its operands.
    Apply(Op, u8, [Term; 3]),
    Derived(u32, [Term; 2]),
}

/// Each recipe has one slot, which it takes from any other.
#[derive(Default)]
pub(crate) struct Memo {
    slots: Vec<(Recipe, Term)>,
    misses: usize,
}

impl Memo {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.misses = 0;
    }

    pub fn footprint(&self) -> usize {
        size_of_val(&self.slots[..])
    }

    #[inline]
    fn place(&self, hash: u64) -> usize {
        hash as usize & self.slots.len().wrapping_sub(1)
    }

    #[inline]
    pub fn get(&self, recipe: Recipe) -> Option<Term> {
        let &(known, term) = self.slots.get(self.place(FxBuildHasher.hash_one(recipe)))?;
        (known == recipe).then_some(term)
    }

    pub fn put(&mut self, recipe: Recipe, term: Term) -> Term {
        self.misses += 1;
        if self.misses > self.slots.len() && self.slots.len() < MAX_SLOTS {
            // An old entry that is no longer in its slot is just never found.
            self.slots.resize((4 * self.slots.len()).max(FIRST_SLOTS), (Recipe::None, Term::FALSE));
        }
        let place = self.place(FxBuildHasher.hash_one(recipe));
        self.slots[place] = (recipe, term);
        term
    }
}

impl Arena {
    /// The term that `build` gives, which may be remembered. It must depend on nothing but `recipe` and `parts`.
    #[inline]
    pub fn derive(&mut self, recipe: u32, parts: [Term; 2], build: impl FnOnce(&mut Arena) -> Term) -> Term {
        self.remember(Recipe::Derived(recipe, parts), build)
    }

    #[inline]
    pub(crate) fn remember(&mut self, recipe: Recipe, build: impl FnOnce(&mut Arena) -> Term) -> Term {
        self.memo.get(recipe).unwrap_or_else(|| {
            let term = build(self);
            self.memo.put(recipe, term)
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::{Arena, Const, Sort, Var};

    #[test]
    fn a_cleared_arena_remembers_nothing() {
        let mut arena = Arena::new();
        let seven = arena.int(7);
        arena.clear();
        assert_eq!(arena.var(Var(1), Sort::Int), seven);
        let again = arena.int(7);
        assert_eq!(arena.as_const(again), Some(&Const::int(7)));
    }

    #[test]
    fn recipes_that_share_slots_keep_their_own_terms() {
        let mut arena = Arena::new();
        for number in (0..3 * super::MAX_SLOTS as i128).cycle().take(6 * super::MAX_SLOTS) {
            let term = arena.int(number);
            assert_eq!(arena.as_i128(term), Some(number));
        }
    }
}
