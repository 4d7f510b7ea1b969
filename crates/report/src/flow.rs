//! The way to a finding, as a list of places.

use pathcomb_model::{Finding, Frame, Waypoint};

/// Of a longer way, the middle is left out.
const MOST_STEPS: usize = 200;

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
    let mut calls = finding.details.rule.as_ref().map(|rule| rule.calls.clone()).unwrap_or_default();
    // The finding stands for the offending call.
    calls.pop_if(|last| (&last.file, last.line) == (&finding.file, finding.line));
    let ways = [
        ("The calls that the rule watches", calls),
        ("The path of the input", finding.details.path.clone()),
        ("The life of the memory", memory.collect()),
        ("The calls under way", finding.stack.windows(2).rev().map(call).collect()),
    ];
    let mut flows: Vec<Flow> = ways
        .into_iter()
        .filter(|(_, steps)| !steps.is_empty())
        .map(|(title, steps)| Flow { title, steps })
        .collect();
    if flows.is_empty() {
        flows.push(Flow { title: "The path of the input", steps: Vec::new() });
    }
    for Flow { steps, .. } in &mut flows {
        if steps.len() > MOST_STEPS {
            let gap = steps.drain(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2).len();
            let note = &mut steps[MOST_STEPS / 2].note;
            *note = format!("after {gap} more steps, {note}");
        }
        steps.push(Waypoint {
            file: finding.file.clone(),
            line: finding.line,
            note: finding.message.clone(),
        });
    }
    flows
}
