//! What interface rules watch, and what their monitors made of it.

use serde::{Deserialize, Serialize};

use crate::{Seen, SiteId};

/// A call that a rule watches has started or returned.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// An index into the rules.
    pub rule: u32,
    /// The method or function, as the rule names it.
    pub method: String,
    /// Which object it concerns: the same for all of its events in this run, and never another object's.
    pub object: u64,
    /// The line of the call, or of the return. It is the innermost site in the user's code, as for a failure.
    pub site: SiteId,
    pub caller: Caller,
    /// Whether the object is one of the case's own values: an input, or the result of an earlier generated call.
    pub is_given: bool,
    /// Which generated call was under way, or about to be made.
    pub call: u32,
    /// How many steps came before it.
    pub step: u32,
    /// One for each of the rule's readings at this method. None where there is no such argument or field.
    pub values: Vec<Option<Seen>>,
}

/// Who made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    User,
    /// The case itself, also while it builds an argument.
    Generated,
}

/// What a front end has found for the subject of a rule.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleSubject {
    /// An index into the rules.
    pub rule: u32,
    /// All its methods, inherited ones too, and each overload. In C, the functions that can have events.
    pub methods: Vec<SubjectMethod>,
    /// What may follow `self.`, unless that cannot be known.
    pub fields: Option<Vec<String>>,
    /// The names that a condition may use beside those of parameters.
    pub globals: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SubjectMethod {
    pub name: String,
    /// Without the receiver. None where their names cannot be known.
    pub parameters: Option<Vec<String>>,
}

/// What the monitors did in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Monitoring {
    pub moves: Vec<Move>,
    /// Whether the last move broke its rule only because of the state in which the case handed the object over.
    pub is_doubtful: bool,
}

/// One event, as its monitor took it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    pub rule: u32,
    pub object: u64,
    /// An index into the rule's methods.
    pub method: u32,
    pub site: SiteId,
    pub call: u32,
    /// How many steps came before it, its own conditions included.
    pub step: u32,
    /// The monitor's state before.
    pub from: u32,
    /// The monitor's state afterwards. None for a violation.
    pub state: Option<u32>,
    /// Whether the user's code made the first call on an object that the case handed over.
    pub is_first_use: bool,
    /// Whether the case made the call itself, and so may not break the rule by it.
    pub is_assumed: bool,
}
