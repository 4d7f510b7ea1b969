//! The variables of the environment, which are inputs, and the locale, which is always C.

use std::rc::Rc;

use pathcomb_c_code::{Address, Architecture};
use pathcomb_model::Value;
use pathcomb_theory::CharClass;

use super::Model;
use super::operands::{
    are_equal, bytes_of, failure, fixed_string, has_any, is_empty, keep, narrow, optional, store_at, string,
};
use crate::calls::Invocation;
use crate::memory::Kind;
use crate::{Flow, Machine, Source, Units, Val};

/// The key of the count of names. Each has a pointer to itself, and one to its value or null.
const VARIABLES: &str = "variables";

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "getenv" | "secure_getenv" => |machine, call| match name_argument(machine, call)? {
            Some(name) => value_of(machine, &name),
            None => Ok(Val::ZERO),
        },
        "setenv" => |machine, call| {
            let Some(name) = name_argument(machine, call)? else { return failure(machine, libc::EINVAL) };
            let (value, overwrites) = (string(machine, call, 1)?, machine.argument(call, 2)?);
            if machine.is_nonzero(overwrites, 32) || value_of(machine, &name)? == Val::ZERO {
                let value = keep(machine, &value)?;
                assign(machine, &name, value)?;
            }
            Ok(Val::ZERO)
        },
        "unsetenv" => |machine, call| match name_argument(machine, call)? {
            Some(name) => assign(machine, &name, Val::ZERO).map(|()| Val::ZERO),
            None => failure(machine, libc::EINVAL),
        },
        "putenv" => |machine, call| {
            let (pointer, text) = (machine.argument(call, 0)?, fixed_string(machine, call, 0)?);
            let end = text.iter().position(|&byte| byte == b'=');
            let value = end.map_or(Ok(Val::ZERO), |end| machine.add(pointer, end as i64 + 1))?;
            assign(machine, &Units::of_bytes(&text[..end.unwrap_or(text.len())]), value).map(|()| Val::ZERO)
        },
        "setlocale" => set_locale,
        "localeconv" => conventions,
        _ => return None,
    })
}

/// None if no variable can have it.
fn name_argument(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Option<Units>> {
    let name = string(machine, call, 0)?;
    Ok((!is_empty(machine, &name) && !has_any(machine, &name, &CharClass::chars("="))).then_some(name))
}

/// Where a variable's value is kept, and whether its name is new.
fn place_of(machine: &mut Machine, name: &Units) -> Flow<(Val, bool)> {
    for index in 0..machine.counted(VARIABLES)? {
        let entry = machine.scratch((VARIABLES, index), 16)?;
        let own = machine.load(entry, 8)?;
        let own = machine.string(own, 1, None)?;
        if are_equal(machine, &own, name) {
            return Ok((machine.add(entry, 8)?, false));
        }
    }
    let (index, kept) = (machine.advance(VARIABLES)?, keep(machine, name)?);
    let entry = machine.scratch((VARIABLES, index), 16)?;
    machine.store(entry, 8, kept)?;
    Ok((machine.add(entry, 8)?, true))
}

fn assign(machine: &mut Machine, name: &Units, value: Val) -> Flow<()> {
    let (place, _) = place_of(machine, name)?;
    machine.store(place, 8, value)
}

fn value_of(machine: &mut Machine, name: &Units) -> Flow<Val> {
    let (place, is_new) = place_of(machine, name)?;
    if !is_new {
        return machine.load(place, 8);
    }
    let (item, is_set) = (machine.next_item(Source::Variables)?, machine.next_flag(Source::VariablesSet)?);
    let (mut value, mut bytes) = (Val::ZERO, None);
    if let Some(item) = item.filter(|_| is_set) {
        let units = if let Some(Value::Text(_, units)) = item.value() { &units[..] } else { &[] };
        value = machine.input_text(&Rc::from("the value of a variable"), item.path, units, 1)?;
        // Unlike an argument, it must not be freed.
        machine.memory.peek_mut(Address(value.bits).object()).kind = Kind::Library;
        bytes = Some(narrow(units));
    }
    if machine.transcribes() {
        let name = bytes_of(machine, name);
        machine.transcribe(|transcript| transcript.environment.push((name, bytes)));
    }
    machine.store(place, 8, value).map(|()| value)
}

/// A string of the library's, which is the same object each time.
fn constant(machine: &mut Machine, text: &str) -> Flow<Val> {
    let place = machine.scratch(("locale", text), text.len() as u64 + 1)?;
    machine.write_bytes(place, text.as_bytes()).map(|()| place)
}

fn set_locale(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    if optional(machine, call, 1)?.is_some()
        && !matches!(&fixed_string(machine, call, 1)?[..], b"" | b"C" | b"POSIX")
    {
        machine.lose("a locale other than C");
        return Ok(Val::ZERO);
    }
    constant(machine, "C")
}

/// A `struct lconv`: ten strings, of which only the decimal point is not empty, and fourteen `CHAR_MAX`.
fn conventions(machine: &mut Machine, _: &Invocation<'_>) -> Flow<Val> {
    let conventions = machine.scratch("conventions", 96)?;
    if machine.load(conventions, 8)? == Val::ZERO {
        let (point, empty) = (constant(machine, ".")?, constant(machine, "")?);
        for index in 0..10 {
            store_at(machine, conventions, 8 * index, 8, if index == 0 { point } else { empty })?;
        }
        let (limits, is_signed) =
            (machine.add(conventions, 80)?, machine.code.architecture == Architecture::X86_64);
        machine.write_bytes(limits, &[if is_signed { 0x7f } else { 0xff }; 14])?;
    }
    Ok(conventions)
}
