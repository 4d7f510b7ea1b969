//! Floats read as real numbers. A model is only a guess, and unsat proves nothing.

use pathcomb_term::{Arena, BigInt, BigRational, Const, Domain, Node, Op, Rounding, Sort, Term, Var};

use super::Encoding;

/// The encoding, unless the conditions have arrays of floats.
pub fn encode(source: &Arena, conditions: &[Term]) -> Option<Encoding> {
    Encoding::build(source, conditions, |encoding, term, operands| {
        let is_float = |term: &Term| source.sort(*term).is_float();
        if !is_float(&term) && !source.operands(term).iter().any(is_float) {
            return Some(encoding.copy(source.node(term), operands));
        }
        match *source.node(term) {
            Node::Var(var, _) => Some(encoding.arena.var(var, Sort::Real)),
            Node::Const(ref value) => Some(encoding.arena.constant(Const::real(real(value.as_f64()?)))),
            Node::Apply(op, _) => apply(encoding, op, operands, source.hash(term)),
        }
    })
}

/// An infinity becomes a number beyond every float, and NaN any number.
fn real(value: f64) -> BigRational {
    let beyond = || BigRational::from_integer(BigInt::from(value.signum() as i8) << f64::MAX_EXP);
    BigRational::from_float(value).unwrap_or_else(beyond)
}

fn apply(encoding: &mut Encoding, op: Op, operands: &[Term], hash: u64) -> Option<Term> {
    let arena = &mut encoding.arena;
    let (value, zero) = (operands[0], arena.constant(Const::zero(Sort::Real)));
    Some(match op {
        Op::Select | Op::Store => return None,
        Op::FloatEq => arena.apply(Op::Eq, operands),
        Op::IsNan | Op::IsInfinite => Term::FALSE,
        Op::IsNegative => arena.lt(value, zero),
        Op::FloatAbs => {
            let (is_negative, negated) = (arena.lt(value, zero), arena.neg(value));
            arena.ite(is_negative, negated, value)
        }
        Op::Sqrt => {
            let root = arena.var(Var::new(hash, Domain::Any), Sort::Real);
            let square = arena.mul(root, root);
            encoding.conditions.extend([arena.le(zero, root), arena.eq(square, value)]);
            root
        }
        Op::Round(Rounding::TowardZero) => truncate(arena, value),
        Op::Round(Rounding::Down) => floor(arena, value),
        Op::Round(Rounding::Up) => {
            let negated = arena.neg(value);
            let below = floor(arena, negated);
            arena.neg(below)
        }
        // Ties go up, which evaluation catches if it matters.
        Op::Round(Rounding::NearestEven) => {
            let half = arena.constant(Const::real(real(0.5)));
            let shifted = arena.add(value, half);
            floor(arena, shifted)
        }
        Op::Convert(to) if to.is_float() => arena.convert(value, Sort::Real),
        _ => arena.apply(op, operands),
    })
}

fn truncate(arena: &mut Arena, value: Term) -> Term {
    let whole = arena.convert(value, Sort::Int);
    arena.convert(whole, Sort::Real)
}

fn floor(arena: &mut Arena, value: Term) -> Term {
    let (whole, one) = (truncate(arena, value), arena.constant(Const::real(real(1.0))));
    let (is_above, lower) = (arena.lt(value, whole), arena.sub(whole, one));
    arena.ite(is_above, lower, whole)
}
