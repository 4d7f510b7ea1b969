//! What runs in place of a function that a rule watches and that nothing defines.

use pathcomb_c_code::Address;

use super::{Model, harness};
use crate::calls::Invocation;
use crate::{Flow, Machine, StandIn, Val};

/// Above those of real files and of sockets.
const FIRST_DESCRIPTOR: u64 = 1000;
const OBJECT_SIZE: u64 = 4096;

pub(super) fn model(stand_in: StandIn) -> Model {
    match stand_in {
        StandIn::Input => |machine, call| {
            fill_arguments(machine, call)?;
            match call.result.is_some() {
                true => harness::input_function(machine, call),
                false => Ok(Val::ZERO),
            }
        },
        StandIn::Descriptor => |machine, call| {
            fill_arguments(machine, call)?;
            let descriptor = Val::new(FIRST_DESCRIPTOR + machine.advance("stand-in descriptors")?);
            machine.note_result(call.name, descriptor);
            Ok(descriptor)
        },
        StandIn::Object => |machine, call| {
            fill_arguments(machine, call)?;
            machine.library_buffer(Val::new(OBJECT_SIZE))
        },
    }
}

/// The real function may give a value to what its arguments point to, so a use of that must be no finding.
fn fill_arguments(machine: &mut Machine, call: &Invocation<'_>) -> Flow<()> {
    for passed in call.arguments.iter().filter(|passed| passed.is_pointer) {
        machine.pin(passed.value, 64, passed.shadow);
        let Some(start) = machine.known(passed.value).map(Address) else { continue };
        machine.pin_object(start.object());
        let room = machine.room_at(start).filter(|(_, term)| term.is_none()).map_or(0, |(room, _)| room);
        for offset in (start.offset() as u64..).take(room.min(OBJECT_SIZE) as usize) {
            let byte = machine.cell(start.object(), offset, 1)?;
            let extra = machine.extras.of(byte);
            if extra.undefined != 0 && extra.defined_if.is_none() {
                machine.put(start.object(), offset, 1, Val::ZERO)?;
            }
        }
    }
    Ok(())
}
