//! Cases as C source. In the text that is made here, `$name` stands for one of the [`Document`]'s helpers.

mod document;
pub mod literal;
mod prelude;
mod script;
mod stubs;
mod types;
mod values;
mod variables;
mod words;
mod wrappers;

pub use self::document::{Document, Interception, Rendered};
pub use self::prelude::{Amendments, Prelude, entry};
pub use self::script::Writer;
pub use self::stubs::{Files, Stubs};
use self::types::{declaration, spelling, unqualified};
pub use self::values::{number, wrapped};
pub use self::variables::{Style, Variables};
pub use self::words::{Vocabulary, identifier, mentions_word, parts};

/// A line is broken where it has come to about this many characters.
const WIDTH: usize = 84;

/// Items with commas between them, on as many lines as they need.
pub fn list(items: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for item in items {
        let used = text.rsplit('\n').next().map_or(0, str::len);
        if !text.is_empty() {
            text.push_str(if used + item.lines().next().map_or(0, str::len) > WIDTH { ",\n" } else { ", " });
        }
        text.push_str(&item);
    }
    text
}

/// A statement as the lines of a function's body.
pub fn indented(statement: &str) -> String {
    match statement {
        "" => "\n".to_owned(),
        _ => format!("    {}\n", statement.replace('\n', "\n        ")),
    }
}

/// A shell command. Its words are text, and have no NUL.
pub fn command<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let is_plain = |word: &str| {
        !word.is_empty()
            && word.chars().all(|next| next.is_ascii_alphanumeric() || "-_=+,./:@".contains(next))
    };
    let quote = |word: &String| match is_plain(word) {
        true => word.clone(),
        false => shlex::try_quote(word).unwrap_or_default().into_owned(),
    };
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}
