//! Shares the cores and the time among the files.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// In less time than this, loading a file and replaying its tests would leave nothing for the search.
const LEAST_SHARE: Duration = Duration::from_secs(2);
/// The engine's walks over inputs recurse, and debug builds have large frames.
const STACK_BYTES: usize = 16 << 20;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// How much work a file is likely to be, next to others. It is the same in every checkout.
pub fn weight(file: &Path) -> u64 {
    /// What loading a file costs, and all that is known of a class without a source.
    const LEAST_LINES: usize = 20;
    let lines = crate::source::read(file).map_or(0, |text| text.lines().count());
    // The search of a long file gains from the calls among its functions.
    (100 * (LEAST_LINES + lines) as u64).isqrt()
}

/// Like [`run_weighted`], for tasks that are all alike.
pub fn run<State, T: Send>(
    count: usize,
    jobs: usize,
    deadline: Option<Instant>,
    start: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, usize, Option<Instant>) -> T + Sync,
    help: Option<impl Fn(&mut State) + Sync>,
) -> Vec<T> {
    run_weighted(&vec![1; count], jobs, deadline, start, task, help)
}

/// Does a task for each weight on `jobs` threads, each with state of its own, and gives the results in order.
/// A task gets its share of the time that is left, so what one does not use goes to the later ones.
/// A thread that finds no task calls `help` again and again, until all tasks are done.
pub fn run_weighted<State, T: Send>(
    weights: &[u64],
    jobs: usize,
    deadline: Option<Instant>,
    start: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, usize, Option<Instant>) -> T + Sync,
    help: Option<impl Fn(&mut State) + Sync>,
) -> Vec<T> {
    let count = weights.len();
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut state = start();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count);
        let results: Vec<_> = indices
            .map(|index| {
                let _counted = Counted(&done);
                (index, task(&mut state, index, deadline.map(|end| share(end, &weights[index..], jobs))))
            })
            .collect();
        while let Some(help) = help.as_ref().filter(|_| done.load(Ordering::Relaxed) < count) {
            help(&mut state);
        }
        results
    };
    let threads = if help.is_some() { jobs } else { jobs.min(count) };
    let mut results: Vec<(usize, T)> = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..threads).filter_map(spawn).collect();
        let own = work();
        let others = helpers
            .into_iter()
            .flat_map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        own.into_iter().chain(others).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Counts a task as done even if it panics, as the other threads would wait for ever.
struct Counted<'a>(&'a AtomicUsize);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

/// The deadline of the first of the waiting tasks.
fn share(end: Instant, waiting: &[u64], jobs: usize) -> Instant {
    let now = Instant::now();
    end.min(now + end.saturating_duration_since(now).mul_f64(part(waiting, jobs)).max(LEAST_SHARE))
}

fn part(waiting: &[u64], jobs: usize) -> f64 {
    let turns = waiting.len().div_ceil(jobs) as f64;
    let mean = waiting.iter().sum::<u64>() as f64 / waiting.len() as f64;
    if waiting.len() <= jobs { 1.0 } else { (waiting[0] as f64 / mean / turns).min(1.0) }
}

#[cfg(test)]
mod tests {
    use super::part;

    #[test]
    fn a_heavy_task_gets_more_time_and_the_last_ones_get_all() {
        assert_eq!([part(&[1; 4], 1), part(&[1; 4], 2), part(&[1; 3], 2)], [0.25, 0.5, 0.5]);
        assert_eq!([part(&[3, 1], 1), part(&[1, 3], 1), part(&[1, 3], 2)], [0.75, 0.25, 1.0]);
    }
}
