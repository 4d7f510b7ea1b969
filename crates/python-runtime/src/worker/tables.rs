//! The Python objects behind the ids of a program.

use std::cell::OnceCell;

use pathcomb_model::{
    Callable, CallableId, ConstantId, Family, Program, SiteId, SiteKind, Symbol, Type, TypeId,
};
use pyo3::exceptions::PyLookupError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyType};
use rustc_hash::FxHashMap;

pub struct Tables<'py> {
    pub program: Program,
    /// `_pathcomb.worker.evaluator`.
    evaluator: Bound<'py, PyAny>,
    /// For each symbol, a function that evaluates it. A run may change what a name means, as it may in a test.
    types: Vec<OnceCell<Bound<'py, PyAny>>>,
    callables: Vec<OnceCell<Bound<'py, PyAny>>>,
    constants: Vec<OnceCell<Bound<'py, PyAny>>>,
    /// The interned name of each callable that has a receiver.
    members: Vec<OnceCell<Bound<'py, PyString>>>,
    /// By the address of the class, which `classes` keeps alive.
    type_ids: FxHashMap<usize, TypeId>,
    classes: Vec<Bound<'py, PyType>>,
    type_names: FxHashMap<String, TypeId>,
    /// One site for each line that has any, in the order of lines.
    lines: Vec<(u32, SiteId)>,
    has_invariants: bool,
}

fn cells<T>(count: usize) -> Vec<OnceCell<T>> {
    std::iter::repeat_with(OnceCell::new).take(count).collect()
}

fn entry<T>(table: &[T], index: usize) -> PyResult<&T> {
    table
        .get(index)
        .ok_or_else(|| PyLookupError::new_err("the case names something that is not in the program"))
}

impl<'py> Tables<'py> {
    pub fn new(py: Python<'py>, program: Program) -> PyResult<Tables<'py>> {
        let mut lines: Vec<_> = (program.sites.iter().enumerate())
            .map(|(index, site)| (site.line, site.routine.is_none(), site.kind != SiteKind::Statement, index))
            .collect();
        lines.sort_unstable();
        lines.dedup_by_key(|&mut (line, ..)| line);
        let mut tables = Tables {
            evaluator: py.import("_pathcomb.worker")?.getattr("evaluator")?,
            types: cells(program.types.len()),
            callables: cells(program.callables.len()),
            constants: cells(program.constants.len()),
            members: cells(program.callables.len()),
            type_ids: FxHashMap::default(),
            classes: Vec::new(),
            type_names: FxHashMap::default(),
            lines: lines.into_iter().map(|(line, .., index)| (line, SiteId::at(index))).collect(),
            has_invariants: program.types.iter().any(|ty| ty.invariant.is_some()),
            program,
        };
        tables.learn_classes()?;
        Ok(tables)
    }

    pub fn py(&self) -> Python<'py> {
        self.evaluator.py()
    }

    /// Finds the classes of the types whose modules are loaded. No value can have one of the others yet.
    pub fn learn_classes(&mut self) -> PyResult<()> {
        let py = self.py();
        let loaded = py.import("sys")?.getattr("modules")?;
        for index in 0..self.program.types.len() {
            let (id, Type { symbol, family, .. }) = (TypeId::at(index), &self.program.types[index]);
            if !symbol.module.is_empty() && !loaded.contains(&symbol.module)? {
                continue;
            }
            let class = self.maker(id).ok().and_then(|maker| match maker.cast_into::<PyType>() {
                Ok(class) => Some(class),
                Err(other) if *family == Family::Sequence => {
                    Some(other.into_inner().call1((PyList::empty(py),)).ok()?.get_type())
                }
                Err(_) => None,
            });
            if let Some(class) = class.filter(|class| !self.type_ids.contains_key(&(class.as_ptr() as usize)))
            {
                self.type_ids.insert(class.as_ptr() as usize, id);
                self.type_names.entry(class.name()?.to_string_lossy().into_owned()).or_insert(id);
                self.classes.push(class);
            }
        }
        Ok(())
    }

    fn evaluate(&self, cell: &OnceCell<Bound<'py, PyAny>>, symbol: &Symbol) -> PyResult<Bound<'py, PyAny>> {
        if let Some(evaluate) = cell.get() {
            return evaluate.call0();
        }
        let evaluate = self.evaluator.call1((&symbol.module, &symbol.expression))?;
        cell.get_or_init(|| evaluate).call0()
    }

    pub fn has_invariants(&self) -> bool {
        self.has_invariants
    }

    pub fn ty(&self, id: TypeId) -> PyResult<&Type> {
        entry(&self.program.types, id.index())
    }

    /// What makes a value of this type from a plain one. It need not be a class: `iter` is not.
    pub fn maker(&self, id: TypeId) -> PyResult<Bound<'py, PyAny>> {
        self.evaluate(entry(&self.types, id.index())?, &self.ty(id)?.symbol)
    }

    pub fn callable(&self, id: CallableId) -> PyResult<&Callable> {
        entry(&self.program.callables, id.index())
    }

    /// A callable that has no receiver.
    pub fn function(&self, id: CallableId) -> PyResult<Bound<'py, PyAny>> {
        self.evaluate(entry(&self.callables, id.index())?, &self.callable(id)?.symbol)
    }

    /// The name of a callable that has a receiver.
    pub fn member(&self, id: CallableId) -> PyResult<&Bound<'py, PyString>> {
        let name = &self.callable(id)?.symbol.expression;
        Ok(entry(&self.members, id.index())?.get_or_init(|| PyString::intern(self.py(), name)))
    }

    pub fn constant(&self, id: ConstantId) -> PyResult<Bound<'py, PyAny>> {
        let symbol = &entry(&self.program.constants, id.index())?.symbol;
        self.evaluate(entry(&self.constants, id.index())?, symbol)
    }

    /// The class itself, or else the nearest of its bases that is in the table. `object` says nothing.
    pub fn type_id(&self, class: &Bound<'py, PyType>) -> Option<TypeId> {
        let known = |class: &Bound<'py, PyAny>| self.type_ids.get(&(class.as_ptr() as usize)).copied();
        known(class).or_else(|| class.mro().iter().rev().skip(1).rev().find_map(|base| known(&base)))
    }

    /// The type of a call's result. Several types may share a class, and then differ in their makers.
    pub fn result_type(&self, callee: CallableId, class: &Bound<'py, PyType>) -> Option<TypeId> {
        let is_made = |&id: &TypeId| {
            self.ty(id).is_ok_and(|ty| ty.makers.contains(&callee))
                && self.maker(id).is_ok_and(|own| own.is(class))
        };
        self.callable(callee).ok()?.returns.filter(is_made).or_else(|| self.type_id(class))
    }

    /// The type whose class has this `__name__`.
    pub fn type_named(&self, name: &str) -> Option<TypeId> {
        self.type_names.get(name).copied()
    }

    /// `likely` if it is on this line, or else a site that is, or else the last one before it.
    pub fn site_on(&self, line: u32, likely: SiteId) -> SiteId {
        if self.program.line(likely) == Some(line) {
            return likely;
        }
        let after = self.lines.partition_point(|&(other, _)| other <= line);
        self.lines[..after].last().map_or(likely, |&(_, site)| site)
    }
}
