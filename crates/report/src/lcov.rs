//! Coverage as an LCOV tracefile.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use pathcomb_model::{FileCoverage, RunResult};

use crate::coverage::by_file;
use crate::paths::relative;
use crate::printable;

const HEADER: &str = "TN:pathcomb\n";

pub fn is_ours(bytes: &[u8]) -> bool {
    bytes.starts_with(HEADER.as_bytes())
}

/// Every count is 0 or 1: the result says whether code was reached, and not how often.
pub fn write(result: &RunResult) -> String {
    let directory = Path::new(&result.directory);
    let mut text = HEADER.to_owned();
    for covered in by_file(result) {
        let file = relative(covered.file, directory, directory);
        let _ = writeln!(text, "SF:{}", printable(&file.to_string_lossy()));
        functions(&mut text, &covered.coverage);
        branches(&mut text, &covered.coverage);
        lines(&mut text, &covered.coverage);
        text.push_str("end_of_record\n");
    }
    text
}

fn functions(text: &mut String, coverage: &FileCoverage) {
    let functions: Vec<_> = coverage.functions.iter().filter(|function| function.line > 0).collect();
    // A name ends at a comma, and overloads must not share one.
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    let mut names: Vec<String> = Vec::new();
    for function in &functions {
        let name = printable(&function.name).replace(',', ";");
        let number = *uses.entry(name.clone()).and_modify(|number| *number += 1).or_insert(1);
        names.push(if number == 1 { name } else { format!("{name}#{number}") });
    }
    for (function, name) in functions.iter().zip(&names) {
        let _ = writeln!(text, "FN:{},{name}", function.line);
    }
    for (function, name) in functions.iter().zip(&names) {
        let _ = writeln!(text, "FNDA:{},{name}", u8::from(function.entered));
    }
    let entered = functions.iter().filter(|function| function.entered).count();
    let _ = writeln!(text, "FNF:{}\nFNH:{entered}", functions.len());
}

fn branches(text: &mut String, coverage: &FileCoverage) {
    let (mut found, mut hit) = (0, 0);
    for decisions in coverage.decisions.chunk_by(|a, b| a.line == b.line).filter(|it| it[0].line > 0) {
        for (block, decision) in decisions.iter().enumerate() {
            let sides = [decision.when_true, decision.when_false];
            for (branch, is_taken) in sides.into_iter().enumerate() {
                let count = match (is_taken, sides.contains(&true)) {
                    (true, _) => "1",
                    (false, true) => "0",
                    (false, false) => "-",
                };
                let _ = writeln!(text, "BRDA:{},{block},{branch},{count}", decision.line);
                (found, hit) = (found + 1, hit + usize::from(is_taken));
            }
        }
    }
    let _ = writeln!(text, "BRF:{found}\nBRH:{hit}");
}

fn lines(text: &mut String, coverage: &FileCoverage) {
    let missed = coverage.missed_lines.iter().map(|missed| (missed.line, false));
    let mut lines: BTreeMap<u32, bool> =
        missed.chain(coverage.covered_lines.iter().map(|&line| (line, true))).collect();
    lines.remove(&0);
    for (line, &is_covered) in &lines {
        let _ = writeln!(text, "DA:{line},{}", u8::from(is_covered));
    }
    let _ =
        writeln!(text, "LF:{}\nLH:{}", lines.len(), lines.values().filter(|&&is_covered| is_covered).count());
}

#[cfg(test)]
mod tests {
    use pathcomb_model::{DecisionCoverage, FileResult, FunctionCoverage, MissReason, MissedLine};

    use super::*;

    #[test]
    fn two_searches_of_one_file_make_one_record() {
        let part = |covered: u32, missed: u32| {
            let function = |line| FunctionCoverage { name: "f(a,b)".into(), line, entered: line == covered };
            let coverage = FileCoverage {
                covered_lines: vec![covered],
                missed_lines: [missed, 9]
                    .map(|line| MissedLine { line, reason: MissReason::Budget, detail: String::new() })
                    .into(),
                decisions: vec![
                    DecisionCoverage { line: 2, when_true: covered == 2, when_false: false },
                    DecisionCoverage { line: 2, when_true: false, when_false: false },
                ],
                functions: vec![function(2), function(5)],
                ..FileCoverage::default()
            };
            FileResult { file: "/p/./a\nDA:1,1.c".into(), coverage, ..FileResult::default() }
        };
        let result =
            RunResult { directory: "/p".into(), files: vec![part(5, 2), part(2, 5)], ..RunResult::default() };
        let expected = r"TN:pathcomb SF:a\nDA:1,1.c FN:2,f(a;b) FN:5,f(a;b)#2 FNDA:1,f(a;b) FNDA:1,f(a;b)#2 FNF:2 FNH:2
            BRDA:2,0,0,1 BRDA:2,0,1,0 BRDA:2,1,0,- BRDA:2,1,1,- BRF:4 BRH:1
            DA:2,1 DA:5,1 DA:9,0 LF:3 LH:2 end_of_record";
        assert_eq!(
            write(&result).lines().collect::<Vec<_>>(),
            expected.split_whitespace().collect::<Vec<_>>()
        );
    }
}
