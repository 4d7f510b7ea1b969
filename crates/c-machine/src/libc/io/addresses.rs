//! Network addresses as text.

use std::net::{Ipv4Addr, Ipv6Addr};

use crate::calls::Invocation;
use crate::libc::Model;
use crate::libc::operands::{failure, fixed_string, flags, narrow};
use crate::libc::sizes;
use crate::{Flow, Machine, Val};

/// That of the longest address of version 4, with its zero.
const TEXT_SIZE: u64 = 16;

pub(super) fn find(name: &str) -> Option<Model> {
    Some(match name {
        "inet_addr" => |machine, call| {
            let address = lenient_address(&fixed_string(machine, call, 0)?).unwrap_or(u32::MAX);
            Ok(Val::new(address.swap_bytes().into()))
        },
        "inet_aton" => |machine, call| {
            let (text, place) = (fixed_string(machine, call, 0)?, machine.argument(call, 1)?);
            let Some(address) = lenient_address(&text) else { return Ok(Val::ZERO) };
            if machine.is_nonzero(place, 64) {
                machine.write_bytes(place, &address.to_be_bytes())?;
            }
            Ok(Val::new(1))
        },
        "inet_ntoa" => |machine, call| {
            let address = Ipv4Addr::from(flags(machine, call, 0)?.to_le_bytes());
            let text = machine.scratch("inet_ntoa", TEXT_SIZE)?;
            machine.write_bytes(text, format!("{address}\0").as_bytes()).map(|()| text)
        },
        "inet_pton" => from_text,
        "inet_ntop" => to_text,
        _ => return None,
    })
}

/// Up to four numbers in C's notation, the last of which fills the bytes that are left. White space ends it.
fn lenient_address(text: &[u8]) -> Option<u32> {
    let text = text.split(|&byte| byte.is_ascii_whitespace() || byte == 11).next()?;
    let number = |part: &str| match part.strip_prefix("0x").or(part.strip_prefix("0X")) {
        _ if part.contains('+') => None,
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let numbers: Vec<u32> = str::from_utf8(text).ok()?.split('.').map(number).collect::<Option<_>>()?;
    let (&last, first) = numbers.split_last().filter(|(_, first)| first.len() < 4)?;
    let fits = first.iter().all(|&byte| byte <= 0xff) && last <= u32::MAX >> (8 * first.len());
    fits.then(|| first.iter().zip([24, 16, 8]).fold(last, |address, (byte, shift)| address | byte << shift))
}

fn from_text(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (family, text, place) =
        (flags(machine, call, 0)?, fixed_string(machine, call, 1)?, machine.argument(call, 2)?);
    let text = String::from_utf8_lossy(&text);
    let bytes = match family {
        libc::AF_INET => text.parse().map(|address: Ipv4Addr| address.octets().to_vec()),
        libc::AF_INET6 => text.parse().map(|address: Ipv6Addr| address.octets().to_vec()),
        _ => return failure(machine, libc::EAFNOSUPPORT),
    };
    bytes.map_or(Ok(Val::ZERO), |bytes| machine.write_bytes(place, &bytes).map(|()| Val::new(1)))
}

fn to_text(machine: &mut Machine, call: &Invocation<'_>) -> Flow<Val> {
    let (address, place, room) =
        (machine.argument(call, 1)?, machine.argument(call, 2)?, machine.size_argument(call, 3)?);
    let size = match flags(machine, call, 0)? {
        libc::AF_INET => 4,
        libc::AF_INET6 => 16,
        _ => return machine.set_errno(libc::EAFNOSUPPORT).map(|()| Val::ZERO),
    };
    let units = machine.read(address, Val::new(size), 1)?;
    let bytes = narrow(&machine.concretise_units(&units, "`inet_ntop`"));
    let text = match <[u8; 16]>::try_from(&bytes[..]) {
        Ok(octets) => format!("{}\0", Ipv6Addr::from(octets)),
        Err(_) => format!("{}\0", Ipv4Addr::new(bytes[0], bytes[1], bytes[2], bytes[3])),
    };
    if sizes::is_less(machine, room, Val::new(text.len() as u64)) {
        return machine.set_errno(libc::ENOSPC).map(|()| Val::ZERO);
    }
    machine.write_bytes(place, text.as_bytes()).map(|()| place)
}
