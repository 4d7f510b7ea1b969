//! Models of the C library, and of clang's intrinsics. Each checks its arguments as a careful libc would need them.
//!
//! A family has a `find` that gives the model for a name. See the crate's documentation for the rules they keep.

mod allocation;
mod bits;
mod calendar;
mod chance;
mod control;
mod ctype;
mod environment;
mod harness;
mod io;
mod math;
mod numerals;
mod operands;
mod options;
mod print;
mod process;
mod scan;
mod sizes;
mod sorting;
mod stand_ins;
mod text;
mod usage;

use pathcomb_c_code::Function;

pub(crate) use self::control::Variadic;
pub(crate) use self::process::run_exit_handlers;
pub(crate) use self::usage::Usage;
use crate::calls::Invocation;
use crate::{Flow, Machine, Settings, Val, foreign};

/// A function without a result returns anything.
pub(crate) type Model = fn(&mut Machine, &Invocation<'_>) -> Flow<Val>;

const FAMILIES: &[fn(&str) -> Option<Model>] = &[
    allocation::find,
    bits::find,
    chance::find,
    calendar::find,
    scan::find,
    environment::find,
    options::find,
    harness::find,
    control::find,
    ctype::find,
    io::find,
    math::find,
    numerals::find,
    print::find,
    process::find,
    sorting::find,
    text::find,
];

fn find(name: &str) -> Option<Model> {
    FAMILIES.iter().find_map(|find| find(name))
}

/// Whether a function of this name can be called without a body.
pub fn is_modelled(name: &str) -> bool {
    find(name).is_some()
}

/// What runs in place of a function's body.
pub(crate) fn model_for(function: &Function, settings: &Settings) -> Option<Model> {
    if let Some((_, stand_in)) = settings.stand_ins.iter().find(|(name, _)| *name == function.name) {
        return Some(stand_ins::model(*stand_in));
    }
    if settings.input_functions.contains(&function.name) {
        return Some(harness::input_function);
    }
    let is_replaced = function.body.is_none() || harness::is_error(&function.name);
    is_replaced.then(|| find(&function.name).unwrap_or(foreign::call))
}
