//! What a front end must report for a rule.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The events of one rule.
///
/// While a call that has an event is under way, other calls on the same object have none for that rule: they are
/// the subject's own business. A call that raises has no event on [`Moment::Return`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watched {
    /// As the user wrote it. It is empty for a rule about a whole C program.
    pub subject: String,
    pub moment: Moment,
    pub methods: Vec<WatchedMethod>,
    /// If the rule names no method, every public one has an event, with these readings. So has a constructor, on
    /// [`Moment::Return`].
    pub any_method: Option<Vec<Reading>>,
    /// In C, the parameter that holds the handle, or `result`.
    pub handle: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WatchedMethod {
    pub name: String,
    pub readings: Vec<Reading>,
    /// Goes before [`Watched::handle`].
    pub handle: Option<String>,
}

impl Watched {
    /// What an event of this public method must carry. None if it has no event.
    pub fn readings(&self, method: &str) -> Option<&[Reading]> {
        let named = self.methods.iter().find(|known| known.name == method);
        named.map(|known| &known.readings[..]).or(self.any_method.as_deref())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Moment {
    /// Before the call. The rule binds callers.
    Call,
    /// After it. The rule binds the subject.
    Return,
}

/// A value that a condition needs. A shallow look will do. A step from null, or past the end, gives null.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reading {
    pub root: Root,
    pub steps: Vec<Access>,
    /// Whether it is taken before the call, and not at the event. An argument is the value that was passed, whatever
    /// the callee assigns to its parameter.
    pub is_old: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Root {
    /// An argument, or else a global.
    Name(String),
    /// In C, the handle.
    Receiver,
    Result,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    Field(String),
    /// A negative one counts from the end.
    Index(i64),
}

impl fmt::Display for Reading {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match &self.root {
            Root::Name(name) => name,
            Root::Receiver => "self",
            Root::Result => "result",
        })?;
        self.steps.iter().try_for_each(|step| match step {
            Access::Field(name) => write!(formatter, ".{name}"),
            Access::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}
