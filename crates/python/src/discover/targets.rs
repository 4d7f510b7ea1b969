//! Which definitions are targets, and why the others are not.

use std::collections::BTreeSet;

use pathcomb_model::{CallKind, CallableId, FrontEndError, Routine, RoutineId, Skipped, Target};

use super::Builder;
use super::classes::{HOOKS, can_construct, is_invariant};
use super::facts::{
    Binding, ClassId, DefinitionId, Facts, Form, FunctionId, Member, MemberKind, among, is_private,
};
use super::syntax::Expr;

const ORACLES: &str = "expected_result expected_result_set";

/// Something that could be a target.
pub struct Candidate {
    name: String,
    line: u32,
    function: FunctionId,
    /// With its routine, or the reason why it is none.
    callable: Result<(CallableId, RoutineId), String>,
}

/// The function whose results the module lists, by the conventions of PyExZ3.
pub fn function_with_oracle(facts: &Facts) -> Option<FunctionId> {
    ORACLES.split(' ').find_map(|name| facts.global_function(name))?;
    let others: Vec<_> =
        facts.global_functions().filter(|(name, _)| !among(ORACLES, &name.expression)).collect();
    let only = if let [(_, function)] = others[..] { Some(function) } else { None };
    facts.module.rsplit('.').next().and_then(|name| facts.global_function(name)).or(only)
}

impl Builder<'_> {
    /// Fills in what each routine may call, also by way of other files.
    pub fn link_routines(&mut self) {
        self.routines = (self.facts.definitions.iter())
            .map(|each| each.local.then(|| self.routine_at(&each.name, each.line)).flatten())
            .collect();
        for id in 0..self.facts.definitions.len() {
            if let Some(routine) = self.routine_of(id) {
                let calls = self.routines_reached(id);
                self.tables.program.routines[routine.index()].calls.extend(calls);
            }
        }
    }

    fn routines_reached(&self, from: DefinitionId) -> Vec<RoutineId> {
        let reached = self.calls.reached(from, |callee| !self.facts.definitions[callee].local);
        let routines: BTreeSet<_> =
            reached.into_iter().filter_map(|callee| self.routine_of(callee)).collect();
        routines.into_iter().collect()
    }

    fn routine_of(&self, id: DefinitionId) -> Option<RoutineId> {
        self.routines[id]
    }

    /// The routine of this name that is nearest to the line, or else one on that line.
    fn routine_at(&self, name: &str, line: u32) -> Option<RoutineId> {
        let routines = self.tables.program.routines[..self.written_routines].iter().enumerate();
        let matching = routines.filter(|(_, routine)| routine.name == name || routine.line == line);
        let best = matching.min_by_key(|(_, routine)| (routine.name != name, routine.line.abs_diff(line)));
        best.map(|(index, _)| RoutineId::at(index))
    }

    fn function_routine(&self, name: &str, id: FunctionId) -> Option<RoutineId> {
        let function = &self.facts.functions[id];
        match function.definition {
            Some(definition) => self.routine_of(definition),
            None => self.routine_at(name, function.line),
        }
    }

    /// A routine with no sites, for a target whose own code is elsewhere.
    fn add_routine(&mut self, name: &str, line: u32, calls: Vec<RoutineId>) -> RoutineId {
        let routines = &mut self.tables.program.routines;
        routines.push(Routine { name: name.to_owned(), line, calls, digest: None });
        RoutineId::at(routines.len() - 1)
    }

    pub fn candidates(&mut self) -> Vec<Candidate> {
        let facts = self.facts;
        let mut candidates = Vec::new();
        for (symbol, function) in facts.global_functions() {
            let callable = self.function_target(&symbol.expression, function);
            candidates.push(Candidate {
                name: symbol.expression,
                line: facts.functions[function].line,
                function,
                callable,
            });
        }
        for class in facts.own_classes().filter(|&class| facts.classes[class].local) {
            let prefix = facts.classes[class]
                .symbol
                .as_ref()
                .map_or(&facts.classes[class].name, |name| &name.expression);
            for (owner, member) in facts.members(class) {
                let function = &facts.functions[member.function];
                let written = if is_private(&member.name) && member.name.ends_with(&function.name) {
                    &function.name
                } else {
                    &member.name
                };
                let name = format!("{prefix}.{written}");
                let (line, callable) = if owner == class && function.local {
                    (function.line, self.member_target(&name, class, member))
                } else if let Some(target) = self.inherited_target(&name, class, owner, member) {
                    (facts.classes[class].line, Ok(target))
                } else {
                    continue;
                };
                candidates.push(Candidate { name, line, function: member.function, callable });
            }
        }
        candidates.sort_by_key(|candidate| candidate.line);
        candidates
    }

    fn function_target(
        &mut self,
        name: &str,
        function: FunctionId,
    ) -> Result<(CallableId, RoutineId), String> {
        if among(ORACLES, name) && self.oracle.is_some() {
            return Err("lists the expected results".into());
        }
        if let Some(excuse) = &self.facts.functions[function].excuse {
            return Err(excuse.clone());
        }
        if name == "__dir__" {
            return Err("only Python itself calls it".into());
        }
        if self.is_precondition(function) {
            return Err("is a precondition".into());
        }
        if let Some(best) = self.function_symbol(function).filter(|best| best.expression != name) {
            return Err(format!("another name for `{}`", best.expression));
        }
        let routine = self.function_routine(name, function).ok_or("has no statements of its own")?;
        let callable = self.function_callable(function).ok_or("has no name to import")?;
        Ok((
            if self.facts.functions[function].is_context_manager {
                self.scope_of(callable)
            } else {
                callable
            },
            routine,
        ))
    }

    fn member_target(
        &mut self,
        name: &str,
        class: ClassId,
        member: &Member,
    ) -> Result<(CallableId, RoutineId), String> {
        let facts = self.facts;
        let (details, function) = (&facts.classes[class], &facts.functions[member.function]);
        if let Some(excuse) = &function.excuse {
            return Err(excuse.clone());
        }
        let on_class = matches!(member.kind, MemberKind::Static | MemberKind::Class);
        let has = |name: &str| details.attributes.contains(name);
        let constructs = among("__init__ __new__ __post_init__ __attrs_post_init__", &member.name);
        let reason = match member.name.as_str() {
            _ if details.form == Form::Protocol => "belongs to a protocol",
            _ if function.is_abstract => "is abstract",
            _ if details.symbol.is_none() => "its class has no name to import",
            _ if is_invariant(facts, member) => "is the invariant of its class",
            _ if self.is_precondition(member.function) => "is a precondition",
            _ if (constructs || !on_class) && !self.has_instances(class) => match details.form {
                Form::Abstract => "its class is abstract, and no subclass was found",
                _ => "no instance of its class can be made",
            },
            "__enter__" if has("__exit__") => "",
            "__exit__" | "__aexit__" if has("__enter__") || has("__aenter__") => {
                let routine = self.function_routine(name, member.function);
                let failing = routine.and_then(|routine| Some((self.failing_exit(class, member)?, routine)));
                match failing {
                    Some(target) => return Ok(target),
                    None => "reached through `with`",
                }
            }
            _ if constructs && !details.is_enumeration() => "",
            hook if among(HOOKS, hook) => "only Python itself calls it",
            _ => "",
        };
        if !reason.is_empty() {
            return Err(reason.into());
        }
        let routine = self.function_routine(name, member.function).ok_or("has no statements of its own")?;
        let callable = if constructs {
            let runs_it = |each: &ClassId| {
                facts.member(*each, &member.name).is_some_and(|own| own.function == member.function)
            };
            let concrete = facts.family(class).filter(runs_it).find(|&each| can_construct(facts, each));
            self.constructor(concrete.ok_or("reached through its subclasses")?)
        } else {
            self.member_callable(class, member)
        };
        if let Some(exit) = facts.member(class, "__exit__").filter(|_| member.name == "__enter__") {
            let exit =
                facts.functions[exit.function].definition.and_then(|definition| self.routine_of(definition));
            self.tables.program.routines[routine.index()].calls.extend(exit);
        }
        Ok((callable.ok_or("its class has no name to import")?, routine))
    }

    /// A public method from another file, if it may call something that the class overrides.
    fn inherited_target(
        &mut self,
        name: &str,
        class: ClassId,
        owner: ClassId,
        member: &Member,
    ) -> Option<(CallableId, RoutineId)> {
        let facts = self.facts;
        let function = &facts.functions[member.function];
        let is_hook = among(HOOKS, &member.name) && !among("__init__ __enter__", &member.name);
        if facts.classes[owner].local || is_private(&member.name) || is_hook || !can_construct(facts, class) {
            return None;
        }
        let definition =
            function.definition.filter(|_| !function.is_abstract && !is_invariant(facts, member))?;
        let overrides: Vec<_> = (facts.members(class).into_iter())
            .filter(|(owner, member)| facts.classes[*owner].local && member.name != "__init__")
            .filter_map(|(_, member)| self.routine_of(facts.functions[member.function].definition?))
            .collect();
        let mut calls = self.routines_reached(definition);
        if member.name == "__enter__" {
            let exit = facts.functions[facts.member(class, "__exit__")?.function].definition?;
            calls.extend(self.routines_reached(exit).into_iter().chain(self.routine_of(exit)));
        }
        calls.retain(|routine| overrides.contains(routine));
        if calls.is_empty() {
            return None;
        }
        let callable = if member.name == "__init__" {
            self.constructor(class)
        } else {
            self.member_callable(class, member)
        }?;
        Some((callable, self.add_routine(name, facts.classes[class].line, calls)))
    }

    /// Sorts the candidates into targets and skipped definitions.
    pub fn select(
        &mut self,
        mut candidates: Vec<Candidate>,
        selection: Option<&str>,
    ) -> Result<(), FrontEndError> {
        let mut skipped = self.unbound_definitions(&candidates);
        if let Some(selection) = selection {
            let names = candidates
                .iter()
                .map(|candidate| &candidate.name)
                .chain(skipped.iter().map(|each| &each.name));
            if !names.clone().any(|name| within(name, selection).is_some()) {
                return Err(self.no_such_target(selection, names));
            }
            candidates.retain(|candidate| within(&candidate.name, selection).is_some());
            skipped.retain(|each| within(&each.name, selection).is_some());
        }

        let handed_out = handed_out_classes(self.facts);
        let is_helper = |name: &str| {
            let unnamed = selection.and_then(|selection| within(name, selection)).unwrap_or(name);
            let exported = |part: &str| {
                self.facts.exported.iter().any(|name| name == part)
                    || (handed_out.contains(part) && !unnamed.ends_with(".__init__"))
            };
            unnamed == "__getattr__" || unnamed.split('.').any(|part| is_private(part) && !exported(part))
        };
        let runnable = candidates
            .iter()
            .enumerate()
            .filter_map(|(index, each)| Some((index, each.callable.as_ref().ok()?.1)));
        let (mut helpers, public): (Vec<_>, Vec<_>) =
            runnable.partition(|(index, _)| is_helper(&candidates[*index].name));
        let mut reached = self.reachable(public.iter().map(|(_, routine)| *routine));
        // Those that reach the most come first, so that their own helpers need not be targets.
        helpers.sort_by_cached_key(|(_, routine)| std::cmp::Reverse(self.reachable([*routine]).len()));
        for (index, routine) in helpers {
            if reached.contains(&routine) {
                candidates[index].callable = Err("reached through its callers".into());
            } else {
                reached.extend(self.reachable([routine]));
            }
        }

        let mut targets: Vec<Target> = Vec::new();
        for Candidate { name, line, function, callable } in candidates {
            match callable {
                // A constructor may have several bodies, such as `__new__` and `__init__`.
                Ok((callable, routine)) => match targets.iter().find(|target| target.callable == callable) {
                    Some(first) => {
                        self.tables.program.routines[first.routine.index()].calls.push(routine);
                        skipped.push(Skipped {
                            name,
                            line,
                            reason: format!("reached through `{}`", first.name),
                        });
                    }
                    None => {
                        let has_oracle = self.oracle == Some(function);
                        let mut target =
                            Target { name, line, callable, routine, has_oracle, ..Target::default() };
                        targets.push(target.clone());
                        let is_call = matches!(
                            self.tables.callable(callable).kind,
                            CallKind::Function | CallKind::Method
                        );
                        for closure in self.facts.functions[function].closures.iter().filter(|_| is_call) {
                            target.name = format!("{}.{}", target.name, closure.name);
                            target.callable = self.closure_callable(target.callable, closure, function);
                            targets.push(Target { has_oracle: false, ..target.clone() });
                        }
                    }
                },
                Err(reason) => skipped.push(Skipped { name, line, reason }),
            }
        }
        skipped.sort_by_key(|each| each.line);
        if let (Some(_), [], Some(Skipped { name, reason, .. })) = (selection, &targets[..], skipped.first())
        {
            return Err(FrontEndError::Setup(format!(
                "{}: `{name}` cannot be a target: {reason}",
                self.tables.program.file
            )));
        }
        (self.tables.program.targets, self.tables.program.skipped) = (targets, skipped);
        Ok(())
    }

    /// The file's definitions that the import did not leave under any name.
    fn unbound_definitions(&self, candidates: &[Candidate]) -> Vec<Skipped> {
        let facts = self.facts;
        let bound: BTreeSet<_> =
            candidates.iter().filter_map(|each| facts.functions[each.function].definition).collect();
        (facts.definitions.iter().enumerate())
            .filter(|(id, definition)| definition.local && !bound.contains(id))
            .filter(|(_, definition)| {
                !definition.header.iter().any(|part| part.last_name() == Some("overload"))
            })
            .map(|(_, definition)| Skipped {
                name: definition.name.clone(),
                line: definition.line,
                reason: "cannot be called by its name after the import".into(),
            })
            .collect()
    }

    fn reachable(&self, from: impl IntoIterator<Item = RoutineId>) -> BTreeSet<RoutineId> {
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(from));
        while let Some(routine) = pending.pop() {
            if reached.insert(routine) {
                pending.extend(&self.tables.program.routines[routine.index()].calls);
            }
        }
        reached
    }

    fn no_such_target<'n>(&self, selection: &str, names: impl Iterator<Item = &'n String>) -> FrontEndError {
        let file = &self.tables.program.file;
        if self.facts.classes.iter().any(|class| class.local && class.name == selection) {
            return FrontEndError::Setup(format!("{file}: `{selection}` has no code of its own to explore"));
        }
        let wanted = selection.to_lowercase();
        let distance = |name: &str| {
            let last = name.rsplit('.').next().unwrap_or_default();
            [name, last]
                .map(|spelling| strsim::damerau_levenshtein(&spelling.to_lowercase(), &wanted))
                .into_iter()
                .min()
        };
        let names = names.flat_map(|name| {
            name.rsplit_once('.').map(|(class, _)| class).into_iter().chain([name.as_str()])
        });
        let nearest = names
            .min_by_key(|name| distance(name))
            .filter(|name| distance(name) <= Some(wanted.len().div_ceil(3)));
        let advice = match nearest {
            Some(name) => format!("did you mean `{name}`?"),
            None => format!("`pathcomb list {file}` shows what it has"),
        };
        FrontEndError::Setup(format!("{file} defines no function or method `{selection}`; {advice}"))
    }
}

/// The classes whose instances public code returns. Their methods are public, whatever their own names.
fn handed_out_classes(facts: &Facts) -> BTreeSet<&str> {
    let public = facts.definitions.iter().filter(|each| each.local && !each.name.split('.').any(is_private));
    let called = public.flat_map(|each| each.returned()).filter_map(|value| match value {
        Expr::Call(callee, ..) => callee.name(),
        _ => None,
    });
    called.filter(|name| matches!(facts.global(name), Some(Binding::Class(_)))).collect()
}

/// What is left of the name, if it is the selection or lies inside it.
fn within<'n>(name: &'n str, selection: &str) -> Option<&'n str> {
    name.strip_prefix(selection).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}
