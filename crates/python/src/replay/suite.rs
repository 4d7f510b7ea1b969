//! From the cases of a suite to a file of tests that have been seen to pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use pathcomb_model::{
    Case, Cause, Family, Finding, FindingKind, FrontEndError, Outcome, Program, Suite, SuiteCase, TestFile,
    Value, WrittenCase,
};
use pathcomb_python_wire::queries;

use super::pool::{self, Server};
use super::protocol::{Answer, Job, Limits, Observation, Probe, RaisedBy, Report};
use super::steady::{self, Context};
use super::{Budget, OUT_OF_TIME, Replayer};
use crate::source::{Names, Script, Style};
use crate::testfile::{self, Draft, Placement, Rendered};

/// `_pathcomb.contracts.BrokenContract`.
const BROKEN_CONTRACT: &str = "BrokenContract";
const LEAST_TIME: Duration = Duration::from_millis(600);
/// Enough for every remedy, and for what is left to be seen to pass.
const MOST_ROUNDS: usize = 6;
/// The time, in runs of the file, that it takes to try the milder remedies first.
const ROUNDS_TO_MEND: f64 = 5.0;

/// What is done about a test that fails, in the order in which it is tried.
#[derive(Clone, Copy)]
enum Remedy {
    /// Replay it under every hash seed.
    LookAgain,
    BeCautious,
    Weaken,
    Drop,
}

/// A case's test in the making, or why there is none.
type Entry<'a> = Result<Draft<'a>, String>;

impl Replayer {
    /// See [`FrontEnd::write_tests`](pathcomb_model::FrontEnd::write_tests). `out` is the folder that the file is for.
    pub fn write_tests(
        &mut self,
        program: &Program,
        suite: &Suite,
        out: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<TestFile, FrontEndError> {
        let budget = Budget::new(deadline, LEAST_TIME);
        let module = self.pool.module.clone();
        let mut names = Names::new(program, &module.name);
        // Bugs come first, so that they are the last to lose out when time is short.
        let cases = (suite.bugs.iter().map(|(case, finding)| (case, Some(finding))))
            .chain(suite.cases.iter().map(|case| (case, None)));
        let mut entries: Vec<Entry<'_>> =
            cases.map(|(case, bug)| self.draft(program, case, bug, &mut names)).collect();

        let mut placement = Placement::anywhere(&module);
        let has_sets = suite.cases.iter().any(|case| has_sets(program, &case.case));
        let ready = match entries.iter().any(Result::is_ok) {
            true => self.pool.all(has_sets, budget.share(0.3).0, budget.0)?,
            false => None,
        };
        if let Some((servers, loaded)) = ready {
            placement = Placement::new(&module, out, loaded.installed, loaded.needs_shim);
            names.hidden_modules = loaded.hidden_modules;
            let budget = Budget::new(Some(budget.0), LEAST_TIME);
            let all: Vec<usize> = (0..entries.len()).collect();
            // Any further hash seeds have their say when the file is run, which costs far less.
            let pair = &mut servers[..pool::FEWEST];
            let doubtful = observe(pair, program, &names, &mut entries, &all, budget.share(0.85))?;
            for &index in &doubtful {
                if let Ok(draft) = &mut entries[index] {
                    draft.script = Script::of(&draft.case.case, program, &mut names, Style::Exact)
                        .map_err(FrontEndError::Internal)?;
                }
            }
            observe(pair, program, &names, &mut entries, &doubtful, budget.share(0.4))?;
            verify(servers, program, &names, &placement, &mut entries, budget)?;
        } else {
            entries
                .iter_mut()
                .filter(|entry| entry.is_ok())
                .for_each(|entry| *entry = Err(OUT_OF_TIME.into()));
        }

        let Rendered { text, tests } = render(program, &names, &placement, &mut entries);
        let mut written = entries.into_iter().zip(tests).map(|(entry, test)| match (entry, test) {
            (Ok(draft), Some((name, _))) if draft.runs => WrittenCase::Runs(name),
            (Ok(_), Some((name, _))) => WrittenCase::Listed(name),
            (entry, _) => WrittenCase::Dropped(entry.err().unwrap_or_default()),
        });
        Ok(TestFile {
            inputs: Vec::new(),
            name: format!("test_{}.py", module.name.rsplit('.').next().unwrap_or_default()),
            qualified_name: format!("test_{}.py", module.name.replace('.', "_")),
            text,
            bugs: written.by_ref().take(suite.bugs.len()).collect(),
            cases: written.collect(),
        })
    }

    fn draft<'a>(
        &self,
        program: &Program,
        case: &'a SuiteCase,
        bug: Option<&'a Finding>,
        names: &mut Names,
    ) -> Entry<'a> {
        // Without pathcomb nothing checks a rule, or a contract in a docstring.
        let fails_unseen = matches!(&case.outcome, Outcome::Raised(failure)
            if failure.cause == Cause::Fault(FindingKind::Rule) || failure.exception == BROKEN_CONTRACT);
        if fails_unseen && bug.is_none() {
            return Err("it breaks a rule or a contract".into());
        }
        let is_fatal = |finding: &Finding| matches!(finding.kind, FindingKind::Hang | FindingKind::Crash);
        let runs = !fails_unseen && !bug.is_some_and(is_fatal);
        match &case.outcome {
            Outcome::Blocked { effect, .. } => return Err(format!("it {effect}")),
            Outcome::Returned | Outcome::Raised(_) => {}
            _ if bug.is_some() => {}
            _ => return Err("it does not end normally".into()),
        }
        let script =
            Script::of(&case.case, program, names, if runs { Style::Readable } else { Style::Exact })?;
        let drives = self.drives.get(&case.case).cloned().unwrap_or_default();
        Ok(Draft {
            case,
            bug,
            script,
            seen: Observation { drives, ..Observation::default() },
            runs,
            is_cautious: false,
        })
    }
}

/// Whether the order in which an argument gives its items may depend on the hash seed.
pub(super) fn has_sets(program: &Program, case: &Case) -> bool {
    let mut found = false;
    case.visit(|_, value| {
        if let Value::Collection(ty, items) = value {
            found |= program.types.get(ty.index()).is_some_and(|ty| ty.family == Family::Set)
                && items.len() > 1
                && !items.iter().all(|item| matches!(item.chosen(), Value::Int(_)));
        }
    });
    found
}

/// Replays the chosen entries. Returns those that may have ended otherwise than in the search because of their style.
fn observe(
    servers: &mut [Server],
    program: &Program,
    names: &Names,
    entries: &mut [Entry<'_>],
    chosen: &[usize],
    budget: Budget,
) -> Result<Vec<usize>, FrontEndError> {
    let probes: Vec<(usize, Probe)> = (chosen.iter())
        .filter_map(|&index| {
            Some((index, Probe::of(&entries[index].as_ref().ok().filter(|draft| draft.runs)?.script, true)))
        })
        .collect();
    if probes.is_empty() {
        return Ok(Vec::new());
    }
    let (imports, queries) = (names.each_import(), queries(program));
    let context = Context { imports: &imports, queries: &queries };
    let observed = steady::observe(
        servers,
        context,
        &probes.iter().map(|(_, probe)| probe).collect::<Vec<_>>(),
        budget,
    )?;
    let mut doubtful = Vec::new();
    for (&(index, _), seen) in probes.iter().zip(observed) {
        let Ok(draft) = &mut entries[index] else { continue };
        let refused = |seen: &Observation| {
            seen.failure
                .as_ref()
                .is_some_and(|it| it.name == "TypeError" && it.summary.contains("keyword argument"))
        };
        if draft.script.takes_liberties && seen.as_ref().is_ok_and(refused) {
            doubtful.push(index);
            continue;
        }
        match seen.and_then(|seen| objection(draft, &seen).map_or(Ok(seen), Err)) {
            Ok(seen) => draft.seen = seen,
            Err(reason) => entries[index] = Err(reason),
        }
    }
    Ok(doubtful)
}

/// Why what a replay showed should not become a test.
fn objection(draft: &Draft<'_>, seen: &Observation) -> Option<String> {
    let Some(raised) = &seen.failure else {
        return draft.bug.map(|_| "it does not fail every time".into());
    };
    let was_expected =
        matches!(&draft.case.outcome, Outcome::Raised(failure) if failure.exception.ends_with(&raised.name));
    let is_fit = match raised.cause {
        RaisedBy::Memory | RaisedBy::Rejected => false,
        _ if draft.bug.is_some() => was_expected || raised.cause == RaisedBy::Recursion,
        RaisedBy::Recursion => false,
        _ => {
            raised.in_last_call
                && (was_expected || (!raised.in_script && raised.cause == RaisedBy::Deliberate))
        }
    };
    (!is_fit).then(|| format!("its replay raises {}", raised.headline()))
}

/// Drops the entries of which nothing can be asserted.
fn render(program: &Program, names: &Names, placement: &Placement, entries: &mut [Entry<'_>]) -> Rendered {
    let drafts: Vec<Option<&Draft<'_>>> = entries.iter().map(|entry| entry.as_ref().ok()).collect();
    let rendered = testfile::render(program, names.clone(), placement, &drafts);
    for (entry, test) in entries.iter_mut().zip(&rendered.tests) {
        if entry.is_ok() && test.is_none() {
            *entry = Err("nothing about it is steady enough to assert".into());
        }
    }
    rendered
}

/// Runs the file forwards and backwards, and weakens or drops the tests that fail, until all pass.
fn verify(
    servers: &mut [Server],
    program: &Program,
    names: &Names,
    placement: &Placement,
    entries: &mut [Entry<'_>],
    budget: Budget,
) -> Result<(), FrontEndError> {
    // Whether each entry's test, as it is now, has passed and never failed.
    let mut has_passed = vec![false; entries.len()];
    let first = if servers.len() > pool::FEWEST { Remedy::LookAgain } else { Remedy::BeCautious };
    let mut remedies = vec![first; entries.len()];
    let mut reason = OUT_OF_TIME.to_owned();
    for round in 0..MOST_ROUNDS {
        let budget = Budget::new(Some(budget.0), if round == 0 { LEAST_TIME / 2 } else { Duration::ZERO });
        if budget.left() == 0.0 {
            break;
        }
        let started = Instant::now();
        let Rendered { text, tests } = render(program, names, placement, entries);
        let (passed, trouble) = run_file(servers, &text, placement, budget)?;
        // A weak test is better than one that there was no time to mend.
        let is_hurried = budget.left() < started.elapsed().as_secs_f64() * ROUNDS_TO_MEND;
        reason = trouble.unwrap_or(reason);
        if !passed.is_empty() && !passed.values().any(|&passes| passes) && round > 0 && drop_stateful(entries)
        {
            continue;
        }
        let (mut is_clean, mut unsettled) = (true, Vec::new());
        for (index, test) in tests.iter().enumerate() {
            let (Some((name, row)), Ok(draft)) = (test, &mut entries[index]) else { continue };
            let Some(&passes) = passed.get(&format!("{name} {row}")) else { continue };
            has_passed[index] = passes;
            is_clean &= passes;
            remedies[index] = match remedies[index] {
                remedy if passes => remedy,
                Remedy::LookAgain | Remedy::BeCautious if is_hurried => {
                    draft.is_cautious = true;
                    steady::weaken(&mut draft.seen);
                    Remedy::Drop
                }
                Remedy::LookAgain => {
                    unsettled.push(index);
                    Remedy::BeCautious
                }
                Remedy::BeCautious => {
                    draft.is_cautious = true;
                    Remedy::Weaken
                }
                Remedy::Weaken => {
                    steady::weaken(&mut draft.seen);
                    Remedy::Drop
                }
                Remedy::Drop => {
                    entries[index] = Err("its test does not pass every time".into());
                    Remedy::Drop
                }
            };
        }
        if is_clean {
            break;
        }
        observe(servers, program, names, entries, &unsettled, budget.share(0.6))?;
    }
    for (entry, has_passed) in entries.iter_mut().zip(has_passed) {
        if !has_passed && entry.as_ref().is_ok_and(|draft| draft.runs) {
            *entry = Err(reason.clone());
        }
    }
    Ok(())
}

/// When every test fails, the fixture may be at fault. Drops those that need it, and says whether there were any.
fn drop_stateful(entries: &mut [Entry<'_>]) -> bool {
    let is_stateful = |entry: &&mut Entry<'_>| entry.as_ref().is_ok_and(|it| !it.seen.changes.is_empty());
    let dropped = entries.iter_mut().filter(is_stateful);
    dropped.map(|entry| *entry = Err("it changes state that a test cannot restore".into())).count() > 0
}

/// Whether each test that ran passed everywhere, and what kept the file from running, if anything did.
fn run_file(
    servers: &mut [Server],
    text: &str,
    placement: &Placement,
    budget: Budget,
) -> Result<(BTreeMap<String, bool>, Option<String>), FrontEndError> {
    let (queries, left) = (BTreeMap::new(), budget.left());
    let limits = Limits { cpu: left + 1.0, wall: left + 1.0, budget: left + 0.15, ..budget.limits() };
    let path = placement.folder.join("test.py").to_string_lossy().into_owned();
    let requests: Vec<_> = (0..servers.len() as u32)
        .map(|variant| {
            let job =
                Job::Verify { text, path: path.clone(), backwards: variant % 2 == 1, variant, seconds: left };
            Context { imports: &[], queries: &queries }.request(vec![job], limits)
        })
        .collect();
    let (mut passed, mut trouble) = (BTreeMap::new(), None);
    for answer in pool::ask(servers, &requests)?.into_iter().flatten().flatten() {
        match answer {
            Answer::Report(Report::Verified(results)) => {
                results.into_iter().for_each(|(name, passes)| *passed.entry(name).or_insert(true) &= passes);
            }
            Answer::Stopped(stopped) => match stopped.note {
                Some(test) if test.starts_with("test") => drop(passed.insert(test, false)),
                note => trouble = note.map(|error| format!("the file of tests cannot be loaded: {error}")),
            },
            Answer::Report(Report::Observed(_)) => {}
        }
    }
    Ok((passed, trouble))
}
