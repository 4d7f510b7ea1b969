//! Looking for an item by comparing it with one after another: `in`, `index`, `count` and `remove`.

use pathcomb_term::Term;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyList, PyTuple};

use super::family::{Family, size, stored};
use super::relations::{Kind, equality, same};
use super::{facts, indexing, iteration, lengths, pinning};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, none, small_int};
use crate::registry::{Model, Registry};

/// Membership in a longer sequence is one disjunction, as a branch for each item would use up the run's steps.
const MAX_BRANCHES: usize = 64;

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 4] = [
        ("builtins", &["list.index", "tuple.index", "list.remove"], find),
        ("collections", &["deque.index", "deque.remove"], find),
        ("builtins", &["list.count", "tuple.count"], count),
        ("collections", &["deque.count"], count),
    ];
    super::register_all(registry, &models)
}

fn item_at<'py>(sequence: &Obj<'py>, position: usize) -> PyResult<Obj<'py>> {
    match (sequence.cast::<PyList>(), sequence.cast::<PyTuple>()) {
        (Ok(list), _) => list.get_item(position),
        (_, Ok(tuple)) => tuple.get_item(position),
        _ => sequence.get_item(position),
    }
}

/// The first of the positions that holds the item. The comparison with the last item is the truth of `cx`.
fn position<'py>(
    cx: Cx<'py>,
    sequence: &Obj<'py>,
    wanted: &Obj<'py>,
    positions: std::ops::Range<usize>,
) -> PyResult<Option<usize>> {
    for position in positions.take_while(|&position| lengths::has_position(cx, sequence, position)) {
        let is_last = position + 1 == size(sequence) && lengths::open(cx, sequence).is_none();
        if same(if is_last { cx } else { cx.inner() }, &item_at(sequence, position)?, wanted)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// `wanted in sequence`.
pub fn contains<'py>(cx: Cx<'py>, sequence: &Obj<'py>, wanted: &Obj<'py>) -> PyResult<bool> {
    if lengths::open(cx, sequence).is_none() && size(sequence) > MAX_BRANCHES && Kind::of(wanted).is_scalar()
    {
        let conditions = stored(sequence)?.into_iter().map(|item| equality(cx, &item, wanted));
        if let Some(conditions) = conditions.collect::<PyResult<Option<Vec<Term>>>>()? {
            return Ok(facts::decide(cx, sequence.contains(wanted)?, |arena| arena.any(&conditions)));
        }
    }
    Ok(position(cx, sequence, wanted, 0..usize::MAX)?.is_some())
}

/// `wanted in iterable`, which reads no further than the first match.
pub fn occurs<'py>(cx: Cx<'py>, iterable: &Obj<'py>, wanted: &Obj<'py>) -> PyResult<bool> {
    for item in iteration::lazily(cx, iterable)?.try_iter()? {
        if same(cx.inner(), &item?, wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn find<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(sequence), Some([wanted, bounds @ ..])) = (&call.receiver, call.positional()) else {
        return Ok(None);
    };
    let is_removal = call.name == "remove";
    if bounds.len() > if is_removal { 0 } else { 2 }
        || !bounds.iter().all(|bound| bound.is_instance_of::<PyInt>())
        || is_removal && Family::using(sequence, "__delitem__").is_none()
    {
        return Ok(None);
    }
    let mut limits = [0, usize::MAX];
    for (limit, bound) in limits.iter_mut().zip(bounds) {
        lengths::pin(cx, sequence)?;
        let length = size(sequence) as i64;
        pinning::pin_between(cx, bound, -length, length);
        let value = small_int(bound).unwrap_or(if bound.lt(0)? { -length } else { length });
        *limit = if value < 0 { (value + length).max(0) } else { value } as usize;
    }
    let Some(found) = position(cx.inner(), sequence, wanted, limits[0]..limits[1])? else {
        // An empty one raises the interpreter's own error, without comparing anything again.
        let empty = match Family::of(sequence) {
            Some(Family::List) => PyList::empty(cx.py).into_any(),
            Some(Family::Tuple) => PyTuple::empty(cx.py).into_any(),
            _ => super::family::DEQUE.get(cx.py)?.call0()?,
        };
        return empty.call_method1(call.name, (wanted,)).map(Some);
    };
    let index = PyInt::new(cx.py, found).into_any();
    if !is_removal {
        return Ok(Some(index));
    }
    indexing::removing(cx, sequence, &index, || sequence.del_item(found))?;
    Ok(Some(none(cx.py)))
}

fn count<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(sequence), Some([wanted])) = (&call.receiver, call.positional()) else { return Ok(None) };
    lengths::pin(cx, sequence)?;
    let mut count = 0;
    for item in stored(sequence)? {
        count += usize::from(same(cx.inner(), &item, wanted)?);
    }
    Ok(Some(PyInt::new(cx.py, count).into_any()))
}
