//! Equality and order of containers and data classes, whose items the interpreter compares out of the hooks' sight.

use pathcomb_term::Term;
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use pyo3::{ffi, intern};

use super::family::{COUNTER, DEQUE, Family, ORDERED_DICT, owner, size, stored};
use super::keys::{self, Lookup};
use super::{facts, lengths, ranges};
use crate::cx::Cx;
use crate::models::{Modelled, numbers, text};
use crate::object::{Obj, boolean, equals_by_identity, has_heap_type, inherits, slot};
use crate::operator::{CompareOp, spelling};
use crate::{instrumented, ops};

/// Deeper structures, such as those that contain themselves, are left to the interpreter.
const MAX_DEPTH: usize = 24;

/// How an object compares. Objects of different kinds are unequal, unless one is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    Str,
    Bytes,
    Sequence(Family),
    Dict,
    /// Also a view of keys.
    Set,
    Range,
    /// A data class with its generated `__eq__`.
    Data,
    Identity,
    /// Only running its code can tell.
    Opaque,
}

impl Kind {
    pub fn of(object: &Obj<'_>) -> Kind {
        let which = ffi::Py_tp_richcompare;
        if object.is_exact_instance_of::<PyString>() {
            Kind::Str
        } else if inherits::<PyInt>(object, which) || inherits::<PyFloat>(object, which) {
            Kind::Number
        } else if inherits::<PyTuple>(object, which) {
            Kind::Sequence(Family::Tuple)
        } else if inherits::<PyList>(object, which) {
            Kind::Sequence(Family::List)
        } else if object.is_none() || inherits::<PyAny>(object, which) {
            Kind::Identity
        } else if inherits::<PyString>(object, which) {
            Kind::Str
        } else if inherits::<PyBytes>(object, which) || inherits::<PyByteArray>(object, which) {
            Kind::Bytes
        } else if inherits::<PyDict>(object, which)
            || COUNTER.is_type_of(object)
            || ORDERED_DICT.is_type_of(object)
        {
            Kind::Dict
        } else if inherits::<PySet>(object, which) || inherits::<PyFrozenSet>(object, which) {
            Kind::Set
        } else if DEQUE
            .get(object.py())
            .is_ok_and(|deque| slot(deque, which) == slot(&object.get_type(), which))
        {
            Kind::Sequence(Family::Deque)
        } else {
            match Family::of(object) {
                Some(Family::Range) => Kind::Range,
                Some(Family::Keys) => Kind::Set,
                None if is_generated(object, "__eq__") => Kind::Data,
                None if equals_by_identity(object) => Kind::Identity,
                _ => Kind::Opaque,
            }
        }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Kind::Number | Kind::Str | Kind::Bytes)
    }
}

/// Whether `dataclasses` wrote the object's special method.
fn is_generated(object: &Obj<'_>, method: &str) -> bool {
    has_heap_type(object)
        && instrumented::lookup(&object.get_type(), method)
            .and_then(|method| instrumented::file_of(&method))
            .is_some_and(|file| file.eq("<string>").unwrap_or(false))
        && instrumented::lookup(&object.get_type(), "__dataclass_fields__").is_some()
}

/// The fields that a data class's generated method looks at.
pub fn fields<'py>(cx: Cx<'py>, object: &Obj<'py>, method: &str) -> PyResult<Vec<Obj<'py>>> {
    let py = cx.py;
    let mut values = Vec::new();
    for class in object.get_type().mro() {
        if !class.getattr(intern!(py, "__dict__"))?.contains(method)? {
            continue;
        }
        for (name, field) in class.getattr(intern!(py, "__dataclass_fields__"))?.cast::<PyDict>()? {
            let is_stored =
                field.getattr(intern!(py, "_field_type"))?.getattr(intern!(py, "name"))?.eq("_FIELD")?;
            if is_stored && field.getattr(intern!(py, "compare"))?.is_truthy()? {
                values.push(ops::attribute(cx.inner(), object, name.cast()?)?);
            }
        }
        break;
    }
    Ok(values)
}

type Pairs<'py> = Vec<(Obj<'py>, Obj<'py>)>;

fn zipped<'py>(left: Vec<Obj<'py>>, right: Vec<Obj<'py>>) -> Pairs<'py> {
    left.into_iter().zip(right).collect()
}

/// The parts that must all be equal for two sequences, dictionaries or data classes to be. None if they cannot be.
fn counterparts<'py>(
    cx: Cx<'py>,
    kind: Kind,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> PyResult<Option<Pairs<'py>>> {
    if kind == Kind::Data {
        if !left.get_type().is(right.get_type()) {
            return Ok(None);
        }
        return Ok(Some(zipped(fields(cx, left, "__eq__")?, fields(cx, right, "__eq__")?)));
    }
    if COUNTER.is_type_of(left) && COUNTER.is_type_of(right) {
        // A missing count is zero.
        let mut pairs = Pairs::new();
        for (own, other) in [(left, right), (right, left)] {
            lengths::pin(cx, own)?;
            lengths::pin(cx, other)?;
            for key in stored(own)? {
                Lookup::new(cx, other, &key)?.identify(cx);
                pairs.push((own.get_item(&key)?, other.get_item(&key)?));
            }
        }
        return Ok(Some(pairs));
    }
    if !lengths::pin_if_equal(cx, left, right)? {
        return Ok(None);
    }
    let (Ok(own), Ok(other)) = (left.cast::<PyDict>(), right.cast::<PyDict>()) else {
        return Ok(Some(zipped(stored(left)?, stored(right)?)));
    };
    let mut pairs = Pairs::new();
    for key in stored(left)? {
        Lookup::new(cx, right, &key)?.identify(cx);
        let Some(pair) = own.get_item(&key)?.zip(other.get_item(&key)?) else { return Ok(None) };
        pairs.push(pair);
    }
    if ORDERED_DICT.is_type_of(left) && ORDERED_DICT.is_type_of(right) {
        let in_order = |dict: &Obj<'py>| dict.try_iter()?.collect::<PyResult<Vec<_>>>();
        pairs.extend(zipped(in_order(left)?, in_order(right)?));
    }
    Ok(Some(pairs))
}

/// The items of two sequences or data classes that an order looks at, and the order's truth if all are equal.
fn aligned<'py>(
    cx: Cx<'py>,
    op: CompareOp,
    kind: Kind,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> PyResult<Option<(Pairs<'py>, bool)>> {
    let method = spelling(op).1;
    let items = |object| match kind {
        Kind::Data => fields(cx, object, method),
        _ => lengths::pin(cx, object).and_then(|()| stored(object)),
    };
    let is_ordered = matches!(kind, Kind::Sequence(_))
        || kind == Kind::Data && left.get_type().is(right.get_type()) && is_generated(left, method);
    if !is_ordered {
        return Ok(None);
    }
    let (left, right) = (items(left)?, items(right)?);
    let on_a_tie = op.matches(left.len().cmp(&right.len()));
    Ok(Some((zipped(left, right), on_a_tie)))
}

/// The condition under which a container takes two items for the same. None if only their own code can tell.
pub fn equality<'py>(cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<Option<Term>> {
    relation(cx, CompareOp::Eq, left, right, 0)
}

fn relation<'py>(
    cx: Cx<'py>,
    op: CompareOp,
    left: &Obj<'py>,
    right: &Obj<'py>,
    depth: usize,
) -> PyResult<Option<Term>> {
    let is_equality = matches!(op, CompareOp::Eq);
    if is_equality && left.is(right) {
        return Ok(Some(Term::TRUE));
    }
    let (kind, other) = (Kind::of(left), Kind::of(right));
    if kind == Kind::Opaque || other == Kind::Opaque || depth > MAX_DEPTH {
        return Ok(None);
    }
    if kind != other || kind == Kind::Identity {
        return Ok(is_equality.then_some(Term::FALSE));
    }
    let really =
        || left.rich_compare(right, op)?.is_truthy().map(|holds| Some(cx.terms(|arena| arena.bool(holds))));
    match kind {
        _ if kind.is_scalar() && cx.tag_of(left).is_none() && cx.tag_of(right).is_none() => really(),
        Kind::Number => Ok(numbers::relation(cx, op, left, right)),
        Kind::Str | Kind::Bytes => Ok(text::relation(cx.inner(), op, left, right)),
        Kind::Set => inclusion(cx, op, left, right).map(Some),
        Kind::Range if is_equality => {
            ranges::pin_bounds(cx, left)?;
            ranges::pin_bounds(cx, right)?;
            really()
        }
        _ if is_equality => all_equal(cx, kind, left, right, depth),
        _ => lexicographic(cx, op, kind, left, right, depth),
    }
}

fn all_equal<'py>(
    cx: Cx<'py>,
    kind: Kind,
    left: &Obj<'py>,
    right: &Obj<'py>,
    depth: usize,
) -> PyResult<Option<Term>> {
    let Some(pairs) = counterparts(cx, kind, left, right)? else { return Ok(Some(Term::FALSE)) };
    let mut conditions = Vec::new();
    for (a, b) in &pairs {
        match relation(cx, CompareOp::Eq, a, b, depth + 1)? {
            Some(Term::TRUE) => {}
            settled @ (None | Some(Term::FALSE)) => return Ok(settled),
            Some(condition) => conditions.push(condition),
        }
    }
    Ok(Some(cx.terms(|arena| arena.all(&conditions))))
}

fn lexicographic<'py>(
    cx: Cx<'py>,
    op: CompareOp,
    kind: Kind,
    left: &Obj<'py>,
    right: &Obj<'py>,
    depth: usize,
) -> PyResult<Option<Term>> {
    let Some((pairs, on_a_tie)) = aligned(cx, op, kind, left, right)? else { return Ok(None) };
    let mut cases = Vec::new();
    for (a, b) in &pairs {
        let Some(same) = relation(cx, CompareOp::Eq, a, b, depth + 1)? else { return Ok(None) };
        if same == Term::TRUE {
            continue;
        }
        let Some(ordered) = relation(cx, op, a, b, depth + 1)? else { return Ok(None) };
        cases.push((same, ordered));
        if same == Term::FALSE {
            break;
        }
    }
    Ok(Some(cx.terms(|arena| {
        let last = arena.bool(on_a_tie);
        cases.iter().rfold(last, |later, &(same, ordered)| arena.ite(same, later, ordered))
    })))
}

fn inclusion<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<Term> {
    let sizes_fit = if matches!(op, CompareOp::Eq) {
        let (left, right) = (&owner(left), &owner(right));
        lengths::pin_if_equal(cx, left, right)?
    } else {
        lengths::pin(cx, left)?;
        lengths::pin(cx, right)?;
        op.matches(size(left).cmp(&size(right)))
    };
    if !sizes_fit {
        return Ok(Term::FALSE);
    }
    let (part, whole) =
        if matches!(op, CompareOp::Gt | CompareOp::Ge) { (right, left) } else { (left, right) };
    let mut conditions = Vec::new();
    for member in keys::members(cx, part)? {
        conditions.push(match Lookup::new(cx, whole, &member)?.presence(cx) {
            Some((condition, _)) => condition,
            None if whole.contains(&member)? => Term::TRUE,
            None => return Ok(Term::FALSE),
        });
    }
    Ok(cx.terms(|arena| arena.all(&conditions)))
}

/// Whether a container takes two items for the same. The answer is recorded as the truth of `cx`.
pub fn same<'py>(cx: Cx<'py>, left: &Obj<'py>, right: &Obj<'py>) -> PyResult<bool> {
    match equality(cx, left, right)? {
        Some(Term::TRUE) => Ok(true),
        Some(Term::FALSE) => Ok(false),
        Some(condition) => Ok(facts::decide(cx, left.eq(right)?, |_| condition)),
        None => ops::holds(cx.inner(), CompareOp::Eq, left, right),
    }
}

pub fn compare<'py>(cx: Cx<'py>, op: CompareOp, left: &Obj<'py>, right: &Obj<'py>) -> Modelled<'py> {
    let kind = Kind::of(left);
    if kind.is_scalar() || matches!(kind, Kind::Identity | Kind::Opaque) || kind != Kind::of(right) {
        return Ok(None);
    }
    let is_negated = matches!(op, CompareOp::Ne);
    if kind == Kind::Data && is_negated && instrumented::method(left, "__ne__").is_some() {
        return Ok(None);
    }
    let positive = if is_negated { CompareOp::Eq } else { op };
    if let Some(condition) = relation(cx, positive, left, right, 0)? {
        let result = left.rich_compare(right, op)?;
        facts::decide(cx, result.is_truthy()?, |arena| arena.literal(condition, !is_negated));
        return Ok(Some(result));
    }
    if cx.with(|run| run.containers.depth) >= MAX_DEPTH {
        return Ok(None);
    }
    cx.with(|run| run.containers.depth += 1);
    let result = item_by_item(cx.inner(), op, kind, left, right);
    cx.with(|run| run.containers.depth = run.containers.depth.saturating_sub(1));
    result
}

/// Compares as the interpreter does, so that the items' own methods run once each.
fn item_by_item<'py>(
    cx: Cx<'py>,
    op: CompareOp,
    kind: Kind,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    let first_difference = |pairs: Pairs<'py>| {
        for (a, b) in pairs {
            if !same(cx, &a, &b)? {
                return Ok(Some((a, b)));
            }
        }
        PyResult::Ok(None)
    };
    if matches!(op, CompareOp::Eq | CompareOp::Ne) {
        let pairs = counterparts(cx, kind, left, right)?;
        let is_equal = matches!(pairs.map(first_difference).transpose()?, Some(None));
        return Ok(Some(boolean(cx.py, is_equal == matches!(op, CompareOp::Eq))));
    }
    let Some((pairs, on_a_tie)) = aligned(cx, op, kind, left, right)? else { return Ok(None) };
    match first_difference(pairs)? {
        Some((a, b)) => ops::compare(cx, op, &a, &b).map(Some),
        None => Ok(Some(boolean(cx.py, on_a_tie))),
    }
}
