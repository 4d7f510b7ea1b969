//! From a suite to a file of tests that has been seen to pass.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_jvm_script::{Bindings, Expression, Script};
use pathcomb_model::{FrontEndError, Program, Suite, SuiteCase, TestFile, WrittenCase};

use super::compiler::Compiler;
use super::observe::Observation;
use super::runner::Runner;
use super::trial::Trial;
use super::views::Views;
use super::{Replayer, at_least};
use crate::discover::INPUT_CLASSES;
use crate::project;
use crate::testfile::{Draft, SIGNATURE, Sheet};

/// What the first replay of the cases gets, however late it is.
const LEAST_TIME: Duration = Duration::from_secs(3);
/// How long a busy machine may take past the deadline, rather than lose all the tests.
const OVERTIME: Duration = Duration::from_secs(15);

impl Replayer {
    /// See [`FrontEnd::write_tests`](pathcomb_model::FrontEnd::write_tests).
    pub fn write_tests(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        suite: &Suite,
        deadline: Option<Instant>,
    ) -> Result<TestFile, FrontEndError> {
        let (subject, compiler) = (self.subject().to_owned(), self.compiler.take());
        let usual = format!("{subject}Test");
        let class =
            if self.is_taken(&usual, &program.file) { format!("{subject}PathcombTest") } else { usual };
        // The folder of the package is in the name, so it is never ambiguous.
        let name = format!("{class}.java");
        let mut file = TestFile { qualified_name: name.clone(), name, ..TestFile::default() };
        if suite.cases.is_empty() && suite.bugs.is_empty() {
            return Ok(file);
        }
        let compiler =
            compiler.map_or_else(|| Compiler::start(&self.environment, &self.library.class_path), Ok)?;
        let views = Views::new(&self.library);
        let mut runner = Runner::new(&self.environment, &self.library.class_path, Some(&views));
        let now = Instant::now();
        let third = deadline.map(|end| now + end.saturating_duration_since(now) / 3);
        let last_moment = deadline.map(|end| end.max(now) + OVERTIME);

        let script_of = |case: &SuiteCase| self.script_of(case, program, bindings);
        let scripts: Vec<_> = suite.cases.iter().map(script_of).collect();
        let buildable =
            scripts.iter().zip(&suite.cases).filter_map(|(it, case)| Some((it.clone().ok()?, &case.outcome)));
        let deadlines = [at_least(third, LEAST_TIME), last_moment];
        let mut observations = self.observe(&mut runner, buildable.collect(), deadlines)?.into_iter();
        let line_of = |case: &SuiteCase| program.targets.get(case.target).map_or(0, |target| target.line);
        let mut drafts: Vec<Result<Draft, String>> = Vec::new();
        for (script, case) in scripts.into_iter().zip(&suite.cases) {
            let observation = script.and_then(|_| observations.next().unwrap_or_else(|| Err(String::new())));
            drafts.push(observation.map(|observation| Draft::new(observation, line_of(case), None)));
        }
        for (case, finding) in &suite.bugs {
            let observation = script_of(case).map(|script| Observation { script, ..Observation::default() });
            drafts.push(observation.map(|it| Draft::new(it, line_of(case), Some(finding.clone()))));
        }

        let source = project::source_text(program.file.as_ref()).unwrap_or_default();
        let licence = project::text::licence(&source);
        let sheet =
            Sheet { library: &self.library, views: &views, class: &class, licence, resets_statics: true };
        let mut trial = Trial { sheet, drafts, compiler, runner, deadline, last_moment };
        let written = trial.settle()?;
        let fate = |(at, draft): (usize, Result<Draft, String>)| match (draft, written.name_of(at)) {
            (Ok(draft), Some(name)) if draft.bug.is_some() => WrittenCase::Listed(name.to_owned()),
            (Ok(_), Some(name)) => WrittenCase::Runs(name.to_owned()),
            (draft, _) => WrittenCase::Dropped(draft.err().unwrap_or_default()),
        };
        file.cases = trial.drafts.into_iter().enumerate().map(fate).collect();
        file.bugs = file.cases.split_off(suite.cases.len());
        Ok(TestFile { text: written.text, ..file })
    }

    fn script_of(&self, case: &SuiteCase, program: &Program, bindings: &Bindings) -> Result<Script, String> {
        let script = Script::of(&case.case, program, bindings).map_err(|cause| cause.to_string())?;
        let [symbolic, verifier] = INPUT_CLASSES;
        let supplies = script.statements.iter().any(|it| matches!(it.expression, Expression::Supply(_)));
        if supplies && self.library.mentioned.contains(verifier) {
            Err("a test cannot choose what Verifier gives".to_owned())
        } else if supplies && self.library.class_path.origin(symbolic).is_none() {
            Err("the project has no copy of pathcomb.Symbolic".to_owned())
        } else {
            Ok(script)
        }
    }

    /// Whether the user has a class of this name. The caller minds the files that we have written to the folder for tests.
    fn is_taken(&self, class: &str, source: &str) -> bool {
        let file = format!("{class}.java");
        let source = std::path::absolute(source).unwrap_or_default();
        let beside = Path::new(&file).file_name().map(|name| source.with_file_name(name));
        let in_project =
            source.ancestors().filter(|it| it.ends_with("src")).map(|it| it.join("test/java").join(&file));
        let ours = self.test_folder.as_ref().and_then(|folder| folder.join(&file).canonicalize().ok());
        let mut others = beside.into_iter().chain(in_project).filter_map(|path| path.canonicalize().ok());
        let is_users = |path: &Path| !project::source_text(path).is_ok_and(|text| text.contains(SIGNATURE));
        others.any(|path| Some(path) != ours)
            || ours.as_deref().is_some_and(is_users)
            || ours.is_none() && self.library.class_path.origin(class).is_some()
    }
}
