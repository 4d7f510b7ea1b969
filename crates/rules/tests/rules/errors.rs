//! Bad rule files.

use std::time::{Duration, Instant};

use fastrand::Rng;
use pathcomb_model::{RuleSubject, SubjectMethod};
use pathcomb_rules::Rules;

use crate::{rules, text};

fn error(text: &str) -> String {
    Rules::parse("r.toml", text).unwrap_err().to_string()
}

#[test]
fn an_error_has_its_line_column_and_cause() {
    let cases = [
        ("regex = \"(a ; b\"", "5:16: expected `)`, but found the end"),
        ("regex = \"é ; ; b\"", "5:14: expected the name of a method, `{` or `(`, but found `;`"),
        ("regex = \"a\\t\\u0020b\"", "5:19: expected `;`, `|` or the end, but found `b`"),
        ("regex = \"!(a ; b)\"", "5:10: `!` applies to single events"),
        ("regex = \"a && b\"", "5:9: no sequence of calls matches"),
        ("ltl = \"\"\"\r\nG (a ->\r\n  {x = 1})\"\"\"", "7:6: `=` has no meaning here; did you mean `==`?"),
        ("ltl = 'G {result > 0}'", "5:11: there is no `result` before the call"),
        ("ltl = 'G {lenn(x) > 0}'", "5:11: there is no function `lenn`; did you mean `len`?"),
        ("ltl = 'G {self.size() > 0}'", "5:20: a condition cannot call a method"),
        ("regexp = 'a'", "5:1: unknown key `regexp`; did you mean `regex`?"),
        ("regex = 'a'\nltl = 'a'", "6:1: a rule has `regex` or `ltl`, not both"),
        ("regex = 3", "5:9: `regex` must be a string, not an integer"),
        ("regex = 'a", "5:11: "),
        ("", "1:1: this rule needs a `regex`"),
        ("states.idle = { go = 'idel' }", "5:22: there is no state `idel`; did you mean `idle`?"),
        (
            "regex = 'open'\nhandle = { opne = 'result' }",
            "6:12: the rule does not name `opne`; did you mean `open`?",
        ),
    ];
    for (body, expected) in cases {
        let found = error(&text("call", body));
        assert!(found.starts_with(&format!("r.toml:{expected}")), "{body}: {found}");
    }
    assert!(error(&text("exit", "regex = 'a'")).starts_with("r.toml:4:6: write `on = \"call\"`"));
    assert!(error("# nothing\n").contains("there is no rule"));
    assert!(
        error(&text("call", "regex = 'a'").repeat(2)).starts_with("r.toml:6:1: another rule is named `r`")
    );
}

#[test]
fn a_byte_order_mark_and_carriage_returns_change_nothing() {
    let plain = text("call", "regex = '''\n(a ;\n\tb)*'''");
    let saved = Rules::parse("r.toml", &format!("\u{feff}{}", plain.replace('\n', "\r\n"))).unwrap();
    assert_eq!(saved.all()[0].text, "(a ; b)*");
    assert_eq!(saved.all()[0].watched, Rules::parse("r.toml", &plain).unwrap().all()[0].watched);
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    let method = |name: &str, parameters: &[&str]| SubjectMethod {
        name: name.to_owned(),
        parameters: Some(parameters.iter().map(|name| name.to_string()).collect()),
    };
    let subject = RuleSubject {
        methods: vec![method("withdraw", &["amount"]), method("close", &[])],
        fields: Some(vec!["balance".to_owned()]),
        ..RuleSubject::default()
    };
    let check = |formula: &str| {
        rules("return", &format!("ltl = '{formula}'")).check(&subject).map_err(|it| it.to_string())
    };
    assert_eq!(check("G ({amount > 0} && withdraw || close)"), Ok(()));
    for (formula, expected) in [
        ("G !widthraw", "5:11: `S` has no method `widthraw`; did you mean `withdraw`?"),
        ("G (withdraw -> {amont > 0})", "5:24: `withdraw` has no parameter `amont`; did you mean `amount`?"),
        (
            "G (withdraw -> {balance > 0})",
            "5:24: `withdraw` has no parameter `balance`; did you mean `self.balance`?",
        ),
        ("G {self.balanse > 0}", "5:11: `S` has no field `balanse`; did you mean `balance`?"),
        ("G {amount > 0}", "5:11: `close` has no parameter `amount`; say which method"),
    ] {
        let found = check(formula).unwrap_err();
        assert!(found.starts_with(&format!("rules.toml:{expected}")), "{found}");
    }
    let unknown = rules("call", "regex = 'a'").unknown_subject(0, &["m.Ss".to_owned(), "Other".to_owned()]);
    assert_eq!(
        unknown.to_string(),
        "rules.toml:3:11: the targets neither define nor use `S`; did you mean `m.Ss`?"
    );
}

#[test]
fn a_rule_that_nothing_can_break_gets_a_warning() {
    assert_eq!(rules("call", "ltl = 'G (open -> F close)'").warnings().len(), 1);
    assert_eq!(rules("call", "ltl = 'G (open -> X close)'").warnings(), []);
}

#[test]
fn an_automaton_that_would_explode_is_refused() {
    let conditions: Vec<String> = (0..40).map(|index| format!("{{x == {index}}}")).collect();
    let choices: Vec<String> = (0..30).map(|index| format!("(X a{index} || X X b{index})")).collect();
    for body in [
        format!("ltl = 'G (a -> {}b)'\nevents = ['c']", "Y ".repeat(40)),
        format!("ltl = 'G (a -> {}!b)'", "X ".repeat(40)),
        format!("ltl = 'G ({})'", conditions.join(" <-> ")),
        format!("ltl = '{}'", choices.join(" && ")),
        format!("regex = '(a | b)* ; a{} ; c'", " ; (a | b)".repeat(40)),
    ] {
        assert!(error(&text("call", &body)).contains("its monitor would be too large"), "{body}");
    }
    assert!(
        error(&text("call", &format!("ltl = '{}a'", "(".repeat(100)))).contains("nested more than 64 deep")
    );
    assert!(error(&text("call", &format!("regex = '{}a'", "a;".repeat(5_000)))).contains("longer than 500"));
}

#[test]
fn the_longest_formulas_fit_the_stack() {
    for body in [
        format!("regex = '{}a'", "a;".repeat(240)),
        format!("ltl = 'G ({}a)'", "a||".repeat(240)),
        format!("ltl = 'G {{{}1}}'", "x+".repeat(240)),
    ] {
        let rules = rules("call", &body);
        let call = crate::event(&rules, "a", &[("x", pathcomb_model::Seen::int(1))]);
        assert_eq!(crate::first_violation(&rules, [call], pathcomb_rules::Division::Exact), None);
    }
}

/// `PATHCOMB_FUZZ_SECONDS` makes it go on for that long.
#[test]
fn damaged_files_are_read_or_refused() {
    let seeds = [
        text(
            "return",
            "ltl = \"G (take -> {result >= 0 && len(self.a[0]) <= old(self.n) / 2} && Y (a S !b) U X c)\"",
        ),
        text(
            "call",
            "regex = '''(open ; (read{n in [1, 'x']} | .)* ; close?)+'''\nhandle = { open = \"result\" }",
        ),
        text("call", "start = 'a'\nevents = ['z']\n[rule.states]\na = { \"x{y < 1.5e3}\" = 'b' }\nb = {}"),
    ];
    let seconds = std::env::var("PATHCOMB_FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let (end, mut rng) = (Instant::now() + Duration::from_secs(seconds), Rng::with_seed(3));
    let (mut tried, mut accepted) = (0, 0);
    while tried < 3_000 || Instant::now() < end {
        let mut units: Vec<char> = rng.choice(&seeds).unwrap().chars().collect();
        for _ in 0..rng.usize(1..4) {
            let donor: Vec<char> =
                rng.choice(&seeds).unwrap().chars().chain("\\u00e9é\0\r\u{feff}`\"\"\"".chars()).collect();
            let (at, from) = (rng.usize(..units.len()), rng.usize(..donor.len()));
            let piece = donor[from..].iter().take(rng.usize(..12)).copied();
            units.splice(at..units.len().min(at + rng.usize(..4)), piece);
        }
        let text: String = units.into_iter().collect();
        match Rules::parse("r.toml", &text) {
            Ok(rules) => {
                accepted += 1;
                let calls = ["take", "open", "read", "x"].map(|method| {
                    let call = crate::event(&rules, method, &[]);
                    let values =
                        call.values.iter().map(|_| Some(pathcomb_model::Seen::int(rng.i8(..)))).collect();
                    pathcomb_model::Event { values, ..call }
                });
                assert!(crate::first_violation(&rules, calls, pathcomb_rules::Division::Truncated) < Some(4));
            }
            Err(error) => assert!(error.line <= 1 + text.matches('\n').count() && !error.cause.is_empty()),
        }
        tried += 1;
    }
    assert!(accepted > 30, "{accepted} of {tried}");
    println!("{accepted} of {tried} were accepted");
}
