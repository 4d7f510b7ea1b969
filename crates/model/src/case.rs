//! The inputs of one run.

use std::sync::Arc;

use num_bigint::BigInt;
use serde::{Deserialize, Serialize};

use crate::{CallId, CallableId, ConstantId, Path, TypeId};

/// A short sequence of calls. The last is the one under test, and the others prepare its arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    pub callee: CallableId,
    /// One for each of the callee's parameters, a method's receiver first. Each is built just before the call.
    pub arguments: Vec<Value>,
}

/// An input. It can be built without its [`Shape`](crate::Shape).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    /// An optional parameter is left out.
    Omitted,
    Constant(ConstantId),
    Bool(bool),
    Int(BigInt),
    /// The bits of a double.
    Float(u64),
    /// Code points, surrogates included.
    Text(TypeId, Vec<u32>),
    Bytes(TypeId, Vec<u8>),
    /// A sequence or a set of any length.
    Collection(TypeId, Vec<Value>),
    Map(TypeId, Vec<(Value, Value)>),
    /// A fixed number of fields. By the type's family: a tuple or sequence (no names), a map with these text keys,
    /// a namespace with these attributes, or a function that takes anything and returns its one field.
    Record {
        ty: TypeId,
        names: Arc<[String]>,
        fields: Vec<Value>,
    },
    /// What a constructor or factory returns for these arguments, one for each of its parameters.
    Object(CallableId, Vec<Value>),
    /// One alternative of a choice. To a front end it is just the value inside.
    Choice(u32, Box<Value>),
    /// The very object at a path: an earlier call's result, or a value built before this one. As the argument for a
    /// parameter with [`stored_as`](crate::Parameter::stored_as) it may also be an object that encloses it: that
    /// argument is then null, and the attribute is assigned once the enclosing object exists.
    Alias(Path),
    /// Stands in for a value of unknown type, and reports what is done to it. The seed decides its answers.
    Scout(u32),
}

impl Value {
    pub fn int(value: impl Into<BigInt>) -> Value {
        Value::Int(value.into())
    }

    pub fn float(value: f64) -> Value {
        Value::Float(value.to_bits())
    }

    /// The value inside any choices around it.
    pub fn chosen(&self) -> &Value {
        match self {
            Value::Choice(_, inner) => inner.chosen(),
            _ => self,
        }
    }

    /// The length of a text, a byte string, a collection or a map.
    pub fn length(&self) -> Option<usize> {
        match self {
            Value::Text(_, units) => Some(units.len()),
            Value::Bytes(_, bytes) => Some(bytes.len()),
            Value::Collection(_, items) => Some(items.len()),
            Value::Map(_, entries) => Some(entries.len()),
            _ => None,
        }
    }

    /// The values directly inside this one at `path`, with their paths, in the order of building.
    pub fn children(&self, path: Path) -> Vec<(Path, &Value)> {
        (0..).map_while(|index| self.child(path, index)).collect()
    }

    /// One of its [`children`](Value::children).
    pub fn child(&self, path: Path, index: usize) -> Option<(Path, &Value)> {
        match self {
            Value::Collection(_, items) | Value::Record { fields: items, .. } | Value::Object(_, items) => {
                items.get(index).map(|item| (path.item(index), item))
            }
            Value::Map(_, entries) => {
                let (key, value) = entries.get(index / 2)?;
                Some(if index.is_multiple_of(2) {
                    (path.key(index / 2), key)
                } else {
                    (path.item(index / 2), value)
                })
            }
            Value::Choice(taken, inner) if index == 0 => Some((path.alternative(*taken), inner)),
            _ => None,
        }
    }

    /// Visits this value and all inside it, outer ones first.
    pub fn visit<'v>(&'v self, path: Path, visitor: &mut impl FnMut(Path, &'v Value)) {
        visitor(path, self);
        for (path, child) in (0..).map_while(|index| self.child(path, index)) {
            child.visit(path, visitor);
        }
    }
}

impl Case {
    /// About how many bytes it takes.
    pub fn footprint(&self) -> usize {
        let mut bytes = size_of::<Case>() + size_of_val(&self.calls[..]);
        self.visit(|_, value| {
            bytes += size_of::<Value>()
                + match value {
                    Value::Text(_, units) => size_of_val(&units[..]),
                    Value::Bytes(_, bytes) => bytes.len(),
                    _ => 0,
                };
        });
        bytes
    }

    /// Visits every value of every call, in the order of building but outer ones first.
    pub fn visit<'v>(&'v self, mut visitor: impl FnMut(Path, &'v Value)) {
        for call in &self.calls {
            for (index, argument) in call.arguments.iter().enumerate() {
                argument.visit(Path::argument(call.id, index), &mut visitor);
            }
        }
    }
}
