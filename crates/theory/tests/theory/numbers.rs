use pathcomb_term::{Const, Sort};
use pathcomb_theory::{
    ByteOrder, IntegerSyntax, LetterCase, Pattern, Regex, Text, digits_of, fits_digits, integer_from_bytes,
    integer_to_bytes,
};

use crate::world::in_worlds;

#[test]
fn integers_parse() {
    in_worlds(1500, |w| {
        let (word, base) = (w.word("0011179aF-+", 4), [2, 10, 16, 36][w.random.usize(..4)]);
        let (text, expected) = (w.text(&word), i64::from_str_radix(&word, base).ok());
        let regex = Regex::new(&IntegerSyntax { base, ..IntegerSyntax::default() }.pattern()).unwrap();
        let (valid, value) = (regex.accepts(&mut w.arena, &text), text.integer_value(&mut w.arena, base));
        assert_eq!(w.holds(valid).then(|| w.int(value)), expected, "{word:?} in base {base}");
        if expected.is_some() && !word.starts_with(['+', '-']) {
            let value = text.digits_value(&mut w.arena, base);
            assert_eq!(Some(w.int(value)), expected);
        }
    });
}

#[test]
fn decimals_parse() {
    in_worlds(500, |w| {
        let word = format!("{}{}.{}", w.word("-", 1), w.word("0139", 3), w.word("0139", 4));
        let Ok(expected) = word.parse() else { return };
        let value = w.text(&word).decimal_value(&mut w.arena, Sort::Float64);
        assert_eq!(w.value(value), Const::float64(expected), "{word}");
    });
}

#[test]
fn integers_format() {
    in_worlds(300, |w| {
        let value = w.random.u32(..) >> w.random.u32(..32);
        let term = w.number(value);
        for (base, expected) in
            [(10, format!("{value}")), (16, format!("{value:X}")), (2, format!("{value:b}"))]
        {
            let count = expected.len() as u32;
            let fits = [count - 1, count].map(|count| fits_digits(&mut w.arena, term, base, count));
            assert_eq!(fits.map(|fits| w.holds(fits)), [value == 0, true]);
            let digits = digits_of(&mut w.arena, term, base, count, LetterCase::Upper);
            let text = Text::from_units(&mut w.arena, digits);
            assert_eq!(w.string(&text), expected);
        }
    });
}

#[test]
fn integers_go_to_bytes_and_back() {
    in_worlds(500, |w| {
        let (value, signed) = (w.random.i32(-70_000..70_000), w.random.bool());
        let (term, order) =
            (w.number(value), if w.random.bool() { ByteOrder::Big } else { ByteOrder::Little });
        let (fits, bytes) = integer_to_bytes(&mut w.arena, term, 2, order, signed);
        assert_eq!(
            w.holds(fits),
            if signed { i16::try_from(value).is_ok() } else { u16::try_from(value).is_ok() }
        );
        if w.holds(fits) {
            let expected = if order == ByteOrder::Big {
                (value as u16).to_be_bytes()
            } else {
                (value as u16).to_le_bytes()
            };
            assert_eq!(w.units(&bytes), expected.map(u32::from));
            let bytes = w.bounded(&expected.map(u32::from));
            let back = integer_from_bytes(&mut w.arena, &bytes, order, signed);
            assert_eq!(w.int(back), i64::from(value));
        }
    });
}

#[test]
fn utf8_encodes_validates_and_decodes() {
    let regex = Regex::new(&Pattern::utf8()).unwrap();
    in_worlds(400, |w| {
        let word = w.word("a\x7f\u{80}\u{7ff}\u{800}\u{d7ff}\u{ffff}\u{10000}\u{10ffff}", 3);
        let mut bytes = word.clone().into_bytes();
        let encoded = w.text(&word).encode_utf8(&mut w.arena);
        assert_eq!(w.units(&encoded), bytes.iter().map(|&byte| u32::from(byte)).collect::<Vec<_>>());
        if !bytes.is_empty() && w.random.bool() {
            let index = w.random.usize(..bytes.len());
            bytes[index] = w.random.u8(0x7f..);
        }
        let text = w.bounded(&bytes.iter().map(|&byte| u32::from(byte)).collect::<Vec<_>>());
        let (valid, decoded) = (regex.accepts(&mut w.arena, &text), text.decode_utf8(&mut w.arena));
        assert_eq!(w.holds(valid).then(|| w.string(&decoded)), String::from_utf8(bytes).ok());
    });
}
