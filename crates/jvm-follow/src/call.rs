//! A call of code that is not followed, as a model sees it.

use std::sync::Arc;

use pathcomb_jvm_class::{Literal, Member};

use crate::{Contents, ObjectId, Value};

/// Models see a call once it has ended.
#[derive(Clone)]
pub struct Call {
    /// As the bytecode names it, so the class may be an interface. For an `invokedynamic` the class and the name are the
    /// bootstrap method's, and the descriptor is the call site's.
    pub method: Member,
    /// The receiver's own class, or else the method's.
    pub class: Arc<str>,
    /// A receiver comes first, and so does the object that a constructor initialises. Neither is null.
    pub arguments: Vec<Value>,
    /// For each argument, what it held before the call.
    pub before: Vec<Contents>,
    /// The constants of an `invokedynamic`.
    pub constants: Vec<Literal>,
    /// The followed methods that it called, in order. Their branches are on the path already.
    pub callbacks: Vec<Callback>,
    pub ending: Ending,
}

#[derive(Clone)]
pub struct Callback {
    pub method: Member,
    /// A receiver comes first. What a lambda captured is left out.
    pub arguments: Vec<Value>,
    pub ending: Ending,
}

#[derive(Clone)]
pub enum Ending {
    /// With no value from a `void` method. A constructor gives its object.
    Returned(Option<Value>),
    /// Also that of a call that is still under way.
    Threw,
}

impl Ending {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Ending::Returned(value) => value.as_ref(),
            Ending::Threw => None,
        }
    }
}

impl Call {
    /// The receiver's own class or else the method's, the name and the descriptor, to match on.
    pub fn key(&self) -> (&str, &str, &str) {
        (&self.class, &self.method.name, &self.method.descriptor)
    }

    pub fn has_thrown(&self) -> bool {
        matches!(self.ending, Ending::Threw)
    }

    /// What the JVM returned.
    pub fn result(&self) -> Option<&Value> {
        self.ending.value()
    }

    /// The object that an argument refers to.
    pub fn object(&self, argument: usize) -> Option<ObjectId> {
        self.arguments.get(argument)?.object()
    }
}
