//! Follows the parameters of one function through its registers, and notes what is done with them.

use std::collections::BTreeMap;

use pathcomb_c_code::{
    AbiPassing, Address, Body, CType, CTypeId, Code, Constant, FunctionId, Instruction, Operand, Register,
};
use pathcomb_theory::word::Arithmetic;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::kinds::Kinds;

/// Loops rarely need more than three.
const MAX_PASSES: usize = 8;
const MAX_ORIGINS: usize = 12;

/// Something whose value a register may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Parameter(FunctionId, usize),
    /// What a parameter points to.
    Pointee(FunctionId, usize),
    /// A field of any struct of this type.
    Field(CTypeId, usize),
    /// A pointer to some struct of this type.
    Object(CTypeId),
    /// The address of a local.
    Local(u32),
    /// The address of a global.
    Global(usize),
}

impl Subject {
    /// What it points to.
    pub fn target(self, code: &Code) -> Option<CTypeId> {
        match self {
            Subject::Parameter(function, index) => code.pointee(code.parameters(function).get(index)?.ty),
            Subject::Pointee(function, index) => {
                code.pointee(Subject::Parameter(function, index).target(code)?)
            }
            Subject::Field(record, index) => {
                let mut ty = code.fields(record)[index].ty;
                while let CType::Array { item, .. } = code.plain(ty) {
                    ty = *item;
                }
                code.pointee(ty)
            }
            Subject::Object(record) => Some(record),
            Subject::Global(index) => code.globals[index].ty,
            Subject::Local(_) => None,
        }
    }

    pub fn record(self, code: &Code) -> Option<CTypeId> {
        code.record(self.target(code)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub subject: Subject,
    pub offset: i64,
    /// Whether something unknown has been added too.
    pub is_moved: bool,
    /// Whether that may be positive.
    pub may_advance: bool,
    /// Whether it points into an array that is a field.
    pub is_inner: bool,
    /// Whether the register holds no pointer, but a character that was read through it.
    pub is_unit: bool,
}

impl Origin {
    fn of(subject: Subject) -> Origin {
        Origin { subject, offset: 0, is_moved: false, may_advance: false, is_inner: false, is_unit: false }
    }

    /// Whether it points before the place that the subject points to.
    pub fn is_before(self) -> bool {
        self.offset < 0 && !self.may_advance
    }

    /// Whether the register holds the subject's very value.
    pub fn is_exact(self) -> bool {
        self == Origin::of(self.subject)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origins {
    pub all: SmallVec<[Origin; 2]>,
    /// Whether it may also come from somewhere else.
    pub is_mixed: bool,
}

impl Origins {
    fn of(subject: Subject) -> Origins {
        Origins { all: SmallVec::from_elem(Origin::of(subject), 1), is_mixed: false }
    }

    /// Whether that changed it.
    fn join(&mut self, other: &Origins) -> bool {
        let before = self.clone();
        self.is_mixed |= other.is_mixed || other.all.is_empty();
        for origin in &other.all {
            let is_alike = |own: &&mut Origin| (own.subject, own.is_unit) == (origin.subject, origin.is_unit);
            if let Some(own) = self.all.iter_mut().find(is_alike) {
                own.is_moved |= origin.is_moved || own.offset != origin.offset;
                own.may_advance |= origin.may_advance || own.offset < origin.offset;
                own.is_inner |= origin.is_inner;
            } else if self.all.len() < MAX_ORIGINS {
                self.all.push(*origin);
            }
        }
        *self != before
    }

    fn changed(mut self, change: impl Fn(&mut Origin)) -> Origins {
        self.all.iter_mut().for_each(change);
        self
    }

    pub fn pointers(&self) -> impl Iterator<Item = Origin> {
        self.all.iter().copied().filter(|origin| !origin.is_unit)
    }
}

/// The origins of the registers that are assigned more than once.
type State = BTreeMap<Register, Origins>;

pub struct Tracer<'c> {
    pub code: &'c Code,
    pub function: FunctionId,
    pub body: &'c Body,
    is_variable: Vec<bool>,
    /// For the other registers.
    fixed: Vec<Origins>,
    state: State,
    entries: FxHashMap<u32, State>,
    /// What has been stored in each local, at each offset.
    pub locals: BTreeMap<(u32, i64), Origins>,
    has_changed: bool,
}

impl<'c> Tracer<'c> {
    pub fn new(code: &'c Code, function: FunctionId, body: &'c Body) -> Tracer<'c> {
        let mut writes = vec![0u32; body.widths.len()];
        writes[..body.parameter_count as usize].fill(1);
        for register in (0..body.instructions.len()).flat_map(|index| body.written_registers(index)) {
            writes[register as usize] += 1;
        }
        let mut tracer = Tracer {
            code,
            function,
            body,
            is_variable: writes.iter().map(|&count| count > 1).collect(),
            fixed: vec![Origins::default(); body.widths.len()],
            state: State::new(),
            entries: FxHashMap::default(),
            locals: BTreeMap::new(),
            has_changed: true,
        };
        for (index, register) in parameter_registers(code, function).into_iter().enumerate() {
            if let Some(register) = register {
                tracer.assign(register, Origins::of(Subject::Parameter(function, index)));
            }
        }
        tracer.entries.insert(0, std::mem::take(&mut tracer.state));
        for _ in 0..MAX_PASSES {
            if std::mem::take(&mut tracer.has_changed) {
                tracer.pass(&mut |_, _| {});
            }
        }
        tracer
    }

    /// Goes through the instructions in order, and shows each with the origins as they are before it.
    pub fn pass(&mut self, visit: &mut dyn FnMut(&Tracer<'c>, usize)) {
        let mut falls_in = false;
        for (index, instruction) in self.body.instructions.iter().enumerate() {
            if self.entries.contains_key(&(index as u32)) {
                if falls_in {
                    self.flow_to(index as u32);
                }
                self.state = self.entries[&(index as u32)].clone();
            } else if !falls_in {
                continue;
            }
            visit(self, index);
            self.step(index);
            falls_in = instruction.falls_through();
            if !falls_in {
                self.body.successors(index).into_iter().for_each(|target| self.flow_to(target));
            }
        }
    }

    fn flow_to(&mut self, target: u32) {
        let Some(entry) = self.entries.get_mut(&target) else {
            self.has_changed = true;
            self.entries.insert(target, self.state.clone());
            return;
        };
        for (register, origins) in entry.iter_mut().filter(|(register, _)| !self.state.contains_key(register))
        {
            self.has_changed |= self.is_variable[*register as usize] && origins.join(&Origins::default());
        }
        for (register, origins) in &self.state {
            let unknown = || Origins { is_mixed: true, ..Origins::default() };
            self.has_changed |= entry.entry(*register).or_insert_with(unknown).join(origins);
        }
    }

    pub fn constant(&self, operand: Operand) -> Option<u64> {
        match self.code.constants.get(operand.index()).filter(|_| operand.is_constant())? {
            Constant::Bits(bits) => Some(*bits as u64),
            Constant::Narrowed(address, _) => Some(address.0),
            Constant::Undefined(_) => None,
        }
    }

    pub fn callee(&self, operand: Operand) -> Option<FunctionId> {
        self.code.function_at(Address(self.constant(operand)?))
    }

    pub fn origins(&self, operand: Operand) -> Origins {
        match operand.as_register() {
            Some(register) if self.is_variable[register as usize] => {
                self.state.get(&register).cloned().unwrap_or_default()
            }
            Some(register) => self.fixed[register as usize].clone(),
            None => self.global(operand).unwrap_or_default(),
        }
    }

    fn global(&self, operand: Operand) -> Option<Origins> {
        let address = Address(self.constant(operand)?);
        let index = address.object().index().checked_sub(self.code.global_object(0).index())?;
        self.code.globals.get(index).filter(|global| !global.is_constant)?;
        Some(Origins::of(Subject::Global(index)).changed(|origin| origin.offset = address.offset()))
    }

    fn assign(&mut self, register: Register, origins: Origins) {
        if !self.is_variable[register as usize] {
            self.fixed[register as usize] = origins;
        } else if origins.all.is_empty() {
            self.state.remove(&register);
        } else {
            self.state.insert(register, origins);
        }
    }

    fn step(&mut self, index: usize) {
        let origins = match self.body.instructions[index] {
            Instruction::Copy { from, .. }
            | Instruction::Extend { from, .. }
            | Instruction::Truncate { from, .. } => self.origins(from),
            Instruction::Integer { op: Arithmetic::Add | Arithmetic::Sub, a, b, .. } if b.is_constant() => {
                let mut origins = self.origins(a).changed(|origin| origin.is_moved = true);
                origins.all.retain(|origin| !origin.is_unit);
                origins
            }
            Instruction::Select { then, otherwise, .. } => {
                let mut origins = Origins { is_mixed: true, ..self.origins(then) };
                origins.join(&self.origins(otherwise));
                origins
            }
            Instruction::Local { slot, .. } => Origins::of(Subject::Local(slot)),
            Instruction::Offset { base, index, scale, .. } => match self.constant(index) {
                Some(count) => self.origins(base).changed(|origin| {
                    origin.offset =
                        origin.offset.wrapping_add(count.cast_signed().wrapping_mul(scale.into()));
                }),
                None => {
                    self.origins(base).changed(|origin| (origin.is_moved, origin.may_advance) = (true, true))
                }
            },
            Instruction::Narrow { base, size, .. } => {
                self.origins(base).changed(|origin| origin.is_inner = size > 0)
            }
            Instruction::Load { address, size, .. } => self.load(address, size),
            Instruction::Store { address, value, .. } => return self.store(address, value),
            Instruction::Call(call) => self.result(self.body.calls[call as usize].callee),
            _ => Origins::default(),
        };
        for register in self.body.written_registers(index) {
            self.assign(register, origins.clone());
        }
    }

    /// What is at the place that a pointer with this origin points to.
    pub fn contents(&self, origin: Origin) -> Option<Subject> {
        if let Some(record) = origin.subject.record(self.code) {
            let offset = origin.offset.rem_euclid(self.code.size_of(record).max(1) as i64);
            return self
                .code
                .field_at(record, offset as u64)
                .map(|(record, index)| Subject::Field(record, index));
        }
        match origin.subject {
            Subject::Parameter(function, index) => Some(Subject::Pointee(function, index)),
            other => self.code.pointed_record(other.target(self.code)?).map(Subject::Object),
        }
    }

    fn load(&self, address: Operand, size: u8) -> Origins {
        let from = self.origins(address);
        let mut loaded = Origins { is_mixed: from.is_mixed, ..Origins::default() };
        for origin in from.pointers() {
            let target = origin.subject.target(self.code);
            let found = if let Subject::Local(slot) = origin.subject {
                Origins {
                    is_mixed: true,
                    ..self.locals.get(&(slot, origin.offset)).cloned().unwrap_or_default()
                }
            } else if size < 8 && target.is_some_and(|ty| self.code.is_byte(ty) || self.code.is_character(ty))
            {
                Origins { all: SmallVec::from_elem(Origin { is_unit: true, ..origin }, 1), is_mixed: false }
            } else {
                self.contents(origin).map(Origins::of).unwrap_or_default()
            };
            loaded.join(&found);
        }
        loaded
    }

    fn store(&mut self, address: Operand, value: Operand) {
        let value = self.origins(value);
        for origin in self.origins(address).pointers().filter(|_| !value.all.is_empty()) {
            if let Subject::Local(slot) = origin.subject {
                self.has_changed |= self.locals.entry((slot, origin.offset)).or_default().join(&value);
            }
        }
    }

    /// A pointer to a struct, if the callee declares that. Fresh memory is taken for what the caller returns.
    fn result(&self, callee: Operand) -> Origins {
        let returned = |function: FunctionId| Some(self.code.function(function).signature.as_ref()?.result);
        let is_untyped =
            |ty: CTypeId| self.code.pointee(ty).is_some_and(|ty| *self.code.plain(ty) == CType::Void);
        let ty = match self.callee(callee) {
            Some(function) if super::library::allocates(&self.code.function(function).name) => {
                returned(self.function)
            }
            Some(function) if returned(function).is_some_and(is_untyped) => returned(self.function),
            Some(function) => returned(function),
            None => None,
        };
        ty.and_then(|ty| self.code.pointed_record(ty))
            .map(Subject::Object)
            .map(Origins::of)
            .unwrap_or_default()
    }
}

/// For each parameter of the source, its register, if it has just one. That is also its index among a call's arguments.
pub fn parameter_registers(code: &Code, function: FunctionId) -> Vec<Option<Register>> {
    let Some(signature) = &code.function(function).signature else { return Vec::new() };
    let mut next = Register::from(signature.result_passing == AbiPassing::Memory);
    let register = |parameter: &pathcomb_c_code::SourceParameter| {
        let count =
            if let AbiPassing::Pieces(pieces) = &parameter.passing { pieces.len() as Register } else { 1 };
        next += count;
        (count == 1 && code.record(parameter.ty).is_none()).then(|| next - 1)
    };
    signature.parameters.iter().map(register).collect()
}
