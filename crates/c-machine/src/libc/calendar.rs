//! Dates, in a time zone that is always UTC. Our own C library computes them, so they keep no terms.

use std::ffi::{CStr, CString};

use super::operands::{fixed_string, load_at, store_at};
use super::{Model, sizes};
use crate::calls::Invocation;
use crate::{Flow, Machine, Val};

/// That of a `struct tm`: nine `int`s, the offset from UTC and the zone's name.
const DATE_SIZE: u64 = 56;
const ZONE: &CStr = c"UTC";
/// `asctime` needs 26 bytes until the year 10000.
const TEXT_SIZE: u64 = 64;
const MAX_FORMATTED: usize = 4_096;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "gmtime" | "localtime" | "gmtime_r" | "localtime_r" => |machine, call| {
            let Some(date) = date_of_time(machine, call)? else { return overflow(machine) };
            let place = result_place(machine, call, "date", DATE_SIZE)?;
            store_date(machine, place, &date).map(|()| place)
        },
        "mktime" | "timegm" => |machine, call| {
            let mut date = date_argument(machine, call, 0, &[0, 1, 2, 3, 4, 5])?;
            // SAFETY: it only reads and writes the struct.
            let time = unsafe { libc::timegm(&raw mut date) };
            let place = machine.argument(call, 0)?;
            store_date(machine, place, &date).map(|()| Val::signed(time))
        },
        "ctime" | "ctime_r" | "asctime" | "asctime_r" => |machine, call| {
            let date = match call.name.starts_with('c') {
                true => date_of_time(machine, call)?,
                false => Some(date_argument(machine, call, 0, &[0, 1, 2, 3, 4, 5, 6])?),
            };
            let Some(date) = date else { return overflow(machine) };
            let place = result_place(machine, call, "date as text", TEXT_SIZE)?;
            machine.write_bytes(place, &format(b"%a %b %e %T %Y\n", &date)).map(|()| place)
        },
        "strftime" => strftime,
        _ => return None,
    })
}

fn overflow(machine: &mut Machine) -> Flow<Val> {
    machine.set_errno(libc::EOVERFLOW).map(|()| Val::ZERO)
}

/// The second argument of a reentrant function, and otherwise the library's own room.
fn result_place(machine: &mut Machine, call: &Invocation<'_>, key: &str, size: u64) -> Flow<Val> {
    if call.name.ends_with("_r") { machine.argument(call, 1) } else { machine.scratch(key, size) }
}

fn empty_date() -> libc::tm {
    // SAFETY: it has only integers and a pointer, all of which may be zero.
    libc::tm { tm_zone: ZONE.as_ptr(), ..unsafe { std::mem::zeroed() } }
}

fn fields(date: &mut libc::tm) -> [&mut i32; 9] {
    let libc::tm { tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst, .. } = date;
    [tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst]
}

/// That of the time which the first argument points to, unless its year is too large.
fn date_of_time(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Option<libc::tm>> {
    let place = machine.argument(call, 0)?;
    let (time, mut date) = (load_at(machine, place, 0, 8)?, empty_date());
    let time = machine.concretise(time, "a date") as i64;
    // SAFETY: it only reads the time and writes the struct.
    let is_valid = !unsafe { libc::gmtime_r(&raw const time, &raw mut date) }.is_null();
    Ok(is_valid.then_some(date))
}

/// Only the fields that are `needed` must have a value.
fn date_argument(
    machine: &mut Machine,
    call: &Invocation<'_>,
    index: usize,
    needed: &[i64],
) -> Flow<libc::tm> {
    let (place, mut date) = (machine.argument(call, index)?, empty_date());
    for (field, index) in fields(&mut date).into_iter().zip(0..) {
        let address = machine.add(place, 4 * index)?;
        let value = machine.load(address, 4)?;
        if needed.contains(&index) {
            machine.require_defined(value)?;
        }
        *field = machine.concretise(value, "a date") as i32;
    }
    Ok(date)
}

fn store_date(machine: &mut Machine, place: Val, date: &libc::tm) -> Flow<()> {
    let mut bytes: Vec<u8> = fields(&mut { *date }).iter().flat_map(|field| field.to_le_bytes()).collect();
    bytes.resize(DATE_SIZE as usize, 0);
    machine.write_bytes(place, &bytes)?;
    let zone = machine.scratch("time zone", 4)?;
    machine.write_bytes(zone, ZONE.to_bytes())?;
    store_at(machine, place, 48, 8, zone)
}

/// The text with its zero.
fn format(pattern: &[u8], date: &libc::tm) -> Vec<u8> {
    let (pattern, mut text) = (CString::new(pattern).unwrap_or_default(), vec![0u8; MAX_FORMATTED]);
    // SAFETY: the buffer has the size given, the pattern and the zone's name end with a zero, and glibc checks the
    // fields that index its tables.
    let length = unsafe { libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), date) };
    text.truncate(length);
    text.push(0);
    text
}

fn strftime(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (place, room) = (machine.argument(call, 0)?, machine.size_argument(call, 1)?);
    let text = format(&fixed_string(machine, call, 2)?, &date_argument(machine, call, 3, &[])?);
    if sizes::is_less(machine, room, Val::new(text.len() as u64)) {
        return Ok(Val::ZERO);
    }
    machine.write_bytes(place, &text).map(|()| Val::new(text.len() as u64 - 1))
}
