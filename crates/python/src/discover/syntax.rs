//! Source code, cut down to what discovery looks at.

use serde::Deserialize;

use super::facts::ClassId;

/// An expression, or a value that existed after the import, written as one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expr {
    None,
    Bool(bool),
    /// In hexadecimal.
    Int(String),
    /// Its bits.
    Float(u64),
    Text(String),
    /// A text that is not printable, and so may hold surrogates.
    Points(Vec<u32>),
    Bytes(Vec<u8>),
    Name(String),
    Attribute(Box<Expr>, String),
    Subscript(Box<Expr>, Box<Expr>),
    /// The last arguments have names, but for `**options`.
    Call(Box<Expr>, Vec<Expr>, Vec<(Option<String>, Expr)>),
    /// The name of a built-in collection, and its items.
    Display(String, Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    /// Its source if that stands alone, its arity and its body.
    Lambda(Option<String>, u32, Box<Expr>),
    /// Anything else, named after its operator or its class in `ast`.
    Operation(String, Vec<Expr>),
    /// A member of an enumeration.
    Member(ClassId, String),
    /// Some object of this class.
    Instance(ClassId),
}

/// A simple statement, or the head of a compound one.
#[derive(Deserialize)]
pub struct Statement {
    pub kind: StatementKind,
    pub targets: Vec<Expr>,
    pub value: Expr,
    pub annotation: Option<Expr>,
    /// Whether it lies in a compound statement.
    pub nested: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StatementKind {
    Assign,
    /// Its value is the whole operation.
    Augment,
    Delete,
    Evaluate,
    Global,
    Loop,
    Raise,
    Return,
}

/// A `def`, with the statements of all that is nested in it.
#[derive(Deserialize)]
pub struct Definition {
    /// `f` or `Class.method`.
    pub name: String,
    pub line: u32,
    /// Whether it is in this file.
    pub local: bool,
    pub parameters: Vec<String>,
    /// Its decorators and defaults.
    pub header: Vec<Expr>,
    pub statements: Vec<Statement>,
}

impl Expr {
    pub fn name(&self) -> Option<&str> {
        match self {
            Expr::Name(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_name(&self, name: &str) -> bool {
        self.name() == Some(name)
    }

    /// `b`, for both `b` and `a.b`.
    pub fn last_name(&self) -> Option<&str> {
        match self {
            Expr::Name(name) | Expr::Attribute(_, name) => Some(name),
            _ => None,
        }
    }

    /// `b`, for `a.b` where `a` is the variable.
    pub fn attribute_of(&self, variable: &str) -> Option<&str> {
        match self {
            Expr::Attribute(base, name) if base.is_name(variable) => Some(name),
            _ => None,
        }
    }

    /// The arguments, if this calls the function of that name.
    pub fn call_of(&self, function: &str) -> Option<&[Expr]> {
        match self {
            Expr::Call(callee, arguments, _) if callee.is_name(function) => Some(arguments),
            _ => None,
        }
    }

    pub fn is_operation(&self, operation: &str) -> bool {
        matches!(self, Expr::Operation(name, _) if name == operation)
    }

    /// Whether it is a literal other than `None`.
    pub fn is_scalar(&self) -> bool {
        use Expr::{Bool, Bytes, Float, Int, Points, Text};
        matches!(self, Bool(_) | Int(_) | Float(_) | Text(_) | Points(_) | Bytes(_))
    }

    pub fn children(&self) -> Vec<&Expr> {
        match self {
            Expr::Attribute(inner, _) | Expr::Lambda(_, _, inner) => vec![inner],
            Expr::Subscript(base, index) => vec![base, index],
            Expr::Call(callee, arguments, named) => {
                [&**callee].into_iter().chain(arguments).chain(named.iter().map(|(_, value)| value)).collect()
            }
            Expr::Display(_, items) | Expr::Operation(_, items) => items.iter().collect(),
            Expr::Dict(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
            _ => Vec::new(),
        }
    }

    /// This expression and all in it, outer ones first.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }
}

impl Statement {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.targets.iter().chain([&self.value]).flat_map(Expr::walk)
    }

    /// The variables, attributes and items that it binds or deletes.
    pub fn places(&self) -> Vec<&Expr> {
        let (mut places, mut pending) = (Vec::new(), Vec::from_iter(&self.targets));
        while let Some(target) = pending.pop() {
            match target {
                Expr::Display(_, parts) | Expr::Operation(_, parts) => pending.extend(parts),
                place => places.push(place),
            }
        }
        places
    }

    /// Each target of an assignment with its value. Parallel assignments are taken apart.
    pub fn assignments(&self) -> Vec<(&Expr, &Expr)> {
        let targets = self.targets.iter().filter(|_| self.kind == StatementKind::Assign);
        targets
            .flat_map(|target| match (target, &self.value) {
                (Expr::Display(_, places), Expr::Display(_, values)) if places.len() == values.len() => {
                    places.iter().zip(values).collect()
                }
                pair => vec![pair],
            })
            .collect()
    }
}

impl Definition {
    /// Without the name of its class.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.statements.iter().flat_map(Statement::expressions)
    }

    pub fn places(&self) -> impl Iterator<Item = &Expr> {
        self.statements.iter().flat_map(Statement::places)
    }

    pub fn assignments(&self) -> impl Iterator<Item = (&Expr, &Expr)> {
        self.statements.iter().flat_map(Statement::assignments)
    }

    pub fn returned(&self) -> impl Iterator<Item = &Expr> {
        let returns = self.statements.iter().filter(|statement| statement.kind == StatementKind::Return);
        returns.map(|statement| &statement.value).filter(|value| **value != Expr::None)
    }

    pub fn rebinds(&self, variable: &str) -> bool {
        self.places().any(|place| place.is_name(variable))
    }

    /// Whether it asks what type the variable's value has.
    pub fn tests_type_of(&self, variable: &str) -> bool {
        self.expressions().any(|expr| {
            let arguments =
                ["isinstance", "type", "callable", "hasattr"].into_iter().find_map(|test| expr.call_of(test));
            arguments.and_then(<[Expr]>::first).is_some_and(|tested| tested.is_name(variable))
        })
    }

    /// Whether it tests the truth of the value that the variable starts with, other than to walk on from it.
    pub fn tests_truth_of(&self, variable: &str) -> bool {
        !self.rebinds(variable)
            && self.expressions().any(|expr| {
                matches!(expr, Expr::Operation(test, operands) if ["Test", "Not"].contains(&test.as_str())
                    && operands.iter().any(|tested| tested.is_name(variable)))
            })
    }

    /// Whether it compares the value that the variable starts with to `None`.
    pub fn tests_for_none(&self, variable: &str) -> bool {
        let before = |statement: &&Statement| !statement.places().iter().any(|place| place.is_name(variable));
        self.statements.iter().take_while(before).flat_map(Statement::expressions).any(|expr| {
            matches!(expr, Expr::Operation(test, operands) if ["Is", "IsNot", "Eq", "NotEq"].contains(&test.as_str())
                && matches!(&operands[..], [tested, Expr::None] if tested.is_name(variable)))
        })
    }
}
