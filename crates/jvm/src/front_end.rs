//! One loaded source file.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_jvm_class::probe::Prober;
use pathcomb_model::{
    Case, Executor, Finding, FindingKind, FrontEnd, FrontEndError, Observation, Observer, OracleVerdict,
    Program, Suite, Suspect, TestFile, Trace, Watch,
};
use pathcomb_term::Arena;

use crate::project::{self, Classes, Planned};
use crate::replay::{Replayer, at_least};
use crate::{Discovery, Setup, Tracer, discover};

/// On a busy machine the JVM's own start may take all of a file's time, which is no fault of the class.
const LEAST_LOADING_TIME: Duration = Duration::from_secs(5);
/// About what it takes to compile tests and start a JVM for them.
const BUILD_TIME: Duration = Duration::from_millis(400);

#[derive(Debug)]
pub struct JavaFrontEnd {
    discovery: Discovery,
    setup: Setup,
    replayer: Replayer,
    /// None until a JVM is needed.
    tracer: Option<Tracer>,
    deadline: Option<Instant>,
    /// Last, as it may hold the folders that the JVMs read.
    classes: Arc<Classes>,
}

impl JavaFrontEnd {
    /// Finds the targets, and runs none of the user's code.
    pub fn new(setup: &Setup, planned: &Planned) -> Result<JavaFrontEnd, FrontEndError> {
        let (subject, classes) = planned.load(setup)?;
        let discovery = discover(setup, &subject)?;
        let classes = Classes::with_placeholders(classes, &discovery.absent)?;
        let names = subject.classes.iter().flat_map(|class| class.pool.classes()).map(|name| &**name);
        let setup = Setup { environment: setup.environment.fit(&classes.path, names), ..setup.clone() };
        Ok(JavaFrontEnd {
            replayer: Replayer::new(&setup, classes.path.clone(), &discovery.outline.classes),
            discovery,
            setup,
            tracer: None,
            deadline: None,
            classes,
        })
    }

    pub fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    /// Says that tests will be asked for, so that a compiler can warm up meanwhile.
    pub fn expect_tests(&mut self) -> Result<(), FrontEndError> {
        self.replayer.expect_tests()
    }

    /// Initialises the classes on a JVM, so that the program has what that covers.
    pub fn start(&mut self, deadline: Option<Instant>) -> Result<(), FrontEndError> {
        let deadline = at_least(deadline, LEAST_LOADING_TIME);
        let tracer = self.launch(Prober::new(self.discovery.outline.clone()), deadline)?;
        self.discovery.program.covered_on_load = tracer.covered_on_load();
        self.tracer = Some(tracer);
        Ok(())
    }

    fn launch(&self, prober: Prober, deadline: Option<Instant>) -> Result<Tracer, FrontEndError> {
        let (environment, class_path) = (self.setup.environment.clone(), self.classes.path.clone());
        Tracer::start_with(environment, class_path, prober, self.discovery.watching.clone(), deadline)
    }

    fn run(
        &mut self,
        cases: &[Case],
        watch: &Watch,
        arena: Option<&mut Arena>,
    ) -> Result<Vec<Trace>, FrontEndError> {
        let Some(tracer) = &mut self.tracer else {
            self.start(self.deadline)?;
            return self.run(cases, watch, arena);
        };
        let Discovery { program, bindings, doubts, .. } = &self.discovery;
        let appearance = Some(&self.replayer.appearance);
        let mut traces =
            tracer.run_with(appearance, (program, bindings), cases, watch, self.deadline, arena)?;
        cases.iter().zip(&mut traces).for_each(|(case, trace)| doubts.apply(case, trace));
        Ok(traces)
    }

    fn run_one(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: Option<&mut Arena>,
    ) -> Result<Trace, FrontEndError> {
        let trace = self.run(std::slice::from_ref(case), watch, arena)?.pop();
        trace.ok_or_else(|| FrontEndError::Internal("the JVM left a case out".to_owned()))
    }
}

impl Executor for JavaFrontEnd {
    fn execute(&mut self, case: &Case, watch: &Watch, _: &mut dyn Observer) -> Result<Trace, FrontEndError> {
        self.run_one(case, watch, None)
    }

    fn follow(
        &mut self,
        case: &Case,
        watch: &Watch,
        arena: &mut Arena,
        _: &mut dyn Observer,
    ) -> Result<Trace, FrontEndError> {
        self.run_one(case, watch, Some(arena))
    }

    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        self.run(cases, watch, None)
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.deadline = deadline;
    }
}

impl FrontEnd for JavaFrontEnd {
    fn program(&self) -> &Program {
        &self.discovery.program
    }

    fn build_time(&self) -> Duration {
        if self.replayer.expects_tests() { BUILD_TIME } else { Duration::ZERO }
    }

    fn confirm(
        &mut self,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        let Discovery { program, bindings, .. } = &self.discovery;
        let mut findings = self.replayer.confirm(program, bindings, suspects, deadline)?;
        if suspects.iter().any(|suspect| suspect.kind == FindingKind::Rule) {
            let mut recorder =
                self.launch(Prober::new(self.discovery.outline.clone()).without_log(), None)?;
            for (suspect, finding) in
                suspects.iter().zip(&mut findings).filter(|it| it.0.kind == FindingKind::Rule)
            {
                *finding =
                    self.replayer.confirm_breach(&mut recorder, (program, bindings), suspect, deadline)?;
            }
        }
        for finding in findings.iter_mut().flatten() {
            project::record(&self.setup, &self.classes, &mut finding.reproducer);
        }
        Ok(findings)
    }

    fn observe(
        &mut self,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        let Discovery { program, bindings, .. } = &self.discovery;
        let mut observations = self.replayer.observe_endings(program, bindings, cases, deadline)?;
        for observation in observations.iter_mut().flatten() {
            project::record(&self.setup, &self.classes, &mut observation.reproducer);
        }
        Ok(observations)
    }

    fn consult_oracle(
        &mut self,
        _: usize,
        _: &[Case],
        _: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError> {
        Err(FrontEndError::Internal("no Java target has an oracle".to_owned()))
    }

    fn align_with(&mut self, old: &mut dyn FrontEnd) {
        if let Some(old) = old.as_any().and_then(|old| old.downcast_mut::<JavaFrontEnd>()) {
            self.discovery.align_with(&mut old.discovery);
        }
    }

    fn as_any(&mut self) -> Option<&mut dyn Any> {
        Some(self)
    }

    fn set_test_folder(&mut self, folder: &Path) {
        self.replayer.set_test_folder(folder);
    }

    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError> {
        self.replayer.write_tests(&self.discovery.program, &self.discovery.bindings, suite, deadline)
    }
}
