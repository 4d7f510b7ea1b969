//! What is known about a collection or a map.
//!
//! A sequence keeps its items by position, and the length of an input stays a term while they are counted from the front.
//! Any other container has a fixed size on the path, which also says which of its keys are equal, and how they are ordered
//! if the container cares.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use pathcomb_term::Term;
use rustc_hash::FxHashMap;

use super::keys;
use crate::models::library::pin;
use crate::{Call, Concrete, Contents, Machine, ObjectId, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Sequence,
    /// In the order of insertion or of access.
    Linked,
    Hashed,
    Sorted,
    /// A priority queue.
    Heap,
}

impl Layout {
    pub fn of(class: &str) -> Option<Layout> {
        let name = class.strip_prefix("java/util/").filter(|name| !name.contains("Identity"))?;
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        // A view is named after its owner, and what it is comes last.
        let own = name.rsplit('$').next()?;
        Some(match () {
            () if own.contains("Value") || own.contains("Entry") => Layout::Sequence,
            () if has(&["Priority"]) => Layout::Heap,
            () if has(&["Tree", "SkipList", "Sorted", "Navigable"]) => Layout::Sorted,
            () if has(&["LinkedHash", "Enum"]) => Layout::Linked,
            () if has(&["Set", "Map", "Hashtable", "Properties"]) => Layout::Hashed,
            () if has(&["List", "Deque", "Queue", "Vector", "Stack", "Collection"]) => Layout::Sequence,
            () => return None,
        })
    }
}

/// The items of a collection are keys, with null for a value.
#[derive(Clone)]
pub(super) struct Entry {
    pub key: Value,
    pub value: Value,
}

impl From<Value> for Entry {
    fn from(key: Value) -> Entry {
        Entry { key, value: Value::NULL }
    }
}

/// What an object shows of a store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Keys,
    Values,
    Entries,
    Map,
}

pub(super) struct Store {
    entries: Vec<Entry>,
    /// The number of entries, until the path fixes it. Till then the keys of an input have not been compared either.
    open_size: Option<Term>,
}

/// The state of a container or of a view, which shares its owner's store.
#[derive(Clone)]
pub(super) struct Handle {
    pub store: Rc<RefCell<Store>>,
    pub layout: Layout,
    pub part: Part,
    pub is_reversed: bool,
    pub owner: Option<ObjectId>,
    /// The array that `Arrays.asList` writes through to.
    pub backing: Option<ObjectId>,
}

impl Handle {
    pub fn new(layout: Layout, part: Part, entries: Vec<Entry>, open_size: Option<Term>) -> Handle {
        let store = Rc::new(RefCell::new(Store { entries, open_size }));
        Handle { store, layout, part, is_reversed: false, owner: None, backing: None }
    }

    /// That of an argument, as it was before the call.
    pub fn of(machine: &mut Machine, call: &Call, argument: usize) -> Option<Handle> {
        Handle::matching(machine, call, call.object(argument)?, call.before.get(argument)?)
    }

    /// The state if it fits the real contents. Otherwise it starts afresh from those.
    pub fn matching(machine: &mut Machine, call: &Call, id: ObjectId, contents: &Contents) -> Option<Handle> {
        if let Some(handle) = machine.state::<Handle>(id).cloned() {
            if handle.layout != Layout::Sequence {
                handle.pin(machine, call);
            }
            if handle.fits(machine, contents) {
                return Some(handle);
            } else if handle.is_symbolic() {
                machine.lose(&call.method.label());
            }
            machine.clear_state(id);
        }
        let layout = Layout::of(machine.class(id))?;
        let (part, entries) = match contents {
            Contents::Items(items) => {
                (Part::Keys, items.iter().map(|&it| machine.value(it).into()).collect())
            }
            Contents::Entries(entries) => {
                let entry = |&(key, value)| Entry { key: machine.value(key), value: machine.value(value) };
                (Part::Map, entries.iter().map(entry).collect())
            }
            _ => return None,
        };
        Some(Handle { owner: Some(id), ..Handle::new(layout, part, entries, None) })
    }

    fn fits(&self, machine: &Machine, contents: &Contents) -> bool {
        let entries = &self.store.borrow().entries;
        let is_same = |(entry, &item): (&Entry, &Concrete)| {
            entry.key.concrete == item || machine.unboxed(entry.key.concrete) == machine.unboxed(item)
        };
        match contents {
            Contents::Items(items) => {
                items.len() == entries.len()
                    && (self.layout != Layout::Sequence || entries.iter().zip(items.iter()).all(is_same))
            }
            Contents::Entries(real) => real.len() == entries.len(),
            _ => false,
        }
    }

    pub fn is_symbolic(&self) -> bool {
        let store = self.store.borrow();
        store.open_size.is_some()
            || store.entries.iter().any(|it| it.key.is_symbolic() || it.value.is_symbolic())
    }

    /// Makes it the state of an object. One with nothing symbolic in it is better off without, as its calls are skipped.
    pub fn attach(&self, machine: &mut Machine, id: ObjectId) {
        if self.is_symbolic() || self.owner.is_some_and(|owner| machine.state::<Handle>(owner).is_some()) {
            machine.set_state(id, Handle { owner: self.owner.or(Some(id)), ..self.clone() });
        }
    }

    pub fn len(&self) -> usize {
        self.store.borrow().entries.len()
    }

    pub fn open_size(&self) -> Option<Term> {
        self.store.borrow().open_size
    }

    pub fn size(&self, machine: &mut Machine) -> Term {
        self.open_size().unwrap_or_else(|| machine.arena.int(self.len()))
    }

    /// Fixes the size on the path, and gives it.
    pub fn pin(&self, machine: &mut Machine, call: &Call) -> usize {
        let size = self.store.borrow_mut().open_size.take();
        if let Some(size) = size {
            pin(machine, size);
            if self.layout != Layout::Sequence {
                let given = self.replace_all(Vec::new());
                keys::admit(machine, call, self, given);
            }
        }
        self.len()
    }

    pub fn entry(&self, index: usize) -> Option<Entry> {
        self.store.borrow().entries.get(index).cloned()
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.store.borrow().entries.clone()
    }

    pub fn keys(&self) -> Vec<Value> {
        self.store.borrow().entries.iter().map(|entry| entry.key.clone()).collect()
    }

    pub fn values(&self) -> Vec<Value> {
        self.store.borrow().entries.iter().map(|entry| entry.value.clone()).collect()
    }

    /// The keys or the values, whichever it is a collection of.
    pub fn items(&self) -> Option<Vec<Value>> {
        match self.part {
            Part::Keys => Some(self.keys()),
            Part::Values => Some(self.values()),
            Part::Entries | Part::Map => None,
        }
    }

    /// Gives the entries that there were. The size is then known.
    pub fn replace_all(&self, entries: Vec<Entry>) -> Vec<Entry> {
        self.store.replace(Store { entries, open_size: None }).entries
    }

    pub fn set(&self, index: usize, entry: Entry) -> Option<Entry> {
        Some(std::mem::replace(self.store.borrow_mut().entries.get_mut(index)?, entry))
    }

    pub fn set_value(&self, index: usize, value: Value) -> Option<Value> {
        Some(std::mem::replace(&mut self.store.borrow_mut().entries.get_mut(index)?.value, value))
    }

    pub fn insert(&self, machine: &mut Machine, index: usize, entry: Entry) -> Option<()> {
        let mut store = self.store.borrow_mut();
        (index <= store.entries.len()).then(|| store.entries.insert(index, entry))?;
        store.open_size = store.open_size.map(|size| machine.arena.offset(size, 1));
        Some(())
    }

    pub fn remove(&self, machine: &mut Machine, index: usize) -> Option<Entry> {
        let mut store = self.store.borrow_mut();
        let entry = (index < store.entries.len()).then(|| store.entries.remove(index))?;
        store.open_size = store.open_size.map(|size| machine.arena.offset(size, -1));
        Some(entry)
    }

    /// Removes the entries at the positions where the answer is yes.
    pub fn remove_where(&self, answers: impl IntoIterator<Item = bool>) {
        let mut answers = answers.into_iter();
        self.store.borrow_mut().entries.retain(|_| answers.next() != Some(true));
    }

    /// Puts the entries into the order in which the owner is iterated.
    pub fn arrange(&self, machine: &mut Machine) {
        let real: Vec<Concrete> = match self.owner.map(|owner| machine.contents(owner)) {
            _ if self.layout == Layout::Sequence => return,
            Some(Contents::Items(items)) => items.to_vec(),
            Some(Contents::Entries(entries)) => entries.iter().map(|entry| entry.0).collect(),
            _ => return,
        };
        if self.layout == Layout::Hashed && self.len() > 1 && self.keys().iter().any(Value::is_symbolic) {
            machine.lose("the order of a hash table");
        }
        let mut places: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
        for (place, key) in real.into_iter().enumerate() {
            places.entry(identity(machine, key)).or_default().push_back(place);
        }
        let mut place = |entry: &Entry| places.get_mut(&identity(machine, entry.key.concrete))?.pop_front();
        self.store.borrow_mut().entries.sort_by_cached_key(|entry| place(entry).unwrap_or(usize::MAX));
    }

    /// The entries in the order in which this object is iterated. Their number is then on the path.
    pub fn traversed(&self, machine: &mut Machine, call: &Call) -> Vec<Entry> {
        self.pin(machine, call);
        self.arrange(machine);
        let mut entries = self.entries();
        if self.is_reversed {
            entries.reverse();
        }
        entries
    }
}

/// Tells objects apart, and boxes by their numbers.
fn identity(machine: &Machine, concrete: Concrete) -> (Option<ObjectId>, Option<i64>, Option<u64>) {
    let plain = machine.unboxed(concrete);
    (plain.object(), plain.whole(), plain.real().map(f64::to_bits))
}
