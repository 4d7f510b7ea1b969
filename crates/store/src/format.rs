//! A file of cases: a line of JSON with the format and a checksum of the rest, then a line for each entry.

use serde::{Deserialize, Serialize};

use crate::Entry;

/// Raise it whenever the JSON of an [`Entry`] changes.
pub const FORMAT: u32 = 1;
/// Of one file.
pub const MOST_BYTES: usize = 4 << 20;
const MOST_BYTES_OF_A_CASE: usize = 256 << 10;

/// Every format starts with these two fields.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    #[serde(default)]
    checksum: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    Damaged(String),
    Newer(u32),
}

/// Entries past the limits are left out.
pub fn write(entries: &[Entry]) -> Vec<u8> {
    let mut body = Vec::new();
    for line in entries.iter().filter_map(|entry| serde_json::to_vec(entry).ok()) {
        // The reader has a limit on nesting that the writer lacks.
        if line.len() <= MOST_BYTES_OF_A_CASE
            && body.len() + line.len() < MOST_BYTES - 100
            && serde_json::from_slice::<Entry>(&line).is_ok()
        {
            body.extend(line);
            body.push(b'\n');
        }
    }
    sealed(&body)
}

/// The lines of entries, with their header.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    let header = Header { format: FORMAT, checksum: checksum(body) };
    [&serde_json::to_vec(&header).unwrap_or_default(), &b"\n"[..], body].concat()
}

pub fn read(bytes: &[u8]) -> Result<Vec<Entry>, Unreadable> {
    let damaged = |cause: &str| Unreadable::Damaged(cause.to_owned());
    let mut lines = bytes.split_inclusive(|&byte| byte == b'\n');
    let first = lines.next().ok_or_else(|| damaged("it is empty"))?;
    let header: Header = serde_json::from_slice(first).map_err(|_| damaged("it has no header"))?;
    if header.format > FORMAT {
        return Err(Unreadable::Newer(header.format));
    } else if bytes.len() > MOST_BYTES {
        return Err(damaged("it is too large"));
    } else if header.format != FORMAT || header.checksum != checksum(&bytes[first.len()..]) {
        return Err(damaged("its checksum does not fit"));
    }
    let entry = |(line, number): (&[u8], usize)| {
        serde_json::from_slice(line).map_err(|_| damaged(&format!("line {number} is no case")))
    };
    lines.zip(2..).map(entry).collect()
}

/// FNV-1a: it guards against accidents, and must stay the same in every release.
pub(crate) fn checksum(bytes: &[u8]) -> String {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, step))
}
