//! A linked program.

use std::ops::Range;
use std::path::PathBuf;

use pathcomb_model::{Site, SiteId};

use crate::{Address, CType, CTypeId, Call, Instruction, ObjectId, Register, Switch};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    pub architecture: Architecture,
    /// With and without a body. A [`Site`]'s routine is an index into these.
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub constants: Vec<Constant>,
    /// What runs before `main`, in order.
    pub constructors: Vec<FunctionId>,
    /// What runs after `main` and the handlers of `atexit`, in order.
    pub destructors: Vec<FunctionId>,
    pub sites: Vec<Site>,
    /// The user's sources and headers, as absolute paths. A [`Site`]'s file is an index into these, and the first
    /// is the source of the first unit.
    pub files: Vec<PathBuf>,
    /// All the headers of the user's that were read, also those that hold only macros.
    pub headers: Vec<PathBuf>,
    pub types: Vec<CType>,
    pub texts: Vec<String>,
    /// The members of all enumerations that the code uses.
    pub enumerators: Vec<(String, i128)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Architecture {
    #[default]
    X86_64,
    AArch64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

impl FunctionId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn address(self) -> Address {
        ObjectId(self.0 + 1).start()
    }
}

impl Code {
    #[inline]
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// The function whose address this is.
    pub fn function_at(&self, address: Address) -> Option<FunctionId> {
        let index = address.object().0.checked_sub(1).filter(|_| address.offset() == 0)?;
        ((index as usize) < self.functions.len()).then_some(FunctionId(index))
    }

    /// The function of this name: the one that all units see, or else the first static one.
    pub fn find(&self, name: &str) -> Option<FunctionId> {
        let named = self.functions.iter().zip(0..).filter(|(function, _)| function.name == name);
        named.min_by_key(|(function, _)| function.is_static).map(|(_, index)| FunctionId(index))
    }

    /// The function that a call names, unless it goes through a pointer.
    pub fn callee(&self, call: &Call) -> Option<FunctionId> {
        match self.constants.get(call.callee.index()).filter(|_| call.callee.is_constant())? {
            Constant::Bits(bits) => self.function_at(Address(*bits as u64)),
            _ => None,
        }
    }

    pub fn global_object(&self, index: usize) -> ObjectId {
        ObjectId((1 + self.functions.len() + index) as u32)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    pub name: String,
    /// What the linker calls it, such as `fopen64` for `fopen`.
    pub symbol: String,
    pub is_static: bool,
    /// Which translation unit defines it.
    pub unit: usize,
    /// The index of its file and its line, unless it has no body or comes from a system header.
    pub place: Option<(u32, u32)>,
    pub signature: Option<Signature>,
    pub is_variadic: bool,
    /// The functions that it calls or takes the address of, also through the globals that it names.
    pub references: Vec<FunctionId>,
    /// The globals that it names.
    pub globals: Vec<usize>,
    pub body: Option<Body>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    /// For each instruction. In a system header's code it is [`SiteId::NONE`].
    pub sites: Vec<SiteId>,
    /// For each instruction, whether inputs may have a say in its operands, through data or through control.
    /// Pruning generalises over those that have; a wrong answer costs it time, never soundness.
    pub is_dependent: Vec<bool>,
    /// Whether no input can reach it or what it calls, and none is read there. It has no merge points then.
    pub is_independent: bool,
    /// For each register. The first `parameter_count` get the arguments, and the rest start with any value.
    pub widths: Vec<u8>,
    pub parameter_count: u32,
    /// The locals whose address is needed. All others are registers.
    pub slots: Vec<Slot>,
    pub calls: Vec<Call>,
    pub switches: Vec<Switch>,
    /// For each merge point, the live registers that inputs have no say in, such as a loop's counter.
    pub merge_keys: Vec<Vec<Register>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    pub name: String,
    pub size: u64,
    /// Where it is declared.
    pub site: SiteId,
}

/// A function as the source declares it, and how that maps to the parameters of its body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<SourceParameter>,
    pub result: CTypeId,
    /// If it is `Memory`, the caller gives the address for the result before all arguments.
    pub result_passing: AbiPassing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceParameter {
    pub name: String,
    pub ty: CTypeId,
    pub passing: AbiPassing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AbiPassing {
    /// One register for each piece: its offset in the value, and its width. A scalar is one piece.
    Pieces(Vec<(u32, u8)>),
    /// The address of a copy.
    Memory,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Global {
    /// Empty for a literal.
    pub name: String,
    pub size: u64,
    /// Its first bytes, with addresses in place. The rest are zero. None if no unit defines it, as for `stdin`.
    pub bytes: Option<Vec<u8>>,
    pub is_constant: bool,
    pub is_static: bool,
    /// Which translation unit defines it.
    pub unit: usize,
    pub ty: Option<CTypeId>,
    /// Where it is declared.
    pub site: Option<SiteId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Bits(u128),
    /// The value of a local that has not been assigned, and the local's name where it has one.
    Undefined(String),
    /// An address in an array that is a field of a global struct, and the offsets that it must stay within.
    Narrowed(Address, Range<u32>),
}
