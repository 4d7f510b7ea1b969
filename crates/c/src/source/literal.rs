//! Numbers and strings as C source.

use std::fmt::Write;

use pathcomb_c_code::FloatKind;

/// A string is split where a piece has come to this many characters.
const PIECE: usize = 88;

/// A string of bytes. Long ones are in pieces, with a line break between them.
pub fn string(bytes: &[u8]) -> String {
    quoted("", &bytes.iter().map(|&byte| byte.into()).collect::<Vec<u32>>())
}

/// The same on one line, and cut short, for messages.
pub fn excerpt(bytes: &[u8]) -> String {
    const MOST: usize = 60;
    let text = string(&bytes[..bytes.len().min(MOST)]).replace("\"\n\"", "");
    if bytes.len() > MOST { format!("{text}... ({} bytes)", bytes.len()) } else { text }
}

/// A string of units, with a prefix such as `L`.
pub fn quoted(prefix: &str, units: &[u32]) -> String {
    let (mut text, mut start) = (format!("{prefix}\""), 0);
    for (index, &unit) in units.iter().enumerate() {
        let next = units.get(index + 1).and_then(|&next| char::from_u32(next));
        match unit {
            0x22 => text.push_str("\\\""),
            // The second of two question marks could start a trigraph.
            0x3f if text.ends_with('?') => text.push_str("\\?"),
            0 if !next.is_some_and(|next| next.is_digit(8)) => text.push_str("\\0"),
            _ => match plain(unit) {
                Some(plain) => text.push_str(&plain),
                // An octal escape ends after three digits, and a hexadecimal one never.
                None if next.is_some_and(|next| next.is_ascii_hexdigit()) && unit < 0o400 => {
                    let _ = write!(text, "\\{unit:03o}");
                }
                None => {
                    let _ = write!(text, "\\x{unit:02x}");
                    if next.is_some_and(|next| next.is_ascii_hexdigit()) {
                        let _ = write!(text, "\" {prefix}\"");
                    }
                }
            },
        }
        let is_full = text.len() - start >= PIECE || unit == 0x0a && units.len() > PIECE / 2;
        if is_full && index + 1 < units.len() {
            let _ = write!(text, "\"\n{prefix}\"");
            start = text.len();
        }
    }
    text + "\""
}

/// The unit itself or its escape, unless it needs a number.
fn plain(unit: u32) -> Option<String> {
    Some(match char::from_u32(unit)? {
        '\n' => "\\n".to_owned(),
        '\t' => "\\t".to_owned(),
        '\r' => "\\r".to_owned(),
        '\\' => "\\\\".to_owned(),
        plain @ ' '..='~' => plain.to_string(),
        _ => return None,
    })
}

pub fn character(byte: u8) -> String {
    match byte {
        0 => "'\\0'".to_owned(),
        b'\'' => "'\\''".to_owned(),
        _ => format!("'{}'", plain(byte.into()).unwrap_or_else(|| format!("\\x{byte:02x}"))),
    }
}

/// An integer for a type of this width. The limits are those of `<limits.h>`.
pub fn integer(value: i128, width: u8, is_signed: bool) -> String {
    let name = match width {
        16 => "SHRT",
        32 => "INT",
        64 => "LONG",
        _ => "",
    };
    if !name.is_empty() {
        let most = (1i128 << (width - u8::from(is_signed))) - 1;
        let sign = if is_signed { "" } else { "U" };
        match (most - value, value + most + 1) {
            (0, _) => return format!("{sign}{name}_MAX"),
            (gap @ 1..=2, _) => return format!("{sign}{name}_MAX - {gap}"),
            (_, 0) if is_signed => return format!("{name}_MIN"),
            (_, gap @ 1..=2) if is_signed => return format!("{name}_MIN + {gap}"),
            _ => {}
        }
    }
    match (i64::try_from(value), u64::try_from(value)) {
        (Ok(value), _) if value != i64::MIN => value.to_string(),
        (_, Ok(value)) => format!("{value}u"),
        _ => format!("((unsigned __int128){:#x}u << 64 | {:#x}u)", (value >> 64) as u64, value as u64),
    }
}

/// The shortest digits that give the same value back. `NAN` and `INFINITY` are those of `<math.h>`.
pub fn float(value: f64, kind: FloatKind) -> String {
    let value = if kind == FloatKind::Single { f64::from(value as f32) } else { value };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match kind {
        _ if value.is_nan() => format!("{sign}NAN"),
        _ if value.is_infinite() => format!("{sign}INFINITY"),
        FloatKind::Single => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// Text that is safe within a comment.
pub fn remark(text: &str) -> String {
    let text: String = text.chars().map(|next| if next.is_control() { ' ' } else { next }).collect();
    text.replace("*/", "*\\/").replace("/*", "/\\*").replace("??", "?\\?")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escape_never_swallows_what_follows() {
        assert_eq!(string(b"\x001\0\xffa\xff!??/\"\\"), r#""\0001\0\377a\xff!?\?/\"\\""#);
        assert_eq!(quoted("L", &[0x20ac, 0x31]), r#"L"\x20ac" L"1""#);
    }

    #[test]
    fn limits_go_by_their_names() {
        let written = [
            integer(i32::MIN.into(), 32, true),
            integer((u64::MAX - 1).into(), 64, false),
            integer(0, 32, false),
            integer(1 << 63, 64, false),
            integer(-128, 8, true),
        ];
        assert_eq!(written, ["INT_MIN", "ULONG_MAX - 1", "0", "9223372036854775808u", "-128"]);
    }

    #[test]
    fn floats_come_back_the_same() {
        assert_eq!([float(0.1, FloatKind::Single), float(-0.0, FloatKind::Double)], ["0.1f", "-0.0"]);
        assert_eq!([float(1e300, FloatKind::Single), float(1e300, FloatKind::Double)], ["INFINITY", "1e300"]);
    }
}
