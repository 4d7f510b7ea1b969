//! A case in the terms of C: blocks of memory, and calls.

use std::rc::Rc;

use pathcomb_c_code::{CTypeId, FunctionId};
use pathcomb_model::{CallableId, Path, Value};
use pathcomb_term::Var;
use smallvec::SmallVec;

use super::{Doubt, Product};

/// The paths and variables in it are for tracing. Source text needs only the values.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script<'a> {
    pub blocks: Vec<Block<'a>>,
    /// The last is the one under test.
    pub calls: Vec<Invocation<'a>>,
    /// Each block and each call once, after all that it refers to.
    pub steps: Vec<Step>,
    pub doubt: Doubt,
    /// Whether the case has chosen null for a pointer.
    pub has_null: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// An index into [`Script::blocks`].
    Make(usize),
    /// An index into [`Script::calls`].
    Call(usize),
}

/// One object with exact bounds.
#[derive(Clone, Debug, PartialEq)]
pub struct Block<'a> {
    /// That of the parameter or field that points to it. Several blocks may have one name, or an empty one.
    pub name: Rc<str>,
    /// The type of its items, as the pointer to it declares that. Items of type `void` are bytes.
    pub item: CTypeId,
    /// How many items it has. The zero after a [`Contents::Text`] is one more, and [`Contents::Items`] may also hold
    /// a null at the end and the program's name.
    pub count: Number,
    pub contents: Contents<'a>,
    /// Whether its size is our guess, so that running out of it is no finding.
    pub is_guessed: bool,
    pub path: Path,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Contents<'a> {
    /// Characters, none of them zero, and a zero after them.
    Text(&'a [u32]),
    Bytes(&'a [u8]),
    Items(Vec<Datum<'a>>),
    Uninitialised,
    Zeros,
    /// A text and its zero, then room without a value. The path is the text's.
    TextInRoom(Path, &'a [u32]),
    /// Not memory, but a `FILE`, whose address is the `FILE *`. The transcript has its bytes, under the block's path.
    Stream(&'a Value),
}

/// A value for a parameter, a field or an item. Its type is that of the place it goes to.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum<'a> {
    /// Zero of any type: also null, and a struct or an array of zeros.
    Zero,
    /// Also a `bool`, and a member of an enumeration.
    Integer(Number),
    /// It is rounded to the type.
    Float(Path, f64),
    /// A pointer to the start of a block.
    Address(usize),
    /// A pointer past the [`Block::count`] items of a block.
    End(usize),
    /// The first item of a block, as it is by then: a struct, or a pointer that a call has stored.
    Held(usize),
    /// The pointer that an earlier call returned.
    Result(usize),
    Function(FunctionId),
    /// A pointer to a function that ignores its arguments and returns this, unless it returns nothing.
    Stub(Path, Number),
    /// A struct or union. The fields that are not listed are zero.
    Record(Vec<Member<'a>>),
    /// The first items of an array that is a field. The rest are zero.
    Items(Vec<Datum<'a>>),
    /// The same for characters or bytes, of which the field takes `most`. There are no more than that.
    Characters {
        path: Path,
        units: Units<'a>,
        length: usize,
        most: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Units<'a> {
    Text(&'a [u32]),
    Bytes(&'a [u8]),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member<'a> {
    /// An index into the fields of the type.
    pub field: usize,
    pub datum: Datum<'a>,
    /// The argument whose choices wait until the field is read.
    pub awaited: Option<Path>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Number {
    pub value: i128,
    /// It is the least of these variables, each given with its value. Without any it is a constant.
    pub inputs: SmallVec<[(Var, i128); 1]>,
}

impl Number {
    pub fn fixed(value: i128) -> Number {
        Number { value, inputs: SmallVec::new() }
    }

    pub fn input(var: Var, value: i128) -> Number {
        Number { value, inputs: SmallVec::from_buf([(var, value)]) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation<'a> {
    pub callable: CallableId,
    pub function: FunctionId,
    /// One for each parameter of its signature. A variadic function gets no more.
    pub arguments: Vec<Datum<'a>>,
    /// The block that takes the struct that it returns, if later calls need that.
    pub result_into: Option<usize>,
    /// The object that it makes, and a pointer to that.
    pub product: Option<(Product, Datum<'a>)>,
    /// Its index among the calls of the case. None for the maker of an argument.
    pub position: Option<usize>,
}

/// A call that releases something after the call under test.
#[derive(Clone, Debug, PartialEq)]
pub struct Cleanup {
    /// It takes just the pointer. None stands for `free`.
    pub function: Option<FunctionId>,
    /// A [`Datum::Result`], [`Datum::Address`] or [`Datum::Held`].
    pub pointer: Datum<'static>,
}

/// A case as the interpreter ran it, for repeating it natively.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Aftermath {
    /// What a test does to release all that the calls made, in order. The interpreter has run it without a fault.
    pub cleanups: Vec<Cleanup>,
    /// For each block, whether the calls or the cleanups free it, so that it has to come from `malloc`.
    pub freed: Vec<bool>,
}

impl Script<'_> {
    /// For a call of `main`, the arguments after the program's name.
    pub fn program_arguments(&self) -> Vec<Vec<u8>> {
        let contents = |datum: &Datum<'_>| match datum {
            Datum::Address(block) => Some(&self.blocks[*block].contents),
            _ => None,
        };
        let argv = self.calls.last().and_then(|call| contents(call.arguments.get(1)?));
        let Some(Contents::Items(items)) = argv else { return Vec::new() };
        let text = |item| match contents(item)? {
            Contents::Text(units) => Some(units.iter().map(|&unit| unit as u8).collect()),
            _ => None,
        };
        items.iter().skip(1).filter_map(text).collect()
    }
}
