//! What native code can reach from the objects that it is given.

use std::ffi::{c_int, c_void};

use pathcomb_model::Step;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyModule, PyString, PyTraceback, PyType};
use rustc_hash::FxHashSet;

use crate::cx::Cx;
use crate::instrumented;
use crate::models::containers;
use crate::object::{Obj, address, slot};
use crate::run::Run;

/// A search that meets more objects than this takes the rest to be symbolic.
const MAX_OBJECTS: usize = 4_000;
/// Once a run's searches have met this many in all, each gets only [`FEW_OBJECTS`], so that a loop around a native call
/// stays quick.
const MAX_OBJECTS_IN_RUN: usize = 100_000;
const FEW_OBJECTS: usize = 16;

/// Whether the object itself is symbolic: tagged, or a container whose length or keys are.
pub fn is_symbolic<'py>(cx: Cx<'py>, object: &Obj<'py>) -> bool {
    cx.with(|run| run.tag_of(object).is_some() || containers::is_symbolic(run, object))
}

/// Whether any of the objects, or anything that they hold, is symbolic.
pub fn holds_symbolic<'a, 'py: 'a>(cx: Cx<'py>, roots: impl IntoIterator<Item = &'a Obj<'py>>) -> bool {
    search(cx, roots, |object| is_symbolic(cx, object))
}

/// Like [`holds_symbolic`], for objects that go where no hook sees them: all their unread attributes count as read.
pub fn expose<'a, 'py: 'a>(cx: Cx<'py>, roots: impl IntoIterator<Item = &'a Obj<'py>>) -> bool {
    if cx.with(|run| run.unread.is_empty()) {
        return holds_symbolic(cx, roots);
    }
    let mut symbolic = false;
    let gave_up = search(cx, roots, |object| {
        touch_all(cx, object);
        symbolic |= is_symbolic(cx, object);
        false
    });
    symbolic || gave_up
}

/// Counts all of the object's own unread attributes as read.
pub fn touch_all<'py>(cx: Cx<'py>, owner: &Obj<'py>) {
    cx.with(|run| touch_where(run, owner, |_| true));
}

/// Counts one attribute as read.
#[inline]
pub fn touch<'py>(cx: Cx<'py>, owner: &Obj<'py>, name: &Bound<'py, PyString>) {
    if cx.with(|run| run.unread.contains_key(&address(owner))) {
        let name = name.to_string_lossy();
        cx.with(|run| touch_where(run, owner, |unread| unread == name || name == "__dict__"));
    }
}

fn touch_where(run: &mut Run, owner: &Obj<'_>, is_read: impl Fn(&str) -> bool) {
    if let Some(unread) = run.unread.get_mut(&address(owner)) {
        let read: Vec<_> = unread.attributes.extract_if(.., |(name, _)| is_read(name)).collect();
        read.into_iter().for_each(|(_, path)| run.push(Step::Touch(path)));
    }
}

/// Visits objects breadth first until `found` says so or there are too many, and says whether it stopped early.
fn search<'a, 'py: 'a>(
    cx: Cx<'py>,
    roots: impl IntoIterator<Item = &'a Obj<'py>>,
    mut found: impl FnMut(&Obj<'py>) -> bool,
) -> bool {
    let limit = if cx.with(|run| run.searched) < MAX_OBJECTS_IN_RUN { MAX_OBJECTS } else { FEW_OBJECTS };
    let mut queue = Queue { objects: roots.into_iter().cloned().collect(), limit };
    let mut opened = FxHashSet::default();
    let mut next = 0;
    let stopped = loop {
        let Some(object) = queue.objects.get(next).cloned() else { break false };
        next += 1;
        if next > limit || found(&object) {
            break true;
        }
        if queue.objects.len() <= limit && holds_data(&object) && opened.insert(address(&object)) {
            push_parts(&object, &mut queue);
        }
    };
    cx.with(|run| run.searched += queue.objects.len());
    stopped
}

/// The objects that a search has met. It needs no more than one beyond the limit.
struct Queue<'py> {
    objects: Vec<Obj<'py>>,
    limit: usize,
}

/// Classes, modules and tracebacks lead to the whole program, and are not looked into. Closures are, as a callback may
/// hand what it holds to its native caller.
fn holds_data(object: &Obj<'_>) -> bool {
    // SAFETY: a live object has a live type.
    let is_container = unsafe { ffi::PyType_GetFlags(object.get_type_ptr()) & ffi::Py_TPFLAGS_HAVE_GC != 0 };
    is_container
        && !object.is_instance_of::<PyType>()
        && !object.is_instance_of::<PyModule>()
        && !object.is_instance_of::<PyTraceback>()
        && !object.cast_exact::<PyDict>().is_ok_and(instrumented::is_namespace)
}

fn push_parts<'py>(object: &Obj<'py>, queue: &mut Queue<'py>) {
    unsafe extern "C" fn visit(part: *mut ffi::PyObject, queue: *mut c_void) -> c_int {
        // SAFETY: the traversal below passes the queue, and live objects, while the interpreter's lock is held.
        let (queue, part) = unsafe {
            (
                &mut *queue.cast::<Queue<'_>>(),
                Bound::from_borrowed_ptr_or_opt(Python::assume_attached(), part),
            )
        };
        queue.objects.extend(part);
        c_int::from(queue.objects.len() > queue.limit)
    }

    // The collector's traversal leaves out keys that are strings.
    if let Ok(dict) = object.cast::<PyDict>() {
        let room = (queue.limit + 1).saturating_sub(queue.objects.len());
        queue.objects.extend(dict.iter().map(|(key, _)| key).take(room));
    }
    let traverse = slot(&object.get_type(), ffi::Py_tp_traverse);
    if !traverse.is_null() {
        // SAFETY: that slot holds a `traverseproc`, which may be called on any live instance, as `gc.get_referents` does.
        unsafe {
            let traverse = std::mem::transmute::<*mut c_void, ffi::traverseproc>(traverse);
            traverse(object.as_ptr(), visit, std::ptr::from_mut(queue).cast());
        }
    }
}
