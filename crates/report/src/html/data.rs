//! What the page's scripts are given: the result, arranged by file and put into words.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use pathcomb_model::{Finding, RunResult, TargetResult, TreeDrawing};
use serde_json::{Value, json};

use super::trees;
use crate::comparison::Verdict;
use crate::coverage::{Covered, by_file};
use crate::flow::flows;
use crate::paths::relative;
use crate::{VERSION, finding, words};

/// The files that the page can show. Everything else refers to them by index.
struct Files<'a> {
    directory: &'a Path,
    indices: HashMap<PathBuf, usize>,
    entries: Vec<Value>,
}

impl Files<'_> {
    fn index(&mut self, file: &str) -> usize {
        *self.indices.entry(relative(file, self.directory, self.directory)).or_insert_with_key(|name| {
            self.entries.push(json!({"name": name.to_string_lossy()}));
            self.entries.len() - 1
        })
    }

    fn set(&mut self, file: &str, key: &str, value: Value) {
        let index = self.index(file);
        self.entries[index][key] = value;
    }
}

pub(super) fn page(result: &RunResult) -> Value {
    let directory = Path::new(&result.directory);
    let mut files = Files { directory, indices: HashMap::new(), entries: Vec::new() };
    for covered in by_file(result) {
        let coverage = coverage(&covered, &mut files);
        files.set(covered.file, "coverage", coverage);
    }
    for source in &result.sources {
        files.set(&source.file, "text", json!(source.text));
    }
    let failures = result
        .files
        .iter()
        .filter_map(|file| Some(json!({"name": file.file, "error": file.error.as_ref()?})));
    let all = result.findings.iter().map(|it| (it, false)).chain(result.silenced.iter().map(|it| (it, true)));
    let findings: Value = all.map(|(found, is_silenced)| finding(found, is_silenced, &mut files)).collect();
    let incidents: Value = (result.incidents.iter())
        .map(|it| json!({"file": files.index(&it.file), "line": it.line, "target": it.target, "message": it.message}))
        .collect();
    json!({
        "version": VERSION,
        "command": result.command,
        "project": directory.file_name().unwrap_or_default().to_string_lossy(),
        "seed": result.seed.to_string(),
        "interrupted": result.interrupted,
        "unchanged": result.unchanged.len(),
        "incomparable": result.incomparable,
        "failures": failures.collect::<Value>(),
        "findings": findings,
        "incidents": incidents,
        "targets": targets(result, &mut files),
        "files": files.entries,
    })
}

fn coverage(Covered { parts, coverage, .. }: &Covered<'_>, files: &mut Files<'_>) -> Value {
    let mut tests = Vec::new();
    for part in parts {
        let file = part.test_file.as_ref().map(|file| files.index(file));
        tests.extend(
            part.coverage
                .tests
                .iter()
                .map(|test| json!({"name": test.name, "file": file, "lines": test.lines})),
        );
    }
    let missed =
        coverage.missed_lines.iter().map(|missed| json!([missed.line, missed.reason, words::miss(missed)]));
    let decisions =
        coverage.decisions.iter().map(|it| json!([it.line, u8::from(it.when_true), u8::from(it.when_false)]));
    // The samples of several searches do not add up, so the one that got furthest stands for the file.
    let timeline =
        parts.iter().map(|part| &part.timeline).max_by_key(|samples| samples.last().map(|it| it.lines));
    let samples =
        timeline.into_iter().flatten().map(|it| json!([(it.seconds * 1000.0).round() / 1000.0, it.lines]));
    json!({
        "covered": coverage.covered_lines,
        "missed": missed.collect::<Value>(),
        "decisions": decisions.collect::<Value>(),
        "branches": [coverage.covered_branches, coverage.branches],
        "cases": parts.iter().map(|part| part.tests).sum::<usize>(),
        "tests": tests,
        "timeline": samples.collect::<Value>(),
    })
}

fn finding(found: &Finding, is_silenced: bool, files: &mut Files<'_>) -> Value {
    let flows = flows(found).into_iter().map(|flow| {
        let steps = flow.steps.iter().map(|step| {
            let file = (!step.file.is_empty() && step.line > 0).then(|| files.index(&step.file));
            json!({"file": file, "line": step.line, "note": step.note})
        });
        json!({"title": flow.title, "steps": steps.collect::<Value>()})
    });
    let flows: Value = flows.collect();
    json!({
        "kind": found.kind,
        "title": words::kind(found.kind).0,
        "file": files.index(&found.file),
        "line": found.line,
        "source": found.source,
        "target": found.target,
        "message": found.message,
        "confirmed": found.confirmed,
        "silenced": is_silenced,
        "language": found.reproducer.language,
        "input": finding::input(&found.reproducer).join("\n"),
        "recipe": finding::recipe(&found.reproducer).join("\n"),
        "rule": found.details.rule.as_ref().map(|rule| json!({"name": rule.name, "text": rule.text})),
        "difference": found.details.difference.as_ref().map(|it| json!({"old": it.old, "new": it.new})),
        "flows": flows,
    })
}

fn targets(result: &RunResult, files: &mut Files<'_>) -> Value {
    let allowance = trees::allowance(&result.trees);
    // Overloads share a name, and their trees come in their order.
    let mut drawings: HashMap<&str, VecDeque<&TreeDrawing>> = HashMap::new();
    for tree in &result.trees {
        drawings.entry(&tree.target).or_default().push_back(&tree.drawing);
    }
    let is_placeholder = |target: &TargetResult| {
        target.line == 0 && result.files.iter().any(|file| file.file == target.file && file.error.is_some())
    };
    let target = |target: &TargetResult| {
        let drawing =
            drawings.get_mut(&*format!("{}::{}", target.file, target.name)).and_then(VecDeque::pop_front);
        let verdict = (result.command == "diff").then(|| Verdict::of(result, target));
        json!({
            "name": target.name,
            "file": files.index(&target.file),
            "line": target.line,
            "stop": target.stop,
            "verdict": verdict.as_ref().map(|verdict| verdict.words().0),
            "reasons": verdict.map_or_else(|| words::shortfalls(target), |verdict| verdict.words().1.to_vec()),
            "assumptions": target.assumptions,
            "runs": target.runs,
            "paths": target.statistics.paths,
            "pruned": target.pruned,
            "tree": drawing.map(|drawing| trees::pack(drawing, allowance)),
        })
    };
    result.targets.iter().filter(|target| !is_placeholder(target)).map(target).collect()
}
