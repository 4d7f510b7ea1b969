//! The objects of a run.

use std::any::Any;
use std::rc::Rc;
use std::sync::Arc;

use num_bigint::BigInt;
use pathcomb_jvm_class::Member;
use pathcomb_model::Path;

use crate::arrays::Array;
use crate::{Concrete, Machine, ObjectId, Shadow, Value};

/// What an object really holds, as the runtime's `Contents` reads it.
///
/// That of an immutable object or a primitive array is known from its first appearance. That of any other is known once it
/// has been an argument or the result of a call of the JDK, and is brought up to date around each such call.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Contents {
    /// It is of another kind, or too large.
    #[default]
    Unknown,
    /// A `String`, a builder, or a writer that collects a text.
    Text(Rc<[u16]>),
    Boxed(Concrete),
    Integer(Rc<BigInt>),
    /// An array, or one of the JDK's collections in the order of iteration.
    Items(Rc<Vec<Concrete>>),
    /// The first elements of a primitive array that is too large to read.
    Head(Rc<Vec<Concrete>>),
    /// One of the JDK's maps, in the order of iteration.
    Entries(Rc<Vec<(Concrete, Concrete)>>),
    /// An enum's name and ordinal, a `Pattern`'s source and flags, a `Map.Entry`'s key and value, an `Optional`'s value
    /// or null, what an atomic holds, or the name of a `Class`, a `Charset` or a `Locale`. An enum's `Class` then lists its constants.
    Parts(Rc<Vec<Concrete>>),
}

#[derive(Default)]
pub(crate) struct Object {
    pub class: Arc<str>,
    pub contents: Contents,
    pub size: Option<usize>,
    /// That of an immutable object which was made for a symbolic value alone. It survives code that is not followed.
    pub shadow: Shadow,
    /// What followed code has assigned.
    pub fields: Vec<(Arc<str>, Value)>,
    /// The fields that keep inputs and have yet to be read.
    pub unread: Vec<(Arc<str>, Path)>,
    pub array: Option<Box<Array>>,
    pub state: Option<Box<dyn Any>>,
    /// The method that a method reference stands for, if it has captured nothing and is no constructor.
    pub referred: Option<Member>,
}

impl Machine {
    pub(crate) fn allocate(&mut self, class: Arc<str>) -> ObjectId {
        self.objects.push(Object { class, ..Object::default() });
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    pub(crate) fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.0 as usize]
    }

    /// The object's own class: `java/util/ArrayList`, or `[I` for an array.
    pub fn class(&self, id: ObjectId) -> &str {
        &self.object(id).class
    }

    /// Inside a model, this is what the object holds after the call. [`Call::before`](crate::Call::before) has the rest.
    pub fn contents(&self, id: ObjectId) -> &Contents {
        &self.object(id).contents
    }

    /// The real length of an array or a text, or the size of a collection or a map, even if it is too large to read.
    pub fn size(&self, id: ObjectId) -> Option<usize> {
        self.object(id).size
    }

    /// The real characters of a `String`, a `StringBuilder` or a `StringBuffer`.
    pub fn units(&self, value: &Value) -> Option<Rc<[u16]>> {
        match self.contents(value.object()?) {
            Contents::Text(units) => Some(units.clone()),
            _ => None,
        }
    }

    /// The number in a box. Anything else stays as it is.
    pub fn unboxed(&self, concrete: Concrete) -> Concrete {
        match concrete.object().map(|id| self.contents(id)) {
            Some(Contents::Boxed(inner)) => *inner,
            _ => concrete,
        }
    }

    /// The value with whatever shadow its identity gives it.
    pub fn value(&self, concrete: Concrete) -> Value {
        Value {
            concrete,
            shadow: concrete.object().map(|id| self.object(id).shadow.clone()).unwrap_or_default(),
        }
    }

    /// The value that the JVM had, with the shadow of one that is thought to be the same, if it is so.
    pub fn carry(&self, actual: Concrete, believed: &Value) -> Value {
        if believed.is_symbolic() && self.unboxed(actual) == self.unboxed(believed.concrete) {
            Value { concrete: actual, shadow: believed.shadow.clone() }
        } else {
            self.value(actual)
        }
    }

    /// What a model has noted about a mutable object. It is dropped when the object goes into a call that has no model,
    /// unless its contents are known and stay the same. An object with state counts as symbolic.
    pub fn state<T: Any>(&self, id: ObjectId) -> Option<&T> {
        self.object(id).state.as_ref()?.downcast_ref()
    }

    pub fn state_mut<T: Any>(&mut self, id: ObjectId) -> Option<&mut T> {
        self.object_mut(id).state.as_mut()?.downcast_mut()
    }

    pub fn set_state<T: Any>(&mut self, id: ObjectId, state: T) {
        self.object_mut(id).state = Some(Box::new(state));
    }

    pub fn clear_state(&mut self, id: ObjectId) {
        self.object_mut(id).state = None;
    }

    /// What followed code last assigned to a field in this run.
    pub fn field(&self, id: ObjectId, name: &str) -> Option<&Value> {
        self.object(id).fields.iter().find(|(known, _)| &**known == name).map(|(_, value)| value)
    }

    /// Reports the first read of a field that keeps an input.
    pub(crate) fn touch_field(&mut self, id: ObjectId, name: &str) {
        let unread = &mut self.object_mut(id).unread;
        if let Some(at) = unread.iter().position(|(known, _)| &**known == name) {
            let (_, path) = unread.swap_remove(at);
            self.touch(path);
        }
    }

    pub(crate) fn read_field(&mut self, id: ObjectId, name: &str, actual: Concrete) -> Value {
        self.touch_field(id, name);
        self.field(id, name).map_or_else(|| self.value(actual), |believed| self.carry(actual, believed))
    }

    pub(crate) fn write_field(&mut self, id: ObjectId, name: &Arc<str>, value: Value) {
        let object = self.object_mut(id);
        object.unread.retain(|(known, _)| known != name);
        match object.fields.iter_mut().find(|(known, _)| known == name) {
            Some(field) => field.1 = value,
            None => object.fields.push((name.clone(), value)),
        }
    }

    /// Whether the JDK would see anything symbolic in the value without calling back.
    pub fn involves_inputs(&self, value: &Value) -> bool {
        let is_marked = |concrete: &Concrete| {
            concrete.object().map(|id| self.object(id)).is_some_and(|object| {
                object.shadow.is_some()
                    || object.state.is_some()
                    || object.array.as_ref().is_some_and(|it| it.is_symbolic())
            })
        };
        value.is_symbolic()
            || is_marked(&value.concrete)
            || value.object().is_some_and(|id| match self.contents(id) {
                Contents::Items(items) | Contents::Parts(items) => items.iter().any(is_marked),
                Contents::Entries(entries) => {
                    entries.iter().any(|(key, value)| is_marked(key) || is_marked(value))
                }
                _ => false,
            })
    }

    /// Ties a new object to its shadow, unless the JDK may hand the same object out for a concrete value.
    pub(crate) fn tie(&mut self, value: &Value) {
        let Some(id) = value.object() else { return };
        let may_be_shared = match self.contents(id) {
            Contents::Boxed(number) => number.whole().is_some_and(|number| (-128..128).contains(&number)),
            Contents::Integer(number) => number.bits() <= 5,
            Contents::Text(units) => {
                ["", "null", "true", "false"].iter().any(|text| text.encode_utf16().eq(units.iter().copied()))
            }
            _ => false,
        };
        if !may_be_shared {
            self.object_mut(id).shadow = value.shadow.clone();
        }
    }
}
