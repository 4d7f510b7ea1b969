//! What maps have besides their functions.

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, give, keys, navigation};
use crate::models::library::{CONCRETE, hand_back};
use crate::{Call, Machine, Shadow, Value};

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    method: Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    let view = |part| Handle { part, ..handle.clone() };
    match (method.0, &call.arguments[1..]) {
        ("keySet" | "navigableKeySet" | "sequencedKeySet", []) => give(machine, call, view(Part::Keys)),
        ("values" | "sequencedValues", []) => give(machine, call, view(Part::Values)),
        ("entrySet" | "sequencedEntrySet", []) => give(machine, call, view(Part::Entries)),
        ("containsKey" | "containsValue" | "contains", [wanted]) => {
            let is_there = match method.0 {
                "containsKey" => keys::is_among(machine, call, handle.layout, wanted, &handle.keys()),
                _ => keys::is_among(machine, call, Layout::Sequence, wanted, &handle.values()),
            };
            keys::verdict(machine, is_there)
        }
        (
            "get" | "getOrDefault" | "getProperty" | "put" | "setProperty" | "putIfAbsent" | "remove"
            | "replace",
            [key, rest @ ..],
        ) => by_key(machine, call, handle, key, rest),
        _ => navigation::apply(machine, call, method, handle),
    }
}

fn by_key(
    machine: &mut Machine,
    call: &Call,
    handle: &Handle,
    key: &Value,
    rest: &[Value],
) -> Option<Shadow> {
    if call.has_thrown() {
        return CONCRETE;
    }
    let name = &*call.method.name;
    let Some(at) = keys::find(machine, call, handle, key) else {
        return match (name, rest) {
            ("getOrDefault" | "getProperty", [default]) => answer(machine, call, handle, default),
            ("put" | "setProperty" | "putIfAbsent", [value]) => {
                keys::append(machine, call, handle, Entry { key: key.clone(), value: value.clone() });
                CONCRETE
            }
            ("remove", [_]) | ("replace", [_, _]) => CONCRETE,
            _ => answer(machine, call, handle, &Value::NULL),
        };
    };
    let old = handle.entry(at)?.value;
    match (name, rest) {
        ("put" | "setProperty" | "replace", [value]) => drop(handle.set_value(at, value.clone())),
        ("putIfAbsent", [value]) if old.is_null() => drop(handle.set_value(at, value.clone())),
        ("remove", []) => drop(handle.remove(machine, at)),
        ("remove" | "replace", [expected, new @ ..]) => {
            let is_expected = keys::matches(machine, call, Layout::Sequence, expected, &old);
            if machine.branch(is_expected) {
                match new {
                    [value] => drop(handle.set_value(at, value.clone())),
                    _ => drop(handle.remove(machine, at)),
                }
            }
            return CONCRETE;
        }
        _ => {}
    }
    hand_back(machine, call, &old)
}

/// The result of a miss. The JDK may have found a concrete key by an equality of its own, as that of two dates.
fn answer(machine: &mut Machine, call: &Call, handle: &Handle, default: &Value) -> Option<Shadow> {
    let is_concrete = !handle.is_symbolic() && !call.arguments.iter().any(Value::is_symbolic);
    if is_concrete { CONCRETE } else { hand_back(machine, call, default) }
}
