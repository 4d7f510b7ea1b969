//! Seeded tests over every sort and operator, which need to get past the fast stages to the encodings.

mod chain;
mod encodings;
mod machine;

use fastrand::Rng;
use pathcomb_term::{Arena, BigInt, BigRational, Const, Domain, Op, Rounding, Scalar, Sort, Term, Var};

const SORTS: [Sort; 10] = [
    Sort::Bool,
    Sort::Int,
    Sort::Real,
    Sort::Bits(4),
    Sort::Bits(8),
    Sort::Bits(128),
    Sort::Float32,
    Sort::Float64,
    Sort::Array(Scalar::Int, Scalar::Int),
    Sort::Array(Scalar::Bool, Scalar::Bits(4)),
];

/// Each operator with each list of sorts that it takes, and the sort that it then gives.
fn signatures() -> Vec<(Op, Vec<Sort>, Sort)> {
    use Op::*;
    let mut ops = vec![Not, And, Or, Ite, Eq, Lt, Le, Neg, Add, Sub, Mul, Div, FloorDiv, FloorMod, Pow];
    ops.extend([
        BitAnd,
        BitOr,
        BitXor,
        Shl,
        Shr,
        LogicalShr,
        UnsignedLt,
        UnsignedLe,
        UnsignedDiv,
        UnsignedRem,
    ]);
    ops.extend([SignedDiv, SignedRem, Concat, Extract { high: 5, low: 2 }, ZeroExtend(8), SignExtend(8)]);
    ops.extend([FloatEq, IsNan, IsInfinite, IsNegative, FloatAbs, Sqrt, Select, Store]);
    ops.extend([Rounding::Down, Rounding::Up, Rounding::TowardZero, Rounding::NearestEven].map(Round));
    ops.extend(SORTS.map(Convert));
    let mut lists: Vec<Vec<Sort>> = Vec::new();
    for a in SORTS {
        lists.push(vec![a]);
        for b in SORTS {
            lists.push(vec![a, b]);
            lists.extend(SORTS.map(|c| vec![a, b, c]));
        }
    }
    let pairs = ops.iter().flat_map(|&op| lists.iter().map(move |sorts| (op, sorts)));
    let typed = pairs.filter_map(|(op, sorts)| Some((op, sorts.clone(), op.result_sort(sorts).ok()?)));
    typed.filter(|(.., sort)| SORTS.contains(sort)).collect()
}

fn random_value(sort: Sort, rng: &mut Rng) -> Const {
    const FLOATS: [f64; 12] =
        [0.0, 1.0, 0.5, 2.5, 3.5, 0.1, 200.7, 1e19, 1e300, 5e-324, f64::INFINITY, f64::NAN];
    match sort {
        Sort::Bool => Const::Bool(rng.bool()),
        Sort::Int if rng.u8(..8) == 0 => Const::int(BigInt::from(rng.i8(..)) << rng.u8(..64)),
        Sort::Int => Const::int(rng.i8(-6..=9)),
        Sort::Real => Const::real(BigRational::new(rng.i8(-9..=9).into(), rng.i8(1..=4).into())),
        Sort::Bits(width) => {
            let edges = [0, 1, 2, 3, u128::MAX, 1 << (width - 1), rng.u128(..), rng.u128(..)];
            Const::bits(width, edges[rng.usize(..edges.len())])
        }
        Sort::Float32 | Sort::Float64 => {
            let value = FLOATS[rng.usize(..FLOATS.len())] * if rng.bool() { 1.0 } else { -1.0 };
            Op::Convert(sort).compute(&[&Const::float64(value)]).unwrap()
        }
        Sort::Array(index, element) => (0..rng.u8(..3)).fold(Const::zero(sort), |array, _| {
            let (at, value) = (random_value(index.into(), rng), random_value(element.into(), rng));
            Op::Store.compute(&[&array, &at, &value]).unwrap()
        }),
    }
}

fn variable(arena: &mut Arena, number: usize, sort: Sort) -> (Var, Term) {
    let var = Var::new((number as u64 + 1) << 8, Domain::Any);
    (var, arena.var(var, sort))
}
