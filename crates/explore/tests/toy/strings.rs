//! The mutator alone, on code that reads a byte string as C does. It runs without terms, and so is quick.

use pathcomb_explore::{Job, Options, explore};
use pathcomb_model::{
    Case, Cause, Comparison, Executor, Failure, FindingKind, FrontEndError, Hit, Observer, Outcome, Point,
    RoutineId, SiteId, Trace, TypeId, Value, Watch,
};
use pathcomb_solver::Solver;
use pathcomb_term::Domain;

use crate::front_end::{BYTES, Toy};
use crate::machine::{Datum, SITES_PER_LINE};

const LINES: u32 = 20;

/// One run. Each test has a line, whose statement is reached when the test holds.
struct Scan<'a> {
    input: &'a [u8],
    at: usize,
    counts: [u8; (2 * LINES * SITES_PER_LINE) as usize],
    comparisons: [Option<(Value, Value)>; LINES as usize],
}

impl Scan<'_> {
    fn test(&mut self, line: u32, holds: bool, operands: impl FnOnce() -> (Value, Value)) -> bool {
        let site = |kind| SiteId(line * SITES_PER_LINE + kind);
        for point in [site(1).point(holds)].into_iter().chain(holds.then(|| site(0).point(true))) {
            self.counts[point.index()] = self.counts[point.index()].saturating_add(1);
        }
        if !holds {
            self.comparisons[line as usize] = Some(operands());
        }
        holds
    }

    fn equal(&mut self, line: u32, seen: i64, wanted: i64) -> bool {
        self.test(line, seen == wanted, || (Value::int(seen), Value::int(wanted)))
    }

    fn take(&mut self, count: usize) -> impl DoubleEndedIterator<Item = i64> {
        self.at += count;
        (self.at - count..self.at).map(|at| self.input.get(at).map_or(0, |&byte| byte.into()))
    }

    fn eat(&mut self, line: u32, wanted: u8) -> bool {
        let seen = self.input.get(self.at).map_or(0, |byte| byte.cast_signed().into());
        let holds = self.equal(line, seen, wanted.cast_signed().into());
        self.at += usize::from(holds);
        holds
    }

    fn word(&mut self, line: u32, wanted: &[u8]) -> bool {
        let seen: Vec<u8> = self.input.iter().skip(self.at).take(wanted.len()).copied().collect();
        let holds = self.test(line, seen == wanted, || {
            (Value::Bytes(TypeId(2), seen), Value::Bytes(TypeId(2), wanted.to_vec()))
        });
        self.at += if holds { wanted.len() } else { 0 };
        holds
    }

    fn decimal(&mut self) -> i64 {
        let count = self.input.iter().skip(self.at).take(12).take_while(|byte| byte.is_ascii_digit()).count();
        self.take(count).fold(0, |number, digit| 10 * number + digit - 48)
    }
}

/// Says whether it has met its bug.
struct Scanner(fn(&mut Scan<'_>) -> bool);

impl Executor for Scanner {
    fn execute(&mut self, case: &Case, _: &Watch, _: &mut dyn Observer) -> Result<Trace, FrontEndError> {
        let Value::Bytes(_, input) = &case.calls[0].arguments[0] else { panic!("{case:?} has no bytes") };
        let mut scan = Scan { input, at: 0, counts: [0; _], comparisons: [const { None }; _] };
        let cause = Cause::Fault(FindingKind::OutOfBounds);
        let failure = self.0(&mut scan).then(|| Failure { site: SiteId(0), exception: String::new(), cause });
        let hits = scan.counts.iter().enumerate().filter(|(_, count)| **count > 0);
        let comparisons = (0..).zip(scan.comparisons).filter(|(_, nearest)| nearest.is_some());
        Ok(Trace {
            outcome: failure.map_or(Outcome::Returned, Outcome::Raised),
            coverage: hits.map(|(index, &count)| Hit { point: Point::at(index), count }).collect(),
            comparisons: comparisons
                .map(|(line, nearest)| Comparison {
                    site: SiteId(line * SITES_PER_LINE + 1),
                    boundaries: 0,
                    nearest,
                })
                .collect(),
            ..Trace::default()
        })
    }
}

#[track_caller]
fn culprit(runs: u64, body: fn(&mut Scan<'_>) -> bool) -> Vec<u8> {
    let mut program =
        (0..2).fold(Toy::new(), |toy, _| toy.function(&[BYTES], 10, |_, _| Ok(Datum::Null))).program;
    program.targets.truncate(1);
    program.routines[0].calls = vec![RoutineId(1)];
    (program.traits.alphabet, program.traits.doubts_declarations) = (Domain::Letter, false);
    let options =
        Options { runs: Some(runs), uses_solver: false, max_findings: Some(1), ..Options::new(Job::Check) };
    let mut solver = Solver::new(pathcomb_solver::Program::BundledZ3);
    let found = explore(&program, &mut Scanner(body), &mut solver, &options).unwrap();
    match found.suspects.first().map(|suspect| &suspect.case.calls[0].arguments[0]) {
        Some(Value::Bytes(_, bytes)) => bytes.clone(),
        _ => panic!("the bug was not found"),
    }
}

#[test]
fn compared_characters_and_words_go_where_they_were_missed() {
    let found = culprit(10_000, |scan| {
        (0..).zip(b"<\xe9!").all(|(line, &byte)| scan.eat(line, byte))
            && scan.word(3, b"DOCTYPE")
            && scan.eat(4, b'~')
    });
    assert_eq!(found, b"<\xe9!DOCTYPE~");
}

#[test]
fn compared_numbers_are_written_as_bytes_and_as_digits() {
    let found = culprit(30_000, |scan| {
        let little = scan.take(4).rev().fold(0, |number, byte| number << 8 | byte);
        let big = scan.take(2).fold(0, |number, byte| number << 8 | byte);
        let decimal = scan.decimal();
        scan.equal(0, little, 0x5eed_c0de) && scan.equal(1, big, 0xcafe) && scan.equal(2, decimal, 8_675_309)
    });
    assert_eq!(found, b"\xde\xc0\xed\x5e\xca\xfe8675309");
}

#[test]
fn strings_grow_long_enough_to_fill_a_buffer() {
    let found = culprit(30_000, |scan| {
        while scan.eat(0, b'[') {}
        scan.at > 1_000
    });
    assert!(found.len() < 1_100 && found.starts_with(&[b'['; 1_001]));
}

/// A value like those of JSON, whose keys are all the same.
fn value(scan: &mut Scan<'_>, depth: u32) -> bool {
    if depth > 20 || scan.word(0, b"null") || scan.word(1, b"true") {
        true
    } else if scan.eat(2, b'"') {
        while !scan.eat(3, b'"') && scan.at < scan.input.len() {
            scan.at += usize::from(!(scan.eat(4, b'\\') && scan.eat(5, b'u')));
        }
        true
    } else if scan.eat(6, b'[') {
        while value(scan, depth + 1) && scan.eat(7, b',') {}
        scan.eat(8, b']')
    } else if scan.eat(9, b'{') {
        while scan.word(10, b"key") && scan.eat(11, b':') && value(scan, depth + 1) && scan.eat(12, b',') {}
        scan.eat(13, b'}')
    } else {
        false
    }
}

/// The bug needs a null in a well-formed map.
fn document(scan: &mut Scan<'_>) -> bool {
    let is_valid = value(scan, 0);
    let kinds = [13, 11, 0].map(|line| scan.counts[SiteId(line * SITES_PER_LINE).point(true).index()]);
    is_valid && (14..).zip(kinds).all(|(line, count)| scan.equal(line, count.min(1).into(), 1))
}

#[test]
fn a_grammar_is_learnt_from_its_comparisons() {
    let found = String::from_utf8(culprit(40_000, document)).unwrap();
    assert!(found.contains("{key:") && found.contains("null") && found.len() < 20, "{found}");
}
