//! Java's operators on primitive values.

use pathcomb_jvm_class::{Operator, Order, Primitive};
use pathcomb_model::FindingKind;
use pathcomb_term::{Arena, Const, Op, Sort, Term};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word};

use crate::{Concrete, Machine, Shadow, Value};

macro_rules! integral {
    ($operator:expr, $a:expr, $b:expr) => {
        match $operator {
            Operator::Add => $a.wrapping_add($b),
            Operator::Sub => $a.wrapping_sub($b),
            Operator::Mul => $a.wrapping_mul($b),
            Operator::Div | Operator::Rem if $b == 0 => return None,
            Operator::Div => $a.wrapping_div($b),
            Operator::Rem => $a.wrapping_rem($b),
            Operator::Shl => $a.wrapping_shl($b as u32),
            Operator::Shr => $a.wrapping_shr($b as u32),
            Operator::UnsignedShr => $a.cast_unsigned().wrapping_shr($b as u32).cast_signed(),
            Operator::And => $a & $b,
            Operator::Or => $a | $b,
            Operator::Xor => $a ^ $b,
        }
    };
}

macro_rules! floating {
    ($operator:expr, $a:expr, $b:expr) => {
        match $operator {
            Operator::Add => $a + $b,
            Operator::Sub => $a - $b,
            Operator::Mul => $a * $b,
            Operator::Div => $a / $b,
            _ => $a % $b,
        }
    };
}

/// Rust's casts between these types mean what Java's do.
macro_rules! cast {
    ($number:expr, $to:expr) => {
        match $to {
            Primitive::Boolean => Concrete::Int($number as i32 & 1),
            Primitive::Byte => Concrete::Int(($number as i32 as i8).into()),
            Primitive::Char => Concrete::Int(($number as i32 as u16).into()),
            Primitive::Short => Concrete::Int(($number as i32 as i16).into()),
            Primitive::Int => Concrete::Int($number as i32),
            Primitive::Long => Concrete::Long($number as i64),
            Primitive::Float => Concrete::Float($number as f32),
            Primitive::Double => Concrete::Double($number as f64),
        }
    };
}

fn compute(operator: Operator, a: Concrete, b: Concrete) -> Option<Concrete> {
    Some(match (a, b) {
        (Concrete::Int(a), Concrete::Int(b)) => Concrete::Int(integral!(operator, a, b)),
        (Concrete::Long(a), _) => Concrete::Long(integral!(operator, a, b.whole()?)),
        (Concrete::Float(a), Concrete::Float(b)) => Concrete::Float(floating!(operator, a, b)),
        (Concrete::Double(a), Concrete::Double(b)) => Concrete::Double(floating!(operator, a, b)),
        _ => return None,
    })
}

impl Machine {
    /// What a bytecode computes from two primitive values. None if it throws, for a zero divisor.
    pub fn binary(&mut self, operator: Operator, a: &Value, b: &Value) -> Option<Value> {
        let concrete = compute(operator, a.concrete, b.concrete);
        if !a.is_symbolic() && !b.is_symbolic() {
            return concrete.map(Value::from);
        }
        let shadow = match (self.word(a), self.word(b)) {
            (Some(a), Some(b)) => Shadow::Word(self.words(operator, a, b)?),
            _ => {
                let operands = [self.float(a)?, self.float(b)?];
                let known = [Op::Add, Op::Sub, Op::Mul, Op::Div].get(operator as usize);
                known.map(|&op| Shadow::Float(self.arena.apply(op, &operands))).unwrap_or_else(|| {
                    self.lose("% on floating-point numbers");
                    Shadow::None
                })
            }
        };
        Some(Value { concrete: concrete?, shadow })
    }

    fn words(&mut self, operator: Operator, a: Word, mut b: Word) -> Option<Word> {
        let arithmetic = match operator {
            Operator::Add => Arithmetic::Add,
            Operator::Sub => Arithmetic::Sub,
            Operator::Mul => Arithmetic::Mul,
            Operator::Div => Arithmetic::Div(Sign::Signed),
            Operator::Rem => Arithmetic::Rem(Sign::Signed),
            Operator::Shl => Arithmetic::Shl,
            Operator::Shr => Arithmetic::Shr(Sign::Signed),
            Operator::UnsignedShr => Arithmetic::Shr(Sign::Unsigned),
            Operator::And => Arithmetic::And,
            Operator::Or => Arithmetic::Or,
            Operator::Xor => Arithmetic::Xor,
        };
        match arithmetic {
            Arithmetic::Div(_) | Arithmetic::Rem(_) => {
                let divides = b.is_nonzero(&mut self.arena);
                self.check(FindingKind::DivisionByZero, divides).then_some(())?;
            }
            Arithmetic::Shl | Arithmetic::Shr(_) => {
                let width = self.arena.int(a.width);
                b = Word::exact(self.arena.floor_mod(b.term, width), a.width, Sign::Unsigned);
            }
            _ => {}
        }
        let (result, arena) = (a.apply(&mut self.arena, arithmetic, b), &mut self.arena);
        // The span of a length's term reaches past `int`, though the word's does not. So `length - 1` cannot wrap.
        let span = match arithmetic {
            Arithmetic::Add => a.span(arena).plus(b.span(arena)),
            Arithmetic::Sub => a.span(arena).plus(b.span(arena).negated()),
            _ => return Some(result),
        };
        let fits = span.is_within(Sign::Signed.span(a.width));
        Some(if fits { Word::exact(result.term, a.width, Sign::Signed) } else { result })
    }

    pub fn negate(&mut self, value: &Value) -> Option<Value> {
        let concrete = match value.concrete {
            Concrete::Float(number) => Concrete::Float(-number),
            Concrete::Double(number) => Concrete::Double(-number),
            Concrete::Long(_) => return self.binary(Operator::Sub, &Concrete::Long(0).into(), value),
            _ => return self.binary(Operator::Sub, &Value::int(0), value),
        };
        let shadow = match value.shadow {
            Shadow::Float(term) => Shadow::Float(self.arena.neg(term)),
            _ => Shadow::None,
        };
        Some(Value { concrete, shadow })
    }

    /// A cast of a primitive value, or of the one in a box.
    pub fn convert(&mut self, value: &Value, to: Primitive) -> Option<Value> {
        let from = self.unboxed(value.concrete);
        let concrete = match from.whole() {
            Some(number) => cast!(i128::from(number), to),
            None => {
                let number = from.real()?;
                if to == Primitive::Double { Concrete::Double(number) } else { cast_float(number, to) }
            }
        };
        let (arena, sort) =
            (&mut self.arena, if to == Primitive::Float { Sort::Float32 } else { Sort::Float64 });
        let shadow = match (&value.shadow, concrete.whole().is_some()) {
            (Shadow::Word(word), true) => Shadow::Word(resize(arena, *word, to)),
            (Shadow::Word(word), false) => {
                let number = word.value(arena, Sign::Signed);
                Shadow::Float(arena.convert(number, sort))
            }
            (Shadow::Float(term), true) => {
                let word = saturate(arena, *term, if to == Primitive::Long { 64 } else { 32 });
                Shadow::Word(resize(arena, word, to))
            }
            (Shadow::Float(term), false) => Shadow::Float(arena.convert(*term, sort)),
            _ => Shadow::None,
        };
        Some(Value { concrete, shadow })
    }

    /// The condition that two numbers of one kind are in an order, where NaN is taken to be `unordered`: -1 or 1.
    pub fn order(&mut self, order: Order, a: &Value, b: &Value, unordered: i8) -> Option<Term> {
        if let (Some(a), Some(b)) = (self.word(a), self.word(b)) {
            let relation = match order {
                Order::Equal => Relation::Equal,
                Order::NotEqual => Relation::NotEqual,
                Order::Less => Relation::Less(Sign::Signed),
                Order::AtLeast => Relation::AtLeast(Sign::Signed),
                Order::Greater => Relation::Greater(Sign::Signed),
                Order::AtMost => Relation::AtMost(Sign::Signed),
            };
            return Some(a.compare(&mut self.arena, relation, b));
        }
        let (a, b) = (self.float(a)?, self.float(b)?);
        // An order that NaN satisfies is the negation of its opposite, which NaN does not.
        let is_negated = order.holds(unordered.cmp(&0));
        let (op, operands) = match (order, is_negated) {
            (Order::Equal | Order::NotEqual, _) => (Op::FloatEq, [a, b]),
            (Order::Less, false) | (Order::AtLeast, true) => (Op::Lt, [a, b]),
            (Order::Greater, false) | (Order::AtMost, true) => (Op::Lt, [b, a]),
            (Order::AtMost, false) | (Order::Greater, true) => (Op::Le, [a, b]),
            (Order::AtLeast, false) | (Order::Less, true) => (Op::Le, [b, a]),
        };
        let atom = self.arena.try_apply(op, &operands).ok()?;
        Some(self.arena.literal(atom, !is_negated))
    }

    /// -1, 0 or 1, as `lcmp` and its like give them.
    pub fn compare(&mut self, a: &Value, b: &Value, unordered: i8) -> Option<Value> {
        let concrete = Concrete::Int(ordering(a.concrete, b.concrete, unordered)? as i32);
        if !a.is_symbolic() && !b.is_symbolic() {
            return Some(concrete.into());
        }
        let (is_less, is_equal) =
            (self.order(Order::Less, a, b, unordered)?, self.order(Order::Equal, a, b, unordered)?);
        let [less, equal, greater] = [-1, 0, 1].map(|number| self.arena.int(number));
        let rest = self.arena.ite(is_equal, equal, greater);
        Some(Value { concrete, shadow: Shadow::int(self.arena.ite(is_less, less, rest)) })
    }
}

fn cast_float(number: f64, to: Primitive) -> Concrete {
    match to {
        Primitive::Long => Concrete::Long(number as i64),
        Primitive::Float => Concrete::Float(number as f32),
        _ => cast!(i128::from(number as i32), to),
    }
}

pub(crate) fn ordering(a: Concrete, b: Concrete, unordered: i8) -> Option<std::cmp::Ordering> {
    match (a.whole(), b.whole()) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => Some(a.real()?.partial_cmp(&b.real()?).unwrap_or(unordered.cmp(&0))),
    }
}

fn resize(arena: &mut Arena, word: Word, to: Primitive) -> Word {
    let (width, sign) = match to {
        Primitive::Long => return word.extend(arena, Sign::Signed, 64),
        Primitive::Boolean => (1, Sign::Unsigned),
        Primitive::Byte => (8, Sign::Signed),
        Primitive::Char => (16, Sign::Unsigned),
        Primitive::Short => (16, Sign::Signed),
        _ => return if word.width == 32 { word } else { word.truncate(arena, 32) },
    };
    Word::exact(word.truncate(arena, width).value(arena, sign), 32, Sign::Signed)
}

/// A float without its fraction, held to the range of an integer. NaN gives zero, as it does in `Op::Convert`.
fn saturate(arena: &mut Arena, float: Term, width: u8) -> Word {
    let limit = 2f64.powi(i32::from(width) - 1);
    let [low, high] = [-limit, limit].map(|limit| match arena.sort(float) {
        Sort::Float32 => arena.constant(Const::float32(limit as f32)),
        _ => arena.float64(limit),
    });
    let (is_low, is_high) = (arena.le(float, low), arena.le(high, float));
    let (least, greatest) = (arena.int(Sign::Signed.least(width)), arena.int(Sign::Signed.greatest(width)));
    let whole = arena.convert(float, Sort::Int);
    let rest = arena.ite(is_high, greatest, whole);
    Word::exact(arena.ite(is_low, least, rest), width, Sign::Signed)
}
