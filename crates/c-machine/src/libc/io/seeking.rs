//! Positions and sizes of files.

use pathcomb_c_code::{Architecture, Overflow};
use pathcomb_theory::word::{Arithmetic, Relation};

use super::opening::existing;
use super::reading::EOF;
use super::state::{Attribute, Channel, Contents, Field, Node, Role, Use};
use crate::calls::Invocation;
use crate::libc::operands::{failure, flags, load_at, store_at, string};
use crate::libc::{Model, sizes};
use crate::{Flow, Machine, Sign, Val};

/// File systems refuse positions past some limit of their own, which is above this.
const MAX_POSITION: u64 = 1 << 40;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "fseek" | "fseeko" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            Ok(seek_as_asked(machine, call, channel)?.map_or(EOF, |_| Val::ZERO))
        },
        "lseek" => |machine, call| {
            let channel = Channel::of_descriptor(machine, call, 0)?;
            Ok(seek_as_asked(machine, call, channel)?.unwrap_or(EOF))
        },
        "rewind" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            seek(machine, channel, Val::ZERO, libc::SEEK_SET)?;
            channel.set(machine, Field::Error, false).map(|()| Val::ZERO)
        },
        "ftell" | "ftello" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            if prepare(machine, channel)? { position(machine, channel) } else { Ok(EOF) }
        },
        "fgetpos" => |machine, call| {
            let (channel, place) = (Channel::of_argument(machine, call, 0)?, machine.argument(call, 1)?);
            if !prepare(machine, channel)? {
                return Ok(EOF);
            }
            let position = position(machine, channel)?;
            machine.store(place, 8, position).map(|()| Val::ZERO)
        },
        "fsetpos" => |machine, call| {
            let (channel, place) = (Channel::of_argument(machine, call, 0)?, machine.argument(call, 1)?);
            let position = load_at(machine, place, 0, 8)?;
            Ok(seek(machine, channel, position, libc::SEEK_SET)?.map_or(EOF, |_| Val::ZERO))
        },
        "stat" | "lstat" => |machine, call| {
            let name = string(machine, call, 0)?;
            let Some(node) = existing(machine, &name)? else { return Ok(EOF) };
            node.make_flat(machine)?;
            describe(machine, call, node)
        },
        "fstat" => |machine, call| {
            let channel = Channel::of_descriptor(machine, call, 0)?;
            if !prepare(machine, channel)? {
                return Ok(EOF);
            }
            let node = channel.node(machine)?;
            describe(machine, call, node)
        },
        _ => return None,
    })
}

/// Puts a channel's file in memory. False, with `errno` set, if the channel is closed.
fn prepare(machine: &mut Machine, channel: Channel) -> Flow<bool> {
    match channel.start(machine)? {
        Role::Flat => return Ok(true),
        Role::Closed => return machine.set_errno(libc::EBADF).map(|()| false),
        Role::Chunked if channel.get(machine, Field::Use)? != Use::Writing as u64 => {}
        _ => return Err(machine.unsupported("the position or size of a stream whose contents are not kept")),
    }
    let node = channel.node(machine)?;
    // What only reads of a fixed size have taken is the start of the first chunk.
    let is_in_first_chunk = channel.has(machine, Field::Use)?
        && !channel.has(machine, Field::Chunk)?
        && !channel.has(machine, Field::IsScanned)?;
    if is_in_first_chunk && node.contents(machine)? == Contents::Chunked {
        node.set_contents(machine, Contents::Fresh)?;
    }
    node.make_flat(machine)?;
    if channel.has(machine, Field::IsDry)? {
        let end = node.get(machine, Attribute::Size)?;
        channel.set_value(machine, Field::Offset, end)?;
    }
    channel.set_role(machine, Role::Flat).map(|()| true)
}

/// Each character that was put back counts as one step back.
fn position(machine: &mut Machine, channel: Channel) -> Flow<Val> {
    let (offset, pushed) =
        (channel.value(machine, Field::Offset)?, channel.value(machine, Field::PushedCount)?);
    let steps = sizes::least(machine, offset, pushed);
    Ok(sizes::difference(machine, offset, steps))
}

fn seek_as_asked(machine: &mut Machine, call: &Invocation<'_>, channel: Channel) -> Flow<Option<Val>> {
    let (distance, whence) = (machine.argument(call, 1)?, flags(machine, call, 2)?);
    let width = call.arguments[1].width;
    let distance = if width < 64 { machine.resize(distance, width, 64, Sign::Signed) } else { distance };
    seek(machine, channel, distance, whence)
}

/// The new position. None, with `errno` set, if it fails.
fn seek(machine: &mut Machine, channel: Channel, distance: Val, whence: i32) -> Flow<Option<Val>> {
    if !prepare(machine, channel)? {
        return Ok(None);
    }
    let start = match whence {
        libc::SEEK_SET => Val::ZERO,
        libc::SEEK_CUR => position(machine, channel)?,
        libc::SEEK_END => channel.node(machine)?.get(machine, Attribute::Size)?,
        _ => return failure(machine, libc::EINVAL).map(|_| None),
    };
    let mut target = start;
    if machine.known(distance) != Some(0) {
        target = machine.integer(Arithmetic::Add, 64, Overflow::Wraps, start, distance)?;
        let is_negative = machine.compare(Relation::Less(Sign::Signed), 64, target, Val::ZERO)?;
        if machine.is_nonzero(is_negative, 1) {
            return failure(machine, libc::EINVAL).map(|_| None);
        } else if sizes::is_less(machine, Val::new(MAX_POSITION), target) {
            return Err(machine.unsupported("so far a position in a file"));
        }
    }
    channel.set_value(machine, Field::Offset, target)?;
    channel.set(machine, Field::PushedCount, 0u64)?;
    channel.set(machine, Field::Eof, false).map(|()| Some(target))
}

/// Fills the `struct stat` that the second argument points to, as for a regular file.
fn describe(machine: &mut Machine, call: &Invocation<'_>, node: Node) -> Flow<Val> {
    let (status, size) = (machine.argument(call, 1)?, node.get(machine, Attribute::Size)?);
    let (total, mode_at, links_at) = match machine.code.architecture {
        Architecture::X86_64 => (144, 24, 16),
        Architecture::AArch64 => (128, 16, 20),
    };
    machine.write_bytes(status, &vec![0; total])?;
    store_at(machine, status, mode_at, 4, Val::new((libc::S_IFREG | 0o644).into()))?;
    store_at(machine, status, links_at, 4, Val::new(1))?;
    store_at(machine, status, 48, 8, size)?;
    store_at(machine, status, 56, 4, Val::new(4096)).map(|()| Val::ZERO)
}
