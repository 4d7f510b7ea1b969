//! Making a model readable, by evaluation alone.

use std::sync::Arc;

use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};
use pathcomb_term::{BigInt, BigRational, Const, Domain, Op, Sort};

use crate::circuit::Circuit;
use crate::fast::intervals::Intervals;
use crate::fast::search::Search;
use crate::simplicity::{code_points, cost, simplest};

/// What it costs to differ from the parent at all, in the units of [`cost`].
const CHANGE_COST: f64 = 100.0;
/// A value that costs no more than this over the simplest is not worth moving other variables for.
const PLAIN_ENOUGH: f64 = 1.5;
const MAX_MODULI: usize = 6;
const MAX_PASSES: usize = 4;
const SMALL_INTEGERS: [i64; 12] = [0, 1, 2, 3, -1, 4, 5, 6, -2, 7, 8, -3];

/// Simplifies the values of a satisfied circuit, which stays satisfied.
pub fn shrink(circuit: &mut Circuit<'_>, intervals: &Intervals, budget: u64) {
    let (search, limit) = (Search::new(circuit, intervals), circuit.work + budget);
    let mut shrinker = Shrinker { circuit, intervals, search, limit };
    let mut changed = Vec::new();
    for pass in 0..MAX_PASSES {
        let before = shrinker.circuit.checkpoint();
        changed.clear();
        changed.extend((0..shrinker.circuit.inputs.len()).filter(|&input| shrinker.is_changed(input)));
        // A shorter length frees the elements beyond it.
        changed.sort_by_key(|&input| shrinker.circuit.inputs[input].var.domain() != Domain::Count);
        for &input in &changed {
            shrinker.attempt(input, shrinker.circuit.inputs[input].original.clone());
        }
        for &input in &changed {
            shrinker.simplify(input);
        }
        if pass == 0 || shrinker.circuit.checkpoint() != before {
            changed.iter().for_each(|&input| shrinker.trade(input));
        }
        if shrinker.circuit.checkpoint() == before {
            break;
        }
    }
}

struct Shrinker<'a, 'b> {
    circuit: &'a mut Circuit<'b>,
    intervals: &'a Intervals,
    search: Search<'a>,
    limit: u64,
}

impl Shrinker<'_, '_> {
    fn is_changed(&self, input: usize) -> bool {
        self.circuit.current(input) != self.circuit.inputs[input].original
    }

    fn cost(&self, input: usize) -> f64 {
        cost(self.circuit.inputs[input].var, &self.circuit.current(input))
    }

    fn total_cost(&self) -> f64 {
        let changed = (0..self.circuit.inputs.len()).filter(|&input| self.is_changed(input));
        changed.map(|input| CHANGE_COST + self.cost(input)).sum()
    }

    /// Keeps the value if the conditions still hold.
    fn attempt(&mut self, input: usize, value: Const) -> bool {
        if self.circuit.work >= self.limit {
            return false;
        }
        let before = self.circuit.checkpoint();
        self.circuit.set(input, value);
        if self.circuit.broken() > 0 {
            self.circuit.undo(before);
        }
        self.circuit.checkpoint() != before
    }

    /// Takes the first candidate that is simpler and fits.
    fn first_of(&mut self, input: usize, candidates: impl IntoIterator<Item = Const>) -> bool {
        let (var, present, present_cost) =
            (self.circuit.inputs[input].var, self.circuit.current(input), self.cost(input));
        candidates.into_iter().any(|value| {
            // The cost is too coarse to tell large integers apart.
            let is_smaller =
                || value.as_int().zip(present.as_int()).is_some_and(|(a, b)| a.magnitude() < b.magnitude());
            let cost = cost(var, &value);
            (cost < present_cost || cost == present_cost && is_smaller()) && self.attempt(input, value)
        })
    }

    /// The best value that the conditions on this variable alone allow.
    fn ideal(&self, input: usize) -> Const {
        let input = &self.circuit.inputs[input];
        let allowed = self.intervals.get(self.circuit.term(input.gate)).filter(|_| input.sort == Sort::Int);
        let best = allowed.and_then(|allowed| simplest(input.var, &allowed.ranges));
        best.map_or_else(|| input.var.default_value(input.sort), Const::int)
    }

    fn simplify(&mut self, input: usize) {
        let (ideal, value) = (self.ideal(input), self.circuit.current(input));
        if !self.is_changed(input) || value == ideal || self.first_of(input, [ideal.clone()]) {
            return;
        }
        match &value {
            Const::Bool(_) => {}
            Const::Int(_) if self.circuit.inputs[input].var.domain().is_alphabet() => {
                let present = value.as_i64();
                let better = code_points().take_while(|&code| Some(code.into()) != present);
                self.first_of(input, better.map(Const::int));
            }
            Const::Int(_) | Const::Bits { .. } => self.simplify_integer(input, &ideal),
            Const::Float32(_) | Const::Float64(_) | Const::Real(_) => self.simplify_fraction(input, &value),
            Const::Array(array) => {
                for index in array.entries.keys() {
                    if let Const::Array(mut smaller) = self.circuit.current(input) {
                        Arc::make_mut(&mut smaller).entries.remove(index);
                        self.attempt(input, Const::Array(smaller));
                    }
                }
            }
        }
    }

    fn simplify_integer(&mut self, input: usize, ideal: &Const) {
        let sort = ideal.sort();
        let read = |value: &Const| Op::Convert(Sort::Int).compute(&[value])?.as_int().cloned();
        let write = |number: BigInt| Op::Convert(sort).compute(&[&Const::Int(number)]);
        if self.first_of(input, SMALL_INTEGERS.iter().filter_map(|&number| write(number.into()))) {
            return;
        }
        let Some(value) = read(&self.circuit.current(input)) else { return };
        self.first_of(input, write(-value));
        let (Some(mut bad), Some(mut good)) = (read(ideal), read(&self.circuit.current(input))) else {
            return;
        };
        if bad.sign() == -good.sign() {
            bad = BigInt::ZERO;
        }
        let least_congruent = |modulus: BigInt| write(&bad + (&good - &bad) % modulus);
        let congruent: Vec<Const> = self.moduli().into_iter().filter_map(least_congruent).collect();
        if self.first_of(input, congruent) {
            return;
        }
        // Most values already sit at a bound, which one step shows; a second step allows for parity.
        let step = good.signum();
        if !self.first_of(input, [&good - &step, &good - &step * 2].into_iter().filter_map(write)) {
            return;
        }
        while (&good - &bad).abs() > BigInt::from(1) && self.circuit.work < self.limit {
            let middle: BigInt = (&good + &bad) / 2;
            let neighbour = &middle + &step;
            if self.first_of(input, [middle.clone(), neighbour].into_iter().filter_map(write)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
    }

    /// The constants that the conditions take remainders by, and then their least common multiple.
    fn moduli(&self) -> Vec<BigInt> {
        let circuit = &*self.circuit;
        let remainders = (0..circuit.size()).filter(|&gate| circuit.op(gate) == Some(Op::FloorMod));
        let divisors =
            remainders.filter_map(|gate| circuit.arena.as_int(circuit.term(circuit.operands(gate)[1])));
        let mut moduli: Vec<BigInt> =
            divisors.filter(|it| it.is_positive()).take(MAX_MODULI).cloned().collect();
        moduli.extend(moduli.iter().cloned().reduce(|multiple, modulus| multiple.lcm(&modulus)));
        moduli
    }

    /// Looks for a short decimal, nearer to 1 in size if possible.
    fn simplify_fraction(&mut self, input: usize, value: &Const) {
        let sort = value.sort();
        let decimal = |digits: i64, exponent: i32| match sort {
            Sort::Real => {
                Some(Const::real(BigRational::from_integer(10.into()).pow(exponent) * BigInt::from(digits)))
            }
            _ => Op::Convert(sort).compute(&[&Const::float64(format!("{digits}e{exponent}").parse().ok()?)]),
        };
        let round_numbers = [(1, 0), (-1, 0), (2, 0), (5, -1), (-2, 0), (3, 0), (-5, -1), (1, 1)];
        if self
            .first_of(input, round_numbers.iter().filter_map(|&(digits, exponent)| decimal(digits, exponent)))
        {
            return;
        }
        let number = if let Const::Real(number) = value { number.to_f64() } else { value.as_f64() };
        let Some(number) = number.filter(|number| !number.is_nan() && *number != 0.0) else { return };
        let (sign, size) = (number.signum() as i64, number.abs().min(f64::MAX));
        let (mut bad, mut good) = (0, size.log10().floor() as i32);
        let scale = good;
        while (good - bad).abs() > 1 {
            let middle = (good + bad) / 2;
            if self.first_of(input, decimal(sign, middle)) {
                good = middle;
            } else {
                bad = middle;
            }
        }
        let roundings = (0..16).flat_map(|places: i32| {
            let text = format!("{size:.0$e}", places as usize);
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            let digits: i64 = digits.replace('.', "").parse().unwrap_or_default();
            let exponent = exponent.parse().unwrap_or(scale) - places;
            [digits - 1, digits, digits + 1].map(|digits| (sign * digits, exponent))
        });
        self.first_of(input, roundings.filter_map(|(digits, exponent)| decimal(digits, exponent)));
    }

    /// Gives a variable a better value and lets others make up for it, if that is simpler overall.
    fn trade(&mut self, input: usize) {
        let (var, ideal) = (self.circuit.inputs[input].var, self.ideal(input));
        if !self.is_changed(input) || self.circuit.work >= self.limit {
            return;
        }
        let is_alone = (0..self.circuit.inputs.len()).all(|other| other == input || !self.is_changed(other));
        if is_alone && self.cost(input) <= cost(var, &ideal) + PLAIN_ENOUGH {
            return;
        }
        let present = self.total_cost();
        let original = self.circuit.inputs[input].original.clone();
        let half = Op::FloorDiv.compute(&[&self.circuit.current(input), &Const::int(2)]);
        let candidates =
            [(Some(original), true), (Some(ideal.clone()), true), (Some(ideal), false), (half, true)];
        for (value, is_fixed) in candidates {
            let Some(value) = value else { continue };
            let before = self.circuit.checkpoint();
            self.circuit.set(input, value);
            if self.circuit.checkpoint() != before
                && self.search.walk(self.circuit, 2, is_fixed.then_some(input), self.limit)
                && self.total_cost() < present
            {
                return;
            }
            self.circuit.undo(before);
        }
    }
}
