//! Tells words, literals and comments apart. Any text gives tokens, however wrong it is.

use super::Syntax;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name, a keyword or a number.
    Word,
    /// A string or a character, with its quotes.
    Quoted,
    Comment,
    /// Any other character.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// Where it starts, from 1.
    pub line: u32,
    pub last_line: u32,
    /// The white space before it, if no code comes before it on its line or on one that is continued there.
    pub indent: Option<usize>,
}

/// The lines of the text must end in `\n`.
pub fn tokens(text: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut rest, mut line, mut indent) = (text, 1_u32, Some(0));
    while let Some(first) = rest.chars().next() {
        let (kind, length) = match first {
            '\\' if rest.starts_with("\\\n") => (None, 2),
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ => {
                let (kind, length) = scan(rest, first, syntax);
                (Some(kind), length)
            }
        };
        let (text, after) = rest.split_at(length);
        let last_line = line.saturating_add(text.matches('\n').count() as u32);
        tokens.extend(kind.map(|kind| Token { kind, text, line, last_line, indent }));
        indent = match kind {
            None if first == '\n' => Some(0),
            None => indent.map(|width| width + 1),
            Some(Kind::Comment) => indent,
            Some(_) => None,
        };
        (rest, line) = (after, last_line);
    }
    tokens
}

/// The kind and the length of the token that the text starts with.
fn scan(text: &str, first: char, syntax: Syntax) -> (Kind, usize) {
    let is_python = syntax == Syntax::Python;
    let is_letter = |unit: char| unit.is_alphanumeric() || matches!(unit, '_' | '$');
    if text.starts_with(if is_python { "#" } else { "//" }) {
        (Kind::Comment, text.find('\n').unwrap_or(text.len()))
    } else if !is_python && text.starts_with("/*") {
        (Kind::Comment, text[2..].find("*/").map_or(text.len(), |end| end + 4))
    } else if matches!(first, '"' | '\'') {
        let triple = ["\"\"\"", "'''"].into_iter().find(|it| syntax != Syntax::C && text.starts_with(it));
        (Kind::Quoted, quoted_length(text, triple.unwrap_or(&text[..1])))
    } else if is_letter(first) {
        // C writes a million as 1'000'000.
        let has_separators = syntax == Syntax::C && first.is_ascii_digit();
        let end = text.find(|unit| !(is_letter(unit) || has_separators && unit == '\''));
        (Kind::Word, end.unwrap_or(text.len()))
    } else {
        (Kind::Mark, first.len_utf8())
    }
}

/// A literal in single quotes that is never closed ends with its line.
fn quoted_length(text: &str, quote: &str) -> usize {
    let mut units = text.char_indices().skip(quote.len());
    while let Some((at, unit)) = units.next() {
        match unit {
            '\\' => drop(units.next()),
            '\n' if quote.len() == 1 => return at,
            _ if text[at..].starts_with(quote) => return at + quote.len(),
            _ => {}
        }
    }
    text.len()
}
