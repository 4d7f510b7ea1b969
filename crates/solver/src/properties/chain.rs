//! The whole chain against brute force, on variables that each have a few values.

use fastrand::Rng;
use pathcomb_term::{Arena, Assignment, Const, Evaluator, Op, Sort, Term, Var};

use super::{SORTS, random_value, signatures, variable};
use crate::{Answer, Effort, Memory, Program, Query, Solver};

/// Some variables, the values that each may take, and the conditions that say so.
#[derive(Default)]
struct World {
    arena: Arena,
    memory: Memory,
    terms: Vec<Term>,
    domains: Vec<Term>,
    points: Vec<Assignment>,
}

impl World {
    fn new(sorts: &[Sort], rng: &mut Rng) -> World {
        let mut world = World { points: vec![Assignment::default()], ..World::default() };
        for (number, &sort) in sorts.iter().enumerate() {
            let (var, term) = variable(&mut world.arena, number, sort);
            let values: Vec<Const> = match sort {
                Sort::Int => (-2..=3).map(Const::int).collect(),
                _ => (0..4).map(|_| random_value(sort, rng)).collect(),
            };
            world.add(var, term, &values);
        }
        world
    }

    fn add(&mut self, var: Var, term: Term, values: &[Const]) {
        let arena = &mut self.arena;
        let constants: Vec<Term> = values.iter().map(|value| arena.constant(value.clone())).collect();
        let choices: Vec<Term> = constants.iter().map(|&constant| arena.eq(term, constant)).collect();
        self.domains.push(arena.any(&choices));
        self.terms.push(term);
        let extend = |point: &Assignment, value: &Const| {
            point.clone().into_iter().chain([(var, value.clone())]).collect()
        };
        self.points = self
            .points
            .iter()
            .flat_map(|point| values.iter().map(move |value| extend(point, value)))
            .collect();
    }

    fn operand(&mut self, sort: Sort, rng: &mut Rng) -> Term {
        let fitting: Vec<Term> =
            self.terms.iter().copied().filter(|&term| self.arena.sort(term) == sort).collect();
        match rng.choice(fitting) {
            Some(term) if rng.u8(..4) > 0 => term,
            _ if sort == Sort::Int => self.arena.int(rng.i8(-4..=6)),
            _ => self.arena.constant(random_value(sort, rng)),
        }
    }

    /// Applies the operator and makes a condition of the result.
    fn condition(&mut self, op: Op, sorts: &[Sort], rng: &mut Rng) -> Term {
        let operands: Vec<Term> = sorts.iter().map(|&sort| self.operand(sort, rng)).collect();
        let result = self.arena.apply(op, &operands);
        let sort = self.arena.sort(result);
        let seen = self.arena.evaluate(result, &self.points[rng.usize(..self.points.len())]);
        let other = match seen {
            Some(value) if rng.bool() => self.arena.constant(value),
            _ => self.operand(sort, rng),
        };
        let relation = if sort.is_numeric() { [Op::Eq, Op::Le, Op::Lt][rng.usize(..3)] } else { Op::Eq };
        let condition =
            if sort == Sort::Bool { result } else { self.arena.apply(relation, &[result, other]) };
        if !matches!(op, Op::Pow | Op::Shl) && rng.u8(..3) == 0 {
            self.terms.push(result);
        }
        self.arena.literal(condition, rng.bool())
    }

    fn satisfies(&self, point: &Assignment, conditions: &[Term]) -> bool {
        let mut evaluator = Evaluator::new(point);
        conditions.iter().all(|&condition| evaluator.holds(&self.arena, condition))
    }

    /// Grows a path as the engine does, and checks each answer.
    fn explore(&mut self, solver: &mut Solver, goals: &[Term], rng: &mut Rng) {
        let mut path = self.domains.clone();
        let mut parent = self.points[0].clone();
        for &goal in goals {
            if rng.u8(..5) == 0 {
                parent = self.points[rng.usize(..self.points.len())].clone();
            }
            let query = Query { path: &path, goal, parent: &parent, effort: Effort::Quick, deadline: None };
            let answer = solver.solve(&mut self.arena, &mut self.memory, &query).unwrap();
            let all = [&path[..], &[goal]].concat();
            match answer {
                Answer::Sat(changes) => {
                    assert!(changes.iter().all(|(var, value)| parent[var] != *value));
                    parent.extend(changes);
                    assert!(self.satisfies(&parent, &all));
                    path.push(goal);
                }
                Answer::Unsat(core) => {
                    assert!(core.iter().all(|term| all.contains(term)));
                    assert!(!self.points.iter().any(|point| self.satisfies(point, &core)));
                }
                Answer::Unknown(reason) => {
                    let is_sat = self.points.iter().any(|point| self.satisfies(point, &all));
                    assert!(!is_sat, "a solution was missed: {reason}");
                }
            }
        }
    }
}

#[test]
fn every_operator_agrees_with_brute_force() {
    let (mut rng, mut solver) = (Rng::with_seed(2), Solver::new(Program::BundledZ3));
    let (mut queries, mut unknown) = (0, 0);
    for (op, sorts, _) in signatures() {
        let mut world = World::new(&sorts, &mut rng);
        let goals: Vec<Term> = (0..3).map(|_| world.condition(op, &sorts, &mut rng)).collect();
        world.explore(&mut solver, &goals, &mut rng);
        queries += world.memory.counters().queries;
        unknown += world.memory.counters().unknown;
    }
    assert!(unknown * 10 < queries, "{unknown} of {queries} queries were left open");
}

#[test]
fn paths_over_mixed_numbers_agree_with_brute_force() {
    let (mut rng, mut solver) = (Rng::with_seed(4), Solver::new(Program::BundledZ3));
    let kinds = [Sort::Int, Sort::Float32, Sort::Float64];
    let mut usable = signatures();
    usable.retain(|(_, sorts, result)| {
        sorts.iter().all(|sort| kinds.contains(sort)) && (kinds.contains(result) || *result == Sort::Bool)
    });
    usable.retain(|(op, sorts, _)| sorts[0] != Sort::Int || matches!(op, Op::Convert(_)));
    for _ in 0..30 {
        let mut world = World::new(&kinds, &mut rng);
        let mut goals = Vec::new();
        for _ in 0..6 {
            let (op, sorts, _) = &usable[rng.usize(..usable.len())];
            goals.push(world.condition(*op, sorts, &mut rng));
        }
        world.explore(&mut solver, &goals, &mut rng);
    }
}

#[test]
fn paths_over_integers_agree_with_brute_force() {
    let (mut rng, mut solver) = (Rng::with_seed(3), Solver::new(Program::BundledZ3));
    let mut usable = signatures();
    usable.retain(|(_, sorts, result)| sorts.iter().chain([result]).all(|sort| SORTS[..2].contains(sort)));
    let orders = [Op::Le, Op::Lt, Op::Eq, Op::Add, Op::Sub].map(|op| (op, vec![Sort::Int; 2], Sort::Bool));
    for round in 0..24 {
        let mut world = World::new(&[Sort::Int; 3], &mut rng);
        let choices = if round % 2 == 0 { &usable[..] } else { &orders };
        let mut goals = Vec::new();
        for _ in 0..14 {
            let (op, sorts, _) = &choices[rng.usize(..choices.len())];
            goals.push(world.condition(*op, sorts, &mut rng));
        }
        // The same conditions in other orders give the cache its turn.
        for _ in 0..3 {
            rng.shuffle(&mut goals);
            world.explore(&mut solver, &goals, &mut rng);
        }
    }
}
