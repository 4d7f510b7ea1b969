//! The models of strings, characters, numerals, regular expressions and readers against the JDK.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::support::{Options, Subject};

const WIDE: &[&str] = &["k", "\u{212a}", "ſ", "٣", "７", "Ｂ", "\u{2003}", "\u{2007}", "😀"];
const NUMBERS: &[&str] = &["0", "1", "7", "12", "128", "-", "+", ".", "2147483648", "x"];
const LINES: &[&str] = &["a", "b", "A", "1", "-", " ", "\n", "\r", "\r\n", "a-1"];

#[test]
fn text_models_agree_with_the_jdk() {
    let mut subject = Subject::compile("Texts", include_str!("fixtures/Texts.java"));
    let small = Options { extremes: 0.0, runs: 32, ..Options::default() };
    let groups = [
        Options { prefix: "word", pieces: &["a", "b", "ab", "A", "B", " ", "-", "é"], ..small },
        Options { prefix: "latin", runs: 1, ..small },
        Options { prefix: "wide", pieces: WIDE, max_length: 2, ..small },
        Options { prefix: "number", pieces: NUMBERS, max_length: 2, extremes: 0.4, ..small },
        Options { prefix: "line", pieces: LINES, ..small },
    ];
    // The groups share a JVM, and each reports its own faults.
    let fails =
        |options: &&Options| catch_unwind(AssertUnwindSafe(|| subject.agrees_everywhere(options))).is_err();
    let failed: Vec<&str> = groups.iter().filter(fails).map(|options| options.prefix).collect();
    assert!(failed.is_empty(), "{failed:?}");
}
