//! Java's types, and the descriptors that spell them.

use std::sync::Arc;

use crate::{Damage, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Primitive {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

/// The letter, the keyword and the box of each primitive type.
const SPELLINGS: [(char, &str, &str); 8] = [
    ('Z', "boolean", "java/lang/Boolean"),
    ('B', "byte", "java/lang/Byte"),
    ('C', "char", "java/lang/Character"),
    ('S', "short", "java/lang/Short"),
    ('I', "int", "java/lang/Integer"),
    ('J', "long", "java/lang/Long"),
    ('F', "float", "java/lang/Float"),
    ('D', "double", "java/lang/Double"),
];

impl Primitive {
    pub const ALL: [Primitive; 8] = {
        use Primitive::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double]
    };

    pub fn from_letter(letter: char) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| primitive.letter() == letter)
    }

    pub fn from_box(class: &str) -> Option<Primitive> {
        Primitive::ALL.into_iter().find(|primitive| primitive.box_class() == class)
    }

    pub fn letter(self) -> char {
        SPELLINGS[self as usize].0
    }

    pub fn keyword(self) -> &'static str {
        SPELLINGS[self as usize].1
    }

    pub fn box_class(self) -> &'static str {
        SPELLINGS[self as usize].2
    }

    pub fn kind(self) -> Kind {
        match self {
            Primitive::Long => Kind::Long,
            Primitive::Float => Kind::Float,
            Primitive::Double => Kind::Double,
            _ => Kind::Int,
        }
    }
}

/// A type without variables or wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum JavaType {
    Primitive(Primitive),
    /// With its type arguments, where those are known.
    Class(Arc<str>, Vec<JavaType>),
    Array(Box<JavaType>),
}

impl JavaType {
    pub fn class(name: &str) -> JavaType {
        JavaType::Class(name.into(), Vec::new())
    }

    pub fn array(component: JavaType) -> JavaType {
        JavaType::Array(Box::new(component))
    }

    /// Reads a field's descriptor, such as `[Ljava/lang/String;`.
    pub fn parse(descriptor: &str) -> Result<JavaType, Damage> {
        match JavaType::split(descriptor) {
            Some((ty, "")) => Ok(ty),
            _ => Err(malformed(descriptor)),
        }
    }

    fn split(text: &str) -> Option<(JavaType, &str)> {
        let element = text.trim_start_matches('[');
        let dimensions = u8::try_from(text.len() - element.len()).ok()?;
        let (ty, rest) = match element.strip_prefix('L') {
            Some(named) => named.split_once(';').map(|(name, rest)| (JavaType::class(name), rest))?,
            None => (JavaType::Primitive(Primitive::from_letter(element.chars().next()?)?), &element[1..]),
        };
        Some(((0..dimensions).fold(ty, |ty, _| JavaType::array(ty)), rest))
    }

    /// The descriptor of its erasure.
    pub fn descriptor(&self) -> String {
        match self {
            JavaType::Primitive(primitive) => primitive.letter().into(),
            JavaType::Class(name, _) => format!("L{name};"),
            JavaType::Array(component) => format!("[{}", component.descriptor()),
        }
    }

    pub fn class_name(&self) -> Option<&str> {
        match self {
            JavaType::Class(name, _) => Some(name),
            _ => None,
        }
    }

    /// The primitive type that it is, or is the box of.
    pub fn unboxed(&self) -> Option<Primitive> {
        match self {
            JavaType::Primitive(primitive) => Some(*primitive),
            JavaType::Class(name, _) => Primitive::from_box(name),
            JavaType::Array(_) => None,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            JavaType::Primitive(primitive) => primitive.kind(),
            _ => Kind::Reference,
        }
    }
}

/// What a method's descriptor says. A receiver is not among the parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<JavaType>,
    /// None for `void`.
    pub result: Option<JavaType>,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Damage> {
        let mut rest = descriptor.strip_prefix('(').ok_or_else(|| malformed(descriptor))?;
        let mut parameters = Vec::new();
        while !rest.starts_with(')') {
            let (ty, after) = JavaType::split(rest).ok_or_else(|| malformed(descriptor))?;
            parameters.push(ty);
            rest = after;
        }
        let result = if rest == ")V" { None } else { Some(JavaType::parse(&rest[1..])?) };
        Ok(Signature { parameters, result })
    }
}

fn malformed(descriptor: &str) -> Damage {
    Damage(format!("the descriptor {descriptor:?} is malformed"))
}
