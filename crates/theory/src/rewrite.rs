//! New texts from bounded ones: mapping, replacing and padding.

use pathcomb_term::{Arena, Term};

use crate::{CharClass, Offset, Text};

/// The unit, made small if it is an ASCII capital.
pub fn lower_ascii(arena: &mut Arena, unit: Term) -> Term {
    let (capital, small) = (arena.between(unit, b'A', b'Z'), arena.offset(unit, 32));
    arena.ite(capital, small, unit)
}

/// The unit, made a capital if it is a small ASCII letter.
pub fn upper_ascii(arena: &mut Arena, unit: Term) -> Term {
    let (small, capital) = (arena.between(unit, b'a', b'z'), arena.offset(unit, -32));
    arena.ite(small, capital, unit)
}

impl Text {
    /// Changes each unit on its own.
    pub fn map(&self, arena: &mut Arena, mut change: impl FnMut(&mut Arena, Term) -> Term) -> Text {
        let changed = |position| {
            let unit = self.store.unit(arena, position);
            change(arena, unit)
        };
        self.with_units(self.positions().map(changed).collect())
    }

    /// Makes ASCII letters small after a unit in the class, and capitals elsewhere.
    pub fn capitalize_unless_after(&self, arena: &mut Arena, class: &CharClass) -> Text {
        let marks = self.marks(arena, class);
        let mut previous = std::iter::once(Term::FALSE).chain(marks);
        self.map(arena, |arena, unit| {
            let (small, capital) = (lower_ascii(arena, unit), upper_ascii(arena, unit));
            arena.ite(previous.next().unwrap_or(Term::FALSE), small, capital)
        })
    }

    /// The text of those units whose condition holds.
    pub fn gather(arena: &mut Arena, candidates: &[(Term, Term)]) -> Text {
        // `fewer[j]` says that at most `j` of the candidates so far were kept.
        let mut fewer: Vec<Term> = Vec::new();
        let mut units: Vec<Term> = Vec::new();
        for &(kept, unit) in candidates.iter().filter(|(kept, _)| *kept != Term::FALSE) {
            fewer.push(Term::TRUE);
            units.push(unit);
            for index in (0..fewer.len()).rev() {
                // Each candidate overwrites every place that is still open, so the one that closes it stays.
                units[index] = arena.ite(fewer[index], unit, units[index]);
                let if_kept = if index == 0 { Term::FALSE } else { fewer[index - 1] };
                fewer[index] = arena.ite(kept, if_kept, fewer[index]);
            }
        }
        let len = Offset::from_steps(arena, 0, &fewer);
        Text::prefix_of(arena, units, len)
    }

    /// Puts in place of each unit those of `expand`'s units whose condition holds.
    pub fn flat_map(
        &self,
        arena: &mut Arena,
        mut expand: impl FnMut(&mut Arena, Term) -> Vec<(Term, Term)>,
    ) -> Text {
        let mut candidates = Vec::new();
        for (covered, unit) in self.cells(arena) {
            for (kept, unit) in expand(arena, unit) {
                candidates.push((arena.and(covered, kept), unit));
            }
        }
        Text::gather(arena, &candidates)
    }

    /// Replaces the units in each class, which share none, by the constant units beside it.
    pub fn translate(&self, arena: &mut Arena, table: &[(CharClass, Vec<u32>)]) -> Text {
        let nth = |arena: &mut Arena, unit: Term, index: usize| {
            table.iter().fold(unit, |otherwise, (class, units)| {
                let Some(&replacement) = units.get(index) else { return otherwise };
                let (member, replacement) = (class.contains(arena, unit), arena.int(replacement));
                arena.ite(member, replacement, otherwise)
            })
        };
        if table.iter().all(|(_, units)| units.len() == 1) {
            return self.map(arena, |arena, unit| nth(arena, unit, 0));
        }
        let union = |wanted: &dyn Fn(usize) -> bool| {
            let classes = table.iter().filter(|(_, units)| wanted(units.len()));
            classes.fold(CharClass::default(), |all, (class, _)| all.union(class))
        };
        let longest = table.iter().map(|(_, units)| units.len()).max().unwrap_or(0);
        let mut yielding = vec![union(&|len| len == 0).complement()];
        yielding.extend((1..longest).map(|index| union(&|len| len > index)));
        self.flat_map(arena, |arena, unit| {
            let candidate =
                |(index, class): (_, &CharClass)| (class.contains(arena, unit), nth(arena, unit, index));
            yielding.iter().enumerate().map(candidate).collect()
        })
    }

    /// Replaces the first `limit` occurrences of `old` that do not overlap, or all of them.
    pub fn replace(&self, arena: &mut Arena, old: &Text, new: &Text, limit: Option<usize>) -> Text {
        let mut starts = self.disjoint_occurrences(arena, old);
        if let Some(limit) = limit.filter(|&limit| limit < starts.len()) {
            keep_first(arena, &mut starts, limit);
        }
        let (cells, inserted) = (self.cells(arena), new.needle(arena));
        if old.len().fixed().is_some() && old.len().fixed() == new.len().fixed() {
            let overwritten = |(index, &(_, unit)): (usize, &(Term, Term))| {
                let sources = starts[..=index].iter().rev().zip(&inserted);
                sources.fold(unit, |unit, (&starts, &(_, new))| arena.ite(starts, new, unit))
            };
            return self.with_units(cells.iter().enumerate().map(overwritten).collect());
        }
        let mut candidates = Vec::new();
        for (index, &starts_here) in starts.iter().enumerate() {
            candidates
                .extend(inserted.iter().map(|&(present, unit)| (arena.and(starts_here, present), unit)));
            let Some(&(mut kept, unit)) = cells.get(index) else { break };
            for shift in 0..old.len().bound().min(index + 1) {
                let reaches = old.len().exceeds(arena, shift);
                let replaced = arena.and(starts[index - shift], reaches);
                let spared = arena.not(replaced);
                kept = arena.and(kept, spared);
            }
            candidates.push((kept, unit));
        }
        Text::gather(arena, &candidates)
    }

    /// How many units the text lacks to be `width` long. The text may be unbounded.
    pub fn shortfall(&self, arena: &mut Arena, width: usize) -> Offset {
        let limit = Offset::constant(arena, width);
        self.len().min(arena, &limit).mirrored(arena, width)
    }

    /// The text, which may be unbounded, filled up to `width`. For each number of missing units, `leading` says
    /// how many go in front; it never falls as that number grows, and neither does the rest.
    pub fn padded(
        &self,
        arena: &mut Arena,
        width: usize,
        fill: Term,
        leading: impl Fn(usize) -> usize,
    ) -> Text {
        let missing = self.shortfall(arena, width);
        let mut side = |share: &dyn Fn(usize) -> usize| {
            let rises = (0..missing.bound()).filter(|&count| share(count + 1) > share(count));
            let steps: Vec<Term> = rises.map(|count| missing.at_most(arena, count)).collect();
            let count = Offset::from_steps(arena, 0, &steps);
            Text::cycle(arena, vec![fill], count)
        };
        let parts = [side(&leading), self.clone(), side(&|count| count - leading(count))];
        Text::concat(arena, &parts).narrowed(arena, width, self.len().high().map(|len| len.max(width)))
    }
}

/// Makes every mark false that has `limit` true ones before it.
fn keep_first(arena: &mut Arena, marks: &mut [Term], limit: usize) {
    // `fewer[j]` says that fewer than `j` marks so far hold.
    let mut fewer = vec![Term::TRUE; limit + 1];
    fewer[0] = Term::FALSE;
    for mark in marks {
        let holds = *mark;
        *mark = arena.and(holds, fewer[limit]);
        for count in (1..=limit).rev() {
            fewer[count] = arena.ite(holds, fewer[count - 1], fewer[count]);
        }
    }
}
