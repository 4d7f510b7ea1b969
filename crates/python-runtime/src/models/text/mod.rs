//! Strings, byte strings and regular expressions.
//!
//! A symbolic `str`, `bytes` or `bytearray` is tagged with the number of a record in [`State`], and models read it as
//! an [`Operand`](operand::Operand). An input has no bound on its length until an operation needs one. Models that
//! are exact only for ASCII split on that, and decline on the other side.

mod classes;
mod encoding;
mod formatting;
mod iteration;
mod matches;
mod mutation;
mod numerals;
mod operand;
mod operators;
mod predicates;
mod regex;
mod regex_syntax;
mod rewriting;
mod searching;
mod splitting;
mod state;
mod subscript;
mod templates;

use pathcomb_model::{Path, SeenText, SiteId};
use pathcomb_term::{Evaluator, Sort, Var};
use pathcomb_theory::{CharClass, Text};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes};

pub use self::formatting::format_field;
pub use self::iteration::{iterate, unpack};
pub use self::matches::attribute;
pub use self::mutation::set_item;
pub use self::operators::{binary, compare, concatenate, contains, relation, select, truth};
use self::state::Known;
pub use self::state::State;
pub use self::subscript::get_item;
use crate::cx::Cx;
use crate::object::{Obj, new_str};
use crate::registry::{Model, Registry};
use crate::run::Run;

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    operators::register(registry)?;
    iteration::register(registry)?;
    searching::register(registry)?;
    splitting::register(registry)?;
    rewriting::register(registry)?;
    predicates::register(registry)?;
    numerals::register(registry)?;
    formatting::register(registry)?;
    templates::register(registry)?;
    encoding::register(registry)?;
    mutation::register(registry)?;
    regex::register(registry)?;
    matches::register(registry)
}

/// Adds one model for these methods of `str`, `bytes` and `bytearray`.
fn register_methods(registry: &mut Registry<'_>, methods: &[&str], model: Model) -> PyResult<()> {
    for class in ["str", "bytes", "bytearray"] {
        for method in methods {
            // The registry keeps its names for as long as the process lives.
            registry.model("builtins", format!("{class}.{method}").leak(), model)?;
        }
    }
    Ok(())
}

/// An input `str`, symbolic if the run is traced.
pub fn input_str<'py>(py: Python<'py>, path: Path, code_points: &[u32]) -> PyResult<Obj<'py>> {
    Ok(input(new_str(py, code_points)?, path, Path::code_point))
}

/// An input `bytes`, symbolic if the run is traced.
pub fn input_bytes<'py>(py: Python<'py>, path: Path, bytes: &[u8]) -> PyResult<Obj<'py>> {
    Ok(input(PyBytes::new(py, bytes).into_any(), path, Path::byte))
}

/// An input `bytearray`, symbolic if the run is traced.
pub fn input_bytearray<'py>(py: Python<'py>, path: Path, bytes: &[u8]) -> PyResult<Obj<'py>> {
    Ok(input(PyByteArray::new(py, bytes).into_any(), path, Path::byte))
}

fn input(value: Obj<'_>, path: Path, unit: fn(Path, usize) -> Var) -> Obj<'_> {
    let cx = Cx::new(value.py(), SiteId::NONE);
    if !cx.is_tracing() {
        return value;
    }
    let text = cx.terms(|arena| {
        let length = arena.var(path.length(), Sort::Int);
        Text::variable(arena, length, move |index| unit(path, index))
    });
    Known { text, alphabet: CharClass::any() }.attach(cx, value)
}

/// The code points or bytes that a [`Tag::Text`](crate::run::Tag::Text) stands for under other inputs. None for a
/// formatted string that nothing has inspected.
pub fn evaluate(run: &mut Run, text: u32, evaluator: &mut Evaluator<'_>) -> Option<Vec<u32>> {
    let (text, arena) = (run.text.text(text)?, &mut run.arena);
    let len = usize::try_from(evaluator.value(arena, text.len().term())?.as_i64()?).ok()?;
    let unit = |index| {
        let unit = text.unit(arena, index);
        u32::try_from(evaluator.value(arena, unit)?.as_i64()?).ok()
    };
    (0..len).map(unit).collect()
}

/// A `str`, `bytes` or `bytearray` with its terms. Making those of a formatted string may split the path.
pub fn seen<'py>(cx: Cx<'py>, object: &Obj<'py>, ty: String) -> SeenText {
    let units = operand::units(object);
    let read = || operand::is_tagged(cx, object).then(|| operand::Operand::read(cx, object)).flatten();
    let terms = cx.attempt(|| {
        Ok(read().filter(operand::Operand::is_symbolic).map(|operand| {
            let count = SeenText::window(units.len()).min(operand.text.capacity().unwrap_or(usize::MAX));
            let text = &operand.text;
            cx.terms(|arena| (text.len().term(), (0..count).map(|index| text.unit(arena, index)).collect()))
        }))
    });
    SeenText { ty, units, terms: terms.ok().flatten() }
}

/// Code without a model has had the object, and may have changed it.
pub fn escaped<'py>(cx: Cx<'py>, object: &Obj<'py>) {
    mutation::reconcile(cx, object);
}
