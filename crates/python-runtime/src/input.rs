//! Symbolic inputs. Call these after [`run::begin`]. Without terms they give plain objects.
//!
//! Texts come from [`text::input_str`](crate::models::text::input_str) and its siblings, and containers get their
//! lengths from [`containers::register_input`](crate::models::containers::register_input).

use num_bigint::BigInt;
use pathcomb_model::{Path, SiteId};
use pathcomb_term::Sort;
use pyo3::prelude::*;
use pyo3::types::PyFloat;

use crate::cx::Cx;
use crate::object::{Obj, address, new_int};
use crate::run::{self, Unread};

pub fn int<'py>(py: Python<'py>, path: Path, value: &BigInt) -> PyResult<Obj<'py>> {
    let (cx, plain) = (Cx::new(py, SiteId::NONE), new_int(py, value)?);
    if !cx.is_tracing() {
        return Ok(plain);
    }
    Ok(cx.tag_int(plain, cx.terms(|arena| arena.var(path.int(), Sort::Int))))
}

pub fn float(py: Python<'_>, path: Path, value: f64) -> Obj<'_> {
    let (cx, plain) = (Cx::new(py, SiteId::NONE), PyFloat::new(py, value).into_any());
    if !cx.is_tracing() {
        return plain;
    }
    cx.tag_float(plain, cx.terms(|arena| arena.var(path.float(), Sort::Float64)))
}

/// Asks for a [`Step::Touch`](pathcomb_model::Step::Touch) of `path` when the attribute is first read, or when its
/// owner goes into code that is not instrumented.
pub fn watch_attribute(owner: &Obj<'_>, name: &str, path: Path) {
    if run::is_tracing(owner.py()) {
        run::with(owner.py(), |run| {
            let unread = (run.unread.entry(address(owner)))
                .or_insert_with(|| Unread { _owner: owner.clone().unbind(), attributes: Vec::new() });
            unread.attributes.push((name.to_owned(), path));
        });
    }
}
