//! `strtok` and its kin, which cut a string where they find a delimiter.

use super::WIDE;
use super::walk::{Reach, Set};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::{Flow, Machine, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "strtok" => |machine, call| {
            let rest = machine.scratch("strtok", 8)?;
            next_token(machine, call, rest, 1)
        },
        "strtok_r" | "__strtok_r" => next_token_of::<1>,
        "wcstok" => next_token_of::<WIDE>,
        "strsep" => next_field,
        _ => return None,
    })
}

fn next_token_of<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let rest = machine.argument(call, 2)?;
    next_token(machine, call, rest, UNIT)
}

/// `rest` is where the pointer to what is left is kept.
fn next_token(machine: &mut Machine, call: &Invocation<'_>, rest: Val, unit: u8) -> Flow<Val> {
    let (mut start, delimiters) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    if !machine.is_nonzero(start, 64) {
        start = machine.load(rest, 8)?;
        machine.require_defined(start)?;
    }
    // Only the wide one marks the end with a null pointer, and so takes one.
    let ends_with_null = unit == WIDE;
    if ends_with_null && !machine.is_nonzero(start, 64) {
        return machine.set_errno(::libc::EINVAL).map(|()| Val::ZERO);
    }
    let mut others = Set::Outside(Box::new(Set::of_string(machine, delimiters, unit)?));
    let skipped = machine.search(start, unit, Reach::String, &mut others)?.index;
    let token = machine.beyond(start, skipped, unit)?;
    let first = machine.load(token, unit)?;
    if !machine.is_nonzero(first, 8 * unit) {
        return machine.store(rest, 8, if ends_with_null { Val::ZERO } else { token }).map(|()| Val::ZERO);
    }
    let (end, is_cut) = cut(machine, token, delimiters, unit)?;
    machine.store(rest, 8, if ends_with_null && !is_cut { Val::ZERO } else { end })?;
    Ok(token)
}

fn next_field(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (rest, delimiters) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let field = machine.load(rest, 8)?;
    machine.require_defined(field)?;
    if machine.is_nonzero(field, 64) {
        let (end, is_cut) = cut(machine, field, delimiters, 1)?;
        machine.store(rest, 8, if is_cut { end } else { Val::ZERO })?;
    }
    Ok(field)
}

/// Ends a string at its first delimiter. Gives what follows that or else the string's end, and whether there was one.
fn cut(machine: &mut Machine, start: Val, delimiters: Val, unit: u8) -> Flow<(Val, bool)> {
    let mut delimiters = Set::of_string(machine, delimiters, unit)?;
    let stop = machine.search(start, unit, Reach::String, &mut delimiters)?;
    let end = machine.beyond(start, stop.index, unit)?;
    if !machine.branch(stop.is_hit) {
        return Ok((end, false));
    }
    machine.store(end, unit, Val::ZERO)?;
    Ok((machine.add(end, unit.into())?, true))
}
