//! Iterators made from others: `enumerate`, `zip`, `map`, `reversed` and the like, and `itertools`.

use pyo3::prelude::*;
use pyo3::types::{PyInt, PyIterator, PyTuple};

use super::callbacks::{Callback, Role};
use super::family::Family;
use super::iteration::{self, counting, follow, lazily};
use super::ranges::{Progression, Range};
use super::{lengths, pinning};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::Obj;
use crate::registry::{Model, Registry};

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 15] = [
        ("builtins", &["iter"], iter),
        ("builtins", &["next"], next),
        ("builtins", &["enumerate"], enumerate),
        ("builtins", &["reversed"], reversed),
        ("builtins", &["zip"], of_iterables),
        ("itertools", &["chain", "zip_longest", "pairwise", "cycle", "product"], of_iterables),
        ("itertools", &["islice", "tee", "batched", "permutations", "combinations"], of_iterable_and_counts),
        ("itertools", &["combinations_with_replacement", "repeat"], of_iterable_and_counts),
        ("builtins", &["map", "filter"], of_function),
        ("itertools", &["filterfalse", "takewhile", "dropwhile", "starmap"], of_function),
        ("functools", &["reduce"], of_function),
        ("itertools", &["chain.from_iterable"], flatten),
        ("itertools", &["accumulate"], accumulate),
        ("itertools", &["compress"], compress),
        ("itertools", &["count"], count),
    ];
    super::register_all(registry, &models)
}

fn iter<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([iterable]) = call.positional() else { return Ok(None) };
    call.run_with(&[lazily(cx, iterable)?], None).map(Some)
}

/// Whatever a native iterator hides was recorded as lost when it was made.
fn next<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(iterator) = call.args.first().filter(|first| first.is_instance_of::<PyIterator>()) else {
        return Ok(None);
    };
    iteration::adopt(cx.inner(), iterator);
    call.run().map(Some)
}

fn enumerate<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some((iterable, rest)) = call.args.split_first() else { return Ok(None) };
    let items = lazily(cx, iterable)?;
    let mut numbered =
        call.run_with(&[std::slice::from_ref(&items), rest].concat(), call.keywords.as_ref())?;
    if let Some(first) = call.argument(1, "start")
        && let Some(start) = pinning::open_int(cx, &first)
    {
        let integers = Progression { start, step: cx.terms(|arena| arena.int(1)) };
        let (builtins, operator) = (cx.py.import("builtins")?, cx.py.import("operator")?);
        let numbers =
            counting(cx.inner(), &cx.py.import("itertools")?.call_method1("count", (first,))?, integers)?;
        let values = builtins.call_method1("map", (operator.call_method1("itemgetter", (1,))?, numbered))?;
        numbered = builtins.call_method1("zip", (numbers, values))?;
    }
    follow(cx, &numbered, &items);
    Ok(Some(numbered))
}

fn reversed<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([sequence]) = call.positional() else { return Ok(None) };
    if Family::using(sequence, "__reversed__").is_none() {
        return Ok(None);
    }
    let backwards = call.run()?;
    if let Some(range) = Range::of(cx, sequence)?
        && let Some(length) = range.pin_length(cx)?
    {
        let integers = cx.terms(|arena| Progression {
            start: range.items.nth(arena, length as i128 - 1),
            step: arena.neg(range.items.step),
        });
        return counting(cx.inner(), &backwards, integers).map(Some);
    }
    lengths::pin(cx, sequence)?;
    Ok(Some(backwards))
}

fn all_lazily<'py>(cx: Cx<'py>, iterables: &[Obj<'py>]) -> PyResult<Vec<Obj<'py>>> {
    iterables.iter().map(|iterable| lazily(cx, iterable)).collect()
}

/// Fixes the options that are counts or flags.
fn pin_options<'py>(cx: Cx<'py>, call: &Call<'py>) {
    for name in ["repeat", "r", "n", "times", "strict"] {
        call.keyword(name).iter().for_each(|option| pinning::pin_int(cx, option));
    }
}

fn of_iterables<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pin_options(cx, call);
    let iterables = all_lazily(cx, &call.args)?;
    let made = call.run_with(&iterables, call.keywords.as_ref())?;
    if let Some(last) = iterables.last().filter(|_| call.name == "zip" && call.keywords.is_none()) {
        follow(cx, &made, last);
    }
    Ok(Some(made))
}

fn of_iterable_and_counts<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some((first, counts)) = call.args.split_first() else { return Ok(None) };
    let first = if call.name == "repeat" { first.clone() } else { lazily(cx, first)? };
    counts.iter().for_each(|count| pinning::pin_int(cx, count));
    pin_options(cx, call);
    call.run_with(&[&[first], counts].concat(), call.keywords.as_ref()).map(Some)
}

fn of_function<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let [function, iterable, rest @ ..] = &call.args[..] else { return Ok(None) };
    let role = match call.name {
        "map" | "reduce" => Role::Value,
        "starmap" => Role::Spread,
        _ => Role::Truth,
    };
    let function = Callback::wrap(cx, function, role)?;
    let mut args = vec![function, lazily(cx, iterable)?];
    args.extend(if call.name == "map" { all_lazily(cx, rest)? } else { rest.to_vec() });
    if call.name == "starmap" {
        return cx.py.import("builtins")?.call_method1("map", PyTuple::new(cx.py, args)?).map(Some);
    }
    let made = call.run_with(&args, call.keywords.as_ref())?;
    if let Some(last) = args.last().filter(|_| call.name == "map" && call.keywords.is_none()) {
        follow(cx, &made, last);
    }
    Ok(Some(made))
}

/// `map(function, iterable)`, where the function is a built-in one that is called through its model.
fn mapped<'py>(cx: Cx<'py>, function: &str, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    let builtins = cx.py.import("builtins")?;
    let function = Callback::wrap(cx, &builtins.getattr(function)?, Role::Value)?;
    builtins.call_method1("map", (function, lazily(cx, iterable)?))
}

fn flatten<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([iterables]) = call.positional() else { return Ok(None) };
    call.run_with(&[mapped(cx, "iter", iterables)?], None).map(Some)
}

fn compress<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([data, selectors]) = call.positional() else { return Ok(None) };
    call.run_with(&[lazily(cx, data)?, mapped(cx, "bool", selectors)?], None).map(Some)
}

fn accumulate<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let ([iterable] | [iterable, _]) = &call.args[..] else { return Ok(None) };
    let function = match call.argument(1, "func").filter(|function| !function.is_none()) {
        Some(function) => function,
        None => cx.py.import("operator")?.getattr("add")?,
    };
    let keywords = call.keywords.as_ref().map(|keywords| keywords.copy()).transpose()?;
    if let Some(keywords) = keywords.as_ref().filter(|_| call.args.len() == 1) {
        keywords.call_method1("pop", ("func", cx.py.None()))?;
    }
    let args = [lazily(cx, iterable)?, Callback::wrap(cx, &function, Role::Value)?];
    call.run_with(&args, keywords.as_ref()).map(Some)
}

fn count<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let term = |position, name, default: u8| {
        cx.int_term(&call.argument(position, name).unwrap_or_else(|| PyInt::new(cx.py, default).into_any()))
    };
    let (Some(start), Some(step)) = (term(0, "start", 0), term(1, "step", 1)) else { return Ok(None) };
    if call.operands().iter().all(|operand| cx.symbolic_int(operand).is_none()) {
        return Ok(None);
    }
    counting(cx.inner(), &call.run()?, Progression { start, step }).map(Some)
}
