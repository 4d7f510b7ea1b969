//! What a `check` has shown, in plain words.

use std::fmt::Write;

use pathcomb_model::{RunResult, Stop, TargetResult};

use crate::printable;
use crate::style::{BAD, GOOD, paint};
use crate::text::count;

const MOST_NAMES: usize = 8;
const MOST_REASONS: usize = 12;

pub fn summary(result: &RunResult) -> String {
    let confirmed = result.findings.iter().filter(|finding| finding.confirmed).count();
    let unconfirmed = match result.findings.len() - confirmed {
        0 => String::new(),
        others => format!(", and {others} that a replay did not confirm"),
    };
    let found = paint(if confirmed > 0 { BAD } else { GOOD.bold() }, count(confirmed, "finding"));
    let mut text = format!("{found} in {}{unconfirmed}.\n", count(result.targets.len(), "target"));
    let stopped = |stop: Stop| result.targets.iter().filter(move |target| target.stop == stop);
    let (covered_only, searched): (Vec<_>, Vec<_>) =
        stopped(Stop::Exhausted).partition(|target| target.pruned > 0 && result.prune == "branch");
    if !searched.is_empty() {
        text += &exhausted(result, &searched);
    }
    if !covered_only.is_empty() {
        let _ = writeln!(text, "  every feasible branch was covered: {}", names(result, &covered_only));
        let effort = paths(&covered_only);
        let _ = writeln!(text, "    {effort}. `--prune branch` shows coverage only, so bugs may be left.");
    }
    let stops = [
        (Stop::Covered, "covered, with paths left"),
        (Stop::Bounded, "searched within bounds"),
        (Stop::Budget, "stopped by the budget"),
        (Stop::Failed, "failed"),
    ];
    for (stop, meaning) in stops {
        let targets: Vec<&TargetResult> = stopped(stop).collect();
        if !targets.is_empty() {
            let _ = writeln!(text, "  {meaning}: {}", names(result, &targets));
        }
        if stop == Stop::Bounded {
            text += &grouped(result, &targets, "    ", |target| &target.reasons);
        }
    }
    text
}

fn exhausted(result: &RunResult, targets: &[&TargetResult]) -> String {
    let pruned = if targets.iter().any(|target| target.pruned > 0) { " or soundly pruned" } else { "" };
    let mut findings = result.findings.iter().chain(&result.silenced);
    let has_findings = findings.any(|finding| targets.iter().any(|target| target.name == finding.target));
    // A run ends at its first finding.
    let claim = if has_findings {
        "No other bug of the kinds checked is left, unless it lies behind one of these"
    } else {
        "No bug of the kinds checked is left"
    };
    let assumptions = grouped(result, targets, "      ", |target| &target.assumptions);
    let end = if assumptions.is_empty() { "." } else { ", under these assumptions:" };
    let (names, effort) = (names(result, targets), paths(targets));
    format!("  every feasible path was run{pruned}: {names}\n    {effort}. {claim}{end}\n{assumptions}")
}

fn paths(targets: &[&TargetResult]) -> String {
    let run = count(targets.iter().map(|target| target.statistics.paths as usize).sum(), "path");
    match targets.iter().map(|target| target.pruned).sum() {
        0_u64 => format!("{run} run"),
        pruned => format!("{run} run, {pruned} pruned"),
    }
}

/// A line for each phrase, with its targets unless all have it.
fn grouped(
    result: &RunResult,
    targets: &[&TargetResult],
    indent: &str,
    phrases: fn(&TargetResult) -> &Vec<String>,
) -> String {
    let mut groups: Vec<(&String, Vec<&TargetResult>)> = Vec::new();
    for &target in targets {
        for phrase in phrases(target) {
            match groups.iter_mut().find(|(known, _)| *known == phrase) {
                Some((_, group)) => group.push(target),
                None => groups.push((phrase, vec![target])),
            }
        }
    }
    let mut text = String::new();
    for (phrase, group) in groups.iter().take(MOST_REASONS) {
        let whose =
            if group.len() < targets.len() { format!(" ({})", names(result, group)) } else { String::new() };
        let _ = writeln!(text, "{indent}- {}{whose}", printable(phrase));
    }
    if groups.len() > MOST_REASONS {
        let _ = writeln!(text, "{indent}- and {} more, which --json lists", groups.len() - MOST_REASONS);
    }
    text
}

fn names(result: &RunResult, targets: &[&TargetResult]) -> String {
    let name = |target: &&TargetResult| {
        let is_shared =
            result.targets.iter().any(|other| other.name == target.name && other.file != target.file);
        printable(&if is_shared { format!("{}::{}", target.file, target.name) } else { target.name.clone() })
    };
    let shown: Vec<String> = targets.iter().take(MOST_NAMES).map(name).collect();
    let more = targets.len() - shown.len();
    shown.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn result(prune: &str) -> RunResult {
        let target = |name: &str, file: &str, stop, phrases: &[&str]| {
            let phrases: Vec<String> = phrases.iter().map(|&phrase| phrase.to_owned()).collect();
            let (name, file, reasons) = (name.to_owned(), file.to_owned(), phrases.clone());
            let mut target =
                TargetResult { name, file, stop, reasons, assumptions: phrases, ..Default::default() };
            (target.pruned, target.statistics.paths) = (3, 8);
            target
        };
        let targets = vec![
            target("main", "a.c", Stop::Exhausted, &["there is one thread"]),
            target("main", "b.c", Stop::Bounded, &["no model for ioctl", "a long input"]),
            target("parse", "b.c", Stop::Bounded, &["a long input"]),
        ];
        RunResult { targets, prune: prune.to_owned(), ..RunResult::default() }
    }

    #[test]
    fn it_says_what_was_shown_and_within_which_bounds() {
        let expected = "0 findings in 3 targets.
  every feasible path was run or soundly pruned: a.c::main
    8 paths run, 3 pruned. No bug of the kinds checked is left, under these assumptions:
      - there is one thread
  searched within bounds: b.c::main, parse
    - no model for ioctl (b.c::main)
    - a long input
";
        assert_eq!(crate::style::plain(&summary(&result("error"))), expected);
    }

    #[test]
    fn pruning_by_branch_makes_no_claim_about_bugs() {
        let text = summary(&result("branch"));
        assert!(text.contains("shows coverage only") && !text.contains("No bug"), "{text}");
    }
}
