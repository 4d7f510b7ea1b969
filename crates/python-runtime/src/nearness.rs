//! How near each comparison came to equality, which steers the mutator.

use num_traits::ToPrimitive;
use pathcomb_model::{Comparison, SiteId, TypeId, Value};
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};

use crate::gil::GilCell;
use crate::meter;
use crate::object::{Obj, big_int, code_points, float, small_int};

/// Longer texts and larger containers are not looked at.
const MAX_TEXT: usize = 256;
const MAX_MEMBERS: usize = 32;
/// How often in one run a site's operands are read, where that takes more than a machine word.
const MAX_SLOW_LOOKS: u32 = 16;

struct Record {
    comparison: Comparison,
    distance: f64,
    slow_looks: u32,
}

struct Records {
    /// By site: one more than the position in `records`, or zero.
    positions: Vec<u32>,
    records: Vec<Record>,
    str_type: TypeId,
    bytes_type: TypeId,
}

static RECORDS: GilCell<Records> = GilCell::new(Records {
    positions: Vec::new(),
    records: Vec::new(),
    str_type: TypeId(0),
    bytes_type: TypeId(0),
});

/// Says which entries of the program's type table the recorded texts and byte strings are to name.
pub fn set_text_types(py: Python<'_>, str_type: TypeId, bytes_type: TypeId) {
    RECORDS.with(py, |records| (records.str_type, records.bytes_type) = (str_type, bytes_type));
}

#[inline]
fn with_record<R>(py: Python<'_>, site: SiteId, action: impl FnOnce(&mut Record) -> R) -> R {
    RECORDS.with(py, |Records { positions, records, .. }| {
        if positions.len() <= site.index() {
            positions.resize(site.index() + 1, 0);
        }
        if positions[site.index()] == 0 {
            let comparison = Comparison { site, boundaries: 0, nearest: None };
            records.push(Record { comparison, distance: f64::INFINITY, slow_looks: 0 });
            positions[site.index()] = records.len() as u32;
        }
        action(&mut records[positions[site.index()] as usize - 1])
    })
}

impl Record {
    /// `gap` is the left operand less the right for integers, and otherwise any measure that is zero for equals.
    fn note(&mut self, gap: f64, whole: bool, operands: impl FnOnce() -> (Value, Value)) {
        if gap == 0.0 {
            self.comparison.boundaries |= Comparison::EQUAL;
            return;
        }
        if whole && gap.abs() == 1.0 {
            self.comparison.boundaries |=
                if gap < 0.0 { Comparison::JUST_BELOW } else { Comparison::JUST_ABOVE };
        }
        if gap.abs() < self.distance || self.comparison.nearest.is_none() {
            self.distance = gap.abs().min(f64::MAX);
            self.comparison.nearest = Some(operands());
        }
    }
}

#[inline]
fn is_watched(py: Python<'_>, site: SiteId) -> bool {
    meter::in_file(py, site) && meter::is_running(py)
}

fn may_look_slowly(py: Python<'_>, site: SiteId) -> bool {
    with_record(py, site, |record| {
        record.slow_looks = record.slow_looks.saturating_add(1);
        record.slow_looks <= MAX_SLOW_LOOKS
    })
}

/// Notes the operands of an order or an equality.
pub(crate) fn compared(site: SiteId, left: &Obj<'_>, right: &Obj<'_>) {
    let py = left.py();
    if !is_watched(py, site) {
        return;
    }
    if left.is_exact_instance_of::<PyInt>()
        && right.is_exact_instance_of::<PyInt>()
        && let (Some(a), Some(b)) = (small_int(left), small_int(right))
    {
        let gap = a.checked_sub(b).map_or(a as f64 - b as f64, |gap| gap as f64);
        with_record(py, site, |record| record.note(gap, true, || (Value::int(a), Value::int(b))));
    } else if is_scalar(left)
        && is_scalar(right)
        && may_look_slowly(py, site)
        && let (Some(a), Some(b)) = (read(left), read(right))
    {
        note(py, site, a, b);
    }
}

/// Notes a test for a substring, prefix or suffix, or for one of a few members.
pub(crate) fn searched(site: SiteId, value: &Obj<'_>, among: &Obj<'_>) {
    let py = value.py();
    if is_scalar(among) {
        return compared(site, value, among);
    }
    let is_container = among.is_exact_instance_of::<PyTuple>()
        || among.is_exact_instance_of::<PyList>()
        || among.is_exact_instance_of::<PySet>()
        || among.is_exact_instance_of::<PyFrozenSet>()
        || among.is_exact_instance_of::<PyDict>();
    let is_small = is_container && among.len().is_ok_and(|length| length <= MAX_MEMBERS);
    if !(is_small && is_scalar(value) && is_watched(py, site) && may_look_slowly(py, site)) {
        return;
    }
    let (Some(value), Ok(members)) = (read(value), among.try_iter()) else { return };
    for member in members.flatten().filter_map(|member| read(&member)) {
        note(py, site, value.clone(), member);
    }
}

fn note(py: Python<'_>, site: SiteId, a: Value, b: Value) {
    let number = |value: &Value| match value {
        Value::Int(value) => value.to_f64(),
        Value::Float(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    };
    let (gap, whole) = match (&a, &b) {
        (Value::Int(a), Value::Int(b)) => ((a - b).to_f64().unwrap_or(f64::MAX), true),
        (Value::Text(_, a), Value::Text(_, b)) => (differences(a, b), false),
        (Value::Bytes(_, a), Value::Bytes(_, b)) => (differences(a, b), false),
        _ => match (number(&a), number(&b)) {
            (Some(a), Some(b)) => (if a == b { 0.0 } else { a - b }, false),
            _ => return,
        },
    };
    with_record(py, site, |record| record.note(gap, whole, || (a, b)));
}

fn differences<T: PartialEq>(a: &[T], b: &[T]) -> f64 {
    (a.iter().zip(b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())) as f64
}

fn is_scalar(object: &Obj<'_>) -> bool {
    object.is_exact_instance_of::<PyString>()
        || object.is_exact_instance_of::<PyInt>()
        || object.is_exact_instance_of::<PyFloat>()
        || object.is_exact_instance_of::<PyBytes>()
        || object.is_exact_instance_of::<PyByteArray>()
}

fn read(object: &Obj<'_>) -> Option<Value> {
    if !is_scalar(object) {
        return None;
    }
    if let Some(value) = big_int(object) {
        return Some(Value::Int(value));
    }
    if let Some(value) = float(object) {
        return Some(Value::float(value));
    }
    if object.len().ok()? > MAX_TEXT {
        return None;
    }
    let (str_type, bytes_type) = RECORDS.with(object.py(), |records| (records.str_type, records.bytes_type));
    Some(if let Ok(text) = object.cast::<PyString>() {
        Value::Text(str_type, code_points(text))
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes_type, bytes.as_bytes().to_vec())
    } else {
        Value::Bytes(bytes_type, object.cast::<PyByteArray>().ok()?.to_vec())
    })
}

/// What has been noted since the last call.
pub(crate) fn take(py: Python<'_>) -> Vec<Comparison> {
    RECORDS.with(py, |Records { positions, records, .. }| {
        (records.drain(..))
            .map(|record| record.comparison)
            .inspect(|comparison| positions[comparison.site.index()] = 0)
            .filter(|comparison| comparison.boundaries != 0 || comparison.nearest.is_some())
            .collect()
    })
}
