//! Equality and order of texts and their regions, with or without regard to case.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::Text;

use super::classes::{self, Case};
use super::operands::{ascending, bounded, branch, confined, int_at, part, text_at};
use crate::{Call, Machine, Shadow};

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (text, name) = (text_at(machine, call, 0)?, &*call.method.name);
    match name {
        "regionMatches" => return region_matches(machine, call, &text),
        "equalsIgnoreCase" if call.arguments[1].is_null() => return Some(Shadow::None),
        _ => {}
    }
    let other = text_at(machine, call, 1)?;
    let condition = match name {
        "contentEquals" => equal(machine, &text, &other)?,
        "equalsIgnoreCase" => equal_ignoring_case(machine, &text, &other)?,
        "compareTo" | "compare" => return difference(machine, &text, &other).map(Shadow::int),
        "compareToIgnoreCase" => {
            let (text, other) = (folded(machine, &text)?, folded(machine, &other)?);
            return difference(machine, &text, &other).map(Shadow::int);
        }
        "startsWith" => {
            let (mut rest, length) = (text.clone(), text.len().term());
            if let Some(start) = int_at(machine, call, 2) {
                let zero = machine.arena.int(0);
                if !branch(machine, |arena| ascending(arena, &[zero, start, length])) {
                    return Some(Shadow::None);
                }
                rest = part(machine, &text, start, length)?;
            }
            let prefix = bounded(machine, &other)?;
            rest.starts_with(&mut machine.arena, &prefix)
        }
        "endsWith" => {
            let (text, suffix) = (bounded(machine, &text)?, bounded(machine, &other)?);
            text.ends_with(&mut machine.arena, &suffix)
        }
        _ => return None,
    };
    Some(machine.truth(condition))
}

/// Two texts, of which at least one is bounded.
fn comparable(machine: &mut Machine, text: &Text, other: &Text) -> Option<(Text, Text)> {
    let has_bound = text.capacity().or(other.capacity()).is_some();
    Some((if has_bound { text.clone() } else { bounded(machine, text)? }, other.clone()))
}

fn equal(machine: &mut Machine, text: &Text, other: &Text) -> Option<Term> {
    let (text, other) = comparable(machine, text, other)?;
    Some(text.equals(&mut machine.arena, &other))
}

fn folded(machine: &mut Machine, text: &Text) -> Option<Text> {
    let text = confined(machine, text, &Case::Lower.domain())?;
    Some(text.map(&mut machine.arena, |arena, unit| Case::Lower.of(arena, unit)))
}

pub fn equal_ignoring_case(machine: &mut Machine, text: &Text, other: &Text) -> Option<Term> {
    let arena = &mut machine.arena;
    for (text, word) in [(text, other), (other, text)] {
        if let Some(word) = word.as_constant(arena).filter(|word| word.iter().all(|&unit| unit < 0x80)) {
            return Some(spells_in_any_case(arena, text, &word));
        }
    }
    let (text, other) = (folded(machine, text)?, folded(machine, other)?);
    Some(text.equals(&mut machine.arena, &other))
}

/// Exact for any text, since the word is ASCII.
fn spells_in_any_case(arena: &mut Arena, text: &Text, word: &[u32]) -> Term {
    let mut conditions = vec![text.len().is(arena, word.len())];
    for (index, &expected) in word.iter().enumerate() {
        let unit = text.unit(arena, index);
        conditions.push(classes::variants(expected).contains(arena, unit));
    }
    arena.all(&conditions)
}

/// That of the first units that differ, or else that of the lengths.
fn difference(machine: &mut Machine, text: &Text, other: &Text) -> Option<Term> {
    let (text, other) = comparable(machine, text, other)?;
    let (shared, arena) =
        (text.len().high().into_iter().chain(other.len().high()).min()?, &mut machine.arena);
    let lengths = arena.sub(text.len().term(), other.len().term());
    Some((0..shared).rev().fold(lengths, |later, index| {
        let (a, b) = (text.unit(arena, index), other.unit(arena, index));
        let differs = [text.len().exceeds(arena, index), other.len().exceeds(arena, index), arena.ne(a, b)];
        let (differs, units) = (arena.all(&differs), arena.sub(a, b));
        arena.ite(differs, units, later)
    }))
}

fn region_matches(machine: &mut Machine, call: &Call, text: &Text) -> Option<Shadow> {
    let first = call.arguments.len() - 4;
    let ignores_case = first == 2 && machine.decide(&call.arguments[1]);
    let (start, other) = (int_at(machine, call, first)?, text_at(machine, call, first + 1)?);
    let (other_start, count) = (int_at(machine, call, first + 2)?, int_at(machine, call, first + 3)?);
    let arena = &mut machine.arena;
    let (zero, end, other_end) = (arena.int(0), arena.add(start, count), arena.add(other_start, count));
    let orders =
        [[zero, start], [zero, other_start], [end, text.len().term()], [other_end, other.len().term()]];
    let fits = orders.map(|order| ascending(arena, &order));
    if !branch(machine, |arena| arena.all(&fits)) || branch(machine, |arena| ascending(arena, &[count, zero]))
    {
        return Some(Shadow::None);
    }
    let (region, other) = (part(machine, text, start, end)?, part(machine, &other, other_start, other_end)?);
    let is_equal = if ignores_case { equal_ignoring_case } else { equal }(machine, &region, &other)?;
    Some(machine.truth(is_equal))
}
