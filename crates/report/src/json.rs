//! The JSON result.

use std::fmt::Write;

use pathcomb_model::{FORMAT, RunResult};
use serde::Serialize;

use crate::text::steers;

pub fn write(result: &RunResult) -> String {
    pretty(result)
}

/// JSON that is safe to show in a terminal.
pub(crate) fn pretty(value: &impl Serialize) -> String {
    // Maps with keys that are not strings are the only thing that fails, and a result has none.
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    escape(&text, |unit| unit != '\n' && steers(unit))
}

/// Writes characters as escapes. They must be of the basic plane, and such as occur only within strings.
pub(crate) fn escape(json: &str, is_unsafe: impl Fn(char) -> bool) -> String {
    let mut safe = String::with_capacity(json.len());
    for unit in json.chars() {
        if is_unsafe(unit) {
            let _ = write!(safe, "\\u{:04x}", u32::from(unit));
        } else {
            safe.push(unit);
        }
    }
    safe
}

/// Reads a result, or says what is wrong with it.
pub fn read(bytes: &[u8]) -> Result<RunResult, String> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let value: serde_json::Value =
        serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON: {error}"))?;
    match value.get("format").and_then(serde_json::Value::as_u64) {
        Some(format) if format == u64::from(FORMAT) => {
            serde_json::from_value(value).map_err(|error| format!("it is damaged: {error}"))
        }
        Some(format) => Err(format!("it has format {format}, and this release reads format {FORMAT}")),
        None => Err("it has no `format` field, so it is no result of pathcomb".to_owned()),
    }
}
