//! Values at random. A hash cannot be worked backwards, but a few of its bits are soon met by luck.

use pathcomb_term::{Const, Domain, Sort, mix};

use super::intervals::Intervals;
use crate::circuit::Circuit;
use crate::ranges::Ranges;

/// Leaves the circuit satisfied and returns true, or else leaves it as it was.
pub fn sample(circuit: &mut Circuit<'_>, intervals: &Intervals, budget: u64) -> bool {
    let integers = circuit
        .inputs
        .iter()
        .enumerate()
        .filter(|(_, input)| input.sort == Sort::Int && input.var.domain() != Domain::Count);
    let mut allowed: Vec<(usize, Ranges)> = integers
        .map(|(index, input)| (index, intervals.ranges(circuit.arena, circuit.term(input.gate))))
        .collect();
    allowed.retain(|(_, ranges)| ranges.span().is_some_and(|span| span.is_bounded() && span.low < span.high));
    let (start, limit) = (circuit.checkpoint(), circuit.work + budget);
    for round in (0..).take_while(|_| !allowed.is_empty()) {
        let (before, broken) = (circuit.checkpoint(), circuit.broken());
        let (input, ranges) = &allowed[mix(1, round) as usize % allowed.len()];
        // Every other value is near zero, which reads better.
        let offset = i128::from(mix(2, round) >> if round % 2 == 0 { 0 } else { 63 - (round + 2).ilog2() });
        let value = ranges.hull().and_then(|(low, high)| {
            let first = 0.clamp(low, high);
            ranges.at_least(low + (first - low + offset) % (high - low + 1))
        });
        circuit.set(*input, Const::int(value.unwrap_or_default()));
        if circuit.broken() == 0 {
            return true;
        } else if circuit.work >= limit {
            break;
        } else if circuit.broken() > broken {
            circuit.undo(before);
        }
    }
    circuit.undo(start);
    false
}
