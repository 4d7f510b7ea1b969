//! Finding, counting and stripping. All of it needs bounded texts.

use pathcomb_term::{Arena, Term};

use crate::{CharClass, Offset, Text};

/// The end of a text from which to work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Start,
    End,
}

/// The result of a search.
#[derive(Clone)]
pub struct Found {
    pub exists: Term,
    /// What was found. It means something only where `exists` holds.
    pub part: Text,
}

impl Text {
    pub fn contains(&self, arena: &mut Arena, needle: &Text) -> Term {
        let occurrences = self.occurrences(arena, needle);
        arena.any(&occurrences)
    }

    /// The occurrence of the needle that is nearest to a side.
    pub fn find(&self, arena: &mut Arena, needle: &Text, side: Side) -> Found {
        let occurrences = self.occurrences(arena, needle);
        let start = match side {
            Side::Start => Offset::first(arena, self.start.low(), &occurrences),
            Side::End => Offset::last(arena, self.start.low(), &occurrences),
        };
        let end = start.add(arena, needle.len()).narrowed(arena, 0, self.end.high());
        Found { exists: arena.any(&occurrences), part: self.part(arena, &start, &end) }
    }

    /// How many times the needle occurs without overlap. An empty one occurs around every unit.
    pub fn count(&self, arena: &mut Arena, needle: &Text) -> Term {
        if needle.len().fixed() == Some(0) {
            return arena.offset(self.len().term(), 1);
        }
        let (zero, one) = (arena.int(0), arena.int(1));
        let occurrences = self.disjoint_occurrences(arena, needle);
        occurrences.into_iter().fold(zero, |sum, occurs| {
            let addend = arena.ite(occurs, one, zero);
            arena.add(sum, addend)
        })
    }

    /// The text without the units in the class at one side.
    pub fn strip(&self, arena: &mut Arena, class: &CharClass, side: Side) -> Text {
        self.strip_where(arena, side, |arena, unit| class.contains(arena, unit))
    }

    /// The text without the units at one side that pass a test.
    pub fn strip_where(
        &self,
        arena: &mut Arena,
        side: Side,
        mut test: impl FnMut(&mut Arena, Term) -> Term,
    ) -> Text {
        let mut cells: Vec<_> = self.positions().zip(self.cells(arena)).collect();
        if side == Side::End {
            cells.reverse();
        }
        let mut seen = Term::FALSE;
        let mut steps = Vec::with_capacity(cells.len());
        for (position, (covered, unit)) in cells {
            let stripped = test(arena, unit);
            let stays = arena.not(stripped);
            let kept = arena.and(covered, stays);
            seen = arena.or(seen, kept);
            steps.push(if side == Side::Start {
                let ended = self.end.at_most(arena, position);
                arena.or(seen, ended)
            } else {
                let (begun, none_later) = (self.start.at_most(arena, position), arena.not(seen));
                arena.and(begun, none_later)
            });
        }
        if side == Side::End {
            steps.reverse();
        }
        let cut = Offset::from_steps(arena, self.start.low(), &steps);
        match side {
            Side::Start => self.part(arena, &cut, &self.end),
            Side::End => self.part(arena, &self.start, &cut),
        }
    }

    /// For each of [`Text::positions`] and the one after them, whether the needle starts there.
    fn occurrences(&self, arena: &mut Arena, needle: &Text) -> Vec<Term> {
        let needle = needle.needle(arena);
        let occurs = |position| {
            let (begun, holds) =
                (self.start.at_most(arena, position), self.holds_at(arena, position, &needle));
            arena.and(begun, holds)
        };
        (self.start.low()..=self.end.bound()).map(occurs).collect()
    }

    /// The occurrences that a scan from the start finds when it goes on after the end of each.
    pub(crate) fn disjoint_occurrences(&self, arena: &mut Arena, needle: &Text) -> Vec<Term> {
        let mut occurrences = self.occurrences(arena, needle);
        let constant = needle.as_constant(arena);
        let can_overlap =
            |shift: &usize| constant.as_ref().is_none_or(|units| units.starts_with(&units[*shift..]));
        let shifts: Vec<usize> = (1..needle.len().bound()).filter(can_overlap).collect();
        for index in 0..occurrences.len() {
            for &shift in shifts.iter().take_while(|&&shift| shift <= index) {
                let reaches = needle.len().exceeds(arena, shift);
                let overlaps = arena.and(occurrences[index - shift], reaches);
                let free = arena.not(overlaps);
                occurrences[index] = arena.and(occurrences[index], free);
            }
        }
        occurrences
    }
}
