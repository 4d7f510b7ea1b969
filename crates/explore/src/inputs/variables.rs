//! A case as values of variables, and back.

use num_traits::ToPrimitive;
use pathcomb_model::{Case, Path, Shape, Value};
use pathcomb_term::{Assignment, Const, Var};

use super::{Builder, LOOSE, Layout, Position, Space};
use crate::types::Typing;

/// Longer collections and texts make unreadable tests, so a path that needs one is left unexplored.
const MAX_ITEMS: usize = 1_100;
const MAX_UNITS: usize = 10_000;

/// One option at a position. Its index among the [`picks`] is the value of the position's choice variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Omitted,
    Bool(bool),
    Alternative(u32),
    Alias(Path),
    /// Any value of the shape, for shapes whose values differ only in variables or in guessed types.
    Given,
}

/// The options at a position and the one that is taken, if the solver has a say there.
pub(crate) fn picks(space: &Space, case: &Case, layout: &Layout, index: usize) -> Option<(Vec<Pick>, usize)> {
    let position = &layout.positions[index];
    let value = layout.value(case, index);
    if position.is_receiver(space) || matches!(value, Value::Object(..) | Value::Choice(LOOSE, _)) {
        return None;
    }
    let mut options: Vec<Pick> = position.is_optional(space).then_some(Pick::Omitted).into_iter().collect();
    let shape = space.shape(position.shape);
    match shape {
        Shape::Bool => options.extend([false, true].map(Pick::Bool)),
        Shape::Choice(_) | Shape::Object(_) => {
            options.extend((0..space.alternatives(position.shape) as u32).map(Pick::Alternative));
        }
        _ => options.push(Pick::Given),
    }
    if matches!(shape, Shape::Object(_)) && !position.in_collection {
        options.extend(layout.referents(space, case, index).into_iter().map(Pick::Alias));
    }
    let taken = match value {
        Value::Omitted => Pick::Omitted,
        Value::Bool(flag) => Pick::Bool(*flag),
        Value::Alias(path) => Pick::Alias(*path),
        Value::Choice(index, _) if !matches!(shape, Shape::Unknown(_)) => Pick::Alternative(*index),
        _ => Pick::Given,
    };
    let taken = options.iter().position(|&option| option == taken)?;
    (options.len() > 1).then_some((options, taken))
}

/// The value that the case gives each of its variables.
pub(crate) fn assignment(space: &Space, case: &Case) -> Assignment {
    let layout = Layout::of(space, case);
    let alphabet = space.program.traits.alphabet;
    let mut values = Assignment::default();
    for (index, position) in layout.positions.iter().enumerate() {
        let path = position.path;
        if let Some((_, taken)) = picks(space, case, &layout, index) {
            values.insert(path.choice(), Const::int(taken));
        }
        let length = match layout.value(case, index) {
            Value::Int(number) => {
                values.insert(space.number_at(path, position.shape), Const::Int(number.clone()));
                continue;
            }
            Value::Float(bits) => {
                values.insert(path.float(), Const::float64(f64::from_bits(*bits)));
                continue;
            }
            Value::Text(_, units) => {
                values.extend(
                    units.iter().enumerate().map(|(at, &unit)| (path.unit(at, alphabet), Const::int(unit))),
                );
                units.len()
            }
            Value::Bytes(_, bytes) => {
                values.extend(bytes.iter().enumerate().map(|(at, &byte)| (path.byte(at), Const::int(byte))));
                bytes.len()
            }
            Value::Collection(_, items) => items.len(),
            Value::Map(_, entries) => entries.len(),
            _ => continue,
        };
        values.insert(path.length(), Const::int(length));
    }
    values
}

/// The case with the solver's changes, unless they make it too large.
pub(crate) fn apply(space: &Space, case: &Case, changes: &Assignment) -> Option<Case> {
    let mut case = case.clone();
    let mut layout = Layout::of(space, &case);
    let mut builder = Builder::new(space, Typing::of(space, &case, &layout));
    let mut index = 0;
    while index < layout.len() {
        let position = layout.positions[index];
        let mut is_restructured = false;
        if let Some(wanted) = count(changes, position.path.choice())
            && let Some((options, taken)) = picks(space, &case, &layout, index)
            && wanted.min(options.len() - 1) != taken
        {
            *layout.value_mut(&mut case, index) = match options[wanted.min(options.len() - 1)] {
                Pick::Omitted => Value::Omitted,
                Pick::Bool(flag) => Value::Bool(flag),
                Pick::Alternative(index) => builder.alternative(position.shape, index),
                Pick::Alias(path) => Value::Alias(path),
                Pick::Given => builder.value(position.shape),
            };
            is_restructured = true;
        }
        let value = layout.value_mut(&mut case, index);
        match (&mut *value, count(changes, position.path.length())) {
            (Value::Collection(_, items), Some(length)) if position.is_stream() && length <= MAX_ITEMS => {
                items.resize(length, space.plain_item(position.shape)?);
                is_restructured = true;
            }
            (Value::Collection(..) | Value::Map(..), Some(length)) => {
                if length > MAX_ITEMS {
                    return None;
                }
                *value = builder.resized(std::mem::replace(value, Value::Omitted), position.shape, length);
                is_restructured = true;
            }
            (_, Some(length)) if length > MAX_UNITS => return None,
            (leaf, length) => apply_to_leaf(space, leaf, &position, length, changes),
        }
        if is_restructured {
            layout = Layout::of(space, &case);
        }
        index += 1;
    }
    space.mend_aliases(&mut case);
    Some(case)
}

fn apply_to_leaf(
    space: &Space,
    leaf: &mut Value,
    position: &Position,
    length: Option<usize>,
    changes: &Assignment,
) {
    let (path, alphabet) = (position.path, space.program.traits.alphabet);
    match leaf {
        Value::Int(number) => {
            if let Some(changed) = changes.get(&space.number_at(path, position.shape)).and_then(Const::as_int)
            {
                number.clone_from(changed);
            }
        }
        Value::Float(bits) => {
            *bits = changes.get(&path.float()).and_then(Const::as_f64).map_or(*bits, f64::to_bits)
        }
        Value::Text(_, units) => {
            units.resize(length.unwrap_or(units.len()), alphabet.simplest());
            for (at, unit) in units.iter_mut().enumerate() {
                *unit =
                    count(changes, path.unit(at, alphabet)).and_then(|unit| unit.to_u32()).unwrap_or(*unit);
            }
        }
        Value::Bytes(_, bytes) => {
            bytes.resize(length.unwrap_or(bytes.len()), 0);
            for (at, byte) in bytes.iter_mut().enumerate() {
                *byte = count(changes, path.byte(at)).and_then(|byte| byte.to_u8()).unwrap_or(*byte);
            }
        }
        _ => {}
    }
}

fn count(changes: &Assignment, var: Var) -> Option<usize> {
    Some(changes.get(&var)?.as_int()?.to_usize().unwrap_or(usize::MAX))
}
