//! `string.h` and `wchar.h`. A function and its wide twin are one model, whose `UNIT` is the size of a character.

mod comparing;
mod copying;
mod multibyte;
mod searching;
mod tokens;
mod walk;

pub(super) use self::walk::{allows, in_class, is_nonzero};
use super::Model;
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val};

/// The size of a `wchar_t`.
pub(super) const WIDE: u8 = 4;
/// A number with more possible values than this is no `errno`, and gets no path for each.
const MAX_ERRORS: u128 = 200;

pub(super) fn find(name: &str) -> Option<Model> {
    if let Some(plain) = unfortified(name) {
        return super::find(plain);
    }
    Some(match name {
        "strlen" => length::<1, false>,
        "wcslen" => length::<WIDE, false>,
        "strnlen" => length::<1, true>,
        "wcsnlen" => length::<WIDE, true>,
        // The `strerror_r` of GNU need not use its buffer.
        "strerror" | "strerror_r" => |machine, call| {
            let message = error_message(machine, call)?;
            let room = machine.scratch(("strerror", &message), message.len() as u64 + 1)?;
            machine.write_bytes(room, message.as_bytes()).map(|()| room)
        },
        "__xpg_strerror_r" => write_error,
        _ => {
            let families = [comparing::find, copying::find, multibyte::find, searching::find, tokens::find];
            return families.iter().find_map(|find| find(name));
        }
    })
}

/// A fortified function takes the size of the destination last. The machine knows that better.
fn unfortified(name: &str) -> Option<&str> {
    let plain = name.strip_prefix("__")?.strip_suffix("_chk")?;
    let families = ["str", "stp", "mem", "wcs", "wcp", "wmem", "mbs", "wctomb", "wcrtomb", "explicit_bzero"];
    families.iter().any(|family| plain.starts_with(family)).then_some(plain)
}

/// The argument that limits a function, if it is one that has such.
fn limit(machine: &mut Machine, call: &Invocation<'_>, index: usize, is_limited: bool) -> Flow<Option<Val>> {
    is_limited.then(|| machine.size_argument(call, index)).transpose()
}

fn length<const UNIT: u8, const LIMITED: bool>(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (string, limit) = (machine.argument(call, 0)?, limit(machine, call, 1, LIMITED)?);
    machine.string_length(string, UNIT, limit)
}

fn error_message(machine: &mut Machine, call: &Invocation<'_>) -> Flow<String> {
    let mut number = machine.argument(call, 0)?;
    if machine.known(number).is_none() {
        let term = machine.term(number, 32, Sign::Signed);
        let span = machine.span(term);
        let is_few = span.high.abs_diff(span.low) < MAX_ERRORS;
        let bits =
            if is_few { machine.settle(term) as u64 } else { machine.concretise(number, "strerror") as u64 };
        number = Val::new(bits);
    }
    let described = std::io::Error::from_raw_os_error(number.bits as i32).to_string();
    Ok(described.rsplit_once(" (os error").map_or(&*described, |(message, _)| message).to_owned())
}

/// The `strerror_r` of POSIX.
fn write_error(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let message = error_message(machine, call)?;
    let (buffer, size) = (machine.argument(call, 1)?, machine.size_argument(call, 2)?);
    let room = machine.smaller(size, Val::new(message.len() as u64 + 1))?;
    let room = machine.settle_size(room) as usize;
    if let Some(kept) = room.checked_sub(1) {
        machine.write_bytes(buffer, &[&message.as_bytes()[..kept], &[0]].concat())?;
    }
    Ok(Val::signed(match room > message.len() {
        _ if message.starts_with("Unknown error") => ::libc::EINVAL.into(),
        true => 0,
        false => ::libc::ERANGE.into(),
    }))
}
