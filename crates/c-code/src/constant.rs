//! The values of constants, once every symbol has its address.

use std::ops::Range;

use pathcomb_theory::word::{Arithmetic, Sign};

use crate::Address;
use crate::ir::{Cast, Item, Op, Step, SymbolId, Type, TypeId, Typed, Value, signed, truncate};
use crate::link::Linked;

#[derive(Clone, Debug, Default)]
pub(crate) struct Known {
    pub bits: u128,
    /// The offsets of the field that an address must stay in.
    pub bounds: Option<Range<u32>>,
}

impl Linked<'_> {
    pub fn evaluate(&self, ty: TypeId, value: &Value) -> Option<Known> {
        let width = self.module.ir.types.scalar(ty)?.width.into();
        let bits = match value {
            Value::Zero => 0,
            Value::Bits(bits) => *bits,
            Value::Symbol(id) => self.addresses[*id]?.0.into(),
            Value::Label(function, name) => {
                let Item::Function(definition) = &self.module.ir.symbols[*function].item else { return None };
                let block = definition.blocks.iter().find(|block| definition.name(block.label) == name)?;
                label_address(self.addresses[*function]?, block.label).into()
            }
            Value::Expression(op) => match &**op {
                Op::Element { source, base, indices } => return self.element(*source, base, indices),
                op => self.compute(op, ty)?,
            },
            Value::Local(_) | Value::Limbs(_) | Value::Bytes(_) | Value::Aggregate(_) | Value::Splat(_) => {
                return None;
            }
        };
        Some(Known { bits: truncate(bits, width), bounds: None })
    }

    /// Its bits, and their value with a sign.
    fn number(&self, value: &Typed) -> Option<(u128, i128)> {
        let bits = self.evaluate(value.ty, &value.value)?.bits;
        Some((bits, signed(bits, self.module.ir.types.scalar(value.ty)?.width.into())))
    }

    fn compute(&self, op: &Op, ty: TypeId) -> Option<u128> {
        Some(match op {
            Op::Cast(Cast::Resize(Sign::Signed), from) => self.number(from)?.1 as u128,
            Op::Cast(Cast::Resize(Sign::Unsigned) | Cast::Reinterpret, from) => self.number(from)?.0,
            Op::Select(condition, then, otherwise) => {
                self.evaluate(ty, &if self.number(condition)?.0 == 0 { otherwise } else { then }.value)?.bits
            }
            Op::Compare(relation, a, b) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                let order = if relation.sign() == Some(Sign::Signed) { a.1.cmp(&b.1) } else { a.0.cmp(&b.0) };
                relation.holds(order).into()
            }
            Op::Integer(op, _, a, b) => {
                let ((a, signed_a), (b, signed_b)) = (self.number(a)?, self.number(b)?);
                match op {
                    Arithmetic::Add => a.wrapping_add(b),
                    Arithmetic::Sub => a.wrapping_sub(b),
                    Arithmetic::Mul => a.wrapping_mul(b),
                    Arithmetic::Div(Sign::Signed) => signed_a.checked_div(signed_b)? as u128,
                    Arithmetic::Div(Sign::Unsigned) => a.checked_div(b)?,
                    Arithmetic::Rem(Sign::Signed) => signed_a.checked_rem(signed_b)? as u128,
                    Arithmetic::Rem(Sign::Unsigned) => a.checked_rem(b)?,
                    Arithmetic::And => a & b,
                    Arithmetic::Or => a | b,
                    Arithmetic::Xor => a ^ b,
                    Arithmetic::Shl => a.checked_shl(b as u32)?,
                    Arithmetic::Shr(Sign::Signed) => signed_a.checked_shr(b as u32)? as u128,
                    Arithmetic::Shr(Sign::Unsigned) => a.checked_shr(b as u32)?,
                }
            }
            _ => return None,
        })
    }

    fn element(&self, source: TypeId, base: &Typed, indices: &[Typed]) -> Option<Known> {
        let Known { bits, mut bounds } = self.indexed(source, base)?;
        let mut address = bits as u64;
        for step in self.module.ir.types.steps(source, indices)?.0 {
            match step {
                Step::Index(index, scale) => {
                    address = address.wrapping_add((self.number(index)?.1 as u64).wrapping_mul(scale));
                }
                Step::Field { offset, bound } => {
                    address = address.wrapping_add(offset);
                    // Old clangs write a cast of the whole struct as the address of its first field.
                    bounds = bound.filter(|_| offset > 0).and_then(|size| field_at(Address(address), size));
                }
            }
        }
        Some(Known { bits: address.into(), bounds })
    }

    /// A constant address that is about to be indexed as a `source`. The step to a first field is folded away in
    /// constants, so the type of the global has to tell whether an array is one.
    pub fn indexed(&self, source: TypeId, base: &Typed) -> Option<Known> {
        let ir = &self.module.ir;
        let mut known = self.evaluate(base.ty, &base.value)?;
        if let Type::Array(..) = ir.types.get(source)
            && let Some(Item::Variable { ty, .. }) = root(&base.value).map(|id| &ir.symbols[id].item)
            && let address = Address(known.bits as u64)
            && let Some(size) = ir.types.bound_at(*ty, address.offset() as u64, source)
        {
            known.bounds = field_at(address, size);
        }
        Some(known)
    }

    /// The bytes of a global up to the last that is not zero.
    pub fn initial_bytes(&self, ty: TypeId, value: &Value, budget: &mut u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        self.write(ty, value, 0, &mut bytes, budget)?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        Some(bytes)
    }

    fn write(
        &self,
        ty: TypeId,
        value: &Value,
        offset: u64,
        bytes: &mut Vec<u8>,
        budget: &mut u64,
    ) -> Option<()> {
        let types = &self.module.ir.types;
        let mut put = |data: &[u8]| {
            let end = offset as usize + data.len();
            *budget = budget.checked_sub(end.saturating_sub(bytes.len()) as u64)?;
            bytes.resize(end.max(bytes.len()), 0);
            bytes[offset as usize..end].copy_from_slice(data);
            Some(())
        };
        match value {
            Value::Zero => Some(()),
            Value::Bytes(data) => put(data.get(..types.size(ty) as usize)?),
            Value::Aggregate(items) => items.iter().zip(0..).try_for_each(|(item, index)| {
                let (ty, start) = types.part(ty, index)?;
                self.write(ty, &item.value, offset + start, bytes, budget)
            }),
            Value::Splat(item) => types.leaves(ty)?.iter().try_for_each(|leaf| {
                let lane = types.part(ty, 0).filter(|(lane, _)| types.scalar(*lane).is_some())?.0;
                self.write(lane, &item.value, offset + leaf.offset, bytes, budget)
            }),
            _ => {
                put(&self.evaluate(ty, value)?.bits.to_le_bytes()
                    [..types.scalar(ty)?.width.div_ceil(8).into()])
            }
        }
    }
}

/// A label lies a little after the start of its function, where no call can go.
pub(crate) fn label_address(function: Address, label: u32) -> u64 {
    function.0.wrapping_add(1 + u64::from(label))
}

fn field_at(address: Address, size: u32) -> Option<Range<u32>> {
    let start = u32::try_from(address.offset()).ok()?;
    Some(start..start.checked_add(size)?)
}

fn root(value: &Value) -> Option<SymbolId> {
    match value {
        Value::Symbol(id) => Some(*id),
        Value::Expression(op) => match &**op {
            Op::Element { base, .. } => root(&base.value),
            _ => None,
        },
        _ => None,
    }
}
