//! Follows the log of a probed JVM with a shadow stack and heap.
//!
//! [`follow`] walks the bytecode that a run executed. Each value on its stack is the concrete one, with a [`Shadow`] if
//! it depends on the inputs. Calls of the JDK are not followed: a model gives their results' shadows, by way of the
//! [`Machine`]. A shadow is believed only as far as it evaluates to what the JVM computed.

mod arithmetic;
mod arrays;
mod call;
mod follower;
mod glance;
mod heap;
mod log;
mod machine;
mod models;
mod path;
mod sight;
mod value;

pub use arrays::ArrayModel;
pub use call::{Call, Callback, Ending};
pub use follower::{Evidence, Settings, follow};
pub use glance::{Glance, Read};
pub use heap::Contents;
pub use machine::{DISAGREEMENT, Machine};
pub use sight::{Aftermath, Form, Namer, Sight, Viewed};
pub use value::{Concrete, ObjectId, Shadow, Value};
