//! LLVM's textual IR, as far as clang writes it for C.

mod file;
mod layout;
mod metadata;
mod operation;
mod parser;
mod places;
mod simplify;
mod token;

use pathcomb_model::FindingKind;
use pathcomb_theory::word::{Arithmetic, Relation, Sign};

pub use file::{Failure, parse};
pub use layout::{Leaf, Step, Type, TypeId, Types};
pub use metadata::{Metadata, Node};
pub use places::{Lead, Place, Places, source_lines};

use crate::{Architecture, FloatOp, Orders, Overflow};

/// A value or a label of a function, as an index into [`Definition::names`].
pub type Local = u32;

/// An index into [`File::symbols`].
pub type SymbolId = usize;

#[derive(Debug)]
pub struct File {
    pub architecture: Architecture,
    pub types: Types,
    pub symbols: Vec<Symbol>,
    pub metadata: Metadata,
}

#[derive(Debug, Default)]
pub struct Symbol {
    pub name: String,
    pub linkage: Linkage,
    pub is_used: bool,
    /// Its node in the debug information.
    pub debug: Option<u32>,
    pub place: Option<Place>,
    pub item: Item,
}

/// Of two symbols of one name, the later kind wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// Null unless something defines it.
    Optional,
    #[default]
    Declared,
    Inline,
    Weak,
    Common,
    Strong,
    Static,
    /// A literal.
    Private,
}

#[derive(Debug, Default)]
pub enum Item {
    #[default]
    Unknown,
    Function(Definition),
    Variable {
        ty: TypeId,
        value: Option<Value>,
        is_constant: bool,
    },
    Alias(Typed),
}

/// A declaration has no blocks.
#[derive(Debug, Default)]
pub struct Definition {
    pub result: TypeId,
    pub parameters: Vec<Passed>,
    pub is_variadic: bool,
    pub blocks: Vec<Block>,
    pub names: Vec<String>,
}

#[derive(Debug)]
pub struct Block {
    pub label: Local,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub result: Option<Local>,
    pub ty: TypeId,
    pub op: Op,
    pub place: Option<Place>,
    pub is_sanitizers: bool,
}

#[derive(Clone, Debug)]
pub struct Typed {
    pub ty: TypeId,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub enum Value {
    Local(Local),
    Symbol(SymbolId),
    Bits(u128),
    /// A wide integer that is negative or does not fit `Bits`, from its low end.
    Limbs(Vec<u64>),
    /// Of any type. It also stands for `undef` and `poison`.
    Zero,
    Bytes(Vec<u8>),
    Aggregate(Vec<Typed>),
    Splat(Box<Typed>),
    Expression(Box<Op>),
    Label(SymbolId, String),
}

/// An argument or a parameter.
#[derive(Clone, Debug)]
pub struct Passed {
    pub value: Typed,
    pub by_value: Option<TypeId>,
    /// Whether it is the address for the result.
    pub is_result: bool,
    pub is_signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    /// Between integers and pointers.
    Resize(Sign),
    Reinterpret,
    /// To or from a float. The sign is the integer's.
    Convert(Sign),
}

#[derive(Clone, Debug)]
pub enum Op {
    Alloca(TypeId, Option<Typed>),
    Load(Typed),
    Store {
        value: Typed,
        address: Typed,
    },
    Element {
        source: TypeId,
        base: Typed,
        indices: Vec<Typed>,
    },
    Integer(Arithmetic, Overflow, Typed, Typed),
    Float(FloatOp, Typed, Typed),
    Compare(Relation, Typed, Typed),
    FloatCompare(Orders, Typed, Typed),
    Cast(Cast, Typed),
    Select(Typed, Typed, Typed),
    Phi(Vec<(Typed, Local)>),
    /// `fixed` is the number of named parameters of a variadic function.
    Call {
        callee: Typed,
        arguments: Vec<Passed>,
        fixed: Option<usize>,
    },
    Extract(Typed, Vec<u64>),
    Insert(Typed, Typed, Vec<u64>),
    ExtractLane(Typed, Typed),
    InsertLane(Typed, Typed, Typed),
    Shuffle(Typed, Typed, Typed),
    Update {
        name: String,
        address: Typed,
        value: Typed,
    },
    Exchange {
        address: Typed,
        expected: Typed,
        new: Typed,
    },
    /// A local and its node in the debug information.
    Declare(Local, u32),
    Check(Typed, FindingKind, &'static str),
    Jump(Local),
    Branch(Typed, Local, Local),
    Switch {
        value: Typed,
        default: Local,
        cases: Vec<(u128, Local)>,
    },
    ComputedJump(Typed, Vec<Local>),
    Return(Option<Typed>),
    Unreachable,
    Nothing,
    Unsupported(String),
}

/// Lists the operands of an [`Op`], by shared or by mutable reference.
macro_rules! operands {
    ($op:expr, $iter:ident, $($reference:tt)+) => {
        match $op {
            Op::Alloca(_, value) | Op::Return(value) => value.$iter().collect(),
            Op::Load(a)
            | Op::Cast(_, a)
            | Op::Extract(a, _)
            | Op::Check(a, ..)
            | Op::Branch(a, ..)
            | Op::Switch { value: a, .. }
            | Op::ComputedJump(a, _) => vec![a],
            Op::Store { value: a, address: b }
            | Op::Integer(_, _, a, b)
            | Op::Float(_, a, b)
            | Op::Compare(_, a, b)
            | Op::FloatCompare(_, a, b)
            | Op::Insert(a, b, _)
            | Op::ExtractLane(a, b)
            | Op::Update { address: a, value: b, .. } => vec![a, b],
            Op::Select(a, b, c)
            | Op::InsertLane(a, b, c)
            | Op::Shuffle(a, b, c)
            | Op::Exchange { address: a, expected: b, new: c } => vec![a, b, c],
            Op::Element { base, indices, .. } => std::iter::once(base).chain(indices).collect(),
            Op::Phi(incoming) => incoming.$iter().map(|(value, _)| value).collect(),
            Op::Call { callee, arguments, .. } => {
                std::iter::once(callee).chain(arguments.$iter().map(|passed| $($reference)+ passed.value)).collect()
            }
            Op::Declare(..) | Op::Jump(_) | Op::Unreachable | Op::Nothing | Op::Unsupported(_) => Vec::new(),
        }
    };
}

impl Op {
    pub fn operands(&self) -> Vec<&Typed> {
        operands!(self, iter, &)
    }

    pub fn operands_mut(&mut self) -> Vec<&mut Typed> {
        operands!(self, iter_mut, &mut)
    }

    pub fn targets(&self) -> Vec<Local> {
        match self {
            Op::Jump(target) => vec![*target],
            Op::Branch(condition, then, otherwise) => match condition.bits() {
                Some(0) => vec![*otherwise],
                Some(_) => vec![*then],
                None => vec![*then, *otherwise],
            },
            Op::Switch { default, cases, .. } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            Op::ComputedJump(_, targets) => targets.clone(),
            _ => Vec::new(),
        }
    }

    /// The name of the function that it calls directly.
    pub fn callee<'a>(&self, symbols: &'a [Symbol]) -> Option<&'a str> {
        match self {
            Op::Call { callee: Typed { value: Value::Symbol(id), .. }, .. } => Some(&symbols[*id].name),
            _ => None,
        }
    }
}

impl Typed {
    pub fn local(&self) -> Option<Local> {
        match self.value {
            Value::Local(local) => Some(local),
            _ => None,
        }
    }

    pub fn bits(&self) -> Option<u128> {
        match self.value {
            Value::Bits(bits) => Some(bits),
            Value::Zero => Some(0),
            _ => None,
        }
    }
}

impl Value {
    /// Adds the symbols that it names.
    pub fn collect_symbols(&self, found: &mut Vec<SymbolId>) {
        match self {
            Value::Symbol(id) => found.push(*id),
            Value::Aggregate(items) => items.iter().for_each(|item| item.value.collect_symbols(found)),
            Value::Splat(item) => item.value.collect_symbols(found),
            Value::Expression(op) => op.operands().iter().for_each(|item| item.value.collect_symbols(found)),
            Value::Local(_)
            | Value::Bits(_)
            | Value::Limbs(_)
            | Value::Zero
            | Value::Bytes(_)
            | Value::Label(..) => {}
        }
    }
}

impl Definition {
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.blocks.iter().flat_map(|block| &block.statements)
    }

    pub fn name(&self, local: Local) -> &str {
        &self.names[local as usize]
    }
}

/// The lowest `width` bits, for a width of at least one.
pub fn truncate(bits: u128, width: u32) -> u128 {
    bits & u128::MAX >> 128u32.saturating_sub(width.max(1))
}

pub fn signed(bits: u128, width: u32) -> i128 {
    let unused = 128u32.saturating_sub(width.max(1));
    (bits << unused) as i128 >> unused
}
