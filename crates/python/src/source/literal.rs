//! Literals of numbers, strings and bytes.

use std::fmt::Write;

use num_bigint::BigInt;
use unicode_width::UnicodeWidthChar;

use super::Expr;

/// CPython can be set to refuse decimal literals of more than 640 digits.
const MOST_DECIMAL_BITS: u64 = 2000;
/// A round number of more bits is written as a power.
const MOST_ROUND_BITS: u64 = 50;
/// A text that ends in more equal units is written with a product, if few come before them.
const MOST_REPEATS: usize = 20;
const LONGEST_LEAD: usize = 8;

/// Such as `10**30` or `2**64 - 1`.
fn power(value: &BigInt) -> Option<String> {
    let is_negative = value.sign() == num_bigint::Sign::Minus;
    [(0, ""), (1, " + 1"), (-1, " - 1")].into_iter().find_map(|(offset, rest)| {
        let round: BigInt = value - offset;
        let exponent = round.trailing_zeros()?;
        let is_base =
            |base: &u32| *BigInt::from(*base).pow(exponent as u32).magnitude() == *round.magnitude();
        let base = [10, 2].into_iter().find(is_base)?;
        Some(if is_negative {
            format!("-({base}**{exponent}){rest}")
        } else {
            format!("{base}**{exponent}{rest}")
        })
    })
}

/// Such as `"v" + "0" * 300`.
pub fn repetitive<T: PartialEq>(units: &[T], write: impl Fn(&[T]) -> String) -> Option<Expr> {
    let count = units.iter().rev().take_while(|&unit| Some(unit) == units.last()).count();
    let (lead, run) = units.split_at(units.len() - count);
    (count > MOST_REPEATS && lead.len() <= LONGEST_LEAD).then(|| {
        let start = if lead.is_empty() { String::new() } else { write(lead) + " + " };
        Expr::Atom(format!("{start}{} * {count}", write(&run[..1])))
    })
}

/// Whether the atom is one of those powers or products.
pub fn is_formula(atom: &str) -> bool {
    !atom.ends_with(['"', '\'']) && atom.contains('*')
}

pub fn int(value: &BigInt) -> Expr {
    if value.bits() > MOST_ROUND_BITS
        && let Some(power) = power(value)
    {
        return Expr::Atom(power);
    }
    let sign = if value.sign() == num_bigint::Sign::Minus { "-" } else { "" };
    if value.bits() > MOST_DECIMAL_BITS {
        return Expr::Atom(format!("{sign}0x{:X}", value.magnitude()));
    }
    Expr::atom(value)
}

pub fn float(value: f64) -> Expr {
    if value.is_finite() {
        Expr::Atom(format!("{value:?}"))
    } else {
        Expr::builtin("float", [Expr::text(&value.to_string().to_lowercase())])
    }
}

/// Double quotes, unless they would need more escapes.
fn quote_for(units: impl Iterator<Item = u32> + Clone) -> char {
    let count = |quote: char| units.clone().filter(|&unit| unit == u32::from(quote)).count();
    if count('"') > count('\'') { '\'' } else { '"' }
}

/// Whether the character can stand in source as itself: it shows, and does not reorder or join its neighbours.
pub fn is_plain(letter: char) -> bool {
    let right_to_left = matches!(letter as u32, 0x590..=0x8FF | 0xFB1D..=0xFEFF | 0x10800..=0x1EFFF);
    let shows = letter.escape_debug().len() == 1 && matches!(letter.width(), Some(1 | 2));
    matches!(letter, ' '..='~') || (shows && !right_to_left && !letter.is_whitespace())
}

fn escape(unit: u32, quote: char, is_text: bool, out: &mut String) {
    let _ = match char::from_u32(unit) {
        Some('\n') => out.write_str("\\n"),
        Some('\r') => out.write_str("\\r"),
        Some('\t') => out.write_str("\\t"),
        Some(letter) if letter == quote || letter == '\\' => write!(out, "\\{letter}"),
        Some(letter) if is_plain(letter) && (is_text || letter.is_ascii()) => out.write_char(letter),
        _ if unit <= 0xFF => write!(out, "\\x{unit:02x}"),
        _ if unit <= 0xFFFF => write!(out, "\\u{unit:04x}"),
        _ => write!(out, "\\U{:08x}", unit.min(char::MAX.into())),
    };
}

fn quoted(units: impl Iterator<Item = u32> + Clone, is_text: bool) -> String {
    let quote = quote_for(units.clone());
    let mut out = format!("{}{quote}", if is_text { "" } else { "b" });
    units.for_each(|unit| escape(unit, quote, is_text, &mut out));
    out.push(quote);
    out
}

pub fn text(points: &[u32]) -> String {
    quoted(points.iter().copied(), true)
}

pub fn bytes(bytes: &[u8]) -> Expr {
    Expr::Atom(quoted(bytes.iter().map(|&byte| byte.into()), false))
}

/// A regular expression that finds the text.
pub fn pattern(points: &[u32]) -> Expr {
    let is_special = |point: u32| char::from_u32(point).is_some_and(|it| "\\.^$*+?{}[]|()".contains(it));
    let escaped: Vec<u32> = (points.iter())
        .flat_map(|&point| is_special(point).then_some(u32::from('\\')).into_iter().chain([point]))
        .collect();
    let raw: Option<String> =
        escaped.iter().map(|&it| char::from_u32(it).filter(|&it| is_plain(it))).collect();
    match raw.filter(|_| escaped.len() > points.len()) {
        Some(raw) if !raw.contains('"') => Expr::Atom(format!("r\"{raw}\"")),
        Some(raw) if !raw.contains('\'') => Expr::Atom(format!("r'{raw}'")),
        _ => Expr::Text(escaped),
    }
}
