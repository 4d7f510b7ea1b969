//! `java.util.Objects`.

use pathcomb_jvm_class::{Member, Operator, Primitive};
use pathcomb_model::FindingKind;
use pathcomb_term::Term;

use super::{CONCRETE, arrays, boxes, callbacks, check_ascending, check_index, hand_back, ordering};
use crate::{Call, Concrete, Machine, Shadow, Value};

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    match (&*call.method.name, &call.arguments[..]) {
        ("isNull" | "nonNull", _) => CONCRETE,
        ("equals", [a, b]) => match ordering::equal(machine, a, b) {
            Some(equal) => Some(machine.truth(equal)),
            None => (!call.callbacks.is_empty() || !machine.involves_inputs(a)).then_some(Shadow::None),
        },
        ("compare", [a, b, _]) if call.callbacks.is_empty() => {
            ordering::decide_order(machine, a, b).and(CONCRETE)
        }
        ("compare", _) => CONCRETE,
        ("hashCode", [value]) => Some(hash(machine, call, value)?.shadow),
        ("hash", _) => {
            let items = arrays::items(machine, call, 0)?;
            combined_hash(machine, call, &items, None)
        }
        ("requireNonNullElse", [value, other]) => {
            hand_back(machine, call, if value.is_null() { other } else { value })
        }
        ("requireNonNullElseGet", [value, _]) if !value.is_null() => hand_back(machine, call, value),
        ("requireNonNullElseGet", _) => {
            Some(callbacks::answer(machine, call, &[], call.result()?.concrete).shadow)
        }
        (name @ ("checkIndex" | "checkFromToIndex" | "checkFromIndexSize"), arguments) => {
            let terms: Vec<Term> = arguments.iter().map(|it| machine.int(it)).collect::<Option<_>>()?;
            let zero = machine.arena.int(0);
            match terms[..] {
                [index, length] => check_index(machine, index, length),
                [from, second, length] => {
                    let to =
                        if name == "checkFromToIndex" { second } else { machine.arena.add(from, second) };
                    check_ascending(machine, FindingKind::OutOfBounds, &[zero, from, to, length])
                }
                _ => return None,
            };
            hand_back(machine, call, &arguments[0])
        }
        _ => None,
    }
}

/// What `hashCode` gave for an object during the call.
fn hash(machine: &mut Machine, call: &Call, value: &Value) -> Option<Value> {
    let Some(id) = value.object() else { return Some(Value::int(0)) };
    if let Some(primitive) = Primitive::from_box(machine.class(id)) {
        return boxes::hash(machine, value, primitive);
    } else if machine.class(id) == "java/lang/String" {
        let mix = |hash: i32, &unit: &u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        let actual = Concrete::Int(machine.units(value)?.iter().fold(0, mix));
        let method = Member::new("java/lang/String", "hashCode", "()I");
        return match value.is_symbolic() {
            true => callbacks::replay(machine, method, std::slice::from_ref(value), actual),
            false => Some(actual.into()),
        };
    }
    let mut asked = call.callbacks.iter().filter(|it| &*it.method.name == "hashCode");
    asked.find(|it| it.arguments.first().and_then(Value::object) == Some(id))?.ending.value().cloned()
}

/// The hash of a list or an array, whose items are of a primitive type or else objects.
pub(super) fn combined_hash(
    machine: &mut Machine,
    call: &Call,
    items: &[Value],
    primitive: Option<Primitive>,
) -> Option<Shadow> {
    let mut sum = Value::int(1);
    for item in items {
        let hash = match primitive {
            Some(primitive) => boxes::hash(machine, item, primitive)?,
            None => hash(machine, call, item)?,
        };
        let scaled = machine.binary(Operator::Mul, &sum, &Value::int(31))?;
        sum = machine.binary(Operator::Add, &scaled, &hash)?;
    }
    Some(sum.shadow)
}
