//! The monitors of the interface rules, which take each event as it happens.

use pathcomb_model::{Caller, Event, Monitoring, Seen, SiteId, Step, wire};
use pathcomb_rules::{Division, Monitors, Rules, Verdict};
use pyo3::prelude::*;
use pyo3::types::PyString;
use rustc_hash::FxHashSet;

use super::fault;
use super::look::Look;
use crate::cx::Cx;
use crate::gil::GilCell;
use crate::models::containers;
use crate::object::{Obj, address};
use crate::{meter, reach, run};

struct Watching {
    rules: Rules,
    /// As the import has left them. None while it goes on.
    initial: Option<Monitors>,
    monitors: Monitors,
    /// Which call of the case is under way.
    call: u32,
    /// The addresses of the case's own values, which its inputs keep alive.
    given: FxHashSet<usize>,
}

static WATCHING: GilCell<Option<Watching>> = GilCell::new(None);

pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(set_rules, module)?)?;
    module.add_function(wrap_pyfunction!(is_monitoring, module)?)?;
    module.add_function(wrap_pyfunction!(notice, module)?)?;
    module.add_function(wrap_pyfunction!(look, module)?)?;
    module.add_function(wrap_pyfunction!(event, module)?)
}

/// Does nothing where there are no rules.
fn with<R>(py: Python<'_>, action: impl FnOnce(&mut Watching) -> R) -> Option<R> {
    WATCHING.with(py, |watching| watching.as_mut().map(action))
}

pub fn begin_run(py: Python<'_>) {
    with(py, |watching| {
        watching.monitors = watching.initial.get_or_insert_with(|| watching.monitors.clone()).clone();
        watching.given.clear();
    });
}

pub fn begin_call(py: Python<'_>, index: usize) {
    with(py, |watching| watching.call = index as u32);
}

/// Says that the object is one of the case's own values.
pub fn give(object: &Obj<'_>) {
    with(object.py(), |watching| watching.given.insert(address(object)));
}

/// What the monitors have done in this run.
pub fn record(py: Python<'_>) -> Monitoring {
    with(py, |watching| watching.monitors.monitoring().clone()).unwrap_or_default()
}

#[pyfunction]
fn set_rules(py: Python<'_>, encoded: &[u8]) -> PyResult<()> {
    let (rules, monitors) = (wire::decode(encoded).map_err(fault)?, Monitors::new(Division::Exact));
    let watching = Watching { rules, initial: None, monitors, call: 0, given: FxHashSet::default() };
    WATCHING.with(py, |place| *place = Some(watching));
    Ok(())
}

/// Whether the import or a run is under way.
#[pyfunction]
fn is_monitoring(py: Python<'_>) -> bool {
    let is_importing = with(py, |watching| watching.initial.is_none()).unwrap_or(false);
    is_importing || (meter::is_running(py) && meter::aborted(py).is_none())
}

/// Says that an attribute of the object, or else one of its items, is about to be read where no hook sees it.
#[pyfunction]
fn notice(owner: &Obj<'_>, name: Option<&Bound<'_, PyString>>) -> PyResult<()> {
    let cx = Cx::new(owner.py(), SiteId::NONE);
    if cx.is_tracing() {
        name.inspect(|name| reach::touch(cx, owner, name));
        containers::pin(cx, owner)?;
    }
    Ok(())
}

#[pyclass(frozen)]
struct Sight(Seen);

/// The value as it is now.
#[pyfunction]
fn look(value: &Obj<'_>) -> Sight {
    Sight(Look::shallow(value))
}

/// Moves a monitor, and raises if that ends the run.
#[pyfunction]
fn event(
    rule: u32,
    method: String,
    subject: &Obj<'_>,
    object: u64,
    is_users: bool,
    values: Vec<Option<Bound<'_, Sight>>>,
) -> PyResult<()> {
    let py = subject.py();
    if !is_monitoring(py) {
        return Ok(());
    }
    let values = values.iter().map(|value| Some(value.as_ref()?.get().0.clone())).collect();
    let (site, caller) = (meter::current_site(py), if is_users { Caller::User } else { Caller::Generated });
    let verdict = with(py, |watching| {
        let (is_given, call) = (watching.given.contains(&address(subject)), watching.call);
        let before = watching.initial.is_none().then(|| watching.monitors.clone());
        run::with(py, |run| {
            let step = run.steps.len() as u32;
            let event = Event { rule, method, object, site, caller, is_given, call, step, values };
            let taken = watching.monitors.take(&watching.rules, &event, &mut run.arena);
            taken.branches.into_iter().for_each(|branch| run.push(Step::Branch(branch)));
            taken.loss.inspect(|loss| run.lose(loss.site, &loss.operation));
            // No input is to blame for what the import does.
            match before.filter(|_| taken.verdict != Verdict::Holds) {
                Some(before) => {
                    watching.monitors = before;
                    Verdict::Holds
                }
                None => taken.verdict,
            }
        })
    });
    match verdict.unwrap_or_default() {
        Verdict::Holds => Ok(()),
        Verdict::Ends(outcome) => Err(meter::abort(py, outcome)),
    }
}
