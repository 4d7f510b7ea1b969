//! Judges the calls that a replay has recorded.

use pathcomb_model::{BrokenRule, Caller, Event, Outcome, Waypoint};
use pathcomb_term::Arena;

use crate::evaluate::Division;
use crate::monitor::{Monitors, Verdict};
use crate::rule::Rules;
use crate::watched::Moment;

/// An event of a run without tracing. It has neither terms nor a site.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub event: Event,
    /// Empty, with line 0, where no code of the user's is involved.
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The index of the offending event.
    pub index: usize,
    /// For the finding.
    pub message: String,
    pub rule: BrokenRule,
}

impl Rules {
    /// The first violation, unless the case itself is to blame for it.
    pub fn breach(&self, recorded: &[Recorded], division: Division) -> Option<Breach> {
        let (mut monitors, mut arena) = (Monitors::new(division), Arena::new());
        let (index, outcome) = recorded.iter().enumerate().find_map(|(index, recorded)| {
            match monitors.take(self, &recorded.event, &mut arena).verdict {
                Verdict::Holds => None,
                Verdict::Ends(outcome) => Some((index, outcome)),
            }
        })?;
        let last = &recorded[index].event;
        let rule = &self.all()[last.rule as usize];
        let is_return = rule.watched.moment == Moment::Return;
        let waypoint = |Recorded { event, file, line }: &Recorded| {
            let (file, line) = match event.caller {
                Caller::Generated if !is_return => (String::new(), 0),
                _ => (file.clone(), *line),
            };
            Waypoint { file, line, note: format!("{}{}", event.method, self.shown_values(event)) }
        };
        let own = recorded[..=index]
            .iter()
            .filter(|it| (it.event.rule, it.event.object) == (last.rule, last.object));
        let action = if is_return { "the return from" } else { "the call of" };
        (outcome != Outcome::Rejected).then(|| Breach {
            index,
            message: format!("{action} {} breaks the rule \"{}\"", last.method, rule.name),
            rule: BrokenRule {
                name: rule.name.clone(),
                text: rule.text.clone(),
                calls: own.map(waypoint).collect(),
            },
        })
    }

    /// Such as ` with result = -5`.
    fn shown_values(&self, event: &Event) -> String {
        let readings = self.all()[event.rule as usize].watched.readings(&event.method).unwrap_or_default();
        let shown: Vec<String> = (readings.iter().zip(&event.values))
            .filter_map(|(reading, value)| {
                let name = if reading.is_old { format!("old({reading})") } else { reading.to_string() };
                Some(format!("{name} = {}", value.as_ref()?))
            })
            .collect();
        if shown.is_empty() { String::new() } else { format!(" with {}", shown.join(", ")) }
    }
}
