//! Descriptors, the files behind them and the `FILE`s in front. All of it is in the machine's memory, a field at a
//! time, so that a run relies only on the fields that it reads.

use std::rc::Rc;

use pathcomb_model::{FindingKind, Path, Value};

use crate::calls::Invocation;
use crate::libc::operands::flags;
use crate::transcript::FIRST_SOCKET;
use crate::{Flow, GivenStream, Machine, Val};

/// How many characters can be put back.
pub(super) const MAX_PUSHED: u64 = 16;
const MAX_DESCRIPTORS: u32 = 400;

/// What a `FILE` starts with. Its descriptor follows.
const OPEN_TAG: u64 = 0xfbad_2488;
const CLOSED_TAG: u64 = 0xfbad_0000;
const FILE_SIZE: usize = 216;

/// An open descriptor, and the state of its `FILE` if it has one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Channel(pub u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The standard input, before its first use.
    Stdin,
    Stdout,
    Stderr,
    Closed,
    /// It reads an input chunk by chunk.
    Chunked,
    /// It reads and writes bytes in memory.
    Flat,
    /// What it is given is dropped.
    Sink,
    Socket,
}

const ROLES: [Role; 8] = [
    Role::Stdin,
    Role::Stdout,
    Role::Stderr,
    Role::Closed,
    Role::Chunked,
    Role::Flat,
    Role::Sink,
    Role::Socket,
];

/// A part of a channel's state. Each starts as zero.
#[derive(Clone, Copy)]
pub(super) enum Field {
    /// One more than its index in [`ROLES`].
    Role,
    Node,
    NoReading,
    NoWriting,
    Appends,
    Chunk,
    /// In the chunk, or in flat contents. Only the latter may have a term.
    Offset,
    /// Whether the chunks are known to have ended.
    IsDry,
    /// Whether `scanf` has passed white space, so that the next character is none.
    Skips,
    /// Whether `scanf` has passed white space at any time, so that the real bytes may not be those of the chunk.
    IsScanned,
    /// The two indicators. That for the end of the file may have a term.
    Eof,
    Error,
    /// As `fwide` gives it.
    Orientation,
    /// The first of the [`Use`]s that exclude each other.
    Use,
    /// Whether all that is put back is the character that ended a conversion, which nothing has seen since and for
    /// which a newline would have done.
    EndsLoosely,
    PushedCount,
    /// The first of [`MAX_PUSHED`].
    Pushed,
}

/// Buffering is not modelled, so a channel keeps to one way of reading.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Buffered = 1,
    Raw,
    /// Only for a channel over chunks.
    Writing,
}

/// A file. The first is the standard input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(pub u64);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contents {
    /// An input that nothing has read.
    Fresh,
    /// An input that a channel reads chunk by chunk.
    Chunked,
    Flat,
    /// What was written to it is lost.
    Dropped,
    Missing,
}

const CONTENTS: [Contents; 5] =
    [Contents::Fresh, Contents::Chunked, Contents::Flat, Contents::Dropped, Contents::Missing];

#[derive(Clone, Copy)]
pub(super) enum Attribute {
    Contents,
    /// A string, or null.
    Name,
    /// That of its chunks, if it is an input that the case has.
    Path,
    /// Its place in the transcript's files, or in its streams if it `IsGiven`.
    Entry,
    IsGiven,
    /// Where flat contents are, how many bytes they have, and how many they may have there.
    Buffer,
    Size,
    Capacity,
}

impl Channel {
    pub const STDIN: Channel = Channel(0);
    pub const STDOUT: Channel = Channel(1);

    const SIZE: u64 = 8 * (Field::Pushed as u64 + MAX_PUSHED);

    fn place(self, machine: &mut Machine, index: u64) -> Flow<Val> {
        Ok(Val::new(machine.scratch(("channel", self.0), Channel::SIZE)?.bits + 8 * index))
    }

    pub(super) fn value(self, machine: &mut Machine, field: Field) -> Flow<Val> {
        let place = self.place(machine, field as u64)?;
        machine.load(place, 8)
    }

    pub(super) fn set_value(self, machine: &mut Machine, field: Field, value: Val) -> Flow<()> {
        let place = self.place(machine, field as u64)?;
        machine.store(place, 8, value)
    }

    /// A field that never has a term.
    pub(super) fn get(self, machine: &mut Machine, field: Field) -> Flow<u64> {
        Ok(self.value(machine, field)?.bits)
    }

    pub(super) fn has(self, machine: &mut Machine, field: Field) -> Flow<bool> {
        Ok(self.get(machine, field)? != 0)
    }

    pub(super) fn set(self, machine: &mut Machine, field: Field, number: impl Into<u64>) -> Flow<()> {
        self.set_value(machine, field, Val::new(number.into()))
    }

    pub(super) fn role(self, machine: &mut Machine) -> Flow<Role> {
        let index = self.get(machine, Field::Role)?.checked_sub(1).unwrap_or(self.0.min(3).into());
        Ok(ROLES[index as usize])
    }

    pub(super) fn set_role(self, machine: &mut Machine, role: Role) -> Flow<()> {
        self.set(machine, Field::Role, role as u64 + 1)
    }

    pub(super) fn node(self, machine: &mut Machine) -> Flow<Node> {
        self.get(machine, Field::Node).map(Node)
    }

    /// Forgets all about it, and gives it a role.
    pub(super) fn renew(self, machine: &mut Machine, role: Role) -> Flow<()> {
        let start = self.place(machine, 0)?;
        machine.write_bytes(start, &[0; Channel::SIZE as usize])?;
        self.set_role(machine, role)
    }

    /// Hands its state to another descriptor, and closes it.
    pub(super) fn move_to(self, machine: &mut Machine, other: Channel) -> Flow<()> {
        let (from, to) = (self.place(machine, 0)?, other.place(machine, 0)?);
        machine.copy(to, from, Val::new(Channel::SIZE))?;
        self.renew(machine, Role::Closed)
    }

    /// The lowest descriptor that is free for a role.
    pub(super) fn open(machine: &mut Machine, role: Role) -> Flow<Channel> {
        let first = if role == Role::Socket { FIRST_SOCKET } else { 0 };
        for channel in (first..first + MAX_DESCRIPTORS).map(Channel) {
            if channel.role(machine)? == Role::Closed {
                return channel.renew(machine, role).map(|()| channel);
            }
        }
        Err(machine.unsupported("so many open files"))
    }

    /// Puts back a character of 32 bits, unless there is no room.
    pub(super) fn push(self, machine: &mut Machine, character: Val) -> Flow<bool> {
        let count = self.get(machine, Field::PushedCount)?;
        if count < MAX_PUSHED {
            let place = self.place(machine, Field::Pushed as u64 + count)?;
            machine.store(place, 4, character)?;
            self.set(machine, Field::PushedCount, count + 1)?;
            self.set(machine, Field::EndsLoosely, false)?;
        }
        Ok(count < MAX_PUSHED)
    }

    pub(super) fn pop(self, machine: &mut Machine) -> Flow<Option<Val>> {
        let Some(count) = self.get(machine, Field::PushedCount)?.checked_sub(1) else { return Ok(None) };
        self.set(machine, Field::PushedCount, count)?;
        self.set(machine, Field::EndsLoosely, false)?;
        let place = self.place(machine, Field::Pushed as u64 + count)?;
        machine.load(place, 4).map(Some)
    }

    pub(super) fn keep_to(self, machine: &mut Machine, wanted: Use) -> Flow<()> {
        match self.get(machine, Field::Use)? {
            0 => self.set(machine, Field::Use, wanted as u64),
            first if first == wanted as u64 => Ok(()),
            first if first == Use::Writing as u64 || wanted == Use::Writing => {
                Err(machine.unsupported("reading and writing one `FILE *` argument"))
            }
            _ => Err(machine.unsupported("reading one file both with and without a `FILE`")),
        }
    }

    /// The channel of a `FILE *`.
    pub fn of_file(machine: &mut Machine, file: Val) -> Flow<Channel> {
        Channel::behind(machine, file, FindingKind::UseAfterFree, "uses a `FILE` after it was closed")
    }

    /// The same for `fclose`. The standard streams outlast that, and only fail from then on.
    pub(super) fn close_file(machine: &mut Machine, file: Val) -> Flow<Channel> {
        let channel = Channel::behind(machine, file, FindingKind::DoubleFree, "closes a `FILE` again")?;
        if channel.0 > 2 || standard_file(machine, channel)?.bits != file.bits {
            machine.store(file, 8, Val::new(CLOSED_TAG))?;
        }
        Ok(channel)
    }

    /// That of `stdin`, `stdout` or `stderr`, which a program may assign to.
    pub fn standard(self, machine: &mut Machine) -> Flow<Channel> {
        let Some(global) = machine.usage.standard_files[self.0 as usize] else { return Ok(self) };
        let file = machine.load(global, 8)?;
        Channel::of_file(machine, file)
    }

    /// That of the `FILE *` among a call's arguments.
    pub fn of_argument(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Channel> {
        let file = machine.argument(call, index)?;
        Channel::of_file(machine, file)
    }

    /// That of the descriptor among a call's arguments. It may be closed.
    pub fn of_descriptor(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Channel> {
        let number = flags(machine, call, index)?.cast_unsigned();
        Ok(Channel(number.min(FIRST_SOCKET + MAX_DESCRIPTORS)))
    }

    fn behind(machine: &mut Machine, file: Val, kind: FindingKind, if_closed: &str) -> Flow<Channel> {
        let file = machine.settle_pointer(file)?;
        let tag = machine.load(file, 8)?;
        match machine.concretise(tag, "a `FILE` that is an input") as u64 {
            OPEN_TAG => {
                let number = machine.add(file, 8)?;
                Ok(Channel(machine.load(number, 4)?.bits as u32))
            }
            CLOSED_TAG => Err(machine.fail(kind, if_closed.to_owned())),
            _ => Err(machine.unsupported("a `FILE` that the C library did not open")),
        }
    }

    fn file_bytes(self) -> Vec<u8> {
        let mut bytes = [OPEN_TAG, self.0.into()].map(u64::to_le_bytes).concat();
        bytes.resize(FILE_SIZE, 0);
        bytes
    }

    /// A new `FILE` for it.
    pub(super) fn wrap(self, machine: &mut Machine) -> Flow<Val> {
        machine.library_object(&self.file_bytes())
    }
}

fn standard_file(machine: &mut Machine, channel: Channel) -> Flow<Val> {
    machine.scratch(("standard stream", channel.0), FILE_SIZE as u64)
}

/// Makes the `FILE` of a standard stream, for all runs.
pub(crate) fn define_standard_file(machine: &mut Machine, channel: Channel) -> Flow<Val> {
    let file = standard_file(machine, channel)?;
    machine.memory.define(pathcomb_c_code::Address(file.bits).object(), &channel.file_bytes());
    Ok(file)
}

impl Node {
    pub const STDIN: Node = Node(0);

    pub fn new(machine: &mut Machine) -> Flow<Node> {
        Ok(Node(machine.advance("nodes")? + 1))
    }

    /// All but the standard input.
    pub fn all(machine: &mut Machine) -> Flow<impl Iterator<Item = Node> + use<>> {
        Ok((1..=machine.counted("nodes")?).map(Node))
    }

    fn place(self, machine: &mut Machine, attribute: Attribute) -> Flow<Val> {
        let size = 8 * (Attribute::Capacity as u64 + 1);
        Ok(Val::new(machine.scratch(("node", self.0), size)?.bits + 8 * attribute as u64))
    }

    pub fn get(self, machine: &mut Machine, attribute: Attribute) -> Flow<Val> {
        let place = self.place(machine, attribute)?;
        machine.load(place, 8)
    }

    pub fn set(self, machine: &mut Machine, attribute: Attribute, value: Val) -> Flow<()> {
        let place = self.place(machine, attribute)?;
        machine.store(place, 8, value)
    }

    pub fn contents(self, machine: &mut Machine) -> Flow<Contents> {
        Ok(CONTENTS[self.get(machine, Attribute::Contents)?.bits as usize])
    }

    pub fn set_contents(self, machine: &mut Machine, contents: Contents) -> Flow<()> {
        self.set(machine, Attribute::Contents, Val::new(contents as u64))
    }

    /// Makes the chunks at a path its contents.
    pub fn set_input(self, machine: &mut Machine, path: Path, chunks: &Value) -> Flow<()> {
        machine.surroundings.keep_stream(path, chunks);
        self.set(machine, Attribute::Path, Val::new(path.0))
    }

    /// Whether it is behind a `FILE *` argument.
    pub fn is_given(self, machine: &mut Machine) -> Flow<bool> {
        Ok(self.get(machine, Attribute::IsGiven)?.bits != 0)
    }

    /// Its entry among the transcript's streams, if it is an argument and a transcript is kept.
    pub fn given(self, machine: &mut Machine) -> Flow<Option<&mut GivenStream>> {
        if !machine.transcribes() || !self.is_given(machine)? {
            return Ok(None);
        }
        let entry = self.get(machine, Attribute::Entry)?.bits as usize;
        Ok(machine.transcript.as_mut().and_then(|transcript| transcript.streams.get_mut(entry)))
    }

    /// Its chunks and their path, if the case has them.
    pub fn input(self, machine: &mut Machine) -> Flow<Option<(Path, Rc<Value>)>> {
        let path = Path(self.get(machine, Attribute::Path)?.bits);
        Ok(machine.surroundings.stream(path).map(|chunks| (path, chunks)))
    }

    /// Edits what the transcript says that the real file holds.
    pub fn edit_transcript(self, machine: &mut Machine, edit: impl FnOnce(&mut Vec<u8>)) -> Flow<()> {
        if !machine.transcribes() {
            return Ok(());
        }
        let entry = self.get(machine, Attribute::Entry)?.bits as usize;
        if let Some(given) = self.given(machine)? {
            edit(&mut given.contents);
            return Ok(());
        }
        machine.transcribe(|transcript| match transcript.files.get_mut(entry) {
            _ if self == Node::STDIN => edit(&mut transcript.stdin),
            Some((_, Some(contents))) => edit(contents),
            _ => {}
        });
        Ok(())
    }

    /// Tells the transcript that these bytes come next in the real file.
    pub fn note(self, machine: &mut Machine, bytes: &[u8]) -> Flow<()> {
        self.edit_transcript(machine, |contents| contents.extend(bytes))
    }
}

impl Machine {
    /// A `FILE *` argument, whose contents are the value of a [`Form::STREAM`](crate::Form::STREAM) at a path.
    pub fn input_file(&mut self, path: Path, chunks: &Value) -> Flow<Val> {
        let (node, entry) = (Node::new(self)?, self.advance("given streams")?);
        node.set_input(self, path, chunks)?;
        node.set(self, Attribute::Entry, Val::new(entry))?;
        node.set(self, Attribute::IsGiven, Val::new(1))?;
        let stream = GivenStream { path, contents: Vec::new(), written: Vec::new(), is_closed: false };
        self.transcribe(|transcript| transcript.streams.push(stream));
        let channel = Channel::open(self, Role::Chunked)?;
        channel.set(self, Field::Node, node.0)?;
        channel.wrap(self)
    }
}
