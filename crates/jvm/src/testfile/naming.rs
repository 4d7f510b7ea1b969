//! Names that say what a test shows, and what sets its input apart.

use pathcomb_jvm_class::Primitive;
use pathcomb_jvm_script::{Action, Expression, Operation, Purpose, Scalar, Script, Variable};
use pathcomb_model::FindingKind;

use super::locals::{lower_camel, property, simple_name, upper_camel};
use super::test::{Draft, PRINTED, RESULT, STATICS, Test};
use crate::discover::Library;
use crate::replay::seen::{Container, Seen};

const LONGEST_WORDS: usize = 28;

/// A name in parts. The circumstances are added only to tell tests apart.
pub struct Title {
    stem: String,
    circumstances: Vec<String>,
}

impl Title {
    pub fn of(library: &Library, draft: &Draft, test: &Test) -> Title {
        let script = &draft.observation.script;
        let calls = calls(script);
        let Some(&(operation, operands)) = calls.last() else {
            return Title { stem: "runs".into(), circumstances: Vec::new() };
        };
        let member = &operation.member;
        let is_top = library.own.first().is_some_and(|class| {
            library.is_subclass(&class.name, &member.class) || !library.is_own(&member.class)
        });
        let action = if member.is_constructor() { "constructor" } else { &member.name };
        let subject = match is_top {
            true => lower_camel(action),
            false => lower_camel(simple_name(&member.class)) + &upper_camel(action),
        };
        let names = library.method(member).map(|it| it.class.parameter_names(&it)).unwrap_or_default();
        let arguments = operands.iter().rev().zip(names.iter().rev()).rev();
        let described = arguments
            .filter_map(|(value, name)| Some(format!("When{}{}", upper_camel(name), state(script, *value)?)));
        let earlier = calls.iter().rev().skip(1).find(|(it, _)| it.action != Action::Construct);
        let history = earlier.map(|(it, _)| format!("After{}", upper_camel(&it.member.name)));
        Title {
            stem: subject + &behaviour(draft, test, operation, operands, &names),
            circumstances: described.chain(history).collect(),
        }
    }
}

/// A different name for each title.
pub fn distinguish(titles: &[Title]) -> Vec<String> {
    let described = |title: &Title| {
        let alike: Vec<&Title> = titles.iter().filter(|other| other.stem == title.stem).collect();
        let sharing =
            |words: &&String| alike.iter().filter(|other| other.circumstances.contains(words)).count();
        let rarest = title.circumstances.iter().min_by_key(sharing);
        let is_vague = title.stem.contains("Throws") && title.circumstances.len() == 1;
        let telling = rarest.filter(|words| sharing(words) < alike.len() || is_vague && alike.len() == 1);
        format!("{}{}", title.stem, telling.map_or("", |words| words))
    };
    let mut names: Vec<String> = Vec::new();
    for name in titles.iter().map(described) {
        let gap = if name.ends_with(|last: char| last.is_ascii_digit()) { "Case" } else { "" };
        let numbered = (2..).map(|number| format!("{name}{gap}{number}"));
        let free = [name.clone()].into_iter().chain(numbered).find(|it| !names.contains(it));
        names.extend(free);
    }
    names
}

/// The first operation of each call of the case.
fn calls(script: &Script) -> Vec<(&Operation, &[Variable])> {
    let mut calls = Vec::new();
    for statement in &script.statements {
        if let (Purpose::Call { index, .. }, Expression::Apply(operation, operands)) =
            (statement.purpose, &statement.expression)
            && index == calls.len()
        {
            calls.push((operation, &operands[..]));
        }
    }
    calls
}

fn behaviour(
    draft: &Draft,
    test: &Test,
    operation: &Operation,
    operands: &[Variable],
    names: &[String],
) -> String {
    let observation = &draft.observation;
    if let Some(bug) = &draft.bug {
        return match bug.kind {
            FindingKind::Hang => "Terminates".into(),
            FindingKind::Assertion => "KeepsItsAssertion".into(),
            FindingKind::Rule => "KeepsTheRule".into(),
            FindingKind::Crash => "DoesNotCrash".into(),
            _ => format!("Avoids{}", upper_camel(bug.message.split(':').next().unwrap_or_default())),
        };
    } else if let Some((class, _)) = &observation.thrown {
        return format!("Throws{}", simple_name(class));
    }
    let argument = |variable: Variable| {
        let from_end = operands.iter().rev().position(|it| *it == variable)?;
        names.iter().rev().nth(from_end).map(|name| upper_camel(name))
    };
    let change = test.lines.iter().filter_map(|line| line.check.as_deref()).find_map(|key| {
        let mut steps = key.split(' ').next()?.split('/');
        let root = steps.next()?;
        let whole = root.parse::<usize>().ok().and_then(|at| observation.watched.get(at));
        let part = steps.next().filter(|step| step.starts_with(char::is_alphabetic) && *step != "toString");
        let what = whole.and_then(|it| argument(it.variable)).or(part.map(|it| upper_camel(&property(it))));
        (whole.is_some() || root == STATICS).then(|| format!("Updates{}", what.unwrap_or("State".into())))
    });
    let is_checked = test.has_check(|key| key.starts_with(RESULT));
    let value = match &observation.result {
        _ if operation.action == Action::Construct => {
            return if is_checked { "SetsInitialState" } else { "Succeeds" }.into();
        }
        _ if !is_checked => None,
        Seen::Same(variable) if operation.action == Action::Call && operands.first() == Some(variable) => {
            return change.unwrap_or("ReturnsItself".into());
        }
        Seen::Same(variable) => argument(*variable).or(Some("StoredObject".into())),
        seen => result_words(seen).filter(|_| !draft.banned.contains(RESULT)).or(Some("Value".into())),
    };
    let prints = test.has_check(|key| key == PRINTED).then(|| "PrintsOutput".to_owned());
    let unchanged = test.has_check(|key| key.starts_with("unchanged")).then(|| "KeepsState".to_owned());
    value
        .map(|value| format!("Returns{value}"))
        .or(change)
        .or(prints)
        .or(unchanged)
        .unwrap_or("DoesNotThrow".into())
}

fn result_words(seen: &Seen) -> Option<String> {
    let counted = |count: usize, kind: &str, one: &str, many: &str| match count {
        0 => format!("Empty{kind}"),
        1 => format!("One{one}"),
        _ => format!("{count}{many}"),
    };
    Some(match seen {
        Seen::Null => "Null".into(),
        Seen::Scalar(..) => number(seen.scalar()?)?,
        Seen::Text { length: 0, .. } => "EmptyString".into(),
        Seen::Text { start, .. } => words(start).unwrap_or("Text".into()),
        Seen::Enum { name, .. } => upper_camel(name),
        Seen::Items { kind, length, .. } => {
            let kind = match kind {
                Container::Array(_) => "Array",
                Container::List => "List",
                Container::Set => "Set",
                Container::Bag => "Collection",
            };
            counted(*length, kind, "Item", "Items")
        }
        Seen::Map { size, .. } => counted(*size, "Map", "Entry", "Entries"),
        Seen::Object { class, views } if class.starts_with("java/util/Optional") => {
            if matches!(views.first(), Some(Seen::Scalar(_, 0))) { "Empty" } else { "Value" }.into()
        }
        Seen::Object { class, .. } => Some(upper_camel(simple_name(class)))
            .filter(|it| it.starts_with(char::is_alphabetic) && !class.contains("$$"))?,
        _ => return None,
    })
}

fn number(scalar: Scalar) -> Option<String> {
    let value = match scalar {
        Scalar::Whole(Primitive::Boolean, truth) => {
            return Some(if truth == 0 { "False" } else { "True" }.into());
        }
        Scalar::Whole(Primitive::Char, _) => return None,
        Scalar::Whole(_, number) => number as f64,
        Scalar::Float(number) => number.into(),
        Scalar::Double(number) => number,
    };
    let sign = if value < 0.0 { "Minus" } else { "" };
    Some(match value.abs() {
        _ if value.is_nan() => "NaN".into(),
        f64::INFINITY => format!("{sign}Infinity"),
        0.0 => "Zero".into(),
        1.0 => format!("{sign}One"),
        size if size < 1e6 && size.fract() == 0.0 => format!("{sign}{size}"),
        _ => return None,
    })
}

/// A text as part of a name, if it consists of a few words.
fn words(units: &[u16]) -> Option<String> {
    let text = String::from_utf16(units).ok()?;
    let is_wordy = text.len() <= LONGEST_WORDS
        && text.chars().all(|it| it.is_ascii_alphanumeric() || " -_".contains(it));
    let name = upper_camel(&text);
    // These would pass for the constants.
    let is_wordy = is_wordy && !["Null", "True", "False"].contains(&name.as_str());
    (is_wordy && name.bytes().filter(u8::is_ascii_alphabetic).count() > 1).then_some(name)
}

/// What an argument is like.
fn state(script: &Script, variable: Variable) -> Option<String> {
    let sized = |count: usize| match count {
        0 => "IsEmpty".to_owned(),
        1 => "HasOneItem".to_owned(),
        _ => format!("Has{count}Items"),
    };
    let what = match &script.statement(variable).expression {
        Expression::Null => "Null".to_owned(),
        Expression::Scalar(scalar) => number(*scalar).or_else(|| match *scalar {
            Scalar::Whole(Primitive::Char, unit) => char::from_u32(unit as u32)
                .filter(char::is_ascii_alphanumeric)
                .map(|it| upper_camel(&it.to_string())),
            Scalar::Whole(_, number) => Some(if number < 0 { "VeryNegative" } else { "Large" }.to_owned()),
            Scalar::Float(number) => Some(if number < 0.0 { "Negative" } else { "Positive" }.to_owned()),
            Scalar::Double(number) => Some(if number < 0.0 { "Negative" } else { "Positive" }.to_owned()),
        })?,
        Expression::Text(units) if units.is_empty() => "Empty".to_owned(),
        Expression::Text(units) if units.iter().all(|&unit| unit == 0x20) => "Blank".to_owned(),
        Expression::Text(units) => {
            return Some(words(units).map_or(format!("HasLength{}", units.len()), |it| format!("Is{it}")));
        }
        Expression::Array { items, .. } | Expression::Collection { items, .. } => {
            return Some(sized(items.len()));
        }
        Expression::Map { entries, .. } => return Some(sized(entries.len())),
        Expression::Apply(operation, _) if operation.action == Action::GetStatic => {
            upper_camel(&operation.member.name)
        }
        Expression::Apply(..) => {
            upper_camel(simple_name(script.statement(variable).ty.as_ref()?.class_name()?))
        }
        _ => return None,
    };
    Some(format!("Is{what}"))
}
