//! The functions by which a harness for KLEE or for a verifier asks for inputs, and states what it assumes.

use pathcomb_model::FindingKind;
use pathcomb_term::Domain;

use super::operands::{remark, store_at};
use super::{Model, sizes};
use crate::calls::Invocation;
use crate::sources::{NONDETERMINISTIC, nondeterministic};
use crate::{Flow, Machine, Sign, Source, Val, Word};

/// An object with more bytes is not made symbolic.
const MAX_MARKED: u64 = 1 << 20;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "klee_make_symbolic" => make_symbolic,
        "klee_int" => |machine, call| any(machine, call, Source::Numbers(Domain::Signed32)),
        "klee_range" => in_range,
        "klee_assume" | "__VERIFIER_assume" | "__CPROVER_assume" | "assume" | "llvm.assume" => {
            |machine, call| match holds(machine, call)? {
                true => Ok(Val::ZERO),
                false => Err(machine.reject()),
            }
        }
        "klee_assert" | "__VERIFIER_assert" | "assert" => |machine, call| match holds(machine, call)? {
            true => Ok(Val::ZERO),
            false => Err(machine.fail(FindingKind::Assertion, "the assertion fails".to_owned())),
        },
        "klee_silent_exit" => |machine, _| Err(machine.reject()),
        "klee_abort" => |machine, _| Err(machine.fail(FindingKind::Crash, "aborts".to_owned())),
        "klee_report_error" => |machine, call| {
            let message = format!("reports the error `{}`", remark(machine, call, 2));
            Err(machine.fail(FindingKind::Assertion, message))
        },
        "klee_is_symbolic"
        | "klee_prefer_cex"
        | "klee_print_expr"
        | "klee_warning"
        | "klee_warning_once"
        | "klee_stack_trace"
        | "__VERIFIER_atomic_begin"
        | "__VERIFIER_atomic_end" => |_, _| Ok(Val::ZERO),
        _ if is_error(name) => {
            |machine, call| Err(machine.fail(FindingKind::Assertion, format!("calls `{}`", call.name)))
        }
        _ if source_of(name).is_some() => {
            |machine, call| source_of(call.name).map_or(Ok(Val::ZERO), |source| any(machine, call, source))
        }
        _ => return None,
    })
}

/// Whether it is a fault to call this function, whatever its body does.
pub(super) fn is_error(name: &str) -> bool {
    matches!(name, "__VERIFIER_error" | "reach_error")
}

fn source_of(name: &str) -> Option<Source> {
    nondeterministic(name.strip_prefix(NONDETERMINISTIC)?)
}

fn holds(machine: &mut Machine, call: &Invocation<'_>) -> Flow<bool> {
    let condition = machine.argument(call, 0)?;
    Ok(machine.is_nonzero(condition, call.arguments[0].width))
}

/// The next item of a source, as the call's result.
fn any(machine: &mut Machine, call: &Invocation<'_>, source: Source) -> Flow<Val> {
    let value = match (source, call.result) {
        (_, None) => Val::ZERO,
        (Source::Floats, Some((_, Some(kind)))) => machine.next_float(kind)?,
        (Source::Numbers(domain), Some((width, None))) => {
            let (low, high) = domain.range();
            let own_width = (high.unwrap_or(0) - low.unwrap_or(0)).ilog2() as u8 + 1;
            let value = machine.next_word(source, domain, own_width.max(width))?;
            machine.fit(value, width)
        }
        _ => return Err(machine.unsupported(&format!("`{}` is declared with another type", call.name))),
    };
    machine.note_result(call.name, value);
    Ok(value)
}

/// What runs in place of one of [`Settings::input_functions`](crate::Settings).
pub(super) fn input_function(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let source = match call.result {
        Some((_, Some(_))) => Source::Floats,
        Some((33.., None)) => Source::Numbers(Domain::Signed64),
        _ => Source::Numbers(Domain::Signed32),
    };
    any(machine, call, source)
}

/// From the first argument up to, but without, the second. Any other input stands for the first.
fn in_range(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (start, end) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let drawn = machine.next_word(Source::Numbers(Domain::Signed32), Domain::Signed32, 32)?;
    let [start, end, drawn] = [start, end, drawn].map(|value| machine.term(value, 32, Sign::Signed));
    let is_empty = machine.arena().le(end, start);
    if machine.branch(is_empty) {
        return Err(machine.reject());
    }
    let arena = machine.arena();
    let (is_above, is_below) = (arena.le(start, drawn), arena.lt(drawn, end));
    let is_within = arena.and(is_above, is_below);
    let number = arena.ite(is_within, drawn, start);
    let value = machine.lift(Word::exact(number, 32, Sign::Signed));
    machine.note_result(call.name, value);
    Ok(value)
}

/// An object with the size of an integer is one, and any other has bytes.
fn make_symbolic(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (object, size) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
    machine.require_room(object, size, 1, true)?;
    let (object, size) = (machine.settle_pointer(object)?, sizes::settle(machine, size));
    let (domain, part) = match size {
        2 => (Domain::Signed16, 2),
        4 => (Domain::Signed32, 4),
        8 => (Domain::Signed64, 8),
        ..=MAX_MARKED => (Domain::Byte, 1),
        _ => return Err(machine.unsupported("so large a symbolic object")),
    };
    let mut bytes = Vec::new();
    for offset in (0..size as i64).step_by(part.into()) {
        let value = machine.next_word(Source::Numbers(domain), domain, 8 * part)?;
        bytes.extend(&value.bits.to_le_bytes()[..part.into()]);
        store_at(machine, object, offset, part, value)?;
    }
    if machine.transcribes() {
        let name = remark(machine, call, 2);
        machine.transcribe(|transcript| transcript.marked.push((name, bytes)));
    }
    Ok(Val::ZERO)
}
