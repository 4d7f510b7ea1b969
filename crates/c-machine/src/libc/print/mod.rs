//! The `printf` family. Printing what nothing reads makes no terms and no splits, beyond the checks of its strings.

mod format;
mod numbers;
mod render;

use pathcomb_theory::{Cut, Offset};

pub(super) use self::format::Parser;
use self::render::{Need, render};
use super::io::{Channel, Writer};
use super::operands::{WIDE, optional};
use super::{Model, process, sizes};
use crate::calls::Invocation;
use crate::{Flow, Machine, Units, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name.strip_prefix('v').unwrap_or(name) {
        "printf" | "wprintf" => |machine, call| {
            let channel = Channel::STDOUT.standard(machine)?;
            to_stream(machine, call, channel, 0)
        },
        "fprintf" | "fwprintf" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            to_stream(machine, call, channel, 1)
        },
        "dprintf" => |machine, call| {
            let channel = Channel::of_descriptor(machine, call, 0)?;
            let writer = Writer::raw(machine, channel)?;
            to_writer(machine, call, writer, 1)
        },
        "sprintf" => |machine, call| {
            let (buffer, rendered) = (machine.argument(call, 0)?, render(machine, call, 1, 1, Need::Text)?);
            machine.write(buffer, &rendered.text, 1, true).map(|()| rendered.result(machine))
        },
        "snprintf" | "swprintf" => to_limited_buffer,
        "asprintf" => to_new_block,
        "syslog" => |machine, call| check(machine, call, 1),
        "warn" | "warnx" => |machine, call| check(machine, call, 0),
        "err" | "errx" => |machine, call| {
            check(machine, call, 1)?;
            process::exit(machine, call)
        },
        "error" if name == "error" => |machine, call| {
            let status = check(machine, call, 2).and_then(|_| machine.argument(call, 0))?;
            if machine.is_nonzero(status, 32) { process::exit(machine, call) } else { Ok(Val::ZERO) }
        },
        _ => return None,
    })
}

fn unit_of(call: &Invocation<'_>) -> u8 {
    if call.name.ends_with("wprintf") { WIDE } else { 1 }
}

/// For a message that goes where nothing reads it. Its format may be null.
fn check(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Val> {
    if optional(machine, call, index)?.is_some() {
        render(machine, call, index, 1, Need::Nothing)?;
    }
    Ok(Val::ZERO)
}

fn to_stream(machine: &mut Machine, call: &Invocation<'_>, channel: Channel, index: usize) -> Flow<Val> {
    let writer = Writer::new(machine, channel, unit_of(call))?;
    to_writer(machine, call, writer, index)
}

/// The arguments are checked even where the stream takes nothing, as they are at fault in any other run.
fn to_writer(
    machine: &mut Machine,
    call: &Invocation<'_>,
    writer: Option<Writer>,
    index: usize,
) -> Flow<Val> {
    let need = match writer {
        Some(writer) if writer.keeps() || call.is_result_used => Need::Text,
        Some(writer) if writer.listens(machine) => Need::Transcript,
        _ => Need::Nothing,
    };
    let rendered = render(machine, call, index, unit_of(call), need)?;
    let Some(writer) = writer else { return Ok(Val::signed(-1)) };
    writer.put(machine, &rendered.text, unit_of(call))?;
    Ok(if call.is_result_used { rendered.result(machine) } else { Val::ZERO })
}

fn to_limited_buffer(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, size, unit) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?, unit_of(call));
    let rendered = render(machine, call, 2, unit, Need::Text)?;
    if machine.is_nonzero(size, 64) {
        let limit = sizes::difference(machine, size, Val::new(1));
        let kept = match (&rendered.text, machine.known(limit)) {
            (Units::Known(units), Some(limit)) => {
                Units::Known(units.iter().copied().take(limit as usize).collect())
            }
            (text, _) => {
                let (limit, arena) = (sizes::offset(machine, limit), machine.arena());
                let start = Cut::FromStart(Offset::constant(arena, 0));
                Units::Symbolic(text.text(arena).slice(arena, &start, &Cut::FromStart(limit)))
            }
        };
        machine.write(buffer, &kept, unit, true)?;
    }
    let result = rendered.result(machine);
    if unit != WIDE || rendered.has_failed {
        return Ok(result);
    }
    let fits = sizes::less(machine, result, size);
    Ok(machine.choose(fits, result, Val::new(u32::MAX.into()), 32))
}

fn to_new_block(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (place, rendered) = (machine.argument(call, 0)?, render(machine, call, 1, 1, Need::Text)?);
    let result = rendered.result(machine);
    if !rendered.has_failed {
        let size = machine.scaled(result, 1, 1);
        let block = machine.new_block(size, false)?;
        machine.write(block, &rendered.text, 1, true)?;
        machine.store(place, 8, block)?;
    }
    Ok(result)
}
