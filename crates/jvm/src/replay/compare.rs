//! Says what cases do without probes, so that two versions can be compared.

use std::time::{Duration, Instant};

use pathcomb_jvm_script::{Bindings, Script};
use pathcomb_model::{Case, FrontEndError, Observation, Program, Reproducer};

use super::protocol::{Answer, Ending, Job, Stage};
use super::runner::Runner;
use super::{Replayer, at_least};
use crate::testfile;

/// The surroundings in which a case must do the same. All of these have assertions enabled.
const VARIANTS: [usize; 4] = [0, 2, 0, 2];
const LEAST_TIME: Duration = Duration::from_secs(5);

impl Replayer {
    /// See [`FrontEnd::observe`](pathcomb_model::FrontEnd::observe). The reproducers lack their class path.
    pub fn observe_endings(
        &self,
        program: &Program,
        bindings: &Bindings,
        cases: &[Case],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        let classes = self.own_classes();
        let mut runner = Runner::new(&self.environment, &self.library.class_path, None);
        runner.appearance = Some(&self.appearance);
        let deadline = at_least(deadline, LEAST_TIME);
        let observe = |case: &Case| {
            let Ok(script) = Script::of(case, program, bindings) else { return Ok(None) };
            let mut steady = None;
            for variant in VARIANTS {
                let stage = Stage { variant, classes: &classes, ..Stage::default() };
                let answer = runner.run(stage, &[Job::Look(&script)], deadline)?.pop().unwrap_or_default();
                let observation = self.observation(&script, &answer);
                if observation.is_none() || steady.is_some() && steady != observation {
                    return Ok(None);
                }
                steady = observation;
            }
            Ok(steady)
        };
        cases.iter().map(observe).collect()
    }

    fn observation(&self, script: &Script, answer: &Answer) -> Option<Observation> {
        let (appearance, outlook) = (&self.appearance, script.outlook());
        let left = answer.aftermath.as_ref()?;
        let outcome = match &answer.ending {
            Ending::Returned if script.statements.get(outlook.result.0)?.ty.is_none() => "returns".to_owned(),
            Ending::Returned => format!("returns {}", appearance.brief(&left.result)),
            Ending::Threw(thrown) => format!("throws {}", thrown.simple_name()),
            _ => return None,
        };
        let state =
            if answer.completed < outlook.start { Vec::new() } else { appearance.state(left, &outlook) };
        let code = testfile::reproducer(&self.library, script);
        let reproducer = Reproducer { language: "java".into(), code, ..Reproducer::default() };
        Some(Observation { outcome, state, reproducer })
    }
}
