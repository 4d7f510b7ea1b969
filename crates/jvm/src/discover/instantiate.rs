//! Chooses plain types for type variables.

use std::sync::Arc;

use pathcomb_jvm_class::JavaType;

use super::class::Class;
use super::generics::{Generic, OBJECT, STRING, Scope, Variable, erasure};
use super::library::{Library, Method};

/// A variable becomes the first of these that fits its bounds.
const PLAIN_TYPES: [&str; 4] =
    ["java/lang/Integer", STRING, "java/time/DayOfWeek", "java/lang/RuntimeException"];

/// What has been chosen so far for each of some variables.
type Choices = Vec<(JavaType, Option<JavaType>)>;

impl Library {
    /// The class with a plain type for each variable.
    pub fn plain_instance(&self, class: &Class) -> JavaType {
        instance(class, &self.with_plain(&class.signature.variables, self.outer_scope(class)))
    }

    /// What the variables of a class stand for in one of its types. In a raw type they get plain types.
    pub fn scope(&self, class: &Class, ty: &JavaType) -> Scope {
        let (variables, mut scope) = (&class.signature.variables, self.outer_scope(class));
        match ty {
            JavaType::Class(_, arguments) if arguments.len() == variables.len() => {
                scope.extend(variables.iter().map(|it| it.name.clone()).zip(arguments.iter().cloned()));
                scope
            }
            _ => self.with_plain(variables, scope),
        }
    }

    pub fn outer_scope(&self, class: &Class) -> Scope {
        let outer = class.outer.as_ref().filter(|_| class.is_inner()).and_then(|outer| self.class(outer));
        outer.map_or_else(Scope::new, |it| self.with_plain(&it.signature.variables, self.outer_scope(&it)))
    }

    pub fn with_plain(&self, variables: &[Variable], scope: Scope) -> Scope {
        self.completed(variables, vec![None; variables.len()], scope)
    }

    /// A bound may name a variable that is declared after it, so those with simple bounds go first.
    fn completed(&self, variables: &[Variable], chosen: Vec<Option<JavaType>>, mut scope: Scope) -> Scope {
        let mut all: Vec<_> = variables.iter().zip(chosen).collect();
        let is_variable = |part: &Generic| matches!(part, Generic::Variable(_));
        all.sort_by_key(|(it, chosen)| {
            (chosen.is_none(), it.bounds.iter().any(|it| it.has_part(&is_variable)))
        });
        for (variable, chosen) in all {
            let ty = chosen.unwrap_or_else(|| self.plain(variable, &scope));
            scope.push((variable.name.clone(), ty));
        }
        scope
    }

    fn plain(&self, variable: &Variable, scope: &Scope) -> JavaType {
        let fits = |name: &str| self.is_within(&JavaType::class(name), variable, scope);
        if let Some(plain) = PLAIN_TYPES.into_iter().find(|name| fits(name)) {
            return JavaType::class(plain);
        }
        let Some(first) = variable.bounds.first() else { return JavaType::class(OBJECT) };
        let is_itself = |part: &Generic| *part == Generic::Variable(variable.name.clone());
        if variable.bounds.len() == 1 && !first.has_part(&is_itself) {
            return first.resolve(scope);
        }
        let bound = erasure(&first.resolve(scope));
        let subclasses = self.class_of(&bound).map(|class| self.subclasses(&class)).unwrap_or_default();
        let is_plain = |class: &Class| !class.is_abstract() && class.signature.variables.is_empty();
        let found = subclasses.iter().find(|class| is_plain(class) && fits(&class.name));
        found.map_or(bound, |class| JavaType::class(&class.name))
    }

    /// The arguments of the bounds are not compared.
    fn is_within(&self, ty: &JavaType, variable: &Variable, scope: &Scope) -> bool {
        variable.bounds.iter().all(|bound| self.is_erased_subtype(ty, &bound.resolve(scope)))
    }

    pub fn is_erased_subtype(&self, ty: &JavaType, of: &JavaType) -> bool {
        match (ty, of) {
            (JavaType::Class(name, _), JavaType::Class(of, _)) => self.is_subclass(name, of),
            (JavaType::Array(component), JavaType::Array(of)) => self.is_erased_subtype(component, of),
            (JavaType::Array(_), _) => of.class_name() == Some(OBJECT),
            _ => ty == of,
        }
    }

    /// The type and its supertypes with their arguments, in the order of [`Library::lineage`].
    pub fn ancestors(&self, ty: &JavaType) -> Vec<JavaType> {
        let (mut found, mut next) = (vec![ty.clone()], 0);
        while let Some(known) = found.get(next).cloned() {
            next += 1;
            let Some(class) = self.class_of(&known) else { continue };
            let is_raw = known == erasure(&known) && !class.signature.variables.is_empty();
            let scope = if is_raw { Scope::new() } else { self.scope(&class, &known) };
            for parent in class.signature.supertypes.iter().map(|it| it.resolve(&scope)) {
                if !found.iter().any(|it| it.class_name() == parent.class_name()) {
                    found.push(if is_raw { erasure(&parent) } else { parent });
                }
            }
        }
        let lineage = self.lineage(ty.class_name().unwrap_or(OBJECT));
        found.sort_by_key(|ty| lineage.iter().position(|class| ty.class_name() == Some(&class.name)));
        found
    }

    /// The instance methods that a test can call on the type, each with the scope of its class.
    pub fn methods(&self, ty: &JavaType) -> Vec<(Method, Scope)> {
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        for ancestor in self.ancestors(ty).iter().filter(|it| it.class_name() != Some(OBJECT)) {
            let Some(class) = self.class_of(ancestor) else { continue };
            let scope = self.scope(&class, ancestor);
            for method in Method::all_of(&class) {
                if method.is_static() || method.member.is_constructor() || !self.can_use(&class, &method) {
                    continue;
                }
                let parameters = class.signature_of(&method).unwrap_or_default().parameters;
                let erased: Vec<_> = parameters.iter().map(|it| erasure(&it.resolve(&scope))).collect();
                let key = (method.member.name.clone(), erased);
                if !seen.contains(&key) {
                    seen.push(key);
                    found.push((method, scope.clone()));
                }
            }
        }
        found
    }

    /// Adds to a scope such types for the variables that `given` becomes a subtype of `wanted`.
    pub fn fit(
        &self,
        variables: &[Variable],
        given: &Generic,
        wanted: &JavaType,
        scope: Scope,
    ) -> Option<Scope> {
        // No class has a name with a semicolon.
        let unknown = |variable: &Variable| JavaType::class(&format!(";{}", variable.name));
        let mut open = scope.clone();
        open.extend(variables.iter().map(|it| (it.name.clone(), unknown(it))));
        let mut choices: Choices = variables.iter().map(|it| (unknown(it), None)).collect();
        let ancestors = self.ancestors(&given.resolve(&open));
        let pattern = ancestors.iter().find(|it| it.class_name() == wanted.class_name())?;
        unify(pattern, wanted, &mut choices).then_some(())?;
        let chosen: Vec<_> = choices.into_iter().map(|(_, chosen)| chosen).collect();
        let scope = self.completed(variables, chosen.clone(), scope);
        let is_bounded = |(variable, chosen): (&Variable, &Option<JavaType>)| {
            chosen.as_ref().is_none_or(|ty| self.is_within(ty, variable, &scope))
        };
        variables.iter().zip(&chosen).all(is_bounded).then_some(scope)
    }

    /// The type of a class that is a subtype of `wanted`, if it has one.
    pub fn as_subtype(&self, class: &Class, wanted: &JavaType) -> Option<JavaType> {
        let scope =
            self.fit(&class.signature.variables, &declared(class), wanted, self.outer_scope(class))?;
        Some(instance(class, &scope))
    }
}

/// The class with its own variables as arguments.
pub fn declared(class: &Class) -> Generic {
    let variables = class.signature.variables.iter().map(|it| Generic::Variable(Arc::clone(&it.name)));
    Generic::Class(class.name.clone(), variables.collect())
}

pub fn instance(class: &Class, scope: &Scope) -> JavaType {
    declared(class).resolve(scope)
}

/// A raw type matches any arguments.
fn unify(pattern: &JavaType, wanted: &JavaType, choices: &mut Choices) -> bool {
    if let Some((_, chosen)) = choices.iter_mut().find(|(unknown, _)| unknown == pattern) {
        return chosen.get_or_insert_with(|| wanted.clone()) == wanted;
    }
    match (pattern, wanted) {
        (JavaType::Class(name, patterns), JavaType::Class(other, arguments)) => {
            name == other && patterns.iter().zip(arguments).all(|(it, wanted)| unify(it, wanted, choices))
        }
        (JavaType::Array(pattern), JavaType::Array(wanted)) => unify(pattern, wanted, choices),
        _ => pattern == wanted,
    }
}
