//! Calls and their arguments.

use pathcomb_theory::word::Sign;

use super::{Lowering, is_expanded};
use crate::ir::{Passed, Statement, Type, Typed};
use crate::names::plain_name;
use crate::{Argument, Call, FloatKind, Instruction};

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        statement: &Statement,
        callee: &Typed,
        passed: &[Passed],
        fixed: Option<usize>,
    ) -> Option<()> {
        let name = statement.op.callee(self.symbols).map_or("", plain_name);
        if is_expanded(name) {
            let arguments: Vec<_> = passed.iter().map(|passed| &passed.value).collect();
            let values = self.expand(name, &arguments, statement.ty)?;
            return self.define(statement, values);
        }
        if let ("alloca", [size]) = (name, passed) {
            let count = self.widened(&size.value, Sign::Unsigned)?;
            let address = self.produce(64, |to| Instruction::Allocate { to, count, item_size: 1 });
            return self.define(statement, vec![address]);
        }

        let mut arguments = Vec::new();
        for (index, &Passed { ref value, by_value, is_signed, .. }) in passed.iter().enumerate() {
            let by_value = by_value.map(|ty| u32::try_from(self.types.size(ty))).transpose().ok()?;
            let is_vector = matches!(self.types.get(value.ty), Type::Vector(..));
            if (is_vector || self.types.is_wide(value.ty)) && name.starts_with("llvm.") {
                return None;
            }
            // The assignment of a struct, whose address may have come from one of its fields.
            let copies_struct = name == "llvm.memcpy" && index < 2 && passed.get(2)?.value.bits().is_some();
            if copies_struct || by_value.is_some() {
                let value = self.unbounded(value)?;
                arguments.push(Argument {
                    value,
                    width: 64,
                    float: None,
                    is_pointer: true,
                    is_signed,
                    by_value,
                });
                continue;
            }
            let lanes = self.lanes(value)?;
            if is_vector && fixed.is_some_and(|fixed| fixed > 0 && index >= fixed) {
                // `va_arg` looks for all lanes in one register.
                let (value, width) = self.pack(&lanes)?;
                let float = Some(if width > 64 { FloatKind::Quadruple } else { FloatKind::Double });
                arguments.push(Argument { value, width, float, is_pointer: false, is_signed, by_value });
                continue;
            }
            arguments.extend(lanes.into_iter().map(|(value, leaf)| Argument {
                value,
                width: leaf.width,
                float: leaf.float,
                is_pointer: leaf.is_pointer,
                is_signed,
                by_value,
            }));
        }
        let results = match statement.result {
            Some(result) => self.registers_of(result, statement.ty)?,
            None => 0..0,
        };
        let call = Call {
            callee: self.scalar(callee)?,
            arguments,
            result: if results.is_empty() { 0 } else { results.start },
            result_count: results.len() as u32,
            result_float: self.types.leaves(statement.ty)?.first().and_then(|leaf| leaf.float),
            is_result_used: true,
        };
        self.body.calls.push(call);
        self.emit(Instruction::Call(self.body.calls.len() as u32 - 1));
        Some(())
    }
}
