//! Calls whose result comes from outside the arguments: the clock, chance, the environment and the files.
//!
//! No input steers them, so a run that makes one cannot claim to stand for every run on the same path.

use pyo3::prelude::*;

use super::Modelled;
use crate::calls::Call;
use crate::cx::Cx;
use crate::object::{Obj, has_heap_type, type_name};
use crate::registry::Registry;

const SOURCES: [(&str, &[&str]); 7] = [
    ("time", &["time", "time_ns", "monotonic", "perf_counter", "localtime", "gmtime", "strftime"]),
    ("datetime", &["datetime.now", "datetime.utcnow", "date.today"]),
    (
        "random",
        &[
            "random",
            "randint",
            "randrange",
            "uniform",
            "choice",
            "choices",
            "sample",
            "shuffle",
            "gauss",
            "getrandbits",
        ],
    ),
    ("os", &["getenv", "urandom", "getcwd", "getpid", "listdir", "stat"]),
    ("os.path", &["exists", "isfile", "isdir", "getsize"]),
    ("builtins", &["open"]),
    ("collections.abc", &["Mapping.get"]),
];

pub(super) fn register(registry: &mut Registry<'_>) -> PyResult<()> {
    for (module, names) in SOURCES {
        names.iter().try_for_each(|name| registry.model(module, name, note))?;
    }
    Ok(())
}

/// Declines, so that the call is made as any other without a model.
fn note<'py>(cx: Cx<'py>, call: &Call<'py>) -> Modelled<'py> {
    // `os.environ` inherits its `get`, as other mappings do.
    if call.name != "get" {
        cx.lose(&call.describe());
    } else if let Some(receiver) = &call.receiver
        && receiver.is(&cx.py.import("os")?.getattr("environ")?)
    {
        cx.lose("os.environ");
    }
    Ok(None)
}

/// Records a loss if the container in which something is looked up is `os.environ`.
pub fn note_environment<'py>(cx: Cx<'py>, container: &Obj<'py>) {
    if has_heap_type(container) && type_name(container) == "_Environ" {
        cx.lose("os.environ");
    }
}
