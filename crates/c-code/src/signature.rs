//! Matches the parameters of the source with those of the IR.

use pathcomb_theory::word::Sign;

use crate::debug_types::DebugTypes;
use crate::ir::{Definition, Op, Symbol, TypeId, Types};
use crate::{AbiPassing, CType, CTypeId, FloatKind, IntegerKind, Signature, SourceParameter};

/// Both ABIs pass a value of up to two of these in registers.
const WORD: u64 = 8;

impl DebugTypes<'_> {
    pub fn signature(&mut self, unit: usize, symbol: &Symbol, definition: &Definition) -> Option<Signature> {
        let ir = &self.units[unit].module.ir;
        let node = ir.metadata.node(symbol.debug?)?;
        let ty = self.read(unit, node.child("type"));
        let CType::Function { result, parameters: declared, .. } = self.bare(ty).clone() else { return None };

        let mut names = vec![String::new(); declared.len()];
        for statement in definition.blocks.iter().take(1).flat_map(|block| &block.statements) {
            if let Op::Declare(_, variable) = statement.op
                && let Some(variable) = ir.metadata.node(variable)
                && let Some(name) =
                    variable.number("arg").and_then(|number| names.get_mut((number as usize).checked_sub(1)?))
            {
                *name = variable.name();
            }
        }

        let mut passed = definition.parameters.iter().peekable();
        let result_passing = match passed.next_if(|first| first.is_result) {
            Some(_) => AbiPassing::Memory,
            None => AbiPassing::Pieces(pieces(&ir.types, definition.result, 0)?),
        };
        let mut parameters = Vec::new();
        for (name, ty) in names.into_iter().zip(declared) {
            let size = match self.bare(ty) {
                CType::Record { size, .. } | CType::Other { size, .. } => *size,
                CType::Integer { width, .. } => u64::from(width / 8).max(1),
                _ => WORD,
            };
            if size == 0 {
                parameters.push(SourceParameter { name, ty, passing: AbiPassing::Pieces(Vec::new()) });
                continue;
            }
            let first = passed.next()?;
            let passing = if first.by_value.is_some() || size > 2 * WORD && first.value.ty == TypeId::POINTER
            {
                AbiPassing::Memory
            } else {
                let mut all = pieces(&ir.types, first.value.ty, 0)?;
                if size > WORD
                    && ir.types.size(first.value.ty) <= WORD
                    && !is_whole(definition, first.value.local())
                {
                    all.extend(pieces(&ir.types, passed.next()?.value.ty, WORD)?);
                }
                AbiPassing::Pieces(all)
            };
            parameters.push(SourceParameter {
                name,
                ty: self.promoted(ty, &ir.types, first.value.ty),
                passing,
            });
        }
        passed.next().is_none().then_some(Signature { parameters, result, result_passing })
    }

    /// A function in the old style takes its small parameters as `int` and `double`.
    fn promoted(&mut self, declared: CTypeId, types: &Types, passed: TypeId) -> CTypeId {
        let ty = match (self.bare(declared), types.scalar(passed).map(|leaf| leaf.width)) {
            (CType::Float { kind: FloatKind::Single, .. }, Some(64)) => {
                CType::Float { name: "double".to_owned(), kind: FloatKind::Double }
            }
            (CType::Integer { width: ..32, .. }, Some(32)) => CType::Integer {
                name: "int".to_owned(),
                width: 32,
                sign: Sign::Signed,
                kind: IntegerKind::Number,
            },
            _ => return declared,
        };
        self.intern(ty, 0)
    }
}

/// Whether clang says that there is no second piece, as for a struct whose second half is padding.
fn is_whole(definition: &Definition, parameter: Option<u32>) -> bool {
    parameter.is_some_and(|local| definition.name(local).ends_with(".coerce"))
}

fn pieces(types: &Types, ty: TypeId, start: u64) -> Option<Vec<(u32, u8)>> {
    Some(types.leaves(ty)?.iter().map(|leaf| ((start + leaf.offset) as u32, leaf.width)).collect())
}
