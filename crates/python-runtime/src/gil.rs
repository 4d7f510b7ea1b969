//! Global state that the interpreter's lock protects.

use std::cell::RefCell;

use pyo3::Python;

/// A `RefCell` for statics. No borrow may last across a call into Python, which can re-enter or switch threads.
pub struct GilCell<T>(RefCell<T>);

// SAFETY: every access needs a `Python` token, and the extension loads only in interpreters with a global lock.
unsafe impl<T> Sync for GilCell<T> {}

impl<T> GilCell<T> {
    pub const fn new(value: T) -> GilCell<T> {
        GilCell(RefCell::new(value))
    }

    /// # Panics
    /// If called from within `action`.
    #[inline]
    #[track_caller]
    pub fn with<R>(&self, _: Python<'_>, action: impl FnOnce(&mut T) -> R) -> R {
        action(&mut self.0.borrow_mut())
    }

    /// Does nothing while the value is in use, as when an allocation has set off a finaliser.
    #[inline]
    pub fn try_with<R>(&self, _: Python<'_>, action: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.try_borrow_mut().ok().map(|mut value| action(&mut value))
    }
}
