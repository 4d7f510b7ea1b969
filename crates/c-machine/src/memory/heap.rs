//! Allocating and freeing, and what was left unfreed.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_model::FindingKind;
use pathcomb_term::{Domain, mix};
use pathcomb_theory::word::Relation;
use rustc_hash::{FxHashMap, FxHashSet};

use super::faults::bytes;
use super::{Kind, Label, Life, Rest};
use crate::{Flow, Machine, Source, Val};

/// A request for more always fails.
const MAX_BLOCK: u64 = 1 << 33;

/// Where a pointer was found.
#[derive(Clone, Copy)]
enum Holder {
    Given,
    Register(usize),
    Memory(ObjectId, u64),
}

impl Machine {
    /// `malloc` and `calloc`. None when it fails, as any may during the call under test. The size has 64 bits.
    pub fn allocate(&mut self, size: Val, is_zeroed: bool) -> Flow<Option<Val>> {
        let is_huge =
            self.compare(Relation::Greater(crate::Sign::Unsigned), 64, size, Val::new(MAX_BLOCK))?;
        let mut fails = false;
        if self.is_under_test {
            let number = self.transcribes().then(|| self.advance("allocations")).transpose()?;
            if self.settings.allocations_fail && self.surroundings.get(Source::Allocations).is_some() {
                let mishap = self.next_word(Source::Allocations, Domain::Bit, 8)?;
                fails = self.is_nonzero(mishap, 8);
            }
            fails = fails || self.is_nonzero(is_huge, 1);
            self.transcribe(|transcript| transcript.failed_allocations.extend(number.filter(|_| fails)));
            if is_huge.bits != 0 && !self.settings.allocations_fail {
                return Err(self.reject());
            }
        }
        if fails || self.is_nonzero(is_huge, 1) {
            return Ok(None);
        }
        self.new_block(size, is_zeroed).map(Some)
    }

    /// A block on the heap that cannot fail, such as one that the library allocates for itself.
    pub(crate) fn new_block(&mut self, size: Val, is_zeroed: bool) -> Flow<Val> {
        let caller = self.frames.last().map_or(0, |frame| frame.context);
        let name = mix(mix(2, self.site().0.into()), caller);
        let pointer = self.create(
            Kind::Heap,
            name,
            None,
            size,
            if is_zeroed { Rest::Byte(0) } else { Rest::Undefined },
        )?;
        let (id, site) = (Address(pointer.bits).object(), self.site());
        self.memory.peek_mut(id).label = Label::Made(site, self.memory.ledger.blocks);
        self.memory.ledger.blocks += 1;
        self.count_block(id, 1);
        self.note_history(id, false);
        self.charge(20);
        Ok(pointer)
    }

    /// Whether the call under test allocated it.
    pub(crate) fn is_own_block(&self, id: ObjectId) -> bool {
        let (object, earlier) = (self.memory.get(id), self.memory.ledger.earlier_blocks);
        object.kind == Kind::Heap
            && self.is_under_test
            && matches!(object.label, Label::Made(_, number) if number >= earlier)
    }

    fn count_block(&mut self, id: ObjectId, change: i32) {
        if self.is_own_block(id) {
            self.memory.ledger.open_blocks = self.memory.ledger.open_blocks.saturating_add_signed(change);
            self.recorder.count_blocks(change);
        }
    }

    /// The block that a pointer given to `free` or `realloc` is to. None for null.
    fn block(&mut self, pointer: Val) -> Flow<Option<ObjectId>> {
        let place = self.resolve(pointer)?;
        if place.term.is_none() && pointer.bits == 0 {
            return Ok(None);
        }
        let (id, invalid) = (place.object, FindingKind::InvalidFree);
        self.pin_object(id);
        let (kind, life) = (self.memory.get(id).kind, self.memory.get(id).life);
        if kind == Kind::Absent {
            return Err(self.fail(invalid, "frees a pointer that points to nothing".to_owned()));
        } else if !matches!(kind, Kind::Heap | Kind::Argument) {
            return Err(self.fail_on(
                id,
                invalid,
                format!("frees {}, which is not on the heap", self.describe(id)),
            ));
        }
        let is_start = place.term.map_or(pathcomb_term::Term::TRUE, |term| self.arena.is(term, 0));
        if !self.verify(is_start, place.offset == 0, invalid) {
            let message = format!("frees a pointer to offset {} of {}", place.offset, self.describe(id));
            return Err(self.fail_on(id, invalid, message));
        } else if life == Life::Freed {
            return Err(self.fail_on(
                id,
                FindingKind::DoubleFree,
                format!("frees {} again", self.describe(id)),
            ));
        }
        Ok(Some(id))
    }

    pub fn free(&mut self, pointer: Val) -> Flow<()> {
        if let Some(id) = self.block(pointer)? {
            self.end_object(id, Life::Freed);
            self.count_block(id, -1);
            self.note_history(id, true);
        }
        Ok(())
    }

    /// `realloc`, which always moves the block. None when it fails.
    pub fn reallocate(&mut self, pointer: Val, size: Val) -> Flow<Option<Val>> {
        let Some(id) = self.block(pointer)? else { return self.allocate(size, false) };
        self.require_defined(size)?;
        if !self.is_nonzero(size, 64) {
            return self.free(pointer).map(|()| Some(Val::ZERO));
        }
        let Some(moved) = self.allocate(size, false)? else { return Ok(None) };
        let old = self.size_of(id);
        let shrinks = self.compare(Relation::Less(crate::Sign::Unsigned), 64, size, old)?;
        let kept = if self.is_nonzero(shrinks, 1) { size } else { old };
        self.copy(moved, id.start().into(), kept)?;
        self.free(id.start().into())?;
        Ok(Some(moved))
    }

    fn size_of(&mut self, id: ObjectId) -> Val {
        match self.size_term(id) {
            Some(term) => self.lift(crate::Word::exact(term, 64, crate::Sign::Unsigned)),
            None => Val::new(self.memory.get(id).size),
        }
    }

    /// Whether a pointer is into something that is alive, and so may be given to a call.
    pub fn is_alive(&self, pointer: Val) -> bool {
        let object = self.memory.get(Address(pointer.bits).object());
        object.kind != Kind::Absent && object.life == Life::Alive
    }

    /// Whether a pointer is to the start of a block that `free` would take.
    pub fn is_freeable(&self, pointer: Val) -> bool {
        let (address, object) = (Address(pointer.bits), self.memory.get(Address(pointer.bits).object()));
        matches!(object.kind, Kind::Heap | Kind::Argument)
            && object.life == Life::Alive
            && address.offset() == 0
    }

    /// Whether something points into the same object, besides the ignored and what that object itself leads to.
    pub fn is_held(&self, pointer: Val, ignored: &[Val]) -> bool {
        let id = Address(pointer.bits).object();
        let (mut own, mut pending) = (FxHashSet::from_iter([id]), vec![id]);
        while let Some(id) = pending.pop() {
            pending.extend(self.pointers_in(id).into_iter().map(|(_, id)| id).filter(|&id| own.insert(id)));
        }
        own.extend(ignored.iter().map(|pointer| Address(pointer.bits).object()));
        let others = self.memory.ledger.changed.iter().filter(|other| !own.contains(other));
        others.flat_map(|&other| self.pointers_in(other)).any(|(_, target)| target == id)
    }

    /// What an object points to, and from which offset.
    pub(super) fn pointers_in(&self, id: ObjectId) -> Vec<(u64, ObjectId)> {
        let words = self.memory.get(id).bytes.windows(8).zip(0..);
        // A packed struct holds a pointer at any offset. The byte that marks the middle of a window rules most out.
        let candidates = words.filter(|(bytes, _)| matches!(bytes[4], 0x7c..=0x83));
        let addresses = candidates
            .filter_map(|(bytes, offset)| Some((offset, u64::from_le_bytes(bytes.try_into().ok()?))));
        let found = addresses.filter(|&(_, bits)| self.memory.is_address(bits));
        found.map(|(offset, bits)| (offset, Address(bits).object())).collect()
    }

    /// Fails if the call under test allocated a block that nothing points to any more.
    pub(crate) fn check_leaks(&mut self, given: &[Val]) -> Flow<()> {
        if !self.is_under_test || self.settings.ignores_leaks {
            return Ok(());
        }
        self.recorder.pin_blocks(self.memory.ledger.open_blocks);
        if self.memory.ledger.open_blocks == 0 {
            return Ok(());
        }
        let is_alive = |id: &ObjectId| self.memory.get(*id).life == Life::Alive;
        let alive = self.memory.ledger.changed.iter().copied().filter(is_alive);
        let (blocks, mut pending): (Vec<ObjectId>, Vec<ObjectId>) =
            alive.partition(|&id| self.is_own_block(id));
        let mut holders: FxHashMap<ObjectId, Holder> = FxHashMap::default();
        let frames = self.frames.first().map_or(0, |first| first.base as usize)..self.top();
        let registers = frames
            .filter(|_| !self.frames.is_empty())
            .map(|index| (self.registers[index], Holder::Register(index)));
        let direct = given.iter().map(|&value| (value, Holder::Given)).chain(registers);
        let mut found: Vec<(ObjectId, Holder)> =
            direct.map(|(value, holder)| (Address(value.bits).object(), holder)).collect();
        loop {
            for (id, holder) in found.drain(..).filter(|(id, _)| self.is_own_block(*id) && is_alive(id)) {
                holders.entry(id).or_insert_with(|| {
                    pending.push(id);
                    holder
                });
            }
            let Some(id) = pending.pop() else { break };
            found.extend(
                self.pointers_in(id).into_iter().map(|(offset, target)| (target, Holder::Memory(id, offset))),
            );
        }
        let lost: Vec<ObjectId> = blocks.iter().copied().filter(|id| !holders.contains_key(id)).collect();
        if self.recorder.is_on() {
            self.pin_holders(&blocks, &holders, lost.len())?;
        }
        // The block to blame is one that no other lost block points to.
        let inner: FxHashSet<ObjectId> =
            lost.iter().flat_map(|&id| self.pointers_in(id)).map(|(_, id)| id).collect();
        let made = |&id: &ObjectId| match self.memory.get(id).label {
            Label::Made(site, number) => Some((inner.contains(&id), number, site, id)),
            _ => None,
        };
        let Some((_, _, site, id)) = lost.iter().filter_map(made).min() else { return Ok(()) };
        let message = format!("the {} allocated here are never freed", bytes(self.memory.get(id).size));
        let halt = self.fail_at(
            site,
            FindingKind::Leak,
            message.replace("the 1 byte allocated here are", "the byte allocated here is"),
        );
        self.add_history(id);
        Err(halt)
    }

    /// Another state has no other leak if it has the same blocks, and the same pointers to them.
    fn pin_holders(
        &mut self,
        blocks: &[ObjectId],
        holders: &FxHashMap<ObjectId, Holder>,
        lost: usize,
    ) -> Flow<()> {
        if lost > 1 {
            // Which of them is blamed depends on pointers that are not pinned.
            self.recorder.unknown();
        }
        for &id in blocks {
            self.pin_object(id);
            match holders.get(&id) {
                Some(&Holder::Register(index)) => self.pin_register(index),
                Some(&Holder::Memory(holder, offset)) => {
                    self.pin_object(holder);
                    self.pin_region(holder, offset, 8)?;
                }
                Some(Holder::Given) | None => {}
            }
        }
        Ok(())
    }
}
