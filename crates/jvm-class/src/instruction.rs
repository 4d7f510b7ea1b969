//! Bytecodes with their constants resolved. A jump names the index of an instruction.

use std::sync::Arc;

use crate::{JavaType, Primitive, Signature};

/// What the operand stack tells apart, in the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// How many local variables a value takes.
    pub fn slots(self) -> usize {
        if matches!(self, Kind::Long | Kind::Double) { 2 } else { 1 }
    }
}

/// A field, a method or a constructor (`<init>`).
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Member {
    pub class: Arc<str>,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
}

impl Member {
    pub fn new(class: &str, name: &str, descriptor: &str) -> Member {
        Member { class: class.into(), name: name.into(), descriptor: descriptor.into() }
    }

    pub fn is_constructor(&self) -> bool {
        &*self.name == "<init>"
    }

    /// The class, the name and the descriptor, to match on.
    pub fn key(&self) -> (&str, &str, &str) {
        (&self.class, &self.name, &self.descriptor)
    }

    /// As a user would name it: `Integer.parseInt`, `new StringBuilder`.
    pub fn label(&self) -> String {
        let class = self.class.rsplit('/').next().unwrap_or_default().replace('$', ".");
        if self.is_constructor() { format!("new {class}") } else { format!("{class}.{}", self.name) }
    }
}

/// A loadable constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Text(Arc<[u16]>),
    Class(Arc<str>),
    MethodType(Arc<str>),
    Handle(Handle),
    /// What a bootstrap method computes.
    Computed(Kind),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handle {
    /// None for one that reads or writes a field.
    pub dispatch: Option<Dispatch>,
    pub member: Member,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Static,
    /// Also through an interface.
    Virtual,
    /// A constructor, a private method or a superclass's.
    Special,
}

/// The call site of an `invokedynamic`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dynamic {
    pub bootstrap: Member,
    pub constants: Vec<Literal>,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
    pub signature: Signature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    UnsignedShr,
    And,
    Or,
    Xor,
}

/// In the order of the opcodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Equal,
    NotEqual,
    Less,
    AtLeast,
    Greater,
    AtMost,
}

impl Order {
    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Order::Equal => ordering.is_eq(),
            Order::NotEqual => ordering.is_ne(),
            Order::Less => ordering.is_lt(),
            Order::AtLeast => ordering.is_ge(),
            Order::Greater => ordering.is_gt(),
            Order::AtMost => ordering.is_le(),
        }
    }
}

/// When a conditional jump is made. References are only equal or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Zero(Order),
    Ints(Order),
    Null(Order),
    References(Order),
}

/// An edit of the top of the stack, counted in slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Pop(u8),
    /// Puts a copy of the top `count` slots beneath `under` more.
    Duplicate {
        count: u8,
        under: u8,
    },
    Swap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// Keys in rising order, each with its target.
    pub cases: Vec<(i32, usize)>,
    pub default: usize,
}

impl Switch {
    pub fn target(&self, key: i32) -> usize {
        self.cases.binary_search_by_key(&key, |case| case.0).map_or(self.default, |at| self.cases[at].1)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    Nop,
    Push(Literal),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// None for references. `Byte` serves arrays of booleans too.
    ArrayLoad(Option<Primitive>),
    ArrayStore(Option<Primitive>),
    Shuffle(Shuffle),
    Binary(Kind, Operator),
    Negate(Kind),
    Convert(Kind, Primitive),
    /// Pushes -1, 0 or 1, and `unordered` if either operand is NaN.
    Compare {
        kind: Kind,
        unordered: i8,
    },
    If(Test, usize),
    Goto(usize),
    /// `jsr`
    Subroutine(usize),
    /// `ret`
    Resume(u16),
    Switch(Switch),
    Return(Option<Kind>),
    Get {
        field: Member,
        kind: Kind,
        is_static: bool,
    },
    Put {
        field: Member,
        kind: Kind,
        is_static: bool,
    },
    Invoke(Dispatch, Member, Signature),
    Dynamic(Box<Dynamic>),
    New(Arc<str>),
    /// The array's type, and how many lengths are given.
    NewArray(JavaType, u8),
    ArrayLength,
    Throw,
    Cast(Arc<str>),
    InstanceOf(Arc<str>),
    /// Enters or leaves one.
    Monitor,
}

impl Instruction {
    /// The method that it calls, unless that is found by a bootstrap.
    pub fn callee(&self) -> Option<&Member> {
        match self {
            Instruction::Invoke(_, method, _) => Some(method),
            _ => None,
        }
    }

    pub(crate) fn targets_mut(&mut self) -> Vec<&mut usize> {
        match self {
            Instruction::If(_, target) | Instruction::Goto(target) | Instruction::Subroutine(target) => {
                vec![target]
            }
            Instruction::Switch(Switch { cases, default }) => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).collect()
            }
            _ => Vec::new(),
        }
    }
}
