//! Sends the cores that have no file of their own to help with the files that are still being searched.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pathcomb_explore::{Options, Team};
use pathcomb_model::Program;
use pathcomb_solver::Solver;

use crate::languages::Unit;
use crate::notes::remark;

/// Most files are done by then, and a helper would only have cost its start.
const FIRST_DELAY: Duration = Duration::from_millis(500);
/// Between two helpers of one file, so that a short search on a large machine does not start dozens.
const LATER_DELAY: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Crew<'u> {
    posts: Mutex<Vec<Post<'u>>>,
}

/// A search that can use help.
#[derive(Clone)]
struct Post<'u> {
    unit: &'u Unit,
    team: Arc<Team>,
    /// Of the front end's program, to tell whether a file has changed since it was first loaded.
    outline: [usize; 3],
    helpers: usize,
    opens: Instant,
    /// A helper that starts later would not be ready in time.
    closes: Option<Instant>,
}

impl<'u> Crew<'u> {
    /// `whole` is the front end's program, and `searched` the part of it that the options are for.
    pub fn post(
        &self,
        unit: &'u Unit,
        (whole, searched): (&Program, &Program),
        options: &Options,
        loading: Duration,
    ) -> Arc<Team> {
        let team = Team::new(searched, options);
        self.posts().push(Post {
            unit,
            team: team.clone(),
            outline: outline(whole),
            helpers: 0,
            opens: Instant::now() + FIRST_DELAY.max(loading / 2),
            closes: options.deadline.and_then(|end| end.checked_sub(3 * loading + FIRST_DELAY)),
        });
        team
    }

    /// Helps with the search that has the fewest helpers until it ends, or else waits a moment.
    pub fn help(&self, solver: &mut Solver) {
        let Some(Post { unit, team, outline: expected, closes, .. }) = self.take_post() else {
            return std::thread::sleep(POLL);
        };
        let work = AssertUnwindSafe(|| {
            // The lead has loaded the file, and goes on alone if that cannot be done twice.
            let loaded = (unit.load)(closes).ok().filter(|it| outline(it.program()) == expected);
            solver.reset();
            loaded.map_or(Ok(()), |mut front_end| {
                team.help(&mut *front_end, solver).map_err(|it| it.to_string())
            })
        });
        if let Err(cause) = catch_unwind(work).unwrap_or_else(|_| Err("it broke down".to_owned())) {
            remark(&format!("a core has stopped helping with {}: {cause}", unit.name()));
        }
        self.posts().retain(|post| !Arc::ptr_eq(&post.team, &team));
    }

    fn take_post(&self) -> Option<Post<'u>> {
        let (mut posts, now) = (self.posts(), Instant::now());
        posts.retain(|post| !post.team.is_over() && post.closes.is_none_or(|end| now < end));
        let post = posts.iter_mut().filter(|post| post.opens <= now).min_by_key(|post| post.helpers)?;
        (post.helpers, post.opens) = (post.helpers + 1, now + LATER_DELAY);
        Some(post.clone())
    }

    fn posts(&self) -> MutexGuard<'_, Vec<Post<'u>>> {
        self.posts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn outline(program: &Program) -> [usize; 3] {
    [program.sites.len(), program.callables.len(), program.shapes.len()]
}
