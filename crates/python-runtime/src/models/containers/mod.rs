//! Lists, tuples, deques, dictionaries, sets and ranges, and iteration.
//!
//! Items are ordinary objects and carry their own tags. What a container adds is its length and which of its keys are
//! equal. A length stays a term for as long as operations only need to know that some position exists. Anything else
//! first *pins* it, by branches that the engine flips to get longer inputs, and can then be done natively.

mod adapters;
mod aggregates;
mod callbacks;
mod carriers;
mod counters;
mod dicts;
mod facts;
mod family;
mod indexing;
mod iteration;
mod keys;
mod lengths;
mod pinning;
mod ranges;
mod relations;
mod searching;
mod sequences;
mod sets;

use pathcomb_model::{Path, SiteId};
use pathcomb_term::Term;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyIterator, PySet, PyString};
use rustc_hash::FxHashMap;

pub use self::dicts::special_method;
use self::family::{COUNTER, Family, owner};
pub use self::iteration::{iterate, match_sequence, unpack, whole};
pub use self::lengths::pin;
use self::ranges::Range;
pub use self::relations::compare;
use super::Modelled;
use crate::calls::Call;
use crate::cx::Cx;
use crate::instrumented;
use crate::object::{Obj, address, has_heap_type};
use crate::operator::BinaryOp;
use crate::registry::{Model, Registry};
use crate::run::Run;

/// What these models know in one run. Making an empty one must cost next to nothing.
#[derive(Default)]
pub struct State {
    facts: facts::Facts,
    /// By the container's address.
    records: FxHashMap<usize, lengths::Record>,
    /// By the address of an iterator such as an `enumerate`: itself, and the one that decides when it ends.
    drivers: FxHashMap<usize, (Py<PyAny>, Py<iteration::Turns>)>,
    /// How many inputs have been empty tuples.
    empty_tuples: usize,
    /// How many comparisons of containers are under way, one inside the other.
    depth: usize,
}

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    registry.model("builtins", "len", len)?;
    adapters::register(registry)?;
    aggregates::register(registry)?;
    carriers::register(registry)?;
    counters::register(registry)?;
    dicts::register(registry)?;
    ranges::register(registry)?;
    searching::register(registry)?;
    sequences::register(registry)?;
    sets::register(registry)
}

/// Registers each model under several names in a module.
fn register_all(registry: &mut Registry<'_>, models: &[(&str, &[&'static str], Model)]) -> PyResult<()> {
    for &(module, names, model) in models {
        names.iter().try_for_each(|name| registry.model(module, name, model))?;
    }
    Ok(())
}

/// Gives a list, tuple, set, frozenset, deque or dictionary that has just been built the length `path.length()`, if the
/// run is traced. Returns the object to use, as the shared empty tuple cannot have a length of its own.
pub fn register_input<'py>(path: Path, object: Obj<'py>) -> PyResult<Obj<'py>> {
    let cx = Cx::new(object.py(), SiteId::NONE);
    if cx.is_tracing() { lengths::register_input(cx, path, object) } else { Ok(object) }
}

/// Whether the object's length, keys or bounds are symbolic. Items that it merely stores do not count.
pub fn is_symbolic(run: &Run, object: &Obj<'_>) -> bool {
    run.containers.records.get(&address(object)).is_some_and(|record| record.keyed || record.length.is_some())
}

/// Whether anything at all is known of its length or keys.
#[inline]
pub fn has_record(run: &Run, object: &Obj<'_>) -> bool {
    run.containers.records.contains_key(&address(object))
}

/// The object's length, if that is symbolic.
pub fn symbolic_length(run: &Run, object: &Obj<'_>) -> Option<Term> {
    Some(run.containers.records.get(&address(object))?.length?.term)
}

/// The object's length, if the steps so far leave it open.
pub fn open_length<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Option<Term> {
    lengths::open(cx, object).map(|length| length.term)
}

/// Whether it is a `deque`.
pub fn is_deque(object: &Obj<'_>) -> bool {
    family::DEQUE.includes(object)
}

/// Whether it is an `OrderedDict`.
pub fn is_ordered_dict(object: &Obj<'_>) -> bool {
    family::ORDERED_DICT.includes(object)
}

/// How many of the items of a sequence with a symbolic length keep their place counted from its end.
pub fn tail_length(run: &Run, object: &Obj<'_>) -> usize {
    let length = run.containers.records.get(&address(object)).and_then(|record| record.length);
    length.map_or(0, |length| length.tail)
}

fn len<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([object]) = call.positional() else { return Ok(None) };
    if Family::using(object, "__len__").is_none() {
        return Ok(None);
    }
    if let Some(range) = Range::of(cx, object)? {
        return ranges::len(cx, &range).map(Some);
    }
    let real = PyInt::new(cx.py, object.len()?).into_any();
    Ok(Some(match lengths::open(cx, &owner(object)) {
        Some(length) => cx.tag_int(real, length.term),
        None => real,
    }))
}

/// `set.add(item)`, for a display or a comprehension. Those of dictionaries use [`set_item`].
pub fn add_member<'py>(cx: Cx<'py>, set: &Bound<'py, PySet>, item: &Obj<'py>) -> Modelled<'py, ()> {
    sets::add(cx, set, item).map(Some)
}

/// Something for the interpreter to spread in place of the mapping in `**mapping`.
pub fn spread_mapping<'py>(cx: Cx<'py>, mapping: &Obj<'py>) -> Modelled<'py> {
    if Family::using(mapping, "__iter__") != Some(Family::Dict) {
        return Ok(None);
    }
    pin(cx, mapping)?;
    // Symbolic keys may be matched with the names of parameters, unseen.
    Ok((!lengths::is_keyed(cx, mapping)).then(|| mapping.clone()))
}

/// `left op right`, or `left op= right`.
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    match op {
        _ if COUNTER.is_type_of(left) => counters::binary(cx, op, in_place, left, right),
        BinaryOp::Add => sequences::add(cx, in_place, left, right),
        BinaryOp::Mul => sequences::repeat(cx, in_place, left, right),
        BinaryOp::BitOr
            if Family::using(left, if in_place { "__ior__" } else { "__or__" }) == Some(Family::Dict) =>
        {
            dicts::union(cx, in_place, left, right)
        }
        BinaryOp::BitOr | BinaryOp::BitAnd | BinaryOp::BitXor | BinaryOp::Sub => {
            sets::binary(cx, op, in_place, left, right)
        }
        _ => Ok(None),
    }
}

/// `item in container`.
pub fn contains<'py>(cx: Cx<'py>, container: &Obj<'py>, item: &Obj<'py>) -> Modelled<'py, bool> {
    match Family::using(container, "__contains__") {
        Some(Family::List | Family::Tuple | Family::Deque) => {
            searching::contains(cx, container, item).map(Some)
        }
        Some(Family::Dict | Family::Set | Family::Keys) => keys::contains(cx, container, item).map(Some),
        Some(Family::Range) => ranges::contains(cx, container, item),
        Some(Family::Items) => dicts::has_entry(cx, container, item).map(Some),
        Some(Family::Values) => searching::occurs(cx, container, item).map(Some),
        None if (container.is_instance_of::<PyIterator>()
            || instrumented::method(container, "__iter__").is_some())
            && instrumented::lookup(&container.get_type(), "__contains__").is_none() =>
        {
            searching::occurs(cx, container, item).map(Some)
        }
        None => Ok(None),
    }
}

/// `bool(object)`.
pub fn truth<'py>(cx: Cx<'py>, object: &Obj<'py>) -> Modelled<'py, bool> {
    if Family::using(object, "__len__").is_none()
        || has_heap_type(object) && Family::using(object, "__bool__").is_none()
    {
        return Ok(None);
    }
    let holds = object.is_truthy()?;
    if let Some(range) = Range::of(cx, object)? {
        facts::decide(cx, holds, |arena| range.exceeds(arena, 0));
    } else if let Some(length) = lengths::open(cx, &owner(object)) {
        facts::decide(cx, holds, |arena| arena.at_least(length.term, 1));
    }
    Ok(Some(holds))
}

/// `container[key]`. The key may be a slice.
pub fn get_item<'py>(cx: Cx<'py>, container: &Obj<'py>, key: &Obj<'py>) -> Modelled<'py> {
    match Family::using(container, "__getitem__") {
        Some(family) if family.is_sequence() => indexing::get_item(cx, container, key),
        Some(Family::Dict) => dicts::get_item(cx, container, key).map(Some),
        Some(Family::Range) => ranges::get_item(cx, container, key),
        _ => Ok(None),
    }
}

/// `container[key] = value`, or without a value `del container[key]`.
pub fn set_item<'py>(
    cx: Cx<'py>,
    container: &Obj<'py>,
    key: &Obj<'py>,
    value: Option<&Obj<'py>>,
) -> Modelled<'py, ()> {
    match Family::using(container, if value.is_some() { "__setitem__" } else { "__delitem__" }) {
        Some(Family::List | Family::Deque) if Family::using(container, "__getitem__").is_some() => {
            indexing::set_item(cx, container, key, value)
        }
        Some(Family::Dict) => dicts::set_item(cx, container, key, value).map(Some),
        _ => Ok(None),
    }
}

/// `owner.name`. A container's attributes, such as the bounds of a range, keep their own tags.
pub fn attribute<'py>(_cx: Cx<'py>, _owner: &Obj<'py>, _name: &Bound<'py, PyString>) -> Modelled<'py> {
    Ok(None)
}

/// Code without a model has had the object, and may have changed it. Its length is pinned as it was before.
pub fn escaped<'py>(cx: Cx<'py>, object: &Obj<'py>) {
    let container = &owner(object);
    if let Some(length) = lengths::read(cx, container, |record| record.length) {
        lengths::close(cx, container, length);
        if length.real != family::size(container) {
            lengths::edit(cx, container, |record| record.distinct = None);
        }
    }
    // The loss is recorded already, so a container that cannot be read changes nothing.
    let _ = pin(cx, container).and_then(|()| keys::survey(cx, container));
}
