//! Words for what a test shows, and for what sets its input apart.

use num_bigint::{BigInt, Sign};
use pathcomb_model::{CallKind, FindingKind, Program, Value};

use super::Draft;
use super::expected::integer;
use crate::replay::protocol::Drive;
use crate::replay::seen::{Hop, Seen};
use crate::source::snake_case;

const LONGEST_WORDS: usize = 24;
/// Says that a method is the first to be called.
pub const NEW: &str = "when_new";

fn last_name(expression: &str) -> String {
    snake_case(expression.rsplit('.').next().unwrap_or_default())
}

fn number(value: &BigInt) -> Option<String> {
    match value.sign() {
        _ if value.bits() > 20 => None,
        Sign::NoSign => Some("zero".into()),
        Sign::Minus => Some(format!("minus_{}", value.magnitude())),
        Sign::Plus => Some(value.to_string()),
    }
}

/// The text as part of a name, if it consists of a few words.
fn words(points: &[u32]) -> Option<String> {
    let text: String = points.iter().map(|&point| char::from_u32(point)).collect::<Option<_>>()?;
    let is_wordy = text.chars().all(|it| it.is_ascii_alphanumeric() || " -_".contains(it))
        && text.len() <= LONGEST_WORDS;
    let name = snake_case(&text.to_lowercase());
    // These would pass for the constants.
    let is_wordy = is_wordy && !["none", "true", "false"].contains(&name.as_str());
    (is_wordy && name.bytes().filter(u8::is_ascii_alphabetic).count() > 1).then_some(name)
}

fn counted(count: usize) -> String {
    match count {
        1 => "one_item".into(),
        _ => format!("{count}_items"),
    }
}

fn kind_of(seen: &Seen) -> String {
    match (seen, seen.ty()) {
        (Seen::Bytes { .. }, _) => "bytes".into(),
        (Seen::Callable, _) => "callable".into(),
        (Seen::Named(symbol), _) => {
            last_name(symbol.expression.rsplit_once('.').map_or("value", |(owner, _)| owner))
        }
        (_, Some(ty)) => last_name(&ty.expression),
        (_, None) => "value".into(),
    }
}

fn value_words(seen: &Seen) -> Option<String> {
    match seen {
        Seen::None => Some("none".into()),
        Seen::Bool(value) => Some(value.to_string()),
        Seen::Int(digits) => {
            number(&integer(digits)).filter(|words| ["zero", "minus_1"].contains(&words.as_str()))
        }
        Seen::Float(text) => ["nan", "inf", "-inf", "0.0"]
            .into_iter()
            .zip(["nan", "infinity", "minus_infinity", "zero"])
            .find_map(|(written, name)| (text == written).then(|| name.into())),
        _ if seen.length() == Some(0) => Some(format!("empty_{}", kind_of(seen))),
        Seen::Text { start, .. } => words(start),
        Seen::Items { kind, length: 1, .. } if kind != "tuple" => Some(counted(1)),
        Seen::Object { ty: Some(_), .. } | Seen::Callable => Some(kind_of(seen)),
        Seen::Named(symbol) => Some(last_name(&symbol.expression)),
        _ => None,
    }
}

/// What a call that returns nothing does instead.
fn effect(draft: &Draft<'_>) -> Option<String> {
    let seen = &draft.seen;
    let mut watched = draft.script.watched.iter().zip(seen.before.iter().zip(&seen.after));
    if let Some((variable, (before, after))) = watched.find(|(_, (before, after))| before != after) {
        let mut what = draft.script.locals.hint(variable).unwrap_or(variable);
        if let (Seen::Object { views: old, .. }, Seen::Object { views, .. }) = (before, after) {
            let mut changed = views.iter().filter(|view| !old.contains(view)).map(|view| &view.0);
            what = changed
                .find_map(|hop| if let Hop::Attribute(name) = hop { Some(name.as_str()) } else { None })
                .unwrap_or(what);
        }
        return Some(format!("updates_{}", snake_case(what)));
    }
    if let Some(Hop::Attribute(name)) =
        seen.changes.iter().find(|change| change.value.is_some()).and_then(|it| it.route.last())
    {
        return Some(format!("updates_{}", snake_case(name)));
    }
    let prints = seen
        .printed
        .iter()
        .zip(&seen.printed_before)
        .any(|(printed, &earlier)| printed.length() > Some(earlier));
    prints.then(|| "prints_output".into())
}

/// What a call does, as far as words say more than its type or a number would.
pub struct Behaviour {
    pub particular: Option<String>,
    /// Words that are true of it too, for a table in which another case shows them better.
    pub general: Option<String>,
}

/// The name of the argument whose numbers the call returns or leaves in order, and whether they were not before.
fn sorting(draft: &Draft<'_>) -> Option<(String, bool)> {
    let numbers = |seen: &Seen| -> Option<Vec<BigInt>> {
        let Seen::Items { items, kind, .. } = seen else { return None };
        let number = |item: &Seen| if let Seen::Int(digits) = item { Some(integer(digits)) } else { None };
        items.iter().map(number).collect::<Option<_>>().filter(|_| kind == "list")
    };
    let seen = &draft.seen;
    let outcome = seen.results.last().filter(|&result| *result != Seen::None).or(seen.after.first())?;
    let mut given = numbers(seen.before.first()?)?;
    let was_sorted = given.is_sorted();
    given.sort();
    let name = draft.script.locals.hint(draft.script.watched.first()?)?;
    (numbers(outcome)? == given).then(|| (snake_case(name), !was_sorted))
}

pub fn behaviour(draft: &Draft<'_>) -> Behaviour {
    let sorting = sorting(draft).filter(|_| draft.bug.is_none());
    let general = sorting.as_ref().map(|(name, _)| format!("sorts_{name}"));
    match sorting {
        Some((_, true)) => Behaviour { particular: general.clone(), general },
        _ => Behaviour { particular: outcome(draft), general },
    }
}

fn outcome(draft: &Draft<'_>) -> Option<String> {
    let result = draft.seen.results.last().unwrap_or(&Seen::Unknown);
    let kind = draft.script.steps.last().map(|step| step.kind);
    Some(match (draft.bug.map(|finding| finding.kind), &draft.seen.failure) {
        (Some(FindingKind::Hang), None) => "terminates".into(),
        (Some(FindingKind::Assertion), _) => "keeps_its_assertion".into(),
        (Some(_), None) => "does_not_crash".into(),
        (Some(_), Some(raised)) => format!("avoids_{}", last_name(&raised.ty.expression)),
        (None, Some(raised)) => format!("raises_{}", last_name(&raised.ty.expression)),
        (None, None) => match (kind, draft.seen.drives.last(), result) {
            (Some(CallKind::Constructor), _, Seen::Object { views, .. }) if !views.is_empty() => {
                "sets_initial_state".into()
            }
            (Some(CallKind::Constructor), ..) => "creates_instance".into(),
            (_, Some(Drive::Take), _) => "keeps_yielding".into(),
            (_, Some(Drive::List | Drive::Collect), _) => match result.length()? {
                0 => "yields_nothing".into(),
                count => format!("yields_{}", counted(count)),
            },
            (_, Some(Drive::Enter | Drive::EnterAsync), _) => "enters_and_leaves".into(),
            (_, _, Seen::Same { variable: Some(variable), .. }) => {
                let is_receiver = kind.is_some_and(CallKind::has_receiver)
                    && draft.script.watched.first() == Some(variable);
                let name = draft.script.locals.hint(variable).filter(|_| !is_receiver).unwrap_or("itself");
                format!("returns_{}", snake_case(name))
            }
            (_, _, Seen::None) => effect(draft).unwrap_or_else(|| "returns_none".into()),
            // The type is all that its test asserts.
            (_, _, Seen::Vague { .. }) => format!("returns_{}", kind_of(result)),
            _ => value_words(result).map(|words| format!("returns_{words}")).or_else(|| effect(draft))?,
        },
    })
}

/// Phrases that are true of the case, the most telling first.
pub fn circumstances(draft: &Draft<'_>, program: &Program) -> Vec<String> {
    let Some((last, earlier)) = draft.case.case.calls.split_last() else { return Vec::new() };
    let mut phrases: Vec<(u8, String)> = Vec::new();
    let callable = |call: &pathcomb_model::Call| program.callables.get(call.callee.index());
    let steps: Vec<String> = earlier
        .iter()
        .filter_map(callable)
        .filter(|it| it.kind != CallKind::Constructor)
        .map(|it| last_name(&it.symbol.expression))
        .collect();
    match steps.last() {
        Some(step) => {
            phrases.extend([(1, format!("after_{step}")), (4, format!("after_{}_calls", steps.len()))])
        }
        None if callable(last).is_some_and(|it| it.kind.has_receiver()) => phrases.push((3, NEW.into())),
        None => {}
    }
    phrases.retain(|(_, phrase)| phrase != "after_1_calls");
    if let Some(raised) =
        draft.seen.failure.as_ref().filter(|raised| draft.bug.is_none() && raised.summary.is_ascii())
    {
        let message = snake_case(&raised.summary.to_lowercase());
        let start: Vec<&str> = message.split('_').take(5).collect();
        phrases.extend(
            (start.len() > 1 && matches!(raised.message, Seen::Text { .. }))
                .then(|| (3, format!("saying_{}", start.join("_")))),
        );
    }
    let mut arguments: Vec<_> =
        callable(last).iter().flat_map(|it| &it.parameters).zip(&last.arguments).collect();
    if callable(last).is_some_and(|it| it.kind.has_receiver()) && !arguments.is_empty() {
        describe("its", arguments.remove(0).1, program, 0, &mut phrases);
        phrases.retain(|(_, phrase)| phrase != "when_its_is_shared");
    }
    for (parameter, value) in arguments {
        describe(&parameter.name, value, program, 0, &mut phrases);
    }
    phrases.sort_by_key(|phrase| phrase.0);
    phrases.into_iter().map(|phrase| phrase.1).collect()
}

fn describe(name: &str, value: &Value, program: &Program, lag: u8, phrases: &mut Vec<(u8, String)>) {
    let name = snake_case(name);
    let mut say = |rank: u8, words: &str| phrases.push((rank + lag, format!("when_{name}_{words}")));
    let mut sized = |size: usize, unit: &str| match size {
        0 => say(0, "is_empty"),
        1 => say(2, &format!("has_one_{unit}")),
        _ => say(2, &format!("has_{size}_{unit}s")),
    };
    match value.chosen() {
        Value::Omitted => say(3, if lag == 0 { "is_omitted" } else { "is_unset" }),
        Value::Bool(value) => say(1, &format!("is_{value}")),
        Value::Constant(id) => {
            let words = program.constants.get(id.index()).map(|it| last_name(&it.symbol.expression));
            let words =
                words.map(|words| if words.starts_with("lambda") { "a_function".into() } else { words });
            if let Some(words) = words.filter(|words| (1..=LONGEST_WORDS).contains(&words.len())) {
                say(0, &format!("is_{words}"));
            }
        }
        Value::Int(value) => {
            say(1, ["is_negative", "is_zero", "is_positive"][value.sign() as usize]);
            say(
                if value.bits() > 50 { 0 } else { 3 },
                &format!("is_{}", number(value).unwrap_or_else(|| "large".into())),
            );
        }
        Value::Float(bits) => say(
            1,
            match f64::from_bits(*bits) {
                value if value.is_nan() => "is_nan",
                value if value.is_infinite() => "is_infinite",
                0.0 => "is_zero",
                value if value.abs() > 1e15 => "is_huge",
                value if value < 0.0 => "is_negative",
                _ => "is_positive",
            },
        ),
        Value::Text(_, points) => match words(points) {
            Some(words) => say(1, &format!("is_{words}")),
            None => sized(points.len(), "character"),
        },
        Value::Bytes(_, bytes) => sized(bytes.len(), "byte"),
        Value::Collection(_, items) => sized(items.len(), "item"),
        Value::Map(_, entries) => sized(entries.len(), "item"),
        Value::Alias(_) => say(1, "is_shared"),
        Value::Object(maker, values) if lag == 0 => {
            for (parameter, value) in
                program.callables.get(maker.index()).iter().flat_map(|it| &it.parameters).zip(values)
            {
                describe(&format!("{name}_{}", parameter.name), value, program, 4, phrases);
            }
        }
        _ => {}
    }
}
