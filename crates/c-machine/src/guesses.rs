//! Arguments that the front end had to make up: room of a guessed size, and functions that only return a value.

use pathcomb_c_code::{Address, ObjectId};
use pathcomb_model::Path;

use crate::{Flow, Machine, Val};

#[derive(Clone, Default)]
pub(crate) struct Guesses {
    rooms: Vec<ObjectId>,
    stubs: Vec<u64>,
    has_called_stub: bool,
}

impl Guesses {
    pub fn clear(&mut self) {
        self.rooms.clear();
        self.stubs.clear();
        self.has_called_stub = false;
    }

    pub fn is_room(&self, id: ObjectId) -> bool {
        self.rooms.contains(&id)
    }
}

impl Machine {
    /// Says that the size of an argument is a guess, so that an access outside it rejects the run. One that leaves
    /// an array within it is still a finding.
    pub fn guess_size(&mut self, pointer: Val) {
        self.guesses.rooms.push(Address(pointer.bits).object());
    }

    /// A pointer that can be called with anything, and returns this value of 64 bits.
    pub fn stub(&mut self, path: Path, result: Val) -> Flow<Val> {
        let stub = self.argument_object(&"a callback".into(), path, Val::new(8), true)?;
        self.store(stub, 8, result)?;
        self.guesses.stubs.push(stub.bits);
        Ok(stub)
    }

    /// Whether the last run did.
    pub fn has_called_stub(&self) -> bool {
        self.guesses.has_called_stub
    }

    /// What a call through this pointer returns, if it is to a stub.
    #[inline]
    pub(crate) fn call_stub(&mut self, pointer: Val) -> Flow<Option<Val>> {
        if !self.guesses.stubs.contains(&pointer.bits) {
            return Ok(None);
        }
        self.guesses.has_called_stub = true;
        self.load(pointer, 8).map(Some)
    }
}
