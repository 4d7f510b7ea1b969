//! The solver as the engine uses it.

mod arithmetic;
mod chain;
mod machine;
mod process;
mod readability;
mod workloads;

use pathcomb_solver::{Answer, Counters, Effort, Memory, Program, Query, Solver};
use pathcomb_term::{Arena, Assignment, Const, Domain, Evaluator, Sort, Term, Var, mix};

/// An arena, which it dereferences to, and all that a query needs.
struct Fixture {
    arena: Arena,
    memory: Memory,
    solver: Solver,
    parent: Assignment,
    effort: Effort,
}

impl std::ops::Deref for Fixture {
    type Target = Arena;

    fn deref(&self) -> &Arena {
        &self.arena
    }
}

impl std::ops::DerefMut for Fixture {
    fn deref_mut(&mut self) -> &mut Arena {
        &mut self.arena
    }
}

impl Fixture {
    fn new() -> Fixture {
        Fixture::with(Program::BundledZ3)
    }

    fn with(program: Program) -> Fixture {
        let (arena, solver) = (Arena::new(), Solver::new(program));
        Fixture {
            arena,
            memory: Memory::default(),
            solver,
            parent: Assignment::default(),
            effort: Effort::Quick,
        }
    }

    fn fresh<const N: usize>(&mut self, domain: Domain, sort: Sort) -> [Term; N] {
        [(); N].map(|()| self.arena.var(Var::new(mix(0, self.arena.size() as u64), domain), sort))
    }

    fn ints<const N: usize>(&mut self) -> [Term; N] {
        self.fresh(Domain::Any, Sort::Int)
    }

    /// The sum of the terms, each times its factor.
    fn linear(&mut self, parts: &[(i64, Term)]) -> Term {
        parts.iter().fold(self.int(0), |sum, &(factor, term)| {
            let factor = self.int(factor);
            let part = self.mul(term, factor);
            self.add(sum, part)
        })
    }

    /// An equation that only the SMT solver can meet, by `x = 37` and `y = -21` among others.
    fn equation(&mut self, x: Term, y: Term) -> Term {
        let sum = self.linear(&[(1009, x), (1777, y)]);
        self.is(sum, 16)
    }

    fn ask(&mut self, path: &[Term], goal: Term) -> Answer {
        let query = Query { path, goal, parent: &self.parent, effort: self.effort, deadline: None };
        self.solver.solve(&mut self.arena, &mut self.memory, &query).unwrap()
    }

    /// Solves for the last condition, and makes the model the parent.
    #[track_caller]
    fn satisfy(&mut self, conditions: &[Term]) -> Assignment {
        let (&goal, path) = conditions.split_last().unwrap();
        let changes = match self.ask(path, goal) {
            Answer::Sat(changes) => changes,
            other => panic!("{other:?} for condition {}", path.len()),
        };
        self.parent.extend(changes.clone());
        let mut evaluator = Evaluator::new(&self.parent);
        assert!(conditions.iter().all(|&condition| evaluator.holds(&self.arena, condition)));
        changes
    }

    /// Solves for one condition after another, as the engine does.
    #[track_caller]
    fn follow(&mut self, conditions: &[Term]) {
        for length in 1..=conditions.len() {
            self.satisfy(&conditions[..length]);
        }
    }

    #[track_caller]
    fn assert_core(&mut self, path: &[Term], goal: Term, expected: &[Term]) {
        let mut expected = expected.to_vec();
        expected.sort();
        assert_eq!(self.ask(path, goal), Answer::Unsat(expected));
    }

    fn value(&self, term: Term) -> Const {
        self.evaluate(term, &self.parent).unwrap()
    }

    fn numbers<const N: usize>(&self, terms: [Term; N]) -> [i64; N] {
        terms.map(|term| self.value(term).as_i64().unwrap())
    }

    fn counters(&self) -> Counters {
        self.memory.counters()
    }
}
