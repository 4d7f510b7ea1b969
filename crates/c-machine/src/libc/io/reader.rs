//! Reading from a channel of any kind, through what has been put back.

use pathcomb_term::Term;
use pathcomb_theory::CharClass;

use super::chunks::Chunk;
use super::flat::Remainder;
use super::state::{Channel, Contents, Field, Node, Role, Use};
use crate::libc::operands::{is, is_in, join, single};
use crate::libc::sizes;
use crate::surroundings::UNFORESEEN;
use crate::{Flow, Machine, Sign, Source, Units, Val};

/// Among the characters that are put back, this one stands for the end of the file.
pub(crate) const END: u32 = 256;

/// What `isspace` accepts.
pub(crate) fn spaces() -> CharClass {
    CharClass::new([(9, 13), (32, 32)])
}

/// A channel that can be read.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub channel: Channel,
    pub is_chunked: bool,
}

impl Channel {
    pub(crate) fn set_eof(self, machine: &mut Machine, condition: Term) -> Flow<()> {
        let flag = sizes::of_condition(machine, condition);
        self.set_value(machine, Field::Eof, flag)
    }

    /// Its role, once the standard input has been given its contents.
    pub(super) fn start(self, machine: &mut Machine) -> Flow<Role> {
        let role = self.role(machine)?;
        if role != Role::Stdin {
            return Ok(role);
        }
        match machine.surroundings.get(Source::Stdin) {
            Some((path, chunks)) => Node::STDIN.set_input(machine, path, &chunks)?,
            None => machine.lose(UNFORESEEN),
        }
        self.set(machine, Field::NoWriting, true)?;
        self.set_role(machine, Role::Chunked).map(|()| Role::Chunked)
    }

    /// Sets the indicator and `errno`, for what it was not opened for.
    pub(super) fn refuse(self, machine: &mut Machine) -> Flow<()> {
        if self.role(machine)? != Role::Closed {
            self.set(machine, Field::Error, true)?;
        }
        machine.set_errno(libc::EBADF)
    }
}

impl Reader {
    /// None if the channel is not for reading.
    pub(super) fn new(machine: &mut Machine, channel: Channel, how: Use) -> Flow<Option<Reader>> {
        let mut role = channel.start(machine)?;
        if !matches!(role, Role::Chunked | Role::Flat) || channel.has(machine, Field::NoReading)? {
            return channel.refuse(machine).map(|()| None);
        }
        if role == Role::Chunked && !channel.has(machine, Field::Use)? {
            let node = channel.node(machine)?;
            let is_revisited = machine.usage.revisits_files && node != Node::STDIN;
            if is_revisited || node.contents(machine)? != Contents::Fresh {
                role = node.make_flat(machine).map(|()| Role::Flat)?;
                channel.set_role(machine, role)?;
            } else {
                node.set_contents(machine, Contents::Chunked)?;
            }
        }
        channel.keep_to(machine, how)?;
        Ok(Some(Reader { channel, is_chunked: role == Role::Chunked }))
    }

    /// The same for a `FILE`.
    pub(crate) fn buffered(machine: &mut Machine, channel: Channel) -> Flow<Option<Reader>> {
        Reader::new(machine, channel, Use::Buffered)
    }

    /// Passes white space in chunks. None is taken from them: what comes next is just made to be something else.
    pub(crate) fn skip_space(self, machine: &mut Machine) -> Flow<()> {
        let skipped = spaces().union(&CharClass::of([END]));
        if self.channel.has(machine, Field::EndsLoosely)? {
            self.drop_ending(machine, &skipped)?;
        }
        while let Some(character) = self.channel.pop(machine)? {
            if !is_in(machine, character, &skipped) {
                return self.channel.push(machine, character).map(drop);
            }
        }
        self.channel.set(machine, Field::IsScanned, true)?;
        self.channel.set(machine, Field::Skips, true)
    }

    /// Says that a newline may yet take the place of the character that was just put back.
    pub(crate) fn end_loosely(self, machine: &mut Machine) -> Flow<()> {
        self.channel.set(machine, Field::EndsLoosely, true)
    }

    /// Makes a loose ending white space, which saves a split. No input is lost: the next chunk can start with it.
    fn drop_ending(self, machine: &mut Machine, skipped: &CharClass) -> Flow<()> {
        if machine.transcribes()
            && self.channel.pop(machine)?.is_some_and(|ending| !skipped.has(ending.bits as u32))
        {
            let replace = |bytes: &mut Vec<u8>| bytes.last_mut().into_iter().for_each(|last| *last = b'\n');
            self.channel.node(machine)?.edit_transcript(machine, replace)?;
        }
        self.channel.set(machine, Field::EndsLoosely, false)?;
        self.channel.set(machine, Field::PushedCount, 0u64)
    }

    /// Whether only a chunk says what follows, and then forgets that it is to be no white space.
    pub(crate) fn take_fresh_start(self, machine: &mut Machine) -> Flow<bool> {
        let is_fresh = self.channel.has(machine, Field::Skips)?;
        self.channel.set(machine, Field::Skips, false).map(|()| is_fresh)
    }

    /// Looks at the character after skipped white space, as the real library has already done.
    pub(crate) fn catch_up(self, machine: &mut Machine) -> Flow<()> {
        if !self.is_chunked || !self.channel.has(machine, Field::Skips)? {
            return Ok(());
        }
        self.channel.set(machine, Field::Skips, false)?;
        let chunk = Chunk::current(machine, self.channel)?;
        let exists = chunk.exists(machine);
        if !machine.branch(exists) {
            return chunk.run_dry(machine);
        }
        let (byte, is_there) = (chunk.byte(machine, 0), chunk.has_more_than(machine, 0));
        let term = machine.term(byte, 32, Sign::Unsigned);
        let arena = machine.arena();
        let is_space = spaces().contains(arena, term);
        let is_visible = arena.not(is_space);
        let is_fit = arena.and(is_there, is_visible);
        let character = machine.choose(is_fit, byte, Val::new(b'a'.into()), 32);
        chunk.note(machine, &Units::Known(vec![character.bits as u32]))?;
        chunk.advance(machine, 1)?;
        self.channel.push(machine, character).map(drop)
    }

    /// The character that was last put back. The end of the file is none, and what follows it has ended too.
    pub(crate) fn take_pushed(self, machine: &mut Machine) -> Flow<Option<Val>> {
        self.catch_up(machine)?;
        Ok(self.channel.pop(machine)?.filter(|&character| !is(machine, character, END)))
    }

    /// One that `scanf` has looked at, which may be [`END`].
    pub(crate) fn put_back(self, machine: &mut Machine, character: Val) -> Flow<bool> {
        self.channel.push(machine, character)
    }

    fn remainder(self, machine: &mut Machine) -> Flow<Option<Remainder>> {
        let remainder = Remainder::of(machine, self.channel)?;
        if remainder.is_none() {
            self.channel.set(machine, Field::Eof, true)?;
        }
        Ok(remainder)
    }

    /// A byte at 32 bits, or none at the end of the file.
    pub(crate) fn take_byte(self, machine: &mut Machine) -> Flow<Option<Val>> {
        if let Some(character) = self.take_pushed(machine)? {
            Ok(Some(character))
        } else if self.is_chunked {
            Chunk::current(machine, self.channel)?.take_byte(machine)
        } else {
            self.remainder(machine)?.map(|remainder| remainder.take_byte(machine)).transpose()
        }
    }

    /// Stores `count` bytes, or else all that are left, and says how many. `is_fixed` says that the count is a
    /// constant in the code: a run without terms could not tell whether any other depends on an input.
    pub(super) fn take_block(self, machine: &mut Machine, to: Val, count: Val, is_fixed: bool) -> Flow<Val> {
        let mut done = Val::ZERO;
        loop {
            if !sizes::is_less(machine, done, count) {
                return Ok(done);
            }
            let Some(character) = self.take_pushed(machine)? else { break };
            let place = machine.add(to, done.bits as i64)?;
            machine.store(place, 1, character)?;
            done = Val::new(done.bits + 1);
        }
        let (to, count) = (machine.add(to, done.bits as i64)?, sizes::difference(machine, count, done));
        let taken = if self.is_chunked {
            let units = Chunk::current(machine, self.channel)?.take_block(machine, count, is_fixed)?;
            machine.write(to, &units, 1, false)?;
            machine.count(&units)
        } else {
            self.remainder(machine)?
                .map_or(Ok(Val::ZERO), |remainder| remainder.take_block(machine, to, count))?
        };
        Ok(sizes::sum(machine, done, taken))
    }

    /// The bytes up to and with a delimiter, but at most `limit`. None if the file ends before the first.
    pub(super) fn take_line(
        self,
        machine: &mut Machine,
        delimiter: u8,
        limit: Option<Val>,
    ) -> Flow<Option<Units>> {
        let mut parts = Vec::new();
        loop {
            if limit.is_some_and(|limit| !sizes::is_less(machine, Val::new(parts.len() as u64), limit)) {
                return Ok(Some(join(machine, parts)));
            }
            let Some(character) = self.take_pushed(machine)? else { break };
            if is(machine, character, delimiter) {
                parts.push(Units::of_bytes(&[delimiter]));
                return Ok(Some(join(machine, parts)));
            }
            parts.push(single(machine, character, 8));
        }
        let limit = limit.map(|limit| sizes::difference(machine, limit, Val::new(parts.len() as u64)));
        parts.extend(if self.is_chunked {
            Chunk::current(machine, self.channel)?.take_line(machine, delimiter, limit)?
        } else {
            self.remainder(machine)?
                .map(|remainder| remainder.take_line(machine, delimiter, limit))
                .transpose()?
        });
        Ok((!parts.is_empty()).then(|| join(machine, parts)))
    }
}

impl Node {
    /// Puts its bytes in memory, unless they are.
    pub(super) fn make_flat(self, machine: &mut Machine) -> Flow<()> {
        match self.contents(machine)? {
            Contents::Flat => Ok(()),
            Contents::Fresh => self.flatten(machine),
            Contents::Chunked => Err(machine.unsupported("coming back to a file that was read line by line")),
            Contents::Dropped | Contents::Missing => {
                Err(machine.unsupported("reading a file that the program has written or removed"))
            }
        }
    }
}
