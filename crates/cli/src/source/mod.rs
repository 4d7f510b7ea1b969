//! What can be told from the text of a source file, without a toolchain.

mod outline;
mod tokens;

use std::io::Read;
use std::path::Path;

pub use outline::{Definition, Name, Reach, outline, words_of};
pub use tokens::{Kind, tokens};

/// Larger files are read only this far.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    Python,
    Java,
    C,
}

impl Syntax {
    pub fn of(file: &Path) -> Option<Syntax> {
        match file.extension()?.to_str()? {
            "py" => Some(Syntax::Python),
            "java" => Some(Syntax::Java),
            "c" | "h" | "inc" | "def" => Some(Syntax::C),
            _ => None,
        }
    }
}

/// None for what is no readable, ordinary file.
pub fn read(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let opened = file.is_file().then(|| std::fs::File::open(file).ok())??;
    opened.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(decode(&bytes))
}

/// The text with `\n` for every end of a line. Any encoding that extends ASCII keeps its structure.
pub fn decode(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    let latin = |_| bytes.iter().map(|&byte| char::from(byte)).collect();
    str::from_utf8(bytes).map_or_else(latin, str::to_owned).replace("\r\n", "\n").replace('\r', "\n")
}
