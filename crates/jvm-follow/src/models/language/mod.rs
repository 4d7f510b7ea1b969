//! What the language itself leaves to the JDK: `Object`, records, switches on patterns, and marked inputs.

mod equality;
mod messages;
mod streams;

use pathcomb_jvm_class::Literal;
use pathcomb_theory::Text;

pub(crate) use self::messages::{formats, reads_message};
pub(crate) use self::streams::Streams;
use crate::{Call, Machine, Shadow};

const RECORD_METHODS: &str = "java/lang/runtime/ObjectMethods";

pub(crate) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    match call.method.key() {
        (_, "getClass", "()Ljava/lang/Class;") | ("java/lang/Object", "<init>", _) => Some(Shadow::None),
        ("java/util/Objects", "requireNonNull", _) => Some(call.arguments[0].shadow.clone()),
        ("java/io/PrintStream" | "java/util/logging/Logger", ..) => Some(Shadow::None),
        (_, "clone", "()Ljava/lang/Object;") if copies_itself(call) => {
            let (original, copy) = (call.object(0)?, call.result()?.object()?);
            machine.copy_array(original, copy);
            let original = machine.object(original);
            let (fields, unread) = (original.fields.clone(), original.unread.clone());
            let copy = machine.object_mut(copy);
            (copy.fields, copy.unread) = (fields, unread);
            Some(Shadow::None)
        }
        (RECORD_METHODS, ..) => record_method(machine, call),
        ("java/lang/runtime/SwitchBootstraps", "typeSwitch", _) => type_switch(machine, call),
        _ => messages::apply(machine, call),
    }
}

fn copies_itself(call: &Call) -> bool {
    matches!(call.method.key(), (class, "clone", _) if class.starts_with('[') || class == "java/lang/Object")
}

/// Whether the JDK reads the fields of the user's object directly.
pub(crate) fn reads_fields(call: &Call) -> bool {
    &*call.method.class == RECORD_METHODS || copies_itself(call)
}

/// The generated `equals`, `hashCode` or `toString` of a record.
fn record_method(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let fields: Vec<&str> = (call.constants.iter())
        .filter_map(
            |constant| if let Literal::Handle(getter) = constant { Some(&*getter.member.name) } else { None },
        )
        .collect();
    let records: Vec<_> = (0..2).filter_map(|argument| call.object(argument)).collect();
    let mut is_symbolic = false;
    for (&record, field) in records.iter().flat_map(|record| fields.iter().map(move |field| (record, field)))
    {
        machine.touch_field(record, field);
        is_symbolic |= machine.field(record, field).is_some_and(|value| machine.involves_inputs(value));
    }
    match records[..] {
        _ if !is_symbolic && call.callbacks.is_empty() => Some(Shadow::None),
        [first, second] if first != second && machine.class(first) == machine.class(second) => {
            let mut conditions = Vec::new();
            let mut is_complete = true;
            for field in fields {
                let (a, b) = (machine.field(first, field)?.clone(), machine.field(second, field)?.clone());
                let asked = call
                    .callbacks
                    .iter()
                    .find(|it| it.arguments.first().is_some_and(|it| it.concrete == a.concrete));
                let condition =
                    machine.equality(&a, &b).or_else(|| machine.condition(asked?.ending.value()?));
                is_complete &= condition.is_some();
                conditions.extend(condition);
            }
            let all = machine.arena.all(&conditions);
            // A component that was never asked, as an earlier one differed, matters only if the rest are equal.
            if is_complete {
                Some(machine.truth(all))
            } else {
                (!machine.branch(all)).then_some(Shadow::None)
            }
        }
        _ if call.arguments.len() == 2 => Some(Shadow::None),
        _ => {
            machine.lose("the hashCode or toString of a record");
            Some(Shadow::None)
        }
    }
}

/// Gives the index of the first label that fits, from a given one on. Classes are decided by the inputs' choices.
fn type_switch(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (subject, first) = (&call.arguments[0], call.arguments.get(1)?.concrete.whole()?);
    let found = call.result()?.concrete.whole()?;
    for label in call.constants.iter().take((found + 1) as usize).skip(first as usize) {
        let is_label = match (label, &subject.shadow) {
            (Literal::Text(units), Shadow::Text(text)) => {
                let label = Text::constant(&mut machine.arena, units.iter().map(|&unit| unit.into()));
                text.equals(&mut machine.arena, &label)
            }
            (Literal::Int(number), Shadow::Word(_)) => {
                let subject = machine.int(subject)?;
                machine.arena.is(subject, *number)
            }
            _ => continue,
        };
        machine.branch(is_label);
    }
    Some(Shadow::None)
}
