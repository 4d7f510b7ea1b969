//! What is wrong with a rule file, and where.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}:{line}:{column}: {cause}")]
pub struct RuleError {
    pub file: String,
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub cause: String,
}

/// A cause, and its offset in the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem(pub usize, pub String);

pub(crate) type Parsed<T> = Result<T, Problem>;

pub(crate) fn problem<T>(offset: usize, cause: impl Into<String>) -> Parsed<T> {
    Err(Problem(offset, cause.into()))
}

/// A rule file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub file: String,
    pub text: String,
}

impl Source {
    pub fn error(&self, Problem(offset, cause): Problem) -> RuleError {
        let before: String =
            self.text.char_indices().take_while(|(at, _)| *at < offset).map(|(_, unit)| unit).collect();
        RuleError {
            file: self.file.clone(),
            line: 1 + before.matches('\n').count(),
            column: 1 + before.chars().rev().take_while(|unit| *unit != '\n').count(),
            cause,
        }
    }
}

/// The end of a message about a wrong name: the nearest right one, or else all of them if they are few.
pub fn suggestion<S: AsRef<str>>(wrong: &str, known: impl IntoIterator<Item = S>) -> String {
    const MOST_LISTED: usize = 12;
    let mut known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    known.sort();
    known.dedup();
    let last = |name: &str| name.rsplit(['.', ' ']).next().unwrap_or(name).to_lowercase();
    let likeness = |name: &String| strsim::normalized_damerau_levenshtein(&last(wrong), &last(name));
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(name) if likeness(name) >= 0.5 => format!("; did you mean `{name}`?"),
        Some(_) if known.len() <= MOST_LISTED => format!("; there is `{}`", known.join("`, `")),
        _ => String::new(),
    }
}
