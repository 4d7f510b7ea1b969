//! Measures what kinds of queries cost. Arguments, if any, are the command of another solver.
//!
//! Each workload is a list of conditions. As the engine would, it asks for the side of each condition that the
//! present values do not take, and goes on along the side on which the condition holds.

use std::time::Duration;

use pathcomb_solver::{Answer, Effort, Memory, Program, Query, Solver, SolverError};
use pathcomb_term::{Arena, Assignment, Const, Domain, Op, Sort, Term, Var, mix};
use pathcomb_theory::{Anchoring, CharClass, Pattern, Regex, Separator, Side, Text, lower_ascii};

type Workload = fn(&mut Arena) -> Vec<Term>;

const WORKLOADS: [(&str, Workload); 10] = [
    ("length, 400 deep", length),
    ("loop index, 400 deep", loop_index),
    ("sorting", sorting),
    ("small sums", small_sums),
    ("equations", equations),
    ("euclid", euclid),
    ("floats", floats),
    ("text: setting", setting),
    ("text: address", address),
    ("text: fields", fields),
];

fn main() -> Result<(), SolverError> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let mut solver = Solver::new(if words.is_empty() { Program::BundledZ3 } else { Program::Command(words) });
    println!("{}", solver.version()?);
    println!(
        "{:22} queries  sat unsat open  terms | without SMT: median | with: median   max | work/time",
        ""
    );
    for (name, workload) in WORKLOADS {
        measure(&mut solver, name, workload)?;
    }
    Ok(())
}

fn measure(solver: &mut Solver, name: &str, workload: Workload) -> Result<(), SolverError> {
    let (mut arena, mut memory, mut parent) = (Arena::new(), Memory::default(), Assignment::default());
    let conditions = workload(&mut arena);
    let terms = arena.reachable(&conditions).len();
    let (mut path, mut times) = (Vec::new(), [Vec::new(), Vec::new()]);
    for condition in conditions {
        let holds = arena.evaluate(condition, &parent) == Some(Const::Bool(true));
        let (goal, before) = (arena.literal(condition, !holds), memory.counters());
        let query = Query { path: &path, goal, parent: &parent, effort: Effort::Quick, deadline: None };
        match solver.solve(&mut arena, &mut memory, &query)? {
            Answer::Sat(changes) if !holds => {
                parent.extend(changes);
                path.push(condition);
            }
            _ => path.push(arena.literal(condition, holds)),
        }
        let after = memory.counters();
        times[usize::from(after.solver_calls > before.solver_calls)].push(after.time - before.time);
    }
    let [fast, slow] = times.map(|mut times: Vec<Duration>| {
        times.sort();
        (
            times.len(),
            times.get(times.len() / 2).copied().unwrap_or_default(),
            times.pop().unwrap_or_default(),
        )
    });
    let all = memory.counters();
    println!(
        "{name:22} {:7} {:4} {:5} {:4} {terms:6} | {:4} {:9.1?} | {:3} {:8.1?} {:8.1?} | {:.2}",
        all.queries,
        all.sat,
        all.unsat,
        all.unknown,
        fast.0,
        fast.1,
        slow.0,
        slow.1,
        slow.2,
        all.work as f64 / all.time.as_micros() as f64
    );
    Ok(())
}

fn fresh(arena: &mut Arena, domain: Domain, sort: Sort) -> Term {
    arena.var(Var::new(mix(0, arena.size() as u64), domain), sort)
}

fn ints<const N: usize>(arena: &mut Arena) -> [Term; N] {
    [(); N].map(|()| fresh(arena, Domain::Any, Sort::Int))
}

fn length(arena: &mut Arena) -> Vec<Term> {
    let length = fresh(arena, Domain::Count, Sort::Int);
    (1..=400).map(|least| arena.at_least(length, least)).collect()
}

fn loop_index(arena: &mut Arena) -> Vec<Term> {
    let [start, end] = ints(arena);
    let indices: Vec<Term> = (0..400).map(|turn| arena.offset(start, turn)).collect();
    indices.into_iter().map(|index| arena.lt(index, end)).collect()
}

fn sorting(arena: &mut Arena) -> Vec<Term> {
    let items: [Term; 14] = ints(arena);
    let pairs = (1..items.len()).flat_map(|gap| (gap..items.len()).map(move |index| (index - gap, index)));
    pairs.map(|(low, high)| arena.lt(items[low], items[high])).collect()
}

fn small_sums(arena: &mut Arena) -> Vec<Term> {
    let items: [Term; 12] = ints(arena);
    let (mut sum, mut conditions) = (items[0], Vec::new());
    for (index, &item) in items.iter().enumerate().skip(1) {
        let next = arena.add(sum, item);
        conditions.extend([arena.at_least(item, 1), arena.at_least(next, 7 * index), arena.lt(sum, next)]);
        sum = next;
    }
    conditions
}

fn equations(arena: &mut Arena) -> Vec<Term> {
    let mut equation = |total: i32| {
        let ([x, y], a, b) = (ints(arena), arena.int(1009), arena.int(1777));
        let (first, second) = (arena.mul(x, a), arena.mul(y, b));
        let sum = arena.add(first, second);
        arena.is(sum, total)
    };
    (1..=100).map(&mut equation).collect()
}

fn euclid(arena: &mut Arena) -> Vec<Term> {
    let [mut a, mut b] = ints(arena);
    let mut conditions = vec![arena.at_least(a, 1)];
    for _ in 0..8 {
        let is_done = arena.is(b, 0);
        conditions.push(arena.not(is_done));
        (a, b) = (b, arena.floor_mod(a, b));
    }
    conditions
}

fn floats(arena: &mut Arena) -> Vec<Term> {
    let [weight, height] = [(); 2].map(|()| fresh(arena, Domain::Any, Sort::Float64));
    let area = arena.mul(height, height);
    let index = arena.apply(Op::Div, &[weight, area]);
    let limits = [
        (weight, 0.0),
        (height, 0.0),
        (index, 18.5),
        (index, 25.0),
        (index, 20.0),
        (height, 1.5),
        (weight, 5.0),
    ];
    let mut exceeds = |(value, limit)| {
        let limit = arena.float64(limit);
        arena.gt(value, limit)
    };
    limits.map(&mut exceeds).into()
}

fn text(arena: &mut Arena, capacity: usize) -> (Text, Vec<Term>) {
    let length = fresh(arena, Domain::Count, Sort::Int);
    let text = Text::variable(arena, length, |index| Var::new(mix(1, index as u64), Domain::CodePoint));
    (text.narrowed(arena, 0, Some(capacity)), vec![arena.at_most(length, capacity)])
}

fn setting(arena: &mut Arena) -> Vec<Term> {
    let (line, mut conditions) = text(arena, 32);
    let blank = CharClass::chars(" \t");
    let stripped = line.strip(arena, &blank, Side::Start).strip(arena, &blank, Side::End);
    let lowered = stripped.map(arena, lower_ascii);
    let [sign, key, flag, hash] = ["=", "timeout", ";on", "#"].map(|word| Text::literal(arena, word));
    let found = lowered.find(arena, &sign, Side::Start);
    let (name, value) = (lowered.before(arena, &found.part), lowered.after(arena, &found.part));
    conditions.extend([
        found.exists,
        name.equals(arena, &key),
        value.ends_with(arena, &flag),
        lowered.starts_with(arena, &hash),
        arena.lt(stripped.len().term(), line.len().term()),
        value.contains(arena, &key),
        line.contains(arena, &sign),
        name.any_in(arena, &CharClass::digits(10)),
    ]);
    conditions
}

fn address(arena: &mut Arena) -> Vec<Term> {
    let (text, mut conditions) = text(arena, 32);
    let word = || Pattern::Class(CharClass::ascii_letters().union(&CharClass::digits(10))).repeated(2);
    let pattern =
        Pattern::Sequence(vec![word(), Pattern::literal("@"), word(), Pattern::literal("."), word()]);
    let regex = Regex::new(&pattern).expect("the pattern is small");
    let [ending, user, dots, at] = [".org", "admin", "..", "@"].map(|word| Text::literal(arena, word));
    let signs = text.count(arena, &at);
    conditions.extend([
        regex.matching(arena, &text, Anchoring::Whole).exists(arena),
        text.ends_with(arena, &ending),
        text.starts_with(arena, &user),
        text.contains(arena, &dots),
        arena.is(signs, 1),
        text.len().at_least(arena, 20),
    ]);
    conditions
}

fn fields(arena: &mut Arena) -> Vec<Term> {
    let (text, mut conditions) = text(arena, 16);
    let dot = Text::literal(arena, ".");
    let split = text.split(arena, Separator::Text(&dot), Side::Start, None, 3);
    conditions.extend(split.decisions.iter().map(|&(decision, holds)| arena.literal(decision, holds)));
    for (part, least) in split.parts.iter().zip([192, 17, 256]) {
        let value = part.digits_value(arena, 10);
        let is_filled = part.len().at_least(arena, 1);
        conditions.extend([
            is_filled,
            part.all_in(arena, &CharClass::digits(10)),
            arena.at_least(value, 0),
            arena.is(value, least),
        ]);
    }
    conditions
}
