//! One linked C program, as the engine sees it.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use pathcomb_model::{
    Case, Executor, Finding, FrontEnd, FrontEndError, Observer, OracleVerdict, Program, Suite, Suspect,
    TestFile, Trace, Watch,
};
use pathcomb_term::Arena;

use crate::discover::discover;
use crate::execute::Runner;
use crate::foreign::Libraries;
use crate::plan::Plan;
use crate::{Project, Settings};

pub struct CFrontEnd {
    pub settings: Settings,
    pub project: Project,
    pub program: Program,
    pub plan: Rc<Plan>,
    pub runner: Runner,
    pub test_folder: PathBuf,
}

impl CFrontEnd {
    /// Finds the targets of the project's first file, or the one function that is selected.
    pub fn load(
        settings: &Settings,
        project: Project,
        selection: Option<&str>,
    ) -> Result<CFrontEnd, FrontEndError> {
        let (program, plan) = discover(settings, &project, selection)?;
        let machine = pathcomb_c_machine::Settings {
            allocations_fail: settings.allocations_fail,
            input_functions: settings.input_functions.clone(),
            blocks_effects: settings.writes_tests,
            foreign: Libraries::of(settings, &project),
        };
        let plan = Rc::new(plan);
        let runner = Runner::new(project.code.clone(), plan.clone(), machine);
        Ok(CFrontEnd {
            settings: settings.clone(),
            project,
            program,
            plan,
            runner,
            test_folder: PathBuf::new(),
        })
    }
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

    fn set_test_folder(&mut self, folder: &Path) {
        folder.clone_into(&mut self.test_folder);
    }

    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError> {
        crate::testfile::write_tests(self, suite, deadline)
    }
}
