//! The runs of one target that did something new, which the mutator, the scouts and the solver build on.

use std::rc::Rc;

use fastrand::Rng;
use num_traits::ToPrimitive;
use pathcomb_model::{Comparison, Point, SiteId, Value};
use pathcomb_term::mix;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::Space;
use crate::ledger::Ledger;
use crate::run::{Quality, Run};

const HOLDERS_PER_POINT: usize = 12;

/// How much a run added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Novelty {
    None,
    /// It reached a point a new number of times.
    Repeated,
    /// It came nearer than any other to tipping a comparison.
    Nearer,
    NewToTarget,
    NewToFile,
}

#[derive(Default)]
pub(crate) struct Corpus {
    pub runs: Vec<Rc<Run>>,
    /// About how many bytes those take.
    pub footprint: usize,
    /// For each point, the ranges of counts seen in clean and in other runs.
    counts: FxHashMap<Point, [u8; 2]>,
    holders: FxHashMap<Point, Vec<usize>>,
    nearest: FxHashMap<SiteId, (u32, usize)>,
    /// A run that costs no more than this is cheap.
    slight_cost: u64,
    /// Whether to favour small cases. In a long string few edits fall where they matter.
    favours_small: bool,
    /// The runs by a hash of what they reached, and about how often.
    by_signature: FxHashMap<u64, usize>,
}

impl Corpus {
    pub fn new(space: &Space) -> Corpus {
        Corpus {
            slight_cost: space.paced(500),
            favours_small: space.has_numeric_units(),
            ..Corpus::default()
        }
    }

    /// Keeps the run if it is new in some way. `progress` is how new it is to the monitors.
    pub fn offer(
        &mut self,
        run: &Rc<Run>,
        ledger: &Ledger,
        is_new_to_file: bool,
        progress: Novelty,
    ) -> Novelty {
        let mut novelty = if is_new_to_file { Novelty::NewToFile } else { progress };
        let is_clean = run.quality() == Quality::Clean;
        // Wrong types and unrelated calls can vary without end, so they must reach what nothing else has.
        for hit in run.hits.iter().filter(|_| run.is_plain() || is_new_to_file) {
            let [clean, other] = self.counts.entry(hit.point).or_default();
            let (seen, range) = (*clean | if is_clean { 0 } else { *other }, count_range(hit.count));
            if seen == 0 {
                novelty = novelty.max(Novelty::NewToTarget);
            } else if seen & range == 0 && run.quality() != Quality::Unusable {
                novelty = novelty.max(Novelty::Repeated);
            }
            *(if is_clean { clean } else { other }) |= range;
        }
        for comparison in leads(run, ledger).filter(|_| !run.guesses.is_ill_typed) {
            let Some(distance) = distance(comparison) else { continue };
            if self.nearest.get(&comparison.site).is_none_or(|&(least, _)| distance < least) {
                self.nearest.insert(comparison.site, (distance, self.runs.len()));
                novelty = novelty.max(Novelty::Nearer);
            }
        }
        if novelty > Novelty::None || self.runs.is_empty() {
            self.keep(run.clone());
        } else if self.favours_small {
            self.replace_larger(run, ledger);
        }
        novelty
    }

    fn keep(&mut self, run: Rc<Run>) {
        for hit in &run.hits {
            let holders = self.holders.entry(hit.point).or_default();
            if holders.len() == HOLDERS_PER_POINT {
                holders.remove(HOLDERS_PER_POINT / 3);
            }
            holders.push(self.runs.len());
        }
        if self.favours_small {
            self.by_signature.insert(signature(&run), self.runs.len());
        }
        self.footprint += run.footprint();
        self.runs.push(run);
    }

    /// Keeps the better half of its bytes: first the runs that are nearest to tipping a comparison, then the smallest
    /// that reach a point which those before do not. What it has seen is still not new to it afterwards.
    pub fn halve(&mut self, ledger: &Ledger) {
        self.nearest.retain(|&site, _| is_open(ledger, site));
        let nearest: FxHashSet<usize> = self.nearest.values().map(|&(_, index)| index).collect();
        let mut order: Vec<usize> = (0..self.runs.len()).collect();
        order.sort_by_key(|index| (!nearest.contains(index), self.runs[*index].standing()));
        let mut reached = FxHashSet::default();
        let (needed, others): (Vec<usize>, Vec<usize>) = order.into_iter().partition(|index| {
            let new_points = self.runs[*index].hits.iter().filter(|hit| reached.insert(hit.point)).count();
            new_points > 0 || nearest.contains(index)
        });
        let mut bytes = 0;
        let fits = |index: &usize| {
            let taken = bytes;
            bytes += self.runs[*index].footprint();
            taken <= self.footprint / 2
        };
        let mut kept: Vec<usize> = needed.into_iter().chain(others).take_while(fits).collect();
        kept.sort_unstable();
        // A distance stays even if its run goes, so that the approach is not made again.
        self.nearest.values_mut().for_each(|(_, index)| *index = kept.binary_search(index).unwrap_or(0));
        let runs = std::mem::take(&mut self.runs);
        (self.holders, self.by_signature, self.footprint) = Default::default();
        kept.into_iter().for_each(|index| self.keep(runs[index].clone()));
    }

    /// Lets a run take the place of a larger one that does the same.
    fn replace_larger(&mut self, run: &Rc<Run>, ledger: &Ledger) {
        let Some(&index) = self.by_signature.get(&signature(run)) else { return };
        let is_as_near = |kept: &Comparison| {
            let own = || run.comparisons.iter().find(|own| own.site == kept.site).and_then(distance);
            self.nearest
                .get(&kept.site)
                .is_none_or(|&(least, holder)| holder != index || own() == Some(least))
        };
        if run.standing() < self.runs[index].standing() && leads(&self.runs[index], ledger).all(is_as_near) {
            self.footprint = self.footprint + run.footprint() - self.runs[index].footprint();
            self.runs[index] = run.clone();
        }
    }

    /// The run, or else a cheaper one: the costlier it is, the more often. Each then gets about the same time.
    pub fn afford<'r>(&'r self, run: &'r Rc<Run>, rng: &mut Rng) -> &'r Rc<Run> {
        let Some(other) = rng.choice(&self.runs) else { return run };
        if rng.u64(..=run.cost) <= 4 * other.cost + self.slight_cost / 25 { run } else { other }
    }

    /// A run to build on. Most often it is one that reached a site whose other outcome is in `wanted`.
    pub fn pick(&self, wanted: &[Point], rng: &mut Rng) -> Option<&Rc<Run>> {
        let mut pick = || {
            let mode = rng.u8(..10);
            let beside = |point: &Point| {
                let nearest = self
                    .nearest
                    .get(&point.site())
                    .filter(|_| mode < 2)
                    .map(|(_, run)| std::slice::from_ref(run));
                let holders = |outcome| self.holders.get(&point.site().point(outcome)).map(Vec::as_slice);
                nearest.or(holders(point.outcome())).or(holders(!point.outcome()))
            };
            let tries = if mode < 6 { 8 } else { 0 };
            let index = match (0..tries).find_map(|_| rng.choice(wanted).and_then(beside)) {
                Some(holders) => *rng.choice(holders)?,
                None if mode < 8 => rng.choice(self.runs.len().saturating_sub(8)..self.runs.len())?,
                None => rng.choice(0..self.runs.len())?,
            };
            self.runs.get(index)
        };
        let (first, second) = (pick()?, pick()?);
        let is_burden = |run: &Run| run.quality() == Quality::Unusable || !run.is_plain();
        let is_bulky = self.favours_small && first.standing().1 > 2 * second.standing().1;
        Some(
            if is_burden(first) && !is_burden(second)
                || is_bulky
                || first.cost > 8 * second.cost + self.slight_cost
            {
                second
            } else {
                first
            },
        )
    }
}

/// For the sites that have one outcome in `wanted` and the other reached, the target's smallest runs there.
pub(crate) fn frontier<'l>(ledger: &'l Ledger, target: usize, wanted: &[Point]) -> Vec<&'l Rc<Run>> {
    let beside = wanted.iter().filter_map(|point| ledger.best(point.site().point(!point.outcome())));
    let mut runs: Vec<&Rc<Run>> =
        beside.filter(|run| run.target == target && run.quality() != Quality::Unusable).collect();
    runs.dedup_by(|a, b| Rc::ptr_eq(a, b));
    runs
}

/// The smallest run that reaches one of the harder points of this one.
pub(crate) fn essence<'l>(ledger: &'l Ledger, run: &'l Rc<Run>, rng: &mut Rng) -> &'l Rc<Run> {
    let smallest = (0..4).filter_map(|_| ledger.best(rng.choice(&run.hits)?.point));
    smallest.filter(|other| other.target == run.target).max_by_key(|other| other.standing().1).unwrap_or(run)
}

/// The comparisons of a run that have an outcome left to cover.
pub(crate) fn leads<'r>(run: &'r Run, ledger: &Ledger) -> impl Iterator<Item = &'r Comparison> {
    run.comparisons.iter().filter(move |comparison| is_open(ledger, comparison.site))
}

fn is_open(ledger: &Ledger, site: SiteId) -> bool {
    ledger.is_uncovered(site.point(true)) || ledger.is_uncovered(site.point(false))
}

fn signature(run: &Run) -> u64 {
    run.hits.iter().fold(0, |hash, hit| hash ^ mix(hit.point.index() as u64, count_range(hit.count).into()))
}

/// One bit for each of 1, 2, 3, 4, 5 to 7, 8 to 15, 16 to 31, and more.
fn count_range(count: u8) -> u8 {
    1 << match count {
        0..=4 => count.saturating_sub(1),
        _ => (count.ilog2() as u8 + 2).min(7),
    }
}

/// Exact while it is small, and coarser beyond, so that a long approach does not flood the corpus.
fn distance(comparison: &Comparison) -> Option<u32> {
    fn mismatches<T: PartialEq>(a: &[T], b: &[T]) -> f64 {
        (a.len().abs_diff(b.len()) + a.iter().zip(b).filter(|(a, b)| a != b).count()) as f64
    }
    let number = |value: &Value| match value {
        Value::Int(number) => number.to_f64(),
        Value::Float(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    };
    let exact = match comparison.nearest.as_ref()? {
        (Value::Text(_, a), Value::Text(_, b)) => mismatches(a, b),
        (Value::Bytes(_, a), Value::Bytes(_, b)) => mismatches(a, b),
        (a, b) => (number(a)? - number(b)?).abs(),
    };
    exact.is_finite().then(|| if exact <= 16.0 { exact.ceil() } else { 4.0 * exact.log2() + 1.0 } as u32)
}
