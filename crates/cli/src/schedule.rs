//! Shares the cores and the time among the files.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// In less time than this, loading a file and replaying its tests would leave nothing for the search.
const LEAST_SHARE: Duration = Duration::from_secs(2);
/// The engine's walks over inputs recurse, and debug builds have large frames.
const STACK_BYTES: usize = 16 << 20;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Does `count` tasks on `jobs` threads, each with state of its own, and gives the results in order.
/// A task gets an even share of the time that is left, so what one does not use goes to the later ones.
/// A thread that finds no task calls `help` again and again, until all tasks are done.
pub fn run<State, T: Send>(
    count: usize,
    jobs: usize,
    deadline: Option<Instant>,
    start: impl Fn() -> State + Sync,
    task: impl Fn(&mut State, usize, Option<Instant>) -> T + Sync,
    help: Option<impl Fn(&mut State) + Sync>,
) -> Vec<T> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        let mut state = start();
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < count);
        let results: Vec<_> = indices
            .map(|index| {
                let _counted = Counted(&done);
                (index, task(&mut state, index, deadline.map(|end| share(end, count - index, jobs))))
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

/// The deadline of the first of `waiting` tasks.
fn share(end: Instant, waiting: usize, jobs: usize) -> Instant {
    let now = Instant::now();
    let turns = u32::try_from(waiting.div_ceil(jobs)).unwrap_or(u32::MAX);
    end.min(now + (end.saturating_duration_since(now) / turns).max(LEAST_SHARE))
}
