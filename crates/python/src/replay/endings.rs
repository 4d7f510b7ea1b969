//! What cases leave behind without instrumentation, for comparing two versions.

use std::time::{Duration, Instant};

use pathcomb_model::{Case, FrontEndError, Observation, Program};
use pathcomb_python_wire::queries;

use super::protocol::{self, EndingWish, Probe, RaisedBy, Source};
use super::steady::{self, Context};
use super::{Budget, Replayer, confirm, suite};
use crate::source::{Names, Script, Style};
use crate::testfile::{self, Placement};

const LEAST_TIME: Duration = Duration::from_millis(600);

impl Replayer {
    /// See [`FrontEnd::observe`](pathcomb_model::FrontEnd::observe).
    pub fn observe(
        &mut self,
        program: &Program,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        let mut observations = vec![None; cases.len()];
        let module = self.pool.module.clone();
        let mut names = Names::new(program, &module.name);
        let scripts: Vec<(usize, Script)> = (cases.iter().enumerate())
            .filter_map(|(index, case)| {
                Some((index, Script::of(case, program, &mut names, Style::Exact).ok()?))
            })
            .collect();
        if scripts.is_empty() {
            return Ok(observations);
        }
        let budget = Budget::new(deadline, LEAST_TIME);
        let has_sets = cases.iter().any(|case| suite::has_sets(program, case));
        let Some((servers, loaded)) = self.pool.all(has_sets, budget.share(0.3).0, budget.0)? else {
            return Ok(observations);
        };
        let probes: Vec<Probe> = (scripts.iter())
            .map(|(_, script)| Probe {
                ending: Some(EndingWish { arguments: script.arguments.clone() }),
                ..Probe::of(script, false)
            })
            .collect();
        let (imports, queries) = (names.each_import(), queries(program));
        let context = Context { imports: &imports, queries: &queries };
        let budget = Budget::new(Some(budget.0), LEAST_TIME);
        let seen = steady::observe(servers, context, &probes.iter().collect::<Vec<_>>(), budget)?;

        let mut placement = Placement::anywhere(&module);
        placement.needs_shim = loaded.needs_shim;
        for ((index, script), seen) in scripts.iter().zip(seen) {
            let Some(seen) = seen.ok().filter(is_comparable) else { continue };
            let code = testfile::reproducer(script, &seen.drives, false, &mut names, &placement);
            observations[*index] = seen.ending.map(|ending| Observation {
                outcome: ending.outcome,
                state: ending.state,
                reproducer: confirm::reproducer(&module, code),
            });
        }
        Ok(observations)
    }
}

/// Chance may agree with itself in a few replays, and where memory ends is no matter of the code.
fn is_comparable(seen: &protocol::Observation) -> bool {
    let is_chance = |source| matches!(source, &Source::Random | &Source::Entropy);
    !seen.consulted.iter().any(is_chance)
        && seen.failure.as_ref().is_none_or(|it| !matches!(it.cause, RaisedBy::Memory | RaisedBy::Rejected))
}
