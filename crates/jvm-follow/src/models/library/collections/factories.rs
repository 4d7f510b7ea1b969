//! Constructors, and the static methods that make a collection.

use pathcomb_model::FindingKind;

use super::store::{Entry, Handle, Layout, Part};
use super::{Method, common, give, iteration, keys};
use crate::models::library::{CONCRETE, arrays, check_ascending, pin};
use crate::{Call, Machine, Shadow, Value};

/// A list of more copies than this has no state.
const MAX_COPIES: usize = 1_024;

pub(super) fn apply(machine: &mut Machine, call: &Call, (name, parameters): Method<'_>) -> Option<Shadow> {
    let class = call.class.strip_prefix("java/util/")?;
    let empty = |layout, part| Handle::new(layout, part, Vec::new(), None);
    let made = match (class, name) {
        ("Map", "entry") | ("AbstractMap$SimpleEntry" | "AbstractMap$SimpleImmutableEntry", "<init>") => {
            let entry = match &call.arguments[usize::from(name == "<init>")..] {
                [key, value] => Entry { key: key.clone(), value: value.clone() },
                _ => iteration::entry_of(machine, call.object(1)?, &call.before[1])?,
            };
            iteration::pair(machine, call.result()?.object()?, entry, None);
            return CONCRETE;
        }
        (_, "<init>") => return construct(machine, call, parameters),
        ("Collections", _) if name.starts_with("unmodifiable") || name.starts_with("synchronized") => {
            let (owner, handle) = (call.object(0)?, Handle::of(machine, call, 0)?);
            handle.attach(machine, owner);
            return give(machine, call, handle);
        }
        ("List", "of" | "copyOf") | ("Arrays", "asList") | ("Collections", "singletonList" | "nCopies") => {
            empty(Layout::Sequence, Part::Keys)
        }
        ("Set", "of" | "copyOf") | ("Collections", "singleton") => empty(Layout::Hashed, Part::Keys),
        ("Map", "of" | "copyOf" | "ofEntries") | ("Collections", "singletonMap") => {
            empty(Layout::Hashed, Part::Map)
        }
        _ => return None,
    };
    if name == "copyOf" {
        common::add_all(machine, call, &made, 0)?;
        return give(machine, call, made);
    }
    let items = match name {
        "nCopies" => {
            let (zero, count) = (machine.arena.int(0), machine.int(&call.arguments[0])?);
            if !check_ascending(machine, FindingKind::Exception, &[zero, count]) {
                return CONCRETE;
            }
            let is_modest = machine.arena.at_most(count, MAX_COPIES);
            vec![call.arguments[1].clone(); machine.branch_on_size(is_modest).then(|| pin(machine, count))??]
        }
        _ if parameters == "[" => arrays::items(machine, call, 0)?,
        _ => call.arguments.clone(),
    };
    for entry in entries(machine, name, made.part, items)? {
        if made.layout != Layout::Sequence {
            let is_repeated = keys::is_among(machine, call, made.layout, &entry.key, &made.keys());
            let is_new = machine.arena.not(is_repeated);
            if !machine.check(FindingKind::Exception, is_new) {
                return CONCRETE;
            }
        }
        keys::append(machine, call, &made, entry);
    }
    give(machine, call, Handle { backing: call.object(0).filter(|_| name == "asList"), ..made })
}

fn entries(machine: &Machine, name: &str, part: Part, items: Vec<Value>) -> Option<Vec<Entry>> {
    if name == "ofEntries" {
        return items
            .iter()
            .map(|it| it.object().and_then(|id| iteration::entry_of(machine, id, machine.contents(id))))
            .collect();
    }
    Some(match part {
        Part::Map => {
            items.chunks_exact(2).map(|pair| Entry { key: pair[0].clone(), value: pair[1].clone() }).collect()
        }
        _ => items.into_iter().map(Entry::from).collect(),
    })
}

fn construct(machine: &mut Machine, call: &Call, parameters: &str) -> Option<Shadow> {
    let layout = Layout::of(&call.class)?;
    if parameters.starts_with('I') {
        // A priority queue wants room for an item, and a deque takes any number.
        if !call.class.contains("Deque") {
            let (least, capacity) =
                (machine.arena.int(u8::from(layout == Layout::Heap)), machine.int(&call.arguments[1])?);
            check_ascending(machine, FindingKind::Exception, &[least, capacity]);
        }
        return CONCRETE;
    }
    let source = Handle::of(machine, call, 1)?;
    // A defensive copy leaves the length of an input open.
    if (layout, source.layout) == (Layout::Sequence, Layout::Sequence) {
        return give(machine, call, Handle::new(layout, Part::Keys, source.entries(), source.open_size()));
    }
    let made =
        Handle::new(layout, if source.part == Part::Map { Part::Map } else { Part::Keys }, Vec::new(), None);
    common::add_all(machine, call, &made, 1)?;
    give(machine, call, made)
}
