//! A short local search: follow a broken condition down to a variable, change that, and repair what breaks.

use pathcomb_term::{Const, Op, Sort};

use super::intervals::Intervals;
use super::invert::{Dice, Slack, Wish, expand};
use crate::circuit::{Circuit, Gate};
use crate::ranges::finite;
use crate::simplicity::simplest;

/// How many changes are compared at each step.
const SAMPLES: usize = 3;
/// How often one walk may change the same variable.
const MAX_CHANGES: u8 = 3;
/// How many conditions may break, beyond the fewest so far, before a walk is abandoned.
const MAX_SETBACK: usize = 4;
/// Values at which floats stop behaving as real numbers. Each is tried with both signs.
const SPECIAL_FLOATS: [f64; 13] = [
    0.0,
    1.0,
    0.1,
    0.5,
    1e8,
    9_007_199_254_740_992.0,
    1e30,
    1e308,
    f64::MAX,
    1e-30,
    5e-324,
    f64::INFINITY,
    f64::NAN,
];

pub struct Search<'a> {
    intervals: &'a Intervals,
    dice: Dice,
    /// How often the present walk has changed each input.
    changes: Vec<u8>,
    /// The last descent that went through each gate.
    visited: Vec<u32>,
    descents: u32,
    pending: Vec<Wish>,
}

/// A new value for an input.
struct Move {
    input: usize,
    value: Const,
    /// Conjunctions on the way there, which need more than this one change.
    unfinished: Vec<Wish>,
}

impl<'a> Search<'a> {
    pub fn new(circuit: &Circuit<'_>, intervals: &'a Intervals) -> Search<'a> {
        let (changes, visited) = (vec![0; circuit.inputs.len()], vec![0; circuit.size()]);
        Search { intervals, dice: Dice::default(), changes, visited, descents: 0, pending: Vec::new() }
    }

    /// Leaves the circuit satisfied and returns true, or else leaves it as it was.
    pub fn run(&mut self, circuit: &mut Circuit<'_>, budget: u64) -> bool {
        let (start, limit) = (circuit.checkpoint(), circuit.work + budget);
        self.enter_intervals(circuit);
        let steps = 6 + 2 * circuit.inputs.len();
        for round in 0.. {
            if self.walk(circuit, steps, None, limit) || round == 2 && try_special_floats(circuit, limit) {
                return true;
            }
            if circuit.work >= limit {
                break;
            }
        }
        circuit.undo(start);
        false
    }

    /// Makes up to `steps` changes, none to the `fixed` input, and keeps them if they satisfy the circuit.
    pub fn walk(
        &mut self,
        circuit: &mut Circuit<'_>,
        steps: usize,
        fixed: Option<usize>,
        limit: u64,
    ) -> bool {
        let start = circuit.checkpoint();
        circuit.work += 8;
        self.changes.fill(0);
        if let Some(fixed) = fixed {
            self.changes[fixed] = MAX_CHANGES;
        }
        let mut fewest = circuit.broken();
        let mut unfinished: Vec<Wish> = Vec::new();
        for _ in 0..steps {
            if circuit.broken() == 0 || circuit.broken() > fewest + MAX_SETBACK || circuit.work >= limit {
                break;
            }
            unfinished.retain(|wish| !wish.is_met(circuit));
            let is_resumed = !unfinished.is_empty();
            let wish = unfinished.last().cloned().or_else(|| {
                let root = circuit.broken_roots().nth(self.dice.below(circuit.broken()));
                root.map(|root| Wish::truth(root, true))
            });
            match wish.and_then(|wish| self.best_move(circuit, &wish)) {
                Some(chosen) => {
                    circuit.set(chosen.input, chosen.value);
                    self.changes[chosen.input] += 1;
                    unfinished.extend(chosen.unfinished);
                    fewest = fewest.min(circuit.broken());
                }
                None if is_resumed => unfinished.clear(),
                None => break,
            }
        }
        let is_satisfied = circuit.broken() == 0;
        if !is_satisfied {
            circuit.undo(start);
        }
        is_satisfied
    }

    /// Moves each integer variable that has to move in any case.
    fn enter_intervals(&self, circuit: &mut Circuit<'_>) {
        for index in 0..circuit.inputs.len() {
            let input = &circuit.inputs[index];
            if let Some(allowed) = self.intervals.get(circuit.term(input.gate))
                && circuit
                    .current(index)
                    .as_int()
                    .and_then(finite)
                    .is_some_and(|it| !allowed.ranges.contains(it))
                && let Some(value) = simplest(input.var, &allowed.ranges)
            {
                circuit.set(index, Const::int(value));
            }
        }
    }

    fn best_move(&mut self, circuit: &mut Circuit<'_>, wish: &Wish) -> Option<Move> {
        let mut best: Option<((usize, u8), Move)> = None;
        for _ in 0..SAMPLES {
            let Some(candidate) = self.descend(circuit, wish) else { continue };
            let before = circuit.checkpoint();
            circuit.set(candidate.input, candidate.value.clone());
            let broken = circuit.broken();
            circuit.undo(before);
            if broken == 0 {
                return Some(candidate);
            }
            // Changing a variable again tends to break what it has just mended.
            let changes = self.changes[candidate.input];
            let score = (broken + usize::from(changes), changes);
            if best.as_ref().is_none_or(|(least, _)| score < *least) {
                best = Some((score, candidate));
            }
        }
        best.map(|(_, chosen)| chosen)
    }

    /// Follows a wish down to a variable that can change.
    fn descend(&mut self, circuit: &mut Circuit<'_>, wish: &Wish) -> Option<Move> {
        self.descents += 1;
        self.pending.clear();
        self.pending.push(wish.clone());
        // Each with the height of `pending` below which it is no longer on the way.
        let mut conjunctions: Vec<(usize, Wish)> = Vec::new();
        while let Some(wish) = self.pending.pop() {
            conjunctions.retain(|(height, _)| *height <= self.pending.len());
            if let Some(input) = circuit.input_at(wish.gate) {
                if self.changes[input] < MAX_CHANGES
                    && let Some(value) = self.permitted(circuit, wish)
                    && value != circuit.current(input)
                {
                    let unfinished = conjunctions.into_iter().map(|(_, wish)| wish).collect();
                    return Some(Move { input, value, unfinished });
                }
            } else if self.visit(wish.gate) {
                let height = self.pending.len();
                expand(circuit, &wish, &mut self.dice, &mut self.pending);
                if let (Some(Op::And), Const::Bool(true)) | (Some(Op::Or), Const::Bool(false)) =
                    (circuit.op(wish.gate), &wish.value)
                {
                    conjunctions.push((height, wish));
                }
            }
        }
        None
    }

    fn visit(&mut self, gate: Gate) -> bool {
        std::mem::replace(&mut self.visited[gate], self.descents) != self.descents
    }

    /// The nearest value that suits both a wish on a variable and its interval.
    fn permitted(&mut self, circuit: &Circuit<'_>, wish: Wish) -> Option<Const> {
        let Some(value) = wish.value.as_int().and_then(finite) else { return Some(wish.value) };
        let ranges = self.intervals.ranges(circuit.arena, circuit.term(wish.gate));
        let nearest = match wish.slack {
            Slack::Above => ranges.at_least(value),
            Slack::Below => ranges.at_most(value),
            // Coming close leaves less for another variable to make up.
            Slack::None => ranges
                .at_least(value)
                .or(ranges.at_most(value))
                .filter(|&nearest| nearest == value || self.dice.below(4) == 0),
        };
        nearest.map(Const::int)
    }
}

fn try_special_floats(circuit: &mut Circuit<'_>, limit: u64) -> bool {
    for input in 0..circuit.inputs.len() {
        let sort = circuit.inputs[input].sort;
        if !matches!(sort, Sort::Float32 | Sort::Float64) || circuit.work >= limit {
            continue;
        }
        let specials = SPECIAL_FLOATS.iter().flat_map(|&value| [value, -value]);
        for value in specials.filter_map(|value| Op::Convert(sort).compute(&[&Const::float64(value)])) {
            let before = circuit.checkpoint();
            circuit.set(input, value);
            if circuit.broken() == 0 {
                return true;
            }
            circuit.undo(before);
        }
    }
    false
}
