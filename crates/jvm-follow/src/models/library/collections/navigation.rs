//! What goes by the order of keys, in sorted sets and maps and in priority queues.
//!
//! The path has decided the order of the keys. With that of the arguments it has decided which entry is meant, so the real
//! result says which.

use pathcomb_model::FindingKind;

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, give, iteration, keys};
use crate::models::library::{CONCRETE, ordering};
use crate::{Call, Concrete, Contents, Machine, Shadow, Value};

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    (name, _): Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    if handle.layout == Layout::Hashed || !matches!(handle.part, Part::Keys | Part::Map) {
        return None;
    }
    let bounds: Vec<&Value> = call.arguments[1..].iter().filter(|it| it.object().is_some()).collect();
    let stem = ["Key", "Entry", "Set", "Map"].iter().fold(name, |name, end| name.trim_end_matches(end));
    let takes = match (stem, call.arguments.len() - 1) {
        ("descending" | "descendingKey" | "reversed", 0) => {
            let part = if name == "descendingKeySet" { Part::Keys } else { handle.part };
            return give(machine, call, Handle { part, is_reversed: !handle.is_reversed, ..handle.clone() });
        }
        ("head" | "tail" | "sub", 1..) => return between(machine, call, handle, &bounds),
        ("first" | "last" | "getFirst" | "getLast" | "peek" | "element", 0)
        | ("floor" | "ceiling" | "lower" | "higher", 1) => false,
        ("poll" | "pollFirst" | "pollLast" | "remove" | "removeFirst" | "removeLast", 0) => true,
        _ => return None,
    };
    bounds.iter().for_each(|bound| keys::rank(machine, call, handle, bound));
    let Some(result) = call.result().filter(|result| !result.is_null()) else { return CONCRETE };
    let key = match machine.contents(result.object()?) {
        Contents::Parts(parts) if name.ends_with("Entry") => *parts.first()?,
        _ => result.concrete,
    };
    let at = ordering::twin(machine, &handle.keys(), key)?;
    let entry = if takes { handle.remove(machine, at)? } else { handle.entry(at)? };
    if name.ends_with("Entry") {
        iteration::pair(machine, result.object()?, entry, None);
        return CONCRETE;
    }
    Some(entry.key.shadow)
}

/// A view of a range, which is taken for a copy.
fn between(machine: &mut Machine, call: &Call, handle: &Handle, bounds: &[&Value]) -> Option<Shadow> {
    if let [low, high] = bounds
        && call.callbacks.is_empty()
        && let Some(is_backwards) = ordering::precedes(machine, high, low)
    {
        let is_forwards = machine.arena.not(is_backwards);
        machine.check(FindingKind::Exception, is_forwards);
    }
    let Some(view) = call.result().and_then(Value::object) else { return CONCRETE };
    bounds.iter().for_each(|bound| keys::rank(machine, call, handle, bound));
    let real: Vec<Concrete> = match machine.contents(view) {
        Contents::Items(items) => items.to_vec(),
        Contents::Entries(entries) => entries.iter().map(|entry| entry.0).collect(),
        _ => return None,
    };
    let known = handle.keys();
    let entries: Option<Vec<Entry>> =
        real.into_iter().map(|key| handle.entry(ordering::twin(machine, &known, key)?)).collect();
    give(machine, call, Handle::new(handle.layout, handle.part, entries?, None))
}
