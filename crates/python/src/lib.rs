//! The Python front end: discover, execute, replay and write tests.

pub mod discover;
mod environment;
mod front_end;
mod interpreter;
pub mod locate;
mod options;
pub mod replay;
mod source;
mod testfile;
mod worker;

pub use environment::{Environment, Process};
pub use front_end::PythonFrontEnd;
pub use interpreter::{Interpreter, Version};
pub use options::{Options, TypeHint};
