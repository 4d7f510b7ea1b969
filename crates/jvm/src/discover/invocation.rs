//! A use of a constructor, a method or a constant, with plain types for its variables.

use pathcomb_jvm_class::{Definition, JavaType, Member, Signature};
use pathcomb_jvm_script::{Action, Operation, Role};

use super::class::Class;
use super::generics::{Generic, Scope, erasure};
use super::instantiate::{declared, instance};
use super::library::{Library, Method};

#[derive(Clone, Debug)]
pub struct Invocation {
    pub operation: Operation,
    /// None for a constant.
    pub method: Option<Method>,
    pub inputs: Vec<Input>,
    pub finish: Option<Operation>,
    /// The type of the result among the program's.
    pub gives: Option<JavaType>,
    /// The type that a test declares the result with. It is raw where the method's own has wildcards.
    pub declared: Option<JavaType>,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    pub ty: JavaType,
    pub role: Role,
    pub taker: Taker,
    pub is_optional: bool,
    /// The field that keeps it, if a test may assign that.
    pub stored_as: Option<String>,
    /// Whether it is another node like the one being made.
    pub is_link: bool,
}

/// The code that shows what an input may be.
#[derive(Clone, Debug)]
pub enum Taker {
    /// It is never null, and has exactly the type given here.
    Receiver(JavaType),
    /// The outer instance of an inner class.
    Outer,
    Operand(Method, usize),
    Field(Member),
}

impl Input {
    pub fn new(name: &str, ty: JavaType, role: Role, taker: Taker) -> Input {
        Input { name: name.to_owned(), ty, role, taker, is_optional: false, stored_as: None, is_link: false }
    }
}

impl Invocation {
    /// `scope` must have the variables of the method and of its class. The receiver may be of a subclass.
    pub fn of(library: &Library, method: &Method, scope: &Scope, receiver: &JavaType) -> Option<Invocation> {
        let (class, member) = (&method.class, &method.member);
        let (signature, erased) = (class.signature_of(method)?, Signature::parse(&member.descriptor).ok()?);
        // A variable of an enclosing method is in no scope.
        let resolve = |generic: &Generic, erased: &JavaType| {
            Some(generic.resolve(scope))
                .filter(|it| library.is_erased_subtype(it, erased))
                .unwrap_or(erased.clone())
        };
        let (mut inputs, mut member) = (Vec::new(), member.clone());
        let action = match method.is_static() {
            true => Action::CallStatic,
            false if member.is_constructor() => Action::Construct,
            false => {
                member.class = receiver.class_name()?.into();
                inputs.push(Input::new(
                    "this",
                    receiver.clone(),
                    Role::Operand,
                    Taker::Receiver(receiver.clone()),
                ));
                Action::Call
            }
        };
        let types =
            signature.parameters.iter().zip(&erased.parameters).map(|(it, erased)| resolve(it, erased));
        for (index, (ty, name)) in types.zip(class.parameter_names(method)).enumerate() {
            let is_outer = index == 0 && action == Action::Construct && class.is_inner();
            let operand = Taker::Operand(method.clone(), index + usize::from(!method.is_static()));
            inputs.push(Input::new(&name, ty, Role::Operand, if is_outer { Taker::Outer } else { operand }));
        }
        let (gives, declared) = match signature.result.as_ref().zip(erased.result.as_ref()) {
            Some((generic, erased)) => {
                let gives = resolve(generic, erased);
                (Some(gives.clone()), Some(declaration(library, generic, gives)))
            }
            None if action == Action::Construct => {
                (Some(instance(class, scope)), Some(instance(class, scope)))
            }
            None => (None, None),
        };
        let operation = Operation { action, member };
        Some(Invocation { operation, method: Some(method.clone()), inputs, finish: None, gives, declared })
    }

    /// With plain types for the method's own variables.
    pub fn plain(
        library: &Library,
        method: &Method,
        scope: &Scope,
        receiver: &JavaType,
    ) -> Option<Invocation> {
        let scope = library.with_plain(&method.class.signature_of(method)?.variables, scope.clone());
        Invocation::of(library, method, &scope, receiver)
    }

    /// With such types for all variables that the result is a `wanted`.
    pub fn giving(library: &Library, method: &Method, wanted: &JavaType) -> Option<Invocation> {
        let class = &method.class;
        let mut signature = class.signature_of(method)?;
        let mut variables = if method.is_static() { Vec::new() } else { class.signature.variables.clone() };
        variables.append(&mut signature.variables);
        let given = if method.member.is_constructor() { declared(class) } else { signature.result? };
        let scope = library.fit(&variables, &given, wanted, library.outer_scope(class))?;
        Invocation::of(library, method, &scope, &instance(class, &scope))
    }

    /// The read of a static field, if that is a `wanted`.
    pub fn constant(
        library: &Library,
        class: &Class,
        field: &Definition,
        wanted: &JavaType,
    ) -> Option<Invocation> {
        let generic = class.type_of(field)?;
        let gives = generic.resolve(&library.fit(&[], &generic, wanted, Scope::new())?);
        Some(Invocation {
            operation: Operation { action: Action::GetStatic, member: field.member.clone() },
            method: None,
            inputs: Vec::new(),
            finish: None,
            declared: Some(declaration(library, &generic, gives.clone())),
            gives: Some(gives),
        })
    }

    pub fn is_builder(&self) -> bool {
        self.finish.as_ref().is_some_and(|finish| finish.result().is_some())
    }

    /// Whether a test can write all that it takes.
    pub fn is_writable(&self, library: &Library) -> bool {
        self.inputs.iter().all(|input| library.can_name(&erasure(&input.ty)))
    }
}

fn declaration(library: &Library, generic: &Generic, resolved: JavaType) -> JavaType {
    let has_wildcard = generic.has_part(&|part| matches!(part, Generic::Wildcard(_)));
    if has_wildcard || !library.can_name(&resolved) { erasure(&resolved) } else { resolved }
}
