//! Monitors against a direct evaluation of their formulas, on random traces.

use fastrand::Rng;
use pathcomb_model::Seen;
use pathcomb_rules::{Division, Rules};

use crate::{event, first_violation, text};

const METHODS: [&str; 3] = ["a", "b", "c"];

/// A method, and the values of `p` and `q`.
type Letter = (usize, [bool; 2]);

#[derive(Clone, Debug)]
enum Formula {
    Method(usize),
    Flag(usize),
    Unary(&'static str, Box<Formula>),
    Binary(&'static str, Box<Formula>, Box<Formula>),
}
use Formula::*;

fn random(
    rng: &mut Rng,
    depth: u32,
    unary: &[&'static str],
    binary: &[&'static str],
    leaf: fn(&mut Rng) -> Formula,
) -> Formula {
    let operand = |rng: &mut Rng| Box::new(random(rng, depth - 1, unary, binary, leaf));
    match rng.u8(..8) {
        _ if depth == 0 => leaf(rng),
        0 => leaf(rng),
        1..4 => Unary(rng.choice(unary).unwrap(), operand(rng)),
        _ => Binary(rng.choice(binary).unwrap(), operand(rng), operand(rng)),
    }
}

fn atom(rng: &mut Rng) -> Formula {
    if rng.u8(..3) == 0 { Flag(rng.usize(..2)) } else { Method(rng.usize(..3)) }
}

fn predicate(rng: &mut Rng) -> Formula {
    let depth = rng.u32(..2);
    random(rng, depth, &["!"], &["&&", "||"], atom)
}

fn show(formula: &Formula) -> String {
    match formula {
        Method(method) => METHODS[*method].to_owned(),
        Flag(flag) => format!("{{{}}}", ["p", "q"][*flag]),
        Unary(sign @ ("*" | "+" | "?"), operand) => format!("({}){sign}", show(operand)),
        Unary(sign, operand) => format!("{sign} ({})", show(operand)),
        Binary(sign, left, right) => format!("({}) {sign} ({})", show(left), show(right)),
    }
}

/// The textbook definitions. Past the end of the trace everything holds if `is_hopeful`, and nothing otherwise.
fn holds(formula: &Formula, trace: &[Letter], at: usize, is_hopeful: bool) -> bool {
    let Some(&(method, flags)) = trace.get(at) else { return is_hopeful };
    let is = |formula: &Formula, at: usize| holds(formula, trace, at, is_hopeful);
    let is_not = |formula: &Formula| !holds(formula, trace, at, !is_hopeful);
    let mut future = at..=trace.len();
    match formula {
        Method(own) => *own == method,
        Flag(flag) => flags[*flag],
        Unary("!", operand) => is_not(operand),
        Unary("X", operand) => is(operand, at + 1),
        Unary("G", operand) => future.all(|then| is(operand, then)),
        Unary("F", operand) => future.any(|then| is(operand, then)),
        Unary("Y", operand) => at > 0 && is(operand, at - 1),
        Unary("O", operand) => (0..=at).any(|then| is(operand, then)),
        Unary(_, operand) => (0..=at).all(|then| is(operand, then)),
        Binary("&&", left, right) => is(left, at) && is(right, at),
        Binary("||", left, right) => is(left, at) || is(right, at),
        Binary("->", left, right) => is_not(left) || is(right, at),
        Binary("<->", left, right) => is(left, at) && is(right, at) || is_not(left) && is_not(right),
        Binary("S", left, right) => {
            (0..=at).any(|then| is(right, then) && (then + 1..=at).all(|it| is(left, it)))
        }
        Binary(sign, left, right) => {
            *sign == "W" && future.clone().all(|then| is(left, then))
                || future.any(|then| is(right, then) && (at..then).all(|it| is(left, it)))
        }
    }
}

/// Where a match that starts at `at` can end. One past the trace's length stands for somewhere in a continuation.
fn ends(pattern: &Formula, trace: &[Letter], at: usize) -> Vec<usize> {
    let after = |pattern: &Formula, starts: &[usize]| -> Vec<usize> {
        let mut all: Vec<usize> = starts.iter().flat_map(|&start| ends(pattern, trace, start)).collect();
        all.sort_unstable();
        all.dedup();
        all
    };
    match pattern {
        Binary(";", left, right) => after(right, &ends(left, trace, at)),
        Binary("|", left, right) => [ends(left, trace, at), ends(right, trace, at)].concat(),
        Unary("?", operand) => [vec![at], ends(operand, trace, at)].concat(),
        Unary(sign @ ("*" | "+"), operand) => {
            let mut all = if *sign == "*" { vec![at] } else { ends(operand, trace, at) };
            while let Some(more) = after(operand, &all).into_iter().find(|end| !all.contains(end)) {
                all.push(more);
            }
            all
        }
        _ if at < trace.len() => holds(pattern, trace, at, true).then_some(at + 1).into_iter().collect(),
        _ => {
            let mut letters = (0..12).map(|bits| [(bits / 4, [bits & 1 == 1, bits & 2 == 2])]);
            letters
                .any(|letter| holds(pattern, &letter, 0, true))
                .then_some(trace.len() + 1)
                .into_iter()
                .collect()
        }
    }
}

/// Compares on 30 traces, and says how many of them broke the rule. None if the rule was refused.
fn compare(
    rng: &mut Rng,
    key: &str,
    formula: &Formula,
    is_broken: impl Fn(&[Letter]) -> bool,
) -> Option<usize> {
    let body = format!("events = [\"a\", \"b\", \"c\"]\n{key} = \"{}\"", show(formula));
    let rules = match Rules::parse("rules.toml", &text("call", &body)) {
        Ok(rules) => rules,
        Err(error) => {
            assert!(
                error.cause.contains("too large") || error.cause.contains("no sequence") && is_broken(&[]),
                "{error} in {body}"
            );
            return None;
        }
    };
    let broken = (0..30).filter(|_| {
        let trace: Vec<Letter> =
            (0..rng.usize(1..8)).map(|_| (rng.usize(..3), [rng.bool(), rng.bool()])).collect();
        let events = trace.iter().map(|&(method, [p, q])| {
            event(&rules, METHODS[method], &[("p", Seen::Bool(p, None)), ("q", Seen::Bool(q, None))])
        });
        let expected = (0..trace.len()).find(|&last| is_broken(&trace[..=last]));
        assert_eq!(first_violation(&rules, events, Division::Exact), expected, "{body} on {trace:?}");
        expected.is_some()
    });
    Some(broken.count())
}

fn assert_varied(counts: &[Option<usize>]) {
    let (accepted, broken) = (counts.iter().flatten().count(), counts.iter().flatten().sum::<usize>());
    assert!(accepted * 10 >= counts.len() * 9, "only {accepted} rules were accepted");
    assert!((5 * accepted..28 * accepted).contains(&broken), "{broken} traces broke {accepted} rules");
}

#[test]
fn a_temporal_monitor_fails_where_the_formula_does() {
    let mut rng = Rng::with_seed(1);
    let one = |_| {
        let formula = random(
            &mut rng,
            3,
            &["!", "G", "F", "X", "Y", "O", "H"],
            &["&&", "||", "->", "<->", "U", "W", "S"],
            atom,
        );
        let formula = if rng.bool() { Unary("G", Box::new(formula)) } else { formula };
        compare(&mut rng, "ltl", &formula, |trace| !holds(&formula, trace, 0, true))
    };
    assert_varied(&(0..800).map(one).collect::<Vec<_>>());
}

#[test]
fn a_regular_monitor_fails_as_soon_as_no_continuation_matches() {
    let mut rng = Rng::with_seed(2);
    let one = |_| {
        let pattern = random(&mut rng, 3, &["*", "+", "?"], &[";", "|"], predicate);
        compare(&mut rng, "regex", &pattern, |trace| {
            ends(&pattern, trace, 0).iter().all(|&end| end < trace.len())
        })
    };
    assert_varied(&(0..600).map(one).collect::<Vec<_>>());
}

#[test]
fn a_table_takes_the_first_row_that_fits() {
    let rules = crate::rules(
        "call",
        "start = \"shut\"\n[rule.states]\nopen = { \"put{n > 9}\" = \"full\", put = \"open\", close = \"shut\" }\n\
         full = { close = \"shut\" }\nshut = { begin = \"open\" }",
    );
    let violation = |calls: &[(&str, i32)]| {
        let events = calls.iter().map(|(method, n)| event(&rules, method, &[("n", Seen::int(*n))]));
        first_violation(&rules, events, Division::Exact)
    };
    assert_eq!(violation(&[("put", 0)]), Some(0));
    assert_eq!(
        violation(&[("begin", 0), ("put", 9), ("unnamed", 0), ("put", 10), ("close", 0), ("begin", 0)]),
        None
    );
    assert_eq!(violation(&[("begin", 0), ("put", 10), ("put", 0)]), Some(2));
}

#[test]
fn the_distance_counts_the_events_to_a_violation() {
    let rules = crate::rules("call", "ltl = \"G !(retry && Y (retry && Y retry)) && G (done -> true)\"");
    let rule = &rules.all()[0];
    let next = |state| rule.successors(state, 0)[0].unwrap();
    assert_eq!([0, next(0), next(next(0))].map(|state| rule.distance(state)), [Some(3), Some(2), Some(1)]);
}
