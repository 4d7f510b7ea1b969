//! The Java front end: discover, execute, replay and write tests.

mod discover;
mod environment;
mod front_end;
mod jdk;
mod process;
pub mod project;
mod replay;
mod setup;
mod testfile;
mod tracer;

pub use discover::{Conventions, Discovery, Doubts, Image, Subject, TypeHint, discover};
pub use environment::Environment;
pub use front_end::JavaFrontEnd;
pub use jdk::Jdk;
pub use pathcomb_jvm_follow::{ArrayModel, Settings};
pub use process::{Jvm, JvmError};
pub use replay::replay;
pub use setup::Setup;
pub use testfile::literal::ascii;
pub use tracer::{Tracer, traits};
