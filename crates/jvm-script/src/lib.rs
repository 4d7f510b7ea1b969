//! A case as a list of Java operations.
//!
//! Discovery fills [`Bindings`], which say what the ids of a `Program` mean in Java. With them a `Case` becomes a
//! [`Script`]. Traced runs, plain replays and the text of tests all start from that, so they cannot disagree.

mod bindings;
mod outlook;
mod script;
mod translate;
mod wire;

pub use bindings::{
    Action, Answer, Bindings, CallableBinding, ConstantBinding, Operation, ParameterBinding, Role,
    TypeBinding, domain_of,
};
pub use outlook::Outlook;
pub use script::{Expression, Purpose, Scalar, Script, Statement, Variable};
pub use translate::Unbuildable;
pub use wire::Writer;
