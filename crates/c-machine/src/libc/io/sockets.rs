//! Sockets. Each read receives an input of its own, and each operation may fail.

use super::chunks::{bytes, prefix};
use super::reading::EOF;
use super::state::{Channel, Role};
use crate::calls::Invocation;
use crate::libc::operands::{bytes_of, failure, flags, load_at, optional};
use crate::libc::{Model, sizes};
use crate::{Flow, Machine, Sign, Source, Units, Val};

/// That of a `struct sockaddr_in`.
const ADDRESS_SIZE: u64 = 16;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "socket" => |machine, call| attempt(machine, call.name, open),
        "bind" | "connect" => |machine, call| {
            let (address, size) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
            machine.require_room(address, size, 1, false)?;
            on_socket(machine, call, |machine| attempt(machine, call.name, |_| Ok(Val::ZERO)))
        },
        "listen" => {
            |machine, call| on_socket(machine, call, |machine| attempt(machine, call.name, |_| Ok(Val::ZERO)))
        }
        "accept" | "accept4" => |machine, call| {
            let accept = |machine: &mut Machine| tell_peer(machine, call, 1).and_then(|()| open(machine));
            on_socket(machine, call, |machine| attempt(machine, call.name, accept))
        },
        "send" | "sendto" => |machine, call| {
            let (buffer, count) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
            on_socket(machine, call, |machine| send(machine, call.name, buffer, count))
        },
        "recv" | "recvfrom" => recv,
        "setsockopt" | "shutdown" => |machine, call| {
            if call.name == "setsockopt" {
                let (value, size) = (machine.argument(call, 3)?, machine.size_argument(call, 4)?);
                machine.require_room(value, size, 1, false)?;
            }
            on_socket(machine, call, |machine| {
                machine.note_result(call.name, Val::ZERO);
                Ok(Val::ZERO)
            })
        },
        _ => return None,
    })
}

fn open(machine: &mut Machine) -> Flow<Val> {
    Ok(Val::new(Channel::open(machine, Role::Socket)?.0.into()))
}

fn is_socket(machine: &mut Machine, call: &Invocation<'_>) -> Flow<bool> {
    Ok(Channel::of_descriptor(machine, call, 0)?.role(machine)? == Role::Socket)
}

/// Fails unless the first argument is a socket.
fn on_socket(
    machine: &mut Machine,
    call: &Invocation<'_>,
    act: impl FnOnce(&mut Machine) -> Flow<Val>,
) -> Flow<Val> {
    if is_socket(machine, call)? {
        return act(machine);
    }
    machine.note_result(call.name, EOF);
    failure(machine, libc::ECONNRESET)
}

/// Does something that may fail, and tells the transcript the result.
fn attempt(machine: &mut Machine, name: &str, act: impl FnOnce(&mut Machine) -> Flow<Val>) -> Flow<Val> {
    let result =
        if machine.next_flag(Source::Failures)? { failure(machine, libc::ECONNRESET) } else { act(machine) }?;
    machine.note_result(name, result);
    Ok(result)
}

/// Fills the address at an argument, whose size the next one points to.
fn tell_peer(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<()> {
    let Some(address) = optional(machine, call, index)? else { return Ok(()) };
    let size_at = machine.argument(call, index + 1)?;
    let size = load_at(machine, size_at, 0, 4)?;
    let size = machine.resize(size, 32, 64, Sign::Unsigned);
    let size = sizes::least(machine, size, Val::new(ADDRESS_SIZE));
    machine.fill(address, Val::ZERO, size, 1)
}

pub(super) fn send(machine: &mut Machine, name: &str, buffer: Val, count: Val) -> Flow<Val> {
    machine.require_room(buffer, count, 1, false)?;
    if machine.watch.ending {
        machine.lose("the comparison of what a run sends");
    }
    attempt(machine, name, |_| Ok(count))
}

fn recv(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (buffer, count) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
    if flags(machine, call, 3)? & (libc::MSG_PEEK | libc::MSG_TRUNC) != 0 {
        return Err(machine.unsupported("`MSG_PEEK` and `MSG_TRUNC`"));
    } else if !is_socket(machine, call)? {
        return fail_to_receive(machine);
    }
    let received = receive(machine, buffer, count)?;
    // A count has a term or is not negative, so this tells a failure.
    if call.name == "recvfrom" && received != EOF {
        tell_peer(machine, call, 4)?;
    }
    Ok(received)
}

fn fail_to_receive(machine: &mut Machine) -> Flow<Val> {
    machine.transcribe(|transcript| transcript.received.push(None));
    failure(machine, libc::ECONNRESET)
}

pub(super) fn receive(machine: &mut Machine, buffer: Val, count: Val) -> Flow<Val> {
    if machine.next_flag(Source::Failures)? {
        return fail_to_receive(machine);
    }
    let units = match machine.next_item(Source::Received)? {
        Some(item) => prefix(machine, item.path, bytes(item.value()), count),
        None => Units::Known(Vec::new()),
    };
    if machine.transcribes() {
        let bytes = bytes_of(machine, &units);
        machine.transcribe(|transcript| transcript.received.push(Some(bytes)));
    }
    machine.write(buffer, &units, 1, false).map(|()| machine.count(&units))
}
