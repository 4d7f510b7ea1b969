//! C programs in a compact register form, read from the textual IR of the user's own clang.

mod access;
mod address;
mod clang;
mod code;
mod constant;
mod debug_types;
mod dependence;
mod digest;
mod error;
mod flags;
mod flow;
mod instruction;
mod ir;
mod link;
mod lower;
mod module;
mod names;
mod signature;
mod tidy;
mod types;

pub use address::{Address, ObjectId};
pub use clang::{Clang, KLEE_HEADER, from_source};
pub use code::{
    AbiPassing, Architecture, Body, Code, Constant, Function, FunctionId, Global, Signature, Slot,
    SourceParameter,
};
pub use error::Error;
pub use flags::{Checks, LENIENT_FLAGS, Unit};
pub use instruction::{
    Argument, Call, FloatKind, FloatOp, Instruction, Number, Operand, Orders, Overflow, Register, Switch,
};
pub use ir::source_lines;
pub use link::link;
pub use module::Module;
pub use types::{CType, CTypeId, Field, IntegerKind};
