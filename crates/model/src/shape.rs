//! Which values fit a parameter.

use std::collections::BTreeSet;
use std::sync::Arc;

use pathcomb_term::Domain;
use serde::{Deserialize, Serialize};

use crate::{CallableId, ConstantId, ShapeId, SlotId, Symbol, TypeId};

/// A set of [`Value`](crate::Value)s. Shapes may refer to each other in cycles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// Null, a literal, an enum member, a class or a ready-made function.
    Constant(ConstantId),
    Bool,
    Int,
    /// An integer from the first to the second, both included.
    Range(i64, i64),
    /// An integer of a machine's type. Its variable is [`Path::word`](crate::Path::word).
    Word(Domain),
    Float,
    Text(TypeId),
    Bytes(TypeId),
    Collection {
        ty: TypeId,
        element: ShapeId,
    },
    Map {
        ty: TypeId,
        key: ShapeId,
        value: ShapeId,
    },
    /// See [`Value::Record`](crate::Value::Record).
    Record {
        ty: TypeId,
        names: Arc<[String]>,
        fields: Vec<ShapeId>,
    },
    /// Anything that the makers of this type, or of its subtypes, give. The value is a
    /// [`Value::Object`](crate::Value::Object) inside a choice of the maker, or an alias.
    Object(TypeId),
    /// At least one alternative, the simplest first.
    Choice(Vec<ShapeId>),
    /// The engine searches for the type.
    Unknown(SlotId),
}

/// A type of the language, of a library or of the project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Type {
    pub symbol: Symbol,
    pub family: Family,
    pub origin: Origin,
    /// The attributes, methods and operators of its instances, named as in [`Usage`](crate::Usage).
    pub members: BTreeSet<String>,
    /// Direct and indirect ones, as far as they are in the table.
    pub supertypes: Vec<TypeId>,
    /// Its constructor, then its factories. Empty for an abstract type and for every family but `Object`.
    pub makers: Vec<CallableId>,
    /// The public methods of its instances, inherited ones included.
    pub methods: Vec<CallableId>,
    /// Takes an instance and says whether it is valid. The front end rejects runs that prepare an invalid one.
    pub invariant: Option<CallableId>,
}

/// How the values of a type are made. Within a family, the table lists the most common type first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Family {
    Null,
    Bool,
    Int,
    Float,
    /// A string, or something made from one, such as a text stream.
    Text,
    Bytes,
    /// Made from items in order: a list, a queue, an iterator.
    Sequence,
    /// A sequence whose fields are often fixed in number.
    Tuple,
    Set,
    Map,
    /// A stand-in that has whichever attributes it is given.
    Namespace,
    Function,
    /// Its values are the constants of this type.
    Enumeration,
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// Needs no import.
    Builtin,
    Library,
    Project,
}
