//! Arithmetic, casts, and the parts of aggregates and vectors.

use pathcomb_model::FindingKind;
use pathcomb_theory::word::{Arithmetic, Relation, Sign};

use super::Lowering;
use crate::ir::{Cast, Leaf, Op, Statement, TypeId, Typed, Value};
use crate::{Instruction, Number, Operand};

impl Lowering<'_> {
    pub(super) fn compute(&mut self, statement: &Statement) -> Option<Vec<Operand>> {
        let kind = self.kind_of(statement);
        match &statement.op {
            &Op::Integer(op, overflow, ref a, ref b) => {
                if matches!(op, Arithmetic::Shl | Arithmetic::Shr(_)) {
                    self.check_wide_amount(b)?;
                }
                self.pairwise(a, b, |this, Leaf { width, .. }, a, b| {
                    Some(this.produce_as(kind, width, |to| Instruction::Integer {
                        op,
                        width,
                        overflow,
                        to,
                        a,
                        b,
                    }))
                })
            }
            &Op::Float(op, ref a, ref b) => self.pairwise(a, b, |this, leaf, a, b| {
                let float = leaf.float?;
                Some(this.produce_as(kind, leaf.width, |to| Instruction::Float { op, kind: float, to, a, b }))
            }),
            &Op::Compare(relation, ref a, ref b) => self.pairwise(a, b, |this, Leaf { width, .. }, a, b| {
                Some(this.produce_as(kind, 1, |to| Instruction::Compare { relation, width, to, a, b }))
            }),
            &Op::FloatCompare(orders, ref a, ref b) => self.pairwise(a, b, |this, leaf, a, b| {
                let float = leaf.float?;
                Some(this.produce_as(kind, 1, |to| Instruction::FloatCompare {
                    orders,
                    kind: float,
                    to,
                    a,
                    b,
                }))
            }),
            Op::Select(condition, then, otherwise) => {
                let mut conditions = self.operands(condition)?.into_iter().cycle();
                self.pairwise(then, otherwise, |this, leaf, a, b| {
                    Some(this.select(leaf.width, conditions.next()?, a, b))
                })
            }
            Op::Cast(cast, from) => self.cast(*cast, from, statement.ty),
            Op::Extract(whole, path) => {
                let (part, start) = self.types.locate(whole.ty, path)?;
                Some(self.operands(whole)?.get(start..start + self.types.leaves(part)?.len())?.to_vec())
            }
            Op::Insert(whole, part, path) => {
                let (start, part) = (self.types.locate(whole.ty, path)?.1, self.operands(part)?);
                let mut all = self.operands(whole)?;
                all.get_mut(start..start + part.len())?.copy_from_slice(&part);
                Some(all)
            }
            Op::ExtractLane(vector, index) => {
                let lanes = self.lanes(vector)?;
                let mut chosen = lanes.first()?.0;
                for (position, &(lane, leaf)) in lanes.iter().enumerate().skip(1) {
                    chosen = self.if_index(index, position, leaf.width, lane, chosen)?;
                }
                Some(vec![chosen])
            }
            Op::InsertLane(vector, item, index) => {
                let (lanes, item) = (self.lanes(vector)?.into_iter().enumerate(), self.scalar(item)?);
                lanes
                    .map(|(position, (lane, leaf))| self.if_index(index, position, leaf.width, item, lane))
                    .collect()
            }
            Op::Shuffle(a, b, mask) => {
                let both = [self.operands(a)?, self.operands(b)?].concat();
                let position = |index: usize| match &mask.value {
                    Value::Aggregate(items) => items.get(index)?.bits(),
                    Value::Splat(item) => item.bits(),
                    _ => mask.bits(),
                };
                (0..self.types.leaves(mask.ty)?.len())
                    .map(|index| both.get(position(index)? as usize).copied())
                    .collect()
            }
            _ => None,
        }
    }

    pub(super) fn pairwise(
        &mut self,
        a: &Typed,
        b: &Typed,
        mut each: impl FnMut(&mut Self, Leaf, Operand, Operand) -> Option<Operand>,
    ) -> Option<Vec<Operand>> {
        let pairs = self.lanes(a)?.into_iter().zip(self.operands(b)?);
        pairs.map(|((a, leaf), b)| each(self, leaf, a, b)).collect()
    }

    fn if_index(
        &mut self,
        index: &Typed,
        position: usize,
        width: u8,
        then: Operand,
        otherwise: Operand,
    ) -> Option<Operand> {
        if let Some(bits) = index.bits() {
            return Some(if bits == position as u128 { then } else { otherwise });
        }
        let (value, position) = (self.scalar(index)?, self.bits(position as u128));
        let is_there = self.compare(Relation::Equal, self.types.scalar(index.ty)?.width, value, position);
        Some(self.select(width, is_there, then, otherwise))
    }

    /// Clang cuts a shift's amount down to the width of what is shifted, which can hide that it is too large.
    fn check_wide_amount(&mut self, amount: &Typed) -> Option<()> {
        if let Some(Statement { op: Op::Cast(_, wide), .. }) = self.origin(amount)
            && self.name(amount.local()).starts_with("sh_prom")
            && let (Some(from), Some(to)) = (self.types.scalar(wide.ty), self.types.scalar(amount.ty))
            && from.width > to.width
        {
            let (wide, limit) = (self.scalar(wide)?, self.bits(to.width.into()));
            let condition = self.compare(Relation::Less(Sign::Unsigned), from.width, wide, limit);
            let message = self
                .program
                .text("the amount of a shift is negative, or not less than the width of the type");
            self.emit(Instruction::Check { condition, kind: FindingKind::Overflow, message });
        }
        Some(())
    }

    fn cast(&mut self, cast: Cast, from: &Typed, ty: TypeId) -> Option<Vec<Operand>> {
        let (lanes, leaves) = (self.lanes(from)?, self.types.leaves(ty)?);
        if cast == Cast::Reinterpret && lanes.len() != leaves.len() {
            let (whole, width) = self.pack(&lanes)?;
            return self.unpack(whole, width, &leaves);
        }
        let convert = |((from, source), result): ((Operand, Leaf), Leaf)| match cast {
            Cast::Reinterpret => (source.width == result.width).then_some(from),
            Cast::Resize(sign) => Some(self.resize(from, source.width, result.width, sign)),
            Cast::Convert(sign) => {
                source.float.or(result.float)?;
                let number = |leaf: Leaf| leaf.float.map_or(Number::Integer(leaf.width, sign), Number::Float);
                let (width, source, result) = (result.width, number(source), number(result));
                Some(self.produce(width, |to| Instruction::Convert { source, result, to, from }))
            }
        };
        lanes.into_iter().zip(leaves).map(convert).collect()
    }

    /// The lanes as one integer, with the first at its low end.
    pub(super) fn pack(&mut self, lanes: &[(Operand, Leaf)]) -> Option<(Operand, u8)> {
        let width = u8::try_from(lanes.iter().map(|(_, leaf)| u32::from(leaf.width)).sum::<u32>())
            .ok()
            .filter(|&width| width <= 128)?;
        let (mut whole, mut start) = (None, 0);
        for &(lane, leaf) in lanes {
            let mut part = self.resize(lane, leaf.width, width, Sign::Unsigned);
            if let Some(low) = whole {
                let amount = self.bits(start);
                part = self.wrapping(Arithmetic::Shl, width, part, amount);
                part = self.wrapping(Arithmetic::Or, width, low, part);
            }
            whole = Some(part);
            start += u128::from(leaf.width);
        }
        Some((whole?, width))
    }

    fn unpack(&mut self, whole: Operand, width: u8, leaves: &[Leaf]) -> Option<Vec<Operand>> {
        let (mut lanes, mut start) = (Vec::new(), 0);
        for leaf in leaves {
            let amount = self.bits(start);
            let part = if start == 0 {
                whole
            } else {
                self.wrapping(Arithmetic::Shr(Sign::Unsigned), width, whole, amount)
            };
            lanes.push(self.resize(part, width, leaf.width, Sign::Unsigned));
            start += u128::from(leaf.width);
        }
        (start == width.into()).then_some(lanes)
    }
}
