//! The way to a finding, as a list of places.

use pathcomb_model::{Finding, Frame, Waypoint};

use crate::text::count;

/// Of a longer way, the middle is left out.
const MOST_STEPS: usize = 200;
const PATH: &str = "The path of the input";

/// What happened on the way to a finding. The last step is the finding itself.
pub(crate) struct Flow {
    pub title: &'static str,
    /// A step that the input itself takes has line 0.
    pub steps: Vec<Waypoint>,
}

/// The ways that the finding records, the most telling first. There is at least one.
pub(crate) fn flows(finding: &Finding) -> Vec<Flow> {
    let at = |frame: &Frame, note: String| Waypoint { file: frame.file.clone(), line: frame.line, note };
    let call = |pair: &[Frame]| at(&pair[1], format!("calls {}", pair[0].function));
    let memory = [(&finding.allocated, "the memory is allocated"), (&finding.freed, "the memory is freed")];
    let memory = memory.iter().filter_map(|(stack, note)| Some(at(stack.first()?, (*note).to_owned())));
    let ending = |mut steps: Vec<Waypoint>, title, note: String| {
        steps = shortened(steps);
        steps.push(Waypoint { file: finding.file.clone(), line: finding.line, note });
        Flow { title, steps }
    };

    let breach =
        finding.details.rule.as_ref().and_then(|rule| rule.calls.split_last()).map(|(last, before)| {
            ending(
                before.to_vec(),
                "The calls that the rule watches",
                format!("{}, which breaks the rule", last.note),
            )
        });
    let ways = [
        (PATH, finding.details.path.clone()),
        ("The life of the memory", memory.collect()),
        ("The calls under way", finding.stack.windows(2).rev().map(call).collect()),
    ];
    let known = ways.into_iter().filter(|(_, steps)| !steps.is_empty());
    let flows: Vec<Flow> = breach
        .into_iter()
        .chain(known.map(|(title, steps)| ending(steps, title, finding.message.clone())))
        .collect();
    if flows.is_empty() { vec![ending(Vec::new(), PATH, finding.message.clone())] } else { flows }
}

fn shortened(mut steps: Vec<Waypoint>) -> Vec<Waypoint> {
    if steps.len() > MOST_STEPS {
        let gap = steps.drain(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2).len();
        let note = &mut steps[MOST_STEPS / 2].note;
        *note = format!("after {}, {note}", count(gap, "more step"));
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::tests::sample;

    #[test]
    fn a_long_way_keeps_both_ends() {
        let mut found = sample();
        found.details.path =
            (1..=1000).map(|line| Waypoint { line, note: "true".into(), ..Waypoint::default() }).collect();
        let steps = &flows(&found)[0].steps;
        let shown = [0, 99, 100, 199, 200].map(|index| (steps[index].line, steps[index].note.as_str()));
        let middle = (901, "after 800 more steps, true");
        assert_eq!(shown, [(1, "true"), (100, "true"), middle, (1000, "true"), (7, "it goes wrong")]);
    }
}
