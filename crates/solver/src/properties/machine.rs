//! Random terms over a machine's integers: their spans, their bit-vectors, and the whole chain.

use fastrand::Rng;
use pathcomb_term::{Arena, Assignment, BigInt, Const, Domain, Evaluator, Op, Sort, Term, Var};

use crate::conditions::Conditions;
use crate::encode::{vectors, widen};
use crate::fast::intervals::Intervals;
use crate::{Answer, Effort, Memory, Program, Query, Solver};

const OPS: [Op; 12] = {
    use Op::*;
    [Add, Sub, Mul, FloorDiv, FloorMod, BitAnd, BitOr, BitXor, Shl, Shr, Neg, Ite]
};

struct World {
    arena: Arena,
    values: Assignment,
    terms: Vec<Term>,
    /// They hold for the values.
    conditions: Vec<Term>,
}

impl World {
    fn new(rng: &mut Rng, domains: &[Domain], size: usize) -> World {
        let (arena, values, terms, conditions) = Default::default();
        let mut world = World { arena, values, terms, conditions };
        for (number, &domain) in domains.iter().enumerate() {
            let (var, (Some(low), Some(high))) = (Var::new((number as u64) << 8, domain), domain.range())
            else {
                continue;
            };
            let choices = [low, high, rng.i128(low..=high), rng.i128(-9..=9).clamp(low, high)];
            world.values.insert(var, Const::int(choices[rng.usize(..4)]));
            world.terms.push(world.arena.var(var, Sort::Int));
        }
        for _ in 0..size {
            world.grow(rng);
        }
        world
    }

    fn grow(&mut self, rng: &mut Rng) -> Option<()> {
        let (a, op) = (*rng.choice(&self.terms)?, OPS[rng.usize(..OPS.len())]);
        let b = match rng.u8(..4) {
            0 => self.arena.int(1i128 << [1, 3, 8, 16, 32, 64][rng.usize(..6)]),
            1 => self.arena.int(rng.i32(..) >> rng.u8(..32)),
            _ => *rng.choice(&self.terms)?,
        };
        let arena = &mut self.arena;
        let mut term = match op {
            Op::Neg => arena.neg(a),
            Op::Ite => {
                let condition = arena.le(*rng.choice(&self.terms)?, b);
                arena.ite(condition, a, b)
            }
            Op::Shl => {
                let limit = arena.int(if rng.bool() { 40 } else { -5 });
                let count = arena.floor_mod(b, limit);
                arena.apply(op, &[a, count])
            }
            _ => arena.apply(op, &[a, b]),
        };
        if rng.u8(..8) == 0 {
            let float = arena.convert(term, if rng.bool() { Sort::Float32 } else { Sort::Float64 });
            term = arena.convert(float, Sort::Int);
        }
        let value: BigInt = arena.evaluate(term, &self.values)?.as_int()?.clone();
        self.terms.push(term);
        let condition = match rng.u8(..6) {
            0 => arena.is(term, &value + rng.i8(0..2)),
            1 => arena.at_most(term, &value + rng.i8(-1..2)),
            2 => arena.between(term, &value - 9, &value + 9),
            3 => arena.le(term, b),
            _ => return None,
        };
        let holds = arena.evaluate(condition, &self.values)?.as_bool()?;
        self.conditions.push(arena.literal(condition, holds));
        Some(())
    }
}

/// The values as those of an encoding's variables, if they fit.
fn as_bits(arena: &Arena, conditions: &[Term], values: &Assignment) -> Option<Assignment> {
    let variables = arena.variables(conditions).into_iter();
    variables.map(|(var, sort)| Some((var, Op::Convert(sort).compute(&[&values[&var]])?))).collect()
}

#[test]
fn exact_bit_vectors_keep_every_model_and_add_none() {
    use Domain::*;
    let (mut rng, mut compared) = (Rng::with_seed(5), 0);
    for round in 0..6_000 {
        let all = [Byte, Letter, Bit, Signed8, Signed16, Signed32, Unsigned32, Signed64, Unsigned64];
        let domains = [(); 3].map(|()| all[rng.usize(..all.len())]);
        let World { mut arena, values, mut conditions, .. } = World::new(&mut rng, &domains, 6);
        let is_model = round % 2 == 0 || conditions.is_empty();
        if let Some(last) = conditions.last_mut() {
            *last = arena.literal(*last, is_model);
        }
        let mut known = Conditions::default();
        let ids: Vec<usize> =
            conditions.iter().flat_map(|&it| known.split(&mut arena, it).to_vec()).collect();
        let Ok(intervals) = Intervals::new(&arena, &known, &ids) else {
            assert!(!is_model, "round {round}");
            continue;
        };
        let Some(found) = vectors::encode(&arena, &conditions, &intervals) else { continue };
        let encoding = &found.encoding;
        let bits = as_bits(&encoding.arena, &encoding.conditions, &values).unwrap();
        let mut evaluator = Evaluator::new(&bits);
        let holds = encoding.conditions.iter().all(|&it| evaluator.holds(&encoding.arena, it));
        let has_escaped = found.escapes.iter().any(|&it| evaluator.holds(&encoding.arena, it));
        assert!(found.is_exact && (holds || !is_model), "round {round} lost a model");
        if holds && !has_escaped {
            let decoded = encoding.decode(&bits);
            let mut evaluator = Evaluator::new(&decoded);
            assert!(conditions.iter().all(|&it| evaluator.holds(&arena, it)), "round {round} added a model");
        }
        compared += 1;
    }
    assert!(compared > 4_500, "only {compared} rounds had an encoding");
}

#[test]
fn widened_variables_keep_to_their_domains() {
    for domain in [Domain::Letter, Domain::Signed8, Domain::Bit, Domain::Unsigned64, Domain::Signed64] {
        let (mut arena, var) = (Arena::new(), Var::new(0, domain));
        let number = arena.var(var, Sort::Int);
        let condition = arena.at_most(number, 1_000);
        let encoding = widen::encode(&arena, &[condition], 9).unwrap();
        let admitted = (-256..512).filter(|&value| {
            let values = [(var, Const::int(value))].into_iter().collect();
            let bits = as_bits(&encoding.arena, &encoding.conditions, &values).unwrap();
            encoding.decode(&bits) == values
                && encoding.conditions.iter().all(|&it| Evaluator::new(&bits).holds(&encoding.arena, it))
        });
        let (Some(low), Some(high)) = domain.range() else { continue };
        assert!(admitted.eq(low.max(-256)..=high.min(if low < 0 { 255 } else { 511 })), "{domain:?}");
    }
}

#[test]
fn no_satisfiable_path_is_refuted_and_every_core_is_one() {
    let (mut rng, mut solver, mut memory) =
        (Rng::with_seed(6), Solver::new(Program::BundledZ3), Memory::default());
    let mut arena = Arena::new();
    for round in 0..30 {
        let world = World::new(&mut rng, &[Domain::Signed8, Domain::Bit, Domain::Bit], 8);
        let mut conditions = world.conditions;
        arena.import(world.arena.export(conditions.iter_mut()), conditions.iter_mut()).unwrap();
        let mut vars: Vec<Var> = world.values.keys().copied().collect();
        vars.sort_by_key(|var| var.domain() == Domain::Bit);
        let point = |row: i32| -> Assignment {
            vars.iter().copied().zip([row >> 2, row & 1, row >> 1 & 1].map(Const::int)).collect()
        };
        for (depth, &condition) in conditions.iter().enumerate() {
            let (path, goal) = (&conditions[..depth], arena.not(condition));
            let query = Query { path, goal, parent: &world.values, effort: Effort::Thorough, deadline: None };
            let answer = solver.solve(&mut arena, &mut memory, &query).unwrap();
            let satisfies = |point: &Assignment, all: &[Term]| {
                all.iter().all(|&it| Evaluator::new(point).holds(&arena, it))
            };
            match answer {
                Answer::Sat(changes) => {
                    let model = world.values.clone().into_iter().chain(changes).collect();
                    assert!(satisfies(&model, path) && satisfies(&model, &[goal]), "round {round}");
                }
                Answer::Unsat(core) => {
                    assert!(!(-512..512).any(|row| satisfies(&point(row), &core)), "round {round}")
                }
                Answer::Unknown(reason) => panic!("round {round}: {reason}"),
            }
        }
    }
}
