//! Groups compiled files into programs, by the names that they define and need.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use pathcomb_c_code::{Module, Unit};
use pathcomb_model::FrontEndError;

use super::compile::{Allowance, Compiled, compile};
use super::database::{listed, shared_depth};
use super::folder::has_extension;
use super::skim::Skim;
use super::sources::{Role, Source, Sources, Wish};
use super::{Project, Request};
use crate::Settings;
use crate::probes::check_link_flags;

/// A file that defines one of these is a program.
const ENTRIES: [&str; 2] = ["main", "LLVMFuzzerTestOneInput"];

/// What to explore.
#[derive(Debug)]
pub struct Plan {
    pub entries: Vec<Planned>,
    /// For the user: what was guessed or left out.
    pub notes: Vec<String>,
}

/// One file to explore, or a function in it.
#[derive(Debug)]
pub struct Planned {
    pub name: String,
    pub selection: Option<String>,
    /// Whether it was found through a folder or a database.
    pub is_implied: bool,
    all_functions: Arc<BTreeSet<String>>,
    parts: Result<Vec<(Unit, Arc<Module>)>, FrontEndError>,
}

impl Planned {
    /// Fails if the file did not compile.
    pub fn link(&self, settings: &Settings) -> Result<Project, FrontEndError> {
        let parts = self.parts.as_ref().map_err(Clone::clone)?;
        let (units, modules): (Vec<Unit>, Vec<&Module>) =
            parts.iter().map(|(unit, module)| (unit.clone(), &**module)).unzip();
        let project = Project::link(settings, self.name.clone(), units, &modules)?;
        Ok(Project { all_functions: self.all_functions.clone(), ..project })
    }

    /// The files that it is made of, its own first.
    pub fn sources(&self) -> impl Iterator<Item = &Unit> {
        self.parts.iter().flatten().map(|(unit, _)| unit)
    }
}

impl Plan {
    /// Compiles what the requests lead to. `passed` are the sources to link with, but not to explore.
    pub fn new(
        settings: &Settings,
        requests: &[Request],
        passed: &[PathBuf],
        allowance: Allowance,
    ) -> Result<Plan, FrontEndError> {
        check_link_flags(&settings.clang, &settings.link_flags).map_err(FrontEndError::Setup)?;
        let Sources { all: sources, wishes, mut notes } = Sources::collect(settings, requests, passed)?;
        let compiled = compile(settings, &sources, allowance);
        let (mut broken, mut late) = (Vec::new(), Vec::new());
        for (source, compiled) in sources.iter().zip(&compiled) {
            match (source.role, compiled) {
                (Role::Passed, Some(Err(error))) => return Err(error.clone()),
                (Role::Spare, Some(Err(_))) => broken.push(source.path.clone()),
                (Role::Implied, None) => late.push(source.path.clone()),
                _ => {}
            }
        }
        notes.extend(listed(&broken).map(|files| format!("not linked, as they do not compile: {files}")));
        notes.extend(listed(&late).map(|files| {
            format!("left out, as the time for compiling ran out; give more with --time: {files}")
        }));

        let linker = Linker::new(&sources, &compiled);
        let unknown = settings.input_functions.iter().filter(|name| !linker.has_seen(name));
        notes.extend(unknown.map(|name| format!("--input-function {name}: no source defines or calls it")));
        let is_program = |wish: &&Wish| wish.selection.is_none() && linker.is_program(wish.source);
        let in_programs: HashSet<usize> = wishes
            .iter()
            .filter(is_program)
            .flat_map(|wish| linker.closure(wish.source).split_off(1))
            .collect();
        let modules = linker.modules.iter().flatten().filter(|_| !settings.rules.is_empty());
        let all_functions: Arc<BTreeSet<String>> =
            Arc::new(modules.flat_map(|module| module.functions()).map(str::to_owned).collect());
        let mut entries: Vec<Planned> = Vec::new();
        for Wish { source, selection, is_implied } in wishes {
            let name = sources[source].name.clone();
            let is_part = !is_implied && selection.is_none() && in_programs.contains(&source);
            let is_planned = entries.iter().any(|entry| entry.name == name && entry.selection == selection);
            let Some(compiled) = compiled[source].as_ref().filter(|_| !is_part && !is_planned) else {
                continue;
            };
            let part = |index: usize| Some((sources[index].unit.clone(), linker.modules[index]?.clone()));
            let parts =
                compiled.clone().map(|_| linker.closure(source).into_iter().filter_map(part).collect());
            entries.push(Planned {
                name,
                selection,
                is_implied,
                all_functions: all_functions.clone(),
                parts,
            });
        }
        Ok(Plan { entries, notes })
    }
}

struct Linker<'a> {
    sources: &'a [Source],
    modules: Vec<Option<&'a Arc<Module>>>,
    definers: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Linker<'a> {
    fn new(sources: &'a [Source], compiled: &'a [Compiled]) -> Linker<'a> {
        let modules = compiled.iter().map(|compiled| compiled.as_ref()?.as_ref().ok()).collect();
        let mut linker = Linker { sources, modules, definers: HashMap::new() };
        for index in 0..sources.len() {
            for name in linker.defined(index) {
                linker.definers.entry(name).or_default().push(index);
            }
        }
        linker
    }

    fn defined(&self, index: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.modules[index].into_iter().flat_map(|module| module.defined()).map(String::as_str)
    }

    fn is_program(&self, index: usize) -> bool {
        self.defined(index).any(|name| ENTRIES.contains(&name))
    }

    fn has_seen(&self, name: &String) -> bool {
        let is_static = |source: &Source| Skim::of(&source.path).outer_names.contains(name);
        self.definers.contains_key(&**name)
            || self.modules.iter().flatten().any(|module| module.needed().contains(name))
            || self.sources.iter().any(is_static)
    }

    /// The file, and those that define what it and they need.
    fn closure(&self, root: usize) -> Vec<usize> {
        let mut members = vec![root];
        let mut defined: HashSet<&str> = self.defined(root).collect();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            next += 1;
            for name in self.modules[member].into_iter().flat_map(|module| module.needed()) {
                if let Some(definer) = self.definer(name, member, &defined) {
                    defined.extend(self.defined(definer));
                    members.push(definer);
                }
            }
        }
        members
    }

    /// The file to add for a name, unless it is defined already.
    fn definer(&self, name: &str, user: usize, defined: &HashSet<&str>) -> Option<usize> {
        let definers = self.definers.get(name).filter(|_| !defined.contains(name))?;
        let clashes = |index: usize, among: &dyn Fn(&str) -> bool| {
            self.defined(index).any(|name| among(name) && defined.contains(name))
        };
        // A library may use what its program defines. But a program that it was not named with may be a test
        // that replaces `malloc`.
        let is_usable = |&&index: &&usize| {
            let is_only_program = || self.definers.get("main").is_none_or(|programs| programs.len() == 1);
            let is_chosen = self.sources[index].role <= Role::Named || ENTRIES.contains(&name);
            !self.is_program(index)
                || !clashes(index, &|name| ENTRIES.contains(&name)) && (is_chosen || is_only_program())
        };
        definers.iter().filter(is_usable).copied().min_by_key(|&index| {
            let source = &self.sources[index];
            let nearness = Reverse(shared_depth(&source.path, &self.sources[user].path));
            let is_header = has_extension(&source.path, &["h"]);
            (clashes(index, &|_| true), self.is_program(index), is_header, source.role, nearness)
        })
    }
}
