//! What the interpreter executes.
//!
//! A register holds the bits of one integer, float or pointer, extended with zeros. Aggregates and vectors are
//! split over several registers, and phis are copies on the edges. Widths are in bits, from 1 to 128.

use pathcomb_model::{FindingKind, SiteId};
use pathcomb_theory::word::{Arithmetic, Relation, Sign};

/// An index into a frame. Registers may be assigned more than once.
pub type Register = u32;

/// A register, or an entry of [`Code::constants`](crate::Code::constants).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand(u32);

const CONSTANT_FLAG: u32 = 1 << 31;

impl Operand {
    pub fn register(register: Register) -> Operand {
        Operand(register)
    }

    pub fn constant(index: usize) -> Operand {
        Operand(index as u32 | CONSTANT_FLAG)
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 & CONSTANT_FLAG != 0
    }

    #[inline]
    pub fn as_register(self) -> Option<Register> {
        (!self.is_constant()).then_some(self.0)
    }

    /// The number of the register or of the constant.
    #[inline]
    pub fn index(self) -> usize {
        (self.0 & !CONSTANT_FLAG) as usize
    }
}

/// Jump targets are indices into [`Body::instructions`](crate::Body::instructions). Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    /// A line's code starts. The instruction's site is a `Statement`.
    Cover,
    /// Paths join. The index is into [`Body::merge_keys`](crate::Body::merge_keys).
    Merge(u32),
    Copy {
        to: Register,
        from: Operand,
    },
    /// Division checks its divisor and the least value over minus one, and a shift its amount, unasked.
    Integer {
        op: Arithmetic,
        width: u8,
        overflow: Overflow,
        to: Register,
        a: Operand,
        b: Operand,
    },
    /// One bit: whether a sum, difference or product does not fit.
    Overflows {
        op: Arithmetic,
        width: u8,
        sign: Sign,
        to: Register,
        a: Operand,
        b: Operand,
    },
    /// Also on pointers. It counts towards coverage if its site is a `Comparison`.
    Compare {
        relation: Relation,
        width: u8,
        to: Register,
        a: Operand,
        b: Operand,
    },
    Truncate {
        width: u8,
        to: Register,
        from: Operand,
    },
    Extend {
        sign: Sign,
        from_width: u8,
        width: u8,
        to: Register,
        from: Operand,
    },
    /// A unary operation has its operand twice.
    Float {
        op: FloatOp,
        kind: FloatKind,
        to: Register,
        a: Operand,
        b: Operand,
    },
    FloatCompare {
        orders: Orders,
        kind: FloatKind,
        to: Register,
        a: Operand,
        b: Operand,
    },
    /// At least one side is a float.
    Convert {
        source: Number,
        result: Number,
        to: Register,
        from: Operand,
    },
    Select {
        to: Register,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    },

    /// The address of one of [`Body::slots`](crate::Body::slots).
    Local {
        to: Register,
        slot: u32,
    },
    /// A slot's scope starts, and leaves it without a value.
    Begin(u32),
    End(u32),
    /// `count` items on the stack, until the function returns or `llvm.stackrestore`. `count` has 64 bits.
    Allocate {
        to: Register,
        count: Operand,
        item_size: u32,
    },
    /// `base + index * scale`, with a signed index of 64 bits. It keeps the bounds that `Narrow` gave the base.
    Offset {
        to: Register,
        base: Operand,
        index: Operand,
        scale: u32,
    },
    /// A pointer to an array that is a field of a struct, which must stay within its next `size` bytes. A size of
    /// zero lifts such bounds.
    Narrow {
        to: Register,
        base: Operand,
        size: u32,
    },
    /// The register's width is eight times the size, which is at most 16.
    Load {
        size: u8,
        to: Register,
        address: Operand,
    },
    Store {
        size: u8,
        is_pointer: bool,
        address: Operand,
        value: Operand,
    },

    /// Every cycle has a jump or a branch to an index that is not above its own.
    Jump(u32),
    /// It counts towards coverage if its site is a `Branch` or a `Condition`.
    Branch {
        condition: Operand,
        then: u32,
        otherwise: u32,
    },
    /// An index into [`Body::switches`](crate::Body::switches).
    Switch(u32),
    /// An index into [`Body::calls`](crate::Body::calls).
    Call(u32),
    /// A first value, and for an aggregate `count - 1` more in the registers after it.
    Return {
        first: Operand,
        count: u32,
    },
    /// Fails unless the one-bit condition holds. The message is in [`Code::texts`](crate::Code::texts).
    Check {
        condition: Operand,
        kind: FindingKind,
        message: u32,
    },
    Unreachable,
    /// Something that we cannot run, named in [`Code::texts`](crate::Code::texts).
    Unsupported(u32),
}

/// Whether it is a finding when a sum, difference, product or left shift does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    Wraps,
    Fails(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Single,
    Double,
    /// The 80 bits of x87.
    Extended,
    /// IEEE's 128 bits.
    Quadruple,
}

impl FloatKind {
    pub fn width(self) -> u8 {
        match self {
            FloatKind::Single => 32,
            FloatKind::Double => 64,
            FloatKind::Extended => 80,
            FloatKind::Quadruple => 128,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Abs,
}

/// The orders of two floats in which a comparison holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders(pub u8);

impl Orders {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Integer(u8, Sign),
    Float(FloatKind),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    pub value: Operand,
    pub width: u8,
    /// Each has a `Branch` site of its own. They are tested in this order.
    pub cases: Vec<(Vec<u64>, SiteId, u32)>,
    pub default: u32,
}

/// An intrinsic that is no instruction is a call of a function without a body, named without the suffix for its
/// types: `llvm.ctpop`, `llvm.memcpy`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The address of a function.
    pub callee: Operand,
    pub arguments: Vec<Argument>,
    /// The first of `result_count` registers in a row.
    pub result: Register,
    pub result_count: u32,
    /// The kind of the first result, if that is a float.
    pub result_float: Option<FloatKind>,
    /// Whether anything reads the result.
    pub is_result_used: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    pub value: Operand,
    pub width: u8,
    pub float: Option<FloatKind>,
    pub is_pointer: bool,
    /// Whether a native callee expects a small integer to be extended with its sign.
    pub is_signed: bool,
    /// The size of the struct that it points to, if the callee gets a copy of that.
    pub by_value: Option<u32>,
}
