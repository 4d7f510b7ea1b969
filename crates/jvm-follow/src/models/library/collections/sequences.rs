//! Lists, deques and stacks: what goes by position.

use pathcomb_model::FindingKind;
use pathcomb_term::Term;

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, common, give, iteration, keys};
use crate::models::library::{CONCRETE, check_ascending, check_index, hand_back, ordering, pin};
use crate::{Call, Concrete, Contents, Machine, Shadow, Value};

/// A longer list of numbers is not read through a chain of choices.
const MAX_CHOICES: usize = 256;

pub(super) fn apply(
    machine: &mut Machine,
    call: &Call,
    method: Method<'_>,
    handle: &Handle,
) -> Option<Shadow> {
    let (arguments, is_stack) = (&call.arguments[1..], &*call.class == "java/util/Stack");
    match (method, arguments) {
        (("get" | "elementAt", "I"), [index]) => get(machine, call, handle, index),
        (("set", "IL"), [index, item]) | (("setElementAt", "LI"), [item, index]) => {
            let Some(at) = position(machine, call, handle, index, 0) else { return CONCRETE };
            hand_back(machine, call, &handle.set(at, item.clone().into())?.key)
        }
        (("add", "IL"), [index, item]) | (("insertElementAt", "LI"), [item, index]) => {
            let Some(at) = position(machine, call, handle, index, 1) else { return CONCRETE };
            handle.insert(machine, at, item.clone().into()).and(CONCRETE)
        }
        (("addAll", "IL"), [index, _]) => {
            let Some(at) = position(machine, call, handle, index, 1) else { return CONCRETE };
            let source = Handle::of(machine, call, 2)?;
            let mut items = (at..).zip(common::members(machine, call, &source, 2)?);
            items.try_for_each(|(at, item)| handle.insert(machine, at, item.into())).and(CONCRETE)
        }
        (("remove" | "removeElementAt", "I"), [index]) => {
            let Some(at) = position(machine, call, handle, index, 0) else { return CONCRETE };
            let removed = handle.remove(machine, at)?;
            hand_back(machine, call, &removed.key)
        }
        (("listIterator", _), _) => {
            match position(machine, call, handle, arguments.first().unwrap_or(&Value::int(0)), 1) {
                Some(at) => iteration::start(machine, call, handle, at),
                None => CONCRETE,
            }
        }
        (("addFirst" | "offerFirst" | "push" | "addLast" | "offerLast", "L"), [item]) => {
            if call.has_thrown() {
                return CONCRETE;
            }
            let at = if is_stack || method.0.ends_with("Last") { handle.pin(machine, call) } else { 0 };
            handle.insert(machine, at, item.clone().into())?;
            if is_stack { hand_back(machine, call, item) } else { CONCRETE }
        }
        (("indexOf" | "lastIndexOf" | "search", "L"), [item]) => index_of(machine, call, handle, item),
        (("subList", "II"), [from, to]) => {
            let (from, to) = (machine.int(from)?, machine.int(to)?);
            let (zero, size) = (machine.arena.int(0), handle.size(machine));
            if !check_ascending(machine, FindingKind::OutOfBounds, &[zero, from, to, size]) {
                return CONCRETE;
            }
            let entries = handle.entries().get(pin(machine, from)?..pin(machine, to)?)?.to_vec();
            give(machine, call, Handle::new(Layout::Sequence, Part::Keys, entries, None))
        }
        (("sort", "L"), _) => sort(machine, call, handle),
        ((name, ""), _) => at_end(machine, call, handle, name, is_stack),
        _ => None,
    }
}

/// Checks an index, which may be `slack` past the last item, and fixes it. None if the call has thrown.
pub(super) fn position(
    machine: &mut Machine,
    call: &Call,
    handle: &Handle,
    index: &Value,
    slack: u8,
) -> Option<usize> {
    let (index, size) = (machine.int(index)?, handle.size(machine));
    let limit = machine.arena.offset(size, slack);
    if !check_index(machine, index, limit) || call.has_thrown() {
        return None;
    }
    usize::try_from(machine.fix(index)?).ok()
}

fn get(machine: &mut Machine, call: &Call, handle: &Handle, index: &Value) -> Option<Shadow> {
    if index.is_symbolic() && handle.open_size().is_none() && handle.len() <= MAX_CHOICES {
        let (term, size) = (machine.int(index)?, handle.size(machine));
        if !check_index(machine, term, size) {
            return CONCRETE;
        } else if let Some(chosen) = choose_number(machine, &handle.keys(), term) {
            return Some(chosen);
        }
    }
    let Some(at) = position(machine, call, handle, index, 0) else { return CONCRETE };
    hand_back(machine, call, &handle.entry(at)?.key)
}

/// The item at an index, if all are boxes of one integral type.
fn choose_number(machine: &mut Machine, items: &[Value], index: Term) -> Option<Shadow> {
    let (last, rest) = items.split_last()?;
    let class = |item: &Value| item.object().map(|id| machine.class(id));
    let is_long = matches!(machine.unboxed(last.concrete), Concrete::Long(_));
    machine.unboxed(last.concrete).whole().filter(|_| rest.iter().all(|item| class(item) == class(last)))?;
    let mut chain = machine.int(last)?;
    for (at, item) in rest.iter().enumerate().rev() {
        let (is_here, item) = (machine.arena.at_most(index, at), machine.int(item)?);
        chain = machine.arena.ite(is_here, item, chain);
    }
    Some(if is_long { Shadow::long(chain) } else { Shadow::int(chain) })
}

/// The methods that look at an end or take from it.
fn at_end(machine: &mut Machine, call: &Call, handle: &Handle, name: &str, is_stack: bool) -> Option<Shadow> {
    let (takes, throws) = match name.trim_end_matches("First").trim_end_matches("Last") {
        "peek" => (false, is_stack),
        "get" | "element" | "firstElement" | "lastElement" => (false, true),
        "poll" => (true, false),
        "remove" | "pop" => (true, true),
        _ => return None,
    };
    let is_last =
        name.ends_with("Last") || name == "lastElement" || is_stack && matches!(name, "peek" | "pop");
    let is_empty = common::is_empty(machine, handle);
    let has_item = machine.arena.not(is_empty);
    let has_item =
        if throws { machine.check(FindingKind::Exception, has_item) } else { machine.branch(has_item) };
    if !has_item || call.has_thrown() {
        return CONCRETE;
    }
    let at = if is_last { handle.pin(machine, call).checked_sub(1)? } else { 0 };
    let entry = if takes { handle.remove(machine, at)? } else { handle.entry(at)? };
    hand_back(machine, call, &entry.key)
}

fn index_of(machine: &mut Machine, call: &Call, handle: &Handle, item: &Value) -> Option<Shadow> {
    let (items, name) = (common::pinned_items(machine, call, handle)?, &*call.method.name);
    let mut arms: Vec<_> =
        keys::conditions(machine, call, handle.layout, item, &items).into_iter().enumerate().collect();
    if name == "indexOf" {
        arms.reverse();
    }
    let found = arms.into_iter().fold(machine.arena.int(-1), |otherwise, (at, is_here)| {
        let answer = machine.arena.int(if name == "search" { items.len() - at } else { at });
        machine.arena.ite(is_here, answer, otherwise)
    });
    if machine.arena.as_const(found).is_some() { CONCRETE } else { Some(Shadow::int(found)) }
}

pub(super) fn sort(machine: &mut Machine, call: &Call, handle: &Handle) -> Option<Shadow> {
    let items = common::pinned_items(machine, call, handle)?;
    if !call.has_thrown() {
        let Contents::Items(after) = machine.contents(call.object(0)?).clone() else { return None };
        handle.replace_all(
            ordering::sorted(machine, call, &items, &after)?.into_iter().map(Entry::from).collect(),
        );
    }
    CONCRETE
}
