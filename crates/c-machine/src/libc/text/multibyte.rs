//! Between bytes and wide characters in the C locale, where both are ASCII and anything else is an error.

use pathcomb_theory::word::Relation;

use super::WIDE;
use super::walk::{Reach, Set};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::{Flow, Machine, Sign, Val};

const FAILED: Val = Val::signed(-1);
const INCOMPLETE: Val = Val::signed(-2);

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "mbstowcs" => |machine, call| convert(machine, call, 1, WIDE, false),
        "mbsrtowcs" => |machine, call| convert(machine, call, 1, WIDE, true),
        "wcstombs" => |machine, call| convert(machine, call, WIDE, 1, false),
        "wcsrtombs" => |machine, call| convert(machine, call, WIDE, 1, true),
        "mbtowc" => |machine, call| decode(machine, call, true, FAILED),
        "mbrtowc" => |machine, call| decode(machine, call, true, INCOMPLETE),
        "mblen" => |machine, call| decode(machine, call, false, FAILED),
        "mbrlen" | "__mbrlen" => |machine, call| decode(machine, call, false, INCOMPLETE),
        "wctomb" => |machine, call| encode(machine, call, Val::ZERO),
        "wcrtomb" => |machine, call| encode(machine, call, Val::new(1)),
        "btowc" | "wctob" => |machine, call| {
            let character = machine.argument(call, 0)?;
            Ok(if is_ascii(machine, character, 32)? { character } else { FAILED })
        },
        "mbsinit" | "__ctype_get_mb_cur_max" => |_, _| Ok(Val::new(1)),
        _ => return None,
    })
}

fn is_ascii(machine: &mut Machine, character: Val, width: u8) -> Flow<bool> {
    let is_ascii = machine.compare(Relation::Less(Sign::Unsigned), width, character, Val::new(0x80))?;
    Ok(machine.is_nonzero(is_ascii, 1))
}

fn refuse(machine: &mut Machine) -> Flow<Val> {
    machine.set_errno(::libc::EILSEQ).map(|()| FAILED)
}

/// One that `is_resumable` is given the address of the pointer to its source, and moves that on.
fn convert(
    machine: &mut Machine,
    call: &Invocation<'_>,
    from_unit: u8,
    to_unit: u8,
    is_resumable: bool,
) -> Flow<Val> {
    let (to, source, room) =
        (machine.argument(call, 0)?, machine.argument(call, 1)?, machine.size_argument(call, 2)?);
    let from = if is_resumable { machine.load(source, 8)? } else { source };
    let is_written = machine.is_nonzero(to, 64);
    let reach = if is_written { Reach::Units(room) } else { Reach::Endless };
    let stop = machine.search(
        from,
        from_unit,
        reach,
        &mut Set::Outside(Box::new(Set::Known((1..0x80).collect()))),
    )?;
    let (rest, is_stopped) = (machine.beyond(from, stop.index, from_unit)?, machine.branch(stop.is_hit));
    let is_invalid = is_stopped && {
        let next = machine.load(rest, from_unit)?;
        machine.is_nonzero(next, 8 * from_unit)
    };
    if is_written {
        let (string, is_finished) =
            (machine.string(from, from_unit, Some(stop.index))?, is_stopped && !is_invalid);
        machine.write(to, &string, to_unit, is_finished)?;
        if is_resumable {
            machine.store(source, 8, if is_finished { Val::ZERO } else { rest })?;
        }
    }
    if is_invalid { refuse(machine) } else { Ok(stop.index) }
}

/// `if_empty` is the result for no bytes.
fn decode(machine: &mut Machine, call: &Invocation<'_>, is_stored: bool, if_empty: Val) -> Flow<Val> {
    let first = usize::from(is_stored);
    let (from, count) = (machine.argument(call, first)?, machine.size_argument(call, first + 1)?);
    if !machine.is_nonzero(from, 64) {
        return Ok(Val::ZERO);
    } else if !machine.is_nonzero(count, 64) {
        return Ok(if_empty);
    }
    let byte = machine.load(from, 1)?;
    if !is_ascii(machine, byte, 8)? {
        return refuse(machine);
    }
    let to = if is_stored { machine.argument(call, 0)? } else { Val::ZERO };
    if machine.is_nonzero(to, 64) {
        machine.store(to, WIDE, byte)?;
    }
    machine.compare(Relation::NotEqual, 8, byte, Val::ZERO)
}

/// `if_null` is the result without a buffer.
fn encode(machine: &mut Machine, call: &Invocation<'_>, if_null: Val) -> Flow<Val> {
    let (to, character) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    if !machine.is_nonzero(to, 64) {
        return Ok(if_null);
    } else if !is_ascii(machine, character, 32)? {
        return refuse(machine);
    }
    machine.store(to, 1, character).map(|()| Val::new(1))
}
