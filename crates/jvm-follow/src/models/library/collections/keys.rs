//! Finding an item or a key. A look-up is a choice among the keys, or a miss.

use pathcomb_term::Term;

use super::store::{Entry, Handle, Layout};
use crate::models::library::{CONCRETE, callbacks, ordering};
use crate::{Call, Machine, Shadow, Value};

/// The condition that the container takes a stored item for the wanted one.
pub(super) fn matches(
    machine: &mut Machine,
    call: &Call,
    layout: Layout,
    wanted: &Value,
    stored: &Value,
) -> Term {
    if callbacks::has_equated(call, wanted, stored, layout == Layout::Sorted) {
        return Term::TRUE;
    }
    ordering::equal(machine, wanted, stored).unwrap_or_else(|| {
        let is_same = wanted.concrete == stored.concrete;
        // The JDK compares lists and their like by what they hold, without calling back.
        let is_deep = |it: &Value| {
            machine.involves_inputs(it)
                && it.object().is_some_and(|id| machine.class(id).starts_with("java/util/"))
        };
        if !is_same && (is_deep(wanted) || is_deep(stored)) {
            machine.lose(&call.method.label());
        }
        machine.arena.bool(is_same)
    })
}

pub(super) fn conditions(
    machine: &mut Machine,
    call: &Call,
    layout: Layout,
    wanted: &Value,
    items: &[Value],
) -> Vec<Term> {
    items.iter().map(|item| matches(machine, call, layout, wanted, item)).collect()
}

pub(super) fn is_among(
    machine: &mut Machine,
    call: &Call,
    layout: Layout,
    wanted: &Value,
    items: &[Value],
) -> Term {
    let conditions = conditions(machine, call, layout, wanted, items);
    machine.arena.any(&conditions)
}

/// The shadow of an answer. A constant one is left to the JVM, which knows more kinds of equality.
pub(super) fn verdict(machine: &mut Machine, condition: Term) -> Option<Shadow> {
    if machine.arena.as_const(condition).is_some() { CONCRETE } else { Some(machine.truth(condition)) }
}

/// Whether two rows of one length are equal, item by item.
pub(in crate::models::library) fn all_equal(
    machine: &mut Machine,
    call: &Call,
    first: &[Value],
    second: &[Value],
) -> Option<Shadow> {
    let pairs: Vec<Term> =
        first.iter().zip(second).map(|(a, b)| matches(machine, call, Layout::Sequence, a, b)).collect();
    let all = machine.arena.all(&pairs);
    verdict(machine, all)
}

/// Splits the path on the position of a key.
pub(super) fn find(machine: &mut Machine, call: &Call, handle: &Handle, key: &Value) -> Option<usize> {
    handle.pin(machine, call);
    let conditions = conditions(machine, call, handle.layout, key, &handle.keys());
    ordering::locate(machine, &conditions)
}

/// Splits the path on how a key compares with those of a container, if that decides where it goes. The user's
/// comparisons have done so already.
pub(super) fn rank(machine: &mut Machine, call: &Call, handle: &Handle, key: &Value) {
    let is_compared =
        call.callbacks.iter().any(|it| callbacks::is_comparison(call, &it.method, it.arguments.len()))
            || call.callbacks.len() > 1;
    if matches!(handle.layout, Layout::Sorted | Layout::Heap)
        && !is_compared
        && ordering::rank(machine, key, &handle.keys()).is_none()
    {
        machine.lose(&call.method.label());
    }
}

/// Adds an entry whose key needs no look-up, or has had one.
pub(super) fn append(machine: &mut Machine, call: &Call, handle: &Handle, entry: Entry) {
    let end = handle.pin(machine, call);
    rank(machine, call, handle, &entry.key);
    handle.insert(machine, end, entry);
}

/// Adds an entry as `add` and `put` do, and gives the value that its key had.
pub(super) fn put(machine: &mut Machine, call: &Call, handle: &Handle, entry: Entry) -> Option<Value> {
    if !matches!(handle.layout, Layout::Sequence | Layout::Heap)
        && let Some(at) = find(machine, call, handle, &entry.key)
    {
        return handle.set_value(at, entry.value);
    }
    append(machine, call, handle, entry);
    None
}

/// Enters what the script gave to an input. Keys that are equal only make a smaller input, so they are of little interest.
pub(super) fn admit(machine: &mut Machine, call: &Call, handle: &Handle, given: Vec<Entry>) {
    let call = &Call { callbacks: Vec::new(), ..call.clone() };
    for entry in given {
        if handle.layout != Layout::Heap {
            let is_repeated = is_among(machine, call, handle.layout, &entry.key, &handle.keys());
            machine.branch_on_size(is_repeated);
        }
        put(machine, call, handle, entry);
    }
}
