//! What the types, callables and constants of a program are in Java.

use std::sync::Arc;

use pathcomb_jvm_class::{JavaType, Member, Primitive};
use pathcomb_model::TypeId;
use pathcomb_term::Domain;

/// Each table runs parallel to the program's table of the same name.
///
/// A number or a truth value takes its type from its place: a parameter, an element, a key or an answer. Where that is
/// neither a primitive type nor a box, it is an `Integer`, a `Double` or a `Boolean`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bindings {
    pub types: Vec<TypeBinding>,
    pub callables: Vec<CallableBinding>,
    pub constants: Vec<ConstantBinding>,
}

impl Bindings {
    /// The first type whose instances have exactly this class.
    pub fn type_of_class(&self, class: &str) -> Option<TypeId> {
        let has_class = |binding: &TypeBinding| match binding {
            TypeBinding::Plain(ty) => ty.class_name() == Some(class),
            TypeBinding::Text(conversions) => conversions.is_empty() && class == "java/lang/String",
            _ => false,
        };
        self.types.iter().position(has_class).map(TypeId::at)
    }

    pub fn null_type(&self) -> Option<TypeId> {
        self.types.iter().position(|binding| *binding == TypeBinding::Null).map(TypeId::at)
    }
}

/// The domain of the `Shape::Word` for a type. A `boolean` may be such a word too. Floats have none.
pub fn domain_of(primitive: Primitive) -> Option<Domain> {
    match primitive {
        Primitive::Boolean => Some(Domain::Bit),
        Primitive::Byte => Some(Domain::Signed8),
        Primitive::Char => Some(Domain::CodeUnit),
        Primitive::Short => Some(Domain::Signed16),
        Primitive::Int => Some(Domain::Signed32),
        Primitive::Long => Some(Domain::Signed64),
        Primitive::Float | Primitive::Double => None,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeBinding {
    Null,
    /// Its values are numbers, constants or what makers give.
    Plain(JavaType),
    /// `Value::Text`: a string, passed through each of these in turn as their one argument or their receiver.
    Text(Vec<Operation>),
    /// `Value::Collection`: an array with this component type.
    Array(JavaType),
    /// `Value::Collection`: a new instance of the class, to which each item is added.
    Collection {
        class: Arc<str>,
        element: JavaType,
    },
    /// `Value::Map`: a new instance of the class, into which each entry is put.
    Map {
        class: Arc<str>,
        key: JavaType,
        value: JavaType,
    },
    /// `Value::Record`: it implements the interface, and has a field for each answer, in order. Other abstract methods
    /// give zero, false or null.
    StandIn {
        interface: JavaType,
        answers: Vec<Answer>,
    },
}

/// A method of a stand-in, which always returns the same value.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub method: Member,
    pub ty: JavaType,
}

/// One use of a member. A receiver is the first operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operation {
    pub action: Action,
    /// Its class may be a subclass of the one that declares it.
    pub member: Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Construct,
    CallStatic,
    Call,
    GetStatic,
    Get,
    PutStatic,
    Put,
}

impl Operation {
    pub fn new(action: Action, class: &str, name: &str, descriptor: &str) -> Operation {
        Operation { action, member: Member::new(class, name, descriptor) }
    }

    /// The erased type of what it gives.
    pub fn result(&self) -> Option<JavaType> {
        let descriptor = &*self.member.descriptor;
        match self.action {
            Action::Construct => Some(JavaType::class(&self.member.class)),
            Action::CallStatic | Action::Call => JavaType::parse(descriptor.rsplit_once(')')?.1).ok(),
            Action::GetStatic | Action::Get => JavaType::parse(descriptor).ok(),
            Action::PutStatic | Action::Put => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallableBinding {
    pub operation: Operation,
    /// One for each of the callable's parameters, a receiver first.
    pub parameters: Vec<ParameterBinding>,
    /// Called last, with what was made as its one operand: a builder's `build`, or a user's initialiser. Its result, if
    /// it has one, is the callable's.
    pub finish: Option<Operation>,
    /// The type of the callable's result, with type arguments where they are known.
    pub result: Option<JavaType>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParameterBinding {
    /// With type variables replaced by the types that were chosen for them.
    pub ty: JavaType,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Operand,
    /// Given to what the operation made, by a `Put` or a `Call`, unless it is omitted. A setter that returns its own
    /// class is fluent: what follows uses its result.
    Applied(Operation),
    /// An array of a primitive type or of strings, from which `Symbolic.any…` and `Verifier.nondet…` take their values.
    Stream,
    /// A string that `System.in` gives in UTF-8.
    StandardInput,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstantBinding {
    Null,
    /// A static field, such as a member of an enum.
    Field(Member),
    /// Such as `String.class`.
    Class(JavaType),
}
