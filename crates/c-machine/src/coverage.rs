//! Which points a run reached, and how near its comparisons came to tipping.

use pathcomb_c_code::Code;
use pathcomb_model::{Comparison, Hit, Point, SiteId, SiteKind, Value};

#[derive(Clone)]
pub(crate) struct Coverage {
    /// For each point. Those that do not count start at their maximum, and so are never listed.
    counts: Vec<u8>,
    reached: Vec<Point>,
    nearness: Vec<Nearness>,
    compared: Vec<SiteId>,
    /// Those of strings and of floats.
    others: Vec<Comparison>,
}

#[derive(Clone, Copy, Default)]
struct Nearness {
    is_listed: bool,
    boundaries: u8,
    /// Zero until unequal operands have been seen.
    distance: u64,
    operands: (i64, i64),
}

const MAX_OTHERS: usize = 48;

impl Coverage {
    pub fn new(code: &Code) -> Coverage {
        let start = |kind| if kind == SiteKind::Operation { [u8::MAX; 2] } else { [0; 2] };
        Coverage {
            counts: code.sites.iter().flat_map(|site| start(site.kind)).collect(),
            reached: Vec::new(),
            nearness: vec![Nearness::default(); code.sites.len()],
            compared: Vec::new(),
            others: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn hit(&mut self, site: SiteId, outcome: bool) {
        let point = site.point(outcome);
        if let Some(count) = self.counts.get_mut(point.index()) {
            if *count == 0 {
                self.reached.push(point);
            }
            *count = count.saturating_add(1);
        }
    }

    #[inline(always)]
    pub fn compare(&mut self, site: SiteId, left: i64, right: i64) {
        let Some(nearness) = self.nearness.get_mut(site.index()) else { return };
        if !nearness.is_listed {
            nearness.is_listed = true;
            self.compared.push(site);
        }
        let distance = left.abs_diff(right);
        if distance <= 1 {
            nearness.boundaries |= 1 << (left.wrapping_sub(right) + 1);
        }
        if distance.wrapping_sub(1) < nearness.distance.wrapping_sub(1) {
            (nearness.distance, nearness.operands) = (distance, (left, right));
        }
    }

    /// Keeps the last unequal operands at each site.
    pub fn compare_values(&mut self, site: SiteId, left: Value, right: Value) {
        let comparison = Comparison { site, boundaries: 0, nearest: Some((left, right)) };
        match self.others.iter().position(|other| other.site == site) {
            Some(index) => self.others[index] = comparison,
            None if self.others.len() < MAX_OTHERS && site != SiteId::NONE => self.others.push(comparison),
            None => {}
        }
    }

    pub fn take_hits(&mut self) -> Vec<Hit> {
        let hit = |point: Point| Hit { point, count: std::mem::take(&mut self.counts[point.index()]) };
        self.reached.drain(..).map(hit).collect()
    }

    pub fn take_comparisons(&mut self) -> Vec<Comparison> {
        self.others.retain(|other| !self.nearness[other.site.index()].is_listed);
        let comparison = |site: SiteId| {
            let Nearness { boundaries, distance, operands, .. } =
                std::mem::take(&mut self.nearness[site.index()]);
            let nearest = (distance > 0).then(|| (Value::int(operands.0), Value::int(operands.1)));
            Comparison { site, boundaries, nearest }
        };
        self.compared.drain(..).map(comparison).chain(self.others.drain(..)).collect()
    }
}
