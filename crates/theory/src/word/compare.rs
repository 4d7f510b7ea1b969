//! Comparisons, pushed through choices so that they end as bounds on variables.

use pathcomb_term::{Arena, Op, Span, Term};

use super::{Sign, Word, modulus};

/// How deep a comparison with a constant goes into choices whose arms both leave it open.
const MAX_DEPTH: u32 = 3;
/// How many choices with an arm that decides it goes through, as in a table.
const MAX_ARMS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    NotEqual,
    Less(Sign),
    AtMost(Sign),
    Greater(Sign),
    AtLeast(Sign),
}

impl Relation {
    #[inline]
    pub fn sign(self) -> Option<Sign> {
        match self {
            Relation::Equal | Relation::NotEqual => None,
            Relation::Less(sign)
            | Relation::AtMost(sign)
            | Relation::Greater(sign)
            | Relation::AtLeast(sign) => Some(sign),
        }
    }

    /// Whether it holds between two values that are in this order.
    #[inline]
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Relation::Equal => order.is_eq(),
            Relation::NotEqual => order.is_ne(),
            Relation::Less(_) => order.is_lt(),
            Relation::AtMost(_) => order.is_le(),
            Relation::Greater(_) => order.is_gt(),
            Relation::AtLeast(_) => order.is_ge(),
        }
    }
}

impl Word {
    pub fn compare(self, arena: &mut Arena, relation: Relation, other: Word) -> Term {
        let operation = match relation {
            Relation::Equal => 0,
            Relation::NotEqual => 1,
            Relation::Less(sign) => 2 + sign as u32,
            Relation::AtMost(sign) => 4 + sign as u32,
            Relation::Greater(sign) => 6 + sign as u32,
            Relation::AtLeast(sign) => 8 + sign as u32,
        };
        let recipe = self.recipe(operation, other);
        arena.derive(recipe, [self.term, other.term], |arena| self.relate(arena, relation, other))
    }

    fn relate(self, arena: &mut Arena, relation: Relation, other: Word) -> Term {
        let (a, b, sign) = match relation.sign() {
            Some(sign) => (self, other, Some(sign)),
            None => {
                let plain = |arena: &mut Arena, a: Word, b: Word| {
                    a.common_reading(arena, b).map(|sign| (a, b, Some(sign)))
                };
                let (a, b) = (self.unwrapped(arena), other.unwrapped(arena));
                plain(arena, a, b).or_else(|| plain(arena, self, other)).unwrap_or((a, b, None))
            }
        };
        let Some(sign) = sign else {
            let difference =
                Word::wrapping(super::ring(arena, super::Arithmetic::Sub, a.term, b.term), a.width);
            let is_zero = difference.is_multiple_of_modulus(arena);
            return arena.literal(is_zero, relation == Relation::Equal);
        };
        let (first, second) = (a.value(arena, sign), b.value(arena, sign));
        relate(arena, relation, first, second)
    }

    fn is_multiple_of_modulus(self, arena: &mut Arena) -> Term {
        let span = arena.span(self.term);
        if self.width < 126 && span.is_within(Span::between(-2 << self.width, 2 << self.width)) {
            let multiples = (-2..=2).map(|count| count << self.width);
            let cases: Vec<Term> = multiples.map(|value| against(arena, true, self.term, value, 0)).collect();
            return arena.any(&cases);
        }
        let period = arena.int(modulus(self.width));
        let rest = arena.floor_mod(self.term, period);
        arena.is(rest, 0)
    }
}

/// Compares two integer terms as they are, whatever the relation's sign. What their spans decide is folded.
pub fn relate(arena: &mut Arena, relation: Relation, a: Term, b: Term) -> Term {
    let (is_equality, low, high, holds) = match relation {
        Relation::Equal => (true, a, b, true),
        Relation::NotEqual => (true, a, b, false),
        Relation::AtMost(_) => (false, a, b, true),
        Relation::Greater(_) => (false, a, b, false),
        Relation::AtLeast(_) => (false, b, a, true),
        Relation::Less(_) => (false, b, a, false),
    };
    let small = |term| arena.as_i128(term).filter(|value| value.unsigned_abs() < 1 << 126);
    let (condition, holds) = match (small(low), small(high)) {
        (_, Some(limit)) => (against(arena, is_equality, low, limit, 0), holds),
        (Some(limit), _) if is_equality => (against(arena, true, high, limit, 0), holds),
        (Some(limit), _) => (against(arena, false, high, limit - 1, 0), !holds),
        _ => {
            let (first, second) = (arena.span(low), arena.span(high));
            let is_apart = |a: Span, b: Span| a.high < b.low;
            let condition = match is_equality {
                true if is_apart(first, second) || is_apart(second, first) => Term::FALSE,
                true => arena.eq(low, high),
                false if first.high < i128::MAX && first.high <= second.low => Term::TRUE,
                false if is_apart(second, first) => Term::FALSE,
                false => arena.le(low, high),
            };
            (condition, holds)
        }
    };
    arena.literal(condition, holds)
}

/// The answer of [`against`], if it is the same throughout a span.
fn decided(span: Span, is_equality: bool, limit: i128) -> Option<bool> {
    let is_unaligned = is_equality && limit.trailing_zeros() < span.zeros.into();
    if limit < span.low || is_unaligned || is_equality && limit > span.high {
        return Some(false);
    }
    (limit >= span.high && (!is_equality || span.low == span.high)).then_some(true)
}

/// `term == limit`, or `term <= limit`.
fn against(arena: &mut Arena, is_equality: bool, mut term: Term, mut limit: i128, depth: u32) -> Term {
    // Each is a condition, and the answer where it holds.
    let mut arms: Vec<(Term, bool)> = Vec::new();
    let last = loop {
        if let Some(answer) = decided(arena.span(term), is_equality, limit) {
            break arena.bool(answer);
        }
        let (base, offset) = arena.split_constant(term);
        if let Some(moved) = limit.checked_sub(offset).filter(|moved| moved.unsigned_abs() < 1 << 126) {
            (term, limit) = (base, moved);
        }
        match arena.as_apply(term) {
            Some((Op::Ite, &[condition, then, otherwise])) if arms.len() < MAX_ARMS => {
                if depth < MAX_DEPTH
                    && let Some(found) =
                        across_wrap(arena, is_equality, [condition, then, otherwise], limit, depth)
                {
                    break found;
                } else if let Some(answer) = decided(arena.span(then), is_equality, limit) {
                    arms.push((condition, answer));
                    term = otherwise;
                    continue;
                } else if let Some(answer) = decided(arena.span(otherwise), is_equality, limit) {
                    arms.push((arena.not(condition), answer));
                    term = then;
                    continue;
                } else if depth < MAX_DEPTH
                    && (arena.split_constant(then).0 == arena.split_constant(otherwise).0
                        || is_opposite(arena, then, otherwise))
                {
                    let [a, b] =
                        [then, otherwise].map(|arm| against(arena, is_equality, arm, limit, depth + 1));
                    break either(arena, condition, a, b);
                }
            }
            Some((Op::Mul, &[inner, factor])) => {
                if let Some(factor) = arena.as_i128(factor).filter(|&factor| factor > 0) {
                    if is_equality && limit % factor != 0 {
                        break Term::FALSE;
                    }
                    (term, limit) = (inner, limit.div_euclid(factor));
                    continue;
                }
            }
            Some((Op::FloorDiv, &[inner, divisor])) => {
                let divisor = arena.as_i128(divisor).filter(|&divisor| divisor > 0);
                let scaled =
                    |limit: i128| limit.checked_mul(divisor?).filter(|it| it.unsigned_abs() < 1 << 125);
                if let (Some(first), Some(next)) = (scaled(limit), scaled(limit + 1)) {
                    if !is_equality {
                        (term, limit) = (inner, next - 1);
                        continue;
                    } else if depth < MAX_DEPTH {
                        break within(arena, inner, Some(first), next - 1, depth + 1);
                    }
                }
            }
            Some((Op::Neg, &[inner])) if is_equality => {
                (term, limit) = (inner, -limit);
                continue;
            }
            Some((Op::Neg, &[inner])) if depth < MAX_DEPTH => {
                let opposite = against(arena, false, inner, -limit - 1, depth + 1);
                break arena.not(opposite);
            }
            _ => {}
        }
        break if is_equality { arena.is(term, limit) } else { arena.at_most(term, limit) };
    };
    arms.into_iter()
        .rev()
        .fold(last, |rest, (condition, answer)| arena.ite(condition, arena.bool(answer), rest))
}

fn is_opposite(arena: &Arena, a: Term, b: Term) -> bool {
    arena.as_apply(a) == Some((Op::Neg, &[b])) || arena.as_apply(b) == Some((Op::Neg, &[a]))
}

/// The comparison as bounds on `x`, if the choice is `x <= edge ? x + a : x + b`.
fn across_wrap(
    arena: &mut Arena,
    is_equality: bool,
    choice: [Term; 3],
    limit: i128,
    depth: u32,
) -> Option<Term> {
    let [condition, then, otherwise] = choice;
    let (Op::Le, &[base, edge]) = arena.as_apply(condition)? else { return None };
    let small = |value: i128| (value.unsigned_abs() < 1 << 126).then_some(value);
    let moved = |arm| match arena.split_constant(arm) {
        (own, offset) if own == base => small(limit.checked_sub(offset)?),
        _ => None,
    };
    let (edge, below, above) = (small(arena.as_i128(edge)?)?, moved(then)?, moved(otherwise)?);
    let mut stretches = Vec::new();
    if is_equality {
        stretches.extend((below <= edge).then_some((Some(below), below)));
        stretches.extend((above > edge).then_some((Some(above), above)));
    } else if below >= edge {
        stretches.push((None, above.max(edge)));
    } else {
        stretches.push((None, below));
        stretches.extend((above > edge).then_some((Some(edge + 1), above)));
    }
    let cases: Vec<Term> =
        stretches.into_iter().map(|(low, high)| within(arena, base, low, high, depth + 1)).collect();
    Some(arena.any(&cases))
}

fn within(arena: &mut Arena, term: Term, low: Option<i128>, high: i128, depth: u32) -> Term {
    if let Some(only) = low.filter(|&low| low == high) {
        return against(arena, true, term, only, depth);
    }
    let is_under = low.map_or(Term::FALSE, |low| against(arena, false, term, low - 1, depth));
    let is_above = arena.not(is_under);
    let is_below = against(arena, false, term, high, depth);
    arena.and(is_above, is_below)
}

/// A choice between conditions, in the connectives that the solver's cheap stages read.
fn either(arena: &mut Arena, condition: Term, then: Term, otherwise: Term) -> Term {
    if then == otherwise {
        return then;
    }
    let unmet = arena.not(condition);
    let (first, second) = (arena.and(condition, then), arena.and(unmet, otherwise));
    arena.or(first, second)
}
