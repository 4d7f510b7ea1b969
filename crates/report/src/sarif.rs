//! Findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;
use std::path::Path;

use pathcomb_model::{Finding, FindingKind, Frame, RunResult, Stop};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::flow::{Flow, flows};
use crate::paths::relative;
use crate::{VERSION, finding, fingerprints, printable, words};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const TOOL: &str = "pathcomb";
/// The name for the folder that the command ran in.
const ROOT: &str = "%SRCROOT%";
/// All but what a URI's path takes as it is. A colon would make the start of a relative one a scheme.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn is_ours(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Value>(bytes).is_ok_and(|log| {
        log["runs"]
            .as_array()
            .is_some_and(|runs| matches!(&runs[..], [run] if run["tool"]["driver"]["name"] == TOOL))
    })
}

pub fn write(result: &RunResult) -> String {
    let log = Log { directory: Path::new(&result.directory) };
    let findings: Vec<&Finding> = result.findings.iter().chain(&result.silenced).collect();
    let kinds: Vec<FindingKind> =
        findings.iter().map(|it| it.kind).collect::<BTreeSet<_>>().into_iter().collect();
    let prints = fingerprints(findings.iter().copied(), log.directory, log.directory);
    let results = findings.iter().zip(prints).enumerate().map(|(index, (finding, print))| {
        let mut entry = log.result(finding);
        entry["ruleIndex"] = json!(kinds.iter().position(|&kind| kind == finding.kind));
        entry["partialFingerprints"] = json!({"pathcomb/v1": print});
        // A log that has suppressions must say of every result whether it is suppressed.
        if !result.silenced.is_empty() {
            entry["suppressions"] =
                (index >= result.findings.len()).then(|| suppression(finding)).into_iter().collect();
        }
        entry
    });
    let mut run = json!({
        "tool": {"driver": {
            "name": TOOL,
            "version": VERSION,
            "semanticVersion": VERSION,
            "rules": kinds.iter().map(|&kind| rule(kind)).collect::<Value>(),
        }},
        "invocations": [log.invocation(result)],
        "results": results.collect::<Value>(),
    });
    if log.directory.is_absolute() {
        let folder = format!("file://{}/", encoded(log.directory).trim_end_matches('/'));
        run["originalUriBaseIds"] = json!({ROOT: {"uri": folder}});
    }
    crate::json::pretty(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(kind: FindingKind) -> Value {
    let (title, meaning) = words::kind(kind);
    let weaknesses: &[u32] = match kind {
        FindingKind::OutOfBounds => &[119, 129],
        FindingKind::NullDereference => &[476],
        FindingKind::UseAfterFree => &[416],
        FindingKind::DoubleFree => &[415],
        FindingKind::InvalidFree => &[763],
        FindingKind::Leak => &[401],
        FindingKind::Uninitialized => &[457],
        FindingKind::DivisionByZero => &[369],
        FindingKind::Overflow => &[190],
        FindingKind::Assertion => &[617],
        FindingKind::Exception => &[248],
        FindingKind::Hang => &[835],
        FindingKind::Crash | FindingKind::Rule | FindingKind::Difference => &[],
    };
    let weaknesses = weaknesses.iter().map(|number| format!("external/cwe/cwe-{number}"));
    let tags: Value = ["correctness".to_owned()].into_iter().chain(weaknesses).collect();
    let advice = "Each result gives an input that shows it. `pathcomb replay` runs that input again.";
    json!({
        "id": kind,
        "name": format!("{kind:?}"),
        "shortDescription": {"text": title},
        "fullDescription": {"text": meaning},
        "help": {"text": format!("{meaning} {advice}")},
        "defaultConfiguration": {"level": "error"},
        "properties": {
            "precision": "very-high",
            "tags": tags,
        },
    })
}

fn suppression(finding: &Finding) -> Value {
    let kind = if finding.details.is_ignored { "inSource" } else { "external" };
    json!({"kind": kind, "status": "accepted"})
}

struct Log<'a> {
    directory: &'a Path,
}

impl Log<'_> {
    fn result(&self, finding: &Finding) -> Value {
        let mut location = self.location(&finding.file, finding.line);
        location["logicalLocations"] = json!([{"name": printable(&finding.target), "kind": "function"}]);
        let mut entry = json!({
            "ruleId": finding.kind,
            "level": if finding.confirmed { "error" } else { "warning" },
            "message": message(&account(finding)),
            "locations": [location],
            "codeFlows": flows(finding).iter().map(|flow| self.flow(flow)).collect::<Value>(),
            "properties": {"confirmed": finding.confirmed, "target": finding.target},
        });
        let stacks = [
            ("At the failure", &finding.stack),
            ("Allocated", &finding.allocated),
            ("Freed", &finding.freed),
        ];
        let stacks = stacks.iter().filter(|(_, frames)| !frames.is_empty());
        let stacks: Vec<Value> = stacks.map(|(title, frames)| self.stack(title, frames)).collect();
        if !stacks.is_empty() {
            entry["stacks"] = stacks.into();
        }
        entry
    }

    fn flow(&self, flow: &Flow) -> Value {
        let last = flow.steps.len() - 1;
        let steps = flow.steps.iter().enumerate().map(|(index, step)| {
            // Viewers drop a step without a place, so a call that the input makes is shown where the way ends.
            let (place, whose) = if step.line == 0 && index < last {
                (&flow.steps[last], "the input calls ")
            } else {
                (step, "")
            };
            let mut location = self.location(&place.file, place.line);
            location["message"] = message(&[format!("{whose}{}", step.note)]);
            json!({"location": location, "importance": if index == last { "essential" } else { "important" }})
        });
        json!({"message": {"text": flow.title}, "threadFlows": [{"locations": steps.collect::<Value>()}]})
    }

    fn stack(&self, title: &str, frames: &[Frame]) -> Value {
        let frames = frames.iter().map(|frame| {
            let mut location = self.location(&frame.file, frame.line);
            if !frame.function.is_empty() {
                location["logicalLocations"] = json!([{"name": printable(&frame.function)}]);
            }
            json!({"location": location})
        });
        json!({"message": {"text": title}, "frames": frames.collect::<Value>()})
    }

    fn location(&self, file: &str, line: u32) -> Value {
        if file.is_empty() {
            return json!({});
        }
        let path = relative(file, self.directory, self.directory);
        let artifact = if path.is_absolute() {
            json!({"uri": format!("file://{}", encoded(&path))})
        } else {
            json!({"uri": encoded(&path), "uriBaseId": ROOT})
        };
        let mut physical = json!({"artifactLocation": artifact});
        if line > 0 {
            physical["region"] = json!({"startLine": line});
        }
        json!({"physicalLocation": physical})
    }

    /// Says what was left out, so that an empty list of results is not taken for a clean one.
    fn invocation(&self, result: &RunResult) -> Value {
        let errors = result.files.iter().filter_map(|file| {
            let lines: Vec<String> = file.error.as_ref()?.lines().map(str::to_owned).collect();
            Some(json!({"level": "error", "message": message(&lines), "locations": [self.location(&file.file, 0)]}))
        });
        let incidents = result.incidents.iter().map(|incident| {
            let text = format!("stopped a run of {} that {}", incident.target, incident.message);
            let location = self.location(&incident.file, incident.line);
            json!({"level": "note", "message": message(&[text]), "locations": [location]})
        });
        json!({
            "executionSuccessful": !result.interrupted && result.targets.iter().all(|it| it.stop != Stop::Failed),
            "toolExecutionNotifications": errors.chain(incidents).collect::<Value>(),
        })
    }
}

/// What happened and on which input, in lines.
fn account(finding: &Finding) -> Vec<String> {
    let doubt = if finding.confirmed { "" } else { " (a replay did not confirm it)" };
    let mut lines = vec![format!("In {}: {}{doubt}", finding.target, finding.message)];
    lines.extend(finding.details.rule.iter().map(|rule| format!("Rule \"{}\": {}", rule.name, rule.text)));
    if let Some(difference) = &finding.details.difference {
        lines.extend([format!("Old: {}", difference.old), format!("New: {}", difference.new)]);
    }
    let input = finding::input(&finding.reproducer);
    lines.extend((!input.is_empty()).then(|| "Input:".to_owned()));
    lines.extend(input);
    lines
}

/// In a message, braces mark placeholders and `[text](target)` is a link.
fn message(lines: &[String]) -> Value {
    let line = |line: &String| {
        let line = printable(line).replace('{', "{{").replace('}', "}}");
        if line.contains("](") {
            line.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")
        } else {
            line
        }
    };
    json!({"text": lines.iter().map(line).collect::<Vec<_>>().join("\n")})
}

fn encoded(path: &Path) -> String {
    utf8_percent_encode(&path.to_string_lossy(), ESCAPED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::tests::sample;

    fn results(findings: Vec<Finding>, silenced: Vec<Finding>) -> Value {
        let text = write(&RunResult { directory: "/p q".into(), findings, silenced, ..RunResult::default() });
        assert!(is_ours(text.as_bytes()));
        serde_json::from_str::<Value>(&text).unwrap()["runs"][0]["results"].take()
    }

    #[test]
    fn a_file_is_named_from_the_folder_of_the_command_if_it_lies_there() {
        let uri = |file: &str| {
            let results = results(vec![Finding { file: file.into(), ..sample() }], Vec::new());
            results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].clone()
        };
        assert_eq!(uri("./src/../c:é #?%.c"), "c%3A%C3%A9%20%23%3F%25.c");
        assert_eq!(uri("/p q/src/a.c"), "src/a.c");
        assert_eq!(uri("../lib/a.c"), "file:///lib/a.c");
    }

    #[test]
    fn fingerprints_outlast_moved_lines_and_silencing() {
        let at = |line, source: &str| Finding { line, source: source.into(), ..sample() };
        let print =
            |results: &Value, index: usize| results[index]["partialFingerprints"]["pathcomb/v1"].clone();
        let before = results(vec![at(9, "a[i]"), at(3, "a[i]"), at(5, "b[i]")], Vec::new());
        let after = results(vec![at(19, "\ta[i] "), at(15, "b[i]")], vec![at(13, "a[i]")]);
        assert_eq!([0, 1, 2].map(|index| print(&before, index)), [0, 2, 1].map(|index| print(&after, index)));
        assert_eq!([0, 1].map(|index| print(&before, index)), ["46d1de5f6df20ec8:2", "46d1de5f6df20ec8:1"]);
        assert_ne!(print(&before, 1), print(&before, 2));
        assert_eq!([0, 1, 2].map(|index| after[index]["suppressions"].as_array().unwrap().len()), [0, 0, 1]);
    }

    #[test]
    fn a_suppression_says_where_it_is() {
        let mut ignored = sample();
        ignored.details.is_ignored = true;
        let results = results(Vec::new(), vec![ignored, sample()]);
        assert_eq!(
            [0, 1].map(|index| results[index]["suppressions"][0]["kind"].clone()),
            ["inSource", "external"]
        );
    }

    #[test]
    fn a_message_holds_no_placeholder_and_no_link() {
        let text = message(&["{0} a[1]".into(), "[go](1) \u{1b}".into()]);
        assert_eq!(text["text"], "{{0}} a[1]\n\\[go\\](1) \\\\u{{1b}}");
    }
}
