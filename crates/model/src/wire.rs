//! The form of messages between our own processes. It is never stored, so it has no version.

use serde::Serialize;
use serde::de::DeserializeOwned;

/// A message was damaged.
#[derive(Debug, thiserror::Error)]
#[error("a message between processes could not be read or written: {0}")]
pub struct WireError(#[from] postcard::Error);

pub fn encode(message: &impl Serialize) -> Result<Vec<u8>, WireError> {
    Ok(postcard::to_stdvec(message)?)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, WireError> {
    Ok(postcard::from_bytes(bytes)?)
}
