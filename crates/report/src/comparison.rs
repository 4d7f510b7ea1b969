//! What a `diff` has shown.

use std::fmt::Write;

use pathcomb_model::{Finding, RunResult, Stop, TargetResult};

use crate::style::{BAD, DOUBTFUL, GOOD, STRONG, paint};
use crate::text::{count, pad, width};
use crate::{printable, words};

const MOST_REASONS: usize = 3;
/// Longer names do not push the verdicts of the others aside.
const WIDEST_NAME: usize = 60;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Differs,
    Equivalent,
    /// With the reasons why that proves nothing.
    NoneFound(Vec<String>),
    Failed(Vec<String>),
}

impl Verdict {
    pub fn of(result: &RunResult, target: &TargetResult) -> Verdict {
        let findings: Vec<&Finding> =
            result.findings.iter().chain(&result.silenced).filter(|it| belongs(result, it, target)).collect();
        match target.stop {
            _ if findings.iter().any(|finding| finding.confirmed) => Verdict::Differs,
            _ if !findings.is_empty() => {
                Verdict::NoneFound(vec!["a replay did not confirm the one that was suspected".to_owned()])
            }
            Stop::Exhausted => Verdict::Equivalent,
            Stop::Failed => Verdict::Failed(words::shortfalls(target)),
            _ => Verdict::NoneFound(words::shortfalls(target)),
        }
    }

    pub fn words(&self) -> (&'static str, &[String]) {
        match self {
            Verdict::Differs => ("differs", &[]),
            Verdict::Equivalent => ("equivalent", &[]),
            Verdict::NoneFound(reasons) => ("no difference found", reasons),
            Verdict::Failed(reasons) => ("not compared", reasons),
        }
    }
}

/// A finding may lie in another file than its target, and then counts for each target of that name.
pub(crate) fn belongs(result: &RunResult, finding: &Finding, target: &TargetResult) -> bool {
    let is_home = |target: &TargetResult| target.name == finding.target && target.file == finding.file;
    target.name == finding.target && (is_home(target) || !result.targets.iter().any(is_home))
}

pub(crate) fn summary(result: &RunResult) -> String {
    let name = |target: &TargetResult| {
        let is_file = target.name == target.file;
        printable(&if is_file { target.file.clone() } else { format!("{}::{}", target.file, target.name) })
    };
    let rows: Vec<(String, Verdict)> =
        result.targets.iter().map(|target| (name(target), Verdict::of(result, target))).collect();
    let column = rows.iter().map(|(name, _)| width(name)).filter(|&it| it <= WIDEST_NAME).max().unwrap_or(0);
    let mut text = String::new();
    for (name, verdict) in &rows {
        let (word, reasons) = verdict.words();
        let style = match verdict {
            Verdict::Differs | Verdict::Failed(_) => BAD,
            Verdict::Equivalent => GOOD,
            Verdict::NoneFound(_) => DOUBTFUL,
        };
        let first_line = |reason: &String| printable(reason.lines().next().unwrap_or_default());
        let mut shown: Vec<String> = reasons.iter().take(MOST_REASONS).map(first_line).collect();
        shown
            .extend((reasons.len() > MOST_REASONS).then(|| format!("{} more", reasons.len() - MOST_REASONS)));
        let why = if shown.is_empty() { String::new() } else { format!(": {}", shown.join("; ")) };
        let _ = writeln!(text, "{}  {}{why}", pad(name, column), paint(style, word));
    }
    for line in &result.incomparable {
        let _ = writeln!(text, "{}: {}", paint(DOUBTFUL, "not compared"), printable(line));
    }
    text.extend((!text.is_empty()).then_some('\n'));
    text + &paint(STRONG, totals(result, &rows)) + "\n"
}

fn totals(result: &RunResult, rows: &[(String, Verdict)]) -> String {
    let having = |is: fn(&Verdict) -> bool| rows.iter().filter(|(_, verdict)| is(verdict)).count();
    let differing = having(|verdict| *verdict == Verdict::Differs);
    let failed = having(|verdict| matches!(verdict, Verdict::Failed(_)));
    let parts = [
        (differing, if differing == 1 { "differs" } else { "differ" }),
        (having(|verdict| *verdict == Verdict::Equivalent), "equivalent"),
        (having(|verdict| matches!(verdict, Verdict::NoneFound(_))), "with no difference found"),
    ];
    let parts: Vec<String> = parts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, words)| format!("{number} {words}"))
        .collect();
    let mut text = format!("{} compared", count(rows.len() - failed, "function"));
    if !parts.is_empty() {
        let _ = write!(text, ": {}", parts.join(", "));
    }
    text.push('.');
    if !result.unchanged.is_empty() {
        let _ = write!(text, " {} unchanged.", result.unchanged.len());
    }
    if failed + result.incomparable.len() > 0 {
        let _ = write!(text, " {} not compared.", failed + result.incomparable.len());
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::tests::sample;
    use crate::style::plain;

    #[test]
    fn only_an_exhausted_target_without_a_finding_is_equivalent() {
        let target = |file: &str, name: &str, stop, reasons: &[&str]| TargetResult {
            name: name.into(),
            file: file.into(),
            stop,
            reasons: reasons.iter().map(|&reason| reason.into()).collect(),
            ..TargetResult::default()
        };
        let found = |name: &str, confirmed| Finding { target: name.into(), confirmed, ..sample() };
        let result = RunResult {
            targets: vec![
                target("a.c", "f", Stop::Exhausted, &[]),
                target("b.c", "f", Stop::Exhausted, &[]),
                target("a.c", "quiet", Stop::Exhausted, &[]),
                target("a.c", "flaky", Stop::Exhausted, &[]),
                target("a.c", "long", Stop::Budget, &["time"]),
                target("a.c", "wide", Stop::Covered, &[]),
                target("c.c", "c.c", Stop::Failed, &["it does not compile\nat all"]),
            ],
            findings: vec![found("f", true), found("flaky", false)],
            silenced: vec![found("quiet", true)],
            unchanged: vec!["a.c::g".into(), "a.c::h".into()],
            incomparable: vec!["a.c::new was added".into()],
            ..RunResult::default()
        };
        let expected = "\
a.c::f      differs
b.c::f      equivalent
a.c::quiet  differs
a.c::flaky  no difference found: a replay did not confirm the one that was suspected
a.c::long   no difference found: the time ran out
a.c::wide   no difference found: its code is covered, but paths are left
c.c         not compared: it does not compile
not compared: a.c::new was added

6 functions compared: 2 differ, 1 equivalent, 3 with no difference found. 2 unchanged. 2 not compared.
";
        assert_eq!(plain(&summary(&result)), expected);
    }
}
