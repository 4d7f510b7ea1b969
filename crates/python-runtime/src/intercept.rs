//! Where the worker listens to instrumented code and overrides it, in runs with or without terms.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;

use crate::calls::Call;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::Obj;

/// It is asked only while [`listen`] is on. Each method may answer in the operation's place, or return None to let it go ahead.
pub trait Interceptor: Sync {
    /// Sees every call of something that is not instrumented, with its arguments. That
    /// includes `isinstance`, `type` and `callable`.
    fn call<'py>(&self, _cx: Cx<'py>, _call: &Call<'py>) -> Modelled<'py> {
        Ok(None)
    }

    /// Sees `left is right`, and the same for `is not`.
    fn identity<'py>(&self, _cx: Cx<'py>, _left: &Obj<'py>, _right: &Obj<'py>) -> Option<bool> {
        None
    }

    /// Sees `item in container`, and the same for `not in`.
    fn contains<'py>(&self, _cx: Cx<'py>, _container: &Obj<'py>, _item: &Obj<'py>) -> Option<bool> {
        None
    }

    /// Sees `container[key]` being read, and may give another key.
    fn key<'py>(&self, _cx: Cx<'py>, _container: &Obj<'py>, _key: &Obj<'py>) -> Modelled<'py> {
        Ok(None)
    }

    /// Sees the subject of a `match`, and may give another.
    fn subject<'py>(&self, _py: Python<'py>, _value: &Obj<'py>) -> Modelled<'py> {
        Ok(None)
    }

    /// Sees a value that is about to be unpacked into `count` targets, not counting a starred
    /// one, and may give another to unpack.
    fn unpack<'py>(&self, _cx: Cx<'py>, _value: &Obj<'py>, _count: usize, _starred: bool) -> Modelled<'py> {
        Ok(None)
    }
}

static INTERCEPTOR: OnceLock<&'static dyn Interceptor> = OnceLock::new();
static LISTENING: AtomicBool = AtomicBool::new(false);

/// Sets the process's interceptor. Only the first call counts.
pub fn install(interceptor: &'static dyn Interceptor) {
    INTERCEPTOR.get_or_init(|| interceptor);
}

/// Turns the [`Interceptor`] on or off, as for a run that has scouts.
pub fn listen(_: Python<'_>, on: bool) {
    LISTENING.store(on, Relaxed);
}

#[inline]
pub(crate) fn listener() -> Option<&'static dyn Interceptor> {
    if LISTENING.load(Relaxed) { INTERCEPTOR.get().copied() } else { None }
}
