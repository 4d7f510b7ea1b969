//! New strings from old ones: stripping, changing case, replacing and repeating.

use pathcomb_theory::{CharClass, Offset, Side, Text};

use super::classes::{self, Case};
use super::operands::{
    MAX_REWRITTEN, bounded, bounded_at, branch, check, confined, int_at, join, name_of, natural, provided,
    text_at,
};
use crate::{Call, Machine, Shadow};

const MAX_REPEATS: i64 = 64;
/// The languages whose rules for case are their own.
const SPECIAL_LANGUAGES: [&str; 3] = ["tr", "az", "lt"];

pub fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let text = text_at(machine, call, 0)?;
    let rewritten = match &*call.method.name {
        // In this order the end does not depend on the start.
        "trim" => stripped(machine, &text, &classes::blanks(), &[Side::End, Side::Start]),
        "strip" => stripped(machine, &text, &classes::whitespace(), &[Side::End, Side::Start]),
        "stripLeading" => stripped(machine, &text, &classes::whitespace(), &[Side::Start]),
        "stripTrailing" => stripped(machine, &text, &classes::whitespace(), &[Side::End]),
        "toLowerCase" => in_case(machine, call, &text, Case::Lower),
        "toUpperCase" => in_case(machine, call, &text, Case::Upper),
        "replace" => replaced(machine, call, &text),
        "repeat" => {
            let count = int_at(machine, call, 1)?;
            if !check(machine, |arena| arena.at_least(count, 0)) {
                return Some(Shadow::None);
            }
            if text.len().fixed() == Some(1) {
                provided(machine, |arena| arena.at_most(count, 4_096))?;
                let arena = &mut machine.arena;
                let (units, fixed) = (text.units(arena), natural(arena, count));
                Some(Text::cycle(arena, units, Offset::new(count, fixed.unwrap_or(0), fixed)))
            } else {
                provided(machine, |arena| arena.at_most(count, MAX_REPEATS))?;
                let count = machine.fix(count)?;
                join(machine, &vec![text; count as usize])
            }
        }
        _ => None,
    };
    rewritten.map(Shadow::text)
}

pub fn stripped(machine: &mut Machine, text: &Text, class: &CharClass, sides: &[Side]) -> Option<Text> {
    let mut text = bounded(machine, text)?;
    // Where nothing can go, the length stays a plain variable, and later conditions need no SMT solver.
    if sides.contains(&Side::End) && !branch(machine, |arena| text.any_in(arena, class)) {
        return Some(text);
    }
    for &side in sides {
        // Every later test of a unit is far smaller if the start is known, and it mostly is.
        let stays = side == Side::Start && !branch(machine, |arena| text.take(arena, 1).any_in(arena, class));
        if !stays {
            text = text.strip(&mut machine.arena, class, side);
        }
    }
    Some(text)
}

fn in_case(machine: &mut Machine, call: &Call, text: &Text, case: Case) -> Option<Text> {
    if let Some(locale) = call.arguments.get(1) {
        let locale = name_of(machine, locale)?;
        (!SPECIAL_LANGUAGES.contains(&locale.split('_').next()?)).then_some(())?;
    }
    let text = confined(machine, text, &case.domain())?;
    Some(text.map(&mut machine.arena, |arena, unit| case.of(arena, unit)))
}

fn replaced(machine: &mut Machine, call: &Call, text: &Text) -> Option<Text> {
    let text = bounded(machine, text)?;
    if let Some((old, new)) = int_at(machine, call, 1).zip(int_at(machine, call, 2)) {
        return Some(text.map(&mut machine.arena, |arena, unit| {
            let is_old = arena.eq(unit, old);
            arena.ite(is_old, new, unit)
        }));
    }
    let old = bounded_at(machine, call, 1)?;
    if !branch(machine, |arena| text.contains(arena, &old)) {
        return Some(text);
    }
    let new = bounded_at(machine, call, 2)?;
    let arena = &mut machine.arena;
    if let (Some(&[old]), Some(new)) = (old.as_constant(arena).as_deref(), new.as_constant(arena)) {
        return translated(machine, &text, &CharClass::of([old]), new);
    }
    (text.capacity()? * (1 + new.len().high()?) <= 2 * MAX_REWRITTEN).then_some(())?;
    Some(text.replace(arena, &old, &new, None))
}

/// A bounded text with constant units in place of each one in the class.
pub fn translated(machine: &mut Machine, text: &Text, class: &CharClass, new: Vec<u32>) -> Option<Text> {
    let is_small = new.len() == 1 || text.capacity()? * new.len().max(2) <= 2 * MAX_REWRITTEN;
    is_small.then(|| text.translate(&mut machine.arena, &[(class.clone(), new)]))
}
