//! Hooks for operators, attributes, subscripts, calls, f-strings and displays.

use pathcomb_model::SiteId;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySet, PyTuple};

use super::operation;
use super::raw::{self, exactly};
use crate::cx::Cx;
use crate::object::{Obj, is_number, none};
use crate::operator::{BinaryOp, UnaryOp};
use crate::{calls, intercept, meter, ops};

#[inline]
fn arithmetic<'py>(py: Python<'py>, in_place: bool, args: [&Obj<'py>; 4]) -> PyResult<Obj<'py>> {
    let [site, op, left, right] = args;
    let (site, mut op) = (raw::site(site)?, raw::choice(&BinaryOp::ALL, op)?);
    let sabotaged = meter::visit(py, site);
    if is_number(left) && is_number(right) {
        meter::hit(py, site, true);
        if sabotaged {
            op = op.neighbour();
        }
    }
    ops::binary(Cx::new(py, site), op, in_place, left, right)
}

/// `(site, op, left, right)`.
pub fn binary<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    arithmetic(py, false, exactly(args)?.each_ref())
}

/// `(site, op, left, right)`: the value that `left op= right` stores.
pub fn in_place<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    arithmetic(py, true, exactly(args)?.each_ref())
}

/// `(site, op, operand)`.
pub fn unary<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, op, operand] = exactly(args)?;
    ops::unary(operation(site)?, raw::choice(&UnaryOp::ALL, op)?, operand)
}

/// `(site, owner, name)`.
pub fn attribute<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, owner, name] = exactly(args)?;
    ops::attribute(operation(site)?, owner, name.cast()?)
}

/// `(site, callee)`: what to call.
pub fn callee<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, callee] = exactly(args)?;
    calls::prepare(operation(site)?, callee)
}

/// `(site, owner, name)`: what to call for `owner.name(...)`.
pub fn method<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, owner, name] = exactly(args)?;
    let cx = operation(site)?;
    calls::prepare(cx, &ops::attribute(cx, owner, name.cast()?)?)
}

/// `(site, callee, *arguments)`: the same as [`callee`], where the arguments are known already.
pub fn callee_for<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, callee, arguments @ ..] = args else { return Err(raw::misuse()) };
    calls::prepare_for(operation(site)?, callee.clone(), arguments)
}

/// `(site, owner, name, *arguments)`: the same as [`method`], where the arguments are known already.
pub fn method_for<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, owner, name, arguments @ ..] = args else { return Err(raw::misuse()) };
    let cx = operation(site)?;
    calls::prepare_for(cx, ops::attribute(cx, owner, name.cast()?)?, arguments)
}

/// `(site, value, container, key)`: an assignment to an item.
pub fn store<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value, container, key] = exactly(args)?;
    ops::set_item(operation(site)?, container, key, Some(value)).map(|()| none(py))
}

/// `(site, container, key)`.
pub fn item<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, container, key] = exactly(args)?;
    let cx = operation(site)?;
    let other = intercept::listener().map_or(Ok(None), |worker| worker.key(cx, container, key))?;
    ops::get_item(cx, container, other.as_ref().unwrap_or(key))
}

/// Stands in for a container that is assigned to or deleted from.
#[pyclass(frozen)]
struct Container {
    site: SiteId,
    container: Py<PyAny>,
}

impl Container {
    fn set<'py>(&self, key: &Obj<'py>, value: Option<&Obj<'py>>) -> PyResult<()> {
        let py = key.py();
        meter::visit(py, self.site);
        ops::set_item(Cx::new(py, self.site), self.container.bind(py), key, value)
    }
}

#[pymethods]
impl Container {
    fn __setitem__<'py>(&self, key: &Obj<'py>, value: &Obj<'py>) -> PyResult<()> {
        self.set(key, Some(value))
    }

    fn __delitem__(&self, key: &Obj<'_>) -> PyResult<()> {
        self.set(key, None)
    }
}

/// `(site, container)`: what to assign an item to, or delete one from.
pub fn container<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, container] = exactly(args)?;
    let cx = operation(site)?;
    if !cx.is_tracing() {
        return Ok(container.clone());
    }
    Ok(Bound::new(py, Container { site: cx.site, container: container.clone().unbind() })?.into_any())
}

/// `(site, owner, name)`: reads the target of an augmented assignment, for [`update`].
pub fn attribute_place<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, owner, name] = exactly(args)?;
    Ok((false, site, owner, name, attribute(py, args)?).into_pyobject(py)?.into_any())
}

/// `(site, container, key)`: reads the target of an augmented assignment, for [`update`].
pub fn item_place<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, container, key] = exactly(args)?;
    Ok((true, site, container, key, item(py, args)?).into_pyobject(py)?.into_any())
}

/// `(site, op, place, right)`: finishes an augmented assignment.
pub fn update<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, op, place, right] = exactly(args)?;
    let (is_item, place_site, owner, key, left): (bool, Obj<'_>, Obj<'_>, Obj<'_>, Obj<'_>) =
        place.extract()?;
    let value = arithmetic(py, true, [site, op, &left, right])?;
    let cx = operation(&place_site)?;
    if is_item {
        ops::set_item(cx, &owner, &key, Some(&value))?;
    } else {
        owner.setattr(key.cast::<pyo3::types::PyString>()?, value)?;
    }
    Ok(none(py))
}

/// `(site, value, conversion, spec)`: a field of an f-string. The conversion is a character's code or zero.
pub fn field<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value, conversion, spec] = exactly(args)?;
    let conversion = u8::try_from(raw::number(conversion)?).ok().filter(|&code| code != 0).map(char::from);
    ops::format_field(operation(site)?, value, conversion, Some(spec).filter(|spec| !spec.is_none()))
}

/// `(site, part, ...)`: an f-string.
pub fn join<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let (site, parts) = args.split_first().ok_or_else(raw::misuse)?;
    ops::concatenate(operation(site)?, parts)
}

/// `(site, items)`: a set display or comprehension, from a list.
pub fn make_set<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, items] = exactly(args)?;
    let (cx, set) = (operation(site)?, PySet::empty(py)?);
    for item in items.cast::<PyList>()? {
        ops::add_member(cx, &set, &item)?;
    }
    Ok(set.into_any())
}

/// `(site, entries)`: a dictionary display or comprehension, from a list of pairs and of dictionaries to spread.
pub fn make_dict<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, entries] = exactly(args)?;
    let (cx, dict) = (operation(site)?, PyDict::new(py).into_any());
    for entry in entries.cast::<PyList>()? {
        if let Ok(pair) = entry.cast::<PyTuple>() {
            ops::set_item(cx, &dict, &pair.get_item(0)?, Some(&pair.get_item(1)?))?;
        } else {
            for (key, value) in entry.cast::<PyDict>()? {
                ops::set_item(cx, &dict, &key, Some(&value))?;
            }
        }
    }
    Ok(dict)
}

/// `(site, mapping)`: what to spread for `**mapping`.
pub fn spread_mapping<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, mapping] = exactly(args)?;
    ops::spread_mapping(operation(site)?, mapping)
}
