//! `atoi`, `strtol`, `strtod` and their kin. What they read is never a finding, as long as they may read it.

mod floats;
mod integers;
mod syntax;

use pathcomb_c_code::FloatKind;

pub(super) use self::floats::parse_float;
pub(super) use self::integers::parse_integer;
use super::Model;
use super::text::WIDE;
use crate::calls::Invocation;
use crate::{Flow, Machine, Sign, Val};

/// Where a number is written.
#[derive(Clone, Copy)]
pub(super) struct Numeral {
    pub start: Val,
    /// The size of a character.
    pub unit: u8,
    /// How many characters may be read, at 64 bits.
    pub limit: Option<Val>,
}

pub(super) struct Parsed {
    pub value: Val,
    /// How many characters it takes with the space before it, at 64 bits. Zero if there is no number.
    pub length: Val,
}

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "atoi" => |machine, call| decimal(machine, call, 32),
        "atol" | "atoll" => |machine, call| decimal(machine, call, 64),
        "atof" => |machine, call| {
            let numeral = numeral(machine, call, 1)?;
            Ok(parse_float(machine, numeral, FloatKind::Double)?.value)
        },
        "strtol" | "strtoll" | "strtoq" | "strtoimax" => {
            |machine, call| integer(machine, call, 1, Sign::Signed)
        }
        "strtoul" | "strtoull" | "strtouq" | "strtoumax" => {
            |machine, call| integer(machine, call, 1, Sign::Unsigned)
        }
        "wcstol" | "wcstoll" | "wcstoimax" => |machine, call| integer(machine, call, WIDE, Sign::Signed),
        "wcstoul" | "wcstoull" | "wcstoumax" => |machine, call| integer(machine, call, WIDE, Sign::Unsigned),
        "strtod" | "strtof" | "strtold" => |machine, call| float(machine, call, 1),
        "wcstod" | "wcstof" | "wcstold" => |machine, call| float(machine, call, WIDE),
        _ => return None,
    })
}

fn numeral(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<Numeral> {
    Ok(Numeral { start: machine.argument(call, 0)?, unit, limit: None })
}

fn decimal(machine: &mut Machine, call: &Invocation<'_>, width: u8) -> Flow<Val> {
    let numeral = numeral(machine, call, 1)?;
    Ok(parse_integer(machine, numeral, 10, Sign::Signed, width)?.value)
}

fn integer(machine: &mut Machine, call: &Invocation<'_>, unit: u8, sign: Sign) -> Flow<Val> {
    let (numeral, base) = (numeral(machine, call, unit)?, machine.argument(call, 2)?);
    let base = machine.resize(base, 32, 64, Sign::Unsigned);
    let is_small =
        machine.compare(pathcomb_theory::word::Relation::AtMost(Sign::Unsigned), 64, base, Val::new(36))?;
    let base = machine.is_nonzero(is_small, 1).then(|| machine.settle_size(base) as u32);
    let Some(base) = base.filter(|&base| base != 1) else {
        return machine.set_errno(::libc::EINVAL).map(|()| Val::ZERO);
    };
    let parsed = parse_integer(machine, numeral, base, sign, 64)?;
    finish(machine, call, numeral, &parsed)
}

fn float(machine: &mut Machine, call: &Invocation<'_>, unit: u8) -> Flow<Val> {
    let kind = call.result.and_then(|(_, kind)| kind).unwrap_or(FloatKind::Double);
    let numeral = numeral(machine, call, unit)?;
    let parsed = parse_float(machine, numeral, kind)?;
    finish(machine, call, numeral, &parsed)
}

/// Tells a caller who asks where the number ends.
fn finish(machine: &mut Machine, call: &Invocation<'_>, numeral: Numeral, parsed: &Parsed) -> Flow<Val> {
    let holder = machine.argument(call, 1)?;
    if machine.is_nonzero(holder, 64) {
        let end = machine.beyond(numeral.start, parsed.length, numeral.unit)?;
        machine.store(holder, 8, end)?;
    }
    Ok(parsed.value)
}
