//! Builds the values of a case.

use pathcomb_model::{Callable, CallableId, Family, Passing, Path, SiteId, TypeId, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyList, PyString, PyTuple, PyType};

use super::calls::{Arguments, Caller};
use super::scouts::Scouts;
use super::tables::Tables;
use crate::cx::Cx;
use crate::models::{containers, text};
use crate::object::{Obj, boolean, none};
use crate::{calls, input, meter, ops, run};

/// The values of one run. Any error from here rejects the run.
pub struct Inputs<'a, 'py> {
    tables: &'a Tables<'py>,
    caller: &'a Caller<'py>,
    scouts: &'a mut Scouts<'py>,
    built: Vec<(Path, Obj<'py>)>,
    /// The paths of the values that are being built.
    enclosing: Vec<Path>,
    /// Attributes that are to be assigned once the value at a path exists.
    links: Vec<(Path, Obj<'py>, &'a str)>,
}

/// The arguments for one call.
pub struct Prepared<'py> {
    pub arguments: Vec<Option<Obj<'py>>>,
    /// By parameter, the enclosing values that its attribute is to refer to.
    links: Vec<(usize, Path)>,
}

fn refusal(reason: &'static str) -> PyErr {
    PyValueError::new_err(reason)
}

impl<'a, 'py> Inputs<'a, 'py> {
    pub fn new(tables: &'a Tables<'py>, caller: &'a Caller<'py>, scouts: &'a mut Scouts<'py>) -> Self {
        Inputs { tables, caller, scouts, built: Vec::new(), enclosing: Vec::new(), links: Vec::new() }
    }

    fn cx(&self) -> Cx<'py> {
        Cx::new(self.tables.py(), SiteId::NONE)
    }

    /// Builds the arguments of a call whose result will be at `result`, and asks its precondition.
    pub fn prepare(
        &mut self,
        callee: CallableId,
        values: &[Value],
        path_of: impl Fn(usize) -> Path,
        result: Path,
    ) -> PyResult<Prepared<'py>> {
        let callable = self.tables.callable(callee)?;
        if values.len() != callable.parameters.len() {
            return Err(refusal("the arguments do not match the parameters"));
        }
        let mut prepared = Prepared { arguments: Vec::with_capacity(values.len()), links: Vec::new() };
        self.enclosing.push(result);
        for (index, (value, parameter)) in values.iter().zip(&callable.parameters).enumerate() {
            prepared.arguments.push(match value.chosen() {
                Value::Omitted => None,
                Value::Alias(target) if parameter.stored_as.is_some() && self.enclosing.contains(target) => {
                    prepared.links.push((index, *target));
                    Some(none(self.tables.py()))
                }
                _ => Some(self.build(value, path_of(index))?),
            });
        }
        self.enclosing.pop();
        Ok(prepared)
    }

    /// Rejects arguments that the callee's precondition does not accept.
    pub fn check_precondition(&self, callee: CallableId, arguments: &Arguments<'py>) -> PyResult<()> {
        let callable = self.tables.callable(callee)?;
        callable.precondition.map_or(Ok(()), |precondition| self.require(precondition, callable, arguments))
    }

    /// How many values have been built.
    pub fn count(&self) -> usize {
        self.built.len()
    }

    /// Rejects the run unless the values built since there were `start` satisfy their types' invariants.
    pub fn check_invariants(&self, start: usize) -> PyResult<()> {
        let mut checked = Vec::new();
        for (_, object) in self.built[start..].iter().filter(|_| self.tables.has_invariants()) {
            let ty = self.tables.type_id(&object.get_type()).map(|id| self.tables.ty(id)).transpose()?;
            if let Some(invariant) =
                ty.and_then(|ty| ty.invariant).filter(|_| !checked.contains(&object.as_ptr()))
            {
                checked.push(object.as_ptr());
                self.require(invariant, self.tables.callable(invariant)?, &[Some(object.clone())])?;
            }
        }
        Ok(())
    }

    /// The test will not call the predicate, so what it covers does not count unless it refuses.
    fn require(
        &self,
        predicate: CallableId,
        signature: &Callable,
        arguments: &Arguments<'py>,
    ) -> PyResult<()> {
        meter::uncounted(self.tables.py(), || {
            let answer = self.caller.call(self.tables, predicate, signature, arguments)?;
            if ops::truth(self.cx(), &answer)? { Ok(()) } else { Err(refusal("the input is not valid")) }
        })
    }

    /// Links what a call has made, and makes it known by its path.
    pub fn complete(
        &mut self,
        callee: CallableId,
        prepared: &Prepared<'py>,
        path_of: impl Fn(usize) -> Path,
        made: &Obj<'py>,
    ) -> PyResult<()> {
        let parameters = &self.tables.callable(callee)?.parameters;
        let mut has_assigned = false;
        for (index, (parameter, argument)) in parameters.iter().zip(&prepared.arguments).enumerate() {
            let link = prepared.links.iter().find(|(linked, _)| *linked == index);
            if let (Some((_, target)), Some(name)) = (link, &parameter.stored_as) {
                self.links.push((*target, made.clone(), name));
            } else if let (Passing::Assigned, Some(argument)) = (parameter.passing, argument) {
                made.setattr(&parameter.name, argument)?;
                has_assigned = true;
            }
            if let Some(name) = &parameter.stored_as {
                input::watch_attribute(made, name, path_of(index));
            }
        }
        if has_assigned {
            self.caller.helper("check_input", (made,))?;
        }
        Ok(())
    }

    /// Lets aliases refer to the object.
    pub fn register(&mut self, path: Path, object: &Obj<'py>) -> PyResult<()> {
        super::monitoring::give(object);
        self.built.push((path, object.clone()));
        let mut waiting = self.links.extract_if(.., |(target, ..)| *target == path);
        waiting.try_for_each(|(_, owner, name)| owner.setattr(name, object))
    }

    fn build(&mut self, value: &Value, path: Path) -> PyResult<Obj<'py>> {
        self.enclosing.push(path);
        let object = self.make(value, path)?;
        self.enclosing.pop();
        self.register(path, &object)?;
        Ok(object)
    }

    fn make(&mut self, value: &Value, path: Path) -> PyResult<Obj<'py>> {
        let py = self.tables.py();
        match value {
            Value::Omitted => Err(refusal("only an argument can be omitted")),
            Value::Constant(id) => self.tables.constant(*id),
            Value::Bool(truth) => Ok(boolean(py, *truth)),
            Value::Int(number) => input::int(py, path, number),
            Value::Float(bits) => Ok(input::float(py, path, f64::from_bits(*bits))),
            Value::Text(ty, code_points) => self.convert(*ty, text::input_str(py, path, code_points)?),
            Value::Bytes(ty, bytes) if self.tables.maker(*ty)?.is(py.get_type::<PyByteArray>()) => {
                text::input_bytearray(py, path, bytes)
            }
            Value::Bytes(ty, bytes) => self.convert(*ty, text::input_bytes(py, path, bytes)?),
            Value::Collection(ty, items) => self.collection(*ty, items, path),
            Value::Map(ty, entries) => self.map(*ty, entries, path),
            Value::Record { ty, names, fields } => self.record(*ty, names, fields, path),
            Value::Object(maker, values) => {
                let path_of = |index| path.item(index);
                let prepared = self.prepare(*maker, values, path_of, path)?;
                self.check_precondition(*maker, &prepared.arguments)?;
                let made = self.caller.call(
                    self.tables,
                    *maker,
                    self.tables.callable(*maker)?,
                    &prepared.arguments,
                )?;
                self.complete(*maker, &prepared, path_of, &made)?;
                Ok(made)
            }
            Value::Choice(index, inner) => self.build(inner, path.alternative(*index)),
            Value::Alias(target) => (self.built.iter().find(|(known, _)| known == target))
                .map(|(_, object)| object.clone())
                .ok_or_else(|| refusal("an alias refers to nothing")),
            Value::Scout(seed) => self.scouts.make(path, *seed),
        }
    }

    /// Makes a value of the type from a plain text or byte string. Where that has no model, it is a loss.
    fn convert(&self, ty: TypeId, plain: Obj<'py>) -> PyResult<Obj<'py>> {
        let maker = self.tables.maker(ty)?;
        if maker.is(plain.get_type()) { Ok(plain) } else { calls::call(self.cx(), &maker, &[plain]) }
    }

    fn items(&mut self, values: &[Value], path: Path) -> PyResult<Vec<Obj<'py>>> {
        values.iter().enumerate().map(|(index, value)| self.build(value, path.item(index))).collect()
    }

    fn collection(&mut self, ty: TypeId, values: &[Value], path: Path) -> PyResult<Obj<'py>> {
        let (py, maker) = (self.tables.py(), self.tables.maker(ty)?);
        let list = PyList::new(py, self.items(values, path)?)?.into_any();
        if maker.is(list.get_type()) {
            sized(path, list)
        } else if maker.is_instance_of::<PyType>() {
            sized(path, maker.call1((list,))?)
        } else {
            calls::call(self.cx(), &maker, &[sized(path, list)?])
        }
    }

    fn map(&mut self, ty: TypeId, entries: &[(Value, Value)], path: Path) -> PyResult<Obj<'py>> {
        let map = PyDict::new(self.tables.py());
        for (index, (key, value)) in entries.iter().enumerate() {
            map.set_item(self.build(key, path.key(index))?, self.build(value, path.item(index))?)?;
        }
        sized(path, self.mapping(ty, map)?)
    }

    fn mapping(&self, ty: TypeId, plain: Bound<'py, PyDict>) -> PyResult<Obj<'py>> {
        let maker = self.tables.maker(ty)?;
        if maker.is(plain.get_type()) {
            Ok(plain.into_any())
        } else {
            self.caller.helper("mapping", (maker, plain))
        }
    }

    fn record(&mut self, ty: TypeId, names: &[String], values: &[Value], path: Path) -> PyResult<Obj<'py>> {
        let (py, fields) = (self.tables.py(), self.items(values, path)?);
        let named = || {
            let map = PyDict::new(py);
            names
                .iter()
                .zip(&fields)
                .try_for_each(|(name, field)| map.set_item(PyString::intern(py, name), field))?;
            PyResult::Ok(map)
        };
        match self.tables.ty(ty)?.family {
            Family::Function => self.caller.helper("returning", (fields.first(),)),
            Family::Map => self.mapping(ty, named()?),
            Family::Namespace => self.tables.maker(ty)?.call((), Some(&named()?)),
            _ => self.tables.maker(ty)?.call1((PyTuple::new(py, &fields)?,)),
        }
    }
}

fn sized<'py>(path: Path, container: Obj<'py>) -> PyResult<Obj<'py>> {
    if run::is_tracing(container.py()) { containers::register_input(path, container) } else { Ok(container) }
}
