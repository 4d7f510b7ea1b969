//! One test, from a case as the interpreter ran it.

use pathcomb_c_code::CType;
use pathcomb_model::{Cause, DataFile, Failure, Finding, Outcome, SuiteCase};

use super::checks::{Check, Checks, observe};
use super::snapshot::{Snapshot, bits};
use crate::CFrontEnd;
use crate::discover::kinds::Kinds;
use crate::execute::Rehearsal;
use crate::plan::Script;
use crate::replay::provoke;
use crate::source::{Document, Files, Stubs, Style, Variables, Writer, identifier, literal, mentions_word};

/// Longer output is not asserted.
const MAX_OUTPUT: usize = 4000;
/// A bug that is a hang gets this many instructions, to say what it takes from its surroundings.
const BUG_BUDGET: u64 = 3_000_000;
/// A value that is longer than this is not in a test's name.
const MAX_NAME_PART: usize = 24;
const UNWRITABLE: &str = "its input cannot be written in C";

pub struct Rehearsed<'a> {
    pub target: usize,
    script: Script<'a>,
    rehearsal: Rehearsal,
    /// Before and after the call under test, if that returns.
    snapshots: Option<[Snapshot; 2]>,
    is_program: bool,
    pub bug: Option<&'a Finding>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Draft {
    /// The parts of its name: the function, how the call ends, and what goes wrong on the way.
    name: [String; 3],
    setup: Vec<String>,
    /// The call under test as an expression, and as a statement that keeps its result. Both are empty if `setup` has it.
    call: String,
    keeping_result: String,
    result: String,
    pub checks: Vec<Check>,
    cleanups: Vec<String>,
}

impl<'a> Rehearsed<'a> {
    /// The error says why the case can be no test.
    pub fn new(
        front_end: &mut CFrontEnd,
        case: &'a SuiteCase,
        bug: Option<&'a Finding>,
    ) -> Result<Rehearsed<'a>, String> {
        let CFrontEnd { runner, plan, project, .. } = front_end;
        let script = plan.script(&project.code, &case.case).ok_or(UNWRITABLE)?;
        let rehearsal = match bug {
            Some(_) => runner.rehearse_within(&case.case, BUG_BUDGET),
            None => unfit(&case.outcome).map_or_else(|| Ok(runner.rehearse(&case.case)), Err)?,
        };
        let effect = rehearsal.transcript.effect.as_ref().map(|effect| format!("it {effect}"));
        if let Some(reason) = effect.or_else(|| unfit(&rehearsal.trace.outcome).filter(|_| bug.is_none())) {
            return Err(reason);
        }
        let after = if bug.is_none() { runner.inspect(&case.case, Snapshot::take) } else { None };
        let snapshots =
            after.and_then(|after| Some([runner.inspect_before(&case.case, Snapshot::take)?, after]));
        Ok(Rehearsed { target: case.target, script, rehearsal, snapshots, is_program: plan.is_program, bug })
    }

    /// What a program reads, as files whose names start with the test's.
    pub fn inputs(&self, test: &str) -> Vec<DataFile> {
        let transcript = &self.rehearsal.transcript;
        let stdin = Some(("stdin".to_owned(), &transcript.stdin)).filter(|(_, bytes)| !bytes.is_empty());
        let files = transcript
            .files
            .iter()
            .zip(1..)
            .filter_map(|((_, bytes), number)| Some((format!("file{number}"), bytes.as_ref()?)));
        let file = |(part, bytes): (String, &Vec<u8>)| DataFile {
            name: format!("{test}.{part}"),
            bytes: bytes.clone().into(),
        };
        stdin.into_iter().chain(files).filter(|_| self.is_program).map(file).collect()
    }

    pub fn draft(&self, document: &mut Document<'_>) -> Result<Draft, String> {
        let Rehearsed { script, rehearsal: Rehearsal { transcript, .. }, .. } = self;
        let function = &document.code.function(script.calls.last().ok_or(UNWRITABLE)?.function).name;
        let draft = match self.bug {
            Some(bug) => provoke(document, script, transcript, bug.kind, Files::Given).map(|setup| {
                let name = format!("{}_at_line_{}", identifier(&bug.kind.to_string()), bug.line);
                Draft { name: [String::new(), name, String::new()], setup, ..Draft::default() }
            }),
            None => self.passing(document),
        };
        let draft = draft.ok_or(UNWRITABLE)?;
        let mishap = transcript.failed_calls.first().map(|(name, _)| format!("when_{name}_fails"));
        Ok(Draft { name: [function.clone(), draft.name[1].clone(), mishap.unwrap_or_default()], ..draft })
    }

    fn passing(&self, document: &mut Document<'_>) -> Option<Draft> {
        let Rehearsed { script, rehearsal: Rehearsal { transcript, aftermath, .. }, .. } = self;
        let (code, exits) = (document.code, self.is_program || self.snapshots.is_none());
        let variables =
            Variables::new(code, document.vocabulary, script, Style::Plain { freed: &aftermath.freed });
        let mut checks = match self.snapshots.as_ref().filter(|_| !exits) {
            Some([before, after]) => {
                observe(code, script, &variables, [before, after], !transcript.output.is_empty())
            }
            None => Checks::default(),
        };
        checks.all.extend(self.written(document, &variables));
        let stubs = Stubs::new(document, transcript, Files::Given);
        let mut writer = Writer::new(document, script, transcript, &variables);
        writer.mention(&checks.blocks, &checks.results);
        let cleanups = if exits { Vec::new() } else { writer.cleanups(&aftermath.cleanups)? };
        let statements = writer.statements()?;
        let mut draft = Draft {
            setup: [stubs.first, statements.setup, stubs.last].concat(),
            result: variables.results.last()?.clone(),
            checks: checks.all,
            cleanups,
            ..Draft::default()
        };
        if !exits {
            return Some(Draft { call: statements.call, keeping_result: statements.keeping_result, ..draft });
        }
        let result = code.function(script.calls.last()?.function).signature.as_ref()?.result;
        let returned = || Some(bits(self.snapshots.as_ref()?[1].results.last()?, 1)? as u8);
        let (statement, status) = match code.plain(result) {
            _ if !self.is_program => (statements.call, transcript.exit_status?),
            CType::Void => (format!("({}, exit(0))", statements.call), transcript.exit_status.unwrap_or(0)),
            _ => (format!("exit({})", statements.call), transcript.exit_status.or_else(returned)?),
        };
        draft.setup.push(format!("$CHECK_EXIT({statement}, {status});"));
        draft.name[1] = format!("exits_with_{status}");
        Some(draft)
    }

    /// The checks of the standard output, and of the streams that the test gives.
    fn written(&self, document: &mut Document<'_>, variables: &Variables<'_>) -> Vec<Check> {
        let (transcript, mut checks) = (&self.rehearsal.transcript, Vec::new());
        if transcript.output.len() > MAX_OUTPUT {
            document.require("captured_output");
        } else if self.is_program || !transcript.output.is_empty() {
            let subject = literal::string(&transcript.output);
            checks.push(Check { lead: "$CHECK_OUTPUT(".to_owned(), subject, tail: ");".to_owned() });
        }
        for stream in transcript
            .streams
            .iter()
            .filter(|it| !it.is_closed && (1..=MAX_OUTPUT).contains(&it.written.len()))
        {
            let block = self.script.blocks.iter().position(|block| block.path == stream.path);
            checks.extend(block.map(|block| {
                Check::new("FILE", &variables.address(block, 0), &literal::string(&stream.written))
            }));
        }
        checks
    }
}

fn unfit(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Returned | Outcome::Raised(Failure { cause: Cause::Deliberate, .. }) => None,
        Outcome::Raised(failure) => Some(format!("it has a fault: {}", failure.exception)),
        Outcome::Blocked { effect, .. } => Some(format!("it is blocked: {effect}")),
        _ => Some("it does not run to its end".to_owned()),
    }
}

/// What a check of the result says, for a test's name.
fn phrase(check: &Check) -> String {
    let value = check.tail.trim_start_matches([',', ' ']).trim_end_matches(");");
    let words = match value {
        "== NULL" => "null".to_owned(),
        "\"\"" => "empty".to_owned(),
        _ if value.starts_with("!=") || value.contains('\\') || check.lead.contains("POINTER") => {
            String::new()
        }
        _ if value.starts_with(['"', '\'']) => identifier(value),
        _ => identifier(&value.trim_end_matches(".0").replace('-', " minus ").replace('+', " plus ")),
    };
    if (1..=MAX_NAME_PART).contains(&words.len()) {
        format!("returns_{}", words.to_lowercase())
    } else {
        String::new()
    }
}

impl Draft {
    /// Others may wish for the same.
    pub fn name(&self, is_kept: impl Fn(usize) -> bool) -> String {
        let [function, ending, mishap] = &self.name;
        let result = self.checks.first().filter(|check| is_kept(0) && check.subject == self.result);
        identifier(&format!("{function} {} {mishap}", result.map_or(ending.clone(), phrase)))
    }

    /// Its statements, each with the index of the check that it is. Those checks are left out that `is_kept` refuses.
    pub fn statements(&self, is_kept: impl Fn(usize) -> bool) -> Vec<(String, Option<usize>)> {
        let kept = self.checks.iter().enumerate().filter(|(index, _)| is_kept(*index));
        let mut rest: Vec<_> =
            kept.map(|(index, it)| (format!("{}{}{}", it.lead, it.subject, it.tail), Some(index))).collect();
        rest.extend(self.cleanups.iter().map(|cleanup| (cleanup.clone(), None)));
        let uses = rest.iter().filter(|(statement, _)| mentions_word(statement, &self.result)).count();
        let first = rest.first().and_then(|(_, index)| self.checks.get((*index)?));
        let call = match first.filter(|check| uses == 1 && check.subject == self.result) {
            _ if self.call.is_empty() => None,
            Some(check) => {
                rest[0].0 = format!("{}{}{}", check.lead, self.call, check.tail);
                None
            }
            None if uses == 0 && mentions_word(&self.keeping_result, &self.result) => {
                Some(format!("{};", self.call))
            }
            None => Some(self.keeping_result.clone()),
        };
        let asserts_nothing = !self.call.is_empty() && rest.iter().all(|(_, check)| check.is_none());
        let remark = asserts_nothing
            .then(|| "/* It only has to return, as it leaves nothing steady to assert. */".to_owned());
        self.setup
            .iter()
            .cloned()
            .chain(remark)
            .chain(call)
            .map(|statement| (statement, None))
            .chain(rest)
            .collect()
    }
}
