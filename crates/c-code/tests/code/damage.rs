//! A seeded mutation fuzzer for the parser of IR, and for what lowers and links it.
//!
//! `PATHCOMB_FUZZ_SECONDS` makes it go on for that long, and `PATHCOMB_FUZZ_SEED` names the first input.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use pathcomb_c_code::link;

use crate::*;

const ROUNDS: u64 = 150;
const PATIENCE: Duration = Duration::from_secs(10);
/// The last is only included.
const SOURCES: [(&str, &str); 6] = [
    ("features.c", include_str!("features.c")),
    ("aggregates.c", include_str!("../../../c-machine/tests/machine/language/aggregates.c")),
    ("builtins.c", include_str!("../../../c-machine/tests/machine/language/builtins.c")),
    ("control.c", include_str!("../../../c-machine/tests/machine/language/control.c")),
    ("varargs.c", include_str!("../../../c-machine/tests/machine/language/varargs.c")),
    ("check.h", include_str!("../../../c-machine/tests/machine/language/check.h")),
];
const NUMBERS: [&str; 8] = ["0", "1", "7", "129", "65536", "4294967295", "9223372036854775807", "-1"];
const WORDS: [&str; 14] =
    ["i1", "i999", "ptr", "void", "[", "}", "<", "\"", "é", "0", "-1", "18446744073709551615", "%0", "!1"];

fn damage(text: &str, random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    for _ in 0..random.usize(1..40) {
        let (at, other) = (random.usize(..lines.len()), lines[random.usize(..lines.len())].clone());
        // Damage outside bodies and metadata mostly ends the reading at once.
        if !lines[at][0].is_empty() && !lines[at][0].starts_with('!') && random.u8(..) > 16 {
            continue;
        }
        let position = random.usize(..lines[at].len());
        match random.u8(..5) {
            0 => lines[at] = other,
            1 => lines[at].truncate(position + 1),
            2 => lines[at][position] = random.choice(WORDS).unwrap(),
            3 => lines[at][position] = other[position.min(other.len() - 1)],
            _ => lines[at] = vec![""],
        }
    }
    lines.iter().map(|words| words.join(" ") + "\n").collect()
}

/// Changes bytes, and so also what no split into words would.
fn garble(text: &str, random: &mut fastrand::Rng) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..6) {
        let (at, other) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        let span = |start: usize, length: usize| start..(start + length).min(bytes.len());
        let (range, replacement) = match random.u8(..5) {
            0 => (span(at, random.usize(1..40)), Vec::new()),
            1 => (span(at, 0), bytes[span(other, random.usize(1..200))].to_vec()),
            2 => (span(at, 0), bytes[span(at, random.usize(1..8))].repeat(random.usize(..300))),
            3 => (span(at, 1), vec![random.u8(..)]),
            _ => {
                let digit = span(at, 200).find(|&index| bytes[index].is_ascii_digit()).unwrap_or(at);
                (span(digit, 1), random.choice(NUMBERS).unwrap().into())
            }
        };
        bytes.splice(range, replacement);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn damaged_text_gives_an_error_or_sound_code() {
    let folder = Folder::with(&SOURCES);
    let units = SOURCES.map(|(name, _)| folder.unit(name, &["-include", "check.h"]));
    let translated =
        |unit| CLANGS.iter().map(move |clang| (unit, clang.translate(unit, Checks::default()).unwrap().0));
    let texts: Vec<_> = units[..SOURCES.len() - 1].iter().flat_map(translated).collect();
    let seconds = env::var("PATHCOMB_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let first: u64 = env::var("PATHCOMB_FUZZ_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (end, [mut count, mut sound, mut failures]) = (Instant::now() + Duration::from_secs(seconds), [0; 3]);
    while count < ROUNDS || Instant::now() < end {
        let (seed, started) = (first + count, Instant::now());
        let mut random = fastrand::Rng::with_seed(seed);
        let (unit, text) = &texts[random.usize(..texts.len())];
        let text = if random.bool() { damage(text, &mut random) } else { garble(text, &mut random) };
        let attempt = || {
            let code = link(&[&Module::read(&text, unit, &[]).ok()?]).ok()?;
            assert_well_formed(&code);
            Some(code.digests())
        };
        let result = catch_unwind(AssertUnwindSafe(attempt));
        if result.is_err() || seconds > 0 && started.elapsed() > PATIENCE {
            println!("seed {seed} panics or takes too long");
            failures += 1;
        }
        (count, sound) = (count + 1, sound + u64::from(matches!(result, Ok(Some(_)))));
    }
    println!("{count} inputs, of which {sound} were lowered");
    assert_eq!(failures, 0);
    assert!(sound > count / 4);
}

#[test]
fn deep_and_huge_types_are_refused() {
    let read =
        |lines: &str| Module::read(&format!("target triple = \"x86_64\"\n{lines}"), &Unit::default(), &[]);
    let chain: String = (0..5000).map(|index| format!("%t{index} = type {{ %t{} }}\n", index + 1)).collect();
    assert!(read(&format!("{chain}@g = global %t0 zeroinitializer")).is_err());
    assert!(read(&format!("@g = global {}i8 0", "[1 x ".repeat(5000))).is_err());
    assert!(read("%t = type { %t }\n@g = global %t zeroinitializer").is_err());
    assert!(read("@g = global [9999999999 x [9999999999 x i8]] zeroinitializer").is_err());
    let far = "@g = global { [999999999999 x i8], i8 } { [999999999999 x i8] zeroinitializer, i8 1 }";
    assert_eq!(link(&[&read(far).unwrap()]).unwrap().globals[0].bytes, None);
}

#[test]
fn a_named_result_without_a_value_has_no_register() {
    let body = "%a = bitcast i32 %n to i32\n%b = call {} @f(i32 %a)\nret void";
    let text = format!("target triple = \"x86_64\"\ndefine void @f(i32 %n) {{\n{body}\n}}");
    assert_well_formed(&link(&[&Module::read(&text, &Unit::default(), &[]).unwrap()]).unwrap());
}
