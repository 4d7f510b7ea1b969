//! `java.util.Arrays` and `System.arraycopy`.

use std::ops::Range;

use pathcomb_model::FindingKind;
use pathcomb_term::Term;
use pathcomb_theory::word::{Relation, relate};

use super::{AT_MOST, CONCRETE, check_ascending, collections, in_order, objects, ordering, parameters, pin};
use crate::{Call, Concrete, Contents, Machine, ObjectId, Shadow, Value};

/// No more elements than this are filled with a symbolic value.
const MAX_FILLED: usize = 4_096;

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (name, parameters) = (&*call.method.name, parameters(call));
    if name == "arraycopy" {
        return copy_between(machine, call);
    } else if !parameters.starts_with('[') {
        return None;
    }
    let Some(id) = call.object(0) else { return CONCRETE };
    match name {
        "asList" => collections::apply(machine, call),
        "copyOf" | "copyOfRange" => copy(machine, call, id),
        "equals" if parameters == "[[" => equals(machine, call, id),
        "hashCode" => {
            let items = items(machine, call, 0)?;
            objects::combined_hash(machine, call, &items, machine.component(id))
        }
        "fill" | "sort" | "parallelSort" | "binarySearch" | "setAll" => {
            let Some(range) = stretch(machine, call, id)? else { return CONCRETE };
            match name {
                _ if call.has_thrown() => CONCRETE,
                "fill" => fill(machine, id, range, call.arguments.last()?),
                "setAll" => {
                    let answers = call.callbacks.iter().map(|it| it.ending.value().cloned());
                    let values: Vec<Value> = answers.collect::<Option<_>>()?;
                    (values.len() == range.len()).then(|| write(machine, id, 0, values))?
                }
                "binarySearch" if !call.callbacks.is_empty() => CONCRETE,
                "binarySearch" => {
                    let key = &call.arguments[if parameters.starts_with("[II") { 3 } else { 1 }];
                    let (start, items) = (range.start as i32, read(machine, id, &call.before[0], range)?);
                    let found = ordering::search(machine, key, &items)?;
                    let expected = Concrete::Int(if found < 0 { found - start } else { found + start });
                    (call.result()?.concrete == expected).then_some(Shadow::None)
                }
                _ => {
                    let items = read(machine, id, &call.before[0], range.clone())?;
                    let after = real(machine.contents(id), range.clone())?.to_vec();
                    let sorted = ordering::sorted(machine, call, &items, &after)?;
                    write(machine, id, range.start, sorted)
                }
            }
        }
        _ => None,
    }
}

fn length(machine: &mut Machine, id: ObjectId) -> Option<Term> {
    machine.int(&machine.array_length(id))
}

/// All that an argument held before the call. Their number is then on the path.
pub(super) fn items(machine: &mut Machine, call: &Call, argument: usize) -> Option<Vec<Value>> {
    let id = call.object(argument)?;
    let length = length(machine, id)?;
    let length = pin(machine, length)?;
    read(machine, id, &call.before[argument], 0..length)
}

/// The elements that the call works on, unless they are out of bounds.
pub(super) fn worked_on(machine: &mut Machine, call: &Call) -> Option<Vec<Value>> {
    let id = call.object(0)?;
    let range = stretch(machine, call, id)??;
    read(machine, id, &call.before[0], range)
}

fn real(contents: &Contents, range: Range<usize>) -> Option<&[Concrete]> {
    match contents {
        Contents::Items(items) | Contents::Head(items) => items.get(range),
        _ => None,
    }
}

fn read(machine: &mut Machine, id: ObjectId, contents: &Contents, range: Range<usize>) -> Option<Vec<Value>> {
    let items = real(contents, range.clone())?;
    Some(range.zip(items).map(|(index, &item)| machine.element(id, index, item)).collect())
}

fn write(machine: &mut Machine, id: ObjectId, start: usize, values: Vec<Value>) -> Option<Shadow> {
    for (index, value) in (start..).zip(values) {
        if value.is_symbolic() || machine.object(id).array.is_some() {
            machine.set_element(id, index, value);
        }
    }
    CONCRETE
}

/// The range that follows the array among the arguments, or else all of it. There is none if the call throws for it.
fn stretch(machine: &mut Machine, call: &Call, id: ObjectId) -> Option<Option<Range<usize>>> {
    let (zero, length) = (machine.arena.int(0), length(machine, id)?);
    if !parameters(call).starts_with("[II") {
        return Some(Some(0..pin(machine, length)?));
    }
    let (from, to) = (machine.int(&call.arguments[1])?, machine.int(&call.arguments[2])?);
    let is_valid = check_ascending(machine, FindingKind::Exception, &[from, to])
        && check_ascending(machine, FindingKind::OutOfBounds, &[zero, from, to, length]);
    Some(if is_valid { Some(pin(machine, from)?..pin(machine, to)?) } else { None })
}

fn fill(machine: &mut Machine, id: ObjectId, range: Range<usize>, value: &Value) -> Option<Shadow> {
    if range.len() > MAX_FILLED {
        return (!value.is_symbolic()).then_some(Shadow::None);
    }
    write(machine, id, range.start, vec![value.clone(); range.len()])
}

fn copy_between(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let is_array = |id: &ObjectId| machine.class(*id).starts_with('[');
    let (Some(source), Some(target)) = (call.object(0).filter(is_array), call.object(2).filter(is_array))
    else {
        return CONCRETE;
    };
    let [from, to, count] = [1, 3, 4].map(|at| machine.int(&call.arguments[at]));
    let (from, to, count, zero) = (from?, to?, count?, machine.arena.int(0));
    let (source_end, target_end) = (machine.arena.add(from, count), machine.arena.add(to, count));
    let ends = [(source_end, length(machine, source)?), (target_end, length(machine, target)?)];
    let bounds = [(zero, from), (zero, to), (zero, count)].into_iter().chain(ends);
    let bounds: Vec<Term> =
        bounds.map(|(low, high)| relate(&mut machine.arena, AT_MOST, low, high)).collect();
    let is_within = machine.arena.all(&bounds);
    if !machine.check(FindingKind::OutOfBounds, is_within) || call.has_thrown() {
        return CONCRETE;
    }
    let (count, from, to) = (pin(machine, count)?, pin(machine, from)?, pin(machine, to)?);
    let values = read(machine, source, &call.before[0], from..from + count)?;
    write(machine, target, to, values)
}

/// `copyOf` and `copyOfRange`, which pad with zeros.
fn copy(machine: &mut Machine, call: &Call, id: ObjectId) -> Option<Shadow> {
    let (zero, length, first) =
        (machine.arena.int(0), length(machine, id)?, machine.int(&call.arguments[1])?);
    let (from, to) = if &*call.method.name == "copyOf" {
        (zero, first)
    } else {
        (first, machine.int(&call.arguments[2])?)
    };
    let is_valid = check_ascending(machine, FindingKind::Exception, &[from, to])
        && check_ascending(machine, FindingKind::OutOfBounds, &[zero, from, length]);
    let Some(copy) = call.result().and_then(Value::object).filter(|_| is_valid) else { return CONCRETE };
    if (from, to) == (zero, length) {
        machine.copy_array(id, copy);
        return CONCRETE;
    }
    let (end, size) = (in_order(machine, to, length).0, machine.arena.sub(to, from));
    let range = pin(machine, from)?..pin(machine, end)?;
    if machine.arena.as_const(size).is_none() {
        machine.set_array_length(copy, Shadow::int(size));
    }
    let values = read(machine, id, &call.before[0], range)?;
    write(machine, copy, 0, values)
}

fn equals(machine: &mut Machine, call: &Call, id: ObjectId) -> Option<Shadow> {
    let Some(other) = call.object(1).filter(|&other| other != id) else { return CONCRETE };
    let lengths = (length(machine, id)?, length(machine, other)?);
    let are_alike = relate(&mut machine.arena, Relation::Equal, lengths.0, lengths.1);
    if !machine.branch(are_alike) {
        return CONCRETE;
    }
    let first = items(machine, call, 0)?;
    let second = read(machine, other, &call.before[1], 0..first.len())?;
    collections::all_equal(machine, call, &first, &second)
}
