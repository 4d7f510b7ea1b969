//! Files whose bytes are in memory: those that are written, or in which the program moves about.
//!
//! The position may have a term, as after a read of the whole file. It is settled only when a byte there is needed.

use std::rc::Rc;

use pathcomb_theory::Text;
use pathcomb_theory::word::{Relation, relate};

use super::chunks::bytes;
use super::state::{Attribute, Channel, Contents, Field, Node};
use crate::libc::sizes;
use crate::surroundings::items;
use crate::{Flow, Machine, Units, Val};

/// How large a file that is written may grow.
const CAPACITY: u64 = 1 << 24;

impl Node {
    /// Gives it the bytes in a buffer, which is copied before any is written.
    pub fn set_buffer(self, machine: &mut Machine, buffer: Val, size: Val) -> Flow<()> {
        self.set_contents(machine, Contents::Flat)?;
        self.set(machine, Attribute::Buffer, buffer)?;
        self.set(machine, Attribute::Size, size)?;
        self.set(machine, Attribute::Capacity, Val::ZERO)
    }

    /// Takes the first chunk of an input as the whole file.
    pub fn flatten(self, machine: &mut Machine) -> Flow<()> {
        let Some((path, chunks)) = self.input(machine)? else {
            return self.set_buffer(machine, Val::ZERO, Val::ZERO);
        };
        let (count, first) =
            (machine.input_length(path, items(&chunks).len()), bytes(items(&chunks).first()));
        if !machine.is_nonzero(count, 64) {
            return self.set_buffer(machine, Val::ZERO, Val::ZERO);
        }
        let buffer = machine.input_bytes(&Rc::from("a file"), path.item(0), first)?;
        let size = machine.input_length(path.item(0), first.len());
        self.edit_transcript(machine, |contents| *contents = first.to_vec())?;
        self.set_buffer(machine, buffer, size)
    }
}

/// The bytes from a channel's position on, of which there is at least one.
pub(crate) struct Remainder {
    channel: Channel,
    position: Val,
    start: Val,
    size: Val,
}

impl Remainder {
    /// None at the end of the file.
    pub(crate) fn of(machine: &mut Machine, channel: Channel) -> Flow<Option<Remainder>> {
        let (node, position) = (channel.node(machine)?, channel.value(machine, Field::Offset)?);
        let size = node.get(machine, Attribute::Size)?;
        if !sizes::is_less(machine, position, size) {
            return Ok(None);
        }
        let (position, buffer) =
            (Val::new(sizes::settle(machine, position)), node.get(machine, Attribute::Buffer)?);
        let (start, size) =
            (machine.add(buffer, position.bits as i64)?, sizes::difference(machine, size, position));
        Ok(Some(Remainder { channel, position, start, size }))
    }

    pub(crate) fn advance(&self, machine: &mut Machine, count: Val) -> Flow<()> {
        let position = sizes::sum(machine, self.position, count);
        self.channel.set_value(machine, Field::Offset, position)
    }

    /// All of it, without taking any.
    pub(crate) fn look(&self, machine: &mut Machine) -> Flow<Units> {
        machine.read(self.start, self.size, 1)
    }

    pub(super) fn take_byte(&self, machine: &mut Machine) -> Flow<Val> {
        let byte = machine.load(self.start, 1)?;
        self.advance(machine, Val::new(1)).map(|()| machine.fit(byte, 32))
    }

    /// Copies `count` bytes, or else all that are left, and says how many.
    pub(super) fn take_block(&self, machine: &mut Machine, to: Val, count: Val) -> Flow<Val> {
        let is_short = sizes::is_less(machine, self.size, count);
        let count = if is_short { self.size } else { count };
        self.channel.set(machine, Field::Eof, is_short)?;
        machine.copy(to, self.start, count)?;
        self.advance(machine, count).map(|()| count)
    }

    /// The bytes up to and with a delimiter, but at most `limit`, which is not zero.
    pub(super) fn take_line(&self, machine: &mut Machine, delimiter: u8, limit: Option<Val>) -> Flow<Units> {
        let most = limit.map_or(self.size, |limit| sizes::least(machine, limit, self.size));
        let mut known = Vec::new();
        let keep = |[unit]: [u32; 1]| {
            known.push(unit);
            unit != delimiter.into()
        };
        let (line, body) = match machine.scan_known([self.start], 1, Some(most), keep)? {
            Some(body) => (Units::Known(known), Val::new(body)),
            None => {
                let scan = machine.scan([self.start], 1, Some(most), |arena, [unit]| {
                    let delimiter = arena.int(delimiter);
                    relate(arena, Relation::NotEqual, unit, delimiter)
                })?;
                let (body, most) =
                    (sizes::of_term(machine, scan.length.term()), sizes::offset(machine, most));
                let arena = machine.arena();
                let length = scan.length.plus(arena, 1).min(arena, &most);
                let units = scan.units.into_iter().map(|[unit]| unit).collect();
                (Units::Symbolic(Text::prefix_of(arena, units, length)), body)
            }
        };
        let is_inside = sizes::less(machine, body, self.size);
        let has_room = sizes::less(machine, body, limit.unwrap_or(Val::new(u64::MAX)));
        let is_at_end = machine.arena().not(is_inside);
        let met_end = machine.arena().and(is_at_end, has_room);
        self.channel.set_eof(machine, met_end)?;
        let count = machine.count(&line);
        self.advance(machine, count).map(|()| line)
    }
}

/// Makes room for `count` bytes at a channel's position, moves past them, and says where they go.
pub(super) fn extend(machine: &mut Machine, channel: Channel, count: Val) -> Flow<Val> {
    let node = channel.node(machine)?;
    let (mut buffer, size) = (node.get(machine, Attribute::Buffer)?, node.get(machine, Attribute::Size)?);
    let position =
        if channel.has(machine, Field::Appends)? { size } else { channel.value(machine, Field::Offset)? };
    let end = sizes::sum(machine, position, count);
    if sizes::is_less(machine, Val::new(CAPACITY), end) {
        return Err(machine.unsupported("so large a file"));
    }
    if node.get(machine, Attribute::Capacity)?.bits == 0 {
        let old = std::mem::replace(&mut buffer, machine.library_buffer(Val::new(CAPACITY))?);
        machine.copy(buffer, old, size)?;
        node.set(machine, Attribute::Buffer, buffer)?;
        node.set(machine, Attribute::Capacity, Val::new(CAPACITY))?;
    }
    let (position, size) = (sizes::settle(machine, position), sizes::greatest(machine, size, end));
    node.set(machine, Attribute::Size, size)?;
    channel.set_value(machine, Field::Offset, end)?;
    machine.add(buffer, position as i64)
}
