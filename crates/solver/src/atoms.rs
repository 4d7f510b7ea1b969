//! The simple forms of condition that the fast stages reason about.

use pathcomb_term::{Arena, Const, Op, Sort, Term};

use crate::ranges::{INFINITY, Ranges, finite};

/// Says that a number lies in a set. A bit-vector counts as signed, and a float by its rank.
#[derive(Debug)]
pub struct Membership {
    pub subject: Term,
    pub ranges: Ranges,
}

/// NaN ranks just above infinity.
const NAN_RANK: i128 = f64::INFINITY.to_bits() as i128 + 1;

/// The position of a float among all floats, with -0.0 just below 0.0.
fn rank(value: f64) -> i128 {
    let size = i128::from(value.abs().to_bits());
    match value {
        _ if value.is_nan() => NAN_RANK,
        _ if value.is_sign_negative() => -1 - size,
        _ => size,
    }
}

/// The least and the greatest float among some ranks, and whether NaN is among them.
pub fn float_hull(ranks: &Ranges) -> Option<(f64, f64, bool)> {
    let float =
        |rank: i128| if rank < 0 { -f64::from_bits((-1 - rank) as u64) } else { f64::from_bits(rank as u64) };
    let (low, high) = (ranks.at_least(rank(f64::NEG_INFINITY))?, ranks.at_most(NAN_RANK - 1)?);
    (low <= high).then(|| (float(low), float(high), ranks.contains(NAN_RANK)))
}

/// What a number of this sort can be, on the scale of a [`Membership`].
pub fn extent(sort: Sort) -> Ranges {
    match sort {
        Sort::Float32 | Sort::Float64 => Ranges::between(rank(f64::NEG_INFINITY), NAN_RANK),
        Sort::Bits(width @ ..=64) => Ranges::between(-1 << (width - 1), (1 << (width - 1)) - 1),
        _ => Ranges::all(),
    }
}

impl Membership {
    /// Reads one comparison with a constant.
    pub fn of(arena: &Arena, atom: Term) -> Option<Membership> {
        let (op, operands) = arena.as_apply(atom)?;
        let point = |value: f64| Ranges::between(rank(value), rank(value));
        let (subject, limit, is_left) = match (op, operands) {
            (Op::IsNan, &[subject]) => return Some(Membership { subject, ranges: point(f64::NAN) }),
            (Op::IsInfinite, &[subject]) => {
                let (low, high) = (point(f64::NEG_INFINITY).complement(), point(f64::INFINITY).complement());
                return Some(Membership { subject, ranges: low.intersection(&high).complement() });
            }
            (Op::Eq | Op::FloatEq | Op::Le | Op::Lt, &[a, b]) => match arena.as_const(b) {
                Some(limit) => (a, limit, true),
                None => (b, arena.as_const(a)?, false),
            },
            _ => return None,
        };
        // The values that are level with the limit, and the greatest that has an order.
        let (first, last, top) = match (limit, limit.as_f64()) {
            (_, Some(limit)) if op == Op::Eq => return Some(Membership { subject, ranges: point(limit) }),
            (_, Some(limit)) if limit.is_nan() => return None,
            (_, Some(0.0)) => (rank(-0.0), rank(0.0), NAN_RANK - 1),
            (_, Some(limit)) => (rank(limit), rank(limit), NAN_RANK - 1),
            (Const::Int(_) | Const::Bits { .. }, _) => {
                let limit = finite(Op::Convert(Sort::Int).compute(&[limit])?.as_int()?)?;
                (limit, limit, INFINITY)
            }
            _ => return None,
        };
        let ranges = match (op, is_left) {
            (Op::Le, true) => Ranges::between(-INFINITY, last),
            (Op::Lt, true) => Ranges::between(-INFINITY, first - 1),
            (Op::Le, false) => Ranges::between(first, top),
            (Op::Lt, false) => Ranges::between(last + 1, top),
            _ => Ranges::between(first, last),
        };
        Some(Membership { subject, ranges })
    }
}

/// How `upper` compares with `lower + gap`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    AtLeast,
    Equal,
    Unequal,
}

/// A comparison of two integer terms.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub lower: Term,
    pub upper: Term,
    pub gap: i128,
    pub relation: Relation,
}

impl Order {
    pub fn of(arena: &Arena, condition: Term) -> Option<Order> {
        let (atom, holds) = match arena.as_apply(condition)? {
            (Op::Not, &[atom]) => (atom, false),
            _ => (condition, true),
        };
        let (op @ (Op::Le | Op::Eq), &[left, right]) = arena.as_apply(atom)? else { return None };
        let (left, right, limit) = match (arena.as_apply(left), arena.as_int(right)) {
            _ if arena.sort(left) != Sort::Int => return None,
            (Some((Op::Sub, &[a, b])), Some(limit)) => (a, b, finite(limit)?),
            (_, Some(_)) => return None,
            _ => (left, right, 0),
        };
        let ((lower, lower_offset), (upper, upper_offset)) = (split(arena, left), split(arena, right));
        let gap = lower_offset - upper_offset - limit;
        Some(match (op, holds) {
            (Op::Le, true) => Order { lower, upper, gap, relation: Relation::AtLeast },
            (Op::Le, false) => {
                Order { lower: upper, upper: lower, gap: 1 - gap, relation: Relation::AtLeast }
            }
            (_, true) => Order { lower, upper, gap, relation: Relation::Equal },
            (_, false) => Order { lower, upper, gap, relation: Relation::Unequal },
        })
    }
}

/// Reads a term as `base + constant`.
fn split(arena: &Arena, term: Term) -> (Term, i128) {
    match arena.as_apply(term) {
        Some((Op::Add, &[base, offset])) => {
            arena.as_int(offset).and_then(finite).map_or((term, 0), |it| (base, it))
        }
        _ => (term, 0),
    }
}
