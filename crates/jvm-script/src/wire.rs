//! The form in which the runtime's `Input` reads messages, and its `Script` reads scripts.

use pathcomb_jvm_class::Member;

use crate::{Expression, Outlook, Purpose, Scalar, Script, Variable};

/// A message for the JVM. Numbers are big-endian.
#[derive(Clone, Debug, Default)]
pub struct Writer {
    pub bytes: Vec<u8>,
}

impl Writer {
    pub fn byte(&mut self, value: u8) -> &mut Writer {
        self.bytes.push(value);
        self
    }

    pub fn int(&mut self, value: i32) -> &mut Writer {
        self.bytes.extend(value.to_be_bytes());
        self
    }

    pub fn long(&mut self, value: i64) -> &mut Writer {
        self.bytes.extend(value.to_be_bytes());
        self
    }

    pub fn count(&mut self, value: usize) -> &mut Writer {
        self.int(value.try_into().unwrap_or(i32::MAX))
    }

    pub fn blob(&mut self, bytes: &[u8]) -> &mut Writer {
        self.count(bytes.len()).bytes.extend(bytes);
        self
    }

    /// For `Input.readText`.
    pub fn units(&mut self, units: &[u16]) -> &mut Writer {
        self.count(units.len()).bytes.extend(units.iter().flat_map(|unit| unit.to_be_bytes()));
        self
    }

    /// For `Input.readName`: in UTF-8, which is quicker for what is mostly ASCII.
    pub fn name(&mut self, name: &str) -> &mut Writer {
        self.blob(name.as_bytes())
    }

    fn member(&mut self, member: &Member) -> &mut Writer {
        self.name(&format!("{} {} {}", member.class, member.name, member.descriptor))
    }

    /// For `Script.read`.
    pub fn script(&mut self, script: &Script) -> &mut Writer {
        self.count(script.statements.len());
        for statement in &script.statements {
            self.byte(match statement.purpose {
                Purpose::Input => 0,
                Purpose::Call { is_complete: false, .. } => 1,
                Purpose::Call { is_complete: true, .. } => 2,
                Purpose::Requirement => 3,
            });
            let operands = statement.expression.operands();
            self.count(operands.len());
            for Variable(index) in operands {
                self.count(index);
            }
            self.expression(&statement.expression);
        }
        self
    }

    /// For the runtime's `Aftermath`.
    pub fn outlook(&mut self, outlook: &Outlook) -> &mut Writer {
        self.count(outlook.start).count(outlook.result.0).count(outlook.roots.len());
        let writer = outlook.roots.iter().fold(self, |writer, (_, root)| writer.count(root.0));
        writer.name(outlook.owner.as_deref().unwrap_or_default())
    }

    fn expression(&mut self, expression: &Expression) -> &mut Writer {
        match expression {
            Expression::Null => self.byte(0),
            Expression::Scalar(scalar) => {
                self.byte(1).byte(scalar.primitive().letter() as u8).long(match *scalar {
                    Scalar::Whole(_, number) => number,
                    Scalar::Float(number) => number.to_bits().into(),
                    Scalar::Double(number) => number.to_bits().cast_signed(),
                })
            }
            Expression::Text(units) => self.byte(2).units(units),
            Expression::Class(ty) => self.byte(3).name(&ty.descriptor()),
            Expression::Array { component, .. } => self.byte(4).name(&component.descriptor()),
            Expression::Collection { class, .. } => self.byte(5).name(class),
            Expression::Map { class, .. } => self.byte(6).name(class),
            Expression::StandIn { interface, answers } => {
                answers.iter().fold(self.byte(7).name(interface), |writer, (method, _)| writer.member(method))
            }
            Expression::Apply(operation, _) => {
                self.byte(8).byte(operation.action as u8).member(&operation.member)
            }
            Expression::Supply(_) => self.byte(9),
        }
    }
}
