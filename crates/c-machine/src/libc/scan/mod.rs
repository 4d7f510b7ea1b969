//! The `scanf` family.

mod cursor;
mod format;
mod stream;
mod text;

use pathcomb_theory::CharClass;

use self::cursor::Cursor;
use self::format::{Conversion, Directive, Syntax};
use self::stream::{StreamInput, input_after, return_pushed, take_all_pushed};
use self::text::TextInput;
use super::io::{Channel, Reader, Remainder};
use super::operands::{WIDE, has_any};
use super::{Model, Variadic, sizes};
use crate::calls::Invocation;
use crate::{Flow, Machine, Units, Val};

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name.strip_prefix('v').unwrap_or(name) {
        "scanf" => |machine, call| {
            let channel = Channel::STDIN.standard(machine)?;
            from_stream(machine, call, channel, 0)
        },
        "fscanf" => |machine, call| {
            let channel = Channel::of_argument(machine, call, 0)?;
            from_stream(machine, call, channel, 1)
        },
        "sscanf" => |machine, call| from_string(machine, call, 1),
        "swscanf" => |machine, call| from_string(machine, call, WIDE),
        _ => return None,
    })
}

/// Why a directive fails.
enum Stop {
    End,
    Mismatch,
}

type Step<T> = Flow<Result<T, Stop>>;

/// What a conversion has read.
enum Field {
    Number(Val),
    Text(Units),
}

trait Input {
    fn skip_space(&mut self, machine: &mut Machine) -> Flow<()>;

    fn expect(&mut self, machine: &mut Machine, unit: u32) -> Step<()>;

    /// How many characters the call has taken, at 64 bits.
    fn count(&mut self, machine: &mut Machine) -> Flow<Val>;

    /// The format may say which character it expects next.
    fn convert(
        &mut self,
        machine: &mut Machine,
        conversion: &Conversion,
        expected: Option<u32>,
    ) -> Step<Field>;
}

fn from_string(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<Val> {
    let pointer = machine.argument(call, 0)?;
    let cursor = Cursor::new(machine.string(pointer, unit, None)?);
    scan(machine, call, 1, unit, &mut TextInput { cursor, unit })
}

fn from_stream(machine: &mut Machine, call: &Invocation<'_>, channel: Channel, index: usize) -> Flow<Val> {
    let Some(reader) = Reader::buffered(machine, channel)? else { return Ok(Val::signed(-1)) };
    if reader.is_chunked {
        return scan(machine, call, index, 1, &mut StreamInput(reader));
    }
    let (pushed, remainder) = (take_all_pushed(machine, reader)?, Remainder::of(machine, channel)?);
    let rest =
        remainder.as_ref().map_or(Ok(Units::Known(Vec::new())), |remainder| remainder.look(machine))?;
    let mut input = input_after(machine, &pushed, rest);
    let result = scan(machine, call, index, 1, &mut input)?;
    channel.set_eof(machine, input.cursor.met_end)?;
    if let (false, Some(remainder)) = (return_pushed(machine, reader, &pushed, &input.cursor)?, remainder) {
        let count = input.cursor.count(machine);
        let count = sizes::difference(machine, count, Val::new(pushed.len() as u64));
        remainder.advance(machine, count)?;
    }
    Ok(result)
}

/// The format is the argument at `index`, and has characters of this size.
fn scan(
    machine: &mut Machine,
    call: &Invocation<'_>,
    index: usize,
    unit: u8,
    input: &mut impl Input,
) -> Flow<Val> {
    let pointer = machine.argument(call, index)?;
    let format = machine.string(pointer, unit, None)?;
    let Some(directives) = format::parse(&machine.concretise_units(&format, "a format that is an input"))
    else {
        return Err(machine.unsupported("a format with an unknown conversion"));
    };
    let (mut list, mut places, mut stored) = (Variadic::after(machine, call, index)?, Vec::new(), 0);
    let mut place = |machine: &mut Machine, index: usize| {
        while places.len() <= index {
            places.push(list.next(machine, call, 64, true)?);
        }
        Ok(places[index])
    };
    for (index, directive) in directives.iter().enumerate() {
        let result = match directive {
            Directive::Space => Ok(input.skip_space(machine)?),
            Directive::Literal(unit) => input.expect(machine, *unit)?,
            Directive::Count(_, None) => Ok(()),
            Directive::Count(size, Some(argument)) => {
                let (place, count) = (place(machine, *argument)?, input.count(machine)?);
                Ok(machine.store(place, *size, count)?)
            }
            Directive::Conversion(conversion) => {
                let expected = if let Some(Directive::Literal(unit)) = directives.get(index + 1) {
                    Some(*unit)
                } else {
                    None
                };
                match (input.convert(machine, conversion, expected)?, conversion.argument) {
                    (Ok(field), Some(argument)) => {
                        let place = place(machine, argument)?;
                        stored += 1;
                        Ok(store(machine, place, conversion, &field, unit)?)
                    }
                    (result, _) => result.map(drop),
                }
            }
        };
        match result {
            Ok(()) => {}
            Err(Stop::End) if stored == 0 => return Ok(Val::signed(-1)),
            Err(_) => break,
        }
    }
    Ok(Val::new(stored))
}

/// The field was read from characters of `unit` bytes.
fn store(machine: &mut Machine, place: Val, conversion: &Conversion, field: &Field, unit: u8) -> Flow<()> {
    let units = match (field, &conversion.syntax) {
        (Field::Number(value), Syntax::Float) => return machine.store(place, conversion.size.max(4), *value),
        (Field::Number(value), _) => return machine.store(place, conversion.size.min(8), *value),
        (Field::Text(units), _) => units,
    };
    let (own_unit, is_string) =
        (if conversion.size >= 8 { WIDE } else { 1 }, matches!(conversion.syntax, Syntax::Run(_)));
    if own_unit != unit && has_any(machine, units, &CharClass::ascii().complement()) {
        return Err(machine.unsupported("wide input that is not ASCII"));
    } else if !conversion.allocates {
        return machine.write(place, units, own_unit, is_string);
    }
    let count = machine.count(units);
    let size = machine.scaled(count, own_unit.into(), if is_string { own_unit.into() } else { 0 });
    let block = machine.new_block(size, false)?;
    machine.write(block, units, own_unit, is_string)?;
    machine.store(place, 8, block)
}
