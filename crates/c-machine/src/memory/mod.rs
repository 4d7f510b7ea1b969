//! The objects of a run.
//!
//! An object's id comes from a name that says where it was made, not from the order of making. So two paths that
//! reach equal states also have equal pointers, and can be merged.

mod access;
mod cells;
mod faults;
mod heap;
mod indexed;
mod object;
mod regions;
mod scan;

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::rc::Rc;

use pathcomb_c_code::{Address, Code, FunctionId, ObjectId};
use pathcomb_model::{Limit, Path, SiteId};
use pathcomb_term::mix;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(crate) use self::access::{Access, Length, Place};
pub(crate) use self::object::{Kind, Label, Life, Mark, Object, Rest};
pub use self::regions::Units;
pub use self::scan::Scan;
use crate::{Flow, Machine, Sign, Val};

/// How far into one object a run may reach, and how many bytes it may lay out in all.
pub(crate) const MAX_EXTENT: u64 = 1 << 26;
const MAX_LAID_OUT: usize = 96 << 20;
pub(crate) const MAX_OBJECTS: usize = 1 << 20;
/// An object keeps no more room than this between runs.
const KEPT_ROOM: usize = 4096;

pub(crate) struct Memory {
    objects: Vec<Object>,
    /// What the globals start with.
    pristine: Vec<Object>,
    /// The first of the ids that each name has.
    ids: FxHashMap<u64, ObjectId>,
    pub ledger: Ledger,
}

/// What a run has done to the table of objects.
#[derive(Clone, Default)]
pub(crate) struct Ledger {
    pub changed: Vec<ObjectId>,
    /// How often each name has been used.
    uses: FxHashMap<u64, u32>,
    laid_out: usize,
    /// How many blocks the run has allocated, and how many of those came before the call under test.
    pub blocks: u32,
    pub earlier_blocks: u32,
    /// How many blocks of the call under test are not freed.
    pub open_blocks: u32,
    /// For a transcript: the stacks that allocated and freed each block.
    histories: FxHashMap<(ObjectId, bool), Vec<(FunctionId, SiteId)>>,
}

impl Memory {
    pub fn new(code: &Code) -> Memory {
        let mut objects = vec![Object::default()];
        objects.resize(1 + code.functions.len(), Object { kind: Kind::Function, ..Object::default() });
        for (global, index) in code.globals.iter().zip(0..) {
            let kind = match global.bytes {
                None => Kind::External,
                Some(_) if global.is_constant => Kind::Constant,
                Some(_) => Kind::Global,
            };
            let bytes = global.bytes.clone().unwrap_or_default();
            let (marks, rest, label) = (vec![Mark::PLAIN; bytes.len()], Rest::Byte(0), Label::Global(index));
            let mut object =
                Object { kind, size: global.size, bytes, marks, rest, label, ..Object::default() };
            object.refresh_limits();
            objects.push(object);
        }
        Memory { pristine: objects.clone(), objects, ids: FxHashMap::default(), ledger: Ledger::default() }
    }

    pub fn reset(&mut self) {
        for id in self.ledger.changed.drain(..) {
            let object = &mut self.objects[id.index()];
            if object.bytes.capacity() > KEPT_ROOM && object.kind != Kind::Global {
                *object = Object::default();
            }
            match self.pristine.get(id.index()) {
                Some(start) => {
                    object.renew(start.kind, start.label.clone(), start.size, None, start.rest.clone());
                    object.bytes.extend_from_slice(&start.bytes);
                    object.marks.extend_from_slice(&start.marks);
                }
                None => object.renew(Kind::Absent, Label::None, 0, None, Rest::Undefined),
            }
            object.is_changed = false;
            object.refresh_limits();
        }
        let Ledger { changed, mut uses, .. } = std::mem::take(&mut self.ledger);
        uses.clear();
        self.ledger = Ledger { changed, uses, ..Ledger::default() };
    }

    /// The null object stands in for an id that there is none of.
    #[inline(always)]
    pub fn get(&self, id: ObjectId) -> &Object {
        self.objects.get(id.index()).unwrap_or(&self.objects[0])
    }

    /// For a change that leaves its contents the same.
    pub fn peek_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.index()]
    }

    pub fn change(&mut self, id: ObjectId) -> &mut Object {
        let object = &mut self.objects[id.index()];
        if !object.is_changed {
            object.is_changed = true;
            object.refresh_limits();
            self.ledger.changed.push(id);
        }
        object
    }

    /// Gives a global that no unit defines the bytes that every run starts with.
    pub fn define(&mut self, id: ObjectId, bytes: &[u8]) {
        let object = &mut self.objects[id.index()];
        (object.kind, object.size, object.bytes) = (Kind::Global, bytes.len() as u64, bytes.to_vec());
        object.marks = vec![Mark::PLAIN; bytes.len()];
        object.refresh_limits();
        self.pristine[id.index()] = object.clone();
    }

    /// The first of `count` ids in a row, the same for the same name in every run. None when they run out.
    pub fn ids_for(&mut self, name: u64, count: usize) -> Option<ObjectId> {
        if let Some(&id) = self.ids.get(&name) {
            return Some(id);
        }
        let first = self.objects.len();
        if first + count > MAX_OBJECTS {
            return None;
        }
        self.objects.resize(first + count, Object::default());
        self.ids.insert(name, ObjectId(first as u32));
        Some(ObjectId(first as u32))
    }

    /// How often a name has been counted in this run.
    pub fn uses(&self, name: u64) -> u32 {
        if self.ledger.uses.is_empty() { 0 } else { self.ledger.uses.get(&name).copied().unwrap_or(0) }
    }

    pub fn count_use(&mut self, name: u64) -> u32 {
        let uses = self.ledger.uses.entry(name).or_default();
        std::mem::replace(uses, *uses + 1)
    }

    pub fn watch(&mut self, id: ObjectId, range: Range<u64>, path: Path) {
        let object = self.change(id);
        object.unread.push((range, path));
        object.refresh_limits();
    }

    #[inline(always)]
    pub fn load_plain(&self, address: u64, size: u8) -> Option<u64> {
        let (object, offset) = (self.get(Address(address).object()), Address(address).offset());
        let is_inside = offset >= 0 && offset + i64::from(size) <= object.readable.into();
        if is_inside { object.plain(offset as usize, size.into()) } else { None }
    }

    #[inline(always)]
    pub fn store_plain(&mut self, address: u64, size: u8, bits: u64) -> bool {
        let offset = Address(address).offset();
        self.objects.get_mut(Address(address).object().index()).is_some_and(|object| {
            let is_inside = offset >= 0 && offset + i64::from(size) <= object.writable.into();
            is_inside && object.set_plain(offset as usize, size.into(), bits)
        })
    }

    /// Whether a number is an address in or near an object.
    pub fn is_address(&self, bits: u64) -> bool {
        self.get(Address(bits).object()).kind != Kind::Absent
            && Address(bits).offset().unsigned_abs() < 1 << 34
    }
}

impl Machine {
    pub(crate) fn ids_for(&mut self, name: u64, count: usize) -> Flow<ObjectId> {
        self.memory.ids_for(name, count).ok_or_else(|| self.overrun(Limit::Memory))
    }

    /// Makes an object, whose id differs from that of any other with this name in the run.
    pub(crate) fn create(
        &mut self,
        kind: Kind,
        name: u64,
        label: Option<Rc<str>>,
        size: Val,
        rest: Rest,
    ) -> Flow<Val> {
        let count = self.memory.count_use(name);
        let id = self.ids_for(mix(name, count.into()), 1)?;
        self.start_object(id, kind, label.map_or(Label::None, Label::Named), size, rest);
        Ok(id.start().into())
    }

    pub(crate) fn start_object(&mut self, id: ObjectId, kind: Kind, label: Label, size: Val, rest: Rest) {
        let size_term = self.known(size).is_none().then(|| self.term(size, 64, Sign::Unsigned));
        self.memory.change(id).renew(kind, label, size.bits, size_term, rest);
        self.recorder.renewed(id);
    }

    pub(crate) fn end_object(&mut self, id: ObjectId, life: Life) {
        let object = self.memory.change(id);
        let laid_out = object.bytes.len();
        object.end(life);
        if life == Life::Freed && laid_out > KEPT_ROOM {
            (object.bytes, object.marks) = (Vec::new(), Vec::new());
        }
        self.memory.ledger.laid_out = self.memory.ledger.laid_out.saturating_sub(laid_out);
        if life == Life::Expired && self.watcher.has_objects() {
            self.forget_local(id);
        }
        self.recorder.renewed(id);
    }

    /// Memory of a model's own, which starts as zeros. A key gives the same address throughout a run, and always
    /// has the same size.
    pub fn scratch(&mut self, key: impl Hash, size: u64) -> Flow<Val> {
        let id = self.ids_for(mix(FxBuildHasher.hash_one(key), size), 1)?;
        // It is the same whether it has been asked for or not, and so outlasts the run.
        let object = self.memory.peek_mut(id);
        if object.kind == Kind::Absent {
            object.renew(Kind::Library, Label::None, size, None, Rest::Byte(0));
            if self.memory.pristine.len() <= id.index() {
                self.memory.pristine.resize(id.index() + 1, Object::default());
            }
            self.memory.pristine[id.index()] = self.memory.objects[id.index()].clone();
        }
        Ok(id.start().into())
    }

    /// A new object of the library's, which holds these bytes and is never freed.
    pub fn library_object(&mut self, bytes: &[u8]) -> Flow<Val> {
        let pointer = self.library_buffer(Val::new(bytes.len() as u64))?;
        self.write_bytes(pointer, bytes)?;
        Ok(pointer)
    }

    /// The same, filled with zeros.
    pub fn library_buffer(&mut self, size: Val) -> Flow<Val> {
        self.create(Kind::Library, mix(1, self.site().0.into()), None, size, Rest::Byte(0))
    }

    /// Zeroed room that nothing of the user's points to, such as for a struct that is passed or returned.
    pub fn temporary(&mut self, size: u64) -> Flow<Val> {
        self.library_buffer(Val::new(size))
    }
}
