//! What a scout reports about the type that it stands in for.

use serde::{Deserialize, Serialize};

use crate::{Path, TypeId};

/// One thing that was done to a scout, or to a value taken from it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hint {
    /// Where the [`Value::Scout`](crate::Value::Scout) is in the case.
    pub scout: Path,
    /// The way from the scout to the value that was used.
    pub route: Vec<Hop>,
    pub usage: Usage,
}

/// A step from a value to one of its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Hop {
    /// What iteration yields, or what membership is tested for: a sequence's item, a map's key.
    Element,
    /// What a computed subscript reads or writes, and what methods such as `pop`, `get` and `values` give.
    Item,
    /// What is used as a computed subscript.
    Key,
    /// What unpacking or a subscript with a small integer gives.
    Position(u32),
    /// What a subscript with this text gives.
    Named(String),
    Attribute(String),
    /// What calling it returns.
    Result,
    /// What an operator on it gives.
    Derived,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Usage {
    /// It needs this entry of [`Type::members`](crate::Type::members).
    Member(String),
    /// It was compared or combined with a value of this type, or such a value took its place.
    Meets(TypeId),
    /// The code asked whether it is of this type. A test for null counts.
    Tested(TypeId),
    /// It was taken apart into this many values.
    Unpacked(u32),
    /// It was called with this many arguments.
    Called(u32),
}
