//! What stands between braces.

use pathcomb_model::{BranchKind, FindingKind, Seen, SeenItems};
use pathcomb_rules::{Division, Monitors, Verdict};
use pathcomb_term::{Arena, Assignment, Const, Domain, Sort, Var};

use crate::{event, first_violation, rules};

fn holds(condition: &str, division: Division) -> bool {
    let rules = rules("return", &format!("ltl = '''G (f -> {{{condition}}})'''"));
    let items = SeenItems {
        ty: "list".to_owned(),
        is_ordered: true,
        length: 3,
        length_term: None,
        items: Vec::new(),
    };
    let values = [
        ("n", Seen::int(-7)),
        ("result", Seen::Float(2.5f64.to_bits(), None)),
        ("name", Seen::text("é\n")),
        ("self.items", Seen::Items(items)),
        ("self.items[-1]", Seen::int(65)),
        ("self.size", Seen::int(3)),
        ("old self.size", Seen::int(2)),
        ("self.next", Seen::Null),
    ];
    first_violation(&rules, [event(&rules, "f", &values)], division).is_none()
}

#[test]
fn conditions_mean_what_they_say() {
    let truths = [
        "self.size == old(self.size) + 1",
        "old(self.size * 2) == 4",
        "len(self.items) == this->size",
        "-8 < n <= -7 and not n > 0",
        "1 + 2 * 3 == 7 && 1_000 == 0x3e8 && 1e3 == 1000",
        "n & 1 == 1 && (n >> 1) == -4 && (1 | 6 ^ 2) == 5",
        "abs(n) == 7 && min(n, result) == n && max(n, result) == 2.5",
        "name == \"é\\n\" && name != \"é\" && len(name) == 2",
        "n in [1, -7] && n not in (2, 3)",
        "self.next is None && self.items is not None && self.next != 0",
        "self.items && name && !self.next",
    ];
    for condition in truths {
        assert!(holds(condition, Division::Exact), "{condition}");
        assert!(!holds(&format!("!({condition})"), Division::Exact), "{condition}");
    }
    for condition in ["self.next >= 0", "self.next < 0", "name > 1", "-8 < n < -7", "self.items[-1] == 'A'"] {
        assert!(!holds(condition, Division::Exact), "{condition}");
    }
}

#[test]
fn division_is_the_languages_own() {
    assert!(holds("n / 2 == -3.5 && n // 2 == -4 && n % 2 == 1", Division::Exact));
    assert!(holds("n / 2 == -3 && n % 2 == -1 && 7 / -2 == -3 && -1 / 2 == 0", Division::Truncated));
    assert!(holds("self.items[-1] == 'A'", Division::Truncated));
}

#[test]
fn a_condition_on_an_input_becomes_a_check() {
    let rules = rules("return", "ltl = \"G (f -> {result * 3 != 21})\"");
    let (mut arena, name) = (Arena::new(), Var::new(1 << 20, Domain::Any));
    let result = Seen::Int(0.into(), Some(arena.var(name, Sort::Int)));
    let taken =
        Monitors::new(Division::Exact).take(&rules, &event(&rules, "f", &[("result", result)]), &mut arena);
    let [check] = taken.branches[..] else { panic!("{taken:?}") };
    assert_eq!((check.kind, check.taken), (BranchKind::Check(FindingKind::Rule), true));
    let at = |value| arena.evaluate(check.condition, &Assignment::from_iter([(name, Const::int(value))]));
    assert_eq!([at(6), at(7)], [Some(Const::Bool(true)), Some(Const::Bool(false))]);
}

#[test]
fn a_missing_value_is_no_violation_and_is_told() {
    let rules = rules("return", "ltl = \"G {self.size > 0}\"");
    let taken = Monitors::new(Division::Exact).take(&rules, &event(&rules, "any", &[]), &mut Arena::new());
    assert_eq!(taken.verdict, Verdict::Holds);
    assert!(taken.loss.unwrap().operation.contains("self.size"));
}
