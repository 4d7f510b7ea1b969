//! What the JDK makes of the answers of the user's code.

use pathcomb_jvm_class::{Member, Order};

use super::ordering::decide_order;
use crate::{Call, Callback, Concrete, Contents, Ending, Machine, ObjectId, Value, models};

/// A field that no class has, for what an object's `hashCode` gave last.
const HASH: &str = "<hash>";

/// Whether the call may ask a comparator or `compareTo`.
pub(super) fn is_ordering(call: &Call) -> bool {
    matches!(&*call.method.name, "sort" | "parallelSort" | "min" | "max" | "binarySearch" | "compare")
        || ["Tree", "Priority", "SkipList"].iter().any(|part| call.class.contains(part))
}

pub(super) fn is_comparison(call: &Call, method: &Member, arity: usize) -> bool {
    arity == 2 && method.descriptor.ends_with(")I") && is_ordering(call)
}

/// Whether a container asks it of its keys, as opposed to a function that the call was given.
pub(super) fn is_about_keys(call: &Call, method: &Member, arity: usize) -> bool {
    matches!(&*method.name, "hashCode" | "equals") || is_comparison(call, method, arity)
}

/// Puts on the path what the JDK has seen in the latest answer. That decides which callback comes next, so it is due
/// before each, and at the end.
pub(super) fn settle(machine: &mut Machine, call: &Call) -> Option<()> {
    let (last, earlier) = call.callbacks.split_last()?;
    let answer = last.ending.value()?;
    if last.method.descriptor.ends_with(")Z") {
        machine.decide(answer);
    } else if is_comparison(call, &last.method, last.arguments.len()) {
        decide_order(machine, answer, &Value::int(0));
    } else if &*last.method.name == "hashCode" && call.class.contains("Hash") {
        compare_hashes(machine, call, last.arguments.first()?.object()?, answer);
    } else if last.arguments.len() == 1 && is_ordering(call) {
        // `Comparator.comparing` takes the keys of two items in turn.
        let keys = earlier.iter().rev().take_while(|it| it.method == last.method).count();
        let other = earlier.last().filter(|_| keys % 2 == 1)?.ending.value()?;
        decide_order(machine, other, answer);
    }
    Some(())
}

/// A hash table calls `equals` only for the keys that have the same hash.
fn compare_hashes(machine: &mut Machine, call: &Call, key: ObjectId, hash: &Value) {
    machine.write_field(key, &HASH.into(), hash.clone());
    let mut stored: Vec<ObjectId> = match call.before.first() {
        Some(Contents::Items(items)) => items.iter().filter_map(|item| item.object()).collect(),
        Some(Contents::Entries(entries)) => entries.iter().filter_map(|entry| entry.0.object()).collect(),
        _ => return,
    };
    stored.sort_unstable();
    for other in stored.into_iter().filter(|&other| other != key) {
        let known = machine.field(other, HASH).cloned();
        if let Some(collides) = known.and_then(|known| machine.order(Order::Equal, hash, &known, 0)) {
            machine.branch(collides);
        }
    }
}

/// Whether the user's `equals`, or a comparison if that counts, has said that two objects are the same.
pub(super) fn has_equated(call: &Call, a: &Value, b: &Value, counts_comparisons: bool) -> bool {
    call.callbacks.iter().any(|Callback { method, arguments, ending }| {
        let [first, second] = &arguments[..] else { return false };
        let asked = (first.concrete, second.concrete);
        let same = match &*method.name {
            "equals" => 1,
            _ if counts_comparisons && is_comparison(call, method, 2) => 0,
            _ => return false,
        };
        (asked == (a.concrete, b.concrete) || asked == (b.concrete, a.concrete))
            && ending.value().is_some_and(|answer| answer.concrete == Concrete::Int(same))
    })
}

/// What the call's last argument, a function, gave for some arguments. The real answer is known.
pub(super) fn answer(machine: &mut Machine, call: &Call, arguments: &[Value], actual: Concrete) -> Value {
    let mut answers =
        call.callbacks.iter().rev().filter(|it| !is_about_keys(call, &it.method, it.arguments.len()));
    let given = answers.find_map(|it| {
        it.ending.value().filter(|it| machine.unboxed(it.concrete) == machine.unboxed(actual))
    });
    if let Some(given) = given {
        return machine.carry(actual, given);
    } else if !arguments.iter().any(|it| machine.involves_inputs(it)) {
        return machine.value(actual);
    }
    let referred =
        call.arguments.last().and_then(Value::object).and_then(|id| machine.object(id).referred.clone());
    referred.and_then(|method| replay(machine, method, arguments, actual)).unwrap_or_else(|| {
        machine.lose(&call.method.label());
        machine.value(actual)
    })
}

/// Asks the models about a call that the JDK has made of itself.
pub(super) fn replay(
    machine: &mut Machine,
    method: Member,
    arguments: &[Value],
    actual: Concrete,
) -> Option<Value> {
    let contents = |it: &Value| it.object().map_or(Contents::Unknown, |id| machine.contents(id).clone());
    let call = Call {
        class: method.class.clone(),
        method,
        arguments: arguments.to_vec(),
        before: arguments.iter().map(contents).collect(),
        constants: Vec::new(),
        callbacks: Vec::new(),
        ending: Ending::Returned(Some(actual.into())),
    };
    let shadow = models::apply(machine, &call)?;
    Some(machine.checked(actual, shadow, || call.method.label()))
}
