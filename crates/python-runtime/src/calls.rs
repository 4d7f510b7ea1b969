//! Calls. Instrumented code evaluates `f(x)` as `hook(site, f)(x)`, and most often the hook returns `f` itself.

use pathcomb_model::SiteId;
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyCFunction, PyDict, PyList, PySet, PyString, PyTuple, PyType};
use pyo3::{ffi, intern};

use crate::cx::Cx;
use crate::hooks::raw::{self, Definition};
use crate::models::{containers, protocols, text};
use crate::object::{Obj, owned, type_name};
use crate::registry::{self, Entry};
use crate::{concrete, instrumented, intercept, meter, ops, reach};

/// A call of something that is not instrumented.
pub struct Call<'py> {
    pub callee: Obj<'py>,
    /// The last part of the name that its model was registered under, so that one model can serve several.
    pub name: &'static str,
    /// What a method is called on, be it as `s.lower()` or as `str.lower(s)`. It may be of a subclass.
    pub receiver: Option<Obj<'py>>,
    /// The positional arguments, without the receiver.
    pub args: Vec<Obj<'py>>,
    /// None if there are none.
    pub keywords: Option<Bound<'py, PyDict>>,
    /// Whether the receiver was given as the first argument.
    unbound: bool,
}

impl<'py> Call<'py> {
    /// Makes the call as the interpreter would.
    pub fn run(&self) -> PyResult<Obj<'py>> {
        self.run_with(&self.args, self.keywords.as_ref())
    }

    /// Makes the call on the same receiver with other arguments.
    pub fn run_with(&self, args: &[Obj<'py>], keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Obj<'py>> {
        let all: Vec<_> = self.receiver.iter().filter(|_| self.unbound).chain(args).collect();
        self.callee.call(PyTuple::new(self.callee.py(), all)?, keywords)
    }

    /// The arguments, unless some are given by name.
    pub fn positional(&self) -> Option<&[Obj<'py>]> {
        self.keywords.is_none().then_some(&self.args)
    }

    pub fn keyword(&self, name: &str) -> Option<Obj<'py>> {
        self.keywords.as_ref()?.get_item(name).ok()?
    }

    /// An argument that can be given by position or by name.
    pub fn argument(&self, position: usize, name: &str) -> Option<Obj<'py>> {
        self.args.get(position).cloned().or_else(|| self.keyword(name))
    }

    /// The receiver and every argument.
    pub fn operands(&self) -> Vec<Obj<'py>> {
        let named = self.keywords.iter().flat_map(|keywords| keywords.values());
        self.receiver.iter().chain(&self.args).cloned().chain(named).collect()
    }

    /// What the user would call the callee, such as `math.sin` or `str.title`.
    pub fn describe(&self) -> String {
        let text = |name| Some(self.callee.getattr(name).ok()?.cast_into::<PyString>().ok()?.to_string());
        let Some(name) = text("__qualname__") else { return type_name(&self.callee) };
        match text("__module__").as_deref() {
            None | Some("builtins") => name,
            Some("_pathcomb.results") => "a function given as an argument".to_owned(),
            Some(module) => {
                format!("{}.{}", module.trim_start_matches('_'), name.trim_start_matches("openssl_"))
            }
        }
    }
}

/// What to call in place of `callee`: itself, a replacement, or a stand-in that sees the arguments.
pub(crate) fn prepare<'py>(cx: Cx<'py>, callee: &Obj<'py>) -> PyResult<Obj<'py>> {
    static STAND_IN: Definition = Definition::with_keywords(c"call", stand_in);

    let needs_arguments = if intercept::listener().is_some() {
        callee.is_callable() && !follows_values(callee)
    } else if cx.is_tracing() {
        if instrumented::is_function(callee) {
            return Ok(callee.clone());
        }
        if let Some(twin) = instrumented::twin(callee) {
            return Ok(twin);
        }
        match callee.is_exact_instance_of::<PyCFunction>() {
            true => !registry::find(callee).is_some_and(Entry::is_mere_sink),
            false => callee.is_callable() && !follows_values(callee),
        }
    } else {
        !instrumented::is_function_or_method(callee)
            && registry::find(callee).is_some_and(|entry| !entry.guards.is_empty())
    };
    if needs_arguments {
        STAND_IN.bind(&(cx.site.0, callee).into_pyobject(cx.py)?.into_any())
    } else {
        Ok(callee.clone())
    }
}

/// The same for a call with just these arguments, which may need no stand-in.
#[inline]
pub(crate) fn prepare_for<'py>(cx: Cx<'py>, callee: Obj<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    if is_plain(cx, &callee, args) { Ok(callee) } else { prepare(cx, &callee) }
}

unsafe extern "C" fn stand_in(
    bound: *mut ffi::PyObject,
    args: *mut ffi::PyObject,
    keywords: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: the interpreter calls this with its lock held, with the pair that `prepare` bound, a tuple, and a
    // dictionary or null.
    unsafe {
        raw::enter(|py| {
            let (site, callee): (u32, Obj<'_>) = Bound::from_borrowed_ptr(py, bound).extract()?;
            let args = Bound::from_borrowed_ptr(py, args).cast_into_unchecked::<PyTuple>();
            let keywords =
                Bound::from_borrowed_ptr_or_opt(py, keywords).map(|dict| dict.cast_into_unchecked());
            meter::visit(py, SiteId(site));
            let (cx, operands): (_, Vec<_>) = (Cx::new(py, SiteId(site)), args.iter().collect());
            if keywords.is_none() && is_plain(cx, &callee, &operands) {
                return callee.call1(args);
            }
            call_native(cx, callee, operands, keywords)
        })
    }
}

/// Whether the run is traced, and yet neither a model nor the worker needs to see this native call.
fn is_plain<'py>(cx: Cx<'py>, callee: &Obj<'py>, args: &[Obj<'py>]) -> bool {
    cx.is_tracing()
        && intercept::listener().is_none()
        && !instrumented::is_function_or_method(callee)
        && concrete::is_plain_call(cx, callee, args)
}

/// Calls anything as instrumented code would, with its model if it has one. For a callback such as `key=abs`.
pub fn call<'py>(cx: Cx<'py>, callee: &Obj<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let result = prepare(cx, callee)?.call1(PyTuple::new(cx.py, args)?);
    if result.is_ok() {
        meter::visit(cx.py, cx.site);
    }
    result
}

fn call_native<'py>(
    cx: Cx<'py>,
    callee: Obj<'py>,
    mut args: Vec<Obj<'py>>,
    keywords: Option<Bound<'py, PyDict>>,
) -> PyResult<Obj<'py>> {
    let mut entry = registry::find(&callee);
    let unbound =
        entry.zip(args.first()).is_some_and(|(entry, first)| entry.takes_as_receiver(&callee, first));
    let receiver = if unbound { Some(args.remove(0)) } else { registry::receiver(&callee) };
    if receiver.is_none() && callee.get_type_ptr() == &raw mut ffi::PyMethodDescr_Type {
        entry = None;
    }
    let keywords = keywords.filter(|keywords| !keywords.is_empty());
    let call = Call { callee, name: entry.map_or("", |entry| entry.name), receiver, args, keywords, unbound };

    if let Some(worker) = intercept::listener()
        && let Some(answer) = worker.call(cx, &call)?
    {
        return Ok(answer);
    }
    for guard in entry.iter().flat_map(|entry| &entry.guards) {
        guard(cx, &call)?;
    }
    if cx.is_tracing() { call_traced(cx, &call, entry) } else { call.run() }
}

fn call_traced<'py>(cx: Cx<'py>, call: &Call<'py>, entry: Option<&Entry>) -> PyResult<Obj<'py>> {
    let is_sink = entry.is_some_and(|entry| entry.is_sink);
    let operands = call.operands();
    if !is_sink {
        operands.iter().for_each(|operand| reach::touch_all(cx, operand));
    }
    for model in entry.iter().flat_map(|entry| &entry.models) {
        if let Some(result) = cx.attempt(|| model(cx, call))? {
            return Ok(result);
        }
    }
    if let Some(member) = cx.attempt(|| protocols::enum_member(cx, call))? {
        return Ok(member);
    }
    if let Some(result) = cx.attempt(|| containers::special_method(cx, call))? {
        return Ok(result);
    }
    if is_sink || is_harmless(call) {
        return call.run();
    }
    // A callable object, such as a partial application, may hold symbolic values too.
    let symbolic = reach::expose(cx, operands.iter().chain([&call.callee]));
    let result = call.run();
    if symbolic {
        ops::lose_unless_mistyped(cx, &result, || call.describe());
        operands.iter().for_each(|operand| escaped(cx, operand));
    }
    result
}

/// Tells the models that native code has had the object, and may have changed it.
pub(crate) fn escaped<'py>(cx: Cx<'py>, object: &Obj<'py>) {
    if cx.is_tracing() {
        text::escaped(cx, object);
        containers::escaped(cx, object);
    }
}

/// Whether calling it runs only instrumented code, or code that just stores its arguments.
fn follows_values(callee: &Obj<'_>) -> bool {
    if instrumented::is_function_or_method(callee) {
        return instrumented::is_function(callee) || is_generated_maker(callee);
    }
    if let Some(function) = partial_function(callee) {
        return instrumented::is_function(&function);
    }
    let Ok(class) = callee.cast::<PyType>() else {
        return instrumented::method(callee, "__call__").is_some();
    };
    let py = callee.py();
    // SAFETY: the type is live.
    let is_heap_type = unsafe { ffi::PyType_GetFlags(class.as_type_ptr()) & ffi::Py_TPFLAGS_HEAPTYPE != 0 };
    let plain_call = instrumented::lookup(&py.get_type::<PyType>(), "__call__");
    let follows = |name: &Bound<'_, PyString>| {
        let (Ok(own), Ok(inherited)) = (class.getattr(name), py.get_type::<PyAny>().getattr(name)) else {
            return false;
        };
        own.is(&inherited) || instrumented::is_function(&own) || is_generated_maker(&own)
    };
    is_heap_type
        && instrumented::lookup(&class.get_type(), "__call__").is_some_and(|call| {
            plain_call.is_some_and(|plain| plain.is(&call)) || instrumented::is_function(&call)
        })
        && follows(intern!(py, "__init__"))
        && (follows(intern!(py, "__new__")) || is_empty_at_first(class))
}

/// What a `functools.partial` calls.
fn partial_function<'py>(callee: &Obj<'py>) -> Option<Obj<'py>> {
    static PARTIAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let py = callee.py();
    let is_partial = callee.get_type().is(PARTIAL.import(py, "_functools", "partial").ok()?);
    is_partial.then(|| callee.getattr(intern!(py, "func")).ok())?
}

/// Whether the class's `__new__` is that of a mutable built-in container, which ignores its arguments.
fn is_empty_at_first(class: &Bound<'_, PyType>) -> bool {
    let py = class.py();
    let new = |class: &Bound<'_, PyType>| crate::object::slot(class, ffi::Py_tp_new);
    [py.get_type::<PyList>(), py.get_type::<PyDict>(), py.get_type::<PySet>()]
        .iter()
        .any(|base| new(base) == new(class))
}

/// Whether it is the `__init__` of a data class or an attrs class, or the `__new__` of a named tuple.
fn is_generated_maker(function: &Obj<'_>) -> bool {
    let is = |text: &Obj<'_>, expected: &str| text.eq(expected).unwrap_or(false);
    instrumented::file_of(function).is_some_and(|file| {
        is(&file, "<string>")
            || file.extract::<String>().is_ok_and(|file| file.starts_with("<attrs generated"))
    }) && (function.getattr(intern!(function.py(), "__name__")))
        .is_ok_and(|name| is(&name, "__init__") || is(&name, "__new__"))
}

/// Whether the call makes an exception, logs, ignores its arguments as a stand-in does, or only stores an attribute.
fn is_harmless(call: &Call<'_>) -> bool {
    let py = call.callee.py();
    let text = |name| call.callee.getattr(name).ok().and_then(|value| value.extract::<String>().ok());
    if let Ok(class) = call.callee.cast::<PyType>() {
        return class.is_subclass_of::<PyBaseException>().unwrap_or(false);
    }
    if instrumented::is_function_or_method(&call.callee) {
        return text(intern!(py, "__module__"))
            .is_some_and(|module| ["logging", "pprint", "_pathcomb.results"].contains(&module.as_str()));
    }
    registry::is_slot(&call.callee)
        && match text(intern!(py, "__name__")).as_deref() {
            Some("__init__") => {
                call.receiver
                    .as_ref()
                    .or(call.args.first())
                    .is_some_and(|made| made.is_instance_of::<PyBaseException>())
                    || text(intern!(py, "__qualname__")).is_some_and(|name| name == "object.__init__")
            }
            Some("__setattr__" | "__delattr__") => true,
            _ => false,
        }
}

/// `format(value, spec)` as the interpreter does it.
pub fn format<'py>(value: &Obj<'py>, spec: Option<&Obj<'py>>) -> PyResult<Obj<'py>> {
    let spec = spec.map_or(std::ptr::null_mut(), Bound::as_ptr);
    // SAFETY: the value is live, the specification may be null, and the function returns a new reference.
    unsafe { owned(value.py(), ffi::PyObject_Format(value.as_ptr(), spec)) }
}
