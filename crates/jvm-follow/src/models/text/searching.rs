//! Finding texts and code points in a text.

use pathcomb_term::Term;
use pathcomb_theory::{Cut, Offset, Side, Text};

use super::operands::{
    ascending, bounded, bounded_at, branch, check_index, check_range, clamped, confined, int_at, natural,
    part, provided, single, truth, unit_at,
};
use super::{characters, classes};
use crate::{Call, Machine, Shadow};

/// The most pairs of a position in the text and one in the needle.
const MAX_PAIRS: usize = 16_000;

/// `contains`, `indexOf` and `lastIndexOf`.
pub fn search(machine: &mut Machine, call: &Call, text: &Text) -> Option<Shadow> {
    let (from, end) = (int_at(machine, call, 2), int_at(machine, call, 3));
    let mut text = bounded(machine, text)?;
    if let Some((from, end)) = from.zip(end) {
        if !check_range(machine, from, end, text.len().term()) {
            return Some(Shadow::None);
        }
        let zero = machine.arena.int(0);
        text = part(machine, &text, zero, end)?;
    }
    let needle = match int_at(machine, call, 1) {
        Some(point) => {
            // Negative numbers, such as a reader's -1, equal no unit.
            provided(machine, |arena| characters::within(arena, point, i64::MIN, 0xffff))?;
            single(&mut machine.arena, point)
        }
        None => bounded_at(machine, call, 1)?,
    };
    (text.capacity()? * needle.len().high()? <= MAX_PAIRS).then_some(())?;
    let arena = &mut machine.arena;
    let (side, mut is_possible) =
        (if &*call.method.name == "lastIndexOf" { Side::End } else { Side::Start }, Term::TRUE);
    let range = match (from, side) {
        _ if &*call.method.name == "contains" => {
            return Some(truth(machine, |arena| text.contains(arena, &needle)));
        }
        (None, _) => text.clone(),
        (Some(from), Side::Start) => match natural(arena, from).filter(|_| needle.len().low() > 0) {
            Some(from) => text.skip(arena, from),
            None => {
                let from = Cut::FromStart(clamped(arena, from, &text));
                text.slice(arena, &from, &Cut::FromEnd(0))
            }
        },
        (Some(from), Side::End) => {
            let (zero, end) = (arena.int(0), arena.add(from, needle.len().term()));
            is_possible = ascending(arena, &[zero, from]);
            let (start, end) = (Offset::constant(arena, 0), clamped(arena, end, &text));
            text.slice(arena, &Cut::FromStart(start), &Cut::FromStart(end))
        }
    };
    let found = range.find(arena, &needle, side);
    let (exists, missing) = (arena.and(is_possible, found.exists), arena.int(-1));
    let index = text.span_of(arena, &found.part).0.term();
    Some(Shadow::int(arena.ite(exists, index, missing)))
}

/// The methods that read a text as code points, whether it is their receiver or their first argument.
pub fn code_points(machine: &mut Machine, call: &Call, text: &Text) -> Option<Shadow> {
    let (index, length) = (int_at(machine, call, 1)?, text.len().term());
    match &*call.method.name {
        "codePointAt" => code_point(machine, text, index, Side::Start),
        "codePointBefore" => {
            let index = machine.arena.offset(index, -1);
            code_point(machine, text, index, Side::End)
        }
        "codePointCount" => {
            let end = int_at(machine, call, 2)?;
            if !check_range(machine, index, end, length) {
                return Some(Shadow::None);
            }
            confined(machine, text, &classes::surrogates().complement())?;
            Some(Shadow::int(machine.arena.sub(end, index)))
        }
        "offsetByCodePoints" => {
            confined(machine, text, &classes::surrogates().complement())?;
            let distance = int_at(machine, call, 2)?;
            let target = machine.arena.add(index, distance);
            let _ =
                check_range(machine, index, index, length) && check_range(machine, target, target, length);
            Some(Shadow::int(target))
        }
        _ => None,
    }
}

/// The code point that has the unit at an index at one side.
fn code_point(machine: &mut Machine, text: &Text, index: Term, side: Side) -> Option<Shadow> {
    if !check_index(machine, text, index) {
        return Some(Shadow::None);
    }
    let unit = unit_at(machine, text, index)?;
    let (half, step) = match side {
        Side::Start => (classes::high_surrogates(), 1),
        Side::End => (classes::low_surrogates(), -1),
    };
    let arena = &mut machine.arena;
    let order = [arena.int(0), arena.offset(index, step), arena.offset(text.len().term(), -1)];
    if provided(machine, |arena| half.complement().contains(arena, unit)).is_some()
        || !branch(machine, |arena| ascending(arena, &order))
    {
        return Some(Shadow::int(unit));
    }
    let (neighbour, arena) = (unit_at(machine, text, order[1])?, &mut machine.arena);
    let (high, low) = if side == Side::Start { (unit, neighbour) } else { (neighbour, unit) };
    let (is_pair, point) = (characters::is_pair(arena, high, low), characters::code_point(arena, high, low));
    Some(Shadow::int(arena.ite(is_pair, point, unit)))
}
