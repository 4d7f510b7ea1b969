//! What an operand would have to be for an operation to give a wanted result.
//!
//! These are guesses: the search evaluates each before it believes it.

use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};
use pathcomb_term::{BigInt, BigRational, Const, Op, Sort, mix};

use crate::circuit::{Circuit, Gate};
use crate::value::Value;

/// Factors up to this are found by trial.
const MAX_TRIAL_FACTOR: u64 = 4096;

/// A source of choices that depends on nothing but its seed.
#[derive(Default)]
pub struct Dice(u64);

impl Dice {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        (mix(0, self.0) % limit.max(1) as u64) as usize
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }
}

/// Which other values would do as well as the wanted one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slack {
    None,
    Above,
    Below,
}

impl Slack {
    fn reversed_if(self, reverse: bool) -> Slack {
        match self {
            Slack::Above if reverse => Slack::Below,
            Slack::Below if reverse => Slack::Above,
            _ => self,
        }
    }
}

/// A value that a gate should take.
#[derive(Clone, Debug)]
pub struct Wish {
    pub gate: Gate,
    pub value: Const,
    pub slack: Slack,
}

impl Wish {
    pub fn truth(gate: Gate, value: bool) -> Wish {
        Wish { gate, value: Const::Bool(value), slack: Slack::None }
    }

    pub fn is_met(&self, circuit: &Circuit<'_>) -> bool {
        self.accepts(circuit.value(self.gate))
    }

    fn accepts(&self, value: &Value) -> bool {
        let Some(value) = value.to_const() else { return false };
        let ordered = |a, b| Op::Le.compute(&[a, b]) == Some(Const::Bool(true));
        match self.slack {
            Slack::None => value == self.value,
            Slack::Above => ordered(&self.value, &value),
            Slack::Below => ordered(&value, &self.value),
        }
    }
}

/// Adds wishes on operands that each bring this one closer. The last is the most promising.
pub fn expand(circuit: &mut Circuit<'_>, wish: &Wish, dice: &mut Dice, wishes: &mut Vec<Wish>) {
    let Some(op) = circuit.op(wish.gate) else { return };
    let operands = circuit.operands(wish.gate);
    let is_true = wish.value == Const::Bool(true);
    let mut work = 6;
    match (op, operands) {
        (Op::Not, &[inner]) => wishes.push(Wish::truth(inner, !is_true)),
        (Op::And | Op::Or, _) => {
            let (start, count) = (dice.below(operands.len()), operands.len());
            let unmet = (0..count)
                .map(|step| operands[(start + step) % count])
                .filter(|&operand| *circuit.value(operand) != Value::Bool(is_true));
            // If all have to change, there is no choice to come back to.
            let choices = if is_true == (op == Op::And) { 1 } else { 8 };
            wishes.extend(unmet.take(choices).map(|operand| Wish::truth(operand, is_true)));
        }
        (Op::Ite, &[condition, then, otherwise]) => {
            let holds = *circuit.value(condition) == Value::Bool(true);
            let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
            let start = wishes.len();
            let other_fits = wish.accepts(circuit.value(other));
            if other_fits || !circuit.is_constant(other) {
                wishes.push(Wish::truth(condition, !holds));
            }
            wishes.push(Wish { gate: taken, ..wish.clone() });
            if dice.below(8) < if other_fits { 5 } else { 1 } {
                wishes[start..].reverse();
            }
        }
        _ => {
            let values: Option<Vec<Const>> =
                operands.iter().map(|&gate| circuit.value(gate).to_const()).collect();
            let Some(values) = values else { return };
            let start = dice.below(operands.len());
            for index in (0..operands.len()).map(|step| (start + step) % operands.len()) {
                let gate = operands[index];
                if circuit.is_constant(gate) {
                    continue;
                }
                let other = (operands.len() == 2).then(|| 1 - index);
                let site = Site {
                    op,
                    is_first: index == 0,
                    own: &values[index],
                    other: other.map_or(&values[index], |other| &values[other]),
                    is_square: other.is_some_and(|other| operands[other] == gate),
                    other_is_free: other.is_some_and(|other| !circuit.is_constant(operands[other])),
                };
                let guess = site.invert(wish, dice, &mut work).or_else(|| nudge(site.own, dice));
                let fitting = guess.filter(|(value, _)| value.sort() == site.own.sort());
                wishes.extend(fitting.map(|(value, slack)| Wish { gate, value, slack }));
            }
        }
    }
    circuit.work += work;
}

type Guess = Option<(Const, Slack)>;

/// One operand of an operation.
struct Site<'a> {
    op: Op,
    is_first: bool,
    own: &'a Const,
    other: &'a Const,
    is_square: bool,
    other_is_free: bool,
}

impl Site<'_> {
    fn invert(&self, wish: &Wish, dice: &mut Dice, work: &mut u64) -> Guess {
        let (wanted, slack, other, sort) = (&wish.value, wish.slack, self.other, self.own.sort());
        let is_true = *wanted == Const::Bool(true);
        let float = |value: f64| Some((convert(&Const::float64(value), sort)?, Slack::None));
        *work += 6;
        match self.op {
            Op::Eq | Op::FloatEq if is_true => Some((other.clone(), Slack::None)),
            Op::Eq if sort == Sort::Bool => Some((Op::Not.compute(&[other])?, Slack::None)),
            Op::Eq | Op::FloatEq => {
                beyond(other, dice.pick(&[Slack::Above, Slack::Above, Slack::Below]), dice)
            }
            Op::Lt | Op::Le | Op::UnsignedLt | Op::UnsignedLe => {
                let side = Slack::Above.reversed_if(self.is_first == is_true);
                let is_strict = matches!(self.op, Op::Lt | Op::UnsignedLt) == is_true;
                if is_strict { beyond(other, side, dice) } else { Some((other.clone(), side)) }
            }
            Op::Neg => Some((Op::Neg.compute(&[wanted])?, slack.reversed_if(true))),
            Op::Add => Some((Op::Sub.compute(&[wanted, other])?, slack)),
            Op::Sub if self.is_first => Some((Op::Add.compute(&[wanted, other])?, slack)),
            Op::Sub => Some((Op::Sub.compute(&[other, wanted])?, slack.reversed_if(true))),
            Op::BitXor => Some((Op::BitXor.compute(&[wanted, other])?, Slack::None)),
            Op::BitAnd | Op::BitOr => {
                // Only the bits that the other operand lets through are changed.
                let differing = Op::BitXor.compute(&[wanted, &self.op.compute(&[self.own, other])?])?;
                Some((Op::BitXor.compute(&[self.own, &differing])?, Slack::None))
            }
            Op::Convert(_) => Some((convert(wanted, sort)?, slack)),
            _ if sort == Sort::Int => {
                let (value, slack) = self.on_ints(wanted.as_int()?, slack, dice, work)?;
                Some((Const::Int(value), slack))
            }
            Op::Mul if self.is_square => Some((Op::Sqrt.compute(&[wanted])?, slack)),
            Op::Mul if *other == Const::zero(sort) => None,
            Op::Mul if sort.is_bits() => Some((Op::SignedDiv.compute(&[wanted, other])?, Slack::None)),
            Op::Mul => Some((Op::Div.compute(&[wanted, other])?, Slack::None)),
            Op::Div | Op::SignedDiv | Op::UnsignedDiv if self.is_first => {
                Some((Op::Mul.compute(&[wanted, other])?, Slack::None))
            }
            Op::Div => Some((Op::Div.compute(&[other, wanted])?, Slack::None)),
            Op::Shl if self.is_first => Some((Op::LogicalShr.compute(&[wanted, other])?, Slack::None)),
            Op::Shr | Op::LogicalShr if self.is_first => {
                Some((Op::Shl.compute(&[wanted, other])?, Slack::None))
            }
            Op::SignedRem | Op::UnsignedRem if self.is_first => Some((wanted.clone(), slack)),
            Op::ZeroExtend(_) | Op::SignExtend(_) | Op::Extract { .. } | Op::Concat => self.on_bits(wanted),
            Op::Round(_) => Some((wanted.clone(), slack)),
            Op::FloatAbs if dice.below(3) == 0 => Some((Op::Neg.compute(&[wanted])?, Slack::None)),
            Op::FloatAbs => Some((wanted.clone(), Slack::None)),
            Op::Sqrt => Some((Op::Mul.compute(&[wanted, wanted])?, slack)),
            Op::IsNan if is_true => float(f64::NAN),
            Op::IsInfinite if is_true => float(dice.pick(&[f64::INFINITY, f64::NEG_INFINITY])),
            Op::IsNegative if is_true => float(dice.pick(&[-1.0, -0.0])),
            Op::IsNan | Op::IsInfinite | Op::IsNegative => float(dice.pick(&[0.0, 1.0])),
            Op::Select if self.is_first => {
                Some((Op::Store.compute(&[self.own, other, wanted])?, Slack::None))
            }
            _ => None,
        }
    }

    fn on_bits(&self, wanted: &Const) -> Guess {
        let (&Const::Bits { width, value: own }, &Const::Bits { width: total, value }) = (self.own, wanted)
        else {
            return None;
        };
        let value = match self.op {
            Op::Extract { low, .. } => own & !(u128::MAX >> (128 - total) << low) | value << low,
            Op::Concat if self.is_first => value >> (total - width),
            _ => value,
        };
        Some((Const::bits(width, value), Slack::None))
    }

    fn on_ints(
        &self,
        wanted: &BigInt,
        slack: Slack,
        dice: &mut Dice,
        work: &mut u64,
    ) -> Option<(BigInt, Slack)> {
        let (own, other) = (self.own.as_int()?, self.other.as_int()?);
        let exact = |value| Some((value, Slack::None));
        let count = other.to_u32().filter(|&count| count <= 4096);
        match self.op {
            Op::Mul if self.is_square => root(wanted, 2, slack, dice),
            Op::Mul if self.other_is_free && slack == Slack::None && !wanted.is_zero() => {
                if !other.is_zero() && wanted.is_multiple_of(other) {
                    exact(wanted / other)
                } else {
                    exact(factor(wanted, dice, work))
                }
            }
            Op::Mul if !other.is_zero() => {
                let slack = slack.reversed_if(other.is_negative());
                Some((
                    if slack == Slack::Above { wanted.div_ceil(other) } else { wanted.div_floor(other) },
                    slack,
                ))
            }
            Op::FloorDiv if self.is_first && !other.is_zero() => {
                let remainder = match slack {
                    Slack::None => own.mod_floor(other),
                    Slack::Above => BigInt::ZERO,
                    Slack::Below => other - other.signum(),
                };
                Some((wanted * other + remainder, slack.reversed_if(other.is_negative())))
            }
            Op::FloorDiv if !self.is_first && !wanted.is_zero() => exact(other / wanted),
            Op::FloorMod if self.is_first && !other.is_zero() => {
                let turns = dice.pick(&[0, 0, 0, 1, -1]);
                exact(own + (wanted - own).mod_floor(other) + other * turns)
            }
            Op::FloorMod if !self.is_first && dice.below(2) == 0 => {
                exact(factor(&(other - wanted), dice, work))
            }
            Op::FloorMod if !self.is_first => exact(wanted + if wanted.is_negative() { -1 } else { 1 }),
            Op::Pow if self.is_first => root(wanted, count.filter(|&count| count > 0)?, slack, dice),
            Op::Pow if other.bits() > 1 => {
                let exponent = wanted.to_f64()?.abs().log(other.to_f64()?.abs()).to_u32()?;
                exact(BigInt::from(exponent) + dice.below(2))
            }
            Op::Shl if self.is_first => exact(wanted >> count?),
            Op::Shr if self.is_first => exact(wanted << count?),
            Op::Shl | Op::Shr => exact(BigInt::from(wanted.bits().abs_diff(other.bits())) + dice.below(2)),
            _ => None,
        }
    }
}

fn convert(value: &Const, to: Sort) -> Option<Const> {
    if value.sort() == to { Some(value.clone()) } else { Op::Convert(to).compute(&[value]) }
}

/// A value just past the limit.
fn beyond(limit: &Const, side: Slack, dice: &mut Dice) -> Guess {
    let sort = limit.sort();
    let step = match sort {
        Sort::Float32 | Sort::Float64 => {
            let (size, sign) = (limit.as_f64()?, if side == Slack::Above { 1.0 } else { -1.0 });
            let precision = if sort == Sort::Float32 { f32::EPSILON.into() } else { f64::EPSILON };
            let least = (size.abs() * precision).max(f64::MIN_POSITIVE);
            let value = size + sign * dice.pick(&[1.0f64, 1.0, 0.1, 1e-3, 1e-6, 0.0]).max(least);
            return Some((convert(&Const::float64(if size.is_finite() { value } else { 0.0 }), sort)?, side));
        }
        Sort::Real => Const::real(BigRational::new(BigInt::one(), dice.pick(&[1, 1, 10, 1000]).into())),
        _ => convert(&Const::int(1), sort)?,
    };
    Some((if side == Slack::Above { Op::Add } else { Op::Sub }.compute(&[limit, &step])?, side))
}

/// A small value, or one near the present one, for when nothing better is known.
fn nudge(value: &Const, dice: &mut Dice) -> Guess {
    let amount = convert(&Const::int(dice.pick(&[1, 1, 2, 2, 3, 4, 5, 7, 10, 0, -1, -2])), value.sort())?;
    Some((if dice.below(2) == 0 { amount } else { Op::Add.compute(&[value, &amount])? }, Slack::None))
}

fn root(power: &BigInt, degree: u32, slack: Slack, dice: &mut Dice) -> Option<(BigInt, Slack)> {
    let is_even = degree.is_multiple_of(2);
    if power.is_negative() && is_even {
        return None;
    }
    let root = power.nth_root(degree);
    let root = if slack == Slack::Above && root.pow(degree) < *power { root + 1 } else { root };
    Some((if is_even && dice.below(4) == 0 { -root } else { root }, Slack::None))
}

/// Some divisor of the number.
fn factor(number: &BigInt, dice: &mut Dice, work: &mut u64) -> BigInt {
    let Some(size) = number.magnitude().to_u64() else { return BigInt::one() };
    let limit = size.isqrt().min(MAX_TRIAL_FACTOR);
    *work += limit / 4;
    let factors: Vec<u64> = (1..=limit.max(1)).filter(|&factor| size.is_multiple_of(factor)).collect();
    let small = dice.pick(&factors);
    if dice.below(2) == 0 { small.into() } else { number / small }
}
