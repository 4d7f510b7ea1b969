//! Reads class files, and rewrites them with probes.
//!
//! Classes are named as in class files: `java/util/Map$Entry`.

mod bytes;
mod class;
mod class_path;
mod code;
mod decode;
mod descriptor;
mod instruction;
mod pool;
pub mod probe;

pub use bytes::{Damage, Reader};
pub use class::{Access, Attribute, ClassError, ClassFile, Definition};
pub use class_path::{ClassPath, is_platform};
pub use code::{Code, Handler};
pub use descriptor::{JavaType, Primitive, Signature};
pub use instruction::{
    Dispatch, Dynamic, Handle, Instruction, Kind, Literal, Member, Operator, Order, Shuffle, Switch, Test,
};
pub use pool::Pool;
