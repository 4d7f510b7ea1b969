//! Runs cases on a JVM whose classes have probes.

mod classes;
mod events;
mod report;

use std::sync::Arc;
use std::time::{Duration, Instant};

use pathcomb_jvm_class::probe::{Outline, Prober};
use pathcomb_jvm_class::{ClassPath, Damage, Reader};
use pathcomb_jvm_follow::{Glance, follow};
use pathcomb_jvm_script::{Bindings, Script, Writer};
use pathcomb_model::{Case, FrontEndError, Limit, Outcome, Point, Program, SiteId, Trace, Traits, Watch};
use pathcomb_rules::Rules;
use pathcomb_sandbox::Effect;
use pathcomb_term::{Arena, Domain};

use self::classes::Classes;
pub(crate) use self::events::Occurrence;
use self::report::Report;
use crate::discover::Watching;
use crate::replay::appearance::{Appearance, WANTS_COMPARED};
use crate::{Environment, Jvm, JvmError};

/// How long one run may take, apart from loading and initialising classes.
const RUN_TIME: Duration = Duration::from_secs(2);
/// How long the JVM may be silent. Its own watchdog answers well before.
const SILENCE: Duration = Duration::from_secs(30);
/// How long after the deadline the JVM may take to say that it has stopped.
const GRACE: Duration = Duration::from_millis(400);

/// How many steps a run may take that only records calls.
const RECORDING_BUDGET: u64 = 50_000_000;

/// The first byte of a frame from the JVM that asks for a class.
const WANTS_CLASS: u8 = 0;
/// That of one which asks whether the calls so far have ended the run.
const WANTS_VERDICT: u8 = 3;

/// How Java is searched.
pub fn traits() -> Traits {
    Traits { alphabet: Domain::CodeUnit, doubts_declarations: false, pace: 8, ..Traits::default() }
}

/// The classes of one source file, loaded and initialised.
#[derive(Debug)]
pub struct Tracer {
    environment: Environment,
    classes: Classes,
    watching: Arc<Watching>,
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
        Tracer::start_with(environment, class_path, Prober::new(outline), Arc::default(), deadline)
    }

    pub(crate) fn start_with(
        environment: Environment,
        class_path: Arc<ClassPath>,
        prober: Prober,
        watching: Arc<Watching>,
        deadline: Option<Instant>,
    ) -> Result<Tracer, FrontEndError> {
        let prober = prober.watching(watching.watchlist.clone());
        let classes = Classes::new(class_path, prober, environment.jdk.release);
        let mut tracer = Tracer { environment, classes, watching, jvm: None, covered_on_load: Vec::new() };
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
        self.run_with(None, (program, bindings), cases, watch, deadline, None)
    }

    /// Only with an appearance can runs have endings. Without an arena to share, each trace gets a table of its terms.
    pub(crate) fn run_with(
        &mut self,
        appearance: Option<&Appearance>,
        (program, bindings): (&Program, &Bindings),
        cases: &[Case],
        watch: &Watch,
        deadline: Option<Instant>,
        mut shared: Option<&mut Arena>,
    ) -> Result<Vec<Trace>, FrontEndError> {
        let appearance = appearance.filter(|_| watch.ending);
        let scripts: Vec<_> = cases.iter().map(|case| Script::of(case, program, bindings).ok()).collect();
        let buildable: Vec<&Script> = scripts.iter().flatten().collect();
        let mut reports = self.run_scripts(&buildable, watch, appearance, deadline)?.into_iter();
        let mut traces = Vec::with_capacity(cases.len());
        for (case, script) in cases.iter().zip(&scripts) {
            let Some(script) = script else {
                traces.push(Trace { outcome: Outcome::Rejected, ..Trace::default() });
                continue;
            };
            let Some(mut report) = reports.next() else { break };
            let mut trace = report.interpret(case, script, program, bindings);
            let (prober, settings, evidence) =
                (self.classes.prober(), self.environment.settings, &mut report.evidence);
            let mut own = None;
            let needs_arena = watch.terms || !evidence.glances.is_empty();
            let mut arena = shared.as_deref_mut().or_else(|| needs_arena.then(|| own.insert(Arena::new())));
            if let Some(arena) = arena.as_deref_mut().filter(|_| watch.terms) {
                follow(script, evidence, prober, settings, watch.max_steps, &mut trace, arena);
            }
            if let (Some(left), Some(appearance)) = (&evidence.aftermath, appearance) {
                trace.ending = Some(appearance.ending(left, &script.outlook()));
            }
            if let Some(arena) = arena.filter(|_| !evidence.glances.is_empty()) {
                let occurrences = events::occurrences(&evidence.glances, self.rules(), prober);
                events::judge(&occurrences, self.rules(), &mut trace, arena);
            }
            if let Some(arena) = own.filter(|_| watch.terms) {
                trace.export(&arena);
            }
            traces.push(trace);
        }
        Ok(traces)
    }

    /// What the numbers in a log mean.
    pub fn prober(&self) -> &Prober {
        self.classes.prober()
    }

    /// The log of one run, which is not followed.
    pub fn log_of(&mut self, script: &Script) -> Result<Vec<u8>, FrontEndError> {
        let reports = self.run_scripts(&[script], &Watch { terms: true, ..Watch::default() }, None, None)?;
        Ok(reports.into_iter().flat_map(|report| report.evidence.log).collect())
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.watching.rules
    }

    /// The events of one run, for the caller to judge.
    pub(crate) fn record(
        &mut self,
        script: &Script,
        deadline: Option<Instant>,
    ) -> Result<Vec<Occurrence>, FrontEndError> {
        let watch = Watch { budget: RECORDING_BUDGET, ..Watch::default() };
        let report = self.run_scripts(&[script], &watch, None, deadline)?.pop().unwrap_or_default();
        Ok(events::occurrences(&report.evidence.glances, self.rules(), self.classes.prober()))
    }

    /// The answer to a frame from the JVM, unless that holds reports.
    fn reply(
        &mut self,
        reader: &mut Reader<'_>,
        appearance: Option<&Appearance>,
    ) -> Result<Option<Writer>, FrontEndError> {
        Ok(Some(match (reader.u8().map_err(garbled)?, appearance) {
            (WANTS_CLASS, _) => self.classes.serve(&reader.text().map_err(garbled)?.replace('.', "/"))?,
            (WANTS_COMPARED, Some(appearance)) => appearance.answer(reader).map_err(garbled)?,
            (WANTS_VERDICT, _) => {
                let glances = report::blob(reader).and_then(Glance::read_all).map_err(garbled)?;
                let occurrences = events::occurrences(&glances, self.rules(), self.classes.prober());
                Writer {
                    bytes: vec![events::last(&occurrences, self.rules(), &mut Arena::new()).is_some().into()],
                }
            }
            _ => return Ok(None),
        }))
    }

    /// Starts a JVM, and gives the trace of the classes' initialisation.
    fn launch(&mut self, deadline: Option<Instant>) -> Result<Trace, FrontEndError> {
        self.jvm = Some(Jvm::start(&self.environment, "pathcomb.Tracer")?);
        let mut message = Writer::default();
        self.classes.describe(&mut message);
        self.watching.describe(&mut message);
        let trace = match self.exchange(&message, None, deadline)? {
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
        appearance: Option<&Appearance>,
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
            .byte(appearance.is_some().into())
            .long(watch.budget.try_into().unwrap_or(i64::MAX));
        message.int(watch.sabotage.map_or(-1, |site| site.0.cast_signed()));
        message
            .long(RUN_TIME.as_millis() as i64)
            .long(left.map_or(i32::MAX.into(), |left| left.as_millis() as i64));
        message.count(scripts.len());
        for script in scripts {
            message.script(script);
            if appearance.is_some() {
                message.outlook(&script.outlook());
            }
        }
        let (answer, effect) = (self.exchange(&message, appearance, deadline)?, self.take_effect());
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
            reports.extend(self.run_scripts(&[script], watch, appearance, deadline)?);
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

    /// Sends a request, and answers questions until the reports come.
    fn exchange(
        &mut self,
        message: &Writer,
        appearance: Option<&Appearance>,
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
            if let Some(reply) = self.reply(&mut reader, appearance)? {
                sent = jvm.send(&reply.bytes);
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
