//! The identifiers in C text, and which of them the user's code has taken.

use std::collections::HashSet;

use pathcomb_c_code::{CType, Code};

/// What our statements call, and so no variable may hide.
const RESERVED: [&str; 12] = [
    "main", "malloc", "calloc", "free", "memcpy", "fclose", "exit", "abort", "fork", "fflush", "alarm",
    "listed",
];

pub struct Vocabulary {
    /// Every word in the user's files.
    words: HashSet<String>,
    /// Functions, globals, types, members of enumerations, and macros.
    outer: HashSet<String>,
    /// Whether a file asks for `<klee/klee.h>`.
    pub includes_klee: bool,
}

impl Vocabulary {
    pub fn of(code: &Code) -> Vocabulary {
        let (mut words, mut outer) = (HashSet::new(), HashSet::from(RESERVED.map(str::to_owned)));
        let mut includes_klee = false;
        let others = code.headers.iter().filter(|header| !code.files.contains(header));
        for bytes in code.files.iter().chain(others).flat_map(std::fs::read) {
            let (text, mut previous) = (String::from_utf8_lossy(&bytes), "");
            includes_klee |= text.contains("klee/klee.h");
            for word in parts(&text).filter(|part| part.starts_with(is_letter)) {
                outer.extend((previous == "define").then(|| word.to_owned()));
                if !words.contains(word) {
                    words.insert(word.to_owned());
                }
                previous = word;
            }
        }
        outer.extend(code.functions.iter().map(|function| function.name.clone()));
        outer.extend(code.globals.iter().map(|global| global.name.clone()));
        for ty in &code.types {
            match ty {
                CType::Typedef { name, .. } => outer.extend([name.clone()]),
                CType::Enumeration { members, .. } => {
                    outer.extend(members.iter().map(|(name, _)| name.clone()))
                }
                _ => {}
            }
        }
        Vocabulary { words, outer, includes_klee }
    }

    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether a local variable of this name would hide something.
    pub fn is_outer(&self, word: &str) -> bool {
        self.outer.contains(word)
    }

    /// The name, changed if need be, for something of ours at file scope.
    pub fn free(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.mentions(&name) || self.is_outer(&name) {
            name.push('_');
        }
        name
    }
}

/// Any text as a part of an identifier.
pub fn identifier(text: &str) -> String {
    let words = text.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// Whether C text has this identifier, other than as a member.
pub fn mentions_word(text: &str, word: &str) -> bool {
    let mut previous = "";
    parts(text).any(|part| ![".", ">"].contains(&std::mem::replace(&mut previous, part)) && part == word)
}

fn is_letter(next: char) -> bool {
    next.is_alphanumeric() || next == '_' || next == '$'
}

/// Cuts text into words, literals, comments and single characters.
pub fn parts(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = match first {
            '"' | '\'' => literal_length(text),
            '/' if text.starts_with("/*") => text[2..].find("*/").map_or(text.len(), |end| end + 4),
            '/' if text.starts_with("//") => text.find('\n').unwrap_or(text.len()),
            _ if is_letter(first) => text.find(|next| !is_letter(next)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let part;
        (part, text) = text.split_at(length);
        Some(part)
    })
}

fn literal_length(text: &str) -> usize {
    let (bytes, mut is_escaped) = (text.as_bytes(), false);
    let ends = |&byte: &u8| {
        let ends = !is_escaped && (byte == bytes[0] || byte == b'\n');
        is_escaped = !is_escaped && byte == b'\\';
        ends
    };
    bytes[1..].iter().position(ends).map_or(text.len(), |end| end + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_in_literals_and_comments_are_none() {
        let text = r#"$a("\"$b\\", '"') /* $c */ é1"#;
        let words: Vec<&str> = parts(text).filter(|part| part.starts_with(is_letter)).collect();
        assert_eq!(words, ["$a", "é1"]);
    }
}
