//! One run, from its first input to its trace.

use pathcomb_model::{Call, Case, Limit, Outcome, Path, Program, Trace, TypeId, Watch};
use pathcomb_term::mix;
use pyo3::prelude::*;

use super::calls::Caller;
use super::digest::{Digester, hash_of};
use super::ending::Endings;
use super::inputs::Inputs;
use super::monitoring;
use super::outcome::Judge;
use super::scouts::Scouts;
use super::tables::Tables;
use crate::gil::GilCell;
use crate::object::Obj;
use crate::{meter, run};

/// The types of the present run's results. A signal handler needs them too.
static RESULTS: GilCell<Vec<Option<TypeId>>> = GilCell::new(Vec::new());

pub fn results_so_far(py: Python<'_>) -> Vec<Option<TypeId>> {
    RESULTS.with(py, std::mem::take)
}

pub struct Executor<'py> {
    pub tables: Tables<'py>,
    caller: Caller<'py>,
    scouts: Scouts<'py>,
    judge: Judge<'py>,
    endings: Endings<'py>,
    /// `_pathcomb.worker.take_output`.
    take_output: Obj<'py>,
}

/// Why a call did not return.
enum Stop {
    Rejected(PyErr),
    Raised(PyErr),
}

/// What is kept of the calls of a run.
#[derive(Default)]
struct Seen<'py> {
    /// The last call's result, and then its arguments.
    asserted: Vec<Obj<'py>>,
    /// Once the last call has been made, its arguments by name.
    arguments: Option<Vec<(String, Obj<'py>)>>,
    result: Option<Obj<'py>>,
}

impl<'py> Executor<'py> {
    pub fn new(module: &Obj<'py>, program: Program) -> PyResult<Executor<'py>> {
        let py = module.py();
        let worker = py.import("_pathcomb.worker")?;
        Ok(Executor {
            endings: Endings::new(module, &program)?,
            tables: Tables::new(py, program)?,
            caller: Caller::new(py)?,
            scouts: Scouts::new(py)?,
            judge: Judge::new(worker.getattr("target_file")?)?,
            take_output: worker.getattr("take_output")?,
        })
    }

    /// An error is a fault of our own.
    pub fn execute(&mut self, case: &Case, watch: &Watch) -> PyResult<Trace> {
        let py = self.tables.py();
        let mut seen = Seen::default();
        if watch.ending {
            self.endings.prepare()?;
        }
        monitoring::begin_run(py);
        run::begin(py, watch);
        let mut inputs = Inputs::new(&self.tables, &self.caller, &mut self.scouts);
        let mut calls = Calls { tables: &self.tables, caller: &self.caller, watch, seen: &mut seen };
        let reads_output = watch.digest || watch.ending;
        let ending = case.calls.iter().enumerate().try_for_each(|(index, call)| {
            monitoring::begin_call(py, index);
            let is_last = index + 1 == case.calls.len();
            calls.make(&mut inputs, call, is_last, (is_last && reads_output).then_some(&self.take_output))
        });
        let reached = meter::current_site(py);
        let left = (seen.arguments.as_ref().filter(|_| meter::aborted(py).is_none()))
            .map(|arguments| self.endings.of(seen.result.as_ref(), arguments));
        // Freeing what a run has piled up takes time too, and the trace is no longer there to be saved.
        super::allow(super::RUN_TIME);
        let mut trace = run::stop(py);
        trace.monitoring = monitoring::record(py);
        trace.ending = left.and_then(Result::ok);
        run::conclude(py, &mut trace);
        drop(inputs);
        trace.results = results_so_far(py);

        if trace.outcome == Outcome::Returned {
            trace.outcome = match ending {
                Ok(()) => Outcome::Returned,
                Err(Stop::Rejected(error) | Stop::Raised(error)) if self.scouts.gave_up(&error)? => {
                    Outcome::Overran { site: reached, limit: Limit::Steps }
                }
                Err(Stop::Rejected(_)) => Outcome::Rejected,
                Err(Stop::Raised(error)) => self.judge.outcome(error, reached, &self.tables)?,
            };
        }
        if watch.digest {
            trace.digest = self.digest(&trace.outcome, &seen.asserted)?;
        }
        trace.hints = self.scouts.take_hints(&self.tables)?;
        Ok(trace)
    }

    fn digest(&self, outcome: &Outcome, asserted: &[Obj<'py>]) -> PyResult<Option<u64>> {
        Ok(match outcome {
            Outcome::Returned => {
                let visible_state = self.caller.results().getattr("visible_state")?;
                let printed = self.take_output.call0()?;
                let hashes =
                    asserted.iter().chain([&printed]).map(|it| Digester::new(&visible_state).digest(it));
                Some(hashes.fold(0, mix))
            }
            Outcome::Raised(failure) => Some(mix(1, hash_of(&failure.exception))),
            // A test of any other ending cannot pass.
            other => Some(mix(2, hash_of(std::mem::discriminant(other)))),
        })
    }
}

struct Calls<'a, 'py> {
    tables: &'a Tables<'py>,
    caller: &'a Caller<'py>,
    watch: &'a Watch,
    seen: &'a mut Seen<'py>,
}

impl<'py> Calls<'_, 'py> {
    /// `discard_output` is called just before the call itself.
    fn make(
        &mut self,
        inputs: &mut Inputs<'_, 'py>,
        call: &Call,
        is_last: bool,
        discard_output: Option<&Obj<'py>>,
    ) -> Result<(), Stop> {
        let (py, result_path) = (self.tables.py(), Path::result(call.id));
        let path_of = |index| Path::argument(call.id, index);
        let mut prepare = || {
            let start = inputs.count();
            let prepared = inputs.prepare(call.callee, &call.arguments, path_of, result_path)?;
            if is_last {
                inputs.check_invariants(start)?;
            }
            inputs.check_precondition(call.callee, &prepared.arguments)?;
            discard_output.map(|discard| discard.call0()).transpose()?;
            Ok((self.tables.callable(call.callee)?, prepared))
        };
        let (callable, prepared) = prepare().map_err(Stop::Rejected)?;
        if is_last && self.watch.ending {
            let named = callable.parameters.iter().zip(&prepared.arguments);
            let given = named.filter(|(parameter, _)| parameter.passing.is_plain());
            self.seen.arguments = Some(
                given.filter_map(|(parameter, it)| Some((parameter.name.clone(), it.clone()?))).collect(),
            );
        }

        let result = (self.caller.call(self.tables, call.callee, callable, &prepared.arguments))
            .and_then(|result| self.caller.await_if_needed(result))
            .map_err(Stop::Raised)?;
        (inputs.complete(call.callee, &prepared, path_of, &result))
            .and_then(|()| inputs.register(result_path, &result))
            .map_err(Stop::Rejected)?;
        if is_last {
            let consumed = self.caller.consume(&result).map_err(Stop::Raised)?;
            self.seen.result = self.watch.ending.then(|| consumed.clone());
            if self.watch.digest {
                self.seen.asserted.push(consumed);
                self.seen.asserted.extend(prepared.arguments.iter().flatten().cloned());
            }
        }
        // Native code that swallows the abort does not make the call one that returned.
        if meter::aborted(py).is_none() {
            let ty = self.tables.result_type(call.callee, &result.get_type());
            RESULTS.with(py, |results| results.push(ty));
        }
        Ok(())
    }
}
