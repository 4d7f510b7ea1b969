//! The arguments of models, and the strings that they put together or keep.

use pathcomb_theory::{CharClass, Text};

use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Units, Val, Word};

/// The size of a `wchar_t`.
pub(super) const WIDE: u8 = 4;

/// An `int` that selects what a function does. Each other value gets a path of its own.
pub(super) fn selector(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<i32> {
    let value = machine.argument(call, index)?;
    if let Some(bits) = machine.known(value) {
        return Ok(bits as i32);
    }
    let term = machine.term(value, 32, Sign::Signed);
    Ok(machine.settle(term) as i32)
}

/// An `int` of which only a few values make sense, such as a set of flags. The search will not try others.
pub(super) fn flags(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<i32> {
    let value = machine.argument(call, index)?;
    Ok(machine.concretise(value, &format!("`{}`", call.name)) as i32)
}

/// A pointer that may be null.
pub(super) fn optional(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Option<Val>> {
    let pointer = machine.argument(call, index)?;
    Ok(machine.is_nonzero(pointer, 64).then_some(pointer))
}

pub(super) fn string(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Units> {
    let pointer = machine.argument(call, index)?;
    machine.string(pointer, 1, None)
}

/// A string that has no model over terms. The search will not try others.
pub(super) fn fixed_string(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> Flow<Vec<u8>> {
    let units = string(machine, call, index)?;
    Ok(narrow(&machine.concretise_units(&units, &format!("`{}`", call.name))))
}

/// A string for a message or a transcript. It is not checked, and must not steer anything.
pub(super) fn remark(machine: &mut Machine, call: &Invocation<'_>, index: usize) -> String {
    let bytes = call.arguments.get(index).and_then(|passed| machine.inspect(passed.value, 400));
    let bytes: Vec<u8> =
        bytes.into_iter().flatten().map_while(|byte| byte.filter(|&byte| byte != 0)).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub(super) fn narrow(units: &[u32]) -> Vec<u8> {
    units.iter().map(|&unit| unit as u8).collect()
}

/// The bytes as they are in this run, for a transcript.
pub(super) fn bytes_of(machine: &mut Machine, units: &Units) -> Vec<u8> {
    narrow(&machine.evaluate_units(units))
}

/// One character of `width` bits.
pub(super) fn single(machine: &mut Machine, character: Val, width: u8) -> Units {
    let character = machine.fit(character, width);
    if let Some(bits) = machine.known(character) {
        return Units::Known(vec![bits as u32]);
    }
    let term = machine.term(character, width, Sign::Unsigned);
    Units::Symbolic(Text::from_units(machine.arena(), vec![term]))
}

/// The first unit of a text, at 32 bits, or `otherwise` if it is empty.
pub(super) fn first_unit(machine: &mut Machine, text: &Text, otherwise: u32) -> Val {
    let arena = machine.arena();
    let (is_empty, unit, otherwise) = (text.is_empty(arena), text.unit(arena, 0), arena.int(otherwise));
    let term = arena.ite(is_empty, otherwise, unit);
    machine.lift(Word::exact(term, 32, Sign::Unsigned))
}

/// The parts end to end.
pub(super) fn join(machine: &mut Machine, parts: Vec<Units>) -> Units {
    let mut merged: Vec<Units> = Vec::new();
    for part in parts {
        match (merged.last_mut(), part) {
            (Some(Units::Known(last)), Units::Known(units)) => last.extend(units),
            (_, part) => merged.push(part),
        }
    }
    if merged.len() <= 1 {
        return merged.pop().unwrap_or(Units::Known(Vec::new()));
    }
    let texts: Vec<Text> = merged.iter().map(|part| part.text(machine.arena())).collect();
    Units::Symbolic(Text::concat(machine.arena(), &texts))
}

/// Splits the path on whether two strings are the same.
pub(super) fn are_equal(machine: &mut Machine, a: &Units, b: &Units) -> bool {
    if let (Units::Known(a), Units::Known(b)) = (a, b) {
        return a == b;
    }
    let (a, b) = (a.text(machine.arena()), b.text(machine.arena()));
    let condition = a.equals(machine.arena(), &b);
    machine.branch(condition)
}

pub(super) fn is_empty(machine: &mut Machine, units: &Units) -> bool {
    are_equal(machine, units, &Units::Known(Vec::new()))
}

/// Splits the path on whether some unit is in a class.
pub(super) fn has_any(machine: &mut Machine, units: &Units, class: &CharClass) -> bool {
    match units {
        Units::Known(units) => units.iter().any(|&unit| class.has(unit)),
        Units::Symbolic(text) => {
            let condition = text.any_in(machine.arena(), class);
            machine.branch(condition)
        }
    }
}

/// Splits the path on whether a character of 32 bits is in a class.
pub(super) fn is_in(machine: &mut Machine, character: Val, class: &CharClass) -> bool {
    if let Some(bits) = machine.known(character) {
        return class.has(bits as u32);
    }
    let term = machine.term(character, 32, Sign::Unsigned);
    let condition = class.contains(machine.arena(), term);
    machine.branch(condition)
}

/// Splits the path on whether a character of 32 bits is this one.
pub(super) fn is(machine: &mut Machine, character: Val, expected: impl Into<u32>) -> bool {
    if let Some(bits) = machine.known(character) {
        return bits as u32 == expected.into();
    }
    let term = machine.term(character, 32, Sign::Unsigned);
    let condition = machine.arena().is(term, expected.into());
    machine.branch(condition)
}

/// A copy of a string that belongs to the library.
pub(super) fn keep(machine: &mut Machine, units: &Units) -> Flow<Val> {
    let count = machine.count(units);
    let size = machine.scaled(count, 1, 1);
    let copy = machine.library_buffer(size)?;
    machine.write(copy, units, 1, true).map(|()| copy)
}

/// Sets `errno`, and gives -1.
pub(super) fn failure(machine: &mut Machine, error: i32) -> Flow<Val> {
    machine.set_errno(error).map(|()| Val::signed(-1))
}

/// Stores a field of a struct.
pub(super) fn store_at(machine: &mut Machine, pointer: Val, offset: i64, size: u8, value: Val) -> Flow<()> {
    let field = machine.add(pointer, offset)?;
    machine.store(field, size, value)
}

/// Loads a field of a struct, which must have a value.
pub(super) fn load_at(machine: &mut Machine, pointer: Val, offset: i64, size: u8) -> Flow<Val> {
    let field = machine.add(pointer, offset)?;
    let value = machine.load(field, size)?;
    machine.require_defined(value).map(|()| value)
}
