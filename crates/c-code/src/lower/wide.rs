//! Integers of more than 128 bits, in limbs of 64. Clang makes one of each long run of bit-fields, so this has what
//! those need: masks, shifts by constants, and casts.

use pathcomb_theory::word::{Arithmetic, Sign};

use super::Lowering;
use crate::Operand;
use crate::ir::{Cast, Op, Statement, TypeId, Typed};

impl Lowering<'_> {
    pub(super) fn is_wide(&self, statement: &Statement) -> bool {
        self.types.is_wide(statement.ty)
            || statement.op.operands().iter().any(|operand| self.types.is_wide(operand.ty))
    }

    pub(super) fn compute_wide(&mut self, statement: &Statement) -> Option<Vec<Operand>> {
        match &statement.op {
            &Op::Integer(op @ (Arithmetic::And | Arithmetic::Or | Arithmetic::Xor), _, ref a, ref b) => {
                self.pairwise(a, b, |this, leaf, a, b| Some(this.wrapping(op, leaf.width, a, b)))
            }
            Op::Integer(Arithmetic::Shl, _, a, amount) => {
                self.window(a, Sign::Unsigned, -i64::from(u16::try_from(amount.bits()?).ok()?), statement.ty)
            }
            Op::Integer(Arithmetic::Shr(sign), _, a, amount) => {
                self.window(a, *sign, u16::try_from(amount.bits()?).ok()?.into(), statement.ty)
            }
            Op::Cast(Cast::Resize(sign), from) => self.window(from, *sign, 0, statement.ty),
            _ => None,
        }
    }

    /// The value of type `ty` that starts at a bit of another, which has zeros below it and is extended above.
    fn window(&mut self, value: &Typed, sign: Sign, start: i64, ty: TypeId) -> Option<Vec<Operand>> {
        let (lanes, leaves) = (self.lanes(value)?, self.types.leaves(ty)?);
        if lanes.iter().map(|(_, leaf)| leaf).chain(&leaves).any(|leaf| leaf.width > 64) {
            return None;
        }
        let limbs: Vec<_> =
            lanes.into_iter().map(|(lane, leaf)| self.resize(lane, leaf.width, 64, sign)).collect();
        let zero = self.bits(0);
        let above = match sign {
            Sign::Signed => self.shifted(Arithmetic::Shr(sign), *limbs.last()?, 63),
            Sign::Unsigned => zero,
        };
        let limb = |index: i64| {
            usize::try_from(index).map_or(zero, |index| limbs.get(index).copied().unwrap_or(above))
        };
        let (first, offset) = (start.div_euclid(64), start.rem_euclid(64) as u128);
        let cut = leaves.iter().zip(first..).map(|(leaf, index)| {
            let mut bits = limb(index);
            if offset > 0 {
                let low = self.shifted(Arithmetic::Shr(Sign::Unsigned), bits, offset);
                let high = self.shifted(Arithmetic::Shl, limb(index + 1), 64 - offset);
                bits = self.wrapping(Arithmetic::Or, 64, low, high);
            }
            self.resize(bits, 64, leaf.width, Sign::Unsigned)
        });
        Some(cut.collect())
    }

    fn shifted(&mut self, op: Arithmetic, limb: Operand, amount: u128) -> Operand {
        let amount = self.bits(amount);
        self.wrapping(op, 64, limb, amount)
    }
}
