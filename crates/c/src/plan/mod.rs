//! How the values of a case become C arguments.
//!
//! Discovery makes a [`Plan`] beside the [`Program`](pathcomb_model::Program). [`Plan::script`] turns a case into a
//! [`Script`] of blocks and calls, which the interpreter runs and from which C source is written.
//! [`Runner::rehearse`](crate::execute::Runner::rehearse) gives a case's trace, transcript and [`Aftermath`].

mod script;
mod slots;
mod walk;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use pathcomb_c_code::{CTypeId, FunctionId};
use pathcomb_c_machine::Source;
use pathcomb_model::{CallableId, SiteId, TypeId};
use pathcomb_term::Domain;

pub use self::script::{
    Aftermath, Block, Cleanup, Contents, Datum, Invocation, Member, Number, Script, Step, Units,
};

/// How many bytes a destination gets when nothing says how many it needs.
pub const AMPLE_ROOM: u64 = 4096;

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// For each of the program's callables.
    pub callees: Vec<Callee>,
    /// For each of the program's constants.
    pub constants: Vec<Fixed>,
    /// For a struct without its typedefs, the function that takes only a pointer to one and releases it.
    pub destroyers: BTreeMap<CTypeId, FunctionId>,
    /// The same for a struct that its caller provides: the function releases only what it holds.
    pub finalisers: BTreeMap<CTypeId, FunctionId>,
    /// Whether the target is `main`.
    pub is_program: bool,
    /// By its function's name and its index, each parameter that is tested for null.
    pub nullable: BTreeSet<(String, usize)>,
    /// Where two versions are compared, the structs that a header names and only a source defines.
    pub private: BTreeSet<CTypeId>,
    /// A type for the bytes that a `void *` argument points to.
    pub byte: Option<CTypeId>,
}

impl Plan {
    pub fn callee(&self, id: CallableId) -> &Callee {
        &self.callees[id.index()]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Callee {
    /// None for the maker that fills in the fields of a struct.
    pub function: Option<FunctionId>,
    /// That struct.
    pub filled: Option<CTypeId>,
    /// The parameters of the function, or the fields of the struct, as the source has them.
    pub slots: Vec<Slot>,
    /// The object that a call makes.
    pub product: Option<Product>,
    /// The argument of the case that says whether null takes the receiver's place.
    pub without_receiver: Option<(usize, Doubt)>,
    /// The argument of the case whose maker prepares the library, before all other calls.
    pub setup: Option<usize>,
    /// The arguments of the case that are its surroundings.
    pub sources: Vec<(usize, Source)>,
    /// Whether it reads more of them, which the version that it is compared with does not.
    pub lacks_sources: bool,
    /// The assertions that reject a call rather than fail it.
    pub preconditions: Vec<SiteId>,
    /// Those that do so where the case has a null, as they only ask for a pointer.
    pub null_checks: Vec<SiteId>,
    pub doubt: Doubt,
    /// Whether no call may follow it, as none may follow one that destroys its receiver.
    pub is_final: bool,
}

/// Which failures may be due to a guess of ours, and so are no findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    #[default]
    None,
    /// The case has a null that the code may not allow for.
    Nulls,
    All,
}

/// A parameter or a field.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: Rc<str>,
    pub ty: CTypeId,
    pub supply: Supply,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Supply {
    /// The case's argument at this index. If it is lazy, its choices wait until the code reads the slot.
    Given {
        argument: usize,
        recipe: Recipe,
        is_lazy: bool,
    },
    Fixed(Fixed),
    /// The number of items that these slots point to. All get as many as the shortest has.
    Count(Vec<usize>),
    /// A pointer to such a number.
    CountCell(Vec<usize>),
    /// A pointer past the last item of that slot.
    End(usize),
    /// The case's argument, but no more than a slot or its number of items. A pointer gets one to that.
    Within {
        argument: usize,
        slot: usize,
    },
}

/// What a value means for a slot's type.
#[derive(Clone, Debug, PartialEq)]
pub enum Recipe {
    Word(Domain),
    Range,
    Float,
    /// A constant of the program's.
    Constant,
    /// One for each alternative of a choice.
    Choice(Vec<Recipe>),
    /// A pointer to a text and its zero.
    Text {
        is_guessed: bool,
    },
    /// A pointer to just these bytes.
    Bytes {
        is_guessed: bool,
    },
    /// A pointer to the items of a collection.
    Array {
        item: Box<Recipe>,
        is_guessed: bool,
        is_terminated: bool,
    },
    /// `argv`, from the texts after the program's name.
    Arguments,
    /// A pointer to one item.
    Cell(Box<Recipe>),
    /// A pointer to room without a value, for as many items as the value says.
    Room(Domain),
    /// The same with [`AMPLE_ROOM`]. The value is a constant that means nothing.
    AmpleRoom {
        is_zeroed: bool,
    },
    /// A pointer to room that starts with a text. The value is the text, or a record of it and the size.
    TextInRoom {
        is_sized: bool,
    },
    /// An array of characters or bytes that is a field.
    Characters,
    /// An array that is a field, from a record of its first items.
    Items(Box<Recipe>),
    /// A struct or a pointer to one, from a maker or an earlier call.
    Object,
    /// A `FILE *` from which these chunks can be read.
    Stream,
    /// A pointer to a function that only returns this bit.
    Stub,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixed {
    /// Also null, and a struct or an array of zeros.
    Zero,
    /// A null that the code may not allow for.
    DoubtfulNull,
    Integer(i128),
    Function(FunctionId),
    /// A pointer to a function that only returns zero.
    Stub,
    /// A pointer to room for one item without a value.
    Out,
    /// A pointer to one item of zeros.
    Blank,
    /// A pointer to zeros, of which the code may use any number.
    Zeros,
    /// `argv` with just the program's name.
    NoArguments,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    pub ty: TypeId,
    /// The struct, without its typedefs.
    pub record: CTypeId,
    pub delivery: Delivery,
    /// The status that says that all went well, for a function that returns one.
    pub success: Option<i128>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The function returns a pointer to the object.
    Pointer,
    /// It returns the struct itself.
    Value,
    /// It fills in the struct that this slot points to.
    Initialised(usize),
    /// It stores a pointer to the object where this slot points.
    Stored(usize),
}
