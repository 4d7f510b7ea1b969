//! The format of a rule file.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::automaton::{Automaton, MAX_STATES, Refusal};
use crate::error::{Parsed, Problem, problem, suggestion};
use crate::formula::{Notation, Syntax};
use crate::pattern::Pattern;
use crate::rule::{Places, Rule, Rules};
use crate::table::Table;
use crate::temporal::Temporal;
use crate::token::Placed;
use crate::watched::{Moment, Watched, WatchedMethod};

const MAX_BYTES: usize = 1 << 20;
const KEYS: [&str; 9] = ["name", "subject", "on", "regex", "ltl", "states", "start", "events", "handle"];

type Item<'a> = Spanned<DeValue<'a>>;
/// A key, its place and its value.
type Entry<'a> = (&'a str, Range<usize>, &'a Item<'a>);

pub(crate) fn read(text: &str, earlier: &Rules) -> Parsed<Vec<Rule>> {
    if text.len() > MAX_BYTES {
        return problem(0, "a rule file may have at most 1 MiB");
    }
    let document = DeTable::parse(text)
        .map_err(|error| Problem(error.span().map_or(0, |span| span.start), error.message().to_owned()))?;
    let mut rules: Vec<Rule> = Vec::new();
    for (key, place, value) in entries(document.get_ref()) {
        if key != "rule" {
            return problem(place.start, format!("unknown key `{key}`; each rule starts with `[[rule]]`"));
        }
        let DeValue::Array(items) = value.get_ref() else {
            return problem(place.start, "write `[[rule]]`, with two pairs of brackets");
        };
        for item in items.iter() {
            let reader = Reader { text, start: item.span().start, entries: table(item, "a rule")? };
            let rule = reader.rule(earlier.sources.len())?;
            if earlier.rules.iter().chain(&rules).any(|other| other.name == rule.name) {
                return problem(reader.start, format!("another rule is named `{}` too", rule.name));
            }
            rules.push(rule);
        }
    }
    if rules.is_empty() { problem(0, "there is no rule; each starts with `[[rule]]`") } else { Ok(rules) }
}

/// In the order of the file.
fn entries<'a>(table: &'a DeTable<'a>) -> Vec<Entry<'a>> {
    let mut entries: Vec<Entry<'a>> =
        table.iter().map(|(key, value)| (&**key.get_ref(), key.span(), value)).collect();
    entries.sort_by_key(|(_, place, _)| place.start);
    entries
}

fn table<'a>(item: &'a Item<'a>, what: &str) -> Parsed<Vec<Entry<'a>>> {
    match item.get_ref() {
        DeValue::Table(table) => Ok(entries(table)),
        other => problem(item.span().start, format!("{what} must be a table, not {}", described(other))),
    }
}

fn string<'a>(item: &'a Item<'a>, what: &str) -> Parsed<&'a str> {
    match item.get_ref() {
        DeValue::String(text) => Ok(text),
        other => problem(item.span().start, format!("{what} must be a string, not {}", described(other))),
    }
}

fn described(value: &DeValue<'_>) -> String {
    let kind = value.type_str();
    format!("{} {kind}", if kind.starts_with(['a', 'i']) { "an" } else { "a" })
}

struct Reader<'a> {
    text: &'a str,
    start: usize,
    entries: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    fn get(&self, key: &str) -> Option<&'a Item<'a>> {
        self.entries.iter().find(|(known, ..)| *known == key).map(|(.., value)| *value)
    }

    fn string(&self, key: &str) -> Parsed<Option<(&'a str, usize)>> {
        self.get(key).map(|item| Ok((string(item, &format!("`{key}`"))?, item.span().start))).transpose()
    }

    fn rule(&self, source: usize) -> Parsed<Rule> {
        if let Some((key, place, _)) = self.entries.iter().find(|(key, ..)| !KEYS.contains(key)) {
            return problem(place.start, format!("unknown key `{key}`{}", suggestion(key, KEYS)));
        }
        let Some((name, _)) = self.string("name")?.filter(|(name, _)| !name.trim().is_empty()) else {
            return problem(self.start, "this rule has no `name`");
        };
        let (subject, subject_place) = self.string("subject")?.unwrap_or(("", self.start));
        let moment = self.moment()?;
        let mut syntax = Syntax::new(moment);
        self.read_events(&mut syntax)?;
        let (automaton, text, body) = self.body(&mut syntax)?;

        let carried: Vec<Vec<usize>> = (0..syntax.methods.len().max(1))
            .map(|method| {
                let used =
                    automaton.conditions(method).into_iter().flat_map(|at| &syntax.conditions.all[at].1);
                used.copied().collect::<std::collections::BTreeSet<usize>>().into_iter().collect()
            })
            .collect();
        let readings = |method: usize| {
            carried[method].iter().map(|&at| syntax.conditions.readings[at].0.clone()).collect::<Vec<_>>()
        };
        let method = |(index, (name, _)): (usize, &(String, usize))| WatchedMethod {
            name: name.clone(),
            readings: readings(index),
            handle: None,
        };
        let mut watched = Watched {
            subject: subject.to_owned(),
            moment,
            methods: syntax.methods.iter().enumerate().map(method).collect(),
            any_method: syntax.methods.is_empty().then(|| readings(0)),
            handle: None,
        };
        let handles = self.read_handles(&mut watched)?;
        let methods = syntax.methods.iter().map(|(_, place)| *place).collect();
        let places = Places { source, subject: subject_place, body, methods, handles };
        Ok(Rule {
            name: name.to_owned(),
            text,
            watched,
            automaton,
            conditions: syntax.conditions,
            carried,
            places,
        })
    }

    fn moment(&self) -> Parsed<Moment> {
        match self.string("on")? {
            Some(("call", _)) => Ok(Moment::Call),
            Some(("return", _)) => Ok(Moment::Return),
            other => problem(
                other.map_or(self.start, |(_, place)| place),
                "write `on = \"call\"` to bind callers, or `on = \"return\"` to bind the subject",
            ),
        }
    }

    fn read_events(&self, syntax: &mut Syntax) -> Parsed<()> {
        let Some(item) = self.get("events") else { return Ok(()) };
        let DeValue::Array(names) = item.get_ref() else {
            return problem(item.span().start, "`events` must be an array of the names of methods");
        };
        for name in names.iter() {
            syntax.method(string(name, "an event")?, name.span().start);
        }
        Ok(())
    }

    fn read_handles(&self, watched: &mut Watched) -> Parsed<Vec<usize>> {
        let Some(item) = self.get("handle") else { return Ok(vec![self.start; watched.methods.len()]) };
        let mut places = vec![item.span().start; watched.methods.len()];
        if let DeValue::String(name) = item.get_ref() {
            watched.handle = Some(name.to_string());
            return Ok(places);
        }
        for (function, place, name) in table(item, "`handle`, unless it is a name,")? {
            let Some(index) = watched.methods.iter().position(|method| method.name == function) else {
                let advice = suggestion(function, watched.methods.iter().map(|method| &method.name));
                return problem(place.start, format!("the rule does not name `{function}`{advice}"));
            };
            watched.methods[index].handle = Some(string(name, "a handle")?.to_owned());
            places[index] = name.span().start;
        }
        Ok(places)
    }

    /// The automaton, the rule in a line, and its place.
    fn body(&self, syntax: &mut Syntax) -> Parsed<(Automaton, String, usize)> {
        let mut bodies = self.entries.iter().filter(|(key, ..)| matches!(*key, "regex" | "ltl" | "states"));
        let (key, item) = match (bodies.next(), bodies.next()) {
            (Some((key, _, item)), None) => (*key, *item),
            (None, _) => return problem(self.start, "this rule needs a `regex`, an `ltl` or `states`"),
            (Some((first, ..)), Some((second, place, _))) => {
                return problem(place.start, format!("a rule has `{first}` or `{second}`, not both"));
            }
        };
        let (built, text) = if key == "states" {
            self.states(item, syntax)?
        } else if let Some(start) = self.get("start") {
            return problem(start.span().start, "`start` goes with `states`");
        } else {
            let text = string(item, &format!("`{key}`"))?;
            let notation = if key == "regex" { Notation::Regex } else { Notation::Temporal };
            let root = syntax.parse(&self.placed(text, item.span()), notation)?;
            let built = match notation {
                Notation::Regex => Automaton::build(&Pattern::new(syntax, root), syntax),
                _ => Automaton::build(&Temporal::new(syntax, root), syntax),
            };
            (built, text.lines().map(str::trim).collect::<Vec<_>>().join(" ").trim().to_owned())
        };
        let place = item.span().start;
        match built {
            Ok(automaton) => Ok((automaton, text, place)),
            Err(Refusal::MatchesNothing) => problem(place, "no sequence of calls matches this expression"),
            Err(Refusal::TooLarge) => problem(
                place,
                format!(
                    "its monitor would be too large (the limit is {MAX_STATES} states); split it into smaller rules"
                ),
            ),
        }
    }

    fn states(
        &self,
        item: &'a Item<'a>,
        syntax: &mut Syntax,
    ) -> Parsed<(Result<Automaton, Refusal>, String)> {
        let states = table(item, "`states`")?;
        let find = |name: &str, place: usize| match states.iter().position(|(known, ..)| *known == name) {
            Some(index) => Ok(index),
            None => {
                let advice = suggestion(name, states.iter().map(|(known, ..)| known));
                problem(place, format!("there is no state `{name}`{advice}"))
            }
        };
        if states.is_empty() || states.len() > MAX_STATES {
            return problem(item.span().start, format!("`states` must have from 1 to {MAX_STATES} entries"));
        }
        let start = self.string("start")?.map_or(Ok(0), |(name, place)| find(name, place))?;
        let (mut rows, mut lines) = (Vec::new(), Vec::new());
        for (state, _, item) in &states {
            let (mut row, mut shown) = (Vec::new(), Vec::new());
            for (event, place, next) in table(item, "a state")? {
                let name = string(next, "the next state")?;
                row.push((
                    syntax.parse(&self.placed(event, place), Notation::Event)?,
                    find(name, next.span().start)?,
                ));
                shown.push(format!("{event} -> {name}"));
            }
            rows.push(row);
            lines.push(format!(
                "{state}: {}",
                if shown.is_empty() { "nothing".to_owned() } else { shown.join(", ") }
            ));
        }
        Ok((Automaton::build(&Table { syntax, start, rows }, syntax), lines.join("; ")))
    }

    /// Finds each character of a string's value in the file, past its quotes and escapes.
    fn placed(&self, value: &str, span: Range<usize>) -> Placed {
        let raw = self.text.get(span.clone()).unwrap_or_default();
        let quotes =
            ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| raw.starts_with(quotes)).unwrap_or("");
        let mut rest = &raw[quotes.len()..];
        if quotes.len() == 3 {
            rest = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n")).unwrap_or(rest);
        }
        let has_escapes = quotes.starts_with('"');
        let mut units = Vec::new();
        for unit in value.chars() {
            while let Some(after) =
                rest.strip_prefix('\\').filter(|it| has_escapes && it.starts_with(char::is_whitespace))
            {
                rest = after.trim_start();
            }
            units.push((span.end - rest.len(), unit));
            let length = match rest.as_bytes() {
                [b'\\', b'u', ..] if has_escapes => 6,
                [b'\\', b'U', ..] if has_escapes => 10,
                [b'\\', b'x', ..] if has_escapes => 4,
                [b'\\', ..] if has_escapes => 2,
                [b'\r', b'\n', ..] if unit == '\n' => 2,
                _ => unit.len_utf8(),
            };
            rest = rest.get(length..).unwrap_or_default();
        }
        Placed { units, end: span.end - rest.len() }
    }
}
