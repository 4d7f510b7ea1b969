//! The intrinsics that become instructions.

use pathcomb_theory::word::{Arithmetic, Relation, Sign};

use super::Lowering;
use crate::ir::{Leaf, TypeId, Typed, truncate};
use crate::{FloatKind, FloatOp, Instruction, Operand, Orders, Overflow};

#[derive(Clone, Copy)]
enum Expansion {
    Nothing,
    FirstArgument,
    Scope { starts: bool },
    WithOverflow(Arithmetic, Sign),
    MultiplyAdd,
    FloatAbs,
    Abs,
    Extreme,
    IsConstant,
    ObjectSize,
    FloatClass,
    Mask,
}

fn expansion(name: &str) -> Option<Expansion> {
    Some(match name.strip_prefix("llvm.")? {
        "prefetch"
        | "donothing"
        | "sideeffect"
        | "var.annotation"
        | "fake.use"
        | "clear_cache"
        | "experimental.noalias.scope.decl" => Expansion::Nothing,
        "expect"
        | "expect.with.probability"
        | "threadlocal.address"
        | "annotation"
        | "ptr.annotation"
        | "arithmetic.fence" => Expansion::FirstArgument,
        "lifetime.start" => Expansion::Scope { starts: true },
        "lifetime.end" => Expansion::Scope { starts: false },
        "sadd.with.overflow" => Expansion::WithOverflow(Arithmetic::Add, Sign::Signed),
        "uadd.with.overflow" => Expansion::WithOverflow(Arithmetic::Add, Sign::Unsigned),
        "ssub.with.overflow" => Expansion::WithOverflow(Arithmetic::Sub, Sign::Signed),
        "usub.with.overflow" => Expansion::WithOverflow(Arithmetic::Sub, Sign::Unsigned),
        "smul.with.overflow" => Expansion::WithOverflow(Arithmetic::Mul, Sign::Signed),
        "umul.with.overflow" => Expansion::WithOverflow(Arithmetic::Mul, Sign::Unsigned),
        "fmuladd" => Expansion::MultiplyAdd,
        "fabs" => Expansion::FloatAbs,
        "abs" => Expansion::Abs,
        "smax" | "smin" | "umax" | "umin" => Expansion::Extreme,
        "is.constant" => Expansion::IsConstant,
        "objectsize" => Expansion::ObjectSize,
        "is.fpclass" => Expansion::FloatClass,
        "ptrmask" => Expansion::Mask,
        _ => return None,
    })
}

/// Whether a call of the function with this plain name leaves no call behind.
pub(crate) fn is_expanded(name: &str) -> bool {
    expansion(name).is_some()
}

impl Lowering<'_> {
    pub(super) fn expand(&mut self, name: &str, arguments: &[&Typed], ty: TypeId) -> Option<Vec<Operand>> {
        if self.types.is_wide(ty) {
            return None;
        }
        match (expansion(name)?, arguments) {
            (Expansion::Nothing, _) => Some(Vec::new()),
            (Expansion::FirstArgument, [first, ..]) => self.operands(first),
            (Expansion::Scope { starts }, [.., address]) => {
                self.scope(address, starts);
                Some(Vec::new())
            }
            (Expansion::WithOverflow(op, sign), [a, b]) => {
                let (width, a, b) = (self.types.scalar(a.ty)?.width, self.scalar(a)?, self.scalar(b)?);
                let overflows = self.produce(1, |to| Instruction::Overflows { op, width, sign, to, a, b });
                Some(vec![self.wrapping(op, width, a, b), overflows])
            }
            (Expansion::MultiplyAdd, [a, b, c]) => {
                let mut addends = self.operands(c)?.into_iter();
                self.pairwise(a, b, |this, leaf, a, b| {
                    let product = this.float(FloatOp::Mul, leaf, a, b)?;
                    this.float(FloatOp::Add, leaf, product, addends.next()?)
                })
            }
            (Expansion::FloatAbs, [a]) => {
                self.pairwise(a, a, |this, leaf, a, _| this.float(FloatOp::Abs, leaf, a, a))
            }
            (Expansion::Abs, [a, is_least_undefined]) => {
                let overflow = if is_least_undefined.bits()? == 0 {
                    Overflow::Wraps
                } else {
                    Overflow::Fails(Sign::Signed)
                };
                self.pairwise(a, a, |this, Leaf { width, .. }, value, _| {
                    let (op, zero) = (Arithmetic::Sub, this.bits(0));
                    let negated = this.produce(width, |to| Instruction::Integer {
                        op,
                        width,
                        overflow,
                        to,
                        a: zero,
                        b: value,
                    });
                    let is_negative = this.compare(Relation::Less(Sign::Signed), width, value, zero);
                    Some(this.select(width, is_negative, negated, value))
                })
            }
            (Expansion::Extreme, [a, b]) => {
                self.pairwise(a, b, |this, leaf, a, b| this.extreme(name, leaf.width, a, b))
            }
            (Expansion::IsConstant, _) => Some(vec![self.bits(0)]),
            (Expansion::ObjectSize, [_, wants_least, ..]) => {
                let unknown = if wants_least.bits()? == 0 { u128::MAX } else { 0 };
                Some(vec![self.bits(truncate(unknown, self.types.scalar(ty)?.width.into()))])
            }
            (Expansion::FloatClass, [a, classes]) => {
                let classes = classes.bits()?;
                self.pairwise(a, a, |this, leaf, value, _| this.is_in_classes(leaf.float?, value, classes))
            }
            (Expansion::Mask, [a, b]) => {
                self.pairwise(a, b, |this, leaf, a, b| Some(this.wrapping(Arithmetic::And, leaf.width, a, b)))
            }
            _ => None,
        }
    }

    fn float(&mut self, op: FloatOp, leaf: Leaf, a: Operand, b: Operand) -> Option<Operand> {
        let kind = leaf.float?;
        Some(self.produce(leaf.width, |to| Instruction::Float { op, kind, to, a, b }))
    }

    /// The greater or the lesser of two integers, as an intrinsic or an atomic update names it.
    pub(super) fn extreme(&mut self, name: &str, width: u8, a: Operand, b: Operand) -> Option<Operand> {
        let relation = match name.trim_start_matches("llvm.") {
            "max" | "smax" => Relation::Greater(Sign::Signed),
            "min" | "smin" => Relation::Less(Sign::Signed),
            "umax" => Relation::Greater(Sign::Unsigned),
            "umin" => Relation::Less(Sign::Unsigned),
            _ => return None,
        };
        let is_first = self.compare(relation, width, a, b);
        Some(self.select(width, is_first, a, b))
    }

    /// The classes are bits: two kinds of NaN, then from minus infinity over both zeros up to infinity. They are
    /// tested by comparing floats, which the solver takes better than their bits.
    fn is_in_classes(&mut self, kind: FloatKind, value: Operand, classes: u128) -> Option<Operand> {
        const ABOVE: u8 = Orders::GREATER;
        const BELOW: u8 = Orders::LESS;
        let sign = 1u128 << (kind.width() - 1);
        let (least_normal, integer_bit) = match kind {
            FloatKind::Single => (1 << 23, 0),
            FloatKind::Double => (1 << 52, 0),
            FloatKind::Extended => (1 << 64, 1 << 63),
            FloatKind::Quadruple => (1 << 112, 0),
        };
        let (infinity, normal) = ((sign - least_normal) | integer_bit, least_normal | integer_bit);
        let ranges: [(u128, &[(u8, u128)]); 8] = [
            (0b11, &[(Orders::UNORDERED, 0)]),
            (1 << 2, &[(Orders::EQUAL, sign | infinity)]),
            (1 << 3, &[(ABOVE, sign | infinity), (BELOW | Orders::EQUAL, sign | normal)]),
            (1 << 4, &[(ABOVE, sign | normal), (BELOW, 0)]),
            (0b11 << 5, &[(Orders::EQUAL, 0)]),
            (1 << 7, &[(ABOVE, 0), (BELOW, normal)]),
            (1 << 8, &[(ABOVE | Orders::EQUAL, normal), (BELOW, infinity)]),
            (1 << 9, &[(Orders::EQUAL, infinity)]),
        ];
        let mut any = self.bits(0);
        for (mask, limits) in ranges.into_iter().filter(|(mask, _)| classes & mask != 0) {
            let mut tests = Vec::new();
            for &(orders, limit) in limits {
                let (orders, b) = (Orders(orders), self.bits(limit));
                tests.push(self.produce(1, |to| Instruction::FloatCompare { orders, kind, to, a: value, b }));
            }
            if classes & mask != mask {
                // One bit tells the two zeros apart, and one the two kinds of NaN.
                let (bit, is_set) = match mask {
                    0b11 => (least_normal >> if integer_bit == 0 { 1 } else { 2 }, classes & 2 != 0),
                    _ => (sign, classes & 1 << 5 != 0),
                };
                let (bit, zero) = (self.bits(bit), self.bits(0));
                let masked = self.wrapping(Arithmetic::And, kind.width(), value, bit);
                tests.push(self.compare(
                    if is_set { Relation::NotEqual } else { Relation::Equal },
                    kind.width(),
                    masked,
                    zero,
                ));
            }
            let all = tests.into_iter().reduce(|a, b| self.wrapping(Arithmetic::And, 1, a, b))?;
            any = if any.is_constant() { all } else { self.wrapping(Arithmetic::Or, 1, any, all) };
        }
        Some(any)
    }
}
