//! Replays the findings that no program shows by itself: a broken rule needs its monitors, and a difference both versions.

use std::sync::Arc;

use pathcomb_model::{
    Finding, FindingKind, FrontEnd, NoObserver, PortableCase, Replayed, RunResult, Suspect, Watch,
};
use pathcomb_rules::Rules;

use crate::arguments::Toolchain;
use crate::config::original::original;
use crate::failure::{Failure, Status};
use crate::languages::{Preparation, Unit};
use crate::versions::Comparison;
use crate::{schedule, units};

/// In statements of Python. No search gives a run more.
const BUDGET: u64 = 2_000_000;

/// The files of a result, prepared as its command prepared them.
pub struct Rerun<'r> {
    result: &'r RunResult,
    /// It holds the checked-out revisions.
    comparison: Comparison,
    units: Vec<Unit>,
    /// Not `Done` if some language could not prepare its files.
    pub status: Status,
    /// The index of the unit that was last used.
    loaded: Option<(usize, Box<dyn FrontEnd>)>,
}

impl<'r> Rerun<'r> {
    pub fn prepare(result: &'r RunResult, toolchain: &Toolchain) -> Result<Rerun<'r>, Failure> {
        let original = original(result, toolchain)?;
        let mut rules = Rules::default();
        for stored in &result.rules {
            rules.add(&stored.file, &stored.text).map_err(|error| Failure::Setup(error.to_string()))?;
        }
        let difference = result.findings.iter().find_map(|finding| finding.details.difference.as_ref());
        let preparation = Preparation {
            build: &original.build,
            jobs: schedule::cores(),
            deadline: None,
            writes_tests: false,
            only_lists: false,
            rules: Arc::new(rules),
            compares: difference.is_some(),
            type_hints: &original.type_hints,
        };
        let mut comparison = Comparison::default();
        let (units, status) = match difference {
            Some(difference) => {
                let (pairs, status) = comparison.pairs(&difference.versions, &preparation)?;
                (pairs.into_iter().map(|(unit, _)| unit).collect(), status)
            }
            None => units::resolve(&original.targets, &preparation)?,
        };
        Ok(Rerun { result, comparison, units, status, loaded: None })
    }

    pub fn replay(&mut self, finding: &Finding, case: &PortableCase) -> Result<Replayed, Failure> {
        let homes = self.result.targets.iter().filter(|target| target.name == finding.target);
        let mut files: Vec<&String> = homes.map(|target| &target.file).collect();
        if files.contains(&&finding.file) {
            files = vec![&finding.file];
        }
        let mut verdict =
            Replayed { reproduced: false, observed: "the code no longer has what its calls need".to_owned() };
        for index in 0..self.units.len() {
            if verdict.reproduced || !files.contains(&&self.comparison.shown(&self.units[index].name())) {
                continue;
            }
            let mut front_end = match self.loaded.take() {
                Some((loaded, front_end)) if loaded == index => front_end,
                _ => (self.units[index].load)(None)?,
            };
            verdict = run(&mut *front_end, finding, case)?.unwrap_or(verdict);
            self.loaded = Some((index, front_end));
        }
        Ok(verdict)
    }
}

/// None if the program lacks something that the case needs.
fn run(
    front_end: &mut dyn FrontEnd,
    finding: &Finding,
    case: &PortableCase,
) -> Result<Option<Replayed>, Failure> {
    let program = front_end.program();
    let Some(case) = case.resolve(program) else { return Ok(None) };
    let callee = case.calls.last().map(|call| call.callee);
    let is_rule = finding.kind == FindingKind::Rule;
    let Some(target) = program.targets.iter().position(|target| Some(target.callable) == callee) else {
        let observed = "the code that it calls is the same in both versions".to_owned();
        return Ok((!is_rule).then_some(Replayed { reproduced: false, observed }));
    };
    // How a traced run ends tells the plain one what to wait for.
    let watch = Watch { budget: BUDGET.saturating_mul(program.traits.pace.max(1)), ..Watch::default() };
    let outcome = front_end.execute(&case, &watch, &mut NoObserver)?.outcome;
    let Finding { kind, ref file, line, .. } = *finding;
    let suspect = Suspect { target, kind, file: file.clone(), line, case, outcome };
    let again = front_end.confirm(&[suspect], None)?.pop().flatten();
    Ok(Some(match again.filter(|again| again.confirmed && again.kind == kind) {
        Some(again) => Replayed { reproduced: true, observed: again.message },
        None => {
            let observed = if is_rule { "no rule is broken" } else { "no difference shows" };
            Replayed { reproduced: false, observed: observed.to_owned() }
        }
    }))
}
