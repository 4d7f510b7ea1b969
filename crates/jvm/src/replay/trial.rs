//! Compiles and runs a file of tests, and takes out what fails until nothing does.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pathcomb_model::FrontEndError;

use super::compiler::Compiler;
use super::has_passed;
use super::protocol::{Answer, Compiled, Ending, Job, Stage, VARIANTS};
use super::runner::Runner;
use crate::testfile::{Draft, JUNIT, Sheet, Written};

/// The package of the runtime's stand-ins for JUnit.
const STAND_INS: &str = "pathcomb.junit";
/// After this many versions of the file, a test that fails is no longer mended.
const MAX_VERSIONS: usize = 5;
/// Two identity hashes fall in the same order every other time, so rounds go on while they are cheap.
const MAX_ROUNDS: usize = 16;
const ROUNDS_TIME: Duration = Duration::from_millis(600);
const NO_TIME: &str = "there was no time to try it";

pub struct Trial<'a> {
    pub sheet: Sheet<'a>,
    /// The error says why a test was dropped.
    pub drafts: Vec<Result<Draft, String>>,
    pub compiler: Compiler,
    pub runner: Runner<'a>,
    pub deadline: Option<Instant>,
    /// When even the first trial is given up.
    pub last_moment: Option<Instant>,
}

/// What is wrong with a test.
#[derive(Default)]
struct Fault {
    reason: String,
    /// The checks that are to blame.
    checks: Vec<String>,
    /// Whether a line that is no check is.
    is_in_body: bool,
    /// Whether the lines after those went untried.
    is_cut_short: bool,
}

type Faults = BTreeMap<usize, Fault>;

impl Trial<'_> {
    pub fn settle(&mut self) -> Result<Written, FrontEndError> {
        for version in 1.. {
            let written = self.sheet.write(&self.drafts);
            if written.tests.is_empty() {
                break;
            }
            self.compiler.submit(&written.text.replace(JUNIT, STAND_INS));
            if version == 1 {
                // What is steady only within one JVM, such as the hash of one of the JDK's enums, must fail.
                self.runner.restart()?;
            }
            let Some(compilation) = self.compiler.collect(self.last_moment)? else {
                self.drop_all(NO_TIME);
                break;
            };
            if !compilation.errors.is_empty() {
                self.mend_errors(&written, &compilation.errors, version < MAX_VERSIONS);
                continue;
            }
            let Some(faults) = self.run(&written, &compilation.classes)? else {
                self.sheet.resets_statics = false;
                continue;
            };
            // Taking out a whole test, or a comparison that failed, cannot break what has passed.
            let is_last = version >= MAX_VERSIONS || has_passed(self.deadline);
            let mut is_changed = false;
            for (at, fault) in faults {
                let is_lost = fault.is_in_body || is_last && fault.is_cut_short;
                is_changed |= !is_lost;
                self.mend(&written, at, |draft| {
                    draft.banned.extend(fault.checks.iter().cloned());
                    if is_lost { Err(fault.reason.clone()) } else { Ok(()) }
                });
            }
            if is_last || !is_changed {
                break;
            }
        }
        Ok(self.sheet.write(&self.drafts))
    }

    /// Changes or drops all the drafts that a test stands for.
    fn mend(&mut self, written: &Written, test: usize, change: impl Fn(&mut Draft) -> Result<(), String>) {
        for &at in &written.tests[test].drafts {
            if let Ok(draft) = &mut self.drafts[at]
                && let Err(reason) = change(draft)
            {
                self.drafts[at] = Err(reason);
            }
        }
    }

    fn drop_all(&mut self, reason: &str) {
        self.drafts.iter_mut().filter(|it| it.is_ok()).for_each(|draft| *draft = Err(reason.to_owned()));
    }

    fn mend_errors(&mut self, written: &Written, errors: &[(u32, String)], may_retry: bool) {
        let mut faults = Faults::new();
        for (line, message) in errors {
            let reason = format!("it does not compile: {message}");
            match written.tests.iter().position(|test| test.lines.contains(line)) {
                Some(test) => faults.entry(test).or_default().blame(written, *line, reason),
                None if written.resets_statics => return self.sheet.resets_statics = false,
                None if errors
                    .iter()
                    .any(|it| written.tests.iter().any(|test| test.lines.contains(&it.0))) => {}
                None => return self.drop_all(&reason),
            }
        }
        for (at, fault) in faults {
            self.mend(written, at, |draft| {
                if !may_retry || fault.is_in_body && std::mem::replace(&mut draft.is_erased, true) {
                    return Err(fault.reason.clone());
                }
                draft.banned.extend(fault.checks.iter().filter(|_| !fault.is_in_body).cloned());
                Ok(())
            });
        }
    }

    /// Runs the tests in several orders and surroundings. None if it is the reset of static state that fails.
    fn run(&mut self, written: &Written, compiled: &Compiled) -> Result<Option<Faults>, FrontEndError> {
        let (started, mut faults) = (Instant::now(), Faults::new());
        let class = self.sheet.class.replace('/', ".");
        let mut order: Vec<usize> =
            (0..written.tests.len()).filter(|&at| !written.tests[at].is_disabled).collect();
        let mut rng = fastrand::Rng::with_seed(0);
        for round in 0..MAX_ROUNDS {
            let is_late = has_passed(self.deadline);
            if is_late && round >= 2 || round >= VARIANTS && started.elapsed() > ROUNDS_TIME {
                break;
            }
            let job = |methods| Job::Test { class: &class, methods };
            let (before, after) = (written.before_each.iter().copied(), written.after_each.iter().copied());
            let test = |&at: &usize| {
                job(before.clone().chain([&*written.tests[at].name]).chain(after.clone()).collect())
            };
            let fixtures = job(written.before_all.iter().copied().chain(before.clone()).collect());
            let jobs: Vec<Job<'_>> = [fixtures].into_iter().chain(order.iter().map(test)).collect();
            // The other surroundings come first, as they find the most.
            let stage = Stage { variant: (round + 2) % VARIANTS, compiled, ..Stage::default() };
            let answers = self.runner.run(stage, &jobs, self.last_moment)?;
            if matches!(answers[0].ending, Ending::Threw(_)) && written.resets_statics {
                return Ok(None);
            }
            for (&at, answer) in order.iter().zip(&answers[1..]) {
                let is_excused = answer.ending == Ending::NotRun && round > 0;
                if !is_excused && (answer.ending != Ending::Returned || !answer.failed_lines.is_empty()) {
                    faults.entry(at).or_default().add(written, self.sheet.class, answer);
                }
            }
            order.retain(|at| faults.get(at).is_none_or(|fault| !fault.is_in_body));
            if round == 0 { order.reverse() } else { rng.shuffle(&mut order) }
        }
        Ok(Some(faults))
    }
}

impl Fault {
    fn blame(&mut self, written: &Written, line: u32, reason: String) {
        let check = written.checks.get(&line);
        self.checks.extend(check.cloned());
        self.is_in_body |= check.is_none();
        if self.reason.is_empty() {
            self.reason = reason;
        }
    }

    fn add(&mut self, written: &Written, class: &str, answer: &Answer) {
        const UNSTEADY: &str = "it does not pass in every order and surroundings";
        for &line in &answer.failed_lines {
            self.blame(written, line, UNSTEADY.to_owned());
        }
        let line = match &answer.ending {
            Ending::Returned => return,
            Ending::Threw(thrown) => {
                thrown.stack.iter().rfind(|frame| frame.class == class).map(|it| it.line)
            }
            _ => None,
        };
        self.is_cut_short = true;
        self.blame(written, line.unwrap_or(0), format!("as a test it {}", answer.ending.phrase()));
    }
}
