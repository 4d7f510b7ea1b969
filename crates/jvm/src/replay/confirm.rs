//! Shows failures again on the ordinary program.

use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_jvm_class::ClassPath;
use pathcomb_jvm_script::{Bindings, Script};
use pathcomb_model::{
    Finding, FindingKind, Frame, FrontEndError, Outcome, Program, Replayed, Reproducer, SourceFile, Suspect,
};

use super::compiler::Compiler;
use super::protocol::{Ending, Job, StackFrame, Stage, Thrown};
use super::runner::Runner;
use super::{Replayer, at_least, source_line};
use crate::{Environment, testfile};

/// A call that has had this much processor time is taken not to end.
const ENDLESS: Duration = Duration::from_secs(1);
const LEAST_TIME: Duration = Duration::from_secs(3);
const MAX_FRAMES: usize = 12;
const NEVER_ENDS: &str = "the call does not end";
const STACK_OVERFLOW: &str = "java/lang/StackOverflowError";
const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";

/// A replay that ended in a way that can be a finding.
struct Failure<'a> {
    kind: FindingKind,
    message: String,
    stack: &'a [StackFrame],
    /// Whether it is chance where in a loop or a recursion it was stopped.
    is_endless: bool,
}

impl Failure<'_> {
    fn of(ending: &Ending) -> Option<Failure<'_>> {
        let hang =
            |message: String, stack| Failure { kind: FindingKind::Hang, message, stack, is_endless: true };
        Some(match ending {
            Ending::Overran(stack) => hang(NEVER_ENDS.to_owned(), stack),
            Ending::Threw(Thrown { class, stack, .. }) if class == OUT_OF_MEMORY => {
                hang(format!("{NEVER_ENDS} until the memory is exhausted"), stack)
            }
            Ending::Threw(thrown) => Failure {
                kind: thrown.kind,
                message: thrown.headline(),
                stack: &thrown.stack,
                is_endless: thrown.class == STACK_OVERFLOW,
            },
            Ending::Died(status) => {
                let signal = status.split_once('(')?.1.split(')').next()?;
                Failure { kind: FindingKind::Crash, message: dies_of(signal), stack: &[], is_endless: false }
            }
            _ => return None,
        })
    }
}

/// A failure in another file of the project stands there, so it is reported once, and not once for each caller.
fn move_to_operation(finding: &mut Finding) {
    let is_source = |frame: &&Frame| frame.line > 0 && Path::new(&frame.file).is_file();
    let innermost = finding.stack.iter().find(is_source).filter(|frame| frame.file != finding.file);
    if let Some(Frame { file, line, .. }) = innermost.cloned() {
        (finding.source, finding.line) = (source_line(&file, line), line);
        let explored = std::mem::replace(&mut finding.file, file);
        finding.reproducer.sources.push(SourceFile { file: explored, ..SourceFile::default() });
    }
}

fn dies_of(signal: &str) -> String {
    format!("the JVM dies of {signal}")
}

impl Replayer {
    /// See [`FrontEnd::confirm`](pathcomb_model::FrontEnd::confirm). The reproducers lack their class path, and
    /// broken rules are left to [`Replayer::confirm_breach`].
    pub fn confirm(
        &mut self,
        program: &Program,
        bindings: &Bindings,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        let mut runner = Runner::new(&self.environment, &self.library.class_path, None);
        runner.limit = ENDLESS;
        let (deadline, classes) = (at_least(deadline, LEAST_TIME), self.own_classes());
        let mut findings = vec![None; suspects.len()];
        // A hang takes long, and costs a JVM.
        let mut order: Vec<usize> =
            (0..suspects.len()).filter(|&at| suspects[at].kind != FindingKind::Rule).collect();
        order.sort_by_key(|&at| suspects[at].kind == FindingKind::Hang);
        for at in order {
            let suspect = &suspects[at];
            let Ok(mut script) = Script::of(&suspect.case, program, bindings) else { continue };
            // Each has classes of its own, as its reproducer will.
            let job = Job::Script { script: &script, roots: &[], statics: None };
            let stage = Stage { classes: &classes, ..Stage::default() };
            let answer = runner.run(stage, &[job], deadline)?.pop().unwrap_or_default();
            let Some((failure, confirmed)) = self.judge(suspect, &answer.ending) else { continue };
            if confirmed && matches!(answer.ending, Ending::Threw(_)) {
                script.statements.truncate(answer.completed + 1);
            }
            let code = testfile::reproducer(&self.library, &script);
            let mut finding = Finding {
                details: Default::default(),
                kind: failure.kind,
                file: program.file.clone(),
                line: suspect.line,
                target: program.targets.get(suspect.target).map(|it| it.name.clone()).unwrap_or_default(),
                stack: self.frames(&program.file, &failure, suspect.line),
                message: failure.message,
                confirmed,
                source: source_line(&program.file, suspect.line),
                allocated: Vec::new(),
                freed: Vec::new(),
                reproducer: Reproducer { language: "java".into(), code, ..Reproducer::default() },
            };
            if !failure.is_endless {
                move_to_operation(&mut finding);
            }
            findings[at] = Some(finding);
        }
        Ok(findings)
    }

    /// The failure to report, and whether the replay showed it. None if the suspect is no bug.
    fn judge<'a>(&self, suspect: &Suspect, ending: &'a Ending) -> Option<(Failure<'a>, bool)> {
        let is_hang = suspect.kind == FindingKind::Hang;
        let is_same = |failure: &Failure<'_>| {
            let innermost = failure.stack.iter().find(|frame| self.library.is_own(&frame.class));
            // Without debugging information, or once a JVM has left a trace out, there is no line.
            let is_here = innermost.is_none_or(|frame| frame.line == suspect.line || frame.line == 0);
            if is_hang { failure.is_endless } else { failure.kind == suspect.kind && is_here }
        };
        if let Some(failure) = Failure::of(ending).filter(is_same) {
            return Some((failure, true));
        }
        let message = match &suspect.outcome {
            Outcome::Raised(failure) => failure.exception.clone(),
            Outcome::Crashed { signal, .. } => dies_of(signal),
            _ if *ending == Ending::NotRun => NEVER_ENDS.to_owned(),
            _ => return None,
        };
        Some((Failure { kind: suspect.kind, message, stack: &[], is_endless: is_hang }, false))
    }

    fn frames(&self, file: &str, failure: &Failure<'_>, line: u32) -> Vec<Frame> {
        // Where a sample or the end of the stack fell would differ from run to run.
        let start = match failure.is_endless {
            true => failure.stack.iter().rposition(|it| self.library.is_own(&it.class) && it.line == line),
            false => Some(0),
        };
        let is_whole = !failure.is_endless || failure.kind == FindingKind::Hang;
        let stack = start.filter(|_| is_whole).map_or(&[][..], |start| &failure.stack[start..]);
        let frame = |frame: &StackFrame| {
            let (package, class) = frame.class.rsplit_once('/').unwrap_or(("", &frame.class));
            let file = if self.library.is_own(&frame.class) {
                file.to_owned()
            } else {
                let bare = || Path::new(package).join(&frame.file).display().to_string();
                self.source_of(file, &frame.class).unwrap_or_else(bare)
            };
            Frame {
                function: format!("{}.{}", class.replace('$', "."), frame.method),
                file,
                line: frame.line,
            }
        };
        stack.iter().take(MAX_FRAMES).map(frame).collect()
    }
}

/// Compiles and runs a finding's reproducer.
pub fn replay(
    environment: &Environment,
    class_path: &ClassPath,
    finding: &Finding,
) -> Result<Replayed, FrontEndError> {
    let refusal = |reason: &str| {
        FrontEndError::Setup(format!("the finding at {}:{} {reason}", finding.file, finding.line))
    };
    if finding.reproducer.code.is_empty() {
        return Err(refusal("has no code to run"));
    }
    let program = testfile::Runnable::of(&finding.reproducer.code);
    let environment = &environment.fit(class_path, [&*finding.reproducer.code].into_iter());
    let mut compiler = Compiler::start(environment, class_path)?;
    compiler.submit(&program.text);
    let compilation = compiler.collect(None)?.ok_or_else(|| refusal("was not compiled in time"))?;
    if let Some((_, error)) = compilation.errors.first() {
        return Err(refusal(&format!("has code that no longer compiles: {error}")));
    }
    let mut runner = Runner::new(environment, class_path, None);
    runner.limit = if finding.kind == FindingKind::Hang { 2 * ENDLESS } else { 10 * ENDLESS };
    let job = Job::Test { class: &program.class, methods: vec![testfile::Runnable::METHOD] };
    let stage = Stage { compiled: &compilation.classes, ..Stage::default() };
    let ending = runner.run(stage, &[job], None)?.pop().unwrap_or_default().ending;
    let Some(failure) = Failure::of(&ending) else {
        return Ok(Replayed { reproduced: false, observed: format!("the call {}", ending.phrase()) });
    };
    let name = Path::new(&finding.file).file_stem();
    let is_in_file = |frame: &&StackFrame| Path::new(&frame.file).file_stem() == name;
    let line = failure.stack.iter().find(is_in_file).map(|frame| frame.line);
    let elsewhere = line.filter(|&line| line != finding.line && line != 0 && !failure.is_endless);
    let exception = |message: &str| message.split(':').next().map(str::to_owned);
    let is_alike =
        failure.kind == FindingKind::Hang || exception(&failure.message) == exception(&finding.message);
    Ok(Replayed {
        reproduced: failure.kind == finding.kind && is_alike && elsewhere.is_none(),
        observed: failure.message + &elsewhere.map(|line| format!(" (line {line})")).unwrap_or_default(),
    })
}
