//! The JSON result.

use pathcomb_model::{FORMAT, RunResult};

pub fn write(result: &RunResult) -> String {
    // Maps with keys that are not strings are the only thing that fails, and a result has none.
    serde_json::to_string_pretty(result).unwrap_or_default() + "\n"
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
