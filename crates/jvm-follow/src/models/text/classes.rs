//! Java's classes of characters.

use pathcomb_term::{Arena, Term};
use pathcomb_theory::CharClass;

/// The zeros of the scripts whose digits fit in a `char`. They are the same in all JDKs since 9.
const ZEROS: [u32; 37] = [
    0x30, 0x660, 0x6f0, 0x7c0, 0x966, 0x9e6, 0xa66, 0xae6, 0xb66, 0xbe6, 0xc66, 0xce6, 0xd66, 0xde6, 0xe50,
    0xed0, 0xf20, 0x1040, 0x1090, 0x17e0, 0x1810, 0x1946, 0x19d0, 0x1a80, 0x1a90, 0x1b50, 0x1bb0, 0x1c40,
    0x1c50, 0xa620, 0xa8d0, 0xa900, 0xa9d0, 0xa9f0, 0xaa50, 0xabf0, 0xff10,
];

/// Reads `a-z` as a range, and any other character as itself.
pub fn ranges(notation: &str) -> CharClass {
    let units: Vec<u32> = notation.chars().map(u32::from).collect();
    let (mut rest, mut ranges) = (&units[..], Vec::new());
    while let [low, tail @ ..] = rest {
        let (high, tail) = match tail {
            [0x2d, high, tail @ ..] => (high, tail),
            _ => (low, tail),
        };
        ranges.push((*low, *high));
        rest = tail;
    }
    CharClass::new(ranges)
}

pub fn latin1() -> CharClass {
    ranges("\0-ÿ")
}

/// Every `char`.
pub fn basic_plane() -> CharClass {
    ranges("\0-\u{ffff}")
}

pub fn high_surrogates() -> CharClass {
    CharClass::range(0xd800u32, 0xdbffu32)
}

pub fn low_surrogates() -> CharClass {
    CharClass::range(0xdc00u32, 0xdfffu32)
}

pub fn surrogates() -> CharClass {
    high_surrogates().union(&low_surrogates())
}

pub fn whitespace() -> CharClass {
    ranges("\t-\r\x1c- \u{1680}\u{2000}-\u{2006}\u{2008}-\u{200a}\u{2028}\u{2029}\u{205f}\u{3000}")
}

/// What `trim` removes.
pub fn blanks() -> CharClass {
    ranges("\0- ")
}

/// What ends a line for a regular expression or a `Scanner`.
pub fn line_ends() -> CharClass {
    CharClass::chars("\n\r\u{85}\u{2028}\u{2029}")
}

/// What a predicate of `Character`, named without its `is`, accepts, and the code points for which that is exact.
pub fn property(name: &str) -> Option<(CharClass, CharClass)> {
    let (letters, digits) = (ranges("A-Za-zªµºÀ-ÖØ-öø-ÿ"), ranges("0-9"));
    let (start, ignorable) = (letters.union(&ranges("$_¢-¥")), ranges("\0-\x08\x0e-\x1b\x7f-\u{9f}\u{ad}"));
    let everywhere = |class| Some((class, basic_plane()));
    let within_latin1 = match name {
        "Digit" => return everywhere(CharClass::new(ZEROS.map(|zero| (zero, zero + 9)))),
        "Whitespace" => return everywhere(whitespace()),
        "SpaceChar" => {
            return everywhere(ranges(
                " \u{a0}\u{1680}\u{2000}-\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}",
            ));
        }
        "Space" => return everywhere(CharClass::chars(" \t\n\x0c\r")),
        "ISOControl" => return everywhere(ranges("\0-\x1f\x7f-\u{9f}")),
        "Surrogate" => return everywhere(surrogates()),
        "HighSurrogate" => return everywhere(high_surrogates()),
        "LowSurrogate" => return everywhere(low_surrogates()),
        "Letter" | "Alphabetic" | "UnicodeIdentifierStart" => letters,
        "LetterOrDigit" => letters.union(&digits),
        "UpperCase" => capitals(),
        "LowerCase" => ranges("a-zªµºß-öø-ÿ"),
        "TitleCase" | "Ideographic" => CharClass::default(),
        "Defined" => latin1(),
        "IdentifierIgnorable" => ignorable,
        "JavaIdentifierStart" => start,
        "JavaIdentifierPart" => start.union(&digits).union(&ignorable),
        "UnicodeIdentifierPart" => {
            let class = letters.union(&ranges("0-9_")).union(&ignorable);
            return Some((class, CharClass::ascii()));
        }
        _ => return None,
    };
    Some((within_latin1, latin1()))
}

fn capitals() -> CharClass {
    ranges("A-ZÀ-ÖØ-Þ")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Lower,
    Upper,
}

impl Case {
    /// The units for which [`Case::of`] is exact.
    pub fn domain(self) -> CharClass {
        match self {
            Case::Lower => latin1(),
            Case::Upper => latin1().intersection(&CharClass::chars("µßÿ").complement()),
        }
    }

    /// The unit in this case.
    pub fn of(self, arena: &mut Arena, unit: Term) -> Term {
        let (others, distance) =
            if self == Case::Lower { (capitals(), 32) } else { (ranges("a-zà-öø-þ"), -32) };
        let (changes, changed) = (others.contains(arena, unit), arena.offset(unit, distance));
        arena.ite(changes, changed, unit)
    }
}

/// The units that equal one of ASCII if case is ignored.
pub fn variants(unit: u32) -> CharClass {
    let exotic = match char::from_u32(unit) {
        Some('i' | 'I') => "\u{130}\u{131}",
        Some('k' | 'K') => "\u{212a}",
        Some('s' | 'S') => "\u{17f}",
        _ => "",
    };
    CharClass::of([unit]).ignoring_ascii_case().union(&CharClass::chars(exotic))
}

/// The ASCII character that has the same value as a digit. Any other `char` stays as it is.
pub fn ascii_digit(arena: &mut Arena, unit: Term) -> Term {
    let digits = ZEROS[1..].iter().map(|&zero| (zero, 10, b'0'));
    let wide_letters = [(0xff21, 26, b'A'), (0xff41, 26, b'a')];
    digits.chain(wide_letters).fold(unit, |otherwise, (first, count, ascii)| {
        let is_here = arena.between(unit, first, first + count - 1);
        let moved = arena.offset(unit, i64::from(ascii) - i64::from(first));
        arena.ite(is_here, moved, otherwise)
    })
}
