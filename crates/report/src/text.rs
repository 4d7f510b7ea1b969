//! Small helpers for text that people read.

use unicode_width::UnicodeWidthStr;

/// The text with everything that could steer a terminal written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for unit in text.chars() {
        if steers(unit) {
            safe.extend(unit.escape_default());
        } else {
            safe.push(unit);
        }
    }
    safe
}

/// Whether a character moves the cursor, ends a line or reorders the text around it.
pub(crate) fn steers(unit: char) -> bool {
    let is_mark = matches!(unit, '\u{61c}' | '\u{200e}' | '\u{200f}');
    unit.is_control() || is_mark || matches!(unit, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// In the columns of a terminal.
pub(crate) fn width(text: &str) -> usize {
    text.width()
}

/// The text with spaces after it, up to a width.
pub(crate) fn pad(text: &str, columns: usize) -> String {
    text.to_owned() + &" ".repeat(columns.saturating_sub(width(text)))
}

/// Such as `1 test` or `2 tests`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Sorted line numbers as `3, 7-9`.
pub(crate) fn ranges(lines: &[u32]) -> String {
    let range = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    lines.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_stay_text() {
        assert_eq!(printable("é\u{1b}[2J\n\0"), r"é\u{1b}[2J\n\u{0}");
    }

    #[test]
    fn neighbouring_lines_join() {
        assert_eq!(ranges(&[3, 7, 8, 9, 12]), "3, 7-9, 12");
    }
}
