//! Texts: making, indexing, slicing and joining them.

use std::ops::Range;
use std::rc::Rc;

use pathcomb_term::{Arena, Term, Var};

use crate::Offset;
use crate::store::Store;

/// A bounded text that nests joins deeper than this has its units written out.
const MAX_DEPTH: usize = 16;

/// A string of code units. Cloning it is cheap. Its terms belong to one arena.
#[derive(Clone)]
pub struct Text {
    pub(crate) store: Rc<Store>,
    /// Always bounded, and never after `end`.
    pub(crate) start: Offset,
    pub(crate) end: Offset,
    len: Offset,
}

/// One end of a slice. It stops at the ends of the text.
#[derive(Clone, Debug)]
pub enum Cut {
    FromStart(Offset),
    FromEnd(usize),
}

impl Text {
    /// An unbounded text, whose unit at each index is the given integer variable.
    pub fn variable(arena: &mut Arena, length: Term, unit: impl Fn(usize) -> Var + 'static) -> Text {
        Text::whole(arena, Store::Variables(Box::new(unit)), Offset::new(length, 0, None))
    }

    pub fn constant(arena: &mut Arena, units: impl IntoIterator<Item = u32>) -> Text {
        let units: Vec<u32> = units.into_iter().collect();
        let len = Offset::constant(arena, units.len());
        Text::whole(arena, Store::Constant(units), len)
    }

    /// The code points of a string.
    pub fn literal(arena: &mut Arena, text: &str) -> Text {
        Text::constant(arena, text.chars().map(u32::from))
    }

    /// A text of exactly these units.
    pub fn from_units(arena: &mut Arena, units: Vec<Term>) -> Text {
        let len = Offset::constant(arena, units.len());
        Text::prefix_of(arena, units, len)
    }

    /// The first `len` of the units.
    pub fn prefix_of(arena: &mut Arena, units: Vec<Term>, len: Offset) -> Text {
        let len = len.narrowed(arena, 0, Some(units.len()));
        Text::whole(arena, Store::Terms { first: 0, terms: units }, len)
    }

    /// The units over and over, up to a length that may be unbounded.
    pub fn cycle(arena: &mut Arena, units: Vec<Term>, len: Offset) -> Text {
        if units.is_empty() {
            Text::from_units(arena, units)
        } else {
            Text::whole(arena, Store::Cycle(units), len)
        }
    }

    fn whole(arena: &mut Arena, store: Store, len: Offset) -> Text {
        Text { store: Rc::new(store), start: Offset::constant(arena, 0), end: len.clone(), len }
    }

    /// Another window on the same row, given that `start <= end`.
    pub(crate) fn window(&self, arena: &mut Arena, start: &Offset, end: &Offset) -> Text {
        let (start, end) = (start.narrowed(arena, 0, end.high()), end.narrowed(arena, start.low(), None));
        Text { store: self.store.clone(), len: end.since(arena, &start), start, end }
    }

    /// A window that is known to lie within this one.
    pub(crate) fn part(&self, arena: &mut Arena, start: &Offset, end: &Offset) -> Text {
        let part = self.window(arena, start, end);
        Text { len: part.len.narrowed(arena, 0, self.len.high()), ..part }
    }

    /// The same window on other units, one for each of [`Text::positions`].
    pub(crate) fn with_units(&self, terms: Vec<Term>) -> Text {
        Text { store: Rc::new(Store::Terms { first: self.start.low(), terms }), ..self.clone() }
    }

    pub fn len(&self) -> &Offset {
        &self.len
    }

    pub fn is_empty(&self, arena: &mut Arena) -> Term {
        self.len.at_most(arena, 0)
    }

    /// How many units an operation on the whole text must visit. `None` if the text is unbounded.
    pub fn capacity(&self) -> Option<usize> {
        self.end.high().map(|end| end.saturating_sub(self.start.low()))
    }

    /// How deep joins nest in it. Reading a unit recurses that deep, and only unbounded texts go beyond a few.
    pub fn depth(&self) -> usize {
        self.store.depth()
    }

    /// The same text, now that its length is known to lie within these bounds.
    pub fn narrowed(&self, arena: &mut Arena, low: usize, high: Option<usize>) -> Text {
        let len = self.len.narrowed(arena, low, high);
        let start = self.start.narrowed(arena, 0, self.end.high().map(|end| end.saturating_sub(len.low())));
        let end = match len.fixed() {
            Some(len) => start.plus(arena, len),
            None => {
                let latest = len.high().map(|len| start.bound() + len);
                self.end.narrowed(arena, start.low() + len.low(), latest)
            }
        };
        Text { store: self.store.clone(), start, end, len }
    }

    /// The units, if nothing about the text is symbolic.
    pub fn as_constant(&self, arena: &mut Arena) -> Option<Vec<u32>> {
        let unit = |index| {
            let unit = self.unit(arena, index);
            u32::try_from(arena.as_int(unit)?).ok()
        };
        (0..self.len.fixed()?).map(unit).collect()
    }

    /// The unit at an index, given that the text is longer than that.
    pub fn unit(&self, arena: &mut Arena, index: usize) -> Term {
        let latest = self.end.high().map_or(usize::MAX, |end| end.saturating_sub(index + 1));
        self.start.select(arena, latest, |arena, start| self.store.unit(arena, start + index))
    }

    /// The unit `distance` before the end of a bounded text, given that there is one. The last is at 1.
    pub fn unit_from_end(&self, arena: &mut Arena, distance: usize) -> Term {
        let end = self.end.narrowed(arena, self.start.low() + distance, None);
        end.select(arena, end.bound(), |arena, end| self.store.unit(arena, end - distance))
    }

    /// The unit of a bounded text at an index, given that it is in range.
    pub fn unit_at(&self, arena: &mut Arena, index: Term) -> Term {
        let last = self.len.bound().saturating_sub(1);
        let position = self.start.add(arena, &Offset::new(index, 0, Some(last)));
        let latest = self.end.bound().saturating_sub(1);
        position.select(arena, latest, |arena, position| self.store.unit(arena, position))
    }

    /// The unit at every index that a bounded text may have.
    pub fn units(&self, arena: &mut Arena) -> Vec<Term> {
        (0..self.len.bound()).map(|index| self.unit(arena, index)).collect()
    }

    /// The positions in the row that the window of a bounded text may cover.
    #[track_caller]
    pub(crate) fn positions(&self) -> Range<usize> {
        self.start.low()..self.end.bound()
    }

    /// Whether the window covers a position of the row.
    pub(crate) fn covers(&self, arena: &mut Arena, position: usize) -> Term {
        let (begun, unfinished) = (self.start.at_most(arena, position), self.end.exceeds(arena, position));
        arena.and(begun, unfinished)
    }

    /// For each of [`Text::positions`], whether it is covered, and its unit.
    pub(crate) fn cells(&self, arena: &mut Arena) -> Vec<(Term, Term)> {
        self.positions().map(|at| (self.covers(arena, at), self.store.unit(arena, at))).collect()
    }

    /// The units between two cuts; none if they cross. Unless `from` is a bounded distance from the start, the
    /// text must be bounded.
    pub fn slice(&self, arena: &mut Arena, from: &Cut, to: &Cut) -> Text {
        // A start past the end is left there, so that a constant start stays constant.
        let start = self.locate(arena, from);
        let start = match (start.high(), self.end.high()) {
            (latest, Some(end)) if latest.is_none_or(|latest| latest > end) => {
                let end = Offset::constant(arena, end);
                start.min(arena, &end)
            }
            _ => start,
        };
        let end = match to {
            Cut::FromStart(_) => self.locate(arena, to).min(arena, &self.end),
            Cut::FromEnd(_) => self.locate(arena, to),
        };
        let end = end.max(arena, &start);
        let slice = self.part(arena, &start, &end);
        let (shortest, longest) = (self.len.low(), self.len.high());
        let low = slice_len(from, to, shortest).zip(slice_len(from, to, longest.unwrap_or(usize::MAX)));
        let low = low.map_or(0, |(short, long)| short.min(long));
        let high = match (from, to) {
            (Cut::FromEnd(distance), _) => Some(*distance),
            (Cut::FromStart(_), _) => slice_len(from, to, longest.unwrap_or(usize::MAX))
                .filter(|_| longest.is_some() || matches!(to, Cut::FromStart(_))),
        };
        slice.narrowed(arena, low, high)
    }

    fn locate(&self, arena: &mut Arena, cut: &Cut) -> Offset {
        match cut {
            Cut::FromStart(distance) => self.start.add(arena, distance),
            Cut::FromEnd(distance) if self.len.low() >= *distance => self.end.minus(arena, *distance),
            Cut::FromEnd(distance) => self.end.minus(arena, *distance).max(arena, &self.start),
        }
    }

    /// At most the first `count` units.
    pub fn take(&self, arena: &mut Arena, count: usize) -> Text {
        let (from, to) = (Offset::constant(arena, 0), Offset::constant(arena, count));
        self.slice(arena, &Cut::FromStart(from), &Cut::FromStart(to))
    }

    /// All but the first `count` units.
    pub fn skip(&self, arena: &mut Arena, count: usize) -> Text {
        let from = Offset::constant(arena, count);
        self.slice(arena, &Cut::FromStart(from), &Cut::FromEnd(0))
    }

    /// What comes before a part that a search found in this text.
    pub fn before(&self, arena: &mut Arena, part: &Text) -> Text {
        self.part(arena, &self.start, &part.start)
    }

    /// What comes after a part that a search found in this text.
    pub fn after(&self, arena: &mut Arena, part: &Text) -> Text {
        self.part(arena, &part.end, &self.end)
    }

    /// The indices at which a part that a search found in this text starts and ends.
    pub fn span_of(&self, arena: &mut Arena, part: &Text) -> (Offset, Offset) {
        (part.start.since(arena, &self.start), part.end.since(arena, &self.start))
    }

    /// The parts end to end.
    pub fn concat(arena: &mut Arena, parts: &[Text]) -> Text {
        let parts: Vec<&Text> = parts.iter().filter(|part| part.len.fixed() != Some(0)).collect();
        if let [only] = parts[..] {
            return only.clone();
        }
        if parts.iter().all(|part| part.len.fixed().is_some()) {
            let units = parts.iter().flat_map(|part| part.units(arena)).collect();
            return Text::from_units(arena, units);
        }
        let depth = 1 + parts.iter().map(|part| part.depth()).max().unwrap_or(0);
        let mut len = Offset::constant(arena, 0);
        let mut placed = Vec::with_capacity(parts.len());
        for part in parts {
            let next = len.add(arena, &part.len);
            placed.push((std::mem::replace(&mut len, next), part.clone()));
        }
        let joined =
            Text::whole(arena, Store::Joined { parts: placed, depth, known: Default::default() }, len);
        if depth > MAX_DEPTH && joined.capacity().is_some() {
            joined.map(arena, |_, unit| unit)
        } else {
            joined
        }
    }

    /// The parts with the separator between them.
    pub fn join(&self, arena: &mut Arena, parts: &[Text]) -> Text {
        let spaced: Vec<Text> = parts.iter().flat_map(|part| [self, part]).skip(1).cloned().collect();
        Text::concat(arena, &spaced)
    }

    /// One of two bounded texts.
    pub fn choose(arena: &mut Arena, condition: Term, then: &Text, otherwise: &Text) -> Text {
        let len = Offset::choose(arena, condition, &then.len, &otherwise.len);
        let (mut units, others) = (then.units(arena), otherwise.units(arena));
        for (index, other) in others.into_iter().enumerate() {
            match units.get_mut(index) {
                Some(unit) => *unit = arena.ite(condition, *unit, other),
                None => units.push(other),
            }
        }
        Text::prefix_of(arena, units, len)
    }

    /// A bounded text backwards.
    pub fn reversed(&self, arena: &mut Arena) -> Text {
        let total = self.end.bound();
        let terms = self.positions().rev().map(|position| self.store.unit(arena, position)).collect();
        Text {
            store: Rc::new(Store::Terms { first: 0, terms }),
            start: self.end.mirrored(arena, total),
            end: self.start.mirrored(arena, total),
            len: self.len.clone(),
        }
    }

    /// The first unit of a bounded text and every `step`th after it.
    pub fn step_by(&self, arena: &mut Arena, step: usize) -> Text {
        let indices = (0..self.len.bound()).step_by(step);
        let steps: Vec<Term> = indices.clone().map(|index| self.len.at_most(arena, index)).collect();
        let units = indices.map(|index| self.unit(arena, index)).collect();
        let len = Offset::from_steps(arena, 0, &steps);
        Text::prefix_of(arena, units, len)
    }
}

/// The length of a slice with constant cuts from a text of the given length.
fn slice_len(from: &Cut, to: &Cut, len: usize) -> Option<usize> {
    let index = |cut: &Cut| match cut {
        Cut::FromStart(distance) => Some(distance.fixed()?.min(len)),
        Cut::FromEnd(distance) => Some(len.saturating_sub(*distance)),
    };
    Some(index(to)?.saturating_sub(index(from)?))
}
