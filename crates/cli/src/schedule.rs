//! Shares the cores and the time among the files.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// In less time than this, loading a file and replaying its tests would leave nothing for the search.
const LEAST_SHARE: Duration = Duration::from_secs(2);
/// A task with more than this part of the time keeps its thread from the others.
const HOLDING: f64 = 0.75;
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

/// Does `count` tasks that need no state and have no deadline, and gives the results in order.
pub fn map<T: Send>(count: usize, jobs: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    run_weighted(&vec![1; count], jobs, None, || (), |(), index, _| task(index), None::<fn(&mut ())>)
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
    let queue = Mutex::new(Queue { weights, free: jobs, next: 0, done: 0 });
    let work = || {
        let mut state = start();
        let turns = std::iter::from_fn(|| {
            let (index, part) = lock(&queue).take()?;
            Some(Turn { queue: &queue, index, part })
        });
        let run = |turn: Turn<'_, '_>| {
            (turn.index, task(&mut state, turn.index, deadline.map(|end| share(end, turn.part))))
        };
        let results: Vec<_> = turns.map(run).collect();
        while let Some(help) = help.as_ref().filter(|_| lock(&queue).done < count) {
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

struct Queue<'w> {
    weights: &'w [u64],
    /// The threads that the waiting tasks can count on.
    free: usize,
    next: usize,
    done: usize,
}

impl Queue<'_> {
    /// The index of the next task, and its part of the time that is left.
    fn take(&mut self) -> Option<(usize, f64)> {
        let waiting = self.weights.get(self.next..).filter(|waiting| !waiting.is_empty())?;
        let part = part(waiting, self.free);
        self.free -= usize::from(part > HOLDING);
        self.next += 1;
        Some((self.next - 1, part))
    }
}

fn lock<'q, 'w>(queue: &'q Mutex<Queue<'w>>) -> MutexGuard<'q, Queue<'w>> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A task under way. It counts as done even if it panics, as the other threads would wait for ever.
struct Turn<'q, 'w> {
    queue: &'q Mutex<Queue<'w>>,
    index: usize,
    part: f64,
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        let mut queue = lock(self.queue);
        queue.done += 1;
        queue.free += usize::from(self.part > HOLDING);
    }
}

fn share(end: Instant, part: f64) -> Instant {
    let now = Instant::now();
    end.min(now + end.saturating_duration_since(now).mul_f64(part).max(LEAST_SHARE))
}

fn part(waiting: &[u64], jobs: usize) -> f64 {
    let turns = waiting.len().div_ceil(jobs) as f64;
    let mean = waiting.iter().sum::<u64>() as f64 / waiting.len() as f64;
    if waiting.len() <= jobs { 1.0 } else { (waiting[0] as f64 / mean / turns).min(1.0) }
}

#[cfg(test)]
mod tests {
    use super::{Queue, part};

    #[test]
    fn the_others_share_what_a_heavy_task_leaves() {
        let mut queue = Queue { weights: &[9, 1, 1], free: 2, next: 0, done: 0 };
        assert_eq!([queue.take(), queue.take()], [Some((0, 1.0)), Some((1, 0.5))]);
    }

    #[test]
    fn a_heavy_task_gets_more_time_and_the_last_ones_get_all() {
        assert_eq!([part(&[1; 4], 1), part(&[1; 4], 2), part(&[1; 3], 2)], [0.25, 0.5, 0.5]);
        assert_eq!([part(&[3, 1], 1), part(&[1, 3], 1), part(&[1, 3], 2)], [0.75, 0.25, 1.0]);
    }
}
