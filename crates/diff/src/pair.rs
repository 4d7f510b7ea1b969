//! The front end of two versions.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use pathcomb_model::{
    Case, Details, Difference, Executor, Finding, FindingKind, FrontEnd, FrontEndError, NoObserver,
    Observation, Observer, OracleVerdict, Outcome, Program, Reproducer, Stop, Suite, SuiteCase, Suspect,
    TargetResult, TestFile, Trace, Value, Watch, WrittenCase,
};

use crate::compare::is_missed;
use crate::join::join;
use crate::plan::Plan;

const ENDLESS: &str = "does not end";
/// Of an outcome, in characters.
const MAX_SHOWN: usize = 300;

/// What pairs have learnt beside their findings. Each name comes with its file.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub unchanged: Vec<(String, String)>,
    /// With what became of it, such as `was added`.
    pub incomparable: Vec<(String, String, &'static str)>,
    /// Why a search that has run every path of a target still proves nothing.
    doubts: Vec<(String, String, &'static str)>,
}

impl Remarks {
    /// Drops the unchanged targets that were run only to reveal state, and takes back a proof that does not hold.
    pub fn amend(&self, targets: &mut Vec<TargetResult>) {
        targets.retain(|target| {
            !self.unchanged.iter().any(|(file, name)| (file, name) == (&target.file, &target.name))
        });
        for (file, name, doubt) in &self.doubts {
            for target in targets.iter_mut().filter(|target| (&target.file, &target.name) == (file, name)) {
                if matches!(target.stop, Stop::Exhausted | Stop::Bounded)
                    && !target.reasons.iter().any(|it| it == doubt)
                {
                    target.stop = Stop::Bounded;
                    target.reasons.push((*doubt).to_owned());
                }
            }
        }
    }
}

pub struct Pair {
    old: Box<dyn FrontEnd>,
    new: Box<dyn FrontEnd>,
    plan: Plan,
    remarks: Arc<Mutex<Remarks>>,
    /// What starts and what ends a comment of one line.
    comment: (&'static str, &'static str),
}

impl Pair {
    pub fn new(
        mut old: Box<dyn FrontEnd>,
        mut new: Box<dyn FrontEnd>,
        comment: (&'static str, &'static str),
        remarks: Arc<Mutex<Remarks>>,
    ) -> Pair {
        new.align_with(&mut *old);
        let pair = Pair { plan: Plan::new(old.program(), new.program()), old, new, remarks, comment };
        let (plan, mut remarks) = (&pair.plan, pair.remarks());
        let file = || plan.program.file.clone();
        remarks.unchanged.extend(plan.unchanged.iter().map(|name| (file(), name.clone())));
        remarks
            .incomparable
            .extend(plan.incomparable.iter().map(|(name, fate)| (file(), name.clone(), *fate)));
        let doubt = "only some sequences of calls were tried";
        remarks.doubts.extend(plan.observers.iter().map(|(name, _)| (file(), name.clone(), doubt)));
        drop(remarks);
        pair
    }

    fn remarks(&self) -> MutexGuard<'_, Remarks> {
        self.remarks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A scout only reports what the new version does to it.
    fn for_old(&self, case: &Case) -> Option<Case> {
        let mut has_scout = false;
        case.visit(|_, value| has_scout |= matches!(value, Value::Scout(_)));
        self.plan.translation.case(case).filter(|_| !has_scout)
    }

    /// What one version does with each suspect. One whose outcome is an overrun there is asked whether it hangs.
    fn observe_all(
        &mut self,
        is_old: bool,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Observation>>, FrontEndError> {
        let old_sites = self.plan.program.old_sites.clone().unwrap_or_default();
        let (mut ordinary, mut hangs) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
        for (index, suspect) in suspects.iter().enumerate() {
            let case =
                if is_old { self.for_old(&suspect.case) } else { Some(self.plan.for_new(&suspect.case)) };
            let Some(case) = case else { continue };
            match suspect.outcome {
                Outcome::Overran { mut site, limit } if old_sites.contains(&site.0) == is_old => {
                    let (former, latter) = self.plan.indices[suspect.target];
                    site.0 -= if is_old { old_sites.start } else { 0 };
                    let (target, outcome) =
                        (if is_old { former } else { latter }, Outcome::Overran { site, limit });
                    let kind = FindingKind::Hang;
                    hangs.extend([(index, Suspect { target, kind, case, outcome, ..suspect.clone() })]);
                }
                _ => ordinary.extend([(index, case)]),
            }
        }
        let version = if is_old { &mut self.old } else { &mut self.new };
        let mut observations = vec![None; suspects.len()];
        if !ordinary.1.is_empty() {
            for (index, observation) in ordinary.0.into_iter().zip(version.observe(&ordinary.1, deadline)?) {
                observations[index] = observation;
            }
        }
        if !hangs.1.is_empty() {
            for (index, finding) in hangs.0.into_iter().zip(version.confirm(&hangs.1, deadline)?) {
                observations[index] =
                    finding.filter(|it| it.confirmed && it.kind == FindingKind::Hang).map(|it| Observation {
                        outcome: ENDLESS.to_owned(),
                        state: Vec::new(),
                        reproducer: it.reproducer,
                    });
            }
        }
        Ok(observations)
    }

    /// The changed target that a suspect's difference is laid at.
    fn culprit(&self, suspect: &Suspect) -> Option<(String, u32)> {
        let site = self.plan.blame(&suspect.case, suspect.case.calls.len())?;
        let mut targets = self.plan.program.targets.iter();
        let target = targets.find(|target| self.plan.changed.get(&target.callable) == Some(&site))?;
        Some((target.name.clone(), target.line))
    }
}

/// Both outcomes, each with the parts of the state that differ. None if nothing does.
fn difference(old: &Observation, new: &Observation) -> Option<Difference> {
    let told = |own: &Observation, other: &Observation, is_old: bool| {
        let is_told = own.outcome != ENDLESS && other.outcome != ENDLESS;
        let differs =
            |(name, value): &&(String, String)| match other.state.iter().find(|(known, _)| known == name) {
                Some((_, other)) => other != value,
                None => is_missed(name, is_old),
            };
        let parts = own.state.iter().filter(|_| is_told).filter(differs);
        let parts: Vec<String> = parts.map(|(name, value)| format!("{name} = {value}")).collect();
        if parts.is_empty() {
            own.outcome.clone()
        } else {
            format!("{}, leaving {}", own.outcome, parts.join(", "))
        }
    };
    let (old, new) = (told(old, new, true), told(new, old, false));
    let common = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    (old != new).then(|| Difference {
        old: excerpt(&old, common),
        new: excerpt(&new, common),
        versions: Vec::new(),
    })
}

/// The start of a long text, and what is around the character at `focus`.
fn excerpt(text: &str, focus: usize) -> String {
    let (units, part): (Vec<char>, usize) = (text.chars().collect(), MAX_SHOWN / 4);
    let skipped = if units.len() > MAX_SHOWN && focus > 3 * part { part..focus - part } else { 0..0 };
    let end = units.len().min(MAX_SHOWN + skipped.len());
    let dots = |is_cut: bool| is_cut.then_some(&'…');
    let start = units[..skipped.start].iter().chain(dots(!skipped.is_empty()));
    start.chain(&units[skipped.end..end]).chain(dots(end < units.len())).collect()
}

fn source_line(file: &str, line: u32) -> String {
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = bytes.split(|&byte| byte == b'\n').nth((line as usize).saturating_sub(1)).unwrap_or_default();
    String::from_utf8_lossy(text).trim_start_matches('\u{feff}').trim().to_owned()
}

/// Puts a comment above a test, and above its decorators.
fn annotate(text: &mut String, test: &str, note: &str, (start, end): (&str, &str)) {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let Some(own) = lines.iter().position(|line| line.contains(&format!(" {test}("))) else { return };
    let indent = &lines[own][..lines[own].len() - lines[own].trim_start().len()];
    // A decorator may take several lines, and an empty one always comes before it.
    let first =
        lines[..own].iter().rposition(|line| line.trim().is_empty() || line.trim_end().ends_with('{'));
    let offset = lines[..first.map_or(own, |empty| empty + 1)].iter().map(|line| line.len()).sum();
    let comment = format!("{indent}{start}{}{end}\n", as_comment(&note.replacen("the", "The", 1)));
    text.insert_str(offset, &comment);
}

/// Text that no language takes for the end of a comment, or for an escape in one.
fn as_comment(text: &str) -> String {
    let plain = |unit: char| {
        if unit.is_ascii_graphic() || unit == ' ' {
            unit.to_string()
        } else {
            format!("<U+{:04X}>", u32::from(unit))
        }
    };
    let text: String = text.chars().map(plain).collect();
    let breaks = [
        ("*/", "* /"),
        ("/*", "/ *"),
        ("\\u", "\\ u"),
        ("??", "? ?"),
        ("coding:", "coding :"),
        ("coding=", "coding ="),
    ];
    breaks.iter().fold(text, |text, (risky, safe)| text.replace(risky, safe)) + "."
}

impl Executor for Pair {
    fn execute(&mut self, case: &Case, watch: &Watch, _: &mut dyn Observer) -> Result<Trace, FrontEndError> {
        let watch = Watch { ending: true, ..watch.clone() };
        let new = self.new.execute(&self.plan.for_new(case), &watch, &mut NoObserver)?;
        let old =
            self.for_old(case).map(|case| self.old.execute(&case, &watch, &mut NoObserver)).transpose()?;
        join(&self.plan, case, old, new)
    }

    fn execute_all(&mut self, cases: &[Case], watch: &Watch) -> Result<Vec<Trace>, FrontEndError> {
        let watch = Watch { ending: true, ..watch.clone() };
        let padded: Vec<Case> = cases.iter().map(|case| self.plan.for_new(case)).collect();
        let news = self.new.execute_all(&padded, &watch)?;
        let translated: Vec<Option<Case>> =
            cases[..news.len()].iter().map(|case| self.for_old(case)).collect();
        let shared: Vec<Case> = translated.iter().flatten().cloned().collect();
        let mut olds =
            if shared.is_empty() { Vec::new() } else { self.old.execute_all(&shared, &watch)? }.into_iter();
        let both = cases.iter().zip(news).zip(translated).map_while(|((case, new), translated)| {
            let old = if translated.is_some() { Some(olds.next()?) } else { None };
            Some(join(&self.plan, case, old, new))
        });
        both.collect()
    }

    fn set_deadline(&mut self, deadline: Option<Instant>) {
        self.old.set_deadline(deadline);
        self.new.set_deadline(deadline);
    }
}

impl FrontEnd for Pair {
    fn program(&self) -> &Program {
        &self.plan.program
    }

    fn build_time(&self) -> Duration {
        self.old.build_time() + self.new.build_time()
    }

    fn confirm(
        &mut self,
        suspects: &[Suspect],
        deadline: Option<Instant>,
    ) -> Result<Vec<Option<Finding>>, FrontEndError> {
        let halfway = deadline.map(|end| end - end.saturating_duration_since(Instant::now()) / 2);
        let (olds, news) =
            (self.observe_all(true, suspects, halfway)?, self.observe_all(false, suspects, deadline)?);
        let file = &self.plan.program.file;
        let mut findings: Vec<Option<Finding>> = Vec::new();
        for ((suspect, old), new) in suspects.iter().zip(olds).zip(news) {
            let Some((target, line)) = self.culprit(suspect) else {
                findings.push(None);
                continue;
            };
            let shown = old.zip(new).and_then(|(old, new)| Some((difference(&old, &new)?, new.reproducer)));
            if shown.is_none() {
                let doubt = "a difference did not show again without tracing";
                self.remarks().doubts.push((file.clone(), target.clone(), doubt));
            }
            let is_first = findings.iter().flatten().all(|earlier| earlier.line != line);
            findings.push(shown.filter(|_| is_first).map(|(difference, reproducer)| Finding {
                kind: FindingKind::Difference,
                file: file.clone(),
                line,
                target,
                message: format!("the old version {}; the new one {}", difference.old, difference.new),
                confirmed: true,
                source: source_line(file, line),
                stack: Vec::new(),
                allocated: Vec::new(),
                freed: Vec::new(),
                // No program of one version shows it.
                reproducer: Reproducer { commands: Vec::new(), ..reproducer },
                details: Details { difference: Some(difference), ..Details::default() },
            }));
        }
        Ok(findings)
    }

    fn consult_oracle(
        &mut self,
        _: usize,
        _: &[Case],
        _: Option<Instant>,
    ) -> Result<OracleVerdict, FrontEndError> {
        Err(FrontEndError::Internal("no target of a pair has an oracle".to_owned()))
    }

    fn set_test_folder(&mut self, folder: &Path) {
        self.new.set_test_folder(folder);
    }

    /// Each difference becomes a test of the new version, and a comment above it says what the old one did.
    fn write_tests(&mut self, suite: &Suite, deadline: Option<Instant>) -> Result<TestFile, FrontEndError> {
        let mut cases = Vec::new();
        for (own, _) in &suite.bugs {
            let case = self.plan.for_new(&own.case);
            let budget = self.plan.program.traits.pace.saturating_mul(100_000);
            let trace = self.new.execute(&case, &Watch { budget, ..Watch::default() }, &mut NoObserver)?;
            let coverage = trace.coverage.iter().map(|hit| hit.point);
            let coverage =
                coverage.filter(|point| point.site().index() < self.new.program().sites.len()).collect();
            cases.push(SuiteCase {
                target: self.plan.indices[own.target].1,
                case,
                outcome: trace.outcome,
                coverage,
            });
        }
        if cases.is_empty() {
            return Ok(TestFile::default());
        }
        let mut file = self.new.write_tests(&Suite { cases, bugs: Vec::new() }, deadline)?;
        file.bugs = std::mem::take(&mut file.cases);
        for ((_, finding), written) in suite.bugs.iter().zip(&file.bugs) {
            if let WrittenCase::Runs(name) | WrittenCase::Listed(name) = written {
                annotate(&mut file.text, name, &finding.message, self.comment);
            }
        }
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_outcomes_are_cut_around_their_first_difference() {
        let observation = |tail: &str| Observation {
            outcome: format!("returns {}{tail}", "a".repeat(2_000)),
            ..Observation::default()
        };
        let shown = difference(&observation("old"), &observation("new")).unwrap();
        assert!(
            shown.old.starts_with("returns a") && shown.old.ends_with("aold") && shown.new.ends_with("anew")
        );
        assert!(shown.old.chars().count() <= MAX_SHOWN + 2);
    }

    #[test]
    fn a_note_cannot_leave_its_comment() {
        assert_eq!(as_comment("a\n*/ \\u000a\\"), "a<U+000A>* / \\ u000a\\.");
    }
}
