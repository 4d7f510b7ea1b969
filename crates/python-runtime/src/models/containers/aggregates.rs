//! `sum`, `min`, `max`, `any`, `all` and sorting.

use pathcomb_term::Term;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use super::callbacks::{self, Callback, Role};
use super::family::{Family, stored};
use super::relations::Kind;
use super::{facts, indexing, iteration, lengths};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, boolean, float, is_number, none};
use crate::operator::{BinaryOp, CompareOp};
use crate::ops;
use crate::registry::{Model, Registry};

/// Up to this many integers are sorted by terms alone, which spares a path for each of their orders.
const MAX_NETWORK: usize = 6;

pub fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    let models: [(&str, &[&str], Model); 5] = [
        ("builtins", &["sum"], sum),
        ("builtins", &["min", "max"], extreme),
        ("builtins", &["any", "all"], quantify),
        ("builtins", &["sorted"], sorted),
        ("builtins", &["list.sort"], sort),
    ];
    super::register_all(registry, &models)
}

/// Whether the call is on a concrete range, which may be long, and has nothing to record.
fn is_plain<'py>(cx: Cx<'py>, call: &Call<'py>) -> bool {
    call.keyword("key").is_none()
        && call.args.first().is_some_and(|first| Family::of(first) == Some(Family::Range))
        && !call.operands().iter().any(|operand| cx.holds_symbolic(operand))
}

fn only_takes(call: &Call<'_>, names: &[&str]) -> bool {
    let given = call.keywords.as_ref().map_or(0, |keywords| keywords.len());
    given == names.iter().filter(|name| call.keyword(name).is_some()).count()
}

/// The items, without the loss of a set's order if they are all integers or all strings, whose order is total.
fn totally_ordered<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> PyResult<Obj<'py>> {
    fn is_total(item: &Obj<'_>) -> bool {
        item.is_exact_instance_of::<PyInt>()
            || Kind::of(item) == Kind::Str
            || item.cast_exact::<PyTuple>().is_ok_and(|parts| parts.iter().all(|part| is_total(&part)))
    }
    lengths::pin(cx, iterable)?;
    if Family::using(iterable, "__iter__") == Some(Family::Set) && stored(iterable)?.iter().all(is_total) {
        return iteration::unordered(cx, iterable);
    }
    iteration::whole(cx, iterable)
}

fn sum<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let ([iterable] | [iterable, _]) = &call.args[..] else { return Ok(None) };
    let start = call.argument(1, "start").unwrap_or_else(|| PyInt::new(cx.py, 0).into_any());
    let is_text = start.is_instance_of::<PyString>()
        || start.is_instance_of::<PyBytes>()
        || start.is_instance_of::<PyByteArray>();
    if is_text || is_plain(cx, call) || !only_takes(call, if call.args.len() == 1 { &["start"] } else { &[] })
    {
        return Ok(None);
    }
    let is_real = |item: &Obj<'py>| is_number(item) || item.is_instance_of::<pyo3::types::PyBool>();
    let (mut total, mut reals) = (start.clone(), is_real(&start).then(Vec::new));
    let mut roundings = 0;
    let commutes = start.is_exact_instance_of::<PyInt>();
    let items = if commutes { totally_ordered(cx, iterable)? } else { iteration::whole(cx, iterable)? };
    for item in items.try_iter()? {
        let item = item?;
        total = ops::binary(cx.inner(), BinaryOp::Add, false, &total, &item)?;
        roundings += usize::from(total.is_instance_of::<PyFloat>());
        reals = reals.filter(|_| is_real(&item));
        reals.iter_mut().for_each(|reals| reals.push(item.clone()));
        crate::huge::refuse_over(
            cx.py,
            reals.as_ref().map_or(0, Vec::len) as u64,
            crate::huge::MAX_ITEMS << 4,
        )?;
    }
    // From 3.12 on the interpreter makes up for rounding errors, which shows once two additions have rounded.
    let exact_additions = if call.argument(1, "start").is_some() { 1 } else { 2 };
    let Some(reals) = reals.filter(|_| cx.py.version_info() >= (3, 12) && roundings > exact_additions) else {
        return Ok(Some(total));
    };
    let compensated = call.run_with(&[PyList::new(cx.py, reals)?.into_any(), start], None)?;
    if cx.tag_of(&total).is_some() {
        cx.lose("the rounding of sum");
    }
    let agree = float(&total).map(f64::to_bits) == float(&compensated).map(f64::to_bits);
    Ok(Some(if agree { total } else { compensated }))
}

fn extreme<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let key = call.keyword("key").filter(|key| !key.is_none());
    if is_plain(cx, call)
        || !only_takes(call, if call.args.len() == 1 { &["key", "default"] } else { &["key"] })
    {
        return Ok(None);
    }
    let items = match &call.args[..] {
        [] => return Ok(None),
        [iterable] if key.is_none() => totally_ordered(cx, iterable)?,
        [iterable] => iteration::whole(cx, iterable)?,
        several => PyTuple::new(cx.py, several)?.into_any(),
    };
    let op = if call.name == "min" { CompareOp::Lt } else { CompareOp::Gt };
    let mut best: Option<(Obj<'py>, Obj<'py>)> = None;
    for item in items.try_iter()? {
        let item = item?;
        let rank = key
            .as_ref()
            .map_or_else(|| Ok(item.clone()), |key| callbacks::apply(cx, key, std::slice::from_ref(&item)))?;
        best = Some(match best {
            None => (item, rank),
            Some((leader, _)) if key.is_none() && are_ints(&item, &leader) => {
                let winner = better_int(cx, op, &item, &leader)?;
                (winner.clone(), winner)
            }
            Some((_, leading)) if ops::holds(cx.inner(), op, &rank, &leading)? => (item, rank),
            Some(best) => best,
        });
    }
    match best {
        Some((item, _)) => Ok(Some(item)),
        None => call.run_with(&[PyTuple::empty(cx.py).into_any()], call.keywords.as_ref()).map(Some),
    }
}

fn are_ints(a: &Obj<'_>, b: &Obj<'_>) -> bool {
    a.is_exact_instance_of::<PyInt>() && b.is_exact_instance_of::<PyInt>()
}

/// The challenger if it beats the leader, and otherwise the leader, as one term.
fn better_int<'py>(
    cx: Cx<'py>,
    op: CompareOp,
    challenger: &Obj<'py>,
    leader: &Obj<'py>,
) -> PyResult<Obj<'py>> {
    let winner = if challenger.rich_compare(leader, op)?.is_truthy()? { challenger } else { leader }.clone();
    if !cx.is_tracing() || cx.tag_of(challenger).is_none() && cx.tag_of(leader).is_none() {
        return Ok(winner);
    }
    let (Some(a), Some(b)) = (cx.int_term(challenger), cx.int_term(leader)) else { return Ok(winner) };
    let wins = cx.terms(|arena| if matches!(op, CompareOp::Lt) { arena.lt(a, b) } else { arena.gt(a, b) });
    Ok(indexing::selected(cx, winner, [(facts::simplified(cx, wins), a), (Term::TRUE, b)].into_iter()))
}

fn quantify<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some([iterable]) = call.positional() else { return Ok(None) };
    let decisive = call.name == "any";
    let is_set = Family::of(iterable) == Some(Family::Set);
    let items = if is_set { totally_ordered(cx, iterable)? } else { iteration::lazily(cx, iterable)? };
    for item in items.try_iter()? {
        if ops::truth(cx.inner(), &item?)? == decisive {
            return Ok(Some(boolean(cx.py, decisive)));
        }
    }
    Ok(Some(boolean(cx.py, !decisive)))
}

/// The key, or None, and whether to reverse. None for options that the interpreter may refuse.
fn sort_options<'py>(cx: Cx<'py>, call: &Call<'py>) -> PyResult<Option<(Obj<'py>, bool)>> {
    let reverse = call.keyword("reverse");
    if !only_takes(call, &["key", "reverse"])
        || reverse.as_ref().is_some_and(|flag| !flag.is_instance_of::<PyInt>())
    {
        return Ok(None);
    }
    let reverse = reverse.map_or(Ok(false), |flag| ops::truth(cx.inner(), &flag))?;
    Ok(Some((call.keyword("key").unwrap_or_else(|| none(cx.py)), reverse)))
}

fn sorted<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let [iterable] = &call.args[..] else { return Ok(None) };
    let Some((key, reverse)) = sort_options(cx, call)? else { return Ok(None) };
    let items = if key.is_none() { totally_ordered(cx, iterable)? } else { iteration::whole(cx, iterable)? };
    let list = cx.py.get_type::<PyList>().call1((items,))?;
    sort_list(cx, list.cast()?, &key, reverse)?;
    Ok(Some(list))
}

fn sort<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(list), []) = (&call.receiver, &call.args[..]) else { return Ok(None) };
    let Some((key, reverse)) = sort_options(cx, call)? else { return Ok(None) };
    lengths::pin(cx, list)?;
    sort_list(cx, list.cast()?, &key, reverse)?;
    Ok(Some(none(cx.py)))
}

/// Sorts a list whose length is fixed. The key may be None.
pub fn sort_list<'py>(cx: Cx<'py>, list: &Bound<'py, PyList>, key: &Obj<'py>, reverse: bool) -> PyResult<()> {
    let items = stored(list)?;
    let are_concrete = items.iter().all(|item| Kind::of(item).is_scalar() && cx.tag_of(item).is_none());
    let is_small =
        items.len() <= MAX_NETWORK && items.iter().all(|item| item.is_exact_instance_of::<PyInt>());
    let terms = (key.is_none() && is_small && !are_concrete).then(|| indexing::numbers(cx, &items)).flatten();
    let options = PyDict::new(cx.py);
    options.set_item("reverse", reverse)?;
    if !key.is_none() || !are_concrete && terms.is_none() {
        options.set_item("key", Callback::wrap(cx, key, Role::Rank)?)?;
    }
    cx.py.get_type::<PyList>().call_method("sort", (list,), Some(&options))?;
    let Some(mut terms) = terms else { return Ok(()) };
    for end in 1..terms.len() {
        for upper in (1..=end).rev() {
            let (a, b) = (terms[upper - 1], terms[upper]);
            let in_order = facts::simplified(cx, cx.terms(|arena| arena.le(a, b)));
            (terms[upper - 1], terms[upper]) =
                cx.terms(|arena| (arena.ite(in_order, a, b), arena.ite(in_order, b, a)));
        }
    }
    if reverse {
        terms.reverse();
    }
    for (position, term) in terms.into_iter().enumerate() {
        list.set_item(position, cx.tag_int(list.get_item(position)?, term))?;
    }
    Ok(())
}
