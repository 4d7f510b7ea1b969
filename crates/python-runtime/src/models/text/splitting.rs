//! `split`, `partition`, `strip` and `join`.

use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, Term};
use pathcomb_theory::{Separator, Side, Split, Text};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use super::operand::{Operand, fallible, is_tagged, pinned, pure, receiver};
use super::{classes, operators, register_methods};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::Obj;
use crate::registry::Registry;
use crate::{huge, ops};

/// Each part costs terms in proportion to the text's capacity.
const MAX_PARTS: usize = 32;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    register_methods(registry, &["split", "rsplit"], split)?;
    register_methods(registry, &["splitlines"], split_lines)?;
    register_methods(registry, &["partition", "rpartition"], partition)?;
    register_methods(registry, &["strip", "lstrip", "rstrip"], strip)?;
    register_methods(registry, &["join"], join)
}

fn side(call: &Call<'_>) -> Side {
    if call.name.starts_with('r') { Side::End } else { Side::Start }
}

/// The bounded separator, after a check that it is not empty. The inner None means that it is.
fn separator<'py>(cx: Cx<'py>, subject: &Operand<'py>, object: &Obj<'py>) -> Option<Option<Operand<'py>>> {
    let separator = subject.peer(cx, object)?;
    cx.check(
        FindingKind::Exception,
        cx.terms(|arena| separator.text.len().exceeds(arena, 0)),
        separator.len > 0,
    );
    if separator.len == 0 { Some(None) } else { separator.bounded(cx).map(Some) }
}

fn split<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    fallible(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let given = match call.argument(0, "sep").filter(|given| !given.is_none()) {
            Some(given) => match separator(cx, &subject, &given)? {
                None => return Some(None),
                given => given,
            },
            None => None,
        };
        let limit = call.argument(1, "maxsplit").map_or(Some(-1), |limit| pinned(cx, &limit, "str.split"))?;
        let (subject, space) = (subject.clone().bounded(cx)?, classes::space(subject.is_str));
        let separator = given.as_ref().map_or(Separator::Run(&space), |given| Separator::Text(&given.text));
        let (result, side) = (result?, side(call));
        let mut parts = decided(cx, result.len().ok()?, |arena, count| {
            subject.text.split(arena, separator, side, limit.try_into().ok(), count)
        })?;
        if side == Side::End {
            parts.reverse();
        }
        tag_parts(cx, &subject, result, parts).map(Some)
    })
}

fn split_lines<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let keep_ends =
            call.argument(0, "keepends").map_or(Ok(false), |keep| ops::truth(cx.inner(), &keep)).ok()?;
        let subject = receiver(cx, call)?.bounded(cx)?;
        let breaks = classes::line_breaks(subject.is_str);
        let parts = decided(cx, result.len().ok()?, |arena, count| {
            subject.text.lines(arena, &breaks, keep_ends, count)
        })?;
        tag_parts(cx, &subject, result, parts)
    })
}

/// The parts that `split` makes, after the splits that decide their number. None if there are too many.
pub(super) fn decided(
    cx: Cx<'_>,
    count: usize,
    split: impl FnOnce(&mut Arena, usize) -> Split,
) -> Option<Vec<Text>> {
    let is_whole = count <= MAX_PARTS;
    let split = cx.terms(|arena| split(arena, count.min(MAX_PARTS + 2)));
    for &(condition, holds) in split.decisions.iter().take(if is_whole { usize::MAX } else { MAX_PARTS + 1 })
    {
        cx.split(condition, holds);
    }
    is_whole.then_some(split.parts)
}

fn tag_parts<'py>(
    cx: Cx<'py>,
    subject: &Operand<'py>,
    result: &Obj<'py>,
    parts: Vec<Text>,
) -> Option<Obj<'py>> {
    let parts = result.cast::<PyList>().ok()?.iter().zip(parts);
    let parts: Vec<_> = parts.map(|(part, text)| subject.part(cx, part, text)).collect();
    PyList::new(cx.py, parts).ok().map(Bound::into_any)
}

fn partition<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    fallible(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let Some(separator) = separator(cx, &subject, call.args.first()?)? else { return Some(None) };
        let (subject, side) = (subject.bounded(cx)?, side(call));
        let (before, middle, after): (Obj<'py>, Obj<'py>, Obj<'py>) = result?.extract().ok()?;
        let (whole, is_found) = (&subject.text, !middle.is_empty().ok()?);
        let found = cx.terms(|arena| whole.find(arena, &separator.text, side));
        cx.split(found.exists, is_found);
        let [first, second, third] = cx.terms(|arena| {
            let empty = Text::literal(arena, "");
            match side {
                _ if is_found => [
                    whole.before(arena, &found.part),
                    separator.text.clone(),
                    whole.after(arena, &found.part),
                ],
                Side::Start => [whole.clone(), empty.clone(), empty],
                Side::End => [empty.clone(), empty, whole.clone()],
            }
        });
        let parts = [
            subject.part(cx, before, first),
            separator.part(cx, middle, second),
            subject.part(cx, after, third),
        ];
        Some(Some(PyTuple::new(cx.py, parts).ok()?.into_any()))
    })
}

fn strip<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let (class, symbolic) = match call.args.first().filter(|given| !given.is_none()) {
            Some(given) => {
                let given = subject.peer(cx, given)?.bounded(cx)?;
                (given.alphabet.clone(), given.is_symbolic().then_some(given.text))
            }
            None => (classes::space(subject.is_str), None),
        };
        if subject.alphabet.is_within(&class.complement()) {
            return Some(subject.part(cx, result.clone(), subject.text.clone()));
        }
        let subject = subject.bounded(cx)?;
        let sides: &[Side] = match call.name {
            "lstrip" => &[Side::Start],
            "rstrip" => &[Side::End],
            // In this order the end does not depend on the start.
            _ => &[Side::End, Side::Start],
        };
        let stripped = cx.terms(|arena| {
            sides.iter().fold(subject.text.clone(), |text, &side| {
                text.strip_where(arena, side, |arena, unit: Term| match &symbolic {
                    Some(given) => {
                        let unit = Text::from_units(arena, vec![unit]);
                        given.contains(arena, &unit)
                    }
                    None => class.contains(arena, unit),
                })
            })
        });
        Some(subject.part(cx, result.clone(), stripped))
    })
}

fn join<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let (Some(separator), Some([iterable])) = (&call.receiver, call.positional()) else { return Ok(None) };
    let Some(items) = collect(cx, iterable)? else { return Ok(None) };
    let result = call.run_with(&[PyList::new(cx.py, &items)?.into_any()], None)?;
    let spaced = items.iter().flat_map(|item| [separator, item]).skip(1);
    let is_blank = !is_tagged(cx, separator) && separator.is_empty()?;
    let parts: Vec<_> = if is_blank { items.clone() } else { spaced.cloned().collect() };
    let is_symbolic = parts.iter().any(|part| is_tagged(cx, part));
    Ok(Some(if is_symbolic { operators::joined(cx, &parts, result) } else { result }))
}

/// The items of an iterable, with its end recorded. None if it is not one.
pub(super) fn collect<'py>(cx: Cx<'py>, iterable: &Obj<'py>) -> Modelled<'py, Vec<Obj<'py>>> {
    let iterator = match ops::iterate(cx.inner(), iterable)?.try_iter() {
        Err(error) if error.is_instance_of::<PyTypeError>(cx.py) => return Ok(None),
        iterator => iterator?,
    };
    let mut items = Vec::new();
    for item in iterator {
        items.push(item?);
        huge::refuse_over(cx.py, items.len() as u64, huge::MAX_ITEMS)?;
    }
    crate::meter::visit(cx.py, cx.site);
    Ok(Some(items))
}
