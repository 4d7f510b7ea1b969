//! Shows failures again on the ordinary program.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pathcomb_model::{
    Details, Finding, FindingKind, Frame, FrontEndError, Outcome, Program, Replayed, Reproducer, Suspect,
};
use pathcomb_rules::Rules;

use super::pool::{self, Server};
use super::protocol::{Answer, Drive, Job, Limits, Probe, ProbeStep, Raised, RaisedBy, Report, Source};
use super::steady::Context;
use super::{Budget, Replayer};
use crate::Environment;
use crate::locate::Module;
use crate::source::{Names, Script, Style};
use crate::testfile::{self, Placement};

/// A call that has run this many seconds is taken not to end.
const ENDLESS: f64 = 0.5;
const HANGS_AT_ONCE: usize = 8;
const NEVER_ENDS: &str = "the call does not end";

fn limits(budget: Budget, for_hangs: bool) -> Limits {
    // With less time, no hang could be told from a slow call.
    let least = Duration::from_secs_f64(if for_hangs { ENDLESS * 1.2 } else { 0.0 });
    let budget = Budget::new(Some(budget.0), least);
    let usual = Limits { isolate: true, ..budget.limits() };
    // On a busy machine the wall clock may run out long before the processor time.
    let hangs =
        Limits { cpu: ENDLESS, wall: ENDLESS * 20.0, memory: 256 << 20, width: HANGS_AT_ONCE, ..usual };
    if for_hangs { hangs } else { usual }
}

/// How a replay ended.
enum Ending {
    Failed {
        kind: FindingKind,
        line: Option<u32>,
        message: String,
        is_recursion: bool,
        is_contract: bool,
    },
    /// In a way that is no finding.
    Otherwise(String),
    Unknown,
}

impl Ending {
    fn of(answer: Option<&Answer>, expects_hang: bool) -> Ending {
        let failed = |kind, message: &str| Ending::Failed {
            kind,
            line: None,
            message: message.into(),
            is_recursion: false,
            is_contract: false,
        };
        match answer {
            Some(Answer::Stopped(stopped)) => match &stopped.cause {
                Some(cause) => failed(FindingKind::Crash, &format!("the process dies of {cause}")),
                None if stopped.seconds >= ENDLESS => failed(FindingKind::Hang, NEVER_ENDS),
                None => Ending::Unknown,
            },
            Some(Answer::Report(Report::Observed(seen))) => match (&seen.effect, &seen.failure) {
                (Some(effect), _) => Ending::Otherwise(format!("the call {effect}")),
                (_, None) => Ending::Otherwise("the call returns".into()),
                (_, Some(raised)) if raised.name == "MemoryError" && expects_hang => {
                    failed(FindingKind::Hang, NEVER_ENDS)
                }
                (_, Some(raised)) if matches!(raised.cause, RaisedBy::Deliberate | RaisedBy::Rejected) => {
                    Ending::Otherwise(raised.headline())
                }
                (_, Some(raised)) => Ending::Failed {
                    kind: raised.kind,
                    line: raised.line,
                    message: raised.headline(),
                    is_recursion: raised.cause == RaisedBy::Recursion,
                    is_contract: raised.contract.is_some(),
                },
            },
            _ => Ending::Unknown,
        }
    }
}

/// The drives that a script had come to when it ended.
pub(super) fn drives(answer: Option<&Answer>) -> Vec<Drive> {
    match answer {
        Some(Answer::Report(Report::Observed(seen))) => seen.drives.clone(),
        Some(Answer::Stopped(stopped)) => (stopped.note.iter().flat_map(|note| note.split(' ')))
            .map(|word| serde_json::from_value(word.into()).unwrap_or_default())
            .collect(),
        _ => Vec::new(),
    }
}

/// The kind, line, message and confirmation of a finding.
type Verdict = (FindingKind, u32, String, bool);

/// None if the suspect is no bug.
fn judge(suspect: &Suspect, ending: Ending) -> Option<Verdict> {
    let (expected, is_hang) = match &suspect.outcome {
        Outcome::Raised(failure) => (failure.exception.clone(), suspect.kind == FindingKind::Hang),
        Outcome::Crashed { signal, .. } => (format!("the process dies of {signal}"), false),
        _ => (NEVER_ENDS.to_owned(), true),
    };
    match ending {
        Ending::Failed { kind, line, message, is_recursion: true, .. }
            if is_hang || expected == "RecursionError" =>
        {
            // Where the stack runs out depends on how deep it started, so the search's line is as good as any.
            Some((kind, line.filter(|_| suspect.line == 0).unwrap_or(suspect.line), message, true))
        }
        // A line of a docstring has no site, so the search names one nearby.
        Ending::Failed { kind, line: Some(line), message, is_contract: true, .. } if kind == suspect.kind => {
            Some((kind, line, message, true))
        }
        Ending::Failed { kind, line, message, .. } if kind == suspect.kind => {
            let is_same = match kind {
                FindingKind::Hang => true,
                FindingKind::Crash => message == expected,
                _ => line == Some(suspect.line),
            };
            Some((kind, suspect.line, if is_same { message } else { expected }, is_same))
        }
        Ending::Failed { .. } | Ending::Otherwise(_) if is_hang => None,
        _ => Some((suspect.kind, suspect.line, expected, false)),
    }
}

impl Replayer {
    /// See [`FrontEnd::confirm`](pathcomb_model::FrontEnd::confirm).
    pub fn confirm(
        &mut self,
        program: &Program,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        let budget = || Budget::new(deadline, Duration::from_millis(300));
        let is_breach = |suspect: &&Suspect| suspect.kind == FindingKind::Rule;
        let (breaches, failures): (Vec<_>, Vec<_>) = suspects.iter().partition(is_breach);
        let mut breaches = self.confirm_breaches(program, &breaches, budget())?.into_iter();
        let mut failures = self.confirm_failures(program, &failures, budget())?.into_iter();
        let next = |suspect| if is_breach(&suspect) { breaches.next() } else { failures.next() }.flatten();
        Ok(suspects.iter().map(next).collect())
    }

    fn confirm_failures(
        &mut self,
        program: &Program,
        suspects: &[&Suspect],
        budget: Budget,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        if suspects.is_empty() {
            return Ok(Vec::new());
        }
        let is_hang = |index: usize| suspects[index].kind == FindingKind::Hang;
        let module = self.pool.module.clone();
        let mut names = Names::new(program, &module.name);
        let scripts: Vec<Option<Script>> = suspects
            .iter()
            .map(|suspect| Script::of(&suspect.case, program, &mut names, Style::Exact).ok())
            .collect();
        let probes: Vec<Option<Probe>> = scripts
            .iter()
            .map(|it| Some(Probe { contracts: true, ..Probe::of(it.as_ref()?, false) }))
            .collect();

        let mut answers: Vec<Option<Answer>> = vec![None; suspects.len()];
        let mut placement = Placement::anywhere(&module);
        if let Some((server, loaded)) = self.pool.first(budget.0)? {
            placement.needs_shim = loaded.needs_shim;
            let (imports, queries) = (names.each_import(), BTreeMap::new());
            for hangs in [false, true] {
                let (indices, jobs): (Vec<usize>, Vec<Job<'_>>) = (probes.iter().enumerate())
                    .filter(|&(index, _)| is_hang(index) == hangs)
                    .filter_map(|(index, probe)| {
                        Some((index, Job::Observe { probe: probe.as_ref()?, variant: 0, seed: 0 }))
                    })
                    .unzip();
                if !jobs.is_empty() {
                    let request =
                        Context { imports: &imports, queries: &queries }.request(jobs, limits(budget, hangs));
                    let given = pool::ask(server, &[request])?.into_iter().flatten();
                    indices.into_iter().zip(given).for_each(|(index, answer)| answers[index] = answer);
                }
            }
        }

        let mut findings = Vec::new();
        for (index, (script, answer)) in scripts.into_iter().zip(answers).enumerate() {
            let suspect = suspects[index];
            findings.push(judge(suspect, Ending::of(answer.as_ref(), is_hang(index))).map(|verdict| {
                let drives = drives(answer.as_ref());
                let is_seeded = matches!(&answer, Some(Answer::Report(Report::Observed(seen)))
                    if seen.consulted.contains(&Source::Random));
                let write =
                    |script| testfile::reproducer(&script, &drives, is_seeded, &mut names, &placement);
                let code = script.map(write).unwrap_or_default();
                self.drives.insert(suspect.case.clone(), drives);
                let mut found = finding(program, &module, suspect, verdict, code);
                add_stack(&mut found, &module, answer.as_ref());
                found
            }));
        }
        Ok(findings)
    }
}

pub(super) fn finding(
    program: &Program,
    module: &Module,
    suspect: &Suspect,
    verdict: Verdict,
    code: String,
) -> Finding {
    let (kind, line, message, confirmed) = verdict;
    Finding {
        kind,
        file: program.file.clone(),
        line,
        target: program.targets.get(suspect.target).map(|target| target.name.clone()).unwrap_or_default(),
        message,
        confirmed,
        source: source_line(&module.file, line),
        stack: Vec::new(),
        allocated: Vec::new(),
        freed: Vec::new(),
        reproducer: reproducer(module, code),
        details: Details::default(),
    }
}

/// Also moves the finding to the failing operation, if that is in another file of the project.
fn add_stack(finding: &mut Finding, module: &Module, answer: Option<&Answer>) {
    let Some(Answer::Report(Report::Observed(seen))) = answer.filter(|_| finding.confirmed) else { return };
    // A contract says who is to blame, and a recursion fails anywhere.
    let is_plain = |raised: &&Raised| raised.contract.is_none() && raised.cause != RaisedBy::Recursion;
    let Some(raised) = seen.failure.as_ref().filter(is_plain) else { return };
    let frame = |(function, file, line): &(String, String, u32)| Frame {
        function: function.clone(),
        file: shown_file(module, Path::new(file)),
        line: *line,
    };
    let stack: Vec<Frame> = raised.stack.iter().map(frame).collect();
    let is_elsewhere = |frame: &&Frame| frame.file != finding.file && Path::new(&frame.file).is_file();
    if let Some(Frame { file, line, .. }) = stack.first().filter(is_elsewhere).cloned() {
        (finding.source, finding.file, finding.line) = (source_line(Path::new(&file), line), file, line);
    }
    if stack.len() > 1 {
        finding.stack = stack;
    }
}

/// The name under which a file of the project is reported.
pub(super) fn shown_file(module: &Module, file: &Path) -> String {
    if file == module.file {
        return module.shown.clone();
    }
    file.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(file).display().to_string()
}

pub(super) fn source_line(file: &Path, line: u32) -> String {
    let source = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
    source.lines().nth((line as usize).wrapping_sub(1)).unwrap_or_default().to_owned()
}

pub(super) fn reproducer(module: &Module, code: String) -> Reproducer {
    let here = std::env::current_dir().unwrap_or_default();
    let roots = module.roots.iter().map(|root| shown_from(&here, root)).collect();
    Reproducer { language: "python".into(), code, roots, ..Reproducer::default() }
}

fn shown_from(here: &Path, folder: &Path) -> String {
    let shown = folder.strip_prefix(here).unwrap_or(folder).to_string_lossy();
    if shown.is_empty() { ".".into() } else { shown.into_owned() }
}

/// Runs a finding's reproducer. Its relative paths start from `directory`.
pub fn replay_finding(
    environment: &Environment,
    finding: &Finding,
    directory: &Path,
) -> Result<Replayed, FrontEndError> {
    let code = &finding.reproducer.code;
    if code.is_empty() {
        return Err(FrontEndError::Setup(format!(
            "the finding at {}:{} has no code to run",
            finding.file, finding.line
        )));
    }
    let resolve = |path: &Path| {
        let path = directory.join(path);
        path.canonicalize()
            .map_err(|error| FrontEndError::Setup(format!("{}: cannot be read: {error}", path.display())))
    };
    let named = Path::new(&finding.file);
    resolve(named)?;
    // As in an import, the file itself may be a link.
    let file = resolve(named.parent().unwrap_or(named))?.join(named.file_name().unwrap_or_default());
    let roots: Vec<PathBuf> =
        finding.reproducer.roots.iter().filter_map(|root| resolve(Path::new(root)).ok()).collect();
    let budget = Budget::new(None, Duration::ZERO);
    let mut servers = [Server::start(environment, "", &file, &roots, 0, &Rules::default())?];
    servers[0].wait_until_loaded(budget.0)?;

    // The imports come first, so that a slow one does not look like a hang.
    let imports = [code.rsplit_once("\n\n").map_or("", |(header, _)| header).to_owned()];
    let step = ProbeStep { action: code.clone(), ..ProbeStep::default() };
    let probe = Probe { steps: vec![step], contracts: true, ..Probe::default() };
    let is_hang = finding.kind == FindingKind::Hang;
    let queries = BTreeMap::new();
    let jobs = vec![Job::Observe { probe: &probe, variant: 0, seed: 0 }];
    let request = Context { imports: &imports, queries: &queries }.request(jobs, limits(budget, is_hang));
    let answer = pool::ask(&mut servers, &[request])?.into_iter().flatten().flatten().next();
    // The reproducer of an oracle's finding makes the assertion itself.
    if let Some(Answer::Report(Report::Observed(seen))) = &answer
        && let Some(raised) = seen.failure.as_ref().filter(|it| it.in_script && it.name == "AssertionError")
    {
        return Ok(Replayed {
            reproduced: finding.kind == FindingKind::Assertion,
            observed: raised.headline(),
        });
    }
    Ok(match Ending::of(answer.as_ref(), is_hang) {
        Ending::Failed { kind, line, message, is_recursion, .. } => {
            let is_here = match kind {
                FindingKind::Hang => true,
                FindingKind::Crash => message == finding.message,
                _ => {
                    line == Some(finding.line)
                        || (is_recursion && finding.message.starts_with("RecursionError"))
                }
            };
            let elsewhere =
                line.filter(|_| !is_here).map(|line| format!(" (line {line})")).unwrap_or_default();
            Replayed { reproduced: kind == finding.kind && is_here, observed: message + &elsewhere }
        }
        Ending::Otherwise(observed) => Replayed { reproduced: false, observed },
        Ending::Unknown => Replayed { reproduced: false, observed: "the interpreter gave no answer".into() },
    })
}
