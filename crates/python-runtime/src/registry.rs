//! The table from functions, classes and methods to their models.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyModule, PyTuple, PyType};
use pyo3::{ffi, intern};
use rustc_hash::FxHashMap;

use crate::calls::Call;
use crate::concrete::Depth;
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::{Obj, address};
use crate::{concrete, huge, instrumented, models};

/// The model of a function, a class or a method.
pub type Model = for<'py> fn(Cx<'py>, &Call<'py>) -> Modelled<'py>;
/// Looks at a call before it is made, in runs with or without terms.
pub type Guard = for<'py> fn(Cx<'py>, &Call<'py>) -> PyResult<()>;

/// All that is known about one callable.
#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    pub(crate) models: Vec<Model>,
    pub(crate) guards: Vec<Guard>,
    pub(crate) is_sink: bool,
    pub(crate) depth: Depth,
    /// For a method that takes an instance: the class that it was registered for.
    class: Option<Py<PyType>>,
    /// Keeps the key from being used again.
    callable: Option<Py<PyAny>>,
}

/// Collects the models when the extension is loaded.
pub struct Registry<'py> {
    pub py: Python<'py>,
    entries: FxHashMap<usize, Entry>,
}

static ENTRIES: PyOnceLock<FxHashMap<usize, Entry>> = PyOnceLock::new();

pub fn initialise(py: Python<'_>) -> PyResult<()> {
    let mut registry = Registry { py, entries: FxHashMap::default() };
    huge::register(&mut registry)?;
    models::register(&mut registry)?;
    concrete::register(&mut registry)?;
    ENTRIES.get_or_init(py, || registry.entries);
    Ok(())
}

impl Registry<'_> {
    /// Adds a model for `name` in `module`: a function, a class, or `Class.method`. A callable may have several, which
    /// are tried in turn. A name that this version of Python lacks is passed over.
    pub fn model(&mut self, module: &str, name: &'static str, model: Model) -> PyResult<()> {
        self.update(module, name, |entry| entry.models.push(model))
    }

    /// Adds a guard, for a callable named as for [`Registry::model`].
    pub fn guard(&mut self, module: &str, name: &'static str, guard: Guard) -> PyResult<()> {
        self.update(module, name, |entry| entry.guards.push(guard))
    }

    /// Says that nothing a program can branch on depends on the symbolic values that this callable is given.
    pub fn sink(&mut self, module: &str, name: &'static str) -> PyResult<()> {
        self.update(module, name, |entry| entry.is_sink = true)
    }

    pub(crate) fn depth(&mut self, module: &str, name: &'static str, depth: Depth) -> PyResult<()> {
        self.update(module, name, |entry| entry.depth = depth)
    }

    fn update(&mut self, module: &str, name: &'static str, change: impl FnOnce(&mut Entry)) -> PyResult<()> {
        let (mut owner, mut callable) = (None, self.py.import(module)?.into_any());
        for part in name.split('.') {
            let Some(member) = callable.getattr_opt(part)? else { return Ok(()) };
            owner = Some(std::mem::replace(&mut callable, member));
        }
        let takes_instance = is_method_descriptor(&callable)
            || instrumented::is_function_or_method(&callable) && instrumented::unbind(&callable).is_none();
        let entry = self.entries.entry(key(&callable)).or_default();
        entry.name = name.rsplit('.').next().unwrap_or(name);
        entry.class =
            owner.and_then(|owner| owner.cast_into().ok()).filter(|_| takes_instance).map(Bound::unbind);
        entry.callable = Some(callable.unbind());
        change(entry);
        Ok(())
    }
}

impl Entry {
    /// Whether a traced call of it is a plain one, whatever its arguments.
    pub(crate) fn is_mere_sink(&self) -> bool {
        self.is_sink && self.models.is_empty() && self.guards.is_empty()
    }

    /// Whether `callee` is this method taken from its class, and `first` an instance to call it on.
    pub(crate) fn takes_as_receiver(&self, callee: &Obj<'_>, first: &Obj<'_>) -> bool {
        self.callable.as_ref().is_some_and(|unbound| unbound.is(callee))
            && (self.class.as_ref())
                .is_some_and(|class| first.get_type().is_subclass(class.bind(first.py())).unwrap_or(false))
    }
}

#[inline]
pub(crate) fn find(callee: &Obj<'_>) -> Option<&'static Entry> {
    ENTRIES.get(callee.py())?.get(&key(callee))
}

/// The start of a built-in function or bound method.
#[repr(C)]
struct FunctionObject {
    base: ffi::PyObject,
    definition: *const ffi::PyMethodDef,
}

/// The start of a built-in method as its class holds it.
#[repr(C)]
struct DescriptorObject {
    base: ffi::PyObject,
    class_and_names: [*const ffi::PyObject; 3],
    definition: *const ffi::PyMethodDef,
}

fn is_method_descriptor(object: &Obj<'_>) -> bool {
    object.get_type_ptr() == &raw mut ffi::PyMethodDescr_Type
}

/// The same for a method whether it is bound or not, and whatever it is bound to.
#[inline]
fn key(callable: &Obj<'_>) -> usize {
    if callable.is_instance_of::<PyCFunction>() {
        // SAFETY: the type was checked, and its instances start so in every supported version.
        unsafe { (*callable.as_ptr().cast::<FunctionObject>()).definition as usize }
    } else if is_method_descriptor(callable) {
        // SAFETY: as above.
        unsafe { (*callable.as_ptr().cast::<DescriptorObject>()).definition as usize }
    } else {
        instrumented::unbind(callable).map_or(address(callable), |(function, _)| address(&function))
    }
}

/// What a method is bound to.
pub(crate) fn receiver<'py>(callee: &Obj<'py>) -> Option<Obj<'py>> {
    let py = callee.py();
    if callee.is_instance_of::<PyCFunction>() {
        // SAFETY: the type was checked. The function returns a borrowed reference, or null for a static method.
        let receiver =
            unsafe { Bound::from_borrowed_ptr_or_opt(py, ffi::PyCFunction_GetSelf(callee.as_ptr())) };
        return receiver.filter(|receiver| !receiver.is_instance_of::<PyModule>());
    }
    if is_bound_slot(callee) {
        return callee.getattr(intern!(py, "__self__")).ok();
    }
    instrumented::unbind(callee).map(|(_, receiver)| receiver)
}

/// Whether it is a special method of a built-in type, bound or not.
pub(crate) fn is_slot(callee: &Obj<'_>) -> bool {
    is_bound_slot(callee) || callee.get_type_ptr() == &raw mut ffi::PyWrapperDescr_Type
}

/// Whether it is a special method of a built-in type, bound to an instance, as `super().__init__` often is.
pub(crate) fn is_bound_slot(callee: &Obj<'_>) -> bool {
    static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = callee.py();
    TYPE.get_or_try_init(py, || PyTuple::empty(py).getattr("__len__").map(|slot| slot.get_type().unbind()))
        .is_ok_and(|ty| callee.get_type().is(ty))
}
