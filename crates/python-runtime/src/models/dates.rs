//! The constructors of `datetime`. Their results are concrete, but the search learns which arguments they accept.

use pyo3::prelude::*;

use super::Modelled;
use crate::calls::Call;
use crate::cx::Cx;
use crate::object::small_int;
use crate::registry::Registry;

/// Each field with the values that are valid whatever the others are.
const FIELDS: [(&str, i64, i64); 7] = [
    ("year", 1, 9999),
    ("month", 1, 12),
    ("day", 1, 28),
    ("hour", 0, 23),
    ("minute", 0, 59),
    ("second", 0, 59),
    ("microsecond", 0, 999_999),
];

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    ["date", "datetime", "time"].into_iter().try_for_each(|name| registry.model("_datetime", name, construct))
}

fn construct<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    let fields = if call.name == "time" { &FIELDS[3..] } else { &FIELDS[..] };
    let (mut conditions, mut holds) = (Vec::new(), true);
    for (position, &(name, low, high)) in fields.iter().enumerate() {
        let Some(given) = call.argument(position, name) else { continue };
        if let Some(term) = cx.symbolic_int(&given) {
            conditions.push(cx.terms(|arena| arena.between(term, low, high)));
            holds &= small_int(&given).is_some_and(|value| (low..=high).contains(&value));
        }
    }
    if !conditions.is_empty() {
        cx.split(cx.terms(|arena| arena.all(&conditions)), holds);
    }
    Ok(None)
}
