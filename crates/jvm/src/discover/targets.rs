//! Which methods are targets, and why the others are not.

use std::rc::Rc;

use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_class::{Access, JavaType, Signature};
use pathcomb_model::{RoutineId, Skipped, Target};
use rustc_hash::FxHashSet;

use super::catalogue::Catalogue;
use super::class::Class;
use super::generics::{erasure, simple_name};
use super::invocation::{Invocation, Taker};
use super::library::Method;
use crate::project::text::definitions;

/// What became of the methods that the selection names.
#[derive(Default)]
pub struct Verdicts {
    pub has_match: bool,
    /// Each reason why a class that some of them need is of no use.
    pub troubles: Vec<String>,
}

impl Catalogue<'_> {
    pub fn add_targets(&mut self, outline: &Outline, selection: Option<&str>, source: &str) -> Verdicts {
        let definitions = definitions(source);
        let mut verdicts = Verdicts::default();
        let counted: FxHashSet<RoutineId> = outline.sites.iter().filter_map(|site| site.routine).collect();
        for class in self.library.own.iter().filter(|class| !class.access.has(Access::SYNTHETIC)) {
            let calls = self.calls_of(class);
            for method in
                Method::all_of(class).filter(|it| !it.is_synthetic() && !it.access.has(Access::ABSTRACT))
            {
                let routine = outline.routine(&method.member).filter(|routine| counted.contains(routine));
                let (name, is_native) = (name_of(&method), method.access.has(Access::NATIVE));
                if routine.is_none() && !is_native
                    || selection.is_some_and(|it| !is_selected(it, &name, &method))
                {
                    continue;
                }
                verdicts.has_match = true;
                let line = line_of(&method, &definitions);
                let trouble = self.makers.reach.trouble(&method);
                verdicts.troubles.extend(trouble.clone().filter(|it| !verdicts.troubles.contains(it)));
                let call = calls.iter().find(|(runs, _)| runs.member == method.member).map(|(_, call)| call);
                match (trouble.map_or_else(|| self.judge(&method, call), Err), routine) {
                    (Ok(call), Some(routine)) => {
                        let callable = self.callable(&call, false, 1);
                        self.tables.program.targets.push(Target {
                            name,
                            line,
                            callable,
                            routine,
                            ..Target::default()
                        });
                    }
                    (verdict, _) => {
                        let reason =
                            verdict.err().filter(|_| !is_native).unwrap_or_else(|| "it is native".to_owned());
                        self.tables.program.skipped.push(Skipped { name, line, reason });
                    }
                }
            }
        }
        self.tables.program.targets.sort_by_key(|target| target.line);
        verdicts
    }

    /// The calls that a test can write, each with the method that it runs.
    pub(super) fn calls_of(&self, class: &Rc<Class>) -> Vec<(Method, Invocation)> {
        let library = self.library;
        if !library.can_see(class) {
            let ty = JavaType::class(&class.name);
            return self.makers.face(&ty).map_or_else(Vec::new, |face| self.calls_on(&ty, Some(&face)));
        }
        let ty = library.plain_instance(class);
        let (scope, mut calls) = (library.scope(class, &ty), self.calls_on(&ty, None));
        for method in Method::all_of(class).filter(|it| it.is_static() || it.member.is_constructor()) {
            let call =
                Invocation::plain(library, &method, &scope, &ty).filter(|_| library.can_use(class, &method));
            calls.extend(call.map(|call| (method, self.makers.complete(call))));
        }
        calls
    }

    pub(super) fn judge(&self, method: &Method, call: Option<&Invocation>) -> Result<Invocation, String> {
        let (library, class) = (self.library, &method.class);
        let is_constructor = method.member.is_constructor();
        let refusal = match self.makers.conventions.purpose(library, method) {
            Some(purpose) => purpose,
            None if is_constructor && class.is_enum() => "it runs when its enum is loaded",
            None if is_constructor && class.is_abstract() => {
                "its class is abstract, so it runs through the subclasses"
            }
            None if call.is_none() && !library.can_see(class) => {
                "a test cannot name its class, so it runs through its callers"
            }
            None if call.is_none() => "it is private, so it runs through its callers",
            None if method.member.name.as_ref() == "finalize" => "it is the garbage collector's to call",
            None => "",
        };
        let call = call.filter(|_| refusal.is_empty()).ok_or(refusal)?;
        for input in &call.inputs {
            let ty = simple_name(&input.ty);
            if !library.can_name(&erasure(&input.ty)) {
                return Err(format!("a test cannot name {ty}, the type of `{}`", input.name));
            } else if !self.makers.can_give(input) {
                return Err(match input.taker {
                    Taker::Receiver(_) if class.is_abstract() => format!("no subclass of {ty} can be made"),
                    Taker::Receiver(_) | Taker::Outer => {
                        format!("there is no way to make an instance of {ty}")
                    }
                    _ => format!("there is no way to make the {ty} for `{}`", input.name),
                });
            }
        }
        Ok(call.clone())
    }
}

/// That of its name. A class file knows only the lines of statements, and for a constructor also those of the fields.
fn line_of(method: &Method, definitions: &[(&str, u32)]) -> u32 {
    let Some(code) = &method.code else { return 0 };
    let name = match method.member.is_constructor() {
        true => method.class.name.rsplit(['/', '$']).next().unwrap_or_default(),
        false => &method.member.name,
    };
    let start = code.lines.first().copied().unwrap_or(0);
    let before = &definitions[..definitions.partition_point(|(_, line)| *line <= start)];
    before.iter().rfind(|(known, _)| *known == name).map_or(code.first_line(), |(_, line)| *line)
}

/// `Class.method`, or `Class.new` for a constructor. The types of the parameters tell overloads apart.
fn name_of(method: &Method) -> String {
    let namesakes =
        method.class.methods.iter().filter(|it| it.member.name == method.member.name && !it.is_synthetic());
    let (class, name, _) = method.member.key();
    let name = if method.member.is_constructor() { "new" } else { name };
    let parameters = if namesakes.count() > 1 { parameters_of(method) } else { String::new() };
    format!("{}.{name}{parameters}", simple_name(&JavaType::class(class)))
}

fn parameters_of(method: &Method) -> String {
    let parameters = Signature::parse(&method.member.descriptor).map(|it| it.parameters).unwrap_or_default();
    format!("({})", parameters.iter().map(simple_name).collect::<Vec<_>>().join(","))
}

/// A selection is a run of the parts of a name, perhaps with the types of the parameters.
fn is_selected(selection: &str, name: &str, method: &Method) -> bool {
    let selection = selection.replace(' ', "").replace('$', ".");
    let (path, parameters) = selection.split_at(selection.find('(').unwrap_or(selection.len()));
    let name = format!(".{}.", name.split('(').next().unwrap_or(name));
    name.contains(&format!(".{path}.")) && (parameters.is_empty() || parameters == parameters_of(method))
}
