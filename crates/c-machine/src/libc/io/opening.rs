//! Opening, closing and removing files. Each name is a file of its own.

use pathcomb_model::{Outcome, Value};

use super::reading::EOF;
use super::state::{Attribute, Channel, Contents, Field, Node, Role};
use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::operands::{
    are_equal, bytes_of, failure, fixed_string, flags, is_empty, keep, optional, string,
};
use crate::{Flow, Halt, Machine, Source, Units, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "fopen" => |machine, call| match open_stream(machine, call)? {
            Some(channel) => channel.wrap(machine),
            None => Ok(Val::ZERO),
        },
        "freopen" => freopen,
        "fdopen" => fdopen,
        "tmpfile" => |machine, _| in_memory(machine, Val::ZERO, Val::ZERO, true),
        "fmemopen" => |machine, call| {
            let (buffer, size) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
            if stream_flags(machine, call, 2)? != Some(libc::O_RDONLY) {
                return Err(machine.unsupported("`fmemopen` for writing"));
            }
            in_memory(machine, buffer, size, false)
        },
        "open" | "creat" => |machine, call| {
            let created = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
            let flags = if call.name == "open" { flags(machine, call, 1)? } else { created };
            let name = string(machine, call, 0)?;
            Ok(open(machine, &name, flags)?.map_or(EOF, |channel| Val::new(channel.0.into())))
        },
        "fclose" => |machine, call| {
            let file = machine.argument(call, 0)?;
            let channel = Channel::close_file(machine, file)?;
            close(machine, channel)
        },
        "close" => |machine, call| {
            let channel = Channel::of_descriptor(machine, call, 0)?;
            close(machine, channel)
        },
        "fileno" => |machine, call| Ok(Val::new(Channel::of_argument(machine, call, 0)?.0.into())),
        "isatty" => |machine, _| machine.set_errno(libc::ENOTTY).map(|()| Val::ZERO),
        "access" => |machine, call| {
            let name = string(machine, call, 0)?;
            if existing(machine, &name)?.is_none() {
                return Ok(EOF);
            }
            if flags(machine, call, 1)? & libc::X_OK == 0 {
                Ok(Val::ZERO)
            } else {
                failure(machine, libc::EACCES)
            }
        },
        "remove" | "unlink" => |machine, call| {
            let name = string(machine, call, 0)?;
            machine.have_effect("removes a file")?;
            let Some(node) = existing(machine, &name)? else { return Ok(EOF) };
            rename_node(machine, node, Val::ZERO).map(|()| Val::ZERO)
        },
        "rename" => rename,
        "mkdir" | "rmdir" | "chmod" => |machine, call| {
            string(machine, call, 0)?;
            machine.have_effect("changes the file system").map(|()| Val::ZERO)
        },
        _ => return None,
    })
}

impl Machine {
    /// Ends the run at something that a test must not do, such as `starts a process`.
    pub(crate) fn block_effect(&mut self, effect: &str) -> Halt {
        self.end(Outcome::Blocked { site: self.site(), effect: effect.to_owned() })
    }

    /// The run does something that would change the real file system.
    fn have_effect(&mut self, effect: &str) -> Flow<()> {
        if self.settings.blocks_effects {
            return Err(self.block_effect(effect));
        }
        if self.watch.ending {
            self.lose("the comparison of what a run does to files");
        }
        self.transcribe(|transcript| _ = transcript.effect.get_or_insert_with(|| effect.to_owned()));
        Ok(())
    }
}

/// The file of a name that has come up before.
fn lookup(machine: &mut Machine, name: &Units) -> Flow<Option<Node>> {
    for node in Node::all(machine)? {
        let own = node.get(machine, Attribute::Name)?;
        if own != Val::ZERO {
            let own = machine.string(own, 1, None)?;
            if are_equal(machine, &own, name) {
                return Ok(Some(node));
            }
        }
    }
    Ok(None)
}

fn named(machine: &mut Machine, name: &Units) -> Flow<Node> {
    let (node, kept) = (Node::new(machine)?, keep(machine, name)?);
    node.set(machine, Attribute::Name, kept).map(|()| node)
}

/// The file of a name, which is an input if the name is new.
fn find_file(machine: &mut Machine, name: &Units) -> Flow<Node> {
    if let Some(node) = lookup(machine, name)? {
        return Ok(node);
    }
    let (node, entry) = (named(machine, name)?, machine.advance(Source::Files)?);
    let is_missing = machine.next_flag(Source::Failures)?;
    if machine.transcribes() {
        let name = bytes_of(machine, name);
        machine.transcribe(|transcript| transcript.files.push((name, (!is_missing).then(Vec::new))));
    }
    node.set(machine, Attribute::Entry, Val::new(entry))?;
    if is_missing {
        node.set_contents(machine, Contents::Missing)?;
    } else if let Some(item) = machine.item(Source::Files, entry) {
        node.set_input(machine, item.path, item.value().unwrap_or(&Value::Omitted))?;
    }
    Ok(node)
}

/// None, with `errno` set, if there is no such file.
pub(super) fn existing(machine: &mut Machine, name: &Units) -> Flow<Option<Node>> {
    if !is_empty(machine, name) {
        let node = find_file(machine, name)?;
        if node.contents(machine)? != Contents::Missing {
            return Ok(Some(node));
        }
    }
    machine.set_errno(libc::ENOENT).map(|()| None)
}

/// Gives a file another name, or none. Its old name is then that of a missing file.
fn rename_node(machine: &mut Machine, node: Node, name: Val) -> Flow<()> {
    let (old, gap) = (node.get(machine, Attribute::Name)?, Node::new(machine)?);
    node.set(machine, Attribute::Name, name)?;
    gap.set(machine, Attribute::Name, old)?;
    gap.set_contents(machine, Contents::Missing)
}

fn rename(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (old, new) = (string(machine, call, 0)?, string(machine, call, 1)?);
    machine.have_effect("renames a file")?;
    let Some(node) = existing(machine, &old)? else { return Ok(EOF) };
    if is_empty(machine, &new) {
        return failure(machine, libc::ENOENT);
    }
    match lookup(machine, &new)? {
        Some(replaced) if replaced == node => return Ok(Val::ZERO),
        Some(replaced) => replaced.set(machine, Attribute::Name, Val::ZERO)?,
        None => {}
    }
    let name = keep(machine, &new)?;
    rename_node(machine, node, name).map(|()| Val::ZERO)
}

/// The flags of `open` that a mode of `fopen` stands for.
fn stream_flags(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Option<i32>> {
    let mode = fixed_string(machine, call, index)?;
    let (access, creation) = match mode.first() {
        Some(b'r') => (libc::O_RDONLY, 0),
        Some(b'w') => (libc::O_WRONLY, libc::O_CREAT | libc::O_TRUNC),
        Some(b'a') => (libc::O_WRONLY, libc::O_CREAT | libc::O_APPEND),
        _ => return machine.set_errno(libc::EINVAL).map(|()| None),
    };
    let access = if mode.contains(&b'+') { libc::O_RDWR } else { access };
    Ok(Some(access | creation | if mode.contains(&b'x') { libc::O_EXCL } else { 0 }))
}

fn open_stream(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Option<Channel>> {
    let name = string(machine, call, 0)?;
    stream_flags(machine, call, 1)?.map_or(Ok(None), |flags| open(machine, &name, flags))
}

/// Whether the program may read the file of this name.
fn is_read_again(machine: &mut Machine, name: &Units) -> bool {
    let names = machine.usage.read_names.clone();
    names.iter().any(|other| are_equal(machine, name, &Units::of_bytes(other)))
}

/// None, with `errno` set, if it fails.
fn open(machine: &mut Machine, name: &Units, flags: i32) -> Flow<Option<Channel>> {
    let (access, has) = (flags & libc::O_ACCMODE, |flag: i32| flags & flag != 0);
    let (reads, writes) = (access != libc::O_WRONLY, access != libc::O_RDONLY);
    if is_empty(machine, name) {
        return machine.set_errno(libc::ENOENT).map(|()| None);
    }
    if writes && !reads && are_equal(machine, name, &Units::of_bytes(b"/dev/null")) {
        return Channel::open(machine, Role::Sink).map(Some);
    }
    if writes || has(libc::O_CREAT) {
        machine.have_effect("writes a file")?;
    }
    let is_kept = writes && (reads || is_read_again(machine, name));
    let is_replaced = has(libc::O_CREAT) && !has(libc::O_EXCL) && writes && (has(libc::O_TRUNC) || !is_kept);
    let node = match is_replaced {
        true => lookup(machine, name)?.map_or_else(|| named(machine, name), Ok)?,
        false => find_file(machine, name)?,
    };
    let is_missing = node.contents(machine)? == Contents::Missing;
    if is_missing && !has(libc::O_CREAT) {
        return machine.set_errno(libc::ENOENT).map(|()| None);
    } else if !is_missing && has(libc::O_CREAT) && has(libc::O_EXCL) {
        return machine.set_errno(libc::EEXIST).map(|()| None);
    }
    if writes && !is_kept {
        node.set_contents(machine, Contents::Dropped)?;
    } else if is_missing || writes && has(libc::O_TRUNC) {
        node.set_buffer(machine, Val::ZERO, Val::ZERO)?;
    } else if writes {
        node.make_flat(machine)?;
    }
    let role = match node.contents(machine)? {
        _ if writes && !is_kept => Role::Sink,
        Contents::Flat => Role::Flat,
        _ => Role::Chunked,
    };
    let channel = Channel::open(machine, role)?;
    channel.set(machine, Field::Node, node.0)?;
    channel.set(machine, Field::NoReading, !reads)?;
    channel.set(machine, Field::NoWriting, !writes)?;
    channel.set(machine, Field::Appends, has(libc::O_APPEND))?;
    if role == Role::Flat && has(libc::O_APPEND) && !reads {
        let end = node.get(machine, Attribute::Size)?;
        channel.set_value(machine, Field::Offset, end)?;
    }
    Ok(Some(channel))
}

/// A `FILE` without a name, over the bytes of a buffer.
fn in_memory(machine: &mut Machine, buffer: Val, size: Val, is_written: bool) -> Flow<Val> {
    let (node, channel) = (Node::new(machine)?, Channel::open(machine, Role::Flat)?);
    node.set_buffer(machine, buffer, size)?;
    channel.set(machine, Field::Node, node.0)?;
    channel.set(machine, Field::NoWriting, !is_written)?;
    channel.wrap(machine)
}

fn close(machine: &mut Machine, channel: Channel) -> Flow<Val> {
    if channel.role(machine)? == Role::Closed {
        return failure(machine, libc::EBADF);
    }
    if machine.transcribes()
        && let Some(given) = channel.node(machine)?.given(machine)?
    {
        given.is_closed = true;
    }
    channel.renew(machine, Role::Closed).map(|()| Val::ZERO)
}

fn freopen(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (file, channel) = (machine.argument(call, 2)?, Channel::of_argument(machine, call, 2)?);
    // Without a name only the mode changes, as to binary.
    if optional(machine, call, 0)?.is_none() {
        return Ok(file);
    }
    let opened = open_stream(machine, call)?;
    if opened != Some(channel) {
        channel.renew(machine, Role::Closed)?;
        opened.map(|opened| opened.move_to(machine, channel)).transpose()?;
    }
    Ok(if opened.is_some() { file } else { Val::ZERO })
}

fn fdopen(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let channel = Channel::of_descriptor(machine, call, 0)?;
    match (stream_flags(machine, call, 1)?, channel.role(machine)?) {
        (None, _) => Ok(Val::ZERO),
        (_, Role::Closed) => machine.set_errno(libc::EBADF).map(|()| Val::ZERO),
        (_, Role::Socket) => Err(machine.unsupported("a `FILE` over a socket")),
        _ => channel.wrap(machine),
    }
}
