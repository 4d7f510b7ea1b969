//! `strcpy` and its kin, and the ways to move memory besides `memcpy`.

use pathcomb_theory::Text;
use pathcomb_theory::word::Arithmetic;

use super::walk::{Reach, Set};
use super::{WIDE, limit};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::allocation::or_null;
use crate::{Flow, Machine, Units, Val};

/// Two texts are joined as terms if that makes at most this many choices. Otherwise the first one's length is split on.
const MAX_JOIN: usize = 1024;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "strcpy" => copy::<1, false>,
        "wcscpy" => copy::<WIDE, false>,
        "stpcpy" => copy::<1, true>,
        "wcpcpy" => copy::<WIDE, true>,
        "strncpy" => copy_padded::<1, false>,
        "wcsncpy" => copy_padded::<WIDE, false>,
        "stpncpy" => copy_padded::<1, true>,
        "wcpncpy" => copy_padded::<WIDE, true>,
        "strlcpy" => copy_truncated::<1>,
        "wcslcpy" => copy_truncated::<WIDE>,
        "strxfrm" => transform::<1>,
        "wcsxfrm" => transform::<WIDE>,
        "strcat" => append::<1, false>,
        "wcscat" => append::<WIDE, false>,
        "strncat" => append::<1, true>,
        "wcsncat" => append::<WIDE, true>,
        "strlcat" => append_truncated::<1>,
        "wcslcat" => append_truncated::<WIDE>,
        "strdup" | "__strdup" => duplicate::<1, false>,
        "wcsdup" => duplicate::<WIDE, false>,
        "strndup" | "__strndup" => duplicate::<1, true>,
        "wmemcpy" | "wmemmove" => copy_units::<WIDE, false>,
        "mempcpy" | "__mempcpy" => copy_units::<1, true>,
        "wmempcpy" => copy_units::<WIDE, true>,
        "memccpy" => copy_until,
        "bcopy" => |machine, call| {
            let ([from, to], size) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
            machine.copy(to, from, size).map(|()| Val::ZERO)
        },
        "bzero" | "explicit_bzero" => |machine, call| {
            let (to, size) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
            machine.fill(to, Val::ZERO, size, 1).map(|()| Val::ZERO)
        },
        "wmemset" => |machine, call| {
            let (to, unit) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
            let count = machine.size_argument(call, 2)?;
            machine.fill(to, unit, count, WIDE).map(|()| to)
        },
        _ => return None,
    })
}

fn pointers(machine: &mut Machine, call: &Invocation<'_>) -> Flow<[Val; 2]> {
    Ok([machine.argument(call, 0)?, machine.argument(call, 1)?])
}

/// Copies a string with its zero, and gives its length.
fn copy_string(machine: &mut Machine, to: Val, from: Val, unit: u8) -> Flow<Val> {
    if let Some(length) = machine.scan_known([from], unit, None, |[unit]| unit != 0)? {
        return machine.copy(to, from, Val::new((length + 1) * u64::from(unit))).map(|()| Val::new(length));
    }
    let string = machine.string(from, unit, None)?;
    machine.write(to, &string, unit, true)?;
    Ok(machine.count(&string))
}

fn copy<const UNIT: u8, const GIVES_END: bool>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let [to, from] = pointers(machine, call)?;
    let length = copy_string(machine, to, from, UNIT)?;
    if GIVES_END { machine.beyond(to, length, UNIT) } else { Ok(to) }
}

fn copy_padded<const UNIT: u8, const GIVES_END: bool>(
    machine: &mut Machine,
    call: &Invocation<'_>,
) -> Flow<Val> {
    let ([to, from], count) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
    let string = machine.string(from, UNIT, Some(count))?;
    machine.fill(to, Val::ZERO, count, UNIT)?;
    machine.write(to, &string, UNIT, false)?;
    let length = if GIVES_END { machine.count(&string) } else { Val::ZERO };
    machine.beyond(to, length, UNIT)
}

/// Writes as much of a string as fits in some room, and a zero.
fn fit_string(machine: &mut Machine, to: Val, from: Val, room: Val, unit: u8) -> Flow<()> {
    let most = machine.combine_sizes(Arithmetic::Sub, room, Val::new(1))?;
    let string = machine.string(from, unit, Some(most))?;
    machine.write(to, &string, unit, true)
}

fn copy_truncated<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([to, from], room) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
    let length = machine.string_length(from, UNIT, None)?;
    if machine.is_nonzero(room, 64) {
        fit_string(machine, to, from, room, UNIT)?;
    }
    Ok(length)
}

/// In the C locale a string is its own key for sorting.
fn transform<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([to, from], room) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
    let length = machine.string_length(from, UNIT, None)?;
    let whole = machine.scaled(length, 1, 1);
    let count = machine.smaller(whole, room)?;
    let size = machine.scaled(count, UNIT.into(), 0);
    machine.copy(to, from, size).map(|()| length)
}

fn append<const UNIT: u8, const LIMITED: bool>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([to, from], limit) = (pointers(machine, call)?, limit(machine, call, 2, LIMITED)?);
    let length = machine.string_length(to, UNIT, None)?;
    let (end, tail) = (machine.beyond(to, length, UNIT)?, machine.string(from, UNIT, limit)?);
    if machine.known(length).is_none() {
        let parts = [machine.string(to, UNIT, None)?, tail.clone()].map(|part| part.text(machine.arena()));
        if parts.iter().map(|part| part.capacity().unwrap_or(MAX_JOIN) + 1).product::<usize>() <= MAX_JOIN {
            let count = machine.count(&tail);
            let count = machine.scaled(count, 1, 1);
            machine.require_room(end, count, UNIT, true)?;
            let whole = Units::Symbolic(Text::concat(machine.arena(), &parts));
            return machine.write(to, &whole, UNIT, true).map(|()| to);
        }
    }
    machine.write(end, &tail, UNIT, true).map(|()| to)
}

fn append_truncated<const UNIT: u8>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([to, from], size) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
    let (used, length) =
        (machine.string_length(to, UNIT, Some(size))?, machine.string_length(from, UNIT, None)?);
    if machine.is_less(used, size)? {
        let (end, room) =
            (machine.beyond(to, used, UNIT)?, machine.combine_sizes(Arithmetic::Sub, size, used)?);
        fit_string(machine, end, from, room, UNIT)?;
    }
    machine.combine_sizes(Arithmetic::Add, used, length)
}

fn duplicate<const UNIT: u8, const LIMITED: bool>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (from, limit) = (machine.argument(call, 0)?, limit(machine, call, 1, LIMITED)?);
    let string = machine.string(from, UNIT, limit)?;
    let length = machine.count(&string);
    let size = machine.scaled(length, UNIT.into(), UNIT.into());
    let block = machine.allocate(size, false)?;
    if let Some(block) = block {
        machine.write(block, &string, UNIT, true)?;
    }
    or_null(machine, block)
}

fn copy_units<const UNIT: u8, const GIVES_END: bool>(
    machine: &mut Machine,
    call: &Invocation<'_>,
) -> Flow<Val> {
    let ([to, from], count) = (pointers(machine, call)?, machine.size_argument(call, 2)?);
    if UNIT > 1 {
        // This keeps the size in bytes from wrapping.
        machine.require_room(from, count, UNIT, false)?;
    }
    let size = machine.scaled(count, UNIT.into(), 0);
    machine.copy(to, from, size)?;
    if GIVES_END { machine.offset(to, count, UNIT.into()) } else { Ok(to) }
}

fn copy_until(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let ([to, from], last) = (pointers(machine, call)?, machine.argument(call, 2)?);
    let (count, mut wanted) = (machine.size_argument(call, 3)?, Set::of_unit(machine, last, 1));
    let stop = machine.search(from, 1, Reach::Units(count), &mut wanted)?;
    if !machine.branch(stop.is_hit) {
        return machine.copy(to, from, count).map(|()| Val::ZERO);
    }
    let size = machine.scaled(stop.index, 1, 1);
    machine.copy(to, from, size)?;
    machine.beyond(to, size, 1)
}
