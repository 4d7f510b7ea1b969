//! `AtomicInteger`, `AtomicLong`, `AtomicBoolean` and `AtomicReference`, as one thread sees them.

use pathcomb_jvm_class::{Operator, Order, Primitive};

use super::{CONCRETE, callbacks, hand_back, unboxed_arguments};
use crate::{Call, Concrete, Contents, Machine, Shadow, Value};

struct Cell(Value);

/// What the receiver held before the call.
pub(super) fn held(machine: &Machine, call: &Call) -> Option<Value> {
    let Contents::Parts(parts) = call.before.first()? else { return None };
    let (actual, cell) = (*parts.first()?, machine.state::<Cell>(call.object(0)?));
    Some(cell.map_or_else(|| machine.value(actual), |cell| machine.carry(actual, &cell.0)))
}

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (id, name) = (call.object(0)?, &*call.method.name);
    let Contents::Parts(parts) = machine.contents(id) else { return None };
    let after = *parts.first()?;
    if call.has_thrown() {
        return CONCRETE;
    }
    let old = if name == "<init>" { Value::NULL } else { held(machine, call)? };
    let plain = unboxed_arguments(machine, call);
    let one = if call.class.ends_with("Long") { Concrete::Long(1).into() } else { Value::int(1) };
    let new = match (name, &call.arguments[1..]) {
        ("get" | "getPlain" | "getAcquire" | "getOpaque", []) => return hand_back(machine, call, &old),
        (_, []) if name.ends_with("Value") => {
            let wanted =
                Primitive::ALL.into_iter().find(|it| name.strip_suffix("Value") == Some(it.keyword()))?;
            return Some(machine.convert(&old, wanted)?.shadow);
        }
        ("<init>" | "set" | "lazySet" | "setPlain" | "setRelease" | "setOpaque" | "getAndSet", [value]) => {
            value.clone()
        }
        ("addAndGet" | "getAndAdd", [_]) => machine.binary(Operator::Add, &old, &plain[1])?,
        ("incrementAndGet" | "getAndIncrement", []) => machine.binary(Operator::Add, &old, &one)?,
        ("decrementAndGet" | "getAndDecrement", []) => machine.binary(Operator::Sub, &old, &one)?,
        ("updateAndGet" | "getAndUpdate", [_]) => {
            callbacks::answer(machine, call, std::slice::from_ref(&old), after)
        }
        ("accumulateAndGet" | "getAndAccumulate", [value, _]) => {
            callbacks::answer(machine, call, &[old.clone(), value.clone()], after)
        }
        ("compareAndSet", [_, value]) => {
            if old.concrete.whole().is_some() {
                let is_expected = machine.order(Order::Equal, &old, &plain[1], 0)?;
                machine.branch(is_expected);
            }
            if call.result()?.concrete.whole() == Some(1) { value.clone() } else { old.clone() }
        }
        _ => return None,
    };
    let shadow = match name {
        _ if name.starts_with("getAnd") => old.shadow,
        _ if name.ends_with("AndGet") => new.shadow.clone(),
        _ => Shadow::None,
    };
    machine.set_state(id, Cell(new));
    Some(shadow)
}
