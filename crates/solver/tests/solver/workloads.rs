//! Paths as C and Java programs make them.

use pathcomb_term::{Arena, Domain, Op, Sort, Term, Var, mix};
use pathcomb_theory::word::Arithmetic::{self, Add, And, Div, Mul, Rem, Shl, Shr, Sub, Xor};
use pathcomb_theory::word::Relation::{self, AtLeast, AtMost, Equal, Greater, Less, NotEqual};
use pathcomb_theory::word::Sign::{Signed, Unsigned};
use pathcomb_theory::word::Word;

/// A name, the conditions, and whether the last can hold together with the others, which can. That is not given
/// for those that take too long for a test.
pub type Workload = (&'static str, fn(&mut Arena) -> Vec<Term>, Option<bool>);

pub const ALL: [Workload; 35] = [
    ("wrapping sums", wrapping_sums, Some(true)),
    ("midpoint", midpoint, Some(false)),
    ("checked sum", checked_sum, Some(false)),
    ("overflow 32", |arena| overflow(arena, Domain::Signed32, 32), Some(true)),
    ("overflow 64", |arena| overflow(arena, Domain::Signed64, 64), Some(true)),
    ("guarded product", guarded_product, Some(false)),
    ("wrapped product", wrapped_product, Some(true)),
    ("hash 31", |arena| hash(arena, b"key!", 32, 31, Add), Some(true)),
    ("hash 31 long", |arena| hash(arena, b"a longer key", 32, 31, Add), None),
    ("hash 65599", |arena| hash(arena, b"a key!", 32, 65_599, Add), None),
    ("hash 33 xor", |arena| hash(arena, b"a longer key", 32, 33, Xor), Some(true)),
    ("hash 33 at 64", |arena| hash(arena, b"a key of twenty bytes", 64, 33, Add), None),
    ("random numbers", random_numbers, None),
    ("wrapped square", wrapped_square, Some(true)),
    ("hash fnv 32", |arena| hash(arena, b"key!", 32, 0x0100_0193, Xor), None),
    ("hash fnv 64", |arena| hash(arena, b"key!", 64, 0x0100_0000_01b3, Xor), Some(true)),
    ("xorshift 32", xorshift, Some(true)),
    ("mixer 64", mixer, Some(true)),
    ("congruential", congruential, Some(true)),
    ("crc", crc, Some(true)),
    ("bit tricks", bit_tricks, Some(false)),
    ("remainder and byte", remainder_and_byte, Some(true)),
    ("division", division, Some(true)),
    ("remainder bound", remainder_bound, Some(false)),
    ("digits", digits, Some(true)),
    ("atoi 13", |arena| number(arena, 13, 32), Some(true)),
    ("strtol 25", |arena| number(arena, 25, 64), None),
    ("array index", array_index, Some(true)),
    ("packet", packet, Some(false)),
    ("float product", float_product, Some(true)),
    ("float to int", float_to_int, Some(false)),
    ("int to float", int_to_float, Some(true)),
    ("long: bytes", independent_bytes, Some(true)),
    ("long: parser", |arena| parser(arena, 1_000, false), None),
    ("long: terminated", |arena| parser(arena, 1_000, true), None),
];

fn variable(arena: &mut Arena, domain: Domain, sort: Sort) -> Term {
    arena.var(Var::new(mix(0, arena.size() as u64), domain), sort)
}

fn inputs<const N: usize>(arena: &mut Arena, domain: Domain, width: u8) -> [Word; N] {
    let sign = if domain.range().0 < Some(0) { Signed } else { Unsigned };
    [(); N].map(|()| Word::exact(variable(arena, domain, Sort::Int), width, sign))
}

fn with(arena: &mut Arena, word: Word, op: Arithmetic, constant: i128) -> Word {
    let constant = Word::constant(arena, constant.cast_unsigned(), word.width);
    word.apply(arena, op, constant)
}

fn test(arena: &mut Arena, word: Word, relation: Relation, constant: i128) -> Term {
    let constant = Word::constant(arena, constant.cast_unsigned(), word.width);
    word.compare(arena, relation, constant)
}

fn wrapping_sums(arena: &mut Arena) -> Vec<Term> {
    let [a, b, c] = inputs(arena, Domain::Signed32, 32);
    let (sum, triple) = (a.apply(arena, Add, b), with(arena, c, Mul, 3));
    let (total, difference) = (sum.apply(arena, Add, triple), a.apply(arena, Sub, c));
    let tests = [
        (a, Greater(Signed), 0),
        (b, Greater(Signed), 0),
        (sum, Less(Signed), 0),
        (total, Equal, 12_345),
        (difference, Equal, 777),
    ];
    tests.map(|(word, relation, constant)| test(arena, word, relation, constant)).into()
}

fn midpoint(arena: &mut Arena) -> Vec<Term> {
    let [low, high] = inputs(arena, Domain::Signed32, 32);
    let sum = low.apply(arena, Add, high);
    let middle = with(arena, sum, Shr(Unsigned), 1);
    vec![
        test(arena, low, AtLeast(Signed), 0),
        low.compare(arena, AtMost(Signed), high),
        middle.compare(arena, Greater(Signed), high),
    ]
}

fn checked_sum(arena: &mut Arena) -> Vec<Term> {
    let (mut sum, mut conditions) = (Word::constant(arena, 0, 32), Vec::new());
    for item in inputs::<12>(arena, Domain::Signed32, 32) {
        let (next, fits) = sum.checked(arena, Add, item, Signed);
        conditions.extend([item.compare(arena, Greater(Signed), sum), fits]);
        sum = next;
    }
    conditions.push(test(arena, sum, Less(Signed), 4_000));
    conditions
}

fn overflow(arena: &mut Arena, domain: Domain, width: u8) -> Vec<Term> {
    let [a, b] = inputs(arena, domain, width);
    let (limit, (_, fits)) = (3 << (width / 2 - 2), a.checked(arena, Mul, b, Signed));
    let mut conditions: Vec<Term> = [a, b]
        .iter()
        .flat_map(|&it| [test(arena, it, Greater(Signed), 0), test(arena, it, Less(Signed), limit)])
        .collect();
    conditions.push(arena.not(fits));
    conditions
}

fn guarded_product(arena: &mut Arena) -> Vec<Term> {
    let [count, size] = inputs(arena, Domain::Signed32, 32);
    let most = Word::constant(arena, i32::MAX as u128, 32).apply(arena, Div(Signed), size);
    let (_, fits) = count.checked(arena, Mul, size, Signed);
    let [a, b] = [count, size].map(|word| test(arena, word, Greater(Signed), 0));
    vec![a, b, count.compare(arena, AtMost(Signed), most), arena.not(fits)]
}

fn wrapped_product(arena: &mut Arena) -> Vec<Term> {
    let [count, size] = inputs(arena, Domain::Unsigned64, 64);
    let total = count.apply(arena, Mul, size);
    [(count, Greater(Unsigned), 1_000), (size, Greater(Unsigned), 1_000), (total, Equal, 24)]
        .map(|(word, relation, constant)| test(arena, word, relation, constant))
        .into()
}

/// The hash of some bytes is that of a known key.
fn hash(arena: &mut Arena, key: &[u8], width: u8, factor: i128, op: Arithmetic) -> Vec<Term> {
    let known = key.iter().map(|&byte| Word::constant(arena, byte.into(), width)).collect();
    let unknown: Vec<Word> = key.iter().flat_map(|_| inputs::<1>(arena, Domain::Byte, width)).collect();
    let [first, second] = [unknown, known].map(|bytes| {
        bytes.into_iter().fold(Word::constant(arena, 0x811c_9dc5, width), |hash, byte| {
            let mixed = hash.apply(arena, op, byte);
            with(arena, mixed, Mul, factor)
        })
    });
    let bucket = with(arena, first, Rem(Unsigned), 101);
    let known_bucket = with(arena, second, Rem(Unsigned), 101);
    vec![bucket.compare(arena, Equal, known_bucket), first.compare(arena, Equal, second)]
}

fn fold_in(arena: &mut Arena, word: Word, op: Arithmetic, amount: i128) -> Word {
    let shifted = with(arena, word, op, amount);
    word.apply(arena, Xor, shifted)
}

fn xorshift(arena: &mut Arena) -> Vec<Term> {
    let [seed] = inputs(arena, Domain::Unsigned32, 32);
    let steps = [(Shl, 13), (Shr(Unsigned), 17), (Shl, 5)];
    let next = steps.into_iter().fold(seed, |word, (op, amount)| fold_in(arena, word, op, amount));
    vec![test(arena, next, Equal, 0xdead_beef)]
}

fn mixer(arena: &mut Arena) -> Vec<Term> {
    let [mut word] = inputs(arena, Domain::Signed64, 64);
    for factor in [0xff51_afd7_ed55_8ccd, 0xc4ce_b9fe_1a85_ec53] {
        word = fold_in(arena, word, Shr(Unsigned), 33);
        word = with(arena, word, Mul, factor);
    }
    vec![test(arena, word, Equal, 0x1234_5678_9abc_def0)]
}

fn congruential(arena: &mut Arena) -> Vec<Term> {
    let [seed] = inputs(arena, Domain::Signed32, 32);
    let scaled = with(arena, seed, Mul, 1_103_515_245);
    let next = with(arena, scaled, Add, 12_345);
    vec![test(arena, next, Less(Signed), -5), test(arena, next, Equal, -559_038_737)]
}

fn random_numbers(arena: &mut Arena) -> Vec<Term> {
    let [mut state] = inputs(arena, Domain::Signed64, 64);
    let draw = |wanted| {
        let scaled = with(arena, state, Mul, 0x5_deec_e66d);
        state = with(arena, scaled, Add, 11);
        let high = with(arena, state, Shr(Unsigned), 40);
        let drawn = with(arena, high, And, 0xff);
        test(arena, drawn, Equal, wanted)
    };
    [7, 200, 31].map(draw).into()
}

fn wrapped_square(arena: &mut Arena) -> Vec<Term> {
    let [root] = inputs(arena, Domain::Signed32, 32);
    let square = root.apply(arena, Mul, root);
    vec![test(arena, square, Less(Signed), 0), test(arena, square, Equal, -7)]
}

fn crc(arena: &mut Arena) -> Vec<Term> {
    let mut crc = Word::constant(arena, u128::MAX, 32);
    for byte in inputs::<4>(arena, Domain::Byte, 32) {
        crc = crc.apply(arena, Xor, byte);
        for _ in 0..8 {
            let (low, shifted) = (with(arena, crc, And, 1), with(arena, crc, Shr(Unsigned), 1));
            let (is_odd, reduced) = (low.is_nonzero(arena), with(arena, shifted, Xor, 0xedb8_8320));
            crc = Word::select(arena, is_odd, reduced, shifted);
        }
    }
    vec![test(arena, crc, Equal, 0x1234_5678)]
}

fn bit_tricks(arena: &mut Arena) -> Vec<Term> {
    let [word] = inputs(arena, Domain::Unsigned32, 32);
    let (below, third) = (with(arena, word, Sub, 1), with(arena, word, Rem(Unsigned), 3));
    let common = word.apply(arena, And, below);
    [(word, Greater(Unsigned), 1_000), (common, Equal, 0), (third, Equal, 0)]
        .map(|(word, relation, constant)| test(arena, word, relation, constant))
        .into()
}

fn remainder_and_byte(arena: &mut Arena) -> Vec<Term> {
    let [number] = inputs(arena, Domain::Signed64, 64);
    let (rest, high) = (with(arena, number, Rem(Signed), 1_009), with(arena, number, Shr(Unsigned), 40));
    let byte = high.truncate(arena, 8).extend(arena, Signed, 32);
    vec![test(arena, rest, Equal, -5), test(arena, byte, Equal, -77)]
}

fn division(arena: &mut Arena) -> Vec<Term> {
    let [a, b] = inputs(arena, Domain::Signed32, 32);
    let (quotient, rest) = (a.apply(arena, Div(Signed), b), a.apply(arena, Rem(Signed), b));
    [(b, NotEqual, 0), (quotient, Equal, -1_234), (rest, Equal, 567)]
        .map(|(word, relation, constant)| test(arena, word, relation, constant))
        .into()
}

fn remainder_bound(arena: &mut Arena) -> Vec<Term> {
    let [key, size] = inputs(arena, Domain::Unsigned64, 64);
    let bucket = key.apply(arena, Rem(Unsigned), size);
    vec![test(arena, size, NotEqual, 0), bucket.compare(arena, AtLeast(Unsigned), size)]
}

fn digits(arena: &mut Arena) -> Vec<Term> {
    let [mut rest] = inputs(arena, Domain::Signed32, 32);
    let (mut sum, mut conditions) = (Word::constant(arena, 0, 32), Vec::new());
    for _ in 0..7 {
        conditions.push(test(arena, rest, NotEqual, 0));
        let digit = with(arena, rest, Rem(Signed), 10);
        (sum, rest) = (sum.apply(arena, Add, digit), with(arena, rest, Div(Signed), 10));
    }
    conditions.push(test(arena, sum, Equal, 58));
    conditions
}

/// A sign and digits up to the first other byte, clamped to 64 bits and cut to the width.
fn number(arena: &mut Arena, length: usize, width: u8) -> Vec<Term> {
    let bytes: Vec<Term> = (0..length).map(|_| variable(arena, Domain::Byte, Sort::Int)).collect();
    let (is_negative, ten) = (arena.is(bytes[0], b'-'), arena.int(10));
    let (mut size, mut goes_on) = (arena.int(0), Term::TRUE);
    for (index, &byte) in bytes.iter().enumerate() {
        let is_digit = arena.between(byte, b'0', b'9');
        let (counts, digit, scaled) =
            (arena.and(goes_on, is_digit), arena.offset(byte, -48), arena.mul(size, ten));
        let longer = arena.add(scaled, digit);
        size = arena.ite(counts, longer, size);
        goes_on = if index == 0 { arena.or(counts, is_negative) } else { counts };
    }
    let (opposite, least, most) = (arena.neg(size), arena.int(i64::MIN), arena.int(i64::MAX));
    let (is_huge, limit) = (arena.lt(most, size), arena.ite(is_negative, least, most));
    let value = arena.ite(is_negative, opposite, size);
    let value = Word::exact(arena.ite(is_huge, limit, value), 64, Signed).truncate(arena, width);
    let top = (1 << (width - 1)) - 1;
    [
        (AtLeast(Signed), 0),
        (AtLeast(Signed), 10),
        (Greater(Signed), 70_000),
        (Greater(Signed), top / 2),
        (Equal, top - 1),
    ]
    .map(|(relation, constant)| test(arena, value, relation, constant))
    .into()
}

fn select(arena: &mut Arena, items: &[Word], index: Word) -> Word {
    (0..).zip(items).fold(items[0], |rest, (at, &item)| {
        let is_here = test(arena, index, Equal, at);
        Word::select(arena, is_here, item, rest)
    })
}

fn array_index(arena: &mut Arena) -> Vec<Term> {
    let (items, [index]) = (inputs::<64>(arena, Domain::Signed32, 32), inputs(arena, Domain::Signed32, 32));
    let next = select(arena, &items, index);
    let last = select(arena, &items, next);
    vec![
        test(arena, index, Less(Unsigned), 64),
        test(arena, next, Less(Unsigned), 64),
        next.compare(arena, Greater(Signed), index),
        test(arena, last, Equal, 4_242),
        test(arena, index, Greater(Signed), 40),
    ]
}

fn packet(arena: &mut Arena) -> Vec<Term> {
    let bytes = inputs::<8>(arena, Domain::Byte, 8);
    let (magic, size) = (Word::join(arena, &bytes[..4]), Word::join(arena, &bytes[4..]));
    let (end, odd) = (with(arena, size, Add, 8), with(arena, size, And, 3));
    [
        (magic, Equal, 0x474e_5089),
        (end, AtMost(Unsigned), 64),
        (size, Greater(Unsigned), 64),
        (odd, Equal, 0),
        (size, Less(Signed), -8),
    ]
    .map(|(word, relation, constant)| test(arena, word, relation, constant))
    .into()
}

fn float_product(arena: &mut Arena) -> Vec<Term> {
    let [number] = inputs(arena, Domain::Signed32, 32);
    let (value, three) = (arena.convert(number.term, Sort::Float64), arena.float64(3.0));
    let (product, low, high) = (arena.mul(value, three), arena.float64(41.25), arena.float64(43.0));
    vec![arena.gt(product, low), arena.lt(product, high)]
}

fn float_to_int(arena: &mut Arena) -> Vec<Term> {
    let (float, [limit]) = (variable(arena, Domain::Any, Sort::Float64), inputs(arena, Domain::Signed32, 32));
    let (whole, zero, bound) =
        (arena.convert(float, Sort::Int), arena.float64(0.0), arena.convert(limit.term, Sort::Float64));
    vec![
        arena.ge(float, zero),
        arena.lt(float, bound),
        arena.at_least(whole, 77),
        arena.ge(whole, limit.term),
    ]
}

fn int_to_float(arena: &mut Arena) -> Vec<Term> {
    let [a, b] = inputs(arena, Domain::Signed32, 32);
    let floats = [a, b].map(|word| arena.convert(word.term, Sort::Float32));
    vec![a.compare(arena, NotEqual, b), arena.apply(Op::FloatEq, &floats)]
}

fn independent_bytes(arena: &mut Arena) -> Vec<Term> {
    let condition = |index: i128| {
        let [byte] = inputs(arena, Domain::Byte, 8);
        let wide = byte.extend(arena, Signed, 32);
        let (mixed, low) = (with(arena, wide, Xor, 0x55), with(arena, wide, And, 0x1f));
        test(arena, if index % 2 == 0 { mixed } else { low }, Equal, index % 30 + 1)
    };
    (0..1_000).map(condition).collect()
}

/// Five tests of each character. Past a terminated text's end they read as zero.
pub fn parser(arena: &mut Arena, count: usize, is_terminated: bool) -> Vec<Term> {
    let (length, zero) = (variable(arena, Domain::Count, Sort::Int), Word::constant(arena, 0, 8));
    let (mut conditions, mut wide) = (Vec::new(), zero);
    for index in 0..count {
        let ([mut byte], is_inside) = (inputs(arena, Domain::Letter, 8), arena.at_least(length, index + 1));
        if is_terminated {
            byte = Word::select(arena, is_inside, byte, zero);
        }
        wide = byte.extend(arena, Signed, 32);
        conditions.push(if is_terminated { test(arena, wide, NotEqual, 0) } else { is_inside });
        let tests = [(NotEqual, 34), (Greater(Signed), 32), (AtLeast(Signed), 48), (AtMost(Signed), 57)];
        conditions.extend(tests.map(|(relation, constant)| test(arena, wide, relation, constant)));
    }
    conditions.push(test(arena, wide, Equal, 92));
    conditions
}
