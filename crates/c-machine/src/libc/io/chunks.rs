//! Reading an input that is a list of chunks, so that the position in it never has a term.
//!
//! The real file is whatever the run took from the chunks, end to end. A read of a fixed size takes the next bytes of
//! the current chunk, and the file ends where they run out. A read of a variable length takes a symbolic number of
//! bytes and drops the rest of the chunk, so all paths go on at the same place. To such a read, each chunk but the
//! last ends in a delimiter. Every real file can be written that way, and lines of text are chunks.

use std::rc::Rc;

use pathcomb_model::{Path, Value};
use pathcomb_term::Term;
use pathcomb_theory::{Offset, Text};

use super::state::{Channel, Field, Node};
use crate::libc::operands::bytes_of;
use crate::libc::sizes;
use crate::surroundings::items;
use crate::{Flow, Machine, Units, Val};

/// What is left of the current chunk.
pub(crate) struct Chunk {
    channel: Channel,
    node: Node,
    /// None if the file is known to have ended.
    stream: Option<(Path, Rc<Value>)>,
    index: usize,
    offset: usize,
}

/// Those of a `Value::Bytes`.
pub(super) fn bytes(value: Option<&Value>) -> &[u8] {
    if let Some(Value::Bytes(_, bytes)) = value.map(Value::chosen) { bytes } else { &[] }
}

impl Chunk {
    pub(crate) fn current(machine: &mut Machine, channel: Channel) -> Flow<Chunk> {
        let node = channel.node(machine)?;
        if channel.has(machine, Field::IsDry)? {
            return Ok(Chunk { channel, node, stream: None, index: 0, offset: 0 });
        }
        let (index, offset) = (channel.get(machine, Field::Chunk)?, channel.get(machine, Field::Offset)?);
        Ok(Chunk {
            channel,
            node,
            stream: node.input(machine)?,
            index: index as usize,
            offset: offset as usize,
        })
    }

    /// That of the chunk, if it has variables.
    fn symbolic_path(&self, machine: &Machine) -> Option<Path> {
        self.stream.as_ref().filter(|_| machine.is_symbolic()).map(|(path, _)| path.item(self.index))
    }

    fn all(&self) -> &[Value] {
        self.stream.as_ref().map_or(&[], |(_, value)| items(value))
    }

    /// The whole chunk in this run.
    fn whole(&self) -> &[u8] {
        bytes(self.all().get(self.index))
    }

    fn rest(&self) -> &[u8] {
        self.whole().get(self.offset..).unwrap_or_default()
    }

    fn are_more_than(&self, machine: &mut Machine, count: usize) -> Term {
        match self.stream.as_ref().filter(|_| machine.is_symbolic()) {
            Some((path, _)) => {
                let chunks = machine.variable(path.length(), self.all().len() as i128);
                Offset::new(chunks, 0, None).exceeds(machine.arena(), count)
            }
            None => machine.arena().bool(self.all().len() > count),
        }
    }

    pub(crate) fn exists(&self, machine: &mut Machine) -> Term {
        self.are_more_than(machine, self.index)
    }

    pub(crate) fn is_followed(&self, machine: &mut Machine) -> Term {
        self.are_more_than(machine, self.index + 1)
    }

    fn whole_length(&self, machine: &mut Machine, path: Path) -> Offset {
        Offset::new(machine.variable(path.length(), self.whole().len() as i128), 0, None)
    }

    /// How many bytes are left, given that it exists.
    fn length(&self, machine: &mut Machine, path: Path) -> Offset {
        self.whole_length(machine, path).minus(machine.arena(), self.offset)
    }

    /// Whether more than `count` bytes are left, given that it exists.
    pub(crate) fn has_more_than(&self, machine: &mut Machine, count: usize) -> Term {
        match self.symbolic_path(machine) {
            Some(path) => self.whole_length(machine, path).exceeds(machine.arena(), self.offset + count),
            None => machine.arena().bool(self.rest().len() > count),
        }
    }

    fn is_there(&self, machine: &mut Machine, count: usize) -> Term {
        let (exists, has) = (self.exists(machine), self.has_more_than(machine, count));
        machine.arena().and(exists, has)
    }

    /// A byte of what is left, at 32 bits. Past the end it means nothing.
    pub(crate) fn byte(&self, machine: &mut Machine, index: usize) -> Val {
        let own = self.rest().get(index).copied().unwrap_or(0);
        match self.symbolic_path(machine) {
            Some(path) => machine.input(path.byte(self.offset + index), own.into(), 32),
            None => Val::new(own.into()),
        }
    }

    fn unit(&self, machine: &mut Machine, path: Path, index: usize) -> Term {
        machine.variable(path.byte(self.offset + index), self.rest().get(index).copied().unwrap_or(0).into())
    }

    /// The first `length` units that `unit` gives, from the term of each byte and its index.
    fn text(
        &self,
        machine: &mut Machine,
        path: Path,
        length: &Offset,
        mut unit: impl FnMut(&mut Machine, Term, usize) -> Term,
    ) -> Units {
        let length = if length.fixed().is_some() { length.clone() } else { sizes::bounded(machine, length) };
        let mut each = |index| {
            let byte = self.unit(machine, path, index);
            unit(machine, byte, index)
        };
        let units = (0..length.high().unwrap_or(0)).map(&mut each).collect();
        Units::Symbolic(Text::prefix_of(machine.arena(), units, length))
    }

    /// Tells the transcript what comes next in the real file.
    pub(crate) fn note(&self, machine: &mut Machine, units: &Units) -> Flow<()> {
        if !machine.transcribes() {
            return Ok(());
        }
        let bytes = bytes_of(machine, units);
        self.node.note(machine, &bytes)
    }

    pub(crate) fn advance(&self, machine: &mut Machine, count: usize) -> Flow<()> {
        self.channel.set(machine, Field::Offset, (self.offset + count) as u64)
    }

    /// Goes on to the next chunk.
    pub(crate) fn leave(&self, machine: &mut Machine) -> Flow<()> {
        self.channel.set(machine, Field::Chunk, self.index as u64 + 1)?;
        self.channel.set(machine, Field::Offset, 0u64)
    }

    /// Ends the file here.
    pub(crate) fn run_dry(&self, machine: &mut Machine) -> Flow<()> {
        self.channel.set(machine, Field::IsDry, true)?;
        self.channel.set(machine, Field::Eof, true)
    }

    pub(super) fn take_byte(&self, machine: &mut Machine) -> Flow<Option<Val>> {
        let is_there = self.is_there(machine, 0);
        if !machine.branch(is_there) {
            return self.run_dry(machine).map(|()| None);
        }
        let byte = self.byte(machine, 0);
        self.node.note(machine, &[byte.bits as u8])?;
        self.advance(machine, 1).map(|()| Some(byte))
    }

    /// `count` bytes, which is not zero, or else all that are left. Unless the count `is_fixed`, it is a read of a
    /// variable length.
    pub(super) fn take_block(&self, machine: &mut Machine, count: Val, is_fixed: bool) -> Flow<Units> {
        let count = if is_fixed { Val::new(sizes::settle(machine, count)) } else { count };
        let (units, is_full) = match self.symbolic_path(machine) {
            Some(path) => self.symbolic_block(machine, path, count),
            None => {
                let taken = self.rest().get(..count.bits as usize);
                (Units::of_bytes(taken.unwrap_or(self.rest())), taken.is_some())
            }
        };
        match (is_full, is_fixed) {
            (false, _) => self.run_dry(machine)?,
            (true, true) => self.advance(machine, count.bits as usize)?,
            (true, false) => self.leave(machine)?,
        }
        self.note(machine, &units).map(|()| units)
    }

    fn symbolic_block(&self, machine: &mut Machine, path: Path, count: Val) -> (Units, bool) {
        let (wanted, length, exists) =
            (sizes::offset(machine, count), self.length(machine, path), self.exists(machine));
        let arena = machine.arena();
        let is_enough = wanted.le(arena, &length);
        let is_full = arena.and(exists, is_enough);
        let is_full = machine.branch(is_full);
        let length = if is_full {
            wanted
        } else {
            let arena = machine.arena();
            let zero = arena.int(0);
            Offset::new(arena.ite(exists, length.term(), zero), 0, wanted.high().map(|high| high - 1))
        };
        (self.text(machine, path, &length, |_, byte, _| byte), is_full)
    }

    /// The bytes up to and with a delimiter, but at most `limit`, which is not zero. None at the end of the file.
    pub(super) fn take_line(
        &self,
        machine: &mut Machine,
        delimiter: u8,
        limit: Option<Val>,
    ) -> Flow<Option<Units>> {
        let (is_followed, has_bytes) = (self.is_followed(machine), self.is_there(machine, 0));
        let is_there = machine.arena().or(is_followed, has_bytes);
        if !machine.branch(is_there) {
            return self.run_dry(machine).map(|()| None);
        }
        // A delimiter inside a chunk reads as another byte, so that the line's length does not depend on its bytes.
        let substitute = delimiter ^ (b'\n' ^ b' ');
        let (line, has_room) = match self.symbolic_path(machine) {
            Some(path) => self.symbolic_line(machine, path, [delimiter, substitute], limit),
            None => {
                let limit = limit.map_or(usize::MAX, |limit| limit.bits as usize);
                let body = self.rest().iter().map(|&byte| if byte == delimiter { substitute } else { byte });
                let line = body.chain((is_followed == Term::TRUE).then_some(delimiter)).take(limit);
                (Units::Known(line.map(u32::from).collect()), machine.arena().bool(self.rest().len() < limit))
            }
        };
        let is_last = machine.arena().not(is_followed);
        let met_end = machine.arena().and(is_last, has_room);
        self.channel.set_eof(machine, met_end)?;
        self.leave(machine)?;
        self.note(machine, &line).map(|()| Some(line))
    }

    /// The line, and whether the limit leaves room after the chunk's bytes.
    fn symbolic_line(
        &self,
        machine: &mut Machine,
        path: Path,
        [delimiter, substitute]: [u8; 2],
        limit: Option<Val>,
    ) -> (Units, Term) {
        let (body, mut length) = (self.length(machine, path), self.delimited_length(machine, path));
        let mut has_room = Term::TRUE;
        if let Some(limit) = limit {
            let limit = sizes::offset(machine, limit);
            let is_cut = limit.le(machine.arena(), &body);
            (length, has_room) = (length.min(machine.arena(), &limit), machine.arena().not(is_cut));
        }
        let length = length.narrowed(machine.arena(), 1, None);
        let line = self.text(machine, path, &length, |machine, byte, index| {
            let is_within = self.has_more_than(machine, index);
            let arena = machine.arena();
            let (is_delimiter, delimiter, substitute) =
                (arena.is(byte, delimiter), arena.int(delimiter), arena.int(substitute));
            let within = arena.ite(is_delimiter, substitute, byte);
            arena.ite(is_within, within, delimiter)
        });
        (line, has_room)
    }

    fn delimited_length(&self, machine: &mut Machine, path: Path) -> Offset {
        let (body, is_followed) = (self.length(machine, path), self.is_followed(machine));
        let arena = machine.arena();
        let (one, zero) = (arena.int(1), arena.int(0));
        let delimiters = Offset::new(arena.ite(is_followed, one, zero), 0, Some(1));
        body.add(arena, &delimiters)
    }

    /// What is left with the delimiter, if there is to be one, but at most `limit` units. None of it is taken.
    pub(crate) fn look(&self, machine: &mut Machine, delimiter: Option<u8>, limit: Option<usize>) -> Units {
        let exists = self.exists(machine);
        if !machine.branch(exists) {
            return Units::Known(Vec::new());
        }
        let Some(path) = self.symbolic_path(machine) else {
            let delimiter = delimiter.filter(|_| self.all().len() > self.index + 1);
            let units = self.rest().iter().copied().chain(delimiter).take(limit.unwrap_or(usize::MAX));
            return Units::Known(units.map(u32::from).collect());
        };
        let mut length = if delimiter.is_some() {
            self.delimited_length(machine, path)
        } else {
            self.length(machine, path)
        };
        if let Some(limit) = limit {
            let limit = Offset::constant(machine.arena(), limit);
            length = length.min(machine.arena(), &limit);
        }
        self.text(machine, path, &length, |machine, byte, index| {
            let (is_within, delimiter) =
                (self.has_more_than(machine, index), machine.arena().int(delimiter.unwrap_or(0)));
            machine.arena().ite(is_within, byte, delimiter)
        })
    }
}

/// The first `limit` bytes of the `Value::Bytes` at a path.
pub(super) fn prefix(machine: &mut Machine, path: Path, known: &[u8], limit: Val) -> Units {
    if !machine.is_symbolic() {
        return Units::of_bytes(known.get(..limit.bits as usize).unwrap_or(known));
    }
    let (length, limit) =
        (machine.variable(path.length(), known.len() as i128), sizes::offset(machine, limit));
    let length = Offset::new(length, 0, None).min(machine.arena(), &limit);
    let length = sizes::bounded(machine, &length);
    let unit = |index| machine.variable(path.byte(index), known.get(index).copied().unwrap_or(0).into());
    let units = (0..length.high().unwrap_or(0)).map(unit).collect();
    Units::Symbolic(Text::prefix_of(machine.arena(), units, length))
}
