//! Hooks for statements, loops, truth tests and comparisons.

use pathcomb_model::SiteId;
use pyo3::prelude::*;
use pyo3::types::PyBool;

use super::operation;
use super::raw::{self, exactly};
use crate::cx::Cx;
use crate::object::{Obj, boolean, is_number, none};
use crate::operator::Relation;
use crate::{intercept, meter, nearness, ops};

/// `(site)`: a statement starts.
pub fn statement<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site] = exactly(args)?;
    meter::statement(py, raw::site(site)?).map(|()| none(py))
}

/// `(site, classes)`: an `except` clause is tried.
pub fn handler<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, classes] = exactly(args)?;
    meter::statement(py, raw::site(site)?).map(|()| classes.clone())
}

/// `(site)`: a loop statement starts.
pub fn begin_loop<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site] = exactly(args)?;
    meter::enter_loop(py, raw::site(site)?);
    statement(py, args)
}

/// `(site, branch, statement)`: a loop or a comprehension takes a turn. That covers the branch of a `for` loop and
/// starts the body's first statement, each unless it is None. True, so that it can stand as a filter.
pub fn turn<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, branch, statement] = exactly(args)?;
    if !branch.is_none() {
        meter::hit(py, raw::site(branch)?, true);
    }
    meter::turn(py, raw::site(site)?)?;
    if !statement.is_none() {
        meter::statement(py, raw::site(statement)?)?;
    }
    Ok(boolean(py, true))
}

/// `()`: a lambda is called.
pub fn spend<'py>(py: Python<'py>, _: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    meter::spend(py).map(|()| none(py))
}

/// `(site, outcome)`: a `for` loop or a `case` went this way.
pub fn outcome<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, outcome] = exactly(args)?;
    meter::hit(py, raw::site(site)?, outcome.is_truthy()?);
    Ok(none(py))
}

/// `(site, value)`: makes the site current again after other code has run.
pub fn at<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value] = exactly(args)?;
    operation(site).map(|_| value.clone())
}

#[inline]
fn test<'py>(py: Python<'py>, site: SiteId, value: &Obj<'py>) -> PyResult<(bool, bool)> {
    let sabotaged = meter::visit(py, site);
    let outcome = ops::truth(Cx::deciding(py, site, sabotaged), value)? != sabotaged;
    meter::hit(py, site, outcome);
    Ok((outcome, sabotaged))
}

/// `(site, value)`: the value's truth.
pub fn truth<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value] = exactly(args)?;
    Ok(boolean(py, test(py, raw::site(site)?, value)?.0))
}

/// An operand of `and` or `or` whose truth is known, so that its `__bool__` runs only once.
#[pyclass(frozen)]
struct Held {
    value: Py<PyAny>,
    truth: bool,
}

#[pymethods]
impl Held {
    fn __bool__(&self) -> bool {
        self.truth
    }
}

/// `(site, value)`: tests an operand of `and` or `or` that may become the result. [`release`] gives it back.
pub fn hold<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, value] = exactly(args)?;
    let (truth, sabotaged) = test(py, raw::site(site)?, value)?;
    if value.is_exact_instance_of::<PyBool>() {
        return Ok(boolean(py, truth));
    }
    if !sabotaged && (value.is_none() || is_number(value)) {
        return Ok(value.clone());
    }
    Ok(Bound::new(py, Held { value: released(value).unbind(), truth })?.into_any())
}

/// `(value)`: the result of `and` or `or`.
pub fn release<'py>(_: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [value] = exactly(args)?;
    Ok(released(value))
}

fn released<'py>(value: &Obj<'py>) -> Obj<'py> {
    value.cast_exact::<Held>().map_or(value, |held| held.get().value.bind(value.py())).clone()
}

/// `(site, relation, left, right)`.
#[inline]
pub fn compare<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, relation, left, right] = exactly(args)?;
    relate(py, raw::site(site)?, raw::choice(&Relation::ALL, relation)?, left, right)
}

/// `(test's site, site, relation, left, right)`: [`truth`] of [`compare`], in one call.
pub fn test_comparison<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let (site, comparison) = args.split_first().ok_or_else(raw::misuse)?;
    let result = compare(py, comparison)?;
    Ok(boolean(py, test(py, raw::site(site)?, &result)?.0))
}

#[inline]
fn relate<'py>(
    py: Python<'py>,
    site: SiteId,
    relation: Relation,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> PyResult<Obj<'py>> {
    let relation = if meter::visit(py, site) { relation.neighbour() } else { relation };
    let outcome = match relation {
        Relation::Rich(op) => {
            nearness::compared(site, left, right);
            let result = ops::compare(Cx::deciding(py, site, false), op, left, right)?;
            match result.cast_exact::<PyBool>() {
                Ok(outcome) => outcome.is_true(),
                Err(_) => return Ok(result),
            }
        }
        Relation::Is { negated } => {
            let cx = Cx::deciding(py, site, negated);
            let answer = intercept::listener().and_then(|worker| worker.identity(cx, left, right));
            answer.map_or_else(|| ops::identical(cx, left, right), Ok)? != negated
        }
        Relation::In { negated } => {
            nearness::searched(site, left, right);
            let cx = Cx::deciding(py, site, negated);
            let answer = intercept::listener().and_then(|worker| worker.contains(cx, right, left));
            answer.map_or_else(|| ops::contains(cx, right, left), Ok)? != negated
        }
    };
    meter::hit(py, site, outcome);
    Ok(boolean(py, outcome))
}

/// An operand in a chain of comparisons. The chain is kept, with `<` between these, so that the interpreter still
/// evaluates each operand once and only if it is needed.
#[pyclass(frozen)]
struct Operand {
    value: Py<PyAny>,
    /// The comparison to its left.
    site: SiteId,
    relation: Relation,
    /// Whether only the truth of the chain is used.
    is_tested: bool,
}

#[pymethods]
impl Operand {
    fn __lt__<'py>(&self, right: &Bound<'py, Operand>) -> PyResult<Obj<'py>> {
        let (py, right) = (right.py(), right.get());
        let result = relate(py, right.site, right.relation, self.value.bind(py), right.value.bind(py))?;
        if right.is_tested {
            Ok(boolean(py, ops::truth(Cx::new(py, right.site), &result)?))
        } else {
            Ok(result)
        }
    }
}

/// `(site, relation, is_tested, value)`.
pub fn operand<'py>(py: Python<'py>, args: &[Obj<'py>]) -> PyResult<Obj<'py>> {
    let [site, relation, is_tested, value] = exactly(args)?;
    let operand = Operand {
        value: value.clone().unbind(),
        site: raw::site(site)?,
        relation: raw::choice(&Relation::ALL, relation)?,
        is_tested: is_tested.is_truthy()?,
    };
    Ok(Bound::new(py, operand)?.into_any())
}
