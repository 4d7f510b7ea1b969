//! Which of a script's values show what its last call has left behind.

use pathcomb_jvm_class::JavaType;

use crate::{Action, Expression, Purpose, Script, Variable};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outlook {
    /// The first statement of the last call.
    pub start: usize,
    pub result: Variable,
    /// The operands that can change. Each has its position among the arguments, or none if it is the receiver.
    pub roots: Vec<(Option<usize>, Variable)>,
    /// The class of the call, unless that only reads a field.
    pub owner: Option<String>,
}

impl Script {
    pub fn outlook(&self) -> Outlook {
        let last = self.statements.iter().rev().find_map(|statement| match statement.purpose {
            Purpose::Call { index, .. } => Some(index),
            _ => None,
        });
        let is_last = |purpose| matches!(purpose, Purpose::Call { index, .. } if Some(index) == last);
        let start = self.statements.iter().position(|it| is_last(it.purpose)).unwrap_or(0);
        let call = self.statements.get(start).map_or(&Expression::Null, |it| &it.expression);
        let operation = match call {
            Expression::Apply(operation, _) => Some(operation).filter(|it| it.action != Action::Get),
            _ => None,
        };
        let first = usize::from(operation.is_some_and(|it| it.action == Action::Call));
        let can_change = |(_, operand): &(usize, Variable)| {
            let statement = self.statement(*operand);
            let is_value =
                |ty: &JavaType| ty.unboxed().is_some() || ty.class_name() == Some("java/lang/String");
            match &statement.expression {
                Expression::Array { .. } | Expression::Collection { .. } | Expression::Map { .. } => true,
                Expression::Apply(..) => !statement.ty.as_ref().is_some_and(is_value),
                _ => false,
            }
        };
        let roots = call.operands().into_iter().enumerate().filter(can_change);
        let result = self.results().filter(|it| is_last(self.statement(*it).purpose)).last();
        Outlook {
            start,
            result: result.unwrap_or(Variable(self.statements.len().saturating_sub(1))),
            roots: roots.map(|(at, operand)| (at.checked_sub(first), operand)).collect(),
            owner: operation.map(|it| it.member.class.to_string()),
        }
    }
}
