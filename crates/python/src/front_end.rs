//! One Python module, as the engine sees it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use pathcomb_model::{
    Case, Executor, Finding, FrontEnd, FrontEndError, Observation, Observer, OracleVerdict, Outcome, Program,
    Suite, Suspect, TestFile, Trace, Watch,
};

use crate::locate::Module;
use crate::replay::Replayer;
use crate::worker::{Failure, Loaded, Worker};
use crate::{Environment, Options, discover};

/// A module that has been imported in the sandbox, ready to run cases.
#[derive(Debug)]
pub struct PythonFrontEnd {
    environment: Environment,
    module: Module,
    options: Options,
    program: Program,
    worker: Worker,
    replayer: Replayer,
    deadline: Option<Instant>,
    test_folder: Option<PathBuf>,
}

impl PythonFrontEnd {
    /// Imports and describes the module. `selection` is what the user wrote after `::`.
    pub fn load(
        environment: Environment,
        module: Module,
        selection: Option<&str>,
        options: Options,
        deadline: Option<Instant>,
    ) -> Result<PythonFrontEnd, FrontEndError> {
        let Loaded { facts, outline, mut worker } = Worker::load(&environment, &module, &options, deadline)?;
        let program = discover::program(&facts, outline, selection)?;
        let replayer = Replayer::new(environment.clone(), module.clone()).with_rules(options.rules.clone());
        worker.start(&program)?;
        Ok(PythonFrontEnd {
            environment,
            module,
            options,
            program,
            worker,
            replayer,
            deadline: None,
            test_folder: None,
        })
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    fn restart(&mut self) -> Result<(), FrontEndError> {
        self.worker = Worker::load(&self.environment, &self.module, &self.options, self.deadline)?.worker;
        Ok(self.worker.start(&self.program)?)
    }
}

impl Executor for PythonFrontEnd {
    fn execute(&mut self, case: &Case, watch: &Watch, _: &mut dyn Observer) -> Result<Trace, FrontEndError> {
        let trace = self.execute_all(std::slice::from_ref(case), watch)?.pop();
        trace.ok_or_else(|| FrontEndError::Internal("a run left no trace".into()))
    }

    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        if cases.is_empty() {
            return Ok(Vec::new());
        }
        // Each interpreter for replays costs an import, so none is started before it is likely to be used.
        if self.options.writes_tests || self.options.compares {
            self.replayer.warm_up();
        }
        let traces = match self.worker.run(cases, watch, self.deadline) {
            Err(Failure::Lost(_)) => {
                self.restart()?;
                self.worker.run(cases, watch, self.deadline)?
            }
            traces => traces?,
        };
        if traces.iter().any(|trace| !matches!(trace.outcome, Outcome::Returned | Outcome::Rejected)) {
            self.replayer.expect_suspects();
        }
        Ok(traces)
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }
}

impl FrontEnd for PythonFrontEnd {
    fn program(&self) -> &Program {
        &self.program
    }

    fn confirm(
        &mut self,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        self.replayer.confirm(&self.program, suspects, deadline)
    }

    fn consult_oracle(
        &mut self,
        target: usize,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError> {
        self.replayer.consult_oracle(&self.program, target, cases, deadline)
    }

    fn observe(
        &mut self,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        self.replayer.observe(&self.program, cases, deadline)
    }

    fn set_test_folder(&mut self, folder: &Path) {
        self.test_folder = Some(folder.to_owned());
    }

    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError> {
        self.replayer.write_tests(&self.program, suite, self.test_folder.as_deref(), deadline)
    }
}
