//! What an exception that ends a run means. `_pathcomb.failures` has the rule, which replays share.

use pathcomb_model::{Cause, Failure, FindingKind, Limit, Outcome, SiteId};
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::tables::Tables;
use crate::object::Obj;

pub struct Judge<'py> {
    classify: Obj<'py>,
    operand_types: Obj<'py>,
    line_in: Obj<'py>,
    /// The name under which the module was compiled.
    file: Obj<'py>,
}

impl<'py> Judge<'py> {
    pub fn new(file: Obj<'py>) -> PyResult<Judge<'py>> {
        let failures = file.py().import("_pathcomb.failures")?;
        Ok(Judge {
            classify: failures.getattr("classify")?,
            operand_types: failures.getattr("operand_types")?,
            line_in: failures.getattr("line_in")?,
            file,
        })
    }

    /// `reached` is the last site of the run. Handlers and `finally` blocks may have run since the failure.
    pub fn outcome(&self, error: PyErr, reached: SiteId, tables: &Tables<'py>) -> PyResult<Outcome> {
        let error = error.into_value(tables.py()).into_bound(tables.py());
        let line: Option<u32> = self.line_in.call1((&error, &self.file))?.extract()?;
        let site = line.map_or(SiteId::NONE, |line| tables.site_on(line, reached));
        let (cause, kind): (String, String) = self.classify.call1((&error,))?.extract()?;
        let kind = match kind.as_str() {
            "assertion" => FindingKind::Assertion,
            "out-of-bounds" => FindingKind::OutOfBounds,
            "division-by-zero" => FindingKind::DivisionByZero,
            "null-dereference" => FindingKind::NullDereference,
            _ => FindingKind::Exception,
        };
        let cause = match cause.as_str() {
            // Whether it would have ended is for the replay to find out, as with a loop.
            "recursion" => return Ok(Outcome::Overran { site, limit: Limit::Steps }),
            "memory" => return Ok(Outcome::Overran { site, limit: Limit::Memory }),
            "rejected" => return Ok(Outcome::Rejected),
            "deliberate" => Cause::Deliberate,
            "mismatch" => {
                let names: Vec<Bound<'py, PyString>> = self.operand_types.call1((&error,))?.extract()?;
                let mut types: Vec<_> =
                    names.iter().filter_map(|it| tables.type_named(&it.to_string_lossy())).collect();
                types.dedup();
                Cause::Mismatch(kind, types)
            }
            _ => Cause::Fault(kind),
        };
        let exception = error.get_type().name()?.to_string_lossy().into_owned();
        Ok(Outcome::Raised(Failure { site, exception, cause }))
    }
}
