//! Makes a call as its test will write it.

use pathcomb_model::{CallKind, Callable, CallableId, Passing, SiteId};
use pyo3::call::PyCallArgs;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyList, PyString, PyTuple};

use super::tables::Tables;
use crate::cx::Cx;
use crate::object::{Obj, none};
use crate::{calls, ops, registry};

/// One for each parameter. An omitted one is `None`.
pub type Arguments<'py> = [Option<Obj<'py>>];

pub struct Caller<'py> {
    /// `_pathcomb.results.OPERATORS`: for a method's name, how many operands it has and what applies it.
    operators: Bound<'py, PyDict>,
    results: Bound<'py, PyModule>,
    coroutine_type: Obj<'py>,
}

impl<'py> Caller<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Caller<'py>> {
        let results = py.import("_pathcomb.results")?;
        let (operators, coroutine_type) = (results.getattr("OPERATORS")?, results.getattr("CoroutineType")?);
        Ok(Caller { operators: operators.cast_into()?, results, coroutine_type })
    }

    /// `_pathcomb.results`.
    pub fn results(&self) -> &Bound<'py, PyModule> {
        &self.results
    }

    /// Calls a function of `_pathcomb.results`.
    pub fn helper(&self, name: &str, arguments: impl PyCallArgs<'py>) -> PyResult<Obj<'py>> {
        self.results.call_method1(name, arguments)
    }

    /// The value itself, or what it gives if it is a coroutine.
    pub fn await_if_needed(&self, value: Obj<'py>) -> PyResult<Obj<'py>> {
        if self.coroutine_type.is(value.get_type()) { self.helper("complete", (value,)) } else { Ok(value) }
    }

    /// Makes a lazy result do its work.
    pub fn consume(&self, result: &Obj<'py>) -> PyResult<Obj<'py>> {
        let is_plain = result.is_none()
            || result.is_instance_of::<PyInt>()
            || result.is_exact_instance_of::<PyString>()
            || result.is_exact_instance_of::<PyList>();
        if is_plain { Ok(result.clone()) } else { self.helper("consume", (result,)) }
    }

    /// Calls `id` with the arguments for the parameters of `signature`, which is its own unless it is a
    /// precondition.
    pub fn call(
        &self,
        tables: &Tables<'py>,
        id: CallableId,
        signature: &Callable,
        arguments: &Arguments<'py>,
    ) -> PyResult<Obj<'py>> {
        let py = tables.py();
        let (positional, named) = arrange(py, signature, arguments)?;
        let kind = tables.callable(id)?.kind;
        if !kind.has_receiver() {
            return modelled(&tables.function(id)?)?.call(PyTuple::new(py, positional)?, named.as_ref());
        }
        let name = tables.member(id)?;
        match (kind, &positional[..]) {
            (CallKind::Getter, [receiver]) => receiver.getattr(name),
            (CallKind::Setter, [receiver, value]) => {
                receiver.setattr(name, value).map(|()| py.None().into_bound(py))
            }
            (CallKind::Scope, [receiver, ..]) => self.helper("enter", (receiver,)),
            (CallKind::Method, [receiver, key, value]) if name == "__setitem__" && named.is_none() => {
                ops::set_item(Cx::new(py, SiteId::NONE), receiver, key, Some(value)).map(|()| none(py))
            }
            (CallKind::Method, [receiver, rest @ ..]) => match self.operator(name, &positional)? {
                Some(operator) if named.is_none() => operator.call1(PyTuple::new(py, positional)?),
                _ => modelled(&receiver.getattr(name)?)?.call(PyTuple::new(py, rest)?, named.as_ref()),
            },
            _ => Err(PyTypeError::new_err("the arguments do not fit the kind of call")),
        }
    }

    fn operator(&self, name: &Bound<'py, PyString>, operands: &[Obj<'py>]) -> PyResult<Option<Obj<'py>>> {
        let Some(entry) = self.operators.get_item(name)? else { return Ok(None) };
        let (count, operator): (usize, Obj<'py>) = entry.extract()?;
        Ok((count == operands.len()).then_some(operator))
    }
}

/// A library's maker or an inherited native method goes through its model, so that lengths and keys stay symbolic.
fn modelled<'py>(callee: &Obj<'py>) -> PyResult<Obj<'py>> {
    let cx = Cx::new(callee.py(), SiteId::NONE);
    if cx.is_tracing() && registry::find(callee).is_some() {
        calls::prepare(cx, callee)
    } else {
        Ok(callee.clone())
    }
}

/// Sorts arguments into positional and named ones. Those that are assigned afterwards are left out.
fn arrange<'py>(
    py: Python<'py>,
    signature: &Callable,
    arguments: &Arguments<'py>,
) -> PyResult<(Vec<Obj<'py>>, Option<Bound<'py, PyDict>>)> {
    let (mut positional, mut named) = (Vec::with_capacity(arguments.len()), None);
    let mut after_gap = false;
    for (parameter, argument) in signature.parameters.iter().zip(arguments) {
        let Some(argument) = argument else {
            after_gap |= matches!(parameter.passing, Passing::Either | Passing::ByPosition);
            continue;
        };
        match parameter.passing {
            Passing::Either if !after_gap => positional.push(argument.clone()),
            Passing::ByPosition => positional.push(argument.clone()),
            Passing::Either | Passing::ByName => {
                named.get_or_insert_with(|| PyDict::new(py)).set_item(&parameter.name, argument)?;
            }
            Passing::Spread => {
                for item in ops::iterate(Cx::new(py, SiteId::NONE), argument)?.try_iter()? {
                    positional.push(item?);
                }
            }
            Passing::SpreadByName => {
                let named = named.get_or_insert_with(|| PyDict::new(py));
                let argument = ops::spread_mapping(Cx::new(py, SiteId::NONE), argument)?;
                for (name, value) in argument.cast::<PyDict>()?.iter() {
                    if named.contains(&name)? {
                        return Err(PyTypeError::new_err(format!("got multiple values for argument {name}")));
                    }
                    named.set_item(name, value)?;
                }
            }
            Passing::Assigned | Passing::Surroundings | Passing::Stream | Passing::Mishaps => {}
        }
    }
    Ok((positional, named.filter(|named| !named.is_empty())))
}
