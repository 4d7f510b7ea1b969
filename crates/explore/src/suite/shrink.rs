//! Makes a case shorter, then simpler, while it keeps doing what it was kept for.

use std::rc::Rc;
use std::time::Instant;

use num_traits::Signed;
use pathcomb_model::{Case, Point, Shape, Value, Watch};
use pathcomb_term::BigInt;

use super::smaller::{fits, nearer_zero, shorter, simpler};
use crate::Error;
use crate::inputs::{Layout, Space, size};
use crate::run::Run;
use crate::search::Search;

const MAX_ROUNDS: usize = 4;
const MAX_RUNS: usize = 1_200;
const MAX_TRIMMING_RUNS: usize = 60;
/// Candidates that are sent together. Those after the first that works are wasted.
const BATCH: usize = 6;

/// Says of a candidate's run whether it still serves. It may run more cases to decide.
pub(super) type Serves<'f, 'a> = dyn FnMut(&mut Search<'a>, &Run) -> Result<bool, Error> + 'f;

struct Shrinker<'s, 'f, 'a> {
    search: &'s mut Search<'a>,
    watch: &'s Watch,
    serves: &'s mut Serves<'f, 'a>,
    best: Rc<Run>,
    runs_left: usize,
    until: Option<Instant>,
}

/// When the first of several cases must be shrunk. It gets more than an even share, as most need far less.
pub(super) fn fair_share(end: Option<Instant>, waiting: usize) -> Option<Instant> {
    let now = Instant::now();
    end.map(|end| now + end.saturating_duration_since(now).div_f64((waiting as f64 / 4.0).max(1.0)))
}

impl<'a> Search<'a> {
    /// The smallest run found that ends like `run`, is as good a test, and serves.
    pub(super) fn shrink(
        &mut self,
        run: Rc<Run>,
        watch: &Watch,
        until: Option<Instant>,
        serves: &mut Serves<'_, 'a>,
    ) -> Result<Rc<Run>, Error> {
        let mut shrinker = Shrinker { search: self, watch, serves, best: run, runs_left: MAX_RUNS, until };
        for _ in 0..MAX_ROUNDS {
            let before = shrinker.best.clone();
            shrinker.drop_calls()?;
            shrinker.edit_values(shorter)?;
            shrinker.rename_numbers()?;
            shrinker.edit_values(simpler)?;
            shrinker.shift_pairs()?;
            if Rc::ptr_eq(&before, &shrinker.best) {
                break;
            }
        }
        Ok(shrinker.best)
    }

    /// A quick attempt at a shorter case that still reaches what no other does. Long inputs make long paths,
    /// and every run that the solver derives from one is as long.
    pub fn trim(&mut self, run: Rc<Run>) -> Result<Rc<Run>, Error> {
        let is_own = |point: &Point| self.ledger.best(*point).is_some_and(|best| Rc::ptr_eq(best, &run));
        let own: Vec<Point> = run.hits.iter().map(|hit| hit.point).filter(is_own).collect();
        let (watch, until) = (self.watch_for(&run), self.deadline);
        let reached = run.hits.len();
        let mut serves = |_: &mut Search<'a>, run: &Run| {
            Ok(if own.is_empty() {
                run.hits.len() >= reached
            } else {
                own.iter().all(|&point| run.count(point) > 0)
            })
        };
        let mut shrinker = Shrinker {
            search: self,
            watch: &watch,
            serves: &mut serves,
            best: run,
            runs_left: MAX_TRIMMING_RUNS,
            until,
        };
        shrinker.edit_values(shorter)?;
        Ok(shrinker.best)
    }

    /// Runs cases that are variants of one target's, without counting or recording them.
    pub(super) fn probe(
        &mut self,
        target: usize,
        mut cases: Vec<Case>,
        watch: &Watch,
    ) -> Result<Vec<Run>, Error> {
        let traces = self.execute_batch(&mut cases, watch)?;
        Ok(cases
            .into_iter()
            .zip(traces)
            .map(|(case, mut trace)| Run::new(&self.space, target, case, &mut trace))
            .collect())
    }

    /// A watch whose budget leaves room for variants of the run, and little for one that never ends.
    pub(super) fn watch_for(&self, run: &Run) -> Watch {
        self.space.watch(2 * run.cost + self.space.paced(500))
    }
}

impl Shrinker<'_, '_, '_> {
    fn drop_calls(&mut self) -> Result<(), Error> {
        let mut width = self.best.case.calls.len() / 2;
        while width > 0 {
            let mut end = self.best.case.calls.len() - 1;
            while end >= width {
                let mut shorter = self.best.case.clone();
                shorter.calls.drain(end - width..end);
                self.search.space.mend_aliases(&mut shorter);
                let is_smaller =
                    size(&self.search.space, &shorter) < size(&self.search.space, &self.best.case);
                self.adopt_first(is_smaller.then_some(shorter).into_iter().collect())?;
                end = (end - width).min(self.best.case.calls.len() - 1);
            }
            width /= 2;
        }
        Ok(())
    }

    fn edit_values(
        &mut self,
        replacements: fn(&Space, &Case, &Layout, usize) -> Vec<Value>,
    ) -> Result<(), Error> {
        let mut layout = Layout::of(&self.search.space, &self.best.case);
        let mut index = 0;
        while index < layout.len() && self.runs_left > 0 {
            let (space, case) = (&self.search.space, &self.best.case);
            let limit = size(space, case);
            let replaced = replacements(space, case, &layout, index).into_iter().filter_map(|value| {
                let mut candidate = layout.with(case, index, value);
                space.mend_aliases(&mut candidate);
                (candidate != *case && size(space, &candidate) <= limit).then_some(candidate)
            });
            if self.adopt_first(replaced.collect())? {
                layout = Layout::of(&self.search.space, &self.best.case);
            } else {
                index += 1;
            }
        }
        Ok(())
    }

    /// Numbers that must stay equal can only shrink together.
    fn rename_numbers(&mut self) -> Result<(), Error> {
        let mut numbers: Vec<BigInt> = Vec::new();
        self.best.case.visit(|_, value| {
            numbers.extend(if let Value::Int(number) = value { Some(number.clone()) } else { None })
        });
        numbers.sort_by_key(|number| (number.abs(), number.is_negative()));
        for number in numbers.chunk_by(|a, b| a == b).filter(|equal| equal.len() > 1).map(|equal| &equal[0]) {
            let (space, case) = (&self.search.space, &self.best.case);
            let layout = Layout::of(space, case);
            let renamed = nearer_zero(number).into_iter().map(|smaller| {
                let mut candidate = case.clone();
                for index in (0..layout.len())
                    .filter(|&index| fits(space.shape(layout.positions[index].shape), &smaller))
                {
                    if matches!(layout.value(case, index), Value::Int(own) if own == number) {
                        *layout.value_mut(&mut candidate, index) = Value::Int(smaller.clone());
                    }
                }
                candidate
            });
            self.adopt_first(renamed.filter(|candidate| candidate != case).collect())?;
        }
        Ok(())
    }

    /// Two numbers whose difference matters can only move together.
    fn shift_pairs(&mut self) -> Result<(), Error> {
        let (space, case) = (&self.search.space, &self.best.case);
        let layout = Layout::of(space, case);
        let number =
            |index: usize| match (layout.value(case, index), space.shape(layout.positions[index].shape)) {
                (Value::Int(number), Shape::Int | Shape::Word(_)) if number.abs() > BigInt::from(1) => {
                    Some((index, number))
                }
                _ => None,
            };
        let numbers: Vec<(usize, &BigInt)> = (0..layout.len()).filter_map(number).take(5).collect();
        let pairs = numbers.iter().flat_map(|small| numbers.iter().map(move |large| (small, large)));
        let shifted = pairs.filter(|(small, large)| small.1.abs() < large.1.abs()).map(|(small, large)| {
            layout.with(&layout.with(case, small.0, Value::int(0)), large.0, Value::Int(large.1 - small.1))
        });
        self.adopt_first(shifted.collect()).map(drop)
    }

    fn adopt_first(&mut self, candidates: Vec<Case>) -> Result<bool, Error> {
        // The first is the boldest, and works often enough to be tried alone.
        let (first, others) = candidates.split_at(candidates.len().min(1));
        for batch in first.chunks(1).chain(others.chunks(BATCH)) {
            if self.runs_left == 0 || self.search.has_passed(self.until) || self.search.is_out_of_time() {
                self.runs_left = 0;
                break;
            }
            for run in self.search.probe(self.best.target, batch.to_vec(), self.watch)? {
                // Long runs use up the allowance faster.
                self.runs_left =
                    self.runs_left.saturating_sub(1 + (run.cost / self.search.space.paced(500)) as usize);
                let is_as_good = run.target == self.best.target
                    && run.standing() <= self.best.standing()
                    && run.case != self.best.case;
                if is_as_good && run.ends_like(&self.best) && (self.serves)(self.search, &run)? {
                    self.best = Rc::new(run);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
