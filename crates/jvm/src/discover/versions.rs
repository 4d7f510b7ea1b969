//! What a program needs to be compared with another version of itself.

use pathcomb_jvm_class::JavaType;
use pathcomb_jvm_class::probe::Outline;
use pathcomb_jvm_script::{Bindings, ParameterBinding, Role, TypeBinding};
use pathcomb_model::{CallableId, Program, Translation};

use super::Discovery;
use super::catalogue::Catalogue;
use super::digest::Digests;
use super::generics::simple_name;
use super::invocation::Taker;
use super::library::{Library, Method};

/// Without packages, and with its arguments.
pub fn spelling(ty: &JavaType) -> String {
    match ty {
        JavaType::Class(_, arguments) if !arguments.is_empty() => {
            format!("{}<{}>", simple_name(ty), list(arguments))
        }
        JavaType::Array(component) => spelling(component) + "[]",
        _ => simple_name(ty),
    }
}

pub fn list<'t>(types: impl IntoIterator<Item = &'t JavaType>) -> String {
    types.into_iter().map(spelling).collect::<Vec<_>>().join(",")
}

impl Catalogue<'_> {
    /// Lists each target among the methods of its receiver, so that it is run to reveal what another has left there.
    pub(super) fn add_observers(&mut self) {
        for callable in Vec::from_iter(self.tables.program.targets.iter().map(|target| target.callable)) {
            if let Some(Taker::Receiver(ty)) =
                self.invocations[callable.index()].inputs.first().map(|it| &it.taker)
            {
                let id = self.tables.object(ty);
                let methods = &mut self.tables.program.types[id.index()].methods;
                methods.extend((!methods.contains(&callable)).then_some(callable));
            }
        }
    }
}

/// Gives the routines their digests, and all else names that another version has too.
pub(super) fn prepare(program: &mut Program, bindings: &Bindings, outline: &Outline, library: &Library) {
    let digests = Digests::new(library);
    for method in library.own.iter().flat_map(Method::all_of) {
        if let Some(id) = outline.routine(&method.member) {
            let routine = &mut program.routines[id.index()];
            routine.digest = Some(digests.of(&method));
            // The digest holds the name too, but for the compiler's numbers.
            let name = routine.name.split('$').next().unwrap_or_default();
            let parts = name.split('.').map(|it| it.trim_start_matches(|it: char| it.is_ascii_digit()));
            routine.name = parts.collect::<Vec<_>>().join(".");
        }
    }
    for (ty, binding) in program.types.iter_mut().zip(&bindings.types) {
        ty.symbol.expression += &match binding {
            TypeBinding::Plain(JavaType::Class(_, arguments)) => format!("<{}>", list(arguments)),
            // Its answers go by position.
            TypeBinding::StandIn { interface: JavaType::Class(_, arguments), answers } => {
                let answers = answers.iter().map(|it| format!(" {} {}", it.method.name, spelling(&it.ty)));
                format!("<{}>{}", list(arguments), String::from_iter(answers))
            }
            TypeBinding::Array(element) | TypeBinding::Collection { element, .. } => {
                format!("<{}>", spelling(element))
            }
            TypeBinding::Map { key, value, .. } => format!("<{}>", list([key, value])),
            _ => continue,
        };
    }
    // Two files of different names hold classes of different names.
    let Some(own) = library.own.first().map(|class| simple_name(&JavaType::class(&class.name))) else {
        return;
    };
    let types = program.types.iter_mut().map(|ty| &mut ty.symbol.expression);
    let constants = program.constants.iter_mut().map(|constant| &mut constant.symbol.expression);
    let callables = program.callables.iter_mut().flat_map(|it| [&mut it.symbol.expression, &mut it.overload]);
    for name in
        types.chain(constants).chain(callables).chain(program.routines.iter_mut().map(|it| &mut it.name))
    {
        *name = without(name, &own);
    }
}

impl Discovery {
    /// A case gives values to fields and to a builder's setters by position. So each maker keeps only those that it has in
    /// both versions, and in the same order.
    pub(crate) fn align_with(&mut self, old: &mut Discovery) {
        let namesakes = Translation::namesakes(&self.program, &old.program);
        // One maker may have several namesakes, so what it loses to one is lost to the others too.
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (&own, &former) in &namesakes {
                has_changed |= self.keep_settings(own, &old.settings(former));
                has_changed |= old.keep_settings(former, &self.settings(own));
            }
        }
    }

    /// For each parameter, the name and the type of the field or setter that takes it, if one does.
    fn settings(&self, id: CallableId) -> Vec<Option<String>> {
        let own = self.outline.classes.first().map(|class| simple_name(&JavaType::class(&class.name)));
        let setting = |parameter: &ParameterBinding| {
            let Role::Applied(operation) = &parameter.role else { return None };
            let ty = without(&spelling(&parameter.ty), own.as_deref().unwrap_or_default());
            Some(format!("{} {:?} {ty}", operation.member.name, operation.action))
        };
        self.bindings.callables[id.index()].parameters.iter().map(setting).collect()
    }

    /// Says whether that has changed anything.
    fn keep_settings(&mut self, id: CallableId, shared: &[Option<String>]) -> bool {
        let own = self.settings(id);
        let parameters = &mut self.program.callables[id.index()].parameters;
        let bindings = &mut self.bindings.callables[id.index()].parameters;
        let is_kept = |&at: &usize| own[at].is_none() || shared.contains(&own[at]);
        let mut order: Vec<usize> = (0..own.len()).filter(is_kept).collect();
        order.sort_by_key(|&at| (bindings[at].role != Role::Operand, own[at].is_none(), &own[at]));
        *parameters = order.iter().map(|&at| parameters[at].clone()).collect();
        *bindings = order.iter().map(|&at| bindings[at].clone()).collect();
        !order.into_iter().eq(0..own.len())
    }
}

fn without(text: &str, word: &str) -> String {
    let is_between = |unit: char| !unit.is_alphanumeric() && unit != '_';
    let words = text.split_inclusive(is_between);
    words.map(|it| if it.trim_end_matches(is_between) == word { &it[word.len()..] } else { it }).collect()
}
