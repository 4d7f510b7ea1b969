//! Everything that runs the user's code without instrumentation.
//!
//! Python only observes, in forks of interpreters that have loaded the module. The conclusions are drawn here.

mod breaches;
mod confirm;
mod endings;
mod oracle;
mod pool;
pub(crate) mod protocol;
pub(crate) mod seen;
mod steady;
mod suite;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_model::Case;
use pathcomb_rules::Rules;

pub use confirm::replay_finding;
use pool::Pool;
use protocol::{Drive, Limits};

use crate::Environment;
use crate::locate::Module;

const OUT_OF_TIME: &str = "there was no time left to replay it";
/// Stands in for no deadline.
const AMPLE: Duration = Duration::from_secs(600);

/// Replays the cases of one module in clean interpreters.
#[derive(Debug)]
pub struct Replayer {
    pool: Pool,
    /// How the calls of hangs and crashes are driven, which their tests cannot find out by running them.
    drives: HashMap<Case, Vec<Drive>>,
}

impl Replayer {
    /// Starts nothing yet.
    pub fn new(environment: Environment, module: Module) -> Replayer {
        Replayer { pool: Pool::new(environment, module), drives: HashMap::new() }
    }

    /// Lets it confirm the breaches of these rules.
    #[must_use]
    pub fn with_rules(mut self, rules: Arc<Rules>) -> Replayer {
        self.pool.rules = rules;
        self
    }

    /// Starts the interpreters, which load the module while the search goes on.
    pub fn warm_up(&mut self) {
        self.pool.warm_up();
    }

    /// Starts the one interpreter that confirms findings.
    pub fn expect_suspects(&mut self) {
        self.pool.warm_up_first();
    }
}

/// The time by which some work must be done.
#[derive(Clone, Copy, Debug)]
struct Budget(Instant);

impl Budget {
    /// A search is worth nothing unless it is replayed, so even a deadline that has passed leaves `least`.
    fn new(deadline: Option<Instant>, least: Duration) -> Budget {
        let now = Instant::now();
        Budget(deadline.unwrap_or(now + AMPLE).max(now + least))
    }

    fn left(self) -> f64 {
        self.0.saturating_duration_since(Instant::now()).as_secs_f64()
    }

    /// The first part of what is left.
    fn share(self, part: f64) -> Budget {
        Budget(Instant::now() + Duration::from_secs_f64(self.left() * part))
    }

    /// Limits under which no one job uses all the time.
    fn limits(self) -> Limits {
        let budget = self.left();
        let cpu = (budget / 4.0).clamp(0.15, 3.0);
        Limits {
            budget,
            cpu,
            wall: (budget / 2.0).clamp(0.5, 20.0),
            memory: 1 << 30,
            isolate: false,
            width: 1,
        }
    }
}
