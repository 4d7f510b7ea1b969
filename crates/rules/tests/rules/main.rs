//! Rules from their text to their verdicts.

mod agreement;
mod blame;
mod conditions;
mod errors;

use pathcomb_model::{Caller, Event, Seen, SiteId};
use pathcomb_rules::{Division, Recorded, Rules};

fn text(on: &str, body: &str) -> String {
    format!("[[rule]]\nname = \"r\"\nsubject = \"S\"\non = \"{on}\"\n{body}\n")
}

fn rules(on: &str, body: &str) -> Rules {
    Rules::parse("rules.toml", &text(on, body)).unwrap_or_else(|error| panic!("{error} in {body}"))
}

/// A call by the user's code, on an object of its own. Old values are looked up as `old x`.
fn event(rules: &Rules, method: &str, values: &[(&str, Seen)]) -> Event {
    let readings = rules.all()[0].watched.readings(method).unwrap_or_default();
    let value =
        |name: String| values.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone());
    Event {
        rule: 0,
        method: method.to_owned(),
        object: 0,
        site: SiteId(7),
        caller: Caller::User,
        is_given: false,
        call: 0,
        step: 0,
        values: readings
            .iter()
            .map(|it| value(format!("{}{it}", if it.is_old { "old " } else { "" })))
            .collect(),
    }
}

fn first_violation(
    rules: &Rules,
    events: impl IntoIterator<Item = Event>,
    division: Division,
) -> Option<usize> {
    let recorded: Vec<_> =
        events.into_iter().map(|event| Recorded { event, file: "f".to_owned(), line: 1 }).collect();
    rules.breach(&recorded, division).map(|breach| breach.index)
}
