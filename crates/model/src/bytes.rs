//! Bytes that JSON keeps without loss.

use serde::{Deserialize, Serialize};

/// In JSON a string if they are UTF-8, and `{"hex": "00ff"}` otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
pub struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Into<Vec<u8>>> From<T> for Bytes {
    fn from(bytes: T) -> Bytes {
        Bytes(bytes.into())
    }
}

/// A file that a program reads.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    /// A relative path without `..`.
    pub name: String,
    pub bytes: Bytes,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a string, or an object with the field `hex`")]
enum Written {
    Text(String),
    Binary { hex: String },
}

impl From<Bytes> for Written {
    fn from(bytes: Bytes) -> Written {
        String::from_utf8(bytes.0).map_or_else(
            |error| Written::Binary {
                hex: error.as_bytes().iter().map(|byte| format!("{byte:02x}")).collect(),
            },
            Written::Text,
        )
    }
}

impl TryFrom<Written> for Bytes {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Bytes, Self::Error> {
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8);
        match written {
            Written::Text(text) => Ok(text.into()),
            Written::Binary { hex } => {
                let bytes: Option<Vec<u8>> = hex.as_bytes().chunks(2).map(byte).collect();
                bytes.map(Bytes).ok_or("`hex` must hold pairs of hexadecimal digits")
            }
        }
    }
}
