//! Library code that only moves objects about: `copy` and `queue`.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use rustc_hash::FxHashSet;

use super::family::{Family, stored};
use super::relations::Kind;
use super::{keys, lengths, pinning};
use crate::calls::{self, Call};
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, address, has_heap_type, none};
use crate::registry::{Model, Registry};
use crate::{instrumented, reach};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 5] = [
        ("copy", &["copy"], copy),
        ("copy", &["deepcopy"], deep_copy),
        ("queue", &["Queue", "LifoQueue", "PriorityQueue"], make_queue),
        ("queue", &["Queue.put", "Queue.put_nowait", "Queue.get", "Queue.get_nowait"], transfer),
        ("queue", &["Queue.empty", "Queue.full", "Queue.qsize", "Queue.task_done"], inspect_queue),
    ];
    super::register_all(registry, &models)
}

/// The objects that a copy of this one shares or copies in turn. None if native code makes the copy from their values.
fn parts<'py>(cx: Cx<'py>, object: &Obj<'py>) -> PyResult<Option<Vec<Obj<'py>>>> {
    reach::touch_all(cx, object);
    let family = Family::using(object, "__iter__");
    if object.is_instance_of::<PyByteArray>() {
        return Ok(cx.tag_of(object).is_none().then(Vec::new));
    }
    if Kind::of(object).is_scalar() || family == Some(Family::Range) {
        return Ok(Some(Vec::new()));
    }
    let mut parts = Vec::new();
    if family.is_some() {
        lengths::pin(cx, object)?;
        parts = keys::members(cx, object)?;
        parts.extend(object.cast::<PyDict>().iter().flat_map(|dict| dict.values()));
    }
    let class = object.get_type();
    if has_heap_type(object) && instrumented::lookup(&class, "__dict__").is_some() && !object.is_callable() {
        parts.extend(object.getattr(intern!(cx.py, "__dict__"))?.cast::<PyDict>()?.values());
    } else if family.is_none() && instrumented::lookup(&class, "__slots__").is_none() {
        return Ok((!reach::expose(cx, [object])).then_some(parts));
    }
    if has_heap_type(object) && instrumented::lookup(&class, "__slots__").is_some() {
        for name in stored(&cx.py.import("copyreg")?.call_method1("_slotnames", (class,))?)? {
            parts.extend(object.getattr_opt(name.cast::<pyo3::types::PyString>()?)?);
        }
    }
    Ok(Some(parts))
}

fn copy<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([original]) = call.positional() else { return Ok(None) };
    if parts(cx, original)?.is_none() {
        return Ok(None);
    }
    let copy = call.run()?;
    keys::survey(cx, &copy)?;
    Ok(Some(copy))
}

fn deep_copy<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (original, memo) = match call.positional() {
        Some([original]) => (original, PyDict::new(cx.py)),
        Some([original, memo]) if memo.is_exact_instance_of::<PyDict>() => {
            (original, memo.cast::<PyDict>()?.clone())
        }
        _ => return Ok(None),
    };
    let (mut found, mut seen, mut next) = (vec![original.clone()], FxHashSet::default(), 0);
    while let Some(object) = found.get(next).cloned() {
        next += 1;
        if seen.insert(address(&object)) {
            let Some(parts) = parts(cx, &object)? else { return Ok(None) };
            found.extend(parts);
        }
    }
    let copy = call.run_with(&[original.clone(), memo.clone().into_any()], None)?;
    memo.values().iter().try_for_each(|made| keys::survey(cx, &made))?;
    Ok(Some(copy))
}

fn make_queue<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    call.operands().iter().for_each(|limit| pinning::pin_int(cx, limit));
    call.run().map(Some)
}

fn inspect_queue<'py>(_: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    call.run().map(Some)
}

fn transfer<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(queue), py) = (&call.receiver, cx.py) else { return Ok(None) };
    let class = |name| py.import("queue")?.getattr(name);
    if queue.get_type().is(class("Queue")?) || queue.get_type().is(class("LifoQueue")?) {
        return call.run().map(Some);
    }
    if !queue.get_type().is(class("PriorityQueue")?) {
        return Ok(None);
    }
    // The queue keeps its own books on a stand-in, and the real heap is changed by the instrumented `heapq`.
    let (heap, heapq) = (queue.getattr("queue")?, py.import("heapq")?);
    let is_put = call.name.starts_with("put");
    let (Some(args), false) =
        (call.positional(), queue.call_method0(if is_put { "full" } else { "empty" })?.is_truthy()?)
    else {
        return Ok(None);
    };
    if args.len() != usize::from(is_put) {
        return Ok(None);
    }
    let stand_in = pyo3::types::PyList::new(py, (!is_put).then(|| none(py)))?;
    queue.setattr("queue", stand_in)?;
    let booked = call.run();
    queue.setattr("queue", &heap)?;
    booked?;
    let function = heapq.getattr(if is_put { "heappush" } else { "heappop" })?;
    calls::call(cx.inner(), &function, &[&[heap], args].concat()).map(Some)
}
