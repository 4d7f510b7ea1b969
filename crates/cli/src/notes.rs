//! Remarks on the standard error that end nothing.

use pathcomb_report::printable;

use crate::failure::note;

pub fn remark(text: &str) {
    note(&format!("pathcomb: {}", printable(text)));
}

/// Such as `1 file` or `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
