//! Hash-consed terms, with folding and evaluation.
//!
//! A [`Term`] is an index into one [`Arena`]. Operands are always created before the terms that use them, so
//! every walk is a loop and no depth of nesting can overflow the stack.

mod arena;
mod build;
mod constant;
mod evaluate;
mod fold;
mod memo;
mod op;
mod semantics;
mod sort;
mod span;
mod table;
mod var;

pub use arena::{Arena, Node, Term};
pub use build::Integer;
pub use constant::{ArrayConst, Const};
pub use evaluate::{Assignment, Evaluator};
pub use num_bigint::BigInt;
pub use num_rational::BigRational;
pub use op::{Op, Rounding, SortError};
pub use sort::{Scalar, Sort};
pub use span::Span;
pub use table::{TableError, TermTable};
pub use var::{Domain, Var, mix};
