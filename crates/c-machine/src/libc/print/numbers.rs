//! Numbers as `printf` writes them.

use std::ffi::{CStr, CString};

use pathcomb_c_code::{Architecture, FloatKind};
use pathcomb_term::{Arena, Term};
use pathcomb_theory::{Cut, LetterCase, Offset, Text, digits_of, fits_digits};

use super::format::{Conversion, Flags};
use crate::libc::operands::join;
use crate::{Machine, Sign, Units, Val};

/// A conversion whose width and precision are known.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub flags: Flags,
    pub width: usize,
    pub precision: Option<usize>,
}

impl Layout {
    /// Fills a text up to the width with spaces.
    pub fn pad(&self, machine: &mut Machine, units: Units) -> Units {
        if self.width == 0 {
            return units;
        }
        let spaces = match &units {
            Units::Known(units) => Units::Known(vec![b' '.into(); self.width.saturating_sub(units.len())]),
            Units::Symbolic(text) => Units::Symbolic(filling(machine.arena(), text, self.width, b' ')),
        };
        join(machine, if self.flags.is_left { vec![units, spaces] } else { vec![spaces, units] })
    }
}

/// As many of a character as a text lacks to have a width.
fn filling(arena: &mut Arena, text: &Text, width: usize, character: u8) -> Text {
    let (count, character) = (text.shortfall(arena, width), arena.int(character));
    Text::cycle(arena, vec![character], count)
}

enum Number {
    Integer(u64),
    Float(f64),
}

/// What our own C library writes for one number.
fn by_host(layout: &Layout, letter: u8, number: &Number) -> Units {
    let Flags { is_left, has_plus, has_space, is_alternative, has_zeros } = layout.flags;
    let flags = [(is_left, '-'), (has_plus, '+'), (has_space, ' '), (is_alternative, '#'), (has_zeros, '0')];
    let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect();
    let modifier = if matches!(number, Number::Integer(_)) { "ll" } else { "" };
    let format = CString::new(format!("%{flags}*.*{modifier}{}", char::from(letter))).unwrap_or_default();
    let (width, precision) = (layout.width as i32, layout.precision.map_or(-1, |precision| precision as i32));
    // The largest double has 309 digits before its point.
    let mut buffer = vec![0u8; layout.width + layout.precision.unwrap_or(0) + 330];
    let (start, size) = (buffer.as_mut_ptr().cast(), buffer.len());
    // SAFETY: the buffer has the size given, and the format asks for two `int`s and then for the number's own type.
    unsafe {
        match *number {
            Number::Integer(bits) => libc::snprintf(start, size, format.as_ptr(), width, precision, bits),
            Number::Float(number) => libc::snprintf(start, size, format.as_ptr(), width, precision, number),
        };
    }
    Units::of_bytes(CStr::from_bytes_until_nul(&buffer).map_or(&[], CStr::to_bytes))
}

pub(super) fn float(machine: &mut Machine, conversion: &Conversion, layout: &Layout, value: Val) -> Units {
    let kind = match machine.code.architecture {
        _ if conversion.size < 16 => FloatKind::Double,
        Architecture::X86_64 => FloatKind::Extended,
        Architecture::AArch64 => FloatKind::Quadruple,
    };
    let number = machine.concretise_float(value, kind, "the digits of a float");
    by_host(layout, conversion.letter, &Number::Float(number))
}

/// It has as many digits as an address usually has, but not the same.
pub(super) fn pointer(machine: &mut Machine, layout: &Layout, value: Val) -> Units {
    let bits = machine.concretise(value, "the digits of a pointer") as u64;
    if bits == 0 {
        return layout.pad(machine, Units::of_bytes(b"(nil)"));
    }
    let shown = if machine.memory.is_address(bits) {
        0x55 << 40 | (bits >> 20 ^ bits) & ((1 << 40) - 1)
    } else {
        bits
    };
    let flags = Flags { is_alternative: true, ..layout.flags };
    by_host(&Layout { flags, ..*layout }, b'x', &Number::Integer(shown))
}

pub(super) fn integer(machine: &mut Machine, conversion: &Conversion, layout: &Layout, value: Val) -> Units {
    let (width, letter) = (8 * conversion.size.min(8), conversion.letter);
    let sign = if matches!(letter, b'd' | b'i') { Sign::Signed } else { Sign::Unsigned };
    if machine.known(value).is_none() && !(letter == b'o' && layout.flags.is_alternative) {
        let term = machine.term(value, width, sign);
        let span = machine.span(term).intersection(sign.span(width));
        let text = symbolic(machine.arena(), term, (span.low, span.high), letter, layout);
        return layout.pad(machine, Units::Symbolic(text));
    }
    let (bits, unused) = (machine.concretise(value, "`%#o`") as u64, 64 - width);
    let bits = match sign {
        Sign::Signed => ((bits << unused).cast_signed() >> unused).cast_unsigned(),
        Sign::Unsigned => bits << unused >> unused,
    };
    by_host(layout, letter, &Number::Integer(bits))
}

/// A number within bounds, without the spaces around it. Its length depends only on comparisons with constants.
fn symbolic(arena: &mut Arena, number: Term, (low, high): (i128, i128), letter: u8, layout: &Layout) -> Text {
    let base: u32 = match letter {
        b'o' => 8,
        b'x' | b'X' => 16,
        _ => 10,
    };
    let is_negative = if low < 0 { arena.at_most(number, -1) } else { Term::FALSE };
    let negated = arena.neg(number);
    let magnitude = arena.ite(is_negative, negated, number);
    let most = low.unsigned_abs().max(high.unsigned_abs()).max(1).ilog(base.into()) + 1;
    let case = if letter == b'X' { LetterCase::Upper } else { LetterCase::Lower };
    let all = digits_of(arena, magnitude, base, most, case);
    let (all, least) = (Text::from_units(arena, all), layout.precision.unwrap_or(1));
    let mut start = Offset::constant(arena, 0);
    for count in (least.min(most as usize) as u32..most).rev() {
        let (fits, later) =
            (fits_digits(arena, magnitude, base, count), Offset::constant(arena, (most - count) as usize));
        start = Offset::choose(arena, fits, &later, &start);
    }
    let digits = all.slice(arena, &Cut::FromStart(start), &Cut::FromEnd(0));

    let flags = layout.flags;
    let (is_first, first, otherwise) = match letter {
        b'd' | b'i' if flags.has_plus => (is_negative, "-", "+"),
        b'd' | b'i' => (is_negative, "-", if flags.has_space { " " } else { "" }),
        b'x' if flags.is_alternative => (arena.is(number, 0), "", "0x"),
        b'X' if flags.is_alternative => (arena.is(number, 0), "", "0X"),
        _ => (Term::FALSE, "", ""),
    };
    let (first, otherwise) = (Text::literal(arena, first), Text::literal(arena, otherwise));
    let prefix =
        if is_first == Term::FALSE { otherwise } else { Text::choose(arena, is_first, &first, &otherwise) };
    let zeros = if flags.has_zeros && !flags.is_left && layout.precision.is_none() {
        let bare = Text::concat(arena, &[prefix.clone(), digits.clone()]);
        filling(arena, &bare, layout.width, b'0')
    } else {
        Text::constant(arena, vec![b'0'.into(); least.saturating_sub(most as usize)])
    };
    Text::concat(arena, &[prefix, zeros, digits])
}
