//! One linked C program, as the engine sees it.

use std::any::Any;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use pathcomb_c_machine::StandIn;
use pathcomb_model::{
    Case, Executor, Finding, FrontEnd, FrontEndError, Observation, Observer, OracleVerdict, Program, Suite,
    Suspect, TestFile, Trace, Watch,
};
use pathcomb_term::Arena;

use crate::discover::discover;
use crate::execute::Runner;
use crate::foreign::Libraries;
use crate::plan::Plan;
use crate::rules::Watching;
use crate::{Project, Settings, compare, hints};

pub struct CFrontEnd {
    pub settings: Settings,
    pub project: Project,
    pub program: Program,
    pub plan: Rc<Plan>,
    pub runner: Runner,
    pub(crate) selection: Option<String>,
    pub(crate) watching: Watching,
    pub test_folder: PathBuf,
}

impl CFrontEnd {
    /// Finds the targets of the project's first file, or the one function that is selected.
    pub fn load(
        settings: &Settings,
        mut project: Project,
        selection: Option<&str>,
    ) -> Result<CFrontEnd, FrontEndError> {
        let (mut settings, watching) =
            (settings.clone(), Watching::new(settings, &project, is_whole(&project, selection))?);
        let inputs = watching.stand_ins.iter().filter(|(_, stand_in)| *stand_in != StandIn::Object);
        settings.input_functions.extend(inputs.map(|(name, _)| name.clone()));
        // The third allocation of one version need not be that of the other.
        settings.allocations_fail &= !settings.compares;
        hints::apply(&settings.type_hints, &mut project)?;
        let (program, plan) = discover(&settings, &project, selection, &BTreeSet::new())?;
        let machine = pathcomb_c_machine::Settings {
            allocations_fail: settings.allocations_fail,
            input_functions: settings.input_functions.clone(),
            blocks_effects: settings.writes_tests,
            ignores_leaks: settings.compares,
            foreign: Libraries::of(&settings, &project),
            watchlist: Some(watching.list.clone()).filter(|list| !list.hooks.is_empty()),
            stand_ins: watching.stand_ins.clone(),
        };
        let mut front_end = CFrontEnd {
            runner: Runner::new(project.code.clone(), Rc::default(), machine),
            settings,
            project,
            selection: selection.map(str::to_owned),
            program: Program::default(),
            plan: Rc::default(),
            watching,
            test_folder: PathBuf::new(),
        };
        front_end.install(program, plan);
        Ok(front_end)
    }

    pub(crate) fn install(&mut self, mut program: Program, plan: Plan) {
        let Watching { subjects, possible_subjects, stand_ins, .. } = &self.watching;
        (program.subjects, program.possible_subjects) = (subjects.clone(), possible_subjects.clone());
        let assumption = "a function that a rule watches and no source defines does nothing but return";
        program.traits.assumptions.extend((!stand_ins.is_empty()).then(|| assumption.to_owned()));
        (self.program, self.plan) = (program, Rc::new(plan));
        self.runner.set_plan(self.plan.clone());
    }
}

/// Whether the target is a program's `main`.
fn is_whole(project: &Project, selection: Option<&str>) -> bool {
    let main = project.code.find("main").map(|id| project.code.function(id));
    selection.is_none_or(|name| name == "main")
        && main.is_some_and(|main| main.unit == 0 && main.body.is_some())
}

impl Executor for CFrontEnd {
    fn execute(
        &mut self,
        case: &Case,
        watch: &Watch,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        self.runner.execute(case, watch, observer)
    }

    fn follow(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        observer: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        self.runner.follow(case, watch, arena, observer)
    }

    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        self.runner.execute_all(cases, watch)
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.runner.set_deadline(deadline);
    }
}

impl FrontEnd for CFrontEnd {
    fn program(&self) -> &Program {
        &self.program
    }

    fn build_time(&self) -> Duration {
        let bodies = self.project.code.functions.iter().filter_map(|function| function.body.as_ref());
        let size: usize = bodies.map(|body| body.instructions.len()).sum();
        Duration::from_millis(300) + Duration::from_micros(100) * size.try_into().unwrap_or(u32::MAX)
    }

    fn confirm(
        &mut self,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        crate::replay::confirm(self, suspects, deadline)
    }

    fn consult_oracle(
        &mut self,
        _: usize,
        _: &[Case],
        _: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError> {
        Err(FrontEndError::Internal("no C target has an oracle".to_owned()))
    }

    fn observe(
        &mut self,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        compare::observe(self, cases, deadline)
    }

    fn align_with(&mut self, old: &mut dyn FrontEnd) {
        if let Some(old) = old.as_any().and_then(|old| old.downcast_mut()) {
            compare::align(self, old);
        }
    }

    fn as_any(&mut self) -> Option<&mut dyn Any> {
        Some(self)
    }

    fn set_test_folder(&mut self, folder: &Path) {
        folder.clone_into(&mut self.test_folder);
    }

    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError> {
        crate::testfile::write_tests(self, suite, deadline)
    }
}
