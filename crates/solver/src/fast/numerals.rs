//! Writes out the number that a parser of digits should give.
//!
//! The local search changes one digit at a time, and the SMT solver finds a long sum of digits hard. But given the
//! wanted value, its digits are plain.

use num_traits::Signed;
use pathcomb_term::{Assignment, BigInt, Const, Domain, Op, Sort};

use super::intervals::Intervals;
use super::invert::{Dice, Wish, expand};
use super::search::Search;
use crate::circuit::{Circuit, Gate};

/// How often broken conditions are followed down to a numeral.
const DESCENTS: usize = 12;
/// How many changes may mend what a numeral breaks.
const REPAIRS: usize = 4;

/// A chain of `if is_digit then earlier * base + digit else shorter`.
struct Numeral {
    base: u32,
    /// From the first digit on: the condition, and the input that is the character.
    places: Vec<(Gate, usize)>,
}

/// A value for the numeral at a gate.
#[derive(PartialEq)]
struct Spelling {
    gate: Gate,
    digits: String,
    /// The sign may also be applied outside the numeral, so both are tried.
    is_negative: bool,
}

/// Leaves the circuit satisfied and returns true, or else leaves it as it was.
pub fn spell(circuit: &mut Circuit<'_>, intervals: &Intervals) -> bool {
    let Some(last) = (0..circuit.size()).rfind(|&gate| link(circuit, gate).is_some()) else { return false };
    let (mut dice, mut tried, mut search) = (Dice::default(), Vec::new(), Search::new(circuit, intervals));
    for round in 0..DESCENTS + 2 {
        let spelling = match round.checked_sub(DESCENTS) {
            None => descend(circuit, &mut dice),
            // What is wanted may be another sign or prefix, for about the same value.
            Some(step) => {
                circuit.value(last).to_const().and_then(|own| integer(circuit, last, &(own.as_int()? + step)))
            }
        };
        let Some(spelling) = spelling.filter(|spelling| !tried.contains(spelling)) else { continue };
        if write(circuit, &mut search, &spelling) {
            return true;
        }
        tried.push(spelling);
    }
    false
}

fn write(circuit: &mut Circuit<'_>, search: &mut Search<'_>, spelling: &Spelling) -> bool {
    let Some(numeral) = Numeral::at(circuit, spelling.gate) else { return false };
    let (before, mut nearest) = (circuit.checkpoint(), None);
    let wanted =
        BigInt::parse_bytes(spelling.digits.replace('.', "").as_bytes(), numeral.base).map(Const::Int);
    for guess in numeral.guesses(circuit, spelling) {
        circuit.load(&guess);
        if circuit.broken() == 0 {
            return true;
        }
        let is_right = circuit.value(spelling.gate).to_const() == wanted;
        if is_right && nearest.as_ref().is_none_or(|(fewest, _)| circuit.broken() < *fewest) {
            nearest = Some((circuit.broken(), guess));
        }
        circuit.undo(before);
    }
    let Some((_, guess)) = nearest else { return false };
    circuit.load(&guess);
    let is_satisfied = search.walk(circuit, REPAIRS, None, circuit.work + 10 * circuit.size() as u64);
    if !is_satisfied {
        circuit.undo(before);
    }
    is_satisfied
}

/// Follows a broken condition down to a numeral.
fn descend(circuit: &mut Circuit<'_>, dice: &mut Dice) -> Option<Spelling> {
    let root = circuit.broken_roots().nth(dice.below(circuit.broken()))?;
    let (mut pending, mut is_visited) = (vec![Wish::truth(root, true)], vec![false; circuit.size()]);
    while let Some(wish) = pending.pop() {
        let whole = wish.value.as_int().and_then(|value| integer(circuit, wish.gate, value));
        if let Some(spelling) = whole.or_else(|| fraction(circuit, &wish)) {
            return Some(spelling);
        } else if !std::mem::replace(&mut is_visited[wish.gate], true) {
            expand(circuit, &wish, dice, &mut pending);
        }
    }
    None
}

fn integer(circuit: &Circuit<'_>, gate: Gate, value: &BigInt) -> Option<Spelling> {
    let (_, _, base, _) = link(circuit, gate)?;
    Some(Spelling { gate, digits: value.magnitude().to_str_radix(base), is_negative: value.is_negative() })
}

/// A decimal fraction is a numeral as a real, divided once for each digit after the point, and then rounded.
fn fraction(circuit: &Circuit<'_>, wish: &Wish) -> Option<Spelling> {
    let (value, mut gate) = (wish.value.as_f64().filter(|value| value.is_finite())?, wish.gate);
    while let Some(Op::Convert(_) | Op::Ite) = circuit.op(gate)
        && link(circuit, gate).is_none()
    {
        gate = *circuit.operands(gate).last()?;
    }
    let is_rounded = matches!(circuit.op(wish.gate), Some(Op::Convert(_)));
    let digits = if wish.value.sort() == Sort::Float32 {
        (value as f32).abs().to_string()
    } else {
        value.abs().to_string()
    };
    link(circuit, gate).filter(|&(_, _, base, _)| is_rounded && base == 10)?;
    Some(Spelling { gate, digits, is_negative: value < 0.0 })
}

/// One link of a chain: its condition, digit, base, and the chain before it.
fn link(circuit: &Circuit<'_>, gate: Gate) -> Option<(Gate, Gate, u32, Gate)> {
    let apply = |gate: Gate| Some((circuit.op(gate)?, circuit.operands(gate)));
    let (Op::Ite, &[condition, longer, shorter]) = apply(gate)? else { return None };
    let (Op::Add, &[a, b]) = apply(longer)? else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(shifted, digit)| {
        let (Op::Mul, &[_, base]) = apply(shifted)? else { return None };
        let base = circuit.arena.as_i128(circuit.term(base)).filter(|base| (2..=36).contains(base))?;
        Some((condition, digit, base as u32, shorter))
    })
}

/// The input that a digit's value comes from, where no condition says otherwise.
fn character(circuit: &mut Circuit<'_>, digit: Gate) -> Option<usize> {
    let mut pending = vec![digit];
    for _ in 0..64 {
        let gate = pending.pop()?;
        circuit.work += 1;
        match (circuit.input_at(gate), circuit.op(gate)) {
            (Some(input), _) => {
                let domain = circuit.inputs[input].var.domain();
                return (domain.is_alphabet() || domain == Domain::Byte).then_some(input);
            }
            (_, Some(Op::Ite)) => pending.extend(circuit.operands(gate)[1..].iter().rev()),
            _ => pending.extend(circuit.operands(gate).first()),
        }
    }
    None
}

impl Numeral {
    fn at(circuit: &mut Circuit<'_>, mut gate: Gate) -> Option<Numeral> {
        let (base, mut places) = (link(circuit, gate)?.2, Vec::new());
        while let Some((condition, digit, _, shorter)) = link(circuit, gate) {
            places.push((condition, character(circuit, digit)?));
            gate = shorter;
        }
        // The first digit has nothing before it to multiply.
        if let (Some(Op::Ite), &[condition, digit, _]) = (circuit.op(gate), circuit.operands(gate)) {
            places.push((condition, character(circuit, digit)?));
        }
        places.reverse();
        Some(Numeral { base, places })
    }

    /// The ways to write a value, the plainest first.
    fn guesses(&self, circuit: &mut Circuit<'_>, spelling: &Spelling) -> Vec<Assignment> {
        let signs = if spelling.is_negative { ["-", ""] } else { ["", "-"] };
        let prefixes: &[&str] = match self.base {
            8 => &["", "0"],
            16 => &["", "0x"],
            _ => &[""],
        };
        let mut guesses = Vec::new();
        for (sign, prefix) in signs.iter().flat_map(|sign| prefixes.iter().map(move |prefix| (sign, prefix)))
        {
            let text = format!("{sign}{prefix}{}", spelling.digits);
            let Some(&(last, _)) = self.places.get(text.len() - 1) else { continue };
            let var = |circuit: &Circuit<'_>, place: &(Gate, usize)| circuit.inputs[place.1].var;
            let written = self
                .places
                .iter()
                .zip(text.bytes())
                .map(|(place, unit)| (var(circuit, place), Const::int(unit)));
            let mut guess: Assignment = written.collect();
            // A numeral ends with its text, or before something else.
            guess.extend(lengths(circuit, last));
            guesses.push(guess.clone());
            if let Some(next) = self.places.get(text.len()) {
                guess.insert(var(circuit, next), Const::int(b'\n'));
                guesses.push(guess.clone());
                guess.retain(|var, _| var.domain() != Domain::Count);
                guesses.push(guess.clone());
                guess.extend(lengths(circuit, next.0));
                guesses.push(guess);
            }
        }
        guesses
    }
}

/// For each length that a condition compares with constants, the least value that is above them all.
fn lengths(circuit: &mut Circuit<'_>, condition: Gate) -> Assignment {
    let (mut is_reached, mut lengths) = (vec![false; condition + 1], Assignment::default());
    is_reached[condition] = true;
    for gate in (0..=condition).rev() {
        if !is_reached[gate] {
            continue;
        }
        circuit.work += 1;
        circuit.operands(gate).iter().for_each(|&operand| is_reached[operand] = true);
        if let (Some(Op::Le), &[subject, limit]) = (circuit.op(gate), circuit.operands(gate))
            && let Some(var) = circuit.input_at(subject).map(|input| circuit.inputs[input].var)
            && let Some(limit) =
                circuit.arena.as_int(circuit.term(limit)).filter(|_| var.domain() == Domain::Count)
            && lengths.get(&var).and_then(Const::as_int).is_none_or(|length| length <= limit)
        {
            lengths.insert(var, Const::int(limit + 1));
        }
    }
    lengths
}
