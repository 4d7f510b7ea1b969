//! What the string functions share: walking along units until one is wanted, and sums of sizes.

use pathcomb_c_code::Overflow;
use pathcomb_term::{Arena, Op, Term};
use pathcomb_theory::CharClass;
use pathcomb_theory::word::{Arithmetic, Relation, relate};

use crate::{Flow, Machine, Sign, Units, Val, Word};

/// How far a search may go.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    /// Up to a zero, which may itself be what is wanted.
    String,
    Units(Val),
    Endless,
}

/// Where a search ended.
pub(super) struct Stop {
    pub index: Val,
    /// Whether that was at something wanted.
    pub is_hit: Term,
}

/// What a search looks for. It is shown each unit once, in order.
pub(super) trait Wanted {
    /// Whether it can judge units without terms.
    fn is_known(&self) -> bool;
    fn is_hit(&mut self, unit: u32) -> bool;
    fn condition(&mut self, arena: &mut Arena, unit: Term) -> Term;
}

pub(super) enum Set {
    One(u32),
    Known(Vec<u32>),
    /// Each unit, with whether it is a member.
    Terms(Vec<(Term, Term)>),
    Outside(Box<Set>),
}

impl Set {
    pub fn of_unit(machine: &mut Machine, value: Val, unit: u8) -> Set {
        let value = machine.fit(value, 8 * unit);
        match machine.known(value) {
            Some(bits) => Set::One(bits as u32),
            None => Set::Terms(vec![(machine.term(value, 8 * unit, Sign::Unsigned), Term::TRUE)]),
        }
    }

    pub fn of_string(machine: &mut Machine, string: Val, unit: u8) -> Flow<Set> {
        Ok(match machine.string(string, unit, None)? {
            Units::Known(units) => Set::Known(units),
            Units::Symbolic(text) => {
                let arena = machine.arena();
                let units = text.units(arena).into_iter().enumerate();
                Set::Terms(units.map(|(index, unit)| (unit, text.len().exceeds(arena, index))).collect())
            }
        })
    }
}

impl Wanted for Set {
    fn is_known(&self) -> bool {
        match self {
            Set::One(_) | Set::Known(_) => true,
            Set::Terms(_) => false,
            Set::Outside(set) => set.is_known(),
        }
    }

    fn is_hit(&mut self, unit: u32) -> bool {
        match self {
            Set::One(own) => *own == unit,
            Set::Known(units) => units.contains(&unit),
            Set::Terms(_) => false,
            Set::Outside(set) => !set.is_hit(unit),
        }
    }

    fn condition(&mut self, arena: &mut Arena, unit: Term) -> Term {
        match self {
            Set::One(own) => is_unit(arena, unit, *own),
            Set::Known(units) => in_class(arena, unit, &CharClass::of(units.iter().copied())),
            Set::Terms(members) => {
                let is_this = |&(member, is_present): &(Term, Term)| {
                    let is_same = relate(arena, Relation::Equal, unit, member);
                    arena.and(is_present, is_same)
                };
                let cases: Vec<Term> = members.iter().map(is_this).collect();
                arena.any(&cases)
            }
            Set::Outside(set) => {
                let is_inside = set.condition(arena, unit);
                arena.not(is_inside)
            }
        }
    }
}

fn is_unit(arena: &mut Arena, unit: Term, value: u32) -> Term {
    let value = arena.int(value);
    relate(arena, Relation::Equal, unit, value)
}

pub(crate) fn is_nonzero(arena: &mut Arena, unit: Term) -> Term {
    let is_zero = is_unit(arena, unit, 0);
    arena.not(is_zero)
}

/// Whether a unit is in a class. That of an input's string is zero past its length, which gets an atom of its own.
pub(crate) fn in_class(arena: &mut Arena, unit: Term, class: &CharClass) -> Term {
    match arena.as_apply(unit) {
        Some((Op::Ite, &[is_past, end, letter])) if arena.as_int(end).is_some() => {
            let [end, letter] = [end, letter].map(|arm| class.contains(arena, arm));
            arena.ite(is_past, end, letter)
        }
        _ => class.contains(arena, unit),
    }
}

/// Whether a limit lets a function read the unit at an index.
pub(crate) fn allows(arena: &mut Arena, limit: Option<Term>, index: usize) -> Term {
    let index = arena.int(index);
    limit.map_or(Term::TRUE, |limit| relate(arena, Relation::Greater(Sign::Signed), limit, index))
}

impl Machine {
    pub(crate) fn string_length(&mut self, string: Val, unit: u8, limit: Option<Val>) -> Flow<Val> {
        if let Some(length) = self.scan_known([string], unit, limit, |[unit]| unit != 0)? {
            return Ok(Val::new(length));
        }
        let scan = self.scan([string], unit, limit, |arena, [unit]| is_nonzero(arena, unit))?;
        Ok(self.lift_size(scan.length.term()))
    }

    pub(super) fn search(
        &mut self,
        start: Val,
        unit: u8,
        reach: Reach,
        wanted: &mut impl Wanted,
    ) -> Flow<Stop> {
        let ends_at_zero = matches!(reach, Reach::String);
        let limit = if let Reach::Units(count) = reach { Some(count) } else { None };
        if wanted.is_known() {
            let mut is_hit = false;
            let goes_on = |[unit]: [u32; 1]| {
                is_hit = wanted.is_hit(unit);
                !is_hit && (unit != 0 || !ends_at_zero)
            };
            if let Some(index) = self.scan_known([start], unit, limit, goes_on)? {
                return Ok(Stop { index: Val::new(index), is_hit: self.arena.bool(is_hit) });
            }
        }
        let mut hits = Vec::new();
        let scan = self.scan([start], unit, limit, |arena, [unit]| {
            let is_hit = wanted.condition(arena, unit);
            let is_within = if ends_at_zero { is_nonzero(arena, unit) } else { Term::TRUE };
            hits.push((is_hit, is_within));
            let is_missed = arena.not(is_hit);
            arena.and(is_missed, is_within)
        })?;
        let (limit, mut is_hit) = (limit.map(|limit| self.term(limit, 64, Sign::Unsigned)), Term::FALSE);
        let arena = &mut self.arena;
        for (index, (is_here, is_within)) in hits.into_iter().enumerate().rev() {
            let is_later = arena.and(is_within, is_hit);
            let (is_either, is_allowed) = (arena.or(is_here, is_later), allows(arena, limit, index));
            is_hit = arena.and(is_allowed, is_either);
        }
        Ok(Stop { index: self.lift_size(scan.length.term()), is_hit })
    }

    /// A pointer that has been read through, moved on by some units.
    pub(crate) fn beyond(&mut self, start: Val, index: Val, unit: u8) -> Flow<Val> {
        if self.known(index) == Some(0) {
            return Ok(start);
        }
        let start = if self.known(start).is_some() { start } else { self.settle_pointer(start)? };
        self.offset(start, index, unit.into())
    }

    pub(crate) fn lift_size(&mut self, term: Term) -> Val {
        self.lift(Word::exact(term, 64, Sign::Unsigned))
    }

    /// The value of a size. Each other gets a path of its own.
    pub(crate) fn settle_size(&mut self, size: Val) -> u64 {
        self.known(size).unwrap_or_else(|| {
            let term = self.term(size, 64, Sign::Unsigned);
            self.settle(term) as u64
        })
    }

    /// The sum or difference of sizes, which the path shows to be a size.
    pub(super) fn combine_sizes(&mut self, op: Arithmetic, a: Val, b: Val) -> Flow<Val> {
        if self.known(a).and(self.known(b)).is_some() {
            return self.integer(op, 64, Overflow::Wraps, a, b);
        }
        let [a, b] = [a, b].map(|size| self.word(size, 64));
        let (result, _) = a.checked(&mut self.arena, op, b, Sign::Unsigned);
        Ok(self.lift(result))
    }

    pub(super) fn smaller(&mut self, a: Val, b: Val) -> Flow<Val> {
        let is_less = self.compare(Relation::Less(Sign::Unsigned), 64, a, b)?;
        let condition = self.word(is_less, 1).is_nonzero(&mut self.arena);
        Ok(self.choose(condition, a, b, 64))
    }

    /// Splits the path on whether one size is less than another.
    pub(super) fn is_less(&mut self, a: Val, b: Val) -> Flow<bool> {
        let is_less = self.compare(Relation::Less(Sign::Unsigned), 64, a, b)?;
        Ok(self.is_nonzero(is_less, 1))
    }
}
