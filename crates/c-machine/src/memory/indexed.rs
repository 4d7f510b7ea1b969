//! Loads and stores at an offset that has a term: a choice among the cells that it may be.

use pathcomb_term::{Op, Span, Term};
use pathcomb_theory::word::{Relation, Sign, relate};

use super::Place;
use crate::{Flow, Machine, Val};

/// With more cells than these, the path is split on the offset first.
const MAX_READ: u128 = 256;
const MAX_WRITTEN: u128 = 64;

/// An offset as `index * stride + start`.
struct Row {
    index: Term,
    stride: i128,
    start: i128,
    span: Span,
}

impl Row {
    fn offset(&self, index: i128) -> u64 {
        (index * self.stride + self.start) as u64
    }
}

impl Machine {
    /// The cells that an offset, which has been checked, may be.
    fn row(&mut self, place: &Place, offset: Term, size: u8, most: u128) -> Row {
        let (base, start) = self.arena.split_constant(offset);
        let (index, stride) = match self.arena.as_apply(base) {
            Some((Op::Mul, &[index, factor])) => match self.arena.as_i128(factor) {
                Some(factor @ 1..) => (index, factor),
                _ => (base, 1),
            },
            _ => (base, 1),
        };
        let (first, mut end) = self.limits(place);
        if let Some(size) = self.size_term(place.object) {
            let size = self.span(size).high;
            let reach = if size <= 256 { size } else { i128::from(self.bound(offset)) + 16 };
            end = end.min(reach as i64);
        }
        let low = -(start - i128::from(first)).div_euclid(stride);
        let high = (i128::from(end) - i128::from(size) - start).div_euclid(stride);
        let span = self.span(index).intersection(Span::between(low, high));
        Row { index, stride, start, span: self.narrow(index, span, most) }
    }

    fn is_pointer(&self, value: Val, size: u8) -> bool {
        size == 8 && self.memory.is_address(value.bits) && self.known(value).is_some()
            || self.extras.of(value).bounds.is_some()
    }

    fn index_at_most(&mut self, row: &Row, limit: i128) -> Term {
        let limit = self.arena.int(limit);
        relate(&mut self.arena, Relation::AtMost(Sign::Signed), row.index, limit)
    }

    pub(super) fn load_indexed(&mut self, place: &Place, offset: Term, size: u8) -> Flow<Val> {
        let row = self.row(place, offset, size, MAX_READ);
        self.lay_out(place.object, row.offset(row.span.high) + u64::from(size))?;
        let mut indices = row.span.low..=row.span.high;
        if !self.is_symbolic || indices.any(|index| self.is_delicate(place.object, row.offset(index), size)) {
            self.narrow(row.index, row.span, 1);
            return self.cell(place.object, place.offset as u64, size);
        }
        // Each value, and the last of the neighbouring indices that have it.
        let mut runs: Vec<(Val, i128)> = Vec::new();
        for index in row.span.low..=row.span.high {
            let value = self.cell(place.object, row.offset(index), size)?;
            match runs.last_mut() {
                Some((last, end)) if *last == value => *end = index,
                _ => runs.push((value, index)),
            }
        }
        self.charge(runs.len());
        // A choice between pointers would be split at its first use anyway, and hide their objects until then.
        if runs.iter().any(|&(value, _)| self.is_pointer(value, size)) {
            let mut rest = &runs[..];
            while rest.len() > 1 {
                let (low, high) = rest.split_at(rest.len() / 2);
                let is_low = self.index_at_most(&row, low[low.len() - 1].1);
                rest = if self.branch(is_low) { low } else { high };
            }
            return Ok(rest[0].0);
        }
        let mut value = runs.pop().map_or(Val::ZERO, |(value, _)| value);
        for (own, end) in runs.into_iter().rev() {
            let is_here = self.index_at_most(&row, end);
            value = self.choose(is_here, own, value, 8 * size);
        }
        Ok(value)
    }

    pub(super) fn store_indexed(&mut self, place: &Place, offset: Term, size: u8, value: Val) -> Flow<()> {
        let row = self.row(place, offset, size, MAX_WRITTEN);
        self.lay_out(place.object, row.offset(row.span.high) + u64::from(size))?;
        let mut needs_split = self.is_pointer(value, size) || !self.is_symbolic;
        for index in row.span.low..=row.span.high {
            needs_split = needs_split || self.is_delicate(place.object, row.offset(index), size) || {
                let old = self.cell(place.object, row.offset(index), size)?;
                self.is_pointer(old, size)
            };
        }
        if needs_split || row.span.low == row.span.high {
            self.narrow(row.index, row.span, 1);
            return self.put(place.object, place.offset as u64, size, value);
        }
        for index in row.span.low..=row.span.high {
            let (old, wanted) = (self.cell(place.object, row.offset(index), size)?, self.arena.int(index));
            let is_here = relate(&mut self.arena, Relation::Equal, row.index, wanted);
            let new = self.choose(is_here, value, old, 8 * size);
            self.put(place.object, row.offset(index), size, new)?;
        }
        Ok(())
    }
}
