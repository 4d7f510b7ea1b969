//! Addresses, loads and stores.

use pathcomb_theory::word::{Arithmetic, Relation, Sign};

use super::{Home, Lowering};
use crate::ir::{Leaf, Op, Statement, Step, Type, TypeId, Typed, signed, truncate};
use crate::{FloatOp, Instruction, Operand};

impl Lowering<'_> {
    pub(super) fn allocate(
        &mut self,
        statement: &Statement,
        item: TypeId,
        count: Option<&Typed>,
    ) -> Option<()> {
        if matches!(self.homes[statement.result? as usize], Home::Variable(..) | Home::Slot(_)) {
            return Some(());
        }
        let count = match count {
            Some(count) => self.widened(count, Sign::Unsigned)?,
            None => self.bits(1),
        };
        let item_size = u32::try_from(self.types.size(item)).ok()?;
        let address = self.produce(64, |to| Instruction::Allocate { to, count, item_size });
        self.define(statement, vec![address])
    }

    pub(super) fn widened(&mut self, value: &Typed, sign: Sign) -> Option<Operand> {
        let (width, value) = (self.types.scalar(value.ty)?.width, self.scalar(value)?);
        Some(self.resize(value, width, 64, sign))
    }

    pub(super) fn load(&mut self, address: &Typed, ty: TypeId) -> Option<Vec<Operand>> {
        if let Some(register) = self.variable(address) {
            return Some(vec![Operand::register(register)]);
        }
        let (base, leaves) = (self.scalar(address)?, self.leaves_in_memory(ty)?);
        Some(leaves.into_iter().map(|leaf| self.read(base, leaf)).collect())
    }

    pub(super) fn store(&mut self, address: &Typed, value: &Typed) -> Option<()> {
        let values = self.operands(value)?;
        if let Some(to) = self.variable(address) {
            self.emit(Instruction::Copy { to, from: *values.first()? });
            return Some(());
        }
        let base = self.scalar(address)?;
        for (leaf, value) in self.leaves_in_memory(value.ty)?.into_iter().zip(values) {
            self.write(base, leaf, value);
        }
        Some(())
    }

    /// The lanes of a vector of bits share their bytes.
    fn leaves_in_memory(&self, ty: TypeId) -> Option<Vec<Leaf>> {
        self.types.leaves(ty).filter(|_| !matches!(self.types.get(ty), Type::Vector(TypeId::BIT, _)))
    }

    fn read(&mut self, base: Operand, leaf: Leaf) -> Operand {
        let (address, size) = (self.displaced(base, leaf.offset), leaf.width.div_ceil(8));
        let bytes = self.produce(size * 8, |to| Instruction::Load { size, to, address });
        self.resize(bytes, size * 8, leaf.width, Sign::Unsigned)
    }

    fn write(&mut self, base: Operand, leaf: Leaf, value: Operand) {
        let (address, size) = (self.displaced(base, leaf.offset), leaf.width.div_ceil(8));
        let value = self.resize(value, leaf.width, size * 8, Sign::Unsigned);
        self.emit(Instruction::Store { size, is_pointer: leaf.is_pointer, address, value });
    }

    fn displaced(&mut self, base: Operand, offset: u64) -> Operand {
        if offset == 0 {
            return base;
        }
        let index = self.bits(offset.into());
        self.produce(64, |to| Instruction::Offset { to, base, index, scale: 1 })
    }

    fn narrowed(&mut self, base: Operand, size: u32) -> Operand {
        if !self.program.has_field_bounds {
            return base;
        }
        self.produce(64, |to| Instruction::Narrow { to, base, size })
    }

    pub(super) fn element(
        &mut self,
        statement: &Statement,
        source: TypeId,
        base: &Typed,
        indices: &[Typed],
    ) -> Option<Operand> {
        let (steps, _) = self.types.steps(source, indices)?;
        let name = self.name(statement.result);
        let enters_struct = matches!(steps.get(1), Some(Step::Field { .. }));
        // `(char *) field - offsetof(…)` is on its way back to the struct.
        let steps_back = name.starts_with("add.ptr")
            && source == TypeId::BYTE
            && matches!(indices, [index] if index.bits().is_some_and(|bits| signed(bits, 64) < -1));
        let mut address = match self.unit.indexed(source, base) {
            Some(known) if enters_struct => self.bits(known.bits),
            Some(known) => self.known(known),
            None if enters_struct && !self.is_known_as(base, source) => {
                let base = self.scalar(base)?;
                self.narrowed(base, 0)
            }
            None if steps_back => self.unbounded(base)?,
            None => self.scalar(base)?,
        };
        let mut pending = 0u64;
        for step in steps {
            match step {
                Step::Index(index, scale) => match index.bits() {
                    Some(bits) => {
                        let count = signed(bits, self.types.scalar(index.ty)?.width.into()) as u64;
                        pending = pending.wrapping_add(count.wrapping_mul(scale));
                    }
                    None => {
                        let (index, scale) = (self.widened(index, Sign::Signed)?, u32::try_from(scale).ok()?);
                        address =
                            self.produce(64, |to| Instruction::Offset { to, base: address, index, scale });
                    }
                },
                Step::Field { offset, bound } => {
                    pending = pending.wrapping_add(offset);
                    // To pass a struct in registers, clang reads all of it through its first field.
                    if let Some(size) = bound.filter(|_| !name.starts_with("coerce.dive")) {
                        address = self.displaced(address, std::mem::take(&mut pending));
                        address = self.narrowed(address, size);
                    }
                }
            }
        }
        Some(self.displaced(address, pending))
    }

    /// Whether a pointer was made as one to this type, so that any bounds on it are meant for that.
    fn is_known_as(&self, pointer: &Typed, ty: TypeId) -> bool {
        let mut origin = self.origin(pointer);
        for _ in 0..4 {
            match origin.map(|statement| &statement.op) {
                Some(Op::Alloca(..)) => return true,
                Some(Op::Element { source, base, indices }) if indices.len() == 1 && *source == ty => {
                    origin = self.origin(base)
                }
                Some(Op::Element { source, indices, .. }) => {
                    return indices.len() > 1
                        && self.types.steps(*source, indices).is_some_and(|(_, end)| end == ty);
                }
                _ => break,
            }
        }
        false
    }

    /// A pointer without the bounds of a field, unless it is taken from that field right here.
    pub(super) fn unbounded(&mut self, pointer: &Typed) -> Option<Operand> {
        let operand = self.scalar(pointer)?;
        let is_fresh = matches!(
            self.origin(pointer).map(|origin| &origin.op),
            Some(Op::Alloca(..) | Op::Element { .. })
        );
        Some(if is_fresh || operand.is_constant() { operand } else { self.narrowed(operand, 0) })
    }

    /// An atomic read, change and write. There is one thread.
    pub(super) fn update(&mut self, name: &str, address: &Typed, value: &Typed) -> Option<Operand> {
        let (leaf, address, value) =
            (self.types.scalar(value.ty)?, self.scalar(address)?, self.scalar(value)?);
        let (old, width) = (self.read(address, leaf), leaf.width);
        let new = match name {
            "xchg" => value,
            "add" => self.wrapping(Arithmetic::Add, width, old, value),
            "sub" => self.wrapping(Arithmetic::Sub, width, old, value),
            "and" => self.wrapping(Arithmetic::And, width, old, value),
            "or" => self.wrapping(Arithmetic::Or, width, old, value),
            "xor" => self.wrapping(Arithmetic::Xor, width, old, value),
            "nand" => {
                let (both, ones) = (
                    self.wrapping(Arithmetic::And, width, old, value),
                    self.bits(truncate(u128::MAX, width.into())),
                );
                self.wrapping(Arithmetic::Xor, width, both, ones)
            }
            "fadd" | "fsub" => {
                let (op, kind) = (if name == "fadd" { FloatOp::Add } else { FloatOp::Sub }, leaf.float?);
                self.produce(width, |to| Instruction::Float { op, kind, to, a: old, b: value })
            }
            _ => self.extreme(name, width, old, value)?,
        };
        self.write(address, leaf, new);
        Some(old)
    }

    pub(super) fn exchange(
        &mut self,
        address: &Typed,
        expected: &Typed,
        new: &Typed,
    ) -> Option<Vec<Operand>> {
        let leaf = self.types.scalar(new.ty)?;
        let (address, expected, new) = (self.scalar(address)?, self.scalar(expected)?, self.scalar(new)?);
        let old = self.read(address, leaf);
        let is_equal = self.compare(Relation::Equal, leaf.width, old, expected);
        let value = self.select(leaf.width, is_equal, new, old);
        self.write(address, leaf, value);
        Some(vec![old, is_equal])
    }
}
