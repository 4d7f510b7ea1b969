//! Unary and binary operators.

use pathcomb_model::FindingKind;
use pathcomb_term::{Op, Term};
use pyo3::prelude::*;

use super::operand::{self, Number};
use super::{formulas, powers};
use crate::cx::Cx;
use crate::models::Modelled;
use crate::object::Obj;
use crate::operator::{BinaryOp, UnaryOp};

/// What a model has found out about an operation, before it is done.
pub enum Meaning {
    Is(Term),
    /// A check that has been recorded fails.
    Raises,
    Unknown,
}

impl Meaning {
    /// Does the operation, unless its meaning is unknown.
    pub fn attach<'py>(self, cx: Cx<'py>, operation: impl FnOnce() -> PyResult<Obj<'py>>) -> Modelled<'py> {
        match self {
            Meaning::Is(term) => Ok(Some(operand::result(cx, operation()?, term))),
            Meaning::Raises => operation().map(Some),
            Meaning::Unknown => Ok(None),
        }
    }
}

pub fn unary<'py>(cx: Cx<'py>, op: UnaryOp, operand: &Obj<'py>) -> Modelled<'py> {
    let Some(number) = Number::symbolic(cx, operand) else { return Ok(None) };
    let result = op.apply(operand)?;
    let term = cx.terms(|arena| match op {
        UnaryOp::Pos => number.term,
        UnaryOp::Neg => arena.neg(number.term),
        UnaryOp::Invert => {
            let negated = arena.neg(number.term);
            arena.offset(negated, -1)
        }
    });
    Ok(Some(operand::result(cx, result, term)))
}

/// Numbers have no operators that work in place, but the message of an error names the one that was used.
pub fn binary<'py>(
    cx: Cx<'py>,
    op: BinaryOp,
    in_place: bool,
    left: &Obj<'py>,
    right: &Obj<'py>,
) -> Modelled<'py> {
    if operand::are_concrete(cx, left, right) {
        return op.apply(in_place, left, right).map(Some);
    }
    if cx.tag_of(left).or(cx.tag_of(right)).is_none() {
        return Ok(None);
    }
    let Some([a, b]) = Number::read_all(cx, [left, right], op.slot()) else { return Ok(None) };
    if op == BinaryOp::Pow {
        return powers::operator(cx, &a, &b, || op.apply(in_place, left, right));
    }
    meaning(cx, op, &a, &b).attach(cx, || op.apply(in_place, left, right))
}

/// The meaning of any operator but `**`.
pub fn meaning(cx: Cx<'_>, op: BinaryOp, a: &Number, b: &Number) -> Meaning {
    use BinaryOp::*;
    let are_ints = a.int().is_some() && b.int().is_some();
    let apply =
        |op, a: &Number, b: &Number| Meaning::Is(cx.terms(|arena| arena.apply(op, &[a.term, b.term])));
    if matches!(op, Div | FloorDiv | Mod) && !b.check_nonzero(cx, FindingKind::DivisionByZero) {
        return Meaning::Raises;
    }
    if !are_ints {
        if !matches!(op, Add | Sub | Mul | Div | FloorDiv | Mod) {
            return Meaning::Raises;
        }
        let (Some(a), Some(b)) = (a.to_float(cx), b.to_float(cx)) else { return Meaning::Unknown };
        let divmod = || cx.terms(|arena| formulas::float_divmod(arena, a.term, b.term));
        return match op {
            Add => apply(Op::Add, &a, &b),
            Sub => apply(Op::Sub, &a, &b),
            Mul => apply(Op::Mul, &a, &b),
            Div => apply(Op::Div, &a, &b),
            FloorDiv => Meaning::Is(divmod().0),
            _ => Meaning::Is(divmod().1),
        };
    }
    match op {
        Add => apply(Op::Add, a, b),
        Sub => apply(Op::Sub, a, b),
        Mul => apply(Op::Mul, a, b),
        FloorDiv => apply(Op::FloorDiv, a, b),
        Mod => apply(Op::FloorMod, a, b),
        BitAnd => apply(Op::BitAnd, a, b),
        BitOr => apply(Op::BitOr, a, b),
        BitXor => apply(Op::BitXor, a, b),
        Shl | Shr if !b.check_not_negative(cx) => Meaning::Raises,
        Shl => apply(Op::Shl, a, b),
        Shr => apply(Op::Shr, a, b),
        Div if a.is_in_float_range(cx) && b.is_in_float_range(cx) => Meaning::Is(cx.with(|run| {
            let quotient = formulas::quotient(&mut run.arena, a.term, b.term);
            run.numbers.quotients.insert(quotient, (a.clone(), b.term));
            quotient
        })),
        MatMul => Meaning::Raises,
        Div | Pow => Meaning::Unknown,
    }
}
