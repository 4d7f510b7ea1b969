//! What every run counts, with or without terms: coverage, cost and the current site.

use std::ptr::NonNull;

use pathcomb_model::{Hit, Limit, Outcome, Point, SiteId, Watch};
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;

use crate::gil::GilCell;

pyo3::create_exception!(
    pathcomb_runtime,
    Aborted,
    PyBaseException,
    "Ends a run. Every later statement raises it again, so it cannot be swallowed."
);

struct Meter {
    running: bool,
    /// By point. Points past its end belong to library code that stands in for native code, and are not counted.
    counts: Vec<u8>,
    touched: Vec<Point>,
    file_sites: u32,
    current: SiteId,
    mirror: Option<NonNull<u32>>,
    cost: u64,
    /// Zero once the run has been aborted.
    budget: u64,
    sabotage: Option<SiteId>,
    aborted: Option<Outcome>,
    /// By site in the file: the cost when that loop was last entered.
    entered: Vec<u64>,
    /// The loop that has gone on longest, and the cost between its entry and its latest turn.
    longest: (SiteId, u64),
}

static METER: GilCell<Meter> = GilCell::new(Meter {
    running: false,
    counts: Vec::new(),
    touched: Vec::new(),
    file_sites: 0,
    current: SiteId::NONE,
    mirror: None,
    cost: 0,
    budget: u64::MAX,
    sabotage: None,
    aborted: None,
    entered: Vec::new(),
    longest: (SiteId::NONE, 0),
});

impl Meter {
    #[inline]
    fn visit(&mut self, site: SiteId) {
        if site.0 < self.file_sites {
            self.set_current(site);
        }
    }

    #[inline]
    fn set_current(&mut self, site: SiteId) {
        self.current = site;
        if let Some(mirror) = self.mirror {
            // SAFETY: `mirror_site`'s caller keeps the place valid. The write is volatile as another process reads it.
            unsafe { mirror.write_volatile(site.0) };
        }
    }

    #[inline]
    fn hit(&mut self, point: Point) {
        if let Some(count) = self.counts.get_mut(point.0 as usize) {
            if *count == 0 {
                self.touched.push(point);
            }
            *count = count.saturating_add(1);
        }
    }

    /// Whether the run may go on.
    #[inline]
    fn spend(&mut self) -> bool {
        if self.cost < self.budget {
            self.cost += 1;
            return true;
        }
        // Without a loop that took a good part of the budget, recursion is to blame.
        let (site, span) = self.longest;
        let site = if span > 0 && span >= self.cost / 4 { site } else { self.current };
        self.abort(Outcome::Overran { site, limit: Limit::Steps });
        false
    }

    fn abort(&mut self, outcome: Outcome) {
        if self.running {
            self.aborted.get_or_insert(outcome);
            self.budget = 0;
        }
    }

    fn take_coverage(&mut self) -> Vec<Hit> {
        let Meter { touched, counts, .. } = self;
        (touched.drain(..))
            .map(|point| Hit { point, count: std::mem::take(&mut counts[point.0 as usize]) })
            .collect()
    }
}

fn go_on(allowed: bool) -> PyResult<()> {
    if allowed { Ok(()) } else { Err(Aborted::new_err(())) }
}

/// Makes room for `total` sites, of which the first `in_file` lie in the target file.
pub fn declare_sites(py: Python<'_>, in_file: u32, total: u32) {
    METER.with(py, |meter| {
        meter.file_sites = in_file;
        meter.entered.resize(in_file as usize, 0);
        meter.counts.resize(meter.counts.len().max(2 * total as usize), 0);
    });
}

/// Whether a site lies in the target file.
#[inline]
pub fn in_file(py: Python<'_>, site: SiteId) -> bool {
    METER.with(py, |meter| site.0 < meter.file_sites)
}

/// The site in the target file that was reached last, or [`SiteId::NONE`].
pub fn current_site(py: Python<'_>) -> SiteId {
    METER.with(py, |meter| meter.current)
}

/// From now on also writes the current site to `place`, such as shared memory that outlives a crash.
///
/// # Safety
/// `place` must be aligned and stay writable until it is replaced. Null stops the writing.
pub unsafe fn mirror_site(py: Python<'_>, place: *mut u32) {
    METER.with(py, |meter| meter.mirror = NonNull::new(place));
}

/// Whether a run has begun and not finished.
#[inline]
pub fn is_running(py: Python<'_>) -> bool {
    METER.with(py, |meter| meter.running)
}

/// Ends the run with this outcome, unless it was aborted before. Raise the result.
pub fn abort(py: Python<'_>, outcome: Outcome) -> PyErr {
    METER.with(py, |meter| meter.abort(outcome));
    Aborted::new_err(())
}

/// The outcome that the run was aborted with, if it was.
pub fn aborted(py: Python<'_>) -> Option<Outcome> {
    METER.with(py, |meter| meter.aborted.clone())
}

/// Counts one step of a loop that runs in a model rather than in instrumented code.
pub fn spend(py: Python<'_>) -> PyResult<()> {
    go_on(METER.with(py, Meter::spend))
}

/// The hits since the last call or run. After loading the file, that is what loading covers.
pub fn take_coverage(py: Python<'_>) -> Vec<Hit> {
    METER.with(py, Meter::take_coverage)
}

/// Runs code that a test will not run, such as a precondition. It is never sabotaged, and what it covers counts only
/// if it fails.
pub fn uncounted(py: Python<'_>, action: impl FnOnce() -> PyResult<()>) -> PyResult<()> {
    let (earlier, sabotage) = METER.with(py, |meter| (meter.take_coverage(), meter.sabotage.take()));
    let result = action();
    METER.with(py, |meter| {
        meter.sabotage = sabotage;
        let own = meter.take_coverage();
        for hit in earlier.into_iter().chain(own.into_iter().filter(|_| result.is_err())) {
            (0..hit.count).for_each(|_| meter.hit(hit.point));
        }
    });
    result
}

/// Runs code that only looks at the run's values, on a small budget of its own. The meter shows no sign of it.
pub fn aside<T>(py: Python<'_>, action: impl FnOnce() -> T) -> T {
    const BUDGET: u64 = 5_000;
    let (hits, before) = METER.with(py, |meter| {
        let before = (
            meter.current,
            meter.cost,
            meter.budget,
            meter.longest,
            meter.sabotage.take(),
            meter.aborted.take(),
        );
        meter.budget = meter.cost + BUDGET;
        (meter.take_coverage(), before)
    });
    let result = action();
    METER.with(py, |meter| {
        meter.take_coverage();
        for hit in hits {
            meter.touched.push(hit.point);
            meter.counts[hit.point.0 as usize] = hit.count;
        }
        meter.set_current(before.0);
        (_, meter.cost, meter.budget, meter.longest, meter.sabotage, meter.aborted) = before;
    });
    result
}

/// Makes the site current, and says whether it is to compute wrongly.
#[inline]
pub(crate) fn visit(py: Python<'_>, site: SiteId) -> bool {
    METER.with(py, |meter| {
        meter.visit(site);
        meter.sabotage == Some(site)
    })
}

#[inline]
pub(crate) fn hit(py: Python<'_>, site: SiteId, outcome: bool) {
    METER.with(py, |meter| meter.hit(site.point(outcome)));
}

#[inline]
pub(crate) fn statement(py: Python<'_>, site: SiteId) -> PyResult<()> {
    go_on(METER.with(py, |meter| {
        let allowed = meter.spend();
        if allowed {
            meter.visit(site);
            meter.hit(site.point(true));
        }
        allowed
    }))
}

pub(crate) fn enter_loop(py: Python<'_>, site: SiteId) {
    METER.with(py, |meter| {
        if let Some(entered) = meter.entered.get_mut(site.index()) {
            *entered = meter.cost;
        }
    });
}

#[inline]
pub(crate) fn turn(py: Python<'_>, site: SiteId) -> PyResult<()> {
    go_on(METER.with(py, |meter| {
        if let Some(&entered) = meter.entered.get(site.index()) {
            let span = meter.cost.saturating_sub(entered);
            if span > meter.longest.1 {
                meter.longest = (site, span);
            }
        }
        meter.spend()
    }))
}

pub(crate) fn begin(py: Python<'_>, watch: &Watch) {
    METER.with(py, |meter| {
        meter.take_coverage();
        meter.set_current(SiteId::NONE);
        meter.running = true;
        meter.cost = 0;
        meter.budget = watch.budget;
        meter.sabotage = watch.sabotage;
        meter.aborted = None;
        meter.longest = (SiteId::NONE, 0);
    });
}

/// The run's coverage, its cost, and the outcome that it was aborted with.
pub(crate) fn finish(py: Python<'_>) -> (Vec<Hit>, u64, Option<Outcome>) {
    METER.with(py, |meter| {
        meter.running = false;
        meter.budget = u64::MAX;
        meter.sabotage = None;
        (meter.take_coverage(), meter.cost, meter.aborted.take())
    })
}
