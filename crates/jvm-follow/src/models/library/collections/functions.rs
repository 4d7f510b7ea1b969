//! The methods that take a function, and the shadows of what containers pass to the user's code.

use pathcomb_jvm_class::Member;

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, iteration, keys};
use crate::models::library::{CONCRETE, arrays, callbacks, ordering};
use crate::{Call, Concrete, Contents, Machine, Shadow, Value};

/// The values that a callback's last arguments should be. What decides them goes on the path first.
pub(in crate::models::library) fn lend(
    machine: &mut Machine,
    call: &Call,
    callback: &Member,
    arguments: &[Value],
) -> Option<Vec<Value>> {
    let (name, is_first) = (&*call.method.name, call.callbacks.is_empty());
    let handles: Vec<Option<Handle>> =
        (0..call.arguments.len()).map(|at| Handle::of(machine, call, at)).collect();
    for handle in handles.iter().flatten() {
        handle.pin(machine, call);
    }
    let receiver = handles.first()?.as_ref();
    match (name, receiver, &call.arguments[1..]) {
        ("forEach" | "removeIf" | "replaceAll", Some(handle), [_]) => {
            if is_first {
                handle.arrange(machine);
            }
            let entry = handle.entry(nth(handle, call.callbacks.len())?)?;
            return Some(match handle.part {
                Part::Map => vec![entry.key, entry.value],
                _ => vec![iteration::show(machine, handle, entry, arguments.last()?.concrete)],
            });
        }
        ("compute" | "computeIfAbsent" | "computeIfPresent" | "merge", Some(handle), [key, ..])
            if !callbacks::is_about_keys(call, callback, arguments.len())
                && (handle.layout != Layout::Sorted || arguments.len() > 1) =>
        {
            let old = keys::find(machine, call, handle, key).and_then(|at| handle.entry(at));
            return Some(operands(call, old.map_or(Value::NULL, |entry| entry.value)));
        }
        _ if !callbacks::is_ordering(call) => return None,
        _ => {}
    }
    // Which items are compared is the JDK's affair, so they are recognised by what they are.
    let mut known = Vec::new();
    let mut new =
        if &*call.class == "java/util/Arrays" { arrays::worked_on(machine, call)? } else { Vec::new() };
    for (at, (argument, handle)) in call.arguments.iter().zip(&handles).enumerate() {
        match handle {
            Some(handle) if at == 0 && handle.layout == Layout::Sorted && handle.part != Part::Values => {
                known = handle.keys()
            }
            Some(handle) => new.extend(handle.items().unwrap_or_else(|| handle.keys())),
            None if at < 2 || !matches!(receiver, Some(Handle { part: Part::Map, .. })) => {
                new.push(argument.clone())
            }
            None => {}
        }
    }
    if is_first {
        ordering::distinguish(machine, &known, &new);
    }
    known.extend(new);
    Some(arguments.iter().map(|argument| ordering::recognise(machine, &known, argument.concrete)).collect())
}

/// The position of the entry that a traversal comes to after so many others.
fn nth(handle: &Handle, count: usize) -> Option<usize> {
    if handle.is_reversed { handle.len().checked_sub(count + 1) } else { Some(count) }
}

/// What the function of `merge` or of a `compute` method is given.
fn operands(call: &Call, old: Value) -> Vec<Value> {
    match &*call.method.name {
        "computeIfAbsent" => vec![call.arguments[1].clone()],
        "merge" => vec![old, call.arguments[2].clone()],
        _ => vec![call.arguments[1].clone(), old],
    }
}

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    method: Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    match method {
        ("forEach" | "removeIf" | "replaceAll", "L") => {
            let count = handle.pin(machine, call);
            if call.has_thrown() {
                return CONCRETE;
            } else if call.callbacks.len() != count {
                return replace_by_reference(machine, call, handle);
            }
            let mut answers: Vec<Value> =
                call.callbacks.iter().filter_map(|it| it.ending.value().cloned()).collect();
            if handle.is_reversed {
                answers.reverse();
            }
            match (method.0, handle.part) {
                ("removeIf", _) => {
                    handle.remove_where(
                        answers.iter().map(|it| machine.unboxed(it.concrete) == Concrete::Int(1)),
                    );
                }
                ("replaceAll", Part::Map) => {
                    answers.into_iter().enumerate().for_each(|(at, value)| drop(handle.set_value(at, value)));
                }
                ("replaceAll", _) => drop(handle.replace_all(answers.into_iter().map(Entry::from).collect())),
                _ => {}
            }
            CONCRETE
        }
        ("compute" | "computeIfAbsent" | "computeIfPresent" | "merge", _) if handle.part == Part::Map => {
            compute(machine, call, handle)
        }
        _ => None,
    }
}

/// `replaceAll` of a list with a method of the JDK, such as `String::trim`.
fn replace_by_reference(machine: &mut Machine, call: &Call, handle: &Handle) -> Option<Shadow> {
    let Contents::Items(after) = machine.contents(call.object(0)?).clone() else { return None };
    (&*call.method.name == "replaceAll" && call.callbacks.is_empty()).then_some(())?;
    let replace = |(item, &actual)| callbacks::answer(machine, call, &[item], actual).into();
    handle.replace_all(handle.keys().into_iter().zip(after.iter()).map(replace).collect());
    CONCRETE
}

fn compute(machine: &mut Machine, call: &Call, handle: &Handle) -> Option<Shadow> {
    let key = call.arguments.get(1)?;
    let found = keys::find(machine, call, handle, key);
    let old = found.and_then(|at| handle.entry(at)).map_or(Value::NULL, |entry| entry.value);
    let Some(result) = call.result() else { return CONCRETE };
    let new = match (&*call.method.name, old.is_null()) {
        ("computeIfAbsent", false) => return Some(old.shadow),
        ("computeIfPresent", true) => return CONCRETE,
        ("merge", true) => call.arguments.get(2)?.clone(),
        _ => callbacks::answer(machine, call, &operands(call, old), result.concrete),
    };
    match (found, new.is_null()) {
        (Some(at), false) => drop(handle.set_value(at, new.clone())),
        (None, false) => keys::append(machine, call, handle, Entry { key: key.clone(), value: new.clone() }),
        (Some(at), true) if &*call.method.name != "computeIfAbsent" => drop(handle.remove(machine, at)),
        _ => {}
    }
    Some(new.shadow)
}
