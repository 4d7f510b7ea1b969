//! Case mapping, padding, `replace` and `translate`.

use std::collections::BTreeMap;

use pathcomb_term::{Arena, Term};
use pathcomb_theory::{CharClass, Separator, Side, Text, lower_ascii, upper_ascii};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use super::operand::{Operand, is_tagged, pinned, pure, receiver, units};
use super::{register_methods, splitting};
use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, small_int};
use crate::registry::Registry;

/// A rewrite that changes the length costs terms in proportion to the square of the longest result.
const MAX_RESULT: usize = 200;
pub(super) const MAX_WIDTH: usize = 200;
const MAX_TABLE: usize = 256;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    register_methods(
        registry,
        &["lower", "upper", "casefold", "swapcase", "title", "capitalize"],
        change_case,
    )?;
    register_methods(registry, &["ljust", "rjust", "center"], justify)?;
    register_methods(registry, &["zfill"], fill_with_zeros)?;
    register_methods(registry, &["replace"], replace)?;
    register_methods(registry, &["translate"], translate)
}

fn change_case<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let subject = receiver(cx, call)?.ascii(cx)?;
        Some(subject.rewritten(cx, result, &subject.alphabet.ignoring_ascii_case(), |arena, text| {
            match call.name {
                _ if subject.alphabet.is_within(&CharClass::ascii_letters().complement()) => text.clone(),
                "upper" => text.map(arena, upper_ascii),
                "swapcase" => text.map(arena, swap_case),
                "title" => text.capitalize_unless_after(arena, &CharClass::ascii_letters()),
                "capitalize" => text.capitalize_unless_after(arena, &CharClass::any()),
                _ => text.map(arena, lower_ascii),
            }
        }))
    })
}

fn swap_case(arena: &mut Arena, unit: Term) -> Term {
    let (is_capital, small, capital) =
        (arena.at_most(unit, b'Z'), lower_ascii(arena, unit), upper_ascii(arena, unit));
    arena.ite(is_capital, small, capital)
}

fn width<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<usize> {
    let width = usize::try_from(pinned(cx, call.args.first()?, "padding to a width")?).unwrap_or(0);
    (width <= MAX_WIDTH).then_some(width)
}

fn justify<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let (subject, width) = (receiver(cx, call)?, width(cx, call)?);
        let fill = match call.args.get(1) {
            Some(fill) if is_tagged(cx, fill) => return None,
            Some(fill) => *units(fill).first()?,
            None => ' '.into(),
        };
        Some(subject.rewritten(cx, result, &CharClass::of([fill]), |arena, text| {
            let fill = arena.int(fill);
            text.padded(arena, width, fill, |missing| match call.name {
                "ljust" => 0,
                "rjust" => missing,
                _ => missing / 2 + (missing & width & 1),
            })
        }))
    })
}

fn fill_with_zeros<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let (subject, width, signs) = (receiver(cx, call)?, width(cx, call)?, CharClass::chars("+-"));
        let is_signed = subject.units().first().is_some_and(|&unit| signs.has(unit));
        if !subject.alphabet.is_within(&signs.complement()) {
            cx.split(cx.terms(|arena| subject.text.take(arena, 1).any_in(arena, &signs)), is_signed);
        }
        Some(subject.rewritten(cx, result, &CharClass::chars("0"), |arena, text| {
            let (zero, kept) = (arena.int(b'0'), usize::from(is_signed));
            let text = text.narrowed(arena, kept, None);
            let digits =
                text.skip(arena, kept).padded(arena, width.saturating_sub(kept), zero, |missing| missing);
            let parts = [text.take(arena, kept), digits];
            Text::concat(arena, &parts)
        }))
    })
}

/// Whether a rewrite that puts up to `growth` units in the place of each stays affordable.
fn can_grow(text: &Text, growth: usize) -> bool {
    text.capacity().is_some_and(|capacity| capacity * growth <= MAX_RESULT)
}

fn replace<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    pure(cx, call, |result| {
        let subject = receiver(cx, call)?;
        let old = subject.peer(cx, call.args.first()?)?.bounded(cx)?;
        let new = subject.peer(cx, call.args.get(1)?)?.bounded(cx)?;
        let limit = call.argument(2, "count").map_or(Some(-1), |limit| pinned(cx, &limit, "str.replace"))?;
        if !old.is_symbolic() && !old.alphabet.is_within(&subject.alphabet) {
            return Some(subject.part(cx, result.clone(), subject.text.clone()));
        }
        let subject = subject.bounded(cx)?;
        let is_constant = !old.is_symbolic() && !new.is_symbolic();
        if is_constant
            && old.len == 1
            && limit < 0
            && (new.len == 1 || can_grow(&subject.text, new.len.max(1)))
        {
            return substitute(cx, &subject, result, &[(old.alphabet, new.units())]);
        }
        let keeps_length = old.text.len().fixed().is_some_and(|len| new.text.len().fixed() == Some(len));
        if !keeps_length && !can_grow(&subject.text, 1 + new.text.len().high()?) {
            return replace_by_cases(cx, &subject, result, &old, &new, limit);
        }
        Some(subject.rewritten(cx, result, &new.alphabet, |arena, text| {
            text.replace(arena, &old.text, &new.text, limit.try_into().ok())
        }))
    })
}

/// Splits on the number of occurrences, which keeps the terms small however long the texts are.
fn replace_by_cases<'py>(
    cx: Cx<'py>,
    subject: &Operand<'py>,
    result: &Obj<'py>,
    old: &Operand<'py>,
    new: &Operand<'py>,
    limit: i64,
) -> Option<Obj<'py>> {
    cx.split(cx.terms(|arena| old.text.len().exceeds(arena, 0)), old.len > 0);
    let count = subject.object.call_method1("split", (&old.object, limit)).ok()?.len().ok()?;
    let separator = Separator::Text(&old.text);
    let parts = splitting::decided(cx, count, |arena, count| {
        subject.text.split(arena, separator, Side::Start, limit.try_into().ok(), count)
    })?;
    Some(subject.rewritten(cx, result, &new.alphabet, |arena, _| new.text.join(arena, &parts)))
}

/// Tags the result of replacing the units in each class, in a bounded subject, by constant units.
pub(super) fn substitute<'py>(
    cx: Cx<'py>,
    subject: &Operand<'py>,
    result: &Obj<'py>,
    table: &[(CharClass, Vec<u32>)],
) -> Option<Obj<'py>> {
    let replaced = table.iter().fold(CharClass::default(), |all, (class, _)| all.union(class));
    let mut subject = subject.clone();
    let keeps_length = table.iter().all(|(_, units)| units.len() == 1);
    if !keeps_length && !can_grow(&subject.text, table.iter().map(|(_, units)| units.len()).max()?.max(1)) {
        let is_unchanged = subject.split_on(cx, &replaced.complement());
        return is_unchanged.then(|| subject.part(cx, result.clone(), subject.text.clone()));
    }
    subject.alphabet = subject.alphabet.intersection(&replaced.complement());
    let added = CharClass::of(table.iter().flat_map(|(_, units)| units.iter().copied()));
    Some(subject.rewritten(cx, result, &added, |arena, text| text.translate(arena, table)))
}

fn translate<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let Some(subject) = call.receiver.as_ref().filter(|subject| is_tagged(cx, subject)) else {
        return Ok(None);
    };
    let changes = if subject.is_instance_of::<PyString>() {
        mapped_characters(cx, call)
    } else {
        mapped_bytes(cx, call)
    };
    let Some(changes) = changes else { return Ok(None) };
    let result = call.run()?;
    let mut sources: BTreeMap<Vec<u32>, Vec<u32>> = BTreeMap::new();
    for (unit, replacement) in changes.into_iter().filter(|(unit, replacement)| *replacement != [*unit]) {
        sources.entry(replacement).or_default().push(unit);
    }
    let table: Vec<_> =
        sources.into_iter().map(|(replacement, units)| (CharClass::of(units), replacement)).collect();
    let subject = Operand::read(cx, subject).and_then(|subject| subject.bounded(cx));
    Ok(subject.and_then(|subject| substitute(cx, &subject, &result, &table)))
}

fn mapped_characters<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<Vec<(u32, Vec<u32>)>> {
    let table = call.args.first()?.cast_exact::<PyDict>().ok()?;
    if table.len() > MAX_TABLE || cx.holds_symbolic(table) {
        return None;
    }
    let point = |object: &Obj<'py>| {
        u32::try_from(small_int(object)?).ok().filter(|&point| point <= u32::from(char::MAX))
    };
    let change = |(key, value): (Obj<'py>, Obj<'py>)| {
        let is_listed = value.is_none() || value.is_instance_of::<PyString>();
        Some((point(&key)?, if is_listed { units(&value) } else { vec![point(&value)?] }))
    };
    table.iter().map(change).collect()
}

fn mapped_bytes<'py>(cx: Cx<'py>, call: &Call<'py>) -> Option<Vec<(u32, Vec<u32>)>> {
    let given = [call.args.first().cloned(), call.argument(1, "delete")];
    if given.iter().flatten().any(|given| is_tagged(cx, given) || !super::operand::is_plain(given)) {
        return None;
    }
    let [table, deleted] = given.map(|given| given.as_ref().map(units).unwrap_or_default());
    let change = |byte: u32| {
        let mapped = table.get(byte as usize).copied().unwrap_or(byte);
        (byte, if deleted.contains(&byte) { Vec::new() } else { vec![mapped] })
    };
    Some((0..256).map(change).collect())
}
