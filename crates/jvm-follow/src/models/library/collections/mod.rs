//! The collections and maps of `java.util`, with their views, iterators and entries.

mod common;
mod factories;
mod functions;
mod iteration;
mod keys;
mod maps;
mod navigation;
mod sequences;
mod store;
mod utilities;

use pathcomb_model::Path;
use pathcomb_term::Term;

pub(super) use self::functions::lend;
pub(super) use self::keys::all_equal;
use self::store::{Entry, Handle, Layout, Part};
use super::{CONCRETE, parameters};
use crate::{Call, Machine, ObjectId, Shadow, Value};

/// The script has added these items, in order, to a new collection. The input's length is their number.
pub(crate) fn input_collection(machine: &mut Machine, id: ObjectId, path: Path, items: Vec<Value>) {
    input(machine, id, path, Part::Keys, items.into_iter().map(Entry::from).collect());
}

/// The script has put these entries, in order, into a new map. The input's length is their number.
pub(crate) fn input_map(machine: &mut Machine, id: ObjectId, path: Path, entries: Vec<(Value, Value)>) {
    input(
        machine,
        id,
        path,
        Part::Map,
        entries.into_iter().map(|(key, value)| Entry { key, value }).collect(),
    );
}

fn input(machine: &mut Machine, id: ObjectId, path: Path, part: Part, entries: Vec<Entry>) {
    if let Some(layout) = Layout::of(machine.class(id)) {
        let size = machine.input_length(path);
        Handle::new(layout, part, entries, Some(size)).attach(machine, id);
    }
}

/// What is known of a container without a step on the path.
#[derive(Default)]
pub(crate) struct Held {
    /// Unless the path has fixed it.
    pub size: Option<Term>,
    /// Keys with their values, or items with null.
    pub entries: Vec<(Value, Value)>,
}

/// None if there is nothing symbolic about it.
pub(crate) fn held(machine: &Machine, id: ObjectId) -> Option<Held> {
    let handle = machine.state::<Handle>(id)?;
    let pair =
        |Entry { key, value }| if handle.part == Part::Values { (value, Value::NULL) } else { (key, value) };
    let mut entries: Vec<_> = handle.entries().into_iter().map(pair).collect();
    if handle.is_reversed {
        entries.reverse();
    }
    Some(Held { size: handle.open_size(), entries })
}

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    if !call.class.starts_with("java/util/") {
        return None;
    }
    let parameters = parameters(call);
    let method = (&*call.method.name, &*parameters);
    let is_static = call.arguments.len() == parameters.len();
    let shadow = if is_static || call.method.is_constructor() {
        factories::apply(machine, call, method)
            .or_else(|| on_container(machine, call, method, utilities::apply))?
    } else {
        iteration::apply(machine, call, method)
            .or_else(|| on_container(machine, call, method, on_receiver))?
    };
    // A comparator or a subclass may have its own idea of which keys are equal.
    if call.result().is_some_and(|result| !machine.agrees(&shadow, result.concrete)) {
        machine.lose(&call.method.label());
        return CONCRETE;
    }
    Some(shadow)
}

/// A name and its [`parameters`].
type Method<'c> = (&'c str, &'c str);
type Model = fn(&mut Machine, &Call, Method<'_>, &Handle) -> Option<Shadow>;

/// Runs a model on the first argument, and keeps its state if that fits what the JVM has afterwards.
fn on_container(machine: &mut Machine, call: &Call, method: Method<'_>, model: Model) -> Option<Shadow> {
    let (id, handle) = (call.object(0)?, Handle::of(machine, call, 0)?);
    let is_concrete = !handle.is_symbolic()
        && !handle
            .entries()
            .iter()
            .any(|it| machine.involves_inputs(&it.key) || machine.involves_inputs(&it.value))
        && !call.arguments[1..].iter().any(|it| machine.involves_inputs(it))
        && call.callbacks.is_empty();
    let shadow = model(machine, call, method, &handle).or(CONCRETE.filter(|_| is_concrete))?;
    if let Some(array) = handle.backing {
        handle.keys().into_iter().enumerate().for_each(|(at, item)| machine.set_element(array, at, item));
    }
    handle.attach(machine, id);
    if !call.has_thrown() {
        let after = machine.contents(id).clone();
        Handle::matching(machine, call, id, &after);
    }
    Some(shadow)
}

fn on_receiver(machine: &mut Machine, call: &Call, method: Method<'_>, handle: &Handle) -> Option<Shadow> {
    let own: Model = match (handle.part, handle.layout) {
        (Part::Map, _) => maps::apply,
        (_, Layout::Sequence) => sequences::apply,
        _ => navigation::apply,
    };
    [own, functions::apply, common::apply].into_iter().find_map(|model| model(machine, call, method, handle))
}

/// Makes a handle the state of the call's result.
fn give(machine: &mut Machine, call: &Call, handle: Handle) -> Option<Shadow> {
    if let Some(id) = call.result().and_then(Value::object) {
        handle.attach(machine, id);
    }
    CONCRETE
}
