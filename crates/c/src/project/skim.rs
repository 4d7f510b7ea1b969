//! What a glance at a source shows, at a thousandth of the cost of compiling it. Macros are not expanded.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Debug, Default)]
pub struct Skim {
    pub includes: Vec<Include>,
    /// The names outside all braces, and those in lines that are not indented: all that it may define.
    pub outer_names: HashSet<String>,
    /// Whether it defines a function.
    pub has_bodies: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Include {
    pub path: PathBuf,
    pub is_quoted: bool,
}

impl Skim {
    /// A file that cannot be read shows nothing.
    pub fn of(path: &Path) -> Skim {
        Skim::of_text(&std::fs::read(path).unwrap_or_default())
    }

    fn of_text(text: &[u8]) -> Skim {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
        let mut skim = Skim::default();
        let (mut depth, mut last) = (0_usize, b' ');
        for line in logical_lines(text).split(|&byte| byte == b'\n') {
            if let Some(directive) = line.trim_ascii_start().strip_prefix(b"#") {
                skim.includes.extend(include(directive));
                continue;
            }
            // Conditional code can leave the braces unbalanced.
            let is_outer = line.first().is_some_and(|first| !first.is_ascii_whitespace());
            let mut rest = line;
            while let Some(&first) = rest.first() {
                let name =
                    rest.iter().take_while(|&&byte| byte == b'_' || byte.is_ascii_alphanumeric()).count();
                if name > 0 && (is_outer || depth == 0) {
                    skim.outer_names.insert(String::from_utf8_lossy(&rest[..name]).into_owned());
                }
                skim.has_bodies |= first == b'{' && last == b')';
                depth = (depth + usize::from(first == b'{')).saturating_sub(usize::from(first == b'}'));
                last = if first.is_ascii_whitespace() { last } else { first };
                rest =
                    &rest[if matches!(first, b'"' | b'\'') { literal_length(rest) } else { name.max(1) }..];
            }
        }
        skim
    }
}

/// The text without comments, and with continued lines joined.
fn logical_lines(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while !text.is_empty() {
        let until = |end: &[u8]| text[2..].windows(end.len()).position(|it| it == end).map(|found| found + 2);
        let (length, kept): (usize, &[u8]) = match text {
            [b'/', b'*', ..] => (until(b"*/").map_or(text.len(), |end| end + 2), b" "),
            [b'/', b'/', ..] => (until(b"\n").unwrap_or(text.len()), b""),
            [b'\\', b'\n', ..] => (2, b""),
            [b'\\', b'\r', b'\n', ..] => (3, b""),
            [b'"' | b'\'', ..] => (literal_length(text), &text[..literal_length(text)]),
            _ => (1, &text[..1]),
        };
        plain.extend_from_slice(kept);
        text = &text[length..];
    }
    plain
}

/// Of the literal that the text starts with. One that is not closed ends with its line.
fn literal_length(text: &[u8]) -> usize {
    let mut index = 1;
    while let Some(&byte) = text.get(index).filter(|&&byte| byte != b'\n') {
        index += if byte == b'\\' { 2 } else { 1 };
        if byte == text[0] {
            break;
        }
    }
    index.min(text.len())
}

fn include(directive: &[u8]) -> Option<Include> {
    let (&open, rest) =
        directive.trim_ascii_start().strip_prefix(b"include")?.trim_ascii_start().split_first()?;
    let close = [(b'"', b'"'), (b'<', b'>')].into_iter().find(|pair| pair.0 == open)?.1;
    let path = OsStr::from_bytes(&rest[..rest.iter().position(|&byte| byte == close)?]);
    Some(Include { path: path.into(), is_quoted: open == b'"' })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_outer_names_count() {
        let skim =
            Skim::of_text(b"/* hidden */\n  int outer(void) { // }\n  inner(\"}\", '}');\n  second();\n}\n");
        let mut names: Vec<_> = skim.outer_names.iter().map(String::as_str).collect();
        names.sort_unstable();
        assert_eq!(names, ["int", "outer", "void"]);
        assert!(skim.has_bodies);
    }

    #[test]
    fn a_macro_is_no_body() {
        let skim = Skim::of_text(b"#define EACH(x) \\\r\n for (;;) { x }\r\nstruct a { int b; };\n/*");
        assert!(!skim.has_bodies);
    }

    #[test]
    fn includes_are_found_outside_comments() {
        let skim =
            Skim::of_text(b"\xef\xbb\xbf# include <a/b.h>\n//#include \"c.h\"\n#include\"d e.h\" // \xe9\n");
        let include = |path: &str, is_quoted| Include { path: path.into(), is_quoted };
        assert_eq!(skim.includes, [include("a/b.h", false), include("d e.h", true)]);
    }
}
