//! Programs on which pruning must pay, and ones that would lose a bug to a condition that left something out.

use pathcomb_explore::{Job, Options, Pruning, Strategy};
use pathcomb_model::{Call, CallId, Case, Executor, FindingKind, NoObserver, Outcome, Stop, Watch};

use crate::{Subject, generate, solver, symbolic};

/// Each function is searched on its own. A line that ends in `// kind` must be its one finding.
fn expect(source: &str, names: &[&str], options: &Options, most_runs: u64) {
    let source = format!("{}{source}", generate::HEADER);
    let (mut subject, mut solver) = (Subject::new(&source, false), solver());
    for name in names {
        let start = source[..source.find(&format!(" {name}(")).unwrap()].lines().count();
        let body = source.lines().zip(1..).skip(start - 1).take_while(|(line, _)| *line != "}");
        let marked: Vec<(u32, String)> =
            body.filter_map(|(line, number)| Some((number, line.split_once("// ")?.1.to_owned()))).collect();
        let (result, seen) = subject.search(&mut solver, name, options.clone());
        let found: Vec<(u32, String)> =
            seen.findings.iter().map(|(line, kind): &(u32, FindingKind)| (*line, kind.to_string())).collect();
        assert_eq!((result.stop, found), (Stop::Exhausted, marked), "{name}: {:?}", result.reasons);
        assert!(result.statistics.paths <= most_runs, "{name} took {} paths", result.statistics.paths);
    }
}

const CHAINS: &str = r#"
#define READ unsigned char in[30]; if (fread(in, 1, 30, stdin) != 30) return 0;
#define TWICE(step, i) step(i) step(i + 1)
#define TEN(step, i) TWICE(step, i) TWICE(step, i + 2) TWICE(step, i + 4) TWICE(step, i + 6) TWICE(step, i + 8)
#define DIAMOND(i) if (in[i] < 60 + i) slot += 2; else slot += 1;
int straight(void) {
    READ char table[61] = {0}; int slot = 0;
    TEN(DIAMOND, 0) TEN(DIAMOND, 10) TEN(DIAMOND, 20)
    table[slot] = 1;
    return table[0];
}
int one_path_fails(void) {
    READ char table[60] = {0}; int slot = 0;
    TEN(DIAMOND, 0) TEN(DIAMOND, 10) TEN(DIAMOND, 20)
    table[slot] = 1; // out-of-bounds
    return table[0];
}
int many_paths_fail(void) {
    READ char table[45] = {0}; int slot = 0;
    TEN(DIAMOND, 0) TEN(DIAMOND, 10) TEN(DIAMOND, 20)
    return table[slot]; // out-of-bounds
}
int in_a_loop(void) {
    READ int table[61] = {0}; unsigned slot = 0;
    for (int i = 0; i < 30; i++) { DIAMOND(i) }
    return table[slot];
}
static void advance(size_t *slot, unsigned char byte) {
    if (byte > 9) *slot += 2; else ++*slot;
}
int through_calls(void) {
    READ size_t *slot = calloc(1, sizeof *slot); static char table[61];
    for (int i = 0; i < 30; i++) advance(slot, in[i]);
    table[*slot] = 1;
    free(slot);
    return 0;
}
int values_that_are_only_printed(void) {
    READ unsigned flags = 0, hash = 7; double mean = 0;
    for (int i = 0; i < 30; i++) if (in[i] & 4) flags |= 1u << i, hash = hash * 31 + i, mean += 0.5;
    printf("%u %u %f", flags, hash, mean);
    return 0;
}
int sums_of_inputs(void) {
    READ int sum = 0;
    for (int i = 0; i < 30; i++) if (in[i] > 100) sum += in[i];
    assert(sum <= 30 * 255);
    return sum;
}
int a_moving_pointer(void) {
    READ char out[31], *end = out;
    for (int i = 0; i < 30; i++) if (in[i] != ' ') end++;
    *end = 0;
    return 0;
}
"#;

#[test]
fn a_chain_of_ifs_costs_a_few_paths_for_each() {
    let names = [
        "straight",
        "one_path_fails",
        "many_paths_fail",
        "in_a_loop",
        "through_calls",
        "values_that_are_only_printed",
        "sums_of_inputs",
        "a_moving_pointer",
    ];
    expect(CHAINS, &names, &Options { runs: Some(100_000), ..Options::new(Job::Check) }, 350);
    expect(
        CHAINS,
        &names[..1],
        &Options { strategy: Strategy::DepthFirst, ..symbolic(Pruning::Error, 100) },
        32,
    );
}

#[test]
fn equal_states_merge_at_the_level_of_context() {
    expect(CHAINS, &["straight", "one_path_fails"], &symbolic(Pruning::Context, 5_000), 1_500);
}

/// In each, the two sides of the first `if` differ in one kind of state, and only one side leads to the bug.
const TRAPS: &str = r"
#define EITHER(a, b) if ((c > 9) == FLIP) { a; } else { b; } if (d) puts(0 + (char[]){0});
int concrete(unsigned char c, unsigned char d) {
    int divisor; EITHER(divisor = 1, divisor = 0)
    return 9 / divisor; // division-by-zero
}
int contents(unsigned char c, unsigned char d) {
    int *cell = calloc(2, 4); EITHER(cell[1] = 1, cell[0] = 1)
    int value = cell[1]; free(cell);
    return 9 / value; // division-by-zero
}
int target(unsigned char c, unsigned char d) {
    char wide[8], narrow[2], *p; EITHER(p = wide, p = narrow)
    p[4] = 1; // out-of-bounds
    return 0;
}
int alias(unsigned char c, unsigned char d) {
    int x = 1, y = 1, *p; EITHER(p = &y, p = &x)
    *p = 0;
    return 9 / x; // division-by-zero
}
int size(unsigned char c, unsigned char d) {
    int n; EITHER(n = 8, n = 2)
    char *p = malloc(n); n = 0; EITHER(, )
    p[4] = 1; // out-of-bounds
    free(p); return 0;
}
int life(unsigned char c, unsigned char d) {
    char *p = malloc(1); EITHER(, free(p))
    free(p); // double-free
    return 0;
}
int lost(unsigned char c, unsigned char d) {
    char *p = malloc(1); // leak
    EITHER(free(p), )
    return 0;
}
int assigned(unsigned char c, unsigned char d) {
    int row[2]; EITHER(row[1] = 0, row[0] = 0)
    return row[1] + 1; // uninitialized
}
int position(unsigned char c, unsigned char d) {
    int first = getchar(); if (first != 'a') return 0;
    EITHER(ungetc(first, stdin), )
    assert(getchar() == 'a'); // assertion
    return 0;
}
static int joined(unsigned char d) { if (d) puts((char[]){0}); return 0; }
int caller(unsigned char c, unsigned char d) {
    if ((c > 9) == FLIP) return joined(d);
    return 9 / joined(d); // division-by-zero
}
int related(unsigned char c, unsigned char d) {
    EITHER(, )
    assert((c > 9) == FLIP || d != 7); // assertion
    return 0;
}
int store_that_misses(unsigned char c, unsigned char d) {
    int row[4] = {1, 1, 1, 1}, at; EITHER(at = 1, at = 2)
    row[at] = 0; EITHER(, )
    return 9 / row[2]; // division-by-zero
}
int wraps(unsigned char c, unsigned char d) {
    unsigned char count; EITHER(count = 100, count = 255)
    count++;
    return 9 / count; // division-by-zero
}
";

#[test]
fn a_condition_covers_every_kind_of_state() {
    let names: Vec<&str> =
        TRAPS.lines().filter_map(|line| Some(line.strip_prefix("int ")?.split_once('(')?.0)).collect();
    for (flip, level) in
        [(0, Pruning::Error), (1, Pruning::Error), (0, Pruning::Context), (1, Pruning::Context)]
    {
        let options = Options { strategy: Strategy::DepthFirst, ..symbolic(level, 100) };
        expect(&format!("#define FLIP {flip}\n{TRAPS}"), &names, &options, 100);
    }
}

#[test]
fn a_loop_that_repeats_its_state_is_a_hang() {
    let source = r"
int stuck(unsigned char c) {
    unsigned at = 0;
    while (at != 7) { // hang
        for (int i = 0; i < 3; i++) {}
        if (c == 200) at++;
        at = (at + 1) % 8;
    }
    return 0;
}
int long_but_finite(unsigned char c) {
    unsigned total = 0;
    for (int i = 0; i < 150000; i++) total += 3;
    return c > 5 ? total : 0;
}
";
    expect(source, &["stuck", "long_but_finite"], &symbolic(Pruning::Error, 100), 10);
}

#[test]
fn a_call_that_repeats_the_one_before_it_is_no_hang() {
    let source = "int count(void) { int n = 0; while (n < 40) n++; return n; }";
    let mut subject = Subject::new(source, false);
    let callee = subject.program.targets[0].callable;
    let calls = (0..40).map(|id| Call { id: CallId(id), callee, arguments: Vec::new() }).collect();
    let watch = Watch { budget: 1 << 20, ..Watch::default() };
    let trace = subject.execute(&Case { calls }, &watch, &mut NoObserver).unwrap();
    assert_eq!(trace.outcome, Outcome::Returned);
    assert!(trace.cost > 4_000, "the run was too short to be suspected");
}

#[test]
fn a_subtree_that_met_something_unsupported_is_not_learnt_from() {
    let source = r"
int unknown(int);
int partly(unsigned char c, unsigned char d) {
    int x = 1;
    if (c > 9) x = 0;
    if (d) return x ? unknown(x) : 9 / x;
    return 0;
}
";
    let (result, seen) =
        Subject::new(source, false).search(&mut solver(), "partly", symbolic(Pruning::Error, 100));
    assert_eq!(
        (result.stop, Vec::from_iter(seen.findings)),
        (Stop::Bounded, vec![(6, FindingKind::DivisionByZero)])
    );
}

#[test]
fn a_run_that_resumes_from_a_snapshot_does_what_one_from_the_start_does() {
    let source = r"
static unsigned table[256];
int sift(const char *text, int key) {
    int kept[2] = {key, text[0] + 1};
    char *copy = malloc(strlen(text) + 1);
    strcpy(copy, text);
    for (int i = 0; i < 8000; i++) table[i & 255] += i;
    if (key > 5) kept[0] -= 3;
    int found = 0;
    if (copy[0] == 'x' && copy[1] == 'y' && kept[0] + kept[1] % 2 == table[3] % 1000) found = 1;
    free(copy);
    return found + 100 / (kept[1] - 'q'); // division-by-zero
}
";
    let mut subject = Subject::new(&format!("{}{source}", generate::HEADER), false);
    subject.twin = Some(Subject::new(&format!("{}{source}", generate::HEADER), false).into());
    let (result, seen) =
        subject.search(&mut solver(), "sift", Options { runs: Some(40), ..Options::new(Job::Cover) });
    assert!(seen.findings.iter().any(|(_, kind)| *kind == FindingKind::DivisionByZero), "{seen:?}");
    assert_eq!(result.divergences, 0);
    assert!(
        subject.front_end.runner.resumed_runs() > result.runs / 2,
        "{}",
        subject.front_end.runner.resumed_runs()
    );
}

#[test]
fn a_single_long_path_is_run_to_its_end() {
    let source = r"
int late(void) {
    unsigned sum = 1;
    for (unsigned turn = 0; turn < 1200000; turn++) sum += turn * 2;
    return 1 / (int)(1 - sum % 2); // division-by-zero
}
";
    expect(source, &["late"], &symbolic(Pruning::None, 10), 1);
}
