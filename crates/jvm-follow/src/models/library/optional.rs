//! `Optional` and its kin for primitive types. Whether one is empty is the same throughout a path.

use super::{CONCRETE, callbacks, hand_back, ordering};
use crate::{Call, Contents, Machine, Shadow, Value};

struct Held(Value);

/// What the receiver holds, which is null if it is empty.
pub(super) fn held(machine: &Machine, call: &Call) -> Option<Value> {
    content(machine, call.arguments.first()?)
}

fn content(machine: &Machine, optional: &Value) -> Option<Value> {
    let id = optional.object()?;
    match (machine.state(id), machine.contents(id)) {
        (Some(Held(value)), _) => Some(value.clone()),
        (_, Contents::Parts(parts)) => Some(machine.value(*parts.first()?)),
        _ => None,
    }
}

fn hold(machine: &mut Machine, call: &Call, value: Value) -> Option<Shadow> {
    if value.is_symbolic() {
        machine.set_state(call.result()?.object()?, Held(value));
    }
    CONCRETE
}

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let name = &*call.method.name;
    // Those that give nothing have thrown, or have passed the value on.
    let Some(result) = call.result() else {
        let is_followed = call.has_thrown() || !call.callbacks.is_empty();
        return (is_followed || held(machine, call)?.is_null()).then_some(Shadow::None);
    };
    if matches!(name, "of" | "ofNullable") {
        return hold(machine, call, call.arguments.first()?.clone());
    }
    let value = held(machine, call)?;
    match name {
        "isPresent" | "isEmpty" | "or" => CONCRETE,
        "filter" | "flatMap" if value.is_null() || !call.callbacks.is_empty() => CONCRETE,
        "orElse" if value.is_null() => hand_back(machine, call, call.arguments.get(1)?),
        "orElseGet" if value.is_null() => Some(callbacks::answer(machine, call, &[], result.concrete).shadow),
        "get" | "getAsInt" | "getAsLong" | "getAsDouble" | "orElse" | "orElseGet" | "orElseThrow" => {
            hand_back(machine, call, &value)
        }
        "map" => {
            let actual = content(machine, result)?.concrete;
            let mapped = callbacks::answer(machine, call, &[value], actual);
            hold(machine, call, mapped)
        }
        "equals" => {
            let other = call.arguments.get(1)?;
            if other.object().is_none_or(|id| machine.class(id) != &*call.class) {
                return CONCRETE;
            }
            let other = content(machine, other)?;
            let equal = ordering::equal(machine, &value, &other)?;
            Some(machine.truth(equal))
        }
        _ => None,
    }
}
