//! Turns a function of the IR into instructions on registers.

mod calls;
mod control;
mod intrinsics;
mod locals;
mod memory;
mod sites;
mod values;
mod wide;

use pathcomb_model::{SiteId, SiteKind};
use pathcomb_theory::word::{Arithmetic, Relation, Sign};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use intrinsics::is_expanded;
use locals::Home;

use crate::ir::{Block, Definition, Leaf, Local, Op, Place, Statement, Symbol, TypeId, Typed, Types, Value};
use crate::link::{Linked, Program};
use crate::{Body, Constant, FunctionId, Instruction, Operand, Overflow, Register, tidy};

/// A method that gives `None` has met something that we cannot run.
struct Lowering<'a> {
    program: &'a mut Program,
    unit: &'a Linked<'a>,
    types: &'a Types,
    symbols: &'a [Symbol],
    definition: &'a Definition,
    function: FunctionId,
    body: Body,
    /// For each local of the IR.
    homes: Vec<Home>,
    origins: Vec<Option<&'a Statement>>,
    blocks: Vec<Option<&'a Block>>,
    /// Where each label is. The locals of the IR come first, and jumps name labels until the end.
    labels: Vec<Option<u32>>,
    /// The label of the current block.
    label: Local,
    /// The last place that was known.
    place: Option<Place>,
    operations: FxHashMap<(u32, u32), SiteId>,
    /// The files and lines that the current block has covered.
    covered: FxHashSet<(u32, u32)>,
}

pub(crate) fn lower(
    program: &mut Program,
    unit: &Linked,
    symbol: &Symbol,
    definition: &Definition,
    function: FunctionId,
) -> Body {
    let count = definition.names.len();
    // As for llvm-cov, a function's code starts at its opening brace.
    let brace_line = symbol.debug.and_then(|node| unit.module.ir.metadata.node(node)?.number("scopeLine"));
    let mut lowering = Lowering {
        program,
        unit,
        types: &unit.module.ir.types,
        symbols: &unit.module.ir.symbols,
        definition,
        function,
        body: Body::default(),
        homes: vec![Home::None; count],
        origins: vec![None; count],
        blocks: vec![None; count],
        labels: vec![None; count],
        label: 0,
        place: symbol
            .place
            .map(|place| Place { line: brace_line.map_or(place.line, |line| line as u32), ..place }),
        operations: FxHashMap::default(),
        covered: FxHashSet::default(),
    };
    for block in &definition.blocks {
        lowering.blocks[block.label as usize] = Some(block);
        for statement in &block.statements {
            if let Some(result) = statement.result {
                lowering.origins[result as usize] = Some(statement);
            }
        }
    }
    lowering.cover_line();
    if lowering.settle_locals().is_none() {
        lowering.unsupported("a parameter of this type");
    }
    for block in lowering.reachable_blocks() {
        lowering.block(block);
    }
    let mut body = lowering.resolve_labels();
    tidy::tidy(&mut body);
    body
}

impl<'a> Lowering<'a> {
    fn block(&mut self, block: &'a Block) {
        self.label = block.label;
        self.mark(block.label);
        if block.label != self.definition.blocks[0].label {
            self.covered.clear();
        }
        for statement in &block.statements {
            self.enter(statement);
            if self.statement(statement).is_none() {
                match statement.op.callee(self.symbols) {
                    Some(name) => self.unsupported(&format!("this call of `{name}`")),
                    None => self.unsupported("an operation on a value of this type"),
                }
            }
        }
        if self.body.instructions.last().is_none_or(Instruction::falls_through) {
            self.emit(Instruction::Unreachable);
        }
    }

    fn statement(&mut self, statement: &'a Statement) -> Option<()> {
        let ty = statement.ty;
        let values = match &statement.op {
            Op::Alloca(item, count) => return self.allocate(statement, *item, count.as_ref()),
            Op::Store { value, address } => return self.store(address, value),
            Op::Call { callee, arguments, fixed } => return self.call(statement, callee, arguments, *fixed),
            Op::Jump(_)
            | Op::Branch(..)
            | Op::Switch { .. }
            | Op::ComputedJump(..)
            | Op::Return(_)
            | Op::Unreachable => {
                return self.leave(&statement.op);
            }
            Op::Phi(_) | Op::Declare(..) | Op::Nothing => return Some(()),
            Op::Check(condition, kind, message) => {
                let (condition, message) = (self.scalar(condition)?, self.program.text(message));
                self.emit(Instruction::Check { condition, kind: *kind, message });
                return Some(());
            }
            Op::Unsupported(what) => {
                self.unsupported(what);
                return Some(());
            }
            Op::Load(address) => self.load(address, ty)?,
            Op::Element { source, base, indices } => vec![self.element(statement, *source, base, indices)?],
            Op::Update { name, address, value } => vec![self.update(name, address, value)?],
            Op::Exchange { address, expected, new } => self.exchange(address, expected, new)?,
            _ if self.is_wide(statement) => self.compute_wide(statement)?,
            _ => self.compute(statement)?,
        };
        self.define(statement, values)
    }

    /// Copies to the statement's result. Nearly all such copies are tidied away.
    fn define(&mut self, statement: &Statement, values: Vec<Operand>) -> Option<()> {
        let Some(result) = statement.result else { return Some(()) };
        let registers = self.registers_of(result, statement.ty).filter(|row| row.len() == values.len())?;
        for (to, from) in registers.zip(values) {
            self.emit(Instruction::Copy { to, from });
        }
        Some(())
    }

    fn operands(&mut self, typed: &Typed) -> Option<Vec<Operand>> {
        self.operands_of(typed.ty, &typed.value)
    }

    fn operands_of(&mut self, ty: TypeId, value: &Value) -> Option<Vec<Operand>> {
        if let Value::Local(local) = *value {
            if let (Home::Slot(slot), TypeId::POINTER) = (self.homes[local as usize], ty) {
                return Some(vec![self.produce(64, |to| Instruction::Local { to, slot })]);
            }
            return Some(self.registers_of(local, ty)?.map(Operand::register).collect());
        }
        if let Some(known) = self.unit.evaluate(ty, value) {
            return Some(vec![self.known(known)]);
        }
        let count = self.types.leaves(ty)?.len();
        let mut operands = Vec::new();
        match value {
            Value::Zero => operands.resize(count, self.bits(0)),
            Value::Bits(bits) => operands.extend(
                (0..count as u32)
                    .map(|limb| self.bits(bits.checked_shr(64 * limb).unwrap_or(0) as u64 as u128)),
            ),
            Value::Limbs(limbs) => operands.extend(limbs.iter().map(|&limb| self.bits(limb.into()))),
            Value::Splat(item) => operands.resize(count, self.scalar(item)?),
            Value::Bytes(bytes) => operands.extend(bytes.iter().map(|&byte| self.bits(byte.into()))),
            Value::Aggregate(items) => {
                for item in items {
                    operands.extend(self.operands(item)?);
                }
            }
            // Such as a conversion of an address to a float.
            Value::Expression(op) if !matches!(**op, Op::Element { .. }) => {
                let op = (**op).clone();
                operands =
                    self.compute(&Statement { result: None, ty, op, place: None, is_sanitizers: false })?;
            }
            _ => return None,
        }
        (operands.len() == count).then_some(operands)
    }

    fn scalar(&mut self, typed: &Typed) -> Option<Operand> {
        self.types.scalar(typed.ty)?;
        self.operands(typed)?.pop()
    }

    /// Each scalar of a value, with its type.
    fn lanes(&mut self, typed: &Typed) -> Option<Vec<(Operand, Leaf)>> {
        Some(self.operands(typed)?.into_iter().zip(self.types.leaves(typed.ty)?).collect())
    }

    fn known(&mut self, known: crate::constant::Known) -> Operand {
        self.program.constant(match known.bounds {
            Some(bounds) => Constant::Narrowed(crate::Address(known.bits as u64), bounds),
            None => Constant::Bits(known.bits),
        })
    }

    fn bits(&mut self, bits: u128) -> Operand {
        self.program.constant(Constant::Bits(bits))
    }

    fn register(&mut self, width: u8) -> Register {
        self.body.widths.push(width);
        self.body.widths.len() as Register - 1
    }

    fn emit(&mut self, instruction: Instruction) {
        self.emit_as(SiteKind::Operation, instruction);
    }

    fn emit_as(&mut self, kind: SiteKind, instruction: Instruction) {
        let site = self.site(kind);
        self.body.instructions.push(instruction);
        self.body.sites.push(site);
    }

    /// Emits an instruction that writes a new register.
    fn produce(&mut self, width: u8, instruction: impl FnOnce(Register) -> Instruction) -> Operand {
        self.produce_as(SiteKind::Operation, width, instruction)
    }

    fn produce_as(
        &mut self,
        kind: SiteKind,
        width: u8,
        instruction: impl FnOnce(Register) -> Instruction,
    ) -> Operand {
        let to = self.register(width);
        self.emit_as(kind, instruction(to));
        Operand::register(to)
    }

    fn unsupported(&mut self, what: &str) {
        let text = self.program.text(what);
        self.emit(Instruction::Unsupported(text));
    }

    fn wrapping(&mut self, op: Arithmetic, width: u8, a: Operand, b: Operand) -> Operand {
        self.produce(width, |to| Instruction::Integer { op, width, overflow: Overflow::Wraps, to, a, b })
    }

    fn compare(&mut self, relation: Relation, width: u8, a: Operand, b: Operand) -> Operand {
        self.produce(1, |to| Instruction::Compare { relation, width, to, a, b })
    }

    fn select(&mut self, width: u8, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.produce(width, |to| Instruction::Select { to, condition, then, otherwise })
    }

    fn resize(&mut self, from: Operand, from_width: u8, width: u8, sign: Sign) -> Operand {
        match width.cmp(&from_width) {
            std::cmp::Ordering::Less => self.produce(width, |to| Instruction::Truncate { width, to, from }),
            std::cmp::Ordering::Equal => from,
            std::cmp::Ordering::Greater => {
                self.produce(width, |to| Instruction::Extend { sign, from_width, width, to, from })
            }
        }
    }

    /// The name that clang gave to a value, which tells what it was made for.
    fn name(&self, local: Option<Local>) -> &'a str {
        local.map_or("", |local| self.definition.name(local))
    }

    fn origin(&self, value: &Typed) -> Option<&'a Statement> {
        self.origins[value.local()? as usize]
    }
}
