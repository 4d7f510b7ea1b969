//! What the shrinker tries in place of a value, the boldest first.

use num_traits::{Signed, Zero};
use pathcomb_model::{Case, Shape, Value};
use pathcomb_term::BigInt;

use crate::inputs::{Builder, LOOSE, Layout, Space, size};
use crate::types::Typing;

/// Values with fewer parts.
pub(super) fn shorter(space: &Space, case: &Case, layout: &Layout, index: usize) -> Vec<Value> {
    let (position, value) = (&layout.positions[index], layout.value(case, index));
    let builder = || Builder::new(space, Typing::of(space, case, layout));
    let mut found: Vec<Value> = position.is_optional(space).then_some(Value::Omitted).into_iter().collect();
    if let Some(stream) =
        position.parent.map(|parent| &layout.positions[parent]).filter(|parent| parent.is_stream())
    {
        found.extend(space.plain_item(stream.shape));
    }
    if let (true, Value::Collection(ty, items)) = (position.is_stream(), value) {
        // Past its end a stream gives the plainest items anyway.
        let plain = space.plain_item(position.shape);
        let end = items.iter().rposition(|item| Some(item) != plain.as_ref()).map_or(0, |last| last + 1);
        found.push(Value::Collection(*ty, items[..end].to_vec()));
    }
    match value {
        Value::Text(ty, units) => found.extend(cuts(units).map(|units| Value::Text(*ty, units))),
        Value::Bytes(ty, bytes) => found.extend(cuts(bytes).map(|bytes| Value::Bytes(*ty, bytes))),
        Value::Collection(ty, items) => found.extend(cuts(items).map(|items| Value::Collection(*ty, items))),
        Value::Map(ty, entries) => found.extend(cuts(entries).map(|entries| Value::Map(*ty, entries))),
        Value::Choice(LOOSE, _) => found.push(Builder::new(space, Typing::default()).value(position.shape)),
        Value::Choice(taken, _) => {
            let best = space.slot_of(position.shape).map(|slot| space.slots[slot.index()].best());
            let others = (0..space.alternatives(position.shape).min(8) as u32)
                .filter(|&other| best.is_none_or(|best| other == best));
            // Among values of equal size only an earlier alternative is progress.
            found.extend(others.map(|other| builder().alternative(position.shape, other)).filter(|other| {
                matches!(other, Value::Choice(other, _) if other < taken)
                    || size(space, &layout.with(case, index, other.clone())) < size(space, case)
            }));
            let is_like =
                |&inner: &usize| space.shape(layout.positions[inner].shape) == space.shape(position.shape);
            found.extend(
                (index + 2..position.end)
                    .filter(is_like)
                    .take(4)
                    .map(|inner| layout.value(case, inner).clone()),
            );
        }
        Value::Alias(_) if !position.is_receiver(space) => found.push(builder().value(position.shape)),
        _ => {}
    }
    found
}

/// Leaves that read better.
pub(super) fn simpler(space: &Space, case: &Case, layout: &Layout, index: usize) -> Vec<Value> {
    match layout.value(case, index) {
        Value::Bool(true) => vec![Value::Bool(false)],
        Value::Text(ty, units) if units.is_empty() => {
            ('a'..='c').map(|letter| Value::Text(*ty, vec![letter.into()])).collect()
        }
        Value::Int(number) => {
            let shape = space.shape(layout.positions[index].shape);
            nearer_zero(number).into_iter().filter(|smaller| fits(shape, smaller)).map(Value::Int).collect()
        }
        Value::Float(bits) => {
            let number = f64::from_bits(*bits);
            let rounded = (0..7).filter_map(|digits| format!("{number:.digits$e}").parse().ok());
            let plainer = [0.0, 1.0, 2.0, 0.5, -1.0]
                .into_iter()
                .chain(rounded)
                .take_while(|other: &f64| other.to_bits() != *bits);
            plainer.map(Value::float).collect()
        }
        Value::Text(ty, units) => plainer_units(units, &['a', '0', '1', 'b', 'A'].map(u32::from))
            .map(|units| Value::Text(*ty, units))
            .collect(),
        Value::Bytes(ty, bytes) => {
            let plain: &[u8] = if space.has_textual_bytes() { b"a01bA" } else { &[0] };
            plainer_units(bytes, plain).map(|bytes| Value::Bytes(*ty, bytes)).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn fits(shape: &Shape, number: &BigInt) -> bool {
    let (low, high) = match *shape {
        Shape::Range(low, high) => (Some(low.into()), Some(high.into())),
        Shape::Word(domain) => domain.range(),
        _ => (None, None),
    };
    low.is_none_or(|low| *number >= low.into()) && high.is_none_or(|high| *number <= high.into())
}

/// The items without all, without each half, each quarter, and so on.
fn cuts<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let widths = std::iter::successors(Some(items.len()), |&width| (width > 1).then_some(width / 2))
        .filter(|&width| width > 0);
    let cuts = widths.flat_map(move |width| {
        (0..items.len()).step_by(width).rev().map(move |start| (start, (start + width).min(items.len())))
    });
    cuts.take(96).map(|(start, end)| [&items[..start], &items[end..]].concat())
}

/// The smallest numbers, then ever shorter steps towards zero.
pub(super) fn nearer_zero(number: &BigInt) -> Vec<BigInt> {
    let mut found: Vec<BigInt> =
        [0, 1, 2, 3, -1].map(BigInt::from).into_iter().filter(|small| small.abs() < number.abs()).collect();
    found.extend(number.is_negative().then(|| -number));
    let steps = std::iter::successors(Some(number / 2), |step: &BigInt| Some(step / 2))
        .take_while(|step| !step.is_zero());
    let steps: Vec<BigInt> = steps.collect();
    let stride = steps.len().div_ceil(24).max(1);
    found.extend(
        steps.iter().step_by(stride).map(|step| number - step).filter(|other| other.abs() > BigInt::from(1)),
    );
    found
}

/// The units with all, then each one, replaced by one that comes earlier among the plain ones.
fn plainer_units<'u, T: Copy + PartialEq>(
    units: &'u [T],
    plain: &[T],
) -> impl Iterator<Item = Vec<T>> + use<'u, T> {
    let place = |unit: T| plain.iter().position(|&other| other == unit).unwrap_or(plain.len());
    let all = plain
        .iter()
        .filter(|&&unit| units.iter().all(|&own| place(unit) <= place(own)))
        .map(|&unit| (0..units.len(), unit));
    let each = (0..units.len().min(24))
        .flat_map(|at| plain[..place(units[at]).min(2)].iter().map(move |&unit| (at..at + 1, unit)));
    let edits: Vec<_> = all.chain(each).collect();
    edits.into_iter().map(|(range, unit)| {
        let mut plainer = units.to_vec();
        plainer[range].fill(unit);
        plainer
    })
}
