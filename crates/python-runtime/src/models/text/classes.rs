//! Python's classes of characters.

use pathcomb_theory::CharClass;

/// What `bytes.isspace` accepts.
pub(super) fn ascii_space() -> CharClass {
    CharClass::chars(" \t\n\r\x0b\x0c")
}

/// What `str.isspace` accepts.
pub(super) fn unicode_space() -> CharClass {
    let singles =
        CharClass::chars("\x1c\x1d\x1e\x1f\u{85}\u{a0}\u{1680}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}");
    ascii_space().union(&singles).union(&CharClass::range('\u{2000}', '\u{200a}'))
}

/// Where `splitlines` splits.
pub(super) fn line_breaks(unicode: bool) -> CharClass {
    CharClass::chars(if unicode { "\n\r\x0b\x0c\x1c\x1d\x1e\u{85}\u{2028}\u{2029}" } else { "\n\r" })
}

pub(super) fn space(unicode: bool) -> CharClass {
    if unicode { unicode_space() } else { ascii_space() }
}

/// The ASCII characters of identifiers.
pub(super) fn word() -> CharClass {
    CharClass::digits(36).union(&CharClass::chars("_"))
}
