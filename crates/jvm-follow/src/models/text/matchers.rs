//! `Pattern`, `Matcher`, and the methods of `String` that take a regular expression.

use std::rc::Rc;

use pathcomb_theory::{Anchoring, Text};

use super::builders;
use super::operands::{
    bounded, check, checked_part, confined, fixed_at, int_at, spelling_at, string_value, text_at,
};
use super::printing::Piece;
use super::regex::{self, Search};
use super::regex_syntax::{self, Translation};
use crate::{Call, Contents, DISAGREEMENT, Machine, Shadow};

/// That of a constant string among the arguments.
fn written(machine: &mut Machine, call: &Call, index: usize) -> Option<Rc<Translation>> {
    let source: Vec<u16> = spelling_at(machine, call, index)?.iter().map(|&unit| unit as u16).collect();
    regex_syntax::translate(&source, 0)
}

/// That of the receiver.
fn compiled(machine: &Machine, call: &Call) -> Option<Rc<Translation>> {
    let Contents::Parts(parts) = machine.contents(call.object(0)?) else { return None };
    let source = machine.value(*parts.first()?);
    regex_syntax::translate(
        &machine.units(&source).filter(|_| !source.is_symbolic())?,
        parts.get(1)?.whole()? as u32,
    )
}

pub fn on_string(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let search = Search::new(written(machine, call, 1)?, text_at(machine, call, 0)?);
    once(machine, call, search, 2)
}

pub fn on_pattern(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let translation = match &*call.method.name {
        "matches" => written(machine, call, 0)?,
        "matcher" | "split" => compiled(machine, call)?,
        _ => return None,
    };
    let search = Search::new(translation, text_at(machine, call, 1)?);
    if &*call.method.name != "matcher" {
        return once(machine, call, search, 2);
    }
    machine.set_state(call.result()?.object()?, search);
    Some(Shadow::None)
}

/// What needs no earlier match. `extra` is the index of a limit or a replacement.
fn once(machine: &mut Machine, call: &Call, mut search: Search, extra: usize) -> Option<Shadow> {
    match &*call.method.name {
        "matches" => {
            let matches = search.anchored(machine, Anchoring::Whole)?;
            Some(machine.truth(matches))
        }
        "split" => {
            let limit = if call.arguments.len() > extra { fixed_at(machine, call, extra)? } else { 0 };
            let parts = search.split(machine, limit)?;
            fill(machine, call, parts)
        }
        name => {
            let replacement = text_at(machine, call, extra)?;
            search.replace(machine, &replacement, name == "replaceAll").map(Shadow::text)
        }
    }
}

/// Gives the strings in the array that the call returned their shadows.
fn fill(machine: &mut Machine, call: &Call, parts: Vec<Text>) -> Option<Shadow> {
    let array = call.result()?.object()?;
    let Contents::Items(items) = machine.contents(array).clone() else { return None };
    if items.len() != parts.len() {
        machine.lose(&(call.method.label() + DISAGREEMENT));
        return Some(Shadow::None);
    }
    for (index, (&item, part)) in items.iter().zip(parts).enumerate() {
        let element = string_value(machine, call, item, part);
        machine.set_element(array, index, element);
    }
    Some(Shadow::None)
}

pub fn on_matcher(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if &*call.method.name == "quoteReplacement" {
        let text = text_at(machine, call, 0)?;
        return confined(machine, &text, &regex::specials().complement()).map(Shadow::text);
    }
    let matcher = call.object(0)?;
    let mut search = machine.state::<Search>(matcher)?.clone();
    let afresh = |search: &Search, text: Text| Search::new(search.translation.clone(), text);
    let condition = match (&*call.method.name, call.arguments.len()) {
        ("groupCount" | "pattern", _) => return Some(Shadow::None),
        ("toMatchResult", _) => {
            machine.set_state(call.result()?.object()?, search);
            return Some(Shadow::None);
        }
        ("reset", count) => {
            let text = if count == 1 { search.text.clone() } else { text_at(machine, call, 1)? };
            machine.set_state(matcher, afresh(&search, text));
            return Some(Shadow::None);
        }
        ("replaceAll" | "replaceFirst", _) => {
            let search = afresh(&search, search.text.clone());
            machine.set_state(matcher, search.clone());
            return once(machine, call, search, 1);
        }
        ("group" | "start" | "end", _) => {
            let shadow = group(machine, call, &mut search)?;
            machine.set_state(matcher, search);
            return Some(shadow);
        }
        ("appendReplacement" | "appendTail", count) => {
            let parts = match count {
                2 => vec![search.pending.clone()],
                _ if !check(machine, |_| search.has_match()) => return Some(Shadow::None),
                _ => {
                    let replacement = text_at(machine, call, 2)?;
                    search.replace_match(machine, &replacement)?
                }
            };
            let pieces =
                builders::held(machine, call, 1)?.into_iter().chain(parts.into_iter().map(Piece::Known));
            builders::set(machine, call, &call.arguments[1], pieces.collect())?;
            machine.set_state(matcher, search);
            return Some(Shadow::None);
        }
        ("matches", _) => search.anchored(machine, Anchoring::Whole)?,
        ("lookingAt", _) => search.anchored(machine, Anchoring::Prefix)?,
        ("find", 1) => search.find(machine)?,
        ("find", _) => {
            let (start, text) = (int_at(machine, call, 1)?, bounded(machine, &search.text)?);
            let Some(from) = checked_part(machine, &text, start, text.len().term())? else {
                return Some(Shadow::None);
            };
            search = afresh(&search, text);
            search.find_in(machine, from)?
        }
        _ => return None,
    };
    machine.set_state(matcher, search);
    Some(machine.truth(condition))
}

/// `group`, `start` and `end`.
fn group(machine: &mut Machine, call: &Call, search: &mut Search) -> Option<Shadow> {
    if !check(machine, |_| search.has_match()) {
        return Some(Shadow::None);
    }
    let number = match call.arguments.get(1) {
        None => Some(0),
        Some(name) if name.object().is_some() => search.group_named(&spelling_at(machine, call, 1)?),
        Some(_) => usize::try_from(fixed_at(machine, call, 1)?).ok(),
    };
    let groups = search.groups(machine)?;
    let Some(group) = number.and_then(|number| groups.get(number)).filter(|it| machine.branch(it.exists))
    else {
        return Some(Shadow::None);
    };
    let (start, end) = search.text.span_of(&mut machine.arena, &group.part);
    Some(match &*call.method.name {
        "start" => Shadow::int(start.term()),
        "end" => Shadow::int(end.term()),
        _ => Shadow::text(group.part.clone()),
    })
}
