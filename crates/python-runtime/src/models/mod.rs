//! What operations on built-in values mean, as terms.
//!
//! # Writing a model
//!
//! A model does the real operation, and records beside it what the result and the way there depend on.
//!
//! **Where it is called.** [`ops`](crate::ops) offers each operator, subscript, truth test and so on to the functions
//! of that name in [`numbers`], [`text`] and [`containers`]. Models of functions, classes and methods are added in each
//! module's `register`, as `registry.model("builtins", "str.lower", lower)`, and receive a
//! [`Call`](crate::calls::Call). Models run only while the run is traced, but then for every operation, symbolic or
//! not. They must check their operands' types: a subclass may override anything.
//!
//! **What it returns.** `Ok(Some(result))`, or the operation's own exception. `Ok(None)` declines, and must come before
//! any effect: the next model is tried, and in the end the operation runs concretely, with a loss if anything symbolic
//! went into it. After such a loss, `escaped` is told of each operand, as native code may have changed it.
//!
//! **What it works with.** All through [`Cx`](crate::cx::Cx):
//!
//! | to | use |
//! |---|---|
//! | read an operand | `tag_of`, `symbolic_int`, `int_term`, `float_term`, `holds_symbolic`; [`object`](crate::object) for its value |
//! | build terms | `terms(\|arena\| ..)`, or `with(\|run\| ..)` for `run.arena`, `run.text` and `run.containers` together |
//! | do the real thing | `call.run()`, `op.apply(..)`, or pyo3's methods |
//! | give a result | `tag_int`, `tag_float`, `tag`; `untagged` for a concrete one that may be an operand |
//! | give a `bool`, which cannot be tagged | `decide(condition, value)`, at most once for an operation |
//! | split into cases | `split`, or `branch(BranchKind::Size, ..)` for a split that only keeps the model finite |
//! | say when it raises | `check(kind, condition, holds)`, before it does |
//! | give up | `lose(name)`, or `pin(integer, name)` |
//! | do part of the work with other models | [`ops`](crate::ops) and [`calls::call`](crate::calls::call), given `cx.inner()` |
//! | go on later, in an iterator | keep `cx.place()`, and `resume` it |
//! | bound a loop or a size | [`meter::spend`](crate::meter::spend), [`huge::refuse_over`](crate::huge::refuse_over) |
//!
//! **Rules.**
//!
//! - Inside `terms` and `with`, call neither Python nor `cx`. [`Run`](crate::run::Run) has what is needed there.
//! - Two inputs that agree on the steps so far must give the same next step. So a condition, and whether it is
//!   recorded, may depend on a concrete value only once earlier steps have fixed that value.
//! - A run without losses claims that its steps decide everything it did. When in doubt, `lose`.
//! - State that is keyed by an object's address must hold the object. Each `State` is dropped when the run ends.
//! - Test each model against the interpreter with `check` from `tests/harness.py`.

pub mod containers;
mod dates;
pub mod numbers;
pub mod protocols;
pub mod surroundings;
pub mod text;

use pyo3::prelude::*;

use crate::object::Obj;
use crate::registry::Registry;

/// An operation's result, or None from a model that declines.
pub type Modelled<'py, T = Obj<'py>> = PyResult<Option<T>>;

pub(crate) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    protocols::register(registry)?;
    numbers::register(registry)?;
    dates::register(registry)?;
    surroundings::register(registry)?;
    text::register(registry)?;
    containers::register(registry)
}
