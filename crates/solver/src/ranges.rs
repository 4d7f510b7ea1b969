//! Sets of integers as sorted ranges.

use num_traits::ToPrimitive;
use pathcomb_term::{BigInt, Span};
use smallvec::{SmallVec, smallvec};

/// Stands for infinity. Finite ends are far smaller, so sums of a few cannot overflow.
pub const INFINITY: i128 = 1 << 120;
const LARGEST: u128 = 1 << 100;

/// The number, if it can be the end of a range.
pub fn finite(number: &BigInt) -> Option<i128> {
    number.to_i128().filter(|number| number.unsigned_abs() < LARGEST)
}

/// Inclusive ranges, in order, with gaps between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranges(SmallVec<[(i128, i128); 2]>);

impl Ranges {
    pub fn between(low: i128, high: i128) -> Ranges {
        Ranges(if low <= high { smallvec![(low, high)] } else { smallvec![] })
    }

    pub fn all() -> Ranges {
        Ranges::between(-INFINITY, INFINITY)
    }

    pub fn none() -> Ranges {
        Ranges(SmallVec::new())
    }

    pub fn of_span(span: Span) -> Ranges {
        let end = |end: i128, none: i128| if end.unsigned_abs() < LARGEST { end } else { none };
        Ranges::between(end(span.low, -INFINITY), end(span.high, INFINITY))
    }

    pub fn of_sorted(members: impl Iterator<Item = i128>) -> Ranges {
        let mut ranges: SmallVec<[(i128, i128); 2]> = SmallVec::new();
        for member in members {
            match ranges.last_mut() {
                Some((_, high)) if *high + 1 == member => *high = member,
                _ => ranges.push((member, member)),
            }
        }
        Ranges(ranges)
    }

    /// The span of the members, if there are any.
    pub fn span(&self) -> Option<Span> {
        let (low, high) = self.hull()?;
        Some(Span::between(
            if low == -INFINITY { i128::MIN } else { low },
            if high == INFINITY { i128::MAX } else { high },
        ))
    }

    /// The least and the greatest member.
    pub fn hull(&self) -> Option<(i128, i128)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_gaps(&self) -> bool {
        self.0.len() > 1
    }

    pub fn contains(&self, number: i128) -> bool {
        self.at_least(number) == Some(number)
    }

    /// The least member that is not below the number.
    pub fn at_least(&self, number: i128) -> Option<i128> {
        let index = self.0.partition_point(|&(_, high)| high < number);
        self.0.get(index).map(|&(low, _)| low.max(number))
    }

    /// The greatest member that is not above the number.
    pub fn at_most(&self, number: i128) -> Option<i128> {
        let index = self.0.partition_point(|&(low, _)| low <= number);
        self.0[..index].last().map(|&(_, high)| high.min(number))
    }

    pub fn complement(&self) -> Ranges {
        let mut gaps = SmallVec::new();
        let mut next = -INFINITY;
        for &(low, high) in &self.0 {
            if next < low {
                gaps.push((next, low - 1));
            }
            next = high + 1;
        }
        if next <= INFINITY {
            gaps.push((next, INFINITY));
        }
        Ranges(gaps)
    }

    pub fn union(&self, other: &Ranges) -> Ranges {
        self.complement().intersection(&other.complement()).complement()
    }

    /// With a finite amount added to each member.
    pub fn moved(&self, amount: i128) -> Ranges {
        let end = |end: i128| if end.abs() == INFINITY { end } else { end + amount };
        Ranges(self.0.iter().map(|&(low, high)| (end(low), end(high))).collect())
    }

    pub fn intersection(&self, other: &Ranges) -> Ranges {
        let mut common = SmallVec::new();
        let (mut mine, mut theirs) = (&self.0[..], &other.0[..]);
        while let (Some(a), Some(b)) = (mine.first(), theirs.first()) {
            let (low, high) = (a.0.max(b.0), a.1.min(b.1));
            if low <= high {
                common.push((low, high));
            }
            if a.1 < b.1 {
                mine = &mine[1..];
            } else {
                theirs = &theirs[1..];
            }
        }
        Ranges(common)
    }
}
