//! What the last call of a run left behind.

use pathcomb_model::{Ending, Program, Seen, SiteId};
use pathcomb_python_wire::queries;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyInt, PyString};
use rustc_hash::FxHashMap;

use super::look::Look;
use crate::cx::Cx;
use crate::object::Obj;

pub struct Endings<'py> {
    module: Obj<'py>,
    /// `_pathcomb.visible.public_globals`.
    public_globals: Obj<'py>,
    /// `_pathcomb.worker.take_printed`.
    take_printed: Obj<'py>,
    /// As they are when a run starts.
    globals: Option<FxHashMap<String, Seen>>,
}

impl<'py> Endings<'py> {
    pub fn new(module: &Obj<'py>, program: &Program) -> PyResult<Endings<'py>> {
        let visible = module.py().import("_pathcomb.visible")?;
        visible.setattr("queries", queries(program))?;
        Ok(Endings {
            module: module.clone(),
            public_globals: visible.getattr("public_globals")?,
            take_printed: module.py().import("_pathcomb.worker")?.getattr("take_printed")?,
            globals: None,
        })
    }

    /// Call it before a run whose ending is wanted.
    pub fn prepare(&mut self) -> PyResult<()> {
        if self.globals.is_none() {
            self.globals = Some(self.present_globals()?.collect());
        }
        Ok(())
    }

    fn present_globals(&self) -> PyResult<impl Iterator<Item = (String, Seen)> + use<'py>> {
        let globals: Vec<(String, Obj<'py>)> = self.public_globals.call1((&self.module,))?.extract()?;
        Ok(globals.into_iter().map(|(name, value)| (name, Look::deep(&value))))
    }

    /// Call it while the run still has its tags.
    pub fn of(&self, result: Option<&Obj<'py>>, arguments: &[(String, Obj<'py>)]) -> PyResult<Ending> {
        let printed = self.take_printed.call0()?;
        if printed.is_truthy()? {
            Cx::new(printed.py(), SiteId::NONE).lose("print");
        }
        let printed = Look::deep(&printed);
        let result = result.map_or(Seen::Null, Look::deep);
        let changeable = arguments.iter().filter(|(_, value)| !is_fixed(value));
        let mut state: Vec<_> = changeable.map(|(name, value)| (name.clone(), Look::deep(value))).collect();
        state.push(("printed".to_owned(), printed));
        let before = |name: &String| self.globals.as_ref()?.get(name);
        state.extend(self.present_globals()?.filter(|(name, now)| before(name) != Some(now)));
        Ok(Ending { result, state })
    }
}

fn is_fixed(value: &Obj<'_>) -> bool {
    value.is_none()
        || value.is_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyString>()
        || value.is_exact_instance_of::<PyBytes>()
        || crate::instrumented::is_function_or_method(value)
}
