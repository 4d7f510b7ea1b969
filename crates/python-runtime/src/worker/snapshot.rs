//! Notices when a run has changed what the project keeps between calls.
//!
//! `_pathcomb.state` finds the holders of state and undoes changes. It also keeps their contents alive, so
//! comparing addresses is enough.

use std::ffi::{c_int, c_void};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{ffi, intern};

/// How many words are compared after every run. The other holders wait for the end of the batch.
const EAGER_WORDS: usize = 1000;

/// What became of the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Found {
    Unchanged,
    Restored,
    /// Only a new process has the state of the import.
    Spoiled,
}

pub struct Snapshot<'py> {
    state: Bound<'py, PyAny>,
    eager: Vec<Holder<'py>>,
    lazy: Vec<Holder<'py>>,
    current: Vec<usize>,
}

struct Holder<'py> {
    index: usize,
    object: Bound<'py, PyAny>,
    /// The size of the object, if its native fields are its state.
    size: usize,
    saved: Vec<usize>,
}

impl<'py> Snapshot<'py> {
    pub fn take(module: &Bound<'py, PyAny>) -> PyResult<Snapshot<'py>> {
        let state = module.py().import("_pathcomb.state")?.getattr("Snapshot")?.call1((module,))?;
        let holders: Vec<(Bound<'py, PyAny>, usize, Option<bool>)> = state.getattr("holders")?.extract()?;
        let (mut eager, mut lazy, mut room) = (Vec::new(), Vec::new(), EAGER_WORDS);
        for (index, (object, size, urgent)) in holders.into_iter().enumerate() {
            let mut holder = Holder { index, object, size, saved: Vec::new() };
            holder.save();
            let cost = if size == 0 { holder.saved.len() + 2 } else { 2 };
            if urgent.unwrap_or(cost <= room) {
                room = room.saturating_sub(cost);
                eager.push(holder);
            } else {
                lazy.push(holder);
            }
        }
        Ok(Snapshot { state, eager, lazy, current: Vec::new() })
    }

    /// The `_pathcomb.state.Snapshot`.
    pub fn state(&self) -> &Bound<'py, PyAny> {
        &self.state
    }

    /// Restores the holders that are checked after every run.
    pub fn restore_eager(&mut self) -> Found {
        let found = self.eager.iter_mut().map(|holder| holder.restore(&self.state, &mut self.current));
        found.max().unwrap_or(Found::Unchanged)
    }

    /// Restores the other holders. Those that had changed are checked after every run from now on.
    pub fn restore_lazy(&mut self) -> Found {
        let mut worst = Found::Unchanged;
        let changed = self.lazy.extract_if(.., |holder| {
            let found = holder.restore(&self.state, &mut self.current);
            worst = worst.max(found);
            found != Found::Unchanged
        });
        self.eager.extend(changed);
        worst
    }
}

impl Holder<'_> {
    fn save(&mut self) {
        let mut words = std::mem::take(&mut self.saved);
        self.read(&mut words);
        self.saved = words;
    }

    fn restore(&mut self, state: &Bound<'_, PyAny>, current: &mut Vec<usize>) -> Found {
        self.read(current);
        if *current == self.saved {
            return Found::Unchanged;
        }
        let undone = state.call_method1(intern!(state.py(), "restore"), (self.index,));
        // A set may now hold the same elements in another order.
        self.save();
        if undone.and_then(|it| it.is_truthy()).unwrap_or(false) { Found::Restored } else { Found::Spoiled }
    }

    fn read(&self, words: &mut Vec<usize>) {
        words.clear();
        let object = self.object.as_ptr();
        if self.size > 0 {
            let header = size_of::<ffi::PyObject>() / size_of::<usize>();
            // SAFETY: the size is the basic size of the object's type or of a base, and objects are aligned.
            let all = unsafe { std::slice::from_raw_parts(object.cast(), self.size / size_of::<usize>()) };
            words.extend_from_slice(all.get(header..).unwrap_or_default());
            return;
        }
        if self.object.is_instance_of::<PyDict>() {
            let (mut position, mut key, mut value) = (0, std::ptr::null_mut(), std::ptr::null_mut());
            // SAFETY: the object is a dictionary, and nothing runs that could change it.
            while unsafe { ffi::PyDict_Next(object, &mut position, &mut key, &mut value) } != 0 {
                words.push(key as usize);
                words.push(value as usize);
            }
            if self.object.is_exact_instance_of::<PyDict>() {
                return;
            }
        }
        // SAFETY: the slot holds a `traverseproc` or null, and `collect` is given the vector that it expects.
        unsafe {
            let slot = ffi::PyType_GetSlot(ffi::Py_TYPE(object), ffi::Py_tp_traverse);
            if let Some(traverse) = std::mem::transmute::<*mut c_void, Option<ffi::traverseproc>>(slot) {
                traverse(object, collect, std::ptr::from_mut(words).cast());
            }
        }
    }
}

unsafe extern "C" fn collect(referent: *mut ffi::PyObject, words: *mut c_void) -> c_int {
    // SAFETY: `Holder::read` passes its vector, and does not use it meanwhile.
    unsafe { &mut *words.cast::<Vec<usize>>() }.push(referent as usize);
    0
}
