//! Which functions of two versions to compare, and the one program that the engine sees.

use std::collections::{BTreeMap, BTreeSet};

use pathcomb_model::{
    CallKind, CallableId, Case, Program, Routine, RoutineId, Site, SiteId, SiteKind, Target, Translation,
    Value,
};

/// Keeps the old version's sites in other files apart from the new one's.
const FOREIGN_SITES: u32 = 1 << 28;

pub(crate) struct Plan {
    /// The new version's tables, then the old one's sites and routines, then a site for each changed target.
    pub program: Program,
    /// From `program` to the old version.
    pub translation: Translation,
    /// For each changed target, where its differences stand.
    pub changed: BTreeMap<CallableId, SiteId>,
    /// For each of the program's targets, its index in the old version and in the new.
    pub indices: Vec<(usize, usize)>,
    pub unchanged: Vec<String>,
    /// Changed targets that leave state behind, each with the unchanged ones that are run to reveal it.
    pub observers: Vec<(String, Vec<String>)>,
    /// Names, and what became of each.
    pub incomparable: Vec<(String, &'static str)>,
    /// How many optional parameters each callable has gained. They are left out.
    gained: BTreeMap<CallableId, usize>,
    /// How many sites the old version has, and the new.
    sites: (u32, u32),
}

impl Plan {
    pub fn new(old: &Program, new: &Program) -> Plan {
        let mut program = new.clone();
        let gained = drop_gained_parameters(&mut program, old);
        let mut plan = Plan {
            translation: Translation::new(&program, old),
            program,
            changed: BTreeMap::new(),
            indices: Vec::new(),
            unchanged: Vec::new(),
            observers: Vec::new(),
            incomparable: Vec::new(),
            gained,
            sites: (old.sites.len() as u32, new.sites.len() as u32),
        };
        plan.adopt(old);
        plan.choose_targets(old, new);
        plan
    }

    /// Adds what there is to cover in the old version, and takes away what it cannot do.
    fn adopt(&mut self, old: &Program) {
        let (program, translation) = (&mut self.program, &self.translation);
        let (routines, files) = (program.routines.len() as u32, program.other_files.len() as u32);
        let moved = |routine: RoutineId| RoutineId(routine.0 + routines);
        program.other_files.extend([&old.file].into_iter().chain(&old.other_files).cloned());
        let site =
            |site: &Site| Site { file: files + 1 + site.file, routine: site.routine.map(moved), ..*site };
        program.sites.extend(old.sites.iter().map(site));
        let routine =
            |own: &Routine| Routine { calls: own.calls.iter().copied().map(moved).collect(), ..own.clone() };
        program.routines.extend(old.routines.iter().map(routine));
        let known: BTreeSet<String> = program.literals.iter().map(|literal| format!("{literal:?}")).collect();
        let back = Translation::new(old, program);
        let literals = old.literals.iter().filter_map(|literal| back.value(literal));
        program.literals.extend(literals.filter(|literal| !known.contains(&format!("{literal:?}"))));

        let is_shared = |callable: &CallableId| translation.callable(*callable).is_some();
        for ty in &mut program.types {
            ty.methods.retain(is_shared);
            if ty.makers.iter().any(is_shared) {
                ty.makers.retain(is_shared);
            }
        }
        program.targets.iter_mut().for_each(|target| target.predecessors.retain(is_shared));
        program.traits.can_prune = false;
        program.traits.max_steps = program.traits.max_steps.max(old.traits.max_steps);
        program.old_sites = Some(self.sites.1..self.sites.1 + self.sites.0);
    }

    fn choose_targets(&mut self, old: &Program, new: &Program) {
        let (mut kept, mut unchanged, mut matched) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (index, mut target) in std::mem::take(&mut self.program.targets).into_iter().enumerate() {
            let callable = self.translation.callable(target.callable);
            let Some(former) = old.targets.iter().position(|former| Some(former.callable) == callable) else {
                let is_known = old.targets.iter().any(|former| former.name == target.name);
                self.incomparable
                    .push((target.name, if is_known { "has other parameters" } else { "was added" }));
                continue;
            };
            matched.insert(former);
            target.has_oracle = false;
            let routine = old.targets[former].routine;
            let is_same = digests(old, routine).is_some_and(|own| Some(own) == digests(new, target.routine));
            if let Some(own) = self.program.routines.get_mut(target.routine.index()) {
                own.calls.push(RoutineId(routine.0 + new.routines.len() as u32));
            }
            if is_same { &mut unchanged } else { &mut kept }.push((target, (former, index)));
        }
        let is_gone = |(index, former): &(usize, &Target)| {
            !matched.contains(index) && self.incomparable.iter().all(|(name, _)| *name != former.name)
        };
        let removed: Vec<_> =
            old.targets.iter().enumerate().filter(is_gone).map(|(_, it)| it.name.clone()).collect();
        self.incomparable.extend(removed.into_iter().map(|name| (name, "was removed")));

        for (target, _) in &kept {
            self.changed.insert(target.callable, SiteId::at(self.program.sites.len()));
            let (line, routine) = (target.line, Some(target.routine));
            self.program.sites.push(Site { kind: SiteKind::Operation, file: 0, line, routine });
            let observers = unchanged.iter().filter(|(other, _)| may_reveal(&self.program, other, target));
            let names: Vec<String> = observers.map(|(other, _)| other.name.clone()).collect();
            self.observers.extend((!names.is_empty()).then(|| (target.name.clone(), names)));
        }
        self.unchanged = unchanged.iter().map(|(target, _)| target.name.clone()).collect();
        unchanged.retain(|(target, _)| self.observers.iter().any(|(_, names)| names.contains(&target.name)));
        (self.program.targets, self.indices) = kept.into_iter().chain(unchanged).unzip();
    }

    /// The case as the new version takes it.
    pub fn for_new(&self, case: &Case) -> Case {
        fn pad(gained: &BTreeMap<CallableId, usize>, callee: Option<CallableId>, values: &mut Vec<Value>) {
            for value in values.iter_mut() {
                pad_value(gained, value);
            }
            let count = callee.and_then(|callee| gained.get(&callee)).copied().unwrap_or(0);
            values.extend(std::iter::repeat_n(Value::Omitted, count));
        }
        fn pad_value(gained: &BTreeMap<CallableId, usize>, value: &mut Value) {
            match value {
                Value::Object(maker, arguments) => pad(gained, Some(*maker), arguments),
                Value::Collection(_, items) | Value::Record { fields: items, .. } => pad(gained, None, items),
                Value::Map(_, entries) => entries
                    .iter_mut()
                    .flat_map(|(key, item)| [key, item])
                    .for_each(|it| pad_value(gained, it)),
                Value::Choice(_, inner) => pad_value(gained, inner),
                _ => {}
            }
        }
        let mut case = case.clone();
        for call in case.calls.iter_mut().filter(|_| !self.gained.is_empty()) {
            pad(&self.gained, Some(call.callee), &mut call.arguments);
        }
        case
    }

    /// Where a difference stands that shows after this many calls: at the last of them that was changed.
    pub fn blame(&self, case: &Case, calls: usize) -> Option<SiteId> {
        case.calls.iter().take(calls).rev().find_map(|call| {
            let mut site = self.changed.get(&call.callee);
            let own = Case { calls: vec![call.clone()] };
            own.visit(|_, value| {
                if let Value::Object(maker, _) = value {
                    site = site.or(self.changed.get(maker));
                }
            });
            site.copied()
        })
    }

    pub fn new_site(&self, site: SiteId) -> SiteId {
        let added = self.program.sites.len() as u32 - self.sites.1;
        if (self.sites.1..FOREIGN_SITES).contains(&site.0) { SiteId(site.0 + added) } else { site }
    }

    pub fn old_site(&self, site: SiteId) -> SiteId {
        match site.0 {
            own if own < self.sites.0 => SiteId(own + self.sites.1),
            other if other < FOREIGN_SITES => SiteId(other + FOREIGN_SITES),
            _ => site,
        }
    }
}

/// A new version may take more than the old one did, as long as it does not have to.
fn drop_gained_parameters(program: &mut Program, old: &Program) -> BTreeMap<CallableId, usize> {
    let mut gained = BTreeMap::new();
    for (id, former) in Translation::namesakes(program, old) {
        let (parameters, count) =
            (&mut program.callables[id.index()].parameters, old.callables[former.index()].parameters.len());
        if parameters.len() > count && parameters[count..].iter().all(|parameter| parameter.optional) {
            gained.insert(id, parameters.len() - count);
            parameters.truncate(count);
        }
    }
    gained
}

/// Those of a routine and of all that it may call, if all are known.
fn digests(program: &Program, start: RoutineId) -> Option<BTreeSet<(&str, u64)>> {
    let (mut visited, mut waiting, mut digests) = (BTreeSet::new(), vec![start], BTreeSet::new());
    while let Some(id) = waiting.pop() {
        if visited.insert(id) {
            let routine = program.routines.get(id.index())?;
            digests.insert((&*routine.name, routine.digest?));
            waiting.extend(&routine.calls);
        }
    }
    Some(digests)
}

/// Whether a call of `observer` may depend on hidden state that a call of `changed` has left.
fn may_reveal(program: &Program, observer: &Target, changed: &Target) -> bool {
    let callable = &program.callables[changed.callable.index()];
    let leaves_state =
        callable.changes_state || matches!(callable.kind, CallKind::Constructor | CallKind::Setter);
    let shares_object = program.types.iter().any(|ty| {
        ty.methods.contains(&observer.callable)
            && (ty.makers.contains(&changed.callable)
                || leaves_state && ty.methods.contains(&changed.callable))
    });
    shares_object || observer.predecessors.contains(&changed.callable)
}
