//! Which encodings of a slice the SMT solver gets, and how they share the effort.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use pathcomb_term::{Arena, Assignment, Const, Domain, Sort, Term};
use rustc_hash::FxHashSet;

use crate::circuit::Circuit;
use crate::encode::vectors::{self, Vectors};
use crate::encode::{Encoding, linear, reals, widen};
use crate::fast::intervals::Intervals;
use crate::fast::search::Search;
use crate::features::{Features, is_machine};
use crate::ranges::{INFINITY, finite};
use crate::smt::{Backend, Problem, STEPS_PER_MICROSECOND, Verdict};
use crate::{Counters, Effort, Query, Reason, SolverError};

const QUICK_STEPS: u64 = 250_000;
const THOROUGH_STEPS: u64 = 8_000_000;
/// The widths to which integer variables are held, one after another.
const WIDTHS: [u8; 6] = [8, 12, 16, 32, 64, 120];
/// What one exchange with the solver costs, and each term sent, in microseconds.
const CALL_WORK: u64 = 250;
const TERM_WORK: u64 = 5;

/// What came of a slice. When it is `Sat`, the circuit holds the model.
pub enum Outcome {
    Sat,
    /// These conditions cannot hold within the intervals of these terms.
    Unsat {
        conditions: Vec<Term>,
        bounded: Vec<Term>,
    },
    Unknown(Reason),
}

/// Breaks off the plan with a result.
type Step = ControlFlow<Result<Outcome, SolverError>>;

/// What it means if an encoding has no model.
#[derive(Clone, Copy, PartialEq)]
enum Fidelity {
    /// The slice has none.
    Exact,
    /// The same, with the costly operations uninterpreted.
    Abstracted,
    /// Nothing, for this reason.
    Narrowed(Reason),
}

pub struct Plan<'a, 'b> {
    backend: &'a mut Backend,
    counters: &'a mut Counters,
    circuit: &'a mut Circuit<'b>,
    intervals: &'a Intervals,
    conditions: &'a [Term],
    query: &'a Query<'a>,
    steps_left: u64,
    reason: Option<Reason>,
}

impl<'a, 'b> Plan<'a, 'b> {
    pub fn new(
        backend: &'a mut Backend,
        counters: &'a mut Counters,
        circuit: &'a mut Circuit<'b>,
        intervals: &'a Intervals,
        conditions: &'a [Term],
        query: &'a Query<'a>,
    ) -> Plan<'a, 'b> {
        let steps_left = if query.effort == Effort::Quick { QUICK_STEPS } else { THOROUGH_STEPS };
        Plan { backend, counters, circuit, intervals, conditions, query, steps_left, reason: None }
    }

    pub fn solve(&mut self, features: Features) -> Result<Outcome, SolverError> {
        let step = if is_machine(self.circuit.inputs.iter().map(|input| (input.var, input.sort))) {
            self.solve_machine(features)
        } else if features.non_linear || features.opaque || features.float_arithmetic {
            self.solve_hard(features)
        } else {
            self.check(self.circuit.arena, self.conditions, None, Fidelity::Exact, 100)
        };
        step.break_value().unwrap_or(Ok(Outcome::Unknown(self.reason.unwrap_or(Reason::Unsupported))))
    }

    /// Looks for a model in which the lengths that grew past `acceptable` are at most half as long as in the
    /// circuit, and tells whether it found one.
    pub fn shorten(&mut self, acceptable: i128) -> Result<bool, SolverError> {
        let arena = self.circuit.arena;
        let mut limits = Vec::new();
        let mut is_worthwhile = false;
        for (index, input) in self.circuit.inputs.iter().enumerate() {
            let number = |value: &Const| value.as_int().map(|length| finite(length).unwrap_or(INFINITY));
            if input.var.domain() == Domain::Count
                && let (Some(length), Some(original)) =
                    (number(&self.circuit.current(index)), number(&input.original))
            {
                let forced =
                    self.intervals.ranges(arena, self.circuit.term(input.gate)).hull().map_or(0, |it| it.0);
                let is_long = length > acceptable && length / 2 >= forced.max(original);
                is_worthwhile |= is_long;
                limits.push((input.var, if is_long { length / 2 } else { length.max(acceptable) }));
            }
        }
        let encoding = is_worthwhile.then(|| linear::exact(arena, self.conditions));
        let Some(mut encoding) = encoding.flatten() else { return Ok(false) };
        for (var, limit) in limits {
            let length = encoding.arena.var(var, Sort::Int);
            let is_short = encoding.arena.at_most(length, limit);
            encoding.conditions.push(is_short);
        }
        self.steps_left = QUICK_STEPS;
        let outcome = self.attempt(Some(&encoding), Fidelity::Narrowed(Reason::Width), 20).break_value();
        Ok(matches!(outcome.transpose()?, Some(Outcome::Sat)))
    }

    /// Z3's arithmetic is many times faster than its bit-vectors, even on products, but is lost on bitwise operations
    /// and on most hashes.
    fn solve_machine(&mut self, features: Features) -> Step {
        let (arena, conditions) = (self.circuit.arena, self.conditions);
        let Some(vectors) = vectors::encode(arena, conditions, self.intervals) else {
            return self.solve_hard(features);
        };
        if features.floats {
            let encoding = reals::encode(arena, conditions);
            self.attempt(encoding.as_ref(), Fidelity::Narrowed(Reason::Reals), 15)?;
        }
        let exact = linear::exact(arena, conditions);
        if !features.opaque && !features.floats {
            self.attempt(exact.as_ref(), Fidelity::Exact, if features.scrambles { 4 } else { 50 })?;
            return self.attempt_vectors(vectors, 100);
        }
        self.attempt_vectors(vectors, 85)?;
        // The contradiction may lie in the arithmetic alone. If so it is soon found, and steps are slow here.
        self.steps_left = self.steps_left.min(QUICK_STEPS / 8);
        self.attempt(exact.as_ref(), Fidelity::Abstracted, 100)
    }

    fn attempt_vectors(&mut self, mut found: Vectors, percent: u64) -> Step {
        let fidelity = if found.is_exact { Fidelity::Exact } else { Fidelity::Narrowed(Reason::Width) };
        self.attempt(Some(&found.encoding), fidelity, percent)?;
        if found.escapes.is_empty() {
            return Continue(());
        }
        let escapes = found.encoding.arena.any(&found.escapes);
        let none = found.encoding.arena.not(escapes);
        found.encoding.conditions.push(none);
        self.attempt(Some(&found.encoding), Fidelity::Narrowed(Reason::Width), percent)
    }

    fn solve_hard(&mut self, features: Features) -> Step {
        let (arena, conditions) = (self.circuit.arena, self.conditions);
        if features.floats {
            let encoding = reals::encode(arena, conditions);
            self.attempt(encoding.as_ref(), Fidelity::Narrowed(Reason::Reals), 15)?;
        }
        let Some(exact) = linear::exact(arena, conditions) else { return Continue(()) };
        let remaining = Features::of(&exact.arena, &exact.conditions);
        if remaining.non_linear || remaining.float_arithmetic {
            // Even comparing floats takes many steps, and their arithmetic is mostly out of reach.
            self.attempt(Some(&exact), Fidelity::Abstracted, if features.floats { 60 } else { 10 })?;
        }
        // Bit-vectors can stand in for integers only.
        let can_widen = features.ints && (features.non_linear || features.opaque);
        if !(can_widen && remaining.float_arithmetic) {
            let share = if can_widen { 25 } else { 90 };
            self.attempt(Some(&exact), Fidelity::Exact, share)?;
        }
        if !features.floats && (remaining.non_linear || remaining.opaque) {
            for position in [1, 0] {
                let value = |term| self.circuit.value(self.circuit.gate(term)?).to_const();
                let encoding = linear::with_fixed_operands(arena, conditions, position, value);
                self.attempt(encoding.as_ref(), Fidelity::Narrowed(Reason::Invalid), 8)?;
            }
        }
        for width in WIDTHS.into_iter().filter(|_| can_widen) {
            let encoding = widen::encode(arena, conditions, width);
            // If one width is too hard, the next is harder.
            let before = self.steps_left;
            self.attempt(encoding.as_ref(), Fidelity::Narrowed(Reason::Width), 90)?;
            if self.steps_left <= before / 8 {
                self.note(Reason::Effort);
                break;
            }
        }
        let has_int_inputs = self.circuit.inputs.iter().any(|input| input.sort == Sort::Int);
        let vectors =
            (can_widen && !has_int_inputs).then(|| vectors::encode(arena, conditions, self.intervals));
        vectors.flatten().map_or(Continue(()), |vectors| self.attempt_vectors(vectors, 90))
    }

    fn attempt(&mut self, encoding: Option<&Encoding>, fidelity: Fidelity, percent: u64) -> Step {
        let Some(encoding) = encoding else { return Continue(()) };
        self.counters.work += encoding.arena.size() as u64;
        self.check(&encoding.arena, &encoding.conditions, Some(encoding), fidelity, percent)
    }

    /// Spends up to a share of the remaining steps on one check.
    fn check(
        &mut self,
        arena: &Arena,
        conditions: &[Term],
        encoding: Option<&Encoding>,
        fidelity: Fidelity,
        percent: u64,
    ) -> Step {
        let verdict = if conditions.contains(&Term::FALSE) {
            Verdict::Unsat(vec![Term::FALSE])
        } else {
            match self.ask(arena, conditions, fidelity, self.steps_left * percent / 100) {
                Ok(verdict) => verdict,
                Err(error) => return Break(Err(error)),
            }
        };
        match (verdict, fidelity) {
            (Verdict::Sat(model), _) => {
                if self.accept(&encoding.map(|encoding| encoding.decode(&model)).unwrap_or(model)) {
                    return Break(Ok(Outcome::Sat));
                }
                self.note(Reason::Invalid);
            }
            (Verdict::Unsat(_), Fidelity::Narrowed(reason)) | (Verdict::Unknown(reason), _) => {
                self.note(reason)
            }
            (Verdict::Unsat(core), _) => {
                let pairs = self.conditions.iter().zip(conditions);
                let needed = pairs.filter(|(_, image)| core.contains(image)).map(|(&original, _)| original);
                let (conditions, mut bounded) = (needed.collect::<Vec<_>>(), Vec::new());
                if let Some(encoding) = encoding.filter(|encoding| !encoding.bounded.is_empty()) {
                    let used: FxHashSet<Term> =
                        self.circuit.arena.reachable(&conditions).into_iter().collect();
                    bounded.extend(encoding.bounded.iter().filter(|term| used.contains(term)));
                }
                return Break(Ok(Outcome::Unsat { conditions, bounded }));
            }
        }
        Continue(())
    }

    fn ask(
        &mut self,
        arena: &Arena,
        conditions: &[Term],
        fidelity: Fidelity,
        steps: u64,
    ) -> Result<Verdict, SolverError> {
        let features = Features::of(arena, conditions);
        let is_abstracted = fidelity == Fidelity::Abstracted;
        if features.circuit_steps > steps && !is_abstracted {
            return Ok(Verdict::Unknown(Reason::Effort));
        }
        let bit_blast = features.suits_bit_blasting();
        let expected = Duration::from_micros(steps / STEPS_PER_MICROSECOND + 50 * features.size as u64);
        // Where steps are counted, the clock is a last resort and must allow for a busy machine.
        let counts_steps = self.backend.counts_steps();
        let patience = if counts_steps {
            expected * 6 + Duration::from_secs(1)
        } else {
            expected + Duration::from_millis(500)
        };
        let checked = self.backend.check(&Problem {
            arena,
            conditions,
            abstracted: is_abstracted,
            wants_core: !features.floats && !matches!(fidelity, Fidelity::Narrowed(_)),
            bit_blast,
            steps,
            patience,
            deadline: self.query.deadline,
        })?;
        self.steps_left = self.steps_left.saturating_sub(checked.steps);
        self.counters.work +=
            CALL_WORK + TERM_WORK * features.size as u64 + checked.steps / STEPS_PER_MICROSECOND;
        self.counters.watchdog_kills += u64::from(checked.killed);
        Ok(checked.verdict)
    }

    /// Validates a model. One that rounding or an uninterpreted function spoiled may be a step from a true one.
    fn accept(&mut self, model: &Assignment) -> bool {
        let before = self.circuit.checkpoint();
        self.circuit.load(model);
        let budget = 2000 + 20 * self.circuit.size() as u64;
        let is_valid = Search::new(self.circuit, self.intervals).run(self.circuit, budget);
        if !is_valid {
            self.circuit.undo(before);
        }
        is_valid
    }

    /// Keeps the reason that tells most about what might help.
    fn note(&mut self, reason: Reason) {
        let rank = |reason| match reason {
            Reason::Watchdog => 6,
            Reason::Effort => 5,
            Reason::Crash => 4,
            Reason::Reals => 3,
            Reason::Width => 2,
            Reason::Unsupported => 1,
            Reason::Invalid => 0,
        };
        self.reason = self.reason.into_iter().chain([reason]).max_by_key(|&reason| rank(reason));
    }
}
