//! Runs cases on a JVM whose classes have probes.

mod classes;
mod report;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_class::{ClassPath, Damage, Reader};
use pathcomb_jvm_follow::follow;
use pathcomb_jvm_script::{Bindings, Script, Writer};
use pathcomb_model::{Case, FrontEndError, Limit, Outcome, Point, Program, SiteId, Trace, Traits, Watch};
use pathcomb_sandbox::Effect;
use pathcomb_term::Domain;

use self::classes::Classes;
use self::report::Report;
use crate::{Environment, Jvm, JvmError};

/// How long one run may take, apart from loading and initialising classes.
const RUN_TIME: Duration = Duration::from_secs(2);
/// How long the JVM may be silent. Its own watchdog answers well before.
const SILENCE: Duration = Duration::from_secs(30);
/// How long after the deadline the JVM may take to say that it has stopped.
const GRACE: Duration = Duration::from_millis(400);

/// The first byte of a frame from the JVM that asks for a class. Any other holds reports.
const WANTS_CLASS: u8 = 0;

/// How Java is searched.
pub fn traits() -> Traits {
    Traits { alphabet: Domain::CodeUnit, doubts_declarations: false, pace: 8, ..Traits::default() }
}

/// The classes of one source file, loaded and initialised.
#[derive(Debug)]
pub struct Tracer {
    environment: Environment,
    classes: Classes,
    /// None after a run has spoilt it.
    jvm: Option<Jvm>,
    covered_on_load: Vec<Point>,
}

impl Tracer {
    /// The outline's first class must initialise without failing.
    pub fn start(
        environment: Environment,
        class_path: Arc<ClassPath>,
        outline: Outline,
        deadline: Option<Instant>,
    ) -> Result<Tracer, FrontEndError> {
        let classes = Classes::new(class_path, outline, environment.jdk.release);
        let mut tracer = Tracer { environment, classes, jvm: None, covered_on_load: Vec::new() };
        let trace = tracer.launch(deadline)?;
        let trouble = match trace.outcome {
            Outcome::Returned => {
                let listed = tracer.classes.outline().sites.len();
                let points = trace.coverage.iter().map(|hit| hit.point);
                tracer.covered_on_load = points.filter(|point| point.site().index() < listed).collect();
                return Ok(tracer);
            }
            Outcome::Blocked { effect, .. } => effect,
            Outcome::Crashed { signal, .. } => format!("crashes the JVM ({signal})"),
            Outcome::Overran { limit: Limit::Memory, .. } => "runs out of memory".to_owned(),
            Outcome::Raised(failure) => format!("throws {}", failure.exception),
            _ => "does not finish in time".to_owned(),
        };
        let class = tracer.classes.outline().classes.first().map(|class| class.name.replace('/', "."));
        Err(FrontEndError::Setup(format!("cannot load {}: it {trouble}", class.unwrap_or_default())))
    }

    pub fn covered_on_load(&self) -> Vec<Point> {
        self.covered_on_load.clone()
    }

    /// As [`Executor::execute_all`](pathcomb_model::Executor::execute_all).
    pub fn run(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        cases: &[Case],
        watch: &Watch,
        deadline: Option<Instant>,
    ) -> Result<Vec<Trace>, FrontEndError> {
        let scripts: Vec<_> = cases.iter().map(|case| Script::of(case, program, bindings).ok()).collect();
        let buildable: Vec<&Script> = scripts.iter().flatten().collect();
        let mut reports = self.run_scripts(&buildable, watch, deadline)?.into_iter();
        let mut traces = Vec::with_capacity(cases.len());
        for (case, script) in cases.iter().zip(&scripts) {
            let Some(script) = script else {
                traces.push(Trace { outcome: Outcome::Rejected, ..Trace::default() });
                continue;
            };
            let Some(mut report) = reports.next() else { break };
            let mut trace = report.interpret(case, script, program, bindings);
            if watch.terms {
                let (prober, settings) = (self.classes.prober(), self.environment.settings);
                follow(script, &report.log, report.is_cut, prober, settings, watch.max_steps, &mut trace);
            }
            traces.push(trace);
        }
        Ok(traces)
    }

    /// Starts a JVM, and gives the trace of the classes' initialisation.
    fn launch(&mut self, deadline: Option<Instant>) -> Result<Trace, FrontEndError> {
        self.jvm = Some(Jvm::start(&self.environment, "pathcomb.Tracer")?);
        let mut message = Writer::default();
        self.classes.describe(&mut message);
        let trace = match self.exchange(&message, deadline)? {
            Ok(mut reports) => reports.pop().ok_or_else(|| garbled(Damage::new("it is empty")))?.trace,
            Err(error) => Report::of_silence(error).trace,
        };
        let effect = self.take_effect().filter(|_| trace.outcome == Outcome::Returned);
        Ok(effect.map_or(trace, |effect| Report::of(blocked(effect)).trace))
    }

    /// Runs at least the first script, if there is one.
    fn run_scripts(
        &mut self,
        scripts: &[&Script],
        watch: &Watch,
        deadline: Option<Instant>,
    ) -> Result<Vec<Report>, FrontEndError> {
        if scripts.is_empty() {
            return Ok(Vec::new());
        }
        if self.jvm.is_none() && self.launch(deadline)?.outcome != Outcome::Returned {
            self.jvm = None;
            return Ok(vec![Report::of_silence(JvmError::TimedOut)]);
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let mut message = Writer::default();
        message
            .byte(watch.terms.into())
            .byte(watch.digest.into())
            .long(watch.budget.try_into().unwrap_or(i64::MAX));
        message.int(watch.sabotage.map_or(-1, |site| site.0.cast_signed()));
        message
            .long(RUN_TIME.as_millis() as i64)
            .long(left.map_or(i32::MAX.into(), |left| left.as_millis() as i64));
        scripts.iter().fold(message.count(scripts.len()), |message, script| message.script(script));
        let (answer, effect) = (self.exchange(&message, deadline)?, self.take_effect());
        let suspects = match (answer, effect) {
            (Ok(reports), None) => return Ok(reports),
            (Err(JvmError::TimedOut), _) => return Ok(vec![Report::of_silence(JvmError::TimedOut)]),
            (Ok(mut reports), Some(effect)) if reports.len() == 1 => {
                reports[0].block(blocked(effect));
                return Ok(reports);
            }
            (Err(death), _) if scripts.len() == 1 => return Ok(vec![Report::of_silence(death)]),
            (Ok(reports), Some(_)) => reports.len(),
            (Err(_), _) => scripts.len(),
        };
        // Neither the sandbox nor a dead JVM says which run was to blame.
        let mut reports = Vec::new();
        for script in &scripts[..suspects] {
            reports.extend(self.run_scripts(&[script], watch, deadline)?);
            if self.jvm.is_none() {
                break;
            }
        }
        Ok(reports)
    }

    /// What the runs since the last call have attempted that a test must not.
    fn take_effect(&mut self) -> Option<String> {
        let jvm = self.jvm.as_ref()?;
        let effect = jvm.take_effects().iter().next().as_ref().map(Effect::to_string);
        // In a test the working folder is the user's project.
        let has_written = jvm.clear_folder();
        effect.or_else(|| has_written.then(|| "leaves a file behind".to_owned()))
    }

    /// Sends a request, and serves classes until the reports come.
    fn exchange(
        &mut self,
        message: &Writer,
        deadline: Option<Instant>,
    ) -> Result<Result<Vec<Report>, JvmError>, FrontEndError> {
        let Some(mut jvm) = self.jvm.take() else { return Ok(Err(JvmError::TimedOut)) };
        let mut sent = jvm.send(&message.bytes);
        loop {
            let patience = Instant::now() + SILENCE;
            let frame = match sent
                .and_then(|()| jvm.receive(Some(deadline.map_or(patience, |it| patience.min(it + GRACE)))))
            {
                Ok(frame) => frame,
                Err(error) => return Ok(Err(error)),
            };
            let mut reader = Reader::new(&frame);
            if reader.u8().map_err(garbled)? == WANTS_CLASS {
                let name = reader.text().map_err(garbled)?.replace('.', "/");
                sent = jvm.send(&self.classes.serve(&name)?.bytes);
                continue;
            }
            let (reports, is_spoilt) =
                Report::read_all(&mut reader, self.classes.outline()).map_err(garbled)?;
            self.jvm = (!is_spoilt).then_some(jvm);
            return Ok(Ok(reports));
        }
    }
}

fn blocked(effect: String) -> Outcome {
    Outcome::Blocked { site: SiteId::NONE, effect }
}

fn garbled(damage: Damage) -> FrontEndError {
    FrontEndError::Internal(format!("a message from the JVM is damaged: {damage}"))
}
