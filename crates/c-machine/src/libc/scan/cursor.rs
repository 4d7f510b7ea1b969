//! A position in a text that moves without splitting the path.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::{CharClass, Cut, Offset};

use crate::libc::operands::first_unit;
use crate::libc::sizes;
use crate::{Machine, Units, Val};

#[derive(Clone, Default)]
pub(super) struct Position {
    /// It is past at least this many units.
    sure: usize,
    /// For each unit after those, whether it is past that too. Without terms there are none.
    doubts: Vec<Term>,
}

impl Position {
    pub fn is_past(&self, index: usize) -> Term {
        index
            .checked_sub(self.sure)
            .map_or(Term::TRUE, |doubt| self.doubts.get(doubt).copied().unwrap_or(Term::FALSE))
    }

    fn has_reached(&self, index: usize) -> Term {
        index.checked_sub(1).map_or(Term::TRUE, |before| self.is_past(before))
    }

    fn is_at(&self, arena: &mut Arena, index: usize) -> Term {
        let is_before = arena.not(self.is_past(index));
        arena.and(self.has_reached(index), is_before)
    }

    /// The places where it may be.
    fn places(&self) -> std::ops::RangeInclusive<usize> {
        self.sure..=self.sure + self.doubts.len()
    }

    fn offset(&self, arena: &mut Arena) -> Offset {
        let steps: Vec<Term> = self.doubts.iter().map(|&is_past| arena.not(is_past)).collect();
        Offset::from_steps(arena, self.sure, &steps)
    }
}

pub(super) struct Cursor {
    units: Units,
    pub position: Position,
    /// The start of the field under way, and how many units it may have.
    field: Option<(Position, usize)>,
    /// Whether it has tried to look past the last unit.
    pub met_end: Term,
}

impl Cursor {
    pub fn new(units: Units) -> Cursor {
        Cursor { units, position: Position::default(), field: None, met_end: Term::FALSE }
    }

    /// Keeps it within a width from here, or lets it go anywhere.
    pub fn limit(&mut self, width: Option<usize>) {
        self.field = width.map(|width| (self.position.clone(), width));
    }

    fn exists(&self, arena: &mut Arena, index: usize) -> Term {
        match &self.units {
            Units::Known(units) => arena.bool(index < units.len()),
            Units::Symbolic(text) => text.len().exceeds(arena, index),
        }
    }

    fn is_within_field(&self, index: usize) -> Term {
        let start =
            self.field.as_ref().and_then(|(start, width)| Some(start.is_past(index.checked_sub(*width)?)));
        start.unwrap_or(Term::TRUE)
    }

    /// Whether the unit at an index may be taken, and is in a class.
    fn fits(&self, arena: &mut Arena, index: usize, class: &CharClass) -> Term {
        let is_member = match (&self.units, self.exists(arena, index)) {
            (_, Term::FALSE) => return Term::FALSE,
            (Units::Known(units), _) => arena.bool(class.has(units[index])),
            (Units::Symbolic(text), exists) => {
                let unit = text.unit(arena, index);
                let is_member = class.contains(arena, unit);
                arena.and(exists, is_member)
            }
        };
        arena.and(is_member, self.is_within_field(index))
    }

    /// Whether a test holds for the index that it is at.
    fn here(&self, arena: &mut Arena, test: impl Fn(&mut Arena, usize) -> Term) -> Term {
        let case = |index| {
            let (is_at, holds) = (self.position.is_at(arena, index), test(arena, index));
            arena.and(is_at, holds)
        };
        let cases: Vec<Term> = self.position.places().map(case).collect();
        arena.any(&cases)
    }

    pub fn is_at_end(&self, arena: &mut Arena) -> Term {
        let has_more = self.here(arena, |arena, index| self.exists(arena, index));
        arena.not(has_more)
    }

    /// Whether the next unit is in a class.
    pub fn sees(&self, arena: &mut Arena, class: &CharClass) -> Term {
        self.here(arena, |arena, index| self.fits(arena, index, class))
    }

    /// The real library looks at the next unit, unless the field is full.
    pub fn peek(&mut self, arena: &mut Arena) {
        let (is_at_end, has_room) =
            (self.is_at_end(arena), self.here(arena, |_, index| self.is_within_field(index)));
        let meets_end = arena.and(is_at_end, has_room);
        self.met_end = arena.or(self.met_end, meets_end);
    }

    /// Under a condition, takes one unit in a class or a whole run of them. Says whether it moved.
    pub fn take_if(&mut self, arena: &mut Arena, condition: Term, class: &CharClass, is_run: bool) -> Term {
        let has_moved = self.sees(arena, class);
        let mut new = Position { sure: self.position.sure, doubts: Vec::new() };
        for index in self.position.sure.. {
            let has_reached = if is_run { &new } else { &self.position }.has_reached(index);
            let fits = if has_reached == Term::FALSE { Term::FALSE } else { self.fits(arena, index, class) };
            let passes = arena.all(&[condition, has_reached, fits]);
            match arena.or(self.position.is_past(index), passes) {
                Term::FALSE => break,
                Term::TRUE if new.doubts.is_empty() => new.sure += 1,
                is_past => new.doubts.push(is_past),
            }
        }
        self.position = new;
        arena.and(condition, has_moved)
    }

    pub fn take_one(&mut self, arena: &mut Arena, class: &CharClass) -> Term {
        self.take_if(arena, Term::TRUE, class, false)
    }

    pub fn take_run(&mut self, arena: &mut Arena, class: &CharClass) -> Term {
        self.take_if(arena, Term::TRUE, class, true)
    }

    /// How many units it has passed, at 64 bits.
    pub fn count(&self, machine: &mut Machine) -> Val {
        if self.position.doubts.is_empty() {
            return Val::new(self.position.sure as u64);
        }
        let count = self.position.offset(machine.arena()).term();
        sizes::of_term(machine, count)
    }

    /// What it has passed since an earlier position.
    pub fn since(&self, arena: &mut Arena, start: &Position) -> Units {
        match &self.units {
            Units::Known(units) => Units::Known(units[start.sure..self.position.sure].to_vec()),
            Units::Symbolic(text) => {
                let [from, to] =
                    [start, &self.position].map(|position| Cut::FromStart(position.offset(arena)));
                Units::Symbolic(text.slice(arena, &from, &to))
            }
        }
    }

    /// The same as a string, with spaces in front so that no unit has to move.
    pub fn padded_since(&self, arena: &mut Arena, start: &Position) -> Units {
        let Units::Symbolic(text) = &self.units else { return self.since(arena, start) };
        let (space, zero) = (arena.int(b' '), arena.int(0));
        let unit = |index| {
            let unit = text.unit(arena, index);
            let unit = arena.ite(start.is_past(index), space, unit);
            arena.ite(self.position.is_past(index), unit, zero)
        };
        let units = (start.sure..*self.position.places().end()).map(unit).collect();
        Units::Symbolic(pathcomb_theory::Text::from_units(arena, units))
    }

    /// The next unit at 32 bits, or `otherwise` at the end.
    pub fn next_unit(&self, machine: &mut Machine, otherwise: u32) -> Val {
        match &self.units {
            Units::Known(units) => {
                Val::new(units.get(self.position.sure).copied().unwrap_or(otherwise).into())
            }
            Units::Symbolic(text) => {
                let arena = machine.arena();
                let from = Cut::FromStart(self.position.offset(arena));
                let rest = text.slice(arena, &from, &Cut::FromEnd(0));
                first_unit(machine, &rest, otherwise)
            }
        }
    }
}
