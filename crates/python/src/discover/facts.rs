//! What `_pathcomb.discover.describe` reports, and look-ups in it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use pathcomb_model::{RuleSubject, Symbol};
use serde::Deserialize;

use super::syntax::{Definition, Expr, Statement};

/// An index into [`Facts::classes`].
pub type ClassId = usize;
/// An index into [`Facts::functions`].
pub type FunctionId = usize;
/// An index into [`Facts::definitions`].
pub type DefinitionId = usize;
/// A function, and the index of one of its parameters.
pub type ParameterId = (FunctionId, usize);

#[derive(Deserialize)]
pub struct Facts {
    pub module: String,
    /// `__all__`.
    pub exported: Vec<String>,
    pub globals: Vec<(String, Binding)>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    pub aliases: Vec<Annotation>,
    /// Every `def` of this file outside functions, then those of the project's other files that classes need.
    pub definitions: Vec<Definition>,
    /// The code outside functions.
    pub statements: Vec<Statement>,
    /// The examples of each docstring.
    pub doctests: Vec<Vec<Statement>>,
    /// Texts that its regular expressions match.
    pub samples: Vec<Expr>,
    /// If they were asked for: the line of each `def` and `class`, and line 0 for the whole file, with a hash.
    pub digests: Vec<(u32, u64)>,
    #[serde(default)]
    pub subjects: Vec<RuleSubject>,
    #[serde(default)]
    pub possible_subjects: Vec<String>,
    /// The methods that rules name.
    #[serde(default)]
    pub watched: Vec<String>,
    /// The position of each name in `globals`.
    #[serde(skip)]
    global_positions: OnceCell<HashMap<String, usize>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    /// Written in this file. With the module to import it from.
    Function(FunctionId, String),
    Class(ClassId),
    Value(Expr),
    Module,
    /// Imported from the standard library.
    StandardFunction,
}

/// A callable as it exists after the import, seen through its decorators.
#[derive(Deserialize)]
pub struct Function {
    /// As written after `def`.
    pub name: String,
    pub owner: Option<ClassId>,
    /// Whether it is written in this file.
    pub local: bool,
    /// Whether it has no source, as the constructor of a dataclass.
    pub generated: bool,
    pub line: u32,
    /// The definition that it is, or lies in.
    pub definition: Option<DefinitionId>,
    /// Whether it is that definition itself.
    pub exact: bool,
    pub parameters: Vec<Parameter>,
    pub returns: Option<Annotation>,
    pub is_abstract: bool,
    /// Whether it is a generator under `contextlib.contextmanager`.
    pub is_context_manager: bool,
    /// Why it is not to be called, as for a test that needs a fixture.
    pub excuse: Option<String>,
    /// The nested function that it returns, then the one that this returns, and so on.
    pub closures: Vec<Closure>,
}

#[derive(Deserialize)]
pub struct Closure {
    pub name: String,
    /// The name and kind of each, and whether it has a default.
    pub parameters: Vec<(String, ParameterKind, bool)>,
}

#[derive(Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub annotation: Option<Annotation>,
    /// The type that the docstring gives.
    pub documented: Option<Annotation>,
    pub default: Option<Expr>,
    pub symbolic: Option<Spelt>,
    pub concrete: Option<Spelt>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ParameterKind {
    PositionalOnly,
    PositionalOrKeyword,
    VarPositional,
    KeywordOnly,
    VarKeyword,
}

impl ParameterKind {
    pub fn is_positional(self) -> bool {
        matches!(self, ParameterKind::PositionalOnly | ParameterKind::PositionalOrKeyword)
    }

    pub fn is_variadic(self) -> bool {
        matches!(self, ParameterKind::VarPositional | ParameterKind::VarKeyword)
    }
}

/// A value with its source text.
#[derive(Deserialize)]
pub struct Spelt {
    pub value: Expr,
    pub source: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Annotation {
    Unknown,
    /// With its arguments.
    Class(ClassId, Vec<Annotation>),
    Union(Vec<Annotation>),
    Literal(Spelt),
    /// A type variable's name, and its bound or constraints.
    Variable(String, Vec<Annotation>),
    /// An index into [`Facts::aliases`].
    Alias(usize),
    /// A generic alias, and what its variables stand for.
    Applied(Box<Annotation>, Vec<(String, Annotation)>),
    /// `Self`.
    OwnClass,
    /// The parameters of a `Callable`.
    List(Vec<Annotation>),
    Ellipsis,
}

#[derive(Deserialize)]
pub struct Class {
    /// Dotted for a nested class.
    pub name: String,
    /// The module to import it from. Empty for a built-in.
    pub package: String,
    pub symbol: Option<Symbol>,
    /// Whether it belongs to the project.
    pub own: bool,
    /// Whether it is written in this file.
    pub local: bool,
    pub line: u32,
    pub form: Form,
    /// In the order of resolution, without the class itself and `object`.
    pub bases: Vec<ClassId>,
    /// What it and its bases define.
    pub attributes: BTreeSet<String>,
    /// What it defines itself that runs code. For a library's class, only the constructor.
    pub members: Vec<Member>,
    /// Its own annotated attributes.
    pub fields: Vec<Field>,
    /// The fields that a generated constructor assigns without a validator or converter.
    pub unchecked_fields: Vec<String>,
    /// The members of an enumeration.
    pub variants: Vec<String>,
    /// The names of its type variables.
    pub variables: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Plain,
    Abstract,
    Enum,
    Flag,
    Protocol,
    TypedDict,
}

#[derive(Deserialize)]
pub struct Member {
    pub name: String,
    pub kind: MemberKind,
    pub function: FunctionId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    Method,
    Static,
    Class,
    Getter,
    Setter,
    Deleter,
}

#[derive(Deserialize)]
pub struct Field {
    pub name: String,
    pub annotation: Annotation,
    /// Whether a `TypedDict` may lack it.
    pub optional: bool,
}

impl Function {
    pub fn required_arguments(&self) -> u32 {
        self.parameters.iter().filter(|each| each.default.is_none() && each.kind.is_positional()).count()
            as u32
    }
}

impl Class {
    /// The top-level package and the name, such as `("collections", "Mapping")`.
    pub fn key(&self) -> (&str, &str) {
        (self.package.split('.').next().unwrap_or_default(), &self.name)
    }

    pub fn is_enumeration(&self) -> bool {
        matches!(self.form, Form::Enum | Form::Flag)
    }
}

impl Facts {
    pub fn global(&self, name: &str) -> Option<&Binding> {
        let positions = (self.global_positions)
            .get_or_init(|| self.globals.iter().map(|(name, _)| name.clone()).zip(0..).collect());
        positions.get(name).map(|&position| &self.globals[position].1)
    }

    pub fn global_function(&self, name: &str) -> Option<FunctionId> {
        match self.global(name)? {
            Binding::Function(function, _) => Some(*function),
            _ => None,
        }
    }

    /// The functions that the module binds, with their symbols.
    pub fn global_functions(&self) -> impl Iterator<Item = (Symbol, FunctionId)> {
        self.globals.iter().filter_map(|(name, binding)| match binding {
            Binding::Function(function, module) => Some((symbol(module, name), *function)),
            _ => None,
        })
    }

    /// A class that is not the project's.
    pub fn library_class(&self, package: &str, name: &str) -> Option<ClassId> {
        self.classes.iter().position(|class| !class.own && class.key() == (package, name))
    }

    pub fn own_classes(&self) -> impl Iterator<Item = ClassId> {
        (0..self.classes.len()).filter(|&class| self.classes[class].own)
    }

    /// The class and then its bases.
    pub fn lineage(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        [class].into_iter().chain(self.classes[class].bases.iter().copied())
    }

    /// The class and then the known classes that derive from it.
    pub fn family(&self, class: ClassId) -> impl Iterator<Item = ClassId> {
        let derived = self.own_classes().filter(move |&other| self.classes[other].bases.contains(&class));
        [class].into_iter().chain(derived)
    }

    /// The members that the class defines or inherits, each with the class that defines it.
    pub fn members(&self, class: ClassId) -> Vec<(ClassId, &Member)> {
        let (mut found, mut nearest) = (Vec::new(), HashMap::new());
        for owner in self.lineage(class) {
            for member in &self.classes[owner].members {
                if *nearest.entry(&member.name).or_insert(owner) == owner {
                    found.push((owner, member));
                }
            }
        }
        found
    }

    /// The first member of this name in any of the classes.
    pub fn member_in(&self, classes: impl IntoIterator<Item = ClassId>, name: &str) -> Option<&Member> {
        let mut members = classes.into_iter().flat_map(|class| &self.classes[class].members);
        // A private name is mangled in its class, but not in the source.
        members.find(|member| {
            member.name == name || (is_mangled(name) && self.functions[member.function].name == name)
        })
    }

    pub fn member(&self, class: ClassId, name: &str) -> Option<&Member> {
        self.member_in(self.lineage(class), name)
    }

    /// The function whose parameters a call of the first of these classes takes.
    pub fn constructor_in(&self, classes: impl IntoIterator<Item = ClassId>) -> Option<FunctionId> {
        let members = classes.into_iter().flat_map(|class| {
            let class = &self.classes[class];
            let named = |name| class.members.iter().find(|member| member.name == name);
            // A protocol has a placeholder for a constructor.
            named("__init__").or(named("__new__")).filter(|_| class.form != Form::Protocol)
        });
        members.map(|member| member.function).next()
    }

    pub fn constructor(&self, class: ClassId) -> Option<FunctionId> {
        self.constructor_in(self.lineage(class))
    }

    /// The function's own source.
    pub fn body(&self, function: FunctionId) -> Option<&Definition> {
        let function = &self.functions[function];
        function.definition.filter(|_| function.exact).map(|definition| &self.definitions[definition])
    }

    /// The name by which a method's source knows its receiver or its class.
    pub fn receiver_name(&self, function: FunctionId) -> Option<&str> {
        let members = &self.classes[self.functions[function].owner?].members;
        let member = members.iter().find(|member| member.function == function)?;
        let bound = member.kind != MemberKind::Static || member.name == "__new__";
        self.body(function)?.parameters.first().filter(|_| bound).map(String::as_str)
    }

    pub fn parameter(&self, (function, index): ParameterId) -> &Parameter {
        &self.functions[function].parameters[index]
    }

    /// The alternatives of an annotation, through aliases and unions.
    pub fn alternatives<'f>(&'f self, annotation: &'f Annotation) -> Vec<&'f Annotation> {
        let (mut found, mut seen, mut pending) = (Vec::new(), BTreeSet::new(), vec![annotation]);
        while let Some(annotation) = pending.pop() {
            match annotation {
                Annotation::Union(parts) => pending.extend(parts.iter().rev()),
                Annotation::Alias(alias) => pending.extend(seen.insert(alias).then(|| &self.aliases[*alias])),
                _ => found.push(annotation),
            }
        }
        found
    }

    /// The one class that an annotation stands for.
    pub fn annotated_class(&self, annotation: &Annotation, owner: Option<ClassId>) -> Option<ClassId> {
        match self.alternatives(annotation)[..] {
            [Annotation::Class(class, _)] => Some(*class),
            [Annotation::OwnClass] => owner,
            _ => None,
        }
    }
}

pub fn symbol(module: &str, expression: &str) -> Symbol {
    Symbol { module: module.to_owned(), expression: expression.to_owned() }
}

/// An attribute of what the symbol stands for.
pub fn dotted(outer: &Symbol, name: &str) -> Symbol {
    symbol(&outer.module, &format!("{}.{name}", outer.expression))
}

pub fn is_dunder(name: &str) -> bool {
    name.len() > 4 && name.starts_with("__") && name.ends_with("__")
}

pub fn is_private(name: &str) -> bool {
    name.starts_with('_') && !is_dunder(name)
}

fn is_mangled(name: &str) -> bool {
    name.starts_with("__") && !is_dunder(name)
}

/// Whether the name is one of the words.
pub fn among(words: &str, name: &str) -> bool {
    words.split_ascii_whitespace().any(|word| word == name)
}
