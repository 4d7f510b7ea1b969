//! The static methods of `Collections` that work on a collection.

use pathcomb_term::Term;

use super::store::{Entry, Handle};
use super::{Method, common, keys, sequences};
use crate::models::library::{CONCRETE, arrays, hand_back, ordering};
use crate::{Call, Machine, Shadow, Value};

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    (name, _): Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    if &*call.class != "java/util/Collections" {
        return None;
    }
    let mut items = common::pinned_items(machine, call, handle)?;
    match (name, &call.arguments[1..]) {
        ("sort", _) => return sequences::sort(machine, call, handle),
        ("swap", [first, second]) => {
            let places = [first, second].map(|index| sequences::position(machine, call, handle, index, 0));
            let [Some(first), Some(second)] = places else { return CONCRETE };
            items.swap(first, second);
        }
        _ if call.has_thrown() => return CONCRETE,
        ("min" | "max", _) => return ordering::extreme(machine, call, &items),
        ("binarySearch", _) if !call.callbacks.is_empty() => return CONCRETE,
        ("binarySearch", [key, ..]) => {
            let found = ordering::search(machine, key, &items)?;
            return hand_back(machine, call, &Value::int(found));
        }
        ("frequency", [item]) => {
            let [zero, one] = [0, 1].map(|number| machine.arena.int(number));
            let conditions = keys::conditions(machine, call, handle.layout, item, &items);
            let count = conditions.into_iter().fold(zero, |count, is_equal| {
                let step = machine.arena.ite(is_equal, one, zero);
                machine.arena.add(count, step)
            });
            return Some(Shadow::int(count));
        }
        ("disjoint", _) => {
            let other = Handle::of(machine, call, 1)?;
            let others = common::pinned_items(machine, call, &other)?;
            let shared: Vec<Term> =
                others.iter().map(|it| keys::is_among(machine, call, handle.layout, it, &items)).collect();
            let any = machine.arena.any(&shared);
            let none = machine.arena.not(any);
            return keys::verdict(machine, none);
        }
        ("addAll", _) => {
            for item in arrays::items(machine, call, 1)? {
                keys::put(machine, call, handle, item.into());
            }
            return CONCRETE;
        }
        ("reverse", []) => items.reverse(),
        ("fill", [item]) => items.fill(item.clone()),
        ("rotate", [_]) if items.is_empty() => {}
        ("rotate", [distance]) => {
            let (distance, size) = (machine.int(distance)?, handle.size(machine));
            let distance = machine.arena.floor_mod(distance, size);
            items.rotate_right(usize::try_from(machine.fix(distance)?).ok()?);
        }
        _ => return None,
    }
    handle.replace_all(items.into_iter().map(Entry::from).collect());
    CONCRETE
}
