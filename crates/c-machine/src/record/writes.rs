//! What a segment has written, and so where each location at its end comes from.

use std::collections::BTreeMap;

use pathcomb_c_code::ObjectId;
use pathcomb_model::pruning::{Effects, Reading, Source};
use pathcomb_term::{Arena, Sort, Term, Var};
use rustc_hash::FxHashMap;

use super::Shadow;
use super::location::{Cell, Location, ODD_FORM, number};

/// For a larger object, a write to a part is not taken to have completed it.
const MAX_COMPLETED: u64 = 256;

/// A value that was written.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub shadow: Shadow,
    /// Under this it has the very value that it had in this run.
    pub pin: Term,
}

impl Written {
    pub const FIXED: Written = Written { shadow: Shadow::FIXED, pin: Term::TRUE };
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub size: u64,
    pub value: Written,
    /// Under this it was written just here.
    pub placement: Term,
}

impl Piece {
    fn part(self, size: u64) -> Piece {
        let shadow = Shadow { term: None, premise: self.value.pin };
        Piece { size, value: Written { shadow, ..self.value }, ..self }
    }
}

/// A store whose address follows the state, and is pinned only if something relies on where it went.
#[derive(Clone, Copy)]
pub(super) struct LooseStore {
    pub address: Term,
    pub offset: u64,
    pub size: u64,
}

#[derive(Default)]
pub(super) struct Log {
    /// By offset. They do not overlap.
    pieces: BTreeMap<u64, Piece>,
    pub loose: Vec<LooseStore>,
    /// Whether the object began or ended, so that nothing of what it was is left.
    pub is_renewed: bool,
    /// Whether its status and size have been pinned.
    pub is_pinned: bool,
    /// Whether the places that have a value may be others in another state, or have become fewer.
    pub is_spoilt: bool,
    /// Its size, once it has been written.
    pub size: u64,
}

impl Log {
    pub fn renew(&mut self) {
        self.pieces.clear();
        self.loose.clear();
        (self.is_renewed, self.is_spoilt) = (true, false);
    }

    pub fn is_plain(&self) -> bool {
        self.pieces.is_empty() && self.loose.is_empty()
    }

    pub fn write(&mut self, offset: u64, piece: Piece) {
        let end = offset + piece.size;
        while let Some((start, old)) = self.overlapping(offset, piece.size).next() {
            self.pieces.remove(&start);
            if start < offset {
                self.pieces.insert(start, old.part(offset - start));
            }
            if start + old.size > end {
                self.pieces.insert(end, old.part(start + old.size - end));
            }
        }
        let is_fixed = |piece: &Piece| piece.value.pin == Term::TRUE && piece.placement == Term::TRUE;
        if is_fixed(&piece) && self.is_renewed {
            return;
        }
        match self.pieces.range_mut(..offset).next_back() {
            Some((start, last)) if is_fixed(&piece) && is_fixed(last) && start + last.size == offset => {
                last.size += piece.size
            }
            _ => drop(self.pieces.insert(offset, piece)),
        }
    }

    /// The last first.
    pub fn overlapping(&self, offset: u64, size: u64) -> impl Iterator<Item = (u64, Piece)> + use<> {
        let before = self.pieces.range(..offset + size).rev().map(|(&start, &piece)| (start, piece));
        let found: smallvec::SmallVec<[_; 2]> =
            before.take_while(|(start, piece)| start + piece.size > offset).collect();
        found.into_iter()
    }

    /// The bytes among these that have what they had at the segment's start.
    pub fn untouched(&self, offset: u64, size: u64) -> Vec<u64> {
        let is_left = |&byte: &u64| !self.is_renewed && self.overlapping(byte, 1).next().is_none();
        (offset..offset + size).filter(is_left).collect()
    }

    /// The condition that the loose stores that missed these bytes do so.
    pub fn misses(&self, arena: &mut Arena, id: ObjectId, offset: u64, size: u64) -> Term {
        let start = i128::from(id.at(offset as i64).0);
        let mut conditions = Vec::new();
        for store in &self.loose {
            if store.offset + store.size <= offset {
                conditions.push(arena.at_most(store.address, start - i128::from(store.size)));
            } else if store.offset >= offset + size {
                conditions.push(arena.at_least(store.address, start + i128::from(size)));
            }
        }
        arena.all(&conditions)
    }
}

#[derive(Default)]
pub(super) struct Writes {
    pub registers: FxHashMap<u32, Shadow>,
    pub objects: FxHashMap<ObjectId, Log>,
    /// By how many the open blocks have grown.
    pub blocks: i32,
}

fn is(arena: &mut Arena, location: Location, value: i128) -> Term {
    let variable = arena.var(location.var(), Sort::Int);
    arena.is(variable, value)
}

fn source_of(shadow: Shadow, premises: &mut Vec<Term>) -> Source {
    premises.push(shadow.premise);
    shadow.term.map_or(Source::Settled, Source::Term)
}

impl Effects for Writes {
    fn source(
        &self,
        arena: &mut Arena,
        location: Var,
        reading: Reading,
        premises: &mut Vec<Term>,
    ) -> Option<Source> {
        let location = Location::of(location)?;
        let known = if let Reading::Number(number) = reading { Some(number) } else { None };
        let id = match location {
            Location::Value(Cell::Register(index, _)) => {
                return Some(
                    self.registers.get(&index).map_or(Source::Same, |&shadow| source_of(shadow, premises)),
                );
            }
            Location::Form(Cell::Register(index, _)) => {
                return Some(if self.registers.contains_key(&index) {
                    Source::Settled
                } else {
                    Source::Same
                });
            }
            Location::Blocks if self.blocks == 0 => return Some(Source::Same),
            Location::Blocks => {
                premises.push(is(arena, location, known? - i128::from(self.blocks)));
                return Some(Source::Settled);
            }
            Location::Value(Cell::Memory(id, ..)) | Location::Form(Cell::Memory(id, ..)) => id,
            Location::Status(id) | Location::Size(id) | Location::Whole(id) => id,
        };
        let Some(log) = self.objects.get(&id) else { return Some(Source::Same) };
        let byte_at = |offset: u64| Cell::Memory(id, offset as u32, 1);
        let (offset, size) = match location {
            Location::Value(Cell::Memory(_, offset, size))
            | Location::Form(Cell::Memory(_, offset, size)) => (u64::from(offset), u64::from(size)),
            Location::Whole(_) if log.is_spoilt || known != Some(1) => return None,
            Location::Whole(_)
                if !log.is_renewed
                    && log.size <= MAX_COMPLETED
                    && log.loose.is_empty()
                    && !log.is_plain() =>
            {
                let untouched = log.untouched(0, log.size);
                premises
                    .extend(untouched.into_iter().map(|byte| is(arena, Location::Form(byte_at(byte)), 0)));
                return Some(Source::Settled);
            }
            _ => return Some(if log.is_renewed { Source::Settled } else { Source::Same }),
        };
        let is_value = matches!(location, Location::Value(_));
        // A loose store leaves an ordinary value wherever it goes.
        if is_value || known != Some(0) {
            premises.push(log.misses(arena, id, offset, size));
        }
        let mut is_written = log.is_renewed;
        for (start, piece) in log.overlapping(offset, size) {
            premises.push(piece.placement);
            if is_value && (start, piece.size) == (offset, size) {
                return Some(source_of(piece.value.shadow, premises));
            }
            premises.extend(is_value.then_some(piece.value.pin));
            is_written = true;
        }
        if !is_written {
            return Some(Source::Same);
        }
        for byte in log.untouched(offset, size) {
            let index = byte - offset;
            premises.push(match known? {
                value if is_value => is(
                    arena,
                    Location::Value(byte_at(byte)),
                    number((value >> (8 * index)).cast_unsigned(), 8),
                ),
                form if form < ODD_FORM => is(arena, Location::Form(byte_at(byte)), form >> index & 1),
                _ => return None,
            });
        }
        Some(Source::Settled)
    }
}
