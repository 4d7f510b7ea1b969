//! Literal values: their shapes, and the ones worth trying.

use num_bigint::BigInt;
use pathcomb_model::{Family, Shape, ShapeId, Value};

use super::Builder;
use super::annotations::Reading;
use super::examples::Script;
use super::facts::{Binding, ClassId};
use super::syntax::{Expr, Statement, StatementKind};
use super::tables::Basic;

const MOST_LITERALS: usize = 300;
/// How many of them may come from one global table.
const MOST_FROM_TABLE: usize = 40;
const LONGEST_LITERAL: usize = 80;

impl Builder<'_> {
    pub fn scalar(&mut self, expr: &Expr) -> Option<Value> {
        Some(match expr {
            Expr::None => Value::Constant(self.tables.none()),
            Expr::Bool(value) => Value::Bool(*value),
            Expr::Int(digits) => Value::Int(BigInt::parse_bytes(digits.as_bytes(), 16)?),
            Expr::Float(bits) => Value::Float(*bits),
            Expr::Text(value) => text(value),
            Expr::Points(points) => Value::Text(Basic::Str.ty(), points.clone()),
            Expr::Bytes(bytes) => Value::Bytes(Basic::Bytes.ty(), bytes.clone()),
            _ => return None,
        })
    }

    /// The shape of all values like this one, which existed after the import.
    pub fn shape_like(&mut self, example: &Expr) -> Option<ShapeId> {
        match example {
            Expr::Instance(class) => Some(self.instances(*class)),
            Expr::Operation(_, sample) => self.shape_like(sample.first()?),
            _ => {
                let value = Script::new(self, None).value(example)?;
                Some(self.shape_of(&[&value]))
            }
        }
    }

    pub fn instances(&mut self, class: ClassId) -> ShapeId {
        self.class_shape(class, &[], &mut Reading::new(Some(class), None))
    }

    /// A shape that holds all the values, and others like them.
    pub fn shape_of(&mut self, values: &[&Value]) -> ShapeId {
        let mut groups: Vec<Vec<&Value>> = Vec::new();
        for &value in values {
            match groups.iter_mut().find(|group| alike(group[0], value)) {
                Some(group) => group.push(value),
                None => groups.push(vec![value]),
            }
        }
        let shapes: Vec<_> = groups.iter().filter_map(|group| self.shape_of_alike(group)).collect();
        self.tables.choice(shapes)
    }

    fn shape_of_alike(&mut self, group: &[&Value]) -> Option<ShapeId> {
        let rows: Vec<&[Value]> = (group.iter())
            .filter_map(|value| match value {
                Value::Collection(_, items) | Value::Record { fields: items, .. } => Some(&items[..]),
                _ => None,
            })
            .collect();
        let shape = match group[0] {
            Value::Bool(_) => Shape::Bool,
            Value::Int(_) => Shape::Int,
            Value::Float(_) => Shape::Float,
            Value::Text(ty, _) => Shape::Text(*ty),
            Value::Bytes(ty, _) => Shape::Bytes(*ty),
            Value::Constant(constant) => {
                let ty = self.tables.program.constants[constant.index()].ty;
                match self.tables.program.types[ty.index()].family {
                    Family::Enumeration => return Some(self.instances(self.tables.class_of(ty)?)),
                    _ => Shape::Constant(*constant),
                }
            }
            // Short tuples of one length, and short lists of mixed types, have a meaning for each position.
            Value::Collection(ty, first)
                if (2..=4).contains(&first.len())
                    && rows.iter().all(|row| row.len() == first.len())
                    && (*ty == Basic::Tuple.ty()
                        || (*ty == Basic::List.ty()
                            && rows.len() > 1
                            && !first.iter().all(|item| alike(item, &first[0])))) =>
            {
                let columns =
                    (0..first.len()).map(|index| rows.iter().map(|row| &row[index]).collect::<Vec<_>>());
                Shape::Record {
                    ty: *ty,
                    names: [].into(),
                    fields: columns.map(|column| self.shape_of(&column)).collect(),
                }
            }
            Value::Collection(ty, _) => Shape::Collection {
                ty: *ty,
                element: self.shape_of(&rows.into_iter().flatten().collect::<Vec<_>>()),
            },
            Value::Map(ty, _) => {
                let entries = group
                    .iter()
                    .flat_map(|value| if let Value::Map(_, entries) = value { &entries[..] } else { &[] });
                let (keys, values): (Vec<_>, Vec<_>) = entries.map(|(key, value)| (key, value)).unzip();
                Shape::Map { ty: *ty, key: self.shape_of(&keys), value: self.shape_of(&values) }
            }
            Value::Object(maker, _) => Shape::Object(self.tables.callable(*maker).returns?),
            _ => return None,
        };
        Some(self.tables.shape(shape))
    }

    /// What patterns match comes first, then those of the functions, then those of the doctests and of global tables.
    pub fn literals(&mut self) -> Vec<Value> {
        let facts = self.facts;
        let bodies = facts.definitions.iter().filter(|definition| definition.local);
        let mut found: Vec<_> = bodies.flat_map(|definition| scalars(&definition.statements)).collect();
        found.splice(0..0, &facts.samples);
        let examples = facts.doctests.iter().flat_map(|statements| scalars(statements));
        found.extend(
            examples
                .filter(|expr| matches!(expr, Expr::Text(_) | Expr::Points(_) | Expr::Bytes(_)))
                .take(MOST_LITERALS / 3),
        );
        for (_, binding) in &facts.globals {
            if let Binding::Value(value) = binding {
                found.extend(value.walk().filter(|part| part.is_scalar()).take(MOST_FROM_TABLE));
            }
        }
        // The tables of classes, and the arguments of calls such as `re.compile`.
        let assignments = facts.statements.iter().filter(|statement| statement.kind == StatementKind::Assign);
        for statement in assignments.filter(|statement| {
            !statement.targets.iter().any(|target| target.name().is_some_and(|name| name.starts_with("__")))
        }) {
            found.extend(scalars(std::slice::from_ref(statement)).into_iter().take(MOST_FROM_TABLE));
        }

        let mut literals = Vec::new();
        for value in found.into_iter().filter_map(|expr| self.scalar(expr)) {
            let wanted = match &value {
                Value::Text(_, points) => points.len() <= LONGEST_LITERAL,
                Value::Bytes(_, bytes) => bytes.len() <= LONGEST_LITERAL,
                other => !matches!(other, Value::Bool(_)),
            };
            if wanted && literals.len() < MOST_LITERALS && !literals.contains(&value) {
                literals.push(value);
            }
        }
        literals
    }
}

pub fn text(value: &str) -> Value {
    Value::Text(Basic::Str.ty(), value.chars().map(u32::from).collect())
}

fn alike(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Collection(one, _), Value::Collection(other, _))
        | (Value::Map(one, _), Value::Map(other, _)) => one == other,
        (Value::Constant(one), Value::Constant(other)) => one == other,
        (Value::Object(one, _), Value::Object(other, _)) => one == other,
        _ => std::mem::discriminant(one) == std::mem::discriminant(other),
    }
}

/// The literals in the statements, without messages and fixed answers, which say nothing about inputs.
fn scalars(statements: &[Statement]) -> Vec<&Expr> {
    let is_message = |statement: &&Statement| {
        let assigned =
            statement.targets.iter().filter_map(Expr::name).any(|name| ["msg", "message"].contains(&name));
        let is_answer = statement.kind == StatementKind::Return && matches!(statement.value, Expr::Text(_));
        assigned
            || is_answer
            || statement.kind == StatementKind::Raise
            || statement.value.call_of("print").is_some()
    };
    let parts = statements.iter().filter(|statement| !is_message(statement)).flat_map(Statement::expressions);
    parts.filter(|part| part.is_scalar()).collect()
}
