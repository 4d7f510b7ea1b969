//! One finding, for the terminal.

use std::fmt::Write;
use std::path::Path;

use pathcomb_model::{Finding, Frame, Reproducer};

use crate::printable;

/// Of a longer stack, the middle is left out.
const MOST_FRAMES: usize = 10;

/// Where it is, the source line, how the run got there, and how to see it again.
pub fn finding(number: usize, finding: &Finding) -> String {
    let doubt = if finding.confirmed { "" } else { " (unconfirmed)" };
    let (file, target) = (printable(&finding.file), printable(&finding.target));
    let mut text = format!("{number}. {file}:{}: {} in {target}{doubt}\n", finding.line, finding.kind);
    let source = finding.source.trim().replace('\t', " ");
    // A stack of one call says no more than the heading.
    let is_obvious = matches!(&finding.stack[..], [only] if only.function == finding.target);
    let stacks = [
        frames("at", if is_obvious { &[] } else { &finding.stack }),
        frames("allocated at", &finding.allocated),
        frames("freed at", &finding.freed),
    ];
    let paragraphs = [
        vec![finding.message.clone()],
        (!source.is_empty()).then(|| format!("{} | {source}", finding.line)).into_iter().collect(),
        stacks.concat(),
        input(&finding.reproducer),
        recipe(&finding.reproducer),
    ];
    for (index, paragraph) in paragraphs.iter().filter(|lines| !lines.is_empty()).enumerate() {
        text.extend((index > 0).then_some('\n'));
        for line in paragraph {
            let _ = writeln!(text, "{}", format!("   {}", printable(line)).trim_end());
        }
    }
    text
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
    if lines.len() > MOST_FRAMES {
        let middle = MOST_FRAMES - 3..lines.len() - 2;
        lines.splice(middle.clone(), [format!("  ... {} more", middle.len())]);
    }
    lines
}

/// A program is summed up, and anything shorter is shown, to paste.
fn input(reproducer: &Reproducer) -> Vec<String> {
    if reproducer.name.is_empty() {
        reproducer.code.lines().map(str::to_owned).collect()
    } else {
        reproducer.summary.clone()
    }
}

fn recipe(reproducer: &Reproducer) -> Vec<String> {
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
mod tests {
    use pathcomb_model::FindingKind;

    use super::*;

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
        assert_eq!(finding(1, &found), expected);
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
