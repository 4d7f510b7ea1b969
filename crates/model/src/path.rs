//! Access paths, which name the parts of a case and their variables.

use pathcomb_term::{Domain, Var, mix};
use serde::{Deserialize, Serialize};

use crate::CallId;

/// A hash of the way from a call to one of its values. [`Value::children`](crate::Value::children) gives each step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Path(pub u64);

#[derive(Clone, Copy)]
enum Part {
    Argument = 1,
    Result,
    Item,
    Key,
    Alternative,
    Int,
    Float,
    Length,
    Unit,
    Choice,
}

impl Path {
    pub fn argument(call: CallId, index: usize) -> Path {
        Path(call.0.into()).step(Part::Argument, index)
    }

    /// What a call returned.
    pub fn result(call: CallId) -> Path {
        Path(call.0.into()).step(Part::Result, 0)
    }

    /// An item of a collection, a field of a record, an argument of an object's maker, or the value of a map's entry.
    pub fn item(self, index: usize) -> Path {
        self.step(Part::Item, index)
    }

    /// The key of a map's entry.
    pub fn key(self, index: usize) -> Path {
        self.step(Part::Key, index)
    }

    /// The value inside a choice.
    pub fn alternative(self, index: u32) -> Path {
        self.step(Part::Alternative, index as usize)
    }

    /// The variable of an integer, of sort `Int`.
    pub fn int(self) -> Var {
        self.var(Part::Int, 0, Domain::Any)
    }

    /// The variable of a [`Shape::Word`](crate::Shape::Word), of sort `Int`.
    pub fn word(self, domain: Domain) -> Var {
        self.var(Part::Int, 0, domain)
    }

    /// The variable of a float, of sort `Float64`.
    pub fn float(self) -> Var {
        self.var(Part::Float, 0, Domain::Any)
    }

    /// The length of a text, a collection or a map, of sort `Int`.
    pub fn length(self) -> Var {
        self.var(Part::Length, 0, Domain::Count)
    }

    /// A character of a text, of sort `Int`. It exists past the text's present end too.
    pub fn code_point(self, index: usize) -> Var {
        self.unit(index, Domain::CodePoint)
    }

    /// The same in a language with another [`alphabet`](crate::Traits::alphabet).
    pub fn unit(self, index: usize, alphabet: Domain) -> Var {
        self.var(Part::Unit, index, alphabet)
    }

    /// A byte of a byte string, of sort `Int`. It exists past the string's present end too.
    pub fn byte(self, index: usize) -> Var {
        self.var(Part::Unit, index, Domain::Byte)
    }

    /// Which option is taken here. The engine alone uses it.
    pub fn choice(self) -> Var {
        self.var(Part::Choice, 0, Domain::Count)
    }

    fn step(self, part: Part, index: usize) -> Path {
        Path(mix(self.0, (index as u64) << 8 | part as u64))
    }

    fn var(self, part: Part, index: usize, domain: Domain) -> Var {
        Var::new(self.step(part, index).0, domain)
    }
}
