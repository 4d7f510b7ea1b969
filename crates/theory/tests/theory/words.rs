//! Words against the machine's own arithmetic, and the forms that common idioms end in.

use fastrand::Rng;
use pathcomb_term::{Arena, Assignment, BigInt, Const, Domain, Evaluator, Sort, Term, Var};
use pathcomb_theory::word::{Arithmetic, Relation, Sign, Word, fits};

const WIDTHS: [u8; 12] = [1, 3, 8, 8, 16, 24, 32, 32, 64, 64, 127, 128];
const SIGNS: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

fn mask(width: u8) -> u128 {
    u128::MAX >> (128 - width)
}

fn signed(bits: u128, width: u8) -> i128 {
    (bits << (128 - width)).cast_signed() >> (128 - width)
}

fn read(bits: u128, width: u8, sign: Sign) -> BigInt {
    if sign == Sign::Signed { signed(bits, width).into() } else { bits.into() }
}

/// None where the caller of [`Word::apply`] rules the operands out.
fn native(op: Arithmetic, a: u128, b: u128, width: u8) -> Option<u128> {
    let (x, y, amount) = (signed(a, width), signed(b, width), (b < width.into()).then_some(b));
    let bits = match op {
        Arithmetic::Add => a.wrapping_add(b),
        Arithmetic::Sub => a.wrapping_sub(b),
        Arithmetic::Mul => a.wrapping_mul(b),
        Arithmetic::Div(_) | Arithmetic::Rem(_) if b == 0 => return None,
        Arithmetic::Div(Sign::Unsigned) => a / b,
        Arithmetic::Rem(Sign::Unsigned) => a % b,
        Arithmetic::Div(Sign::Signed) => x.wrapping_div(y).cast_unsigned(),
        Arithmetic::Rem(Sign::Signed) => x.wrapping_rem(y).cast_unsigned(),
        Arithmetic::And => a & b,
        Arithmetic::Or => a | b,
        Arithmetic::Xor => a ^ b,
        Arithmetic::Shl => a << amount?,
        Arithmetic::Shr(Sign::Unsigned) => a >> amount?,
        Arithmetic::Shr(Sign::Signed) => (x >> amount?).cast_unsigned(),
    };
    Some(bits & mask(width))
}

/// A word, and its bits in this run.
type Known = (Word, u128);

/// One random straight-line program.
struct Chain {
    arena: Arena,
    rng: Rng,
    values: Assignment,
    words: Vec<Known>,
    /// Conditions, and whether they hold.
    facts: Vec<(Term, bool)>,
}

impl Chain {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn bits(&mut self, width: u8) -> u128 {
        let (any, power) = (self.rng.u128(..), 1u128 << self.rng.u8(..width));
        let (small, top) = (self.rng.u128(..10), 1u128 << (width - 1));
        let run = (power - 1) << self.rng.u8(..width);
        self.pick(&[any, any, small, small, !small, power, power - 1, top, top - 1, run, any % 256])
            & mask(width)
    }

    fn input(&mut self) -> Known {
        use {Domain::*, Sign::*};
        let (domain, width, sign) = self.pick(&[
            (Bit, 1, Unsigned),
            (Byte, 8, Unsigned),
            (Byte, 8, Unsigned),
            (Signed8, 8, Signed),
            (Signed16, 16, Signed),
            (Unsigned16, 16, Unsigned),
            (Signed32, 32, Signed),
            (Unsigned32, 32, Unsigned),
            (Signed64, 64, Signed),
            (Unsigned64, 64, Unsigned),
            (Location, 32, Signed),
            (Location, 128, Unsigned),
        ]);
        let (var, bits) = (Var::new((self.values.len() as u64) << 8, domain), self.bits(width));
        self.values.insert(var, Const::Int(read(bits, width, sign)));
        (Word::exact(self.arena.var(var, Sort::Int), width, sign), bits)
    }

    fn any(&mut self) -> Known {
        let from = if self.rng.bool() { self.words.len().saturating_sub(2) } else { 0 };
        if self.words.is_empty() || self.rng.u8(..6) == 0 {
            self.input()
        } else {
            self.words[self.rng.usize(from..self.words.len())]
        }
    }

    fn of_width(&mut self, width: u8) -> Known {
        if self.rng.u8(..3) == 0 {
            let bits = self.bits(width);
            return (Word::constant(&mut self.arena, bits, width), bits);
        }
        let ((word, bits), sign) = (self.any(), self.pick(&SIGNS));
        if width <= word.width {
            return (word.truncate(&mut self.arena, width), bits & mask(width));
        }
        let bits = if sign == Sign::Signed { signed(bits, word.width).cast_unsigned() } else { bits };
        (word.extend(&mut self.arena, sign, width), bits & mask(width))
    }

    fn compare(&mut self, (a, x): Known) -> (Term, bool) {
        use Relation::*;
        let (width, sign) = (a.width, self.pick(&SIGNS));
        let near = x.wrapping_add(self.pick(&[0, 0, 1, u128::MAX])) & mask(width);
        let (b, y) = if self.rng.bool() {
            (Word::constant(&mut self.arena, near, width), near)
        } else {
            self.of_width(width)
        };
        let relation =
            self.pick(&[Equal, Equal, NotEqual, Less(sign), AtMost(sign), Greater(sign), AtLeast(sign)]);
        let ((a, x), (b, y)) = if self.rng.u8(..4) == 0 { ((b, y), (a, x)) } else { ((a, x), (b, y)) };
        let fact = (
            a.compare(&mut self.arena, relation, b),
            relation.holds(read(x, width, sign).cmp(&read(y, width, sign))),
        );
        self.facts.push(fact);
        fact
    }

    fn step(&mut self) -> Option<Known> {
        use Arithmetic::*;
        let ((a, x), sign) = (self.any(), self.pick(&SIGNS));
        let (width, (b, y)) = (a.width, self.of_width(a.width));
        Some(match self.rng.u8(..16) {
            0..6 => {
                let op = self.pick(&[Add, Sub, Mul, Div(sign), Rem(sign), And, And, Or, Xor]);
                let bits = native(op, x, y, width)?;
                (a.apply(&mut self.arena, op, b), bits)
            }
            6 | 7 => {
                let (op, limit) = (self.pick(&[Shl, Shr(sign)]), mask(width.ilog2().max(1) as u8));
                let limiter = Word::constant(&mut self.arena, limit, width);
                let (b, y) = if y < width.into() {
                    (b, y)
                } else {
                    (b.apply(&mut self.arena, And, limiter), y & limit)
                };
                let bits = native(op, x, y, width)?;
                (a.apply(&mut self.arena, op, b), bits)
            }
            8 | 9 => {
                let width = self.pick(&WIDTHS);
                self.of_width(width)
            }
            10 => {
                let low = self.rng.u8(..width) & self.pick(&[!0, !7]);
                let count = self.rng.u8(1..=width - low).min(self.pick(&[8, 16, 128]));
                (a.slice(&mut self.arena, low, count), x >> low & mask(count))
            }
            11 | 12 => self.join((a, x)),
            13 => {
                let (condition, holds) = self.compare((b, y));
                if self.rng.u8(..4) == 0 {
                    return Some((Word::from_condition(&mut self.arena, condition, width), holds.into()));
                }
                (Word::select(&mut self.arena, condition, a, b), if holds { x } else { y })
            }
            _ => {
                let (op, p, q) = (self.pick(&[Add, Sub, Mul]), read(x, width, sign), read(y, width, sign));
                let whole = if op == Add {
                    p + q
                } else if op == Sub {
                    p - q
                } else {
                    p * q
                };
                let holds = sign.least(width) <= whole && whole <= sign.greatest(width);
                let (word, condition) = a.checked(&mut self.arena, op, b, sign);
                self.facts.push((condition, holds));
                (holds.then_some(word)?, native(op, x, y, width)?)
            }
        })
    }

    /// Mostly slices of the source in their order, with other words between.
    fn join(&mut self, (source, source_bits): Known) -> Known {
        let (mut parts, mut bits, mut width) = (Vec::new(), 0, 0);
        let mut low = self.pick(&[0, 0, 8, 3]);
        for _ in 0..self.rng.u8(1..=8) {
            let count = self.pick(&[8, 8, 8, 8, 16, 5]);
            let (part, part_bits) = if low + count <= source.width && self.rng.u8(..5) > 0 {
                (source.slice(&mut self.arena, low, count), source_bits >> low & mask(count))
            } else {
                self.of_width(count)
            };
            parts.push(part);
            (bits, width, low) = (bits | part_bits << width, width + count, low + count);
        }
        (Word::join(&mut self.arena, &parts), bits)
    }
}

#[test]
fn chains_of_operations_compute_what_the_machine_does() {
    for seed in 0..4_000 {
        let (arena, values, words, facts) = Default::default();
        let mut chain = Chain { arena, rng: Rng::with_seed(seed), values, words, facts };
        let mut readings = Vec::new();
        for _ in 0..12 {
            let Some((word, bits)) = chain.step() else { continue };
            chain.words.push((word, bits));
            chain.compare((word, bits));
            let (narrower, arena) = (chain.pick(&WIDTHS), &mut chain.arena);
            readings.extend(word.exact.map(|sign| (word.term, read(bits, word.width, sign))));
            for sign in SIGNS {
                let (value, number) = (word.value(arena, sign), read(bits, word.width, sign));
                let span = word.value_span(arena, sign);
                let holds = sign.least(narrower) <= number && number <= sign.greatest(narrower);
                chain.facts.push((fits(arena, value, span, sign, narrower), holds));
                readings.push((value, number));
            }
        }
        let (mut evaluator, arena) = (Evaluator::new(&chain.values), &mut chain.arena);
        for (index, (term, number)) in readings.iter().enumerate() {
            assert_eq!(
                evaluator.value(arena, *term),
                Some(Const::Int(number.clone())),
                "seed {seed}, reading {index}"
            );
        }
        for (index, &(condition, holds)) in chain.facts.iter().enumerate() {
            assert_eq!(evaluator.holds(arena, condition), holds, "seed {seed}, fact {index}");
        }
        for term in arena.reachable(&readings.iter().map(|(term, _)| *term).collect::<Vec<_>>()) {
            let (Some(Const::Int(value)), span) = (evaluator.value(arena, term), arena.span(term)) else {
                continue;
            };
            let is_inside = (span.low == i128::MIN || value >= span.low.into())
                && (span.high == i128::MAX || value <= span.high.into())
                && value.trailing_zeros().is_none_or(|zeros| zeros >= span.zeros.into());
            assert!(is_inside, "seed {seed}: {value} is outside {span:?}");
        }
    }
}

fn input(arena: &mut Arena, domain: Domain, width: u8) -> Word {
    let sign = if domain.range().0 < Some(0) { Sign::Signed } else { Sign::Unsigned };
    Word::exact(arena.var(Var::new((arena.size() as u64) << 8, domain), Sort::Int), width, sign)
}

fn with(arena: &mut Arena, word: Word, op: Arithmetic, bits: u128) -> Word {
    let constant = Word::constant(arena, bits, word.width);
    word.apply(arena, op, constant)
}

fn test(arena: &mut Arena, word: Word, relation: Relation, bits: u128) -> Term {
    let constant = Word::constant(arena, bits, word.width);
    word.compare(arena, relation, constant)
}

#[test]
fn the_slices_of_a_word_join_to_that_word() {
    let arena = &mut Arena::new();
    let (small, int, long) = (
        input(arena, Domain::Signed8, 32),
        input(arena, Domain::Signed32, 32),
        input(arena, Domain::Unsigned64, 64),
    );
    let (sum, product) = (with(arena, int, Arithmetic::Add, 7), int.apply(arena, Arithmetic::Mul, small));
    let shifted = with(arena, long, Arithmetic::Shr(Sign::Unsigned), 3);
    for word in [small, int, long, sum, product, shifted] {
        let bytes: Vec<Word> = (0..word.width / 8).map(|index| word.slice(arena, 8 * index, 8)).collect();
        assert_eq!(Word::join(arena, &bytes).term, word.term);
        // A copy byte by byte widens and narrows each.
        let copies: Vec<Word> =
            bytes.iter().map(|byte| byte.extend(arena, Sign::Signed, 32).truncate(arena, 8)).collect();
        assert_eq!(Word::join(arena, &copies).term, word.term);
    }
}

#[test]
fn the_slices_of_a_join_are_its_parts() {
    let arena = &mut Arena::new();
    let mut parts = [(); 8].map(|()| input(arena, Domain::Byte, 8));
    parts[2] = Word::constant(arena, 0x41, 8);
    let whole = Word::join(arena, &parts);
    for (index, part) in (0..).zip(parts) {
        assert_eq!(whole.slice(arena, 8 * index, 8).term, part.term);
    }
    assert_eq!(whole.slice(arena, 32, 16).term, Word::join(arena, &parts[4..6]).term);
}

#[test]
fn tests_of_a_signed_character_end_as_bounds_on_its_byte() {
    let arena = &mut Arena::new();
    let byte = input(arena, Domain::Byte, 8);
    let (c, int) = (byte.term, byte.extend(arena, Sign::Signed, 32));
    let narrowed = int.truncate(arena, 8);
    assert_eq!(test(arena, narrowed, Relation::Equal, 97), arena.is(c, 97));
    assert_eq!(test(arena, int, Relation::Equal, 97), arena.is(c, 97));
    assert_eq!(test(arena, int, Relation::Less(Sign::Signed), 0), arena.at_least(c, 128));
    let top = with(arena, int, Arithmetic::And, 0xC0);
    assert_eq!(test(arena, top, Relation::Equal, 0x80), arena.between(c, 0x80, 0xBF));
    let (low, high) = (arena.at_most(c, b'9'), arena.at_least(c, 128));
    assert_eq!(test(arena, int, Relation::AtMost(Sign::Signed), 57), arena.or(low, high));
    let low = arena.at_most(c, b'0' - 1);
    let outside = arena.or(low, high);
    assert_eq!(test(arena, int, Relation::AtLeast(Sign::Signed), 48), arena.not(outside));
    let wide = byte.extend(arena, Sign::Unsigned, 32);
    let digit = with(arena, wide, Arithmetic::Sub, 48);
    assert_eq!(test(arena, digit, Relation::AtMost(Sign::Unsigned), 9), arena.between(c, 48, 57));
}

#[test]
fn sums_of_lengths_do_not_wrap() {
    let arena = &mut Arena::new();
    let (first, second) = (input(arena, Domain::Count, 64), input(arena, Domain::Count, 64));
    let sum = first.apply(arena, Arithmetic::Add, second);
    let size = with(arena, sum, Arithmetic::Mul, 8);
    assert_eq!(size.value(arena, Sign::Unsigned), size.term);
}

#[test]
fn a_long_hash_can_still_be_evaluated() {
    let arena = &mut Arena::new();
    let start = input(arena, Domain::Unsigned64, 64);
    let (mut word, mut expected) = (start, 3u64);
    for _ in 0..200 {
        let square = word.apply(arena, Arithmetic::Mul, word);
        word = with(arena, square, Arithmetic::Xor, 0x9e37_79b9_7f4a_7c15);
        expected = expected.wrapping_mul(expected) ^ 0x9e37_79b9_7f4a_7c15;
    }
    let values = [(arena.variables(&[start.term])[0].0, Const::int(3))].into_iter().collect();
    let value = word.value(arena, Sign::Unsigned);
    assert_eq!(arena.evaluate(value, &values), Some(Const::int(expected)));
}
