//! A condition at one event, as a term.

use pathcomb_model::{Seen, SeenText};
use pathcomb_term::{Arena, Op, Sort, Term};
use serde::{Deserialize, Serialize};

use crate::condition::{Expression, Operator, Relation};

/// A shift goes no further, so that no input makes a huge number.
const MAX_SHIFT: i32 = 128;

/// What `/` and `%` do to integers, which is what the language does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Division {
    /// `/` gives a float, and `%` has the divisor's sign.
    Exact,
    /// `/` rounds towards zero, and `%` has the dividend's sign.
    Truncated,
}

#[derive(Clone)]
enum Value {
    Null,
    Bool(Term),
    Int(Term),
    Float(Term),
    Text(SeenText),
    /// A collection's length.
    Items(Term),
    Object,
    /// What an operation gives for operands that it does not take. It equals nothing, and is false.
    Undefined,
}

pub(crate) struct Evaluator<'a> {
    pub arena: &'a mut Arena,
    /// By the index of the reading.
    pub values: &'a dyn Fn(usize) -> Option<&'a Seen>,
    pub division: Division,
    /// Without this, the result is a constant.
    pub uses_terms: bool,
    /// Whether two texts were compared only in their first units.
    pub is_approximate: bool,
}

impl Evaluator<'_> {
    pub fn holds(&mut self, condition: &Expression) -> Term {
        match self.value(condition) {
            Value::Null | Value::Undefined => Term::FALSE,
            Value::Object => Term::TRUE,
            Value::Bool(term) => term,
            Value::Text(text) => {
                let length = text.length(self.arena);
                self.arena.at_least(length, 1)
            }
            Value::Items(length) => self.arena.at_least(length, 1),
            number @ (Value::Int(_) | Value::Float(_)) => {
                let zero = Value::Int(self.arena.int(0));
                self.relate(Relation::Unequal, &number, &zero)
            }
        }
    }

    fn value(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Null => Value::Null,
            Expression::Bool(truth) => Value::Bool(self.arena.bool(*truth)),
            Expression::Int(number) => Value::Int(self.arena.int(number.clone())),
            Expression::Float(number) => Value::Float(self.arena.float64(*number)),
            Expression::Text(text) => self.seen(&Seen::text(text)),
            Expression::Read(index) => (self.values)(*index).map_or(Value::Undefined, |seen| self.seen(seen)),
            Expression::Not(operand) => {
                let holds = self.holds(operand);
                Value::Bool(self.arena.not(holds))
            }
            Expression::Length(operand) => match self.value(operand) {
                Value::Text(text) => Value::Int(text.length(self.arena)),
                Value::Items(length) => Value::Int(length),
                _ => Value::Undefined,
            },
            Expression::Absolute(operand) => {
                let (value, zero) = (self.value(operand), Value::Int(self.arena.int(0)));
                let negated = self.compute(Operator::Subtract, &zero, &value);
                self.compute(Operator::Greatest, &value, &negated)
            }
            Expression::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let both = [self.holds(&operands[0]), self.holds(&operands[1])];
                Value::Bool(if *operator == Operator::And {
                    self.arena.all(&both)
                } else {
                    self.arena.any(&both)
                })
            }
            Expression::Binary(operator, operands) => {
                let (left, right) = (self.value(&operands[0]), self.value(&operands[1]));
                self.compute(*operator, &left, &right)
            }
            Expression::Among(value, members) => {
                let value = self.value(value);
                let matches = |member| {
                    let member = self.value(member);
                    self.relate(Relation::Equal, &value, &member)
                };
                let matches: Vec<Term> = members.iter().map(matches).collect();
                Value::Bool(self.arena.any(&matches))
            }
            Expression::Chain(first, links) => {
                let (mut left, mut all) = (self.value(first), Vec::new());
                for (relation, operand) in links {
                    let right = self.value(operand);
                    all.push(self.relate(*relation, &left, &right));
                    left = right;
                }
                Value::Bool(self.arena.all(&all))
            }
        }
    }

    fn seen(&mut self, seen: &Seen) -> Value {
        let uses_terms = self.uses_terms;
        let kept = |term: &Option<Term>| term.filter(|_| uses_terms);
        match seen {
            Seen::Null => Value::Null,
            Seen::Bool(truth, term) => Value::Bool(kept(term).unwrap_or(self.arena.bool(*truth))),
            Seen::Int(number, term) => {
                Value::Int(kept(term).unwrap_or_else(|| self.arena.int(number.clone())))
            }
            Seen::Float(bits, term) => {
                Value::Float(kept(term).unwrap_or_else(|| self.arena.float64(f64::from_bits(*bits))))
            }
            Seen::Text(text) if uses_terms => Value::Text(text.clone()),
            Seen::Text(text) => {
                Value::Text(SeenText { ty: String::new(), units: text.units.clone(), terms: None })
            }
            Seen::Items(items) => {
                Value::Items(kept(&items.length_term).unwrap_or_else(|| self.arena.int(items.length)))
            }
            Seen::Object(..) | Seen::Cycle(_) | Seen::Opaque(_) => Value::Object,
        }
    }

    /// A literal of one character is a number beside a number, as in `c == 'x'`.
    fn number(&mut self, value: &Value) -> Option<Term> {
        match value {
            Value::Int(term) | Value::Float(term) => Some(*term),
            Value::Bool(term) => {
                let (one, zero) = (self.arena.int(1), self.arena.int(0));
                Some(self.arena.ite(*term, one, zero))
            }
            Value::Text(SeenText { units, terms: None, .. })
                if units.len() == 1 && self.division == Division::Truncated =>
            {
                Some(self.arena.int(units[0]))
            }
            _ => None,
        }
    }

    /// Two numbers of one sort, and whether they are floats.
    fn numbers(&mut self, left: &Value, right: &Value, as_floats: bool) -> Option<(Term, Term, bool)> {
        let both = [self.number(left)?, self.number(right)?];
        let are_floats = as_floats || both.iter().any(|&term| self.arena.sort(term) != Sort::Int);
        let sort = if are_floats { Sort::Float64 } else { Sort::Int };
        let [left, right] = both
            .map(|term| if self.arena.sort(term) == sort { term } else { self.arena.convert(term, sort) });
        Some((left, right, are_floats))
    }

    fn relate(&mut self, relation: Relation, left: &Value, right: &Value) -> Term {
        match (relation, left, right) {
            (Relation::Unequal, ..) => {
                let equal = self.relate(Relation::Equal, left, right);
                self.arena.not(equal)
            }
            (Relation::Greater, ..) => self.relate(Relation::Less, right, left),
            (Relation::AtLeast, ..) => self.relate(Relation::AtMost, right, left),
            (Relation::Equal, Value::Null, Value::Null) => Term::TRUE,
            (Relation::Equal, Value::Text(left), Value::Text(right)) => {
                self.is_approximate |=
                    left.terms.is_some() && right.terms.is_some() && left.terms != right.terms;
                left.equals(self.arena, right)
            }
            (Relation::Equal, Value::Bool(left), Value::Bool(right)) => self.arena.eq(*left, *right),
            _ => self.numbers(left, right, false).map_or(Term::FALSE, |(left, right, are_floats)| {
                let op = match relation {
                    Relation::Less => Op::Lt,
                    Relation::AtMost => Op::Le,
                    _ if are_floats => Op::FloatEq,
                    _ => Op::Eq,
                };
                self.arena.apply(op, &[left, right])
            }),
        }
    }

    fn compute(&mut self, operator: Operator, left: &Value, right: &Value) -> Value {
        let is_exact = self.division == Division::Exact;
        let Some((left, right, are_floats)) =
            self.numbers(left, right, is_exact && operator == Operator::Divide)
        else {
            return Value::Undefined;
        };
        let arena = &mut *self.arena;
        let term = match operator {
            Operator::Add => arena.add(left, right),
            Operator::Subtract => arena.sub(left, right),
            Operator::Multiply => arena.mul(left, right),
            Operator::Least | Operator::Greatest => {
                let is_left =
                    if operator == Operator::Least { arena.le(left, right) } else { arena.ge(left, right) };
                arena.ite(is_left, left, right)
            }
            Operator::Divide if are_floats => arena.apply(Op::Div, &[left, right]),
            _ if are_floats => return Value::Undefined,
            Operator::FloorDivide => arena.floor_div(left, right),
            Operator::Remainder if is_exact => arena.floor_mod(left, right),
            Operator::Divide => truncated_quotient(arena, left, right),
            Operator::Remainder => {
                let quotient = truncated_quotient(arena, left, right);
                let multiple = arena.mul(quotient, right);
                arena.sub(left, multiple)
            }
            Operator::BitAnd | Operator::And => arena.apply(Op::BitAnd, &[left, right]),
            Operator::BitOr | Operator::Or => arena.apply(Op::BitOr, &[left, right]),
            Operator::BitXor => arena.apply(Op::BitXor, &[left, right]),
            Operator::ShiftLeft | Operator::ShiftRight => {
                let (is_near, most) = (arena.at_most(right, MAX_SHIFT), arena.int(MAX_SHIFT));
                let amount = arena.ite(is_near, right, most);
                arena.apply(if operator == Operator::ShiftLeft { Op::Shl } else { Op::Shr }, &[left, amount])
            }
        };
        if are_floats { Value::Float(term) } else { Value::Int(term) }
    }
}

fn truncated_quotient(arena: &mut Arena, dividend: Term, divisor: Term) -> Term {
    let (down, negated) = (arena.floor_div(dividend, divisor), arena.neg(dividend));
    let mirrored = arena.floor_div(negated, divisor);
    let (up, is_down) = (arena.neg(mirrored), arena.at_least(down, 0));
    arena.ite(is_down, down, up)
}
