//! The kinds of type, by how their values are written.

use std::rc::Rc;

use pathcomb_jvm_class::{JavaType, Primitive};

use super::class::Class;
use super::generics::{OBJECT, STRING};
use super::instantiate::instance;
use super::library::Library;
use super::platform::{COLLECTIONS, MAPS};

pub enum Form {
    Scalar(Primitive),
    Text,
    /// A supertype of strings or boxes.
    Anything,
    Number,
    /// Its values are literals of this type's subclasses.
    ClassLiteral(JavaType),
    Array(JavaType),
    Collection(&'static str, JavaType),
    Map(&'static str, JavaType, JavaType),
    Enum(Rc<Class>),
    Object,
}

impl Form {
    pub fn of(library: &Library, ty: &JavaType) -> Form {
        let (name, arguments) = match (ty.unboxed(), ty) {
            (Some(primitive), _) | (_, &JavaType::Primitive(primitive)) => return Form::Scalar(primitive),
            (_, JavaType::Array(component)) => return Form::Array((**component).clone()),
            (_, JavaType::Class(name, arguments)) => (&**name, arguments),
        };
        let argument =
            |index: usize| arguments.get(index).cloned().unwrap_or_else(|| JavaType::class(OBJECT));
        let is_unbounded = argument(0).class_name() == Some(OBJECT);
        let first_of = |classes: &[&'static str]| {
            classes
                .iter()
                .copied()
                .find(|class| name.starts_with("java/") && library.is_subclass(class, name))
        };
        match name {
            STRING | "java/lang/CharSequence" => Form::Text,
            OBJECT | "java/io/Serializable" => Form::Anything,
            "java/lang/Number" => Form::Number,
            "java/lang/Class" => Form::ClassLiteral(argument(0)),
            "java/lang/Comparable" if is_unbounded => Form::Scalar(Primitive::Int),
            "java/lang/Comparable" | "java/lang/Enum" if library.is_erased_subtype(&argument(0), ty) => {
                match Form::of(library, &argument(0)) {
                    Form::Scalar(primitive) if !is_default_box(primitive) => Form::Object,
                    form => form,
                }
            }
            "java/lang/Enum" => Form::of(library, &JavaType::class("java/time/DayOfWeek")),
            "java/util/Properties" => {
                Form::Map("java/util/Properties", JavaType::class(STRING), JavaType::class(STRING))
            }
            _ if name.starts_with("java/") && is_container(library, name) => {
                match (first_of(&COLLECTIONS), first_of(&MAPS)) {
                    (Some(class), _) => Form::Collection(class, argument(0)),
                    (_, Some(class)) => Form::Map(class, argument(0), argument(1)),
                    _ => Form::Object,
                }
            }
            _ => library.class(name).filter(|class| class.is_enum()).map_or(Form::Object, Form::Enum),
        }
    }
}

/// Whether a number of this type is what a place of the type `Object` gets by itself.
pub fn is_default_box(primitive: Primitive) -> bool {
    matches!(primitive, Primitive::Int | Primitive::Double)
}

fn is_container(library: &Library, name: &str) -> bool {
    ["java/lang/Iterable", "java/util/Map", "java/util/Dictionary"]
        .iter()
        .any(|of| library.is_subclass(name, of))
}

/// A raw type of a generic class stands for all its types, and is made as the plain one.
pub fn concrete(library: &Library, class: &Class, ty: &JavaType) -> JavaType {
    instance(class, &library.scope(class, ty))
}
