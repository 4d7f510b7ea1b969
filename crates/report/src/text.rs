//! Small helpers for text that people read.

/// The text with everything that could steer a terminal written as an escape.
pub fn printable(text: &str) -> String {
    let reorders = |unit: char| matches!(unit, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    for unit in text.chars() {
        if unit.is_control() || reorders(unit) {
            safe.extend(unit.escape_default());
        } else {
            safe.push(unit);
        }
    }
    safe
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
