//! What there is to call in a C program, and with what.

mod assertions;
mod events;
mod flow;
mod functions;
pub(crate) mod kinds;
mod library;
mod literals;
mod members;
mod names;
mod objects;
mod pairs;
mod records;
mod selection;
mod slots;
mod status;
mod tables;
mod usage;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_c_code::{CTypeId, Code, FunctionId};
use pathcomb_model::{
    CallableId, Family, FrontEndError, Origin, Program, Routine, RoutineId, Skipped, Target, Traits, TypeId,
};
use pathcomb_term::Domain;

use self::flow::Subject;
use self::kinds::Kinds;
use self::objects::Objects;
use self::selection::{all_functions, choose, is_header, line, obstacle, private_records, undeclared};
use self::tables::Tables;
use self::usage::{Analysis, reachable};
use crate::plan::Plan;
use crate::project::shown;
use crate::{Project, Settings};

const FUZZ_ENTRY: &str = "LLVMFuzzerTestOneInput";
const FUZZ_SETUP: &str = "LLVMFuzzerInitialize";

struct Discovery<'c> {
    code: &'c Code,
    settings: &'c Settings,
    /// The parameters that may be null, whatever this code does with them.
    nullable: BTreeSet<(String, usize)>,
    analysis: Analysis<'c>,
    /// The functions that the library's users can call.
    public: Vec<FunctionId>,
    /// Those that are not static, but that the library's headers leave out.
    undeclared: BTreeSet<FunctionId>,
    objects: Objects,
    /// The function that has to be called before the others, and the type that stands for having called it.
    setup: Option<FunctionId>,
    setup_type: Option<TypeId>,
    tables: Tables,
    made_types: BTreeMap<CTypeId, TypeId>,
    filled_types: BTreeMap<(CTypeId, BTreeSet<Subject>), TypeId>,

    // About the function whose parameters are being worked out.
    tested_fields: BTreeSet<Subject>,
    has_null_callback: bool,
    has_unsized_array: bool,
}

/// The targets of the project's first file, or the function of this name.
pub fn discover(
    settings: &Settings,
    project: &Project,
    selection: Option<&str>,
    nullable: &BTreeSet<(String, usize)>,
) -> Result<(Program, Plan), FrontEndError> {
    let code = &*project.code;
    let (wanted, mut skipped) = choose(project, selection)?;
    let is_entry = |&function: &FunctionId| ["main", FUZZ_ENTRY].contains(&&*code.function(function).name);
    let is_header = is_header(project);
    let undeclared = if wanted.iter().all(is_entry) { BTreeSet::new() } else { undeclared(code) };
    let is_public = |&id: &FunctionId| {
        let function = code.function(id);
        let is_offered =
            !function.is_static || is_header && function.place.is_some_and(|(file, _)| file == 0);
        function.place.is_some()
            && is_offered
            && !undeclared.contains(&id)
            && !is_entry(&id)
            && obstacle(code, id).is_none()
    };
    let public: Vec<FunctionId> =
        all_functions(code).filter(is_public).filter(|_| !wanted.iter().all(is_entry)).collect();
    let fuzz_setup =
        code.find(FUZZ_SETUP).filter(|_| wanted.iter().any(|&id| code.function(id).name == FUZZ_ENTRY));
    let analysed = if public.is_empty() && wanted.iter().all(is_entry) {
        wanted.iter().copied().chain(fuzz_setup).collect()
    } else {
        reachable(code, &[&public[..], &wanted].concat())
    };
    let analysis = Analysis::new(code, analysed);

    // A maker whose arguments cannot be made is none, and that may take the makers from other structs.
    let mut discovery = Discovery::new(code, settings, analysis, public);
    (discovery.undeclared, discovery.nullable) = (undeclared, nullable.clone());
    let mut reasons: BTreeMap<FunctionId, String> = BTreeMap::new();
    let callables = loop {
        match discovery.define_all(&wanted, fuzz_setup, &reasons) {
            Ok(callables) => break callables,
            Err(failures) => reasons.extend(failures),
        }
    };
    // They reveal what a changed function leaves in a static variable.
    let mut predecessors: BTreeMap<FunctionId, _> =
        wanted.iter().filter(|_| settings.compares).map(|&id| (id, discovery.predecessors(id))).collect();
    let Tables { mut program, mut plan, .. } = std::mem::take(&mut discovery.tables);
    for &id in &wanted {
        let (name, line) = (code.function(id).name.clone(), line(code, id));
        match callables.get(&id) {
            Some(&callable) => program.targets.push(Target {
                name,
                line,
                callable,
                routine: RoutineId(id.0),
                predecessors: predecessors.remove(&id).unwrap_or_default(),
                ..Target::default()
            }),
            None => skipped.push(Skipped { name, line, reason: reasons.remove(&id).unwrap_or_default() }),
        }
    }
    skipped.sort_by_key(|each| each.line);
    plan.is_program = wanted.iter().any(|&id| discovery.is_main(id));
    (plan.destroyers, plan.finalisers) = (discovery.objects.destroyers, discovery.objects.finalisers);
    let (mut digests, mut implied) = (Vec::new(), Vec::new());
    if settings.compares {
        (digests, implied) = (code.digests(), [&code.constructors[..], &code.destructors].concat());
        implied.extend(discovery.setup);
        plan.private = private_records(code);
        plan.byte = (0..code.types.len() as u32).map(CTypeId).find(|&ty| *code.ty(ty) == Code::byte());
    }
    let routine = |(index, function): (usize, &pathcomb_c_code::Function)| Routine {
        digest: digests.get(index).copied(),
        name: function.name.clone(),
        line: function.place.map_or(0, |(_, line)| line),
        calls: function.references.iter().chain(&implied).map(|id| RoutineId(id.0)).collect(),
    };
    let program = Program {
        file: project.name.clone(),
        other_files: code.files.iter().skip(1).map(|file| shown(file)).collect(),
        traits: traits(settings, &plan, wanted.iter().all(is_entry)),
        skipped,
        sites: code.sites.clone(),
        routines: code.functions.iter().enumerate().map(routine).collect(),
        literals: literals::of(code, &reachable(code, &callables.into_keys().collect::<Vec<_>>())),
        ..program
    };
    Ok((program, plan))
}

fn traits(settings: &Settings, plan: &Plan, is_entry: bool) -> Traits {
    let of_parameters = [
        "a pointer argument is valid, and null only where the code tests for that",
        "a buffer has the length that the parameter beside it states, and a string ends in a zero",
        "a destination or array without a stated size is large enough, and a stated size is below 65,536",
        "a callback always returns the same, and the assertions that a function starts with hold",
        "a struct that the program's functions make is made and changed only by them",
    ];
    let allocations = match (settings.allocations_fail, plan.is_program || is_entry) {
        (false, _) => "no allocation fails",
        (true, true) => "an allocation of more than 8 GiB fails, and any other may",
        (true, false) => "allocations may fail, but only in the call under test",
    };
    let assumptions = of_parameters.into_iter().filter(|_| !is_entry).chain([allocations]);
    Traits {
        alphabet: Domain::Letter,
        allows_aliases: false,
        doubts_declarations: false,
        pace: 100,
        max_steps: 20_000,
        can_prune: true,
        assumptions: assumptions.map(str::to_owned).collect(),
    }
}

impl<'c> Discovery<'c> {
    fn new(
        code: &'c Code,
        settings: &'c Settings,
        analysis: Analysis<'c>,
        public: Vec<FunctionId>,
    ) -> Discovery<'c> {
        Discovery {
            code,
            settings,
            analysis,
            public,
            nullable: BTreeSet::new(),
            undeclared: BTreeSet::new(),
            objects: Objects::default(),
            setup: None,
            setup_type: None,
            tables: Tables::default(),
            made_types: BTreeMap::new(),
            filled_types: BTreeMap::new(),
            tested_fields: BTreeSet::new(),
            has_null_callback: false,
            has_unsized_array: false,
        }
    }

    fn is_main(&self, function: FunctionId) -> bool {
        self.code.function(function).name == "main"
    }

    fn is_entry(&self, function: FunctionId) -> bool {
        self.is_main(function) || self.code.function(function).name == FUZZ_ENTRY
    }

    /// A function such as `pool_init`, which prepares globals and takes no struct.
    fn find_setup(&self) -> Option<FunctionId> {
        self.public.iter().copied().find(|&function| {
            let takes_struct =
                self.code.parameters(function).iter().any(|it| self.code.pointed_record(it.ty).is_some());
            names::initialises(&self.code.function(function).name)
                && !takes_struct
                && !self.objects.makings.contains_key(&function)
                && !self.analysis.changed_globals(function).is_empty()
        })
    }

    /// Starts the tables afresh, and fills them without the functions that are ruled out. Fails with more of those.
    fn define_all(
        &mut self,
        wanted: &[FunctionId],
        fuzz_setup: Option<FunctionId>,
        ruled_out: &BTreeMap<FunctionId, String>,
    ) -> Result<BTreeMap<FunctionId, CallableId>, BTreeMap<FunctionId, String>> {
        self.public.retain(|function| !ruled_out.contains_key(function));
        (self.tables, self.objects) = (Tables::new(), Objects::find(self.code, &self.analysis, &self.public));
        self.setup = fuzz_setup.filter(|it| !ruled_out.contains_key(it)).or_else(|| self.find_setup());
        self.filled_types.clear();
        let add = |&record: &CTypeId| {
            (record, self.tables.add_type(&self.code.type_name(record), Family::Object, Origin::Project))
        };
        self.made_types = self.objects.makers.keys().map(add).collect();

        let takes_object = |&function: &FunctionId| {
            let mut records =
                self.code.parameters(function).iter().filter_map(|it| self.code.pointed_record(it.ty));
            records.any(|record| self.made_types.contains_key(&record))
        };
        let helpers = self
            .public
            .iter()
            .copied()
            .filter(|it| self.objects.makings.contains_key(it) || takes_object(it));
        let functions: BTreeSet<FunctionId> = wanted
            .iter()
            .copied()
            .chain(helpers)
            .chain(self.setup)
            .filter(|it| !ruled_out.contains_key(it))
            .collect();
        let callables: BTreeMap<FunctionId, CallableId> =
            functions.iter().map(|&it| (it, self.tables.reserve_callable())).collect();
        for (record, makers) in &self.objects.makers {
            self.tables.program.types[self.made_types[record].index()].makers =
                makers.iter().map(|it| callables[it]).collect();
        }
        self.setup_type = self.setup.map(|setup| {
            let ty = self.tables.add_type("setup", Family::Object, Origin::Project);
            self.tables.program.types[ty.index()].makers.push(callables[&setup]);
            ty
        });
        let failures: BTreeMap<FunctionId, String> = callables
            .iter()
            .filter_map(|(&function, &id)| Some((function, self.define(function, id).err()?)))
            .collect();
        if !failures.is_empty() {
            return Err(failures);
        }
        self.defer_fields();
        self.open_receivers(&Vec::from_iter(wanted.iter().filter_map(|it| callables.get(it).copied())));
        Ok(callables)
    }
}
