//! Which variables each term contains, worked out once per term.

use pathcomb_term::{Arena, Node, Sort, Term, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A set of variables, as bits by order of discovery.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VarSet {
    /// How many empty words come before the others, so that a set of neighbours is small wherever they are.
    start: usize,
    words: SmallVec<[u64; 2]>,
}

impl VarSet {
    fn only(member: usize) -> VarSet {
        VarSet { start: member / 64, words: SmallVec::from_elem(1 << (member % 64), 1) }
    }

    fn word(&self, index: usize) -> u64 {
        self.words.get(index.wrapping_sub(self.start)).copied().unwrap_or(0)
    }

    fn end(&self) -> usize {
        self.start + self.words.len()
    }

    pub fn intersects(&self, other: &VarSet) -> bool {
        (self.start.max(other.start)..self.end().min(other.end()))
            .any(|index| self.word(index) & other.word(index) != 0)
    }

    pub fn is_subset(&self, other: &VarSet) -> bool {
        (self.start..self.end()).rev().all(|index| self.word(index) & !other.word(index) == 0)
    }

    /// Adds the other's members, and tells whether any was new.
    pub fn absorb(&mut self, other: &VarSet) -> bool {
        if other.is_subset(self) {
            return false;
        }
        if self.words.is_empty() {
            self.start = other.start;
        }
        if self.start > other.start {
            self.words.insert_many(0, std::iter::repeat_n(0, self.start - other.start));
            self.start = other.start;
        }
        self.words.resize(self.end().max(other.end()) - self.start, 0);
        for (mine, theirs) in self.words[other.start - self.start..].iter_mut().zip(&other.words) {
            *mine |= theirs;
        }
        true
    }

    fn members(&self) -> impl Iterator<Item = usize> {
        (self.start..).zip(&self.words).filter(|(_, word)| **word != 0).flat_map(|(index, &word)| {
            let remainders = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            remainders
                .take_while(|&rest| rest != 0)
                .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
        })
    }
}

/// The number of a distinct [`VarSet`]. Many terms share few sets.
pub type SetId = u32;

const UNKNOWN: SetId = SetId::MAX;

#[derive(Default)]
pub struct Variables {
    variables: Vec<(Var, Sort)>,
    numbers: FxHashMap<Var, usize>,
    sets: Vec<VarSet>,
    set_ids: FxHashMap<VarSet, SetId>,
    by_term: Vec<SetId>,
    /// Whether some name has been seen with two sorts.
    has_homonyms: bool,
}

impl Variables {
    pub fn set(&self, id: SetId) -> &VarSet {
        &self.sets[id as usize]
    }

    pub fn set_count(&self) -> usize {
        self.sets.len()
    }

    pub fn members(&self, id: SetId) -> impl Iterator<Item = (Var, Sort)> {
        self.set(id).members().map(|number| self.variables[number])
    }

    pub fn set_of(&self, vars: impl Iterator<Item = Var>) -> VarSet {
        let mut set = VarSet::default();
        for &number in vars.filter_map(|var| self.numbers.get(&var)) {
            set.absorb(&VarSet::only(number));
        }
        set
    }

    pub fn has_homonyms(&self) -> bool {
        self.has_homonyms
    }

    pub fn of(&mut self, arena: &Arena, root: Term) -> SetId {
        self.by_term.resize(arena.size(), UNKNOWN);
        let mut pending = vec![(root, false)];
        while let Some((term, expanded)) = pending.pop() {
            if self.by_term[term.index()] != UNKNOWN {
                continue;
            }
            if !expanded {
                pending.push((term, true));
                pending.extend(arena.operands(term).iter().map(|&operand| (operand, false)));
                continue;
            }
            let mut set = match *arena.node(term) {
                Node::Var(var, sort) => VarSet::only(self.number(var, sort)),
                _ => VarSet::default(),
            };
            for operand in arena.operands(term) {
                set.absorb(self.set(self.by_term[operand.index()]));
            }
            self.by_term[term.index()] = *self.set_ids.entry(set).or_insert_with_key(|set| {
                self.sets.push(set.clone());
                (self.sets.len() - 1) as SetId
            });
        }
        self.by_term[root.index()]
    }

    fn number(&mut self, var: Var, sort: Sort) -> usize {
        let number = *self.numbers.entry(var).or_insert(self.variables.len());
        match self.variables.get(number) {
            Some(&(_, known)) => self.has_homonyms |= known != sort,
            None => self.variables.push((var, sort)),
        }
        number
    }
}
