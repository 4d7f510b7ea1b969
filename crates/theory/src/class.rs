//! Sets of code units.

use pathcomb_term::{Arena, Term};

/// A set of code units, as sorted ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CharClass {
    ranges: Vec<(u32, u32)>,
}

impl CharClass {
    /// The union of inclusive ranges, in any order.
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> CharClass {
        let mut sorted: Vec<_> = ranges.into_iter().filter(|(low, high)| low <= high).collect();
        sorted.sort_unstable();
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for (low, high) in sorted {
            match ranges.last_mut() {
                Some(last) if low <= last.1.saturating_add(1) => last.1 = last.1.max(high),
                _ => ranges.push((low, high)),
            }
        }
        CharClass { ranges }
    }

    /// Exactly these units.
    pub fn of(units: impl IntoIterator<Item = u32>) -> CharClass {
        CharClass::new(units.into_iter().map(|unit| (unit, unit)))
    }

    /// Exactly these characters.
    pub fn chars(characters: &str) -> CharClass {
        CharClass::of(characters.chars().map(u32::from))
    }

    /// From `low` to `high`, both included.
    pub fn range(low: impl Into<u32>, high: impl Into<u32>) -> CharClass {
        CharClass::new([(low.into(), high.into())])
    }

    /// Every unit.
    pub fn any() -> CharClass {
        CharClass::range(0u32, u32::MAX)
    }

    pub fn ascii() -> CharClass {
        CharClass::range('\0', '\x7f')
    }

    /// The ASCII digits and letters that are digits in `base`, which is from 2 to 36.
    pub fn digits(base: u32) -> CharClass {
        CharClass::of((0..128u8).filter(|&unit| char::from(unit).is_digit(base)).map(u32::from))
    }

    pub fn ascii_letters() -> CharClass {
        CharClass::range('a', 'z').ignoring_ascii_case()
    }

    pub fn union(&self, other: &CharClass) -> CharClass {
        CharClass::new(self.ranges.iter().chain(&other.ranges).copied())
    }

    pub fn intersection(&self, other: &CharClass) -> CharClass {
        self.complement().union(&other.complement()).complement()
    }

    pub fn complement(&self) -> CharClass {
        let mut ranges = Vec::new();
        let mut next = Some(0);
        for &(low, high) in &self.ranges {
            ranges.extend(next.zip(low.checked_sub(1)));
            next = high.checked_add(1);
        }
        ranges.extend(next.map(|low| (low, u32::MAX)));
        CharClass::new(ranges)
    }

    /// Adds the other case of each ASCII letter.
    pub fn ignoring_ascii_case(&self) -> CharClass {
        let letters = (b'a'..=b'z').chain(b'A'..=b'Z').map(u32::from);
        self.union(&CharClass::of(letters.filter(|&letter| self.has(letter)).map(|letter| letter ^ 0x20)))
    }

    /// Whether each of its units is in the other set too.
    pub fn is_within(&self, other: &CharClass) -> bool {
        self.ranges
            .iter()
            .all(|&(low, high)| other.ranges.iter().any(|&(from, to)| from <= low && high <= to))
    }

    pub fn has(&self, unit: u32) -> bool {
        let index = self.ranges.partition_point(|&(_, high)| high < unit);
        self.ranges.get(index).is_some_and(|&(low, _)| low <= unit)
    }

    /// The condition that a unit, which is never negative, is in the set.
    pub fn contains(&self, arena: &mut Arena, unit: Term) -> Term {
        if let Some(value) = arena.as_int(unit) {
            return arena.bool(u32::try_from(value).is_ok_and(|value| self.has(value)));
        }
        // A set and its complement share their atoms, so the solver sees at once that they exclude each other.
        if self.has(u32::MAX) {
            let outside = self.complement().contains(arena, unit);
            return arena.not(outside);
        }
        let within = |&(low, high): &(u32, u32)| match low {
            _ if low == high => arena.is(unit, low),
            0 => arena.at_most(unit, high),
            _ => arena.between(unit, low, high),
        };
        let cases: Vec<Term> = self.ranges.iter().map(within).collect();
        arena.any(&cases)
    }
}
