//! What works on the frames themselves: variadic arguments, `setjmp`, and the stack of variable-length arrays.

use pathcomb_c_code::{Architecture, Instruction};
use pathcomb_model::FindingKind;

use super::Model;
use crate::calls::Invocation;
use crate::machine::Ending;
use crate::record::Shadow;
use crate::{Flow, Machine, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "llvm.va_start" => start_list,
        "llvm.va_end" | "llvm.donothing" | "llvm.prefetch" => |_, _| Ok(Val::ZERO),
        "llvm.va_copy" => |machine, call| {
            let (to, from) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
            let size = if machine.code.architecture == Architecture::X86_64 { 24 } else { 32 };
            machine.copy(to, from, Val::new(size)).map(|()| Val::ZERO)
        },
        "llvm.stacksave" => {
            |machine, _| Ok(Val::new(machine.frames.last().map_or(0, |frame| frame.dynamic.len() as u64)))
        }
        "llvm.stackrestore" => |machine, call| {
            let kept = machine.argument(call, 0)?;
            machine.release_stack(kept.bits as usize);
            Ok(Val::ZERO)
        },
        "alloca" | "__builtin_alloca" => |machine, call| {
            let size = machine.size_argument(call, 0)?;
            machine.allocate_on_stack(size)
        },
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => set_jump,
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => long_jump,
        "llvm.trap" | "llvm.debugtrap" => {
            |machine, _| Err(machine.fail(FindingKind::Crash, "traps".to_owned()))
        }
        _ => return None,
    })
}

/// Where in a `va_list` the pointer to the next argument on the stack is.
fn cursor_offset(machine: &Machine) -> i64 {
    if machine.code.architecture == Architecture::X86_64 { 8 } else { 0 }
}

/// Says that the registers are used up, so that the code that clang made for `va_arg` takes all from the stack.
fn start_list(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let list = machine.argument(call, 0)?;
    match machine.code.architecture {
        Architecture::X86_64 => {
            machine.write_bytes(list, &[48u32, 304, 0, 0, 0, 0].map(u32::to_le_bytes).concat())?
        }
        Architecture::AArch64 => machine.write_bytes(list, &[0; 32])?,
    }
    let area = machine.frames.last().map_or(Val::ZERO, |frame| frame.extra_arguments);
    let cursor = machine.add(list, cursor_offset(machine))?;
    machine.store(cursor, 8, area).map(|()| Val::ZERO)
}

/// The arguments that a format asks for, one after another.
pub(crate) enum Variadic {
    /// Those of the call, from this index on.
    Given(usize),
    /// The address of a `va_list`.
    List(Val),
}

impl Variadic {
    /// What follows the format at an index. The functions whose names start with `v` have a `va_list` there.
    pub fn after(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Variadic> {
        if !call.name.starts_with('v') {
            return Ok(Variadic::Given(index + 1));
        }
        machine.argument(call, index + 1).map(Variadic::List)
    }

    /// The next argument, at `width` bits. One that `has_say` may steer what follows; see
    /// [`Machine::ignore_argument`] for the others.
    pub fn next(
        &mut self,
        machine: &mut Machine,
        call: &Invocation<'_>,
        width: u8,
        has_say: bool,
    ) -> Flow<Val> {
        match self {
            Variadic::Given(index) => {
                *index += 1;
                let take = if has_say { Machine::argument } else { Machine::ignore_argument };
                let value = take(machine, call, *index - 1)?;
                Ok(machine.fit(value, width))
            }
            Variadic::List(list) => {
                let cursor = machine.add(*list, cursor_offset(machine))?;
                let (next, room) = (machine.load(cursor, 8)?, if width > 64 { 16 } else { 8 });
                let next = machine.settle_pointer(next)?;
                let start = machine.add(next, (next.bits.next_multiple_of(room) - next.bits) as i64)?;
                let (value, after) =
                    (machine.load(start, width.div_ceil(8))?, machine.add(start, room as i64)?);
                machine.require_defined(value)?;
                machine.store(cursor, 8, after).map(|()| value)
            }
        }
    }
}

fn set_jump(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let buffer = machine.argument(call, 0)?;
    let Some(frame) = machine.frames.last() else { return Ok(Val::ZERO) };
    let place = [machine.frames.len() as u64, frame.context, frame.pc.into(), frame.dynamic.len() as u64];
    machine.write_bytes(buffer, &place.map(u64::to_le_bytes).concat()).map(|()| Val::ZERO)
}

fn long_jump(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, value) = (machine.argument(call, 0)?, machine.argument(call, 1)?);
    let mut place = [0; 4];
    for (index, part) in place.iter_mut().enumerate() {
        let address = machine.add(buffer, 8 * index as i64)?;
        let value = machine.load(address, 8)?;
        machine.require_defined(value)?;
        *part = machine.concretise(value, "longjmp") as u64;
    }
    let ([depth, context, pc, kept], code) = (place, machine.code.clone());
    let frame = (depth as usize).checked_sub(1).and_then(|index| machine.frames.get(index));
    let target = frame.filter(|frame| frame.context == context).and_then(|frame| {
        let body = code.function(frame.function).body.as_ref()?;
        let Instruction::Call(index) = body.instructions.get(pc as usize)? else { return None };
        Some((frame.base, &body.calls[*index as usize]))
    });
    let Some((base, set)) = target else {
        return Err(
            machine.fail(FindingKind::Crash, "jumps to a `setjmp` whose function is not running".to_owned())
        );
    };
    let value = if machine.is_nonzero(value, 32) { machine.fit(value, 32) } else { Val::new(1) };
    while machine.frames.len() > depth as usize
        && let Some(body) =
            machine.frames.last().and_then(|frame| code.function(frame.function).body.as_ref())
    {
        machine.pop_frame(body);
    }
    machine.release_stack(kept as usize);
    if set.result_count > 0 {
        machine.assign((base + set.result) as usize, value, Shadow::FIXED);
    }
    if let Some(frame) = machine.frames.last_mut() {
        frame.pc = pc as u32 + 1;
    }
    Err(machine.halt(Ending::Jump))
}
