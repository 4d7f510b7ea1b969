//! Colour in the terminal. Reports always hold it, and [`print`] takes it out where it is not wanted.

use std::io::Write;

use anstyle::{AnsiColor, Style};

pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const CODE: Style = AnsiColor::Cyan.on_default();

pub(crate) fn paint(style: Style, text: impl AsRef<str>) -> String {
    format!("{style}{}{style:#}", text.as_ref())
}

/// Writes to the standard output, in colour only if that is a terminal and `NO_COLOR` is not set.
pub fn print(text: &str) {
    // A closed pipe is no reason to stop the work.
    let _ = anstream::stdout().write_all(text.as_bytes());
}

#[cfg(test)]
pub(crate) fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
