//! What the commands print.

use std::fmt::Write;

use pathcomb_model::{FileResult, MissedLine, Program, RunResult, Stop};

pub use crate::finding::finding;
pub use crate::style::print;
use crate::style::{BAD, DOUBTFUL, GOOD, STRONG, paint};
use crate::summary::summary;
use crate::text::{count, pad, ranges, width};
use crate::{comparison, printable, words};

/// The findings with their inputs, and what the search showed about the rest.
pub fn check(result: &RunResult) -> String {
    findings(result) + &incidents(result) + &oracles(result) + &silenced(result) + &summary(result)
}

/// The differences with their inputs, and a verdict on each function.
pub fn diff(result: &RunResult) -> String {
    let written = result.files.iter().filter_map(|file| {
        Some(format!("wrote {} to {}\n", count(file.tests, "test"), printable(file.test_file.as_ref()?)))
    });
    let before = findings(result) + &incidents(result) + &silenced(result);
    before + &comparison::summary(result) + &written.collect::<String>()
}

fn findings(result: &RunResult) -> String {
    result.findings.iter().zip(1..).map(|(found, number)| finding(number, found) + "\n").collect()
}

fn silenced(result: &RunResult) -> String {
    match result.silenced.len() {
        0 => String::new(),
        number => format!("{} silenced by a comment or the baseline.\n", count(number, "finding")),
    }
}

/// The suspected bugs, a table of coverage, and why each missed line was missed.
pub fn cover(result: &RunResult) -> String {
    let mut text = String::new();
    for found in result.findings.iter().filter(|finding| finding.confirmed) {
        let (place, message) = (printable(&found.file), printable(&found.message));
        let _ = writeln!(text, "{place}:{}: {} {message}", found.line, paint(BAD, "suspected bug:"));
    }
    text += &silenced(result);
    if !text.is_empty() {
        text.push('\n');
    }
    text += &incidents(result);
    text += &oracles(result);
    let files: Vec<&FileResult> = result.files.iter().filter(|file| file.error.is_none()).collect();
    let mut rows = vec![["file", "lines", "branches", "tests", "written to"].map(str::to_owned)];
    rows.extend(files.iter().map(|&file| row(&file.file, &[file], file.test_file.as_deref().unwrap_or("-"))));
    rows.extend((files.len() > 1).then(|| row("total", &files, "")));
    text += &table(&rows);
    for file in files.iter().filter(|file| !file.coverage.missed_lines.is_empty()) {
        let _ = writeln!(text, "\nmissed in {}:", printable(&file.file));
        text += &misses(&file.coverage.missed_lines);
    }
    text
}

/// What would be explored in a file, and why the rest would not.
pub fn list(program: &Program) -> String {
    let file = printable(&program.file);
    let targets =
        program.targets.iter().map(|target| (target.line, format!("{file}::{}", printable(&target.name))));
    let skipped = program.skipped.iter().map(|skipped| {
        (
            skipped.line,
            format!("{file}::{} is left out: {}", printable(&skipped.name), printable(&skipped.reason)),
        )
    });
    let mut lines: Vec<(u32, String)> = targets.chain(skipped).collect();
    lines.sort_by_key(|(line, _)| *line);
    lines.into_iter().map(|(_, line)| line + "\n").collect()
}

fn incidents(result: &RunResult) -> String {
    let lines = result.incidents.iter().map(|incident| {
        let (file, target, message) =
            (printable(&incident.file), printable(&incident.target), printable(&incident.message));
        format!("{file}:{}: stopped a run of {target} that {message}\n", incident.line)
    });
    lines.chain((!result.incidents.is_empty()).then(|| "\n".to_owned())).collect()
}

fn oracles(result: &RunResult) -> String {
    let mut text = String::new();
    for (target, verdict) in
        result.targets.iter().filter_map(|target| Some((target, target.oracle.as_ref()?)))
    {
        let mut differences =
            verdict.differences().unwrap_or_else(|| "its paths give the expected results".to_owned());
        if target.stop != Stop::Exhausted {
            differences += " (not every path was run)";
        }
        let _ = writeln!(
            text,
            "{}::{}: {}",
            printable(&target.file),
            printable(&target.name),
            printable(&differences)
        );
    }
    text
}

fn row(name: &str, files: &[&FileResult], written: &str) -> [String; 5] {
    let sum = |part: fn(&FileResult) -> usize| files.iter().map(|file| part(file)).sum::<usize>();
    let share = |part: usize, whole: usize| {
        format!("{part}/{whole} {:>3}%", (100 * part).checked_div(whole).unwrap_or(100))
    };
    let covered = sum(|file| file.coverage.covered_lines.len());
    [
        printable(name),
        share(covered, covered + sum(|file| file.coverage.missed_lines.len())),
        share(sum(|file| file.coverage.covered_branches), sum(|file| file.coverage.branches)),
        sum(|file| file.tests).to_string(),
        printable(written),
    ]
}

fn table(rows: &[[String; 5]]) -> String {
    let widths = [0, 1, 2, 3].map(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    let [names, shares, branch_shares, counts] = widths;
    let share = |cell: &str, columns: usize| {
        let padded = format!("{cell:>columns$}");
        match cell {
            _ if cell.ends_with("100%") => paint(GOOD, padded),
            _ if cell.ends_with('%') => paint(DOUBTFUL, padded),
            _ => padded,
        }
    };
    let line = |(index, [name, lines, branches, tests, written]): (usize, &[String; 5])| {
        let (name, lines, branches) =
            (pad(name, names), share(lines, shares), share(branches, branch_shares));
        let line = format!("{name}  {lines}  {branches}  {tests:>counts$}  {written}").trim_end().to_owned();
        (if index == 0 { paint(STRONG, line) } else { line }) + "\n"
    };
    rows.iter().enumerate().map(line).collect()
}

fn misses(missed: &[MissedLine]) -> String {
    let mut groups: Vec<(String, Vec<u32>)> = Vec::new();
    for line in missed {
        let reason = printable(&words::miss(line));
        match groups.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, lines)) => lines.push(line.line),
            None => groups.push((reason, vec![line.line])),
        }
    }
    groups.into_iter().map(|(reason, lines)| format!("  {}: {reason}\n", ranges(&lines))).collect()
}
