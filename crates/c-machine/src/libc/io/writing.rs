//! Writing without a format. What nothing can read again is only checked.

use pathcomb_model::Limit;

use super::reading::{EOF, item_sizes};
use super::state::{Attribute, Channel, Field, Role, Use};
use super::{flat, sockets};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::operands::{WIDE, flags, optional, single};
use crate::{Flow, Machine, Units, Val};

/// A transcript keeps at most this much output.
const MAX_OUTPUT: usize = 16 << 20;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "putchar" => |machine, call| put_character(machine, call, None, 1),
        "putc" | "fputc" => |machine, call| put_character(machine, call, Some(1), 1),
        "putwchar" => |machine, call| put_character(machine, call, None, WIDE),
        "putwc" | "fputwc" => |machine, call| put_character(machine, call, Some(1), WIDE),
        "puts" => puts,
        "fputs" => |machine, call| put_string(machine, call, 1),
        "fputws" => |machine, call| put_string(machine, call, WIDE),
        "fwrite" => fwrite,
        "write" => write,
        "perror" | "psignal" => |machine, call| {
            let prefix = optional(machine, call, usize::from(call.name == "psignal"))?;
            prefix.map(|prefix| machine.string(prefix, 1, None)).transpose().map(|_| Val::ZERO)
        },
        "fflush" => |machine, call| {
            let file = optional(machine, call, 0)?;
            file.map(|file| Channel::of_file(machine, file)).transpose().map(|_| Val::ZERO)
        },
        "setvbuf" | "setbuf" | "setbuffer" | "setlinebuf" | "flockfile" | "funlockfile" | "ftrylockfile" => {
            |machine, call| Channel::of_argument(machine, call, 0).map(|_| Val::ZERO)
        }
        "fsync" | "fdatasync" => |_, _| Ok(Val::ZERO),
        "fwide" => |machine, call| {
            let (channel, wanted) = (Channel::of_argument(machine, call, 0)?, flags(machine, call, 1)?);
            channel.orient(machine, wanted.signum().into()).map(Val::signed)
        },
        _ => return None,
    })
}

impl Channel {
    /// Gives it an orientation unless it has one, and says which it has.
    fn orient(self, machine: &mut Machine, wanted: i64) -> Flow<i64> {
        match self.get(machine, Field::Orientation)?.cast_signed() {
            0 => self.set(machine, Field::Orientation, wanted.cast_unsigned()).map(|()| wanted),
            own => Ok(own),
        }
    }
}

/// A channel that can be written.
#[derive(Clone, Copy)]
pub(crate) struct Writer {
    channel: Channel,
    role: Role,
}

impl Writer {
    /// None if the channel is not for writing.
    pub(crate) fn raw(machine: &mut Machine, channel: Channel) -> Flow<Option<Writer>> {
        let role = channel.role(machine)?;
        let is_fit = match role {
            Role::Stdout | Role::Stderr | Role::Sink => true,
            Role::Stdin | Role::Closed => false,
            Role::Chunked | Role::Flat => !channel.has(machine, Field::NoWriting)?,
            Role::Socket => return Err(machine.unsupported("formatted output to a socket")),
        };
        if !is_fit {
            return channel.refuse(machine).map(|()| None);
        }
        // Only an argument can be both an input and open for writing.
        if role == Role::Chunked || role == Role::Flat && channel.node(machine)?.is_given(machine)? {
            channel.keep_to(machine, Use::Writing)?;
            return Ok(Some(Writer { channel, role: Role::Chunked }));
        }
        Ok(Some(Writer { channel, role }))
    }

    /// The same for a `FILE`, which takes units of one size only.
    pub(crate) fn new(machine: &mut Machine, channel: Channel, unit: u8) -> Flow<Option<Writer>> {
        let wanted = if unit == WIDE { 1 } else { -1 };
        if machine.usage.prints_wide && channel.orient(machine, wanted)? != wanted {
            return Ok(None);
        }
        Writer::raw(machine, channel)
    }

    /// Whether the program can read again what it writes.
    pub(crate) fn keeps(self) -> bool {
        self.role == Role::Flat
    }

    /// Whether what is written is needed at all.
    pub(crate) fn listens(self, machine: &Machine) -> bool {
        self.keeps()
            || (machine.transcribes() || machine.watch.ending)
                && matches!(self.role, Role::Stdout | Role::Chunked)
    }

    pub(crate) fn put(self, machine: &mut Machine, units: &Units, unit: u8) -> Flow<()> {
        if !self.listens(machine) {
            return Ok(());
        }
        if self.keeps() && unit == WIDE {
            return Err(machine.unsupported("wide output to a file that is read again"));
        } else if self.keeps() {
            let count = machine.count(units);
            let place = flat::extend(machine, self.channel, count)?;
            return machine.write(place, units, 1, false);
        }
        if machine.is_symbolic() && matches!(units, Units::Symbolic(_)) {
            if unit != WIDE {
                return self.keep_for_ending(machine, units.clone());
            }
            machine.lose("wide output");
        }
        // The C locale has a question mark for a wide character that is not ASCII.
        let byte = |own: u32| if unit == WIDE && own > 0x7f { b'?' } else { own as u8 };
        let bytes: Vec<u8> = machine.evaluate_units(units).into_iter().map(byte).collect();
        self.note(machine, &bytes)
    }

    /// Writes memory as it is. Bytes without a value are no fault here, as structs have padding.
    fn put_memory(self, machine: &mut Machine, from: Val, count: Val) -> Flow<()> {
        machine.require_room(from, count, 1, false)?;
        if self.keeps() {
            let place = flat::extend(machine, self.channel, count)?;
            return machine.copy(place, from, count);
        } else if !self.listens(machine) {
            return Ok(());
        }
        let bytes = machine.inspect(from, count.bits).unwrap_or_default();
        if machine.is_symbolic() && !bytes.contains(&None) {
            let units = machine.read(from, count, 1)?;
            return self.keep_for_ending(machine, units);
        }
        machine.lose("output of bytes without a value");
        self.note(machine, &Vec::from_iter(bytes.into_iter().map(|byte| byte.unwrap_or(0))))
    }

    fn keep_for_ending(self, machine: &mut Machine, units: Units) -> Flow<()> {
        let stream = match self.role {
            Role::Stdout => 0,
            _ => 1 + self.channel.node(machine)?.get(machine, Attribute::Entry)?.bits,
        };
        let parts = machine.printed.entry(stream).or_default();
        match (parts.last_mut(), units) {
            (Some(Units::Known(last)), Units::Known(units))
                if last.len() > MAX_OUTPUT && !units.is_empty() =>
            {
                return Err(machine.overrun(Limit::Output));
            }
            (Some(Units::Known(last)), Units::Known(units)) => last.extend(units),
            (_, units) => parts.push(units),
        }
        Ok(())
    }

    fn note(self, machine: &mut Machine, bytes: &[u8]) -> Flow<()> {
        if machine.watch.ending {
            self.keep_for_ending(machine, Units::of_bytes(bytes))?;
        }
        let output = match self.role {
            Role::Stdout => machine.transcript.as_mut().map(|transcript| &mut transcript.output),
            _ => self.channel.node(machine)?.given(machine)?.map(|given| &mut given.written),
        };
        let Some(output) = output else { return Ok(()) };
        output.extend(bytes);
        if output.len() > MAX_OUTPUT { Err(machine.overrun(Limit::Output)) } else { Ok(()) }
    }
}

fn put_character(
    machine: &mut Machine,
    call: &Invocation<'_>,
    file_at: Option<usize>,
    unit: u8,
) -> Flow<Val> {
    let channel = match file_at {
        Some(index) => Channel::of_argument(machine, call, index)?,
        None => Channel::STDOUT.standard(machine)?,
    };
    let character = machine.ignore_argument(call, 0)?;
    let Some(writer) = Writer::new(machine, channel, unit)? else { return Ok(EOF) };
    if writer.keeps() || call.is_result_used {
        machine.argument(call, 0)?;
    } else if !writer.listens(machine) {
        return Ok(Val::ZERO);
    }
    let (units, character) = (single(machine, character, 8 * unit), machine.fit(character, 8 * unit));
    writer.put(machine, &units, unit).map(|()| machine.fit(character, 32))
}

fn puts(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let pointer = machine.argument(call, 0)?;
    let (text, channel) = (machine.string(pointer, 1, None)?, Channel::STDOUT.standard(machine)?);
    let Some(writer) = Writer::new(machine, channel, 1)? else { return Ok(EOF) };
    writer.put(machine, &text, 1)?;
    writer.put(machine, &Units::of_bytes(b"\n"), 1)?;
    let count = if call.is_result_used { machine.count(&text) } else { Val::ZERO };
    Ok(machine.scaled(count, 1, 1))
}

fn put_string(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<Val> {
    let (pointer, channel) = (machine.argument(call, 0)?, Channel::of_argument(machine, call, 1)?);
    let text = machine.string(pointer, unit, None)?;
    let Some(writer) = Writer::new(machine, channel, unit)? else { return Ok(EOF) };
    writer.put(machine, &text, unit).map(|()| Val::new(1))
}

fn fwrite(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, (size, total)) = (machine.argument(call, 0)?, item_sizes(machine, call)?);
    let channel = Channel::of_argument(machine, call, 3)?;
    let Some(writer) = Writer::new(machine, channel, 1)? else { return Ok(Val::ZERO) };
    writer.put_memory(machine, buffer, total)?;
    let (count, has_size) = (machine.size_argument(call, 2)?, machine.word(size, 64));
    let has_size = has_size.is_nonzero(machine.arena());
    Ok(machine.choose(has_size, count, Val::ZERO, 64))
}

fn write(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let channel = Channel::of_descriptor(machine, call, 0)?;
    let (buffer, count) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
    if channel.role(machine)? == Role::Socket {
        return sockets::send(machine, "send", buffer, count);
    }
    let Some(writer) = Writer::raw(machine, channel)? else { return Ok(EOF) };
    writer.put_memory(machine, buffer, count).map(|()| count)
}
