//! The `printf` and `scanf` families on strings, `getopt`, and the checks of `stdio.h`.

use fastrand::Rng;

use crate::kit::{Input, compare, expect_findings};

fn texts(list: &str) -> impl Iterator<Item = Vec<u8>> + Clone {
    list.split('|').map(Vec::from)
}

#[test]
fn printing() {
    let numbers =
        [0, 1, -1, 7, 9, 10, -99, 255, 256, -1_000, 32_768, i32::MIN.into(), 1 << 32, i64::MIN, i64::MAX];
    let (firsts, seconds) = (["", "a", "abc", "a longer text here"], ["xy", "", "%%", "é", "z"]);
    let floats = [0.0, -1.5, 1e-7, 123_456.789, f64::INFINITY];
    let input = |index: usize| Input {
        texts: [firsts[index % firsts.len()].into(), seconds[index % seconds.len()].into()],
        integers: [numbers[index], numbers[(4 * index + 3) % numbers.len()]],
        floats: [floats[index % floats.len()], index as f64 / 8.0],
        ..Input::default()
    };
    compare("formats.c", &Vec::from_iter((0..numbers.len()).map(input)));
}

#[test]
fn scanning() {
    const EDGES: &str = "| |1|12 -3|+7 ,8|1,2%3|-|- 1|0x1F 0x|0xg|017 78|1]-x|2147483648|-99999999999999999999|1.5x|.|-.5e|1e+x|\
        1e2,|0x.8p1|inf|infx|-INFINITY|in |nan|nx|a\tbcd e";
    let mut random = Rng::with_seed(5);
    let mut text = |_| Vec::from_iter((0..random.usize(..7)).map(|_| b" ,-+0119f.%"[random.usize(..11)]));
    let all = texts(EDGES).chain((0..10).map(&mut text));
    compare("scans.c", &Vec::from_iter(all.map(|a| Input { texts: [a, Vec::new()], ..Input::default() })));
}

#[test]
fn options_addresses_and_dates() {
    const FIRSTS: &str = "|-|--|-ab|-b|-bz|-cz|-c|-z|-:|--all|--al|--a|--as|--as=1|--ask|--all=1|--z|-all|-as|1.2.3.4|1.2|\
        010.0x10.1 x|256.1.1.1|1.2.3.|::1|1:0:0:2::3";
    let seconds = texts("word|-b|--|--ask|-").cycle();
    let input = |((a, b), x): (_, i64)| Input {
        texts: [a, b],
        integers: [0x0102_0304_i64 * x, 0],
        ..Input::default()
    };
    compare("options.c", &Vec::from_iter(texts(FIRSTS).zip(seconds).zip(0_i64..).map(input)));
}

#[test]
fn misuse() {
    let (texts, bytes) = (["abc".into(), Vec::new()], "abcd".into());
    expect_findings("stdio_misuse.c", &Input { texts, bytes, integers: [4, 0], ..Input::default() });
}
