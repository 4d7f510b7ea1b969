//! What all collections have, and for the most part maps too.

use pathcomb_term::Term;
use pathcomb_theory::word::{Relation, relate};

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, give, iteration, keys};
use crate::models::library::{CONCRETE, objects, ordering};
use crate::{Call, Contents, Machine, Shadow, Value};

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    method: Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    let argument = call.arguments.get(1);
    match method {
        ("size", "") => Some(Shadow::int(handle.size(machine))),
        ("isEmpty" | "empty", "") => {
            let is_empty = is_empty(machine, handle);
            Some(machine.truth(is_empty))
        }
        ("ensureCapacity" | "trimToSize" | "comparator", _) => CONCRETE,
        ("iterator" | "descendingIterator" | "elements" | "keys", "") => {
            iteration::start(machine, call, handle, 0)
        }
        // These change nothing if they throw, as an unmodifiable collection does.
        ("clear" | "removeAllElements" | "add" | "addElement" | "offer" | "addAll" | "putAll", _)
        | ("remove" | "removeAll" | "retainAll" | "containsAll" | "toArray", _)
            if call.has_thrown() =>
        {
            CONCRETE
        }
        ("clear" | "removeAllElements", "") => {
            handle.replace_all(Vec::new());
            CONCRETE
        }
        ("clone", "") => {
            give(machine, call, Handle::new(handle.layout, handle.part, handle.entries(), handle.open_size()))
        }
        ("add" | "addElement" | "offer", "L") => {
            keys::put(machine, call, handle, argument?.clone().into());
            CONCRETE
        }
        ("addAll" | "putAll", "L") => add_all(machine, call, handle, 1).and(CONCRETE),
        ("contains", "L") => {
            let items = pinned_items(machine, call, handle)?;
            let is_there = keys::is_among(machine, call, handle.layout, argument?, &items);
            keys::verdict(machine, is_there)
        }
        ("remove" | "removeElement" | "removeFirstOccurrence" | "removeLastOccurrence", "L") => {
            if handle.part == Part::Values {
                handle.arrange(machine);
            }
            let (items, is_last) = (pinned_items(machine, call, handle)?, method.0 == "removeLastOccurrence");
            let mut conditions = keys::conditions(machine, call, handle.layout, argument?, &items);
            if is_last {
                conditions.reverse();
            }
            if let Some(at) = ordering::locate(machine, &conditions) {
                handle.remove(machine, if is_last { items.len() - 1 - at } else { at });
            }
            CONCRETE
        }
        ("containsAll" | "removeAll" | "retainAll", "L") => {
            let (items, other) = (pinned_items(machine, call, handle)?, Handle::of(machine, call, 1)?);
            let others = pinned_items(machine, call, &other)?;
            if method.0 == "containsAll" {
                let all = includes(machine, call, handle.layout, &items, &others);
                return keys::verdict(machine, all);
            }
            let is_removed = |item| {
                let is_shared = keys::is_among(machine, call, other.layout, item, &others);
                machine.branch(is_shared) == (method.0 == "removeAll")
            };
            handle.remove_where(items.iter().map(is_removed).collect::<Vec<_>>());
            CONCRETE
        }
        ("toArray", _) => {
            let (array, items) = (call.result()?.object()?, members(machine, call, handle, 0)?);
            // Whether a given array is long enough decides which one is filled.
            if let Some(given) = call.object(1).filter(|_| method.1 == "[") {
                let length = machine.int(&machine.array_length(given))?;
                let is_long_enough = machine.arena.at_least(length, items.len());
                machine.branch(is_long_enough);
            }
            items.into_iter().enumerate().for_each(|(at, item)| machine.set_element(array, at, item));
            CONCRETE
        }
        ("equals", "L") => equals(machine, call, handle),
        ("hashCode", "") if handle.layout == Layout::Sequence && call.class.contains("List") => {
            let items = pinned_items(machine, call, handle)?;
            objects::combined_hash(machine, call, &items, None)
        }
        _ => None,
    }
}

pub(super) fn is_empty(machine: &mut Machine, handle: &Handle) -> Term {
    let size = handle.size(machine);
    machine.arena.at_most(size, 0)
}

pub(super) fn pinned_items(machine: &mut Machine, call: &Call, handle: &Handle) -> Option<Vec<Value>> {
    handle.pin(machine, call);
    handle.items()
}

/// What a collection among the arguments yields, in order.
pub(super) fn members(
    machine: &mut Machine,
    call: &Call,
    handle: &Handle,
    argument: usize,
) -> Option<Vec<Value>> {
    let Contents::Items(real) = &call.before[argument] else { return None };
    let entries = handle.traversed(machine, call);
    Some(
        entries
            .into_iter()
            .zip(real.iter())
            .map(|(entry, &real)| iteration::show(machine, handle, entry, real))
            .collect(),
    )
}

/// Adds all that an argument holds.
pub(super) fn add_all(machine: &mut Machine, call: &Call, target: &Handle, argument: usize) -> Option<()> {
    let source = Handle::of(machine, call, argument)?;
    target.pin(machine, call);
    source.pin(machine, call);
    let keeps_order = matches!(target.layout, Layout::Sequence | Layout::Linked | Layout::Heap);
    let entries: Vec<Entry> = match source.part {
        Part::Map if keeps_order => source.traversed(machine, call),
        Part::Map => source.entries(),
        Part::Keys | Part::Values if !keeps_order => source.items()?.into_iter().map(Entry::from).collect(),
        _ => members(machine, call, &source, argument)?.into_iter().map(Entry::from).collect(),
    };
    for entry in entries {
        keys::put(machine, call, target, entry);
    }
    Some(())
}

fn includes(machine: &mut Machine, call: &Call, layout: Layout, items: &[Value], wanted: &[Value]) -> Term {
    let each: Vec<Term> = wanted.iter().map(|it| keys::is_among(machine, call, layout, it, items)).collect();
    machine.arena.all(&each)
}

fn equals(machine: &mut Machine, call: &Call, handle: &Handle) -> Option<Shadow> {
    let is_container = matches!(call.before[1], Contents::Items(_) | Contents::Entries(_));
    let by_identity =
        handle.layout == Layout::Heap || handle.part == Part::Values || call.class.contains("Deque");
    if !is_container || by_identity || call.object(0) == call.object(1) {
        return CONCRETE;
    }
    let other = Handle::of(machine, call, 1)?;
    if handle.part != other.part || (handle.layout == Layout::Sequence) != (other.layout == Layout::Sequence)
    {
        return CONCRETE;
    }
    let sizes = (handle.size(machine), other.size(machine));
    let are_alike = relate(&mut machine.arena, Relation::Equal, sizes.0, sizes.1);
    if !machine.branch(are_alike) {
        return CONCRETE;
    }
    handle.pin(machine, call);
    if handle.layout == Layout::Sequence {
        return keys::all_equal(machine, call, &handle.keys(), &other.keys());
    }
    let mut each = Vec::new();
    for entry in handle.entries() {
        let is_same = |stored: &Entry| {
            let key = keys::matches(machine, call, other.layout, &entry.key, &stored.key);
            let value = keys::matches(machine, call, Layout::Sequence, &entry.value, &stored.value);
            if handle.part == Part::Keys { key } else { machine.arena.and(key, value) }
        };
        let candidates: Vec<Term> = other.entries().iter().map(is_same).collect();
        each.push(machine.arena.any(&candidates));
    }
    let all = machine.arena.all(&each);
    keys::verdict(machine, all)
}
