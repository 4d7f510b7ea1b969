//! A merge condition, and how it is kept small.

use std::cell::Cell;

use pathcomb_model::pruning::Reading;
use pathcomb_term::{Arena, Node, Op, Span, Term, Var};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, relate, ring};
use rustc_hash::FxHashMap;

use super::ErrorSite;
use super::substitute::{Substitution, locations};

/// A condition with more atoms has its locations pinned, and if that does not help it is given up.
const MAX_ATOMS: usize = 300;

/// A state that meets it runs only code that has been run, and fails only in ways that have been seen.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    /// Locations that must hold just what they held on the path that it was learnt from.
    pub(super) pins: Vec<(Var, Reading)>,
    pub(super) atoms: Vec<Atom>,
    /// What the atoms' locations held on that path.
    pub(super) readings: FxHashMap<Var, Reading>,
    /// How many paths it stands for.
    pub(super) paths: f64,
    /// The pin that last told a state apart, which is likely to do so again.
    pub(super) telling_pin: Cell<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Atom {
    /// Over locations and inputs.
    pub term: Term,
    /// What a state that breaks it would end in, if that is sure.
    pub error: Option<ErrorSite>,
    /// The conditions above that made it hold on that path.
    pub core: Vec<Term>,
}

/// `subject <= limit`, or `subject > limit`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Bound {
    subject: Term,
    is_upper: bool,
    limit: i128,
}

impl Bound {
    pub fn of(arena: &Arena, term: Term) -> Option<Bound> {
        let (atom, is_upper) = match arena.as_apply(term)? {
            (Op::Not, &[inner]) => (inner, false),
            _ => (term, true),
        };
        let (Op::Le, &[subject, limit]) = arena.as_apply(atom)? else { return None };
        Some(Bound { subject, is_upper, limit: arena.as_i128(limit)? })
    }

    pub fn implies(self, other: Bound) -> bool {
        let is_tighter = if self.is_upper { self.limit <= other.limit } else { self.limit >= other.limit };
        (self.subject, self.is_upper) == (other.subject, other.is_upper) && is_tighter
    }
}

/// The parts of a conjunction.
pub(super) fn conjuncts(arena: &mut Arena, term: Term) -> Vec<Term> {
    let (mut pending, mut parts) = (vec![term], Vec::new());
    while let Some(term) = pending.pop() {
        match arena.as_apply(term) {
            Some((Op::And, operands)) => pending.extend(operands),
            Some((Op::Not, &[inner])) if matches!(arena.as_apply(inner), Some((Op::Or, _))) => {
                pending.extend(arena.operands(inner).to_vec().into_iter().map(|operand| arena.not(operand)));
            }
            _ if term == Term::TRUE => {}
            _ => parts.push(term),
        }
    }
    parts
}

/// Reads `location == value`, with a value over inputs.
pub(super) fn as_pin(arena: &Arena, term: Term) -> Option<(Var, Reading)> {
    let (Op::Eq, &[a, b]) = arena.as_apply(term)? else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(location, value)| match arena.node(location) {
        Node::Var(var, _) if var.as_location().is_some() && !arena.has_locations(value) => {
            Some((*var, Reading::of(arena, value)))
        }
        _ => None,
    })
}

impl Condition {
    pub(super) fn of_one_path() -> Condition {
        Condition { paths: 1.0, ..Condition::default() }
    }

    pub(super) fn size(&self) -> usize {
        1 + self.pins.len() + 2 * self.atoms.len()
    }

    pub(super) fn require(&mut self, arena: &mut Arena, term: Term, error: Option<ErrorSite>, core: &[Term]) {
        self.atoms.extend(conjuncts(arena, term).into_iter().map(|term| Atom {
            term,
            error,
            core: core.to_vec(),
        }));
    }

    /// Brings it into the form in which it is kept, at the start of a segment. None if it is of no use.
    pub(super) fn settle(mut self, arena: &mut Arena, pins_all: bool) -> Option<Condition> {
        self.merge_bounds(arena);
        let is_crowded = self.atoms.len() > MAX_ATOMS;
        if pins_all || is_crowded {
            let all = if pins_all { self.readings.keys().copied().collect() } else { self.locations(arena) };
            self.pins.extend(all.into_iter().filter_map(|var| Some((var, *self.readings.get(&var)?))));
        }
        let is_own = |pin: &(Var, Reading)| self.readings.get(&pin.0) == Some(&pin.1);
        self.pins.extend(
            self.atoms
                .iter()
                .filter(|atom| atom.error.is_none())
                .filter_map(|atom| as_pin(arena, atom.term).filter(is_own)),
        );
        self.pins.sort_by_key(|&(var, _)| var);
        self.pins.dedup();
        if self.pins.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return None;
        }
        let (pins, mut substitution) = (std::mem::take(&mut self.pins), Substitution::default());
        let mut pinned = |arena: &mut Arena, var: Var| {
            let found = pins.binary_search_by_key(&var, |&(var, _)| var).ok();
            Some(
                found
                    .map_or_else(|| None, |index| Some(pins[index].1.term(arena)))
                    .unwrap_or_else(|| arena.var(var, pathcomb_term::Sort::Int)),
            )
        };
        for atom in std::mem::take(&mut self.atoms) {
            let term = substitution.apply(arena, atom.term, &mut pinned)?;
            let term = self.without_inputs(arena, term).unwrap_or(term);
            self.require(arena, term, atom.error, &atom.core);
        }
        self.pins = pins;
        self.merge_bounds(arena);
        let needed = self.locations(arena);
        self.readings =
            needed.iter().map(|var| Some((*var, *self.readings.get(var)?))).collect::<Option<_>>()?;
        (self.atoms.len() <= MAX_ATOMS && self.atoms.iter().all(|atom| atom.term != Term::FALSE))
            .then_some(self)
    }

    pub(super) fn locations(&self, arena: &Arena) -> Vec<Var> {
        locations(arena, self.atoms.iter().map(|atom| atom.term))
    }

    /// Keeps each atom once, and of the bounds on one term only the tightest. Where that stands for an error, and
    /// so may be dropped, the tightest of the others stays as well.
    pub(super) fn merge_bounds(&mut self, arena: &Arena) {
        type RunnerUp = Option<(Option<Bound>, Atom)>;
        let mut groups: Vec<(Option<Bound>, Atom, RunnerUp)> = Vec::new();
        let mut index: FxHashMap<(Term, Option<bool>), usize> = FxHashMap::default();
        let is_tighter =
            |a: Option<Bound>, b: Option<Bound>| a.zip(b).is_some_and(|(a, b)| a != b && a.implies(b));
        for mut atom in std::mem::take(&mut self.atoms) {
            let mut bound = Bound::of(arena, atom.term);
            let key = bound.map_or((atom.term, None), |bound| (bound.subject, Some(bound.is_upper)));
            let at = *index.entry(key).or_insert(groups.len());
            let Some((best_bound, best, second)) = groups.get_mut(at) else {
                groups.push((bound, atom, None));
                continue;
            };
            let is_plainer = atom.term == best.term && atom.core.len() < best.core.len();
            if is_tighter(bound, *best_bound) || is_plainer {
                std::mem::swap(best_bound, &mut bound);
                std::mem::swap(best, &mut atom);
            }
            if atom.error != best.error && second.as_ref().is_none_or(|(old, _)| is_tighter(bound, *old)) {
                *second = Some((bound, Atom { error: None, ..atom }));
            }
        }
        for (_, mut best, second) in groups {
            match second.map(|(_, atom)| atom).filter(|_| best.error.is_some()) {
                Some(second) if second.term == best.term => best.error = None,
                second => self.atoms.extend(second),
            }
            self.atoms.push(best);
        }
    }

    /// A bound on a sum of locations and inputs, as one on the locations alone that holds whatever the inputs
    /// are. Otherwise each way to add up inputs would leave an atom of its own. None unless it held on the path.
    fn without_inputs(&self, arena: &mut Arena, term: Term) -> Option<Term> {
        let bound = Bound::of(arena, term).filter(|bound| arena.has_locations(bound.subject))?;
        let (mut pending, mut state, mut inputs) = (vec![(bound.subject, 1i128)], arena.int(0), None::<Span>);
        while let Some((part, factor)) = pending.pop() {
            match arena.as_apply(part) {
                _ if !arena.has_locations(part) => {
                    let span = arena.span(part).times(Span::of(factor));
                    inputs = Some(inputs.map_or(span, |sum| sum.plus(span)));
                }
                Some((Op::Add, &[a, b])) => pending.extend([(a, factor), (b, factor)]),
                Some((Op::Sub, &[a, b])) => pending.extend([(a, factor), (b, factor.checked_neg()?)]),
                Some((Op::Mul, &[a, b])) if arena.as_i128(b).is_some() => {
                    pending.push((a, factor.checked_mul(arena.as_i128(b)?)?))
                }
                _ => {
                    let factor = arena.int(factor);
                    let scaled = ring(arena, Arithmetic::Mul, part, factor);
                    state = ring(arena, Arithmetic::Add, state, scaled);
                }
            }
        }
        let inputs = inputs.filter(|span| span.is_bounded())?;
        let limit =
            arena.int(bound.limit.checked_sub(if bound.is_upper { inputs.high } else { inputs.low })?);
        let relation =
            if bound.is_upper { Relation::AtMost(Sign::Signed) } else { Relation::Greater(Sign::Signed) };
        let stronger = relate(arena, relation, state, limit);
        let mut own = |arena: &mut Arena, var| Some(self.readings.get(&var)?.term(arena));
        (Substitution::default().apply(arena, stronger, &mut own)? == Term::TRUE).then_some(stronger)
    }
}
