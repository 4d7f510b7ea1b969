//! `collections.Counter`, whose methods are written in Python but not instrumented.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList};

use super::family::{COUNTER, Family, size, stored};
use super::{aggregates, dicts, iteration, keys, lengths, pinning};
use crate::calls::{self, Call};
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, none, small_int};
use crate::operator::{BinaryOp, CompareOp};
use crate::ops;
use crate::registry::{Model, Registry};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 4] = [
        ("collections", &["Counter", "Counter.update", "Counter.subtract"], tally),
        ("collections", &["Counter.most_common"], most_common),
        ("collections", &["Counter.total"], total),
        ("collections", &["Counter.elements"], elements),
    ];
    super::register_all(registry, &models)
}

fn exact_receiver<'a, 'py>(call: &'a Call<'py>) -> Option<&'a Obj<'py>> {
    call.receiver.as_ref().filter(|counter| COUNTER.is_type_of(counter))
}

fn entries<'py>(cx: Cx<'py>, dict: &Obj<'py>) -> PyResult<Vec<(Obj<'py>, Obj<'py>)>> {
    lengths::pin(cx, dict)?;
    dict.try_iter()?.map(|key| key.and_then(|key| Ok((key.clone(), dict.get_item(key)?)))).collect()
}

/// The count of a key, with which key it is recorded.
fn count_of<'py>(cx: Cx<'py>, counter: &Obj<'py>, key: &Obj<'py>) -> PyResult<Obj<'py>> {
    keys::Lookup::new(cx, counter, key)?.identify(cx);
    counter.get_item(key)
}

fn tally<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let is_readable = |source: &Obj<'py>| {
        Family::using(source, "__iter__").is_some() || !source.hasattr("items").unwrap_or(true)
    };
    let is_new = call.name == "Counter";
    if call.args.len() > 1 || !call.args.iter().all(is_readable) || !is_new && exact_receiver(call).is_none()
    {
        return Ok(None);
    }
    let counter = exact_receiver(call).cloned().map_or_else(|| call.run_with(&[], None), Ok)?;
    lengths::pin(cx, &counter)?;
    let op = if call.name == "subtract" { BinaryOp::Sub } else { BinaryOp::Add };
    let change = |key: &Obj<'py>, amount: &Obj<'py>| {
        let count = ops::binary(cx.inner(), op, false, &count_of(cx, &counter, key)?, amount)?;
        dicts::set_item(cx, &counter, key, Some(&count))
    };
    let named = call.keywords.iter().map(|keywords| keywords.as_any());
    for source in call.args.iter().filter(|source| !source.is_none()).chain(named) {
        if !source.is_instance_of::<PyDict>() {
            let one = PyInt::new(cx.py, 1).into_any();
            iteration::whole(cx, source)?.try_iter()?.try_for_each(|key| change(&key?, &one))?;
        } else if op == BinaryOp::Add && size(&counter) == 0 {
            // An empty counter takes the values as they are, whatever their type.
            entries(cx, source)?
                .iter()
                .try_for_each(|(key, count)| dicts::set_item(cx, &counter, key, Some(count)))?;
        } else {
            entries(cx, source)?.iter().try_for_each(|(key, count)| change(key, count))?;
        }
    }
    Ok(Some(if is_new { counter } else { none(cx.py) }))
}

fn most_common<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let limit = call.argument(0, "n").filter(|limit| !limit.is_none());
    let is_valid =
        call.operands().len() <= 2 && limit.as_ref().is_none_or(|limit| limit.is_instance_of::<PyInt>());
    let Some(counter) = exact_receiver(call).filter(|_| is_valid) else { return Ok(None) };
    let ranking = PyList::new(cx.py, entries(cx, counter)?)?;
    aggregates::sort_list(cx, &ranking, &cx.py.import("operator")?.call_method1("itemgetter", (1,))?, true)?;
    let Some(limit) = limit else { return Ok(Some(ranking.into_any())) };
    pinning::pin_between(cx, &limit, 0, ranking.len() as i64);
    let kept = if limit.le(0)? { 0 } else { small_int(&limit).map_or(ranking.len(), |limit| limit as usize) };
    Ok(Some(ranking.get_slice(0, kept).into_any()))
}

fn total<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(counter), Some([])) = (exact_receiver(call), call.positional()) else { return Ok(None) };
    calls::call(cx.inner(), &cx.py.import("builtins")?.getattr("sum")?, &[counter.call_method0("values")?])
        .map(Some)
}

fn elements<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(counter) = exact_receiver(call) else { return Ok(None) };
    entries(cx, counter)?.iter().for_each(|(_, count)| pinning::pin_int(cx, count));
    call.run().map(Some)
}

/// `+`, `-`, `|` or `&` on two counters: it records every comparison of keys and of counts that the operation makes.
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    if !COUNTER.is_type_of(right)
        || !matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::BitOr | BinaryOp::BitAnd)
    {
        return Ok(None);
    }
    let (own, other) = (entries(cx, left)?, entries(cx, right)?);
    if !own.iter().chain(&other).all(|(_, count)| count.is_exact_instance_of::<PyInt>()) {
        return Ok(None);
    }
    let (cx, zero) = (cx.inner(), PyInt::new(cx.py, 0).into_any());
    let counts = PyDict::new(cx.py);
    for (key, _) in own.iter().chain(&other) {
        let (a, b) = (count_of(cx, left, key)?, count_of(cx, right, key)?);
        let count = match op {
            BinaryOp::Add | BinaryOp::Sub => ops::binary(cx, op, false, &a, &b)?,
            _ if ops::holds(cx, CompareOp::Lt, &a, &b)? == (op == BinaryOp::BitAnd) => a,
            _ => b,
        };
        ops::holds(cx, CompareOp::Gt, &count, &zero)?;
        counts.set_item(key, count)?;
    }
    let result = op.apply(in_place, left, right)?;
    for key in stored(&result)? {
        result.set_item(&key, counts.as_any().get_item(&key)?)?;
    }
    keys::survey(cx, &result)?;
    Ok(Some(result))
}
