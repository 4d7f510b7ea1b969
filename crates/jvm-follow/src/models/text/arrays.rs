//! Between texts and arrays of `char` or `byte`.

use pathcomb_jvm_class::Primitive;
use pathcomb_term::Term;
use pathcomb_theory::word::{Sign, Word};
use pathcomb_theory::{CharClass, Text};

use super::operands::{check_range, checked_part, confined, int_at, name_of, part, text_at};
use crate::{Call, Concrete, Contents, Machine, ObjectId, Shadow, Value};

/// Those that write ASCII as it is, by their usual names without hyphens.
const ASCII_CHARSETS: [&str; 8] =
    ["UTF8", "USASCII", "ASCII", "ISO88591", "ISO885915", "LATIN1", "WINDOWS1252", "CP1252"];

/// Whether the charset that an argument is or names, or the default in its absence, writes ASCII as it is.
pub fn keeps_ascii(machine: &Machine, charset: Option<&Value>) -> bool {
    let Some(charset) = charset else { return true };
    let given = machine.units(charset).map(|units| String::from_utf16_lossy(&units));
    let name = given.or_else(|| name_of(machine, charset)).filter(|_| !charset.is_symbolic());
    name.is_some_and(|name| ASCII_CHARSETS.contains(&&*name.to_uppercase().replace(['-', '_'], "")))
}

/// The part of the array at `index` that the offset and the count after it give, or all of it if there are none. Bytes
/// are read as unsigned. The inner None means that the check of the range failed.
pub fn portion(machine: &mut Machine, call: &Call, index: usize) -> Option<Option<Text>> {
    let array = call.object(index)?;
    let length = machine.int(&machine.array_length(array))?;
    let (start, end) = match (int_at(machine, call, index + 1), int_at(machine, call, index + 2)) {
        (Some(start), Some(count)) => (start, machine.arena.add(start, count)),
        (None, None) => (machine.arena.int(0), length),
        _ => return None,
    };
    if !check_range(machine, start, end, length) {
        return Some(None);
    }
    between(machine, array, &call.before[index], start, end).map(Some)
}

/// The elements between two indices that are in range.
pub fn between(
    machine: &mut Machine,
    array: ObjectId,
    contents: &Contents,
    start: Term,
    end: Term,
) -> Option<Text> {
    let (Contents::Items(items) | Contents::Head(items)) = contents else { return None };
    let is_bytes = machine.component(array)? == Primitive::Byte;
    if let Some(text) = machine.array_text(array) {
        return part(machine, &text, start, end);
    }
    let (start, end) = (machine.fix(start)? as usize, machine.fix(end)? as usize);
    let mut units = Vec::with_capacity(end - start);
    for (index, &item) in (start..).zip(items.get(start..end)?) {
        let element = machine.element(array, index, item);
        let unit = machine.int(&element)?;
        units.push(if is_bytes {
            Word::wrapping(unit, 8).value(&mut machine.arena, Sign::Unsigned)
        } else {
            unit
        });
    }
    Some(Text::from_units(&mut machine.arena, units))
}

/// Writes the first units of a text into an array.
pub fn fill(machine: &mut Machine, array: ObjectId, start: usize, text: &Text, count: usize) -> Option<()> {
    let is_bytes = machine.component(array)? == Primitive::Byte;
    for index in 0..count {
        let unit = text.unit(&mut machine.arena, index);
        let unit =
            if is_bytes { Word::wrapping(unit, 8).value(&mut machine.arena, Sign::Signed) } else { unit };
        let actual = Concrete::Int(machine.evaluate_int(unit)? as i32);
        let element = machine.checked(actual, Shadow::int(unit), String::new);
        machine.set_element(array, start + index, element);
    }
    Some(())
}

/// The constructors and factories that take an array.
pub fn to_string(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let index = usize::from(call.method.is_constructor());
    let component = machine.component(call.object(index)?)?;
    let Some(text) = portion(machine, call, index)? else { return Some(Shadow::None) };
    let charset = call.arguments[index + 1..].last().filter(|last| last.concrete.whole().is_none());
    match component {
        Primitive::Char => Some(Shadow::text(text)),
        Primitive::Byte if keeps_ascii(machine, charset) && !call.method.descriptor.starts_with("([BIII") => {
            confined(machine, &text, &CharClass::ascii()).map(Shadow::text)
        }
        _ => None,
    }
}

/// `toCharArray` and `getBytes`.
pub fn from_string(machine: &mut Machine, call: &Call) -> Option<Shadow> {
    let (mut text, array) = (text_at(machine, call, 0)?, call.result()?.object()?);
    if machine.component(array)? == Primitive::Byte {
        keeps_ascii(machine, call.arguments.get(1)).then_some(())?;
        text = confined(machine, &text, &CharClass::ascii())?;
    }
    machine.set_array_text(array, text);
    Some(Shadow::None)
}

pub fn get_chars(machine: &mut Machine, call: &Call, text: &Text) -> Option<Shadow> {
    let (start, end) = (int_at(machine, call, 1)?, int_at(machine, call, 2)?);
    let (array, target) = (call.object(3)?, int_at(machine, call, 4)?);
    let Some(copied) = checked_part(machine, text, start, end)? else { return Some(Shadow::None) };
    let (length, count) = (machine.int(&machine.array_length(array))?, machine.arena.sub(end, start));
    let target_end = machine.arena.add(target, count);
    if check_range(machine, target, target_end, length) {
        let (target, count) = (machine.fix(target)?, machine.fix(count)?);
        fill(machine, array, target as usize, &copied, count as usize)?;
    }
    Some(Shadow::None)
}
