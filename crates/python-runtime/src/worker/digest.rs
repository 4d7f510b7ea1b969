//! A hash of what a test can assert about a value.

use std::hash::{Hash, Hasher};

use pathcomb_term::mix;
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};
use rustc_hash::FxHasher;

const DEEPEST: usize = 10;
const MOST_VALUES: usize = 4000;

pub struct Digester<'a, 'py> {
    /// `_pathcomb.results.visible_state`.
    visible_state: &'a Bound<'py, PyAny>,
    /// The addresses of the values being hashed, outermost first.
    enclosing: Vec<usize>,
    remaining: usize,
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<'a, 'py> Digester<'a, 'py> {
    pub fn new(visible_state: &'a Bound<'py, PyAny>) -> Self {
        Digester { visible_state, enclosing: Vec::new(), remaining: MOST_VALUES }
    }

    /// What cannot be looked at counts by its type alone.
    pub fn digest(&mut self, value: &Bound<'py, PyAny>) -> u64 {
        let address = value.as_ptr() as usize;
        if let Some(depth) = self.enclosing.iter().position(|&outer| outer == address) {
            return mix(1, depth as u64);
        }
        if self.remaining == 0 || self.enclosing.len() == DEEPEST {
            return 0;
        }
        self.remaining -= 1;
        self.enclosing.push(address);
        let content = self.content(value).unwrap_or(0);
        self.enclosing.pop();
        mix(value.get_type().name().and_then(|name| name.hash()).unwrap_or(0) as u64, content)
    }

    fn content(&mut self, value: &Bound<'py, PyAny>) -> PyResult<u64> {
        Ok(if value.is_none() {
            0
        } else if value.is_instance_of::<PyInt>() {
            value
                .extract::<i64>()
                .map(hash_of)
                .or_else(|_| value.extract::<num_bigint::BigInt>().map(hash_of))?
        } else if let Ok(float) = value.cast::<PyFloat>() {
            // Tests compare with `==` or `isnan`, which see neither the sign of zero nor a payload.
            if float.value().is_nan() { 1 } else { (float.value() + 0.0).to_bits() }
        } else if let Ok(text) = value.cast::<PyString>() {
            hash_of(text.to_string_lossy())
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            hash_of(bytes.as_bytes())
        } else if let Ok(bytes) = value.cast::<PyByteArray>() {
            hash_of(bytes.to_vec())
        } else if let Ok(list) = value.cast::<PyList>() {
            self.ordered(list.iter())
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.ordered(tuple.iter())
        } else if let Ok(map) = value.cast::<PyDict>() {
            let entries: Vec<_> = map.iter().take(self.remaining).collect();
            let hashes = entries.iter().map(|(key, item)| mix(self.digest(key), self.digest(item)));
            hashes.fold(map.len() as u64, u64::wrapping_add)
        } else if value.is_exact_instance_of::<PySet>() || value.is_exact_instance_of::<PyFrozenSet>() {
            let elements = value.try_iter()?.flatten().take(self.remaining);
            elements.map(|element| self.digest(&element)).fold(value.len()? as u64, u64::wrapping_add)
        } else {
            self.content(&self.visible_state.call1((value,))?)?
        })
    }

    fn ordered(&mut self, items: impl ExactSizeIterator<Item = Bound<'py, PyAny>>) -> u64 {
        let length = items.len() as u64;
        items.take(self.remaining).fold(length, |hash, item| mix(hash, self.digest(&item)))
    }
}
