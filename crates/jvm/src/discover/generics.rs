//! Types with variables and wildcards, as `Signature` attributes spell them.

use std::sync::Arc;

use pathcomb_jvm_class::{JavaType, Primitive};

pub const OBJECT: &str = "java/lang/Object";
pub const STRING: &str = "java/lang/String";
const MAX_NESTING: u32 = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Generic {
    Primitive(Primitive),
    Class(Arc<str>, Vec<Generic>),
    Array(Box<Generic>),
    Variable(Arc<str>),
    /// With its upper or lower bound.
    Wildcard(Option<Box<Generic>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Arc<str>,
    pub bounds: Vec<Generic>,
}

/// The types chosen for variables. Later entries hide earlier ones.
pub type Scope = Vec<(Arc<str>, JavaType)>;

impl Generic {
    /// A type whose values fit this one. A bound stands for its wildcard. An unbounded one makes a class raw, which
    /// admits any arguments, but for the JDK's containers, whose other arguments still matter.
    pub fn resolve(&self, scope: &Scope) -> JavaType {
        match self {
            Generic::Primitive(primitive) => JavaType::Primitive(*primitive),
            Generic::Class(name, arguments) => {
                let is_raw = !name.starts_with("java/") && arguments.contains(&Generic::Wildcard(None));
                let arguments = arguments.iter().filter(|_| !is_raw).map(|it| it.resolve(scope));
                JavaType::Class(name.clone(), arguments.collect())
            }
            Generic::Array(component) => JavaType::array(component.resolve(scope)),
            Generic::Variable(name) => {
                let chosen = scope.iter().rev().find(|(known, _)| known == name);
                chosen.map_or_else(|| JavaType::class(OBJECT), |(_, ty)| ty.clone())
            }
            Generic::Wildcard(Some(bound)) => bound.resolve(scope),
            Generic::Wildcard(None) => JavaType::class(OBJECT),
        }
    }

    pub fn has_part(&self, is_it: &dyn Fn(&Generic) -> bool) -> bool {
        is_it(self)
            || match self {
                Generic::Class(_, arguments) => arguments.iter().any(|it| it.has_part(is_it)),
                Generic::Array(inner) | Generic::Wildcard(Some(inner)) => inner.has_part(is_it),
                _ => false,
            }
    }
}

pub fn erasure(ty: &JavaType) -> JavaType {
    match ty {
        JavaType::Primitive(_) => ty.clone(),
        JavaType::Class(name, _) => JavaType::Class(name.clone(), Vec::new()),
        JavaType::Array(component) => JavaType::array(erasure(component)),
    }
}

/// The type itself, or that of an array's innermost elements.
pub fn innermost(ty: &JavaType) -> &JavaType {
    if let JavaType::Array(component) = ty { innermost(component) } else { ty }
}

/// The type that an instruction names: a class, or an array by its descriptor.
pub fn named(name: &str) -> JavaType {
    JavaType::parse(name).ok().filter(|_| name.starts_with('[')).unwrap_or_else(|| JavaType::class(name))
}

/// Without its package or its arguments: `Map.Entry[]`.
pub fn simple_name(ty: &JavaType) -> String {
    match ty {
        JavaType::Primitive(primitive) => primitive.keyword().to_owned(),
        JavaType::Class(name, _) => name.rsplit('/').next().unwrap_or(name).replace('$', "."),
        JavaType::Array(component) => simple_name(component) + "[]",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClassSignature {
    pub variables: Vec<Variable>,
    /// The superclass first.
    pub supertypes: Vec<Generic>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MethodSignature {
    pub variables: Vec<Variable>,
    pub parameters: Vec<Generic>,
    pub result: Option<Generic>,
}

impl ClassSignature {
    pub fn parse(text: &str) -> Option<ClassSignature> {
        let mut parser = Parser(text);
        let (variables, mut supertypes) = (parser.variables()?, Vec::new());
        while !parser.0.is_empty() {
            supertypes.push(parser.ty(0)?);
        }
        Some(ClassSignature { variables, supertypes })
    }
}

impl MethodSignature {
    /// A descriptor is a signature too.
    pub fn parse(text: &str) -> Option<MethodSignature> {
        let mut parser = Parser(text);
        let (variables, mut parameters) = (parser.variables()?, Vec::new());
        parser.takes('(').then_some(())?;
        while !parser.takes(')') {
            parameters.push(parser.ty(0)?);
        }
        let result = if parser.takes('V') { None } else { Some(parser.ty(0)?) };
        Some(MethodSignature { variables, parameters, result })
    }
}

pub fn parse_field(text: &str) -> Option<Generic> {
    Parser(text).ty(0)
}

struct Parser<'t>(&'t str);

impl<'t> Parser<'t> {
    fn takes(&mut self, sign: char) -> bool {
        self.0.strip_prefix(sign).map(|rest| self.0 = rest).is_some()
    }

    fn name(&mut self) -> Option<&'t str> {
        let name;
        (name, self.0) = self.0.split_at(self.0.find([';', '<', '.', ':'])?);
        Some(name)
    }

    fn variables(&mut self) -> Option<Vec<Variable>> {
        let mut variables = Vec::new();
        if self.takes('<') {
            while !self.takes('>') {
                let (name, mut bounds) = (self.name()?.into(), Vec::new());
                self.0.starts_with(':').then_some(())?;
                while self.takes(':') {
                    // The bound that is a class may be left out.
                    if !self.0.starts_with(':') {
                        bounds.push(self.ty(0)?);
                    }
                }
                variables.push(Variable { name, bounds });
            }
        }
        Some(variables)
    }

    fn ty(&mut self, depth: u32) -> Option<Generic> {
        let letter = self.0.chars().next().filter(|_| depth < MAX_NESTING)?;
        self.takes(letter);
        Some(match letter {
            '[' => Generic::Array(Box::new(self.ty(depth + 1)?)),
            '*' => Generic::Wildcard(None),
            '+' | '-' => Generic::Wildcard(Some(Box::new(self.ty(depth + 1)?))),
            'T' => {
                let name = self.name()?.into();
                self.takes(';').then_some(Generic::Variable(name))?
            }
            'L' => self.class(depth)?,
            _ => Generic::Primitive(Primitive::from_letter(letter)?),
        })
    }

    /// Of `Outer<A>.Inner<B>` only the inner arguments are kept.
    fn class(&mut self, depth: u32) -> Option<Generic> {
        let mut name = self.name()?.to_owned();
        loop {
            let mut arguments = Vec::new();
            if self.takes('<') {
                while !self.takes('>') {
                    arguments.push(self.ty(depth + 1)?);
                }
            }
            if !self.takes('.') {
                return self.takes(';').then(|| Generic::Class(name.into(), arguments));
            }
            name = format!("{name}${}", self.name()?);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_stand_for_wildcards() {
        let text = "<T::Ljava/lang/Comparable<-TT;>;>(Ljava/util/Map<+TT;*>;[La/Box<*>;La/Out<TT;>.In;)V";
        let signature = MethodSignature::parse(text).unwrap();
        let scope = vec![(signature.variables[0].name.clone(), JavaType::class(STRING))];
        let map = JavaType::Class("java/util/Map".into(), [STRING, OBJECT].map(JavaType::class).to_vec());
        assert_eq!(
            signature.parameters.iter().map(|it| it.resolve(&scope)).collect::<Vec<_>>(),
            [map, JavaType::array(JavaType::class("a/Box")), JavaType::class("a/Out$In")]
        );
    }

    #[test]
    fn a_damaged_signature_is_refused() {
        let endless = format!("({}I)V", "[".repeat(60_000));
        for text in ["", "<T", "<;>()V", "(La/B<I)V", "(TT)V", "()", "(é)V", &endless] {
            assert_eq!(MethodSignature::parse(text), None);
        }
    }
}
