//! Models of the JDK.
//!
//! A model is asked about a call that has ended, and only if something symbolic went into it. It records what decided the
//! call's course, updates the state of the objects involved, and gives the shadow of the result: `Shadow::None` if that
//! is concrete or there is none. If it gives `None` instead, the call is not its business, and if that goes for all
//! models the call is a loss.

pub(crate) mod language;
pub(crate) mod library;
pub(crate) mod text;

use pathcomb_jvm_class::Member;

use crate::{Call, Contents, Machine, Shadow, Value};

pub(crate) fn apply(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    language::apply(machine, call)
        .or_else(|| text::apply(machine, call))
        .or_else(|| library::apply(machine, call))
}

/// Lets models give shadows to the arguments of a method that a call, which is still under way, calls back.
pub(crate) fn lend(machine: &mut Machine, call: &Call, callback: &Member, arguments: &mut [Value]) {
    library::lend(machine, call, callback, arguments);
}

pub(crate) fn is_involved(machine: &Machine, call: &Call) -> bool {
    let answers = call.callbacks.iter().filter_map(|callback| callback.ending.value());
    call.arguments.iter().chain(answers).any(|value| machine.involves_inputs(value))
        || language::reads_fields(call)
        || language::reads_message(&call.method)
}

/// Forgets what a call without a model may have changed.
pub(crate) fn give_up(machine: &mut Machine, call: &Call, is_loss: bool) {
    if is_loss {
        machine.lose(&call.method.label());
    }
    for (argument, before) in call.arguments.iter().zip(&call.before) {
        if let Some(id) =
            argument.object().filter(|&id| *before == Contents::Unknown || machine.contents(id) != before)
        {
            machine.clear_state(id);
        }
    }
}
