//! The lengths of the distinct paths, in branches on inputs.

use std::ops::AddAssign;

#[derive(Clone, Copy, Default)]
pub(crate) struct Lengths {
    pub count: u64,
    pub sum: u64,
    pub min: u64,
    pub max: u64,
}

impl Lengths {
    pub fn of_one(length: u64) -> Lengths {
        Lengths { count: 1, sum: length, min: length, max: length }
    }
}

impl AddAssign for Lengths {
    fn add_assign(&mut self, other: Lengths) {
        let least = [*self, other].into_iter().filter(|it| it.count > 0).map(|it| it.min).min();
        self.count += other.count;
        self.sum += other.sum;
        (self.min, self.max) = (least.unwrap_or(0), self.max.max(other.max));
    }
}
