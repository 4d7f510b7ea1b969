//! `getc`, `fgets`, `fread` and their kin, and the indicators of a stream.

use pathcomb_c_code::{Instruction, Overflow};
use pathcomb_theory::word::{Arithmetic, Relation};
use pathcomb_theory::{CharClass, Cut, Offset};

use super::reader::Reader;
use super::sockets;
use super::state::{Channel, Field, Role, Use};
use crate::calls::Invocation;
use crate::libc::operands::{WIDE, failure, has_any, is, load_at, selector, single};
use crate::libc::{Model, sizes};
use crate::{Flow, Machine, Sign, Units, Val};

pub(super) const EOF: Val = Val::signed(-1);
/// What `getline` allocates at first.
const FIRST_LINE_SIZE: u64 = 120;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "getchar" | "getwchar" => |machine, call| {
            let channel = Channel::STDIN.standard(machine)?;
            get_character(machine, call, channel)
        },
        "getc" | "fgetc" | "getwc" | "fgetwc" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            get_character(machine, call, channel)
        },
        "ungetc" | "ungetwc" => unget,
        "fgets" => |machine, call| get_string(machine, call, 1),
        "fgetws" => |machine, call| get_string(machine, call, WIDE),
        "gets" => gets,
        "getline" => |machine, call| get_delimited(machine, call, b'\n', 2),
        "getdelim" => |machine, call| {
            let delimiter = selector(machine, call, 2)?;
            get_delimited(machine, call, delimiter as u8, 3)
        },
        "fread" => fread,
        "read" => read,
        "feof" => |machine, call| caught_up(machine, call)?.value(machine, Field::Eof),
        "ferror" => |machine, call| Channel::of_argument(machine, call, 0)?.value(machine, Field::Error),
        "clearerr" => |machine, call| {
            let channel = caught_up(machine, call)?;
            channel.set(machine, Field::Eof, false)?;
            channel.set(machine, Field::Error, false).map(|()| Val::ZERO)
        },
        _ => return None,
    })
}

/// The channel of the first argument, with its indicators as the real library has them.
fn caught_up(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Channel> {
    let channel = Channel::of_argument(machine, call, 0)?;
    Reader { channel, is_chunked: true }.catch_up(machine).map(|()| channel)
}

/// What other bytes stand for depends on the locale.
fn require_ascii(machine: &mut Machine, units: &Units) -> Flow<()> {
    if has_any(machine, units, &CharClass::range(0x80u8, 0xffu8)) {
        return Err(machine.unsupported("wide input that is not ASCII"));
    }
    Ok(())
}

fn get_character(machine: &mut Machine, call: &Invocation<'_>, channel: Channel) -> Flow<Val> {
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(EOF) };
    let Some(character) = reader.take_byte(machine)? else { return Ok(EOF) };
    if call.name.contains('w') {
        let units = single(machine, character, 8);
        require_ascii(machine, &units)?;
    }
    Ok(character)
}

fn unget(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (character, channel) = (machine.argument(call, 0)?, Channel::of_argument(machine, call, 1)?);
    if is(machine, character, u32::MAX) {
        return Ok(EOF);
    }
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(EOF) };
    let byte = machine.fit(character, 8);
    let character = machine.resize(byte, 8, 32, Sign::Unsigned);
    reader.catch_up(machine)?;
    if !reader.put_back(machine, character)? {
        return Err(machine.unsupported("putting back so many characters"));
    }
    channel.set(machine, Field::Eof, false).map(|()| character)
}

fn get_string(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<Val> {
    let (buffer, size) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let channel = Channel::of_argument(machine, call, 2)?;
    let has_room = machine.compare(Relation::Greater(Sign::Signed), 32, size, Val::ZERO)?;
    if !machine.is_nonzero(has_room, 1) {
        return Ok(Val::ZERO);
    }
    let size = machine.resize(size, 32, 64, Sign::Signed);
    let limit = sizes::difference(machine, size, Val::new(1));
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(Val::ZERO) };
    let Some(line) = reader.take_line(machine, b'\n', Some(limit))? else { return Ok(Val::ZERO) };
    if unit == WIDE {
        require_ascii(machine, &line)?;
    }
    machine.write(buffer, &line, unit, true).map(|()| buffer)
}

fn gets(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, channel) = (machine.argument(call, 0)?, Channel::STDIN.standard(machine)?);
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(Val::ZERO) };
    let Some(line) = reader.take_line(machine, b'\n', None)? else { return Ok(Val::ZERO) };
    // A line has its newline unless the file ended in it.
    let met_end = channel.value(machine, Field::Eof)?;
    let (count, newlines) = (machine.count(&line), sizes::difference(machine, Val::new(1), met_end));
    let count = sizes::difference(machine, count, newlines);
    let line = match line {
        Units::Known(units) if machine.known(count).is_some() => {
            Units::Known(units[..count.bits as usize].to_vec())
        }
        line => {
            let (count, arena) = (sizes::offset(machine, count), machine.arena());
            let start = Cut::FromStart(Offset::constant(arena, 0));
            Units::Symbolic(line.text(arena).slice(arena, &start, &Cut::FromStart(count)))
        }
    };
    machine.write(buffer, &line, 1, true).map(|()| buffer)
}

fn get_delimited(machine: &mut Machine, call: &Invocation<'_>, delimiter: u8, file_at: usize) -> Flow<Val> {
    let (line_at, size_at) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let channel = Channel::of_argument(machine, call, file_at)?;
    if !machine.is_nonzero(line_at, 64) || !machine.is_nonzero(size_at, 64) {
        return failure(machine, libc::EINVAL);
    }
    let mut buffer = load_at(machine, line_at, 0, 8)?;
    let mut size = if machine.is_nonzero(buffer, 64) { load_at(machine, size_at, 0, 8)? } else { Val::ZERO };
    let replace = |machine: &mut Machine, size: Val| {
        let buffer = machine.new_block(size, false)?;
        machine.store(line_at, 8, buffer)?;
        machine.store(size_at, 8, size).map(|()| (buffer, size))
    };
    if !machine.is_nonzero(size, 64) {
        (buffer, size) = replace(machine, Val::new(FIRST_LINE_SIZE))?;
    }
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(EOF) };
    let Some(line) = reader.take_line(machine, delimiter, None)? else { return Ok(EOF) };
    let count = machine.count(&line);
    if !sizes::is_less(machine, count, size) {
        let (needed, doubled) = (machine.scaled(count, 1, 1), machine.scaled(size, 2, 0));
        let size = sizes::greatest(machine, needed, doubled);
        machine.free(buffer)?;
        (buffer, _) = replace(machine, size)?;
    }
    machine.write(buffer, &line, 1, true).map(|()| count)
}

/// Whether the code gives these arguments of the call under way as constants.
fn are_constants(machine: &Machine, indices: &[usize]) -> bool {
    let call = machine.frames.last().and_then(|frame| {
        let body = machine.code.function(frame.function).body.as_ref()?;
        let Instruction::Call(index) = body.instructions.get(frame.pc as usize)? else { return None };
        body.calls.get(*index as usize)
    });
    let is_constant = |&index: &usize| Some(call?.arguments.get(index)?.value.is_constant());
    indices.iter().all(|index| is_constant(index) == Some(true))
}

/// The size of an item, and that of all items, for `fread` and `fwrite`.
pub(super) fn item_sizes(machine: &mut Machine, call: &Invocation<'_>) -> Flow<(Val, Val)> {
    let (size, count) = (machine.size_argument(call, 1)?, machine.size_argument(call, 2)?);
    Ok((size, machine.integer(Arithmetic::Mul, 64, Overflow::Wraps, size, count)?))
}

fn fread(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, (size, total)) = (machine.argument(call, 0)?, item_sizes(machine, call)?);
    let channel = Channel::of_argument(machine, call, 3)?;
    if !machine.is_nonzero(total, 64) {
        return Ok(Val::ZERO);
    }
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(Val::ZERO) };
    let taken = reader.take_block(machine, buffer, total, are_constants(machine, &[1, 2]))?;
    if machine.known(size) == Some(1) {
        Ok(taken)
    } else if sizes::is_less(machine, taken, total) {
        machine.integer(Arithmetic::Div(Sign::Unsigned), 64, Overflow::Wraps, taken, size)
    } else {
        machine.size_argument(call, 2)
    }
}

fn read(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let channel = Channel::of_descriptor(machine, call, 0)?;
    let (buffer, count) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
    if channel.role(machine)? == Role::Socket {
        return sockets::receive(machine, buffer, count);
    }
    let Some(reader) = Reader::new(machine, channel, Use::Raw)? else { return Ok(EOF) };
    reader.take_block(machine, buffer, count, are_constants(machine, &[2]))
}
