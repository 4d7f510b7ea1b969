//! The classes that the user's configuration gives to parameters.

use pathcomb_jvm_class::JavaType;
use pathcomb_rules::suggestion;

use super::catalogue::Catalogue;
use super::generics::{erasure, simple_name};
use super::invocation::{Input, Taker};
use super::lookup::{boxed, dotted, ends_in};

#[derive(Clone, Debug)]
pub struct TypeHint {
    /// The last parts of a method's full name, or `*`. A constructor is `new`, or has the name of its class.
    pub function: String,
    pub parameter: String,
    /// One or more types, with `|` between.
    pub ty: String,
}

impl Catalogue<'_> {
    /// The types that the most specific hint gives to an input. A wrong hint is noted, and gives none.
    pub(super) fn hinted(&mut self, input: &Input) -> Option<Vec<JavaType>> {
        let (library, Taker::Operand(method, _)) = (self.library, &input.taker) else { return None };
        let (class, constructs) = (dotted(&method.class.name), method.member.is_constructor());
        let name = format!("{class}.{}", if constructs { "new" } else { &method.member.name });
        let applies = |hint: &&TypeHint| {
            let is_named = ends_in(&name, &hint.function) || constructs && ends_in(&class, &hint.function);
            hint.parameter == input.name
                && (is_named || hint.function == "*" && library.is_own(&method.class.name))
        };
        let hints = self.makers.conventions.type_hints.iter().filter(applies);
        let hint = hints.max_by_key(|hint| (hint.function != "*", hint.function.len()))?;
        let resolve = |text: &str| {
            let ty = boxed(library.type_named(text).map_err(|name| {
                let known: Vec<_> =
                    library.known_classes().iter().map(|it| simple_name(&JavaType::class(it))).collect();
                Some(format!("there is no class `{name}`{}", suggestion(name, &known)))
            })?);
            let (own, declared) = (simple_name(&ty), simple_name(&input.ty));
            if !library.is_erased_subtype(&ty, &boxed(input.ty.clone())) {
                // A hint for all functions is not meant for each parameter that has its name.
                Err((hint.function != "*").then(|| format!("{own} is no subtype of {declared}")))
            } else if !library.can_name(&erasure(&ty)) || !self.makers.has_value(&ty) {
                Err(Some(format!("a test has no way to make an instance of {own}")))
            } else {
                Ok(ty)
            }
        };
        match hint.ty.split('|').map(resolve).collect() {
            Ok(types) => Some(types).filter(|_| input.ty.unboxed().is_none()),
            Err(cause) => {
                let refusal =
                    |cause| format!("the type hint for `{}` of {name} is wrong: {cause}", input.name);
                self.wrong_hint = self.wrong_hint.take().or(cause.map(refusal));
                None
            }
        }
    }
}
