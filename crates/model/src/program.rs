//! What a front end knows about one source file.

use std::collections::BTreeMap;
use std::ops::Range;

use pathcomb_term::Domain;
use serde::{Deserialize, Serialize};

use crate::{
    CallableId, Case, Point, RoutineId, RuleSubject, Shape, ShapeId, SiteId, SlotId, Type, TypeId, Value,
};

/// One source file: what can be called, with what, and what there is to cover.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Program {
    /// As the user named it.
    pub file: String,
    /// The other files of the user's that have sites: the rest of a linked program, and headers.
    pub other_files: Vec<String>,
    pub traits: Traits,
    pub targets: Vec<Target>,
    pub skipped: Vec<Skipped>,
    pub callables: Vec<Callable>,
    pub types: Vec<Type>,
    pub shapes: Vec<Shape>,
    pub constants: Vec<Constant>,
    /// Likely shapes for unknown types, from defaults and call sites, the likeliest first.
    pub suggestions: BTreeMap<SlotId, Vec<ShapeId>>,
    pub sites: Vec<Site>,
    pub routines: Vec<Routine>,
    /// What loading the file covers by itself.
    pub covered_on_load: Vec<Point>,
    /// Numbers, texts and byte strings from the code and from its global tables.
    pub literals: Vec<Value>,
    /// For each rule whose subject this file knows.
    pub subjects: Vec<RuleSubject>,
    /// If a rule's subject was not found, the names that it might have had.
    pub possible_subjects: Vec<String>,
    /// Where two versions are compared, the sites of the old one. Only differences are sought then.
    pub old_sites: Option<Range<u32>>,
}

impl Program {
    /// The file of a site, numbered as in [`Site::file`], and its line there.
    pub fn place(&self, site: SiteId) -> Option<(u32, u32)> {
        self.sites.get(site.index()).map(|site| (site.file, site.line))
    }

    /// The name of the file that [`Site::file`] gives this number.
    pub fn file_name(&self, file: u32) -> &str {
        let other = (file as usize).checked_sub(1).and_then(|index| self.other_files.get(index));
        other.unwrap_or(&self.file)
    }

    /// The line of a site in its file.
    pub fn line(&self, site: SiteId) -> Option<u32> {
        self.sites.get(site.index()).map(|site| site.line)
    }
}

/// What differs between the languages in how they are searched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traits {
    /// The characters of a [`Value::Text`].
    pub alphabet: Domain,
    /// Whether one object may be given twice, or be a part of itself. A method's receiver is an alias in any case.
    pub allows_aliases: bool,
    /// Whether a declared shape may be wrong, and so is worth setting aside.
    pub doubts_declarations: bool,
    /// How many units of [`Watch::budget`](crate::Watch::budget) take as long as one statement of Python.
    pub pace: u64,
    /// How many [`Step`](crate::Step)s of a run to record.
    pub max_steps: usize,
    /// Whether the front end owns the state of its runs, and reports merge points.
    pub can_prune: bool,
    /// What `exhausted` takes for granted, each as a phrase.
    pub assumptions: Vec<String>,
}

impl Default for Traits {
    fn default() -> Traits {
        Traits {
            alphabet: Domain::CodePoint,
            allows_aliases: true,
            doubts_declarations: true,
            pace: 1,
            max_steps: 400,
            can_prune: false,
            assumptions: Vec::new(),
        }
    }
}

/// A callable that the search aims at.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// `function` or `Class.method`.
    pub name: String,
    pub line: u32,
    pub callable: CallableId,
    pub routine: RoutineId,
    /// Cases to start from. Their values need no choices around them: the engine fits them to the shapes.
    pub seeds: Vec<Case>,
    /// Whether the user has listed its expected results, for [`FrontEnd::consult_oracle`](crate::FrontEnd).
    pub has_oracle: bool,
    /// Calls without a receiver that are known to change global state which it reads.
    pub predecessors: Vec<CallableId>,
}

/// A definition that is no target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub name: String,
    pub line: u32,
    pub reason: String,
}

/// How source code refers to something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Symbol {
    /// Where the first name in `expression` is imported from. Empty when nothing needs importing.
    pub module: String,
    pub expression: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Callable {
    /// For the kinds that have a receiver, the expression is just the member's name.
    pub symbol: Symbol,
    /// What tells it from others of the same name, in any version of the file.
    pub overload: String,
    pub kind: CallKind,
    pub parameters: Vec<Parameter>,
    /// The type of its result, where that is declared.
    pub returns: Option<TypeId>,
    /// Whether it may change its receiver, its arguments or global state.
    pub changes_state: bool,
    /// Takes the same arguments and says whether they are valid. The front end rejects runs in which they are not.
    pub precondition: Option<CallableId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    /// Also a static or class method.
    #[default]
    Function,
    Constructor,
    /// Also an operator, under the name of the method that implements it.
    Method,
    Getter,
    Setter,
    /// Enters and leaves its receiver, as a context manager.
    Scope,
}

impl CallKind {
    /// Whether the first parameter is the receiver.
    pub fn has_receiver(self) -> bool {
        !matches!(self, CallKind::Function | CallKind::Constructor)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub shape: ShapeId,
    pub passing: Passing,
    /// Whether it can be [`Value::Omitted`].
    pub optional: bool,
    /// The public, assignable attribute in which a maker keeps this argument without looking at it.
    /// The choices in such an argument wait until a run reports [`Step::Touch`](crate::Step::Touch).
    pub stored_as: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    /// By position, or by name once an earlier one has been omitted.
    #[default]
    Either,
    /// It is never given after an omitted one.
    ByPosition,
    ByName,
    /// A collection whose items become arguments. Nothing before it is omitted unless it is empty.
    Spread,
    /// A map or record whose entries become named arguments.
    SpreadByName,
    /// Assigned to the attribute of this name on a constructor's result, to link nodes.
    Assigned,
    /// No argument, but what the run's surroundings give it, such as its standard input. Of this kind and the
    /// next two only the last call's count, and they hold for all the calls. Callables share them by name.
    Surroundings,
    /// A collection of what some function of the surroundings returns, call by call. Past its end each item is
    /// the plainest, and [`Trace::extents`](crate::Trace::extents) says how far the run read. The choices and
    /// ranges in an item wait until a run reports [`Step::Touch`](crate::Step::Touch) for the item.
    Stream,
    /// A stream in which any item but the plainest is a mishap, such as an allocation that fails.
    Mishaps,
}

impl Passing {
    /// Whether the parameter is no argument, but a part of the run's surroundings.
    pub fn is_ambient(self) -> bool {
        self == Passing::Surroundings || self.is_stream()
    }

    pub fn is_stream(self) -> bool {
        matches!(self, Passing::Stream | Passing::Mishaps)
    }

    /// Whether the parameter takes one argument of the call.
    pub fn is_plain(self) -> bool {
        matches!(self, Passing::Either | Passing::ByPosition | Passing::ByName)
    }
}

/// A value that is given by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Constant {
    pub symbol: Symbol,
    pub ty: TypeId,
    /// For a function or class: how many arguments it takes.
    pub arity: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub kind: SiteKind,
    /// 0 for [`Program::file`], and from 1 on an entry of [`Program::other_files`].
    pub file: u32,
    pub line: u32,
    /// None for code that runs while the file is loaded.
    pub routine: Option<RoutineId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SiteKind {
    /// A statement starts. It has one outcome.
    Statement,
    /// Control goes one of two ways: an `if`, a loop's next turn, a case of a switch.
    Branch,
    /// Part of a decision, or a choice within a statement: an operand of `and`, a conditional expression.
    Condition,
    /// It has two outcomes, and reports [`Comparison`](crate::Comparison)s.
    Comparison,
    /// A binary operator. It is hit, with `true`, whenever it is applied to numbers.
    Arithmetic,
    /// A call, subscript or the like. It is never hit, and only says where a step or a loss arose.
    Operation,
}

/// A body of code in the file. Nested functions belong to the routine around them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routine {
    pub name: String,
    pub line: u32,
    /// The routines that it may call.
    pub calls: Vec<RoutineId>,
    /// A hash of its code and of all that it relies on but the routines in `calls`: defaults, globals, types, and
    /// the project's code in other files. Lines, comments and the file's name have no part in it. It is known
    /// where the front end was asked for it.
    pub digest: Option<u64>,
}
