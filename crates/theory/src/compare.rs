//! Equality, order and tests of classes.

use pathcomb_term::{Arena, Term};

use crate::{CharClass, Text};

impl Text {
    /// Whether two texts, of which one is bounded, are equal.
    pub fn equals(&self, arena: &mut Arena, other: &Text) -> Term {
        let (text, other) = match (self.len().fixed(), other.len().fixed()) {
            (Some(_), None) => (other, self),
            (Some(_), Some(_)) if self.start.fixed().is_some() => (other, self),
            _ => (self, other),
        };
        if let Some(len) = other.len().fixed() {
            if len < text.len().low() || text.len().high().is_some_and(|longest| longest < len) {
                return Term::FALSE;
            }
            let units = other.units(arena);
            return text.at_start(arena, len, |arena, start| {
                let (ends, agrees) = (text.end.is(arena, start + len), text.spells(arena, start, &units));
                arena.and(ends, agrees)
            });
        }
        let mut conditions = vec![text.len().equals(arena, other.len())];
        for index in 0..text.shared_bound(other) {
            let (a, b) = (text.unit(arena, index), other.unit(arena, index));
            let (ended, same) = (text.len().at_most(arena, index), arena.eq(a, b));
            conditions.push(arena.or(ended, same));
        }
        arena.all(&conditions)
    }

    /// Whether this text sorts before the other, unit by unit. One of them is bounded.
    pub fn precedes(&self, arena: &mut Arena, other: &Text) -> Term {
        let bound = self.shared_bound(other);
        let mut result = other.len().exceeds(arena, bound);
        for index in (0..bound).rev() {
            let (a, b) = (self.unit(arena, index), other.unit(arena, index));
            let (smaller, same) = (arena.lt(a, b), arena.eq(a, b));
            let (ended, later) = (self.len().at_most(arena, index), arena.and(same, result));
            let (goes_on, wins) = (other.len().exceeds(arena, index), arena.any(&[ended, smaller, later]));
            result = arena.and(goes_on, wins);
        }
        result
    }

    /// Whether it starts with a bounded prefix.
    pub fn starts_with(&self, arena: &mut Arena, prefix: &Text) -> Term {
        let needle = prefix.needle(arena);
        self.at_start(arena, prefix.len().low(), |arena, start| self.holds_at(arena, start, &needle))
    }

    /// Whether a bounded text ends with a bounded suffix.
    pub fn ends_with(&self, arena: &mut Arena, suffix: &Text) -> Term {
        let (text, suffix) = (self.reversed(arena), suffix.reversed(arena));
        text.starts_with(arena, &suffix)
    }

    /// Whether every unit of a bounded text is in the class.
    pub fn all_in(&self, arena: &mut Arena, class: &CharClass) -> Term {
        let stray = self.any_in(arena, &class.complement());
        arena.not(stray)
    }

    /// Whether some unit of a bounded text is in the class.
    pub fn any_in(&self, arena: &mut Arena, class: &CharClass) -> Term {
        let marks = self.marks(arena, class);
        arena.any(&marks)
    }

    /// For each of [`Text::positions`], whether it is covered and its unit is in the class.
    pub(crate) fn marks(&self, arena: &mut Arena, class: &CharClass) -> Vec<Term> {
        let cells = self.cells(arena);
        let mark = |(covered, unit)| {
            let member = class.contains(arena, unit);
            arena.and(covered, member)
        };
        cells.into_iter().map(mark).collect()
    }

    /// Each unit of a bounded text, with whether the text is long enough to have it.
    pub(crate) fn needle(&self, arena: &mut Arena) -> Vec<(Term, Term)> {
        (0..self.len().bound())
            .map(|index| (self.len().exceeds(arena, index), self.unit(arena, index)))
            .collect()
    }

    /// Whether the row has the needle at a position, and the window does not end before the needle does.
    pub(crate) fn holds_at(&self, arena: &mut Arena, position: usize, needle: &[(Term, Term)]) -> Term {
        let certain = needle.iter().take_while(|(present, _)| *present == Term::TRUE).count();
        let mut conditions = vec![self.end.at_least(arena, position + certain)];
        for (index, &(present, expected)) in needle.iter().enumerate() {
            if conditions.last() == Some(&Term::FALSE) {
                return Term::FALSE;
            }
            let unit = self.store.unit(arena, position + index);
            let room = if index < certain { Term::TRUE } else { self.end.exceeds(arena, position + index) };
            let same = arena.eq(unit, expected);
            let fits = arena.and(room, same);
            conditions.push(arena.implies(present, fits));
        }
        arena.all(&conditions)
    }

    fn spells(&self, arena: &mut Arena, position: usize, units: &[Term]) -> Term {
        let same = |(index, &expected)| {
            let unit = self.store.unit(arena, position + index);
            arena.eq(unit, expected)
        };
        let conditions: Vec<Term> = units.iter().enumerate().map(same).collect();
        arena.all(&conditions)
    }

    /// Whether a test, which needs `room` units, holds at the position where the window starts.
    fn at_start(
        &self,
        arena: &mut Arena,
        room: usize,
        mut test: impl FnMut(&mut Arena, usize) -> Term,
    ) -> Term {
        let latest =
            self.start.bound().min(self.end.high().map_or(usize::MAX, |end| end.saturating_sub(room)));
        let case = |start| {
            let (here, holds) = (self.start.is(arena, start), test(arena, start));
            arena.and(here, holds)
        };
        let cases: Vec<Term> = (self.start.low()..=latest).map(case).collect();
        arena.any(&cases)
    }

    fn shared_bound(&self, other: &Text) -> usize {
        let bounds = self.len().high().into_iter().chain(other.len().high());
        bounds.min().expect("one of two compared texts must be bounded")
    }
}
