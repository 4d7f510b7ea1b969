//! From a format and its arguments to the text.

use pathcomb_model::Limit;
use pathcomb_theory::CharClass;
use pathcomb_theory::word::Relation;

use super::format::{Amount, Conversion, Piece, parse};
use super::numbers::{self, Layout};
use crate::calls::Invocation;
use crate::libc::operands::{WIDE, has_any, join, single};
use crate::libc::{Variadic, sizes};
use crate::{Flow, Machine, Sign, Units, Val};

/// No width or precision of a text that is made may be greater.
const MAX_AMOUNT: usize = 1 << 20;

/// What is to become of the text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    /// The arguments are only checked.
    Nothing,
    /// It goes into the transcript, and has no say in the run.
    Transcript,
    Text,
}

pub(super) struct Rendered {
    /// Empty if it was not needed.
    pub text: Units,
    /// Whether it stops short at a character that the C locale does not have, so that the call fails.
    pub has_failed: bool,
}

impl Rendered {
    /// What `printf` returns.
    pub fn result(&self, machine: &mut Machine) -> Val {
        if self.has_failed { Val::signed(-1) } else { machine.count(&self.text) }
    }
}

/// The format is the argument at `index`. What it asks for follows it, in a `va_list` if the function's name says so.
pub(super) fn render(
    machine: &mut Machine,
    call: &Invocation<'_>,
    index: usize,
    unit: u8,
    need: Need,
) -> Flow<Rendered> {
    let pointer = machine.argument(call, index)?;
    let format = machine.string(pointer, unit, None)?;
    if !has_any(machine, &format, &CharClass::chars("%")) {
        return Ok(Rendered { text: format, has_failed: false });
    }
    let format = machine.concretise_units(&format, "a format that is an input");
    let Some(pieces) = parse(&format) else {
        return Err(machine.unsupported("a format with an unknown conversion"));
    };
    let conversions = || {
        pieces.iter().filter_map(|piece| if let Piece::Conversion(own) = piece { Some(own) } else { None })
    };
    let need = if conversions().any(|conversion| conversion.letter == b'n') { Need::Text } else { need };
    let mut list = Variadic::after(machine, call, index)?;
    let take = |(width, has_say)| list.next(machine, call, width, has_say || need == Need::Text);
    let arguments = demands(conversions()).into_iter().map(take).collect::<Flow<_>>()?;
    let mut renderer = Renderer { arguments, unit, need, parts: Vec::new() };
    let mut has_failed = false;
    for piece in &pieces {
        let part = match piece {
            Piece::Literal(_) if need == Need::Nothing => continue,
            Piece::Literal(units) => Some(Units::Known(units.to_vec())),
            Piece::Conversion(conversion) => renderer.convert(machine, conversion)?,
        };
        let Some(part) = part else {
            has_failed = true;
            break;
        };
        renderer.parts.push(part);
    }
    if has_failed && need == Need::Text {
        machine.set_errno(libc::EILSEQ)?;
    }
    Ok(Rendered { text: join(machine, renderer.parts), has_failed })
}

/// For each argument its width, and whether it decides what memory is read or written.
fn demands<'c>(conversions: impl Iterator<Item = &'c Conversion>) -> Vec<(u8, bool)> {
    let mut demands = Vec::new();
    let mut demand = |index: usize, width: u8, has_say: bool| {
        demands.resize(demands.len().max(index + 1), (64, false));
        demands[index] = (width, has_say || demands[index].1);
    };
    for conversion in conversions {
        let is_pointer = matches!(conversion.letter, b's' | b'n');
        for (amount, has_say) in [(conversion.width, false), (conversion.precision, is_pointer)] {
            if let Some(Amount::Argument(index)) = amount {
                demand(index, 32, has_say);
            }
        }
        if let Some(index) = conversion.argument {
            demand(index, conversion.passed_width(), is_pointer);
        }
    }
    demands
}

struct Renderer {
    arguments: Vec<Val>,
    unit: u8,
    need: Need,
    parts: Vec<Units>,
}

impl Renderer {
    /// None for a character that the C locale does not have.
    fn convert(&mut self, machine: &mut Machine, conversion: &Conversion) -> Flow<Option<Units>> {
        let value = conversion.argument.map_or(Val::ZERO, |index| self.arguments[index]);
        let own_unit = if conversion.size >= 8 { WIDE } else { 1 };
        let mut text = Units::Known(Vec::new());
        if conversion.letter == b's' {
            let limit = self.limit(machine, conversion)?;
            text = machine.string(value, own_unit, limit)?;
        }
        if self.need == Need::Nothing {
            return Ok(Some(Units::Known(Vec::new())));
        }
        let layout = self.layout(machine, conversion)?;
        match conversion.letter {
            b's' => {}
            b'c' => text = single(machine, value, 8 * own_unit),
            b'm' => text = error_text(machine)?,
            b'n' => return self.store_count(machine, value, conversion.size.min(8)).map(|()| Some(text)),
            b'p' => return Ok(Some(numbers::pointer(machine, &layout, value))),
            _ if conversion.is_float() => {
                return Ok(Some(numbers::float(machine, conversion, &layout, value)));
            }
            _ => return Ok(Some(numbers::integer(machine, conversion, &layout, value))),
        }
        let is_foreign = own_unit != self.unit && has_any(machine, &text, &CharClass::ascii().complement());
        Ok((!is_foreign).then(|| layout.pad(machine, text)))
    }

    /// How many units of a string may be read.
    fn limit(&self, machine: &mut Machine, conversion: &Conversion) -> Flow<Option<Val>> {
        let precision = match conversion.precision {
            None => return Ok(None),
            Some(Amount::Given(count)) => return Ok(Some(Val::new(count as u64))),
            Some(Amount::Argument(index)) => self.arguments[index],
        };
        let is_negative = machine.compare(Relation::Less(Sign::Signed), 32, precision, Val::ZERO)?;
        Ok((!machine.is_nonzero(is_negative, 1)).then(|| machine.resize(precision, 32, 64, Sign::Signed)))
    }

    fn layout(&self, machine: &mut Machine, conversion: &Conversion) -> Flow<Layout> {
        let mut number = |amount: Amount| match amount {
            Amount::Given(count) => count as i64,
            Amount::Argument(index) => {
                (machine.concretise(self.arguments[index], "a width that is an input") as i32).into()
            }
        };
        let width = conversion.width.map_or(0, &mut number);
        let precision = conversion.precision.filter(|_| conversion.letter != b's').map(number);
        let mut layout = Layout {
            flags: conversion.flags,
            width: width.unsigned_abs() as usize,
            precision: precision.and_then(|precision| usize::try_from(precision).ok()),
        };
        layout.flags.is_left |= width < 0;
        if layout.width.max(layout.precision.unwrap_or(0)) > MAX_AMOUNT {
            return Err(machine.overrun(Limit::Output));
        }
        Ok(layout)
    }

    fn store_count(&self, machine: &mut Machine, place: Val, size: u8) -> Flow<()> {
        let count = self.parts.iter().fold(Val::ZERO, |sum, part| {
            let count = machine.count(part);
            sizes::sum(machine, sum, count)
        });
        machine.store(place, size, count)
    }
}

fn error_text(machine: &mut Machine) -> Flow<Units> {
    let errno = machine.errno()?;
    let number = machine.load(errno, 4)?;
    let text = std::io::Error::from_raw_os_error(machine.concretise(number, "`%m`") as i32).to_string();
    Ok(Units::of_bytes(text.split(" (os error").next().unwrap_or_default().as_bytes()))
}
