//! Python source as a person would write it, and as `ruff format` would lay it out.

mod inline;
pub(crate) mod literal;
mod names;
mod operators;
pub(crate) mod print;
mod script;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use inline::tidy;
pub(crate) use names::{Locals, Names, Section, snake_case};
pub(crate) use script::{Action, Script, Step, Style};
pub(crate) use tree::{Bracket, Expr, Stmt};
