//! The tokens of formulas and of the conditions in them.

use crate::error::{Parsed, problem};

const MAX_TOKENS: usize = 500;
const MAX_DEPTH: usize = 64;
/// Longer ones first.
const SIGNS: [&str; 32] = [
    "<->", "->", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "//", "(", ")", "{", "}", "[", "]", "!",
    ";", "|", "&", "^", "*", "+", "-", "/", "%", "?", "<", ">", ".", ",",
];

/// The characters of a TOML string, each with its offset in the file, and the offset of its end.
pub(crate) struct Placed {
    pub units: Vec<(usize, char)>,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Token {
    Word(String),
    /// A name between backticks, which is never an operator.
    Name(String),
    Number(String),
    Text(String),
    Sign(&'static str),
    End,
}

pub(crate) struct Tokens {
    tokens: Vec<(usize, Token)>,
    next: usize,
    depth: usize,
}

impl Tokens {
    pub fn new(text: &Placed) -> Parsed<Tokens> {
        let (mut tokens, mut rest) = (Vec::new(), &text.units[..]);
        while let Some(&(offset, first)) = rest.first() {
            if first.is_whitespace() {
                rest = &rest[1..];
                continue;
            }
            if tokens.len() == MAX_TOKENS {
                return problem(offset, format!("this is longer than {MAX_TOKENS} words and signs"));
            }
            let (token, length) = token(rest)?;
            tokens.push((offset, token));
            rest = &rest[length..];
        }
        tokens.push((text.end, Token::End));
        Ok(Tokens { tokens, next: 0, depth: 0 })
    }

    pub fn peek(&self) -> &Token {
        &self.tokens[self.next].1
    }

    pub fn offset(&self) -> usize {
        self.tokens[self.next].0
    }

    pub fn skip(&mut self) {
        self.next = (self.next + 1).min(self.tokens.len() - 1);
    }

    /// Whether this sign or word is next.
    pub fn sees(&self, wanted: &str) -> bool {
        match self.peek() {
            Token::Sign(sign) => *sign == wanted,
            Token::Word(word) => word == wanted,
            _ => false,
        }
    }

    pub fn eat(&mut self, wanted: &str) -> bool {
        self.eat_any(&[wanted]).is_some()
    }

    pub fn eat_any<'w>(&mut self, wanted: &[&'w str]) -> Option<&'w str> {
        let found = wanted.iter().find(|wanted| self.sees(wanted))?;
        self.skip();
        Some(found)
    }

    pub fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.eat(wanted) { Ok(()) } else { self.unexpected(&format!("`{wanted}`")) }
    }

    pub fn unexpected<T>(&self, expected: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::Word(text) | Token::Name(text) | Token::Number(text) => format!("`{text}`"),
            Token::Text(_) => "a string".to_owned(),
            Token::Sign(sign) => format!("`{sign}`"),
            Token::End => "the end".to_owned(),
        };
        problem(self.offset(), format!("expected {expected}, but found {found}"))
    }

    /// Each call goes with one of [`Tokens::ascend`].
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return problem(self.offset(), format!("this is nested more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}

/// The first token, and its length.
fn token(units: &[(usize, char)]) -> Parsed<(Token, usize)> {
    let (offset, first) = units[0];
    let chars = || units.iter().map(|(_, unit)| *unit);
    let is_letter = |unit: char| unit.is_alphanumeric() || matches!(unit, '_' | '$');
    if first.is_ascii_digit() {
        let (is_hexadecimal, mut previous) = (matches!(chars().nth(1), Some('x' | 'X')), first);
        let goes_on = |&unit: &char| {
            let follows_exponent = matches!(std::mem::replace(&mut previous, unit), 'e' | 'E');
            is_letter(unit) || unit == '.' || matches!(unit, '+' | '-') && follows_exponent && !is_hexadecimal
        };
        let number: String = chars().take_while(goes_on).collect();
        let length = number.chars().count();
        Ok((Token::Number(number), length))
    } else if is_letter(first) {
        let word: String = chars().take_while(|&unit| is_letter(unit)).collect();
        let length = word.chars().count();
        Ok((Token::Word(word), length))
    } else if matches!(first, '"' | '\'' | '`') {
        let (text, length) = quoted(units)?;
        Ok((if first == '`' { Token::Name(text) } else { Token::Text(text) }, length))
    } else if let Some(sign) = SIGNS.into_iter().find(|sign| chars().take(sign.len()).eq(sign.chars())) {
        Ok((Token::Sign(sign), sign.len()))
    } else if first == '=' {
        problem(offset, "`=` has no meaning here; did you mean `==`?")
    } else {
        problem(offset, format!("`{}` has no meaning here", first.escape_debug()))
    }
}

fn quoted(units: &[(usize, char)]) -> Parsed<(String, usize)> {
    let (start, quote) = units[0];
    let (mut text, mut rest) = (String::new(), units.iter().enumerate().skip(1));
    while let Some((index, &(offset, unit))) = rest.next() {
        text.push(match unit {
            _ if unit == quote => return Ok((text, index + 1)),
            '\\' => match rest.next().map(|(_, (_, unit))| *unit) {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                Some('0') => '\0',
                Some(plain @ ('\\' | '"' | '\'' | '`')) => plain,
                _ => return problem(offset, r"the escapes are \n, \t, \r, \0, \\ and the quotes"),
            },
            _ => unit,
        });
    }
    problem(start, format!("this {quote} is never closed"))
}
