//! One finding, for the terminal.

use std::fmt::Write;
use std::path::Path;

use pathcomb_model::{BrokenRule, Difference, Finding, Frame, Reproducer};

use crate::printable;
use crate::style::{BAD, CODE, DOUBTFUL, FAINT, STRONG, paint};
use crate::text::{pad, width};

/// Of a longer stack, the middle is left out.
const MOST_FRAMES: usize = 10;
/// The same for the calls that break a rule.
const MOST_CALLS: usize = 24;

/// Where it is, the source line, how the run got there, and how to see it again.
pub fn finding(number: usize, finding: &Finding) -> String {
    let (style, doubt) = if finding.confirmed { (BAD, "") } else { (DOUBTFUL, " (unconfirmed)") };
    let place = paint(STRONG, format!("{number}. {}:{}:", printable(&finding.file), finding.line));
    let (kind, target) = (paint(style, finding.kind.to_string()), printable(&finding.target));
    let mut text = format!("{place} {kind} in {target}{doubt}\n");
    let source = printable(&finding.source.trim().replace('\t', " "));
    let gutter = paint(FAINT, format!("{} |", finding.line));
    // A stack of one call says no more than the heading.
    let is_obvious = matches!(&finding.stack[..], [only] if only.function == finding.target);
    let stacks = [
        frames("at", if is_obvious { &[] } else { &finding.stack }),
        frames("allocated at", &finding.allocated),
        frames("freed at", &finding.freed),
    ];
    let safe = |lines: Vec<String>| lines.iter().map(|line| printable(line)).collect::<Vec<_>>();
    let code = |line: &String| if line.is_empty() { String::new() } else { paint(CODE, printable(line)) };
    let paragraphs = [
        vec![printable(&finding.message)],
        (!source.is_empty()).then(|| format!("{gutter} {source}")).into_iter().collect(),
        safe(stacks.concat()),
        finding.details.rule.as_ref().map(rule).unwrap_or_default(),
        input(&finding.reproducer).iter().map(code).collect(),
        finding.details.difference.as_ref().map(outcomes).unwrap_or_default(),
        safe(recipe(&finding.reproducer)),
    ];
    for (index, paragraph) in paragraphs.iter().filter(|lines| !lines.is_empty()).enumerate() {
        text.extend((index > 0).then_some('\n'));
        for line in paragraph {
            let _ = writeln!(text, "{}", format!("   {line}").trim_end());
        }
    }
    text
}

/// The rule, and the calls of which the last breaks it.
fn rule(rule: &BrokenRule) -> Vec<String> {
    let digits = rule.calls.len().to_string().len();
    let notes: Vec<String> = rule.calls.iter().map(|call| printable(&call.note)).collect();
    let column = notes.iter().map(|note| width(note)).max().unwrap_or(0);
    let calls = rule.calls.iter().zip(&notes).zip(1..).map(|((call, note), number)| {
        let place = match call.line {
            0 => "called by the input".to_owned(),
            line => format!("{}:{line}", printable(&call.file)),
        };
        let mark = if number == notes.len() { paint(BAD, "  <- breaks it") } else { String::new() };
        format!("  {number:>digits$}. {}  {}{mark}", pad(note, column), paint(FAINT, place))
    });
    let mut lines = vec![format!("rule \"{}\": {}", printable(&rule.name), printable(&rule.text))];
    lines.extend(shortened(calls.collect(), MOST_CALLS, MOST_CALLS / 2));
    lines
}

fn outcomes(Difference { old, new, .. }: &Difference) -> Vec<String> {
    let side = |(lead, text): (&str, &String)| format!("{} {}", paint(STRONG, lead), printable(text));
    [("old:", old), ("new:", new)].map(side).into()
}

/// At most `most` lines, the last `tail` among them.
fn shortened(mut lines: Vec<String>, most: usize, tail: usize) -> Vec<String> {
    if lines.len() > most {
        let middle = most - tail - 1..lines.len() - tail;
        lines.splice(middle.clone(), [format!("  ... {} more", middle.len())]);
    }
    lines
}

fn frames(lead: &str, stack: &[Frame]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for repeats in stack.chunk_by(|first, second| first == second) {
        let Frame { function, file, line } = &repeats[0];
        let lead = if lines.is_empty() { lead } else { "  called from" };
        let within = if function.is_empty() { String::new() } else { format!(" in {function}") };
        let times = if repeats.len() > 1 { format!(" ({} times)", repeats.len()) } else { String::new() };
        lines.push(format!("{lead} {file}:{line}{within}{times}"));
    }
    shortened(lines, MOST_FRAMES, 2)
}

/// A program is summed up, and anything shorter is shown, to paste.
pub(crate) fn input(reproducer: &Reproducer) -> Vec<String> {
    if reproducer.name.is_empty() {
        reproducer.code.lines().map(str::to_owned).collect()
    } else {
        reproducer.summary.clone()
    }
}

pub(crate) fn recipe(reproducer: &Reproducer) -> Vec<String> {
    let Reproducer { name, commands, saved_in, .. } = reproducer;
    match (saved_in.is_empty(), commands.is_empty()) {
        (true, true) => Vec::new(),
        (false, true) => vec![format!("saved in {saved_in}")],
        (true, false) => {
            let lead = format!("`check --out DIR` saves {name} and its input. To build and run it:");
            [lead].into_iter().chain(commands.iter().map(|command| format!("  {command}"))).collect()
        }
        (false, false) => {
            let script = Path::new(saved_in).join(Reproducer::SCRIPT).display().to_string();
            vec![format!("to build and run it: sh {}", shlex::try_quote(&script).unwrap_or_default())]
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use pathcomb_model::{FindingKind, Waypoint};

    use super::*;
    use crate::style::plain;

    pub fn sample() -> Finding {
        Finding {
            details: Default::default(),
            kind: FindingKind::OutOfBounds,
            file: "a.c".into(),
            line: 7,
            target: "main".into(),
            message: "it goes wrong".into(),
            confirmed: true,
            source: String::new(),
            stack: Vec::new(),
            allocated: Vec::new(),
            freed: Vec::new(),
            reproducer: Reproducer { code: "main(1)".into(), ..Reproducer::default() },
        }
    }

    #[test]
    fn a_rule_shows_its_calls_and_a_difference_its_outcomes() {
        let call = |line, note: &str| Waypoint { file: "a.c".into(), line, note: note.into() };
        let calls = vec![call(0, "open"), call(5, "close"), call(7, "read with n = 1")];
        let mut found = sample();
        found.details.rule =
            Some(BrokenRule { name: "files".into(), text: "open; read*; close".into(), calls });
        found.details.difference = Some(Difference {
            old: "returns 1".into(),
            new: "returns \u{202e}2".into(),
            ..Difference::default()
        });
        let expected = r#"1. a.c:7: out-of-bounds in main
   it goes wrong

   rule "files": open; read*; close
     1. open             called by the input
     2. close            a.c:5
     3. read with n = 1  a.c:7  <- breaks it

   main(1)

   old: returns 1
   new: returns \u{202e}2
"#;
        assert_eq!(plain(&finding(1, &found)), expected);
    }

    fn frame(function: &str, line: u32) -> Frame {
        Frame { function: function.into(), file: "a.c".into(), line }
    }

    #[test]
    fn a_program_shows_its_stacks_its_input_and_its_script() {
        let found = Finding {
            details: Default::default(),
            kind: FindingKind::UseAfterFree,
            file: "a.c".into(),
            line: 7,
            target: "main".into(),
            message: "reads freed memory".into(),
            confirmed: false,
            source: "\treturn *p;".into(),
            stack: vec![frame("get", 7), frame("get", 6), frame("get", 6), frame("main", 12)],
            allocated: vec![frame("main", 10)],
            freed: vec![frame("main", 11)],
            reproducer: Reproducer {
                name: "reproducer.c".into(),
                code: "hidden".into(),
                summary: vec!["stdin: \"\u{1b}\"".into()],
                commands: vec!["hidden".into()],
                saved_in: "my bugs/a".into(),
                ..Reproducer::default()
            },
        };
        let expected = r#"1. a.c:7: use-after-free in main (unconfirmed)
   reads freed memory

   7 | return *p;

   at a.c:7 in get
     called from a.c:6 in get (2 times)
     called from a.c:12 in main
   allocated at a.c:10 in main
   freed at a.c:11 in main

   stdin: "\u{1b}"

   to build and run it: sh 'my bugs/a/run.sh'
"#;
        assert_eq!(plain(&finding(1, &found)), expected);
    }

    #[test]
    fn a_deep_stack_keeps_both_ends() {
        let lines = frames("at", &(1..=40).map(|line| frame("f", line)).collect::<Vec<_>>());
        assert_eq!(lines.len(), MOST_FRAMES);
        assert_eq!(
            lines[6..],
            [
                "  called from a.c:7 in f",
                "  ... 31 more",
                "  called from a.c:39 in f",
                "  called from a.c:40 in f"
            ]
        );
    }
}
