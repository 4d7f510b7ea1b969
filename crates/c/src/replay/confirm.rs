//! Shows the interpreter's faults again on the ordinary program.
//!
//! The suspects that the same sanitizers see share one program, which has a function for each.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pathcomb_c_code::FunctionId;
use pathcomb_c_machine::Transcript;
use pathcomb_model::{Finding, FindingKind, Frame, FrontEndError, Outcome, SiteId, Suspect};

use super::verdict::{ENDLESS, PATIENCE, Trial, Verdict, add_leak_finder};
use super::{BuildError, Detector, Native, in_parallel, provoke, runtime_advice, source_line};
use crate::CFrontEnd;
use crate::plan::Script;
use crate::rules::breach;
use crate::source::{Amendments, Document, Interception, entry, indented};

/// The instructions that a suspected hang gets, to say what it takes from its surroundings.
const HANG_BUDGET: u64 = 3_000_000;
/// The processor time that a loop gets whose state is known to repeat.
const PROVEN_ENDLESS: Duration = Duration::from_millis(100);
/// A finding counts only once it is confirmed, so this much is spent even past the deadline.
const LEAST_TIME: Duration = Duration::from_secs(3);
/// How often a build is mended and tried again.
const MAX_BUILDS: usize = 5;

struct Candidate<'a> {
    finding: Finding,
    script: Option<Script<'a>>,
    transcript: Transcript,
    /// Whether the interpreter only ran out of patience.
    is_overrun: bool,
    /// What its reproducer is built with.
    detector: Detector,
    amendments: Amendments,
    verdict: Verdict,
}

/// Candidates that are built together.
struct Batch<'a> {
    detector: Detector,
    document: Document<'a>,
    members: Vec<Member>,
}

struct Member {
    index: usize,
    finding: Finding,
    patience: Duration,
    /// The body of its function.
    statements: Vec<String>,
}

enum Tried {
    Ran(Vec<Verdict>, Amendments),
    Unbuilt(BuildError, Amendments),
}

/// See [`FrontEnd::confirm`](pathcomb_model::FrontEnd::confirm).
pub fn confirm(
    front_end: &mut CFrontEnd,
    suspects: &[Suspect],
    deadline: Option<Instant>,
) -> Result<Vec<Option<Finding>>, FrontEndError> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let is_certain = |suspect: &Suspect| !matches!(suspect.outcome, Outcome::Overran { .. });
    let least = if suspects.iter().any(is_certain) { LEAST_TIME } else { LEAST_TIME / 2 };
    let deadline = deadline.map(|end| end.max(Instant::now() + least));
    let mut candidates: Vec<Candidate<'_>> =
        suspects.iter().map(|suspect| Candidate::new(front_end, suspect)).collect();
    let native = Native::of(front_end)?;
    for Candidate { finding, script, transcript, .. } in &mut candidates {
        if let Some(script) = script {
            finding.reproducer = native.input(script, transcript, front_end.plan.is_program);
        }
    }
    let is_memory = |index: &usize| suspects[*index].kind == FindingKind::Uninitialized;
    let (rules, rest): (Vec<usize>, Vec<usize>) =
        (0..suspects.len()).partition(|&index| suspects[index].kind == FindingKind::Rule);
    let (memory, others): (Vec<usize>, Vec<usize>) = rest.into_iter().partition(is_memory);
    let locating = |members: Vec<usize>| {
        let detectors = members.iter().map(|&index| candidates[index].locating(&native));
        (detectors.fold(Detector::default(), Detector::join), members)
    };
    let mut round = vec![locating(others), locating(memory)];
    // The wrappers in a program are those of one finding.
    round.extend(rules.into_iter().map(|index| locating(vec![index])));
    while !round.is_empty() {
        round = try_round(&native, &mut candidates, round, deadline)?;
    }
    Ok(candidates.into_iter().map(|candidate| candidate.finish(&native)).collect())
}

/// Builds and runs groups of candidates, and gives the groups that deserve another try.
fn try_round(
    native: &Native<'_>,
    candidates: &mut [Candidate<'_>],
    groups: Vec<(Detector, Vec<usize>)>,
    deadline: Option<Instant>,
) -> Result<Vec<(Detector, Vec<usize>)>, FrontEndError> {
    let batches =
        groups.into_iter().map(|(detector, indices)| Batch::new(native, detector, &indices, candidates));
    let batches: Vec<Batch<'_>> = batches.filter(|batch| !batch.members.is_empty()).collect();
    let mut again = Vec::new();
    for (batch, tried) in batches.iter().zip(in_parallel(&batches, |batch| batch.run(native, deadline))) {
        let indices: Vec<usize> = batch.members.iter().map(|member| member.index).collect();
        let (verdicts, amendments) = match tried? {
            Tried::Ran(verdicts, amendments) => (verdicts, amendments),
            Tried::Unbuilt(error, amendments) => {
                if error.lacks_runtime() && !batch.detector.is_plain() {
                    indices.iter().for_each(|&index| candidates[index].detector = Detector::default());
                    again.push((Detector::default(), indices.clone()));
                } else if matches!(error, BuildError::Compile(_)) && indices.len() > 1 {
                    again.extend(
                        indices
                            .chunks(indices.len().div_ceil(2))
                            .map(|half| (batch.detector.clone(), half.to_vec())),
                    );
                }
                let verdict = match error {
                    BuildError::Late => Verdict::not("the time ran out"),
                    _ => Verdict::not(format!("its reproducer does not build ({})", error.summary())),
                };
                (vec![verdict; indices.len()], amendments)
            }
        };
        let lazy = batch.detector.clone().lazy();
        let mut waiting = Vec::new();
        for (&index, verdict) in indices.iter().zip(verdicts) {
            let candidate = &mut candidates[index];
            if candidate.finding.kind == FindingKind::Uninitialized && !batch.detector.is_plain() {
                if batch.detector == lazy && verdict.is_shown {
                    candidate.detector = lazy.clone();
                } else if batch.detector != lazy && !verdict.is_shown && again.is_empty() {
                    waiting.push(index);
                }
            }
            (candidate.verdict, candidate.amendments) = (verdict, amendments.clone());
        }
        again.extend((!waiting.is_empty()).then_some((lazy, waiting)));
    }
    Ok(again)
}

impl<'a> Candidate<'a> {
    fn new(front_end: &mut CFrontEnd, suspect: &'a Suspect) -> Candidate<'a> {
        let transcript = match suspect.kind {
            FindingKind::Hang => front_end.runner.rehearse_within(&suspect.case, HANG_BUDGET).transcript,
            _ => front_end.runner.rehearse(&suspect.case).transcript,
        };
        let CFrontEnd { settings, project, program, plan, watching, .. } = &*front_end;
        let frames = |stack: &[(FunctionId, SiteId)]| {
            let frame = |&(function, site): &(FunctionId, SiteId)| {
                let (file, line) = program.place(site)?;
                let function = project.code.function(function).name.clone();
                Some(Frame { function, file: program.file_name(file).to_owned(), line })
            };
            stack.iter().filter_map(frame).collect()
        };
        let mut finding = Finding {
            details: Default::default(),
            kind: suspect.kind,
            file: suspect.file.clone(),
            line: suspect.line,
            target: program.targets[suspect.target].name.clone(),
            message: match &suspect.outcome {
                Outcome::Raised(failure) => failure.exception.clone(),
                Outcome::Crashed { signal, .. } => format!("the process dies of {signal}"),
                _ => "the call does not end".to_owned(),
            },
            confirmed: false,
            source: source_line(Path::new(&suspect.file), suspect.line),
            stack: Vec::new(),
            allocated: Vec::new(),
            freed: Vec::new(),
            reproducer: Default::default(),
        };
        let fault = transcript.fault.as_ref().filter(|fault| fault.kind == suspect.kind);
        if let Some(fault) = fault {
            finding.message.clone_from(&fault.message);
            (finding.stack, finding.allocated, finding.freed) =
                (frames(&fault.stack), frames(&fault.allocated), frames(&fault.freed));
        }
        if let Some(breach) =
            breach(&project.code, watching, &transcript).filter(|_| suspect.kind == FindingKind::Rule)
        {
            (finding.message, finding.details.rule) = (breach.message, Some(breach.rule));
        }
        Candidate {
            finding,
            script: plan.script(&project.code, &suspect.case),
            is_overrun: fault.is_none() && matches!(suspect.outcome, Outcome::Overran { .. }),
            transcript,
            detector: Detector::showing(suspect.kind, settings.checks),
            amendments: Amendments::default(),
            verdict: Verdict::not("its input cannot be written in C"),
        }
    }

    fn locating(&self, native: &Native<'_>) -> Detector {
        // Recursion without end is an overrun to the interpreter, and a crash to the processor.
        Detector::locating(
            if self.is_overrun { FindingKind::Crash } else { self.finding.kind },
            native.settings.checks,
        )
    }

    fn finish(mut self, native: &Native<'_>) -> Option<Finding> {
        let (finding, checks) = (&mut self.finding, native.settings.checks);
        if self.is_overrun && self.verdict.has_overflown {
            (finding.kind, finding.message) = (FindingKind::Crash, "overflows the stack".to_owned());
            (self.detector, self.verdict.is_shown) = (Detector::showing(FindingKind::Crash, checks), true);
        } else if self.is_overrun && !self.verdict.is_shown
            || finding.kind == FindingKind::Rule && finding.details.rule.is_none()
        {
            return None;
        }
        if let Some(script) = &self.script {
            let title = format!("{}:{}: {}: {}", finding.file, finding.line, finding.kind, finding.message);
            native.complete(
                &mut finding.reproducer,
                (finding.kind, &title),
                script,
                &self.transcript,
                &self.detector,
                &self.amendments,
            );
        }
        finding.confirmed = self.verdict.is_shown;
        if !finding.confirmed {
            let doubt = if self.detector != Detector::showing(finding.kind, checks)
                && self.detector.is_plain()
            {
                runtime_advice(native.settings)
            } else if finding.kind == FindingKind::OutOfBounds && finding.message.contains("an array in ") {
                "no sanitizer sees an access that stays within its struct".to_owned()
            } else {
                format!("in the replay, {}", self.verdict.observed)
            };
            finding.message = format!("{}; not confirmed: {doubt}", finding.message);
        }
        Some(self.finding)
    }
}

impl<'a> Batch<'a> {
    fn new(
        native: &'a Native<'_>,
        detector: Detector,
        indices: &[usize],
        candidates: &[Candidate<'_>],
    ) -> Batch<'a> {
        let mut document = native.document(Interception::Linker);
        let member = |&index: &usize| {
            let Candidate { finding, script, transcript, is_overrun, .. } = &candidates[index];
            let statements =
                provoke(&mut document, script.as_ref()?, transcript, finding.kind, native.files(transcript))?;
            let patience = match finding.kind {
                FindingKind::Hang if *is_overrun => ENDLESS,
                FindingKind::Hang => PROVEN_ENDLESS,
                _ => PATIENCE,
            };
            Some(Member { index, finding: finding.clone(), patience, statements })
        };
        let members = indices.iter().filter_map(member).collect();
        Batch { detector, document, members }
    }

    fn run(&self, native: &Native<'_>, deadline: Option<Instant>) -> Result<Tried, FrontEndError> {
        let Native { settings, workshop, .. } = native;
        let has_leaks = self.members.iter().any(|member| member.finding.kind == FindingKind::Leak);
        let bodies =
            Vec::from_iter(self.members.iter().map(|member| (member.index, member.statements.clone())));
        let (program, amendments) =
            match native.build_cases(&self.document, &bodies, &self.detector, has_leaks, deadline)? {
                (Ok(program), amendments) => (program, amendments),
                (Err(error), amendments) => return Ok(Tried::Unbuilt(error, amendments)),
            };
        let verdicts = in_parallel(&self.members, |member| {
            let trial = Trial {
                finding: &member.finding,
                program: &program,
                arguments: vec![member.index.to_string()],
                is_sanitized: !self.detector.is_plain(),
                knows_line: true,
                patience: member.patience,
                deadline,
            };
            trial.run(settings, workshop)
        });
        Ok(Tried::Ran(verdicts.into_iter().collect::<Result<_, _>>()?, amendments))
    }
}

impl Native<'_> {
    /// Builds a program that runs the statements whose number is its argument.
    pub fn build_cases(
        &self,
        document: &Document<'_>,
        bodies: &[(usize, Vec<String>)],
        detector: &Detector,
        has_leaks: bool,
        deadline: Option<Instant>,
    ) -> Result<(Result<PathBuf, BuildError>, Amendments), FrontEndError> {
        let (Native { settings, workshop, .. }, prelude) = (self, self.prelude());
        let (mut text, mut choices) = (String::new(), Vec::new());
        for (index, statements) in bodies {
            let name = self.vocabulary.free(&format!("pathcomb_case_{index}"));
            let body: String = statements.iter().map(|statement| indented(statement)).collect();
            text += &format!("static void {name}(void) {{\n{body}}}\n");
            choices.push(format!("if (__builtin_strcmp(pathcomb_words[1], \"{index}\") == 0) {name}();"));
        }
        choices.push("return 0;".to_owned());
        text += &entry(document, &prelude, "int pathcomb_count, char **pathcomb_words", &choices);
        let (mut amendments, mut builds) = (Amendments::default(), 0);
        loop {
            let rendered = document.render("", &prelude, &amendments, &text);
            let file = workshop.write(&workshop.fresh(".c"), rendered.text.as_bytes())?;
            let link_flags = [rendered.link_flags, amendments.link_flags()].concat();
            let mut parts = self.parts(file, &detector.flags(true), link_flags);
            parts.sources.iter_mut().for_each(|source| source.flags.extend(workshop.own_flags()));
            if has_leaks && !detector.is_plain() {
                add_leak_finder(&mut parts, workshop)?;
            }
            builds += 1;
            match workshop.build(settings.clang.path(), &parts, deadline) {
                Err(error) if builds < MAX_BUILDS && self.learn(&mut amendments, &error) => {}
                built => return Ok((built, amendments)),
            }
        }
    }
}
