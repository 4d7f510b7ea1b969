//! The messages of exceptions.

use pathcomb_jvm_class::Member;

use crate::{Call, Machine, Shadow, Value};

struct Message(Value);

pub(super) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (exception, (class, name, descriptor)) = (call.object(0)?, call.method.key());
    let message = machine.state(exception).map(|Message(text)| text.clone());
    match name {
        "<init>" if ["Exception", "Error", "Throwable"].iter().any(|it| class.ends_with(it)) => {
            if descriptor.starts_with("(Ljava/lang/String;") {
                machine.set_state(exception, Message(call.arguments.get(1)?.clone()));
            }
            Some(Shadow::None)
        }
        _ if reads_message(&call.method) => {
            let result = call.result()?.concrete;
            message.filter(|text| text.concrete == result).map(|text| text.shadow)
        }
        "addSuppressed" | "initCause" | "getCause" | "getStackTrace" | "printStackTrace" => {
            message.map(|_| Shadow::None)
        }
        _ => None,
    }
}

/// Such a call may give a text that depends on inputs, though nothing symbolic is known of its receiver.
pub(crate) fn reads_message(method: &Member) -> bool {
    matches!(method.key(), (_, "getMessage" | "getLocalizedMessage", "()Ljava/lang/String;"))
}

/// Whether the method does nothing but fetch a text or put one together.
pub(crate) fn formats(method: &Member) -> bool {
    match method.key() {
        ("java/lang/invoke/StringConcatFactory", ..) => true,
        ("java/lang/StringBuilder" | "java/lang/StringBuffer", name, _) => {
            matches!(name, "<init>" | "append" | "toString")
        }
        ("java/lang/String", name, _) => matches!(name, "valueOf" | "format" | "formatted" | "concat"),
        (_, name, _) => {
            name == "toString" && pathcomb_jvm_class::is_platform(&method.class) || reads_message(method)
        }
    }
}
