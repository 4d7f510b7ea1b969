//! What a finding says about memory.

use pathcomb_c_code::{FunctionId, ObjectId};
use pathcomb_model::{FindingKind, SiteId};

use super::{Access, Kind, Label, Life, Place};
use crate::{Halt, Machine};

pub(super) fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}

impl Machine {
    /// Such as "`line`" or "a block on the heap".
    pub(crate) fn describe(&self, id: ObjectId) -> String {
        let object = self.memory.get(id);
        let name = match &object.label {
            Label::Named(name) => return name.to_string(),
            Label::Global(index) => self.code.globals[*index as usize].name.as_str(),
            Label::Slot(function, slot) => self.slot(*function, *slot).map_or("", |slot| &slot.name),
            Label::None | Label::Made(..) => "",
        };
        match object.kind {
            _ if !name.is_empty() => return format!("`{name}`"),
            Kind::Heap => "a block on the heap",
            Kind::Stack => "an array on the stack",
            Kind::Constant => "a literal",
            Kind::Function => "a function",
            Kind::Library => "memory of the C library's",
            _ => "an object",
        }
        .to_owned()
    }

    fn slot(&self, function: FunctionId, slot: u32) -> Option<&pathcomb_c_code::Slot> {
        self.code.function(function).body.as_ref()?.slots.get(slot as usize)
    }

    /// The kind of finding that it is to access an object that cannot be.
    pub(super) fn obstacle(&self, place: &Place) -> FindingKind {
        let object = self.memory.get(place.object);
        match object.kind {
            Kind::Absent if place.address.cast_signed().unsigned_abs() < 1 << 36 => {
                FindingKind::NullDereference
            }
            _ if object.life != Life::Alive => FindingKind::UseAfterFree,
            _ => FindingKind::Crash,
        }
    }

    pub(super) fn fail_access(&mut self, place: &Place, length: u64, access: Access) -> Halt {
        let (object, what) = (self.memory.get(place.object), self.describe(place.object));
        let verb = if access == Access::Read { "reads" } else { "writes" };
        let (kind, message) = match (object.kind, object.life) {
            (Kind::External, _) => return self.unsupported(&format!("{what} is defined in no source")),
            (Kind::Absent, _) if self.obstacle(place) == FindingKind::NullDereference => {
                (FindingKind::NullDereference, format!("{verb} through a null pointer"))
            }
            (Kind::Absent, _) => {
                (FindingKind::Crash, format!("{verb} through a pointer that points to nothing"))
            }
            (Kind::Function, _) => (FindingKind::Crash, format!("{verb} the code of a function")),
            (Kind::Constant, _) if access == Access::Write => {
                (FindingKind::Crash, format!("writes to {what}, which is constant"))
            }
            (_, Life::Freed) => (FindingKind::UseAfterFree, format!("{verb} {what} after it was freed")),
            (_, Life::Expired) => {
                (FindingKind::UseAfterFree, format!("{verb} {what} after its scope has ended"))
            }
            _ if place.bounds.is_none() && self.guesses.is_room(place.object) => return self.reject(),
            _ => {
                let reach = i128::from(place.offset) + i128::from(length);
                let (offset, size, what) = match place.bounds {
                    Some((start, end)) if place.offset >= 0 && reach <= object.size.into() => (
                        place.offset - i64::from(start),
                        u64::from(end - start),
                        format!("an array in {what}"),
                    ),
                    _ => (place.offset, object.size, what),
                };
                let at = if offset.unsigned_abs() < 1 << 37 {
                    format!("at offset {offset} of")
                } else {
                    "far outside".to_owned()
                };
                (
                    FindingKind::OutOfBounds,
                    format!("{verb} {} {at} {what}, which has {}", bytes(length), bytes(size)),
                )
            }
        };
        self.fail_on(place.object, kind, message)
    }

    /// Fails, and says where the object came from.
    pub(crate) fn fail_on(&mut self, id: ObjectId, kind: FindingKind, message: String) -> Halt {
        let halt = self.fail(kind, message);
        self.add_history(id);
        halt
    }

    pub(super) fn add_history(&mut self, id: ObjectId) {
        if !self.transcribes() {
            return;
        }
        let history =
            |is_freed| self.memory.ledger.histories.get(&(id, is_freed)).cloned().unwrap_or_default();
        let (mut allocated, freed) = (history(false), history(true));
        if let Label::Slot(function, slot) = self.memory.get(id).label {
            allocated = Vec::from_iter(self.slot(function, slot).map(|slot| (function, slot.site)));
            allocated.retain(|(_, site)| *site != SiteId::NONE);
        }
        if let Some(fault) = self.transcript.as_mut().and_then(|transcript| transcript.fault.as_mut()) {
            (fault.allocated, fault.freed) = (allocated, freed);
        }
    }

    pub(crate) fn note_history(&mut self, id: ObjectId, is_freed: bool) {
        if self.transcribes() {
            let stack = self.stack();
            self.memory.ledger.histories.insert((id, is_freed), stack);
        }
    }
}
