//! The words of one line.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword or a number.
    Word(&'a str),
    Local(&'a str),
    Global(&'a str),
    Meta(&'a str),
    /// With its escapes.
    Text(&'a str),
    Mark(u8),
}

pub fn tokenize(line: &str) -> Vec<Token<'_>> {
    let bytes = line.as_bytes();
    let mut tokens = Vec::with_capacity(24);
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b' ' | b'\t' | b'\r' | b'\n' | 0x80.. => at += 1,
            b';' => break,
            b'%' | b'@' | b'!' => {
                at += 1;
                let name = take(line, &mut at);
                tokens.push(match byte {
                    b'%' => Token::Local(name),
                    b'@' => Token::Global(name),
                    _ => Token::Meta(name),
                });
            }
            b'"' => tokens.push(Token::Text(take(line, &mut at))),
            _ if is_in_word(byte) => tokens.push(Token::Word(take(line, &mut at))),
            _ => {
                tokens.push(Token::Mark(byte));
                at += 1;
            }
        }
    }
    tokens
}

fn is_in_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' | b'+' | b'#')
}

/// A word, or what is between quotes.
fn take<'a>(line: &'a str, at: &mut usize) -> &'a str {
    let rest = &line[*at..];
    if let Some(quoted) = rest.strip_prefix('"') {
        let length = quoted.find('"').unwrap_or(quoted.len());
        *at += length + 2;
        return &quoted[..length];
    }
    let bytes = rest.as_bytes();
    let mut length = 0;
    while length < bytes.len() && is_in_word(bytes[length]) {
        length += 1;
    }
    *at += length;
    &rest[..length]
}

pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut at = 0;
    while let Some(&byte) = text.as_bytes().get(at) {
        let code = || u8::from_str_radix(text.get(at + 1..at + 3)?, 16).ok();
        let (byte, length) = match byte {
            b'\\' => code().map_or((byte, 2), |code| (code, 3)),
            _ => (byte, 1),
        };
        bytes.push(byte);
        at += length;
    }
    bytes
}

pub fn unescape_name(text: &str) -> String {
    String::from_utf8_lossy(&unescape(text)).into_owned()
}
