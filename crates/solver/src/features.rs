//! What in a query decides how it is best solved.

use pathcomb_term::{Arena, Const, Domain, Op, Sort, Term, Var};

/// What makes one operation hard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difficulty {
    /// A product or quotient of unknown integers or reals.
    NonLinear,
    /// A float operation that rounds.
    FloatArithmetic,
    /// SMT-LIB lacks it, or solvers cannot be trusted with it: powers, bitwise operations on integers,
    /// and conversions between floats and unbounded numbers.
    Opaque,
}

impl Difficulty {
    pub fn of(arena: &Arena, term: Term) -> Option<Difficulty> {
        let (op, operands) = arena.as_apply(term)?;
        let (from, to) = (arena.sort(*operands.first()?), arena.sort(term));
        let unbounded = |sort| matches!(sort, Sort::Int | Sort::Real);
        match op {
            Op::Pow | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Shl | Op::Shr if to == Sort::Int => {
                Some(Difficulty::Opaque)
            }
            Op::Convert(_) if from.is_float() && unbounded(to) || unbounded(from) && to.is_float() => {
                Some(Difficulty::Opaque)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt if to.is_float() => {
                Some(Difficulty::FloatArithmetic)
            }
            // Folding puts a constant factor on the right.
            Op::Mul | Op::Div | Op::FloorDiv | Op::FloorMod if unbounded(to) => {
                arena.as_const(operands[1]).is_none().then_some(Difficulty::NonLinear)
            }
            _ => None,
        }
    }
}

/// Whether these are a machine's integers, whose conditions wrap around and suit bit-vectors.
pub fn is_machine(variables: impl Iterator<Item = (Var, Sort)>) -> bool {
    let (mut has_bytes, mut has_unbounded) = (false, false);
    for (var, _) in variables.filter(|(_, sort)| *sort == Sort::Int) {
        match var.domain() {
            Domain::Count => {}
            Domain::Byte => has_bytes = true,
            Domain::Any | Domain::CodePoint | Domain::Location => has_unbounded = true,
            _ => return true,
        }
    }
    has_bytes && !has_unbounded
}

/// What some conditions contain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    pub size: usize,
    pub non_linear: bool,
    pub float_arithmetic: bool,
    pub opaque: bool,
    /// Whether a value wraps around a machine's word thousands of times, as in a hash.
    pub scrambles: bool,
    pub floats: bool,
    pub bits: bool,
    pub ints: bool,
    pub reals: bool,
    pub arrays: bool,
    /// About how many steps' time it takes to build the circuits for arithmetic on floats and bit-vectors.
    /// Z3 counts little of that, so its limit cannot be left to stop it.
    pub circuit_steps: u64,
}

impl Features {
    pub fn of(arena: &Arena, conditions: &[Term]) -> Features {
        let mut features = Features::default();
        for term in arena.reachable(conditions) {
            features.size += 1;
            features.scrambles |= scrambles(arena, term);
            features.circuit_steps += circuit_steps(arena, term);
            match Difficulty::of(arena, term) {
                Some(Difficulty::NonLinear) => features.non_linear = true,
                Some(Difficulty::FloatArithmetic) => features.float_arithmetic = true,
                Some(Difficulty::Opaque) => features.opaque = true,
                None => {}
            }
            match arena.sort(term) {
                Sort::Bool => {}
                Sort::Int => features.ints = true,
                Sort::Real => features.reals = true,
                Sort::Bits(_) => features.bits = true,
                Sort::Float32 | Sort::Float64 => features.floats = true,
                Sort::Array(..) => features.arrays = true,
            }
        }
        features
    }

    /// Whether it is best solved as a propositional formula.
    pub fn suits_bit_blasting(self) -> bool {
        self.floats || self.bits && !(self.ints || self.reals || self.arrays)
    }
}

fn scrambles(arena: &Arena, term: Term) -> bool {
    let Some((Op::FloorMod, &[value, period])) = arena.as_apply(term) else { return false };
    let (span, period) = (arena.known_span(value), arena.as_i128(period).unwrap_or(i128::MAX));
    // An input, or a number that was parsed or clamped, is merely cut to a narrower type.
    let is_cut = matches!(arena.as_apply(arena.split_constant(value).0), None | Some((Op::Ite, _)));
    !is_cut && period >= 1 << 24 && (!span.is_bounded() || (span.high >> 13) - (span.low >> 13) > period)
}

fn circuit_steps(arena: &Arena, term: Term) -> u64 {
    let Some((op, operands)) = arena.as_apply(term) else { return 0 };
    let area = match arena.sort(term) {
        Sort::Bits(width) => u64::from(width).pow(2),
        Sort::Float32 => 4000,
        Sort::Float64 => 16_000,
        _ => return 0,
    };
    let by_constant = operands.last().is_some_and(|&operand| arena.as_const(operand).is_some());
    area * match op {
        Op::Add | Op::Sub if arena.sort(term).is_float() => 5,
        Op::Mul if by_constant => match arena.as_const(operands[1]) {
            // One adder for each edge of a run of ones.
            Some(&Const::Bits { width, value }) => {
                return 12 * u64::from(width) * u64::from((value ^ value << 1).count_ones());
            }
            _ => 6,
        },
        Op::Mul => 20,
        Op::SignedDiv | Op::SignedRem | Op::UnsignedDiv | Op::UnsignedRem => 25,
        Op::Div | Op::Sqrt => 55,
        _ => 0,
    }
}
