//! The extension that the user's interpreter loads.
//!
//! Instrumented code calls the [`hooks`], which count coverage in the [`meter`] and hand each operation to [`ops`] or
//! [`calls`]. Those ask the [`models`] for its meaning as terms, and keep what they learn in the [`run`].

pub mod calls;
mod concrete;
pub mod copy;
pub mod cx;
pub mod gil;
pub mod hooks;
pub mod huge;
pub mod input;
pub mod inspect;
pub mod instrumented;
pub mod intercept;
pub mod meter;
pub mod models;
pub mod nearness;
pub mod object;
pub mod operator;
pub mod ops;
pub mod reach;
pub mod registry;
pub mod run;
mod worker;

use pyo3::prelude::*;

#[pymodule]
fn pathcomb_runtime(module: &Bound<'_, PyModule>) -> PyResult<()> {
    copy::initialise(module)?;
    hooks::initialise(module)?;
    instrumented::initialise(module)?;
    registry::initialise(module.py())?;
    inspect::initialise(module)?;
    worker::initialise(module)?;
    Ok(())
}
