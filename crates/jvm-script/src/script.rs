//! Straight-line Java, with one operation in each statement.

use std::sync::Arc;

use pathcomb_jvm_class::{JavaType, Member, Primitive};
use pathcomb_model::Path;

use crate::Operation;

/// The value of the statement with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub usize);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub expression: Expression,
    /// The type to declare its variable with: for null and scalars that of their place, which may be a box or `Object`.
    /// None if it has no value.
    pub ty: Option<JavaType>,
    pub purpose: Purpose,
    /// The part of the case that a scalar, a text or a container is. It names the variables.
    pub path: Option<Path>,
    /// Fields that keep inputs from now on, each with its owner. The first read of one is a `Step::Touch`.
    pub keeps: Vec<(Variable, String, Path)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It builds an input. If it throws, the run is rejected.
    Input,
    /// It is a call of the case, or a part of one that more parts follow.
    Call { index: usize, is_complete: bool },
    /// An invariant or a precondition. Unless it returns true or nothing, the run is rejected. Tests leave it out.
    Requirement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Null,
    Scalar(Scalar),
    Text(Vec<u16>),
    Class(JavaType),
    Array {
        component: JavaType,
        items: Vec<Variable>,
    },
    Collection {
        class: Arc<str>,
        items: Vec<Variable>,
    },
    Map {
        class: Arc<str>,
        entries: Vec<(Variable, Variable)>,
    },
    StandIn {
        interface: Arc<str>,
        answers: Vec<(Member, Variable)>,
    },
    Apply(Operation, Vec<Variable>),
    /// `Symbolic.supply(array)`
    Supply(Variable),
}

impl Expression {
    /// The variables that it uses, in order.
    pub fn operands(&self) -> Vec<Variable> {
        match self {
            Expression::Array { items, .. }
            | Expression::Collection { items, .. }
            | Expression::Apply(_, items) => items.clone(),
            Expression::Map { entries, .. } => {
                entries.iter().flat_map(|&(key, value)| [key, value]).collect()
            }
            Expression::StandIn { answers, .. } => answers.iter().map(|answer| answer.1).collect(),
            Expression::Supply(array) => vec![*array],
            Expression::Null | Expression::Scalar(_) | Expression::Text(_) | Expression::Class(_) => {
                Vec::new()
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    /// Of any type but the two below. It is within the type's range, and a `boolean` is 0 or 1.
    Whole(Primitive, i64),
    Float(f32),
    Double(f64),
}

impl Scalar {
    pub fn primitive(self) -> Primitive {
        match self {
            Scalar::Whole(primitive, _) => primitive,
            Scalar::Float(_) => Primitive::Float,
            Scalar::Double(_) => Primitive::Double,
        }
    }
}

impl Script {
    pub fn statement(&self, variable: Variable) -> &Statement {
        &self.statements[variable.0]
    }

    /// For each call of the case, the statement that gives its result.
    pub fn results(&self) -> impl Iterator<Item = Variable> {
        let is_result =
            |statement: &Statement| matches!(statement.purpose, Purpose::Call { is_complete: true, .. });
        self.statements
            .iter()
            .enumerate()
            .filter(move |(_, it)| is_result(it))
            .map(|(index, _)| Variable(index))
    }
}
