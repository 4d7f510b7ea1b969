//! Iterators, and the entries of maps.

use pathcomb_model::FindingKind;

use super::Method;
use super::store::{Entry, Handle, Part};
use crate::models::library::{CONCRETE, hand_back, ordering};
use crate::{Call, Concrete, Contents, Machine, ObjectId, Shadow, Value};

/// The state of an iterator.
#[derive(Clone)]
struct Cursor {
    handle: Handle,
    /// How many entries lie before it, in the store's order.
    position: usize,
    /// The entry that it gave last.
    current: Option<usize>,
}

/// The state of a `Map.Entry`.
#[derive(Clone)]
struct Pair {
    entry: Entry,
    /// That of the map which it writes through to.
    map: Option<Handle>,
}

/// Makes the call's result an iterator.
pub(super) fn start(machine: &mut Machine, call: &Call, handle: &Handle, position: usize) -> Option<Shadow> {
    let mut handle = handle.clone();
    match (&*call.method.name, handle.part) {
        ("descendingIterator", _) => handle.is_reversed ^= true,
        ("keys", Part::Map) => handle.part = Part::Keys,
        ("elements", Part::Map) => handle.part = Part::Values,
        _ => {}
    }
    // An empty collection may hand out an iterator that all share. Its calls tell nothing more.
    let id = call.result()?.object()?;
    if machine.class(id).contains("$Empty") {
        handle.pin(machine, call);
    } else if handle.is_symbolic() || call.object(0).is_some_and(|it| machine.state::<Handle>(it).is_some()) {
        handle.arrange(machine);
        let position = if handle.is_reversed { handle.pin(machine, call) } else { position };
        machine.set_state(id, Cursor { handle, position, current: None });
    }
    CONCRETE
}

pub(super) fn pair(machine: &mut Machine, id: ObjectId, entry: Entry, map: Option<Handle>) {
    if map.is_some() || entry.key.is_symbolic() || entry.value.is_symbolic() {
        machine.set_state(id, Pair { entry, map });
    }
}

/// What a collection yields for an entry, given the real object.
pub(super) fn show(machine: &mut Machine, handle: &Handle, entry: Entry, real: Concrete) -> Value {
    match (handle.part, real.object()) {
        (Part::Entries, Some(id)) => {
            pair(machine, id, entry, Some(handle.clone()));
            real.into()
        }
        (Part::Values, _) => entry.value,
        _ => entry.key,
    }
}

/// What a `Map.Entry` holds.
pub(super) fn entry_of(machine: &Machine, id: ObjectId, contents: &Contents) -> Option<Entry> {
    match (machine.state::<Pair>(id), contents) {
        (Some(pair), _) => {
            Some(stored(machine, pair).and_then(|(map, at)| map.entry(at)).unwrap_or(pair.entry.clone()))
        }
        (_, Contents::Parts(parts)) if parts.len() == 2 => {
            Some(Entry { key: machine.value(parts[0]), value: machine.value(parts[1]) })
        }
        _ => None,
    }
}

fn stored<'p>(machine: &Machine, pair: &'p Pair) -> Option<(&'p Handle, usize)> {
    let map = pair.map.as_ref()?;
    Some((map, ordering::twin(machine, &map.keys(), pair.entry.key.concrete)?))
}

pub(super) fn apply(machine: &mut Machine, call: &Call, method: Method<'_>) -> Option<Shadow> {
    let id = call.object(0)?;
    if let Some(mut cursor) = machine.state::<Cursor>(id).cloned() {
        let shadow = advance(machine, call, method, &mut cursor)?;
        machine.set_state(id, cursor);
        return Some(shadow);
    }
    let entry = matches!(method.0, "getKey" | "getValue" | "setValue")
        .then(|| entry_of(machine, id, &call.before[0]))??;
    if let Some(value) = call.arguments.get(1).filter(|_| !call.has_thrown()) {
        let known = machine.state::<Pair>(id).cloned();
        match known.as_ref().and_then(|pair| stored(machine, pair)) {
            Some((map, at)) => drop(map.set_value(at, value.clone())),
            None if call.class.contains("Simple") => {}
            None => return None,
        }
        pair(
            machine,
            id,
            Entry { key: entry.key.clone(), value: value.clone() },
            known.and_then(|pair| pair.map),
        );
    }
    hand_back(machine, call, if method.0 == "getKey" { &entry.key } else { &entry.value })
}

fn advance(machine: &mut Machine, call: &Call, method: Method<'_>, cursor: &mut Cursor) -> Option<Shadow> {
    let Cursor { handle, position, current } = cursor;
    let goes_back = matches!(method.0, "previous" | "hasPrevious") != handle.is_reversed;
    let size = handle.size(machine);
    let has_more = if goes_back {
        machine.arena.bool(*position > 0)
    } else {
        machine.arena.at_least(size, *position + 1)
    };
    match method {
        ("hasNext" | "hasPrevious" | "hasMoreElements", "") => Some(machine.truth(has_more)),
        ("nextIndex" | "previousIndex", "") => CONCRETE,
        ("next" | "previous" | "nextElement", "") => {
            machine.check(FindingKind::Exception, has_more);
            let Some(result) = call.result() else { return CONCRETE };
            let at = if goes_back { position.checked_sub(1)? } else { *position };
            (*position, *current) = (at + usize::from(!goes_back), Some(at));
            let shown = show(machine, handle, handle.entry(at)?, result.concrete);
            hand_back(machine, call, &shown)
        }
        ("remove" | "set" | "add", _) if call.has_thrown() => CONCRETE,
        ("remove", "") => {
            let at = current.take()?;
            *position -= usize::from(at < *position);
            handle.remove(machine, at).and(CONCRETE)
        }
        ("set", "L") => handle.set((*current)?, call.arguments[1].clone().into()).and(CONCRETE),
        ("add", "L") => {
            handle.insert(machine, *position, call.arguments[1].clone().into())?;
            (*position, *current) = (*position + 1, None);
            CONCRETE
        }
        _ => None,
    }
}
