//! What the engine asks of a run.

use serde::{Deserialize, Serialize};

use crate::SiteId;

/// What a trace must carry, and the run's limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    /// Whether inputs are symbolic. Without terms a run is several times cheaper.
    pub terms: bool,
    /// How many statements the run may execute, so that loops and recursion end the same way every time.
    pub budget: u64,
    /// How many [`Step`]s to record. The run goes on concretely after them.
    pub max_steps: usize,
    /// Whether to fill [`Trace::digest`](crate::Trace::digest).
    pub digest: bool,
    /// A site that is to compute wrongly, to learn whether a test would notice. Arithmetic uses a neighbouring
    /// operator, an order moves its boundary, and any other comparison or condition is negated.
    pub sabotage: Option<SiteId>,
    /// Whether to fill [`Trace::ending`](crate::Trace::ending).
    pub ending: bool,
}

impl Default for Watch {
    fn default() -> Watch {
        Watch { terms: false, budget: 20_000, max_steps: 400, digest: false, sabotage: None, ending: false }
    }
}
