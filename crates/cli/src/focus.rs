//! Which of the files and functions that the targets lead to are explored.

use pathcomb_model::{CallableId, Program, Skipped, Suite, Suspect};

use crate::changes::Changes;
use crate::config::{Config, Exclusion, Usage};
use crate::failure::Failure;
use crate::languages::{Target, Unit};

pub struct Focus<'a> {
    config: &'a Config,
    usage: Usage,
    changes: Option<Changes>,
    /// Whether a change to one function counts for all of its file.
    pub takes_whole_files: bool,
}

/// A program without the targets that are left out.
pub struct Narrowed {
    pub program: Program,
    /// For each target, its index in the front end's program.
    pub origins: Vec<usize>,
    /// What the user does not want to be called.
    pub forbidden: Vec<CallableId>,
}

/// The front end numbers the targets of the whole program.
impl Narrowed {
    pub fn own_suspects(&self, suspects: &[Suspect]) -> Vec<Suspect> {
        suspects.iter().map(|it| Suspect { target: self.origins[it.target], ..it.clone() }).collect()
    }

    pub fn own_suite(&self, suite: &Suite) -> Suite {
        let mut own = suite.clone();
        let cases = own.cases.iter_mut().chain(own.bugs.iter_mut().map(|(case, _)| case));
        cases.for_each(|case| case.target = self.origins[case.target]);
        own
    }
}

impl<'a> Focus<'a> {
    /// With a revision, only what has been touched since then is explored.
    pub fn new(config: &'a Config, revision: Option<&str>, targets: &[String]) -> Result<Focus<'a>, Failure> {
        let near = targets.iter().map(|text| Target::parse(text).place).find(|place| place.exists());
        let changes =
            revision.map(|it| Changes::since(it, &near.unwrap_or_else(|| ".".into()))).transpose()?;
        Ok(Focus { config, usage: Usage::default(), changes, takes_whole_files: false })
    }

    pub fn revision(&self) -> Option<&str> {
        self.changes.as_ref().map(Changes::revision)
    }

    /// Whether it is plain without a look at the targets that nothing is to be explored.
    pub fn is_idle(&self) -> bool {
        self.changes.as_ref().is_some_and(Changes::is_empty)
    }

    /// Takes out the files that are not to be explored. Gives the excluded ones, each with the reason.
    pub fn choose(&mut self, units: &mut Vec<Unit>) -> Vec<(String, String)> {
        let mut excluded = Vec::new();
        units.retain(|unit| self.excludes(unit).map(|reason| excluded.push((unit.name(), reason))).is_none());
        if let Some(changes) = &mut self.changes {
            changes.spread(units.iter().map(|unit| &*unit.file));
            units.retain(|unit| changes.touches_file(&unit.file));
        }
        excluded
    }

    /// Why a whole file is left out. One that the command line names never is.
    fn excludes(&self, unit: &Unit) -> Option<String> {
        let exclusions = self.config.exclusions_for(&unit.file);
        let found = exclusions.into_iter().find(|(_, exclusion)| exclusion.is_for_whole_files());
        found.filter(|_| unit.is_implied || self.config.gives_targets).map(|(_, it)| it.reason())
    }

    pub fn narrow(&self, unit: &Unit, whole: &Program) -> Narrowed {
        self.usage.observe(self.config, unit, whole);
        let chosen = unit.selection.as_deref().filter(|_| !self.config.gives_targets);
        let exclusions = self.config.exclusions_for(&unit.file).into_iter().map(|(_, exclusion)| exclusion);
        let exclusions: Vec<&Exclusion> =
            exclusions.filter(|it| !chosen.is_some_and(|name| it.names(name))).collect();
        let changes = self.changes.as_ref().filter(|_| !self.takes_whole_files);
        let mut program = whole.clone();
        let (mut origins, mut forbidden) = (Vec::new(), Vec::new());
        for (index, target) in std::mem::take(&mut program.targets).into_iter().enumerate() {
            if let Some(exclusion) = exclusions.iter().find(|exclusion| exclusion.names(&target.name)) {
                forbidden.push(target.callable);
                program.skipped.push(Skipped {
                    name: target.name,
                    line: target.line,
                    reason: exclusion.reason(),
                });
            } else if let Some(changes) = changes.filter(|it| !it.touches_line(&unit.file, target.line)) {
                let reason = format!("no change since {} touches it", changes.revision());
                program.skipped.push(Skipped { name: target.name, line: target.line, reason });
            } else {
                origins.push(index);
                program.targets.push(target);
            }
        }
        // Nor may the search call it to prepare another call.
        forbidden.iter().for_each(|callable| program.callables[callable.index()].changes_state = false);
        for target in &mut program.targets {
            target.predecessors.retain(|callable| !forbidden.contains(callable));
            target.seeds.retain(|seed| seed.calls.iter().all(|call| !forbidden.contains(&call.callee)));
        }
        Narrowed { program, origins, forbidden }
    }

    /// Warns of what in the configuration has matched nothing.
    pub fn conclude(&self) {
        self.usage.warn(self.config);
    }
}
