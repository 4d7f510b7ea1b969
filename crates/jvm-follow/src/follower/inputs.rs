//! Follows the script of a case, and gives its inputs their variables.

use pathcomb_jvm_class::{JavaType, Kind};
use pathcomb_jvm_script::{Action, Expression, Operation, Script, Statement, Variable};

use super::calls::Request;
use super::{Flow, Follower, Stop};
use crate::log::tag;
use crate::models::library;
use crate::{Concrete, Value};

/// The runtime numbers a script's calls from here, above any instruction's index.
const FIRST_INDEX: usize = 1 << 16;

impl Follower<'_> {
    /// Adds the value of each statement that ends normally.
    pub(super) fn script(&mut self, script: &Script, values: &mut Vec<Value>) -> Flow {
        for (index, statement) in script.statements.iter().enumerate() {
            let operands =
                statement.expression.operands().into_iter().map(|Variable(at)| values[at].clone()).collect();
            let value = match &statement.expression {
                Expression::Apply(operation, _) => self.apply(operation, operands, FIRST_INDEX + index)?,
                Expression::Supply(array) => {
                    let array = script.statement(*array);
                    if let (Expression::Array { component, items }, Some(path)) =
                        (&array.expression, array.path)
                    {
                        self.streams.supply(
                            component,
                            path,
                            items.iter().map(|item| values[item.0].clone()).collect(),
                        );
                    }
                    Value::NULL
                }
                _ => self.input(statement, operands, FIRST_INDEX + index)?,
            };
            values.push(value);
            for (owner, field, path) in &statement.keeps {
                if let Some(owner) = values[owner.0].object() {
                    let unread = &mut self.machine.object_mut(owner).unread;
                    unread.retain(|(known, _)| **known != **field);
                    unread.push((field.as_str().into(), *path));
                }
            }
        }
        Ok(())
    }

    fn apply(&mut self, operation: &Operation, mut operands: Vec<Value>, index: usize) -> Flow<Value> {
        let Operation { action, member } = operation;
        let result = operation.result();
        let owner = operands.first().and_then(Value::object).ok_or(Stop::Thrown);
        if matches!(action, Action::Construct | Action::CallStatic | Action::Call) {
            if *action == Action::Construct {
                operands.insert(0, Concrete::Object(self.machine.allocate(member.class.clone())).into());
            }
            let has_receiver = *action != Action::CallStatic;
            let (arguments, has_result) = (operands, result.is_some());
            let request = Request {
                method: member,
                has_receiver,
                arguments,
                constants: &[],
                has_result,
                index,
                is_for_message: false,
            };
            let result = self.call(request)?.unwrap_or(Value::NULL);
            return Ok(self.machine.checked(result.concrete, result.shadow, || member.label()));
        }
        self.passed(index)?;
        let actual = result.as_ref().map(|ty| self.logged(ty.kind())).transpose()?;
        self.log.refresh(&mut self.machine, tag::AFTER)?;
        match (action, actual, operands.pop()) {
            (Action::GetStatic, Some(actual), _) => return Ok(self.read_static(member, actual)),
            (Action::Get, Some(actual), _) => {
                return Ok(self.machine.read_field(owner?, &member.name, actual));
            }
            (Action::PutStatic, _, Some(value)) => self.write_static(member, value),
            (Action::Put, _, Some(value)) => self.machine.write_field(owner?, &member.name, value),
            _ => return Err(Stop::Lost),
        }
        Ok(Value::NULL)
    }

    fn input(&mut self, statement: &Statement, operands: Vec<Value>, index: usize) -> Flow<Value> {
        // A set or a map calls the `hashCode` and `equals` of what it is given.
        while let Some([id]) = self.log.peek_numbers(tag::ENTER) {
            self.enter_from_script(id)?;
        }
        self.passed(index)?;
        // The runtime holds every scalar in a box.
        let mut value: Value = self.logged(Kind::Reference)?.into();
        self.log.refresh(&mut self.machine, tag::AFTER)?;
        let machine = &mut self.machine;
        let (Some(id), Some(path)) = (value.object(), statement.path) else {
            return Ok(self.in_its_place(statement, value));
        };
        match &statement.expression {
            Expression::Scalar(scalar) => {
                machine.set_input_number(path, scalar.primitive(), machine.unboxed(value.concrete));
                value.shadow = machine.input_number(path, scalar.primitive());
                machine.tie(&value);
            }
            Expression::Text(units) => {
                value.shadow = machine.input_text(path, units);
                machine.object_mut(id).shadow = value.shadow.clone();
            }
            Expression::Array { .. } => {
                machine.set_input_length(path, operands.len());
                machine.set_input_array(id, path, operands);
            }
            Expression::Collection { .. } => {
                machine.set_input_length(path, operands.len());
                library::input_collection(machine, id, path, operands);
            }
            Expression::Map { entries, .. } => {
                machine.set_input_length(path, entries.len());
                let entries =
                    operands.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
                library::input_map(machine, id, path, entries);
            }
            Expression::StandIn { answers, .. } => {
                self.stand_ins
                    .insert(id, answers.iter().map(|(method, _)| method.clone()).zip(operands).collect());
            }
            _ => {}
        }
        Ok(self.in_its_place(statement, value))
    }

    fn in_its_place(&self, statement: &Statement, value: Value) -> Value {
        match statement.ty {
            Some(JavaType::Primitive(_)) => Value { concrete: self.machine.unboxed(value.concrete), ..value },
            _ => value,
        }
    }
}
