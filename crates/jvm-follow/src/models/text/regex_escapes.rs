//! The quoting and the named classes of regular expressions.

use pathcomb_theory::CharClass;

use super::classes::{self, ranges};

/// An escape that means the character in any place.
pub fn escaped(character: char) -> String {
    format!("\\x{{{:x}}}", u32::from(character))
}

/// Writes what stands between `\Q` and `\E` as escapes.
pub fn unquoted(mut source: &str) -> String {
    let mut plain = String::new();
    while let Some(first) = source.chars().next() {
        if let Some(quoted) = source.strip_prefix("\\Q") {
            let (quoted, rest) = quoted.split_once("\\E").unwrap_or((quoted, ""));
            plain.extend(quoted.chars().map(escaped));
            source = rest;
        } else {
            let length = source.chars().take(1 + usize::from(first == '\\')).map(char::len_utf8).sum();
            plain.push_str(&source[..length]);
            source = &source[length..];
        }
    }
    plain
}

pub fn word() -> CharClass {
    ranges("0-9A-Za-z_")
}

pub fn vertical_space() -> CharClass {
    ranges("\n-\r\u{85}\u{2028}\u{2029}")
}

/// The class that `\p` names, and the units for which it is exact.
pub fn property(name: &str) -> Option<(CharClass, CharClass)> {
    let everywhere = |notation| Some((ranges(notation), CharClass::any()));
    let within_ascii = |notation| Some((ranges(notation), CharClass::ascii()));
    match name {
        "Lower" => everywhere("a-z"),
        "Upper" => everywhere("A-Z"),
        "ASCII" | "InBasicLatin" => everywhere("\0-\x7f"),
        "Alpha" => everywhere("A-Za-z"),
        "Digit" => everywhere("0-9"),
        "Alnum" => everywhere("0-9A-Za-z"),
        "Punct" => everywhere("!-/:-@[-`{-~"),
        "Graph" => everywhere("!-~"),
        "Print" => everywhere(" -~"),
        "Blank" => everywhere(" \t"),
        "Cntrl" => everywhere("\0-\x1f\x7f"),
        "XDigit" => everywhere("0-9A-Fa-f"),
        "Space" => everywhere("\t-\r "),
        "InCombiningDiacriticalMarks" => everywhere("\u{300}-\u{36f}"),
        "L" | "IsL" | "IsLetter" | "IsAlphabetic" | "IsLatin" => within_ascii("A-Za-z"),
        "Lu" | "IsUppercase" => within_ascii("A-Z"),
        "Ll" | "IsLowercase" => within_ascii("a-z"),
        "N" | "Nd" | "IsDigit" => within_ascii("0-9"),
        "Z" | "Zs" => within_ascii(" "),
        "M" | "Mn" => within_ascii(""),
        "C" | "Cc" => within_ascii("\0-\x1f\x7f"),
        "P" | "IsPunctuation" => within_ascii("!-#%-*,-/:;?@[-]_{}"),
        "S" => within_ascii("$+<=>^`|~"),
        _ => classes::property(name.strip_prefix("java")?),
    }
}
