//! Runs driven from Python, and questions about them, for testing the models against the interpreter.

use pathcomb_model::{CallId, Path, SiteId, Step, Trace, Value, Watch};
use pathcomb_term::{Assignment, Const, Evaluator};
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple,
};

use crate::input;
use crate::models::{containers, text};
use crate::object::{Obj, big_int, code_points, float, new_int, new_str, none};
use crate::run::{self, Tag};

pub fn initialise(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Recording>()?;
    module.add_class::<Inputs>()
}

/// One run. Its terms can be asked about until the next one starts.
#[pyclass]
struct Recording {
    trace: Trace,
}

#[pymethods]
impl Recording {
    /// Starts a run.
    #[new]
    #[pyo3(signature = (*, terms = true, budget = 20_000, max_steps = 400, sabotage = None))]
    fn new(py: Python<'_>, terms: bool, budget: u64, max_steps: usize, sabotage: Option<u32>) -> Recording {
        run::begin(
            py,
            &Watch { terms, budget, max_steps, sabotage: sabotage.map(SiteId), ..Watch::default() },
        );
        Recording { trace: Trace::default() }
    }

    /// Symbolic copies of the arguments.
    fn arguments<'py>(&self, arguments: Vec<Obj<'py>>) -> PyResult<Vec<Obj<'py>>> {
        arguments.iter().enumerate().map(|(index, value)| build(argument(index), value)).collect()
    }

    /// Asks for a touch of the path with this number when the attribute is read.
    fn watch_attribute(&self, owner: &Obj<'_>, name: &str, path: u64) {
        input::watch_attribute(owner, name, Path(path));
    }

    fn stop(&mut self, py: Python<'_>) {
        self.trace = run::stop(py);
    }

    /// For each step: its kind, its site, a hash of its condition (or its path), and whether that held.
    #[getter]
    fn steps(&self, py: Python<'_>) -> Vec<(String, Option<u32>, u64, bool)> {
        let hash = |term| run::with(py, |run| run.arena.hash(term));
        let describe = |step: &Step| match *step {
            Step::Branch(step) => {
                (format!("{:?}", step.kind), Some(step.site.0), hash(step.condition), step.taken)
            }
            Step::Assume(fact) => ("Assume".to_owned(), None, hash(fact), true),
            Step::Touch(path) => ("Touch".to_owned(), None, path.0, true),
        };
        self.trace.steps.iter().map(describe).collect()
    }

    #[getter]
    fn losses(&self) -> Vec<&str> {
        self.trace.losses.iter().map(|loss| loss.operation.as_str()).collect()
    }

    #[getter]
    fn truncated(&self) -> bool {
        self.trace.truncated
    }

    #[getter]
    fn cost(&self) -> u64 {
        self.trace.cost
    }

    /// The site and the limit, if the run overran one.
    #[getter]
    fn overran(&self) -> Option<(u32, String)> {
        match self.trace.outcome {
            pathcomb_model::Outcome::Overran { site, limit } => Some((site.0, format!("{limit:?}"))),
            _ => None,
        }
    }

    /// The site, outcome and count of each hit.
    #[getter]
    fn coverage(&self) -> Vec<(u32, bool, u32)> {
        self.trace
            .coverage
            .iter()
            .map(|hit| (hit.point.site().0, hit.point.outcome(), hit.count.into()))
            .collect()
    }

    /// The site, boundaries and nearest operands of each comparison.
    #[getter]
    fn comparisons<'py>(&self, py: Python<'py>) -> PyResult<Vec<(u32, u8, Vec<Obj<'py>>)>> {
        let scalar = |value: &Value| match value {
            Value::Int(value) => new_int(py, value),
            Value::Float(bits) => Ok(PyFloat::new(py, f64::from_bits(*bits)).into_any()),
            Value::Text(_, points) => new_str(py, points),
            Value::Bytes(_, bytes) => Ok(PyBytes::new(py, bytes).into_any()),
            _ => Ok(none(py)),
        };
        (self.trace.comparisons.iter())
            .map(|record| {
                let operands = record.nearest.iter().flat_map(|(left, right)| [left, right]);
                Ok((record.site.0, record.boundaries, operands.map(scalar).collect::<PyResult<_>>()?))
            })
            .collect()
    }

    /// The position of the first step that goes another way for these inputs.
    fn first_departure(&self, py: Python<'_>, inputs: &Inputs) -> Option<usize> {
        let mut evaluator = Evaluator::new(&inputs.0);
        run::with(py, |run| {
            self.trace.steps.iter().position(|step| match *step {
                Step::Branch(step) => {
                    evaluator.value(&run.arena, step.condition) != Some(Const::Bool(step.taken))
                }
                Step::Assume(fact) => !evaluator.holds(&run.arena, fact),
                Step::Touch(_) => false,
            })
        })
    }

    fn is_tagged(&self, object: &Obj<'_>) -> bool {
        run::with(object.py(), |run| run.tag_of(object).is_some())
    }

    /// What a tagged object would be for these inputs, or None if that cannot be computed.
    fn predict<'py>(&self, object: &Obj<'py>, inputs: &Inputs) -> PyResult<Option<Obj<'py>>> {
        let (py, mut evaluator) = (object.py(), Evaluator::new(&inputs.0));
        match run::with(py, |run| run.tag_of(object)) {
            Some(Tag::Int(term) | Tag::Float(term)) => {
                match run::with(py, |run| evaluator.value(&run.arena, term)) {
                    Some(Const::Int(value)) => new_int(py, &value).map(Some),
                    other => Ok(other
                        .and_then(|value| value.as_f64())
                        .map(|value| PyFloat::new(py, value).into_any())),
                }
            }
            Some(Tag::Text(index)) => match run::with(py, |run| text::evaluate(run, index, &mut evaluator)) {
                Some(units) if object.is_instance_of::<PyString>() => new_str(py, &units).map(Some),
                Some(units) => object.get_type().call1((units,)).map(Some),
                None => Ok(None),
            },
            None => Ok(None),
        }
    }

    /// How many of a sequence's items keep their place counted from its end, when its length varies.
    fn tail_length(&self, object: &Obj<'_>) -> usize {
        run::with(object.py(), |run| containers::tail_length(run, object))
    }

    /// What a container's length would be for these inputs, or None if it is not symbolic.
    fn predict_length(&self, object: &Obj<'_>, inputs: &Inputs) -> Option<i64> {
        run::with(object.py(), |run| {
            let length = containers::symbolic_length(run, object)?;
            run.arena.evaluate(length, &inputs.0)?.as_i64()
        })
    }
}

/// The values that some arguments give to the variables.
#[pyclass(frozen)]
struct Inputs(Assignment);

#[pymethods]
impl Inputs {
    #[new]
    fn new(arguments: Vec<Obj<'_>>) -> PyResult<Inputs> {
        let mut assignment = Assignment::default();
        for (index, value) in arguments.iter().enumerate() {
            assign(argument(index), value, &mut assignment)?;
        }
        Ok(Inputs(assignment))
    }
}

fn argument(index: usize) -> Path {
    Path::argument(CallId(0), index)
}

fn is_collection(value: &Obj<'_>) -> PyResult<bool> {
    Ok(value.is_exact_instance_of::<PyList>()
        || value.is_exact_instance_of::<PyTuple>()
        || value.is_exact_instance_of::<PySet>()
        || value.is_exact_instance_of::<PyFrozenSet>()
        || value.get_type().is(value.py().import("collections")?.getattr("deque")?))
}

fn bytes_of(value: &Obj<'_>) -> Option<Vec<u8>> {
    let bytes = value.cast_exact::<PyBytes>().ok().map(|bytes| bytes.as_bytes().to_vec());
    bytes.or_else(|| value.cast_exact::<PyByteArray>().ok().map(|bytes| bytes.to_vec()))
}

fn build<'py>(path: Path, value: &Obj<'py>) -> PyResult<Obj<'py>> {
    let py = value.py();
    if let Some(number) = big_int(value).filter(|_| value.is_exact_instance_of::<PyInt>()) {
        input::int(py, path, &number)
    } else if let Some(number) = float(value) {
        Ok(input::float(py, path, number))
    } else if let Ok(string) = value.cast_exact::<PyString>() {
        text::input_str(py, path, &code_points(string))
    } else if let Some(bytes) = bytes_of(value) {
        let make = if value.is_instance_of::<PyBytes>() { text::input_bytes } else { text::input_bytearray };
        make(py, path, &bytes)
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        let built = PyDict::new(py);
        for (index, (key, item)) in dict.iter().enumerate() {
            built.set_item(build(path.key(index), &key)?, build(path.item(index), &item)?)?;
        }
        containers::register_input(path, built.into_any())
    } else if is_collection(value)? {
        let items = value.try_iter()?.enumerate().map(|(index, item)| build(path.item(index), &item?));
        containers::register_input(path, value.get_type().call1((items.collect::<PyResult<Vec<_>>>()?,))?)
    } else {
        Ok(value.clone())
    }
}

fn assign(path: Path, value: &Obj<'_>, assignment: &mut Assignment) -> PyResult<()> {
    if let Some(number) = big_int(value) {
        assignment.insert(path.int(), Const::Int(number));
        return Ok(());
    } else if let Some(number) = float(value) {
        assignment.insert(path.float(), Const::float64(number));
        return Ok(());
    } else if let Ok(string) = value.cast_exact::<PyString>() {
        let points = code_points(string).into_iter().enumerate();
        assignment.extend(points.map(|(index, point)| (path.code_point(index), Const::int(point))));
    } else if let Some(bytes) = bytes_of(value) {
        assignment
            .extend(bytes.into_iter().enumerate().map(|(index, byte)| (path.byte(index), Const::int(byte))));
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        for (index, (key, item)) in dict.iter().enumerate() {
            assign(path.key(index), &key, assignment)?;
            assign(path.item(index), &item, assignment)?;
        }
    } else if is_collection(value)? {
        for (index, item) in value.try_iter()?.enumerate() {
            assign(path.item(index), &item?, assignment)?;
        }
    } else {
        return Ok(());
    }
    assignment.insert(path.length(), Const::int(value.len()?));
    Ok(())
}
