//! Java's literals, in ASCII.

use std::fmt::Write;

use pathcomb_jvm_class::Primitive;
use pathcomb_jvm_script::Scalar;

pub fn text(units: &[u16]) -> String {
    format!("\"{}\"", units.iter().map(|&unit| escaped(unit, b'"')).collect::<String>())
}

pub fn quoted(words: &str) -> String {
    text(&Vec::from_iter(words.encode_utf16()))
}

/// The compiler reads `\u` escapes before anything else, so none may stand for a line's end, a quote or a backslash.
fn escaped(unit: u16, quote: u8) -> String {
    match u8::try_from(unit) {
        Ok(b'\n') => r"\n".into(),
        Ok(b'\r') => r"\r".into(),
        Ok(b'\t') => r"\t".into(),
        Ok(byte) if byte == b'\\' || byte == quote => format!("\\{}", char::from(byte)),
        Ok(byte @ b' '..=b'~') => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    }
}

/// Source code that means the same in any encoding.
pub fn ascii(source: &str) -> String {
    source.encode_utf16().fold(String::new(), |mut ascii, unit| {
        match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(byte) => ascii.push(byte.into()),
            None => _ = write!(ascii, "\\u{unit:04x}"),
        }
        ascii
    })
}

/// An expression of exactly the scalar's type.
pub fn scalar(scalar: Scalar) -> String {
    match (scalar, element(scalar)) {
        (Scalar::Whole(narrow @ (Primitive::Byte | Primitive::Short), _), text)
            if !text.ends_with("VALUE") =>
        {
            format!("({}) {text}", narrow.keyword())
        }
        (_, text) => text,
    }
}

/// As an array's initialiser or an assignment takes it, which narrows by itself.
pub fn element(scalar: Scalar) -> String {
    match scalar {
        Scalar::Whole(Primitive::Boolean, number) => (number != 0).to_string(),
        Scalar::Whole(Primitive::Char, number) => format!("'{}'", escaped(number as u16, b'\'')),
        Scalar::Whole(Primitive::Long, number) => whole(number, "Long", i64::MAX, "L"),
        Scalar::Whole(Primitive::Int, number) => whole(number, "Integer", i32::MAX.into(), ""),
        Scalar::Whole(Primitive::Short, number) => whole(number, "Short", i16::MAX.into(), ""),
        Scalar::Whole(_, number) => number.to_string(),
        Scalar::Float(number) => named(number.into(), "Float", f32::MAX.into(), f32::from_bits(1).into())
            .unwrap_or_else(|| format!("{number:?}f")),
        Scalar::Double(number) => {
            named(number, "Double", f64::MAX, f64::from_bits(1)).unwrap_or_else(|| format!("{number:?}"))
        }
    }
}

fn whole(number: i64, class: &str, greatest: i64, suffix: &str) -> String {
    if number == greatest {
        return format!("{class}.MAX_VALUE");
    } else if number == -greatest - 1 {
        return format!("{class}.MIN_VALUE");
    }
    let mut digits = number.unsigned_abs().to_string();
    if digits.len() > 5 {
        (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    format!("{}{digits}{suffix}", if number < 0 { "-" } else { "" })
}

fn named(number: f64, class: &str, greatest: f64, least: f64) -> Option<String> {
    let sign = if number < 0.0 { "-" } else { "" };
    Some(match number.abs() {
        _ if number.is_nan() => format!("{class}.NaN"),
        f64::INFINITY => format!("{class}.{}_INFINITY", if number < 0.0 { "NEGATIVE" } else { "POSITIVE" }),
        size if size == greatest => format!("{sign}{class}.MAX_VALUE"),
        size if size == least => format!("{sign}{class}.MIN_VALUE"),
        _ => return None,
    })
}

/// How far computed numbers may be off: `Math` may round otherwise on another machine. None if all are round.
pub fn tolerance(numbers: &[f64]) -> Option<String> {
    let is_long = |number: &f64| {
        let digits = format!("{:e}", number.abs());
        number.is_normal() && number.abs() < f64::MAX && digits.find('e').is_some_and(|length| length > 12)
    };
    let greatest = numbers.iter().filter(|it| is_long(it)).map(|number| number.abs()).reduce(f64::max)?;
    Some(format!("1e{}", (greatest.log10().floor() as i32 - 12).max(-320)))
}

/// The code with what is inside its literals blanked out. Every byte keeps its place.
pub fn outside_literals(code: &str) -> String {
    let (mut quote, mut is_escaped, mut blanked) = (None, false, String::with_capacity(code.len()));
    for letter in code.chars() {
        let is_inside = quote.is_some();
        match (quote, letter) {
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if letter == open && !is_escaped => quote = None,
            _ => {}
        }
        is_escaped = is_inside && letter == '\\' && !is_escaped;
        if is_inside {
            blanked.extend(std::iter::repeat_n('#', letter.len_utf8()))
        } else {
            blanked.push(letter)
        }
    }
    blanked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_escape_ends_a_line_or_a_literal() {
        let units = [0x0a, 0x0d, 0x22, 0x27, 0x5c, 0x75, 0, 0xd800, 0xe9];
        assert_eq!(text(&units), r#""\n\r\"'\\u\u0000\ud800\u00e9""#);
        assert_eq!(scalar(Scalar::Whole(Primitive::Char, 0x27)), r"'\''");
    }

    #[test]
    fn numbers_keep_their_type_and_sign() {
        let written = [
            Scalar::Whole(Primitive::Long, i64::MIN),
            Scalar::Whole(Primitive::Long, -9_000_000_001),
            Scalar::Whole(Primitive::Int, 424_242),
            Scalar::Whole(Primitive::Byte, -128),
            Scalar::Double(-0.0),
            Scalar::Double(f64::NEG_INFINITY),
            Scalar::Double(1e300),
            Scalar::Float(f32::NAN),
            Scalar::Float(0.1),
        ];
        let expected = "Long.MIN_VALUE -9_000_000_001L 424_242 (byte) -128 -0.0 Double.NEGATIVE_INFINITY 1e300 Float.NaN 0.1f";
        assert_eq!(written.map(scalar).join(" "), expected);
    }

    #[test]
    fn only_computed_numbers_have_a_tolerance() {
        assert_eq!(tolerance(&[2.5, f64::NAN, f64::MAX]), None);
        assert_eq!(tolerance(&[2.5, 100.0 / 3.0]).as_deref(), Some("1e-11"));
    }
}
